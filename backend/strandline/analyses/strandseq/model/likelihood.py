"""The read-count model, and the evidence that some share of the cells has a status on an interval.

Ghareghani and Marschall's model gives each strand an independent negative binomial. That is exactly a
negative binomial for the total times a beta-binomial for the Watson share, and in this form each can be
widened for the drift that real coverage shows over megabases.
"""

import math
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.statuses import (
    AMPLIFIED,
    CLASS_CRICK,
    CLASS_WATSON,
    FORM_COUNTS,
    FORM_LOG_CHANCES,
    FORMS,
)
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

QUICK, FULL, STRANDS_ONLY = range(3)
STRAND_DRIFT = 0.002
IMPOSSIBLE = -1e9
_FREE_DEPTH_COST = 2.0
_CERTAIN = 30.0


class Evidence(NamedTuple):
    """The cells' reads on one stretch of a chromosome, summed so that any interval costs one step per cell."""

    sums: FloatArray
    """Shape (cells, bins + 1, 3): running totals of Watson reads, Crick reads and the reads of two copies."""
    exposure: FloatArray
    """Running total. It shows how much of a cell's `sums` an earlier event has taken."""
    pieces: IntArray
    """Rows of (cell, first bin, bin after the last, ground state)."""
    cells: FloatArray
    """Rows of (depth, p, background, drift)."""
    weights: FloatArray
    """Each cell's `quick_weights`."""


@kernel
def running_totals(watson: FloatArray, crick: FloatArray, first: int, evidence: Evidence) -> None:
    """Fill `evidence.sums` from the bins that begin at `first`."""
    sums, exposure, cells = evidence.sums, evidence.exposure, evidence.cells
    for cell in range(len(sums)):
        w, c, depth = 0.0, 0.0, cells[cell, 0]
        for at in range(len(exposure)):
            if at:
                w, c = w + watson[cell, first + at - 1], c + crick[cell, first + at - 1]
            sums[cell, at, 0], sums[cell, at, 1], sums[cell, at, 2] = w, c, depth * exposure[at]


@kernel
def remove_bins(sums: FloatArray, cells: IntArray, first: int, after: int) -> None:
    """Change some cells' running totals, as if these bins were empty and masked."""
    for cell in cells:
        for column in range(3):
            before, inside = sums[cell, first, column], sums[cell, after, column] - sums[cell, first, column]
            for at in range(first, sums.shape[1]):
                sums[cell, at, column] = sums[cell, at, column] - inside if at > after else before


@kernel
def depth_log_likelihood(reads: float, mean: float, p: float, drift: float) -> float:
    size = 1 / ((1 - p) / (mean * p) + drift * drift)
    ways = math.lgamma(reads + size) - math.lgamma(size) - math.lgamma(reads + 1)
    return ways - size * math.log1p(mean / size) - reads * math.log1p(size / mean)


@kernel
def strand_log_likelihood(w: float, c: float, share: float, mean: float, p: float, drift: float) -> float:
    total = 1 / ((1 - p) / (mean * p) + drift)
    watson, crick = total * share, total * (1 - share)
    ways = math.lgamma(w + c + 1) - math.lgamma(w + 1) - math.lgamma(c + 1)
    after = math.lgamma(w + watson) + math.lgamma(c + crick) - math.lgamma(w + c + total)
    return ways + after - math.lgamma(watson) - math.lgamma(crick) + math.lgamma(total)


@kernel
def class_log_likelihood(
    w: float, c: float, expected: float, number: int, cell: FloatArray, strand_drift: float, mode: int
) -> float:
    """ln P(w, c) for a class, where two copies would give `expected` reads. `cell` is a row of `Evidence.cells`."""
    p, background, drift = cell[1], cell[2], cell[3]
    if number == AMPLIFIED:
        depth = depth_log_likelihood(w + c, max(w + c, 2.5 * expected), p, drift) - _FREE_DEPTH_COST
        return (depth if mode == FULL else 0.0) - math.log1p(w + c)
    watson, copies = CLASS_WATSON[number], CLASS_WATSON[number] + CLASS_CRICK[number]
    mean = expected * (copies / 2 if copies else background)
    share = background + (1 - 2 * background) * watson / copies if copies else 0.5
    # The background varies from place to place far more than the balance of two true strands does.
    strands = strand_log_likelihood(w, c, share, mean, p, strand_drift * (1 if 0 < watson < copies else 10))
    return strands + (depth_log_likelihood(w + c, mean, p, drift) if mode == FULL else 0.0)


@kernel
def _quick_amplified(w: float, c: float, expected: float, p: float) -> float:
    reads = w + c
    if reads < 1.5 * expected:
        return IMPOSSIBLE
    copies = max(5.0, 2 * reads / expected)
    fit = w * math.log(copies * (w + 1) / (reads + 2)) + c * math.log(copies * (c + 1) / (reads + 2))
    return p * (fit - expected * copies / 2) - _FREE_DEPTH_COST - math.log1p(reads) / 2


@kernel
def _add_logs(one: float, other: float) -> float:
    gap = abs(one - other)
    return max(one, other) + (math.log1p(math.exp(-gap)) if gap < _CERTAIN else 0.0)


