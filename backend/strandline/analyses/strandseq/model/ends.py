"""Where an event ends, if its carriers have another variant beside it."""

import numpy as np

from strandline.analyses.strandseq.model.events import Event
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Stretch
from strandline.contract.arrays import FloatArray, IntArray

_LEAST_STEP = 0.75
"""In copies."""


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
