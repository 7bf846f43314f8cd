"""Plain BED intervals. Frames keep BED's own coordinates: `start` counts from 0 and `end` is excluded."""

from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from strandline.contract.arrays import IntArray
from strandline.contract.errors import clipped
from strandline.contract.inputs import Source
from strandline.formats.tables import workbook as spreadsheet
from strandline.formats.tables.rows import MAX_PREAMBLE_LINES
from strandline.formats.tables.table import TextTable, read_table
from strandline.formats.tables.words import CHROMOSOME_HEADINGS
from strandline.formats.text import read_lines

COLUMNS = ("chrom", "start", "end", "name", "score", "strand")
CHROM = CHROMOSOME_HEADINGS
START, END = ("start", "chromStart"), ("end", "chromEnd", "stop")


def preamble_lines(source: Source) -> int:
    """How many lines to skip to get past the `track` and `browser` lines at the top of a file."""
    if spreadsheet.is_workbook(source):
        return 0
    heads = ("track ", "track\t", "browser ")
    lines = islice(read_lines(source), MAX_PREAMBLE_LINES)
    top = takewhile(lambda line: line.startswith((*heads, "#")) or not line.strip(), lines)
    return max((number for number, line in enumerate(top, 1) if line.startswith(heads)), default=0)


def read_bed(source: Source | pd.DataFrame, *, max_rows: int | None = None) -> pd.DataFrame:
    """The columns of `COLUMNS` and each row's `line`. A header row is allowed, and may give another order.

    `name`, `score` and `strand` are text, and empty where the file stops short of them.
    """
    skipped = preamble_lines(source) if isinstance(source, Source) else 0
    table = read_table(source, header=False, skip_lines=skipped, max_rows=max_rows)
    first = replace(table, header=table.cells[: len(table.header)].to_pylist())
    # Only the coordinates can tell a header: a name such as X may well stand above names that are numbers.
    if len(first.header) >= 3 and (_names_place(first) or all(name[:1].isalpha() for name in first.header[1:3])):
        table = table.under_first_row()
    return bed_intervals(_in_bed_order(table) if _names_place(table) else table)


def _names_place(table: TextTable) -> bool:
    return all(table.matches(*names) for names in (CHROM, START, END))


def _in_bed_order(table: TextTable) -> TextTable:
    """Columns past the coordinates that have other names keep their order, so the first of them is the name."""
    place = [table.require(*names) for names in (CHROM, START, END)]
    known = [table.find(name) for name in COLUMNS[3:]]
    rest = (at for at in range(len(table.header)) if at not in place and at not in known)
    order = [*place, *takewhile(lambda at: at >= 0, (next(rest, -1) if at is None else at for at in known))]
    return replace(table, header=[table.header[at] for at in order], cells=table.arrow(order))


def bed_intervals(table: TextTable) -> pd.DataFrame:
    """Like `read_bed`, for a table that is already read."""
    if len(table.header) < 3:
        raise table.error(
            "A BED file has at least three columns: sequence, start and end.",
            code="not-bed",
            row=0 if len(table) else None,
            hint="Write each interval as, for example, chr1 <tab> 0 <tab> 1000.",
        )
    start, end = coordinates(table, 1, lowest=0), coordinates(table, 2, lowest=0)
    if len(backwards := np.flatnonzero(end < start)):
        raise table.error(
            "This interval ends before it starts.",
            code="backward-interval",
            row=int(backwards[0]),
            hint="In BED the lower coordinate comes first, on either strand.",
        )
    optional = {name: table.text(at) if at < len(table.header) else "" for at, name in enumerate(COLUMNS[3:], 3)}
    return pd.DataFrame({"chrom": table.text(0), "start": start, "end": end, **optional, "line": table.lines})


def coordinates(table: TextTable, column: int, *, lowest: int) -> IntArray:
    """A column of whole numbers from `lowest` up."""
    values = table.numbers(column)
    # 7.000 would pass for 7, where a German spreadsheet means 7000.
    grouped = pc.match_substring_regex(table.arrow(column), r"^\d{1,3}\.\d{3}$").to_numpy(zero_copy_only=False)
    if len(wrong := np.flatnonzero(grouped | ~((values >= lowest) & (values < 2**53) & (values == np.floor(values))))):
        raise table.error(
            f"{clipped(table.text(column)[wrong[0]])!r} is not a position.",
            code="bad-position",
            row=int(wrong[0]),
            hint=f"Positions here are whole numbers from {lowest} up, without separators.",
        )
    return values.astype(np.int64)


def write_bed(path: Path, intervals: pd.DataFrame) -> None:
    """Write the frame's columns in their order, without a header. A missing value becomes a dot."""
    fields = [
        column.astype(str).str.replace(r"[\t\r\n]", " ", regex=True).where(column.notna(), ".").tolist()
        for _, column in intervals.items()
    ]
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines("\t".join(row) + "\n" for row in zip(*fields, strict=True))
