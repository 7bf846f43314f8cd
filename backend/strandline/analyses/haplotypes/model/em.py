"""The EM algorithm (Excoffier and Slatkin 1995), accelerated by SQUAREM (Varadhan and Roland 2008)."""

from dataclasses import dataclass, replace

import numpy as np

from strandline.analyses.haplotypes.model.candidates import PSEUDO_COPIES, Candidates
from strandline.analyses.haplotypes.model.numbering import offsets_of, totals
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

FLOOR = 1e-100
"""The lowest frequency: the product of two stays clear of the slow subnormal numbers."""
NEGLIGIBLE = 1e-8
"""A pair this much less likely than its row's best is dropped for the rest of a climb."""
_MANY_PAIRS, _MANY_ROWS = 1_000_000, 10_000
_NO_PATTERNS = np.empty((0, 2), np.int32)


@dataclass(frozen=True)
class Solution:
    frequencies: FloatArray
    log_likelihood: float
    converged: bool


def final_tolerance(candidates: Candidates) -> float:
    """The gain at which the last run stops. A large sample has many rare haplotypes that creep on without end."""
    return min(1e-9 * max(1.0, candidates.copies / 1000) ** 3, 1e-3)


def cycle(
    candidates: Candidates, start: FloatArray, cycles: int, tolerance: float = 0.0, members: IntArray = _NO_PATTERNS
) -> Solution:
    """Run accelerated cycles of three EM steps until one gains less than `tolerance`. `start` may have any scale.

    `members` lists (pattern, haplotype): a pattern is numbered like a haplotype, and stands for the sum of its members.
    """
    frequencies = np.maximum(start / start.sum(), FLOOR)
    scratch = np.empty((4, len(frequencies)))
    log_likelihood, converged = _cycles(
        candidates.offsets, candidates.pairs, candidates.weights, members, frequencies, scratch, cycles, tolerance
    )
    return Solution(frequencies, log_likelihood, converged)


def climb(candidates: Candidates, start: FloatArray, *, precise: bool = False, to_beat: float = -np.inf) -> Solution:
    """Climb to the nearest maximum, dropping pairs as they die out; give up once `to_beat` is out of reach."""
    tolerance = final_tolerance(candidates) if precise else 1e-4 * max(1.0, candidates.copies / 1000)
    alive, numbers = candidates.without_alleles(), np.arange(len(start))
    solution, set_aside = Solution(start, -np.inf, False), 0.0
    first, *later = (3, 3, 6, 12, 76, 300, 1600) if precise else (2, 2, 4, 8, 16, 68)
    # Of millions of pairs, nine in ten die in one cycle; a precise climb starts where they are dead already.
    for cycles in (first, *later) if len(alive.pairs) < _MANY_PAIRS else (int(not precise), first, *later):
        before = solution.log_likelihood
        alive, constant = settled_as_counts(alive)
        set_aside += constant
        if cycles:
            solution = cycle(alive, solution.frequencies, cycles, tolerance)
            solution = replace(solution, log_likelihood=solution.log_likelihood + set_aside)
            if solution.converged or solution.log_likelihood + 3 * (solution.log_likelihood - before) < to_beat:
                break
        alive, kept = alive.only(alive.likeliest_under(solution.frequencies, len(alive.pairs), NEGLIGIBLE))
        numbers = numbers[kept]
        solution = Solution(solution.frequencies[kept], solution.log_likelihood, False)
    frequencies = np.full(len(start), FLOOR)
    frequencies[numbers] = solution.frequencies
    return Solution(frequencies, solution.log_likelihood, solution.converged)


def settled_as_counts(candidates: Candidates) -> tuple[Candidates, float]:
    """The same log-likelihood, less a constant, with the rows of one pair replaced by a homozygous row per haplotype.

    In a registry nearly everybody's phase is soon settled, and a step of EM then has a hundredth of the rows.
    """
    settled = candidates.sizes == 1
    if np.count_nonzero(settled) < _MANY_ROWS + len(candidates.haplotypes):
        return candidates, 0.0
    pairs, weights = candidates.pairs.take(candidates.offsets[:-1][settled], axis=0), candidates.weights[settled]
    people = totals(pairs.ravel(), np.repeat(weights / 2, 2))
    carried = np.flatnonzero(people).astype(np.int32)
    counted = Candidates(
        candidates.haplotypes,
        offsets_of(np.append(candidates.sizes[~settled], np.ones(len(carried), np.int64))),
        np.concatenate(
            [candidates.pairs.compress(np.repeat(~settled, candidates.sizes), axis=0), np.column_stack([carried] * 2)]
        ),
        np.append(candidates.weights[~settled], people[carried]),
    )
    return counted, float(np.log(2) * weights[pairs[:, 0] != pairs[:, 1]].sum())


