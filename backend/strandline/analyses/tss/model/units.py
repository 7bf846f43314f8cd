"""What a track's values mean: coverage or 5′ ends, and how much one read adds.

Every rule but the last compares values only with each other, so scaling a library scales its unit.
"""

from typing import Literal

import numpy as np

from strandline.analyses.tss.model.signals import Coverage, value_at_rank
from strandline.contract.arrays import FloatArray, IntArray

Signal = Literal["coverage", "ends"]

_FEWEST_STEPS = 20
_MOST_STEPS = 200_000


def signal_kind(track: Coverage) -> Signal:
    """Counts of 5′ ends mostly differ sharply from a neighbour, at any depth; positions under reads rarely do."""
    value, following = track.value, np.roll(track.value, -1)
    sharp = np.maximum(value, following) > np.float32(1.45) * np.minimum(value, following)
    widths = track.widths * (value > 0)
    return (
        "ends"
        if 2 * np.minimum(sharp.astype(np.int32) + np.roll(sharp, 1), widths).sum() > widths.sum()
        else "coverage"
    )


def recover_unit(track: Coverage, signal: Signal) -> float | None:
    """The value of one read, or None if the track does not show it."""
    changes = track.value if signal == "ends" else np.abs(track.steps)
    # Where reads start and end together, sums of fractions leave a change of rounding error.
    changes = changes[changes > 1e-4 * track.value]
    # In a very shallow library no two reads may start together, but they still pile up.
    piled = np.unique(track.value)[2:4] if len(changes) < 1000 else changes[:0]
    sample = np.r_[changes[:: len(changes) // _MOST_STEPS + 1], piled].astype(np.float64)
    steps, counts = np.unique(sample, return_counts=True)
    if not len(steps):
        return None
    unit = _commonest_step(steps, counts) or _common_divisor(steps, counts)
    return _refined(unit, steps, counts) if unit else _spacing_of_levels(track)


def holds_whole_numbers(track: Coverage) -> bool:
    return bool(np.all(track.value == np.rint(track.value)))


def _between(steps: FloatArray, counts: IntArray, low: FloatArray | float, high: FloatArray | float) -> IntArray:
    running = np.r_[0, np.cumsum(counts)]
    found: IntArray = running[np.searchsorted(steps, high, side="right")] - running[np.searchsorted(steps, low)]
    return found


def _has_multiples(unit: float, steps: FloatArray, counts: IntArray) -> bool:
    """The bands reach upward, because some programs cut scaled values down to whole numbers."""
    return bool(_between(steps, counts, np.array([1.8, 2.7]) * unit, np.array([2.4, 3.6]) * unit).all())


def _commonest_step(steps: FloatArray, counts: IntArray) -> float | None:
    """Most changes are one read. Reads that map to several places add smaller ones, but fewer."""
    peak = steps[np.argmax(_between(steps, counts, steps / 1.095, steps * 1.095))]
    near = np.flatnonzero((steps >= peak / 1.095) & (steps <= peak * 1.095))
    unit, at_peak = float(steps[near[np.argmax(counts[near])]]), counts[near].sum()
    smaller, halfway = _between(steps, counts, np.array([0, 1.38]) * unit, np.array([0.9, 1.78]) * unit)
    # Counts cut off below 2 or 3 reads peak at the cut, but go on at 1.5 or 1.67 times it.
    stands_alone = halfway <= 0.1 * at_peak + smaller
    if at_peak >= max(_FEWEST_STEPS, 0.15 * counts.sum()) and stands_alone and _has_multiples(unit, steps, counts):
        return unit
    return None


def _share_on_lattice(unit: float, steps: FloatArray, counts: IntArray) -> float:
    """Of the steps of up to twelve units."""
    low, reads = steps < 12.5 * unit, np.maximum(np.rint(steps / unit), 1)
    return float(counts[low & (np.abs(steps / unit - reads) <= 0.12)].sum() / counts[low].sum())


def _common_divisor(steps: FloatArray, counts: IntArray) -> float | None:
    """Very few or very many reads give no peak, but the changes are multiples of the smallest common one."""
    alike = _between(steps, counts, steps / 1.01, steps * 1.01)
    for unit in map(float, (steps[np.argmax(alike >= alike.max() / 2)], steps[0])):
        # Any measure that is printed to two decimals is a multiple of 0.01, but only counts crowd at the first few.
        first, few = _between(steps, counts, 0.88 * unit, np.array([1.12, 12.5]) * unit)
        crowded = few >= 0.2 * counts.sum() and first >= few / 12
        if crowded and _has_multiples(unit, steps, counts) and _share_on_lattice(unit, steps, counts) >= 0.9:
            return unit
    return None


def _refined(unit: float, steps: FloatArray, counts: IntArray) -> float:
    """Files round their values, and the error of one read would grow with the count. Larger steps know better."""
    for most in (1, 2, 4, 8, 16, 64, 256):
        reads = np.rint(steps / unit)
        near = (reads >= 1) & (reads <= most)
        fits = near & (np.abs(steps / unit - reads) < 0.095)
        if counts[fits].sum() < 0.75 * counts[near].sum() or not fits.any():
            break
        ratios, weights = steps[fits] / reads[fits], (counts * reads)[fits].astype(np.int64)
        median = value_at_rank(ratios, weights, weights.sum() // 2)
        # Where most steps agree to the last digit, the rest are multi-mapped reads and would pull a mean off.
        exact = weights[np.abs(ratios / median - 1) < 1e-4].sum() > 0.85 * weights.sum()
        unit = median if exact else float(np.average(ratios, weights=weights))
    return float(f"{unit:.6g}")


def _spacing_of_levels(track: Coverage) -> float | None:
    """Counts that were cut off at a few reads, or scaled a little and rounded, still climb in even steps."""
    levels, counts = np.unique(track.value[track.value > 0].astype(np.float64), return_counts=True)
    if len(levels) < 12 or counts[:12].sum() < max(10 * _FEWEST_STEPS, 0.3 * counts.sum()):
        return None
    gaps = np.diff(levels[:12])
    if gaps.max() > 2.05 * gaps.min() or levels[0] > 10.5 * gaps.mean():
        return None
    return float(f"{gaps.mean():.6g}")


def in_reads(track: Coverage, unit: float) -> Coverage:
    """The track divided by its unit. What differs from a whole number only by rounding becomes whole."""
    reads = track.value / np.float32(unit)
    whole = np.rint(reads)
    close = np.abs(reads - whole) < np.where(whole > 0, np.float32(0.06), np.float32(1e-30))
    counts_reads = np.count_nonzero(close & (whole > 0)) > 0.4 * np.count_nonzero(reads)
    return Coverage(track.at, np.where(close, whole, reads) if counts_reads else reads)
