"""Which intervals hold which points, and which meet each other. An interval includes both its ends.

Nothing need be sorted. With keys from `positions.pack`, one call serves all sequences.
"""

from collections.abc import Callable

import numpy as np

from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.ranges import ranges


def within(
    starts: IntArray, ends: IntArray, points: IntArray, *, check: Callable[[IntArray], None] | None = None
) -> tuple[IntArray, IntArray]:
    """Every pair of rows (i, j) with ``starts[i] <= points[j] <= ends[i]``, in order of i and then of the point.

    `check` sees each interval's number of points before the pairs are made, and may refuse too many.
    """
    order = np.argsort(points, kind="stable")
    ordered = points[order]
    first = np.searchsorted(ordered, starts)
    counts = np.maximum(np.searchsorted(ordered, ends, side="right") - first, 0)
    if check:
        check(counts)
    return np.repeat(np.arange(len(starts)), counts), order[ranges(first, counts)]


def overlaps(
    starts: IntArray, ends: IntArray, other_starts: IntArray, other_ends: IntArray
) -> tuple[IntArray, IntArray]:
    """Every pair of rows (i, j) whose intervals share a position, in order of i and then j."""
    # Of two intervals that meet, exactly one of these holds: the other starts in this, or this starts later in it.
    holder, held = within(starts, ends, other_starts)
    other_holder, later = within(other_starts + 1, other_ends, starts)
    rows, others = np.r_[holder, later], np.r_[held, other_holder]
    order = np.lexsort((others, rows))
    return rows[order], others[order]


def touches(starts: IntArray, ends: IntArray, other_starts: IntArray, other_ends: IntArray) -> BoolArray:
    """Whether each interval meets any of the others. For points, give them as both `starts` and `ends`."""
    begun = np.searchsorted(np.sort(other_starts), ends, side="right")
    over = np.searchsorted(np.sort(other_ends), starts)
    return begun > over