@kernel
def log_likelihoods(
    evidence: Evidence, first: int, after: int, statuses: IntArray, mode: int, scale: float
) -> FloatArray:
    """Shape (statuses, cells), with each cell's depth multiplied by `scale`.

    A cell that gave most of the interval to an earlier event can have only the first status, the reference.
    """
    sums, pieces, cells, weights = evidence.sums, evidence.pieces, evidence.cells, evidence.weights
    found = np.zeros((len(statuses), len(cells)))
    by_class = np.empty(AMPLIFIED + 1)
    exposure = evidence.exposure[after] - evidence.exposure[first]
    for piece in range(len(pieces)):
        cell, ground = pieces[piece, 0], pieces[piece, 3]
        low = max(first, pieces[piece, 1])
        high = max(low, min(after, pieces[piece, 2]))
        taken = sums[cell, after, 2] - sums[cell, first, 2] < cells[cell, 0] * exposure / 2
        w = max(0.0, sums[cell, high, 0] - sums[cell, low, 0])
        c = max(0.0, sums[cell, high, 1] - sums[cell, low, 1])
        expected = scale * (sums[cell, high, 2] - sums[cell, low, 2])
        for number in range(AMPLIFIED + 1):
            by_class[number] = np.nan
        for row in range(len(statuses)):
            total = IMPOSSIBLE if taken and row else -np.inf if expected > 1e-6 else 0.0
            for form in range(FORM_COUNTS[statuses[row], ground] if total == -np.inf else 0):
                number = FORMS[statuses[row], ground, form]
                if np.isnan(by_class[number]):
                    if mode != QUICK:
                        by_class[number] = class_log_likelihood(w, c, expected, number, cells[cell], STRAND_DRIFT, mode)
                    elif number == AMPLIFIED:
                        by_class[number] = _quick_amplified(w, c, expected, cells[cell, 1])
                    else:
                        by_strand = w * weights[cell, 0, number] + c * weights[cell, 1, number]
                        by_class[number] = by_strand + expected * weights[cell, 2, number]
                total = _add_logs(total, by_class[number] + FORM_LOG_CHANCES[statuses[row], ground, form])
            found[row, cell] += total
    return found


@kernel
def best_fraction(status: FloatArray, reference: FloatArray) -> tuple[float, float]:
    """The share f of cells that maximises Λ = Σ ln(1 - f + f L(status) / L(reference)), and that Λ."""
    cells = len(status)
    excess, beyond = np.empty(cells), 0.0
    for cell in range(cells):
        ratio = status[cell] - reference[cell]
        excess[cell] = math.exp(min(ratio, _CERTAIN)) - 1 if ratio > -_CERTAIN else -1.0
        beyond += max(0.0, ratio - _CERTAIN)
    # Λ is concave: Newton's steps, with bisection whenever one leaves the bracket.
    low, high = 0.5 / cells, 1 - 0.5 / cells
    fraction = low
    for step in range(60):
        slope = curve = 0.0
        for cell in range(cells):
            term = excess[cell] / (1 + fraction * excess[cell])
            slope, curve = slope + term, curve + term * term
        low, high = (fraction, high) if slope > 0 else (low, fraction)
        if high - low < 1e-9 or slope * slope < 1e-10 * curve:
            break
        target = high if step == 0 else fraction + slope / curve
        fraction = target if step == 0 or low < target < high else (low + high) / 2
    product = 1.0
    for cell in range(cells):
        product *= 1 + fraction * excess[cell]
        if not 1e-250 < product < 1e250:
            beyond, product = beyond + math.log(product), 1.0
    return fraction, beyond + math.log(product)


@kernel
def quick_best(evidence: Evidence, first: int, after: int, statuses: IntArray) -> tuple[int, float]:
    """The status with the highest Λ by the quick score, and that Λ."""
    # A bare constant would compile a second copy of the callee.
    found = log_likelihoods(evidence, first, after, statuses, np.int64(QUICK), 1.0)  # type: ignore[arg-type]
    best, highest = statuses[1], -np.inf
    for row in range(1, len(statuses)):
        bound = 0.0
        for cell in range(found.shape[1]):
            bound += max(0.0, found[row, cell] - found[0, cell])
        if bound > highest:
            support = best_fraction(found[row], found[0])[1]
            if support > highest:
                best, highest = statuses[row], support
    return best, highest


@kernel
def refine(evidence: Evidence, first: int, after: int, statuses: IntArray) -> tuple[int, int]:
    """Move either end, by ever smaller steps, while the quick Λ rises."""
    bins = len(evidence.exposure) - 1
    highest = quick_best(evidence, first, after, statuses)[1]
    step = max(2, (after - first) // 2)
    while step:
        moved = False
        for move in range(4):
            shift = step if move % 2 else -step
            low, high = (max(0, first + shift), after) if move < 2 else (first, min(bins, after + shift))
            if low < high and (low != first or high != after):
                support = quick_best(evidence, low, high, statuses)[1]
                if support > highest + 1e-9:
                    first, after, highest, moved = low, high, support, True
        step = min(2 * step, max(1, after - first)) if moved else step // 2
    return first, after
