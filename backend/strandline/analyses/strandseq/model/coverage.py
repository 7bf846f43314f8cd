"""The reads that the model sees: the cells that passed, in the bins that are not masked."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

_CELLS_AT_ONCE = 16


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

    @property
    def continues(self) -> IntArray:
        """The runs that follow another of the same cell and stretch."""
        return np.flatnonzero((np.diff(self.cell) == 0) & (np.diff(self.stretch) == 0)) + 1


@dataclass(frozen=True)
class Coverage:
    """A stretch is a chromosome or, in a sample that is not diploid, a two-copy part of one."""

    bins: Bins
    index: IntArray
    """Where each of these bins is among all bins."""
    bin_size: int
    watson: FloatArray
    crick: FloatArray
    exposure: FloatArray
    stretch: IntArray
    """For each bin, a number that rises with each stretch."""
    copies: IntArray
    """For each bin, the copies that a normal cell has: 2, or 1 on a male's X and Y."""

    @cached_property
    def edges(self) -> IntArray:
        """Stretch s has the bins from `edges[s]` up to `edges[s + 1]`."""
        return np.append(np.flatnonzero(np.diff(self.stretch, prepend=-1)), len(self.stretch))

    @cached_property
    def ploidy(self) -> IntArray:
        return self.copies[self.edges[:-1]].astype(np.int64)

    def take(self, kept: IntArray) -> "Coverage":
        watson, crick = in_bins(self.watson, kept), in_bins(self.crick, kept)
        per_bin = self.exposure[kept], self.stretch[kept], self.copies[kept]
        return Coverage(self.bins.take(kept), self.index[kept], self.bin_size, watson, crick, *per_bin)

    def windows(self, size: int) -> tuple[IntArray, FloatArray]:
        """Each window's first bin, and its exposure as a share of a whole window's."""
        first = self.bins.windows(size)
        return first, np.add.reduceat(self.exposure, first) / max(1, size / self.bin_size)

    def strand_sums(self, first: IntArray) -> tuple[FloatArray, FloatArray]:
        watson, crick = map_chunks(
            lambda reads: np.add.reduceat(reads, first, axis=1).astype(float), (self.watson, self.crick)
        )
        return watson, crick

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
