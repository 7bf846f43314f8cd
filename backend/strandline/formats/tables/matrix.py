"""Tables that are mostly numbers, with a few columns of labels, read a block of rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.inputs import Source
from strandline.contract.parallel import map_chunks, spans
from strandline.formats.tables.columns import TextBlock, text_blocks
from strandline.formats.tables.layout import DELIMITERS, SINGLE_DELIMITERS
from strandline.formats.tables.table import BLOCK_CELLS, TextTable, stream_table
from strandline.formats.tables.words import MISSING

_HEAD_ROWS = 100
_WORTH_COMPILING = 200_000
"""Bytes of a file below which the general reader is as quick as loading the compiled one."""
_BLOCKS_AT_ONCE = 8


@dataclass(frozen=True)
class NumberBlock:
    labels: list[pa.Array]
    """One array of text for each column of labels."""
    numbers: FloatArray
    """Shape (rows, columns of numbers), NaN where missing."""
    lines: IntArray


def read_head(source: Source | pd.DataFrame) -> TextTable:
    """The header and the first rows, from which a caller tells what each column is."""
    rows = _HEAD_ROWS if isinstance(source, Source) else max(3, min(_HEAD_ROWS, 100_000 // (source.shape[1] + 1)))
    return next(stream_table(source, max_rows=rows))


def column_contents(head: TextTable) -> tuple[BoolArray, BoolArray]:
    """For each column, whether it is empty and whether it holds words rather than numbers."""

    def by_column(mask: pa.Array) -> BoolArray:
        return np.asarray(mask).reshape(len(head), len(head.header))

    coded = head.cells.dictionary_encode()
    distinct = coded.dictionary
    empty = by_column(pc.equal(distinct, "").take(coded.indices))
    missing = by_column(pc.is_in(pc.utf8_lower(distinct), pa.array(sorted(MISSING), distinct.type)).take(coded.indices))
    numeric = by_column(
        pc.match_substring_regex(distinct, r"^[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?\pZ?%?$").take(coded.indices)
    )
    words = ~numeric.any(axis=0) & (2 * (~missing).sum(axis=0) > len(head))
    return np.asarray(empty.all(axis=0)), words


def number_blocks(
    source: Source | pd.DataFrame,
    head: TextTable,
    labels: Sequence[int],
    numbers: Sequence[int],
    *,
    ahead: bool = True,
    hundred_percent: float | None = 1,
) -> Iterator[NumberBlock]:
    """The columns `labels` as text and the columns `numbers` as numbers.

    With `ahead`, several blocks are parsed at once on the run's threads.
    `hundred_percent` is the number that ``100%`` stands for.
    """
    if isinstance(source, pd.DataFrame) and _holds_numbers(source, head, numbers):
        yield from _frame_blocks(source, head, labels, numbers)
        return
    next_line = 0
    scannable = head.dialect in SINGLE_DELIMITERS and len(head)
    if isinstance(source, Source) and scannable and source.path.stat().st_size > _WORTH_COMPILING:
        for block in _scanned_blocks(source, head, labels, numbers, _BLOCKS_AT_ONCE if ahead else 1):
            if block is None:
                break
            next_line = int(block.lines[-1]) + 1
            yield block
        else:
            return
    for table in stream_table(source):
        if len(unread := np.flatnonzero(table.lines >= next_line)):
            rows = table if len(unread) == len(table) else table.take(unread)
            values = rows.numbers(numbers, hundred_percent=hundred_percent)
            yield NumberBlock([rows.arrow(column) for column in labels], values, rows.lines)


def _holds_numbers(frame: pd.DataFrame, head: TextTable, numbers: Sequence[int]) -> bool:
    columns = np.array(numbers, dtype=np.int64) - (len(head.header) - frame.shape[1])
    return (
        len(columns) > 0 and columns.min() >= 0 and all(map(pd.api.types.is_numeric_dtype, frame.dtypes.iloc[columns]))
    )


def _frame_blocks(
    frame: pd.DataFrame, head: TextTable, labels: Sequence[int], numbers: Sequence[int]
) -> Iterator[NumberBlock]:
    """Columns that are already numbers are not turned into text and back."""
    shift = len(head.header) - frame.shape[1]
    number_columns = [column - shift for column in numbers]
    kept = [column for column in labels if column >= shift]
    text = next(stream_table(frame.iloc[:, [column - shift for column in kept]]))
    positions = [shift + kept.index(column) if column >= shift else 0 for column in labels]
    named = [text.arrow(position) for position in positions]
    for rows in spans(len(frame), max(1, 4 * BLOCK_CELLS // len(numbers))):
        values = frame.iloc[rows, number_columns].to_numpy(np.float64, na_value=np.nan)
        yield NumberBlock([column[rows] for column in named], values, text.lines[rows])


def _scanned_blocks(
    source: Source, head: TextTable, labels: Sequence[int], numbers: Sequence[int], at_once: int
) -> Iterator[NumberBlock | None]:
    from strandline.formats.tables.matrix_scan import LABEL, SKIPPED, scan

    slots = np.full(len(head.header), SKIPPED)
    slots[list(labels)] = LABEL
    slots[list(numbers)] = np.arange(len(numbers))
    in_file_order = sorted(labels)

    def parse(block: TextBlock) -> NumberBlock | None:
        text, line = block.text, block.first_line
        if line == 1:
            line = int(head.lines[0])
            *above, text = text.split(b"\n", line - 1)
            if len(above) < line - 1 or any(b"\r" in part[:-1] for part in above):
                return None
        if (scanned := scan(text, DELIMITERS[head.dialect], slots)) is None:
            return None
        fields, values = scanned
        starts = np.arange(len(values)) * len(labels)
        columns = [fields.take(starts + in_file_order.index(column)) for column in labels]
        return NumberBlock(columns, values, line + np.arange(len(values)))

    blocks = text_blocks(source)
    while batch := list(islice(blocks, at_once)):
        yield from map_chunks(parse, batch)
