"""Consensus phase: the average over many sweeps of the copying model, which repairs the join's switch errors."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.model.constraints import Allowed, allowed_pairs, conform, known_phases
from strandline.analyses.haplotypes.model.copying import redraw_phase
from strandline.analyses.haplotypes.model.imputation import impute
from strandline.analyses.haplotypes.model.packing import WORD_LOCI, packed, packing_of, unpacked
from strandline.analyses.haplotypes.model.panels import sort_haplotypes
from strandline.analyses.haplotypes.model.steps import Sweep
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans
from strandline.contract.progress import report_progress

BURN_IN, AVERAGED = 8, 40
JUMPS_PER_LOCUS = 0.02
MISMATCH = 0.02
HEAT = 3
"""Jumps and mismatches start this many times likelier, so that the join's errors do not set."""
_IMPUTED_BEFORE = (2, 4, 6)
_BASE_PAIR_SHARE, _GENETIC_MAP_SHARE = 1 / 3, 1 / 5
"""The share of jumps that follow distance; the rest fall evenly on the loci. Most jumps stand for a change of
nearest relative rather than for a crossover, so a larger share gave more errors, on real and on simulated people.
"""


@dataclass(frozen=True)
class _Sweeper:
    sources: IntArray
    allowed: Allowed
    hidden: BoolArray
    rng: np.random.Generator
    sure: FloatArray
    """Shape (rows, loci): at each hidden locus, the probability of the genotype from before the last imputing."""

    def run(self, sweep: Sweep, *, imputing: bool = False) -> Sweep:
        """Everybody is redrawn against the haplotypes from before the sweep, so threads cannot matter."""
        sweep = sweep._replace(redrawn=np.zeros_like(sweep.words), backwards=sweep.backwards and not imputing)
        neighbours = sort_haplotypes(sweep.words, self.rng.permutation(self.sources))
        chunks = spans(len(self.hidden), 128)
        seeds = self.rng.integers(1 << 62, size=len(chunks)).tolist()

        def work(chunk: tuple[slice, int]) -> None:
            span, seed = chunk
            if imputing:
                impute(sweep, neighbours, self.allowed, self.hidden, self.sure, span.start, span.stop)
            else:
                redraw_phase(sweep, neighbours, span.start, span.stop, seed)

        list(map_chunks(work, list(zip(chunks, seeds, strict=True))))
        return sweep._replace(words=sweep.redrawn)


def consensus_phase(
    typings: Typings,
    start: IntArray,
    seed: int,
    *,
    word_loci: int = WORD_LOCI,
    averaged: int = AVERAGED,
    centimorgans: FloatArray | None = None,
) -> tuple[IntArray, FloatArray]:
    """From one pair per row, shape (rows, 2, loci), the consensus pairs and the confidence in each junction.

    Loci are compared `word_loci` at a time, in `averaged` sweeps after the burn-in. `centimorgans`, shape (loci,),
    places them on a genetic map.
    """
    rows, _, loci = start.shape
    if rows == 1:  # There is nobody to copy from.
        return start, _confidence(start, np.full((1, loci), 0.5, np.float32))
    allowed, blocks = allowed_pairs(typings), _blocks(typings)
    packing, positions = packing_of(typings, word_loci), _map(typings, centimorgans)
    hidden = (np.diff(allowed.offsets) > 1)[allowed.observed] & (blocks < 0)
    sweeper = _Sweeper(_sources(typings.weights), allowed, hidden, np.random.default_rng([seed, 2]), _ones(hidden))
    phases = known_phases(typings)

    def conforming(pairs: IntArray) -> IntArray:
        # A sweep holds neighbouring loci of a block together, but not across a locus outside it.
        if typings.known_phase:
            conform(allowed, phases, np.arange(rows, dtype=np.int32), pairs)
        return pairs

    words, votes = packed(start, packing), np.zeros((rows, loci), np.float32)
    sweep = Sweep(words, words, packing, positions, blocks, np.zeros_like(votes), 0.0, False, np.float32(0))
    for number in range(BURN_IN + averaged):
        report_progress("Finding the consensus phase", number, BURN_IN + averaged)
        heat = HEAT ** max(0.0, 1 - number / BURN_IN)
        sweep = sweep._replace(positions=positions * heat, mismatch=np.float32(MISMATCH * heat))
        if number in _IMPUTED_BEFORE and hidden.any():
            sweep = sweeper.run(sweep, imputing=True)._replace(memory=0.0)
        sweep = sweeper.run(sweep._replace(backwards=number % 2 == 1))._replace(memory=0.5)
        if typings.known_phase:
            sweep = sweep._replace(words=packed(conforming(unpacked(sweep.words, packing)), packing))
        if number >= BURN_IN:
            votes += sweep.beliefs
    votes /= averaged
    pairs = conforming(_called(unpacked(sweep.words, packing), votes))
    return pairs, _confidence(pairs, votes)


