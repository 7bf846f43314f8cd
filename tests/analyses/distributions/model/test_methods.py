"""Each method against a twin that shares no code with it."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.decomposition import NMF
from sklearn.mixture import GaussianMixture

from strandline.analyses.distributions.model import bayes, comparison_methods, coverage, dip, waypoints
from strandline.analyses.distributions.model.labels import MODALITIES
from strandline.analyses.distributions.model.ragged import Distributions
from tests.oracles import distributions as oracle

DEFAULT = bayes.PRESETS["default"]


def assorted(events, cells, seed, missing=0.3):
    """Events of every shape, half of them with many ties."""
    rng = np.random.default_rng(seed)
    psi = rng.beta(*rng.choice([0.1, 0.5, 2, 12], (2, events, 1)), (events, cells))
    psi[::2] = psi[::2].round(1)
    psi[:, 4:][rng.random((events, cells - 4)) < missing] = np.nan
    return psi


def measured(psi):
    return [row[~np.isnan(row)] for row in psi]


def one(values):
    return Distributions.of(np.array([values], dtype=float))


def test_distributions_follow_their_groups_and_drop_missing_cells():
    psi = np.array([[0.1, np.nan, 0.3, 0.4], [np.nan, np.nan, 0.7, np.nan]])
    reads = np.array([[1, 0, 3, 8], [0, 0, 7, 0]])
    every = Distributions.of(psi, [np.array([3, 0, 1]), np.array([2])], reads)
    assert every.sizes.tolist() == [2, 1, 0, 1]
    assert every.psi.tolist() == [0.1, 0.4, 0.3, 0.7]
    assert every.where(every.sizes > 0).median_reads().tolist() == [4.5, 3, 7]


def test_bayes_factors_equal_sums_of_cell_densities():
    psi = assorted(12, 40, seed=1)
    expected = [oracle.log2_bayes_factors(values) for values in measured(psi)]
    np.testing.assert_allclose(bayes.log2_bayes_factors(Distributions.of(psi), DEFAULT), expected, rtol=1e-10)


def test_all_zeros_are_excluded_although_bimodal_scores_higher():
    factors = bayes.log2_bayes_factors(one([0] * 100), DEFAULT)
    np.testing.assert_allclose(factors[0], [425.2118, 452.4243, -900.8264, -742.4744], atol=1e-4)
    assert MODALITIES[bayes.bayes_labels(factors, DEFAULT)[0]] == "excluded"


def test_mirroring_psi_swaps_excluded_and_included():
    psi = assorted(300, 30, seed=2)
    labels, mirrored = (
        bayes.bayes_labels(bayes.log2_bayes_factors(Distributions.of(values), DEFAULT), DEFAULT)
        for values in (psi, 1 - psi)
    )
    assert set(labels) == {0, 1, 2, 3, 4}
    assert (np.array([2, 1, 0, 3, 4])[labels] == mirrored).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_waypoints_are_the_answer_of_nmf_on_the_seeded_basis():
    psi = assorted(200, 50, seed=3)
    binned = np.array([np.histogram(row.round(6), np.arange(11) / 10)[0] / len(row) for row in measured(psi)])
    seeds = np.eye(10)[[0, 0, 9]]
    nmf = NMF(n_components=2, init="nndsvd", random_state=0, tol=1e-12).fit(seeds)
    expected = nmf.transform(binned) / nmf.transform(seeds).max(axis=0)
    found = waypoints.waypoints(waypoints.histograms(Distributions.of(psi)))
    np.testing.assert_allclose(np.column_stack(found), expected, atol=1e-9)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_value_on_a_bin_edge_belongs_to_the_bin_above(kind):
    assert waypoints.histograms(one((np.arange(11) / 10).astype(kind))).tolist() == [[1] * 9 + [2]]
    assert waypoints.histograms(one(np.array([1 / 3, 2 / 3], kind)), 3).tolist() == [[0, 1, 1]]


def test_jensen_shannon_distance_equals_scipys():
    counts = waypoints.histograms(Distributions.of(assorted(40, 30, seed=4)))
    found = np.sqrt(waypoints.jensen_shannon_divergence(counts[:20], counts[20:]))
    np.testing.assert_allclose(found, jensenshannon(counts[:20], counts[20:], base=2, axis=1), atol=1e-12)


def test_bimodality_index_of_two_clusters_and_of_a_constant():
    values = [0.1, 0.2, 0.15, 0.12, 0.18, 0.8, 0.9, 0.85, 0.82, 0.88]
    assert comparison_methods.bimodality_index(one(values))[0] == pytest.approx(9.4907, abs=1e-3)
    assert comparison_methods.bimodality_index(one([0.3] * 10))[0] == 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_bimodality_index_equals_that_of_scikit_learns_mixture():
    psi = np.random.default_rng(5).beta([[0.5], [2], [1]], [[0.8], [5], [1]], (3, 60))
    for values, index in zip(psi, comparison_methods.bimodality_index(Distributions.of(psi)), strict=True):
        start = {"weights_init": [0.5, 0.5], "precisions_init": [[1 / values.var()]], "init_params": "random"}
        means = values.min() + np.ptp(values) * np.array([[0.25], [0.75]])
        fit = GaussianMixture(2, covariance_type="tied", tol=0, reg_covar=0, means_init=means, **start)
        fit.fit(values[:, None])
        assert index == pytest.approx(np.sqrt(fit.weights_.prod() / fit.covariances_.item()) * np.ptp(fit.means_))


def test_beta_fit_equals_scipys():
    psi = np.random.default_rng(6).beta([[0.3], [8], [1]], [[0.4], [0.5], [30]], (3, 80))
    found = comparison_methods.fit_beta(np.log(psi).mean(axis=1), np.log1p(-psi).mean(axis=1))
    expected = [stats.beta.fit(values, floc=0, fscale=1)[:2] for values in psi]
    np.testing.assert_allclose(np.column_stack(found), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "label"),
    [
        ([0] * 20 + [1] * 20, "bimodal"),
        ([0] * 8 + [1] * 32, "included"),
        ([0] * 40, "excluded"),
        ([0.5] * 40, "middle"),
        ([0.9] * 40, "included"),
    ],
)
def test_marvel_rule(values, label):
    assert MODALITIES[comparison_methods.marvel_labels(one(values))[0][0]] == label


def test_dip_is_the_distance_to_the_nearest_unimodal_distribution():
    psi = assorted(30, 16, seed=7).round(3)
    np.testing.assert_allclose(dip.dips(Distributions.of(psi)), [oracle.dip(row) for row in measured(psi)], atol=1e-7)


@pytest.mark.parametrize(("values", "statistic", "p"), [([0] * 50 + [1] * 50, 0.25, 0.001), ([1] * 30, 0, 1)])
def test_dip_of_a_clean_split_and_of_a_constant(values, statistic, p):
    found = dip.dips(one(values))
    assert (found[0], dip.dip_p_values(found, np.array([len(values)]))[0]) == (statistic, p)


@pytest.mark.parametrize("cells", [10, 33, 180])
def test_dip_p_values_of_uniform_samples_are_uniform(cells):
    samples = Distributions.of(np.random.default_rng(cells).random((8000, cells)))
    p = dip.dip_p_values(dip.dips(samples), samples.sizes)
    for level in (0.01, 0.05, 0.5):
        assert (p < level).mean() == pytest.approx(level, abs=4 * np.sqrt(level * (1 - level) / len(p)))


@pytest.mark.parametrize("reads_per_molecule", [0, 0.25, 4, 256])
def test_coverage_posteriors_equal_scipys_beta_binomial(reads_per_molecule):
    rng = np.random.default_rng(8)
    reads = np.array([[1, 1, 2, 2, 3, 5, 8, 13, 40, 199, 200]] * 3)
    included = rng.binomial(reads, rng.beta([[0.2], [9], [1]], [[0.2], [9], [6]], reads.shape))
    tally = coverage.Tally.of(Distributions.of(included / reads, None, reads))
    expected = [oracle.coverage_posteriors(k, n, reads_per_molecule) for k, n in zip(included, reads, strict=True)]
    for model in (coverage.Model.of(reads_per_molecule), coverage.Model.of(reads_per_molecule, [tally])):
        np.testing.assert_allclose(model.weigh(tally, np.arange(3))[1], expected, atol=1e-9)


def test_coverage_likelihoods_never_underflow():
    assert np.isfinite(coverage.Model.of(0).scores).all()
