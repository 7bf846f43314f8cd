"""What a track's values mean: coverage or 5′ ends, and how much one read adds.

Every rule but the last compares values only with each other, so scaling a library scales its unit.
"""

from typing import Literal

import numpy as np

from strandline.analyses.tss.model.signals import Coverage, value_at_rank
from strandline.contract.arrays import FloatArray, IntArray

Signal = Literal["coverage", "ends"]

_SHARP = np.float32(1.45)
"""Just under 3 reads over 2, so that the rounding of a scaled track cannot decide that commonest case."""
_ROUNDING_ERROR = 1e-4
"""Relative to a value: what single precision, or six printed digits, can add up to."""
_FEWEST_STEPS = 20
"""A peak of fewer equal changes may be chance."""
_SHALLOW_STEPS, _MOST_STEPS = 1000, 200_000
_TOLERANCE = 0.095
"""How far from whole reads a change may lie: wide enough for a rounded file, and under a tenth of a read."""
_DOUBLE, _TRIPLE = (1.8, 2.4), (2.7, 3.6)
"""In units. The bands reach further upward, because some programs cut scaled values down to whole numbers."""
_HALFWAY = (1.38, 1.78)
"""Counts cut off below 2 or 3 reads peak at the cut, but go on at 1.5 or 1.67 times it. Single reads do not."""
_MOST_HALFWAY = 0.1
"""Relative to the peak, beyond what multi-mapped reads explain."""
_LEAST_AT_PEAK = 0.15
"""Of all changes. Single reads make more than this in all but the deepest tracks; no value of a smooth measure does."""
_FEW_READS = 12
"""Up to this many reads, a unit's rounding error stays well under half a read, so multiples of it can be told apart."""
_LATTICE_TOLERANCE, _LEAST_ON_LATTICE = 0.12, 0.9
"""Values that count nothing come this near to a multiple a quarter of the time."""
_LEAST_FEW, _LEAST_LOW, _FEWEST_LOW_VALUES = 0.2, 0.3, 200
"""Counts crowd at the low end: these shares of the changes and of the values, and this many values, must lie there."""
_ALIKE = 1.01
"""Changes within this factor are one value, printed differently."""
_LEAST_FITTING, _LEAST_EXACT = 0.75, 0.85
"""The shares of changes that must fit a multiple for larger ones to be trusted, and that make the unit exact."""
_HIGHEST_CUT = 10
"""Counts are seldom cut off above this many reads."""
_WHOLE, _LEAST_WHOLE = np.float32(0.06), 0.4
"""Half the step from 0 to 1/8 of a read; and the share of whole values in a track with many multi-mapped reads."""


def signal_kind(track: Coverage) -> Signal:
    """Counts of 5′ ends mostly differ sharply from a neighbour, at any depth; positions under reads rarely do."""
    value, following = track.value, np.roll(track.value, -1)
    sharp = np.maximum(value, following) > _SHARP * np.minimum(value, following)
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
    changes = changes[changes > _ROUNDING_ERROR * track.value]
    # In a very shallow library no two reads may start together, but they still pile up.
    piled = np.unique(track.value)[2:4] if len(changes) < _SHALLOW_STEPS else changes[:0]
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
    return all(_between(steps, counts, low * unit, high * unit) for low, high in (_DOUBLE, _TRIPLE))


def _commonest_step(steps: FloatArray, counts: IntArray) -> float | None:
    """Most changes are one read. Reads that map to several places add smaller ones, but fewer."""
    band = 1 + _TOLERANCE
    peak = steps[np.argmax(_between(steps, counts, steps / band, steps * band))]
    near = np.flatnonzero((steps >= peak / band) & (steps <= peak * band))
    unit, at_peak = float(steps[near[np.argmax(counts[near])]]), counts[near].sum()
    smaller, halfway = (
        _between(steps, counts, low * unit, high * unit) for low, high in ((0, 1 - _TOLERANCE), _HALFWAY)
    )
    stands_alone = halfway <= _MOST_HALFWAY * at_peak + smaller
    if (
        at_peak >= max(_FEWEST_STEPS, _LEAST_AT_PEAK * counts.sum())
        and stands_alone
        and _has_multiples(unit, steps, counts)
    ):
        return unit
    return None


