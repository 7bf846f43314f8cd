"""Where exchanges crowd, several cells have the same two by chance, and they look like an inversion that they share."""

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.paths import LONGEST_INVERSION_MB
from strandline.contract.arrays import BoolArray, IntArray

MOST_CELLS_AT_A_HOTSPOT = 0.35
"""A place where more switch is a rearrangement."""
_REACH, _HOTSPOT_P = 1_000_000, 0.001


def between_exchanges(coverage: Coverage, runs: Runs, ground: IntArray) -> BoolArray:
    """Which of the paths' `runs` end at a hotspot, and have both ends in no more cells than chance explains.

    `ground` are the states if every short excursion is an inversion, so its switches are surely exchanges.
    """
    reach, length = max(1, _REACH // coverage.bin_size), (runs.after - runs.first) * coverage.bin_size
    neutral, later = st.CLASS_COPIES[runs.value] == coverage.ploidy[runs.stretch], runs.continues
    one_template = np.abs(st.CLASS_WATSON[runs.value[later]] - st.CLASS_WATSON[runs.value[later - 1]]) == 1
    later = later[neutral[later] & neutral[later - 1] & one_template]
    inner = later[:-1][np.diff(later) == 1]
    inner = inner[(length[inner] > _REACH) & (length[inner] <= LONGEST_INVERSION_MB * 1e6)]

    states = coverage.runs(ground)
    sure = np.sort(states.first[states.continues])
    ends = np.column_stack([runs.first[inner], runs.after[inner]])
    crowd = (np.searchsorted(sure, ends + reach, side="right") - np.searchsorted(sure, ends - reach)).max(axis=1)
    inner = inner[_is_crowded(crowd, len(sure), coverage)]

    explained, cell, bin_ = np.zeros(len(length), dtype=bool), runs.cell[later], runs.first[later]
    for run in inner:
        one, other = _cells_at_the_ends(runs.first[run], runs.after[run], cell, bin_, reach)
        explained[run] = _by_chance(len(one & other), len(one - other), len(other - one), len(ground))
    return explained


def at_a_hotspot(
    first: int, after: int, carries: BoolArray, coverage: Coverage, cell: IntArray, bin_: IntArray
) -> bool:
    """The same for an inversion that the search has found. `cell` and `bin_` are those of all switches."""
    reach, others = max(1, _REACH // coverage.bin_size), ~carries[cell]
    one, other = _cells_at_the_ends(first, after, cell[others], bin_[others], reach)
    alone = len(one - other), len(other - one)
    return bool(_is_crowded(np.max(alone), len(bin_), coverage)) and _by_chance(carries.sum(), *alone, len(carries))


def _is_crowded(near: IntArray, switches: int, coverage: Coverage) -> BoolArray:
    expected = switches * (2 * max(1, _REACH // coverage.bin_size) + 1) / len(coverage.bins)
    return np.asarray((near > 0) & (special.pdtrc(np.maximum(near - 1, 0), expected) < _HOTSPOT_P))


def _cells_at_the_ends(first: int, after: int, cell: IntArray, bin_: IntArray, reach: int) -> tuple[set[int], set[int]]:
    to_first, to_last = np.abs(bin_ - first), np.abs(bin_ - after)
    near = np.minimum(to_first, to_last) <= reach
    return set(cell[near & (to_first <= to_last)]), set(cell[near & (to_first > to_last)])


def _by_chance(both: int, one: int, other: int, cells: int) -> bool:
    """If the two exchanges are independent, both × neither = only the one × only the other.

    The quieter end is given one switch more, since its rate is not known to be 0.
    """
    fewer, more = sorted((one, other))
    # Where most cells switch, it is at the end of an inversion that they all have.
    if both >= MOST_CELLS_AT_A_HOTSPOT * cells or 2 * more > cells:
        return False
    neither = max(1, cells - both - one - other)
    return bool(special.pdtrc(max(0, both - 1), more * (fewer + 1) / neither) > _HOTSPOT_P)
