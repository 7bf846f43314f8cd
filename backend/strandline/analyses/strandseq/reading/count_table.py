"""Count tables: MosaiCatcher's long one, with a row per cell and bin, and a wide one with two columns per cell.

The `class` column is not read. It is a guess at each bin's state, and where a normalised table says
``None`` its counts are zero, which masks the bin anyway.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.strandseq.model.bins import (
    FURTHEST,
    UNNAMED_SAMPLE,
    Bins,
    Counts,
    check_bin_size,
    check_size,
    chromosome_order,
    place,
)
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks, map_stream
from strandline.formats.bed import CHROM, END, START
from strandline.formats.tables import workbook as spreadsheet
from strandline.formats.tables.columns import TextBlock, text_blocks
from strandline.formats.tables.table import TextTable, read_table, stream_table
from strandline.formats.tables.words import TOTALS
from strandline.formats.text import MAX_LINE_CHARACTERS, open_bytes
from strandline.genome.sequences import chromosome_key

_WIDE = re.compile(r"(.+):\s*([cw])", re.IGNORECASE)
_CODED = pa.dictionary(pa.int32(), pa.string())
_MOST_READS = 1e9


@dataclass(frozen=True)
class Layout:
    """Column numbers. A wide table has no `cell` column; it has `cells`, each with a Crick and a Watson column."""

    chrom: int
    start: int
    end: int
    sample: int | None
    cell: int | None
    crick: list[int]
    watson: list[int]
    cells: list[str]

    @classmethod
    def of(cls, table: TextTable) -> "Layout":
        where = table.require(*CHROM), table.require(*START), table.require(*END)
        named = [(match, at) for at, name in enumerate(table.header) if (match := _WIDE.fullmatch(name))]
        if not named:
            cell, crick, watson = table.require("cell"), table.require("c", "crick"), table.require("w", "watson")
            return cls(*where, table.find("sample"), cell, [crick], [watson], [])
        columns: dict[str, list[tuple[str, int]]] = {}
        for match, at in named:
            columns.setdefault(match[1].strip(), []).append((match[2].lower(), at))
        pairs = {cell: sorted(found) for cell, found in columns.items()}
        if odd := [cell for cell, pair in pairs.items() if [strand for strand, _ in pair] != ["c", "w"]]:
            raise table.error(
                f"Each cell needs one column NAME:c and one NAME:w, which {listing(odd)} does not have.",
                code="unpaired-column",
                hint="Add the missing column, or remove the repeated one.",
            )
        cricks, watsons = ([pair[strand][1] for pair in pairs.values()] for strand in (0, 1))
        return cls(*where, None, None, cricks, watsons, list(pairs))


class _Rows(Protocol):
    def arrow(self, columns: int) -> pa.Array: ...
    def numbers(self, columns: Sequence[int]) -> FloatArray: ...
    def error(self, message: str, *, code: str, row: int, hint: str) -> InputError: ...


@dataclass(frozen=True)
class _TidyRows:
    """Rows parsed by column, several times faster than the reader that forgives everything."""

    block: TextBlock
    table: pa.Table

    def arrow(self, columns: int) -> pa.Array:
        column = self.table[str(columns)]
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

    def numbers(self, columns: Sequence[int]) -> FloatArray:
        return np.array([self.arrow(column).to_numpy() for column in columns]).T

    def error(self, message: str, *, code: str, row: int, hint: str) -> InputError:
        return self.block.error(row, message, code=code, hint=hint)


class _UntidyError(Exception):
    """The file is not as a program writes it."""


def read_count_table(source: Source | pd.DataFrame) -> Counts:
    top = read_table(source, max_rows=1)
    if isinstance(source, Source):
        try:
            layout = Layout.of(top)
            return _collect(lambda: _tidy_blocks(source, top, layout), layout, top.source, _sample_name(source))
        except _UntidyError:
            pass
    layout = Layout.of(next(stream_table(source, max_rows=1)))
    return _collect(lambda: stream_table(source), layout, top.source, _sample_name(source))


def _sample_name(source: Source | pd.DataFrame) -> str:
    """For a table without a sample column."""
    return (source.file_name.partition(".")[0] if isinstance(source, Source) else "") or UNNAMED_SAMPLE


def _tidy_blocks(source: Source, top: TextTable, layout: Layout) -> Iterator[_Rows]:
    separator = {"tab": "\t", "comma": ","}.get(top.dialect)
    if separator is None or top.header_line != 1 or spreadsheet.is_workbook(source):
        raise _UntidyError
    with open_bytes(source) as stream:
        header = stream.readline(MAX_LINE_CHARACTERS).rstrip()
    if b"\r" in header or header.count(separator.encode()) + 1 != len(top.header):
        raise _UntidyError
    # Positions too are read as floats, because R writes 100000 as 1e+05.
    numeric = [layout.start, layout.end, *layout.crick, *layout.watson]
    kinds: dict[int | None, pa.DataType] = dict.fromkeys(numeric, pa.float64())
    kinds |= dict.fromkeys([layout.chrom, layout.sample, layout.cell], _CODED)
    columns = {str(at): kinds.get(at) for at in range(len(top.header))}

    def parse(block: TextBlock) -> _Rows:
        if b'"' in block.text or b"'" in block.text:
            raise _UntidyError
        try:
            rows = _TidyRows(block, block.parse(columns, expected="a count table", separator=separator))
        except InputError:
            raise _UntidyError from None
        if TOTALS.intersection(map(str.lower, rows.arrow(0).dictionary.to_pylist()) if kinds.get(0) == _CODED else ()):
            raise _UntidyError
        return rows

    return map_stream(parse, text_blocks(source, skip_lines=1))


class _Numbering:
    """Numbers keys from 0 in the order in which they first appear."""

    def __init__(self) -> None:
        self.keys = pd.Index([], dtype=np.int64)

    def __call__(self, keys: IntArray) -> IntArray:
        numbers = self.keys.get_indexer(keys)  # type: ignore[arg-type]
        if len(new := np.flatnonzero(numbers < 0)):
            codes, distinct = pd.factorize(keys[new])
            numbers[new] = len(self.keys) + codes
            self.keys = self.keys.append(pd.Index(distinct))
        return numbers.astype(np.uint16 if len(self.keys) < 1 << 16 else np.int32)


class _Names:
    """Numbers the names in a text column; those with the same `key` are one."""

    def __init__(self, what: str, key: Callable[[str], str] = str) -> None:
        self.what, self.key = what, key
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def __call__(self, rows: _Rows, column: int) -> IntArray:
        coded = rows.arrow(column).dictionary_encode()
        numbers = np.array([self._number(name.strip()) for name in coded.dictionary.to_pylist()], dtype=np.int64)
        found: IntArray = numbers[coded.indices.to_numpy()]
        if "" in self._numbers and (empty := found == self._numbers[""]).any():
            message = f"This row names no {self.what}."
            raise rows.error(message, code="missing-value", row=int(empty.argmax()), hint="Fill it in on every row.")
        return found

    def _number(self, name: str) -> int:
        if (number := self._numbers.setdefault(self.key(name), len(self.names))) == len(self.names):
            self.names.append(name)
        return number


def _refuse(rows: _Rows, wrong: BoolArray, message: str, code: str, hint: str) -> None:
    if wrong.any():
        raise rows.error(message, code=code, row=int(np.argwhere(wrong)[0, 0]), hint=hint)


def _positions(rows: _Rows, layout: Layout) -> tuple[IntArray, IntArray]:
    start, end = rows.numbers([layout.start, layout.end]).T
    fine = (start >= 0) & (end > start) & (end < FURTHEST) & (start == np.floor(start)) & (end == np.floor(end))
    hint = "Start and end are whole numbers, with the start from 0 up and below the end."
    _refuse(rows, ~fine, "This row's start and end do not make a bin.", "bad-position", hint)
    return start.astype(np.int64), end.astype(np.int64)


def _reads(rows: _Rows, columns: list[int]) -> FloatArray:
    reads = rows.numbers(columns)
    if not (reads.min() >= 0 and reads.max() <= _MOST_READS):
        hint = "Counts are numbers of reads; write 0 where there are none."
        _refuse(rows, reads < 0, "This row has a negative count.", "negative-count", hint)
        _refuse(rows, ~(reads <= _MOST_READS), "A count is missing here, or above a billion.", "bad-count", hint)
    return reads.astype(np.float32, copy=False)


@dataclass(frozen=True)
class _Part:
    """A block's rows. `cell` is None in a wide table, whose counts have a column per cell."""

    cell: IntArray | None
    bin: IntArray
    crick: FloatArray
    watson: FloatArray


