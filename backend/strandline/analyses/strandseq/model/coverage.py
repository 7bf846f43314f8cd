"""The reads that the model sees: the cells that passed, in the bins that are not masked."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.masks import KnownBins
from strandline.analyses.strandseq.model.satellites import CENTROMERE_REACH
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans
from strandline.contract.ranges import ranges

_CELLS_AT_ONCE = 16
NORMAL_MAD = 1.4826
"""The standard deviation of normal noise, in median absolute deviations."""
ARMS = np.array(["p", "q", "whole"], dtype=object)
MOST_OF_A_CHROMOSOME = 0.9
_NEAR_AN_END = 500_000


def some_cells(cells: int) -> list[slice]:
    """Chunks for the run's threads, each small enough for the processor's cache."""
    return spans(cells, _CELLS_AT_ONCE)


def in_bins(reads: FloatArray, kept: IntArray) -> FloatArray:
    """`reads[:, kept]`, row by row in memory."""
    taken = np.empty((len(reads), len(kept)), reads.dtype)
    list(map_chunks(lambda span: reads[span].take(kept, axis=1, out=taken[span], mode="clip"), some_cells(len(reads))))
    return taken


class Runs(NamedTuple):
    """Each cell's runs of one value, in order. None crosses from one stretch to the next."""

    cell: IntArray
    first: IntArray
    after: IntArray
    value: IntArray
    stretch: IntArray

    def take(self, kept: IntArray | BoolArray) -> "Runs":
        return Runs(*(column[kept] for column in self))

    @property
    def continues(self) -> IntArray:
        """The runs that follow another of the same cell and stretch."""
        return np.flatnonzero((np.diff(self.cell) == 0) & (np.diff(self.stretch) == 0)) + 1

    @property
    def inner(self) -> IntArray:
        """The runs that reach neither end of their stretch."""
        later = self.continues
        found: IntArray = later[:-1][np.diff(later) == 1]
        return found


@dataclass(frozen=True)
class Coverage:
    """A stretch is a chromosome or, in a sample that is not diploid, a part of one with the same copies throughout."""

    bins: Bins
    index: IntArray
    """Where each of these bins is among all bins."""
    bin_size: int
    watson: FloatArray
    crick: FloatArray
    background: FloatArray
    """For each cell, roughly the share of its reads on the wrong strand."""
    exposure: FloatArray
    stretch: IntArray
    """For each bin, a number that rises with each stretch."""
    copies: IntArray
    """For each bin, the copies that a normal cell has."""
    known: KnownBins
    """Of all bins."""

    @cached_property
    def edges(self) -> IntArray:
        """Stretch s has the bins from `edges[s]` up to `edges[s + 1]`."""
        return np.append(np.flatnonzero(np.diff(self.stretch, prepend=-1)), len(self.stretch))

    @cached_property
    def ploidy(self) -> IntArray:
        return self.copies[self.edges[:-1]].astype(np.int64)

    @cached_property
    def whole(self) -> BoolArray:
        """Whether each stretch is all, or nearly all, that is used of its chromosome."""
        used = np.bincount(self.bins.chromosome)[self.bins.chromosome[self.edges[:-1]]]
        return np.asarray(np.diff(self.edges) >= MOST_OF_A_CHROMOSOME * used)

    @cached_property
    def arm(self) -> IntArray:
        """Each bin's place in `ARMS`; the last stands for a chromosome whose centromere is unknown."""
        centromere = self.known.centromeres[self.bins.chromosome]
        return np.where(centromere < 0, 2, self.bins.start >= centromere)

    @cached_property
    def gap_before(self) -> IntArray:
        """The masked bases between each bin and the one before it in its stretch."""
        gap = np.append(0, self.bins.start[1:] - self.bins.end[:-1])[: len(self.bins)]
        gap[self.edges[:-1]] = 0
        return gap

    @cached_property
    def after_centromere(self) -> BoolArray:
        """Whether the masked gap before each bin is the centromere's."""
        centromere = self.known.centromeres[self.bins.chromosome]
        distance = np.maximum(self.bins.start - self.gap_before - centromere, centromere - self.bins.start)
        return np.asarray((centromere >= 0) & (self.gap_before > 0) & (distance <= CENTROMERE_REACH))

    @property
    def end_bins(self) -> IntArray:
        """For each stretch, the bins at either end where a strand state may be false: at most a tenth of it.

        Repeats beside a telomere gather reads from other chromosomes, and a change of copies is placed only roughly.
        """
        return np.asarray(np.minimum(_NEAR_AN_END // self.bin_size, np.diff(self.edges) // 10))

    @cached_property
    def near_an_end(self) -> BoolArray:
        """For the start of each bin, and for the last one's end, whether at most `end_bins` lie beyond it."""
        near = np.zeros(len(self.bins) + 1, dtype=bool)
        for first in (self.edges[:-1], self.edges[1:] - self.end_bins):
            near[ranges(first, self.end_bins + 1)] = True
        return near

    def mostly_whitelisted(self, first: int, after: int) -> bool:
        return bool(self.known.whitelisted[self.index[first:after]].mean() >= 0.5)

    def take(self, kept: IntArray) -> "Coverage":
        watson, crick = in_bins(self.watson, kept), in_bins(self.crick, kept)
        per_bin = self.exposure[kept], self.stretch[kept], self.copies[kept], self.known
        return Coverage(self.bins.take(kept), self.index[kept], self.bin_size, watson, crick, self.background, *per_bin)

    def of_cells(self, kept: BoolArray) -> "Coverage":
        return replace(self, watson=self.watson[kept], crick=self.crick[kept], background=self.background[kept])

    def windows(self, size: int) -> tuple[IntArray, FloatArray]:
        """Each window's first bin, and its exposure as a share of a whole window's."""
        first = self.bins.windows(size)
        return first, np.add.reduceat(self.exposure, first) / max(1, size / self.bin_size)

    def strand_sums(self, first: IntArray) -> tuple[FloatArray, FloatArray]:
        watson, crick = map_chunks(
            lambda reads: np.add.reduceat(reads, first, axis=1).astype(float), (self.watson, self.crick)
        )
        return watson, crick

    def filled_windows(self, size: int) -> tuple[Bins, FloatArray, FloatArray, FloatArray]:
        """The windows that are half filled, or else the fullest; how far they are; their Watson and Crick reads."""
        first, filled = self.windows(size)
        kept = np.flatnonzero(filled >= min(0.5, filled.max()))
        watson, crick = (sums[:, kept] for sums in self.strand_sums(first))
        return self.bins.merged(first).take(kept), filled[kept], watson, crick

    def runs(self, values: IntArray, cuts: tuple[IntArray, IntArray] | None = None) -> Runs:
        """The runs in `values` (cells, bins). A run also begins at each (cell, bin) of `cuts`."""

        def beginnings(span: slice) -> IntArray:
            begins = np.ones(values[span].shape, dtype=bool)
            np.not_equal(values[span, 1:], values[span, :-1], out=begins[:, 1:])
            begins[:, self.edges[:-1]] = True
            return np.flatnonzero(begins) + int(span.start * values.shape[1])

        flat = np.concatenate(list(map_chunks(beginnings, some_cells(len(values)))))
        if cuts:
            flat = np.union1d(flat, cuts[0] * values.shape[1] + cuts[1])
        cell, first = np.divmod(flat, max(1, values.shape[1]))
        after = first + np.diff(flat, append=values.size)
        stretch = np.searchsorted(self.edges, first, side="right") - 1
        return Runs(cell, first, after, values[cell, first].astype(np.int64), stretch)
