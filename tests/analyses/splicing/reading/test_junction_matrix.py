import pytest

import strandline
from tests.analyses.splicing.helpers import gtf_lines, psi_frame
from tests.analyses.splicing.studies import EXONS
from tests.support import codes, written

READS = {(201, 400): (30, 0), (551, 800): (30, 0), (201, 800): (10, 20)}


def matrix(header, row):
    return header + "\n" + "".join(row(start, end, *reads) + "\n" for (start, end), reads in READS.items())


def analyse(tmp_path, text, name="counts.txt"):
    annotation = written(tmp_path, gtf_lines([EXONS, EXONS[::2]], "chr_1"), "genes.gtf")
    return strandline.splicing(written(tmp_path, text, name), annotation)


@pytest.mark.parametrize(
    "text",
    [
        matrix("a b", lambda s, e, a, b: f"chr_1:{s - 1}:{e + 1}:clu_1_+ {a} {b}"),
        matrix("chrom a b", lambda s, e, a, b: f"chr_1:{s - 1}:{e}:clu_1_NA {a}/70 {b}/20"),
        matrix("chrom a b", lambda s, e, a, b: f"chr_1:{s - 1}:{e}:clu_1_+:PR {a} {b}"),
        matrix("id,gene,start,a,b", lambda s, e, a, b: f"chr_1:{s}-{e}:+,Abc,{s},{a},{b or ''}"),
        matrix("Name\tDescription\ta\tb", lambda s, e, a, b: f"chr_1_{s}_{e}\tENSG1\t{a}\t{b}")
        + "chr_1_201_800\tENSG2\t10\t20\n",
    ],
    ids=["perind_numers", "perind", "leafcutter2", "described", "GTEx"],
)
def test_each_dialect_gives_the_same_psi(tmp_path, text):
    result = analyse(tmp_path, text)
    assert psi_frame(result).iloc[0].to_dict() == {"a": 0.75, "b": 0}
    assert "matrix-positions" in codes(result)


def test_eight_samples_are_not_taken_for_star_s_columns(tmp_path):
    text = matrix("a b c d e f g h", lambda s, e, a, _: f"chr_1:{s}:{e}" + f" {a}" * 8)
    assert analyse(tmp_path, text).summary["samples"] == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("j,a\nchr_1:1:9,3\nchr_1:2:9,2.5\n", "line 3.*2.5.*no count"),
        ("j,a\nchr_1:1:9,3\nexon 4,2\n", "line 3.*'exon 4'"),
        ("j,well,n\nchr_1:1:9,A1,3\nchr_1:1:9,A2,2\n", "line 3.*earlier line"),
        ("j,a,a\nchr_1:1:9,3,4\n", "repeated-sample"),
    ],
)
def test_bad_matrices_name_their_fault(tmp_path, text, message):
    with pytest.raises(strandline.InputError, match=message):
        analyse(tmp_path, text, "counts.csv")


@pytest.mark.parametrize(
    ("again", "psi", "code"),
    [([(800, 10)], 0.75, "copied-rows"), ([(800, 10), (400, 1)], 30.5 / 50.5, "repeated-junctions")],
)
def test_bed_rows_count_once_if_all_repeats_are_copies(tmp_path, again, psi, code):
    rows = [(start, end, a) for (start, end), (a, _) in READS.items()] + [(201, *row) for row in again]
    result = analyse(tmp_path, "".join(f"chr_1\t{s - 1}\t{e}\t.\t{n}\t+\n" for s, e, n in rows), "a.junc")
    assert (result.events.mean_psi.item(), codes(result)) == (pytest.approx(psi), {code})
