"""Impute the patients, match them with the donors, and draw the coverage curve."""

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.imputation import donor_search, tables
from strandline.analyses.haplotypes.imputation.study import ImputationStudy, read_study
from strandline.analyses.haplotypes.inputs import (
    CohortFiles,
    GenotypeOptions,
    Genotypes,
    ImputationOptions,
    KnownFrequencies,
)
from strandline.analyses.haplotypes.model.registry.coverage import DONORS, coverage
from strandline.analyses.haplotypes.model.registry.panel import DISCOUNT, DRIFT_POWER, Panel, table_alone
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.version import __version__

_MOSTLY = 0.5
_SMALL_TABLE_NOVELTY = 0.05


def run(
    files: CohortFiles,
    frequencies: KnownFrequencies,
    donors: Genotypes | None,
    options: ImputationOptions,
    reading: GenotypeOptions,
    seed: int,
) -> Result:
    study = read_study(files, frequencies, donors, options, reading)
    notify("research-only", "These probabilities are for research. Do not choose a donor or a treatment by them.")
    # The table's curves come before any typing adds its alleles, so that they depend on the table alone.
    curves, panel = _coverage(study, seed), study.panel()
    imputed, rows = study.impute([(study.patients, np.arange(len(study.patients.population)))], 2 * options.ranks)
    people = tables.people_frame(study, imputed, rows, options.ranks)
    found = tables.imputation_tables(study, imputed, rows, people, options.ranks)
    matches = None
    if study.donors:
        matches = donor_search.best_matches(study, study.donors, options.best_donors)
        found.insert(1, tables.matches_table(matches, study.patients, study.donors, study.table.loci))
    _caution(people)
    return Result.create(
        summary=_summary(study, people, matches, panel),
        tables=[*found, tables.coverage_table(curves)],
        methods=_methods(study, panel),
        details={"loci": study.table.loci, "populations": [name for name in study.table.populations if name]},
    )


def _coverage(study: ImputationStudy, seed: int) -> pd.DataFrame:
    (haplotypes, shares), panel, rng = study.distinct_haplotypes, study.panel(power=0), np.random.default_rng(seed)
    alone = table_alone(panel, shares, haplotypes)
    if panel.novelty.max() > _SMALL_TABLE_NOVELTY:
        message = (
            f"Up to {panel.novelty.max():.0%} of a population's chromosomes are expected to be missing from the table. "
            "The probabilities allow for that. Coverage by the table alone does not: read the adjusted coverage."
        )
        notify("incomplete-table", message)
    curves = pd.concat(
        pd.DataFrame(
            {
                "population": name,
                "donors": DONORS,
                "coverage": coverage(alone, at, rng),
                "adjusted_coverage": coverage(panel, at, rng),
            }
        )
        for at, name in enumerate(study.table.populations)
    )
    return curves if any(study.table.populations) else curves.drop(columns="population")


def _caution(people: pd.DataFrame) -> None:
    if len(diffuse := people.person[people.probability.isna()]):
        message = f"So little was typed of {listing(diffuse)} that no genotype is likely enough to list."
        notify("nothing-to-impute", message, count=len(diffuse), level="warning")


def _summary(
    study: ImputationStudy, people: pd.DataFrame, matches: pd.DataFrame | None, panel: Panel
) -> list[Headline]:
    summary = [
        Headline("use", "Use", "Research only", "Do not choose a donor or a treatment by these probabilities."),
        Headline("people", "People", len(people)),
        Headline("loci", "Loci", len(study.loci)),
        Headline("haplotypes", "Haplotypes in the table", int(panel.in_table.sum())),
        Headline(
            "expected_right",
            "Expected to be right",
            people.probability.fillna(0).mean(),
            "The share of people whose likeliest genotype should be right at every allele.",
        ),
    ]
    if study.donors and matches is not None:
        served = matches.person[matches.p_match > _MOSTLY].nunique()
        summary += [
            Headline("donors", "Donors", len(study.donors.population)),
            Headline(
                "people_with_match", "With a likely match", served, "Some donor matches in full, more likely than not."
            ),
        ]
    return summary


def _methods(study: ImputationStudy, panel: Panel) -> str:
    table, loci = study.table, study.table.loci
    of = f" in {counted(len(table.populations), 'population')}" if len(table.populations) > 1 else ""
    matching = (
        f" Match probabilities at {2 * len(loci)} alleles were summed over the {donor_search.DEPTH} likeliest "
        "genotypes of each patient and donor; a locus with a null allele counted as homozygous."
    )
    people = counted(len(study.patients.population), "person", "people")
    return (
        f"Genotypes at {listing(loci, 11)} were imputed for {people} with Strandline {__version__}, from the "
        f"frequencies of {panel.in_table.sum():,} haplotypes{of}, assuming Hardy-Weinberg proportions. "
        f"{study.patients.cohort.naming_sentence}To allow for sampling and drift, a haplotype with n copies was "
        f"discounted by {DISCOUNT} n^{DRIFT_POWER}, and the remaining {panel.novelty.mean():.1%} of chromosomes were "
        "modelled by a Markov chain along the loci. Common haplotypes also lent frequency to those that differ from "
        "them by one allele of the same group."
    ) + (matching if study.donors else "")
