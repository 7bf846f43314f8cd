"""The `tss-classify` analysis, from its inputs to its result."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.tss.inputs import ClassOptions, Genes, SiteList
from strandline.analyses.tss.model import classes
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.comparison import ReferenceSites, match
from strandline.analyses.tss.reading.genes import on_replicons
from strandline.analyses.tss.reading.lists import axis_around, on_known_replicons
from strandline.analyses.tss.reading.organism import read_organism
from strandline.analyses.tss.reading.replicon_names import RepliconNames, parse_renames
from strandline.analyses.tss.reading.site_lists import ListedSites
from strandline.analyses.tss.sites.browser import genome_browser
from strandline.analyses.tss.sites.selection import Selection, list_column, listed_sites, places_of
from strandline.analyses.tss.sites.tables import (
    candidate_table,
    class_headlines,
    class_methods,
    common_details,
    common_tables,
    report_pseudogenes,
)
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.result import Result


@dataclass(frozen=True)
class Lists:
    """The inputs, with every replicon under one name: the genome's or, without a genome, the list's."""

    axis: Axis
    sequences: dict[str, bytes]
    genes: pd.DataFrame
    sites: ListedSites
    reference: ListedSites | None


def read_lists(
    sites: SiteList, annotation: Genes, genome: Genome | None, reference: SiteList | None, rename: list[str] | None
) -> Lists:
    listed, organism, renames = listed_sites(sites), read_organism(genome, annotation), parse_renames(rename)
    sequences, lengths, annotated = organism.sequences, organism.lengths, organism.annotated
    assert annotated
    if sequences:
        names = RepliconNames(sequences, "the genome", renames)
        listed = on_known_replicons(listed, names, lengths)
    else:
        # Sites on a replicon without genes are still sites, so the list's names stand and the annotation adds its own.
        matched = RepliconNames(annotated.genes["replicon"].unique(), "the annotation", renames).match(
            listed.sites["replicon"].unique(), listed.source
        )
        if "" in matched:
            listed = replace(listed, sites=listed.sites.replace({"replicon": {"": matched[""]}}))
        spelled = {known: name for name, known in matched.items() if name}
        genes, regions = annotated.genes.replace({"replicon": spelled}), annotated.regions.rename(index=spelled)
        annotated = replace(annotated, genes=genes, regions=regions)
        every = dict.fromkeys([*listed.sites["replicon"].unique(), *genes["replicon"].unique()])
        names = RepliconNames(every, "the list or the annotation", renames)
        listed = on_known_replicons(listed, names, {})
    genes = on_replicons(annotated, names, lengths)
    if len(bare := listed.sites["replicon"][~listed.sites["replicon"].isin(genes["replicon"])]):
        message = f"{listing(bare.unique())} has no genes, so its {counted(len(bare), 'site')} count as orphans."
        notify("replicons-without-genes", message, count=len(bare), level="warning")
    other = on_known_replicons(listed_sites(reference), names, lengths) if reference else None
    places = [listed.sites, genes.rename(columns={"end": "position"}), *([other.sites] if other else [])]
    return Lists(axis_around(places, lengths, listed.source), sequences, genes, listed, other)


def run(
    sites: SiteList,
    annotation: Genes,
    genome: Genome | None,
    reference: SiteList | None,
    *,
    rules: ClassOptions,
    rename: list[str] | None,
) -> Result:
    read = read_lists(sites, annotation, genome, reference, rename)
    axis, listed = read.axis, read.sites
    height = np.fmax.reduce(listed.heights, axis=1)
    columns = {
        "score": np.zeros(len(height)),
        "height": pa.array(height, from_pandas=True),
        "scores": list_column(np.where(listed.detected, 0, np.nan), np.float64),
        "heights": list_column(listed.heights, np.float64),
        **{name: listed.sites[name].to_numpy() for name in listed.sites.filter(["listed_primary"]).columns},
    }
    candidates = candidate_table(axis, places_of(axis, listed.sites), columns)
    chosen = Selection.of(candidates, 0.0, axis, listed.conditions, read.genes, rules, True)
    report_pseudogenes(read.genes)
    _report_ranking(chosen)
    summary = [Headline("sites", "Start sites", len(chosen)), *class_headlines(chosen)]
    methods, known = (
        f"Strandline was used to classify {counted(len(chosen), 'start site')}. {class_methods(chosen)}",
        None,
    )
    if read.reference:
        at = np.sort(places_of(axis, read.reference.sites))
        known = ReferenceSites(axis, at, np.ones(len(at), bool))
        summary += _comparison(chosen, known)
        methods += f" The two lists were matched one to one within {rules.tolerance} nt, nearest pairs first."
    files, view = genome_browser(chosen, candidates, read.sequences)
    tables = common_tables(chosen, candidates, known, "The list's height in the highest condition.")
    return Result.create(
        summary=summary,
        tables=tables,
        methods=methods,
        details=common_details(chosen, read.sequences, "Height"),
        files=files,
        genome_view=view,
    )


def _report_ranking(chosen: Selection) -> None:
    """Only where some gene has several sites, and their heights cannot rank them."""
    heights = chosen.sites["height"]
    if heights.nunique(dropna=False) > 1 or not (chosen.links["kind"] == classes.SECONDARY).any():
        return
    found = "The list has no heights" if heights.isna().all() else "The list's heights are all equal"
    if "listed_primary" in chosen.sites:
        notify("listed-primaries", f"{found}, so the sites that it calls primary stay primary.")
    else:
        message = f"{found}, so each gene's nearest site is called primary."
        notify("no-heights", f"{message} Give each site's reads in a column 'height'.", level="warning")


def _comparison(chosen: Selection, reference: ReferenceSites) -> list[Headline]:
    shared = int(np.count_nonzero(match(chosen.at, reference.at, chosen.rules.tolerance) >= 0))
    return [
        Headline("matched", "In both lists", shared, f"Paired one to one within {chosen.rules.tolerance} nt."),
        Headline("precision", "Precision", shared / len(chosen), "The share of the sites that the reference has."),
        Headline("recall", "Recall", shared / len(reference.at), "The share of the reference that the sites have."),
        Headline("f1", "F1", 2 * shared / (len(chosen) + len(reference.at)), "Their harmonic mean."),
    ]
