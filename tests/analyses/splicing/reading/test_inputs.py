"""Files as users bring them, and the messages for those that cannot be used."""

import gzip
import io
import shutil
import zipfile

import pandas as pd
import pysam
import pytest

import strandline
from strandline import catalog
from strandline.analyses.splicing.reading import study as design
from strandline.formats import archives
from strandline.running.run import preview
from tests.analyses.splicing.helpers import SPLICING_CASES, gtf_lines, junction_reads, psi_frame, star_lines
from tests.support import codes, written

EXONS = [(101, 200), (401, 550), (801, 900)]


def star(included=30, skipped=10, chrom="c"):
    return star_lines({(201, 400): included, (551, 800): included, (201, 800): skipped}, chrom)


def bed(reads, strand="?"):
    return "".join(f"c\t{a - 21}\t{b + 20}\tj\t{n}\t{strand}\t0\t0\t0\t2\t20,20\t0,0\n" for (a, b), n in reads.items())


@pytest.fixture
def analyse(tmp_path):
    def run(files, *, folder=False, gtf=None, groups=None, genome=None, **options):
        paths = [written(tmp_path / "study", content, name).path for name, content in files.items()]
        annotation = written(tmp_path, gtf or gtf_lines([EXONS, EXONS[::2]]), "genes.gtf")
        groups, genome = (
            groups and written(tmp_path, groups, "groups.csv"),
            genome and written(tmp_path, genome, "g.fa"),
        )
        return strandline.splicing(tmp_path / "study" if folder else paths, annotation, genome, groups, **options)

    return run


def psi(result):
    return psi_frame(result).iloc[0].round(4).to_dict()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.SJ.out.tab", star().replace("\n", "\r\n")),
        ("aSJ.out.tab", gzip.compress(star().encode())),
        ("a.txt.gz", gzip.compress(star().encode())),
        ("a.tab", "\ufeff" + star().replace("\t", " ") + "\n\n"),
        ("a/SJ.out.tab", star()),
        ("r.csv", "sample_id,junction_id,reads\ra,c:201-400:+,30\ra,c:551-800:+,30\ra,c:201-800:+,10\r"),
        ("a/junctions.bed", bed({(201, 400): 30, (551, 800): 30, (201, 800): 10})),
        ("r.csv", "Sample ID;Reads;Junction ID\n\na;30;junction:c:201-400:+\na;30;c:551-800:+\na;10;c:201-800:.\n"),
        (
            "r.tsv",
            "sample chrom start end strand reads\na c 201 400 + 30\na c 551 800 + 30\n" + "a c 201 800 + 5\n" * 2,
        ),
    ],
    ids=["crlf", "hidden gzip", "renamed", "spaces", "by folder", "old Mac", "tophat", "typed table", "repeated rows"],
)
def test_each_spelling_gives_the_same_psi(analyse, name, content):
    assert psi(analyse({name: content})) == {"a": 0.75}


def test_stars_whole_output_folder(analyse):
    files = {"S1/SJ.out.tab": star(), "S2/SJ.out.tab": star(10), "S1/_STARpass1/SJ.out.tab": star(99)}
    others = {"S1/Log.final.out": "x", "S1/Aligned.sortedByCoord.out.bam": "y", "notes.txt": "Run in May."}
    result = analyse(files | others, folder=True)
    assert psi(result) == {"S1": 0.75, "S2": 0.5}
    assert codes(result) == {"star-extras", "not-junction-files"}


@pytest.mark.parametrize("folder", [False, True])
@pytest.mark.parametrize("inner", ["star", "align/pass2"])
def test_the_same_folder_inside_each_sample_s(analyse, inner, folder):
    result = analyse({f"b1/S1/{inner}/SJ.out.tab": star(), f"b2/S2/{inner}/SJ.out.tab": star(10)}, folder=folder)
    assert psi(result) == {"S1": 0.75, "S2": 0.5}
    assert codes(result) == {"samples-named-by-folders"}


