"""How likely a haplotype is to turn up though nobody else has it, from the runs of alleles in the others' haplotypes.

Two guesses count alike. In a Markov chain, the chance of an allele given the two before it is drawn towards its chance
given one fewer (Jelinek and Mercer 1980). In a mosaic, the haplotype is a few runs of others joined by crossovers.
"""

from collections.abc import Sequence

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

LONGEST_RUN, CHAIN_RUN = 4, 3
SMOOTHING = 30.0
"""In the chain, the weight in haplotypes of the shorter run's chance."""
CROSSOVER = 0.4
"""In the mosaic, the chance that a run ends after a locus."""
DAMPING = 0.5
"""A haplotype with n copies counts as n to this power: new haplotypes resemble the rare ones more than the common."""
_UNSEEN = 0.5
"""Copies added to each allele."""


def number_runs(haplotypes: IntArray, order: Sequence[int]) -> IntArray:
    """Shape (haplotypes, loci, `LONGEST_RUN`): a number for the 1, 2, ... alleles that end at each locus of `order`."""
    runs, count = np.zeros((len(haplotypes), len(order), LONGEST_RUN), np.int32), 0
    for place, locus in enumerate(order):
        alleles = haplotypes[:, locus].astype(np.int32)
        for length in range(min(LONGEST_RUN, place + 1)):
            numbers = number_rows(np.column_stack([runs[:, place - 1, length - 1], alleles]))[0] if length else alleles
            runs[:, place, length] = numbers + count
            count += int(numbers.max()) + 1
    return runs


def novelty(candidates: Candidates, runs: IntArray, shares: FloatArray) -> FloatArray:
    """Shape (pairs, 2): the probability of each haplotype of each pair, with one person of its row left out.

    `shares`, shape (pairs,), spread each row's people over its pairs. A row that has only one pair gets 1.
    """
    copies = candidates.frequencies(shares) * candidates.copies
    worth, one_person = np.maximum(copies, 1) ** (DAMPING - 1), np.minimum(candidates.weights, 1)
    counts, alleles = np.zeros(int(runs.max()) + 1), np.ptp(runs[:, :, 0], axis=0) + 1.0
    chances = np.ones((len(shares), 2))
    _chances(candidates.offsets, candidates.pairs, one_person, shares, runs, copies, worth, alleles, counts, chances)
    return chances


@kernel(inline=True)
def _count(runs: IntArray, haplotype: int, amount: float, counts: FloatArray) -> None:
    for place in range(runs.shape[1]):
        for length in range(min(LONGEST_RUN, place + 1)):
            counts[runs[haplotype, place, length]] += amount


@kernel(inline=True)
def _chance(runs: IntArray, haplotype: int, counts: FloatArray, per_copy: FloatArray, mosaic: FloatArray) -> float:
    """`mosaic[n]` becomes the probability of the first n loci and a crossover after them."""
    chain, loci = 1.0, runs.shape[1]
    for place in range(loci):
        chance = (counts[runs[haplotype, place, 0]] + _UNSEEN) * per_copy[place]
        ending = CROSSOVER if place + 1 < loci else 1.0
        joined, unbroken = mosaic[place] * chance * ending, 1.0
        for length in range(1, min(LONGEST_RUN, place + 1)):
            together = max(counts[runs[haplotype, place, length]], 0.0)
            if length < CHAIN_RUN:
                chance = (together + SMOOTHING * chance) / (counts[runs[haplotype, place - 1, length - 1]] + SMOOTHING)
            unbroken *= 1 - CROSSOVER
            share = together * per_copy[place] * unbroken
            joined += mosaic[place - length] * share * (ending if length + 1 < LONGEST_RUN else 1.0)
        chain, mosaic[place + 1] = chain * chance, joined
    # The product of two must stay a number.
    return max(float(chain + mosaic[loci]) / 2, 1e-140)


@kernel
def _chances(
    offsets: IntArray,
    pairs: IntArray,
    one_person: FloatArray,
    shares: FloatArray,
    runs: IntArray,
    copies: FloatArray,
    worth: FloatArray,
    alleles: FloatArray,
    counts: FloatArray,
    chances: FloatArray,
) -> None:
    total, mosaic, per_copy = 0.0, np.ones(len(alleles) + 1), np.empty(len(alleles))
    for haplotype in range(len(copies)):
        if copies[haplotype] > 0:
            _count(runs, haplotype, copies[haplotype] * worth[haplotype], counts)
            total += copies[haplotype] * worth[haplotype]
    for row in range(len(one_person)):
        start, stop = offsets[row], offsets[row + 1]
        for returning in range(2 if stop > start + 1 else 0):  # The person leaves the counts, and then comes back.
            for pair in range(start, stop):
                for side in range(2 if shares[pair] > 0 else 0):
                    own = (2 * returning - 1) * one_person[row] * shares[pair] * worth[pairs[pair, side]]
                    _count(runs, pairs[pair, side], own, counts)
                    total += own
            if not returning:
                for place in range(len(alleles)):
                    per_copy[place] = 1 / (total + _UNSEEN * alleles[place])
                for pair in range(start, stop):
                    for side in range(2):
                        chances[pair, side] = _chance(runs, pairs[pair, side], counts, per_copy, mosaic)
