"""Allele frequencies of one locus by gene counting (Ceppellini, Siniscalco and Smith 1955), with ambiguous typings."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.model.numbering import members_of, totals
from strandline.analyses.haplotypes.model.typings import Locus
from strandline.contract.arrays import FloatArray, IntArray

_MOST_STEPS, _SETTLED = 2_000, 1e-9


@dataclass(frozen=True)
class GeneCount:
    """Each array has an entry for each allele."""

    frequencies: FloatArray
    fewest: FloatArray
    """The copies that the typings leave no doubt about."""
    most: FloatArray
    """The copies if every typing that allows the allele has it."""


def count_genes(locus: Locus, people: FloatArray, start: FloatArray | None = None) -> GeneCount:
    """`people` has each observation. Alleles that no typing tells apart keep the proportions that they `start` with."""
    alleles = len(locus.alleles)
    seen = np.flatnonzero((people > 0) & (np.arange(len(people)) != locus.untyped))
    if not len(seen):
        return GeneCount(np.full(alleles, np.nan), np.zeros(alleles), np.zeros(alleles))
    offsets, members = members_of(locus.offsets, seen)
    pairs, sizes = locus.pairs[members], np.diff(offsets)
    owner = np.repeat(np.arange(len(seen)), sizes)
    frequencies = np.full(alleles, 1 / alleles) if start is None else start
    for _ in range(_MOST_STEPS if sizes.max() > 1 else 1):
        chances = _pair_chances(pairs, frequencies)
        expected = chances * (people[seen] / totals(owner, chances))[owner]
        earlier, frequencies = (
            frequencies,
            totals(pairs.ravel(), np.repeat(expected, 2), alleles) / (2 * expected.sum()),
        )
        if np.abs(frequencies - earlier).max() < _SETTLED:
            break
    # For each observation and allele, the pairs that have it at least once, and those that have it twice.
    same, keys = pairs[:, 0] == pairs[:, 1], owner[:, None] * alleles + pairs
    fewest, most = np.zeros(alleles), np.zeros(alleles)
    for having in (np.append(keys[:, 0], keys[~same, 1]), keys[same, 0]):
        distinct, count = np.unique(having, return_counts=True)
        observation, allele = np.divmod(distinct, alleles)
        fewest += totals(allele, people[seen][observation] * (count == sizes[observation]), alleles)
        most += totals(allele, people[seen][observation], alleles)
    return GeneCount(frequencies, fewest, most)


def _pair_chances(pairs: IntArray, frequencies: FloatArray) -> FloatArray:
    return np.asarray(frequencies[pairs].prod(axis=1) * (1 + (pairs[:, 0] != pairs[:, 1])) + 1e-300)


def drawn_genotypes(locus: Locus, observed: IntArray, rng: np.random.Generator) -> IntArray:
    """Shape (people, 2), with -1 if untyped. An ambiguous typing is drawn by the frequencies among all these people.

    If they are one population, it then no longer shows who was typed at which resolution.
    """
    typed, places = observed != locus.untyped, locus.offsets[observed]
    if len(vague := np.flatnonzero(typed & (np.diff(locus.offsets)[observed] > 1))):
        people = np.bincount(observed, minlength=len(locus.offsets) - 1).astype(float)
        chances = _pair_chances(locus.pairs, count_genes(locus, people).frequencies)
        chances /= np.repeat(np.add.reduceat(chances, locus.offsets[:-1]), np.diff(locus.offsets))
        # Observation k's chances add up from k to k + 1.
        drawn = np.searchsorted(np.cumsum(chances), observed[vague] + rng.random(len(vague)))
        places[vague] = drawn.clip(places[vague], locus.offsets[observed[vague] + 1] - 1)
    return np.where(typed[:, None], locus.pairs[places], -1)
