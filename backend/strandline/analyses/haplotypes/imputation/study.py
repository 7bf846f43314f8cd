"""Read the frequencies and the typings, and put them in the same terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.inputs import (
    CohortFiles,
    GenotypeOptions,
    Genotypes,
    ImputationOptions,
    KnownFrequencies,
)
from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.analyses.haplotypes.model.registry.imputing import Imputed, Observation, impute
from strandline.analyses.haplotypes.model.registry.panel import DRIFT_POWER, Panel, make_panel
from strandline.analyses.haplotypes.reading.cohort import Cohort, read_cohort
from strandline.analyses.haplotypes.reading.frequency_table import FrequencyTable, read_frequency_table
from strandline.analyses.haplotypes.reading.genotypes.headings import POPULATION_NAMES
from strandline.analyses.haplotypes.reading.known_alleles import KnownLocus, KnownTypings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import name_key

MOST_COMPARISONS = 2_000_000_000


@dataclass(frozen=True)
class People:
    cohort: Cohort
    typings: KnownTypings
    population: IntArray
    """Each one's population among the table's; -1 if that is not known."""


@dataclass(frozen=True)
class ImputationStudy:
    table: FrequencyTable
    loci: list[KnownLocus]
    patients: People
    donors: People | None

    @cached_property
    def distinct_haplotypes(self) -> tuple[IntArray, FloatArray]:
        """The haplotypes, and their frequencies in each population."""
        written = np.column_stack([locus.column for locus in self.loci])
        numbers, firsts = number_rows(written)
        shares = np.zeros((len(firsts), len(self.table.populations)))
        np.add.at(shares, (numbers, self.table.population_of), self.table.frequencies)
        return written[firsts], shares

    def panel(self, power: float = DRIFT_POWER) -> Panel:
        """With the alleles that the typings imputed so far have brought."""
        haplotypes, shares = self.distinct_haplotypes
        return make_panel(haplotypes, shares, self.table.chromosomes, [locus.alleles() for locus in self.loci], power)

    def impute(self, groups: Sequence[tuple[People, IntArray]], depth: int) -> tuple[Imputed, IntArray]:
        """Some rows of each group, with alike typings done once; and the row of the answer for each, end to end."""
        observations: dict[Observation, int] = {}
        typings = np.concatenate(
            [
                np.column_stack([people.typings.observe(rows, observations), people.population[rows]])
                for people, rows in groups
            ]
        )
        row_of, firsts = number_rows(typings)
        count = len(self.table.populations)
        priors = np.vstack([np.eye(count), np.full(count, 1 / count)])[typings[firsts, -1]]
        return impute(self.panel(), list(observations), typings[firsts, :-1], priors, depth), row_of


def read_study(
    files: CohortFiles,
    frequencies: KnownFrequencies,
    donors: Genotypes | None,
    options: ImputationOptions,
    reading: GenotypeOptions,
    max_rows: int | None = None,
) -> ImputationStudy:
    def cohort_of(genotypes: Genotypes) -> Cohort:
        own = replace(files, genotypes=genotypes)
        return read_cohort(own, reading, max_rows=max_rows, as_written=True, with_children=True)

    def people_of(cohort: Cohort) -> People:
        typings = KnownTypings(cohort.calls, loci, table.source, copy_number_known=reading.copy_number_known)
        return People(cohort, typings, _populations(cohort, table))

    first = cohort_of(files.genotypes)
    typed = [locus.marker.name for locus in first.calls.loci]
    table = read_frequency_table(frequencies, typed, loci=options.frequency_loci, people=options.sample_size)
    loci = [
        KnownLocus(name, table.haplotypes[:, at], first.hla, reading.resolution) for at, name in enumerate(table.loci)
    ]
    study = ImputationStudy(table, loci, people_of(first), people_of(cohort_of(donors)) if donors else None)
    if study.donors and len(first.calls.people) * len(study.donors.population) > MOST_COMPARISONS:
        raise InputError(
            f"Patients times donors are more than the limit of {MOST_COMPARISONS:,}.",
            code="too-many-matches",
            hint="Search for fewer patients in one run.",
            field="donors",
        )
    return study


def _populations(cohort: Cohort, table: FrequencyTable) -> IntArray:
    labels = cohort.text(POPULATION_NAMES)
    if len(table.populations) == 1 and (labels is None or not table.populations[0]):
        return np.zeros(len(cohort.calls.people), np.int32)
    codes, names = pd.factorize(np.full(len(cohort.calls.people), "", object) if labels is None else labels)
    known = {name_key(name): at for at, name in enumerate(table.populations)}
    numbers = np.array([known.get(name_key(name), -1) for name in names], np.int32)[codes]
    if unknown := np.count_nonzero(numbers < 0):
        instead = (
            "Before their typing was seen, each of these was taken to be as likely."
            if len(known) > 1
            else "Its frequencies were used for them all the same."
        )
        message = (
            f"{unknown:,} people of {cohort.calls.source} have no column population that names a population of the "
            f"table: {listing(table.populations)}. {instead}"
        )
        notify("population-unknown", message, count=int(unknown))
    return numbers
