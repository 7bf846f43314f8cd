"""The one reader of tables that people type or save: delimited text, workbooks and data frames.

Every cell is read as text, so ``007`` and ``NA`` stay what they are until a caller asks for numbers.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, dropwhile, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables import workbook as spreadsheet
from strandline.formats.tables.columns import TextBlock
from strandline.formats.tables.layout import find_layout, is_comment
from strandline.formats.tables.numbers import NotANumberError, parse_numbers, parse_percentages
from strandline.formats.tables.rows import all_rows, data_rows, first_rows
from strandline.formats.tables.tidy import split_cells, start_data_rows, tidy_blocks

BLOCK_CELLS = 1_000_000
_HEAD_ROWS = 100


def name_key(name: str) -> str:
    """What is left of a column name when case, spaces and punctuation are ignored."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class TextTable:
    """Stripped text cells under a header whose names may repeat or be empty. Columns are addressed by number."""

    source: str
    header: list[str]
    header_line: int
    """0 if the table has no header."""
    lines: IntArray
    """Each row's line in the file, for messages."""
    cells: pa.Array
    """Row after row."""
    dialect: str
    """The separator's name, ``workbook`` or ``data frame``."""
    row_names: bool = False
    """The first column holds R's row names."""

    def __len__(self) -> int:
        return len(self.lines)

    def matches(self, *names: str) -> list[int]:
        """The columns called by any of `names`, ignoring case, spaces and punctuation."""
        keys = {name_key(name) for name in names}
        return [column for column, name in enumerate(self.header) if name_key(name) in keys]

    def find(self, *names: str) -> int | None:
        """The column called by the first of `names` that occurs. Two columns of that name are an error."""
        for name in names:
            exact = [column for column, known in enumerate(self.header) if known == name]
            if len(found := exact or self.matches(name)) > 1:
                raise self.error(
                    f"{len(found)} columns are called {clipped(name)!r}.",
                    code="repeated-column",
                    hint="Rename or remove all but one.",
                )
            if found:
                return found[0]
        return None

    def require(self, *names: str, field: str | None = None) -> int:
        """Like `find`, but the column must exist. `field` is the parameter that named it."""
        if (column := self.find(*names)) is None:
            raise self.error(
                f"There is no column {clipped(names[0])!r}.",
                code="missing-column",
                hint=f"The columns are {listing(filter(None, self.header), 12)}.",
                field=field,
                choices=[name for name in self.header[:200] if name] if field else (),
            )
        return column

    def arrow(self, columns: int | Sequence[int]) -> pa.Array:
        """The cells of one column, or of several row after row."""
        starts = np.arange(len(self))[:, None] * len(self.header)
        return self.cells.take((starts + np.atleast_1d(np.asarray(columns, dtype=np.int64))).ravel())

    def text(self, columns: int | Sequence[int]) -> TextArray:
        """Shape (rows,) for one column and (rows, columns) for a list of them."""
        # Equal cells share one Python string, which matters at a million rows.
        coded = self.arrow(columns).dictionary_encode()
        text: TextArray = coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()]
        return text.reshape(len(self), *np.shape(columns))

    def numbers(self, columns: int | Sequence[int], *, hundred_percent: float | None = None) -> FloatArray:
        """Like `text`, as float64 with NaN for missing. Decimal commas are understood.

        Percent signs are too, if `hundred_percent` says which number ``100%`` stands for.
        """
        cells = self.arrow(columns)
        try:
            if hundred_percent and pc.any(pc.ends_with(cells, "%")).as_py():
                return parse_percentages(cells, int(np.size(columns)), hundred_percent).reshape(-1, *np.shape(columns))
            return parse_numbers(cells).reshape(len(self), *np.shape(columns))
        except NotANumberError as fault:
            raise self.not_a_number(fault, columns) from None

    def not_a_number(self, fault: NotANumberError, columns: int | Sequence[int]) -> InputError:
        row, at = divmod(fault.index, np.size(columns))
        column = int(np.atleast_1d(columns)[at])
        name = repr(clipped(self.header[column])) if self.header[column] else column + 1
        text = clipped(self.arrow(column)[row].as_py())
        return self.error(f"{text!r} in column {name} {fault.reason}.", code=fault.code, row=row, hint=fault.hint)

    def take(self, rows: IntArray) -> "TextTable":
        width = len(self.header)
        kept = (np.asarray(rows, dtype=np.int64)[:, None] * width + np.arange(width)).ravel()
        return replace(self, lines=self.lines[rows], cells=self.cells.take(kept))

    def under_first_row(self) -> "TextTable":
        """For a table that was read without a header and turns out to have one, perhaps again further down."""
        rows = self.text(range(len(self.header)))
        body = self.take(np.flatnonzero((rows != rows[0]).any(axis=1)))
        return replace(body, header=list(rows[0]), header_line=int(self.lines[0]))

    def error(
        self,
        message: str,
        *,
        code: str,
        row: int | None = None,
        hint: str | None = None,
        field: str | None = None,
        choices: Sequence[str] = (),
    ) -> InputError:
        """An error at a row's line or, without a row, at the header."""
        line = (self.header_line or None) if row is None else int(self.lines[row])
        return InputError(message, code=code, source=self.source, line=line, hint=hint, field=field, choices=choices)


