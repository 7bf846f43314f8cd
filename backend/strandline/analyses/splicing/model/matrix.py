"""Reads per junction and sample, held sparsely by junction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from strandline.analyses.splicing.model.sites import Intervals
from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks

ENTRY = np.dtype([("sample", "<u2"), ("unique", "<i4"), ("multi", "<i4"), ("overhang", "<u2"), ("annotated", "u1")])
"""One sample's reads on one junction. Results store these bytes, so the layout is fixed."""
MAX_SAMPLES = 50_000
_MOST_READS = 2**30 - 1
_SHARES = 4

Entries = NDArray[np.void]


@dataclass(frozen=True)
class Counts:
    """Rows as they were read, each in the narrowest type that holds it. Every field has one value per row."""

    sample: IntArray
    junction: IntArray
    unique: IntArray
    multi: IntArray
    overhang: IntArray
    annotated: IntArray

    @classmethod
    def narrowed(cls, rows: int, *columns: IntArray | int) -> "Counts":
        narrow = (np.asarray(column).astype(np.min_scalar_type(np.max(column, initial=0))) for column in columns)
        return cls(*(np.broadcast_to(column, rows) for column in narrow))

    def by_sample(self, samples: IntArray) -> Iterator[tuple[int, "Counts"]]:
        """The rows of each sample, with sample n now numbered `samples[n]`; -1 leaves it out."""
        if len(self.sample) and self.sample.min() == self.sample.max():
            yield int(samples[self.sample[0]]), self
        elif len(self.sample):
            order = np.argsort(numbers := samples[self.sample], kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
                yield int(numbers[rows[0]]), Counts(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class JunctionMatrix:
    """Junction n's entries are ``entries[offsets[n]:offsets[n + 1]]``, in order of sample."""

    junctions: Intervals
    motif: IntArray
    """STAR's motif code of each junction."""
    offsets: IntArray
    entries: Entries
    samples: list[str]
    multimapped: bool
    """Whether multi-mapped reads count."""

    def dense(self, junctions: IntArray) -> IntArray:
        """Reads in shape (*junctions.shape, samples). Junction -1 is one that no sample has."""
        reads = np.zeros((junctions.size, len(self.samples)), np.int32)
        _fill_dense(
            np.require(junctions.ravel(), np.int64, ["C", "W"]), self.offsets, self.entries, self.multimapped, reads
        )
        return reads.reshape(*junctions.shape, len(self.samples))

    @cached_property
    def totals(self) -> tuple[IntArray, IntArray, IntArray]:
        """Per junction, the reads of its deepest sample; per sample, all its reads and the junctions that have any."""
        return _totals(self.offsets, self.entries, self.multimapped, len(self.samples))


def assemble(blocks: Iterable[Counts], samples: IntArray, junctions: IntArray, size: int) -> tuple[IntArray, Entries]:
    """Offsets and entries of `size` junctions. Rows that the two renumberings make equal are added up."""
    parts = sorted((part for block in blocks for part in block.by_sample(samples) if part[0] >= 0), key=lambda p: p[0])
    junctions = np.require(junctions, np.int32, ["C", "W"])
    # Each share of the samples fills its own stretch of every junction's entries, so the shares can run side by side.
    owners = [sample for sample, _ in parts]
    cuts = np.searchsorted(owners, np.linspace(0, max(owners, default=0) + 1, _SHARES + 1))
    shares = [parts[start:stop] for start, stop in pairwise(cuts)]

    def count(share: list[tuple[int, Counts]]) -> IntArray:
        counts, latest = np.zeros(size, np.int64), np.full(size, -1, np.int32)
        for sample, rows in share:
            _count(sample, junctions, rows.junction.astype(np.int32), latest, counts)
        return counts

    def scatter(number: int) -> None:
        filled, latest = offsets[:-1] + sum(counts[:number]), np.full(size, -1, np.int32)
        for sample, rows in shares[number]:
            columns = np.array([rows.junction, rows.unique, rows.multi, rows.overhang, rows.annotated], np.int32)
            _scatter(sample, junctions, columns, latest, filled, entries)

    counts = list(map_chunks(count, shares))
    offsets = np.concatenate([[0], np.cumsum(sum(counts))])
    entries = np.empty(offsets[-1], ENTRY)
    # Threads that first touch the same page of memory would wait for each other.
    list(map_chunks(lambda part: part.fill(0), np.array_split(entries.view(np.uint8)[::4096], _SHARES)))
    list(map_chunks(scatter, range(_SHARES)))
    return offsets, entries


@kernel
def _count(sample: int, renumbered: IntArray, junctions: IntArray, latest: IntArray, counts: IntArray) -> None:
    for junction in junctions:
        if latest[renumbered[junction]] != sample:
            latest[renumbered[junction]] = sample
            counts[renumbered[junction]] += 1


@kernel
def _scatter(
    sample: int, renumbered: IntArray, columns: IntArray, latest: IntArray, filled: IntArray, entries: Entries
) -> None:
    for row in range(columns.shape[1]):
        junction = renumbered[columns[0, row]]
        unique, multi, overhang, annotated = columns[1, row], columns[2, row], columns[3, row], columns[4, row]
        if latest[junction] == sample:
            entry = entries[filled[junction] - 1]
            unique, multi = min(unique + entry["unique"], _MOST_READS), min(multi + entry["multi"], _MOST_READS)
            overhang, annotated = max(overhang, entry["overhang"]), max(annotated, entry["annotated"])
        else:
            entry = entries[filled[junction]]
            latest[junction] = sample
            filled[junction] += 1
        entry["sample"], entry["unique"], entry["multi"] = sample, unique, multi
        entry["overhang"], entry["annotated"] = min(overhang, 0xFFFF), annotated


@kernel
def _fill_dense(junctions: IntArray, offsets: IntArray, entries: Entries, multimapped: bool, reads: IntArray) -> None:
    for row, junction in enumerate(junctions):
        if junction >= 0:
            for entry in entries[offsets[junction] : offsets[junction + 1]]:
                reads[row, entry["sample"]] = entry["unique"] + multimapped * entry["multi"]


@kernel
def _totals(
    offsets: IntArray, entries: Entries, multimapped: bool, samples: int
) -> tuple[IntArray, IntArray, IntArray]:
    most = np.zeros(len(offsets) - 1, np.int64)
    depth, seen = np.zeros(samples, np.int64), np.zeros(samples, np.int64)
    for junction in range(len(most)):
        for entry in entries[offsets[junction] : offsets[junction + 1]]:
            reads = entry["unique"] + multimapped * entry["multi"]
            most[junction] = max(most[junction], reads)
            depth[entry["sample"]] += reads
            seen[entry["sample"]] += reads > 0
    return most, depth, seen
