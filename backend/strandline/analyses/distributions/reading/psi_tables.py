"""Psi and read counts from wide and long tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.distributions.reading import psi_layout
from strandline.analyses.distributions.reading.psi_layout import PSI_NAMES, READ_NAMES, LongLayout, WideLayout
from strandline.analyses.distributions.reading.psi_rmats import from_rmats, is_rmats
from strandline.analyses.distributions.reading.psi_sources import PsiSource, Request, genes_of
from strandline.analyses.distributions.reading.psi_values import Names, Values
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.matrix import NumberBlock, number_blocks
from strandline.formats.tables.table import TextTable, read_head


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """In a frame of numbers alone, the row numbers are the names."""
    if isinstance(frame.index, pd.MultiIndex):
        return frame.reset_index()
    if frame.index.name is None and all(map(pd.api.types.is_float_dtype, frame.dtypes.iloc[:1])):
        return frame.set_axis(frame.index.astype(str), axis=0)
    return frame


def from_table(source: Source | pd.DataFrame, request: Request) -> PsiSource:
    source = _with_row_names(source) if isinstance(source, pd.DataFrame) else source
    head = read_head(source)
    if not len(head):
        raise head.error("The table has a header but no rows.", code="no-values", hint="Check the export.")
    if request.quantity == "psi" and is_rmats(head):
        return from_rmats(source, head, request)
    value_names = PSI_NAMES if request.quantity == "psi" else (*READ_NAMES, "count", "counts")
    if long := psi_layout.long_layout(head, value_names, request.wanted_columns):
        return _from_long(source, head, long, request)
    return _from_wide(source, head, psi_layout.wide_layout(head, request.wanted_columns), request)


def _number_blocks(
    source: Source | pd.DataFrame, head: TextTable, labels: list[int], numbers: list[int], request: Request
) -> Iterator[NumberBlock]:
    counts = request.quantity == "reads"
    hundred_percent = None if counts else 100 if request.options.scale == "percent" else 1
    blocks = number_blocks(
        source, head, labels, numbers, ahead=not request.start_only, hundred_percent=hundred_percent, counts=counts
    )
    return map(_filled_rows, blocks)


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
    for block in request.blocks(_number_blocks(source, head, labels, layout.values, request), found):
        rows = down.add(block.labels[0].to_pylist(), block.lines.tolist())
        if by_cell:
            values.add_grid(columns, rows, block.numbers.T, cell_lines=block.lines)
        else:
            values.add_grid(rows, columns, block.numbers, event_lines=block.lines)
        described.append(_frame(block.labels, [head.header[column] for column in layout.about_rows]))
    if by_cell:
        found.about_cells = pd.concat(described)
    else:
        found.genes = genes_of(pd.concat(described))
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


def _from_long(source: Source | pd.DataFrame, head: TextTable, layout: LongLayout, request: Request) -> PsiSource:
    values = Values(request.quantity, head.source, request.like)
    found = PsiSource(values, "one row for each event and cell")
    stores = {layout.value: values}
    if layout.reads is not None and request.quantity == "psi":
        stores[layout.reads] = found.reads = values.reads_beside()
    genes = [] if layout.gene is None else [layout.gene]
    labels = [layout.event, layout.cell, *layout.about_cells, *genes]
    about_names = [head.header[column] for column in layout.about_cells]
    described = []
    for block in request.blocks(_number_blocks(source, head, labels, list(stores), request), found):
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
