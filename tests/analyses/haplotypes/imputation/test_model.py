"""Imputation, matching and coverage, against sums over every pair of every possible haplotype."""

from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from strandline.analyses.haplotypes.model.registry.coverage import DONORS, coverage
from strandline.analyses.haplotypes.model.registry.imputing import disjoint_choices, impute
from strandline.analyses.haplotypes.model.registry.matching import chances_alike, expressed, match_probabilities
from strandline.analyses.haplotypes.model.registry.panel import Alleles, make_panel, table_alone

pytestmark = pytest.mark.xdist_group("haplotype-imputation")

EVERY = list(product(range(4), repeat=3))


def small_panel(seed):
    """Three loci with three listed alleles and one that is not, in two populations."""
    rng = np.random.default_rng(seed)
    haplotypes = np.unique([[0] * 3, [1] * 3, [2] * 3, *rng.integers(3, size=(8, 3))], axis=0).astype(np.int16)
    shares = rng.dirichlet(np.ones(len(haplotypes)), 2).T
    loci = [Alleles(3, np.array([0, 0, 1, 2]), np.ones(1))] * 3
    return rng, make_panel(haplotypes, shares, np.array([40.0, 400.0]), loci), shares, haplotypes


def frequencies_of(panel):
    listed = dict(zip(map(tuple, panel.haplotypes.tolist()), panel.weights, strict=True))
    links = panel.links.astype(float)
    return {
        (a, b, c): listed.get((a, b, c), 0) + panel.novelty * links[0, 0, a] * links[1, a, b] * links[2, b, c]
        for a, b, c in EVERY
    }


def unphased(pair):
    return tuple(tuple(sorted(alleles)) for alleles in zip(*pair, strict=True))


@pytest.mark.parametrize("seed", range(6))
def test_probabilities_are_those_of_all_pairs(seed):
    rng, panel, *_ = small_panel(seed)
    frequency, prior = frequencies_of(panel), np.array([0.3, 0.7])
    np.testing.assert_allclose(sum(frequency.values()), 1, rtol=1e-6)

    def some():
        return frozenset(rng.choice(4, rng.integers(1, 4), replace=False).tolist())

    typing = [[(some(), some()) for _ in range(1 + at % 2)] for at in range(3)]
    genotypes, pairs, carried, by_population = Counter(), Counter(), Counter(), 0
    for h, k in product(EVERY, repeat=2):
        if all(
            any((a in one and b in other) or (b in one and a in other) for one, other in options)
            for a, b, options in zip(h, k, typing, strict=True)
        ):
            chance = frequency[h] * frequency[k] @ prior
            genotypes[unphased((h, k))] += chance
            pairs[frozenset((h, k))] += chance
            carried.update({(at, allele): chance for at in range(3) for allele in (h[at], k[at])})
            by_population = by_population + frequency[h] * frequency[k] * prior

    observations = [(at, disjoint_choices(options)) for at, options in enumerate(typing)]
    found, total = impute(panel, observations, np.array([[0, 1, 2]]), prior[None], 30), genotypes.total()
    best = [chance / total for _, chance in genotypes.most_common(5)]
    np.testing.assert_allclose(found.probabilities[0, : len(best)], best, rtol=1e-5)
    for genotype, chance in zip(found.genotypes[0, :5].tolist(), best, strict=False):
        assert genotypes[unphased(genotype)] / total == pytest.approx(chance, rel=1e-5)
    for pair, chance in zip(found.pairs[0, :3].tolist(), found.pair_probabilities[0], strict=False):
        assert pairs[frozenset(map(tuple, pair))] / total == pytest.approx(chance, rel=1e-5)
    assert found.pair_probabilities[0, 0] == pytest.approx(max(pairs.values()) / total, rel=1e-5)
    np.testing.assert_allclose(found.populations[0], by_population / total, rtol=1e-5)
    expected = [carried[locus, allele] / total for _, locus, allele in found.carried.tolist()]
    np.testing.assert_allclose(found.carried_probabilities, expected, rtol=1e-5)


def test_coverage_is_the_sum_over_genotypes():
    rng, panel, shares, haplotypes = small_panel(7)
    for own, tolerance in ((table_alone(panel, shares, haplotypes), 1e-9), (panel, 0.015)):
        frequency, genotypes = frequencies_of(own), defaultdict(float)
        for h, k in product(EVERY, repeat=2):
            genotypes[unphased((h, k))] += frequency[h][0] * frequency[k][0]
        chances = np.array(list(genotypes.values()))[:, None]
        expected = (chances * (1 - (1 - chances) ** DONORS)).sum(axis=0)
        np.testing.assert_allclose(coverage(own, 0, rng), expected, atol=tolerance)


THREE_ALLELES = Alleles(3, np.arange(4), np.ones(1))


def test_a_number_for_several_unlisted_alleles_matches_as_a_draw_from_them_would():
    """After three listed alleles come any unlisted one, any unlisted of the first one's group, and one of those."""
    stands_for = [{0}, {1}, {2}, {"a", "b", "c", "d"}, {"a", "b"}, {"a"}]
    alike = chances_alike([Alleles(3, np.array([0, 1, 1, 2, 0, 0]), np.array([4, 2, 1]) / 4)] * 2)
    people = np.array([[[[a, b], [1, 2]]] for a, b in product((0, 3, 4, 5), repeat=2)], np.int16)
    for patient in people:
        found, _ = match_probabilities(patient, np.ones(1), people, np.ones((len(people), 1)), alike)
        for donor, chances in zip(people, found, strict=True):
            draws = list(product(*(stands_for[number] for number in (*patient[0, 0], *donor[0, 0]))))
            counts = np.bincount([(a != c) + (b != d) for a, b, c, d in draws], minlength=5)
            np.testing.assert_allclose(chances, counts / len(draws), atol=1e-7)


def test_mismatches_are_counted_as_multisets_of_expressed_alleles():
    rng, null = np.random.default_rng(8), np.array([[False, False, True]] * 2)
    people, chances = rng.integers(3, size=(6, 4, 2, 2)).astype(np.int16), rng.dirichlet(np.ones(4), 6)

    def differing(one, other):
        shown = [Counter(([a for a in pair if a != 2] or [2]) * 2) for pair in (one, other)]
        shown = [Counter({a: 2 * n // c.total() for a, n in c.items()}) for c in shown]
        return (shown[0] - shown[1]).total()

    counts, by_locus = np.zeros((5, 5)), np.zeros((5, 2))
    for donor, ours, theirs in product(range(5), range(4), range(4)):
        each = np.array([differing(people[5, ours, :, at], people[donor, theirs, :, at]) for at in range(2)])
        counts[donor, each.sum()] += chances[5, ours] * chances[donor, theirs]
        by_locus[donor] += chances[5, ours] * chances[donor, theirs] * (each == 0)
    shown = expressed(people, null)
    found = match_probabilities(shown[5], chances[5], shown[:5], chances[:5], chances_alike([THREE_ALLELES] * 2))
    np.testing.assert_allclose(found[0], counts, atol=1e-12)
    np.testing.assert_allclose(found[1], by_locus, atol=1e-12)
