"""The compiled and vectorised code against plain twins and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from strandline.analyses.age.model import comparisons
from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.calls import Calls, pooled
from strandline.analyses.age.model.estimators import estimate, fit_gain, grid_curve, robust_design_effect
from strandline.analyses.age.model.likelihood import DROP_95, Evidence, grid_ages, log_likelihood
from strandline.analyses.age.model.matching import coordinate_error, scan
from strandline.analyses.age.model.regression import fit_lines, p_values
from strandline.analyses.age.model.selection import select
from strandline.analyses.age.model.settings import LINE_ESTIMATORS, Matching, Selection
from strandline.genome.positions import pack, sequence_of
from tests.oracles import age as oracle

SEARCH = (-20.0, 60.0)
seeds = st.integers(0, 10_000)


def random_cell(seed, sites=30):
    rng = np.random.default_rng(seed)
    slope = rng.choice([-1, 1], sites) * rng.uniform(0.002, 0.03, sites)
    intercept = rng.uniform(-0.02, 1.02, sites) - 12 * slope
    calls = rng.random(sites) < np.clip(slope * rng.uniform(-25, 65) + intercept, 0.02, 0.98)
    return Evidence(slope, intercept, calls), list(zip(slope, intercept, calls, strict=True))


def apart(evidence):
    return np.arange(len(evidence.slope)) * 1000


@pytest.mark.parametrize("estimator", ["robust", "strict", "observed"])
@given(seeds)
def test_exact_estimators_reach_the_maximum_and_their_intervals_the_drop(estimator, seed):
    evidence, sites = random_cell(seed)
    found = estimate(evidence, estimator, SEARCH, apart(evidence))
    low, high = oracle.allowed_ages(estimator, sites, *SEARCH)
    assert (found.status == "empty_interval") == (low >= high)
    if low < high:
        top = oracle.log_likelihood(estimator, sites, found.age)
        assert top >= oracle.highest_log_likelihood(estimator, sites, low, high) - 1e-9
        assert low - 1e-9 <= found.lower <= found.age <= found.upper <= high + 1e-9
        for bound, end in ((found.lower, low), (found.upper, high)):
            drop = top - oracle.log_likelihood(estimator, sites, bound)
            assert drop == pytest.approx(DROP_95, abs=1e-6) or (bound == pytest.approx(end) and drop < DROP_95)


@pytest.mark.parametrize("estimator", LINE_ESTIMATORS)
def test_curves_equal_their_definitions(estimator):
    evidence, sites = random_cell(1, sites=25)
    low, high = evidence.domain(estimator, SEARCH)
    assert low < high
    ages = np.linspace(low, high, 50)[1:-1].copy()
    wanted = [oracle.log_likelihood(estimator, sites, age) for age in ages]
    np.testing.assert_allclose(log_likelihood(evidence, estimator, ages), wanted, rtol=1e-12)
    if estimator == "grid":
        np.testing.assert_allclose(
            grid_curve(evidence.slope, evidence.intercept, evidence.methylated, ages), wanted, rtol=1e-12
        )


def test_the_grid_is_scages_for_mice_and_never_coarse():
    assert len(grid_ages(SEARCH)) == 801
    for search in ((0, 1), (-70, 170), (-3000.5, 9000)):
        assert 400 <= len(grid_ages(search)) <= 4001


@pytest.mark.parametrize("estimator", LINE_ESTIMATORS)
def test_flat_lines_change_nothing(estimator):
    evidence, _ = random_cell(1, sites=25)
    padded = Evidence(
        np.r_[evidence.slope, 0, 0], np.r_[evidence.intercept, 0, 0.5], np.r_[evidence.methylated, True, False]
    )
    plain, flat = (estimate(cell, estimator, SEARCH, apart(cell)) for cell in (evidence, padded))
    assert flat.age == pytest.approx(plain.age, abs=1e-9)


def test_copies_of_a_site_within_one_read_add_no_certainty():
    evidence, _ = random_cell(3, sites=200)
    copies = Evidence(*(np.repeat(values, 3) for values in (evidence.slope, evidence.intercept, evidence.methylated)))
    keys = (apart(evidence)[:, None] + [0, 150, 300]).ravel()
    assert robust_design_effect(copies, keys, 10.0) == pytest.approx(3)
    assert robust_design_effect(copies, np.arange(600) * 151, 10.0) == 1
    assert estimate(copies, "robust", SEARCH, keys)[1:] == pytest.approx(
        estimate(evidence, "robust", SEARCH, apart(evidence))[1:]
    )


def test_coin_flips_fit_poorly():
    evidence, _ = random_cell(4, sites=500)
    noise = Evidence(evidence.slope, evidence.intercept, np.random.default_rng(0).random(500) < 0.5)
    ages = [(cell, estimate(cell, "robust", SEARCH, apart(cell)).age) for cell in (noise, evidence)]
    gains = [fit_gain(cell.slope * age + cell.intercept, cell.methylated) for cell, age in ages]
    assert gains[0] < 0 < 0.05 < gains[1]


@pytest.mark.parametrize(
    ("selection", "chosen"),
    [
        (Selection("all"), [0, 1, 2, 3, 4]),
        (Selection("cutoff", 0.5), [0, 1, 2, 4]),
        (Selection("number", 2), [1, 4]),
        (Selection("number", 9), [0, 1, 2, 3, 4]),
        (Selection("percentile", 50, floor=0), [0, 1, 2, 4]),
        (Selection("percentile", 1, floor=0), [1]),
        (Selection("percentile", 1, floor=3), [1, 2, 4]),
    ],
)
def test_selection_settles_ties_in_reference_order(selection, chosen):
    strength, rows = np.array([0.5, 0.9, 0.5, 0.1, 0.5]), np.array([4, 3, 2, 1, 0])
    assert np.flatnonzero(select(strength, rows, selection)).tolist() == chosen


@given(seeds, st.booleans(), st.booleans(), st.integers(-1, 1))
def test_matching_equals_a_dictionary_lookup(seed, both_strands, discard_mixed, offset):
    rng = np.random.default_rng(seed)
    reference = sorted({(int(rng.integers(3)), int(rng.integers(1, 60))) for _ in range(40)})
    rows = np.column_stack(
        [rng.integers(4, size=90), rng.integers(1, 60, 90), rng.integers(1, 3, 90), rng.integers(3, size=90)]
    )
    calls = pooled([Calls(pack(rows[:, 0], rows[:, 1]), rows[:, 2] * 1.0, rows[:, 3] * 1.0)])
    # Chromosomes in another order than the reference's, cut into blocks anywhere.
    order = np.argsort(-sequence_of(calls.keys), kind="stable")
    blocks = [calls.where(part) for part in np.array_split(order, rng.integers(1, 6))]
    found = scan(blocks, pack(*np.transpose(reference)), Matching(offset=offset))
    reads = found.shared_reads(both_strands=both_strands, discard_mixed=discard_mixed)
    moved = (rows + np.array([0, offset, 0, 0])).tolist()
    wanted = oracle.shared_calls(moved, reference, both_strands=both_strands, discard_mixed=discard_mixed)
    assert {reference[site]: yes > no for site, yes, no in zip(*reads, strict=True) if yes != no} == wanted
    covered = {(number, at) for number, at, _, _ in moved}
    for distance in range(-2, 3):
        assert found.hits[distance] == sum((number, at + distance) in covered for number, at in reference)


@pytest.mark.parametrize(
    ("strands", "hits", "error"),
    [
        ("cpg", (13, 176, 146, 12), 0),
        ("cpg", (176, 146, 12, 9), -1),
        ("cpg", (9, 13, 176, 146), 1),
        ("cpg", (0, 0, 10, 0), 0),
        ("cytosine", (100, 200, 100, 9), 0),
        ("cytosine", (200, 100, 9, 9), -1),
        ("cytosine", (9, 100, 200, 100), 1),
        ("cytosine", (105, 100, 5, 5), 0),
    ],
)
def test_shifts_are_told_from_cells_that_list_one_strand(strands, hits, error):
    assert coordinate_error(dict(zip((-1, 0, 1, 2), hits, strict=True)), strands) == error


def test_lines_equal_scipys_on_each_sites_own_samples():
    rng = np.random.default_rng(2)
    ages, levels = rng.uniform(1, 30, 12), rng.random((40, 12))
    levels[rng.random(levels.shape) < 0.3] = np.nan
    lines = fit_lines(levels, ages)
    wanted = [stats.linregress(ages[~np.isnan(site)], site[~np.isnan(site)])[:4] for site in levels]
    np.testing.assert_allclose(
        np.c_[lines.slope, lines.intercept, lines.r, p_values(lines.r, lines.samples)], wanted, rtol=1e-9
    )


def test_sites_without_variation_are_unusable():
    nan = np.nan
    levels = np.array(
        [[0.1, 0.1, 0.1, 0.1], [0.1, 0.2, 0.4, nan], [nan, nan, 0.1, 0.2], [nan] * 4, [0.1, 0.1, 0.1, 0.3]]
    )
    assert fit_lines(levels, np.array([0.1, 0.1, 0.1, 9])).usable(3).tolist() == [False, False, False, False, True]


def test_comparisons_equal_scipys():
    rng = np.random.default_rng(5)
    cells = pd.DataFrame({"group": np.repeat(list("abc"), 12), "animal": list("wxyz") * 9, "age": rng.normal(size=36)})
    cells.loc[cells.group == "c", "age"] += 2
    pairs = comparisons.compare_groups(cells, list("abc"), cells[[]], AgeScale(), None)
    for pair in pairs.itertuples():
        a, b = (cells[cells.group == group] for group in (pair.group_a, pair.group_b))
        means = [group.groupby("animal").age.mean() for group in (a, b)]
        assert pair.p_animals == pytest.approx(stats.ttest_ind(*means, equal_var=False).pvalue)
        assert pair.p_paired == pytest.approx(stats.ttest_rel(*means).pvalue)
        assert pair.u == sum(later > earlier for later in b.age for earlier in a.age)
    assert pairs.p_cells_holm.min() == pytest.approx(3 * pairs.p_cells.min())


@pytest.mark.parametrize("size", [1001, 1100])
def test_median_difference_of_large_groups(size):
    a, b = np.sort(np.random.default_rng(6).normal(size=(2, size)).round(2) * [[1], [3]])
    assert comparisons.median_difference(a, b + 1) == pytest.approx(np.median(np.subtract.outer(b + 1, a)), abs=1e-9)
