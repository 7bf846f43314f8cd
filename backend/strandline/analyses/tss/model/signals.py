"""Coverage and read starts along the axis. Only changes are kept, so memory follows the reads and not the genome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from strandline.analyses.tss.model.axis import Axis
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

_BEYOND = 2**31 - 1


def _index(known: IntArray, at: IntArray) -> IntArray:
    """How many of the sorted `known` are at most each of `at`. Matching types spare numpy a copy of `known`."""
    return np.searchsorted(known, at.astype(known.dtype, copy=False), side="right")


def _first_of_each(ordered: IntArray) -> IntArray:
    return np.flatnonzero(np.diff(ordered, prepend=-1))


@dataclass(frozen=True)
class Coverage:
    """`value[i]` holds from `at[i]` up to `at[i + 1]`. The first and last values are 0."""

    at: IntArray
    value: FloatArray

    @classmethod
    def of_runs(cls, start: IntArray, end: IntArray, value: FloatArray) -> "Coverage":
        """From sorted stretches that do not overlap."""
        start, end = (np.require(edge, np.int32, ["C", "W"]) for edge in (start, end))
        at, level = np.empty(2 * len(start) + 1, np.int32), np.empty(2 * len(start) + 1, np.float32)
        count = _changes(start, end, np.require(value, np.float32, ["C", "W"]), at, level)
        return cls(at[:count], level[:count])

    @classmethod
    def total(cls, parts: Sequence["Coverage"]) -> "Coverage":
        if len(parts) == 1:
            return parts[0]
        at = np.concatenate([piece for part in parts for piece in (part.at, [_BEYOND])], dtype=np.int32)
        value = np.concatenate([piece for part in parts for piece in (part.value, [0])], dtype=np.float32)
        first = np.cumsum([0, *(len(part.at) + 1 for part in parts[:-1])])
        places, sums = np.empty_like(at), np.empty_like(value)
        count = _add_up(at, value, first, places, sums)
        return cls(places[:count], sums[:count])

    def __getitem__(self, at: IntArray) -> FloatArray:
        return self.value[_index(self.at, at) - 1]

    @property
    def widths(self) -> IntArray:
        return np.diff(self.at, append=self.at[-1])

    @property
    def steps(self) -> FloatArray:
        """The change at each of `at`."""
        return np.diff(self.value, prepend=np.float32(0))

    def mirrored(self, axis: Axis) -> "Coverage":
        """With the forward and the reverse strand exchanged."""
        rows = np.flatnonzero(self.value > 0)[::-1]
        return Coverage.of_runs(axis.size - self.at[rows + 1], axis.size - self.at[rows], self.value[rows])

    def dense(self, start: int, stop: int) -> FloatArray:
        low, high = _index(self.at, np.array([max(start, 0), stop - 1]))
        edges = np.r_[start, self.at[low:high], stop]
        return np.repeat(self.value[low - 1 : high], np.diff(edges))

    def by_replicon(self, axis: Axis, *, reverse: bool) -> Iterator[tuple[IntArray, IntArray, FloatArray]]:
        """For each replicon, the 0-based starts, ends and values of one strand's covered stretches."""
        rows = np.flatnonzero((self.value > 0) & ((self.at >= axis.size // 2) == reverse))
        start, end, value = self.at[rows], self.at[rows + 1], self.value[rows]
        if reverse:
            start, end, value = axis.size - end[::-1], axis.size - start[::-1], value[::-1]
        edges = np.searchsorted(start, axis.offsets.astype(start.dtype))
        for offset, low, high in zip(axis.offsets.tolist(), edges, edges[1:], strict=False):
            yield start[low:high] - offset, end[low:high] - offset, value[low:high]


@kernel
def _changes(start: IntArray, end: IntArray, value: FloatArray, at: IntArray, level: FloatArray) -> int:
    """A stretch that begins where the last one ended takes the place of its return to 0."""
    last = at[0] = level[0] = 0
    for run in range(len(start)):
        last += start[run] != at[last]
        at[last], level[last] = start[run], value[run]
        last += 1
        at[last], level[last] = end[run], 0
    return last + 1


@kernel
def _add_up(at: IntArray, value: FloatArray, following: IntArray, places: IntArray, sums: FloatArray) -> int:
    """Merge tracks that lie end to end, each from its row in `following` to a row at `_BEYOND`.

    Every track starts at 0, so the row before its following one always holds its present value.
    """
    count, place = 0, 0
    while place < _BEYOND:
        total, next_place = 0.0, _BEYOND
        for track in range(len(following)):
            row = following[track] = following[track] + (at[following[track]] == place)
            total, next_place = total + value[row - 1], min(next_place, at[row])
        places[count], sums[count] = place, total
        count, place = count + 1, next_place
    return count


def value_at_rank(values: FloatArray, weights: IntArray, rank: int) -> float:
    """What sorting every base's value would put at index `rank`."""
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), rank, side="right")]])


@dataclass(frozen=True)
class Starts:
    """How many reads start at each of the sorted `at`."""

    at: IntArray
    count: IntArray

    @classmethod
    def total(cls, parts: Sequence["Starts"]) -> "Starts":
        if len(parts) == 1:
            return parts[0]
        at = np.concatenate([np.zeros(0, np.int32), *(part.at for part in parts)])
        count = np.concatenate([np.zeros(0, np.int64), *(part.count for part in parts)])
        order = np.argsort(at, kind="stable")
        first = _first_of_each(at[order])
        return cls(at[order[first]], np.add.reduceat(count[order], first))

    @cached_property
    def reads(self) -> int:
        return int(self.count.sum())

    def around(
        self, axis: Axis, at: IntArray, *windows: tuple[int, int], weights: FloatArray | None = None
    ) -> list[FloatArray]:
        """For each window of offsets (both ends included), the starts in it; or the sum of their `weights`.

        On a circle, a window goes on across the origin.
        """
        running: FloatArray = np.r_[0, np.cumsum(self.count if weights is None else weights)]

        def upto(places: IntArray) -> FloatArray:
            return running[_index(self.at, places)]

        edges = {edge: upto(at + edge) for low, high in windows for edge in (low - 1, high)}
        sums: list[FloatArray] = [edges[high] - edges[low - 1] for low, high in windows]
        rows, first, last = axis.near_origin(at, int(np.abs(windows).max()))
        for total, (low, high) in zip(sums, windows, strict=True):
            for turned in (at[rows] + (last - first + 1), at[rows] - (last - first + 1)):
                before, end = ((turned + edge).clip(first - 1, last) for edge in (low - 1, high))
                total[rows] += upto(end) - upto(before)
        return sums

    def __getitem__(self, at: IntArray) -> IntArray:
        if not len(self.at):
            return np.zeros(len(at), np.int64)
        row = _index(self.at, at) - 1
        return np.where(self.at[row] == at, self.count[row], 0)
