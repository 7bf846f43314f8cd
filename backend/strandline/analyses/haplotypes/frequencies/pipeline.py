"""Read, estimate each population, and assemble the result."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from strandline.analyses.haplotypes.frequencies import tables
from strandline.analyses.haplotypes.frequencies.cautions import caution, caution_presence
from strandline.analyses.haplotypes.frequencies.estimated import Estimated, estimated
from strandline.analyses.haplotypes.frequencies.permitted import code_permitted, read_permitted
from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, PermittedHaplotypes, SearchOptions
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.reading.cohort import read_cohort, report_left_out_children
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.progress import report_progress
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.version import __version__

_MODES = {
    "exact": "Every pair of haplotypes that each typing allows was considered",
    "beam": "Haplotypes were built a locus at a time, keeping each person's likeliest pairs",
    "windows": "Candidate pairs were joined from windows of {width} loci overlapping by {overlap}, frequencies were "
    "re-estimated over the whole length, and each person's phase is the consensus of a haplotype-copying model",
}
_SAMPLED = " The probability of each person's pair of haplotypes comes from a Gibbs sampler that leaves the person out."


def run(
    files: CohortFiles, permitted: PermittedHaplotypes | None, reading: CohortOptions, search: SearchOptions, seed: int
) -> Result:
    cohort = read_cohort(files, reading, with_children=True)
    markers = [locus.marker for locus in cohort.calls.loci]
    names, people = [marker.name for marker in markers], cohort.calls.people
    listed = read_permitted(permitted, names) if permitted else None
    if cohort.pedigree and reading.founders_only:
        report_left_out_children(cohort.pedigree.founders)
        people = people[cohort.pedigree.founders]
    estimates = []
    for population in cohort.populations():
        founders = population.pedigree.founders if population.pedigree and reading.founders_only else slice(None)
        if not population.typings.typed[founders].any():
            message = f"Left out the population {population.name}, in which nothing was typed."
            notify("untyped-population", message, count=round(population.counts[founders].sum()), level="warning")
            continue
        allowed = None if listed is None else code_permitted(listed, population)
        fit_of = partial(
            estimate, **vars(search), seed=seed, permitted=allowed, chromosome_order=cohort.chromosome_order()
        )
        estimates.append(estimated(population, fit_of, founders_only=reading.founders_only, seed=seed))
        caution(estimates[-1])
    if not estimates:
        hint = "Switch founders-only off to count them."
        raise InputError(
            "Everybody who was typed has a listed parent.", code="no-people", field="founders_only", hint=hint
        )
    caution_presence([marker.name for marker in markers if marker.presence], permitted=listed is not None)

    report_progress("Writing the tables")
    alleles = [list(marker.alleles) for marker in markers]
    calls = tables.calls_table(estimates, people, alleles)
    summary = _summary(estimates, len(markers))
    return Result.create(
        summary=summary,
        tables=[
            tables.frequencies_table(estimates),
            tables.phases_table(estimates),
            tables.populations_table(estimates),
            calls,
        ],
        methods=cohort.naming_sentence + _methods(estimates, names, search, seed, listed is not None),
        details={
            "populations": [e.population.name for e in estimates if e.population.name is not None],
            "consensus": any(e.confidence is not None for e in estimates),
            "loci": [
                {"name": marker.name, "chromosome": marker.chromosome, "position": marker.position, "alleles": known}
                for marker, known in zip(markers, alleles, strict=True)
            ],
            "reference_known": cohort.calls.format == "VCF",
        },
    )


def _summary(estimates: Sequence[Estimated], loci: int) -> list[Headline]:
    fits = [e.fit for e in estimates]
    seen = {name for e in estimates for name in e.names[2 * e.fit.people * e.fit.frequencies >= 0.5]}
    people = sum(e.people for e in estimates)
    summary = [Headline("people", "People", people, "Everybody who was analysed, whether typed or not.")]
    if without := people - sum(e.people_with_data for e in estimates):
        summary.append(Headline("people_without_data", "Without data", without, "People with no locus typed."))
    if any(e.population.haploid.any() for e in estimates):
        chromosomes = round(sum(2 * fit.people for fit in fits))
        summary.append(Headline("chromosomes", "Chromosomes", chromosomes, "Some people have only one."))
    if len(fits) > 1:
        summary.append(Headline("populations", "Populations", len(fits), "Each was analysed on its own."))
    return [
        *summary,
        Headline("loci", "Loci", loci),
        Headline("haplotypes", "Haplotypes", len(seen), "Those with at least half an expected copy."),
        Headline(
            "log_likelihood",
            "Log-likelihood",
            float(np.sum([fit.log_likelihood for fit in fits])),
            "Natural logarithm, summed over populations. Higher is a better fit to the same genotypes.",
        ),
        Headline("mode", "Mode", ", ".join(sorted({fit.mode for fit in fits})), "How candidate pairs were found."),
    ]


def _methods(estimates: Sequence[Estimated], loci: list[str], search: SearchOptions, seed: int, listed: bool) -> str:
    people = sum(e.people_with_data for e in estimates)
    apart = f", separately in each of {len(estimates)} populations" if len(estimates) > 1 else ""
    modes = dict.fromkeys(_MODES[e.fit.mode].format(**vars(search)) for e in estimates)
    intervals = {"information": "the observed information matrix", "bootstrap": "a bootstrap over people"}
    return (
        f"Haplotype frequencies at {counted(len(loci), 'locus', 'loci')} ({listing(loci, 12)}) were estimated from "
        f"{counted(people, 'person', 'people')}{apart} by maximum likelihood under Hardy-Weinberg proportions, with "
        f"the accelerated EM algorithm of Strandline {__version__} and a stochastic search against local maxima (seed "
        f"{seed}). Missing and ambiguous typings and null alleles entered the likelihood as the sets of genotypes that "
        f"they allow. "
        + ("Only a given list of haplotypes was permitted. " if listed else "")
        + f"{'. '.join(modes)}. Standard errors and 95% intervals come from "
        f"{listing(dict.fromkeys(intervals[e.uncertainty.method] for e in estimates))}, "
        "widened for the uncertainty of phase."
        + _SAMPLED * any(e.confidence is None for e in estimates)
        + " Men were counted with one X chromosome." * any(0 < e.population.haploid.mean() < 1 for e in estimates)
        + " Children settled their parents' phase." * any(e.population.pedigree is not None for e in estimates)
    )
