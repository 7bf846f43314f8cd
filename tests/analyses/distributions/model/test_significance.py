"""P-values of voyages, and thinning to equal depth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import strandline
from strandline.analyses.distributions.model.capture import Capture
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.read_counts import Formulas, ReadCounts
from strandline.analyses.distributions.model.significance import voyage_p_values
from strandline.analyses.distributions.model.thinning import Ends, thinned
from strandline.analyses.distributions.simulate import simulate
from tests.oracles import distributions as oracle
from tests.support import codes

few_cells = st.lists(st.sampled_from([0, 0.5, 1]), min_size=1, max_size=5)


def p_value(one, other, **settings):
    return voyage_p_values(np.array([one]), np.array([other]), **settings)[0][0]


@given(few_cells, few_cells)
def test_p_is_the_share_of_all_shuffles(one, other):
    counts = [(cells.count(0), cells.count(1), len(cells)) for cells in (one, other)]
    assert p_value(*counts) == pytest.approx(oracle.p_by_shuffling(one, other), rel=1e-10)


def test_p_equals_whole_number_arithmetic_far_into_the_tail():
    rng = np.random.default_rng(1)
    for _ in range(40):
        sizes = rng.integers(10, 60, 2).tolist()
        one, other = ([*rng.multinomial(size, rng.dirichlet([0.6] * 3))[:2].tolist(), size] for size in sizes)
        expected = oracle.p_by_counts(one, other)
        assert p_value(one, other) == pytest.approx(expected, rel=1e-9, abs=0)
        assert p_value(other, one) == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_large_sample_form_is_used_only_for_thousands_of_cells_and_is_close():
    rng = np.random.default_rng(2)
    shares = rng.dirichlet([4, 4, 4], 100)
    moved = shares * np.exp(rng.normal(0, 0.15, shares.shape))
    for cells, any_large in ((1990, False), (8000, True)):
        one, other = rng.multinomial(cells, shares), rng.multinomial(cells, moved / moved.sum(axis=1, keepdims=True))
        one[:, 2] = other[:, 2] = cells
        p, exact = voyage_p_values(one, other)
        assert exact.all() != any_large
        np.testing.assert_allclose(p, voyage_p_values(one, other, large_variance=np.inf)[0], rtol=1e-4)
    assert p.min() < 1e-30


def test_a_million_cells_neither_overflow_nor_give_zero():
    half = 500_000
    assert p_value([half, 0, half], [0, half, half]) == 1e-300
    # With no high cells, the test is Fisher's, which for equal groups is symmetric.
    expected = 2 * stats.hypergeom.cdf(200_000, 2 * half, 402_000, half)
    assert p_value([200_000, 0, half], [202_000, 0, half]) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("lean", "per_molecule"), [(1, 0), (2, 0), (1, 4)])
def test_thinning_equals_the_average_over_all_draws_of_reads(lean, per_molecule):
    rng = np.random.default_rng(3)
    reads = np.concatenate([rng.integers(1, 40, 13), rng.integers(1, 12, 9)])
    included = rng.binomial(reads, rng.beta(0.8, 0.8, len(reads)))
    groups = [np.arange(13), np.arange(13, 22)]
    sides = Distributions.of((included / (included + lean * (reads - included)))[None], groups, reads[None])
    counts = ReadCounts.of(sides, Formulas(np.full(2, lean), np.zeros(2)))
    (ends,) = thinned(Ends.as_measured(sides, 1), counts, [Capture.given(per_molecule)] * 2, [1])
    for own, other in zip(groups, groups[::-1], strict=True):
        expected = oracle.thinned_ends(included[own], reads[own], reads[other], lean, per_molecule)
        np.testing.assert_allclose(ends.counts[:2, own] / ends.counts[2, own], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("including", "skipping", "as_mean"), [(1, 1, False), (2, 1, False), (2, 1, True), (2, 2, True)]
)
def test_whole_reads_are_recovered_under_each_formula_of_psi(including, skipping, as_mean):
    included, skipped = np.random.default_rng(1).integers([[[1]], [[0]]], 30, (2, 20, 40))
    mean_reads = included / including + skipped / skipping
    psi = (included / including / mean_reads).round(4)
    events = Distributions.of(psi, reads=mean_reads if as_mean else included + skipped)
    counts = ReadCounts.of(events, Formulas.of(events))
    np.testing.assert_array_equal(counts.reads, (included + skipped).ravel())
    np.testing.assert_allclose(counts.share * counts.reads, included.ravel(), atol=0.02)


def study(psi, reads):
    cells = [f"cell{at}" for at in range(psi.shape[1])]
    groups = pd.DataFrame({"cell": cells, "group": np.repeat(["A", "B"], len(cells) // 2)})
    names = [f"event{at}" for at in range(len(psi))]
    return pd.DataFrame(psi, names, cells), groups, pd.DataFrame(reads, names, cells)


@pytest.mark.parametrize("junctions", [1, 2])
def test_depth_alone_makes_voyages_that_thinning_removes(junctions):
    rng = np.random.default_rng(4)
    reads = rng.poisson(np.repeat([30, 1.5], 300), (200, 600))
    truth = rng.beta(8, 8, reads.shape)
    included = rng.binomial(reads, junctions * truth / (1 + (junctions - 1) * truth))
    psi = np.where(reads > 0, included / np.maximum(included + junctions * (reads - included), 1), np.nan)
    psi, groups, reads = study(psi, reads)
    unchecked, checked = strandline.voyages(psi, groups), strandline.voyages(psi, groups, reads)
    assert unchecked.summary["called"] == checked.summary["depth_explains"] == 200
    assert checked.summary["called"] == 0
    assert "voyage-depth-not-checked" in codes(unchecked)
    assert "unequal-depth" in codes(checked)


def test_with_amplified_reads_true_changes_survive_thinning_and_false_ones_do_not():
    simulated = simulate(600, 100, [2, 0.4], seed=5, changing=0.3)
    voyages = strandline.voyages(*study(simulated.psi, simulated.reads)).voyages
    before, after = simulated.truth[voyages["event"].str.removeprefix("event").astype(int)].T
    switched = abs(before - after) == 2
    assert voyages["called"][switched & (before % 2 == 0) & (np.maximum(before, after) == 2)].mean() > 0.95
    assert voyages["depth_explains"][before == after].sum() >= 30
    assert (before == after)[voyages["called"]].mean() < 0.02
