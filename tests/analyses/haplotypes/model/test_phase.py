"""Many loci, against simulated truth."""

from dataclasses import replace

import numpy as np
import pytest

from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.packing import packed, packing_of, unpacked
from strandline.analyses.haplotypes.model.panels import PANEL, fill_panel, sort_haplotypes
from strandline.analyses.haplotypes.model.typings import KnownPhase
from strandline.analyses.haplotypes.simulate import draw_people, recombined
from strandline.contract.parallel import use_threads
from strandline.contract.progress import listen_to_progress
from tests.oracles import haplotypes as oracle

pytestmark = pytest.mark.xdist_group("haplotype-fits")


def mosaics(alleles, people=300, loci=60):
    rng = np.random.default_rng(alleles)
    founders = rng.integers(alleles, size=(12, loci))
    return recombined(rng, draw_people(rng, founders, np.ones(12), people), np.full(loci, 0.01))


def called(fit):
    return fit.haplotypes[fit.consensus.pairs]


@pytest.mark.parametrize("alleles", [2, 9])
def test_consensus_recovers_phase_and_blanked_genotypes(alleles):
    truth = mosaics(alleles)
    untyped = np.random.default_rng(0).random(truth[:, 0].shape) < 0.03
    fit = estimate(oracle.blanked(oracle.typings_of(truth), untyped))
    right = (np.sort(called(fit), axis=1) == np.sort(truth, axis=1)).all(axis=1)
    assert fit.mode == "windows"
    assert right[~untyped].all()
    assert right[untyped].mean() > 0.95
    assert oracle.switches(called(fit), truth).mean() < 0.01
    counted = oracle.counted_frequencies(called(fit))
    assert list(fit.consensus.frequencies) == pytest.approx([counted.get(h, 0) for h in oracle.frequencies_of(fit)])


def test_known_phase_holds_in_every_pair_even_where_the_panel_disagrees():
    truth = mosaics(2)
    truth[:40, :, 25:] = truth[:40, ::-1, 25:].copy()
    blocks = [np.arange(1, 60, 2)], [np.arange(10, 40), np.array([3, 50, 58])]
    known = {row: tuple(KnownPhase(loci, truth[row][None, :, loci]) for loci in blocks[row % 2]) for row in range(40)}
    typings = replace(oracle.typings_of(truth), known_phase=known)
    fit = estimate(typings)
    for row in known:
        pairs = [fit.consensus.pairs[row], *fit.pairs[fit.offsets[row] : fit.offsets[row + 1]]]
        assert all(oracle.allows(typings, row, *fit.haplotypes[pair]) for pair in pairs)


def test_fully_phased_people_are_counted():
    truth = mosaics(2)
    known = {row: (KnownPhase(np.arange(60), person[None]),) for row, person in enumerate(truth)}
    fit = estimate(replace(oracle.typings_of(truth), known_phase=known))
    assert fit.mode == "exact"
    assert oracle.frequencies_of(fit) == pytest.approx(oracle.counted_frequencies(truth))


@pytest.mark.parametrize("mode", ["beam", "windows"])
def test_threads_change_nothing_and_progress_is_reported(mode):
    truth = mosaics(2, loci=30)
    typings = oracle.blanked(oracle.typings_of(truth), np.random.default_rng(0).random(truth[:, 0].shape) < 0.03)
    alone, stages = estimate(typings, mode=mode), set()
    with use_threads(3), listen_to_progress(lambda stage, _: stages.add(stage)):
        together = estimate(typings, mode=mode)
    assert {"Completing haplotypes", "Searching for the highest likelihood"} <= stages
    for name in ("haplotypes", "frequencies", "pairs", "posteriors", "chains"):
        np.testing.assert_array_equal(getattr(alone, name), getattr(together, name))
    if mode == "windows":
        np.testing.assert_array_equal(alone.consensus.confidence, together.consensus.confidence)


def test_packing_loses_nothing():
    sizes = np.array([2, 1, 3000, 2, 3000, 17, *[2] * 11, 4])
    pairs = np.random.default_rng(0).integers(sizes, size=(50, 2, len(sizes))).astype(np.int16)
    packing = packing_of(oracle.typings_of(pairs))
    np.testing.assert_array_equal(unpacked(packed(pairs, packing), packing), pairs)


def test_a_panel_holds_the_longest_match_at_every_word_but_never_the_person():
    words = np.random.default_rng(0).integers(3, size=(600, 80), dtype=np.int32)
    words[:2, -1] = 7
    neighbours = sort_haplotypes(words, np.arange(600, dtype=np.int32))
    panel, slot_of = np.empty((80, PANEL), np.int32), np.full(600, -1)
    fill_panel(neighbours, 0, slot_of, panel)

    def longest(others, word):
        return np.cumprod((others == words[0])[:, word::-1], axis=1).sum(axis=1).max()

    # A member takes over a few words before it is found, so the start of a long match may be cut off.
    assert all(longest(panel.T, word) >= min(3, longest(words[2:], word)) for word in range(80))
    assert 7 not in panel
    assert (slot_of == -1).all()
