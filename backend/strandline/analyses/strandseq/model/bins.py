"""Genomic bins, and the Watson and Crick reads of each cell in them. Starts count from 0; ends are excluded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, counted
from strandline.genome.positions import pack
from strandline.genome.sequences import Sequences, chromosome_key, natural_key

MAX_BINS = 2_000_000
MAX_CELL_BINS = 1_000_000_000
UNNAMED_SAMPLE = "sample"


@dataclass(frozen=True)
class Bins:
    """Sorted by chromosome, then by start. They never overlap, but there may be gaps."""

    chromosomes: list[str]
    chromosome: IntArray
    start: IntArray
    end: IntArray

    @classmethod
    def tiling(cls, lengths: Mapping[str, int], size: int) -> "Bins":
        sizes = np.array(list(lengths.values()), dtype=np.int64)
        per_chromosome = -(-sizes // size)
        check_size(int(per_chromosome.sum()), 1)
        chromosome = np.repeat(np.arange(len(sizes)), per_chromosome)
        start = np.concatenate([np.arange(count) for count in per_chromosome]) * size
        return cls(list(lengths), chromosome, start, np.minimum(start + size, sizes[chromosome]))

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def offsets(self) -> IntArray:
        """Chromosome k has the bins from `offsets[k]` up to `offsets[k + 1]`."""
        return np.searchsorted(self.chromosome, np.arange(len(self.chromosomes) + 1))

    @cached_property
    def size(self) -> int:
        """The usual width. A chromosome's last bin is cut short, so it tells only if there is no other."""
        width = self.end - self.start
        inner = np.delete(width, self.offsets[1:] - 1)
        return int(np.median(inner) if len(inner) else width.max())

    @property
    def lengths(self) -> IntArray:
        return self.end[self.offsets[1:] - 1]

    def names(self, chromosome: IntArray) -> TextArray:
        return np.array(self.chromosomes, dtype=object)[chromosome]

    def numbers(self, names: "Sequence[str] | pd.Series[str]") -> IntArray:
        """Each name's chromosome, with or without its "chr"; -1 if there is none."""
        codes, distinct = pd.factorize(np.asarray(names, dtype=object))
        return Sequences(self.chromosomes).number(list(distinct))[codes]

    def overlapping(self, chromosome: IntArray, start: IntArray, end: IntArray) -> tuple[IntArray, IntArray]:
        """For each interval, the first bin that it touches and the one after the last."""
        first = np.searchsorted(pack(self.chromosome, self.end), pack(chromosome, start), side="right")
        after = np.searchsorted(pack(self.chromosome, self.start), pack(chromosome, end))
        return first, np.maximum(first, after)

    def touched_by(self, intervals: pd.DataFrame) -> BoolArray:
        first, after = self.overlapping(
            self.numbers(intervals["chrom"]), intervals["start"].to_numpy(), intervals["end"].to_numpy()
        )
        steps = np.bincount(first, minlength=len(self) + 1) - np.bincount(after, minlength=len(self) + 1)
        return np.cumsum(steps[:-1]) > 0

    def windows(self, size: int) -> IntArray:
        """The first bin of each window of about `size` bases, for `np.add.reduceat`."""
        return np.flatnonzero(np.diff(pack(self.chromosome, self.start // size), prepend=-1))

    def merged(self, first: IntArray) -> "Bins":
        """One bin for each run that begins at a bin in `first`."""
        last = np.append(first[1:], len(self)) - 1
        return Bins(self.chromosomes, self.chromosome[first], self.start[first], self.end[last])

    def take(self, kept: IntArray) -> "Bins":
        """Some of the bins, under the same chromosome numbers."""
        return Bins(self.chromosomes, self.chromosome[kept], self.start[kept], self.end[kept])

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({"chrom": self.names(self.chromosome), "start": self.start, "end": self.end})


@dataclass(frozen=True)
class Counts:
    """`watson` (reverse reads) and `crick` (forward reads) are float32, shape (cells, bins)."""

    bins: Bins
    samples: list[str]
    cells: list[str]
    watson: FloatArray
    crick: FloatArray
    normalised: bool = False

    def of_cells(self, kept: IntArray) -> "Counts":
        if np.array_equal(kept, np.arange(len(self.cells))):
            return self
        samples, cells = [self.samples[at] for at in kept], [self.cells[at] for at in kept]
        return replace(self, samples=samples, cells=cells, watson=self.watson[kept], crick=self.crick[kept])

    def of_chromosomes(self, names: Sequence[str]) -> "Counts":
        if list(names) == self.bins.chromosomes:
            return self
        numbers = self.bins.numbers(names)
        kept = np.flatnonzero(np.isin(self.bins.chromosome, numbers))
        some = self.bins.take(kept)
        bins = Bins(list(names), np.searchsorted(numbers, some.chromosome), some.start, some.end)
        return replace(self, bins=bins, watson=self.watson.take(kept, axis=1), crick=self.crick.take(kept, axis=1))

    def rebinned(self, size: int) -> "Counts":
        if size == self.bins.size:
            return self
        if size % self.bins.size or (self.bins.start // size != (self.bins.end - 1) // size).any():
            raise InputError(
                f"The table's bins of {self.bins.size:,} bases cannot be joined into bins of {size:,}.",
                code="bin-size-mismatch",
                field="bin_size",
                hint="Leave the bin size empty, give a multiple of the table's, or start from the BAM files.",
            )
        first = self.bins.windows(size)
        watson, crick = (np.add.reduceat(reads, first, axis=1) for reads in (self.watson, self.crick))
        return replace(self, bins=self.bins.merged(first), watson=watson, crick=crick)


def check_size(bins: int, cells: int) -> None:
    if bins > MAX_BINS or bins * cells > MAX_CELL_BINS:
        raise InputError(
            f"{counted(cells, 'cell')} with {bins:,} bins is past the limit of {MAX_BINS:,} bins, "
            f"and of {MAX_CELL_BINS:,} for cells times bins.",
            code="too-many-bins",
            hint="Use larger bins, or analyse each sample in a run of its own.",
        )


def chromosome_order(name: str) -> list[tuple[int, int, str]]:
    return natural_key(chromosome_key(name))
