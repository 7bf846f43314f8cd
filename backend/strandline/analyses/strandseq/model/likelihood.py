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
    CLASS_COPIES,
    CLASS_WATSON,
    FORM_COUNTS,
    FORM_LOG_CHANCES,
    FORMS,
    HOMOLOGUES,
    STATUS_COPIES,
    WATSON_TEMPLATES,
)
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

QUICK, FULL, STRANDS_ONLY, WITH_DIPS, DEPTH_ALONE = range(5)
STRAND_DRIFT = 0.002
DRIFT_MB = 5.0
IMPOSSIBLE = -1e9
_FREE_DEPTH_COST = 2.0
_CERTAIN = 30.0
_NEARLY_PURE = 0.1
"""Under one copy in seven. Else a trace of an inversion would win by its narrower strands alone."""
# What maps to a region with no copy depends on its repeats, far more than on the cell's background.
_EMPTY_DRIFT = 0.5
# Among some 300 chromosomes of normal cells, one has far fewer reads than drift explains.
_DIP_CHANCE, _DIP_DEPTH, _DIP_DRIFT = 0.003, 0.85, 0.15
_IS_AMPLIFIED = (FORMS == AMPLIFIED).any(axis=(1, 2))


class Evidence(NamedTuple):
    """The cells' reads on one stretch of a chromosome, summed so that any interval costs one step per cell."""

    sums: FloatArray
    """Shape (cells, bins + 1, 3): running totals of Watson reads, Crick reads and the reads of two copies."""
    untouched: FloatArray
    """Shape (cells, bins + 1): the last of `sums` before events took any bins."""
    pieces: IntArray
    """Rows of (cell, first bin, bin after the last, ground state)."""
    cells: FloatArray
    """Rows of (p, background, imbalance, fine drift, local drift, broad drift)."""
    weights: FloatArray
    """Each cell's `quick_weights`."""
    bin_mb: float


def is_taken(ratio: FloatArray) -> BoolArray:
    """The cells that say nothing about an event, since they have, or may have, another variant in its place."""
    return ratio < IMPOSSIBLE / 2


@kernel
def running_totals(
    watson: FloatArray,
    crick: FloatArray,
    exposure: FloatArray,
    gc_level: IntArray,
    depth_by_gc: FloatArray,
    first: int,
    evidence: Evidence,
) -> None:
    """Fill `evidence.sums` and `evidence.untouched` from the bins that begin at `first`."""
    sums, untouched = evidence.sums, evidence.untouched
    for cell in range(len(sums)):
        w, c, expected = 0.0, 0.0, 0.0
        for at in range(sums.shape[1]):
            if at:
                bin_ = first + at - 1
                w, c = w + watson[cell, bin_], c + crick[cell, bin_]
                expected += exposure[bin_] * depth_by_gc[cell, gc_level[bin_]]
            sums[cell, at, 0], sums[cell, at, 1], sums[cell, at, 2] = w, c, expected
            untouched[cell, at] = expected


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
def strands_of(w: float, c: float, mean: float, watson: float, cell: FloatArray) -> float:
    """ln P(w | w + c) if a share `watson` of the copies is Watson. `cell` is a row of `Evidence.cells`."""
    p, background = cell[0], cell[1]
    # The background varies from place to place far more than the balance of two true strands does.
    drift = max(STRAND_DRIFT, cell[2] ** 2) if _NEARLY_PURE < watson < 1 - _NEARLY_PURE else 10 * STRAND_DRIFT
    return strand_log_likelihood(w, c, background + (1 - 2 * background) * watson, mean, p, drift)


@kernel
def _strands_of_class(w: float, c: float, expected: float, number: int, cell: FloatArray) -> float:
    if number == AMPLIFIED:
        return -math.log1p(w + c)
    copies = CLASS_COPIES[number]
    mean = expected * (copies / 2 if copies else cell[1])
    return strands_of(w, c, mean, CLASS_WATSON[number] / copies if copies else 0.5, cell)


@kernel
def drift_over(mb: float, fine: float, local: float, broad: float) -> float:
    """The spread of a cell's depth over `mb` megabases, as a share of its mean.

    Beyond 5 Mb, local drift averages out. Below it, fine drift is taken for flicker noise, which has waves of every
    length: each halving of the length adds half of its Allan variance (Allan 1966, doi:10.1109/PROC.1966.4634).
    """
    halvings = max(0.0, math.log2(DRIFT_MB / mb))
    return math.sqrt(broad**2 + local**2 / max(1.0, mb / DRIFT_MB) + fine**2 * halvings / 2)


@kernel
def _depth_of_status(reads: float, expected: float, mb: float, status: int, cell: FloatArray, dips: bool) -> float:
    """ln P(reads) on `mb` megabases where two copies would give `expected`."""
    p, copies = cell[0], STATUS_COPIES[status]
    mean, drift = expected * copies / 2, drift_over(mb, cell[3], cell[4], cell[5])
    if not copies:
        return depth_log_likelihood(reads, expected * cell[1], p, _EMPTY_DRIFT)
    if _IS_AMPLIFIED[status]:
        return depth_log_likelihood(reads, max(reads, mean), p, drift) - _FREE_DEPTH_COST
    usual = depth_log_likelihood(reads, mean, p, drift)
    if not dips:
        return usual
    dip = depth_log_likelihood(reads, _DIP_DEPTH * mean, p, math.hypot(drift, _DIP_DRIFT))
    return _add_logs(usual + math.log1p(-_DIP_CHANCE), dip + math.log(_DIP_CHANCE))