def genotype_confidence(typings: Typings, pairs: IntArray) -> FloatArray:
    """Shape (rows, loci): the probability of the genotype that the `pairs` give; 1 where there is no choice."""
    allowed, packing = allowed_pairs(typings), packing_of(typings)
    choices = np.diff(allowed.offsets)[allowed.observed]
    hidden = (choices > 1) & ((blocks := _blocks(typings)) < 0)
    if len(pairs) == 1 or not hidden.any():
        return np.where(hidden, 1 / choices, 1)
    sweeper = _Sweeper(_sources(typings.weights), allowed, hidden, np.random.default_rng(0), _ones(hidden))
    words, beliefs = packed(pairs, packing), np.zeros(hidden.shape, np.float32)
    sweep = Sweep(words, words, packing, _map(typings, None), blocks, beliefs, 0.0, False, np.float32(MISMATCH))
    sweeper.run(sweep, imputing=True)
    return sweeper.sure.astype(np.float64)


def _ones(hidden: BoolArray) -> FloatArray:
    return np.ones(hidden.shape if hidden.any() else (0, 0), np.float32)


def _sources(weights: FloatArray) -> IntArray:
    """Haplotypes enter the panels in proportion to their people, as far as a few entries per row can show it."""
    entries = np.ceil(weights * min(1.0, 4 * len(weights) / weights.sum())).astype(np.int64)
    return np.repeat(np.arange(2 * len(weights), dtype=np.int32), np.repeat(entries, 2))


def _blocks(typings: Typings) -> IntArray:
    blocks = np.full(typings.observed.shape, -1, np.int32)
    for row, known in typings.known_phase.items():
        for number, block in enumerate(known):
            blocks[row, block.loci] = number
    return blocks


def _map(typings: Typings, centimorgans: FloatArray | None) -> FloatArray:
    """Each locus's position in expected jumps."""
    gaps = np.diff([np.nan if locus.position is None else locus.position for locus in typings.loci])
    gaps, share = (gaps, _BASE_PAIR_SHARE) if centimorgans is None else (np.diff(centimorgans), _GENETIC_MAP_SHARE)
    usable = (gaps >= 0).all() and gaps.any()
    relative: FloatArray = 1 - share + share * gaps / gaps.mean() if usable else np.ones(len(gaps))
    return np.append(0.0, np.cumsum(JUMPS_PER_LOCUS * relative))


def _called(pairs: IntArray, votes: FloatArray) -> IntArray:
    lower, higher = pairs.min(axis=1), pairs.max(axis=1)
    turned = np.logical_xor.accumulate((lower != higher) & (votes < 0.5), axis=1)
    return np.stack([np.where(turned, higher, lower), np.where(turned, lower, higher)], axis=1)


def _confidence(pairs: IntArray, votes: FloatArray) -> FloatArray:
    rows, loci = np.nonzero(pairs[:, 0] != pairs[:, 1])
    lower_first = pairs[rows, 0, loci] < pairs[rows, 1, loci]
    later = np.flatnonzero(rows[1:] == rows[:-1]) + 1
    together, called = votes[rows[later], loci[later]].clip(0, 1), lower_first[later] == lower_first[later - 1]
    confidence = np.full(votes.shape, np.nan, np.float32)
    confidence[rows[later], loci[later]] = np.where(called, together, 1 - together)
    return confidence