def _collect(blocks: Callable[[], Iterator[_Rows]], layout: Layout, source: str, default_sample: str) -> Counts:
    chromosomes, samples, cells = _Names("chromosome", chromosome_key), _Names("sample"), _Names("cell")
    bin_numbers, cell_numbers = _Numbering(), _Numbering()
    ends = np.zeros(0, dtype=np.int64)
    parts: dict[int, _Part] = {}
    for number, rows in enumerate(blocks()):
        if not len(rows.arrow(layout.chrom)):
            continue
        start, end = _positions(rows, layout)
        bin_ = bin_numbers(place(chromosomes(rows, layout.chrom), start))
        if len(new := np.flatnonzero(bin_ >= len(ends))[::-1]):
            ends = np.resize(ends, len(bin_numbers.keys))
            ends[bin_[new]] = end[new]
        hint = "Count all cells with the same bins, on the same assembly."
        _refuse(rows, ends[bin_] != end, "An earlier row gives this bin another end.", "unequal-bins", hint)
        cell = None
        if layout.cell is not None:
            sample = np.zeros(1, dtype=np.int64) if layout.sample is None else samples(rows, layout.sample)
            cell = cell_numbers(place(sample, cells(rows, layout.cell)))
        check_size(len(ends), len(layout.cells) or len(cell_numbers.keys))
        parts[number] = _Part(cell, bin_, _reads(rows, layout.crick), _reads(rows, layout.watson))
    if not parts:
        raise InputError("The table has no rows.", code="empty-file", source=source, hint="Check the export.")

    sample_names = samples.names or [default_sample]
    named = [(default_sample, cell) for cell in layout.cells] or [
        (sample_names[key // FURTHEST], cells.names[key % FURTHEST]) for key in cell_numbers.keys
    ]
    bins, column = _sorted_bins(chromosomes.names, bin_numbers.keys.to_numpy(), ends, source)
    if (rows_read := sum(part.watson.size for part in parts.values())) < len(named) * len(bins):
        raise _missing_row(list(parts.values()), named, bins, column, source)
    watson, crick = np.full((2, len(named), len(bins)), -1, dtype=np.float32)

    def put(part: _Part) -> bool:
        """Put a block's counts in their places, and say whether any is not a whole number."""
        if part.cell is None:
            watson[:, column[part.bin]], crick[:, column[part.bin]] = part.watson.T, part.crick.T
        else:
            at = part.cell.astype(np.int64) * len(bins) + column[part.bin]
            watson.ravel()[at], crick.ravel()[at] = part.watson[:, 0], part.crick[:, 0]
        return any((reads != np.floor(reads)).any() for reads in (part.watson, part.crick))

    normalised = sum(map_chunks(put, list(parts.values()))) > 0
    if rows_read > watson.size or watson.min() < 0:
        raise _repeated_row(blocks(), parts)
    return Counts(bins, [sample for sample, _ in named], [cell for _, cell in named], watson, crick, normalised)


def _sorted_bins(names: list[str], places: IntArray, end: IntArray, source: str) -> tuple[Bins, IntArray]:
    """The bins in order, and where each one went."""
    ordered = sorted(names, key=chromosome_order)
    rank = pd.Index(ordered).get_indexer(pd.Index(names))
    chromosome, start = rank[places // FURTHEST], places % FURTHEST
    order = np.lexsort((start, chromosome))
    bins = from_zero(Bins(ordered, chromosome, start, end).take(order), source)
    check_bin_size(bins.size, source)
    if len(clash := np.flatnonzero((bins.start[1:] < bins.end[:-1]) & (np.diff(bins.chromosome) == 0))):
        raise InputError(
            f"The bins {_bin_name(bins, clash[0])} and {_bin_name(bins, clash[0] + 1)} overlap.",
            code="unequal-bins",
            source=source,
            hint="Count all cells with the same bins, which must not overlap.",
        )
    return bins, np.argsort(order)


def from_zero(bins: Bins, source: str) -> Bins:
    """Convert bins such as 1-100000, 100001-200000, which is how R's genomic ranges are written."""
    follows = (bins.start[1:] - bins.end[:-1])[np.diff(bins.chromosome) == 0]
    if bins.start.min() < 1 or not len(follows) or follows.min() < 1 or np.median(follows) != 1:
        return bins
    notify("one-based-bins", f"{source}: the bins' starts count from 1; the results count from 0.")
    return replace(bins, start=bins.start - 1)


def _bin_name(bins: Bins, at: int) -> str:
    return f"{clipped(bins.chromosomes[bins.chromosome[at]])}:{bins.start[at]}-{bins.end[at]}"


def _repeated_row(blocks: Iterator[_Rows], parts: dict[int, _Part]) -> InputError:
    keys = [part.bin if part.cell is None else place(part.cell, part.bin) for part in parts.values()]
    row = int(pd.Index(np.concatenate(keys)).duplicated().argmax())
    firsts = np.cumsum([0, *map(len, keys)])
    at = int(np.searchsorted(firsts, row, side="right")) - 1
    return next(islice(blocks, list(parts)[at], None)).error(
        "An earlier row already counts this bin of this cell.",
        code="repeated-bin",
        row=int(row - firsts[at]),
        hint="Remove the repeated rows. If two cells share a name, rename one or add a sample column.",
    )


def _missing_row(
    parts: list[_Part], named: list[tuple[str, str]], bins: Bins, column: IntArray, source: str
) -> InputError:
    cells = np.concatenate([part.cell for part in parts if part.cell is not None])
    cell = int(np.bincount(cells).argmin())
    at = np.setdiff1d(np.arange(len(bins)), column[np.concatenate([part.bin for part in parts])[cells == cell]])[0]
    return InputError(
        f"Cell {clipped(named[cell][1])!r} has no row for {_bin_name(bins, int(at))}, but other cells do.",
        code="unequal-bins",
        source=source,
        hint="Every cell needs the same bins, with 0 where it has no reads. Check that the file is complete.",
    )


def read_count_tables(sources: Sequence[Source]) -> Counts:
    """Several tables with the same bins, as one."""
    first, *others = tables = [read_count_table(source) for source in sources]
    seen = set(zip(first.samples, first.cells, strict=True))
    for source, table in zip(sources[1:], others, strict=True):
        if not np.array_equal(table.bins.end, first.bins.end) or table.normalised != first.normalised or (
            list(map(chromosome_key, table.bins.chromosomes)) != list(map(chromosome_key, first.bins.chromosomes))
        ):  # fmt: skip
            raise InputError(
                f"Its bins differ from those of {sources[0].name}, or only one of the two is normalised.",
                code="unequal-bins",
                source=source.name,
                hint="Give tables that were counted alike, or analyse each in a run of its own.",
            )
        named = set(zip(table.samples, table.cells, strict=True))
        if again := named & seen:
            message = f"An earlier table also has {listing(sorted(cell for _, cell in again))}."
            raise InputError(message, code="repeated-cell", source=source.name, hint="Give each cell once.")
        seen |= named
    if not others:
        return first
    check_size(len(first.bins), len(seen))
    return replace(
        first,
        samples=[sample for table in tables for sample in table.samples],
        cells=[cell for table in tables for cell in table.cells],
        watson=np.concatenate([table.watson for table in tables]),
        crick=np.concatenate([table.crick for table in tables]),
    )
