from dataclasses import replace

import numpy as np
import pytest

from strandline.analyses.haplotypes.model import uncertainty as module
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.uncertainty import uncertainty
from strandline.analyses.haplotypes.simulate import draw_people
from tests.oracles import haplotypes as oracle

pytestmark = pytest.mark.xdist_group("haplotype-fits")

HAPLOTYPES, FREQUENCIES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.45, 0.05, 0.3, 0.2])


def from_information(fit):
    """A fit that keeps no alternatives cannot be bootstrapped."""
    return uncertainty(replace(fit, alternatives=None))


def sample(seed, people=150):
    rng = np.random.default_rng(seed)
    typings = oracle.typings_of(draw_people(rng, HAPLOTYPES, FREQUENCIES, people))
    return oracle.blanked(typings, rng.random((people, 2)) < 0.15)


def test_standard_errors_are_the_curvature_of_the_likelihood():
    typings = sample(0)
    fit = estimate(typings)
    pairs = oracle.pairs_among(typings, oracle.all_haplotypes(typings))
    expected = oracle.standard_errors(pairs, typings.weights, oracle.frequencies_of(fit))
    assert from_information(fit).standard_errors == pytest.approx(expected, rel=1e-3)


def test_intervals_cover_the_truth_95_times_in_100():
    covered = []
    for seed in range(300):
        fit = estimate(sample(seed), search=False)
        truth, found = FREQUENCIES[fit.haplotypes @ [2, 1]], from_information(fit)
        covered += list((found.lower <= truth) & (truth <= found.upper))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_the_inverse_by_neighbourhoods_is_near_the_whole_inverse(monkeypatch):
    rng = np.random.default_rng(0)
    truth = draw_people(rng, rng.integers(9, size=(400, 3)), 1 / np.arange(3, 403), 5000)
    fit = estimate(oracle.typings_of(truth))
    whole = from_information(fit).standard_errors
    monkeypatch.setattr(module, "_DENSE", 0)
    assert from_information(fit).standard_errors[:200] == pytest.approx(whole[:200], rel=0.03)


def test_a_frequency_that_the_typings_do_not_determine_has_no_standard_error():
    # The only carrier of allele 2 is untyped at the second locus, where either allele would do.
    truth = np.array([[[0, 0], [0, 0]]] * 20 + [[[1, 1], [1, 1]]] * 20 + [[[0, 0], [2, 0]]])
    untyped = np.zeros((41, 2), bool)
    untyped[-1, 1] = True
    fit = estimate(oracle.blanked(oracle.typings_of(truth), untyped))
    found = uncertainty(fit)
    assert np.isnan(found.standard_errors).tolist() == (fit.haplotypes[:, 0] == 2).tolist()
    assert np.isnan(found.lower).tolist() == (fit.haplotypes[:, 0] == 2).tolist()
