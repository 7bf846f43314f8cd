"""The tables of a splicing result's events and samples."""

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.cases import CASES
from strandline.analyses.splicing.model.events import TYPES, Events
from strandline.analyses.splicing.model.matrix import JunctionMatrix
from strandline.analyses.splicing.model.psi import CONFLICTS, PsiRules, conflicts
from strandline.analyses.splicing.quantify.sources import Sources
from strandline.analyses.splicing.quantify.survey import Retention, Survey
from strandline.analyses.splicing.reading.study import Study
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.inputs.stored_psi import event_names
from strandline.results.tables import Table

Columns = dict[str, str | tuple[str, str]]

EVENT: Columns = {
    "event": "outrigger's id: the junctions and the exon of isoform 1 (Psi = 0) and of isoform 2 (Psi = 1).",
    "event_name": ("Name", "The event's gene, type and location, which name it in figures and in later analyses."),
    "type": "; ".join(f"{name}: {kind.title.lower()}" for name, kind in TYPES.items()) + ".",
    "gene": "The name of the gene that holds most of the event's exons; several are joined by commas.",
    "location": "The alternative exons, the intron, or the stretch between the two rival splice sites.",
}
PLACE: Columns = {
    "chrom": ("Chromosome", "As the junction files spell it."),
    "start": "The first base, counted from 1.",
    "end": "The last base.",
    "strand": "+, - or undefined.",
}
CLUSTER: Columns = {"cluster": "The intron cluster, named by the stretch that its introns span."}


def describe_events(sources: Sources, introns: pd.DataFrame, rules: PsiRules) -> pd.DataFrame:
    """`introns` describes those of the clusters."""
    index, genes = sources.index, sources.genes
    events, part = index.events, index.events.variable_part()
    found = index.matrix.junctions.find(*(sites[:, :4] for sites in events.junctions()))
    new_exon = (index.exons.is_novel(events.exon_left, events.exon_right) & events.has_exon).any(axis=1)
    new_junction = ~np.append(index.annotated, True)[found].all(axis=1)
    shortest = np.where(events.has_exon, events.exon_right - events.exon_left + 1, np.inf).min(axis=1)
    length = np.where(events.are(["A5SS", "A3SS", "RI"]), part[1] - part[0] + 1, shortest)
    named = (
        genes.of_events(index.members, index.exons, len(events))
        if genes
        else {"gene": [""] * len(events), "gene_id": [""] * len(events)}
    )
    caution = np.array(CONFLICTS, object)[conflicts(index.matrix, events, rules)]
    if genes and len(retained := np.flatnonzero(events.retained & (caution == ""))):
        caution[retained[genes.overlap_other_genes(part[0][retained], part[1][retained])]] = (
            "overlaps another gene's exon"
        )
    intron_of = np.full(len(index.kept) + 1, -1)
    intron_of[sources.clusters.junction] = np.arange(len(introns))
    intron = np.where(events.retained, -1, intron_of[found].max(axis=1))
    described: pd.DataFrame = pa.table(
        {
            "event": index.ids,
            "type": pa.array(list(TYPES)).take(events.types),
            "gene": pa.array(named["gene"], pa.string()),
            "location": index.names.location(*part),
            "novelty": np.select([new_exon, new_junction], ["novel exon", "novel junction"], "annotated"),
            "caution": pa.array(caution, pa.string()),
            "cluster": pa.array(introns["cluster"], pa.string()).take(pa.array(intron, mask=intron < 0)),
            "gene_id": pa.array(named["gene_id"], pa.string()),
            **index.names.columns(*part),
        }
    ).to_pandas(use_threads=False)
    described.insert(5, "length", pd.Series(length).replace(np.inf, np.nan).astype("Int64"))
    return described.assign(event_name=pd.Series(event_names(described), dtype=str))


def events_table(described: pd.DataFrame, found: Survey, exon_psi: "pd.Series[float]", order: IntArray) -> Table:
    rows = described.copy()
    measured = {"samples_measured": found.measured, "mean_psi": found.mean, "sd_psi": found.deviation}
    for at, (name, values) in enumerate(measured.items(), 4):
        rows.insert(at, name, values)
    rows.insert(7, "exon_psi", exon_psi.reindex(rows.index))
    columns: Columns = {
        "samples_measured": "Samples in which the event has a Psi.",
        "mean_psi": ("Mean Psi", "The mean over those samples."),
        "sd_psi": ("SD of Psi", "The standard deviation over those samples."),
        "exon_psi": ("Exon Psi", "Skipped exons: the mean Psi from all junctions that enter, leave or span the exon."),
        "novelty": "Whether the annotation lacks an alternative exon (novel exon) or else an intron (novel junction).",
        "length": (
            "Length (nt)",
            "Of the alternative exon (the shorter of two), the intron, or between two rival sites.",
        ),
        "caution": "Why the reads of all samples together may not mean what the event's type says.",
        "gene_id": ("Gene id", "The annotation's id of the gene."),
    }
    about = "Every indexed event: first those with a Psi, then those never measured."
    return Table("events", "Events", about, rows.iloc[order], EVENT | PLACE | CLUSTER | columns)


