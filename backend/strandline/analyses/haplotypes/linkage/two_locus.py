"""Plain EM for two loci, compiled, because it runs once for each pair of SNPs and once for each permutation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.typings import Locus
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

_TIGHT, _MOST_STEPS = 1e-10, 5_000
# A permutation test is valid for any statistic computed the same way on every shuffle, so its EM may stop early.
_LOOSE, _FEW_STEPS = 1e-6, 40
_LARGEST_COLLAPSED = 4_096


class Coded(NamedTuple):
    """A locus, for the kernels."""

    pairs: IntArray
    offsets: IntArray
    alleles: int


class GroupedPairs(NamedTuple):
    """Group g of people, `weights[g]` strong, may have the haplotype pairs ``ends[g - 1]:ends[g]``."""

    weights: FloatArray
    ends: IntArray
    first: IntArray
    second: IntArray
    haplotypes: IntArray
    """For each haplotype that occurs, ``allele of a * alleles of b + allele of b``."""


def coded(locus: Locus) -> Coded:
    return Coded(np.ascontiguousarray(locus.pairs, np.int32), locus.offsets.astype(np.int64), len(locus.alleles))


def single_locus_fit(locus: Locus, observed: IntArray, weights: FloatArray) -> tuple[FloatArray, float]:
    """Allele frequencies and their log-likelihood: the two-locus fit, beside a locus with one allele."""
    constant = Coded(np.zeros((1, 2), np.int32), np.array([0, 1]), 1)
    seen = np.array(observed, np.int32)
    candidates = _candidates(coded(locus), constant, seen, np.zeros_like(seen), weights)
    found = np.full(len(candidates.haplotypes), 1 / len(candidates.haplotypes))
    log_likelihood = _em(candidates, found, _TIGHT / 100, 20 * _MOST_STEPS)
    return np.bincount(candidates.haplotypes, found, len(locus.alleles)).astype(np.float64), log_likelihood


def snp_fits(
    loci: Sequence[Locus], observed: IntArray, weights: FloatArray, first: IntArray, second: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Frequencies, shape (pairs, 2, 2), and log-likelihoods of pairs of loci with at most two alleles.

    `observed` has shape (loci, rows). Loci that are in no pair may have more alleles.
    """
    small = [locus if len(locus.alleles) <= 2 else loci[first[0]] for locus in loci]
    starts = np.cumsum([0, *(len(locus.offsets) for locus in small)])
    shifts = np.cumsum([0, *(len(locus.pairs) for locus in small)])
    pairs = np.concatenate([locus.pairs for locus in small]).astype(np.int32)
    offsets = np.concatenate([locus.offsets + shift for locus, shift in zip(small, shifts, strict=False)])
    return _snp_fits(pairs, offsets, starts, observed, weights, first.astype(np.int64), second.astype(np.int64))


@kernel
def _snp_fits(
    pairs: IntArray,
    offsets: IntArray,
    starts: IntArray,
    observed: IntArray,
    weights: FloatArray,
    first: IntArray,
    second: IntArray,
) -> tuple[FloatArray, FloatArray]:
    frequencies, log_likelihoods = np.zeros((len(first), 4)), np.full(len(first), -np.inf)
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        one, other = (
            Coded(pairs, offsets[starts[a] : starts[a + 1]], 2),
            Coded(pairs, offsets[starts[b] : starts[b + 1]], 2),
        )
        candidates = _candidates(one, other, observed[a], observed[b], weights)
        found = np.empty(len(candidates.haplotypes))
        # The likelihood has at most two maxima, one on each side of equilibrium.
        for coupling in (0.49, 0.01):
            for at, haplotype in enumerate(candidates.haplotypes):
                found[at] = coupling if haplotype == 0 or haplotype == 3 else 0.5 - coupling
            log_likelihood = _em(candidates, found, _TIGHT, _MOST_STEPS)
            if log_likelihood > log_likelihoods[pair] + 1e-9:
                log_likelihoods[pair] = log_likelihood
                for at, haplotype in enumerate(candidates.haplotypes):
                    frequencies[pair, haplotype] = found[at]
    return frequencies.reshape(len(first), 2, 2), log_likelihoods


@kernel
def exceedances(
    a: Coded, b: Coded, seen_a: IntArray, seen_b: IntArray, diploid: int, permutations: int, seed: int
) -> int:
    """In how many shuffles of b between people the two loci fit at least as well as they really do.

    A shuffle leaves each locus's own likelihood alone, so the joint likelihood ranks as the likelihood ratio does.
    The people after the first `diploid` have one chromosome, and are shuffled among themselves.
    """
    np.random.seed(seed)
    shuffled, ones = seen_b.copy(), np.ones(len(seen_b))
    ones[diploid:] = 0.5
    count, real = 0, 0.0
    for shuffle in range(permutations + 1):
        candidates = _candidates(a, b, seen_a, shuffled, ones)
        found = np.ones(len(candidates.haplotypes))
        log_likelihood = _em(candidates, found, _LOOSE, _FEW_STEPS)
        if shuffle == 0:
            real = log_likelihood
        elif log_likelihood >= real - 1e-6:
            count += 1
        shuffle_in_place(shuffled[:diploid])
        shuffle_in_place(shuffled[diploid:])
    return count