@pytest.mark.parametrize(
    "files",
    [
        dict.fromkeys(["run1/a/SJ.out.tab", "run2/a/SJ.out.tab", "run2/b/SJ.out.tab"], star()),
        dict.fromkeys(["run1/a/star/SJ.out.tab", "run2/a/star/SJ.out.tab", "run2/b/star/SJ.out.tab"], star()),
        dict.fromkeys(["raw/a.SJ.out.tab", "trimmed/a.SJ.out.tab"], star()),
        {"star/a/SJ.out.tab": star(), "tophat/a/junctions.bed": bed({(201, 400): 30})},
    ],
)
def test_one_sample_in_two_folders_is_refused(analyse, files):
    with pytest.raises(strandline.InputError, match=r"both hold the sample 'a'"):
        analyse(files, folder=True)


def test_files_that_spell_chromosomes_differently(analyse):
    files = {"a.SJ.out.tab": star(chrom="chr1") + star(chrom="ERCC"), "b.SJ.out.tab": star(10, chrom="1")}
    result = analyse(files, gtf=gtf_lines([EXONS], "1") + gtf_lines([[(1, 9)]], "ERCC"))
    assert psi(result) == {"a": 0.75, "b": 0.5}
    assert result.events.chrom.tolist() == ["chr1"]


def test_odd_names_stay_text(analyse, tmp_path):
    table = "sample_id,junction_id,reads\n" + "".join(
        f'"{sample}",junction:HLA:01:02:{intron}:+,20\n'
        for sample in ("=1+1", "<b>a,b")
        for intron in ("201-400", "551-800", "201-800")
    )
    result = analyse({"reads.csv": table}, gtf=gtf_lines([EXONS], "HLA:01:02"))
    assert result.export("psi.tsv", tmp_path / "psi.tsv").read_text().startswith("event\t'=1+1\t<b>a,b\n")
    assert "<b>a,b" not in result.figure("event_view").to_json().encode().decode("unicode_escape")
    junction_reads(result, tmp_path)
    tree = tmp_path / "outrigger_output"
    again = strandline.splicing(tree / "junctions/reads.csv", tmp_path / "genes.gtf", events=tree / "index")
    pd.testing.assert_frame_equal(psi_frame(again), psi_frame(result))


def test_strand_comes_from_the_motif_before_the_annotation(analyse, tmp_path):
    sequence = bytearray(b"A" * 1000)
    sequence[200:202], sequence[398:400] = b"ct", b"ac"
    files = {"a.bed": bed({(201, 400): 30, (551, 700): 30, (20, 60): 30})}
    strands = junction_reads(analyse(files, genome=b">c\n" + sequence), tmp_path).set_index("junction_start").strand
    assert strands.to_dict() == {201: "-", 551: "+", 20: "undefined"}


def test_stars_unknown_strand_is_not_inferred(analyse):
    result = analyse({"a.SJ.out.tab": star().replace("\t1\t1\t", "\t0\t0\t")})
    assert codes(result) == {"unknown-strand", "no-events"}


CELLS = {f"{name}_SJ.out.tab": star(reads) for name, reads in {"a": 30, "b": 10, "c": 20, "d": 40, "e": 90}.items()}
SHEET = "cell,donor,group\na,p,late\nb,p,early\nc,q,late\nd,p,late\nf,q,early\n"


def test_a_sheet_names_and_groups_the_samples(analyse):
    result = analyse(CELLS, groups=SHEET)
    assert result.details["samples"] == ["a", "b", "c", "d", "e_"]
    assert (result.details["groups"], result.details["group_order"]) == (
        ["late", "early", "late", "late", ""],
        ["late", "early"],
    )
    assert codes(result) == {"samples-not-in-sheet", "samples-without-data", "no-replicates", "unpaired"}
    (change,) = result.changes.itertuples()
    assert (change.comparison, change.delta_psi) == ("early vs late", pytest.approx(0.5 - (0.75 + 2 / 3 + 0.8) / 3))


def test_pooling_and_comparing_are_separate(analyse):
    result = analyse(CELLS, groups=SHEET, pool_by="donor", group_by="group")
    assert psi(result) == {"p / late": round(70 / 90, 4), "p / early": 0.5, "q / late": round(2 / 3, 4)}
    assert result.details["groups"] == ["late", "early", "late"]
    assert {"pools-split", "cells-left-out"} <= codes(result)
    assert list(psi(analyse(CELLS, groups=SHEET, keep="donor=q"))) == ["c", "e_"]


