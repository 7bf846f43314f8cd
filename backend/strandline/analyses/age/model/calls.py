"""Methylated and unmethylated reads at each site, and which sites are neighbours."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.positions import Keys

BLOCK_GAP = 150
"""CpGs this close often lie on one read and move together."""
_POOL_ROWS = 2_000_000
_MIXED_SHARE, _FEWEST_MIXED = 0.1, 20
"""The reads of one cell disagree at under 1% of its sites, and those of a bulk sample at a great many."""


class Calls(NamedTuple):
    """Covered CpG cytosines. A file of levels gives each site one read, split between the two counts."""

    keys: Keys
    methylated: FloatArray
    unmethylated: FloatArray

    def where(self, rows: BoolArray | IntArray) -> "Calls":
        return Calls(self.keys[rows], self.methylated[rows], self.unmethylated[rows])


NO_CALLS = Calls(np.empty(0, dtype=np.int64), np.empty(0), np.empty(0))


def pooled(blocks: Iterable[Calls]) -> Calls:
    """One sorted row per site, with the counts of repeated rows added up. Memory follows the distinct sites."""
    held, waiting = [NO_CALLS], 0
    for block in blocks:
        held.append(block)
        waiting += len(block.keys)
        if waiting > max(_POOL_ROWS, len(held[0].keys)):
            held, waiting = [_summed(held)], 0
    return _summed(held)


def _summed(blocks: list[Calls]) -> Calls:
    calls = Calls(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))
    calls = calls.where(np.argsort(calls.keys, kind="stable"))
    is_first = np.ones(len(calls.keys), dtype=bool)
    is_first[1:] = calls.keys[1:] != calls.keys[:-1]
    if is_first.all():
        return calls
    starts = np.flatnonzero(is_first)
    return Calls(calls.keys[starts], *(np.add.reduceat(counts, starts) for counts in calls[1:]))


def holds_many_cells(reads: Calls) -> bool:
    mixed = np.count_nonzero((reads.methylated > 0) & (reads.unmethylated > 0))
    return bool(mixed >= max(_FEWEST_MIXED, _MIXED_SHARE * len(reads.keys)))


def one_read_each(reads: Calls) -> Calls:
    """A read drawn at each site is methylated as often as the level says. A majority is nearer 0 or 1 than that."""
    levels = reads.methylated / (reads.methylated + reads.unmethylated)
    # Seeded by the sample, so that its age depends on no other, and samples with the same sites get other draws.
    rng = np.random.default_rng([len(levels), round(levels.sum())])
    drawn = (rng.random(len(levels)) < levels).astype(np.float64)
    return Calls(reads.keys, drawn, 1 - drawn)


def block_edges(keys: IntArray) -> IntArray:
    """Where each block of neighbours starts among sorted `keys`, and where the last one ends."""
    return np.concatenate([[0], np.flatnonzero(np.diff(keys) > BLOCK_GAP) + 1, [len(keys)]])


def design_effect(scores: FloatArray, keys: IntArray) -> float:
    """How many times more the sum of the sites' `scores` varies than if neighbours were independent; at least 1."""
    if not (independent := scores @ scores):
        return 1.0
    of_blocks = np.add.reduceat(scores, block_edges(keys)[:-1])
    return max(1.0, float(of_blocks @ of_blocks / independent))
