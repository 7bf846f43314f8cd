"""A study as the callers see it: conditions of enriched and control libraries on one axis."""

from dataclasses import dataclass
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

    @cached_property
    def starts(self) -> Starts:
        track = self.coverage
        # Half a read, as multi-mappers give, must round the same way whatever the track was scaled by.
        reads = np.floor((track.value if self.signal == "ends" else track.steps) + np.float32(0.505))
        rows = np.flatnonzero(reads > 0)
        at, count = track.at[rows], reads[rows].astype(np.int64)
        if self.signal == "coverage":
            return Starts(at, count)
        widths = track.widths[rows]
        return Starts(ranges(at, widths).astype(np.int32), np.repeat(count, widths))


@dataclass(frozen=True)
class Condition:
    name: str
    enriched: list[Library]
    controls: list[Library]

    @cached_property
    def starts(self) -> Starts:
        return Starts.total([library.starts for library in self.enriched])

    @cached_property
    def control_starts(self) -> Starts:
        return Starts.total([library.starts for library in self.controls])

    @property
    def depth_ratio(self) -> float | None:
        """Enriched reads for each control read; None without a control."""
        return self.starts.reads / self.control_starts.reads if self.control_starts.reads else None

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
            found |= starts.around(at, (-NEAR, NEAR), weights=(starts.count >= 2).astype(float))[0] > 0
        return found