def test_many_groups_are_each_compared_with_the_others(analyse):
    files = {f"s{n}.SJ.out.tab": star(10 + n) for n in range(24)}
    result = analyse(files, groups="id,group\n" + "".join(f"s{n},g{n // 2}\n" for n in range(24)))
    assert set(zip(result.changes.group_a, result.changes.samples_a, strict=True)) == {("all others", 22)}
    assert len(result.changes) == 12


def test_two_starsolo_runs_keep_their_cells_apart(tmp_path):
    case = SPLICING_CASES / "solo_trailing_empty"
    for run in ("one", "two"):
        for kind in ("SJ", "Gene"):
            shutil.copytree(case / "raw", tmp_path / run / "Solo.out" / kind / "raw")
        shutil.copy(case / "SJ.out.tab", tmp_path / run)
    result = strandline.splicing([tmp_path / "one", tmp_path / "two"], case / "genes.gtf", index_min_reads=1)
    assert result.details["samples"] == [f"{run}_{cell}" for run in ("one", "two") for cell in ("AAAC", "AAAG", "AACA")]


def test_alignment_files_are_counted_side_by_side(analyse):
    case = SPLICING_CASES / "bam_cigars"
    sam, options = (case / "a.sam").read_text(), {"gtf": (case / "genes.gtf").read_text(), "threads": 2}
    assert psi(analyse({"a.sam": sam, "b.sam": sam}, min_reads=1, index_min_reads=1, **options)) == {
        "a": 0.8333,
        "b": 0.8333,
    }
    with pytest.raises(strandline.InputError, match=r"b\.sam.*damaged-alignments"):
        analyse({"a.sam": sam, "b.sam": sam[:-9]}, **options)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


