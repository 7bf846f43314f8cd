"""Repeats at centromeres are masked, and what lies beside them is not."""

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.strandseq.simulate.cells import GRCH38, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, counts_of, event_at, passing

pytestmark = pytest.mark.xdist_group("strandseq")

LENGTHS = {name: GRCH38[name] for name in ("chr17", "chr18", "chr19", "chr20")}


def with_satellites(variants=(), bin_size=100_000):
    """Chromosome 20's centromere is at 28.2 Mb. From 26 to 31 Mb, its bins gather or lose reads on both strands."""
    counts, random = counts_of(Experiment(LENGTHS, 24, variants, bin_size=bin_size)), np.random.default_rng(2)
    on = (counts.chrom == "chr20") & counts.start.between(26 * MB, 31 * MB, inclusive="left")
    level = np.tile(random.choice([0.2, 1.5, 4], on.sum() // 24), 24) * (counts.w + counts.c)[on] / 2
    counts.loc[on, ["w", "c"]] = random.poisson([level, level]).T
    return counts


def masked_at_centromeres(result):
    runs = result.masked.query("reason != 'short_bin'")
    return set(runs.chrom), runs.start.min() / MB, runs.end.max() / MB


@pytest.mark.parametrize("bin_size", [50_000, 200_000])
def test_patchy_repeats_are_masked_and_give_no_event(bin_size):
    result = strandline.strandseq(with_satellites(bin_size=bin_size))
    assert masked_at_centromeres(result) == ({"chr20"}, pytest.approx(25.6, abs=0.4), pytest.approx(31.4, abs=0.4))
    assert result.events.empty


@pytest.mark.parametrize("status", ["del_h1", "dup_hom"])
def test_a_variant_of_all_cells_that_begins_at_the_repeats_is_not_masked_with_them(status):
    result = strandline.strandseq(with_satellites([Variant("chr20", 31 * MB, 36 * MB, status, range(24))]))
    assert masked_at_centromeres(result)[2] <= 31.5
    assert result.events[["end", "carriers"]].to_numpy().tolist() == [[36 * MB, 24]]


@pytest.mark.parametrize("bin_size", [100_000, 200_000, 500_000])
def test_the_margin_does_not_grow_with_the_bins(bin_size):
    """The 20q11.21 amplicon of cultured stem cells lies just beyond."""
    counts = with_satellites()
    counts.loc[(counts.chrom == "chr20") & counts.start.between(30 * MB, 30.9 * MB), ["w", "c"]] *= 3
    assert masked_at_centromeres(strandline.strandseq(counts, bin_size=bin_size))[2] <= 31.5


def test_the_mask_ends_at_the_first_ordinary_bin_beyond_a_gap():
    """As on chromosome 1, where 1q21 has islands of genes among gaps."""
    counts = with_satellites([Variant("chr20", 41 * MB, 41 * MB + 400_000, "del_h1", range(12))])
    gaps = counts.start.between(31 * MB, 40.9 * MB) | counts.start.between(41.4 * MB, 43 * MB)
    counts.loc[(counts.chrom == "chr20") & gaps, ["w", "c"]] = 0
    assert event_at(strandline.strandseq(counts), "chr20", 41 * MB, 41.4 * MB, 100_000).status == "del_het"


def test_an_even_centromere_is_not_masked():
    result = strandline.strandseq(
        counts_of(Experiment(LENGTHS, 24, [Variant("chr20", 28 * MB, 29 * MB, "dup_h1", range(24))]))
    )
    assert set(result.masked.reason) == {"short_bin"}
    assert passing(result).status.tolist() == ["dup_het"]


def test_the_whitelist_keeps_bins_among_the_repeats():
    result = strandline.strandseq(with_satellites(), whitelist=pd.DataFrame([["chr20", 29 * MB, 30 * MB]]))
    assert result.masked.query("reason == 'centromere' and start < 30e6 and end > 29e6").empty
