"""Methylation calls, site names and scAge's reference table."""

import gzip
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strandline.analyses.age.model import calls as calls_module
from strandline.analyses.age.model.calls import Calls, pooled
from strandline.analyses.age.reading.methylation import stream_calls
from strandline.analyses.age.reading.methylation_dialects import recognise
from strandline.analyses.age.reading.reference_tables import read_lines_table
from strandline.analyses.age.reading.site_names import MAX_POSITION, parse_site_names, site_names
from strandline.contract.errors import InputError
from strandline.formats.tables import columns
from strandline.formats.tables.table import read_head
from strandline.genome.positions import position_of, sequence_of
from strandline.genome.sequences import Sequences
from tests.support import CASES, written

COVERAGE = "chr1\t100\t100\t75\t3\t1\nchrM\t7\t7\t0\t0\t2\n"
REFERENCE = (CASES / "age" / "reference.tsv").read_text()


MODKIT = "4 50.00 2 1 1 0 0 0 0", "2 0.00 0 2 0 0 0 0 0"


def bed_methyl(name, *counts, gap="\t"):
    return "".join(
        f"{chromosome}\t{at - 1}\t{at}\t{name}\t4\t+\t{at - 1}\t{at}\t255,0,0\t{row.replace(' ', gap)}\n"
        for (chromosome, at), row in zip((("chr1", 100), ("chrM", 7)), counts, strict=True)
    )


def read_reference_table(source):
    return read_lines_table(source, read_head(source))


def read(tmp_path, content, five_columns=None):
    source, chromosomes = written(tmp_path, content, "cell"), Sequences(["1", "MT"])
    keys, methylated, unmethylated = pooled(stream_calls(source, recognise(source, five_columns), chromosomes))
    levels = methylated / (methylated + unmethylated)
    return dict(zip(site_names(keys, chromosomes.names).to_pylist(), levels, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        COVERAGE,
        gzip.compress(COVERAGE.encode()),
        "\ufeff" + COVERAGE.replace("\n", "\r\n"),
        COVERAGE.replace("\t", " "),
        COVERAGE.replace("\t", ";").replace("75", "75,0"),
        COVERAGE.replace("75", "3").replace("chr", "Chr"),
        "Cell 1\n\n# by Bismark\nchr,start,end,percent,methylated,unmethylated\n" + COVERAGE.replace("\t", ","),
        '"chr1"\t100\t100\t75\t3\t1\n\n"chrM"\t7\t7\t0\t0\t2',
        "1\t100\t100\t100\t2\t0\nMT\t7\t7\t0\t0\t2\nchr1\t100\t100\t50\t1\t1\n1\t5\t5\tNaN\t0\t0\n",
        "track type=bedGraph\n1\t99\t100\t75\nM\t6\t7\t0\n",
        "1\t99\t100\t0.75\nM\t6\t7\t0\n",
        'track type="bedGraph" description="merged CpG methylation levels"\n1\t99\t101\t75\t3\t1\nM\t6\t8\t0\t0\t2\n',
        "1\t99\t101\t75\t3\t1\nM\t6\t8\t0\t0\t2\n",
        "1\t90\t+\t9\t0\tCHH\tCAA\n1\t100\t+\t3\t1\tCG\tCGA\n1\t101\t-\t0\t0\tCG\tCGT\nM\t7\t-\t0\t2\tCG\tCGG\n",
        "1\t90\t+\tCAG\t1\t1\t1\t0,0\t1,1\n1\t100\t+\tCGA\t3\t4\t1\t0,0\t1,1\nM\t7\t-\tCGN\t0\t2\t1\t0,0\t1,1\n",
        "chr\tpos\tnonmet_reads\tmet_reads\n1\t100\t1\t3\nMT\t7\t2\t0\n",
        "chr\tpos\trate\r1\t100\t75\rMT\t7\t0\r",
        '"chr1","1e+02","1e+02","75","3.0","1.0"\n"chrM","7","7","0","0.0","2.0"\n',
        "chr\tpos\trate\n1\t100\t75\nMT\t7\t0\n",
        "ChrPos\tMetLev\nchr1_100\t0.75\nchrM_7\t0\n",
        # modkit: 5hmC counts as methylated, and other motifs and bases do not count.
        bed_methyl("h", "4 25.00 1 1 2 0 0 0 0", "2 0.00 0 2 0 0 0 0 0") + bed_methyl("m", *MODKIT),
        bed_methyl("m,CG,0", *MODKIT, gap=" ") + bed_methyl("a", *["9 100.00 9 0 0 0 0 0 0"] * 2, gap=" "),
        bed_methyl("C", *MODKIT) + bed_methyl("m,CGCG,2", *["9 100.00 9 0 0 0 0 0 0"] * 2),
        bed_methyl(".", "0 nan", "0 0") + bed_methyl("CpG", "4 75", "2 0"),
        bed_methyl("a", "4 75 CG CG 9", "2 0 CG CG 9") + bed_methyl("a", *["9 100 CHH CHH 9"] * 2),
        "##pileup-mode=model\n1\t99\t100\t71.2\tTotal\t4\t3\t1\t75\n1\t99\t100\t9\thap1\t1\t0\t1\t0\n"
        "M\t6\t7\t3\tTotal\t2\t0\t2\t0\n",
        "1\t99\t100\t75\tTotal\t4\t3\t1\t0.9\t0.1\nM\t6\t7\t0\tTotal\t2\t0\t2\t0\t0.1\n",
        "M\t6\t7\t0\t2\n1\t99\t100\t0.75\t4\n",
        "1\t99\t101\t0.750\t4\tC:1.000:2,G:0.500:2\nM\t6\t8\t0.000\t2\tC:0.000:2,G:.:0\n",
        "1\t89\t90\tC\tCHH\tCA\tTTCAA\t1.000\t9\n1\t99\t100\tC\tCG\tCG\tTTCGA\t0.750\t4\nM\t6\t7\tC\tCG\tCG\tTTCGA\t0\t2\n",
        "M\t6\t8\t0\t2\n1\t99\t101\t3\t4\n",
        "1\tG\t90\tCHH\tCC\t1.0\t9\t9\n1\tC\t100\tCG\tCG\t0.75\t3\t4\nM\tC\t7\tCG\tCG\t0.0\t0\t2\n",
        "chrBase chr base strand coverage freqC freqT\n1.100 1 100 F 4 75.00 25.00\nM.7 M 7 R 2 0.00 100.00\n",
        "chr1.100\tchr1\t100\tR\t4\t75.00\t25.00\nchrM.7\tchrM\t7\tF\t2\t0.00\t100.00\n",
        "1\t89\t+\tCCG\t1\t9\n1\t94\t+\tCpGx\t0\t9\n1\t99\t+\tCpG\t0.75\t4\n1\t100\t-\tCpG\t0\t0\nM\t6\t+\tCpG\t0\t2\n",
        "chrBase;chr;base;strand;coverage;freqC;freqT\n1.100;1;100;F;4;75,00;25,00\nM.7;M;7;R;2;0,00;100,00\n",
        "chr\tpos\tN\tX\nchr1\t100\t4\t3\nchrM\t7\t2\t0\n",
    ],
)
def test_every_spelling_gives_the_same_levels(tmp_path, content):
    assert read(tmp_path, content) == {"chr1_100": 0.75, "chrMT_7": 0}


