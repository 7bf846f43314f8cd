"""A long table with a row per sample and junction, such as outrigger's junctions/reads.csv."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.reading.junctions import (
    NAME,
    NO_FLAG,
    NO_MOTIF,
    STAR_MOTIFS,
    JunctionRows,
    RowError,
    coded,
    strand_codes,
)
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import text_blocks
from strandline.formats.tables.table import TextTable, read_table, stream_table

_PLACE = ("chrom", "start", "end", "strand")
_WHOLE_NUMBERS = {"start", "end", "reads", "unique", "multi", "overhang"}
_JUNCTION = r"^(?:junction:)?(?P<chrom>.+):(?P<start>\d{1,10})-(?P<end>\d{1,10}):(?P<strand>[-+.?*]|undefined)$"
_SAMPLE_NAMES, _CELL_NAMES = ("sample id", "sample"), ("cell id", "cell", "barcode")
_KNOWN_AS = {
    "sample": (*_SAMPLE_NAMES, *_CELL_NAMES),
    "junction": ("junction id", "junction"),
    "reads": ("reads", "count", "counts", "read count"),
    "chrom": ("chrom", "chromosome", "chr"),
    "start": ("junction start", "intron start", "start"),
    "end": ("junction stop", "junction end", "intron end", "end"),
    "strand": ("strand",),
    "unique": ("unique junction reads", "unique"),
    "multi": ("multimap junction reads", "multi"),
    "overhang": ("max overhang",),
    "motif": ("junction motif",),
    "annotated": ("annotated",),
}


@dataclass(frozen=True)
class ColumnNames:
    """The user's names for the three essential columns, where they are not the usual ones."""

    sample: str | None = None
    junction: str | None = None
    reads: str | None = None


def table_columns(head: TextTable, names: ColumnNames) -> dict[str, int]:
    """The column that plays each role. A junction is given by its id or by four columns."""
    chosen = {role: head.require(name) for role, name in vars(names).items() if name}
    found = {role: column for role, known in _KNOWN_AS.items() if (column := head.find(*known)) is not None} | chosen
    sample, cell = head.find(*_SAMPLE_NAMES), head.find(*_CELL_NAMES)
    # Either alone could add up different cells: those of one sample, or those that share a barcode.
    if "sample" not in chosen and sample is not None and cell is not None:
        raise head.error(
            f"Does {head.header[sample]!r} or {head.header[cell]!r} say whose reads a row holds?",
            code="choose-column",
            hint="Keep one of them, with a name of its own for each cell. The groups sheet can give the other.",
        )
    # Plain "start" and "end" beside an id could follow any convention; outrigger's own columns are faster to read.
    exact = "junction" not in chosen and head.find("junction start") is not None
    by_place = all(role in found for role in _PLACE) and (exact or "junction" not in found)
    for role in ("sample", "start" if by_place else "junction", "unique" if "unique" in found else "reads"):
        if role not in found:
            head.require(_KNOWN_AS[role][0].replace(" ", "_"))
    return {role: column for role, column in found.items() if role not in (("junction",) if by_place else _PLACE)}


def read_junction_table(source: Source, names: ColumnNames) -> Iterator[JunctionRows]:
    """Arrow parses a table as a program writes it. From its first untidy block on, the general reader takes over."""
    head = read_table(source, max_rows=1)
    columns = table_columns(head, names)
    done = 0
    if head.header_line == 1 and not head.row_names:
        for rows in _tidy_blocks(source, len(head.header), columns):
            if rows is None:
                break
            done += len(rows.start)
            yield rows
        else:
            if done:
                return
    for block in stream_table(source):
        rest = block.take(np.arange(min(done, len(block)), len(block)))
        done -= len(block) - len(rest)
        if len(rest):
            error = partial(_error_at, rest)
            yield _rows({role: _values(rest, role, at) for role, at in table_columns(rest, names).items()}, error)


def _tidy_blocks(source: Source, width: int, columns: Mapping[str, int]) -> Iterator[JunctionRows | None]:
    kinds = dict.fromkeys(map(str, range(width))) | {
        str(at): pa.int64() if role in _WHOLE_NUMBERS else NAME for role, at in columns.items()
    }
    for block in text_blocks(source, skip_lines=1):
        separator = "\t" if b"\t" in block.text else ","
        try:
            tidy = not any(mark in block.text for mark in (b'"', b"'", b"#"))
            table = block.parse(kinds, expected="a table", separator=separator) if tidy else None
            rows = _rows({role: table[str(at)] for role, at in columns.items()}, block.error) if table else None
        except InputError:
            rows = None
        yield rows


def _error_at(table: TextTable, row: int, message: str, *, code: str, hint: str) -> InputError:
    return table.error(message, code=code, row=row, hint=hint)


def _values(table: TextTable, role: str, column: int) -> pa.Array:
    if role not in _WHOLE_NUMBERS:
        return table.arrow(column)
    values = table.numbers(column)
    if role in ("multi", "overhang"):
        values = np.nan_to_num(values)
    if len(wrong := np.flatnonzero((values != np.floor(values)) | (np.abs(values) > 2**53))):
        raise table.error(
            f"{clipped(table.text(column)[wrong[0]])!r} in column {table.header[column]!r} is not a whole number.",
            code="bad-junction",
            row=int(wrong[0]),
            hint="Give raw read counts, without thousands separators, and leave out rows that have none.",
        )
    return pa.array(values.astype(np.int64))


def _rows(columns: dict[str, Any], error: RowError) -> JunctionRows:
    if "junction" in columns:
        columns |= _places(columns["junction"], error)
    numbers = {role: columns[role].to_numpy() for role in _WHOLE_NUMBERS & columns.keys()}
    reads = numbers["reads"] if "reads" in numbers else numbers["unique"] + numbers.get("multi", 0)
    unique = np.minimum(reads, numbers.get("unique", reads))
    samples, sample = coded(columns["sample"])
    if "" in samples:
        row = int(np.argmax(sample == samples.index("")))
        raise error(row, "This row names no sample.", code="bad-junction", hint="Fill in the sample on every row.")
    motifs = {motif.lower(): code for code, motif in enumerate(STAR_MOTIFS)}
    return JunctionRows(
        *coded(columns["chrom"]),
        start=numbers["start"],
        end=numbers["end"],
        strand=strand_codes(columns["strand"], error),
        unique=unique,
        multi=reads - unique,
        overhang=numbers.get("overhang", 0),
        motif=_translated(columns.get("motif"), motifs, NO_MOTIF),
        annotated=_translated(columns.get("annotated"), {"false": 0, "0": 0, "true": 1, "1": 1}, NO_FLAG),
        samples=samples,
        sample=sample,
    ).checked(error)


def _places(ids: Any, error: RowError) -> dict[str, pa.Array]:
    names, rows = coded(ids)
    parts = pc.extract_regex(pa.array(names, pa.string()), _JUNCTION).take(rows)
    if parts.null_count:
        row = pc.index(parts.is_null(), True).as_py()
        raise error(
            row,
            f"{clipped(names[rows[row]])!r} is not a junction id.",
            code="bad-junction",
            hint="Write it like junction:chr1:201-400:+, with the intron's first and last base.",
        )
    return {role: parts.field(role).cast(pa.int64() if role in _WHOLE_NUMBERS else pa.string()) for role in _PLACE}


def _translated(column: Any, codes: Mapping[str, int], otherwise: int) -> IntArray | int:
    if column is None:
        return otherwise
    names, rows = coded(column)
    return np.array([codes.get(name.lower(), otherwise) for name in names], np.int8)[rows]
