"""Inputs that once gave a wrong answer, each with its right one."""

import numpy as np
import pytest

import strandline
from tests.analyses.splicing.helpers import junction_reads, psi_frame
from tests.analyses.splicing.studies import gene_numbers
from tests.support import codes, fault_data


def run(junctions, annotation="gene.gtf", groups=None, **options):
    files = {"junctions": junctions, "annotation": annotation, "groups": groups}
    return strandline.splicing(**{key: fault_data("splicing", name) for key, name in files.items() if name}, **options)


def study(name, **options):
    return run(f"{name}/reads.csv.gz", f"{name}/genes.gtf.gz", f"{name}/groups.csv", **options)


@pytest.mark.parametrize("name", ["depth_only", "geuvadis_thinned", "capture_only", "donors_unpooled"])
def test_a_nuisance_alone_is_no_change(name):
    result = study(name)
    assert (result.summary["events_changed"], result.summary["clusters_changed"]) == (0, 0)
    for rows in (result.changes, result.cluster_changes):
        assert (rows.p.dropna() < 0.05).mean() <= 0.065
    if name == "depth_only":
        rare = result.changes[
            gene_numbers(result.changes).isin(result.events.nsmallest(30, "mean_psi").pipe(gene_numbers))
        ]
        assert rare[["psi_a", "psi_b"]].mean().tolist() == pytest.approx([0.1, 0.1], abs=0.01)


@pytest.mark.parametrize(("name", "true", "false"), [("batch", 96, 3), ("paired", 93, 4)])
def test_the_sheet_s_design_enters_the_test(name, true, false):
    result = study(name)
    called = gene_numbers(result.changes.query("q < 0.05")) < 100
    assert called.sum() >= true
    assert (~called).sum() <= false
    assert "adjusted" in codes(result)


@pytest.mark.parametrize(
    ("junctions", "options", "psi", "notice"),
    [
        ("nameless_reads.sam", {}, 0.75, None),
        ("marked_duplicates.sam", {}, 0.1, "marked-duplicates"),
        ("marked_duplicates.sam", {"ignore_duplicates": True}, 0.5, None),
        ("minimap2_secondary.sam", {"ignore_multimapping": True}, 0.8, None),
        ("both_strands.junc", {}, 0.5, "both-strands"),
        ("six_columns.bed", {}, 0.75, None),
        ("complete_skip", {}, 2.5 / 197.5, None),
        ("droplet.sam", {"cell_tag": "none"}, 0.14, "marked-duplicates"),
    ],
)
def test_one_sample_s_psi(junctions, options, psi, notice):
    result = run(junctions, **options)
    assert result.events.mean_psi.tolist() == pytest.approx([psi], abs=0.005)
    assert notice in codes(result) if notice else not codes(result)


def test_droplets_are_counted_by_barcode_and_umi(tmp_path):
    cells = run("droplet.sam")
    assert (cells.summary["samples"], cells.events.mean_psi.item()) == (8, pytest.approx(0.5))
    assert cells.figure_numbers("psi_by_group").reads.sum() == 80
    pooled = run("droplet.sam", groups="barcodes.tsv", pool_by="group")
    assert psi_frame(pooled).iloc[0].to_dict() == pytest.approx({"neuron": 0.9, "glia": 0.1})
    assert junction_reads(pooled, tmp_path).reads.sum() == 120


@pytest.mark.parametrize(
    ("name", "intron", "novelty", "usage"),
    [
        ("two_exons_skipped", "chr1:2121-5000:+", "new pairing", 0.8 / 1.2),
        ("cryptic_exon_128", "chr1:2121-3000:+", "annotated", 0.4 / 1.6),
        ("cryptic_last_exon", "chr1:2121-2500:+", "new acceptor", 0.8),
        ("novel_donor_150", "chr1:2271-3000:+", "new donor", 0.5),
    ],
)
@pytest.mark.parametrize("annotation", ["gene.gtf", None])
def test_clusters_find_what_is_no_event(name, intron, novelty, usage, annotation):
    result = run(name, annotation, "groups.tsv")
    (change,) = result.cluster_changes.itertuples()
    assert (change.intron, change.novelty, change.gene) == (intron, *((novelty, "DEMO") if annotation else ("", "")))
    assert (change.usage_b, change.q < 0.01) == (pytest.approx(usage, abs=0.02), True)
    assert "shallow" not in result.notices[-1].message
    arcs = result.figure_numbers("event_view").query("track == @change.group_b")
    assert set(arcs.start) == set(result.clusters.start)
    assert np.isclose(arcs.usage, usage, atol=0.02).any()


def test_an_exon_s_psi_counts_the_junction_that_skips_its_neighbour_too():
    result = run("exon_psi_beside_double_skip", groups="groups.tsv")
    (change,) = result.changes.itertuples()
    assert (change.exon_psi_a, change.exon_psi_b) == pytest.approx((0.9, 0.09), abs=0.01)
    assert change.exon_q < 0.001 < 0.5 < change.q
    assert result.events.caution.tolist() == ["", "uneven junctions"]


def test_a_cassette_exon_is_no_last_exon():
    assert run("cassette_called_ale", "gene_with_fragment.gtf", "groups.tsv").events.type.tolist() == ["SE"]


def test_secondary_records_without_nh_and_a_cram_file():
    folder = fault_data("formats")
    assert strandline.splicing(folder / "secondary.sam", folder / "genes.gtf", ignore_multimapping=True).events.empty
    assert strandline.splicing(folder / "reads.cram", folder / "genes.gtf").events.mean_psi.tolist() == [0.5]
