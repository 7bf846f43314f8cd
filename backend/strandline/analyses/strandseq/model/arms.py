"""The copies that each cell has of most of each chromosome arm.

That no change was called does not show that there is none. The normal number has to be shown by the cell's own reads.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.aneuploidy import whole_copies
from strandline.analyses.strandseq.model.coverage import ARMS
from strandline.analyses.strandseq.model.events import PASS, Calls, Event
from strandline.analyses.strandseq.model.likelihood import DEPTH_ALONE, QUICK, WITH_DIPS, is_taken, log_likelihoods
from strandline.analyses.strandseq.model.stretch import Genome, Stretch
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks

_UNCLEAR = np.iinfo(np.int8).max


class Arms(NamedTuple):
    first: IntArray
    after: IntArray
    normal: IntArray
    direction: FloatArray
    """Shape (cells, arms): 1 for a gain, -1 for a loss, 0 if the reads show the normal number, and else NaN."""
    copies: FloatArray
    """Shape (cells, arms). NaN where `direction` is, or the size of the change is unclear."""


def count_arms(genome: Genome, events: list[Event], calls: Calls) -> Arms:
    coverage = genome.coverage
    first = np.flatnonzero(np.diff(len(ARMS) * coverage.bins.chromosome + coverage.arm, prepend=-1))
    after = np.append(first[1:], len(coverage.bins))
    normal = np.rint(np.add.reduceat(coverage.copies, first) / (after - first)).astype(np.int64)
    # An inversion that is filtered as two exchanges has the normal copies either way.
    trusted = [event for event in events if event.filter == PASS or not event.gained]
    least, most = _called_changes(genome, events, calls, first, after)

    parts = np.union1d(first, coverage.edges)
    votes = map_chunks(lambda at: _votes(Stretch(genome, at), trusted, parts), range(len(coverage.ploidy)))
    shown = np.add.reduceat(np.hstack(list(votes)) * np.diff(parts), np.searchsorted(parts, first), axis=1) > 0
    decided = shown | (least != 0)
    copies = np.where(decided & ((least == most) | (least == 0)), (normal + least).clip(min=0), np.nan)
    return Arms(first, after, normal, np.where(decided, np.sign(least), np.nan), copies)


def _called_changes(genome: Genome, events: list[Event], calls: Calls, first: IntArray, after: IntArray) -> FloatArray:
    """Shape (2, cells, arms): the copies gained in the median bin, if each unclear dose is the least or the most.

    Of two events at one place, the shorter holds.
    """
    by_bin, change = np.zeros(genome.fit.ground.shape, dtype=np.int8), np.zeros((2, len(genome.cells), len(first)))
    rows = np.flatnonzero(np.array([event.gained and event.filter == PASS for event in events], bool)[calls.event])
    for row in rows[np.argsort(calls.spans[rows, 0] - calls.spans[rows, 1], kind="stable")]:
        event, cell = events[calls.event[row]], calls.cell[row]
        by_bin[cell, slice(*calls.spans[row])] = np.sign(event.gained) * min(event.own.dose[cell] or _UNCLEAR, _UNCLEAR)
    for arm, bins in enumerate(np.split(by_bin, after[:-1], axis=1)):
        if len(cells := np.flatnonzero(2 * np.count_nonzero(bins, axis=1) > bins.shape[1])):
            most = bins[cells]
            change[:, cells, arm] = np.fix(np.median([np.where(abs(most) == _UNCLEAR, np.sign(most), most), most], 2))
    return change


def _votes(stretch: Stretch, events: list[Event], parts: IntArray) -> IntArray:
    """Shape (cells, parts of this stretch): 1 if a cell's reads show the normal copies, -1 if they do not, and 0 if
    its gains and losses fill most of the part. `parts` are the edges of all arms and stretches."""
    edges, statuses = parts - stretch.offset, whole_copies(stretch)
    spans = list(pairwise(edges[(edges >= 0) & (edges <= stretch.bins)].tolist()))

    def leave_out(*, inversions: bool) -> None:
        for event in events:
            first, after = event.first - stretch.offset, event.after - stretch.offset
            if 0 <= first < stretch.bins and (event.gained == 0) == inversions:
                stretch.take(first, after, event.called(stretch.rules))

    def ratios(mode: int) -> FloatArray:
        found = np.stack([log_likelihoods(stretch.evidence, *span, statuses, mode, 1.0) for span in spans], axis=2)
        return np.asarray(found[1:] - found[0])

    leave_out(inversions=False)
    changed, by_depth = is_taken(ratios(QUICK)[0]), ratios(DEPTH_ALONE)
    leave_out(inversions=True)
    outside = ratios(WITH_DIPS)
    # Where most of a part is inverted, its depth alone can tell.
    normal = -np.where(is_taken(outside), by_depth, outside).max(axis=0) >= special.logit(stretch.rules.min_posterior)
    return np.select([changed, normal], [0, 1], -1)
