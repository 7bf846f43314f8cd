"""Tables that are mostly numbers, with a few columns of labels, read a block of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.inputs import Source
from strandline.contract.parallel import spans
from strandline.formats.tables.columns import TextBlock
from strandline.formats.tables.counts import CountCheck
from strandline.formats.tables.numbers import looks_numeric
from strandline.formats.tables.table import BLOCK_CELLS, TextTable, stream_table
from strandline.formats.tables.tidy import tidy_blocks
from strandline.formats.tables.words import MISSING


@dataclass(frozen=True)
class NumberBlock:
    labels: list[pa.Array]
    """One array of text for each column of labels."""
    numbers: FloatArray
    """Shape (rows, columns of numbers), NaN where missing."""
    lines: IntArray


def column_contents(head: TextTable) -> tuple[BoolArray, BoolArray]:
    """For each column, whether it is empty and whether it holds words rather than numbers."""

    def by_column(mask: pa.Array) -> BoolArray:
        return np.asarray(mask).reshape(len(head), len(head.header))

    coded = head.cells.dictionary_encode()
    distinct = coded.dictionary
    empty = by_column(pc.equal(distinct, "").take(coded.indices))
    missing = by_column(pc.is_in(pc.utf8_lower(distinct), pa.array(sorted(MISSING), distinct.type)).take(coded.indices))
    numeric = by_column(looks_numeric(distinct)[coded.indices])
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
    counts: bool = False,
) -> Iterator[NumberBlock]:
    """The columns `labels` as text and the columns `numbers` as numbers.

    With `ahead`, several blocks are parsed at once on the run's threads.
    `hundred_percent` is the number that ``100%`` stands for. Among `counts`, ``1.250`` is asked about.
    """
    if isinstance(source, pd.DataFrame) and _holds_numbers(source, head, numbers):
        yield from _frame_blocks(source, head, labels, numbers)
        return
    check, line = CountCheck(source, numbers if counts else ()), 0
    if isinstance(source, Source) and len(head):
        parse = check.before(_scanner(len(head.header), labels, numbers))
        if (left := (yield from tidy_blocks(source, head.dialect, head.header_line + 1, parse, ahead=ahead))) is None:
            return
        line = left
    for table in stream_table(source, from_line=line):
        if len(table):
            check.table(table)
            values = table.numbers(numbers, hundred_percent=hundred_percent)
            yield NumberBlock([table.arrow(column) for column in labels], values, table.lines)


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


def _scanner(
    width: int, labels: Sequence[int], numbers: Sequence[int]
) -> Callable[[TextBlock, str], NumberBlock | None]:
    in_file_order = sorted(labels)

    def parse(block: TextBlock, separator: str) -> NumberBlock | None:
        from strandline.formats.tables.matrix_scan import LABEL, SKIPPED, scan

        slots = np.full(width, SKIPPED)
        slots[list(labels)] = LABEL
        slots[list(numbers)] = np.arange(len(numbers))
        if (scanned := scan(block.text, separator, slots)) is None:
            return None
        fields, values = scanned
        starts = np.arange(len(values)) * len(labels)
        columns = [fields.take(starts + in_file_order.index(column)) for column in labels]
        return NumberBlock(columns, values, block.first_line + np.arange(len(values)))

    return parse
