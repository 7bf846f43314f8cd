"""The quick way through a large table: lines without quotes, cut at their separators all at once.

Whatever needs a second look (a quote, a comment, a short row, totals) is left to the reader that goes row by row.
"""

import csv
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import IntArray
from strandline.contract.inputs import Source
from strandline.contract.parallel import map_stream
from strandline.formats.tables.columns import TextBlock, text_blocks
from strandline.formats.tables.layout import DELIMITERS, Layout

PlainRows = tuple[IntArray, pa.Array]
"""Line numbers, and those lines' stripped cells row after row."""


def plain_rows(source: Source, layout: Layout, dialect: str, not_data: Collection[str]) -> Iterator[PlainRows | None]:
    """The data rows, block by block; None for a block that is not plain, or has a row that starts with `not_data`."""
    starts = pa.array(["", *layout.header[layout.row_names :][:1], *not_data], pa.large_string())
    return map_stream(partial(_split, layout, DELIMITERS[dialect], starts), _filled_blocks(source))


def _filled_blocks(source: Source) -> Iterator[TextBlock]:
    for block in text_blocks(source):
        if text := block.text.rstrip(b"\r\n"):
            yield replace(block, text=text + b"\n")


def _split(layout: Layout, separator: str, not_data: pa.Array, block: TextBlock) -> PlainRows | None:
    text, width = block.text, len(layout.header)
    if b'"' in text or b"\0" in text or (b"\r" in text and text.count(b"\r") != text.count(b"\r\n")):
        return None
    above = max(0, layout.first_line - block.first_line)
    *skipped, text = text.split(b"\n", above)
    # Each cell keeps a space in place of its separator, so nothing has to move until the cells are stripped.
    characters = np.frombuffer(text, np.uint8)
    separates, ends_line = characters == ord(separator), characters == ord("\n")
    ends = np.flatnonzero(separates | ends_line)
    rows = np.count_nonzero(ends_line)
    if not rows or len(ends) != rows * width or not ends_line[ends[width - 1 :: width]].all():
        return None
    offsets = np.append(0, ends + 1)
    spaced = characters if separator.isspace() else np.where(separates, np.uint8(ord(" ")), characters)
    cells = pa.LargeStringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(spaced))
    if np.diff(offsets).max() > csv.field_size_limit() or not _is_utf8(text):
        return None
    cells = pc.utf8_trim_whitespace(cells)
    first = cells.take(np.arange(rows) * width)
    if pc.any(pc.or_(pc.is_in(pc.utf8_lower(first), pc.utf8_lower(not_data)), pc.starts_with(first, "#"))).as_py():
        return None
    return block.first_line + len(skipped) + np.arange(rows), cells


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True
