"""The tables and headline figures that calling and classifying share."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.tss.model import classes
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.comparison import ReferenceSites, match
from strandline.analyses.tss.sites.selection import Selection, place_columns, place_frame
from strandline.contract.arrays import IntArray
from strandline.contract.errors import counted
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.results.manifest import Headline
from strandline.results.tables import Table

COLUMNS: dict[str, str | tuple[str, str]] = {
    "replicon": "The chromosome or plasmid.",
    "position": "The first transcribed base, counted from 1.",
    "strand": "+ for the forward strand and - for the reverse.",
    "site": "The site's place, as one name.",
    "score": "The caller's ranking: higher is surer. It is not a probability.",
    "false_chance": "The estimated chance that this is no start site. Empty without a control and without a promoter.",
    "classes": "Every class that the site has.",
    "genes": "The genes behind those classes.",
    "class": "Primary, secondary, internal, antisense or orphan.",
    "gene": "The gene's locus tag or identifier.",
    "symbol": "The gene's name.",
    "product": "What the gene encodes.",
    "utr_length": ("5′ UTR", "Bases from a primary or secondary site to its gene's CDS. Empty for genes without one."),
    "distance": "Bases from a primary or secondary site to its gene's CDS or, for other RNAs, to the gene.",
    "biotype": "The kind of gene: protein_coding, tRNA, rRNA, ncRNA and so on.",
    "pseudogene": "The annotation marks the gene as a pseudogene.",
    "leader": "Bases of the gene before its CDS.",
    "turn": "The length of the gene's replicon if that is circular, and otherwise 0.",
    "listed_primary": "The list calls this site primary.",
    "leaderless": f"The gene has a CDS, and the 5′ UTR is at most {classes.LEADERLESS} nt.",
    "strongest_in": "The conditions in which this is the gene's highest detected site.",
    "condition": "The condition with the best score, which the measures that follow are from.",
    "starts": "Reads that start here in the enriched libraries.",
    "control_starts": "Reads that start here in the controls.",
    "step": "How far the starts exceed those of the 50 nt upstream, as -log10 of a tail area. It is no p-value.",
    "enrichment": "log2 of enriched over control starts, corrected for depth. Empty without a control.",
    "promoter": "Natural log of how much likelier the sequence is under the learned promoter. Empty without one.",
    "replicates": "Enriched libraries with a read that starts within 1 nt.",
    "start": "The gene's lowest coordinate, counted from 1.",
    "end": "The gene's highest coordinate.",
    "length": "Bases in the genome or, without one, the largest position seen.",
    "expressed": "Two reads start together within 3 nt in some condition, so a caller could have found it.",
    "offset": "How far downstream of the reference site its partner lies, in nt. Empty if it has none.",
    "reference_offset": ("Offset", "How far downstream of its reference partner the site lies. Empty if it has none."),
    "candidate": "The candidate's rank along the genome.",
    "shift": "How far the promoter box lies from its usual place, in nt.",
    "scores": "For each condition, the best score within 3 nt.",
    "heights": "For each condition, the height.",
    "starts_per_million": "For each condition, the starts per million.",
    "replicate_heights": "For each enriched library, the height of the step.",
    "replicate_factors": "For each enriched library, coverage over that of the base before.",
    "replicate_ratios": "For each enriched library, coverage over its control's.",
}
CURVE_COLUMNS: dict[str, str | tuple[str, str]] = {
    "threshold": "The lowest score that is called.",
    "calls": "Sites called.",
    "false_share": ("Estimated false", "The share of false calls as the run estimates it, without the reference."),
    "matched": "Calls with a partner in the reference.",
    "precision": "The share of calls with a partner.",
    "recall": "The share of expressed reference sites with a partner.",
    "recall_all": ("Recall of all", "The share of all reference sites with a partner."),
    "f1": ("F1", "The harmonic mean of precision and recall."),
}


def candidate_table(axis: Axis, at: IntArray, columns: Mapping[str, Any]) -> pa.Table:
    """Candidates best first, each numbered along the genome. `columns` has at least a score."""
    # The two strands are already sorted, one of them backwards, which a stable sort makes use of.
    along = np.argsort(2 * axis.unstranded(at) + (at >= axis.size // 2), kind="stable")
    rank = np.argsort(-np.asarray(columns["score"])[along], kind="stable")
    order = along[rank]
    ordered = map_chunks(lambda column: column.take(order), pa.table(dict(columns)).columns)
    return pa.table({"candidate": rank, **place_columns(axis, at[order]), **dict(zip(columns, ordered, strict=True))})


def common_tables(
    chosen: Selection, candidates: pa.Table, reference: ReferenceSites | None, height: str
) -> list[Table]:
    """`height` says what that column measures."""
    columns = COLUMNS | {"height": height}
    for name in chosen.conditions:
        columns[f"detected_{name}"] = (f"Detected in {name}", "This condition has a call within 3 nt.")
        columns[f"height_{name}"] = (f"Height in {name}", "The height in this condition.")
        columns[f"starts_per_million_{name}"] = (f"Per million in {name}", "Starts per million enriched reads.")
    sites, tables = chosen.site_table, []
    if chosen.genes is not None:
        about = "One row for each class of each site: a site can be internal to one gene and primary for the next."
        tables.append(Table("classes", "Classes", about, chosen.class_table, columns))
        tables.append(Table("genes", "Genes", "The annotation's genes.", chosen.genes, columns, detail=True))
    if reference:
        offset, listed = _paired(chosen, reference)
        sites = sites.assign(reference_offset=offset)
        tables.append(Table("reference", "Reference sites", "Which listed sites were found.", listed, columns))
    about = "Every candidate, best first, so that the threshold can be moved."
    return [
        Table("sites", "Start sites", "One row for each site.", sites, columns),
        *tables,
        Table("candidates", "Candidates", about, candidates, columns, detail=True, group_rows=20_000),
        replicon_table(chosen.axis),
    ]


def replicon_table(axis: Axis) -> Table:
    replicons = pd.DataFrame({"replicon": axis.names, "length": axis.lengths})
    return Table("replicons", "Replicons", "The genome's replicons.", replicons, COLUMNS, detail=True)


def site_names(sites: pd.DataFrame) -> "pd.Series[str]":
    return sites["replicon"] + ":" + sites["position"].astype(str) + ":" + sites["strand"]


def _paired(chosen: Selection, reference: ReferenceSites) -> tuple["pd.Series[int]", pd.DataFrame]:
    partner = match(chosen.at, reference.at, chosen.rules.tolerance)
    offset = pd.Series(chosen.at - reference.at[partner], dtype="Int64").where(partner >= 0)
    found = offset[partner >= 0].set_axis(partner[partner >= 0])
    _check_offsets(found)
    listed = place_frame(chosen.axis, reference.at)
    if "starts" in chosen.sites:
        listed["expressed"] = reference.expressed
    return offset, listed.assign(offset=found).iloc[np.argsort(chosen.axis.unstranded(reference.at), kind="stable")]


def _check_offsets(offsets: "pd.Series[int]") -> None:
    counts = offsets.value_counts()
    if len(offsets) >= 10 and counts.iloc[0] > max(1.5 * counts.get(0, 0), 0.3 * len(offsets)):
        notify(
            "lists-offset",
            f"More pairs of sites are {abs(int(counts.index[0]))} nt apart than agree exactly. One list may "
            "count from 0, or mark the base before the start.",
            level="warning",
        )


def report_pseudogenes(genes: pd.DataFrame | None) -> None:
    if genes is not None and (count := int(genes["pseudogene"].sum())):
        message = f"Sites were also classified against {counted(count, 'pseudogene')}, marked in the table of classes."
        notify("pseudogenes", message, count=count)


def class_headlines(chosen: Selection) -> list[Headline]:
    if chosen.genes is None:
        return []
    primary = chosen.links["kind"] == classes.PRIMARY
    utrs = chosen.links["utr"][primary & chosen.has_utr]
    return [
        Headline("primary", "Primary sites", primary.sum(), "Each is the highest site of one gene."),
        Headline("median_utr", "Median 5′ UTR (nt)", utrs.median(), "Of the primary sites of genes with a CDS."),
    ]


def base_counts(sequences: Mapping[str, bytes]) -> list[int]:
    """Of both strands, in the order ACGT."""
    letters = [np.frombuffer(bases, np.uint8) for bases in sequences.values()]
    counts = np.array([sum(np.count_nonzero(bases == letter) for bases in letters) for letter in b"ACGT"])
    return list(map(int, counts + counts[::-1]))


def common_details(chosen: Selection, sequences: Mapping[str, bytes], height_title: str) -> dict[str, Any]:
    """What `select` and the figures need."""
    return {
        "threshold": chosen.threshold,
        "conditions": chosen.conditions,
        "rules": asdict(chosen.rules),
        "nearest_wins": chosen.nearest_wins,
        "height_title": height_title,
        "base_counts": base_counts(sequences),
    }


def class_methods(chosen: Selection) -> str:
    return (
        f"Sites up to {chosen.rules.max_utr} nt upstream of a CDS or an RNA gene were classified as primary (the "
        "gene's highest) or secondary, those within a gene as internal, those within "
        f"{chosen.rules.antisense_reach} nt of a gene on the other strand as antisense, and all others as orphan "
        "(Sharma et al. 2010)."
    )
