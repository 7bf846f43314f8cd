"""Blocks with little past recombination, by the rule of Gabriel et al. (2002) as Haploview and PLINK apply it.

The rule reads genotypes, never the estimated phase, which would show links that only the phasing had made.
"""

import math

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.bits import as_bits, ones_in
from strandline.analyses.haplotypes.model.numbering import offsets_of
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

LEAST_FREQUENCY, LEAST_CALLED = 0.05, 0.75
"""Of a site that helps to define blocks: its rarer allele, and the share of people with a genotype."""
LONGEST_BLOCK = 200_000
"""Base pairs."""
# Bounds of the 90% interval of |D'|, in hundredths.
_STRONG_UPPER, _RECOMBINED_UPPER = 98, 90
_STRONG_LOWER = 70
_STRONG_SHARE = 0.95
# Blocks of 2, 3 and 4 sites have their own lower bound and longest span; and 1, 3 or 6 pairs must be informative.
_SMALL_LOWER, _SMALL_SPAN = (80, 50, 50), (20_000, 30_000, LONGEST_BLOCK)
_RECOMBINED, _UNINFORMATIVE = -2, -1
_NEGLIGIBLE = 14.0
"""The likelihood is taken as 0 where its logarithm is this far below the peak."""
_TINY = 1e-10
_SITES_AT_ONCE = 64


def genotype_bits(haplotypes: IntArray, counted: BoolArray) -> IntArray:
    """Shape (sites, 3, words): for each chromosome whether it counts, has ALT, and is in a heterozygote.

    Both arguments have the shape (sites, people, 2).
    """
    heterozygous = np.repeat(haplotypes[:, :, :1] != haplotypes[:, :, 1:], 2, axis=2) & counted
    planes = (counted, haplotypes, heterozygous)
    return np.stack([as_bits(plane.reshape(len(plane), 2 * plane.shape[1])) for plane in planes], axis=1)


def find_blocks(bits: IntArray, positions: IntArray) -> IntArray:
    """Shape (blocks, 2): the first and last site of each, in order. Longer blocks win where candidates overlap."""
    positions = positions.astype(np.int64)
    offsets = offsets_of(np.arange(len(positions)) - np.searchsorted(positions, positions - LONGEST_BLOCK))
    bounds, some_sites = np.empty(offsets[-1], np.int8), spans(len(positions), _SITES_AT_ONCE)
    list(map_chunks(lambda some: _bound_pairs(bits, offsets, some.start, some.stop, bounds), some_sites))
    firsts, lasts = _candidates(bounds, offsets, positions)
    longest_first = np.lexsort((-lasts, positions[firsts] - positions[lasts]))
    blocks = _without_overlap(firsts[longest_first], lasts[longest_first], len(positions))
    return blocks[np.argsort(blocks[:, 0])]


@kernel
def _without_overlap(firsts: IntArray, lasts: IntArray, sites: int) -> IntArray:
    taken, blocks, count = np.zeros(sites, np.bool_), np.empty((sites, 2), np.int64), 0
    for at in range(len(firsts)):
        if not (taken[firsts[at]] or taken[lasts[at]]):
            taken[firsts[at] : lasts[at] + 1] = True
            blocks[count, 0], blocks[count, 1] = firsts[at], lasts[at]
            count += 1
    return blocks[:count]


@kernel
def _bound_pairs(bits: IntArray, offsets: IntArray, start: int, stop: int, bounds: IntArray) -> None:
    """From `offsets[site]` on, `bounds` gets a site's `_lower_bound` with the one before, the one before that, ..."""
    curve = np.empty(101)
    for last in range(start, stop):
        for back in range(offsets[last + 1] - offsets[last]):
            bounds[offsets[last] + back] = _lower_bound(bits[last - 1 - back], bits[last], curve)


