"""Find the separator and the header of a table as people save it, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from strandline.contract.errors import InputError
from strandline.formats.tables.words import CELL_ERRORS, MISSING

if TYPE_CHECKING:
    from _csv import Reader

Separator = Literal["tab", "semicolon", "comma", "spaces"]
Row = tuple[int, list[str]]
"""A line number and that line's fields."""

SINGLE_DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ","}
"""Those that stand once between two fields, so that a line can be cut at each."""
DELIMITERS = SINGLE_DELIMITERS | {"spaces": " "}
_NUMERIC = re.compile(r"[-+]?[.,]?\d(?:[\d.,:/]|\s(?=\d{3}))*(?:[eE][-+]?\d+)?(?:\s?%)?")


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """One name per field of a data row; empty where the file gives none."""
    header_line: int
    """0 if there is no header."""
    first_line: int
    """Where the data starts."""
    titles: int
    """Lines above the header that are neither empty nor comments."""
    row_names: bool
    """The header was one name short, as R writes it."""


def _reader(lines: Iterable[str], separator: Separator, *, strict: bool) -> "Reader":
    if separator == "spaces":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=DELIMITERS[separator], skipinitialspace=True, strict=strict)


def split_lines(lines: Iterable[str], separator: Separator, source: str) -> Iterator[Row]:
    reader = _reader(lines, separator, strict=True)
    start = 1
    try:
        for fields in reader:
            yield start, fields
            start = reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error)
        raise InputError(
            f"A field here runs past {csv.field_size_limit():,} characters, or its quote is never closed."
            if too_long
            else "A field here opens a quote that does not close at the field's end.",
            code="bad-quote",
            source=source,
            line=start,
            hint='Remove the stray ", or save the table again from a spreadsheet.',
        ) from None


def is_comment(fields: list[str]) -> bool:
    """``# note`` is a comment; ``#12`` is somebody's identifier, and ``#N/A`` a formula that failed."""
    first = fields[0] if fields else ""
    return first.startswith("#") and not first[1:2].isdigit() and first.lower() not in CELL_ERRORS


def is_blank(fields: list[str]) -> bool:
    return not "".join(fields).strip()


def choose_separator(lines: list[str]) -> Separator:
    """The separator that leaves the fewest lines unexplained. A table of one column counts as tab-separated."""
    unexplained: dict[Separator, int] = {}
    for separator in ("tab", "semicolon", "comma", "spaces"):
        rows = _sample(lines, separator)
        widths = list(map(len, rows))
        split = [width for width in widths if width > 1]
        if not split or len(split) < min(2, len(widths)):
            continue
        if 2 * len(split) <= len(widths) - widths.index(split[0]):
            continue
        # Tabs are never part of a value, so a stray space in their place is a fault and not a dialect.
        if separator == "tab":
            return separator
        if separator == "spaces" and unexplained and any(f[-1:] in (",", ";") for f in rows[-1]):
            continue
        unexplained[separator] = len(widths) - split.count(_commonest(split))
    return min(unexplained, key=unexplained.__getitem__, default="tab")


def _sample(lines: list[str], separator: Separator) -> list[list[str]]:
    """Split leniently: the wrong separator, or the sample's end, may fall inside quotes."""
    try:
        return [row for row in _reader(lines, separator, strict=False) if not is_blank(row) and not is_comment(row)]
    except csv.Error:
        return []


def _commonest(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def find_layout(sample: list[Row], *, header: bool) -> Layout:
    """Locate the header among the first rows, which are stripped and hold at least one row of data or names."""
    rows = [row for row in sample if not is_comment(row[1])]
    widths = [len(fields) for _, fields in rows]
    width = _commonest([width for width in widths if width > 1] or [1])
    used = len({column for _, fields in rows for column, field in enumerate(fields[:width]) if field})
    top = next((at for at in range(len(rows)) if not _is_title(rows, at, width, used)), 0)
    line, first = rows[top]
    named = _names_numbers(first, [fields for _, fields in rows[top + 1 :]])

    above = [row for row in sample if row[0] < line][-1:]
    if header and not named and above and _is_commented_header(above[0][1], first):
        names = [above[0][1][0].lstrip("# "), *above[0][1][1:]]
        return Layout(names, above[0][0], line, top, row_names=False)
    if not header:
        return Layout([""] * width, 0, line, top, row_names=False)

    data = [fields for _, fields in rows[top + 1 :]]
    longer = [fields for fields in data if len(fields) == len(first) + 1]
    row_names = 2 * len(longer) > len(data) and any(fields[-1] for fields in longer)
    names = ["", *first] if row_names else list(first)
    while len(names) > 1 and not names[-1] and not any(any(fields[len(names) - 1 :]) for fields in data):
        names.pop()
    return Layout(names, line, line + 1, top, row_names)


def _is_title(rows: list[Row], at: int, width: int, used: int) -> bool:
    fields = rows[at][1]
    filled = [column for column, field in enumerate(fields) if field]
    if len(filled) == len(fields) == width or used == 1:
        return False
    later = [fields for _, fields in rows[at + 1 :]]
    # R writes a one-column table with a single name above two fields.
    if len(fields) == 1 and width == 2:
        return bool(later) and (len(later[0]) == 1 or _names_numbers(later[0], later[1:]) or " " in fields[0])
    # Names merged over two columns each fill only half of a header.
    merged = len(filled) > 1 and filled == list(range(width % 2, width, 2))
    if len(fields) < width - 1 or (2 * len(filled) <= used and filled != [1] and not merged):
        return True
    return len(filled) < used and bool(later) and _names_numbers(later[0], later[1:], every=True)


def _names_numbers(fields: list[str], later: list[list[str]], *, every: bool = False) -> bool:
    """Whether a row has a word above a column of numbers; with `every`, above each such column."""
    verdicts = []
    for column, field in enumerate(fields[:200]):
        below = [row[column] for row in later if column < len(row) and row[column].lower() not in MISSING]
        if below and sum(bool(_NUMERIC.fullmatch(value)) for value in below) >= 0.8 * len(below):
            verdicts.append(field.lower() not in MISSING and field[:1].isalpha())
    return bool(verdicts) and all(verdicts) if every else any(verdicts)


def _is_commented_header(comment: list[str], first: list[str]) -> bool:
    if not is_comment(comment) or len(comment) != len(first) or not all(comment[1:]):
        return False
    if comment[0] == "#":  # It heads a column of row numbers.
        return first[0] == "1"
    prose = comment[0].startswith(("# ", "##"))
    return not prose or any(_NUMERIC.fullmatch(field) for field in first)
