"""When a fit says less than it seems to."""

import numpy as np

from strandline.analyses.haplotypes.frequencies.estimated import Estimated
from strandline.analyses.haplotypes.presenting import in_population
from strandline.contract.errors import listing
from strandline.contract.notices import notify

SINGLETON_SHARE = 0.1


def caution(estimated: Estimated) -> None:
    population, fit = estimated.population, estimated.fit
    where = in_population(population.name)
    if (no_data := np.diff(estimated.phasing.offsets) == 0).any():
        message = f"Nothing was typed in {listing(population.people[no_data])}; they are listed as “no data”."
        notify("no-data", message, count=int(population.counts[no_data].sum()))
    if not fit.converged:
        message = f"The estimate{where} was still changing slowly when it stopped. Rare haplotypes are the least sure."
        notify("not-converged", message, level="warning")
    if fit.solutions_disagree:
        message = (
            f"Another solution{where} is equally likely, with other frequencies. The genotypes cannot tell which is "
            f"right."
        )
        notify("equally-likely", message, level="warning")
    copies = 2 * fit.people * fit.frequencies
    if len(population.typings.loci) > 1 and (share := fit.frequencies[copies < 1.5].sum()) > SINGLETON_SHARE:
        instead = "Prefer the consensus frequencies, or use" if fit.consensus else "Trust the common haplotypes, or use"
        notify(
            "many-singletons",
            f"{share:.0%} of the chromosomes{where} carry a haplotype seen about once. Which rare haplotypes "
            f"there are is then unsure, as their intervals and people's posteriors show. {instead} fewer loci.",
            count=int((np.abs(copies - 1) < 0.5).sum()),
            level="warning",
        )


def caution_presence(genes: list[str], *, permitted: bool) -> None:
    if len(genes) > 1 and not permitted:
        notify(
            "weakly-identified",
            "Presence and absence identify haplotypes only weakly: a gene on one chromosome hides its absence from the "
            "other, so the best fit may include haplotypes that do not exist. Mind the intervals, and give a list of "
            "permitted haplotypes if you can.",
            count=len(genes),
            level="warning",
        )
