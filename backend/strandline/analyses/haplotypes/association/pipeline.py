"""Read, study each population, and assemble the result."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.study import Plan, Study, Subjects, study
from strandline.analyses.haplotypes.association.traits import Traits, design, read_traits
from strandline.analyses.haplotypes.inputs import AssociationOptions, CohortFiles, CohortOptions, TraitOptions
from strandline.analyses.haplotypes.presenting import HAPLOTYPE_COLUMN, POPULATION_COLUMN, in_population, of_population
from strandline.analyses.haplotypes.reading.cohort import Cohort, read_cohort, untyped_rows
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table
from strandline.version import __version__

MAX_PEOPLE = 2_000_000

_COLUMNS: dict[str, str | tuple[str, str]] = {
    **POPULATION_COLUMN,
    **HAPLOTYPE_COLUMN,
    "frequency": "The haplotype's estimated frequency among the people tested.",
    "score": "Standard normal if there is no association; positive if carriers have more of the trait.",
    "p": ("p", "From the large-sample distribution. Empty where the test is undefined."),
    "q": ("q", "Benjamini-Hochberg q-value over this table's tests in the population."),
    "permutation_p": ("Permutation p", "From shuffling traits between people; safer for rare haplotypes."),
    "largest_score_p": (
        "Largest score's p",
        "Permutation p of the largest |score|, which allows for testing them all.",
    ),
    "people": "People with the trait, every covariate and something typed.",
    "cases": "How many of them are cases.",
    "statistic": "The global score statistic, chi-square if there is no association.",
    "df": ("df", "Its degrees of freedom."),
    "term": "A haplotype, the pooled rare haplotypes, a covariate or the intercept.",
    "kind": "haplotype, baseline (the haplotype that the others are compared with), covariate or intercept.",
    "estimate": "The change in the trait, or in its log odds, for one unit of the term.",
    "odds_ratio": "The estimate as an odds ratio.",
    "standard_error": "Of the estimate, allowing for uncertain phase and frequencies.",
    "lower": ("Lower 95%", "Lower end of the estimate's 95% interval."),
    "upper": ("Upper 95%", "Upper end of the estimate's 95% interval."),
    "status": "estimated, baseline, or undefined where the data cannot give the term a finite effect of its own.",
    "first_locus": "The window's first locus.",
    "last_locus": "The window's last locus.",
}


def run(
    files: CohortFiles, reading: CohortOptions, choice: TraitOptions, tests: AssociationOptions, seed: int
) -> Result:
    plan = Plan(tests.effect, tests.min_copies, tests.min_frequency, tests.permutations, tests.window, seed)
    cohort = read_cohort(files, reading, traits=choice.columns)
    traits = read_traits(cohort, choice, reading.missing or ())
    names = [None] if cohort.labels is None else list(pd.unique(cohort.labels[traits.known]))
    studies = _studies(cohort, traits, names, plan)

    def table(name: str, title: str, description: str, frames: Iterable[pd.DataFrame]) -> Table:
        blocks = [of_population(frame, population) for population, frame in zip(studies, frames, strict=True)]
        return Table(name, title, description, blocks, _COLUMNS)

    parts = list(studies.values())
    tables = [
        table("scores", "Score tests", "Each common haplotype against all the others.", (s.scores for s in parts)),
        table(
            "coefficients",
            "Regression",
            "Each term's effect, with the others held fixed.",
            (s.coefficients for s in parts),
        ),
        table("populations", "Global tests", "All common haplotypes tested together.", (s.overall for s in parts)),
    ]
    if len(parts[0].windows):
        tables.append(
            table("windows", "Sliding windows", "The global test of each run of loci.", (s.windows for s in parts))
        )
    loci = [locus.marker.name for locus in cohort.calls.loci]
    return Result.create(
        summary=_summary(parts, traits),
        tables=tables,
        methods=_methods(traits, loci, sum(part.overall.people.sum() for part in parts), plan, len(parts) > 1),
        details={
            "populations": [name for name in studies if name is not None],
            "loci": loci,
            "trait": traits.name,
            "binary": traits.case is not None,
        },
    )


def _studies(cohort: Cohort, traits: Traits, names: list[str | None], plan: Plan) -> dict[str | None, Study]:
    """A population that is too small or too uniform to test does not stop the others."""
    studies, refusals = {}, []
    for name in names:
        try:
            studies[name] = study(_subjects(cohort, traits, name), plan)
        except InputError as refusal:
            if refusal.code not in ("constant-trait", "no-people"):
                raise
            refusals.append(refusal)
    if not studies:
        raise refusals[0]
    if untested := [str(name) for name in names if name not in studies]:
        message = f"Left out {listing(untested)}, where the trait does not vary or too few people can be tested."
        notify("untested-populations", message, count=len(untested), level="warning")
    return studies


def _subjects(cohort: Cohort, traits: Traits, population: str | None) -> Subjects:
    members = traits.known if population is None else traits.known & (cohort.labels == population)
    untyped = members & np.all([untyped_rows(locus) for locus in cohort.calls.loci], axis=0)
    if untyped.any():
        notify(
            "no-data",
            f"Left out {listing(cohort.calls.people[untyped])}, in whom nothing was typed.",
            count=int(untyped.sum()),
        )
    rows = np.flatnonzero(members & ~untyped)
    if not 0 < (people := cohort.calls.counts[rows].sum()) <= MAX_PEOPLE:
        code = "too-many-people" if people else "no-people"
        message = f"{people:,.0f} people have both genotypes and the trait{in_population(population)}."
        raise InputError(message, code=code, hint=f"A test needs some, and takes at most {MAX_PEOPLE:,}.")
    each = np.repeat(np.arange(len(rows)), cohort.calls.counts[rows].astype(np.int64))
    covariates, names = design(traits.covariates, rows[each])
    binary = traits.case is not None
    return Subjects(
        cohort.typings(rows), each, traits.y[rows[each]], covariates, names, binary, in_population(population)
    )


def _summary(parts: list[Study], traits: Traits) -> list[Headline]:
    summary = [
        Headline("trait", "Trait", traits.name if traits.case is None else f"{traits.name} = {traits.case}"),
        Headline("people", "People", sum(part.overall.people.sum() for part in parts), "Those who could be tested."),
    ]
    if len(parts) == 1:
        overall = parts[0].overall
        summary += [
            Headline("global_score", "Global score", overall.statistic[0], "All common haplotypes together."),
            Headline("df", "Degrees of freedom", overall.df[0]),
            Headline("global_p", "Global p", overall.p[0]),
        ]
    else:
        summary.append(Headline("populations", "Populations", len(parts), "Each was tested on its own."))
    significant = sum((part.scores.q < 0.05).sum() for part in parts)
    return [*summary, Headline("significant", "Haplotypes at q < 0.05", significant)]


def _methods(traits: Traits, loci: list[str], people: int, plan: Plan, apart: bool) -> str:
    covariates = listing((column.name for column in traits.covariates), 20)
    permuted = (
        f", with p-values also from {plan.permutations:,} permutations (seed {plan.seed})" if plan.permutations else ""
    )
    return (
        f"Haplotypes of {counted(len(loci), 'locus', 'loci')} ({listing(loci, 12)}) were tested against {traits.name} "
        f"in {counted(people, 'person', 'people')}{', separately in each population' if apart else ''}, with "
        f"Strandline {__version__}{f', adjusting for {covariates}' if covariates else ''}. Haplotypes with at least "
        f"{plan.min_copies:g} expected {'homozygotes' if plan.effect == 'recessive' else 'copies'} entered score tests "
        f"of {plan.effect} effects that allow for ambiguous phase{permuted}. Effects against the commonest haplotype "
        f"come from a {'linear' if traits.case is None else 'logistic'} regression fitted jointly with the haplotype "
        f"frequencies by EM, pooling haplotypes rarer than {plan.min_frequency:g}, with standard errors from Louis's "
        f"observed information."
    )
