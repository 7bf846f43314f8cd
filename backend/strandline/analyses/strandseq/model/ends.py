"""Where a candidate ends, if the best interval has more than one variant in it."""

import numpy as np

from strandline.analyses.strandseq.model.events import Candidate
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Stretch
from strandline.contract.arrays import FloatArray, IntArray

_LEAST_STEP = 0.75
"""In copies."""


def with_own_ends(stretch: Stretch, found: Candidate, statuses: IntArray) -> Candidate:
    """The candidate without the bins that its carriers have given away, and without a part that has other copies."""
    while found.llr >= stretch.rules.min_llr:
        first, after, ratio = found.first, found.after, found.ratios[found.status]
        sums = stretch.evidence.sums[found.carries, first : after + 1].sum(axis=0)
        sums -= sums[0]
        if (free := _free(stretch, found, sums)) != (first, after):
            found = stretch.assess(*free, statuses)
            continue
        if not (sides := _sides_of_a_step(sums, first, after)):
            break
        # A gain beside a loss can share its strands, and would then pass for one event with copies in between.
        other = (stretch.has_other_copies(*side, found.status, ratio, statuses) for side in sides)
        two_variants = any(each[found.carries].mean() > 0.5 for each in other)
        part = max((stretch.assess(*side, statuses) for side in sides), key=lambda part: part.llr)
        # By the quick score, one cell with a missed exchange can also outvote a clone, and stretch its variant.
        if part.llr < stretch.rules.min_llr + (0 if two_variants else found.llr):
            break
        found = part
    return found


def _free(stretch: Stretch, found: Candidate, sums: FloatArray) -> tuple[int, int]:
    """Bins that most carriers have given away hardly change the evidence, so an end could rest anywhere in them.

    One is kept on each side, since `Stretch.take` takes one more than an event has.
    """
    first, after = found.first, found.after
    untouched = stretch.evidence.untouched[found.carries, first : after + 1].sum(axis=0, dtype=float)
    free = np.flatnonzero(2 * np.diff(sums[:, 2]) > np.diff(untouched)).tolist()
    return (max(first, first + free[0] - 1), min(after, first + free[-1] + 2)) if free else (first, after)


def _sides_of_a_step(sums: FloatArray, first: int, after: int) -> list[tuple[int, int]]:
    """The two sides of the clearest step in the carriers' depth, if it is most of a copy."""
    reads, expected = sums[:, 0] + sums[:, 1], sums[:, 2]
    cuts = np.arange(SHORT_BINS + 1, after - first - SHORT_BINS)
    cuts = cuts[(expected[cuts] > 1e-6) & (expected[cuts] < expected[-1] - 1e-6)]
    if not len(cuts):
        return []
    left, right = expected[cuts], expected[-1] - expected[cuts]
    step = 2 * np.abs(reads[cuts] / left - (reads[-1] - reads[cuts]) / right)
    best = (step**2 * left * right).argmax()
    cut = first + int(cuts[best])
    return [(first, cut), (cut, after)] if step[best] >= _LEAST_STEP else []
