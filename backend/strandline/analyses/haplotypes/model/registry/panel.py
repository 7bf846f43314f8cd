"""The frequency of any haplotype, also of one that a table lacks.

A table from a sample overstates its rare haplotypes and misses many. As in the absolute discounting of Ney, Essen and
Kneser (1994), each listed haplotype gives up part of its copies. What they give up, and what the table leaves
unexplained, is shared among all possible haplotypes by a chain along the loci, in which each allele depends on the one
before. Populations also differ in which allele of a group a common haplotype carries, so each lends a little to its
near variants.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

# Calibrated on HLA typings of ten populations of the 1000 Genomes Project, each imputed from its neighbours' table.
DISCOUNT, DRIFT_POWER = 0.9, 0.65
"""A haplotype seen n times gives up DISCOUNT x n ** DRIFT_POWER copies, since no table is of just the people typed."""
VARIATION = 0.3
"""At each locus, a share VARIATION x n ** (DRIFT_POWER - 1) of the rest has its allele drawn anew from the group."""
_RAREST_VARIANT = 5e-5
"""A rarer one is not made. This bounds their number, whatever the table's size."""
BACK_OFF, GROUP_BACK_OFF = 3, 20
"""An allele's links count as much as its group's once it is on so many haplotypes; and a group's as the table's."""


@dataclass(frozen=True)
class Alleles:
    """Of one locus. The first `listed` are the table's; the others stand for alleles that it lacks."""

    listed: int
    groups: IntArray
    """For each, a number shared by related alleles: in HLA, those with the same first field."""
    breadth: FloatArray
    """For each one that is not listed, its part of the chance that an allele is new. The first stands for them all."""


class Panel(NamedTuple):
    """In population p, a haplotype h has the frequency ``weights[h, p] + novelty[p] * chain(h)``."""

    haplotypes: IntArray
    """Shape (haplotypes, loci), int16, in the order of their digests."""
    digests: IntArray
    weights: FloatArray
    """Shape (haplotypes, populations)."""
    in_table: BoolArray
    """False for a near variant that the table lacks."""
    novelty: FloatArray
    links: FloatArray
    """Shape (loci, alleles, alleles): the chance of each allele, given the one before; at the first locus, in row 0."""
    keys: IntArray
    """Shape (loci, alleles), random. Their sum is the digest of a haplotype, or of a genotype whatever its phase."""


def make_panel(
    haplotypes: IntArray,
    frequencies: FloatArray,
    chromosomes: FloatArray,
    loci: Sequence[Alleles],
    power: float = DRIFT_POWER,
) -> Panel:
    """`frequencies` has the shape (haplotypes, populations), and `chromosomes` gives each population's sample size.

    A `power` of 0 describes the very population that was sampled.
    """
    copies = frequencies * chromosomes
    weights: FloatArray = frequencies - DISCOUNT * np.minimum(copies, copies**power) / chromosomes
    most = 1 + max(
        len(alleles.groups) for alleles in loci
    )  # The last place is no allele, so that -1 can stand for none.
    keys = np.array([np.random.default_rng(at).integers(2**64, size=most, dtype=np.uint64) for at in range(len(loci))])
    # New haplotypes resemble the rare ones, so the chain counts each haplotype once, however common it is.
    kinds, links = np.minimum(copies.sum(axis=1), 1), np.zeros((len(loci), most, most), np.float32)
    for at, alleles in enumerate(loci):
        before = (haplotypes[:, at - 1], loci[at - 1].groups) if at else None
        found = _links(haplotypes[:, at], alleles, kinds, before)
        links[at, : len(found), : found.shape[1]] = found
    novelty, listed = 1 - weights.sum(axis=0), len(haplotypes)
    if power:
        lent = VARIATION * weights * np.maximum(copies, 1) ** (power - 1)
        haplotypes, weights = _with_variants(haplotypes, weights, lent, loci, kinds)
    digests, first, number = np.unique(_digests(keys, haplotypes), return_index=True, return_inverse=True)
    summed = np.zeros((len(digests), weights.shape[1]))
    np.add.at(summed, number, weights)
    return Panel(haplotypes[first], digests, summed, first < listed, novelty, links, keys)


