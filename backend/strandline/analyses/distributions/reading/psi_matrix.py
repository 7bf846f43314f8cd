"""A Psi matrix joined with its read counts and its groups, ready to be read in blocks of events."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import Psi, PsiOptions, Reads
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.retention import are_retained_introns
from strandline.analyses.distributions.reading.event_names import event_names
from strandline.analyses.distributions.reading.psi_groups import CellGroups, group_cells
from strandline.analyses.distributions.reading.psi_results import from_result
from strandline.analyses.distributions.reading.psi_scale import is_percent
from strandline.analyses.distributions.reading.psi_sources import CellColumns, EarlierRun, PsiSource, Request
from strandline.analyses.distributions.reading.psi_tables import from_table
from strandline.analyses.distributions.reading.psi_values import CELL_BITS, Values
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Input
from strandline.contract.notices import notify
from strandline.formats import h5ad
from strandline.formats.tables.autocorrected import warn_of_dates
from strandline.inputs.groups import Groups
from strandline.inputs.samples import sheet_text

_CELL = (1 << CELL_BITS) - 1


@dataclass(frozen=True)
class PsiBlock:
    """Some events, each with a distribution over all the cells that measured it."""

    events: slice
    measured: Distributions
    counted: Distributions
    """Also the cells that have reads but were given no Psi by `splicing`. A test that left them out would be biased."""
    leans: FloatArray | None
    too_shallow: int
    """Values that were dropped for having too few reads."""


@dataclass(frozen=True)
class PsiMatrix:
    events: list[str]
    names: list[str] | None
    genes: list[str] | None
    cells: list[str]
    grouping: CellGroups
    source: PsiSource
    reads: Values | None
    min_reads: int
    percent: bool
    absent_is_zero: bool

    @property
    def compared_earlier(self) -> EarlierRun | None:
        """The `splicing` run, if it had these same groups."""
        same = self.grouping.own_sheet and self.grouping.column == self.source.group_column
        return self.source.earlier if same else None

    def sizes(self) -> IntArray:
        """About how many cells measured each event."""
        deciding = self.reads if self.absent_is_zero else self.source.values
        return np.full(len(self.events), len(self.cells)) if deciding is None else deciding.sizes()[: len(self.events)]

    def blocks(self, most_values: int, most_events: int) -> list[slice]:
        """Runs of events of about that size, so that work follows the values and not the matrix's shape."""
        load = np.maximum(self.sizes() / most_values, 1 / most_events)
        cuts = np.flatnonzero(np.diff((np.cumsum(load) - load).astype(np.int64))) + 1
        return [slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(self.events)])]

    def testable(self) -> BoolArray:
        """For each event, whether to test it for a change. The user is told of the others."""
        retained = are_retained_introns(self.events)
        if count := int(retained.sum()):
            message = (
                f"Did not test {counted(count, 'retained intron')}: DNA or nuclear RNA in some cells would look like "
                "a change in them. The changes table of splicing allows for that."
            )
            notify("retention-not-tested", message, count=count)
        return ~retained

    def report_shallow(self, count: int) -> None:
        if count:
            message = (
                f"Took {counted(count, 'Psi value')} from fewer than {counted(self.min_reads, 'read')} for missing."
            )
            notify("too-few-reads", message, count=count)

    def block(self, events: slice) -> PsiBlock:
        """Safe to call from several threads."""
        count = events.stop - events.start
        places, psi = self.source.values.block(events)
        read_places, reads = (None, None) if self.reads is None else self.reads.block(events)
        too_shallow = 0
        if self.absent_is_zero:
            filled = read_places
            if filled is None:
                filled = ((np.arange(count) << CELL_BITS)[:, None] + np.arange(len(self.cells))).ravel()
            filled = filled[filled & _CELL < len(self.cells)]
            too_shallow = int(np.count_nonzero(psi > 0))
            places, psi = filled, _values_at(filled, places, psi)
            too_shallow -= int(np.count_nonzero(psi > 0))
        kept = psi == psi
        if reads is not None and read_places is not None:
            reads = _values_at(places, read_places, reads)
            # An isoform of two junctions counts each read as a half, and half a read must not pass for none.
            shallow = kept & ~(reads >= self.min_reads - 0.5)
            kept, too_shallow = kept & ~shallow, too_shallow + int(np.count_nonzero(shallow))
        psi = np.clip(psi / 100 if self.percent else psi, 0, 1, out=psi)
        starts = np.searchsorted(places, np.arange(count + 1) << CELL_BITS)
        every = Distributions(psi, starts, (places & _CELL).astype(np.int32), reads)
        measured = with_reads = every.only(kept)
        if self.source.withheld is not None:
            measured = every.only(kept & (_values_at(places, *self.source.withheld.block(events)) == 0))
        leans = None if self.source.leans is None else self.source.leans[events]
        return PsiBlock(events, measured, with_reads, leans, too_shallow)


def _values_at(wanted: IntArray, places: IntArray, values: FloatArray) -> FloatArray:
    """0 where there is none. Both lists of places are sorted."""
    if np.array_equal(wanted, places):
        return values
    at = np.searchsorted(places, wanted)
    found: FloatArray = np.append(values, values.dtype.type(0))[np.where(np.append(places, -1)[at] == wanted, at, -1)]
    return found


def _read_source(handle: Input, request: Request) -> PsiSource:
    if handle.result is not None:
        return from_result(handle.result, request)
    if isinstance(handle.loaded, pd.DataFrame) or (handle.files and not h5ad.is_h5ad(handle.file)):
        return from_table(handle.file if handle.files else handle.loaded, request)
    # SciPy's sparse matrices take a tenth of a small run's time to import.
    from strandline.analyses.distributions.reading.psi_annotated import from_annotated

    if not handle.files:
        return from_annotated(h5ad.Annotated.of(handle.loaded), request)
    with h5ad.open_h5ad(handle.file) as data:
        return from_annotated(data, request)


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
    found = _read_source(psi, Request("psi", options, wanted, sheet_text(groups), start_only=start_only))
    values = found.values
    events, cells = list(values.events.codes), list(values.cells.codes)
    if not (events and cells):
        message = f"There are no {'cells' if events else 'events'} to analyse."
        raise InputError(message, code="no-values", source=values.source, hint="Check the step that made it.")
    percent = is_percent(values, options.scale)
    if values.minus_one:
        message = f"{values.source}: took -1 for a missing value, {counted(values.minus_one, 'time')}."
        notify("minus-one-missing", message, count=values.minus_one)
    grouping = group_cells(found, groups, options, columns)
    counts = found.reads
    if reads is not None:
        given = _read_source(reads, Request("reads", options, wanted, values.cells.codes, values, start_only))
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
    titles = event_names(events, found.names, found.genes)
    zeros = _absent_is_zero(found, options.absent, counts is not None)
    return PsiMatrix(events, titles, genes, cells, grouping, found, counts, options.min_reads, percent, zeros)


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
    if not reads.above_one and (reads.block(slice(0, 100))[1] % 1 > 0).any():
        raise InputError(
            "These values lie between 0 and 1, like Psi and unlike read counts.",
            code="reads-out-of-range",
            source=reads.source,
            field="reads",
            hint="Give the matrix of informative reads.",
        )


def _absent_is_zero(found: PsiSource, absent: str, has_reads: bool) -> bool:
    if not found.sparse or absent == "missing":
        return False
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
    return True