SOLO = {"raw/barcodes.tsv": "AA\n", "raw/features.tsv": star()}
MATRIX = "%%MatrixMarket matrix coordinate integer general\n"
HEADER = "sample_id,junction_id,reads\n"


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.SJ.out.tab": star(chrom="NC_01")}, {}, r"\(c\).*\(NC_01\).*chromosome-mismatch"),
        ({"a.SJ.out.tab": star()}, {"genome": ">other\nACGT\n"}, r"g\.fa.*genome-mismatch"),
        ({"a.SJ.out.tab": star()}, {"gtf": gtf_lines([EXONS]).replace("exon", "CDS")}, "CDS.*no-exons"),
        ({"a.SJ.out.tab.gz": gzip.compress(star().encode())[:-9]}, {}, r"a\.SJ\.out\.tab\.gz.*damaged-file"),
        ({"a.SJ.out.tab": star()[:-8]}, {}, "line 3.*wrong-field-count"),
        ({"a.SJ.out.tab": star(skipped=-1)}, {}, "line 3.*read count is -1.*bad-junction"),
        ({"a.SJ.out.tab": star().replace("551\t800", "800\t551")}, {}, "line 2.*bad-junction"),
        ({"a.SJ.out.tab": ""}, {}, "no-junctions"),
        ({"a.SJ.out.tab": star(), "a.SJ.out.tab.gz": star()}, {}, "both hold the sample 'a'.*repeated-sample"),
        ({"a.SJ.out.tab": star(), "r.csv": HEADER + "a,c:1-9:+,3\n"}, {}, "repeated-sample"),
        ({"a_1.SJ.out.tab": star(), "a_2.SJ.out.tab": star()}, {"groups": "id,group\na,x\n"}, "repeated-sample"),
        ({"s.zip": zipped({"../a.SJ.out.tab": star()})}, {}, "archive-escapes"),
        ({"a.bed": "c\t1\t90\tj\t3\t+\t1\t90\t0\t3\t5,5,5\t0,20,84\n"}, {}, "line 1.*not-a-junction"),
        ({"a.fastq": "@read\nACGT\n+\nIIII\n"}, {}, "not-junctions"),
        ({"r.csv": "gene,a\nx,1\n"}, {}, "sample_id.*missing-column"),
        ({"r.csv": HEADER + "a,c:1-9:+,3\na,exon 4,3\n"}, {}, "line 3.*'exon 4'.*bad-junction"),
        ({"r.csv": HEADER + "a,c:1-9:+,3.5\n"}, {}, "line 2.*not a whole number"),
        ({"raw/matrix.mtx": MATRIX + "3 1 0\n", "raw/barcodes.tsv": "AA\n"}, {}, "solo-features-missing"),
        ({"raw/matrix.mtx": MATRIX + "3 1 0\n"}, {}, "solo-barcodes-missing"),
        (SOLO | {"raw/matrix.mtx": MATRIX + "4 1 1\n1 1 5\n"}, {}, "3 junctions, but the matrix has 4.*solo-mismatch"),
        (SOLO | {"raw/matrix.mtx": MATRIX + "3 1 2\n1 1 5\n"}, {}, "1 fewer.*damaged-matrix"),
        (SOLO | {"raw/matrix.mtx": MATRIX + "3 1 1\n1 2 5\n"}, {}, "line 3.*barcode number"),
        ({"a.SJ.out.tab": star()}, {"pool_by": "donor"}, "pool-by needs a sheet"),
        ({"a.SJ.out.tab": star()}, {"valid_splice_sites": "GTAG"}, "not a splice-site motif"),
        ({"a.bed": bed({(201, 400): 30, (551, 800): 30, (201, 800): 10})}, {"star_motifs": True}, "no-motifs"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(analyse, files, options, message):
    with pytest.raises(strandline.InputError, match=message):
        analyse(files, **options)


def test_a_truncated_bam_among_good_ones_stops_the_run(analyse, tmp_path):
    pysam.view("-b", "-o", str(tmp_path / "bam"), str(SPLICING_CASES / "bam_cigars/a.sam"), catch_stdout=False)
    bam = (tmp_path / "bam").read_bytes()
    with pytest.raises(strandline.InputError, match=r"b\.bam.*damaged-alignments"):
        analyse({"a.bam": bam, "b.bam": bam[:-28]}, folder=True)


def test_limits(analyse, monkeypatch):
    monkeypatch.setattr(design, "MAX_SAMPLES", 4)
    with pytest.raises(strandline.InputError, match="too-many-samples"):
        analyse(CELLS)
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 50)
    with pytest.raises(strandline.InputError, match="archive-too-large"):
        analyse({"s.zip": zipped({"a.SJ.out.tab": star()})})


@pytest.mark.parametrize(("sequence", "reason"), [("A" * 1000, "AA/AA"), ("A" * 300, "past the chromosome's end")])
def test_a_genome_of_another_build_is_warned_of(analyse, sequence, reason):
    result = analyse({"a.SJ.out.tab": star()}, genome=f">c\n{sequence}\n")
    assert {notice.code for notice in result.notices if notice.level == "warning"} == {
        "wrong-genome",
        "splice-sites-failed",
    }
    assert result.splice_sites.isoform1_sites.tolist() == [reason]


def test_a_result_without_events_saves_whole(analyse, tmp_path):
    result = analyse({"a.SJ.out.tab": star(3, 3), "b.SJ.out.tab": star(3, 3)}, groups="id,group\na,x\nb,y\n")
    result.save(tmp_path / "out", readable=True, exports=list(result.exports))
    assert (tmp_path / "out" / "psi.tsv").read_text() == "event\ta\tb\n"
    assert result.notices[0].level == "warning"


def test_preview_offers_the_sheets_columns(tmp_path):
    inputs = {
        "junctions": [written(tmp_path, content, name) for name, content in CELLS.items()],
        "annotation": written(tmp_path, gtf_lines([EXONS], "other"), "genes.gtf"),
        "groups": written(tmp_path, SHEET, "groups.csv"),
    }
    seen = preview(catalog.find("splicing"), inputs, {})
    assert (seen.choices["pool_by"], seen.proposals) == (["donor", "group"], {"group_by": "group"})
    assert seen.tables[0].rows == [["late", "3"], ["early", "1"], ["(no group)", "1"]]
    assert "chromosomes-differ" in codes(seen)


