"""For each typing, its exact likelihood under a `Panel`, and the genotypes that hold most of it.

A typing allows, at each locus, a few disjoint *choices*: a set of alleles for one chromosome and a set for the other.
With one choice at every locus the two chromosomes are independent, so each can be summed and listed on its own.
"""

from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.bits import ones_in
from strandline.analyses.haplotypes.model.registry.panel import Panel
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

NEGLIGIBLE = 5e-5
"""A pair of haplotypes with less of a person's probability proposes no genotype. It still counts in the likelihood."""
_ROOM = int(1 / NEGLIGIBLE) + 1
_SLOTS = 1 << (2 * _ROOM).bit_length()


class Choices(NamedTuple):
    """Observation k has the choices ``sets[offsets[k]:offsets[k + 1]]``, each a pair of set numbers."""

    offsets: IntArray
    sets: IntArray
    mirrored: BoolArray
    """The observation has two choices, each the other turned round."""
    member_offsets: IntArray
    members: IntArray
    """The alleles of set s are ``members[member_offsets[s]:member_offsets[s + 1]]``."""
    carriers: IntArray
    """Shape (sets, words): a bit for each of the panel's haplotypes that has one of the set's alleles."""


class Found(NamedTuple):
    """One row for each typing."""

    likelihoods: FloatArray
    """Shape (rows, populations), with the priors."""
    listed: FloatArray
    """The part of the likelihood in which both haplotypes are the table's."""
    genotypes: IntArray
    """Shape (rows, depth, 2, loci), likeliest first by the pairs that proposed them; -1 after the last."""
    carried: FloatArray
    """Shape (rows, loci, alleles): the chance of having each allele."""


class _Side(NamedTuple):
    """One chromosome under one choice at every locus."""

    hits: IntArray
    ahead: FloatArray
    """Shape (loci, alleles): the chain's chance of fitting the later loci, from each allele."""
    totals: FloatArray
    """For each population, the frequency of the panel's haplotypes that fit; and last, the chain's chance."""
    of_table: FloatArray
    """The same frequencies, without the near variants."""
    with_allele: FloatArray
    """Shape (loci, alleles): in one population, the frequency of the fitting haplotypes that have each allele."""
    haplotypes: IntArray
    digests: IntArray
    frequencies: FloatArray


def search(panel: Panel, choices: Choices, observed: IntArray, priors: FloatArray, depth: int) -> Found:
    """`observed` has the shape (rows, loci), and `priors` (rows, populations)."""
    (rows, loci), alleles = observed.shape, panel.keys.shape[1]
    found = Found(
        np.zeros(priors.shape),
        np.zeros(rows),
        np.full((rows, depth, 2, loci), -1, np.int16),
        np.zeros((rows, loci, alleles), np.float32),
    )
    one, other = (
        _Side(
            np.empty(len(panel.haplotypes) + 1, np.int64),
            np.ones((loci, alleles)),
            np.empty(priors.shape[1] + 1),
            np.empty(priors.shape[1]),
            np.empty((loci, alleles)),
            np.empty((_ROOM, loci), np.int16),
            np.empty(_ROOM, np.uint64),
            np.empty(_ROOM),
        )
        for _ in range(2)
    )
    _search(panel, choices, observed, priors, one, other, np.empty((_ROOM, 2, loci), np.int16), found)
    return found


@kernel
def _search(
    panel: Panel,
    choices: Choices,
    observed: IntArray,
    priors: FloatArray,
    one: _Side,
    other: _Side,
    genotypes: IntArray,
    found: Found,
) -> None:
    loci = observed.shape[1]
    sets, slots = np.empty((2, loci), np.int64), np.zeros(_SLOTS, np.int64)
    digests, shares, slot_of = np.empty(_ROOM, np.uint64), np.empty(_ROOM), np.empty(_ROOM, np.int64)
    for row in range(len(observed)):
        # Of two choices that only exchange the chromosomes, the first stands for both.
        fixed, combinations, count, total = -1, 1, 0, 0.0
        for locus in range(loci):
            if fixed < 0 and choices.mirrored[observed[row, locus]]:
                fixed = locus
            else:
                combinations *= choices.offsets[observed[row, locus] + 1] - choices.offsets[observed[row, locus]]
        for step in range(2 * combinations):  # Once to sum, and once to list what matters in that sum.
            rest = step % combinations
            for locus in range(loci):
                first = choices.offsets[observed[row, locus]]
                options = 1 if locus == fixed else choices.offsets[observed[row, locus] + 1] - first
                sets[0, locus], sets[1, locus] = choices.sets[first + rest % options]
                rest //= options
            _sum_side(panel, choices, sets[0], one)
            _sum_side(panel, choices, sets[1], other)
            for population in range(priors.shape[1]):
                scale = priors[row, population] * (1 + (fixed >= 0))
                with_one = one.totals[population] + panel.novelty[population] * one.totals[-1]
                with_other = other.totals[population] + panel.novelty[population] * other.totals[-1]
                if step < combinations:
                    total += scale * with_one * with_other
                    found.likelihoods[row, population] += scale * with_one * with_other
                    found.listed[row] += scale * one.of_table[population] * other.of_table[population]
                    continue
                _sum_alleles(panel, choices, sets[0], population, one)
                _sum_alleles(panel, choices, sets[1], population, other)
                for locus in range(loci):
                    for allele in range(found.carried.shape[2]):
                        here, there = one.with_allele[locus, allele], other.with_allele[locus, allele]
                        either = here * with_other + there * with_one - here * there
                        found.carried[row, locus, allele] += scale * either / total
                if scale * with_one * with_other <= NEGLIGIBLE * total:
                    continue
                least = NEGLIGIBLE * total / scale
                ones = _list_side(panel, choices, sets[0], population, least / with_other, one)
                others = _list_side(panel, choices, sets[1], population, least / with_one, other)
                commonest = np.argsort(-other.frequencies[:others])
                for a in range(ones):
                    for b in commonest:
                        if one.frequencies[a] * other.frequencies[b] < least:
                            break
                        digest = one.digests[a] + other.digests[b]
                        slot = np.int64(digest % np.uint64(_SLOTS))
                        while slots[slot] and digests[slots[slot] - 1] != digest:
                            slot = (slot + 1) % _SLOTS
                        if not slots[slot]:
                            digests[count], shares[count], slot_of[count] = digest, 0, slot
                            for locus in range(loci):
                                genotypes[count, 0, locus] = min(one.haplotypes[a, locus], other.haplotypes[b, locus])
                                genotypes[count, 1, locus] = max(one.haplotypes[a, locus], other.haplotypes[b, locus])
                            count += 1
                            slots[slot] = count
                        shares[slots[slot] - 1] += scale * one.frequencies[a] * other.frequencies[b] / total
        for rank, at in enumerate(np.argsort(-shares[:count])):
            slots[slot_of[at]] = 0
            for locus in range(loci if rank < found.genotypes.shape[1] else 0):
                for side in range(2):
                    found.genotypes[row, rank, side, locus] = genotypes[at, side, locus]


