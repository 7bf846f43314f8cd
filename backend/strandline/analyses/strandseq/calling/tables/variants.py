"""Tables about variants: events, their carriers, subclones, complex regions, extra copies and tested intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from operator import attrgetter
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from strandline.analyses.strandseq.calling.tables.cells import for_every_cell
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.acceptance import accept
from strandline.analyses.strandseq.model.breakpoints import END_INTERVALS
from strandline.analyses.strandseq.model.events import (
    CLEAR,
    PASS,
    Calls,
    Event,
    calls_of,
    interval_p,
    mostly_in,
    spans_of,
)
from strandline.analyses.strandseq.model.likelihood import is_taken
from strandline.analyses.strandseq.model.sample import Sample
from strandline.analyses.strandseq.model.statuses import STATUSES
from strandline.analyses.strandseq.model.stretch import Stretch
from strandline.analyses.strandseq.model.subclones import find_subclones, worth_alone
from strandline.analyses.strandseq.model.waves import without_waves
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.parallel import map_chunks
from strandline.genome.positions import pack
from strandline.stats.adjust import q_values

RARE = 0.2
CANDIDATE, SHARED = "candidate", "shared"
_ABUTTING_BINS = 3
_FEWEST_TO_PLACE = 5
_LONGEST_PIECE = 15_000_000
_SIGNIFICANT_LLR = 3.0
"""The evidence at which one interval's P is 0.05."""

_NAMES = np.array([status.name for status in STATUSES], dtype=object)
_CODES = np.array(
    [status.codes[0] if len(status.codes) == 1 and status.ploidy <= 2 else None for status in STATUSES], dtype=object
)


def _carriers(sample: Sample, event: Event) -> IntArray:
    return np.flatnonzero(event.called(sample.genome.rules))


