"""The tables of a splicing result that serve its figures, its exports and later runs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.cases import CASES
from strandline.analyses.splicing.model.exons import ORIGINS
from strandline.analyses.splicing.model.matrix import ENTRY, JunctionMatrix
from strandline.analyses.splicing.model.naming import Names
from strandline.analyses.splicing.model.psi import Features, Measures
from strandline.analyses.splicing.quantify.sources import Depth, Sources
from strandline.analyses.splicing.quantify.tables import EVENT, PLACE, Columns
from strandline.contract.arrays import IntArray
from strandline.genome.positions import position_of
from strandline.inputs import stored_psi
from strandline.results.tables import Table

_ENTRIES_PER_GROUP = 250_000
_READS = (
    "unique and multi-mapped reads (int32 each), overhang (uint16) and STAR's annotated flag (uint8; 2 if unknown)."
)
_JUNCTION: Columns = PLACE | {
    "motif": "STAR's motif code; 7 if unknown.",
    "kept": "It has enough reads to form events.",
    "annotated": "It is an intron of the annotation.",
    "entries": f"13 little-endian bytes per sample with reads: sample (uint16), {_READS}",
    "wide_entries": f"15 little-endian bytes per sample with reads: sample (uint32), {_READS}",
}


def _packed(entries: np.ndarray, offsets: IntArray) -> pa.Array:
    """Each row's entries as bytes. Parquet would take several times as long to encode them as lists of numbers."""
    ends = ((offsets - offsets[0]) * entries.itemsize).astype(np.int32)
    content = entries[offsets[0] : offsets[-1]].view(np.uint8)
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(ends), pa.py_buffer(content)])


def values_table(kind: stored_psi.Features, features: Features, described: pd.DataFrame, *, grids: bool) -> Table:
    """With `grids`, each feature has a value for every sample, and otherwise only for those with reads."""
    names = {key: pa.array(described[key], pa.string()) for key in ("event", "event_name", "gene")}

    def block(values: Measures) -> pa.Table:
        if grids:
            offsets = np.arange(values.features + 1) * values.samples
            numbers = {"psi": (values.psi, np.nan), "reads": (values.reads, 0), "included": (values.included, 0)}
            lists = {key: values.grid(of.astype(np.float32), absent) for key, (of, absent) in numbers.items()}
            lists["case"] = values.case_grid
            columns = {}
        else:
            offsets = np.searchsorted(values.feature, np.arange(values.features + 1))
            entries = np.empty(len(values.sample), stored_psi.SPARSE)
            entries["sample"], entries["included"], entries["reads"] = values.sample, values.included, values.reads
            lists, columns = (
                {} if values.case is None else {"case": values.case},
                {"entries": _packed(entries, offsets)},
            )
        columns |= {key: pa.ListArray.from_arrays(offsets.astype(np.int32), of.ravel()) for key, of in lists.items()}
        return pa.table({key: column[values.rows] for key, column in names.items()} | columns)

    columns: Columns = EVENT | {
        "psi": "One per sample; NaN where there is none.",
        "reads": "One per sample: Psi's denominator.",
        "included": "One per sample: Psi's numerator.",
        "entries": "12 little-endian bytes per sample with reads: sample (uint32), Psi's numerator and its denominator "
        "(float32 each).",
        "case": f"One per sample or entry: a place, from 0, in the cases {', '.join(case.name for case in CASES)}.",
    }
    blocks = features.blocks(block, f"Storing the {kind}", grids=grids)
    about = f"The values of the {kind}, in the order of their table."
    return Table(stored_psi.TABLES[kind], f"Psi of {kind}", about, blocks, columns, detail=True, bulk=not grids)


def source_tables(sources: Sources) -> list[Table]:
    """What the event view, outrigger's tree and later runs need."""
    index, matrix = sources.index, sources.index.matrix
    in_event = np.zeros(len(index.exons.at), bool)
    in_event[index.members.exon] = True
    exons = index.names.columns(index.exons.at.left, index.exons.at.right)
    exons |= {"origin": pa.array(ORIGINS).take(index.exons.origin), "in_event": in_event}
    exon_columns = PLACE | {
        "origin": "annotation, de novo (a short gap between junctions) or inferred (moved to a new splice site).",
        "in_event": "It is an alternative or a flanking exon of some event.",
    }
    attribute_columns = {
        "exon": "A row of the exons table, from 0.",
        "gene_id": "The gene that holds the exon or, for a novel one, overlaps it.",
        "gene_name": "That gene's name.",
        "transcript_id": "The transcript that holds the exon.",
        "attributes": "The last field of the exon's or the gene's line in the annotation.",
    }
    junctions = _entries(index.names, matrix, motif=matrix.motif, kept=index.kept, annotated=index.annotated)
    tables = [
        Table("junctions", "Junctions", "With their reads.", junctions, _JUNCTION, detail=True, bulk=True),
        Table(
            "exons",
            "Exons",
            "Exons beside kept junctions.",
            pa.table(exons),
            exon_columns,
            detail=True,
            group_rows=20_000,
        ),
        Table(
            "exon_attributes",
            "Exon attributes",
            "From the annotation.",
            index.attributes,
            attribute_columns,
            detail=True,
        ),
    ]
    if matrix.unspliced:
        about = "Reads that run through an intron's edge, which lies before the base given."
        edges = _entries(index.names, matrix.unspliced)
        tables.append(Table("unspliced", "Unspliced reads", about, edges, _JUNCTION, detail=True, bulk=True))
    if sources.depth:
        tables.append(_coverage(index.names, sources.depth))
    if len((sheet := sources.study.columns()).columns):
        columns = dict.fromkeys(sheet.columns, "From the sheet; empty where the cells of a pool differ.")
        tables.append(Table("sheet", "Sheet", "A row for each sample.", sheet, columns, detail=True))
    return tables


def _entries(names: Names, matrix: JunctionMatrix, **columns: Any) -> Iterator[pa.Table]:
    junctions, name = matrix.junctions, "entries" if matrix.entries.dtype == ENTRY else "wide_entries"
    cuts = np.flatnonzero(np.diff(matrix.offsets[:-1] // _ENTRIES_PER_GROUP)) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(junctions)], strict=True):
        rows, entries = slice(start, stop), _packed(matrix.entries, matrix.offsets[start : stop + 1])
        own = {key: values[rows] for key, values in columns.items()} | {name: entries}
        yield pa.table(names.columns(junctions.left[rows], junctions.right[rows]) | own)


def _coverage(names: Names, depth: Depth) -> Table:
    lanes = {f"depth_{number}": reads for number, reads in enumerate(depth.reads)}
    rows = pa.table({"chrom": names.chrom(depth.sites), "position": position_of(depth.sites), **lanes})
    columns = PLACE | {"position": "A base, counted from 1."}
    columns |= {
        key: f"Reads of {name or 'all samples'} that cover it."
        for key, name in zip(lanes, depth.lanes.names, strict=True)
    }
    return Table(
        "coverage", "Coverage", "Read depth near the ends of exons.", rows, columns, detail=True, group_rows=50_000
    )
