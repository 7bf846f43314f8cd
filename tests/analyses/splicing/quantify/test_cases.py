"""Tiny inputs with known answers."""

import pandas as pd
import pytest

import strandline
from tests.analyses.splicing.helpers import SPLICING_CASES, junction_reads, only_event, tree_of, values
from tests.support import codes


def run(case, junctions="*SJ.out.tab", **options):
    folder = SPLICING_CASES / case
    return strandline.splicing(folder / junctions, next(folder.glob("genes.g*")), **options)


def test_numeric_contig_and_sample_names_stay_text(tmp_path):
    result = run("numeric_contig_no_mxe")
    event = "isoform1=junction:4:201-800:+|isoform2=junction:4:201-400:+@exon:4:401-550:+@junction:4:551-800:+"
    assert only_event(result) == event
    assert values(result, event) == {"001": (0.5, "8"), "002": (1, "7"), "003": (None, "2")}
    assert result.export("psi.tsv", tmp_path / "psi.tsv").read_text() == f"event\t001\t002\t003\n{event}\t0.5\t1\t\n"
    tree = tree_of(result, tmp_path)
    assert pd.read_csv(tree / "index/mxe/events.csv").empty
    assert pd.read_csv(tree / "psi/mxe/summary.csv").empty
    assert (tree / "psi/mxe/psi.csv").read_text() == "sample_id\n001\n002\n003\n"
    assert "empty-samples" in codes(result)


def test_chr_prefix_is_matched_and_said():
    result = run("chr_prefix")
    assert "@exon:chr1:401-550:+@" in only_event(result)
    assert values(result, only_event(result)) == {"a": (0.75, "8")}
    assert "chromosomes-matched" in codes(result)


def test_exclusive_exons_on_the_minus_strand():
    result = run("mxe_minus_twin", cases="outrigger")
    events = result.events.set_index(["type", "location"]).event
    assert len(events) == 3
    assert "exon:chr1:701-820:-" in events["MXE", "chr1:401-820"].partition("isoform2")[2]
    expected = {
        ("MXE", "chr1:401-820"): [(0.75, "8"), (None, "1"), (0.75, "8"), (0.5, "11a")],
        ("SE", "chr1:701-820"): [(None, "5"), (0.666667, "8"), (0.661017, "9a"), (None, "4")],
        ("SE", "chr1:401-520"): [(None, "5"), (0.25, "8"), (0.240506, "9a"), (None, "4")],
    }
    assert {key: list(values(result, event).values()) for key, event in events.items()} == expected


@pytest.mark.parametrize(("limit", "contigs"), [(100, {"len3", "len99"}), (101, {"len3", "len99", "len100"})])
def test_de_novo_exons_are_shorter_than_the_limit(limit, contigs):
    events = run("de_novo_limits", max_de_novo_exon_length=limit).events
    skipped = events[events.type == "SE"]
    assert set(skipped.chrom) == contigs
    assert skipped.event.str.contains("@novel_exon:").all()
    assert set(zip(skipped.novelty, skipped.mean_psi, strict=True)) == {("novel exon", 0.5)}
    assert (skipped.chrom == "len" + skipped.length.astype(str)).all()
    pd.testing.assert_frame_equal(events, run("de_novo_limits", max_de_novo_exon_length=limit).events)


def test_bed12_rows_of_unknown_strand_with_gff3(tmp_path):
    result = run("bed12_unknown_strand", "a.junc")
    reads = junction_reads(result, tmp_path).set_index("junction_id").reads.to_dict()
    assert reads == {"junction:chr1:201-400:-": 30, "junction:chr1:551-800:-": 30, "junction:chr1:201-800:-": 10}
    assert values(result, only_event(result)) == {"a": (0.75, "8")}
    assert result.events.gene.tolist() == ["Abc,1"]
    (row,) = pd.read_csv(tmp_path / "outrigger_output/index/se/events.csv").itertuples()
    assert (row.isoform1_gene_name, row.isoform2_transcript_id) == ("Abc,1", "transcript:t1")


@pytest.mark.parametrize(("count", "skipping"), [("names", 1), ("records", 2)])
def test_every_cigar_operation(tmp_path, count, skipping):
    result = run("bam_cigars", "a.sam", types="SE", min_reads=1, index_min_reads=1, count=count)
    reads = junction_reads(result, tmp_path).set_index("junction_id")
    assert {name: (row.unique_junction_reads, row.multimap_junction_reads) for name, row in reads.iterrows()} == {
        "junction:chr1:201-400:-": (7, 0),
        "junction:chr1:551-800:-": (2, 1),
        "junction:chr1:201-800:-": (skipping, 0),
    }
    assert values(result, only_event(result)) == {"a": (round(5 / (5 + skipping), 6), "8")}


def test_starsolo_with_a_lost_link():
    folder = SPLICING_CASES / "solo_trailing_empty"
    with pytest.raises(strandline.InputError, match=r"Add the SJ\.out\.tab.*solo-features-missing"):
        run("solo_trailing_empty", "raw")
    inputs = [folder / "raw", folder / "SJ.out.tab"], folder / "genes.gtf"
    per_cell = strandline.splicing(*inputs)
    assert per_cell.events.samples_measured.tolist() == [2]
    assert "pool cells" in per_cell.notices[0].message
    pooled = strandline.splicing(*inputs, groups=folder / "groups.tsv", pool_by="group", cases="outrigger")
    assert values(pooled, only_event(pooled)) == {"A": (0.6, "8"), "B": (None, "3")}
    assert pooled.samples.cells.tolist() == [2, 1]


def test_the_genome_decides_splice_sites_in_any_case(tmp_path):
    result = run("validate_softmasked", genome=SPLICING_CASES / "validate_softmasked" / "genome.fa")
    assert set(result.events.chrom) == {"plus", "minus", "masked"}
    assert result.summary["events_failed"] == 1
    tree = tree_of(result, tmp_path)
    sites = pd.read_csv(tree / "index/se/splice_sites.csv", index_col=0).filter(like="broken", axis=0)
    assert sites.iloc[0].to_dict() == {
        "exon1-exon3_splice_site": "GT/AG",
        "exon1-exon2_splice_site": "GT/AG",
        "exon2-exon3_splice_site": "GA/AG",
    }
    assert set(pd.read_csv(tree / "index/se/validated/events.csv").event_id) == set(result.events.event)
    assert "failed" in result.figure("event_view", event=sites.index[0]).layout.annotations[0].text
    assert len(run("validate_softmasked", star_motifs=True).events) == 4
    assert len(run("validate_softmasked", star_motifs=True, valid_splice_sites="at-ac").events) == 0
