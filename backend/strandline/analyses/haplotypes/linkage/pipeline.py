"""Read, measure each population, and assemble the result."""

from functools import partial

import numpy as np

from strandline.analyses.haplotypes.inputs import CohortFiles, CohortOptions, SearchOptions
from strandline.analyses.haplotypes.linkage import tables
from strandline.analyses.haplotypes.linkage.hardy_weinberg import HardyWeinberg, hardy_weinberg
from strandline.analyses.haplotypes.linkage.pairs import analyse_pairs
from strandline.analyses.haplotypes.linkage.tables import Measured
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.presenting import in_population
from strandline.analyses.haplotypes.reading.cohort import read_cohort
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import chunk_seeds, map_chunks
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.version import __version__

SIGNIFICANT = 0.05


def run(
    files: CohortFiles, reading: CohortOptions, search: SearchOptions, permutations: int | None, seed: int
) -> Result:
    cohort = read_cohort(files, reading)
    fit = partial(estimate, **vars(search), seed=seed)
    measurements = [
        Measured(
            population,
            analyse_pairs(population, fit, permutations, seed),
            _proportions(population.typings.of_rows(np.flatnonzero(~population.haploid)), seed),
        )
        for population in cohort.populations()
    ]
    for measured in measurements:
        _caution(measured)
    linkage = [tables.linkage_frame(measured) for measured in measurements]
    proportions = [tables.hardy_weinberg_frame(measured) for measured in measurements]
    loci = [locus.marker.name for locus in cohort.calls.loci]
    people = round(cohort.calls.counts.sum())
    tests = sorted(
        {test for measured in measurements for test in set(measured.pairs.test)} - {"undefined", "not tested"}
    )
    linked = sum((frame.q < SIGNIFICANT).sum() for frame in linkage) if tests else None
    departing = sum((frame.q < SIGNIFICANT).sum() for frame in proportions)
    return Result.create(
        summary=[
            Headline("people", "People", people),
            Headline("loci", "Loci", len(loci)),
            Headline("pairs", "Pairs of loci", sum(map(len, linkage)), "Counted once in each population."),
            Headline("linked_pairs", "Pairs in disequilibrium", linked, "At q < 0.05."),
            Headline("departing_loci", "Loci out of Hardy-Weinberg", departing, "At q < 0.05."),
        ],
        tables=[
            tables.linkage_table(linkage),
            tables.allele_table(measurements),
            tables.hardy_weinberg_table(proportions),
            tables.populations_table(measurements),
        ],
        methods=(
            f"{cohort.naming_sentence}Linkage disequilibrium among {counted(len(loci), 'locus', 'loci')} in "
            f"{counted(people, 'person', 'people')} was measured with Strandline {__version__}, from a "
            f"maximum-likelihood fit of haplotype frequencies for each pair of "
            f"loci{', separately in each population' if len(measurements) > 1 else ''}. "
            + (f"Each pair was tested by its likelihood ratio ({listing(tests)}; seed {seed}). " if tests else "")
            + "Hardy-Weinberg proportions were tested exactly, by shuffling alleles at multiallelic loci, and by "
            "chi-square on phenotypes at loci with a hidden null allele; with ambiguous typings, by the likelihood "
            "ratio of inbreeding. q-values follow Benjamini and Hochberg."
            + " Men were counted with one X chromosome, and left out of the Hardy-Weinberg tests."
            * any(0 < measured.population.haploid.mean() < 1 for measured in measurements)
        ),
        details={
            "populations": [m.population.name for m in measurements if m.population.name is not None],
            "loci": loci,
            "biallelic": all(len(locus.alleles) <= 2 for m in measurements for locus in m.population.typings.loci),
        },
    )


def _proportions(typings: Typings, seed: int) -> list[HardyWeinberg]:
    seeds = chunk_seeds(seed, len(typings.loci), 2)

    def test(at: int) -> HardyWeinberg:
        return hardy_weinberg(typings.loci[at], typings.observed[:, at], typings.weights, seeds[at])

    return list(map_chunks(test, range(len(typings.loci)), stage="Testing Hardy-Weinberg proportions"))


def _caution(measured: Measured) -> None:
    where, pairs = in_population(measured.population.name), measured.pairs
    names = [locus.name for locus in measured.population.typings.loci]
    if constant := [name for name, test in zip(names, measured.proportions, strict=True) if "one allele" in test.test]:
        message = f"Only one allele was seen at {listing(constant)}{where}, so every measure there is undefined."
        notify("monomorphic", message, count=len(constant))
    if by_chi_square := int((pairs.test == "chi-square").sum()):
        message = "SNP pairs were tested against the chi-square distribution, which is rough for rare alleles."
        notify("chi-square-tests", f"{message} Set permutations to shuffle instead.", count=by_chi_square)
    tested = sum(test.p <= 1 for test in measured.proportions)
    if far := [name for name, test in zip(names, measured.proportions, strict=True) if test.p * tested < 0.01]:
        notify(
            "not-hardy-weinberg",
            f"Genotypes at {listing(far)}{where} are far from Hardy-Weinberg proportions, which haplotype frequencies "
            f"and linkage assume. Look for mixed populations, a null allele or typing errors.",
            count=len(far),
            level="warning",
        )
