"""Psi as results store it, for their own figures and for the analyses that go on from a splicing result."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from strandline.contract.arrays import FloatArray, IntArray
from strandline.results.naming import told_apart
from strandline.results.result import Result

Features = Literal["events", "introns", "exons"]
"""An intron's Psi is its share of the reads at its busier splice site, which like an event's can reach 0 and 1."""

TABLES: dict[Features, str] = {"events": "psi", "introns": "intron_psi", "exons": "exon_psi"}
SPARSE = np.dtype([("sample", "<u4"), ("included", "<f4"), ("reads", "<f4")])
"""One sample's reads, in a table that has the column `entries`. Results store these bytes, so the layout is fixed."""
_BLOCK_VALUES = 4_000_000


@dataclass(frozen=True)
class PsiEntries:
    """Some features, and an entry for each of them and each sample that has reads on it, in order of feature."""

    ids: list[str]
    names: list[str]
    genes: list[str]
    feature: IntArray
    sample: IntArray
    psi: FloatArray
    """NaN where the sample has too few reads."""
    reads: FloatArray
    included: FloatArray
    """Psi's denominator and numerator. Release 0.2.0 rounded the first, and stored no numerator without a Psi."""


def features_of(result: Result) -> list[Features]:
    return [kind for kind, table in TABLES.items() if table in result.tables and result.tables[table].rows]


def counts_molecules(result: Result) -> bool:
    """Whether each count is a molecule, told by its UMI, and not a read."""
    return bool(result.details.get("molecules"))


def about_samples(result: Result) -> pd.DataFrame:
    """Each sample's `group`, and as text whatever else the run's sheet says of it."""
    about = result.table("sheet") if "sheet" in result.tables else pd.DataFrame()
    about = about.reindex(range(len(result.details["samples"]))).set_axis(result.details["samples"])
    if groups := result.details["groups"]:
        ordered = pd.Categorical([group or None for group in groups], result.details["group_order"], ordered=True)
        about.insert(0, "group", pd.Series(ordered, about.index))
    return about


def event_names(events: pd.DataFrame) -> list[str]:
    """Such as ``Snap25 MXE chr2:136769743-136770174``, from the columns gene, type and location."""
    parts = zip(*(events[column].fillna("").tolist() for column in ("gene", "type", "location")), strict=True)
    return told_apart(f"{gene[:16]} {kind} {location}".strip() for gene, kind, location in parts)


def stored_psi(result: Result, features: Features = "events") -> Iterator[PsiEntries]:
    table, done = TABLES[features], 0
    # Release 0.2.0 stored no names.
    named = "event_name" in result.tables[table].column_names
    names = [] if named else event_names(result.table("events", ["gene", "type", "location"]))
    for block in result.batches(table, rows=max(16, _BLOCK_VALUES // len(result.details["samples"]))):
        own = block["event_name"].to_pylist() if named else names[done : done + len(block)]
        done += len(block)
        yield entries_of(result, block, own)


def stored_rows(result: Result, table: str, rows: IntArray) -> pa.Table:
    """Some rows, in the order given. Only their row groups are read; a Parquet filter would decode all lists."""
    with pq.ParquetFile(result.table_path(table)) as stored:
        starts = np.cumsum([0, *(stored.metadata.row_group(at).num_rows for at in range(stored.num_row_groups))])
        groups = np.searchsorted(starts, rows, side="right") - 1
        parts = [
            stored.read_row_group(group, use_threads=False).take(rows[groups == group] - starts[group])
            for group in np.unique(groups)
        ]
        found = pa.concat_tables([stored.schema_arrow.empty_table(), *parts])
    return found.take(np.argsort(np.argsort(groups, kind="stable")))


def dense_grids(rows: pa.RecordBatch) -> dict[str, np.ndarray]:
    """From rows of one of `TABLES` that list every sample: each list, in shape (features, samples)."""
    lists = {"psi", "reads", "included", "case"}.intersection(rows.schema.names)
    grids = {name: rows[name].flatten().to_numpy().reshape(len(rows), -1) for name in lists}
    return grids if "included" in grids else grids | {"included": grids["psi"] * grids["reads"]}


def entries_of(result: Result, rows: pa.RecordBatch, names: list[str]) -> PsiEntries:
    """From rows of one of `TABLES`."""
    if "entries" in rows.schema.names:
        contents = rows["entries"].to_pylist()
        entries = np.frombuffer(b"".join(contents), SPARSE)
        feature = np.repeat(np.arange(len(rows)), [len(content) // SPARSE.itemsize for content in contents])
        at = np.flatnonzero(entries["reads"])
        feature, sample = feature[at], entries["sample"][at].astype(np.int64)
        included, reads = entries["included"][at], entries["reads"][at]
        psi = np.where(reads >= result.parameters["min_reads"], included / reads, np.float32(np.nan))
    else:
        grids = dense_grids(rows)
        feature, sample = np.nonzero(grids["reads"])
        psi, reads = grids["psi"][feature, sample], grids["reads"][feature, sample].astype(np.float32)
        included = grids["included"][feature, sample].astype(np.float32, copy=False)
    genes = rows["gene"].fill_null("").to_pylist()
    return PsiEntries(rows["event"].to_pylist(), names, genes, feature, sample, psi, reads, included)
