"""Strains: each genome with its own list of sites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.genome_map import StrainGenome
from strandline.analyses.tss.reading.lists import on_known_replicons
from strandline.analyses.tss.reading.organism import read_genome
from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.analyses.tss.reading.site_lists import PLACE, ListedSites, read_sites
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.genome.sequences import ACCESSIONS, Sequences
from strandline.inputs.genome import Genome
from strandline.results.naming import told_apart

MOST_STRAINS = 50


@dataclass(frozen=True)
class Strain:
    name: str
    genome: StrainGenome
    sites: pd.DataFrame
    """replicon, position, strand and height, in the order of the genome."""
    files: tuple[str, str]
    """The names of the genome's and the list's."""


def read_strains(lists: Sequence[Source], genomes: Sequence[Source]) -> list[Strain]:
    if len(lists) != len(genomes) or not 2 <= len(genomes) <= MOST_STRAINS:
        raise InputError(
            f"There are {counted(len(lists), 'list')} of sites and {counted(len(genomes), 'genome')}.",
            code="unpaired-strains",
            field="sites",
            hint=f"Give one of each for every strain: at least 2 strains, and at most {MOST_STRAINS}.",
        )
    names, read = _strain_names(genomes), [read_genome(Genome((file,))) for file in genomes]
    by_strain: dict[int, ListedSites] = {}
    for listed in map(read_sites, lists):
        number = _strain_of(listed, names, read)
        if (earlier := by_strain.setdefault(number, listed)) is not listed:
            raise _unpaired(f"{earlier.source} and {listed.source} are both of {names[number]}.")
    strains = []
    for number, (name, sequences, file) in enumerate(zip(names, read, genomes, strict=True)):
        lengths = {replicon: len(bases) for replicon, bases in sequences.items()}
        listed = on_known_replicons(by_strain[number], RepliconNames(lengths, file.name, {}), lengths)
        sites = listed.sites[PLACE].assign(height=np.fmax.reduce(listed.heights, axis=1))
        order = np.lexsort(
            (
                sites["strand"] == "-",
                sites["position"],
                pd.Index(list(lengths)).get_indexer(pd.Index(sites["replicon"])),
            )
        )
        strains.append(
            Strain(name, StrainGenome(sequences), sites.iloc[order].reset_index(drop=True), (file.name, listed.source))
        )
    return strains


def _strain_names(genomes: Sequence[Source]) -> list[str]:
    """Each genome's file name, or its folder's where the files are named alike."""
    names = [PurePosixPath(file.plain_name).stem.removesuffix("_genomic") for file in genomes]
    if len(set(names)) < len(names):
        names = [PurePosixPath(file.name).parent.name or name for file, name in zip(genomes, names, strict=True)]
    return told_apart(names)


def _strain_of(listed: ListedSites, names: list[str], genomes: list[dict[str, bytes]]) -> int:
    """The genome that has the list's replicons. If several do, the one that the list's file is named after."""
    replicons = listed.sites["replicon"].unique().tolist()
    knows = [
        replicons == [""] or (Sequences(genome, steps=ACCESSIONS).match(replicons) >= 0).any() for genome in genomes
    ]
    fitting = np.flatnonzero(knows).tolist()
    if not fitting:
        raise InputError(
            f"No genome has this list's replicons ({listing(replicons)}).",
            code="replicons-differ",
            source=listed.source,
            hint="Give the genome that its sites were called on.",
        )
    # Strains may share a plasmid's name; a genome that has every replicon under its very name is the surer one.
    fitting = [number for number in fitting if set(replicons) <= set(genomes[number])] or fitting
    named = [n for n in fitting if re.search(rf"(?i)(?<![a-z\d]){re.escape(names[n])}(?![a-z\d])", listed.source)]
    named = [n for n in named if not any(names[n] in names[other] for other in named if other != n)]
    if len(fitting) > 1 and len(named) != 1:
        raise _unpaired(f"{listed.source} could be of {listing(names[number] for number in fitting)}.")
    return int(named[0] if len(fitting) > 1 else fitting[0])


def _unpaired(message: str) -> InputError:
    hint = "Where genomes name their replicons alike, name each list after its genome: K12.fa and K12_sites.tsv."
    return InputError(message, code="unpaired-strains", field="sites", hint=hint)