@kernel
def shuffle_in_place(values: IntArray) -> None:
    for last in range(len(values) - 1, 0, -1):
        other = int(np.random.random() * (last + 1))
        values[last], values[other] = values[other], values[last]


@kernel
def _collapsed(
    a: Coded, b: Coded, seen_a: IntArray, seen_b: IntArray, weights: FloatArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """People with equal typings as one group, where there are few enough kinds for that to pay."""
    kinds_a, kinds_b = len(a.offsets) - 1, len(b.offsets) - 1
    if kinds_a * kinds_b > _LARGEST_COLLAPSED:
        return seen_a, seen_b, weights
    table = np.zeros(kinds_a * kinds_b)
    for row in range(len(weights)):
        table[seen_a[row] * kinds_b + seen_b[row]] += weights[row]
    group_a, group_b, groups = np.empty(len(table), np.int32), np.empty(len(table), np.int32), 0
    for cell in range(len(table)):
        if table[cell] > 0:
            group_a[groups], group_b[groups], table[groups] = cell // kinds_b, cell % kinds_b, table[cell]
            groups += 1
    return group_a[:groups], group_b[:groups], table[:groups]


@kernel
def _candidates(a: Coded, b: Coded, seen_a: IntArray, seen_b: IntArray, weights: FloatArray) -> GroupedPairs:
    seen_a, seen_b, weights = _collapsed(a, b, seen_a, seen_b, weights)
    room = 0
    for group in range(len(weights)):
        x, y = seen_a[group], seen_b[group]
        room += 2 * (a.offsets[x + 1] - a.offsets[x]) * (b.offsets[y + 1] - b.offsets[y])
    ends, first, second = np.empty(len(weights), np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
    numbers = np.full(a.alleles * b.alleles, -1, np.int32)
    haplotypes = np.empty(min(2 * room, len(numbers)), np.int32)
    pairs = kinds = 0
    for group in range(len(weights)):
        for x in range(a.offsets[seen_a[group]], a.offsets[seen_a[group] + 1]):
            for y in range(b.offsets[seen_b[group]], b.offsets[seen_b[group] + 1]):
                double_heterozygote = a.pairs[x, 0] != a.pairs[x, 1] and b.pairs[y, 0] != b.pairs[y, 1]
                for flip in range(2 if double_heterozygote else 1):
                    one = a.pairs[x, 0] * b.alleles + b.pairs[y, flip]
                    other = a.pairs[x, 1] * b.alleles + b.pairs[y, 1 - flip]
                    for haplotype in (one, other):
                        if numbers[haplotype] < 0:
                            numbers[haplotype], haplotypes[kinds] = kinds, haplotype
                            kinds += 1
                    first[pairs], second[pairs] = numbers[one], numbers[other]
                    pairs += 1
        ends[group] = pairs
    return GroupedPairs(weights, ends, first, second, haplotypes[:kinds])


@kernel
def _em(candidates: GroupedPairs, frequencies: FloatArray, tolerance: float, most_steps: int) -> float:
    """Improve `frequencies` in place until none moves by `tolerance`, and return their log-likelihood."""
    weights, ends, first, second, _ = candidates
    chromosomes = 2 * weights.sum()
    # A group with one possible pair gives the same copies in every step. Of two SNPs' nine groups, eight do.
    certain, copies, terms = np.zeros(len(frequencies)), np.empty(len(frequencies)), np.empty(len(first))
    unsure, count = np.empty(len(weights), np.int64), 0
    for group in range(len(weights)):
        if ends[group] - (ends[group - 1] if group else 0) == 1:
            certain[first[ends[group] - 1]] += weights[group]
            certain[second[ends[group] - 1]] += weights[group]
        else:
            unsure[count], count = group, count + 1
    for _ in range(most_steps):
        for haplotype in range(len(copies)):
            copies[haplotype] = certain[haplotype]
        for at in range(count):
            group, total = unsure[at], 0.0
            start = ends[group - 1] if group else 0
            for pair in range(start, ends[group]):
                ways = 1.0 if first[pair] == second[pair] else 2.0
                terms[pair] = ways * frequencies[first[pair]] * frequencies[second[pair]]
                total += terms[pair]
            share = weights[group] / total
            for pair in range(start, ends[group]):
                copies[first[pair]] += share * terms[pair]
                copies[second[pair]] += share * terms[pair]
        settled = True
        for haplotype in range(len(copies)):
            # The floor keeps products clear of subnormal numbers, which are very slow.
            updated = max(copies[haplotype] / chromosomes, 1e-100)
            settled &= abs(updated - frequencies[haplotype]) < tolerance
            frequencies[haplotype] = updated
        if settled:
            break
    return _log_likelihood(candidates, frequencies)


@kernel
def _log_likelihood(candidates: GroupedPairs, frequencies: FloatArray) -> float:
    weights, ends, first, second, _ = candidates
    log_likelihood = 0.0
    for group in range(len(weights)):
        total = 0.0
        for pair in range(ends[group - 1] if group else 0, ends[group]):
            ways = 1.0 if first[pair] == second[pair] else 2.0
            total += ways * frequencies[first[pair]] * frequencies[second[pair]]
        log_likelihood += weights[group] * np.log(total)
    return log_likelihood