def _share_on_lattice(unit: float, steps: FloatArray, counts: IntArray) -> float:
    """Of the steps of up to `_FEW_READS` units."""
    low, reads = steps < (_FEW_READS + 0.5) * unit, np.maximum(np.rint(steps / unit), 1)
    return float(counts[low & (np.abs(steps / unit - reads) <= _LATTICE_TOLERANCE)].sum() / counts[low].sum())


def _common_divisor(steps: FloatArray, counts: IntArray) -> float | None:
    """Very few or very many reads give no peak, but the changes are multiples of the smallest common one."""
    alike = _between(steps, counts, steps / _ALIKE, steps * _ALIKE)
    for unit in map(float, (steps[np.argmax(alike >= alike.max() / 2)], steps[0])):
        # Any measure that is printed to two decimals is a multiple of 0.01, but only counts crowd at the first few.
        ends = np.array([1 + _LATTICE_TOLERANCE, _FEW_READS + 0.5])
        first, few = _between(steps, counts, (1 - _LATTICE_TOLERANCE) * unit, ends * unit)
        crowded = few >= _LEAST_FEW * counts.sum() and first >= few / _FEW_READS
        if (
            crowded
            and _has_multiples(unit, steps, counts)
            and _share_on_lattice(unit, steps, counts) >= _LEAST_ON_LATTICE
        ):
            return unit
    return None


def _refined(unit: float, steps: FloatArray, counts: IntArray) -> float:
    """Files round their values, and the error of one read would grow with the count. Larger steps know better."""
    for most in (1, 2, 4, 8, 16, 64, 256):
        reads = np.rint(steps / unit)
        near = (reads >= 1) & (reads <= most)
        fits = near & (np.abs(steps / unit - reads) < _TOLERANCE)
        if counts[fits].sum() < _LEAST_FITTING * counts[near].sum() or not fits.any():
            break
        ratios, weights = steps[fits] / reads[fits], (counts * reads)[fits].astype(np.int64)
        median = value_at_rank(ratios, weights, weights.sum() // 2)
        # Where most steps agree to the last digit, the rest are multi-mapped reads and would pull a mean off.
        exact = weights[np.abs(ratios / median - 1) < _ROUNDING_ERROR].sum() > _LEAST_EXACT * weights.sum()
        unit = median if exact else float(np.average(ratios, weights=weights))
    return float(f"{unit:.6g}")


def _spacing_of_levels(track: Coverage) -> float | None:
    """Counts that were cut off at a few reads, or scaled a little and rounded, still climb in even steps."""
    levels, counts = np.unique(track.value[track.value > 0].astype(np.float64), return_counts=True)
    if len(levels) < _FEW_READS or counts[:_FEW_READS].sum() < max(_FEWEST_LOW_VALUES, _LEAST_LOW * counts.sum()):
        return None
    gaps = np.diff(levels[:_FEW_READS])
    # Rounding to whole numbers can make one gap twice another, but no more.
    if gaps.max() > (2 + _TOLERANCE / 2) * gaps.min() or levels[0] > (_HIGHEST_CUT + 0.5) * gaps.mean():
        return None
    return float(f"{gaps.mean():.6g}")


def in_reads(track: Coverage, unit: float) -> Coverage:
    """The track divided by its unit. What differs from a whole number only by rounding becomes whole."""
    reads = track.value / np.float32(unit)
    whole = np.rint(reads)
    close = np.abs(reads - whole) < np.where(whole > 0, _WHOLE, np.finfo(np.float32).tiny)
    counts_reads = np.count_nonzero(close & (whole > 0)) > _LEAST_WHOLE * np.count_nonzero(reads)
    return Coverage(track.at, np.where(close, whole, reads) if counts_reads else reads)