COUNTS = {(201, 400): 30, (551, 800): 30, (201, 800): 10}
SAM = "@SQ\tSN:c\tLN:1000\nr\t0\tc\t181\t255\t20M600N20M\t*\t0\t0\t*\t*\n"
SOLO_RUN = {f"x_Solo.out/SJ/{name}": text for name, text in SOLO.items()} | {
    "x_Solo.out/SJ/raw/matrix.mtx": MATRIX + "3 1 3\n1 1 30\n2 1 30\n3 1 10\n",
    "x_Aligned.out.sam": SAM,
}
TOPHAT_OTHERS = {"a/accepted_hits.bam": "x", "a/unmapped.bam": "x", "a/insertions.bed": "c\t5\t5\tA\t1\n"}


@pytest.mark.parametrize(
    ("files", "sample"),
    [
        (SOLO_RUN, "AA"),
        (SOLO_RUN | {"x_SJ.out.tab": star()}, "AA"),
        ({"a.SJ.out.tab": star(), "a.Aligned.sortedByCoord.out.md.sam": SAM}, "a"),
        ({"a/junctions.bed": bed(COUNTS)} | TOPHAT_OTHERS, "a"),
    ],
    ids=["solo", "solo with totals", "marked duplicates", "tophat"],
)
def test_an_aligners_folder_counts_no_read_twice(analyse, files, sample):
    assert psi(analyse(files, folder=True)) == {sample: 0.75}


@pytest.mark.parametrize("first", [{"a.SJ.out.tab": star()}, {"a_SJ.out.tab": star()}, {"a.sam": SAM}])
def test_a_processed_copy_is_no_replicate(analyse, first):
    with pytest.raises(strandline.InputError, match=r"both hold the sample 'a'.*repeated-sample"):
        analyse(first | {"a.markdup.sorted.sam": SAM})


def test_names_that_only_look_like_copies_are_samples(analyse):
    assert list(psi(analyse({"a.SJ.out.tab": star(), "a.2.sam": SAM, "a_sorted.sam": SAM}))) == ["a.2", "a", "a_sorted"]


@pytest.mark.parametrize("column", ["cell", "barcode"])
def test_the_cells_of_a_table_are_not_silently_added_up(analyse, column):
    rows = [f"{cell},c:{a}-{b}:+,{reads}\n" for cell in "xy" for (a, b), reads in COUNTS.items()]
    with pytest.raises(strandline.InputError, match=rf"'sample'.*'{column}'.*choose-column"):
        analyse({"r.csv": f"sample,{column},junction,reads\n" + "".join("mouse," + row for row in rows)})
    assert psi(analyse({"r.csv": f"{column},junction,reads\n" + "".join(rows)})) == {"x": 0.75, "y": 0.75}


def test_a_contig_that_the_genome_lacks_stops_nothing(analyse):
    sequence = bytearray(b"A" * 1000)
    sequence[200:202] = sequence[550:552] = b"GT"
    sequence[398:400] = sequence[798:800] = b"AG"
    files = {"a.bed": bed(COUNTS, "+") + bed({(201, 400): 3}).replace("c", "ERCC")}
    assert psi(analyse(files, genome=b">c\n" + sequence)) == {"a": 0.75}


def test_samples_of_another_build_than_the_rest_are_named(analyse):
    exons = [(start, start + 199) for start in range(1, 120_000, 1000)]
    introns = {(end + 1, end + 800): 20 for _, end in exons[:-1]}
    shifted = {(a + 7, b + 7): reads for (a, b), reads in introns.items()}
    files = {"a.SJ.out.tab": star_lines(introns), "old.SJ.out.tab": star_lines(shifted), "few.SJ.out.tab": star()}
    (notice,) = (n for n in analyse(files, gtf=gtf_lines([exons])).notices if n.code == "wrong-genome-build")
    assert (notice.level, notice.count) == ("warning", 1)
    assert notice.message.endswith(": old.")
