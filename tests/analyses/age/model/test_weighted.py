"""The weighted estimator, its reference and its comparisons, against plain twins, statsmodels and simulated truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from strandline.analyses.age import simulate
from strandline.analyses.age.model import clock as clock_module
from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.calibration import Calibration, calibrate
from strandline.analyses.age.model.clock import BulkLevels, fit_clock, shrunken
from strandline.analyses.age.model.contrasts import _adjusted, contrast
from strandline.analyses.age.model.curves import date_by_curves
from strandline.analyses.age.model.settings import SCALES
from strandline.analyses.age.model.validation import Study, best_scale
from strandline.analyses.age.model.weighted import Z_95, fit_cell
from tests.oracles import age as oracle

pytestmark = pytest.mark.xdist_group("age-weighted")

AGES, SCALE = simulate.BULK_AGES, AgeScale("linear", (2, 30))


def bulk_of(methylome, times, rng):
    return BulkLevels(methylome.keys, simulate.simulate_bulk(methylome, times, rng), np.full((1, 32), 40, np.float32))


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(1)
    methylome = simulate.simulate_methylome(3000, rng)
    return methylome, fit_clock(bulk_of(methylome, AGES, rng), np.arange(3000), AGES - SCALE.middle)


@given(st.sampled_from(SCALES), st.floats(-5, 20), st.floats(0.5, 90))
def test_clock_time_rises_and_turns_back_into_age(name, youngest, span):
    scale, ages = AgeScale(name, (youngest, youngest + span)), youngest + span * np.linspace(-2, 3, 11)
    times = scale.time(ages)
    assert (np.diff(times) > 0).all()
    np.testing.assert_allclose(times[[4, 6]], scale.training_ages, atol=1e-9)
    np.testing.assert_allclose(scale.age(times), ages, atol=1e-7)


def test_the_compiled_fit_equals_its_twin_in_any_chunks(monkeypatch):
    rng = np.random.default_rng(2)
    keys, times = np.cumsum(rng.choice([9, 150, 151], 40)), np.r_[rng.normal(0, 8, 11), np.nan]
    levels, reads = rng.beta(0.3, 0.6, (40, 1)) * rng.uniform(0.5, 1, (40, 12)), rng.integers(1, 90, (40, 12))
    levels[rng.random(levels.shape) < 0.2] = np.nan
    monkeypatch.setattr(clock_module, "_CHUNK", 7)
    monkeypatch.setattr(clock_module, "shrunken", lambda estimates, *_: estimates / 2)
    found = fit_clock(BulkLevels(keys, levels, reads.astype(np.float32)), np.arange(40), times)
    np.testing.assert_allclose(found[:4], oracle.halved_clock(keys, levels, reads, times), rtol=1e-5, atol=1e-9)


def test_shrunken_slopes_are_neither_too_steep_nor_too_flat():
    rng = np.random.default_rng(3)
    truth, variances = rng.normal(0, 2, 20_000) * (rng.random(20_000) < 0.1), rng.uniform(0.5, 2, 20_000)
    raw = truth + rng.normal(0, np.sqrt(variances))
    found = shrunken(raw, variances, np.r_[0, np.geomspace(0.2, 10, 8)])
    assert np.polyfit(raw, truth, 1)[0] < 0.3
    assert np.polyfit(found, truth, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("odds", "floor", "ceiling"), [(1, 0, 1), (0.3, 0, 1), (1, 0.1, 0.6), (3, 0.05, 0.9)])
def test_a_shifted_cell_without_noise_gives_its_age_and_its_shift(fitted, odds, floor, ceiling):
    methylome, clock = fitted
    level = (clock.level + 4 * clock.slope).clip(0, 1)
    seen = floor + (ceiling - floor) * level * odds / (1 - level + level * odds)
    fit = fit_cell(clock, methylome.keys, seen, np.full(3000, 1000.0), SCALE)
    assert fit.time == pytest.approx(20, abs=0.3)
    assert (np.exp(fit.shift), fit.floor, fit.ceiling) == pytest.approx((odds, floor, ceiling), rel=0.05, abs=0.01)


@pytest.mark.parametrize(("age", "kept", "copies"), [(4, 1, 1), (4, 0.6, 1), (26, 0.6, 1), (26, 1, 30)])
def test_intervals_hold_for_shifted_cells_with_correlated_neighbours(fitted, age, kept, copies):
    """Neighbours share one random number, and all reads of a site are copies of one molecule."""
    (methylome, clock), rng, fits = fitted, np.random.default_rng(age), []
    for _ in range(150):
        calls = (rng.random(1000)[methylome.cluster] < kept * methylome.levels(age)).astype(float)
        fits.append(fit_cell(clock, methylome.keys, calls, rng.choice([1.0, copies], 3000), SCALE))
    fits = pd.DataFrame(fits)
    assert fits.time.mean() == pytest.approx(age, abs=1)
    assert 0.89 < ((fits.time - age).abs() < Z_95 * fits.error).mean() < 0.995


def test_coin_flips_get_an_interval_that_says_nothing(fitted):
    methylome, clock = fitted
    flips = np.random.default_rng(4).integers(2, size=3000).astype(float)
    found = fit_cell(clock, methylome.keys, flips, np.ones(3000), SCALE).estimate(SCALE, (-20, 60))
    assert found.upper - found.lower > 28


@pytest.mark.parametrize("name", SCALES)
def test_validation_finds_the_scale_of_the_truth(name):
    rng = np.random.default_rng(5)
    bulk = bulk_of(simulate.simulate_methylome(1500, rng), AgeScale(name, (2, 30)).time(AGES), rng)
    assert best_scale(Study(bulk, AGES, np.arange(32), 0.5, (-20.0, 60.0)), (2, 30)).name == name


def test_calibration_recovers_the_excess_and_the_slope():
    rng = np.random.default_rng(6)
    known, error = rng.uniform(2, 30, 4000), rng.choice([0.5, 8], 4000)
    age = known + rng.normal(0, np.hypot(error, 3))
    ends = {"reads_lower": age - Z_95 * error, "reads_upper": age + Z_95 * error}
    found = calibrate(pd.DataFrame({"animal": range(4000), "known_age": known, "age": age, **ends}), SCALE)
    assert (found.excess, found.slope) == pytest.approx((9, 1), rel=0.1)
    lower, upper = found.widened(age, *ends.values(), (-99, 99))
    assert np.mean((lower < known) & (known < upper)) == pytest.approx(0.95, abs=0.015)


def test_the_corrected_interval_holds_the_ratios_that_the_data_allow():
    ratio, lower, upper = Calibration(SCALE, 50, 1, 0.8, 0.2, True).corrected(6, 2)

    def beyond(ratio):
        return abs(6 - 0.8 * ratio) - np.hypot(2, 0.2 * ratio)

    assert (ratio, lower, upper) == pytest.approx(
        (7.5, optimize.brentq(beyond, 0, 7.5), optimize.brentq(beyond, 7.5, 99))
    )


def test_without_covariates_the_adjusted_test_is_welchs():
    values, side = np.random.default_rng(7).normal(size=9) * np.repeat([1, 4], [3, 6]), np.repeat([0, 1], [3, 6])
    found = _adjusted(np.c_[values, side, np.zeros(9)], np.zeros((9, 3)))
    wanted = stats.ttest_ind(values[3:], values[:3], equal_var=False)
    assert (found.difference + found.margin, found.p) == pytest.approx(
        (wanted.confidence_interval().high, wanted.pvalue)
    )


def test_an_animals_covariate_is_allowed_for_as_in_least_squares():
    rng = np.random.default_rng(8)
    side, weight = np.arange(12) >= 5, rng.normal(size=12) + np.arange(12) / 4
    values = 3 * weight + rng.normal(size=12)
    animals = np.repeat(np.arange(12), rng.integers(1, 5, 12))
    found = contrast(values[animals], side[animals], animals, weight[animals, None])
    assert found.difference == pytest.approx(sm.OLS(values, sm.add_constant(np.c_[side, weight])).fit().params[1])


def test_the_adjusted_test_keeps_its_level_with_a_plate_a_sex_and_unequal_scatter():
    rng, animals = np.random.default_rng(9), np.repeat(np.arange(10), 4)
    side, male, false_calls = animals >= 4, np.isin(animals, [0, 4, 5, 6, 7]), 0
    for _ in range(600):
        plate = rng.random(40) < np.where(side, 0.75, 0.25)
        values = (rng.normal(size=10)[animals] + rng.normal(size=40)) * np.where(side, 1, 2) + 5 * plate + 4 * male
        false_calls += contrast(values, side, animals, np.c_[plate, male].astype(float)).p < 0.05
    assert 0.02 < false_calls / 600 < 0.075


def test_curves_peak_where_the_direct_sum_does():
    rng, ages = np.random.default_rng(10), np.arange(1.0, 100)
    levels = 0.5 + rng.uniform(-0.2, 0.2, (400, 1)) * (np.log(ages) - 2.3)
    calls = rng.random(400) < levels[:, 19]
    found, curve, _ = date_by_curves(ages, levels, calls, np.arange(400) * 1000)
    direct = [sum(np.log(1 - abs(level - call)) for level, call in zip(row, calls, strict=True)) for row in levels.T]
    np.testing.assert_allclose(curve, direct)
    assert found.age == ages[np.argmax(direct)]
    assert np.interp([found.lower, found.upper], ages, direct) == pytest.approx(max(direct) - 1.92073)
