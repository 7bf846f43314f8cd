"""The reads of all a sample's cells, turned so that they add up (Sanders et al. 2016; Hanlon et al. 2021).

The first composite has the reads of WW and CC segments, with the WW ones flipped, so a Watson read there is
inverted or stray. The second has those of phased WC segments, flipped so that haplotype 1 is Crick.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.breakpoints import StrandedReads
from strandline.analyses.strandseq.model.events import CLEAR
from strandline.analyses.strandseq.model.exchanges import carried
from strandline.analyses.strandseq.model.masks import Mask
from strandline.analyses.strandseq.model.paths import best_path
from strandline.analyses.strandseq.model.sample import Sample
from strandline.contract.arrays import IntArray
from strandline.genome.intervals import touches
from strandline.genome.positions import pack, position_of, sequence_of

FIRST, SECOND, UNPHASED = range(3)
UNUSED = -1
_AROUND_A_SWITCH = 500_000
_FALSE_PER_GENOME = 0.01
_SAME_INVERSION = 1 / 3
_LEFT_OUT = (Mask.EXCLUDED, Mask.ABSENT_CHROMOSOME, Mask.ACROCENTRIC_ARM, Mask.PSEUDOAUTOSOMAL, Mask.MANY_COPIES)
# A role is twice the composite, plus 1 if the reads are flipped.
_ROLES = np.full(len(st.STATE_NAMES), 2 * UNUSED, dtype=np.int8)
_ROLES[[st.CC, st.C, st.WW, st.W]] = 2 * FIRST + np.array([0, 0, 1, 1])
_ROLES[[st.CW, st.WC, st.UNPHASED]] = 2 * SECOND, 2 * SECOND + 1, 2 * UNPHASED


def nearest_modelled(sample: Sample) -> IntArray:
    """For each of all bins, the modelled bin before it on its chromosome, or else the first; -1 if there is none."""
    bins, modelled = sample.checked.counts.bins, sample.genome.coverage
    before = np.searchsorted(modelled.index, np.arange(len(bins)), side="right") - 1
    first, after = modelled.bins.offsets[bins.chromosome], modelled.bins.offsets[bins.chromosome + 1]
    return np.where(after > first, np.maximum(before, first), -1)


def roles_of(sample: Sample) -> IntArray:
    """Shape (cells, all bins): what becomes of each cell's reads; negative where they are left out.

    Inversions lie among the repeats that a track masks, so those bins take the state of their neighbours.
    """
    bins, ground, nearest = sample.checked.counts.bins, sample.strands.ground, nearest_modelled(sample)
    somatic = [event for event in sample.events if event.subclonal >= CLEAR and event.fraction < 0.5]
    roles = np.where(carried(somatic, ground.shape), 2 * UNUSED, _ROLES[ground])[:, nearest].astype(np.int8)
    roles[:, (nearest < 0) | np.isin(sample.mask, _LEFT_OUT)] = 2 * UNUSED
    switches = sample.strands.switches
    start, end = switches["start"].to_numpy() - _AROUND_A_SWITCH, switches["end"].to_numpy() + _AROUND_A_SWITCH
    for cell, first, after in zip(
        switches["cell"], *bins.overlapping(bins.numbers(switches["chrom"]), start, end), strict=True
    ):
        roles[cell, first:after] = 2 * UNUSED
    return roles


def turned(reads: StrandedReads, role: IntArray) -> list[StrandedReads]:
    """A cell's part of the first composite, of the second, and its unphased WC reads. `role` is each read's."""
    flipped = StrandedReads(reads.places, reads.watson ^ (role & 1).astype(bool))
    return [flipped.where(role >> 1 == composite) for composite in (FIRST, SECOND, UNPHASED)]


def pooled(parts: list[StrandedReads]) -> StrandedReads:
    keys = np.concatenate([part.places << 1 | part.watson for part in parts])
    keys.sort()
    return StrandedReads(keys >> 1, (keys & 1).astype(bool))


def count_between(reads: StrandedReads, starts: IntArray, ends: IntArray) -> IntArray:
    """Shape (intervals, 2): the Watson and the Crick reads that start in each."""
    first, after = np.searchsorted(reads.places, starts), np.searchsorted(reads.places, ends)
    running = np.append(0, reads.watson.cumsum())
    watson = running[after] - running[first]
    return np.column_stack([watson, after - first - watson])


def inverted_runs(first: StrandedReads, background: float) -> Iterator[tuple[int, int, int]]:
    """(chromosome, start, end) of each run of the first composite in which half or all of the reads are Watson."""
    shares = np.array([background, 0.5, 1 - background])
    scores = np.log([1 - shares, shares])
    # A run of stray reads scores more than x about once in exp(x) reads, and pays for two switches.
    cost = float(np.log(max(len(first.places), 1) / _FALSE_PER_GENOME)) / 2
    chromosome = sequence_of(first.places)
    for low, high in pairwise([*np.flatnonzero(np.diff(chromosome, prepend=-1)), len(chromosome)]):
        path, position = np.empty(high - low, np.int8), position_of(first.places[low:high])
        best_path(first.watson[low:high].astype(np.int64), scores, cost, path)
        for begins, ends in pairwise([*np.flatnonzero(np.diff(path, prepend=-1)), len(path)]):
            if path[begins]:
                yield int(chromosome[low]), int(position[begins]), int(position[ends - 1]) + 1


def merged(found: pd.DataFrame) -> pd.DataFrame:
    """One row of `chromosome start end`, with the median ends, for runs that cover a third of each other."""
    groups: list[list[tuple[int, int, int]]] = []
    still_open: list[list[tuple[int, int, int]]] = []
    for chromosome, start, end in sorted(found[["chromosome", "start", "end"]].itertuples(index=False, name=None)):
        still_open = [group for group in still_open if group[0][0] == chromosome and group[0][2] > start]
        alike = (
            g for g in still_open if min(g[0][2], end) - start > _SAME_INVERSION * max(g[0][2] - g[0][1], end - start)
        )
        if group := next(alike, None):
            group.append((chromosome, start, end))
        else:
            groups.append([(chromosome, start, end)])
            still_open.append(groups[-1])
    middles = np.array([np.median(group, axis=0) for group in groups], dtype=np.int64).reshape(-1, 3)
    return pd.DataFrame(middles, columns=["chromosome", "start", "end"])


def not_among(found: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """The rows whose middle lies in no given interval."""
    middles = pack(found["chromosome"].to_numpy(), (found["start"] + found["end"]).to_numpy() // 2)
    starts, ends = (pack(given["chromosome"].to_numpy(), given[side].to_numpy()) for side in ("start", "end"))
    return found[~touches(middles, middles, starts, ends)]
