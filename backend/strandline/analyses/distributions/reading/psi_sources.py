"""Psi and read counts from tables, AnnData and earlier results, each brought into one shape."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.distributions.inputs import PsiOptions
from strandline.analyses.distributions.reading import psi_layout
from strandline.analyses.distributions.reading.psi_layout import (
    GENE_NAMES,
    PSI_NAMES,
    READ_NAMES,
    LongLayout,
    WideLayout,
)
from strandline.analyses.distributions.reading.psi_values import Names, Quantity, Values
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Input, Source
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.formats import h5ad
from strandline.formats.tables.matrix import NumberBlock, number_blocks
from strandline.formats.tables.table import TextTable, name_key, read_head
from strandline.inputs.sheet_table import filtered_columns
from strandline.results.result import Result

_BLOCK_VALUES = 4_000_000

Block = TypeVar("Block")


@dataclass
class PsiSource:
    """What one source holds."""

    values: Values
    layout: str
    """In words, for the user."""
    reads: Values | None = None
    genes: dict[str, str] = field(default_factory=dict)
    about_cells: pd.DataFrame | None = None
    """Columns that describe the cells, indexed by their names."""
    sparse: bool = False
    complete: bool = True


@dataclass(frozen=True)
class CellColumns:
    """What an analysis wants to know about the cells."""

    group_by: str | None = None
    others: Sequence[str] = ()
    """More columns that its options name."""

    def wanted(self, options: PsiOptions) -> list[str]:
        return [name for name in (self.group_by, *self.others, *filtered_columns(options.sheet.keep)) if name]


@dataclass(frozen=True)
class Request:
    quantity: Quantity
    options: PsiOptions
    wanted_columns: list[str]
    known_cells: Collection[str]
    """Names that show which way round a table lies."""
    like: Values | None = None
    start_only: bool = False

    def number_blocks(
        self, source: Source | pd.DataFrame, head: TextTable, labels: list[int], numbers: list[int], found: PsiSource
    ) -> Iterator[NumberBlock]:
        hundred_percent = None if self.quantity == "reads" else 100 if self.options.scale == "percent" else 1
        blocks = number_blocks(
            source,
            head,
            labels,
            numbers,
            ahead=not self.start_only,
            hundred_percent=hundred_percent,
            counts=self.quantity == "reads",
        )
        return map(_filled_rows, self.blocks(blocks, found))

    def blocks(self, blocks: Iterable[Block], found: PsiSource) -> Iterator[Block]:
        for number, block in enumerate(blocks):
            if self.start_only and number:
                found.complete = False
                return
            yield block


def read_source(handle: Input, request: Request) -> PsiSource:
    if handle.result is not None:
        return _from_result(handle.result, request)
    if isinstance(handle.loaded, pd.DataFrame):
        return _from_table(_with_row_names(handle.loaded), request)
    if handle.loaded is not None:
        return _from_annotated(h5ad.Annotated.of(handle.loaded), request)
    if h5ad.is_h5ad(handle.file):
        with h5ad.open_h5ad(handle.file) as data:
            return _from_annotated(data, request)
    return _from_table(handle.file, request)


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """In a frame of numbers alone, the row numbers are the names."""
    if isinstance(frame.index, pd.MultiIndex):
        return frame.reset_index()
    if frame.index.name is None and all(map(pd.api.types.is_float_dtype, frame.dtypes.iloc[:1])):
        return frame.set_axis(frame.index.astype(str), axis=0)
    return frame


def _from_table(source: Source | pd.DataFrame, request: Request) -> PsiSource:
    head = read_head(source)
    if not len(head):
        raise head.error("The table has a header but no rows.", code="no-values", hint="Check the export.")
    value_names = PSI_NAMES if request.quantity == "psi" else (*READ_NAMES, "count", "counts")
    if long := psi_layout.long_layout(head, value_names, request.wanted_columns):
        return _from_long(source, head, long, request)
    return _from_wide(source, head, psi_layout.wide_layout(head, request.wanted_columns), request)


def _filled_rows(block: NumberBlock) -> NumberBlock:
    """Spreadsheets leave rows that hold nothing but separators."""
    blank = np.asarray(pc.equal(block.labels[0], ""))
    if blank.any():
        kept = ~(blank & np.isnan(block.numbers).all(axis=1))
        return NumberBlock([column.filter(kept) for column in block.labels], block.numbers[kept], block.lines[kept])
    return block


def _from_wide(source: Source | pd.DataFrame, head: TextTable, layout: WideLayout, request: Request) -> PsiSource:
    psi_layout.refuse_shifted_header(head, layout, request.known_cells)
    by_cell = _cells_are_rows(source, head, layout, request)
    values = Values(request.quantity, head.source, request.like)
    found = PsiSource(
        values, f"{'cells' if by_cell else 'events'} in rows, {'events' if by_cell else 'cells'} in columns"
    )
    down, across = (values.cells, values.events) if by_cell else (values.events, values.cells)
    columns = across.add([head.header[column] for column in layout.values], [head.header_line] * len(layout.values))
    labels = [layout.name, *layout.about_rows]
    described = []
    for block in request.number_blocks(source, head, labels, layout.values, found):
        rows = down.add(block.labels[0].to_pylist(), block.lines.tolist())
        if by_cell:
            values.add_grid(columns, rows, block.numbers.T, cell_lines=block.lines)
        else:
            values.add_grid(rows, columns, block.numbers, event_lines=block.lines)
        described.append(_frame(block.labels, [head.header[column] for column in layout.about_rows]))
    if by_cell:
        found.about_cells = pd.concat(described)
    else:
        found.genes = _genes(pd.concat(described))
    return found


def _cells_are_rows(source: Source | pd.DataFrame, head: TextTable, layout: WideLayout, request: Request) -> bool:
    chosen = request.options.cells_in
    if chosen != "auto" and request.quantity == "psi":
        return chosen == "rows"
    try:
        suffix = source.suffix if isinstance(source, Source) else ""
        by_cell, reason = psi_layout.cells_are_rows(head, layout, request.known_cells, suffix)
    except InputError:
        if chosen == "auto":
            raise
        return chosen == "rows"
    if request.quantity == "psi":
        notify("orientation", f"{head.source}: took the {'rows' if by_cell else 'columns'} for cells, since {reason}.")
    return by_cell


def _frame(labels: Sequence[pa.Array], names: Sequence[str]) -> pd.DataFrame:
    """The first array is the index."""
    index, *columns = (column.to_numpy(zero_copy_only=False) for column in labels)
    return pd.DataFrame(dict(enumerate(columns)), index=index, dtype=object).set_axis(list(names), axis=1)


def _genes(about_events: pd.DataFrame) -> dict[str, str]:
    keys = [name_key(str(name)) for name in about_events.columns]
    for key in map(name_key, GENE_NAMES):
        if key in keys:
            genes = about_events.iloc[:, keys.index(key)].dropna()
            return dict(zip(map(str, genes.index), map(str, genes), strict=True))
    return {}


def _from_long(source: Source | pd.DataFrame, head: TextTable, layout: LongLayout, request: Request) -> PsiSource:
    values = Values(request.quantity, head.source, request.like)
    found = PsiSource(values, "one row for each event and cell")
    stores = {layout.value: values}
    if layout.reads is not None and request.quantity == "psi":
        stores[layout.reads] = found.reads = values.reads_beside()
    values.may_repeat = True
    genes = [] if layout.gene is None else [layout.gene]
    labels = [layout.event, layout.cell, *layout.about_cells, *genes]
    about_names = [head.header[column] for column in layout.about_cells]
    described = []
    for block in request.number_blocks(source, head, labels, list(stores), found):
        events, first_rows = _coded(block.labels[0], values.events, block.lines)
        cells, _ = _coded(block.labels[1], values.cells, block.lines)
        for column, store in enumerate(stores.values()):
            store.add_entries(events, cells, block.numbers[:, column], block.lines)
        described.append(_distinct(block.labels[1 : 2 + len(about_names)]))
        if genes:
            pairs = (block.labels[at].take(first_rows).to_pylist() for at in (0, -1))
            found.genes.update(zip(*pairs, strict=True))
    found.about_cells = _frame(_distinct(pa.concat_tables(described).columns).columns, about_names)
    if len(torn := found.about_cells.index[found.about_cells.index.duplicated()]):
        raise head.error(
            f"The rows of the cell {clipped(torn[0])!r} disagree in {listing(map(repr, about_names))}.",
            code="repeated-id",
            hint="Give each cell one group, and cells of different groups different names.",
        )
    return found


def _coded(column: pa.Array, names: Names, lines: IntArray) -> tuple[IntArray, IntArray]:
    """Each row's code, and the first row of each name."""
    coded = column.dictionary_encode()
    indices = coded.indices.to_numpy()
    first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(indices), prepend=-1))
    return names.add(coded.dictionary.to_pylist(), lines[first_rows].tolist(), once=False)[indices], first_rows


