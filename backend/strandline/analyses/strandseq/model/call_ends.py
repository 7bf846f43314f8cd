"""The ends of each carrier's own variant, with 95% intervals for those and for each event's.

Most of a long variant is enough to make a cell a carrier, though its own may have arisen apart, with other ends.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.end_limits import end_limits
from strandline.analyses.strandseq.model.events import CLEAR, Calls, Event, calls_of, spans_of
from strandline.analyses.strandseq.model.likelihood import FULL, log_likelihoods
from strandline.analyses.strandseq.model.statuses import STATUS_COPIES
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Genome, Stretch
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks


class Ends(NamedTuple):
    """The intervals have the four columns of `END_INTERVALS`, in bases."""

    calls: Calls
    """Each with the ends of its cell's own variant."""
    of_calls: IntArray
    of_events: IntArray


def find_ends(genome: Genome, events: Sequence[Event], lengths: IntArray, poor: BoolArray) -> Ends:
    """`events` are in the order of the genome, `lengths` are the chromosomes', and `poor` cells are wavy or damaged."""
    calls, coverage, spans = calls_of(events, genome.rules), genome.coverage, spans_of(events)
    ends = Ends(calls, np.zeros((len(calls.cell), 4), dtype=np.int64), np.zeros((len(events), 4), dtype=np.int64))
    first_event = np.searchsorted(spans[:, 0], coverage.edges)

    def of_stretch(number: int) -> None:
        stretch, some = Stretch(genome, number), slice(*first_event[number : number + 2])
        rows, shared = slice(*np.searchsorted(calls.event, (some.start, some.stop))), spans[some] - stretch.offset
        here = Calls(calls.event[rows] - some.start, calls.cell[rows], calls.spans[rows] - stretch.offset)
        status, copies = _variants(events[some], here, stretch.ploidy)
        of_calls, of_events = end_limits(stretch, shared, here, status, copies)
        _move(stretch, here, status, of_calls[:, :, 1], poor)
        length = int(lengths[coverage.bins.chromosome[stretch.offset]])
        calls.spans[rows] = here.spans + stretch.offset
        ends.of_calls[rows] = _in_bases(stretch, here.spans, of_calls, length)
        ends.of_events[some] = _in_bases(stretch, shared, of_events, length)

    list(map_chunks(of_stretch, np.flatnonzero(np.diff(first_event)).tolist(), stage="Placing the variants' ends"))
    return ends


def _variants(events: Sequence[Event], calls: Calls, ploidy: int) -> tuple[IntArray, FloatArray]:
    """Each call's status and copies. An unclear dose counts as one, whose ends are the hardest to see."""
    own = np.array([(each.own.status, each.own.dose) for each in events], dtype=np.int64)
    status, dose = own[calls.event, :, calls.cell].T.copy()
    return status, ploidy + np.sign(STATUS_COPIES[status] - ploidy) * np.maximum(dose, 1.0)


def _move(stretch: Stretch, calls: Calls, status: IntArray, medians: IntArray, poor: BoolArray) -> None:
    """Move each end of `calls` to its median, if the reads in between clearly agree.

    The full model judges them, since it also knows what a whole chromosome's depth and strands may be off by.
    """
    carriers, spans = np.bincount(calls.event)[calls.event, None], calls.spans
    growth, length = (medians - spans) * [-1, 1], np.diff(spans)
    # The filters have not seen what a call grows by, so that may not outweigh the event or rest on a poor library.
    may_move = (growth < -SHORT_BINS) | ((growth > SHORT_BINS) & (growth <= length) & ~poor[calls.cell, None])
    # An exchange inside an inversion can look just like its end.
    may_move &= (carriers > 1) & (STATUS_COPIES[status, None] != stretch.ploidy)
    for call, side in np.argwhere(may_move).tolist():
        stated, new = spans[call, side], _within_reach(calls, call, side, medians[call, side])
        pair = np.array([stretch.unphased[0], status[call]])
        normal, changed = log_likelihoods(stretch.evidence, min(stated, new), max(stated, new), pair, FULL, 1.0)
        # Among many carriers, some would have other ends by chance.
        if np.sign(growth[call, side]) * (changed - normal)[calls.cell[call]] > CLEAR + np.log(carriers[call, 0]):
            spans[call, side] = new


def _within_reach(calls: Calls, call: int, side: int, wanted: int) -> int:
    """A call grows no further than to its cell's next one. It stays as it is if too few bins would be left of it."""
    (first, after), (starts, ends) = calls.spans[call], calls.spans[calls.cell == calls.cell[call]].T
    if side:
        return int(starts[ends > after].clip(min=after).min(initial=wanted) if wanted > first + SHORT_BINS else after)
    return int(ends[starts < first].clip(max=first).max(initial=wanted) if wanted < after - SHORT_BINS else first)


def _in_bases(stretch: Stretch, spans: IntArray, limits: IntArray, length: int) -> IntArray:
    """Each interval has the bins on both sides of the end that is stated.

    Beyond a stretch nothing was searched, so an interval that leaves it runs to an end of the chromosome's `length`.
    """
    bins, here = stretch.genome.coverage.bins, slice(stretch.offset, stretch.offset + stretch.bins)
    low, high = np.minimum(limits.min(axis=2), spans - 1), np.maximum(limits.max(axis=2), spans + 1)
    starts, ends = np.append(0, bins.start[here]), np.append(bins.end[here], length)
    return np.stack([starts[low + 1], ends[high - 1]], axis=2).reshape(-1, 4)
