"""The one reader of tables that people type or save: delimited text, workbooks and data frames.

Every cell is read as text, so ``007`` and ``NA`` stay what they are until a caller asks for numbers.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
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
from strandline.formats import spreadsheet
from strandline.formats.numbers import NotANumberError, parse_numbers
from strandline.formats.plain_rows import SEPARATORS, plain_rows
from strandline.formats.table_layout import (
    Layout,
    Row,
    Separator,
    choose_separator,
    find_layout,
    is_blank,
    is_comment,
    split_lines,
)
from strandline.formats.text import read_lines

BLOCK_CELLS = 1_000_000
_SAMPLE_ROWS = 200
_LARGE_BYTES = 200_000
TOTALS = frozenset(
    form(word) + end
    for word in ("total", "totals", "grand total", "sum", "mean", "average")
    for form in (str, str.upper, str.title, str.capitalize)
    for end in ("", ":")
)
_SAMPLE_CHARACTERS = 4_000_000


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

    def numbers(self, columns: int | Sequence[int]) -> FloatArray:
        """Like `text`, as float64 with NaN for missing. Decimal commas are understood."""
        cells = self.arrow(columns)
        try:
            return parse_numbers(cells).reshape(len(self), *np.shape(columns))
        except NotANumberError as fault:
            row, at = divmod(fault.index, np.size(columns))
            column = int(np.atleast_1d(columns)[at])
            name = repr(clipped(self.header[column])) if self.header[column] else column + 1
            place = f"{clipped(cells[fault.index].as_py())!r} in column {name}"
            if fault.ambiguous:
                raise self.error(
                    f"{place} could have a decimal mark or a thousands separator.",
                    code="ambiguous-number",
                    row=row,
                    hint="Write numbers with a decimal point and no thousands separators.",
                ) from None
            raise self.error(
                f"{place} is not a number.",
                code="not-a-number",
                row=row,
                hint="Write the number alone, or leave the cell empty if it is unknown.",
            ) from None

    def take(self, rows: IntArray) -> "TextTable":
        width = len(self.header)
        kept = (np.asarray(rows, dtype=np.int64)[:, None] * width + np.arange(width)).ravel()
        return replace(self, lines=self.lines[rows], cells=self.cells.take(kept))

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
    source: Source | pd.DataFrame,
    *,
    header: bool | None = True,
    separator: Separator | None = None,
    skip_lines: int = 0,
    max_rows: int | None = None,
) -> TextTable:
    """Read a whole table, or its first `max_rows`. Columns with no name and no content are left out.

    Parameters
    ----------
    header
        Whether the table has one; None to take a first row of words above numbers for it.
    separator
        Found from the first lines unless the format fixes it.
    skip_lines
        Leading lines that belong to the format and not to the table.
    """
    blocks = list(stream_table(source, header=header, separator=separator, skip_lines=skip_lines, max_rows=max_rows))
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


def stream_table(
    source: Source | pd.DataFrame,
    *,
    header: bool | None = True,
    separator: Separator | None = None,
    skip_lines: int = 0,
    max_rows: int | None = None,
) -> Iterator[TextTable]:
    """Like `read_table`, in blocks of about a million cells. There is always at least one block."""
    if isinstance(source, pd.DataFrame):
        yield _from_frame(source.iloc[:max_rows])
        return
    dialect, rows = _rows(source, separator, skip_lines)
    sample = _first_rows(rows)
    if all(is_comment(fields) for _, fields in sample):
        raise InputError(
            "There is no table in this file.", code="empty-file", source=source.name, hint="Check the export."
        )
    layout = find_layout(sample, header=header)
    if layout.titles:
        message = f"{source.name}: skipped {counted(layout.titles, 'line')} above the table."
        notify("title-lines", message, count=layout.titles)
    table = partial(
        TextTable, source.name, layout.header, layout.header_line, dialect=dialect, row_names=layout.row_names
    )
    done = 0
    if max_rows is None and dialect in SEPARATORS and source.path.stat().st_size > _LARGE_BYTES:
        for plain in plain_rows(source, layout, dialect, TOTALS):
            if plain is None:
                break
            yield table(plain[0], _unguarded(plain[1]))
            done = plain[0][-1]
        else:
            return
    later = _without_totals(chain((row for row in sample if row[0] >= layout.first_line), rows), source.name)
    data = islice(dropwhile(lambda row: row[0] <= done, _data_rows(later, layout, source.name)), max_rows)
    size = max(1, BLOCK_CELLS // len(layout.header))
    while (block := list(islice(data, size))) or not done:
        cells = pa.array([field for _, fields in block for field in fields], pa.large_string())
        yield table(np.array([line for line, _ in block], dtype=np.int64), _cleaned(cells))
        if len(block) < size:
            return
        done = block[-1][0]


def _rows(source: Source, separator: Separator | None, skip_lines: int) -> tuple[str, Iterator[Row]]:
    if spreadsheet.is_workbook(source):
        return "workbook", islice(enumerate(spreadsheet.workbook_rows(source), 1), skip_lines, None)
    # Comments may hold stray quotes, which would swallow the lines after them.
    lines = (
        "" if number < skip_lines else line.replace('"', "") if line.startswith("# ") else line
        for number, line in enumerate(read_lines(source))
    )
    head: list[str] = []
    filled = characters = 0
    for line in lines:
        head.append(line)
        filled += bool(line.strip()) and not line.startswith("#")
        if filled >= _SAMPLE_ROWS or ((characters := characters + len(line)) > _SAMPLE_CHARACTERS and filled > 4):
            break
    separator = separator or choose_separator(head)
    return separator, split_lines(chain(head, lines), separator, source.name)


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    sample: list[Row] = []
    filled = cells = 0
    for line, fields in rows:
        if not is_blank(fields):
            sample.append((line, [field.strip() for field in fields]))
            filled += not is_comment(fields)
            if filled >= _SAMPLE_ROWS or ((cells := cells + len(fields)) > BLOCK_CELLS and filled > 4):
                break
    return sample


def _without_totals(rows: Iterable[Row], source: str) -> Iterator[Row]:
    """Drop the totals under a spreadsheet. The same word above further data is somebody's name."""
    held: list[Row] = []
    any_data = False
    for row in rows:
        if any_data and row[1] and (row[1][0] in TOTALS or (held and is_blank(row[1]))):
            held.append(row)
        elif row[1]:
            yield from held
            yield row
            held, any_data = [], True
    if held:
        notify("total-row", f"{source}: left out the row {held[0][1][0]!r} at the end, line {held[0][0]}.")


