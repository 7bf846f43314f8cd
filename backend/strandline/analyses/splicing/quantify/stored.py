"""Reading a splicing result back, a slice at a time for figures and whole for outrigger's tree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from strandline.analyses.splicing.model.cases import NO_READS
from strandline.analyses.splicing.model.exons import ORIGINS, Exons
from strandline.analyses.splicing.model.matrix import Entries, JunctionMatrix, entry_type
from strandline.analyses.splicing.model.naming import Names, parse_events, sites_of
from strandline.analyses.splicing.model.psi import PsiRules
from strandline.analyses.splicing.model.sites import Intervals
from strandline.analyses.splicing.reading.indexing import Index
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.inputs.stored_psi import SPARSE, TABLES, dense_grids, entries_of, event_names, stored_rows
from strandline.results.plotting import chosen
from strandline.results.result import Result

PLACE = ["chrom", "start", "end", "strand"]


@dataclass(frozen=True)
class Values:
    """Each has shape (samples,), or (features, samples)."""

    psi: FloatArray
    reads: FloatArray
    included: FloatArray
    case: IntArray | None = None

    def row(self, at: int) -> "Values":
        return Values(self.psi[at], self.reads[at], self.included[at], None if self.case is None else self.case[at])


@dataclass(frozen=True)
class StoredEvent:
    id: str
    name: str
    type: str
    cluster: str | None
    values: Values


@dataclass(frozen=True)
class StoredCluster:
    id: str
    introns: pd.DataFrame
    """Its rows of the clusters table."""
    chosen: int
    """The one among them that is of most interest."""
    values: Values
    """That intron's usage."""


def grids(result: Result, rows: pa.RecordBatch) -> Values:
    """From rows of one of the tables of values."""
    shape, names = (len(rows), len(result.details["samples"])), rows.schema.names
    if "entries" not in names:
        return Values(**dense_grids(rows))
    found, values = entries_of(result, rows, []), np.zeros((3, *shape), np.float32)
    values[0] = np.nan
    values[:, found.feature, found.sample] = found.psi, found.reads, found.included
    if "case" not in names:
        return Values(*values)
    case, sample = np.full(shape, NO_READS), np.frombuffer(b"".join(rows["entries"].to_pylist()), SPARSE)["sample"]
    case[pc.list_parent_indices(rows["case"]).to_numpy(), sample] = rows["case"].flatten().to_numpy()
    return Values(values[0], values[1], values[2], case)


def values_of(result: Result, table: str, rows: IntArray) -> Values:
    """Of some rows of a table of values."""
    return grids(result, stored_rows(result, table, rows).combine_chunks().to_batches()[0])


def values_by_id(result: Result, table: str, feature: str) -> Values:
    row = pc.index(result.arrow(table, ["event"])["event"], feature).as_py()
    return values_of(result, table, np.array([row])).row(0)


def usage_of(result: Result, rows: IntArray, cluster: IntArray) -> Values:
    """Of the rows of whole clusters, numbered from 0: each intron's share of its cluster's reads."""
    included = values_of(result, TABLES["introns"], rows).included
    reads = np.add.reduceat(included, np.flatnonzero(np.diff(cluster, prepend=-1)))[cluster]
    return Values(
        included / np.where(reads >= result.parameters["min_reads"], reads, np.float32(np.nan)), reads, included
    )


def named_events(result: Result, columns: list[str], table: str = "events") -> pd.DataFrame:
    """With `event_name`, which release 0.2.0 did not store."""
    if "event_name" in result.tables[table].column_names:
        return result.table(table, [*columns, "event_name"])
    events = result.table("events", ["event", "gene", "type", "location"])
    names = result.table(table, ["event"])["event"].map(dict(zip(events["event"], event_names(events), strict=True)))
    return result.table(table, columns).assign(event_name=names)


def stored_event(result: Result, event: str) -> StoredEvent | None:
    """None if it failed the splice-site check."""
    events = named_events(result, ["event", "type", *{"cluster"}.intersection(result.tables["events"].column_names)])
    if len(rows := events[events["event"] == event]):
        row = rows.iloc[0].dropna()
        return StoredEvent(
            event, row["event_name"], row["type"], row.get("cluster"), values_by_id(result, TABLES["events"], event)
        )
    if "splice_sites" in result.tables and len(result.arrow("splice_sites", ["event"], {"event": event})):
        return None
    raise InputError(f"This result has no event {clipped(event)!r}.", code="unknown-choice", field="event")


