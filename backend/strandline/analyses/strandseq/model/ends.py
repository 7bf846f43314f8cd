"""Where an event ends, and where each of its carriers' variants does."""

from dataclasses import replace

import numpy as np

from strandline.analyses.strandseq.model.events import CLEAR, Event
from strandline.analyses.strandseq.model.likelihood import FULL, log_likelihoods
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Stretch, is_taken
from strandline.contract.arrays import FloatArray, IntArray

_LEAST_STEP = 0.75
"""In copies."""
_EMPTY, _TIE = 0.1, 1e-6


def with_own_ends(stretch: Stretch, event: Event, statuses: IntArray) -> Event:
    """The event without the bins that its carriers have given away, and without a part that has other copies."""
    while event.llr >= stretch.rules.min_llr:
        first, after = event.first - stretch.offset, event.after - stretch.offset
        sums = stretch.evidence.sums[event.posterior > 0.5, first : after + 1].sum(axis=0)
        sums -= sums[0]
        if (free := _free(sums, first, after)) != (first, after):
            event = stretch.assess(*free, statuses)
            continue
        parts = [stretch.assess(*side, statuses) for side in _sides_of_a_step(stretch, event, sums, statuses)]
        if not (parts := [part for part in parts if part.llr >= stretch.rules.min_llr]):
            break
        event = max(parts, key=lambda part: part.llr)
    return event


def with_carriers_ends(stretch: Stretch, event: Event, earlier: list[Event]) -> Event:
    """The event, with the carriers whose gain or loss stops short of its ends.

    Most of a long variant is enough to make a cell a carrier, though its own may have arisen apart, with other ends.
    """
    first, after, status = event.first - stretch.offset, event.after - stretch.offset, STATUSES[event.status]
    if not status.gained or after - first <= 2 * SHORT_BINS:
        return event
    cells, pair = np.flatnonzero(event.posterior > 0.5), np.array([stretch.unphased[0], event.status])
    sums, copies = stretch.evidence.sums[cells, first : after + 1], max(_EMPTY, status.copies)
    # Poisson's log-likelihood ratio of the depth up to each bin. It finds the place, and the full model judges it.
    level = (sums[..., 0] + sums[..., 1]) * np.log(copies / status.ploidy) - sums[..., 2] * (copies - status.ploidy) / 2
    # Among many carriers, some would stop short by chance.
    least, short_by = CLEAR + np.log(max(1, len(cells))), np.zeros((len(event.posterior), 2), dtype=np.int64)
    for side, inwards in enumerate((level, -level[:, ::-1])):
        # Bins that a cell has given to another event leave the level as it is, and go with those before them.
        lengths = (inwards - _TIE * np.arange(after - first + 1)).argmin(axis=1)
        for cell, length in np.column_stack([cells, lengths])[lengths > SHORT_BINS].tolist():
            end = (after - length, after) if side else (first, first + length)
            normal, changed = log_likelihoods(stretch.evidence, *end, pair, FULL, 1.0)[:, cell]
            opposed = any(_opposes(other, event, cell, np.add(end, stretch.offset)) for other in earlier)
            short_by[cell, side] = length * (opposed if is_taken(changed) else normal - changed > least)
    return replace(event, short_by=short_by * (short_by.sum(axis=1, keepdims=True) < after - first))


def _opposes(other: Event, event: Event, cell: int, end: IntArray) -> bool:
    """Whether one is a gain and the other a loss, and the cell has `other` on most of `event`'s `end`."""
    shared = min(end[1], other.after) - max(end[0], other.first)
    return bool(other.gained * event.gained < 0 and other.posterior[cell] > 0.5 and 2 * shared > end[1] - end[0])


def _free(sums: FloatArray, first: int, after: int) -> tuple[int, int]:
    """Bins that were taken neither add to the evidence nor lower it, so an end could come to rest anywhere in them.

    One is kept on each side, since `Stretch.take` takes one more than an event has.
    """
    free = np.flatnonzero(np.diff(sums[:, 2]) > 1e-6).tolist()
    return (max(first, first + free[0] - 1), min(after, first + free[-1] + 2)) if free else (first, after)


def _sides_of_a_step(stretch: Stretch, event: Event, sums: FloatArray, statuses: IntArray) -> list[tuple[int, int]]:
    """The two sides of the clearest step in the carriers' depth, if most of them have other copies on one.

    A gain beside a loss can share its strands, and would then pass for one event with copies in between.
    """
    first, after = event.first - stretch.offset, event.after - stretch.offset
    reads, expected = sums[:, 0] + sums[:, 1], sums[:, 2]
    cuts = np.arange(SHORT_BINS + 1, after - first - SHORT_BINS)
    cuts = cuts[(expected[cuts] > 1e-6) & (expected[cuts] < expected[-1] - 1e-6)]
    if not len(cuts):
        return []
    left, right = expected[cuts], expected[-1] - expected[cuts]
    step = 2 * np.abs(reads[cuts] / left - (reads[-1] - reads[cuts]) / right)
    best = (step**2 * left * right).argmax()
    if step[best] < _LEAST_STEP:
        return []
    cut, carries = first + int(cuts[best]), event.posterior > 0.5
    sides = [(first, cut), (cut, after)]
    other = (stretch.has_other_copies(*side, event.status, event.log_ratio, statuses)[carries] for side in sides)
    return sides if any(each.mean() > 0.5 for each in other) else []