def _data_rows(rows: Iterable[Row], layout: Layout, source: str) -> Iterator[Row]:
    """Rows of exactly the header's width. Reading goes on past a ragged row, to name several at once."""
    width = len(layout.header)
    names = layout.header[layout.row_names :] if layout.header_line else None
    ragged: list[tuple[int, int]] = []
    skipped = []
    for line, fields in rows:
        if len(fields) != width or fields[0][:1] in "# " or fields == names:
            if is_blank(fields):
                continue
            if is_comment(fields) or fields == names:
                skipped.append(line)
                continue
            if len(fields) < width or not is_blank(fields[width:]):
                ragged.append((line, len(fields)))
                if len(ragged) > 20:
                    break
            fields = fields[:width]
        if not ragged:
            yield line, fields
    if ragged:
        found = listing(f"line {line} has {count}" for line, count in ragged)
        raise InputError(
            f"Each row should have {counted(width, 'field')}, but {found}.",
            code="ragged-row",
            source=source,
            line=ragged[0][0],
            hint="Look for a space in place of a separator, or a value that is left out; keep its field, empty.",
        )
    if skipped:
        message = f"{source}: skipped comments or repeated headers at line {listing(skipped)}."
        notify("skipped-lines", message, count=len(skipped))


def _cleaned(cells: pa.Array) -> pa.Array:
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
    text = ["" if absent else spreadsheet.cell_text(value) for value, absent in zip(flat, pd.isna(flat), strict=True)]
    cells = _cleaned(pa.array(text, pa.large_string()))
    return TextTable("the data frame", header, 1, np.arange(len(frame)) + 2, cells, "data frame")
