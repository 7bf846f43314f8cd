"""Clusters, droplets and retained introns on public data, against LeafCutter, BRIE2 and SPLICE-q."""

import pandas as pd
import pytest

import strandline
from tests.analyses.splicing.helpers import junction_reads
from tests.support import real_data


def data(path):
    return real_data("splicing", "more", path)


def test_gtex_clusters_and_their_changes():
    result = strandline.splicing(
        data("gtex_chr10/junctions"), data("gtex_chr10/chr10.gtf.gz"), groups=data("gtex_chr10/groups.tsv")
    )
    names = pd.read_csv(data("gtex_chr10/leafcutter2_junction_counts.txt.gz"), sep=" ").chrom.str.split(
        ":", expand=True
    )
    theirs = {frozenset(zip(rows[1].astype(int) + 1, rows[2].astype(int), strict=True)) for _, rows in names.groupby(3)}
    ours = {frozenset(zip(rows.start, rows.end, strict=True)) for _, rows in result.clusters.groupby("cluster")}
    assert (len(theirs), len(ours), len(theirs & ours)) == (951, 900, 821)
    in_no_event = ["ABLIM1", "PPRC1", "STK32C", "NET1", "NSMCE4A", "MARCHF8", "ZDHHC6"]
    assert (result.cluster_changes.groupby("gene").q.min()[in_no_event] < 0.01).all()


def test_geuvadis_sex_within_populations():
    folder = data("geuvadis")
    options = {"groups": folder / "groups.txt", "group_by": "column 2", "adjust_for": "column 3"}
    result = strandline.splicing(next(folder.glob("*perind_numers*")), **options)
    assert result.summary["clusters_changed"] == 0
    introns = pd.read_csv(folder / "test_effect_sizes.txt", sep="\t").intron.str.split(":", expand=True)
    theirs = pd.read_csv(folder / "test_cluster_significance.txt", sep="\t", index_col=0).p[
        introns[0] + ":" + introns[3]
    ]
    introns = introns.assign(start=introns[1].astype(int) + 1, end=introns[2].astype(int) - 1, theirs=theirs.to_numpy())
    both = introns.merge(result.clusters).drop_duplicates(3).merge(result.cluster_changes, on="cluster")
    assert len(both) == 254
    assert both.p.corr(both.theirs, "spearman") > 0.8


def test_cell_ranger_s_bam_gives_each_cell_s_molecules(tmp_path):
    folder = data("droplet_10x")
    result = strandline.splicing(
        next(folder.glob("*.bam")), next(folder.glob("*.gff3")), groups=folder / "barcodes.tsv.gz"
    )
    ours = junction_reads(result, tmp_path)[["sample_id", "chrom", "junction_start", "junction_stop", "reads"]]
    expected = pd.read_csv(folder / "molecules.tsv.gz", sep="\t", dtype={"chrom": str})
    assert sorted(ours.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    assert (result.summary["samples"], result.summary["junctions"], ours.reads.sum()) == (1035, 323, 5940)
    brie = pd.read_csv(folder / "brie_skipping_molecules.tsv", sep="\t", dtype={"chrom": str}, index_col=[1, 2, 3])
    summed = ours.groupby(["chrom", "junction_start", "junction_stop"]).reads.sum().reindex(brie.index, fill_value=0)
    assert (summed == brie.brie_skipping_molecules).sum() == 36


def test_retention_is_near_splice_q_s():
    folder = data("retained_introns")
    ours = strandline.splicing(folder / "E6.5.bam", folder / "transcripts.gtf").events.query("type == 'RI'")
    theirs = pd.read_csv(folder / "E6.5.spliceq.tsv", sep="\t")
    both = theirs.assign(start=theirs[["sj5end", "sj3end"]].min(axis=1), retention=1 - theirs.score).merge(
        ours, on="start"
    )
    differences = (both.mean_psi - both.retention).abs()
    assert len(both) == 38
    assert both.mean_psi.corr(both.retention) > 0.8
    assert (differences.median(), differences.max()) == (pytest.approx(0, abs=0.005), pytest.approx(0, abs=0.09))
