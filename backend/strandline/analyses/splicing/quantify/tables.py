"""The tables of a splicing result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.cases import CASES
from strandline.analyses.splicing.model.events import TYPES, Events
from strandline.analyses.splicing.model.exons import ORIGINS
from strandline.analyses.splicing.model.matrix import ENTRY, JunctionMatrix
from strandline.analyses.splicing.model.psi import Measures, Rules, block_events, measure_blocks
from strandline.analyses.splicing.quantify.survey import Survey
from strandline.analyses.splicing.reading.indexing import Index
from strandline.analyses.splicing.reading.study import Design
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.results.tables import Table

_ENTRIES_PER_GROUP = 250_000

_EVENT: dict[str, str | tuple[str, str]] = {
    "event": "outrigger's id: the junctions and the exon of isoform 1 (Psi = 0) and of isoform 2 (Psi = 1).",
    "type": "; ".join(f"{name}: {kind.title.lower()}" for name, kind in TYPES.items()) + ".",
    "gene": "The name of the gene that holds most of the event's exons; several are joined by commas.",
    "location": "The alternative exons, or the stretch between the two rival splice sites.",
}
_PLACE: dict[str, str | tuple[str, str]] = {
    "chrom": ("Chromosome", "As the junction files spell it."),
    "start": "The first base, counted from 1.",
    "end": "The last base.",
    "strand": "+, - or undefined.",
}


def describe_events(index: Index, genes: pd.DataFrame) -> pd.DataFrame:
    events, part = index.events, index.events.variable_part()
    found = index.matrix.junctions.find(*(sites[:, :4] for sites in events.junctions()))
    new_exon = (index.exons.is_novel(events.exon_left, events.exon_right) & events.has_exon).any(axis=1)
    new_junction = ~np.append(index.annotated, True)[found].all(axis=1)
    types = np.array(list(TYPES), object)[events.types]
    shortest = np.where(events.has_exon, events.exon_right - events.exon_left + 1, np.inf).min(axis=1)
    length = np.where(np.isin(types, ["A5SS", "A3SS"]), part[1] - part[0] + 1, shortest)
    described: pd.DataFrame = pa.table(
        {
            "event": index.ids,
            "type": pa.array(types, pa.string()),
            "gene": pa.array(genes["gene"], pa.string()),
            "location": index.names.location(*part),
            "novelty": np.select([new_exon, new_junction], ["novel exon", "novel junction"], "annotated"),
            "gene_id": pa.array(genes["gene_id"], pa.string()),
            **index.names.columns(*part),
        }
    ).to_pandas(use_threads=False)
    described.insert(5, "length", pd.Series(length).replace(np.inf, np.nan).astype("Int64"))
    return described


def events_table(described: pd.DataFrame, found: Survey, order: IntArray) -> Table:
    rows = described.copy()
    for at, (name, values) in enumerate(
        {"samples_measured": found.measured, "mean_psi": found.mean, "sd_psi": found.deviation}.items(), 4
    ):
        rows.insert(at, name, values)
    columns: dict[str, str | tuple[str, str]] = {
        "samples_measured": "Samples in which the event has a Psi.",
        "mean_psi": ("Mean Psi", "The mean over those samples."),
        "sd_psi": ("SD of Psi", "The standard deviation over those samples."),
        "novelty": "Whether the annotation lacks an alternative exon (novel exon) or else an intron (novel junction).",
        "length": ("Length (nt)", "Of the alternative exon (the shorter of two), or between two rival splice sites."),
        "gene_id": ("Gene id", "The annotation's id of the gene."),
    }
    about = "Every indexed event: first those with a Psi, then those never measured."
    return Table("events", "Events", about, rows.iloc[order], _EVENT | _PLACE | columns)


def changes_table(described: pd.DataFrame, changes: pd.DataFrame) -> Table:
    named = described.iloc[changes["event"]][list(_EVENT)].reset_index(drop=True)
    columns: dict[str, str | tuple[str, str]] = {
        "comparison": "Group B against group A.",
        "delta_psi": ("ΔPsi", "Group B's mean Psi minus group A's."),
        "p": ("p", "From the F-test on the read counts; empty unless each group has two measured samples."),
        "q": ("q", "The Benjamini-Hochberg false discovery rate within this comparison."),
    }
    for side in "ab":
        columns |= {
            f"group_{side}": (f"Group {side.upper()}", "The group's name in the sheet."),
            f"psi_{side}": (f"Psi in {side.upper()}", "The mean over the group's measured samples."),
            f"samples_{side}": (f"Samples in {side.upper()}", "The group's samples in which the event has a Psi."),
        }
    about = "Differences in Psi between groups, the strongest evidence first."
    return Table("changes", "Changes", about, named.join(changes.drop(columns="event")), _EVENT | columns)


def samples_table(matrix: JunctionMatrix, design: Design, found: Survey) -> Table:
    _, depth, junctions = matrix.totals
    rows = {
        "sample": design.samples,
        **({} if design.groups is None else {"group": design.groups}),
        **({"cells": np.bincount(design.sample_of[design.sample_of >= 0])} if design.pooled else {}),
        "junction_reads": depth,
        "junctions": junctions,
        "events_measured": found.cases[:, [case.measured for case in CASES]].sum(axis=1),
        **{f"case_{case.name}": counts for case, counts in zip(CASES, found.cases.T, strict=True)},
    }
    columns = {
        "sample": "The sample, cell or pool.",
        "group": "Its group in the sheet.",
        "cells": "Cells or samples with reads that were added up.",
        "junction_reads": "Reads on all junctions.",
        "junctions": "Junctions with at least one read.",
        "events_measured": "Events with a Psi.",
    } | {f"case_{c.name}": f"Events {'with' if c.measured else 'without'} a Psi: {c.meaning}." for c in CASES}
    return Table(
        "samples", "Samples", "Depth per sample, and how many events fell in each case.", pa.table(rows), columns
    )


def splice_sites_table(described: pd.DataFrame, events: Events, motifs: TextArray, valid: BoolArray) -> Table:
    rows = described[list(_EVENT)].assign(valid=valid)
    columns: dict[str, str | tuple[str, str]] = {"valid": ("Passed", "Every junction has an allowed motif.")}
    for isoform in range(2):
        first, second = motifs[:, 2 * isoform], motifs[:, 2 * isoform + 1]
        rows[name := f"isoform{isoform + 1}_sites"] = np.where(
            events.has_exon[:, isoform], first + ", " + second, first
        )
        columns[name] = (f"Isoform {isoform + 1}", "Each junction's motif from 5′ to 3′, or why it has none.")
    about = "The bases at the ends of each event's introns. Events that failed come first, and have no Psi."
    return Table("splice_sites", "Splice sites", about, rows.sort_values("valid", kind="stable"), _EVENT | columns)


def psi_table(index: Index, described: pd.DataFrame, rows: IntArray, rules: Rules) -> Table:
    names = {key: pa.array(described[key], pa.string()).take(rows) for key in ("event", "gene")}
    samples = len(index.matrix.samples)

    def block(values: Measures) -> pa.Table:
        offsets = pa.array(np.arange(len(values.psi) + 1) * samples, pa.int32())
        lists = {
            "psi": values.psi.astype(np.float32),
            "reads": (values.reads + 0.5).astype(np.int32),
            "case": values.case,
        }
        return pa.table(
            {key: column[values.rows] for key, column in names.items()}
            | {key: pa.ListArray.from_arrays(offsets, column.ravel()) for key, column in lists.items()}
        )

    columns = {
        "psi": "One per sample; NaN where there is none.",
        "reads": "One per sample: Psi's denominator, rounded.",
        "case": f"One per sample: a place, from 0, in the cases {', '.join(case.name for case in CASES)}.",
    }
    blocks = measure_blocks(index.matrix, index.events[rows], rules, block, "Storing Psi")
    about = "Each event's values, in the order of the events table."
    return Table("psi", "Psi", about, blocks, _EVENT | columns, detail=True, group_rows=block_events(samples))


def index_tables(index: Index) -> list[Table]:
    """What the event view and outrigger's tree need."""
    in_event = np.zeros(len(index.exons.at), bool)
    in_event[index.members.exon] = True
    exons = index.names.columns(index.exons.at.left, index.exons.at.right)
    exons |= {"origin": pa.array(ORIGINS).take(index.exons.origin), "in_event": in_event}
    exon_columns = {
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
    junction_columns = {
        "motif": "STAR's motif code; 7 if unknown.",
        "kept": "One sample has enough reads on it.",
        "annotated": "It is an intron of the annotation.",
        "entries": "13 little-endian bytes per sample with reads: sample (uint16), unique and multi-mapped reads "
        "(int32 each), overhang (uint16) and STAR's annotated flag (uint8; 2 if unknown).",
    }
    return [
        Table(
            "junctions",
            "Junctions",
            "With their reads.",
            _junctions(index),
            _PLACE | junction_columns,
            detail=True,
            bulk=True,
        ),
        Table(
            "exons",
            "Exons",
            "Exons beside kept junctions.",
            pa.table(exons),
            _PLACE | exon_columns,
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


def _junctions(index: Index) -> Iterator[pa.Table]:
    """The matrix's own bytes. Parquet would take several times as long to encode them as lists of numbers."""
    matrix, junctions = index.matrix, index.matrix.junctions
    cuts = np.flatnonzero(np.diff(matrix.offsets[:-1] // _ENTRIES_PER_GROUP)) + 1
    for start, stop in zip([0, *cuts], [*cuts, len(junctions)], strict=True):
        offsets, rows = matrix.offsets[start : stop + 1], slice(start, stop)
        content = matrix.entries[offsets[0] : offsets[-1]].view(np.uint8)
        buffers = [
            None,
            pa.py_buffer(((offsets - offsets[0]) * ENTRY.itemsize).astype(np.int32)),
            pa.py_buffer(content),
        ]
        flags = {"motif": matrix.motif[rows], "kept": index.kept[rows], "annotated": index.annotated[rows]}
        entries = pa.Array.from_buffers(pa.binary(), stop - start, buffers)
        yield pa.table(index.names.columns(junctions.left[rows], junctions.right[rows]) | flags | {"entries": entries})
