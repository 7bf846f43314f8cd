"""Many distributions of Psi laid end to end, without their missing values: what every method here takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.ranges import ranges


@dataclass(frozen=True)
class Distributions:
    psi: FloatArray
    starts: IntArray
    """Distribution `i` is `psi[starts[i]:starts[i + 1]]`."""
    cells: IntArray
    """Which cell each value came from, counted through the groups."""
    reads: FloatArray | None = None

    @classmethod
    def of(
        cls, psi: FloatArray, groups: Sequence[IntArray] | None = None, reads: FloatArray | None = None
    ) -> "Distributions":
        """One for each event and group, event after event, from matrices of shape (events, cells).

        A group lists its columns. NaN is an unmeasured cell.
        """
        groups = [np.arange(psi.shape[1])] if groups is None else groups
        columns, bounds = np.concatenate(groups).astype(np.int64), np.cumsum([0, *map(len, groups)])
        most = len(psi) * len(columns) + 1
        values, cells, depths = np.empty(most), np.empty(most, np.int32), np.empty(most, np.float32)
        starts = np.zeros(len(psi) * len(groups) + 1, np.int64)
        counts = np.empty((0, 0), np.float32) if reads is None else np.require(reads, np.float32, ["C", "W"])
        _gather(np.require(psi, np.float64, ["C", "W"]), counts, columns, bounds, values, depths, cells, starts)
        used = slice(starts[-1])
        return cls(values[used], starts, cells[used], None if reads is None else depths[used])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> IntArray:
        return np.diff(self.starts)

    def where(self, kept: BoolArray) -> "Distributions":
        if kept.all():
            return self
        return self._taken(np.repeat(kept, self.sizes), np.concatenate([[0], np.cumsum(self.sizes[kept])]))

    def merged(self, groups: int, unions: Sequence[IntArray]) -> "Distributions":
        """From `groups` distributions for each event, one for each union of them."""
        rows = (np.arange(0, len(self), groups)[:, None] + np.concatenate(unions)).ravel()
        ends = np.concatenate([[0], np.cumsum(self.sizes[rows])])
        values = ranges(self.starts[rows], self.sizes[rows])
        starts = ends[np.cumsum([0, *list(map(len, unions)) * (len(self) // groups)])]
        return self._taken(values, starts)

    def _taken(self, values: IntArray | BoolArray, starts: IntArray) -> "Distributions":
        reads = None if self.reads is None else self.reads[values]
        return Distributions(self.psi[values], starts, self.cells[values], reads)

    def sums(self, values: FloatArray | BoolArray) -> FloatArray:
        """Add up a quantity over each distribution. None may be empty."""
        return np.add.reduceat(values, self.starts[:-1], dtype=np.float64) if len(self) else np.zeros(0)

    def ordered(self, values: FloatArray) -> FloatArray:
        """A quantity, sorted within each distribution."""
        ordered = values.copy()
        # numpy's vectorised sort beats a compiled one by more than this loop costs.
        for start, stop in pairwise(self.starts.tolist()):
            ordered[start:stop].sort()
        return ordered

    def median_reads(self) -> FloatArray:
        assert self.reads is not None
        ordered, first = self.ordered(self.reads), self.starts[:-1]
        below, above = ordered[first + (self.sizes - 1) // 2], ordered[first + self.sizes // 2]
        return np.asarray(below + above, np.float64) / 2


@kernel
def _gather(
    psi: FloatArray,
    reads: FloatArray,
    columns: IntArray,
    bounds: IntArray,
    values: FloatArray,
    depths: FloatArray,
    cells: IntArray,
    starts: IntArray,
) -> None:
    at, groups = 0, len(bounds) - 1
    for event in range(len(psi)):
        for group in range(groups):
            for cell in range(bounds[group], bounds[group + 1]):
                value = psi[event, columns[cell]]
                values[at], cells[at] = value, cell
                if len(reads):
                    depths[at] = reads[event, columns[cell]]
                # Missing values come at random, so overwriting them is faster than a branch.
                at += value == value
            starts[event * groups + group + 1] = at
