"""Reading a splicing result back, a slice at a time for figures and whole for outrigger's tree."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from strandline.analyses.splicing.model.exons import ORIGINS, Exons
from strandline.analyses.splicing.model.matrix import ENTRY, Entries, JunctionMatrix
from strandline.analyses.splicing.model.naming import Names, parse_events, sites_of
from strandline.analyses.splicing.model.psi import Rules
from strandline.analyses.splicing.model.sites import Intervals
from strandline.analyses.splicing.reading.indexing import Index
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.results.result import Result

PLACE = ["chrom", "start", "end", "strand"]


@dataclass(frozen=True)
class StoredEvent:
    id: str
    gene: str
    type: str
    location: str
    psi: FloatArray
    reads: IntArray
    case: IntArray


def stored_event(result: Result, event: str | None) -> StoredEvent | None:
    """One event's values; by default, the featured event's. None if it failed the splice-site check."""
    event = event or result.details["featured_event"]
    events = result.arrow("events", ["event", "gene", "type", "location"])
    if (row := pc.index(events["event"], event).as_py()) >= 0:
        values = psi_rows(result, np.array([row]), ["psi", "reads", "case"])
        return StoredEvent(*(column[row].as_py() for column in events), *(matrix[0] for matrix in values))
    if "splice_sites" in result.tables and len(result.arrow("splice_sites", ["event"], {"event": event})):
        return None
    raise InputError(f"This result has no event {clipped(event)!r}.", code="unknown-choice", field="event")


def psi_rows(result: Result, rows: IntArray, columns: list[str]) -> list[np.ndarray]:
    """Columns of the psi table for some events, each in shape (rows, samples). Only their row groups are read."""
    with pq.ParquetFile(result.table_path("psi")) as stored:
        starts = np.array([0, *accumulate(stored.metadata.row_group(n).num_rows for n in range(stored.num_row_groups))])
        groups = np.searchsorted(starts, rows, side="right") - 1
        parts = [
            stored.read_row_group(group, columns, use_threads=False).take(rows[groups == group] - starts[group])
            for group in np.unique(groups)
        ]
    table = pa.concat_tables(parts).take(np.argsort(np.argsort(groups, kind="stable")))
    return [as_matrix(table[name].combine_chunks()) for name in columns]


def as_matrix(lists: pa.Array) -> np.ndarray:
    matrix: np.ndarray = lists.flatten().to_numpy().reshape(len(lists), -1)
    return matrix


def near(
    result: Result, table: str, chrom: str, strand: str, starts: tuple[int, int], ends: tuple[int, int]
) -> pa.Table:
    """The junctions or exons that start, or else end, within a range."""
    start, end = pc.field("start"), pc.field("end")
    touching = ((start >= starts[0]) & (start <= starts[1])) | ((end >= ends[0]) & (end <= ends[1]))
    wanted = (pc.field("chrom") == chrom) & (pc.field("strand") == strand) & touching
    return pq.read_table(result.table_path(table), filters=wanted, use_threads=False)


def junction_reads(result: Result, content: bytes) -> IntArray:
    """Each sample's reads, from one junction's entries."""
    entries: Entries = np.frombuffer(content, ENTRY)
    reads = np.zeros(len(result.details["samples"]), np.int64)
    reads[entries["sample"]] = entries["unique"] + entries["multi"] * (not result.parameters["ignore_multimapping"])
    return reads


def stored_rules(result: Result) -> Rules:
    return Rules(*(result.parameters[name] for name in ("min_reads", "method", "uneven_coverage_multiplier")))


def stored_index(result: Result) -> Index:
    """The index with all its events, also those that failed the splice-site check."""
    chroms: dict[str, int] = {}
    junctions = result.arrow("junctions", [*PLACE, "motif", "kept", "annotated"])
    intervals = Intervals(*sites_of(chroms, *junctions.select(PLACE)))
    lengths, contents = [np.zeros(1, np.int64)], bytearray()
    for block in result.blocks("junctions", ["entries"], rows=2000):
        lengths.append(pc.binary_length(block["entries"]).to_numpy() // ENTRY.itemsize)
        contents += b"".join(block["entries"].to_pylist())
    matrix = JunctionMatrix(
        intervals,
        junctions["motif"].to_numpy(),
        np.cumsum(np.concatenate(lengths)),
        np.frombuffer(contents, ENTRY),
        result.details["samples"],
        not result.parameters["ignore_multimapping"],
    )
    stored = result.arrow("exons")
    at = Intervals(*sites_of(chroms, *stored.select(PLACE)))
    origin = pc.index_in(stored["origin"], pa.array(ORIGINS)).to_numpy()
    attributes = result.arrow("exon_attributes")
    attributes = attributes.set_column(0, "exon", pa.array(at.numbers[attributes["exon"].to_numpy()]))
    ids = result.arrow("splice_sites" if "splice_sites" in result.tables else "events", ["event"])["event"]
    events = parse_events(ids.combine_chunks(), chroms)
    flags = junctions["kept"].to_numpy(), junctions["annotated"].to_numpy()
    exons = Exons(at, origin[np.argsort(at.numbers)])
    names, members = Names(list(chroms)), exons.members(events)
    return Index(
        names, matrix, *flags, exons, events, members, ids.combine_chunks(), attributes, result.details["gff3"]
    )