def polish(candidates: Candidates, start: FloatArray, *, precise: bool = True) -> Solution:
    """Climb, and again: EM cannot revive a haplotype, so those that would raise the likelihood are put back."""
    best = climb(candidates, start, precise=precise)
    for _ in range(5):
        log_likelihood, slopes = likelihood(candidates, best.frequencies)
        wanted = (slopes > 1.001) & (best.frequencies < 1e-3 / candidates.copies)
        if not wanted.any():
            return replace(best, log_likelihood=log_likelihood)
        revived = climb(candidates, best.frequencies + wanted * (0.05 / candidates.copies), precise=precise)
        gain = revived.log_likelihood - best.log_likelihood
        best = revived if gain > 0 else best
        if gain < 100 * final_tolerance(candidates):
            break
    return Solution(best.frequencies, likelihood(candidates, best.frequencies)[0], best.converged)


def hopeful(candidates: Candidates, frequencies: FloatArray) -> FloatArray:
    """Frequencies to rank pairs by: of the haplotypes that died out, those that nearly held on come first."""
    slopes = likelihood(candidates, np.maximum(frequencies, FLOOR))[1]
    nearness: FloatArray = 0.1 + slopes.clip(1e-5, 1) ** 4
    return frequencies + nearness * (PSEUDO_COPIES / candidates.copies)


def likelihood(candidates: Candidates, frequencies: FloatArray) -> tuple[float, FloatArray]:
    """The log-likelihood, and its slope per chromosome: at a maximum 1 for haplotypes present, else at most 1."""
    slopes = np.empty(len(frequencies))
    value = _slopes(candidates.offsets, candidates.pairs, candidates.weights, _NO_PATTERNS, frequencies, slopes)
    slopes /= candidates.copies
    return value, slopes


@kernel(fastmath=True)
def _slopes(
    offsets: IntArray,
    pairs: IntArray,
    weights: FloatArray,
    members: IntArray,
    frequencies: FloatArray,
    slopes: FloatArray,
) -> float:
    for haplotype in range(len(slopes)):
        slopes[haplotype] = 0.0
    for member in range(len(members)):
        frequencies[members[member, 0]] += frequencies[members[member, 1]]
    log_likelihood, product = 0.0, 1.0
    for row in range(len(weights)):
        # Unsigned indices spare the test for negative ones.
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        probability = 0.0
        for pair in range(start, stop):
            h, k = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
            probability += frequencies[h] * frequencies[k] * (1.0 if h == k else 2.0)
        scale = weights[row] / probability
        for pair in range(start, stop):
            h, k = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
            factor = scale if h == k else 2 * scale
            slopes[h] += factor * frequencies[k]
            slopes[k] += factor * frequencies[h]
        if weights[row] != 1.0:
            log_likelihood += weights[row] * np.log(probability)
        else:  # One logarithm serves many rows.
            product *= probability
            if product < 1e-100:
                log_likelihood += np.log(product)
                product = 1.0
    for member in range(len(members)):
        slopes[members[member, 1]] += slopes[members[member, 0]]
    for member in range(len(members)):
        frequencies[members[member, 0]], slopes[members[member, 0]] = FLOOR, 0.0
    return float(log_likelihood + np.log(product))


@kernel(fastmath=True)
def _step(
    offsets: IntArray, pairs: IntArray, weights: FloatArray, members: IntArray, before: FloatArray, after: FloatArray
) -> float:
    """One EM step. Returns the log-likelihood of `before`."""
    log_likelihood = _slopes(offsets, pairs, weights, members, before, after)
    total = 0.0
    for haplotype in range(len(after)):
        after[haplotype] *= before[haplotype]
        total += after[haplotype]
    for haplotype in range(len(after)):
        after[haplotype] = max(after[haplotype] / total, FLOOR)
    return log_likelihood


@kernel(fastmath=True)
def _cycles(
    offsets: IntArray,
    pairs: IntArray,
    weights: FloatArray,
    members: IntArray,
    frequencies: FloatArray,
    scratch: FloatArray,
    cycles: int,
    tolerance: float,
) -> tuple[float, bool]:
    once, twice, leap, landed = scratch[0], scratch[1], scratch[2], scratch[3]
    reached, longest = -np.inf, 4.0
    for _ in range(cycles):
        at_start = _step(offsets, pairs, weights, members, frequencies, once)
        after_one = _step(offsets, pairs, weights, members, once, twice)
        speed = bend = total = 0.0
        for h in range(len(frequencies)):
            speed += (once[h] - frequencies[h]) ** 2
            bend += (twice[h] - 2 * once[h] + frequencies[h]) ** 2
        length = min(max(1.0, np.sqrt(speed / max(bend, 1e-300))), longest)
        for h in range(len(frequencies)):
            change = 2 * (once[h] - frequencies[h]) + length * (twice[h] - 2 * once[h] + frequencies[h])
            leap[h] = max(frequencies[h] + length * change, 0.01 * twice[h])
            total += leap[h]
        for h in range(len(frequencies)):
            leap[h] /= total
        after_leap = _step(offsets, pairs, weights, members, leap, landed)
        better = after_leap >= after_one
        longest = max(longest, 4 * length) if better else max(1.0, length / 4)
        for h in range(len(frequencies)):
            frequencies[h] = landed[h] if better else twice[h]
        reached = max(after_leap, after_one)
        if reached - at_start < tolerance:
            return reached, True
    return reached, False
