"""A study as the callers see it: conditions of enriched and control libraries on one axis."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Coverage, Starts
from strandline.analyses.tss.model.units import Signal
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.ranges import ranges

NEAR = 3
"""Positions this close on one strand are one site."""


@dataclass(frozen=True)
class Library:
    replicate: str
    signal: Signal
    unit: float
    coverage: Coverage
    """In reads."""
    starts: Starts

    @classmethod
    def of(cls, axis: Axis, replicate: str, signal: Signal, unit: float, coverage: Coverage) -> "Library":
        """The starts are the values of a track of 5′ ends, and the rises of any other."""
        # Half a read, as multi-mappers give, must round the same way whatever the track was scaled by.
        reads = np.floor((coverage.value if signal == "ends" else coverage.steps) + np.float32(0.505))
        rows = np.flatnonzero(reads > 0)
        at, count = coverage.at[rows], reads[rows].astype(np.int64)
        if signal == "ends":
            widths = coverage.widths[rows]
            starts = Starts(ranges(at, widths).astype(np.int32), np.repeat(count, widths))
        else:
            # Reads that cross an origin seem to start at the first base.
            replicons = np.arange(2 * len(axis.names))
            first, last = axis.strand_ends(replicons // 2, replicons % 2 == 1)
            real = ~np.isin(at, first[coverage[last] > 0])
            starts = Starts(at[real], count[real])
        return cls(replicate, signal, unit, coverage, starts)

    def mirrored(self, axis: Axis) -> "Library":
        """As if its forward and reverse tracks had been given the other way round."""
        return Library.of(axis, self.replicate, self.signal, self.unit, self.coverage.mirrored(axis))


@dataclass(frozen=True)
class Condition:
    name: str
    enriched: list[Library]
    controls: list[Library]
    left_out: IntArray = field(default_factory=lambda: np.zeros((2, 0), np.int64))
    """Shape (2, stretches): the first and last places of those that no measure of the whole library counts."""

    @property
    def libraries(self) -> list[Library]:
        return [*self.enriched, *self.controls]

    @cached_property
    def starts(self) -> Starts:
        return Starts.total([library.starts for library in self.enriched])

    @cached_property
    def control_starts(self) -> Starts:
        return Starts.total([library.starts for library in self.controls])

    @cached_property
    def all_starts(self) -> Starts:
        return Starts.total([self.starts, self.control_starts])

    def is_counted(self, at: IntArray) -> BoolArray:
        """Whether each of the sorted places lies outside the stretches that are `left_out`."""
        first, after = (np.searchsorted(at, edges.astype(at.dtype)) for edges in self.left_out + np.array([[0], [1]]))
        inside = np.cumsum(np.bincount(first, minlength=len(at) + 1) - np.bincount(after, minlength=len(at) + 1))
        return np.asarray(inside[:-1] == 0)

    def depth(self, starts: Starts) -> int:
        """The reads that are counted; all of them, if there are no others."""
        return int(starts.count @ self.is_counted(starts.at)) or starts.reads

    @cached_property
    def depth_ratio(self) -> float | None:
        """Enriched reads for each control read; None without a control."""
        return self.depth(self.starts) / self.depth(self.control_starts) if self.control_starts.reads else None

    def control_of(self, library: Library) -> Library | None:
        """The control of the same replicate or, failing that, the next in turn."""
        same = [control for control in self.controls if control.replicate == library.replicate]
        turn = [other is library for other in self.enriched].index(True)
        return same[0] if same else self.controls[turn % len(self.controls)] if self.controls else None


@dataclass(frozen=True)
class StartSiteStudy:
    axis: Axis
    conditions: list[Condition]
    sequences: dict[str, bytes]
    """Empty without a genome."""

    @cached_property
    def encoded(self) -> tuple[IntArray, IntArray]:
        return self.axis.encode(self.sequences)

    def expressed(self, at: IntArray) -> BoolArray:
        """Whether some condition has two reads that start together near each place; if not, nothing could call it."""
        found = np.zeros(len(at), bool)
        for condition in self.conditions:
            starts = condition.starts
            found |= starts.around(self.axis, at, (-NEAR, NEAR), weights=(starts.count >= 2).astype(float))[0] > 0
        return found
