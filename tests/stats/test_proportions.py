import numpy as np
import pytest
from scipy import special, stats

from strandline.stats.adjust import q_values
from strandline.stats.proportions import Model, Proportions, effects, p_values, proportion_p_values, weigh


def simulate(sizes, rho, *, shift=0.0, features=2000, extreme=False, sometimes=None):
    """Beta-binomial counts at very unequal depths. With `shift`, the first tenth of the features change.

    `rho` is one for all, a pair with one for each group, or "varied" from feature to feature. At a fifth of the
    features the second group's is `sometimes`.
    """
    rng = np.random.default_rng(3)
    groups = np.repeat([0, 1], sizes)
    mean = rng.beta(0.4, 0.4, (features, 1)).clip(0.002, 0.998) if extreme else rng.uniform(0.1, 0.6, (features, 1))
    mean = mean + shift * groups * (np.arange(features) < features // 10)[:, None]
    rho = rng.lognormal(-4, 1.3, (features, 1)).clip(0, 0.9) if rho == "varied" else np.resize(rho, 2)[groups]
    rho = np.where((rng.random((features, 1)) < 0.2) & (groups == 1), sometimes, rho) if sometimes else rho
    totals = rng.poisson(100 * rng.lognormal(0, 0.7, (features, 1)) * rng.lognormal(0, 0.9, mean.shape))
    return rng.binomial(totals, rng.beta(mean * (1 / rho - 1), (1 - mean) * (1 / rho - 1))), totals, groups


def compared(successes, totals, groups):
    null = np.ones((len(groups), 1))
    return proportion_p_values(successes, totals, np.column_stack([null, groups]), null)


def assert_finds_nothing(p, least=0.01):
    p = p[~np.isnan(p)]
    assert least < np.mean(p < 0.05) <= 0.07
    assert np.mean(p < 0.001) <= 0.003


@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize("rho", [1e-6, 0.3, "varied", (0.001, 0.3), (0.9, 0.01), 0.9])
@pytest.mark.parametrize("sizes", [(3, 3), (5, 30)])
def test_scatter_alone_is_no_change(sizes, rho, extreme):
    # A few all-or-nothing samples have too few outcomes to reach 0.05 often.
    all_or_nothing = rho in (0.9, (0.9, 0.01))
    assert_finds_nothing(compared(*simulate(sizes, rho, extreme=extreme)), least=0 if all_or_nothing else 0.01)


@pytest.mark.parametrize("rho", [0.4, 0.9])
def test_nor_is_scatter_in_one_group_at_some_features(rho):
    assert_finds_nothing(compared(*simulate((4, 4), 0.02, sometimes=rho, features=6000)))


def test_too_few_features_to_learn_from_are_still_tested_fairly():
    successes, totals, groups = simulate((4, 4), "varied", features=1000)
    parts = np.split(np.arange(1000), 50)
    assert_finds_nothing(np.concatenate([compared(successes[rows], totals[rows], groups) for rows in parts]))


def test_changes_are_found_more_often_than_by_a_t_test():
    successes, totals, groups = simulate((4, 4), 0.02, shift=0.3, features=20_000)
    called = q_values(compared(successes, totals, groups)) < 0.05
    shares = successes / np.maximum(totals, 1)
    by_t = q_values(stats.ttest_ind(shares[:, :4], shares[:, 4:], axis=1).pvalue) < 0.05
    assert called[:2000].mean() > max(0.9, 1.3 * by_t[:2000].mean())
    assert called[2000:].sum() < 0.08 * called.sum()


def test_a_trend_is_found_and_scatter_along_it_is_none():
    rng, time = np.random.default_rng(1), np.linspace(-1, 1, 80)
    mean = special.expit(rng.normal(0, 1, (1500, 1)) + 1.5 * time * (np.arange(1500) < 100)[:, None])
    tightness, totals = np.geomspace(30, 1, 80), rng.poisson(20, mean.shape)
    successes, cubic = (
        rng.binomial(totals, rng.beta(mean * tightness, (1 - mean) * tightness)),
        np.vander(time, 4, True),
    )
    p = proportion_p_values(successes, totals, cubic, cubic[:, :1])
    assert_finds_nothing(p[100:])
    assert (q_values(p)[:100] < 0.05).mean() > 0.9


def test_the_fits_are_those_of_statsmodels():
    import statsmodels.api as sm

    rng = np.random.default_rng(2)
    full = np.column_stack([np.ones(14), rng.normal(size=14).round(), np.arange(14) % 2])
    successes = rng.binomial(50, rng.beta(4, 6, (5, 14)))
    scatter = weigh(Proportions.of(successes, np.full((5, 14), 50)), Model.of(full, full[:, :2])).scatter
    # At equal depths all samples have one weight.
    weights = scatter.gain_weight.sum(axis=1)
    for y, gain, pearson in zip(successes / 50, scatter.gain / weights, scatter.pearson.sum(1) / weights, strict=True):
        fit, null = (sm.GLM(y, x, family=sm.families.Binomial()).fit() for x in (full, full[:, :2]))
        assert (gain, pearson) == pytest.approx((null.deviance - fit.deviance, fit.pearson_chi2), rel=1e-5)
    np.testing.assert_allclose(scatter.degrees.sum(axis=1), 11)


def test_the_saddlepoint_is_near_drawn_permutations():
    rng, groups = np.random.default_rng(4), np.repeat([0, 1], [45, 15])
    successes = rng.binomial(100, rng.beta(0.5 + 0.7 * groups, 8, (12, 60)))
    model = Model.of(np.column_stack([np.ones(60), groups]), np.ones((60, 1)))
    ours = weigh(Proportions.of(successes, np.full((12, 60), 100)), model).least_p
    drawn = rng.permuted(np.tile(groups, (20_000, 1)), axis=1) @ successes.T
    expected = 2 * (drawn >= successes @ groups).mean(axis=0)
    measurable = (expected > 0.002) & (expected < 0.2)
    assert measurable.sum() >= 4
    np.testing.assert_allclose(np.log2(ours[measurable] / expected[measurable]), 0.3, atol=1)


def test_blocks_give_what_the_whole_does():
    successes, totals, groups = simulate((4, 4), "varied", features=700)
    model = Model.of(np.column_stack([np.ones(8), groups]), np.ones((8, 1)))
    blocks = [weigh(Proportions.of(successes[rows], totals[rows]), model) for rows in np.split(np.arange(700), [0, 90])]
    np.testing.assert_allclose(p_values(blocks), compared(successes, totals, groups))


def test_the_effect_is_free_of_a_lopsided_batch():
    rng, groups, batch = np.random.default_rng(5), np.repeat([0, 1], 6), np.repeat([0, 1, 0, 1], [5, 1, 1, 5])
    successes = rng.binomial(200, 0.3 + 0.1 * groups + 0.3 * batch, (300, 12))
    full = np.column_stack([np.ones(12), batch, groups])
    found = effects([weigh(Proportions.of(successes, np.full((300, 12), 200)), Model.of(full, full[:, :2]))])
    assert found.mean() == pytest.approx(0.1, abs=0.005)


def test_edge_patterns():
    shares = np.array([[0, 0, 0, 1, 1, 1], [0.5] * 6, [1] * 6, [0.2, np.nan, np.nan, 0.9, 0.8, 0.9]])
    switched, level, constant, unreplicated = compared(50 * shares, np.full((4, 6), 50.0), np.repeat([0, 1], 3))
    assert switched < 0.01
    assert level == pytest.approx(1)
    assert np.isnan([constant, unreplicated]).all()
