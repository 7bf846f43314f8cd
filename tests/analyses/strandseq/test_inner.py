"""Variants inside other variants, gaps between them, and two copies on one homologue."""

import numpy as np
import pandas as pd
import pysam
import pytest
from scipy import special, stats

import strandline
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.likelihood import STRAND_DRIFT, Evidence, by_copies
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, carriers, copies_at, counts_of, event_at, genome, passing
from tests.analyses.strandseq.real_cells import k562, track
from tests.support import real_data

CLONE, SUBCLONE = range(20), range(8)
PIECES = [(10, 14), (15, 21), (22.4, 25), (26, 33), (35, 38), (39, 45)]


def variant(chrom, start, end, status, cells):
    return Variant(chrom, round(start * MB), round(end * MB), status, cells)


def analysed(variants, cells=40, **changes):
    experiment = Experiment(genome(14, 80), cells, variants, bin_size=200_000, drift=REAL_DRIFT, **changes)
    return strandline.strandseq(counts_of(experiment), experiment.track())


def named(cells):
    return {f"cell{cell + 1:02}" for cell in cells}


@pytest.fixture(scope="module")
def tumour():
    variants = [
        variant("chr1", 0, 80, "del_h1", range(40)), variant("chr1", 20, 22, "del_h2", SUBCLONE),
        variant("chr2", 0, 80, "gain_h1", CLONE), *[variant("chr2", 20, 21, "dup_h2", CLONE)] * 10,
        *(variant("chr3", *piece, "del_h1", CLONE) for piece in PIECES),
        variant("chr4", 0, 80, "gain_h1", CLONE), variant("chr4", 20, 25, "del_h2", CLONE),
        variant("chr5", 10, 20, "inv_h1", CLONE), variant("chr5", 14, 16, "del_h2", SUBCLONE),
        variant("chr6", 20, 25, "del_h1", range(40)), variant("chr6", 20, 25, "dup_h2", range(40)),
    ]  # fmt: skip
    return analysed(variants)


@pytest.mark.parametrize(
    ("chrom", "outer", "inner", "cells"),
    [
        ("chr1", (0, 80, "del_het"), (20, 22, "del_hom"), SUBCLONE),
        ("chr2", (0, 80, "gain"), (20, 21, "amp"), CLONE),
        ("chr4", (0, 80, "gain"), (20, 25, "deldup"), CLONE),
        ("chr5", (10, 20, "inv_het"), (14, 16, "del_het"), SUBCLONE),
    ],
)
def test_a_variant_inside_another_is_found_with_its_own_carriers_and_ends(tumour, chrom, outer, inner, cells):
    for start, end, status in (outer, inner):
        event = event_at(tumour, chrom, start * MB, end * MB)
        assert (event.status, event["filter"]) == (status, "PASS")
    assert carriers(tumour, event) <= named(cells)
    assert event.carriers >= 0.75 * len(cells)
    assert (start - 1) * MB <= event.start_low <= start * MB <= event.start_high <= (start + 1) * MB
    assert (end - 1) * MB <= event.end_low <= end * MB <= event.end_high <= (end + 1) * MB


def test_the_calls_give_each_cells_copies_in_and_beside_a_second_hit(tumour):
    assert copies_at(tumour, "chr1", 21 * MB).tolist() == [0] * 8 + [1] * 32
    assert (copies_at(tumour, "chr1", 30 * MB) == 1).all()
    assert copies_at(tumour, "chr2", 20.5 * MB)[:20].median() == pytest.approx(13, abs=1)
    assert (tumour.arm_copies.query("chrom == 'chr1'").copies == 1).all()


def test_the_losses_of_a_shattered_chromosome_are_not_joined(tumour):
    events = passing(tumour).query("chrom == 'chr3'")
    assert list(zip(events.start / MB, events.end / MB, strict=True)) == PIECES
    assert all(carriers(tumour, event) == named(CLONE) for event in events.itertuples())


def test_two_copies_on_one_homologue_are_no_inversion(tumour):
    event = event_at(tumour, "chr6", 20 * MB, 25 * MB)
    assert (event.status, event.kind, event.carriers, event.copy_number) == ("deldup", "loss and gain", 40, 2)
    calls = tumour.sv_calls[tumour.sv_calls.event == event.event]
    assert (calls.imputed == (calls["class"] != "WC")).all()