def _digests(keys: IntArray, haplotypes: IntArray) -> IntArray:
    return np.asarray(keys[np.arange(haplotypes.shape[1]), haplotypes].sum(axis=1))


def _with_variants(
    haplotypes: IntArray, weights: FloatArray, lent: FloatArray, loci: Sequence[Alleles], kinds: FloatArray
) -> tuple[IntArray, FloatArray]:
    """The haplotypes, and after them those with one allele exchanged for another of its group, repeats and all."""
    found, shares, kept = [haplotypes], [], weights.copy()
    lenders = np.flatnonzero(lent.max(axis=1) > _RAREST_VARIANT)
    for at, alleles in enumerate(loci):
        exchanges = _within_group(haplotypes[:, at], alleles, kinds)[haplotypes[lenders, at]]
        place, allele = np.nonzero(exchanges * lent[lenders].max(axis=1, keepdims=True) > _RAREST_VARIANT)
        found.append(haplotypes[lenders[place]])
        found[-1][:, at] = allele
        shares.append(exchanges[place, allele, None] * lent[lenders[place]])
        # The alleles that typings bring are part of the one that stands for all new ones, and are paid for with it.
        np.subtract.at(kept, lenders[place], shares[-1] * (allele <= alleles.listed)[:, None])
    return np.concatenate(found), np.concatenate([kept.clip(min=0), *shares])


def _within_group(column: IntArray, alleles: Alleles, kinds: FloatArray) -> FloatArray:
    """Shape (listed, alleles): the chance of each other allele, when one is drawn from a listed allele's group."""
    overall, listed, groups = _links(column, alleles, kinds, None)[0], alleles.listed, alleles.groups
    related = groups[:listed, None] == groups
    chances = related * overall
    chances[:, listed] = overall[listed] * (related[:, :listed].sum(axis=1) + 1) / (listed + 1)
    chances /= chances[:, : listed + 1].sum(axis=1, keepdims=True)
    np.fill_diagonal(chances, 0)
    return np.asarray(chances)


def _links(
    column: IntArray, alleles: Alleles, kinds: FloatArray, before: tuple[IntArray, IntArray] | None
) -> FloatArray:
    """Shape (alleles before, alleles). Few counts lean on those of the allele's group, and these on the table's."""
    counts = np.bincount(column, kinds, alleles.listed)
    # Good and Turing: an allele is new about as often as it is on one haplotype alone.
    new = (np.count_nonzero(counts < 1.5) + 0.5) / (counts.sum() + 1)
    overall = np.concatenate([(1 - new) * counts / counts.sum(), new * alleles.breadth])
    if before is None:
        return overall[None]
    earlier, groups = before
    together = np.zeros((len(groups), len(overall)))
    np.add.at(together, (earlier, column), kinds)
    by_group = np.zeros((groups.max() + 1, len(overall)))
    np.add.at(by_group, groups, together)
    of_group = (by_group + GROUP_BACK_OFF * overall) / (by_group.sum(axis=1, keepdims=True) + GROUP_BACK_OFF)
    found = (together + BACK_OFF * of_group[groups]) / (together.sum(axis=1, keepdims=True) + BACK_OFF)
    # A new allele is about as likely to follow as its listed relatives are.
    related = alleles.groups[: alleles.listed, None] == alleles.groups[alleles.listed :]
    listed = found[:, : alleles.listed] / found[:, : alleles.listed].sum(axis=1, keepdims=True)
    usual = counts / counts.sum() @ related
    affinity = np.divide(listed @ related, usual, out=np.ones((len(groups), len(usual))), where=usual > 0)
    return np.hstack([(1 - new) * listed, new * alleles.breadth * affinity])


