"""Both strands of every replicon on one axis that runs from 5′ to 3′, so that one code path serves all.

The forward strands come first and their mirror image, the reverse strands, after them. Empty gaps, wider
than any window that a caller looks through, keep the replicons from touching.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from strandline.contract.arrays import BoolArray, IntArray

GAP = 320
UNKNOWN_BASE = 4
FOLDS = 5
_FOLD_BASES = 10_000
_WRAPPED = 60

BASE_CODES = np.full(256, UNKNOWN_BASE, np.uint8)
BASE_CODES[list(b"ACGT")] = range(4)
_COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN_BASE], np.uint8)


@dataclass(frozen=True)
class Axis:
    names: list[str]
    lengths: IntArray
    circles: frozenset[str] = frozenset()
    """The replicons that are known to be circular."""

    @cached_property
    def offsets(self) -> IntArray:
        """Where each replicon's forward strand begins, and where the reverse strands begin."""
        return np.cumsum(np.append(0, self.lengths) + GAP, dtype=np.int64)

    @property
    def size(self) -> int:
        return 2 * int(self.offsets[-1])

    @property
    def bases(self) -> int:
        """Real positions on both strands."""
        return 2 * int(self.lengths.sum())

    def place(self, replicon: IntArray, position: IntArray, reverse: BoolArray | bool) -> IntArray:
        """The axis index of 1-based positions."""
        forward = self.offsets[replicon] + position - 1
        return np.where(reverse, self.size - 1 - forward, forward)

    def unstranded(self, at: IntArray) -> IntArray:
        """An index that orders sites by replicon and coordinate, whatever their strand."""
        return np.minimum(at, self.size - 1 - at)

    def locate(self, at: IntArray) -> tuple[IntArray, IntArray, BoolArray]:
        """The replicon, 1-based position and whether the strand is the reverse one."""
        forward = self.unstranded(at)
        replicon = np.searchsorted(self.offsets, forward, side="right") - 1
        return replicon, forward - self.offsets[replicon] + 1, forward != at

    def strand_ends(self, replicon: IntArray, reverse: BoolArray) -> tuple[IntArray, IntArray]:
        """The first and the last place of these strands."""
        first = self.place(replicon, np.where(reverse, self.lengths[replicon], 1), reverse)
        return first, first + self.lengths[replicon] - 1

    def near_origin(self, at: IntArray, reach: int) -> tuple[IntArray, IntArray, IntArray]:
        """The rows of `at` that lie within `reach` of a circle's origin, with the `strand_ends` of each."""
        rows = np.arange(len(at) if self.circles else 0)
        replicon, position, reverse = self.locate(at[rows])
        near = np.minimum(position - 1, self.lengths[replicon] - position) < reach
        near &= np.isin(self.names, list(self.circles))[replicon]
        return rows[near], *self.strand_ends(replicon[near], reverse[near])

    def folds(self, at: IntArray) -> IntArray:
        """Five interleaved sets of 10 kb regions. Holding out a region holds out a site in every condition."""
        return self.locate(at)[1] // _FOLD_BASES % FOLDS

    def encode(self, sequences: Mapping[str, bytes]) -> tuple[IntArray, IntArray]:
        """The base (0 to 3 for ACGT) at each index, and how often each occurs on the two strands.

        Replicons are mostly circular, so the gap beside an end repeats the bases of the other end.
        """
        codes = np.full(self.size, UNKNOWN_BASE, np.uint8)
        counts = np.zeros(4, np.int64)
        for name, offset in zip(self.names, self.offsets, strict=False):
            if letters := sequences.get(name):
                bases = np.frombuffer(letters.translate(BASE_CODES.tobytes()), np.uint8)
                codes[offset : offset + len(bases)] = bases
                beyond = np.r_[-_WRAPPED:0, len(bases) : len(bases) + _WRAPPED]
                codes[offset + beyond] = bases[beyond % len(bases)]
                counts += [np.count_nonzero(bases == code) for code in range(4)]
        half = self.size // 2
        codes[half:] = _COMPLEMENT[codes[half - 1 :: -1]]
        return codes, counts + counts[::-1]
