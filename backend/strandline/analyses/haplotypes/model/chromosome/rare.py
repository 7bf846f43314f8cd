"""Rare alleles, placed one by one on the haplotypes of the common sites (Hofmeister et al. 2023)."""

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.bits import as_bits, ones_in
from strandline.analyses.haplotypes.model.chromosome.pbwt import longest_matches
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.kernels import kernel


def place_rare(haplotypes: IntArray, gaps: IntArray, offsets: IntArray, carriers: IntArray) -> BoolArray:
    """Whether each carrier has the rare allele on the second haplotype.

    A shared allele is young, so its carriers share a long haplotype around it. An allele seen once arose on a branch
    of its own, and the haplotype with the shortest matches has had the longest branch.

    Parameters
    ----------
    haplotypes
        Shape (common sites, 2 x people), int8.
    gaps
        For each rare site, the number of common sites before it.
    offsets, carriers
        The people with site i's rare allele are ``carriers[offsets[i]:offsets[i + 1]]``.
    """
    second = np.zeros(len(carriers), np.bool_)
    if not len(haplotypes):
        return second
    _place_shared(as_bits(np.ascontiguousarray(haplotypes.T)), len(haplotypes), gaps, offsets, carriers, second)
    alone = np.flatnonzero(np.diff(offsets) == 1)
    places, people = gaps[alone], carriers[offsets[alone]]
    before = longest_matches(haplotypes, places, people)
    after = longest_matches(haplotypes[::-1].copy(), len(haplotypes) - places[::-1], people[::-1].copy())[::-1]
    lengths = before + after
    second[offsets[alone]] = lengths[:, 1] < lengths[:, 0]
    return second


@kernel
def _place_shared(
    bits: IntArray, common: int, gaps: IntArray, offsets: IntArray, carriers: IntArray, second: BoolArray
) -> None:
    for site in range(len(gaps)):
        first, last = offsets[site], offsets[site + 1]
        support = np.zeros(2 * (last - first))
        for one in range(len(support)):
            for other in range(one // 2 * 2):
                a, b = 2 * carriers[first + one // 2] + one % 2, 2 * carriers[first + other // 2] + other % 2
                weight = float(_shared_length(bits[a], bits[b], gaps[site], common)) ** 2
                support[one] += weight
                support[other] += weight
        for carrier in range(last - first):
            second[first + carrier] = support[2 * carrier + 1] > support[2 * carrier]


@kernel
def _shared_length(one: IntArray, other: IntArray, gap: int, sites: int) -> int:
    """The run of equal alleles around the gap before site `gap`."""
    unit, word = np.uint64(1), min(gap // 64, len(one) - 1)
    earlier = (unit << np.uint64(gap % 64)) - unit if gap < 64 * len(one) else ~np.uint64(0)
    right, differing = word, (one[word] ^ other[word]) & ~earlier
    while not differing and right + 1 < len(one):
        right += 1
        differing = one[right] ^ other[right]
    end = min(sites, 64 * right + ones_in(~differing & (differing - unit)))
    left, differing = word, (one[word] ^ other[word]) & earlier
    while not differing and left:
        left -= 1
        differing = one[left] ^ other[left]
    for shift in (1, 2, 4, 8, 16, 32):  # Sets every bit below the highest.
        differing |= differing >> np.uint64(shift)
    return end - 64 * left - ones_in(differing)
