"""Chosen columns of a table with a header, as numbers or text, a block of rows at a time.

A table as a program writes it is parsed by the scanner or by Arrow, and any other row by row. Callers cannot tell.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import TextBlock, parse_plain
from strandline.formats.tables.counts import CountCheck
from strandline.formats.tables.table import TextTable, cleaned, stream_table
from strandline.formats.tables.tidy import is_plain, start_data_rows, tidy_blocks

NUMBER = pa.float64()
"""NaN where missing. Positions and counts too are read so, because R writes 100000 as 1e+05."""
TEXT = pa.large_string()
NAME = pa.dictionary(pa.int32(), pa.string())
"""Text with few distinct values, such as chromosomes."""

_LARGEST_WHOLE = 2**53


@dataclass(frozen=True)
class Block:
    """At least one row. Columns are addressed by their number in the file; text is stripped."""

    head: TextTable
    columns: Mapping[int, pa.Array]
    lines: IntArray

    def __len__(self) -> int:
        return len(self.lines)

    def numbers(self, columns: int | Sequence[int]) -> FloatArray:
        """Shape (rows,) for one column, read-only, and (rows, columns) for a list of them."""
        if isinstance(columns, Sequence):
            return np.array([self.numbers(column) for column in columns]).T
        return np.asarray(self.columns[columns])

    def whole_numbers(self, column: int, *, code: str, hint: str, missing: int | None = None) -> IntArray:
        """A column of numbers as int64. An absent one is refused unless `missing` stands in for it."""
        values = self.numbers(column)
        if missing is not None:
            values = np.nan_to_num(values, nan=missing)
        wrong = (values != np.floor(values)) | (np.abs(values) > _LARGEST_WHOLE)
        message = f"in column {clipped(self.head.header[column])!r} is not a whole number."
        self.refuse(wrong, message, code=code, hint=hint, quoting=column)
        return values.astype(np.int64)

    def refuse(self, wrong: BoolArray, message: str, *, code: str, hint: str, quoting: int | None = None) -> None:
        """Raise at the first row that has a true value in `wrong`, with its cell of column `quoting` said first."""
        if not wrong.any():
            return
        row = int(np.argwhere(wrong)[0, 0])
        if quoting is not None:
            cell = self.columns[quoting][row].as_py()
            text = cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:.15g}"
            message = f"{clipped(text)!r} {message}"
        raise self.error(row, message, code=code, hint=hint)

    def error(self, row: int, message: str, *, code: str, hint: str | None = None) -> InputError:
        return InputError(message, code=code, source=self.head.source, line=int(self.lines[row]), hint=hint)


def read_columns(
    source: Source | pd.DataFrame, head: TextTable, types: Mapping[int, pa.DataType], *, counts: Sequence[int] = ()
) -> Iterator[Block]:
    """The rows of a table, in blocks that depend on the file alone. A table without rows gives none.

    Parameters
    ----------
    head
        From `read_head`, whose columns are those of the file. (`read_table` leaves out empty ones.)
    types
        `NUMBER`, `TEXT` or `NAME` for each column that is wanted.
    counts
        The columns that count reads, where ``1.250`` is asked about.
    """
    check, line = CountCheck(source, counts), 0
    if isinstance(source, Source) and len(head):
        parse = check.before(partial(_parsed, head, types))
        if (left := (yield from tidy_blocks(source, head.dialect, head.header_line + 1, parse))) is None:
            return
        line = left
    for table in stream_table(source, from_line=line):
        if table.header != head.header:
            raise ValueError("The head was not read with read_head.")
        if len(table):
            check.table(table)
            yield _converted(head, types, table)


def _converted(head: TextTable, types: Mapping[int, pa.DataType], table: TextTable) -> Block:
    columns = {column: _as_text(table.arrow(column), kind) for column, kind in types.items() if kind != NUMBER}
    if numeric := [column for column, kind in types.items() if kind == NUMBER]:
        # Read together, the columns show each other what a comma means.
        columns |= zip(numeric, map(pa.array, table.numbers(numeric).T), strict=True)
    return Block(head, columns, table.lines)


def _as_text(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    return cells.cast(pa.string()).dictionary_encode() if kind == NAME else cells


def _parsed(head: TextTable, types: Mapping[int, pa.DataType], block: TextBlock, separator: str) -> Block | None:
    if not is_plain(block.text):
        return None
    # The first column is always read, since it shows which lines are not data.
    kinds = {0: TEXT, **types}
    try:
        table = parse_plain(
            block.text, {str(at): kinds.get(at) for at in range(len(head.header))}, separator, gaps=True
        )
    except pa.ArrowInvalid:
        return None
    columns = {at: _finished(table[str(at)]) for at in kinds}
    if len(table) != block.line_count or any(column is None for column in columns.values()):
        return None
    first = columns[0].dictionary if kinds[0] == NAME else columns[0]
    if np.isnan(first).any() if kinds[0] == NUMBER else not start_data_rows(first, head.header[0]):
        return None
    return Block(head, {at: columns[at] for at in types}, block.first_line + np.arange(len(table)))


def _finished(parsed: pa.ChunkedArray) -> pa.Array:
    """A column as the row-by-row reader gives it, or None for one that it refuses."""
    column = parsed.chunk(0) if parsed.num_chunks == 1 else parsed.combine_chunks()
    if column.type == NUMBER:
        column = column.fill_null(np.nan) if column.null_count else column
        return None if np.isinf(column).any() else column
    if column.type == TEXT:
        return cleaned(column)
    names = cleaned(column.dictionary)
    return column if names.equals(column.dictionary) else pc.take(names, column.indices).dictionary_encode()
