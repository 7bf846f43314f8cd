"""The sampler and the copying model against slow, obvious twins."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from strandline.analyses.haplotypes.model import novelty as base
from strandline.analyses.haplotypes.model import sampler
from strandline.analyses.haplotypes.model.beam import grow
from strandline.analyses.haplotypes.model.copying import emit, look_ahead
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.panels import PANEL
from strandline.analyses.haplotypes.model.steps import FIRST, GROUP, MASK, SECOND, WORD
from strandline.analyses.haplotypes.model.variants import variants
from strandline.analyses.haplotypes.simulate import draw_people, recombined
from tests.oracles import haplotypes as oracle

pytestmark = pytest.mark.xdist_group("haplotype-fits")


def test_novelty_is_the_mean_of_a_chain_and_a_mosaic_of_the_others():
    rng = np.random.default_rng(0)
    candidates, _ = grow(oracle.typings_of(draw_people(rng, rng.integers(3, size=(9, 6)), np.ones(9), 12)))
    shares = candidates.likeliest(rng.random(len(candidates.pairs)), 1).astype(float)
    order = [2, 0, 1, 3, 4, 5]
    found = base.novelty(candidates, base.number_runs(candidates.haplotypes, order), shares)
    spelled = candidates.haplotypes[:, order]
    held = [[tuple(spelled[h]) for h in pair] for pair in candidates.pairs[shares > 0]]
    copies = Counter(h for pair in held for h in pair)
    for row in np.flatnonzero(candidates.sizes > 1):
        others = [(h, copies[h] ** (base.DAMPING - 1)) for pair in held[:row] + held[row + 1 :] for h in pair]
        pair = candidates.offsets[row]
        expected = oracle.novelty(tuple(spelled[candidates.pairs[pair, 1]]), others, np.ptp(spelled, axis=0) + 1, base)
        assert found[pair, 1] == pytest.approx(expected, rel=1e-9)


def test_sweeps_reach_the_posterior_that_enumeration_gives(monkeypatch):
    """Without the discount the process is Dirichlet's, under which a set of pairs has a plain probability."""
    monkeypatch.setattr(sampler, "DISCOUNT", 0.0)
    monkeypatch.setattr(sampler._State, "fitted_mass", lambda *_: 2.0)
    people = np.array([[[0, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 1, 1]], [[0, 1, 0], [1, 0, 1]], [[1, 1, 0], [1, 1, 0]]])
    candidates, start = grow(oracle.typings_of(people))
    chance = np.random.default_rng(1).dirichlet(np.ones(len(candidates.haplotypes)))
    found, _ = sampler._State.of(candidates, start, np.random.default_rng(2)).swept(chance[candidates.pairs], 40_000)
    expected = np.zeros(len(found))
    for chosen in map(list, product(*map(range, candidates.offsets[:-1], candidates.offsets[1:]))):
        drawn = candidates.pairs[chosen].ravel().tolist()
        ways = 2.0 ** np.count_nonzero(np.diff(candidates.pairs[chosen]))
        expected[chosen] += ways * np.prod([drawn[:at].count(h) + 2 * chance[h] for at, h in enumerate(drawn)])
    assert found == pytest.approx(candidates.normalised(expected), abs=0.015)


def test_variants_are_allowed_pairs_and_fill_in_every_allele():
    rng = np.random.default_rng(3)
    untyped = np.zeros((6, 4), bool)
    untyped[0, 1] = True
    typings = oracle.blanked(oracle.typings_of(rng.integers(4, size=(6, 2, 4))), untyped)
    candidates, shares = grow(typings)
    found = variants(typings, candidates, candidates.likeliest(shares, 1))
    assert all(
        oracle.allows(typings, row, *found.haplotypes[pair]) for row, pair in zip(found.rows, found.pairs, strict=True)
    )
    assert set(found.haplotypes[found.pairs[found.rows == 0, 0], 1]) == set(range(len(typings.loci[1].alleles)))


@pytest.mark.parametrize("mode", ["beam", "windows"])
def test_the_called_pair_is_the_most_probable_and_fits_the_typing(mode):
    rng = np.random.default_rng(4)
    truth = recombined(rng, draw_people(rng, rng.integers(2, size=(12, 24)), np.ones(12), 80), np.full(24, 0.05))
    typings = oracle.blanked(oracle.typings_of(truth), rng.random((80, 24)) < 0.03)
    fit = estimate(typings, mode=mode, search=False, chromosome_order=range(24))
    phasing, starts = fit.phasing, fit.phasing.offsets[:-1]
    assert all(
        oracle.allows(typings, row, *phasing.haplotypes[pair])
        for row, pair in zip(phasing.rows, phasing.pairs, strict=True)
    )
    assert (phasing.posteriors[starts] == np.maximum.reduceat(phasing.posteriors, starts)).all()
    assert np.add.reduceat(phasing.posteriors, starts).max() <= 1 + 1e-9
    if mode == "windows":
        np.testing.assert_array_equal(
            np.sort(phasing.haplotypes[phasing.called].sum(axis=2)),
            np.sort(fit.haplotypes[fit.consensus.pairs].sum(axis=2)),
        )


@pytest.mark.parametrize("backwards", [False, True])
def test_the_copying_model_is_a_plain_hidden_markov_model(backwards):
    rng, count, mismatch = np.random.default_rng(5), 7, np.float32(0.02)
    panel, own = rng.integers(4, size=(count, PANEL), dtype=np.int32), rng.integers(4, size=(2, count), dtype=np.int32)
    jumps = np.concatenate([[1], rng.uniform(0.01, 0.3, count - 1), [1]]).astype(np.float32)
    steps = np.zeros((count + 1, 6), np.int32)
    steps[:count, [WORD, FIRST, SECOND]], steps[:, MASK], steps[:, GROUP] = np.column_stack([range(count), *own]), 3, -1
    future, past = np.empty((count, 2 * PANEL), np.float32), np.full(2 * PANEL, 1 / PANEL, np.float32)
    look_ahead(panel, steps, count, backwards, jumps, np.zeros(count, np.float32), mismatch, future)
    expected = np.hstack([oracle.copied_members(panel, side, jumps[1:-1], mismatch) for side in own])
    for step in range(count)[:: -1 if backwards else 1]:
        found = (past * future[step]).reshape(2, PANEL) * np.where(panel[step] == own[:, step, None], 1, mismatch)
        assert (found / found.sum(axis=1, keepdims=True)).ravel() == pytest.approx(expected[step], rel=1e-4)
        emit(panel, np.uint64(step), np.int32(3), *own[:, step], mismatch, jumps[step + (not backwards)], past)
