"""Read the populations, measure them, and assemble the result."""

from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions
from strandline.analyses.haplotypes.model.diversity.fst import Differentiation
from strandline.analyses.haplotypes.model.diversity.neutrality import SAMPLES
from strandline.analyses.haplotypes.populations import measures, tables
from strandline.analyses.haplotypes.populations.measures import Survey
from strandline.analyses.haplotypes.preview import PREVIEW_ROWS, cohort_preview, files_of
from strandline.analyses.haplotypes.reading.cohort import UNASSIGNED, Cohort, read_cohort
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.preview import Preview
from strandline.results.result import Result
from strandline.version import __version__

EVERYBODY = "everybody"
MOST_TYPINGS, MOST_SHUFFLED = 50_000_000, 100_000_000_000
"""People times loci; and that times the other populations and the permutations."""


def preview(**arguments: Any) -> Preview:
    cohort = read_cohort(files_of(arguments), arguments["reading"], max_rows=PREVIEW_ROWS)
    _survey(cohort, arguments["permutations"])
    return cohort_preview(cohort, arguments["reading"])


def run(files: CohortFiles, reading: CohortOptions, permutations: int, seed: int) -> Result:
    cohort = read_cohort(files, reading)
    survey = _survey(cohort, permutations)
    frequencies, neutrality = measures.allele_frequencies(survey), measures.neutrality(survey, seed)
    compared = measures.compare(survey, permutations, seed) if len(survey.names) > 1 else {}
    found, details = tables.population_tables(survey, frequencies, compared, neutrality)
    overall = compared.get(tuple(range(len(survey.names))))
    has_tests = bool(neutrality.p.notna().any())
    return Result.create(
        summary=_summary(survey, overall, neutrality),
        tables=found,
        methods=_methods(cohort, survey, permutations, seed, has_tree="parents" in details, has_tests=has_tests),
        details=details,
    )


def _survey(cohort: Cohort, permutations: int) -> Survey:
    if cohort.labels is not None and (cohort.labels == UNASSIGNED).any():
        left_out = int(cohort.calls.counts[cohort.labels == UNASSIGNED].sum())
        notify("unassigned-left-out", f"“{UNASSIGNED}” is not a population, and was left out here.", count=left_out)
        cohort = cohort.of_rows(np.flatnonzero(cohort.labels != UNASSIGNED))
    everybody = cohort.population(None)
    labels, names = pd.factorize(
        np.full(len(everybody.people), EVERYBODY, object) if cohort.labels is None else cohort.labels
    )
    typings = everybody.counts.sum() * len(everybody.typings.loci)
    if typings > MOST_TYPINGS:
        message = f"People times loci are {typings:,.0f}; the limit is {MOST_TYPINGS:,}."
        raise InputError(message, code="too-many-people", hint="Choose fewer loci.", field="loci")
    if typings * (len(names) - 1) * permutations > MOST_SHUFFLED:
        message = f"People times loci times other populations times permutations pass the limit of {MOST_SHUFFLED:,}."
        raise InputError(message, code="too-many-permutations", hint="Ask for fewer.", field="permutations")
    rows = np.repeat(np.arange(len(labels)), everybody.counts.astype(np.int64))
    survey = Survey(
        everybody.typings.loci, everybody.typings.observed[rows], everybody.haploid[rows], labels[rows], [*names]
    )
    if len(names) == 1:
        notify(
            "one-population", "There is one population, so there is no Fst. To compare, name a column with population."
        )
    elif vague := [locus.name for at, locus in enumerate(survey.loci) if survey.ambiguous(at).any()]:
        message = f"Some typings at {listing(vague)} are ambiguous. Fst leaves out any difference that they hide."
        notify("ambiguous-typings", message, count=len(vague))
    return survey


def _summary(survey: Survey, overall: Differentiation | None, neutrality: pd.DataFrame) -> list[Headline]:
    summary = [
        Headline("people", "People", len(survey.labels)),
        Headline("populations", "Populations", len(survey.names)),
        Headline("loci", "Loci", len(survey.loci)),
    ]
    if overall:
        summary += [
            Headline("theta", "Fst", overall.theta, "Weir and Cockerham's theta, over all populations and loci."),
            Headline("p", "p", overall.p, "The share of shuffles of people between populations that reach this Fst."),
        ]
    if tested := int(neutrality.p.notna().sum()):
        about = (
            f"Of {tested:,} tests of a locus in a population, those with alleles more even than by drift (q < 0.05)."
        )
        summary.append(Headline("too_even", "Too even for drift", int((neutrality.q < 0.05).sum()), about))
    return summary


def _methods(cohort: Cohort, survey: Survey, permutations: int, seed: int, *, has_tree: bool, has_tests: bool) -> str:
    """Only what this run did."""
    has_fst = len(survey.names) > 1
    tested = f", and tested by {permutations:,} permutations of people between populations" if permutations else ""
    steps = {
        f"Fst was estimated as Weir and Cockerham's theta, a ratio of sums over alleles and loci{tested}.": has_fst,
        "With negative values set to 0, it gave principal coordinates and a neighbour-joining tree.": has_tree,
        "Loci with three or more alleles were tested for neutrality by the lower tail of the Ewens-Watterson "
        f"homozygosity in {SAMPLES:,} simulated samples.": has_tests,
        "q-values follow Benjamini and Hochberg.": has_tests or (has_fst and permutations > 0),
    }
    return (
        f"Allele frequencies at {listing((locus.name for locus in survey.loci), 12)} were estimated by gene counting "
        f"in {counted(len(survey.labels), 'person', 'people')} of {counted(len(survey.names), 'population')}, with "
        f"Strandline {__version__} (seed {seed}). {cohort.naming_sentence}"
        + " ".join(step for step, was_done in steps.items() if was_done)
    ).rstrip()