def event_changes(events: Survey, exons: Survey, skipped: IntArray) -> pd.DataFrame:
    """All comparisons, the strongest evidence first. `skipped` gives the event of each exon."""
    names = {"psi_a": "exon_psi_a", "psi_b": "exon_psi_b", "p": "exon_p", "q": "exon_q"}
    parts = [
        of_events.join(of_exons[list(names)].rename(columns=names).set_axis(skipped[of_exons["feature"]]), on="feature")
        for of_events, of_exons in zip(events.changes, exons.changes, strict=True)
    ]
    return pd.concat(parts).sort_values("p", kind="stable", ignore_index=True)


def change_columns(value: str, thing: str) -> Columns:
    """`value` is Psi or usage, and `thing` what has it."""
    key, title = value.lower(), value[0].upper() + value[1:]
    columns: Columns = {
        "comparison": "Group B against group A.",
        f"delta_{key}": (f"Δ{title}", f"Group B's {value} minus group A's."),
        "p": ("p", "From the reads of all samples; empty without two replicates a group and 5 reads on each form."),
        "q": ("q", "The Benjamini-Hochberg false discovery rate within this comparison."),
    }
    for side in "ab":
        columns |= {
            f"group_{side}": (f"Group {side.upper()}", "The group's name in the sheet."),
            f"{key}_{side}": (
                f"{title} in {side.upper()}",
                "The mean over the group's measured samples or, if most reads lie in others, that of all its reads.",
            ),
            f"samples_{side}": (
                f"Samples in {side.upper()}",
                f"The group's samples in which the {thing} has a {value}.",
            ),
        }
    return columns


def changes_table(described: pd.DataFrame, changes: pd.DataFrame) -> Table:
    named = described.iloc[changes["feature"]].reset_index(drop=True)
    rows = named[["event", "type", "gene", "location"]].join(changes.drop(columns="feature"))
    columns: Columns = {
        "adjusted_delta_psi": ("Adjusted ΔPsi", "The difference within pairs, batches or other covariates."),
        "exon_psi_a": ("Exon Psi in A", "Skipped exons: from all junctions that enter, leave or span the exon."),
        "exon_psi_b": ("Exon Psi in B", "Likewise."),
        "exon_p": ("Exon p", "The same test, of the exon's Psi."),
        "exon_q": ("Exon q", "The false discovery rate among the skipped exons of this comparison."),
    }
    about = "Differences in Psi between groups, the strongest evidence first."
    columns |= EVENT | CLUSTER | change_columns("Psi", "event")
    return Table("changes", "Changes", about, rows.join(named[["cluster", "event_name"]]), columns)


def samples_table(matrix: JunctionMatrix, study: Study, found: Survey, retention: Retention | None) -> Table:
    source_of = study.samples.source_of
    rows = {
        "sample": study.samples.names,
        **({"group": study.groups.labels.tolist()} if study.groups else {}),
        **({"cells": np.bincount(source_of[source_of >= 0])} if study.pooled else {}),
        "junction_reads": matrix.totals.depth,
        "junctions": matrix.totals.seen,
        "events_measured": found.by_sample[:, -1],
        **({"median_retention": pa.array(retention.median, from_pandas=True)} if retention else {}),
        **{f"case_{case.name}": counts for case, counts in zip(CASES, found.by_sample.T, strict=False)},
    }
    columns = {
        "sample": "The sample, cell or pool.",
        "group": "Its group in the sheet.",
        "cells": "Cells or samples with reads that were added up.",
        "junction_reads": "Reads on all junctions.",
        "junctions": "Junctions with at least one read.",
        "events_measured": "Events with a Psi.",
        "median_retention": "The median Psi of its retained introns. DNA or nuclear RNA raises it.",
    } | {f"case_{case.name}": f"Events in outrigger's case {case.name}: {case.meaning}." for case in CASES}
    return Table(
        "samples", "Samples", "Depth per sample, and how many events fell in each case.", pa.table(rows), columns
    )


def splice_sites_table(described: pd.DataFrame, events: Events, motifs: TextArray, valid: BoolArray) -> Table:
    rows = described[["event", "type", "gene", "location"]].assign(valid=valid)
    columns: Columns = {"valid": ("Passed", "Every junction has an allowed motif.")}
    for isoform in range(2):
        first, second = motifs[:, 2 * isoform], motifs[:, 2 * isoform + 1]
        rows[name := f"isoform{isoform + 1}_sites"] = np.where(
            events.has_exon[:, isoform], first + ", " + second, first
        )
        columns[name] = (f"Isoform {isoform + 1}", "Each junction's motif from 5′ to 3′, or why it has none.")
    about = "The bases at the ends of each event's introns. Events that failed come first, and have no Psi."
    rows = rows.assign(event_name=described["event_name"]).sort_values("valid", kind="stable")
    return Table("splice_sites", "Splice sites", about, rows, EVENT | columns)