@pytest.mark.parametrize("megabases", [1, 5])
def test_two_copies_on_one_homologue_in_most_cells_are_told_from_an_inversion(megabases):
    changes = (("chr1", "del_h1"), ("chr1", "dup_h2"), ("chr2", "inv_h1"))
    variants = [variant(chrom, 20, 20 + megabases, status, range(40)) for chrom, status in changes]
    result = strandline.strandseq(counts_of(Experiment(genome(8, 60), 48, variants, bin_size=200_000)))
    shared = result.events.query("carriers > 1")[["chrom", "status", "filter"]]
    assert shared.to_numpy().tolist() == [["chr1", "deldup", "PASS"], ["chr2", "inv_het", "PASS"]]


def test_files_and_figures_take_a_loss_and_gain(tumour, tmp_path):
    with pysam.VariantFile(str(tumour.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        record = next(record for record in vcf if record.chrom == "chr6" and record.info["STATUS"] == "deldup")
        assert record.alts == ("<CNV>",)
        assert {(cell["GT"], cell["CN"]) for cell in record.samples.values()} == {((None, 1), 2)}
    for drawn in (tumour.figure("heat_map"), tumour.figure("karyogram", cell="cell01")):
        assert {"Loss and gain", "No copy left", "Amplification"} <= {trace.name for trace in drawn.data}


@pytest.fixture(scope="module")
def mosaic():
    """Variants of all cells, under those of a subclone."""
    everyone, rest = range(40), range(8, 40)
    variants = [
        variant("chr1", 0, 80, "del_h1", SUBCLONE), variant("chr1", 20, 23, "del_h1", rest),
        variant("chr1", 20, 23, "del_h2", everyone),
        variant("chr2", 0, 80, "del_h1", SUBCLONE), *[variant("chr2", 20, 22, "dup_h2", everyone)] * 6,
        variant("chr3", 0, 80, "del_h1", CLONE), variant("chr3", 8, 12, "inv_h2", everyone),
        variant("chr4", 10, 50, "dup_h1", CLONE), variant("chr4", 20, 24, "del_h2", CLONE),
        variant("chr5", 20, 35, "del_h1", everyone), variant("chr5", 20, 35, "dup_h2", everyone),
    ]  # fmt: skip
    return analysed(variants, seed=2)


@pytest.mark.parametrize(("chrom", "end", "status"), [("chr1", 23, "del_hom"), ("chr2", 22, "amp")])
def test_a_subclone_that_loses_a_chromosome_keeps_the_variants_of_all_cells(mosaic, chrom, end, status):
    event = event_at(mosaic, chrom, 20 * MB, end * MB)
    assert (event.status, event.carriers) == (status, 40)
    assert carriers(mosaic, event_at(mosaic, chrom, 0, 80 * MB)) == named(SUBCLONE)


def test_an_inversion_and_a_lost_chromosome_leave_each_other_whole(mosaic):
    events = passing(mosaic).query("chrom == 'chr3'")
    assert events[["kind", "carriers"]].to_numpy().tolist() == [["chromosome loss", 20], ["inversion", 20]]


def test_a_loss_of_the_other_homologue_neither_cuts_a_duplication_nor_passes_for_an_inversion(mosaic):
    assert passing(mosaic).query("chrom in ('chr4', 'chr5')").status.tolist() == ["dup_het", "deldup", "deldup"]


def test_a_subclone_that_duplicates_what_is_left_of_a_deletion_has_no_inversion():
    changes = [(35, 37.4, "del_h2", range(40)), (34.4, 43, "dup_h1", CLONE)]
    events = passing(analysed([variant(chrom, *change) for chrom in genome(6, 80) for change in changes]))
    assert set(events.status[events.chrom.isin(genome(6, 80))]) == {"del_het", "dup_het", "deldup"}


def test_an_exchange_beside_a_homozygous_deletion_does_not_split_a_lost_chromosome():
    lost = [variant(chrom, 0, 80, "del_h1", range(40)) for chrom in genome(3, 80)]
    result = analysed([*lost, *(variant(v.chrom, 30, 33, "del_h2", range(40)) for v in lost)], exchanges_per_mb=0.004)
    assert passing(result).query("chrom in ('chr1', 'chr2', 'chr3')").status.tolist() == ["del_het", "del_hom"] * 3


def test_no_call_gives_the_normal_copies_to_a_few_cells_duplication():
    few = range(4)
    variants = [variant(chrom, 10, 60, "dup_h1", few) for chrom in genome(4, 80)]
    variants += [variant(chrom, 20, 21.4, "inv_h2", range(40)) for chrom in genome(3, 80)]
    result = analysed([*variants, variant("chr4", 20, 25, "dup_h2", range(40))])
    calls = result.sv_calls[result.sv_calls.cell.isin(named(few))]
    inverted = calls[calls.sv_call_name.str.startswith("inv") & (calls.start < 21 * MB) & (calls.end > 21 * MB)]
    assert len(inverted)
    assert inverted.copies.isna().all()
    assert copies_at(result, "chr4", 22 * MB)[4:].median() == 3
    assert copies_at(result, "chr4", 22 * MB)[:4].median() == 4


def test_a_bias_inside_a_gain_is_no_variant_and_does_not_cut_it():
    experiment = Experiment(genome(10, 80), 30, [variant("chr1", 10, 50, "dup_h1", range(12))], bin_size=200_000)
    counts = counts_of(experiment)
    for start, kept in ((20, 0.65), (35, 0.35)):
        biased = (counts.chrom == "chr1") & counts.start.between(start * MB, (start + 2) * MB)
        counts.loc[biased, ["w", "c"]] = np.random.default_rng(0).binomial(counts.loc[biased, ["w", "c"]], kept)
    events = passing(strandline.strandseq(counts))
    assert events[["start", "end", "status", "carriers"]].to_numpy().tolist() == [[10 * MB, 50 * MB, "dup_het", 12]]


def test_an_inversion_too_long_for_most_of_its_carriers_is_no_subclone_of_the_rest():
    inverted = [variant(chrom, 20, 36.75, "inv_h1", range(60)) for chrom in genome(4, 80)]
    experiment = Experiment(genome(8, 80), 60, inverted, bin_size=200_000, drift=REAL_DRIFT, seed=11)
    result = strandline.strandseq(counts_of(experiment))
    assert (passing(result).carriers == 60).all()
    assert result.recurrent_switches.cells.tolist() == [60, 60]


def test_the_strands_of_a_number_of_copies_are_the_mean_over_all_that_it_can_have():
    w, c, expected, p, stray = 31, 58, 60.0, 0.7, 0.02
    sums = np.array([[[0, 0, 0], [w, c, expected]]], dtype=float)
    about = np.array([[p, stray, 0, 0, 0, 0]], dtype=float)
    evidence = Evidence(sums, sums[..., 2].astype(np.float32), np.zeros((0, 4), int), about, np.zeros((1, 3, 15)), 1.0)
    depth, strands = by_copies(evidence, np.array([0]), 0, 1, st.one_for_each_number(2), 1.0)[..., 0]
    for copies in range(1, 5):
        mean, shares = expected * copies / 2, np.arange(copies + 1) / copies
        size = 1 / ((1 - p) / (mean * p) + STRAND_DRIFT * np.where(shares % 1 == 0, 10, 1))
        shares = stray + (1 - 2 * stray) * shares
        each = stats.betabinom.logpmf(w, w + c, size * shares, size * (1 - shares))
        assert strands[copies] == pytest.approx(special.logsumexp(each) - np.log(copies + 1))
        assert depth[copies] == pytest.approx(stats.nbinom.logpmf(w + c, mean * p / (1 - p), p))


def test_the_copies_that_are_stated_along_k562s_chromosome_9_are_those_of_its_pooled_depth():
    """Alone it reads as diploid, so its deletion of CDKN2A and its amplicon of ABL1 lie in other variants."""
    counts = real_data("strandseq", "k562", "counts_100kb.wide.tsv.gz")
    result, (bins, reads) = strandline.strandseq(counts, track(), chromosomes=["chr9"]), k562()
    scalar = bins.merge(pd.read_csv(track(), sep="\t"), how="left", on=["chrom", "start"]).scalar
    depth = (reads.sum(axis=(0, 1)) * scalar)[bins.chrom == "chr9"].to_numpy()
    for megabase in (10, 21.5, 24, 27.5, 30, 34, 75, 88, 100, 125, 130.9):
        pooled = 2 * depth[round(10 * megabase) - 2 : round(10 * megabase) + 3].mean() / np.median(depth[10:200])
        assert copies_at(result, "chr9", megabase * MB).median() == pytest.approx(pooled, rel=0.25, abs=0.3), megabase
    assert not passing(result).query("kind == 'inversion' and end - start > 5e6").size
