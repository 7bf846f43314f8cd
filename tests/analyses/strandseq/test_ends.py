"""Each carrier has its own ends, and each end an interval."""

import itertools

import numpy as np
import pysam
import pytest
from scipy import stats

import strandline
from strandline.analyses.strandseq.model import change_points
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.acceptance import accept
from strandline.analyses.strandseq.model.bins import Counts
from strandline.analyses.strandseq.model.call_ends import find_ends
from strandline.analyses.strandseq.model.checked import check_sample
from strandline.analyses.strandseq.model.events import CallRules
from strandline.analyses.strandseq.model.masks import KnownBins
from strandline.analyses.strandseq.model.sample import analyse_sample
from strandline.analyses.strandseq.model.stretch import Stretch
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment, Variant
from tests.analyses.strandseq.helpers import MB, by_hand, counts_of, ends_held, genome

pytestmark = pytest.mark.xdist_group("strandseq")


def own_copies(result, cell):
    calls = result.sv_calls.query("cell == @cell").sort_values("start")
    return [(round(call.start / MB), round(call.end / MB), call.copies) for call in calls.itertuples()]


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([(0, 14, 3, 3), (14, 50, 1, 1)], id="a gain and a loss with the same strands"),
        pytest.param([(0, 14, 2, 0), (14, 60, 4, 1)], id="a loss and a gain over the whole chromosome"),
        pytest.param([(10, 25, 3, 1), (25, 60, 2, 0)], id="a gain beside a longer loss"),
        pytest.param([(10, 26, 3, 1), (26, 38, 5, 2)], id="two steps up"),
    ],
)
def test_neighbouring_changes_of_one_cell_keep_their_own_ends_and_copies(pieces):
    changes = [(0, start * MB, end * MB, w, c) for start, end, w, c in pieces]
    result = strandline.strandseq(by_hand(changes, cells=24, ploidy=3))
    assert own_copies(result, "cell0") == [(start, end, w + c) for start, end, w, c in pieces]


