"""Read, estimate each population, and assemble the result."""

from collections.abc import Sequence

import numpy as np

from strandline.analyses.haplotypes.frequencies import tables
from strandline.analyses.haplotypes.frequencies.cautions import caution, caution_presence
from strandline.analyses.haplotypes.frequencies.permitted import code_permitted, read_permitted
from strandline.analyses.haplotypes.frequencies.tables import Estimated
from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, PermittedHaplotypes, SearchOptions
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.uncertainty import uncertainty
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.contract.errors import counted, listing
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


def run(
    files: CohortFiles, permitted: PermittedHaplotypes | None, reading: CohortOptions, search: SearchOptions, seed: int
) -> Result:
    cohort = read_cohort(files, reading)
    markers = [locus.marker for locus in cohort.calls.loci]
    names = [marker.name for marker in markers]
    listed = read_permitted(permitted, names) if permitted else None
    estimates = []
    for population in cohort.populations():
        if not population.typings.typed.any():
            message = f"Left out the population {population.name}, in which nothing was typed."
            notify("untyped-population", message, count=round(population.typings.weights.sum()), level="warning")
            continue
        allowed = None if listed is None else code_permitted(listed, population)
        fit = estimate(population.typings, **vars(search), seed=seed, permitted=allowed)
        caution(population, fit)
        estimates.append(Estimated(population, fit, uncertainty(fit, seed=seed)))
    caution_presence([marker.name for marker in markers if marker.presence], permitted=listed is not None)

    report_progress("Writing the tables")
    alleles = [list(marker.alleles) for marker in markers]
    calls = tables.calls_table(estimates, cohort.calls.people, alleles)
    summary = _summary(estimates, len(markers))
    return Result.create(
        summary=summary,
        tables=[
            tables.frequencies_table(estimates),
            tables.phases_table(estimates),
            tables.populations_table(estimates),
            calls,
        ],
        methods=_methods(estimates, names, search, seed, listed is not None),
        details={
            "populations": [e.population.name for e in estimates if e.population.name is not None],
            "consensus": any(estimated.fit.consensus for estimated in estimates),
            "loci": [
                {"name": marker.name, "chromosome": marker.chromosome, "position": marker.position, "alleles": known}
                for marker, known in zip(markers, alleles, strict=True)
            ],
            "reference_known": cohort.calls.format == "VCF",
        },
    )


def _summary(estimates: Sequence[Estimated], loci: int) -> list[Headline]:
    fits = [estimated.fit for estimated in estimates]
    seen = {name for e in estimates for name in e.names[2 * e.fit.people * e.fit.frequencies >= 0.5]}
    people = round(sum(fit.weights.sum() for fit in fits))
    summary = [Headline("people", "People", people, "Everybody who was analysed, whether typed or not.")]
    if without := people - round(sum(fit.people for fit in fits)):
        summary.append(Headline("people_without_data", "Without data", without, "People with no locus typed."))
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
    people = round(sum(estimated.fit.people for estimated in estimates))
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
        f"{listing(dict.fromkeys(intervals[e.uncertainty.method] for e in estimates))}."
    )