@kernel
def _quick_amplified(w: float, c: float, expected: float, fewest: int, p: float) -> float:
    reads = w + c
    if reads < (fewest - 2) / 2 * expected:
        return IMPOSSIBLE
    copies = max(float(fewest), 2 * reads / expected)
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
    by_class, scored_for = np.empty(AMPLIFIED + 1), np.full(AMPLIFIED + 1, -1)
    for piece in range(0 if mode == DEPTH_ALONE else len(pieces)):
        cell, ground = pieces[piece, 0], pieces[piece, 3]
        low, high = max(first, pieces[piece, 1]), min(after, pieces[piece, 2])
        if high <= low:
            continue
        whole = evidence.untouched[cell, after] - evidence.untouched[cell, first]
        taken = sums[cell, after, 2] - sums[cell, first, 2] < whole / 2
        w = max(0.0, sums[cell, high, 0] - sums[cell, low, 0])
        c = max(0.0, sums[cell, high, 1] - sums[cell, low, 1])
        expected = scale * (sums[cell, high, 2] - sums[cell, low, 2])
        for row in range(len(statuses)):
            status = statuses[row]
            total = IMPOSSIBLE if taken and row else -np.inf if expected > 1e-6 else 0.0
            for form in range(FORM_COUNTS[status, ground] if total == -np.inf else 0):
                number = FORMS[status, ground, form]
                if scored_for[number] != piece:
                    scored_for[number] = piece
                    if mode != QUICK:
                        by_class[number] = _strands_of_class(w, c, expected, number, cells[cell])
                    elif number == AMPLIFIED:
                        by_class[number] = _quick_amplified(w, c, expected, STATUS_COPIES[status], cells[cell, 0])
                    else:
                        by_strand = w * weights[cell, 0, number] + c * weights[cell, 1, number]
                        by_class[number] = by_strand + expected * weights[cell, 2, number]
                total = _add_logs(total, by_class[number] + FORM_LOG_CHANCES[status, ground, form])
            found[row, cell] += total
    # Depth drifts across an exchange as it does anywhere, so it is judged once for the whole interval.
    for cell in range(0 if mode in (QUICK, STRANDS_ONLY) else len(cells)):
        reads = max(0.0, sums[cell, after, 0] + sums[cell, after, 1] - sums[cell, first, 0] - sums[cell, first, 1])
        expected, mb = scale * (sums[cell, after, 2] - sums[cell, first, 2]), (after - first) * evidence.bin_mb
        for row in range(len(statuses) if expected > 1e-6 else 0):
            found[row, cell] += _depth_of_status(reads, expected, mb, statuses[row], cells[cell], mode == WITH_DIPS)
    return found


@kernel
def by_copies(
    evidence: Evidence, cells: IntArray, first: int, after: int, statuses: IntArray, scale: float
) -> FloatArray:
    """Shape (2, statuses, cells): the log likelihoods of the depth, and of the strands if the copies may be on any."""
    found, mb = np.zeros((2, len(statuses), len(cells))), (after - first) * evidence.bin_mb
    sums = evidence.sums
    for at, cell in enumerate(cells):
        w = max(0.0, sums[cell, after, 0] - sums[cell, first, 0])
        c = max(0.0, sums[cell, after, 1] - sums[cell, first, 1])
        expected, about = scale * (sums[cell, after, 2] - sums[cell, first, 2]), evidence.cells[cell]
        for row in range(len(statuses) if expected > 1e-6 else 0):
            status = statuses[row]
            copies, total = STATUS_COPIES[status], -np.inf
            lowest, ways = (AMPLIFIED, 1) if _IS_AMPLIFIED[status] else (copies * (copies + 1) // 2, copies + 1)
            for number in range(lowest, lowest + ways):
                total = _add_logs(total, _strands_of_class(w, c, expected, number, about))
            found[0, row, at] = _depth_of_status(w + c, expected, mb, status, about, False)
            found[1, row, at] = total - math.log(ways)
    return found


@kernel
def partly_inverted(evidence: Evidence, first: int, after: int, on_all: float, on_one: float) -> FloatArray:
    """Shape (2, cells): the log-likelihood ratio to no variant if only part of an interval is inverted.

    In the first row that part is the share `on_all` of every homologue, and in the second `on_one` of a single one.
    """
    sums, pieces = evidence.sums, evidence.pieces
    found = np.zeros((2, len(sums)))
    for piece in range(len(pieces)):
        cell, ground = pieces[piece, 0], pieces[piece, 3]
        low, high = max(first, pieces[piece, 1]), min(after, pieces[piece, 2])
        if high <= low or sums[cell, high, 2] - sums[cell, low, 2] < 1e-6:
            continue
        w = max(0.0, sums[cell, high, 0] - sums[cell, low, 0])
        c = max(0.0, sums[cell, high, 1] - sums[cell, low, 1])
        ploidy, about = HOMOLOGUES[ground], evidence.cells[cell]
        mean, watson = (sums[cell, high, 2] - sums[cell, low, 2]) * ploidy / 2, WATSON_TEMPLATES[ground] / ploidy
        normal, either = strands_of(w, c, mean, watson, about), -np.inf
        for chance, shift in ((watson, -on_one / ploidy), (1 - watson, on_one / ploidy)):
            if chance > 0:
                either = _add_logs(either, math.log(chance) + strands_of(w, c, mean, watson + shift, about))
        found[0, cell] += strands_of(w, c, mean, watson + on_all * (1 - 2 * watson), about) - normal
        found[1, cell] += either - normal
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
    bins = evidence.sums.shape[1] - 1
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
