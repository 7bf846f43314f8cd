"""A Psi matrix joined with its read counts and its groups, ready to be read in blocks of events."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.distributions.inputs import Psi, PsiOptions, Reads
from strandline.analyses.distributions.reading.psi_groups import CellGroups, group_cells, sheet_text
from strandline.analyses.distributions.reading.psi_sources import CellColumns, PsiSource, Request, read_source
from strandline.analyses.distributions.reading.psi_values import SLACK, Values
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.formats.tables.autocorrected import warn_of_dates
from strandline.formats.tables.scales import look_like_fractions
from strandline.inputs.groups import Groups

_PERCENT_SHARE = 0.25
"""Of the values above 0, the share that must also be above 1 before a matrix is taken for percentages."""
_BLOCK_VALUES = 5_000_000


@dataclass(frozen=True)
class PsiBlock:
    events: slice
    psi: FloatArray
    """Shape (events, cells), from 0 to 1, and NaN where unmeasured."""
    reads: FloatArray | None
    too_shallow: int
    """Values that were dropped for having too few reads."""


@dataclass(frozen=True)
class PsiMatrix:
    events: list[str]
    genes: list[str] | None
    cells: list[str]
    grouping: CellGroups
    layout: str
    complete: bool
    """False if only the start of a big file was read."""
    values: Values
    reads: Values | None
    min_reads: int
    percent: bool
    absent: float

    @property
    def measured_share(self) -> float:
        deciding = self.reads if self.absent == 0 else self.values
        return 1 if deciding is None else min(1, deciding.entries / (len(self.events) * len(self.cells)))

    def block(self, events: slice) -> PsiBlock:
        """Safe to call from several threads."""
        psi = self.values.block(events, self.absent)
        if self.percent:
            psi /= 100
        np.clip(psi, 0, 1, out=psi)
        if self.reads is None:
            return PsiBlock(events, psi, None, 0)
        reads = np.ascontiguousarray(self.reads.block(events, 0)[:, : len(self.cells)])
        shallow = ~(reads >= self.min_reads) & (psi == psi)
        # An absent entry of a sparse matrix that has no reads was never a value.
        dropped = shallow & ((psi > 0) | (reads > 0)) if self.absent == 0 else shallow
        psi[shallow] = np.nan
        return PsiBlock(events, psi, reads, int(np.count_nonzero(dropped)))


def read_psi(
    psi: Psi,
    groups: Groups | None,
    reads: Reads | None,
    options: PsiOptions,
    columns: CellColumns,
    *,
    start_only: bool = False,
) -> PsiMatrix:
    """Join Psi, reads and groups by name. With `start_only`, big files are read only far enough to preview."""
    wanted = columns.wanted(options)
    found = read_source(psi, Request("psi", options, wanted, sheet_text(groups), start_only=start_only))
    values = found.values
    events, cells = list(values.events.codes), list(values.cells.codes)
    if not (events and cells):
        message = f"There are no {'cells' if events else 'events'} to analyse."
        raise InputError(message, code="no-values", source=values.source, hint="Check the step that made it.")
    percent = _is_percent(values, options.scale)
    if values.minus_one:
        message = f"{values.source}: took -1 for a missing value, {counted(values.minus_one, 'time')}."
        notify("minus-one-missing", message, count=values.minus_one)
    grouping = group_cells(found, groups, options, columns)
    counts = found.reads
    if reads is not None:
        given = read_source(reads, Request("reads", options, wanted, values.cells.codes, values, start_only))
        counts = given.values
        if given.complete:
            _check_reads(counts, events, [cells[at] for held in grouping.members.values() for at in held])
    if counts is None and options.min_reads > 1:
        raise InputError(
            "The min-reads option needs read counts.", code="no-reads", field="reads", hint="Give the reads input too."
        )
    genes = [found.genes.get(event, "") for event in events] if any(found.genes.values()) else None
    for kind, names in (("event", events), ("gene", genes or ()), ("cell", cells)):
        warn_of_dates(names, kind, values.source)
    absent = _absent_value(found, options.absent, counts is not None)
    return PsiMatrix(
        events, genes, cells, grouping, found.layout, found.complete, values, counts, options.min_reads, percent, absent
    )


def _is_percent(values: Values, scale: str) -> bool:
    """One stray 1.5 among fractions must not turn every other value into nearly zero."""
    if scale == "percent" or (entry := values.first_above_one) is None:
        return scale == "percent"
    if scale == "fraction" or values.above_one < _PERCENT_SHARE * values.positive:
        raise InputError(
            f"Psi for {entry}, but Psi lies between 0 and 1. "
            f"Of {counted(values.positive, 'value')} above 0, {values.above_one:,} exceed 1.",
            code="psi-out-of-range",
            source=values.source,
            line=entry.line,
            hint="Correct them or, if the whole matrix is in percent, set the scale option to percent.",
            field="scale",
            choices=["percent"],
        )
    if in_fractions := _parts_in_fractions(values):
        raise InputError(
            f"Psi for {entry}, yet it never exceeds 1 in {in_fractions}. "
            "The matrix seems to mix fractions with percentages or read counts.",
            code="psi-out-of-range",
            source=values.source,
            hint="Keep only Psi, on one scale. If all of it is in percent, set the scale option to percent.",
            field="scale",
            choices=["percent"],
        )
    message = f"{values.source}: took Psi for percentages and divided every value by 100, since {entry}."
    notify("percent-scale", message, count=values.above_one, level="warning")
    return True


def _parts_in_fractions(values: Values) -> str:
    """Names the cells, or else the events, that seem to be on another scale."""
    cells, events = list(values.cells.codes), list(values.events.codes)
    of_cell, positive, of_event = np.zeros(len(cells)), np.zeros(len(cells), np.int64), np.zeros(len(events))
    for part in spans(len(events), max(1, _BLOCK_VALUES // len(cells))):
        psi = values.block(part, np.nan)
        of_event[part] = np.fmax.reduce(psi, axis=1, initial=0)
        # An event that is nearly always skipped says nothing about a cell's scale.
        telling = psi[of_event[part] > 1 + SLACK]
        of_cell = np.fmax(of_cell, np.fmax.reduce(telling, axis=0, initial=0))
        positive += (telling > 0).sum(axis=0)
    for kind, names, low in (
        ("cell", cells, look_like_fractions(of_cell, positive)),
        ("event", events, look_like_fractions(of_event, np.ones(len(events), np.int64), above=0.5)),
    ):
        if low.any():
            return f"{counted(int(low.sum()), kind)}: {listing(names[at] for at in np.flatnonzero(low))}"
    return ""


def _check_reads(reads: Values, events: list[str], cells: list[str]) -> None:
    for names, needed in ((reads.cells, cells), (reads.events, events)):
        if lacking := [name for name in needed if name not in names.seen]:
            raise InputError(
                f"There are no read counts for {counted(len(lacking), names.kind)}: {listing(lacking)}.",
                code="reads-mismatch",
                source=reads.source,
                field="reads",
                hint="Give the counts of the same events and cells, under the same names.",
            )
    if not reads.above_one and (reads.block(slice(0, min(len(events), 100)), 0) % 1 > 0).any():
        raise InputError(
            "These values lie between 0 and 1, like Psi and unlike read counts.",
            code="reads-out-of-range",
            source=reads.source,
            field="reads",
            hint="Give the matrix of informative reads.",
        )


def _absent_value(found: PsiSource, absent: str, has_reads: bool) -> float:
    if not found.sparse or absent == "missing":
        return np.nan
    if absent == "auto" and not has_reads:
        raise InputError(
            "Psi is a sparse matrix, in which an absent entry could be a Psi of 0 or an unmeasured cell.",
            code="ambiguous-sparse",
            source=found.values.source,
            hint="Add a layer of read counts called reads, or set the absent option to zero or missing.",
            field="absent",
            choices=["zero", "missing"],
        )
    if absent == "auto":
        notify(
            "sparse-psi", f"{found.values.source}: an absent Psi counts as 0 where there are reads, else as missing."
        )
    return 0.0
