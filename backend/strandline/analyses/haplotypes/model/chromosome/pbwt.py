"""The positional Burrows-Wheeler transform (Durbin 2014): haplotypes sorted by their alleles, read backwards.

In that order, each haplotype stands beside those that it matches longest.
"""

import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel

_DEPTH = 4
"""The neighbours that vote, on each side of a haplotype."""
_ROUNDS = 3
_LEAD = 100
"""The sites at which the backward pass keeps the forward pass's phase, since it has no matches of its own yet."""
MISSING = -1
"""Among dosages, a genotype that was not called."""


@kernel
def _advance(alleles: IntArray, site: int, order: IntArray, since: IntArray, spare: IntArray) -> None:
    """Sort by one more site. `since[rank]` is the site from which that haplotype matches the one before it."""
    zeros = ones = 0
    zero_since = one_since = site + 1
    for rank in range(len(order)):
        haplotype = order[rank]
        zero_since, one_since = max(zero_since, since[rank]), max(one_since, since[rank])
        if alleles[haplotype]:
            spare[0, ones], spare[1, ones], one_since = haplotype, one_since, 0
            ones += 1
        else:
            order[zeros], since[zeros], zero_since = haplotype, zero_since, 0
            zeros += 1
    for one in range(ones):
        order[zeros + one], since[zeros + one] = spare[0, one], spare[1, one]


@kernel(inline=True)
def _vote(rank: int, site: int, order: IntArray, since: IntArray, leaning: np.ndarray) -> float:
    """The neighbours' mean leaning, from -1 (REF) to 1 (ALT), weighted by the squared length of each match."""
    votes = weights = 0.0
    for step in (-1, 1):
        start, other = 0, rank
        for _ in range(_DEPTH):
            other += step
            if other < 0 or other == len(order):
                break
            start = max(start, since[max(other, other - step)])
            weight = float(site - start + 1) ** 2
            votes, weights = votes + weight * leaning[order[other]], weights + weight
    return votes / weights


@kernel
def _phase_along(dosages: IntArray, haplotypes: IntArray, kept: int) -> None:
    """Phase each site after the first `kept` by the vote of the neighbours so far."""
    count = haplotypes.shape[1]
    order, since = np.arange(count).astype(np.int32), np.zeros(count, np.int32)
    ranks, spare, leaning = np.empty(count, np.int32), np.empty((2, count), np.int32), np.empty(count, np.float32)
    for site in range(len(dosages)):
        for rank in range(count):
            ranks[order[rank]] = rank
            dosage = dosages[site, rank // 2]
            leaning[rank] = 0 if dosage == MISSING else dosage - 1
        for _ in range(_ROUNDS if site >= kept else 0):
            for person in range(count // 2):
                if dosages[site, person] & 1:  # Heterozygous or missing.
                    first = _vote(ranks[2 * person], site, order, since, leaning)
                    second = _vote(ranks[2 * person + 1], site, order, since, leaning)
                    if dosages[site, person] == 1:
                        first = min(1.0, max(-1.0, first - second)) + 1e-6
                        second = -first
                    leaning[2 * person], leaning[2 * person + 1] = first, second
        for haplotype in range(count if site >= kept else 0):
            haplotypes[site, haplotype] = leaning[haplotype] > 0
        _advance(haplotypes[site], site, order, since, spare)


def first_phase(dosages: IntArray) -> IntArray:
    """A quick, greedy phase, from which the copying model can find its way; from a random one it cannot.

    Parameters
    ----------
    dosages
        Shape (sites, people), int8: copies of ALT, or `MISSING`.

    Returns
    -------
    Alleles, shape (sites, 2 x people), int8, with a guess for each missing genotype.
    """
    forwards = np.zeros((len(dosages), 2 * dosages.shape[1]), np.int8)
    _phase_along(np.ascontiguousarray(dosages), forwards, 0)
    backwards = forwards[::-1].copy()
    _phase_along(dosages[::-1].copy(), backwards, _LEAD)
    return backwards[::-1].copy()


@kernel
def longest_matches(haplotypes: IntArray, gaps: IntArray, people: IntArray) -> IntArray:
    """How many sites each haplotype of `people[i]` shares with its nearest match, back from before site `gaps[i]`.

    `haplotypes` has the shape (sites, 2 x people), and `gaps` ascend. Returns the shape (len(people), 2).
    """
    count = haplotypes.shape[1]
    order, since = np.arange(count).astype(np.int32), np.zeros(count, np.int32)
    ranks, spare = np.empty(count, np.int32), np.empty((2, count), np.int32)
    lengths, asked = np.zeros((len(people), 2), np.int32), 0
    for site in range(len(haplotypes) + 1):
        for rank in range(count):
            ranks[order[rank]] = rank
        while asked < len(gaps) and gaps[asked] == site:
            for side in range(2):
                rank = ranks[2 * people[asked] + side]
                lengths[asked, side] = site - min(since[rank], since[rank + 1] if rank + 1 < count else site)
            asked += 1
        if site < len(haplotypes):
            _advance(haplotypes[site], site, order, since, spare)
    return lengths