@kernel
def _candidates(bounds: IntArray, offsets: IntArray, positions: IntArray) -> tuple[IntArray, IntArray]:
    """Runs of sites whose ends are in strong disequilibrium, as are over 95% of the informative pairs within."""
    sites = len(positions)
    # For each first site, the pairs among it and the later sites so far.
    strong, recombined = np.zeros(sites, np.int64), np.zeros(sites, np.int64)
    nearby = np.full((sites, 4), _UNINFORMATIVE)
    firsts, lasts = [0], [0]
    for last in range(1, sites):
        strong_with_last = recombined_with_last = 0
        for first in range(last - 1, -1, -1):
            span, size = positions[last] - positions[first], last - first + 1
            if span > LONGEST_BLOCK:
                break
            lower = bounds[offsets[last] + size - 2]
            strong_with_last += lower > _STRONG_LOWER
            recombined_with_last += lower == _RECOMBINED
            strong[first] += strong_with_last
            recombined[first] += recombined_with_last
            held = strong[first]
            if size <= 4:
                nearby[last, size - 1], held = lower, 0
                for site in range(first + 1, last + 1):
                    for back in range(1, site - first + 1):
                        held += nearby[site, back] > _SMALL_LOWER[size - 2]
            informative = held + recombined[first]
            fits = (size > 4 or span <= _SMALL_SPAN[size - 2]) and informative >= min(6, size * (size - 1) // 2)
            if fits and lower >= _STRONG_LOWER and held > _STRONG_SHARE * informative:
                firsts.append(first)
                lasts.append(last)
    return np.array(firsts)[1:], np.array(lasts)[1:]


@kernel
def _lower_bound(a: IntArray, b: IntArray, curve: FloatArray) -> int:
    """The lower bound of |D'| if the upper one is strong, or else `_RECOMBINED` or `_UNINFORMATIVE`."""
    known = with_a = with_b = with_both = doubtful = 0
    for word in range(a.shape[1]):
        double_heterozygotes = a[2, word] & b[2, word]
        certain = a[0, word] & b[0, word] & ~double_heterozygotes
        known += ones_in(certain)
        with_a += ones_in(certain & a[1, word])
        with_b += ones_in(certain & b[1, word])
        with_both += ones_in(certain & a[1, word] & b[1, word])
        doubtful += ones_in(double_heterozygotes)
    neither, only_a, only_b = known - with_a - with_b + with_both, with_a - with_both, with_b - with_both
    lower, upper = d_prime_bounds(with_both, only_a, only_b, neither, doubtful // 2, curve)
    return lower if upper >= _STRONG_UPPER else _RECOMBINED if upper < _RECOMBINED_UPPER else _UNINFORMATIVE


@kernel
def d_prime_bounds(
    both: int, only_a: int, only_b: int, neither: int, double_heterozygotes: int, curve: FloatArray
) -> tuple[int, int]:
    """The 5% and 95% points of the likelihood of |D'|, in hundredths, from counts of the four haplotypes.

    Where the upper bound is surely below 0.9, the answer is (0, 0). `curve` is scratch, of length 101.
    """
    chromosomes = both + only_a + only_b + neither + 2 * double_heterozygotes
    p_a = (both + only_a + double_heterozygotes) / chromosomes
    p_b = (both + only_b + double_heterozygotes) / chromosomes
    if not (0 < p_a < 1 and 0 < p_b < 1):
        return 0, _RECOMBINED_UPPER
    together = p_a * p_b
    for _ in range(3):  # Steps of EM: enough for the sign of D, and for where to look for the peak.
        cis, trans = together * (1 - p_a - p_b + together), (p_a - together) * (p_b - together)
        together = (both + double_heterozygotes * cis / (cis + trans + _TINY)) / chromosomes
    if together < p_a * p_b:
        both, only_a, only_b, neither, p_b, together = only_a, both, neither, only_b, 1 - p_b, p_a - together
    largest = min(p_a * (1 - p_b), (1 - p_a) * p_b)

    def log_likelihood(hundredths: int) -> float:
        d = largest * hundredths / 100
        p_both, p_neither = p_a * p_b + d, (1 - p_a) * (1 - p_b) + d
        p_only_a, p_only_b = max(p_a * (1 - p_b) - d, _TINY), max((1 - p_a) * p_b - d, _TINY)
        return (
            both * math.log(p_both)
            + neither * math.log(p_neither)
            + only_a * math.log(p_only_a)
            + only_b * math.log(p_only_b)
            + double_heterozygotes * math.log(p_both * p_neither + p_only_a * p_only_b)
        )

    start = min(100, max(0, int(100 * (together - p_a * p_b) / largest)))
    peak = curve[start] = log_likelihood(start)
    # Most pairs are far apart and end here: the 12 points from 0.89 up hold under 5% of the likelihood.
    if start < _RECOMBINED_UPPER - 1 and log_likelihood(_RECOMBINED_UPPER - 1) < peak - math.log(12 / 0.05):
        return 0, 0
    low = high = start
    while high < 100 and curve[high] > peak - _NEGLIGIBLE:
        high += 1
        curve[high] = log_likelihood(high)
        peak = max(peak, curve[high])
    while low > 0 and curve[low] > peak - _NEGLIGIBLE:
        low -= 1
        curve[low] = log_likelihood(low)
        peak = max(peak, curve[low])
    total = 0.0
    for point in range(low, high + 1):
        curve[point] = math.exp(curve[point] - peak)
        total += curve[point]
    below = above = 0.0
    while (below := below + curve[low]) <= 0.05 * total:
        low += 1
    while (above := above + curve[high]) <= 0.05 * total:
        high -= 1
    return max(low - 1, 0), min(high + 1, 100)
