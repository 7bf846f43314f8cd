"""Between which bins an end lies: a call's by its own cell's reads alone, and an event's by all of its carriers'."""

import math
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.breakpoints import TAILS
from strandline.analyses.strandseq.model.change_points import end_posterior
from strandline.analyses.strandseq.model.events import Calls
from strandline.analyses.strandseq.model.fine_drift import FINE_MB
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Stretch
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

_END_OF_ITS_OWN = 0.01
"""The chance that one carrier of a shared variant has another end. It keeps that one from outvoting the rest."""


class _Cells(NamedTuple):
    """All cells on one stretch."""

    sums: FloatArray
    ground: IntArray
    noise: FloatArray
    """A row for each cell, as `end_posterior` takes it."""
    spans: IntArray
    """Those of all calls, cell by cell."""
    copies: FloatArray
    """Likewise."""
    first_span: IntArray
    ploidy: int
    bin_mb: float


def end_limits(
    stretch: Stretch, spans: IntArray, calls: Calls, status: IntArray, copies: FloatArray
) -> tuple[IntArray, IntArray]:
    """Shapes (calls, 2, 3) and (events, 2, 3): the inner limit, median and outer limit of each start and end.

    `spans` are the events', and `status` and `copies` the calls'. All bins are counted from the stretch's start.
    """
    fit, by_cell = stretch.genome.fit, np.argsort(calls.cell)
    # The walk knows only local drift. So the fine drift over a megabase is added to that megabase's counting noise.
    reads = fit.depth * stretch.ploidy / 2 * FINE_MB / stretch.evidence.bin_mb
    depth_p = 1 / (1 / fit.p + reads * fit.fine_drift.of_cells**2)
    cells = _Cells(
        stretch.evidence.sums,
        fit.ground[:, stretch.offset : stretch.offset + stretch.bins].copy(),
        np.column_stack([fit.p, depth_p, fit.background, fit.drift]),
        calls.spans[by_cell],
        copies[by_cell],
        np.searchsorted(calls.cell[by_cell], np.arange(len(fit.p) + 1)),
        stretch.ploidy,
        stretch.evidence.bin_mb,
    )
    first_call = np.searchsorted(calls.event, np.arange(len(spans) + 1))
    of_calls, of_events = np.empty((len(by_cell), 2, 3), np.int64), np.empty((len(spans), 2, 3), np.int64)
    for event, side in np.ndindex(len(spans), 2):
        rows, origin, outwards = slice(*first_call[event : event + 2]), spans[event, 1 - side], 2 * side - 1
        passed, shared, apart, hiding = _walk_out(
            cells, spans[event], side, calls.cell[rows], status[rows], copies[rows]
        )
        carriers = len(passed)
        # Carriers whose depth strays together are fewer witnesses (Kish 1965, Survey Sampling).
        shared = shared.max() + (shared - shared.max()) / (1 + max(0, carriers - 1) * fit.fine_drift.shared)
        # Either the carriers share the end, or each has its own, and then the event's is any of theirs.
        shared += carriers * math.log(_END_OF_ITS_OWN) - math.log(stretch.bins)
        top = max(0.0, shared.max())
        pooled = _limits(np.exp(shared - top) + apart * math.exp(-top), 2 * hiding > carriers)
        of_calls[rows, side], of_events[event, side] = origin + outwards * passed, origin + outwards * np.array(pooled)
    return of_calls, of_events


@kernel
def _walk_out(
    cells: _Cells, span: IntArray, side: int, carriers: IntArray, status: IntArray, copies: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray, FloatArray]:
    """Walk through an event and out of one side.

    Returns
    -------
    Each carrier's `_limits`. Then, for each bin of the walk: the log support for a shared end there, the carriers'
    mean chance of ending there, and the carriers in which it is hidden.
    """
    bins, origin, outwards = cells.ground.shape[1], span[1 - side], 2 * side - 1
    walk, reach = slice(origin - 1 + side, None, outwards), bins - origin if side else origin
    passed = np.empty((len(carriers), 3), np.int64)
    shared, apart, hiding = np.zeros(reach), np.zeros(reach), np.zeros(reach)
    for row, cell in enumerate(carriers):
        own = slice(cells.first_span[cell], cells.first_span[cell + 1])
        others, noise, beside = cells.spans[own], cells.noise[cell].copy(), float(cells.ploidy)
        outer = _runs_on_beyond(others, span, side)
        if outer >= 0 and cells.copies[own][outer] != copies[row]:
            # The end is a step to that call's copies, whose strands the ground state does not give.
            noise[0], beside = 0.0, cells.copies[own][outer]
        else:
            outer = -1
        hidden = _in_other_calls(others, span, bins, outer)[walk].copy()
        posterior = end_posterior(
            cells.sums[cell, origin::outwards], cells.ground[cell][walk], hidden, span[1] - span[0], status[row],
            copies[row], beside, noise, cells.bin_mb,
        )  # fmt: skip
        passed[row, 0], passed[row, 1], passed[row, 2] = _limits(posterior, hidden)
        for at, chance in enumerate(posterior):
            shared[at] += math.log1p(chance * bins / _END_OF_ITS_OWN)
            apart[at] += chance / len(carriers)
        for at in range(reach):
            hiding[at] += hidden[at]
    return passed, shared, apart, hiding


@kernel
def _runs_on_beyond(others: IntArray, span: IntArray, side: int) -> int:
    """The shortest of a cell's `others` that holds its call at `span` and runs on beyond this end; or -1."""
    found = -1
    for row in range(len(others)):
        first, after = others[row, 0], others[row, 1]
        holds = first <= span[0] and after >= span[1] and abs(others[row, side] - span[side]) > SHORT_BINS
        if holds and (found < 0 or after - first < others[found, 1] - others[found, 0]):
            found = row
    return found


@kernel
def _in_other_calls(others: IntArray, span: IntArray, bins: int, outer: int) -> BoolArray:
    """Where a cell's `others` hide its call at `span`. Of two calls at one place, the shorter holds.

    The bins of the `outer` one, if there is any, are what the call is compared with, and all beyond it are hidden.
    """
    hidden = np.zeros(bins, dtype=np.bool_)
    for row in range(len(others)):
        first, after = others[row, 0], others[row, 1]
        if row == outer:
            hidden[:first] = True
            hidden[after:] = True
        elif after - first < span[1] - span[0]:
            hidden[first:after] = True
        elif first > span[0] or after < span[1]:
            hidden[first : min(after, span[0])] = True
            hidden[max(first, span[1]) : after] = True
    # A call that shorter ones cover wholly would be left with no bin to end in.
    if hidden[span[0] : span[1]].all():
        hidden[span[0] : span[1]] = False
    return hidden


@kernel
def _limits(chance: FloatArray, hidden: BoolArray) -> tuple[int, int, int]:
    """The bins that a walk has passed at an end's inner limit, at its median and at its outer limit.

    The end may lie anywhere in the bins on both sides of an edge, and in hidden bins beside it.
    """
    total = mass = 0.0
    for at in range(len(chance)):
        total += chance[at] * (not hidden[at])
    inner = median = outer = 0
    for at in range(len(chance)):
        mass += chance[at] * (not hidden[at])
        inner += mass < TAILS[0] * total
        median += mass < TAILS[1] * total
        outer += mass < TAILS[2] * total
    while outer + 1 < len(hidden) and hidden[outer + 1]:
        outer += 1
    return inner, median + 1, outer + 2
