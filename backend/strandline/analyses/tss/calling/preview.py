"""How the inputs of each analysis are understood, before it runs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.tss.classifying.pipeline import read_lists
from strandline.analyses.tss.inputs import Design, SiteList, Tracks
from strandline.analyses.tss.model.simulated_reads import Plan
from strandline.analyses.tss.reading.design import CHOICES, Pair, design_grid, entries_of, libraries_of
from strandline.analyses.tss.reading.libraries import Reading, load_study
from strandline.analyses.tss.reading.lists import read_genome
from strandline.analyses.tss.reading.replicon_names import parse_renames
from strandline.analyses.tss.simulation.pipeline import ground_truth
from strandline.contract.errors import InputError
from strandline.contract.notices import notify
from strandline.inputs.annotation import Annotation
from strandline.inputs.genome import Genome
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_LIBRARIES_READ = 12


def preview_study(
    tracks: Tracks,
    design: Design | None,
    genome: Genome | None,
    method: str,
    unit: float | None,
    signal: str | None,
    rename: list[str] | None,
    allow_binned: bool,
) -> Preview:
    """A fault is a warning here, not an error: the grid that cures it must stay in view."""
    entries = entries_of(tracks.files, design.sheet if design else None)
    used = [entry for entry in entries if entry.library != "ignore"]
    summary = [
        Headline("tracks", "Tracks", len(used)),
        Headline("conditions", "Conditions", len({entry.condition for entry in used})),
    ]
    tables = [PreviewTable.of("design", "What each track is", design_grid(entries), CHOICES)]
    choices = {}
    try:
        pairs = libraries_of(entries)
        for kind, title in (("enriched", "Enriched libraries"), ("control", "Controls")):
            summary.append(Headline(kind, title, sum(pair.forward.library == kind for pair in pairs)))
        how = Reading(parse_renames(rename), unit, signal, allow_binned, needs_unit=method != "tsspredator")
        tables.append(_first_look(pairs, read_genome(genome), replace(how, start_only=True)))
    except InputError as error:
        notify(error.code, str(error).removesuffix(f" [{error.code}]"), level="warning")
        choices = {error.field: error.choices} if error.field and error.choices else {}
    return Preview(summary=summary, tables=tables, choices=choices)


def _first_look(pairs: list[Pair], sequences: dict[str, bytes], how: Reading) -> PreviewTable:
    libraries = load_study(pairs[:_LIBRARIES_READ], sequences, None, how).libraries
    shown = libraries[["condition", "library", "replicate", "signal"]].assign(
        unit=[f"{unit:g}" for unit in libraries["unit"]]
    )
    return PreviewTable.of("libraries", "What one read is worth, going by the start of each file", shown)


def preview_lists(
    sites: SiteList, annotation: Annotation, genome: Genome | None, reference: SiteList | None, rename: list[str] | None
) -> Preview:
    read = read_lists(sites, annotation, genome, reference, rename)
    summary = [Headline("sites", "Start sites", len(read.sites.sites)), Headline("genes", "Genes", len(read.genes))]
    if read.reference:
        summary.append(Headline("reference", "Reference sites", len(read.reference.sites)))
    first: pd.DataFrame = read.sites.sites.drop(columns="line").assign(
        height=np.fmax.reduce(read.sites.heights, axis=1)
    )
    return Preview(
        summary=summary, tables=[PreviewTable.of("first_sites", "The first sites, counted from 1", first.head())]
    )


def preview_simulation(
    genome: Genome | None,
    sites: SiteList | None,
    length: int,
    depth: int,
    conditions: int,
    replicates: int,
    controls: bool,
    seed: int,
) -> Preview:
    axis, _, at = ground_truth(genome, sites, Plan(length, depth, 1, conditions, replicates, controls, seed))
    bases = int(axis.lengths.sum())
    summary = [
        Headline("bases", "Genome (nt)", bases),
        Headline("true_sites", "True sites", len(at)),
        Headline("reads", "Reads per library", round(bases * depth / 1e6)),
    ]
    return Preview(summary=summary)