def stored_cluster(result: Result, cluster: str | None, intron: str | None) -> StoredCluster:
    """The cluster that is named, or else that of the intron."""
    control, value = ("cluster", cluster) if cluster else ("intron", intron)
    known = (
        result.arrow("clusters", ["cluster"], {control: value})["cluster"].to_pylist()
        if "clusters" in result.tables
        else []
    )
    chosen(value, [str(value)] if known else [], control)
    introns = result.table("clusters", where={"cluster": known[0]})
    if intron not in set(introns["intron"]) and "cluster_changes" in result.tables:
        intron = next(
            iter(result.arrow("cluster_changes", ["intron"], {"cluster": known[0]})["intron"].to_pylist()), None
        )
    at = int(np.argmax(introns["usage"] + (introns["intron"] == intron)))
    first = pc.index(result.arrow("clusters", ["cluster"])["cluster"], known[0]).as_py()
    usage = usage_of(result, first + np.arange(len(introns)), np.zeros(len(introns), np.int64))
    return StoredCluster(known[0], introns, at, usage.row(at))


def near(result: Result, table: str, chrom: str, strand: str | None, first: int, last: int) -> pa.Table:
    """The junctions, edges or exons that start or end within a range."""
    start, end = pc.field("start"), pc.field("end")
    wanted = (pc.field("chrom") == chrom) & (((start >= first) & (start <= last)) | ((end >= first) & (end <= last)))
    wanted = wanted & (pc.field("strand") == strand) if strand else wanted
    return pq.read_table(result.table_path(table), filters=wanted, use_threads=False)


def _entries_column(result: Result) -> str:
    return result.tables["junctions"].column_names[-1]


def junction_reads(result: Result, rows: pa.Table) -> dict[tuple[int, int], IntArray]:
    """Each sample's reads, for the start and end of each of some rows of junctions or edges."""
    samples = len(result.details["samples"])
    found: dict[tuple[int, int], IntArray] = {}
    for start, end, content in zip(
        *rows.select(["start", "end", _entries_column(result)]).to_pydict().values(), strict=True
    ):
        entries: Entries = np.frombuffer(content, entry_type(samples))
        found[start, end] = reads = np.zeros(samples, np.int32)
        reads[entries["sample"]] = entries["unique"] + entries["multi"] * (not result.parameters["ignore_multimapping"])
    return found


def stored_rules(result: Result) -> PsiRules:
    given = result.parameters
    outrigger = given.get("cases", "outrigger") == "outrigger"
    return PsiRules(given["min_reads"], given["method"], given["uneven_coverage_multiplier"], outrigger)


def _stored_matrix(
    result: Result, table: str, chroms: dict[str, int], unspliced: JunctionMatrix | None = None
) -> JunctionMatrix:
    places, samples, column = result.arrow(table, PLACE), result.details["samples"], _entries_column(result)
    lengths, contents = [np.zeros(1, np.int64)], bytearray()
    for block in result.batches(table, [column], rows=2000):
        lengths.append(pc.binary_length(block[column]).to_numpy() // entry_type(len(samples)).itemsize)
        contents += b"".join(block[column].to_pylist())
    return JunctionMatrix(
        Intervals(*sites_of(chroms, *places)),
        result.arrow("junctions", ["motif"])["motif"].to_numpy(),
        np.cumsum(np.concatenate(lengths)),
        np.frombuffer(contents, entry_type(len(samples))),
        samples,
        not result.parameters["ignore_multimapping"],
        unspliced,
    )


def stored_index(result: Result) -> Index:
    """The index with all its events, also those that failed the splice-site check."""
    # The tables' rows follow the run's order of chromosomes. Release 0.2.0 had one table only, which shows it.
    chroms = {name: number for number, name in enumerate(result.details.get("chroms", ()))}
    unspliced = _stored_matrix(result, "unspliced", chroms) if "unspliced" in result.tables else None
    matrix = _stored_matrix(result, "junctions", chroms, unspliced)
    stored = result.arrow("exons")
    at = Intervals(*sites_of(chroms, *stored.select(PLACE)))
    origin = pc.index_in(stored["origin"], pa.array(ORIGINS)).to_numpy()
    attributes = result.arrow("exon_attributes")
    attributes = attributes.set_column(0, "exon", pa.array(at.numbers[attributes["exon"].to_numpy()]))
    ids = result.arrow("splice_sites" if "splice_sites" in result.tables else "events", ["event"])["event"]
    events = parse_events(ids.combine_chunks(), chroms)
    kept, annotated = (column.to_numpy() for column in result.arrow("junctions", ["kept", "annotated"]))
    exons = Exons(at, origin[np.argsort(at.numbers)])
    names, members = Names(list(chroms)), exons.members(events)
    return Index(
        names, matrix, kept, annotated, exons, events, members, ids.combine_chunks(), attributes, result.details["gff3"]
    )
