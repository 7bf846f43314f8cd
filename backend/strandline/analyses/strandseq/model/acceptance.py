"""From a candidate to an event: what each of its carriers has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.doses import find_doses, own_calls
from strandline.analyses.strandseq.model.events import Candidate, Event, OwnCalls
from strandline.analyses.strandseq.model.filters import filtered
from strandline.analyses.strandseq.model.likelihood import FULL, is_taken, log_likelihoods
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.analyses.strandseq.model.stretch import Stretch
from strandline.contract.arrays import BoolArray, FloatArray


def accept(
    stretch: Stretch, found: Candidate, *, least_llr: float, earlier: Sequence[Event] = (), aneuploid: bool = False
) -> Event:
    """Work out what each carrier has, and the reasons to doubt it."""
    return filtered(stretch, replace(described(stretch, found), aneuploid=aneuploid), least_llr, earlier)


def described(stretch: Stretch, found: Candidate) -> Event:
    """Before any filter."""
    first, after, status = found.first, found.after, found.status
    ratio = found.ratios[status]
    # An exchange inside an inversion of both homologues looks like one at the end of an inversion of one.
    telling = np.ones(len(ratio), dtype=bool) if STATUSES[status].gained else stretch.steady(first, after)
    return Event(
        first=stretch.offset + first,
        after=stretch.offset + after,
        status=status,
        fraction=found.fraction,
        llr=found.llr,
        extent=found.extent,
        posterior=found.posterior,
        log_ratio=ratio.copy(),
        own=_own_calls(stretch, found, telling | (stretch.ploidy == 1)),
        cell_copies=stretch.copies(first, after),
        extra_strand=_extra_strand(stretch, first, after) if STATUSES[status].kind == st.GAIN else np.zeros(0),
        beyond_depth=_beyond_depth(stretch, found),
        has_a_say=~is_taken(ratio) & (telling | (ratio > 0)),
    )


def _own_calls(stretch: Stretch, found: Candidate, telling: BoolArray) -> OwnCalls:
    """Only the `telling` cells get a dose."""
    status, by_dose = found.status, found.ratios
    if STATUSES[status].gained:
        # The search may not have offered every number of copies.
        statuses = np.union1d(stretch.unphased, [status])
        fits = log_likelihoods(stretch.evidence, found.first, found.after, statuses, FULL, 1.0)
        by_dose = dict(zip(statuses.tolist(), fits - fits[0], strict=True))
    copies = stretch.copies(found.first, found.after)
    dose, of_dose = find_doses(status, by_dose, found.posterior * telling, copies, stretch.rules.min_posterior)
    return own_calls(status, dose * telling, np.where(telling, of_dose, status), found.ratios, by_dose)


def _beyond_depth(stretch: Stretch, found: Candidate) -> FloatArray:
    """Carriers would have to share an inversion. Only one of them may have exchanges that look like another."""
    if not STATUSES[found.status].gained:
        return found.ratios[found.status]
    carries, ratios = found.carries, stretch.against_inversions(found.first, found.after, found.status)
    against = ratios[-1] - ratios[:-1]
    beyond: FloatArray = against[against[:, carries].sum(axis=1).argmin()].copy()
    loudest = np.where(carries, beyond, -np.inf).argmax()
    beyond[loudest] = against[:, loudest].min()
    return beyond


def _extra_strand(stretch: Stretch, first: int, after: int) -> FloatArray:
    """0 in a cell whose state changes within the interval."""
    cell, low, high, ground = stretch.evidence.pieces.T
    covers = (low <= first) & (high >= after)
    cell, templates = cell[covers], st.WATSON_TEMPLATES[ground[covers]]
    # Classes of one copy number are ordered by their Watson copies.
    crick = st.CLASSES.index((0, stretch.ploidy + 1)) + templates
    difference = stretch.evidence.weights[cell, :, crick + 1] - stretch.evidence.weights[cell, :, crick]
    odds = np.zeros(len(stretch.genome.cells))
    odds[cell] = (difference * stretch.totals(first, after).T[cell]).sum(axis=1)
    return odds
