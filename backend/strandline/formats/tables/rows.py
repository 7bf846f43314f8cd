"""A saved table's rows one by one, without its comments, repeated headers and totals."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables import workbook as spreadsheet
from strandline.formats.tables.layout import (
    DELIMITERS,
    Layout,
    Row,
    choose_separator,
    is_blank,
    is_comment,
    split_lines,
)
from strandline.formats.tables.words import TOTALS
from strandline.formats.text import MAX_LINE_CHARACTERS, read_lines

MAX_COLUMNS = 5_000_000
MAX_PREAMBLE_LINES = 100_000
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 4_000_000
_SAMPLE_CELLS = 1_000_000


def all_rows(source: Source, skip_lines: int) -> tuple[str, str, Iterator[Row]]:
    """What to call the table, its dialect and its rows."""
    if spreadsheet.is_workbook(source):
        name, rows = spreadsheet.read_workbook(source)
        return name, "workbook", islice(enumerate(rows, 1), skip_lines, None)
    # Comments may hold stray quotes, which would swallow the lines after them. Files that were joined end to end
    # keep each one's byte-order mark.
    lines = (
        "" if number < skip_lines else line.replace('"', "") if line.startswith("# ") else line.removeprefix("\ufeff")
        for number, line in enumerate(read_lines(source))
    )
    head = _first_lines(lines, source.name)
    separator = choose_separator(head)
    return source.name, separator, split_lines(chain(head, lines), separator, source.name)


def _first_lines(lines: Iterator[str], source: str) -> list[str]:
    head: list[str] = []
    filled = characters = 0
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_COLUMNS and max(map(line.count, DELIMITERS.values())) >= MAX_COLUMNS:
            message, hint = f"This line has over {MAX_COLUMNS:,} fields, which is the limit.", "Transpose the table."
            raise InputError(message, code="too-many-columns", source=source, line=number, hint=hint)
        head.append(line)
        filled += bool(line.strip()) and not line.startswith("#")
        characters += len(line)
        if filled >= _SAMPLE_ROWS or (characters > _SAMPLE_CHARACTERS and filled > 4):
            break
        if not filled and (number > MAX_PREAMBLE_LINES or characters > MAX_LINE_CHARACTERS):
            message = f"There is no table in the first {counted(number, 'line')}, only comments and empty lines."
            raise InputError(message, code="empty-file", source=source, hint="Check the export.")
        if number > 2 * MAX_PREAMBLE_LINES:
            break
    return head


def first_rows(rows: Iterator[Row]) -> list[Row]:
    sample: list[Row] = []
    filled = cells = 0
    for line, fields in rows:
        if not is_blank(fields):
            sample.append((line, [field.strip() for field in fields]))
            filled += not is_comment(fields)
            cells += len(fields)
            if filled >= _SAMPLE_ROWS or (cells > _SAMPLE_CELLS and filled > 4) or len(sample) > 2 * MAX_PREAMBLE_LINES:
                break
    return sample


def _without_totals(rows: Iterable[Row], source: str) -> Iterator[Row]:
    """Drop the totals under a spreadsheet. The same word above further data is somebody's name."""
    held: list[Row] = []
    any_data = False
    for row in rows:
        if any_data and row[1] and row[1][0].lower() in TOTALS:
            held.append(row)
        elif row[1] and not (held and is_blank(row[1])):
            yield from held
            yield row
            held, any_data = [], True
    if held:
        notify("total-row", f"{source}: left out the row {held[0][1][0]!r} at the end, line {held[0][0]}.")


def data_rows(rows: Iterable[Row], layout: Layout, source: str) -> Iterator[Row]:
    """Rows of exactly the header's width. Reading goes on past a ragged row, to name several at once."""
    width = len(layout.header)
    names = layout.header[layout.row_names :] if layout.header_line else None
    ragged: list[tuple[int, int]] = []
    skipped = []
    for line, fields in _without_totals(rows, source):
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