@pytest.mark.parametrize("content", ["", "\n\n", "track type=bedGraph\n", "ChrPos\tMetLev\n", gzip.compress(b"")])
def test_a_file_without_rows_has_no_dialect(tmp_path, content):
    assert recognise(written(tmp_path, content)) is None


@pytest.mark.parametrize(
    ("content", "line", "code"),
    [
        ('track description="x CpG methylation counts"\n1\t9\t10\t4\n', 1, "no-methylation-level"),
        ('track description="x CpG logit transformed methylation fractions"\n1\t9\t10\t4\n', 1, "no-methylation-level"),
        ("chr\tstart\tend\tpercent\tmethylated\tcoverage\n" + COVERAGE, 2, "unknown-methylation-format"),
        ("chr1\t100\t900\tgene\t0\t+\n", 1, "unknown-methylation-format"),
        ("chr1\t100\t4\t3\n", 1, "unknown-methylation-format"),
        ("chr\tpos\tN\tX\nchr1\t100\t3\t4\n", 2, "bad-count"),
        ("chr start end meth unmeth\n1 9 10 2 3\n", 2, "unknown-methylation-format"),
        ("1\t9\t10\t2\t3\n1\t19\t20\t3\t0\n", 2, "bad-count"),
        ("1\t9\t10\t0.5\t4\n1\t19\t20\t75\t4\n", 2, "level-out-of-range"),
        ("chr1\t9\t9\t0\t0\t2\nchr1\t20\t20\t100\t1\t1\n", 1, "unknown-methylation-format"),
        ("chr1\t9\t10\t0.67\t2\t3\nchr1\t20\t21\t1\t1\t1\n", 1, "unknown-methylation-format"),
        ("no such file\n", 1, "unknown-methylation-format"),
        (COVERAGE + "chr1\t200\t200\t0", 3, "wrong-field-count"),
        (COVERAGE + "chr1\t200\t200\t0\t-1\t2\n", 3, "bad-value"),
        (COVERAGE + "chr1\t4100000000\t4100000000\t0\t1\t2\n", 3, "bad-value"),
        (COVERAGE + "chr1\t200\t200\t3\t0.5\t2\n", 3, "bad-value"),
        ("1\t9\t10\t4\n1\t19\t20\t140\n", 2, "level-out-of-range"),
        ("1\t9\t10\t4\n1\t19\t2000\t40\n", 2, "bad-site"),
        ("1\t100\t+\tCGA\t5\t4\t1\n", 1, "bad-count"),
        ("ChrPos\tMetLev\nchr1_100\t1\nchr1\t0\n", 3, "bad-site"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(tmp_path, content, line, code):
    with pytest.raises(InputError) as caught:
        read(tmp_path, content)
    assert (caught.value.source, caught.value.line, caught.value.code) == ("cell", line, code)


def test_five_columns_are_asked_about_only_if_they_can_be_read_both_ways(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 4)
    doubtful = "1\t1\t2\t0\t3\n1\t3\t4\t1\t4\n"
    with pytest.raises(InputError, match="ambiguous-columns") as caught:
        read(tmp_path, doubtful)
    answers = {choice: read(tmp_path, doubtful, choice)["chr1_4"] for choice in caught.value.choices}
    assert answers == {"fraction": 1, "reads": 0.25}
    assert read(tmp_path, doubtful + "1\t5\t6\t2\t4\n", "fraction")["chr1_4"] == 0.25
    assert read(tmp_path, doubtful + "1\t5\t6\t0.5\t4\n")["chr1_4"] == 1
    assert read(tmp_path, "1\t1\t2\t0\t3\n1\t3\t4\t1\t1\n")["chr1_4"] == 1


def test_percent_holds_for_the_whole_file_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 4)
    assert list(read(tmp_path, "1\t1\t2\t0\n1\t3\t4\t50\n1\t5\t6\t1\n").values()) == [0, 0.5, 0.01]
    with pytest.raises(InputError, match=r"line 2.*mixed-scales"):
        read(tmp_path, "1\t1\t2\t0.5\n1\t3\t4\t50\n")


def test_pooling_as_it_goes_adds_up_the_same(monkeypatch):
    monkeypatch.setattr(calls_module, "_POOL_ROWS", 10)
    keys = np.random.default_rng(1).integers(30, size=(20, 15))
    calls = pooled(Calls(block, np.ones(15), np.zeros(15)) for block in keys)
    np.testing.assert_array_equal(calls[:2], np.unique(keys, return_counts=True))


@given(st.lists(st.from_regex(r"(1|2|1_random|é)?[_:]?[0-9]{0,12}x?", fullmatch=True), max_size=12))
def test_site_names_equal_a_regular_expression(names):
    chromosomes = Sequences()
    keys = parse_site_names(pa.array(["skipped", *names])[1:], chromosomes)
    for name, key in zip(names, keys, strict=True):
        parts = re.fullmatch(r"(.+)[_:]([0-9]{1,10})", name)
        wanted = (parts[1], int(parts[2])) if parts and int(parts[2]) <= MAX_POSITION else None
        assert ((chromosomes.names[sequence_of(key)], position_of(key)) if key >= 0 else None) == wanted


@pytest.mark.parametrize(
    "content",
    [
        "Liver\n" + REFERENCE.replace("\t", ";").replace(".", ",").lower(),
        REFERENCE + "chr5_1\tnan\tnan\t0\t0.5\n",
        REFERENCE.replace("ChrPos", ""),
    ],
)
def test_a_reference_saved_another_way_is_the_same(tmp_path, content):
    clean, saved = (read_reference_table(written(tmp_path, text)) for text in (REFERENCE, content))
    assert len(clean.keys) == 10
    np.testing.assert_array_equal(saved.keys, clean.keys)
    pd.testing.assert_frame_equal(pd.DataFrame(saved.numbers), pd.DataFrame(clean.numbers))


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (REFERENCE.replace("chr2_7450", "1_10100"), "line 4.*repeated-site"),
        (REFERENCE.replace("chr2_7450", "cg007450"), "line 4.*bad-site"),
        (REFERENCE.replace("-0.91", "-91"), "line 4.*bad-value"),
        (REFERENCE.replace("-0.91", "high"), "line 4.*not-a-number"),
        (REFERENCE.replace("\t0.2\n", "\t20\n"), "reference-in-percent"),
        (REFERENCE.splitlines()[0], "empty-reference"),
    ],
)
def test_a_bad_reference_is_refused(tmp_path, content, error):
    with pytest.raises(InputError, match=error):
        read_reference_table(written(tmp_path, content))