def table_alone(panel: Panel, frequencies: FloatArray, haplotypes: IntArray) -> Panel:
    """The frequencies that `panel` was made from, taken as the whole truth."""
    digests, order = np.unique(_digests(panel.keys, haplotypes), return_index=True)
    everywhere, never = np.ones(len(order), bool), np.zeros_like(panel.novelty)
    return Panel(haplotypes[order], digests, frequencies[order], everywhere, never, panel.links, panel.keys)


def phases_of(genotypes: IntArray, phases: IntArray) -> IntArray:
    """Genotypes, shape (..., 2, loci), with the alleles of locus l exchanged where bit l of the phase is set."""
    turned = (phases[..., None, None] >> np.arange(genotypes.shape[-1])) & 1
    return np.where(turned, genotypes[..., ::-1, :], genotypes)


def phase_frequencies(panel: Panel, genotypes: IntArray, priors: FloatArray) -> FloatArray:
    """The share of people with each genotype in each of its phases, in Hardy-Weinberg proportions.

    Parameters
    ----------
    genotypes
        Shape (genotypes, 2, loci).
    priors
        Shape (genotypes, populations): the chance that the person is of each population.

    Returns
    -------
    Shape (genotypes, 2 ** loci), by the numbers of `phases_of`. A phase that repeats an earlier one has 0.
    """
    found = np.zeros((len(genotypes), 2 ** genotypes.shape[2]))
    _weigh_phases(panel, np.ascontiguousarray(genotypes, np.int16), np.ascontiguousarray(priors), found)
    return found


@kernel
def _weigh_phases(panel: Panel, genotypes: IntArray, priors: FloatArray, found: FloatArray) -> None:
    loci, phases = genotypes.shape[2], found.shape[1]
    # For each haplotype that the genotype allows, numbered by the side that it takes at each locus.
    digests, chain, places = np.empty(phases, np.uint64), np.empty(phases, np.float32), np.empty(2, np.int64)
    for row in range(len(genotypes)):
        digests[0], chain[0], heterozygous = 0, 1, 0
        for locus in range(loci):
            heterozygous |= (genotypes[row, 0, locus] != genotypes[row, 1, locus]) << locus
            for earlier in range(1 << locus):
                before = genotypes[row, earlier >> (locus - 1), locus - 1] if locus else 0
                for side in range(1, -1, -1):
                    allele, longer = genotypes[row, side, locus], earlier | side << locus
                    digests[longer] = digests[earlier] + panel.keys[locus, allele]
                    chain[longer] = chain[earlier] * panel.links[locus, before, allele]
        may_turn = heterozygous & (heterozygous - 1)
        for phase in range(phases):
            if phase & ~may_turn:
                continue
            other = phase ^ (phases - 1)
            places[0], places[1] = _place(panel.digests, digests[phase]), _place(panel.digests, digests[other])
            for population in range(priors.shape[1]):
                pair = priors[row, population] * (1 + (heterozygous > 0))
                for side, haplotype in enumerate((phase, other)):
                    listed = panel.weights[places[side], population] if places[side] >= 0 else 0.0
                    pair *= listed + chain[haplotype] * panel.novelty[population]
                found[row, phase] += pair


@kernel(inline=True)
def _place(digests: IntArray, wanted: np.uint64) -> int:
    """Or -1. Digests are spread evenly, so the search starts where this one is expected, and gallops from there."""
    low = high = int(np.int64(wanted >> np.uint64(40))) * len(digests) >> 24
    step = 4
    while digests[low] > wanted and low:
        low, high, step = max(low - step, 0), low, 2 * step
    while digests[high] < wanted and high < len(digests) - 1:
        low, high, step = high, min(high + step, len(digests) - 1), 2 * step
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if digests[middle] < wanted else (low, middle)
    return low if digests[low] == wanted else -1