def read_table(
    source: Source | pd.DataFrame, *, header: bool = True, skip_lines: int = 0, max_rows: int | None = None
) -> TextTable:
    """Read a whole table, or its first `max_rows`. Columns with no name and no content are left out.

    `skip_lines` are leading lines that belong to the format and not to the table.
    """
    blocks = list(stream_table(source, header=header, skip_lines=skip_lines, max_rows=max_rows))
    table = replace(
        blocks[0],
        lines=np.concatenate([block.lines for block in blocks]),
        cells=pa.concat_arrays([block.cells for block in blocks]),
    )
    kept = [
        column
        for column, name in enumerate(table.header)
        if name or pc.any(pc.not_equal(table.arrow(column), "")).as_py()
    ]
    if len(kept) == len(table.header):
        return table
    return replace(table, header=[table.header[column] for column in kept], cells=table.arrow(kept))


def read_head(source: Source | pd.DataFrame) -> TextTable:
    """The header and the first rows, with every column of the file, from which a caller tells what each is."""
    rows = _HEAD_ROWS if isinstance(source, Source) else max(3, min(_HEAD_ROWS, 100_000 // (source.shape[1] + 1)))
    return next(stream_table(source, max_rows=rows))


def made_table(frame: pd.DataFrame, source: str, lines: IntArray) -> TextTable:
    """Columns that came from a file of another format, each row from one of its `lines`."""
    return replace(_from_frame(frame), source=source, lines=lines, header_line=0)


def stream_table(
    source: Source | pd.DataFrame,
    *,
    header: bool = True,
    skip_lines: int = 0,
    max_rows: int | None = None,
    from_line: int = 0,
) -> Iterator[TextTable]:
    """Like `read_table`, in blocks of about a million cells. There is always at least one block.

    The rows of a file that stand above `from_line` are passed over.
    """
    if isinstance(source, pd.DataFrame):
        yield _from_frame(source.iloc[:max_rows])
        return
    name, dialect, rows = all_rows(source, skip_lines)
    sample = first_rows(rows)
    if all(is_comment(fields) for _, fields in sample):
        raise InputError("There is no table in this file.", code="empty-file", source=name, hint="Check the export.")
    layout = find_layout(sample, header=header)
    if layout.titles:
        message = f"{name}: skipped {counted(layout.titles, 'line')} above the table."
        notify("title-lines", message, count=layout.titles)
    table = partial(TextTable, name, layout.header, layout.header_line, dialect=dialect, row_names=layout.row_names)
    width = len(layout.header)

    def split(block: TextBlock, separator: str) -> TextTable | None:
        cells = split_cells(block, separator, width)
        if cells is None or not start_data_rows(cells[::width], layout.header[0]):
            return None
        return table(block.first_line + np.arange(len(cells) // width), _unguarded(cells))

    start = max(from_line, layout.first_line)
    left = start if max_rows is not None else (yield from tidy_blocks(source, dialect, start, split))
    if left is None:
        return
    later = chain((row for row in sample if row[0] >= layout.first_line), rows)
    data = islice(dropwhile(lambda row: row[0] < left, data_rows(later, layout, name)), max_rows)
    size, any_block = max(1, BLOCK_CELLS // width), left > start
    while (block := list(islice(data, size))) or not any_block:
        cells = pa.array([field for _, fields in block for field in fields], pa.large_string())
        yield table(np.array([line for line, _ in block], dtype=np.int64), cleaned(cells))
        any_block = True


def cleaned(cells: pa.Array) -> pa.Array:
    return _unguarded(pc.utf8_trim_whitespace(cells))


def _unguarded(cells: pa.Array) -> pa.Array:
    """Remove the apostrophe that keeps a spreadsheet from running a cell."""
    if pc.any(pc.starts_with(cells, "'")).as_py():
        return pc.replace_substring_regex(cells, r"^'([-+=@])", r"\1")
    return cells


def _from_frame(frame: pd.DataFrame) -> TextTable:
    """An index that is not just the row numbers becomes the first column."""
    indexed = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    header = [str(name).strip() for name in frame.columns]
    values = frame.to_numpy(dtype=object)
    if indexed:
        header.insert(0, str(frame.index.name or ""))
        values = np.column_stack([frame.index.to_numpy(dtype=object), values])
    flat = values.ravel()
    flat = np.where(pd.isna(flat), "", flat)
    text = [value if type(value) is str else spreadsheet.cell_text(value) for value in flat.tolist()]
    cells = cleaned(pa.array(text, pa.large_string()))
    return TextTable("the data frame", header, 1, np.arange(len(frame)) + 2, cells, "data frame")
