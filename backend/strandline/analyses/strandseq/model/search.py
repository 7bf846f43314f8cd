"""Structural variants that cells share: found best first, each with its own ends and its own carriers."""

import heapq

import numpy as np

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.acceptance import accept
from strandline.analyses.strandseq.model.aneuploidy import aneuploid_arms
from strandline.analyses.strandseq.model.coverage import Runs, some_cells
from strandline.analyses.strandseq.model.ends import with_own_ends
from strandline.analyses.strandseq.model.events import Candidate, Event, is_repeat, mostly_in
from strandline.analyses.strandseq.model.inner import settle_parts
from strandline.analyses.strandseq.model.likelihood import quick_best, refine
from strandline.analyses.strandseq.model.scan import WORTH_A_LOOK, promising_windows
from strandline.analyses.strandseq.model.statuses import statuses_for
from strandline.analyses.strandseq.model.stretch import SHORT_BINS, Genome, Stretch
from strandline.contract.arrays import IntArray
from strandline.contract.parallel import map_chunks

_HOMOZYGOUS = {st.status_number(f"{stem}_het"): st.status_number(f"{stem}_hom") for stem in ("del", "dup", "inv")}


def find_events(genome: Genome) -> list[Event]:
    """In the order of the genome."""
    coverage, fit = genome.coverage, genome.fit
    departing = np.concatenate(
        list(map_chunks(lambda span: fit.path[span] != st.GROUND_CLASS.take(fit.ground[span]), some_cells(len(fit.p))))
    )
    departures = [coverage.runs(departing * (fit.path + 1)), coverage.runs(departing)]
    stretches = range(len(coverage.ploidy))
    found = map_chunks(lambda at: _search(Stretch(genome, at), departures), stretches, stage="Finding variants")
    return [event for events in found for event in sorted(events, key=lambda event: (event.first, event.after))]


def _search(stretch: Stretch, departures: list[Runs]) -> list[Event]:
    """Take the most promising candidate, polish it, and give its bins to its carriers; then the next.

    Taking bins only ever lowers other candidates' scores, so each is scored again when its turn comes.
    """
    events, statuses = aneuploid_arms(stretch), statuses_for(stretch.ploidy, phased=stretch.phased)
    heap = [(-score, first, after) for score, first, after in _candidates(stretch, departures)]
    heapq.heapify(heap)
    refused: set[tuple[int, int]] = set()
    while heap:
        _, first, after = heapq.heappop(heap)
        status, score = quick_best(stretch.evidence, first, after, stretch.unphased)
        if score < WORTH_A_LOOK:
            continue
        if heap and score < -heap[0][0]:
            heapq.heappush(heap, (-score, first, after))
            continue
        if (ends := _polished(stretch, first, after, status)) in refused:
            continue
        found = with_own_ends(stretch, stretch.assess(*ends, statuses), statuses)
        found = _without_inner_parts(stretch, found, statuses, events)
        span = stretch.offset + found.first, stretch.offset + found.after
        # A part of another variant stands only for its own carriers.
        rivals = (earlier for earlier in events if earlier.around is None or mostly_in(found.carries, earlier.carries))
        if found.llr < stretch.rules.min_llr or any(is_repeat(found.status, *span, earlier) for earlier in rivals):
            refused.add(ends)
        else:
            events.append(accept(stretch, found, least_llr=stretch.rules.min_llr, earlier=events))
            stretch.take(found.first, found.after, found.carries)
            heapq.heappush(heap, (-score, first, after))
        stretch.give_back()
    return events


def _without_inner_parts(stretch: Stretch, found: Candidate, statuses: IntArray, events: list[Event]) -> Candidate:
    """What is left of a candidate once the variants inside it are in `events`. Of a gap's two sides, the clearer."""
    while found.llr >= stretch.rules.min_llr and (spans := settle_parts(stretch, found, events, may_cut=True)):
        clearest = max((stretch.assess(*span, statuses) for span in spans), key=lambda part: part.llr)
        found = with_own_ends(stretch, clearest, statuses)
    return found


def _candidates(stretch: Stretch, departures: list[Runs]) -> list[tuple[float, int, int]]:
    seen = set()
    for runs in departures:
        here = (runs.stretch == stretch.number) & (runs.value > 0)
        ends = (runs.first[here] - stretch.offset).tolist(), (runs.after[here] - stretch.offset).tolist()
        seen |= set(zip(*ends, strict=True))
    in_one_cell = [(quick_best(stretch.evidence, *ends, stretch.unphased)[1], *ends) for ends in sorted(seen)]
    return in_one_cell + promising_windows(stretch.evidence, statuses_for(stretch.ploidy, named_only=True))


def _polished(stretch: Stretch, first: int, after: int, status: int) -> tuple[int, int]:
    for _ in range(2):
        first, after = refine(stretch.evidence, first, after, np.array([stretch.unphased[0], status]))
        previous, status = status, quick_best(stretch.evidence, first, after, stretch.unphased)[0]
        if status == previous:
            break
    return _homozygous_core(stretch, first, after, status) or (first, after)


def _homozygous_core(stretch: Stretch, first: int, after: int, status: int) -> tuple[int, int] | None:
    """A short change to both homologues, with its two partly covered bins, averages to a change to one."""
    both, evidence = _HOMOZYGOUS.get(status), stretch.evidence
    if both is None or not 1 < after - first <= SHORT_BINS:
        return None
    as_one, as_both = (np.array([stretch.unphased[0], number]) for number in (status, both))
    for core in [(first + 1, after - 1)] if after - first > 2 else [(first, first + 1), (first + 1, after)]:
        if quick_best(evidence, *core, as_both)[1] - quick_best(evidence, *core, as_one)[1] >= stretch.rules.min_llr:
            wider = refine(evidence, *core, as_both)
            return wider if stretch.assess(*wider, stretch.unphased).status == both else core
    return None