@kernel
def _sum_side(panel: Panel, choices: Choices, sets: IntArray, side: _Side) -> None:
    offsets, members, hits = choices.member_offsets, choices.members, 0
    side.totals[:], side.of_table[:] = 0, 0
    for word in range(choices.carriers.shape[1]):
        fitting = choices.carriers[sets[0], word]
        for locus in range(1, len(sets)):
            fitting &= choices.carriers[sets[locus], word]
        while fitting:
            hit = side.hits[hits] = 64 * word + ones_in(~fitting & (fitting - np.uint64(1)))
            for population in range(panel.weights.shape[1]):
                side.totals[population] += panel.weights[hit, population]
                side.of_table[population] += panel.weights[hit, population] * panel.in_table[hit]
            fitting &= fitting - np.uint64(1)
            hits += 1
    side.hits[hits] = -1
    for locus in range(len(sets) - 2, -1, -1):
        for at in range(offsets[sets[locus]], offsets[sets[locus] + 1]):
            chance = 0.0
            for later in range(offsets[sets[locus + 1]], offsets[sets[locus + 1] + 1]):
                chance += panel.links[locus + 1, members[at], members[later]] * side.ahead[locus + 1, members[later]]
            side.ahead[locus, members[at]] = chance
    for at in range(offsets[sets[0]], offsets[sets[0] + 1]):
        side.totals[-1] += panel.links[0, 0, members[at]] * side.ahead[0, members[at]]


@kernel
def _sum_alleles(panel: Panel, choices: Choices, sets: IntArray, population: int, side: _Side) -> None:
    offsets, members, found = choices.member_offsets, choices.members, side.with_allele
    found[:] = 0
    for at in range(offsets[sets[0]], offsets[sets[0] + 1]):
        found[0, members[at]] = panel.novelty[population] * panel.links[0, 0, members[at]]
    for locus in range(len(sets) - 1):
        for at in range(offsets[sets[locus]], offsets[sets[locus] + 1]):
            so_far = found[locus, members[at]]
            for later in range(offsets[sets[locus + 1]], offsets[sets[locus + 1] + 1]):
                found[locus + 1, members[later]] += so_far * panel.links[locus + 1, members[at], members[later]]
            found[locus, members[at]] = so_far * side.ahead[locus, members[at]]
    for hit in side.hits:
        if hit < 0:
            break
        for locus in range(len(sets)):
            found[locus, panel.haplotypes[hit, locus]] += panel.weights[hit, population]


@kernel
def _list_side(panel: Panel, choices: Choices, sets: IntArray, population: int, least: float, side: _Side) -> int:
    """The fitting haplotypes of at least this frequency: the table's, then the chain's, which may be the same again."""
    offsets, members, loci, count = choices.member_offsets, choices.members, len(sets), 0
    for hit in side.hits:
        if hit < 0:
            break
        if panel.weights[hit, population] >= least:
            side.digests[count], side.frequencies[count] = panel.digests[hit], panel.weights[hit, population]
            for locus in range(loci):
                side.haplotypes[count, locus] = panel.haplotypes[hit, locus]
            count += 1
    places, so_far, locus = np.empty(loci, np.int64), np.empty(loci + 1), 0
    places[0], so_far[0] = offsets[sets[0]] - 1, panel.novelty[population]
    while locus >= 0:
        places[locus] += 1
        if places[locus] == offsets[sets[locus] + 1]:
            locus -= 1
            continue
        allele = members[places[locus]]
        so_far[locus + 1] = so_far[locus] * panel.links[locus, members[places[locus - 1]] if locus else 0, allele]
        if so_far[locus + 1] * side.ahead[locus, allele] < least:
            continue
        if locus + 1 < loci:
            locus += 1
            places[locus] = offsets[sets[locus]] - 1
            continue
        side.digests[count], side.frequencies[count] = 0, so_far[loci]
        for at in range(loci):
            side.haplotypes[count, at] = members[places[at]]
            side.digests[count] += panel.keys[at, members[places[at]]]
        count += 1
    return count
