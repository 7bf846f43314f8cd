"""Small, awkward typings, against enumeration and plain EM."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest

from strandline.analyses.haplotypes.model import maximum
from strandline.analyses.haplotypes.model.beam import count_pairs, grow
from strandline.analyses.haplotypes.model.completion import Completer
from strandline.analyses.haplotypes.model.estimate import estimate, unexplained_rows
from strandline.analyses.haplotypes.model.typings import ANY, KnownPhase, Locus, Typings
from strandline.analyses.haplotypes.simulate import draw_people
from strandline.contract.errors import InputError
from tests.oracles import haplotypes as oracle

pytestmark = pytest.mark.xdist_group("haplotype-fits")

MODES = [{"mode": "exact"}, {"mode": "beam"}, {"mode": "windows", "width": 2, "overlap": 1}]


def awkward(seed, phased=True):
    """Ambiguous, half-typed and untyped loci, counts, and partly known phase. Every row has something typed."""
    rng = np.random.default_rng(seed)
    sizes = rng.permutation([1, 2, 3, 3])
    truth = draw_people(rng, rng.integers(sizes, size=(5, 4)), rng.random(5) + 0.2, 14)
    loci = []
    for at, size in enumerate(sizes):
        every = list(combinations_with_replacement(range(size), 2))
        observations = [
            [pair for pair in every if list(pair) == sorted(person[:, at]) or rng.random() < 0.1] for person in truth
        ]
        offsets = np.cumsum([0, *map(len, observations)])
        loci.append(Locus(f"L{at}", tuple("abc"[:size]), np.concatenate(observations, dtype=np.int32), offsets))
    observed = np.repeat(np.arange(len(truth), dtype=np.int32)[:, None], 4, axis=1)
    typings = Typings(tuple(loci), observed, rng.integers(1, 6, len(truth)).astype(float))
    typings = oracle.blanked(typings, (rng.random(observed.shape) < 0.15) & (np.arange(4) != seed % 4))
    known = {}
    for row in range(6 if phased else 0):
        blocks = [np.array(block) for block in ([[0, 2], [1, 3]], [[0, 1, 3]])[row % 2]]
        options = [truth[row][None, :, block].copy() for block in blocks]
        if row % 3 == 0:
            options[0][0, 1, -1] = ANY
        if row % 3 == 1:
            options[0] = np.concatenate([options[0], options[0]])
            options[0][1, :, -1] = options[0][0, ::-1, -1]
        known[row] = tuple(map(KnownPhase, blocks, options))
    return replace(typings, known_phase=known)


def spelled(haplotypes, offsets, pairs):
    names = list(map(tuple, haplotypes.tolist()))
    return [[tuple(sorted((names[h], names[k]))) for h, k in some] for some in np.split(pairs, offsets[1:-1])]


@pytest.mark.parametrize("seed", range(6))
def test_growing_lists_each_allowed_pair_once(seed):
    typings = awkward(seed, phased=seed % 2)
    expected = oracle.pairs_among(typings, oracle.all_haplotypes(typings))
    candidates, _ = grow(typings)
    assert list(map(sorted, spelled(candidates.haplotypes, candidates.offsets, candidates.pairs))) == expected
    total = sum(map(len, expected))
    assert count_pairs(typings) >= total if seed % 2 else count_pairs(typings) == total


@pytest.mark.parametrize("seed", range(4))
def test_a_pool_gives_each_row_its_likeliest_allowed_pairs(seed):
    typings = awkward(seed)
    rng = np.random.default_rng(seed)
    haplotypes = rng.permutation(oracle.all_haplotypes(typings)).astype(np.int16)
    values = np.sort(rng.random(len(haplotypes)))[::-1].copy()
    frequencies = dict(zip(map(tuple, haplotypes.tolist()), values, strict=True))
    completer = Completer.of(typings)
    found = completer.pairs_within(completer.pool(haplotypes, values), 3)
    offsets = np.searchsorted(found.rows, np.arange(len(typings.weights) + 1))
    expected = oracle.pairs_among(typings, sorted(frequencies))
    for ours, allowed in zip(spelled(haplotypes, offsets, found.pairs), expected, strict=True):
        assert set(ours) == set(sorted(allowed, key=lambda pair: -oracle.probability(pair, frequencies))[:3])


@pytest.mark.parametrize("seed", range(8))
def test_every_mode_ends_at_a_maximum_that_plain_em_cannot_beat(seed):
    typings = awkward(seed)
    haplotypes, weights = oracle.all_haplotypes(typings), typings.weights
    pairs = oracle.pairs_among(typings, haplotypes)
    plain = dict(zip(haplotypes, np.random.default_rng(seed).dirichlet(np.ones(len(haplotypes))), strict=True))
    for _ in range(200):
        plain = oracle.em_step(pairs, weights, plain)
    for options in MODES:
        fit = estimate(typings, **options)
        frequencies = oracle.frequencies_of(fit)
        assert fit.log_likelihood == pytest.approx(oracle.log_likelihood(pairs, weights, frequencies), abs=1e-5)
        assert fit.log_likelihood > oracle.log_likelihood(pairs, weights, plain) - 1e-5
        assert oracle.distance(frequencies, oracle.em_step(pairs, weights, frequencies)) < 1e-5
        posteriors = np.split(fit.posteriors, fit.offsets[1:-1])
        for row, ours in enumerate(spelled(fit.haplotypes, fit.offsets, fit.pairs)):
            terms = {pair: oracle.probability(pair, frequencies) for pair in pairs[row]}
            assert posteriors[row] == pytest.approx([terms[pair] / sum(terms.values()) for pair in ours], abs=1e-5)
            assert list(posteriors[row]) == sorted(posteriors[row], reverse=True)
            assert not fit.consensus or oracle.allows(typings, row, *fit.haplotypes[fit.consensus.pairs[row]])


@pytest.mark.parametrize("options", MODES)
def test_counts_equal_repeated_rows_and_untyped_people_change_nothing(options):
    typings = awkward(3)
    rows = np.append(np.repeat(np.arange(len(typings.weights)), typings.weights.astype(int)), -1)
    repeated = replace(typings.of_rows(rows), weights=np.ones(len(rows)))
    repeated.observed[-1] = [locus.untyped for locus in typings.loci]
    once, again = estimate(typings, **options), estimate(repeated, **options)
    assert oracle.frequencies_of(again) == oracle.frequencies_of(once)
    assert (again.log_likelihood, again.people) == (once.log_likelihood, once.people)
    assert again.offsets[-1] == again.offsets[-2]
    assert not again.consensus or again.consensus.pairs[-1].tolist() == [-1, -1]


def test_shares_as_weights_give_the_frequencies_of_counts():
    typings = awkward(2)
    once, scaled = estimate(typings), estimate(replace(typings, weights=typings.weights / 100))
    assert oracle.distance(oracle.frequencies_of(once), oracle.frequencies_of(scaled)) < 1e-4
    assert scaled.log_likelihood == pytest.approx(once.log_likelihood / 100)


def test_rows_with_more_pairs_than_are_kept_still_count_them_all(monkeypatch):
    monkeypatch.setattr(maximum, "_VAGUE_PAIRS", 0)
    rng = np.random.default_rng(1)
    founders = np.column_stack([rng.integers(2, size=40), rng.integers(2, size=40), np.arange(40)])
    truth = draw_people(rng, founders, 0.95 ** np.arange(40), 1500)
    typings = oracle.blanked(oracle.typings_of(truth), (rng.random((1500, 1)) < 0.4) & (np.arange(3) == 2))
    exact, beam = estimate(typings, mode="exact"), estimate(typings, mode="beam")
    assert beam.log_likelihood == pytest.approx(exact.log_likelihood, abs=1e-3)
    assert oracle.distance(oracle.frequencies_of(exact), oracle.frequencies_of(beam)) < 1e-4


@pytest.mark.parametrize("options", MODES)
def test_only_permitted_haplotypes_are_used(options):
    typings = awkward(5)
    permitted = oracle.all_haplotypes(typings)
    del permitted[::7]
    pairs = oracle.pairs_among(typings, permitted)
    lost = [row for row, allowed in enumerate(pairs) if not allowed]
    assert unexplained_rows(typings, np.array(permitted)).tolist() == lost != []
    with pytest.raises(InputError, match="typing-not-permitted"):
        estimate(typings, permitted=np.array(permitted), **options)

    explained = typings.of_rows(np.delete(np.arange(len(pairs)), lost))
    fit = estimate(explained, permitted=np.array(permitted * 2), **options)
    frequencies = oracle.frequencies_of(fit)
    assert set(frequencies) <= set(permitted)
    expected = oracle.log_likelihood(list(filter(None, pairs)), explained.weights, frequencies)
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("seed", range(5))
def test_double_heterozygotes_have_two_equally_likely_solutions(options, seed):
    fit = estimate(oracle.typings_of(np.tile([[0, 0], [1, 1]], (10, 1, 1))), seed=seed, **options)
    assert fit.frequencies[:2] == pytest.approx([0.5, 0.5])
    assert fit.solutions_disagree


@pytest.mark.parametrize("options", MODES)
def test_one_homozygous_person_at_one_locus(options):
    fit = estimate(oracle.typings_of(np.zeros((1, 2, 1), int)), **options)
    assert (fit.frequencies.tolist(), fit.log_likelihood, fit.solutions_disagree) == ([1], 0, False)


@pytest.mark.parametrize(
    ("loci", "options", "code"),
    [
        (30, {"mode": "exact"}, "too-many-pairs"),
        (2000, {"mode": "exact"}, "too-many-pairs"),
        (3, {"width": 4, "overlap": 4}, "overlap-too-large"),
    ],
)
def test_what_cannot_be_done_is_refused(loci, options, code):
    with pytest.raises(InputError, match=code):
        estimate(oracle.typings_of(np.tile([[0], [1]], (3, 1, loci))), **options)


def test_typings_of_nobody_are_refused():
    with pytest.raises(InputError, match="nobody-typed"):
        estimate(oracle.blanked(oracle.typings_of(np.ones((2, 2, 2), int)), np.ones((2, 2), bool)))