def _distinct(columns: Sequence[pa.Array]) -> pa.Table:
    """The distinct rows, in order of first appearance."""
    keys = [str(at) for at in range(len(columns))]
    table = pa.table([*columns, np.arange(len(columns[0]))], names=[*keys, "row"])
    return table.group_by(keys, use_threads=False).aggregate([("row", "min")]).sort_by("row_min").select(keys)


def _from_annotated(data: h5ad.Annotated, request: Request) -> PsiSource:
    options = request.options
    reads_layer = _layer(data, options.reads_layer, READ_NAMES, "reads_layer")
    layer = _layer(data, options.layer, PSI_NAMES, "layer") if request.quantity == "psi" else reads_layer
    layer = layer or _layer(data, h5ad.MAIN, (), "layer" if request.quantity == "psi" else "reads_layer") or ""
    values = Values(request.quantity, data.name, like=request.like)
    found = PsiSource(values, f"AnnData, Psi in {layer}", genes=_genes(data.var), about_cells=data.obs)
    found.sparse = hasattr(data.matrices[layer], "format")
    events = values.events.add([str(name).strip() for name in data.var.index])
    cells = values.cells.add([str(name).strip() for name in data.obs.index])
    stores = {layer: values}
    if request.quantity == "psi" and len(data.matrices) > 1 and options.layer is None:
        notify("layer", f"{data.name}: read Psi from {layer}; it has {listing(data.matrices, 12)}.")
    if request.quantity == "psi" and reads_layer not in (None, layer):
        stores[str(reads_layer)] = found.reads = values.reads_beside()
    for name, store in stores.items():
        _add_matrix(data.matrices[name], store, events, cells, request, found)
    return found


