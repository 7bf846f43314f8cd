"""Read, study each population, and assemble the result."""

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.comparison import simes
from strandline.analyses.haplotypes.association.plan import Plan
from strandline.analyses.haplotypes.association.study import Study, study
from strandline.analyses.haplotypes.association.tables import result_tables
from strandline.analyses.haplotypes.inputs import AssociationOptions, CohortFiles, CohortOptions, TraitOptions
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.analyses.haplotypes.reading.hla_proteins import Proteins
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.stats.adjust import q_values
from strandline.version import __version__

_FINDINGS = {"scores": "Haplotypes", "alleles": "Alleles", "residues": "Positions", "windows": None}
"""The tables whose rows are tests with a q-value, and what the summary calls their findings."""


def run(
    files: CohortFiles, reading: CohortOptions, choice: TraitOptions, tests: AssociationOptions, seed: int
) -> Result:
    cohort = read_cohort(files, reading, traits=choice.columns, with_children=True)
    plan, loci = Plan.of(cohort, reading, choice, tests), [locus.marker.name for locus in cohort.calls.loci]
    order = cohort.chromosome_order()
    # From the centromere is as good a way to go as from the telomere.
    order = sorted(order) if order == sorted(order, reverse=True) else order
    studies = _studies(plan, order, seed)
    _add_q_values(list(studies.values()))
    return Result.create(
        summary=_summary(list(studies.values()), plan),
        tables=result_tables(studies),
        methods=_methods(plan, loci, list(studies.values()), seed),
        details={
            "populations": [name for name in studies if name is not None],
            "loci": loci,
            "loci_in_order": [loci[at] for at in order],
            "trait": plan.traits.name,
            "case": plan.traits.case,
            "binary": plan.traits.case is not None,
        },
    )


def _studies(plan: Plan, order: list[int], seed: int) -> dict[str | None, Study]:
    """A population that is too small or too uniform to test does not stop the others."""
    studies, refusals = {}, []
    proteins = Proteins(plan.cohort.hla) if plan.cohort.hla else None
    for name in plan.populations or [None]:
        try:
            studies[name] = study(plan.comparison(name, seed), plan.tests, order, proteins)
        except InputError as refusal:
            if refusal.code not in ("constant-trait", "no-people"):
                raise
            refusals.append(refusal)
    if not studies:
        raise refusals[0]
    if untested := [str(name) for name in plan.populations if name not in studies]:
        message = f"Left out {listing(untested)}, where the trait does not vary or too few people can be tested."
        notify("untested-populations", message, count=len(untested), level="warning")
    return studies


def _add_q_values(studies: list[Study]) -> None:
    """Within each table and population; but none is below the run's own p.

    Each table alone would give a finding in 5% of the studies with nothing in them, and together they would in more.
    """
    frames = [part[name] for part in studies for name in _FINDINGS if name in part]
    whole_run = simes(np.concatenate([frame.p.to_numpy(np.float64) for frame in frames]))
    for frame in frames:
        frame.insert(list(frame).index("p") + 1, "q", np.maximum(q_values(frame.p.to_numpy(np.float64)), whole_run))


def _summary(studies: list[Study], plan: Plan) -> list[Headline]:
    traits, overall = plan.traits, pd.concat([part["populations"] for part in studies], ignore_index=True)
    summary = [
        Headline("trait", "Trait", traits.name if traits.case is None else f"{traits.name} = {traits.case}"),
        Headline("people", "People", overall.people.sum(), "Those who could be tested."),
    ]
    if plan.transmissions:
        summary.append(Headline("trios", "Trios", overall.trios.sum(), "Affected children with both parents typed."))
    elif traits.case is not None:
        summary.append(Headline("cases", "Cases", overall.cases.sum()))
    if len(studies) == 1:
        summary += [
            Headline("global_score", "Global score", overall.statistic[0], "All common haplotypes together."),
            Headline("df", "Degrees of freedom", overall.df[0]),
            Headline("global_p", "Global p", overall.p[0], f"Of all common haplotypes. Test: {overall.test[0]}."),
        ]
    else:
        summary.append(Headline("populations", "Populations", len(studies), "Each was tested on its own."))
    for table, things in _FINDINGS.items():
        if things and (frames := [part[table] for part in studies if table in part]):
            name = "significant" if table == "scores" else f"significant_{things.lower()}"
            summary.append(Headline(name, f"{things} at q < 0.05", sum((frame.q < 0.05).sum() for frame in frames)))
    return summary


def _methods(plan: Plan, loci: list[str], studies: list[Study], seed: int) -> str:
    traits, tests = plan.traits, plan.tests
    overall = pd.concat([part["populations"] for part in studies])
    trait = traits.name if traits.case is None else f"{traits.name} (cases: {traits.case})"
    who = (
        counted(overall.trios.sum(), "trio")
        if plan.transmissions
        else counted(overall.people.sum(), "person", "people")
    )
    held = [*(() if plan.transmissions else (column.name for column in traits.covariates)), *(tests.condition or ())]
    sentences = [
        f"{plan.cohort.naming_sentence}Alleles and haplotypes of {counted(len(loci), 'locus', 'loci')} "
        f"({listing(loci, 12)}) were tested against {trait} in {who}"
        f"{', separately in each population' if len(studies) > 1 else ''}, with Strandline {__version__}"
        f"{f', adjusting for {listing(held, 20)}' if held else ''}.",
        *(_transmission_methods() if plan.transmissions else _people_methods(plan)),
        f"The global test of the haplotypes with at least {tests.min_copies:g} expected "
        f"{'homozygotes' if tests.effect == 'recessive' else 'copies'} took its p from "
        f"{listing(dict.fromkeys(overall.test.replace(_TESTS)))} (seed {seed}).",
        "Amino-acid positions were tested by the residues that the alleles' aligned proteins have there."
        * any("residues" in part for part in studies),
        f"Alleles were chosen by forward selection down to p = {tests.forward_selection or 0:g}."
        * bool(tests.forward_selection),
        "q-values follow Benjamini and Hochberg within each table, and none is below Simes's p over all the tests.",
    ]
    return " ".join(filter(None, sentences))


_TESTS = {"chi-square": "the chi-square distribution", "Simes": "Simes's combination of their own p", "none": "nothing"}


def _transmission_methods() -> list[str]:
    return [
        "What parents passed to affected children was compared with what they did not, by the exact transmission test, "
        "allowing for ambiguous phase and affected siblings. Odds ratios are Firth's, with profile intervals."
    ]


def _people_methods(plan: Plan) -> list[str]:
    binary = plan.traits.case is not None
    return [
        f"Score tests of {plan.tests.effect} effects allow for ambiguous phase and typings, and their tails come from "
        "the saddlepoint approximation.",
        "Their variance was taken over families." * (plan.families is not None),
        "Men's one X chromosome counted as two doses, adjusting for sex." * (plan.cohort.calls.haploid is not None),
        "Odds ratios against all other alleles or haplotypes are Firth's, with profile intervals." * binary,
        f"Effects against the commonest haplotype come from a {'logistic' if binary else 'linear'} regression fitted "
        f"jointly with the haplotype frequencies by EM, pooling haplotypes rarer than {plan.tests.min_frequency:g}, "
        "with standard errors from Louis's observed information.",
    ]
