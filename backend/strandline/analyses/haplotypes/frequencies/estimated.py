"""One population's frequencies and phase, with what its pedigree and its men's single X add."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Proposals, merged
from strandline.analyses.haplotypes.model.fit import Fit, Phasing, Uncertainty
from strandline.analyses.haplotypes.model.numbering import totals
from strandline.analyses.haplotypes.model.reporting import phasing_of
from strandline.analyses.haplotypes.model.trios import Trios, transmissions
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.model.uncertainty import uncertainty
from strandline.analyses.haplotypes.presenting import haplotype_names, in_population
from strandline.analyses.haplotypes.reading.cohort import Population
from strandline.analyses.haplotypes.reading.pedigree import report_mendelian_errors
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import counted, listing
from strandline.contract.notices import notify


@dataclass(frozen=True)
class Estimated:
    population: Population
    """The people who are listed."""
    counted: BoolArray
    """Those of them whose chromosomes the frequencies count. They are the rows of `fit`."""
    fit: Fit
    uncertainty: Uncertainty
    phasing: Phasing
    """Somebody with one chromosome has it twice."""
    confidence: FloatArray | None = None
    """Shape (people, loci): as in `Consensus`."""

    @cached_property
    def names(self) -> TextArray:
        return haplotype_names(self.population.typings.loci, self.fit.haplotypes)

    @property
    def people(self) -> int:
        return int(self.population.counts[self.counted].sum())

    @property
    def people_with_data(self) -> int:
        return int(self.population.counts[self.counted][np.diff(self.fit.offsets) > 0].sum())


def estimated(population: Population, fit_of: Callable[[Typings], Fit], *, founders_only: bool, seed: int) -> Estimated:
    """`fit_of` must give a fit with a phasing.

    Children always settle their parents' phase. Without `founders_only` that also enters the frequencies, and the
    children are listed; but no chromosome is counted twice.
    """
    everybody, pedigree = np.ones(len(population.people), dtype=bool), population.pedigree
    if pedigree is None:
        fit = fit_of(population.typings)
        assert fit.phasing is not None
        phasing = _one_chromosome(fit.phasing, population.haploid)
        confidence = fit.consensus.confidence if fit.consensus else None
        return Estimated(population, everybody, fit, uncertainty(fit, seed), phasing, confidence)

    whole = pedigree.trios[pedigree.founders[pedigree.trios[:, 1:]].all(axis=1)]
    trios = Trios.of(population.typings, whole, population.haploid)
    report_mendelian_errors(trios, population.people, population.typings)
    in_trio = np.isin(np.arange(len(everybody)), trios.rows[:, 0])
    counted = pedigree.founders if founders_only else ~in_trio
    _report(population, len(trios.rows), counted & ~pedigree.founders)
    rows, listed = np.flatnonzero(counted), np.flatnonzero(counted if founders_only else everybody)
    with_children = fit_of(trios.phased(population.typings).of_rows(rows))
    fit = fit_of(population.typings.of_rows(rows)) if founders_only and len(trios.rows) else with_children
    assert with_children.phasing is not None
    phasing = with_children.phasing.spread(rows, len(everybody))
    phasing = _one_chromosome(_in_families(phasing, population.typings, trios), population.haploid)
    confidence = None
    if with_children.consensus:
        confidence = np.full(population.typings.observed.shape, np.nan, np.float32)
        confidence[rows] = with_children.consensus.confidence
        confidence = confidence[listed]
    shown = population.of_rows(listed)
    return Estimated(shown, counted[listed], fit, uncertainty(fit, seed), phasing.of_rows(listed), confidence)


def _report(population: Population, trios: int, related: BoolArray) -> None:
    if trios:
        message = f"In {counted(trios, 'trio')}{in_population(population.name)}, the child settled its parents' phase."
        notify("trios", message, count=trios)
    if related.any():
        message = f"{listing(population.people[related])} have a listed parent, but not two typed founders for parents."
        notify(
            "relatives-counted", f"{message} They were counted as unrelated.", count=int(related.sum()), level="warning"
        )


def _in_families(phasing: Phasing, typings: Typings, trios: Trios) -> Phasing:
    """Give each trio the pairs that fit together. A parent of several children goes by the first."""
    ways = transmissions(typings, trios, phasing)
    if not len(ways.trio):
        return phasing
    # What the parents' unlisted pairs have stays unlisted.
    listed = totals(phasing.rows, phasing.posteriors, len(typings.weights))[trios.rows[ways.trio, 1:]].prod(axis=1)
    passed = ways.haplotypes[:, :, 0]
    child = np.where(trios.from_mother_only[ways.trio, None], passed[:, 1:], passed)
    rows, pairs = (
        trios.rows[ways.trio].ravel(),
        np.concatenate([child[:, None], ways.haplotypes], axis=1).reshape(-1, 2),
    )
    trio, first_trio = np.repeat(ways.trio, 3), np.full(len(typings.weights), len(trios.rows))
    np.minimum.at(first_trio, rows, trio)
    kept = trio == first_trio[rows]
    return _with_rows(phasing, rows[kept], pairs[kept], np.repeat(ways.posteriors * listed, 3)[kept])


def _one_chromosome(phasing: Phasing, haploid: BoolArray) -> Phasing:
    """The two sides of such a row's pairs are two draws of the one chromosome."""
    if not haploid.any():
        return phasing
    rows = phasing.rows
    own = haploid[rows]
    twice = np.repeat(phasing.pairs[own].ravel(), 2).reshape(-1, 2)
    return _with_rows(phasing, np.repeat(rows[own], 2), twice, np.repeat(phasing.posteriors[own] / 2, 2))


def _with_rows(phasing: Phasing, rows: IntArray, pairs: IntArray, posteriors: FloatArray) -> Phasing:
    """Replace the pairs of some rows. A pair may repeat."""
    everybody = np.arange(len(phasing.offsets) - 1)
    kept = ~np.isin(phasing.rows, rows)
    all_rows, shares = np.append(phasing.rows[kept], rows), np.append(phasing.posteriors[kept], posteriors)
    proposed = Proposals(phasing.haplotypes, all_rows, np.concatenate([phasing.pairs[kept], pairs]), shares)
    return phasing_of(*merged([proposed], np.ones(len(everybody))), everybody)
