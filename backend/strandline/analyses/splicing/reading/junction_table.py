"""A long table with a row per sample and junction, such as outrigger's junctions/reads.csv."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.splicing.model.naming import coded
from strandline.analyses.splicing.reading.junctions import (
    NO_FLAG,
    NO_MOTIF,
    STAR_MOTIFS,
    JunctionRows,
    RowError,
    strand_codes,
)
from strandline.contract.arrays import IntArray
from strandline.contract.errors import clipped
from strandline.contract.inputs import Source
from strandline.formats.tables.table import TextTable, read_head
from strandline.formats.tables.typed import NAME, NUMBER, read_columns
from strandline.formats.tables.words import CHROMOSOME_HEADINGS

_PLACE = ("chrom", "start", "end", "strand")
_WHOLE_NUMBERS = {"start", "end", "reads", "unique", "multi", "overhang"}
_RAW_COUNTS = "Give raw read counts, without thousands separators, and leave out rows that have none."
_JUNCTION = r"^(?:junction:)?(?P<chrom>.+):(?P<start>\d{1,10})-(?P<end>\d{1,10}):(?P<strand>[-+.?*]|undefined)$"
_SAMPLE_NAMES, _CELL_NAMES = ("sample id", "sample"), ("cell id", "cell", "barcode")
KNOWN_AS = {
    "sample": (*_SAMPLE_NAMES, *_CELL_NAMES),
    "junction": ("junction id", "junction"),
    "reads": ("reads", "count", "counts", "read count"),
    "chrom": CHROMOSOME_HEADINGS,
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
    found = {role: column for role, known in KNOWN_AS.items() if (column := head.find(*known)) is not None} | chosen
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
            head.require(KNOWN_AS[role][0].replace(" ", "_"))
    return {role: column for role, column in found.items() if role not in (("junction",) if by_place else _PLACE)}


def read_junction_table(source: Source, names: ColumnNames) -> Iterator[JunctionRows]:
    head = read_head(source)
    columns = table_columns(head, names)
    types = {at: NUMBER if role in _WHOLE_NUMBERS else NAME for role, at in columns.items()}
    counts = [at for role, at in columns.items() if role in ("reads", "unique", "multi")]
    for block in read_columns(source, head, types, counts=counts):
        values = {role: block.columns[at] for role, at in columns.items()}
        for role, at in columns.items():
            if role in _WHOLE_NUMBERS:
                missing = 0 if role in ("multi", "overhang") else None
                values[role] = block.whole_numbers(at, code="bad-junction", hint=_RAW_COUNTS, missing=missing)
        yield _rows(values, block.error)


def _rows(columns: dict[str, Any], error: RowError) -> JunctionRows:
    if "junction" in columns:
        columns |= _places(columns["junction"], error)
    numbers = {role: np.asarray(columns[role]) for role in _WHOLE_NUMBERS & columns.keys()}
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
