"""What every junction format is read into. A junction is an intron, 1-based and inclusive, as STAR writes it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from strandline.analyses.splicing.model.naming import coded
from strandline.analyses.splicing.model.sites import MINUS, PLUS, UNSTRANDED, UNTOLD
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, clipped, counted
from strandline.contract.kernels import kernel
from strandline.contract.notices import notify

STRAND_CODES = {"+": PLUS, "-": MINUS, "undefined": UNSTRANDED, ".": UNTOLD, "?": UNTOLD, "*": UNTOLD, "": UNTOLD}
STAR_MOTIFS = ("non-canonical", "GT/AG", "GT/AG", "GC/AG", "GC/AG", "AT/AC", "AT/AC", "")
NO_MOTIF = 7
NO_FLAG = 2
"""In place of STAR's 0 or 1 for an annotated junction, where the format does not say."""
MAX_VALUE = 2**31 - 1

RowError = Callable[..., InputError]
"""Called as ``error(row, message, code=, hint=)``; it knows the file and each row's line."""


def say_copies(source: str, count: int) -> None:
    notify("copied-rows", f"{source}: counted {counted(count, 'row')} once, being exact copies of others.", count=count)


@dataclass(frozen=True)
class JunctionRows:
    """Read counts from part of a file. A value that is the same in every row may be given once."""

    chroms: list[str]
    chrom: IntArray
    start: IntArray
    end: IntArray
    strand: IntArray
    unique: IntArray
    multi: IntArray | int = 0
    overhang: IntArray | int = 0
    motif: IntArray | int = NO_MOTIF
    annotated: IntArray | int = NO_FLAG
    samples: list[str] | None = None
    """The names that `sample` refers to, if the file holds several samples."""
    sample: IntArray | int = 0

    def checked(self, error: RowError) -> "JunctionRows":
        limits = {
            "intron's first base": (self.start, 1, MAX_VALUE),
            "intron's last base": (self.end, 1, MAX_VALUE),
            "intron's length": (self.end - self.start + 1, 1, MAX_VALUE),
            "read count": (self.unique, 0, MAX_VALUE // 2),
            "count of multi-mapped reads": (self.multi, 0, MAX_VALUE // 2),
            "overhang": (self.overhang, 0, MAX_VALUE),
        }
        for name, (values, lowest, highest) in limits.items():
            require_between(np.asarray(values), lowest, highest, name, error)
        return self


def require_between(values: IntArray, lowest: int, highest: int, name: str, error: RowError) -> None:
    if values.size and (values.min() < lowest or values.max() > highest):
        row = int(np.argmax((values < lowest) | (values > highest)))
        raise error(
            row,
            f"The {name} is {values[row]:,}, but it lies between {lowest} and {highest:,}.",
            code="bad-junction",
            hint="Give the file as the program wrote it.",
        )


def strand_codes(column: Any, error: RowError) -> IntArray:
    names, rows = coded(column)
    for number, name in enumerate(names):
        if name.lower() not in STRAND_CODES:
            raise error(
                int(np.argmax(rows == number)),
                f"The strand is {clipped(name)!r}.",
                code="bad-strand",
                hint="Write +, - or a full stop for unknown.",
            )
    return np.array([STRAND_CODES[name.lower()] for name in names], np.int8)[rows]


class PairNumbers:
    """Numbers pairs of 64-bit keys, such as a junction's two ends, 0, 1, 2, ... as they are first met."""

    def __init__(self) -> None:
        self._count = 0
        self._keys = np.empty((0, 2), np.int64)
        self._slots = np.full(1, -1, np.int32)

    @property
    def keys(self) -> IntArray:
        """Shape (pairs, 2)."""
        return self._keys[: self._count]

    def number(self, first: IntArray, second: IntArray) -> IntArray:
        if (needed := self._count + len(first)) > len(self._keys):
            known, room = self.keys, 1 << needed.bit_length()
            self._count, self._keys, self._slots = 0, np.empty((room, 2), np.int64), np.full(2 * room, -1, np.int32)
            self.number(known[:, 0], known[:, 1])
        numbers = np.empty(len(first), np.int32)
        first, second = (np.require(keys, np.int64, ["C", "W"]) for keys in (first, second))
        self._count = _look_up_or_add(first, second, self._slots, self._keys, self._count, numbers)
        return numbers


@kernel(inline=True)
def _hash(first: int, second: int) -> int:
    return (first * 0x2545F4914F6CDD1D + second * 0x1E3779B97F4A7C15) >> 32


@kernel
def _look_up_or_add(
    first: IntArray, second: IntArray, slots: IntArray, keys: IntArray, count: int, numbers: IntArray
) -> int:
    """A hash table that lasts from file to file, which the libraries' `factorize` does not offer."""
    mask = len(slots) - 1
    waiting, left = np.arange(len(first), dtype=np.uint32), len(first)
    # These loops have no branches, so their many waits for memory overlap. They settle nearly all known pairs.
    for probe in range(3):
        for row in waiting[:left]:
            numbers[row] = slots[np.uintp(_hash(first[row], second[row]) + probe & mask)]
        tried, left = left, 0
        for row in waiting[:tried]:
            guess = np.uintp(max(numbers[row], 0))
            waiting[np.uintp(left)] = row
            left += (numbers[row] < 0) | (keys[guess, 0] != first[row]) | (keys[guess, 1] != second[row])
    for row in waiting[:left]:
        slot = _hash(first[row], second[row]) & mask
        while slots[slot] >= 0 and (keys[slots[slot], 0] != first[row] or keys[slots[slot], 1] != second[row]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], keys[count, 0], keys[count, 1] = count, first[row], second[row]
            count += 1
        numbers[row] = slots[slot]
    return count