def _layer(data: h5ad.Annotated, chosen: str | None, names: Sequence[str], field: str) -> str | None:
    if chosen is None:
        return next((layer for name in names for layer in data.matrices if name_key(layer) == name_key(name)), None)
    if chosen not in data.matrices:
        raise InputError(
            f"There is no layer {clipped(chosen)!r}.",
            code="missing-layer",
            source=data.name,
            hint=f"Name one of {listing(data.matrices, 12)} with the {field.replace('_', '-')} option.",
            field=field,
            choices=list(data.matrices),
        )
    return chosen


def _add_matrix(
    matrix: Any, store: Values, events: IntArray, cells: IntArray, request: Request, found: PsiSource
) -> None:
    """Cells are its rows. It is sliced along the axis that it is stored by."""
    if np.dtype(matrix.dtype).kind not in "fiub":
        raise InputError("The matrix does not hold numbers.", code="no-values", source=store.source, hint="Convert it.")
    stored = getattr(matrix, "format", "dense")
    by_event = stored == "csc"
    length, width = (len(events), len(cells)) if by_event else (len(cells), len(events))
    # A slice of a sparse matrix holds far fewer values than its shape.
    size = max(1, _BLOCK_VALUES * (1 if stored == "dense" else 4) // max(width, 1))
    for part in request.blocks(spans(length, size), found):
        block = matrix[:, part] if by_event else matrix[part]
        its_events, its_cells = (events[part], cells) if by_event else (events, cells[part])
        if stored == "dense":
            store.add_grid(its_events, its_cells, np.asarray(block, dtype=np.result_type(block.dtype, np.float32)).T)
        else:
            entries = _checked(block, store.source).tocsc().tocoo()
            store.add_entries(its_events[entries.col], its_cells[entries.row], entries.data)


def _checked(sparse: Any, source: str) -> Any:
    """SciPy trusts a matrix's indices, and would write outside its arrays for a damaged one."""
    try:
        sparse.check_format(full_check=True)
    except ValueError:
        message = "A sparse matrix has entries outside its shape."
        raise InputError(message, code="unreadable-h5ad", source=source, hint="Write the file again.") from None
    return sparse


def _from_result(result: Result, request: Request) -> PsiSource:
    samples, groups = result.details["samples"], result.details.get("groups")
    values = Values("psi", "the splicing result")
    reads = values.reads_beside()
    found = PsiSource(values, "a splicing result, with its reads", reads)
    cells = values.cells.add(samples)
    if groups:
        ordered = pd.Categorical([group or None for group in groups], result.details["group_order"], ordered=True)
        found.about_cells = pd.DataFrame({"group": ordered}, index=samples)
    blocks = result.blocks("psi", ["event", "gene", "psi", "reads"], max(1, _BLOCK_VALUES // len(samples)))
    for block in request.blocks(blocks, found):
        names = block["event"].to_pylist()
        events = values.events.add(names)
        found.genes.update(zip(names, block["gene"].fill_null("").to_pylist(), strict=True))
        for store in (values, reads):
            grid = block[store.quantity].flatten().to_numpy(zero_copy_only=False).astype(np.float32, copy=False)
            store.add_grid(events, cells, grid.reshape(len(events), len(cells)))
    return found
