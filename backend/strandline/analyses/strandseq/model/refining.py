"""Exchanges and the ends of inversions, placed between single reads."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.breakpoints import StrandedReads, between_reads, strand_scores
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.events import CHROMOSOME, Event
from strandline.analyses.strandseq.model.sample import Sample
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.positions import pack, position_of

_AROUND_AN_END = 500_000


def _inversions(sample: Sample) -> list[int]:
    return [at for at, event in enumerate(sample.events) if event.is_inversion]


def _around(coverage: Coverage, event: Event) -> tuple[int, int, int, int]:
    """The bins in which the start is looked for, and those for the end: first, after, first, after."""
    reach = max(1, _AROUND_AN_END // coverage.bin_size)
    stretch = np.searchsorted(coverage.edges, event.first, side="right") - 1
    low, high = coverage.edges[stretch : stretch + 2].tolist()
    return (
        max(low, event.first - reach), min(event.after, event.first + reach),
        max(event.first, event.after - reach), min(high, event.after + reach),
    )  # fmt: skip


def bins_to_read(sample: Sample) -> BoolArray:
    """Shape (cells, modelled bins): where single reads are needed."""
    wanted = np.zeros(sample.strands.ground.shape, dtype=bool)
    for cell, first, after in sample.strands.switches[["cell", "first", "after"]].to_numpy():
        wanted[cell, first:after] = True
    for event in (sample.events[at] for at in _inversions(sample)):
        first, middle, later, after = _around(sample.genome.coverage, event)
        wanted[event.carries, first:middle] = wanted[event.carries, later:after] = True
    return wanted


def _span(coverage: Coverage, first: int, after: int) -> tuple[int, int]:
    bins = coverage.bins
    start, end = pack(bins.chromosome[first], np.array([bins.start[first], bins.end[after - 1]])).tolist()
    return start, end


def refined_switches(sample: Sample, reads: list[StrandedReads]) -> pd.DataFrame:
    """The sample's switches, with `start`, `position` and `end` from each cell's reads in its `bins_to_read`."""
    coverage, switches = sample.genome.coverage, sample.strands.switches
    places = switches[["start", "position", "end"]].to_numpy(copy=True)
    events = [
        event for event in sample.events if event.extent != CHROMOSOME or st.STATUSES[event.status].kind == st.GAIN
    ]
    firsts, afters = np.array([(event.first, event.after) for event in events], dtype=np.int64).reshape(-1, 2).T
    columns = (switches[name].tolist() for name in ("cell", "first", "after", "if_watson", "if_crick"))
    for at, (cell, first, after, if_watson, if_crick) in enumerate(zip(*columns, strict=True)):
        start, end = _span(coverage, first, after)
        near = reads[cell].between(start, end)
        # Inside a variant the Watson share is not that of the strand state.
        for event in (events[number] for number in np.flatnonzero((firsts < after) & (afters > first))):
            low, high = _span(coverage, event.first, event.after)
            near = near.where((near.places < low) | (near.places >= high) | (event.posterior[cell] <= 0.5))
        found = between_reads(near.places, np.where(near.watson, if_watson, if_crick), start, end)
        places[at] = position_of(np.array(found))
    return switches.assign(start=places[:, 0], position=places[:, 1], end=places[:, 2])


def inversion_ends(sample: Sample, reads: list[StrandedReads]) -> pd.DataFrame:
    """`number side start position end reads` for both ends of each inversion, from all its carriers' reads."""
    coverage, rows = sample.genome.coverage, []
    for number in _inversions(sample):
        event = sample.events[number]
        first, middle, later, after = _around(coverage, event)
        start, end = _span(coverage, first, after)
        carriers = list(_carriers_reads(sample, event, reads, start, end))
        places = np.concatenate([np.zeros(0, np.int64), *(places for places, _ in carriers)])
        scores = np.concatenate([np.zeros(0), *(scores for _, scores in carriers)])[np.argsort(places, kind="stable")]
        places.sort()
        # The two ends of a short inversion share their bins, so they are parted at its likeliest middle.
        centre = (
            _likeliest_middle(places, scores) if len(places) else sum(_span(coverage, event.first, event.after)) // 2
        )
        spans = (
            (start, min(centre, _span(coverage, first, middle)[1])),
            (max(centre, _span(coverage, later, after)[0]), end),
        )
        for side, sign, (low, high) in zip(("start", "end"), (1, -1), spans, strict=True):
            near = slice(*np.searchsorted(places, (low, high)))
            found = position_of(np.array(between_reads(places[near], sign * scores[near], low, high)))
            rows.append((number, side, *found.tolist(), len(places[near])))
    kinds = {"number": int, "side": object, "start": int, "position": int, "end": int, "reads": int}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _carriers_reads(
    sample: Sample, event: Event, reads: list[StrandedReads], start: int, end: int
) -> Iterator[tuple[IntArray, FloatArray]]:
    """For each carrier that can show the inversion, its reads, and each one's log odds of lying outside it."""
    coverage, fit = sample.genome.coverage, sample.genome.fit
    first, _, _, after = _around(coverage, event)
    for cell in np.flatnonzero(event.carries):
        ground = int(fit.ground[cell, first])
        if (fit.ground[cell, first:after] != ground).any():
            continue
        w, c = (strand[cell, event.first : event.after].sum() for strand in (coverage.watson, coverage.crick))
        forms = st.FORMS[event.own.status[cell], ground, : st.FORM_COUNTS[event.own.status[cell], ground]]
        shares = st.CLASS_WATSON[forms] / st.CLASS_COPIES[forms]
        outside, inside = (
            st.WATSON_TEMPLATES[ground] / st.HOMOLOGUES[ground],
            shares[np.abs(shares * (w + c) - w).argmin()],
        )
        if inside != outside:
            near = reads[cell].between(start, end)
            yield near.places, np.where(near.watson, *strand_scores(outside, inside, fit.background[cell]))


def _likeliest_middle(places: IntArray, scores: FloatArray) -> int:
    """Of the run of reads with the lowest sum of scores."""
    level = np.append(0, scores.cumsum())
    after = int((np.maximum.accumulate(level) - level).argmax())
    first = int(level[: after + 1].argmax())
    return int(places[min(first, len(places) - 1)] + places[max(after - 1, 0)]) // 2