def test_a_carrier_whose_loss_is_shorter_than_the_others_has_its_own_end(tmp_path):
    cells = [cell for cell in range(24) if cell % 4 < 2]
    result = strandline.strandseq(by_hand([(cell, 0, (34 if cell else 26) * MB, 1, 0) for cell in cells], 24))
    assert [own_copies(result, cell) for cell in ("cell0", "cell1")] == [[(0, 26, 1)], [(0, 34, 1)]]
    assert set(result.arm_copies.query("call == 'loss'").cell) == {f"cell{cell}" for cell in cells[1:]}
    with pysam.VariantFile(str(result.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        (record,) = vcf
        assert [(record.samples[at]["GT"], record.samples[at]["CN"]) for at in (0, 1)] == [((0, 1), None), ((0, 1), 1)]


@pytest.mark.parametrize(("drift", "stated"), [(0.06, 38), (0.08, 30)])
def test_a_longer_gain_than_the_others_has_its_own_end_if_that_is_clear_and_else_an_interval(drift, stated, tmp_path):
    """Its last 8 Mb are too little for an event of their own."""
    gains = [
        (cell, 10 * MB, (38 if cell == 2 else 30) * MB, *((3, 0) if cell % 4 else (2, 1))) for cell in (0, 2, 4, 6, 8)
    ]
    result = strandline.strandseq(by_hand(gains, 24, drift=drift))
    assert len(result.events) == 1
    assert [own_copies(result, cell) for cell in ("cell2", "cell6")] == [[(10, stated, 3)], [(10, 30, 3)]]
    assert ends_held(result.sv_calls.assign(first=10 * MB, last=np.array([30, 38, 30, 30, 30]) * MB)).all()
    hover = str([trace.hovertext for trace in result.figure("karyogram", cell="cell2").data])
    assert ("its end may lie from 29.8 to 38.2 Mb" in hover) == (stated == 30)
    with pysam.VariantFile(str(result.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        assert next(vcf).samples["cell2"]["CN"] == 3


def test_a_variant_that_comes_as_two_calls_has_its_ends_in_the_intervals_of_both():
    losses = [(cell, 10 * MB, (30 if cell else 45) * MB, 1, 0) for cell in (0, 1, 4, 5, 8, 9)]
    result = strandline.strandseq(by_hand(losses, 24))
    assert own_copies(result, "cell0") == [(10, 30, 1), (30, 45, 1)]
    assert ends_held(result.sv_calls.query("cell == 'cell0'").assign(first=10 * MB, last=45 * MB)).all()
    shared = result.events.iloc[0]
    assert (shared.end_low, shared.end_high) == (29_800_000, 30_200_000)


def test_an_interval_takes_in_the_masked_bins_beside_an_end_and_is_the_vcfs(tmp_path):
    (tmp_path / "gap.bed").write_text("chr1\t30000000\t34000000\n")
    counts = by_hand([(cell, 10 * MB, 32 * MB, 1, 0) for cell in (0, 1, 4)])
    result = strandline.strandseq(counts, exclude=tmp_path / "gap.bed")
    for table in (result.events, result.sv_calls):
        intervals = table[["start_low", "start_high", "end_low", "end_high"]].drop_duplicates()
        assert intervals.to_numpy().tolist() == [[9_800_000, 10_200_000, 29_800_000, 34_200_000]]
    with pysam.VariantFile(str(result.export("events.vcf", tmp_path / "events.vcf"))) as vcf:
        (record,) = vcf
        assert (record.info["CIPOS"], record.info["CIEND"]) == ((-200_000, 200_000), (-200_000, 4_200_000))


def test_the_heat_map_names_the_longest_calls_of_a_crowded_chromosome():
    short = [(cell, at * MB, (at + 1) * MB, 0, 0) for cell in (0, 1, 2) for at in (5, 10, 15, 20)]
    result = strandline.strandseq(by_hand([*short, (0, 35 * MB, 55 * MB, 1, 0)], 24))
    assert len(own_copies(result, "cell0")) == 5
    assert "chr1:35.0–55.0 Mb" in str([trace.hovertext for trace in result.figure("heat_map").data])


def test_an_exchange_inside_an_inversion_does_not_shorten_it():
    shared = [(cell, 20 * MB, 30 * MB, 2, 0) for cell in (0, 1, 4, 5, 8, 9, 12, 13)]
    result = strandline.strandseq(by_hand([*shared, (0, 27 * MB, 30 * MB, 1, 1), (0, 30 * MB, 60 * MB, 0, 2)], 24))
    assert own_copies(result, "cell0") == [(20, 30, 2)]


def test_one_cell_with_two_missed_exchanges_does_not_stretch_the_duplication_of_a_clone():
    clone = [1, 4, 6, 7, 10, 11, 15, 16, 17, 18, 21, 23]
    variant = Variant("chr4", 22_300_000, 43_500_000, "dup_h1", clone)
    experiment = Experiment(genome(12, 70), 24, [variant], reads_per_mb=(600, 1500), drift=REAL_DRIFT, seed=2)
    assert len(experiment.exchanges(experiment.cell(11)).query("chrom == 'chr4'")) == 2
    events = strandline.strandseq(counts_of(experiment)).events.query("chrom == 'chr4' and carriers > 1")
    assert events[["start", "end", "carriers", "filter"]].to_numpy().tolist() == [
        [variant.start, variant.end, 12, "PASS"]
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_posterior_of_an_end_is_the_sum_over_every_start_and_path_of_drift(seed):
    """A duplication in a WW cell, so that its strands say nothing."""
    random, length, bins, p, bin_mb = np.random.default_rng(seed), 4, 9, 0.7, 0.5
    expected, hidden = random.uniform(5, 15, bins), np.arange(bins) == 3 + seed
    reads = random.poisson(expected * np.where(np.arange(bins) < length, 1.5, 1))
    sums = np.vstack([np.zeros(3), np.column_stack([reads, 0 * reads, expected]).cumsum(axis=0)])
    cell, ground = np.array([0.9, p, 0.02, 0.13]), np.full(bins, st.WW, dtype=np.int8)
    found = change_points.end_posterior(
        sums, ground, hidden, length, st.status_number("dup_het"), 3.0, 2.0, cell, bin_mb
    )

    drift = np.log(1.5) / 3 * np.arange(-4, 5)
    prior = stats.norm.pdf(drift, 0, 0.13 * np.sqrt(np.e / 2))
    prior, kept = prior / prior.sum(), np.exp(-bin_mb / 5)
    fits = stats.poisson.pmf(reads[:, None, None], expected[:, None, None] * np.outer([1, 1.5], np.exp(drift))) ** p
    fits = np.where(hidden[:, None, None], 1, fits / fits.max(axis=(1, 2), keepdims=True)) + 1e-3
    chance = np.zeros(bins)
    for first, last in itertools.product(range(length), range(bins)):
        weights = prior * (1 / length if first else 1) * (first <= last)
        for at in range(bins):
            weights = (weights * fits[at, int(first <= at <= last)]) @ (kept * np.eye(9) + (1 - kept) * prior)
        chance[last] += weights.sum()
    assert found == pytest.approx(chance / chance[~hidden].sum(), rel=1e-9)


def moved(changes, spans, poor=False):
    """The ends of cell 2, in Mb, if it and cell 6 are given gains at `spans` that their reads need not show."""
    frame = by_hand([(cell, first * MB, last * MB, 3, 0) for cell, first, last in changes], 24)
    bins = Experiment(genome(8, 60), 1, bin_size=200_000).bins
    watson, crick = (frame[strand].to_numpy(np.float32).reshape(24, -1) for strand in "wc")
    nothing = np.zeros(len(bins), dtype=bool)
    known = KnownBins(np.ones(len(bins)), nothing, nothing, nothing, np.full(len(bins), np.nan), np.full(8, -1))
    checked = check_sample(Counts(bins, ["a"] * 24, list(map(str, range(24))), watson, crick), known, min_reads=3)
    found = analyse_sample(checked, CallRules()).genome
    stretch, offered = Stretch(found, 0), np.array([0, st.status_number("dup_het")])
    events = [accept(stretch, stretch.assess(5 * first, 5 * last, offered), least_llr=15) for first, last in spans]
    calls = find_ends(found, events, bins.lengths, np.full(24, poor)).calls
    return (calls.spans[calls.cell == 2] / 5).tolist()


def test_a_call_grows_by_no_more_than_its_events_length_and_not_in_a_poor_library():
    assert moved([(2, 10, 28), (6, 10, 20)], [(10, 20)]) == [[10, 28]]
    assert moved([(2, 10, 32), (6, 10, 20)], [(10, 20)]) == [[10, 20]]
    assert moved([(2, 10, 28), (6, 10, 20)], [(10, 20)], poor=True) == [[10, 20]]


def test_two_calls_of_one_cell_do_not_grow_into_each_other():
    assert moved([(2, 5, 42), (6, 5, 25), (6, 30, 34)], [(5, 25), (30, 34)]) == [[5, 30], [30, 34]]
    assert moved([(2, 7, 44), (6, 15, 19), (6, 24, 44)], [(15, 19), (24, 44)]) == [[15, 19], [19, 44]]


def test_the_slopes_beside_an_amplification_are_not_in_its_intervals():
    steps = [(cell, 20 * MB, 24 * MB, 19, 1) for cell in (0, 1)] + [(0, 24 * MB, 24.4 * MB, 2, 1)]
    calls = strandline.strandseq(by_hand(steps)).sv_calls.query("sv_call_name == 'amp'")
    assert list(calls.end_high - calls.end) == [200_000] * 2


def test_an_interval_that_leaves_a_region_of_other_normal_copies_runs_to_the_chromosomes_end():
    fewer = [(cell, 30 * MB, 60 * MB, *[(1, 1), (1, 1), (2, 0), (0, 2)][cell % 4]) for cell in range(24)]
    result = strandline.strandseq(by_hand([*fewer, (0, 15 * MB, 30 * MB, 0, 1)], 24, ploidy=3))
    assert result.events[["start", "end", "end_high"]].to_numpy().tolist() == [[15 * MB, 30 * MB, 60 * MB]]
