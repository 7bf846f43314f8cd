"""What each row allows, laid out for compiled code: allele pairs at each locus, and known phase."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.numbering import Integer, number_rows, offsets_of, totals
from strandline.analyses.haplotypes.model.typings import ANY, Typings
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.kernels import kernel


class Allowed(NamedTuple):
    """The observations of all loci, numbered through."""

    observed: IntArray
    offsets: IntArray
    pairs: IntArray
    untyped: BoolArray
    """For each observation, whether it allows every pair."""


class Phases(NamedTuple):
    """Row i has the blocks ``blocks[i]`` to ``blocks[i + 1]``; a block's loci and options are found likewise."""

    blocks: IntArray
    locus_offsets: IntArray
    loci: IntArray
    option_offsets: IntArray
    options: IntArray


def allowed_pairs(typings: Typings) -> Allowed:
    sizes = [np.diff(locus.offsets) for locus in typings.loci]
    firsts = offsets_of(np.array([len(size) for size in sizes]))[:-1]
    untyped = [np.arange(len(size)) == locus.untyped for size, locus in zip(sizes, typings.loci, strict=True)]
    return Allowed(
        np.ascontiguousarray(typings.observed + firsts.astype(np.int32), np.int32),
        offsets_of(np.concatenate(sizes)),
        np.ascontiguousarray(np.concatenate([locus.pairs for locus in typings.loci]), np.int32),
        np.concatenate(untyped),
    )


def known_phases(typings: Typings) -> Phases:
    counts = np.zeros(len(typings.weights), np.int64)
    counts[list(typings.known_phase)] = [len(blocks) for blocks in typings.known_phase.values()]
    blocks = [block for row in sorted(typings.known_phase) for block in typings.known_phase[row]]
    nothing = np.empty(0, np.int32)
    return Phases(
        offsets_of(counts),
        offsets_of(np.array([block.loci.size for block in blocks], np.int64)),
        np.concatenate([nothing, *(block.loci for block in blocks)], dtype=np.int32),
        offsets_of(np.array([block.options.size for block in blocks], np.int64)),
        np.concatenate([nothing, *(block.options.ravel() for block in blocks)], dtype=np.int32),
    )


def distinct_rows(typings: Typings) -> tuple[Typings, IntArray]:
    """One row for each distinct typing, weighted by the people who have it, and each old row's new number."""
    keys = typings.observed
    if typings.known_phase:
        kinds: dict[tuple[tuple[bytes, bytes], ...], int] = {}
        kind = np.zeros(len(keys), keys.dtype)
        for row, blocks in typings.known_phase.items():
            spelling = tuple((block.loci.tobytes(), block.options.tobytes()) for block in blocks)
            kind[row] = kinds.setdefault(spelling, len(kinds) + 1)
        keys = np.column_stack([keys, kind])
    numbers, firsts = number_rows(keys)
    return replace(typings.of_rows(firsts), weights=totals(numbers, typings.weights)), numbers


@kernel
def partner(offsets: IntArray, pairs: IntArray, observation: Integer, allele: Integer, wish: Integer) -> Integer:
    """An allele that the observation allows opposite `allele`: `wish` if it can be; -1 if there is none."""
    found = -1
    for pair in range(offsets[observation], offsets[observation + 1]):
        if pairs[pair, 0] == allele or pairs[pair, 1] == allele:
            other = pairs[pair, 0] + pairs[pair, 1] - allele
            if other == wish:
                return wish
            if found < 0:
                found = other
    return found


@kernel
def _nearest_option(phases: Phases, block: int, first: IntArray, second: IntArray) -> tuple[int, int, int]:
    """The fewest alleles by which a pair, or its beginning, misses an option, and where that option's sides start."""
    start = phases.locus_offsets[block]
    size = phases.locus_offsets[block + 1] - start
    nearest = (2 * size + 1, start, start)
    for option in range(phases.option_offsets[block], phases.option_offsets[block + 1], 2 * size):
        for side in range(2):
            one, other, misses = option + side * size, option + (1 - side) * size, 0
            for place in range(size):
                locus = phases.loci[start + place]
                if locus >= len(first):
                    break
                misses += phases.options[one + place] != ANY and phases.options[one + place] != first[locus]
                misses += phases.options[other + place] != ANY and phases.options[other + place] != second[locus]
            if misses < nearest[0]:
                nearest = (misses, one, other)
    return nearest


@kernel
def obeys(phases: Phases, row: Integer, first: IntArray, second: IntArray) -> bool:
    """Whether two haplotypes, which may stop short of the last locus, agree with a row's known phase."""
    misses = 0
    for block in range(phases.blocks[row], phases.blocks[row + 1]):
        misses += _nearest_option(phases, block, first, second)[0]
    return misses == 0


@kernel
def mark_obedient(phases: Phases, rows: IntArray, haplotypes: IntArray, pairs: IntArray, marked: BoolArray) -> None:
    for pair in range(len(rows)):
        marked[pair] = obeys(phases, np.int64(rows[pair]), haplotypes[pairs[pair, 0]], haplotypes[pairs[pair, 1]])


@kernel
def conform(allowed: Allowed, phases: Phases, rows: IntArray, alleles: IntArray) -> None:
    """Change pairs of shape (pairs, 2, loci) as little as it takes to give each its row's known phase."""
    for pair in range(len(rows)):
        row, first, second = rows[pair], alleles[pair, 0], alleles[pair, 1]
        for block in range(phases.blocks[row], phases.blocks[row + 1]):
            _, one, other = _nearest_option(phases, block, first, second)
            start = phases.locus_offsets[block]
            for place in range(phases.locus_offsets[block + 1] - start):
                locus = phases.loci[start + place]
                observation = np.int64(allowed.observed[row, locus])
                a, b = np.int64(phases.options[one + place]), np.int64(phases.options[other + place])
                known = max(a, b)
                if known == ANY:
                    continue
                wish = np.int64(second[locus] if first[locus] == known else first[locus])
                free = partner(allowed.offsets, allowed.pairs, observation, known, wish)
                first[locus], second[locus] = free if a == ANY else a, free if b == ANY else b