def found_tables(sample: Sample, names: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The events that the search found and their calls, with the intervals of their ends."""
    events, ends = _events_table(sample, sample.events, names), sample.ends
    calls = _calls_table(sample, sample.events, events, ends.calls)
    events[END_INTERVALS], calls[END_INTERVALS] = ends.of_events, ends.of_calls
    return events, _named(sample, calls, [*_CALL_COLUMNS, *END_INTERVALS])


def _events_table(sample: Sample, events: Sequence[Event], names: Sequence[str]) -> pd.DataFrame:
    bins, times = sample.genome.coverage.bins, np.bincount(sample.row)
    first, after, status = np.array([(e.first, e.after, e.status) for e in events], dtype=np.int64).reshape(-1, 3).T
    carriers = [_carriers(sample, event) for event in events]
    kinds = np.array([_kind(event) for event in events], dtype=object)
    fraction = np.array([event.fraction for event in events], dtype=float)
    rare = (fraction.round(3) < RARE) | (np.array([len(cells) for cells in carriers]) < 2)
    return pd.DataFrame(
        {
            "event": np.array(names, dtype=object),
            "chrom": bins.names(bins.chromosome[first]),
            "start": bins.start[first],
            "end": bins.end[after - 1],
            "status": _NAMES[status],
            "carriers": np.array([times[cells].sum() for cells in carriers], dtype=np.int64),
            "filter": np.array([event.filter for event in events], dtype=object),
            "support": np.where(rare, CANDIDATE, SHARED).astype(object),
            "kind": kinds,
            "cell_fraction": fraction,
            "llr": np.array([event.llr for event in events], dtype=float),
            "copy_number": np.array(list(map(_copies, events, carriers)), dtype=float),
            "normal_copies": sample.genome.coverage.copies[first],
            "num_bins": after - first,
            "sample": sample.name,
        }
    )


def _kind(event: Event) -> str:
    kind = STATUSES[event.status].kind
    change = {st.DELETION: "loss", st.GAIN: "gain"}.get(kind)
    return f"{event.extent} {change}" if event.extent and change else kind


def _copies(event: Event, carriers: IntArray) -> float:
    if (status := STATUSES[event.status]).kind == st.AMPLIFICATION:
        return round(float(np.average(event.cell_copies, weights=event.posterior)), 1)
    doses = np.where(event.own.dose, event.own.dose, status.dose)[carriers].tolist() or [status.dose]
    return float(status.ploidy + np.sign(status.gained) * median_low(doses))


def _calls_table(sample: Sample, events: Sequence[Event], described: pd.DataFrame, made: Calls) -> pd.DataFrame:
    """`described` is the `_events_table`. Cells are rows of the model's arrays."""
    number, cell, (first, after) = made.event, made.cell, made.spans.T
    carriers = np.split(cell, np.searchsorted(number, np.arange(len(events))))[1:]

    def per_carrier(field: str, kind: type) -> NDArray[Any]:
        values = [attrgetter(field)(event)[cells] for event, cells in zip(events, carriers, strict=True)]
        return np.concatenate([np.zeros(0, dtype=kind), *values])

    status, second, ratio = (
        per_carrier("own.status", int),
        per_carrier("own.runner_up", int),
        per_carrier("own.log_ratio", float),
    )
    # An inversion that was found before the gain or the loss around it was judged as if the copies were normal.
    misjudged = (
        _changed_there(sample, events)[number, cell] & np.array([e.by_strands_alone for e in events], bool)[number]
    )
    dose = pd.Series(per_carrier("own.dose", int) * ~misjudged, dtype="Int64").replace(0, pd.NA)
    bins, moved = sample.genome.coverage.bins, made.spans != spans_of(events)[number]
    exposure = np.append(0, np.cumsum(sample.genome.coverage.exposure))
    calls = described.iloc[number].reset_index(drop=True).rename(columns={"cell_fraction": "af"})
    direction = np.sign(st.STATUS_COPIES[status] - calls["normal_copies"])
    calls = calls.assign(
        number=number,
        cell=cell,
        # A given interval keeps its own ends, which need not be those of bins.
        start=np.where(moved[:, 0], bins.start[first], calls["start"]),
        end=np.where(moved[:, 1], bins.end[after - 1], calls["end"]),
        num_bins=after - first,
        scalar=(after - first) / (exposure[after] - exposure[first]),
        sv_call_name=_NAMES[status],
        sv_call_haplotype=pd.Series(_CODES[status], dtype=object).where(dose.notna(), None),
        sv_call_name_2nd=_NAMES[second],
        sv_call_haplotype_2nd=_CODES[second],
        llr_to_ref=ratio,
        llr_to_2nd=ratio - per_carrier("own.runner_up_log_ratio", float),
        posterior=per_carrier("posterior", float),
        imputed=np.abs(ratio) < 1e-9,
        dose=dose,
        copies=calls["normal_copies"] + (dose * direction).where((direction != 0) | misjudged, 0),
    )
    calls["class"] = st.STATE_NAMES[sample.strands.ground[cell, (first + after) // 2]]
    return calls


def _named(sample: Sample, calls: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return for_every_cell(sample, calls).sort_values("number", kind="stable")[columns]


_CALL_COLUMNS = [
    "chrom", "start", "end", "sample", "cell", "class", "scalar", "num_bins", "sv_call_name", "sv_call_haplotype",
    "sv_call_name_2nd", "sv_call_haplotype_2nd", "llr_to_ref", "llr_to_2nd", "af",
    "event", "posterior", "filter", "imputed", "support", "dose", "copies",
]  # fmt: skip
"""MosaiCatcher's come first."""


def _changed_there(sample: Sample, events: Sequence[Event]) -> BoolArray:
    """Shape (events, cells): whether passing gains and losses of a cell cover most of each of `events`."""
    changes, cells = [event for event in sample.events if event.gained and event.filter == PASS], len(sample.distinct)
    carried = np.array([event.called(sample.genome.rules) for event in changes]).reshape(-1, cells)
    (first, after), changed = spans_of(changes).T, np.zeros((len(events), cells), dtype=bool)
    for at, event in enumerate(events):
        shared = np.minimum(after, event.after) - np.maximum(first, event.first)
        changed[at] = 2 * shared[shared > 0] @ carried[shared > 0] > event.after - event.first
    return changed


def posteriors_table(sample: Sample, names: Sequence[str]) -> pa.Table:
    values = []
    for event, changed in zip(sample.events, _changed_there(sample, sample.events), strict=True):
        # The cells of an event that was found later have not given up their bins.
        hidden = is_taken(event.log_ratio) | (changed & ~event.called(sample.genome.rules))
        values.append(np.where(hidden, np.nan, event.posterior)[sample.row].astype(np.float32))
    return pa.table({"event": pa.array(names, pa.string()), "posteriors": pa.array(values, pa.list_(pa.float32()))})


def subclones_table(sample: Sample, described: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, list[str]]:
    """The subclones, each after its parent, and the subclone of each of the model's rows."""
    # A piece between two breakpoints of a translocation follows another chromosome's strand,
    # and so looks inverted in a random half of the cells.
    near = described[described["kind"] == st.INVERSION].merge(sample.strands.recurrent[["chrom", "position"]])
    moved = set(near["event"][near["position"].between(near["start"] - _LONGEST_PIECE, near["end"] + _LONGEST_PIECE)])
    names = described["event"].tolist()
    usable = [
        at for at, event in enumerate(sample.events) if names[at] not in moved and _marks_a_lineage(sample, event)
    ]
    usable.sort(key=lambda at: -sample.events[at].llr)
    markers = [sample.events[at] for at in usable]
    ratios = np.array([event.log_ratio * event.has_a_say for event in markers]).reshape(-1, len(sample.distinct))
    alone = worth_alone(markers, sample.events, len(np.unique(sample.genome.coverage.bins.chromosome)))
    tree = find_subclones(ratios, np.array([event.fraction for event in markers]), alone, sample.poor, seed)
    labels = ["1"]
    for at, parent in enumerate(tree.parents[1:], 1):
        labels.append(f"{labels[parent]}.{tree.parents[: at + 1].count(parent)}")
    labels = [f"C{label}" for label in labels]
    cells = np.bincount(tree.of_cell[sample.row], minlength=len(labels))
    table = pd.DataFrame(
        {
            "sample": sample.name,
            "subclone": labels,
            "parent": [None, *(labels[parent] for parent in tree.parents[1:])],
            "cells": cells,
            "share": cells / cells.sum(),
            "support": tree.support,
            "markers": [
                ", ".join(names[at] for at in sorted(usable[m] for m in marks)) or None for marks in tree.markers
            ],
        }
    )
    order = sorted(range(len(labels)), key=lambda at: [int(part) for part in labels[at][1:].split(".")])
    return table.iloc[order], [labels[at] for at in tree.of_cell]


def _marks_a_lineage(sample: Sample, event: Event) -> bool:
    """Not if all cells may be alike here, if its carriers are the poor libraries, or if it is a known inversion."""
    carries, status = event.carries, STATUSES[event.status]
    known = sample.genome.coverage.mostly_whitelisted(event.first, event.after)
    # WC cells cannot show a homozygous inversion, nor the others two copies on one homologue: half the carriers.
    hidden = status.name == "inv_hom" or (status.kind == st.BALANCED and event.around is None)
    if hidden or (known and status.kind in (st.INVERSION, st.INVERTED_DUPLICATION)):
        return False
    return bool(event.filter == PASS and event.subclonal >= CLEAR and mostly_in(carries, ~sample.poor))


def ends_table(ends: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """From `inversion_ends` and the table of events."""
    events = described[["event", "chrom", "sample"]].iloc[ends["number"]].reset_index(drop=True)
    return events.join(ends)[["event", "side", "chrom", "start", "end", "position", "reads", "sample"]]


def complex_regions(sample: Sample, described: pd.DataFrame) -> pd.DataFrame:
    """Chains of passing events that abut and share carriers: one rearrangement, seen in pieces."""
    events, chrom = sample.events, described["chrom"].to_numpy()
    chains: list[list[int]] = []
    still_open: list[list[int]] = []
    for at, event in enumerate(events):
        if event.filter != PASS:
            continue
        still_open = [
            chain
            for chain in still_open
            if chrom[chain[-1]] == chrom[at] and event.first - events[chain[-1]].after <= _ABUTTING_BINS
        ]
        if chain := next((chain for chain in still_open if _follows(sample, events[chain[-1]], event)), None):
            chain.append(at)
        else:
            chains.append([at])
            still_open.append(chains[-1])
    pieces = [(number, at) for number, chain in enumerate(chains) if len(chain) > 1 for at in chain]
    number, rows = np.array(pieces, dtype=np.int64).reshape(-1, 2).T
    regions = described.iloc[rows].groupby(number)
    table = regions.agg({"chrom": "first", "start": "min", "end": "max", "sample": "first", "carriers": "max"})
    return table.assign(events=regions["event"].agg(", ".join), statuses=regions["status"].agg(", ".join))


def _follows(sample: Sample, earlier: Event, event: Event) -> bool:
    these, those = _carriers(sample, earlier), _carriers(sample, event)
    return event.first >= earlier.after - 1 and 2 * len(np.intersect1d(these, those)) > min(len(these), len(those))


def extra_copies(sample: Sample, described: pd.DataFrame) -> pd.DataFrame:
    """The strand of each gained copy, from which `strandseq-links` finds the chromosome that carries it."""
    rows = []
    for event, name, chrom in zip(sample.events, described["event"], described["chrom"], strict=True):
        one_more = STATUSES[event.status].copies == sample.genome.coverage.copies[event.first] + 1
        if (
            event.filter == PASS
            and one_more
            and len(event.extra_strand)
            and len(cells := _carriers(sample, event)) >= _FEWEST_TO_PLACE
        ):
            clear = cells[np.abs(event.extra_strand[cells]) > CLEAR]
            rows += [(name, chrom, cell, "W" if event.extra_strand[cell] > 0 else "C") for cell in clear]
    found = pd.DataFrame(rows, columns=["event", "chrom", "cell", "strand"]).astype({"cell": np.int64})
    return for_every_cell(sample, found)[["sample", "cell", "event", "chrom", "strand"]]


def interval_tables(sample: Sample, intervals: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The test of each interval, and the carriers of those that are significant at a false discovery rate of 5%."""
    coverage = sample.genome.coverage
    first, after = _bins_of(sample, intervals)
    stretch = np.searchsorted(coverage.edges, first, side="right") - 1
    testable = (after > first) & (stretch == np.searchsorted(coverage.edges, after - 1, side="right") - 1)
    rows = np.flatnonzero(testable)[np.argsort(stretch[testable], kind="stable")]

    rules = replace(sample.genome.rules, min_llr=_SIGNIFICANT_LLR)

    def test_stretch(number: int) -> list[Event]:
        here = Stretch(sample.genome, number)
        statuses = st.statuses_for(here.ploidy, phased=here.phased, named_only=True)
        ends = [(int(first[row]) - here.offset, int(after[row]) - here.offset) for row in rows[stretch[rows] == number]]
        tested = [accept(here, here.assess(*pair, statuses), least_llr=_SIGNIFICANT_LLR) for pair in ends]
        return [without_waves(event, sample.wavy, sample.genome.fit.residuals, rules) for event in tested]

    found = map_chunks(test_stretch, np.unique(stretch[rows]).tolist(), stage="Testing the intervals")
    events = [event for events in found for event in events]
    given = intervals[["chrom", "start", "end"]].reset_index(drop=True)
    unnamed = given["chrom"] + ":" + given["start"].astype(str) + "-" + given["end"].astype(str)
    given["name"] = np.where(intervals["name"].isin(["", "."]), unnamed, intervals["name"])
    given.loc[rows.tolist(), "chrom"] = coverage.bins.names(coverage.bins.chromosome[first[rows]])
    described = _events_table(sample, events, given["name"].iloc[rows].tolist())
    described = described.assign(p=[interval_p(event.llr) for event in events]).astype({"p": float})
    described["q"] = q_values(described["p"].to_numpy())
    significant = np.flatnonzero(described["q"] <= 0.05)
    described["filter"] = described["filter"].where(described["q"] <= 0.05, "NotSignificant")
    described[["start", "end"]] = given[["start", "end"]].to_numpy()[rows]
    kept = [events[at] for at in significant]
    calls = _named(
        sample, _calls_table(sample, kept, described.iloc[significant], calls_of(kept, rules)), _CALL_COLUMNS
    )
    measured = described[["status", "carriers", "cell_fraction", "llr", "p", "q", "filter", "num_bins"]].set_axis(rows)
    tests = given.assign(sample=sample.name).join(measured.astype({"carriers": "Int64"}))
    tests = tests.assign(
        filter=tests["filter"].fillna("Untested"), num_bins=tests["num_bins"].fillna(0).astype(np.int64)
    )
    return tests, calls.rename(columns={"event": "name"})


def _bins_of(sample: Sample, intervals: pd.DataFrame) -> tuple[IntArray, IntArray]:
    """The usable bins that are at least half inside each interval or, if there is none, those that it touches."""
    bins = sample.genome.coverage.bins
    start, end = intervals["start"].to_numpy(), intervals["end"].to_numpy()
    chromosome = bins.numbers(intervals["chrom"])
    first, after = bins.overlapping(chromosome, start, end)
    middles = pack(bins.chromosome, (bins.start + bins.end) // 2)
    low, high = np.searchsorted(middles, pack(chromosome, start)), np.searchsorted(middles, pack(chromosome, end))
    return np.where(high > low, low, first), np.where(high > low, high, after)


def event_names() -> Iterator[str]:
    return (f"SV{number}" for number in count(1))
