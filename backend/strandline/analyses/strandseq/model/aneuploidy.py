"""Gains and losses of whole chromosomes and arms, in each cell on its own.

A cell has some 60 of these to test, against millions of intervals, so they need less evidence than other variants.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.acceptance import accept
from strandline.analyses.strandseq.model.events import ARM, CHROMOSOME, Candidate, Event
from strandline.analyses.strandseq.model.inner import settle_parts
from strandline.analyses.strandseq.model.likelihood import (
    DEPTH_ALONE,
    DRIFT_MB,
    FULL,
    IMPOSSIBLE,
    STRANDS_ONLY,
    WITH_DIPS,
    log_likelihoods,
)
from strandline.analyses.strandseq.model.stretch import Stretch, candidate
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

PRIOR = 0.02
"""The chance that a given arm of a given cell is gained or lost, unless the sample shows a higher one."""
_SHORTEST_MB = 10
_UNCHANGED_LLR, _MOST_UNCHANGED = 6.0, 0.1
_LEAST_BY_DEPTH = -2.0
"""Below this log-likelihood ratio, depth speaks against a number of copies whatever the strands say."""
_LOUDEST = 15


def aneuploid_arms(stretch: Stretch) -> list[Event]:
    """The stretch as a whole, then each arm in the cells that are left. Carriers give their bins to the event,
    after the variants inside it have taken theirs."""
    events: list[Event] = []
    for region in _regions(stretch):
        changes = list(_changes(stretch, *region))
        anew = [settle_parts(stretch, changed, events, may_cut=False) for changed in changes]
        for changed in list(_changes(stretch, *region)) if any(anew) else changes:
            events.append(accept(stretch, changed, least_llr=stretch.rules.min_llr, aneuploid=True))
            stretch.take(changed.first, changed.after, changed.carries)
        stretch.give_back()
    return events


def _changes(stretch: Stretch, first: int, after: int, extent: str) -> Iterator[Candidate]:
    statuses = whole_copies(stretch)
    least = special.logit(stretch.rules.min_posterior) - special.logit(PRIOR)
    found = log_likelihoods(stretch.evidence, first, after, statuses, WITH_DIPS, 1.0)
    ratios = found - found[0]
    if ratios.max() < least:
        return
    # Strands alone would take an inversion, or exchanges that were missed, for a change of copies.
    by_depth = found - log_likelihoods(stretch.evidence, first, after, statuses, STRANDS_ONLY, 1.0)
    scores = ratios - [[st.prior_cost(number)] for number in statuses]
    best = np.where(_fits_the_depth(stretch, first, after, statuses), scores, -np.inf)[1:].argmax(axis=0) + 1
    fits = (best == np.arange(len(statuses))[:, None]) & (by_depth - by_depth[0] > _LEAST_BY_DEPTH)
    fits &= _throughout(stretch, first, after, statuses, fits & (ratios >= least))
    for row in np.flatnonzero((fits & (ratios >= least)).any(axis=1)):
        by_status = dict(zip(statuses.tolist(), ratios, strict=True))
        # A cell with some other change here is no carrier, and no witness against one either.
        by_status[statuses[row]] = np.where(fits[row] | (ratios.max(axis=0) <= 0), ratios[row], IMPOSSIBLE)
        yield candidate(first, after, int(statuses[row]), by_status, extent, PRIOR)


def _fits_the_depth(stretch: Stretch, first: int, after: int, statuses: IntArray) -> BoolArray:
    """Shape (statuses, cells): whether depth allows this dose, beside the others in its direction.

    One extra copy with an exchange that was missed has the strands of two.
    """
    by_depth = log_likelihoods(stretch.evidence, first, after, statuses, DEPTH_ALONE, 1.0)
    direction = np.sign(st.STATUS_COPIES[statuses] - stretch.ploidy)
    rivals = np.where((direction[:, None] == direction)[:, :, None], by_depth, -np.inf)
    return np.asarray(by_depth - rivals.max(axis=1) > _LEAST_BY_DEPTH)


def whole_copies(stretch: Stretch) -> IntArray:
    """The reference, then the statuses that an arm can have by gaining or losing copies."""
    kinds = ("reference", st.DELETION, st.GAIN)
    return np.array([number for number in stretch.unphased if st.STATUSES[number].kind in kinds])


def _regions(stretch: Stretch) -> list[tuple[int, int, str]]:
    arm = stretch.genome.coverage.arm[stretch.offset : stretch.offset + stretch.bins]
    regions = [(0, stretch.bins, CHROMOSOME if stretch.whole else "")]
    if arm[0] != arm[-1]:
        centromere, extent = int(np.argmax(arm != arm[0])), ARM if stretch.whole else ""
        regions += [(0, centromere, extent), (centromere, stretch.bins, extent)]
    return [region for region in regions if (region[1] - region[0]) * stretch.evidence.bin_mb >= _SHORTEST_MB]


def _throughout(stretch: Stretch, first: int, after: int, statuses: IntArray, likely: BoolArray) -> BoolArray:
    """Shape (statuses, cells): whether no sizeable part clearly has the normal copies, or the opposite change.

    Where the other `likely` carriers clearly lack a part, a cell's own reads need only lean that way.
    """
    tiles = max(2, round((after - first) * stretch.evidence.bin_mb / DRIFT_MB))
    shape = len(statuses), len(stretch.genome.cells)
    against: FloatArray = np.zeros(shape)
    length, even = np.zeros(shape), np.ones(shape, dtype=bool)
    gained = st.STATUS_COPIES[statuses] - stretch.ploidy
    opposed = np.outer(gained, gained) <= 0
    for low, high in pairwise(np.linspace(first, after, tiles + 1).astype(int).tolist()):
        fits = [log_likelihoods(stretch.evidence, low, high, statuses, mode, 1.0) for mode in (FULL, DEPTH_ALONE)]
        both, by_depth = (np.where(opposed[:, :, None], found, -np.inf).max(axis=1) - found for found in fits)
        # The end of an inversion, or an exchange, gives a tile the strands of other copies but not their depth.
        instead = np.where(by_depth < _LEAST_BY_DEPTH, np.minimum(both, 0), both)
        own = instead.clip(-_LOUDEST, _LOUDEST) * likely
        others = (~opposed @ own.sum(axis=1))[:, None] - own
        # The best run of tiles that ends here, by Kadane's recursion. No one tile may speak for its neighbours.
        against = np.maximum(0, against + np.minimum(instead + others.clip(0, _UNCHANGED_LLR), _UNCHANGED_LLR + 1))
        length = (length + (instead > 0)) * (against > 0)
        even &= (against < _UNCHANGED_LLR) | (length <= _MOST_UNCHANGED * tiles)
    return even
