"""Reads per junction and sample, held sparsely by junction."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strandline.analyses.splicing.model.sites import Intervals
from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks

_READS = [("unique", "<i4"), ("multi", "<i4"), ("overhang", "<u2"), ("annotated", "u1")]
ENTRY, WIDE_ENTRY = np.dtype([("sample", "<u2"), *_READS]), np.dtype([("sample", "<u4"), *_READS])
"""One sample's reads on one junction. Results store these bytes, so the layouts are fixed."""
MAX_SAMPLES = 500_000
_MOST_READS = 2**30 - 1
_SHARES = 2

Entries = NDArray[np.void]


def entry_type(samples: int) -> np.dtype[np.void]:
    return ENTRY if samples <= 1 << 16 else WIDE_ENTRY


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


@dataclass(frozen=True)
class Terms:
    """Features, each with a few counts (`slots`) that are sums of junctions. A row per term, in order of feature."""

    features: int
    slots: int
    feature: IntArray
    slot: IntArray
    row: IntArray
    """A junction's number or, counting on from the last of them, that of an edge in `JunctionMatrix.unspliced`."""

    @classmethod
    def of(cls, features: int, parts: Iterable[tuple[IntArray, IntArray]]) -> "Terms":
        """From each slot's pairs of feature and row. Row -1 is a junction that no sample has."""
        pairs = list(parts)
        feature, row = map(np.concatenate, zip(*pairs, strict=True))
        slot = np.repeat(np.arange(len(pairs)), [len(rows) for _, rows in pairs])
        order = np.flatnonzero(row >= 0)[np.argsort(feature[row >= 0], kind="stable")]
        return cls(features, len(pairs), feature[order].astype(np.int64), slot[order], row[order].astype(np.int64))

    def part(self, features: slice) -> "Terms":
        rows = slice(*np.searchsorted(self.feature, [features.start, features.stop]))
        count = features.stop - features.start
        return Terms(count, self.slots, self.feature[rows] - features.start, self.slot[rows], self.row[rows])


class Totals(NamedTuple):
    most: IntArray
    """Per junction, the reads of its deepest sample."""
    reads: IntArray
    """Per junction, those of all samples."""
    depth: IntArray
    seen: IntArray
    """Per sample, all its reads and the junctions that have any."""


@dataclass(frozen=True)
class JunctionMatrix:
    """Junction n's entries are ``entries[offsets[n]:offsets[n + 1]]``, one for each sample that lists it."""

    junctions: Intervals
    motif: IntArray
    """STAR's motif code of each junction."""
    offsets: IntArray
    entries: Entries
    samples: list[str]
    multimapped: bool
    """Whether multi-mapped reads count."""
    unspliced: "JunctionMatrix | None" = None
    """The reads that run through the edges of introns. An edge is the first base to its right, without a strand."""

    @cached_property
    def totals(self) -> Totals:
        return Totals(*_totals(self.offsets, self.entries, self.multimapped, len(self.samples)))

    @cached_property
    def _rows(self) -> tuple[IntArray, IntArray, IntArray]:
        """For each row that a term can name: its first entry, its number of entries, and its reads."""
        parts = [self, self.unspliced] if self.unspliced else [self]
        columns = zip(*((part.offsets[:-1], np.diff(part.offsets), part.totals.reads) for part in parts), strict=True)
        starts, sizes, reads = map(np.concatenate, columns)
        return starts, sizes, reads

    def pooled(self, terms: Terms) -> IntArray:
        """Shape (features, slots): the counts of all samples together."""
        cell, size = terms.feature * terms.slots + terms.slot, terms.features * terms.slots
        return np.bincount(cell, self._rows[2][terms.row], size).reshape(-1, terms.slots).astype(np.int64)

    def most_entries(self, terms: Terms) -> IntArray:
        """For each feature, how many samples can have reads on it."""
        listed = np.bincount(terms.feature, self._rows[1][terms.row], terms.features)
        return np.minimum(listed, len(self.samples)).astype(np.int64)

    def gather(self, terms: Terms) -> tuple[IntArray, IntArray, IntArray]:
        """Each feature and sample with any read, by feature, and its counts in shape (entries, slots)."""
        room = int(self.most_entries(terms).sum())
        places, counts = np.empty((2, room), np.int64), np.zeros((room, terms.slots), np.int32)
        starts, sizes, _ = self._rows
        listed = np.array([terms.feature, terms.slot, starts[terms.row], sizes[terms.row], terms.row])
        listed[4] = terms.row >= len(self.junctions)
        others = (self.unspliced or self).entries
        found = _gather(listed, self.entries, others, self.multimapped, len(self.samples), places, counts)
        return places[0, :found], places[1, :found], counts[:found]


def assemble(
    blocks: Iterable[Counts], samples: IntArray, junctions: IntArray, size: int, known: int
) -> tuple[IntArray, Entries]:
    """Offsets and entries of `size` junctions in `known` samples. Rows that become equal are added up.

    Sample n is now numbered `samples[n]`, or left out if that is -1, and junction n is numbered `junctions[n]`.
    """
    samples, junctions = (np.require(numbers, np.int32, ["C", "W"]) for numbers in (samples, junctions))
    # The files of one pool then follow each other, and are added up as they come.
    ordered = sorted((block for block in blocks if len(block.sample)), key=lambda block: samples[block.sample[0]])
    # Each share of the blocks fills its own stretch of every junction's entries, so the shares can run side by side.
    shares = [ordered[a:b] for a, b in pairwise(np.linspace(0, len(ordered), _SHARES + 1).astype(int))]

    def count(share: list[Counts]) -> IntArray:
        tally = np.tile(np.array([-1, 0]), (size, 1))
        for rows in share:
            _count(samples, junctions, np.array([rows.sample, rows.junction], np.int32), tally)
        return tally[:, 1]

    def scatter(number: int) -> None:
        tally = np.column_stack([np.full(size, -1), offsets[:-1] + sum(counts[:number])])
        for rows in shares[number]:
            _scatter(samples, junctions, np.array(list(vars(rows).values()), np.int32), tally, entries)

    counts = list(map_chunks(count, shares))
    offsets = np.concatenate([[0], np.cumsum(sum(counts))])
    entries = np.empty(offsets[-1], entry_type(known))
    # Threads that first touch the same page of memory would wait for each other.
    list(map_chunks(lambda part: part.fill(0), np.array_split(entries.view(np.uint8)[::4096], _SHARES)))
    list(map_chunks(scatter, range(_SHARES)))
    _merge(offsets, entries, known)
    return offsets, entries[: offsets[-1]]


@kernel
def _count(samples: IntArray, junctions: IntArray, rows: IntArray, tally: IntArray) -> None:
    """Each junction's row of `tally` has its latest sample and its number of entries."""
    for row in range(rows.shape[1]):
        sample, junction = samples[rows[0, row]], junctions[rows[1, row]]
        if sample >= 0 and tally[junction, 0] != sample:
            tally[junction, 0] = sample
            tally[junction, 1] += 1


@kernel(fastmath=True)
def _add(entry: np.void, unique: int, multi: int, overhang: int, annotated: int) -> None:
    entry["unique"], entry["multi"] = (
        min(unique + entry["unique"], _MOST_READS),
        min(multi + entry["multi"], _MOST_READS),
    )
    entry["overhang"], entry["annotated"] = max(overhang, entry["overhang"]), max(annotated, entry["annotated"])


@kernel
def _scatter(samples: IntArray, junctions: IntArray, rows: IntArray, tally: IntArray, entries: Entries) -> None:
    """Each junction's row of `tally` has its latest sample and the place of its next entry."""
    for row in range(rows.shape[1]):
        sample, junction = samples[rows[0, row]], junctions[rows[1, row]]
        unique, multi, overhang, annotated = rows[2, row], rows[3, row], min(rows[4, row], 0xFFFF), rows[5, row]
        if sample < 0:
            continue
        if tally[junction, 0] == sample:
            _add(entries[tally[junction, 1] - 1], unique, multi, overhang, annotated)
        else:
            entry = entries[tally[junction, 1]]
            entry["sample"], entry["unique"], entry["multi"] = sample, unique, multi
            entry["overhang"], entry["annotated"] = overhang, annotated
            tally[junction, 0] = sample
            tally[junction, 1] += 1


@kernel
def _merge(offsets: IntArray, entries: Entries, samples: int) -> None:
    """Add up a junction's entries of one sample, and close the gaps."""
    place, filled, start = np.full(samples, -1, np.int64), 0, 0
    for junction in range(len(offsets) - 1):
        for at in range(start, offsets[junction + 1]):
            entry = entries[at]
            earlier = place[entry["sample"]]
            if earlier >= offsets[junction]:
                _add(entries[earlier], entry["unique"], entry["multi"], entry["overhang"], entry["annotated"])
            else:
                place[entry["sample"]] = filled
                if filled < at:
                    entries[filled] = entry
                filled += 1
        start, offsets[junction + 1] = offsets[junction + 1], filled


@kernel
def _gather(
    terms: IntArray,
    entries: Entries,
    others: Entries,
    multimapped: bool,
    samples: int,
    places: IntArray,
    counts: IntArray,
) -> int:
    """The rows of `terms` are feature, slot, first entry, number of entries, and whether those are of `others`."""
    place, found, first = np.full(samples, -1, np.int32), 0, 0
    for term in range(terms.shape[1]):
        feature, slot, start = terms[0, term], terms[1, term], terms[2, term]
        if term and feature != terms[0, term - 1]:
            first = found
        source = others if terms[4, term] else entries
        for at in range(start, start + terms[3, term]):
            sample, reads = source[at]["sample"], source[at]["unique"] + multimapped * source[at]["multi"]
            if reads:
                if place[sample] < first:
                    place[sample], places[0, found], places[1, found] = found, feature, sample
                    found += 1
                counts[place[sample], slot] = min(counts[place[sample], slot] + reads, 2 * _MOST_READS)
    return found


@kernel
def _totals(
    offsets: IntArray, entries: Entries, multimapped: bool, samples: int
) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    most, total = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.int64)
    depth, seen = np.zeros(samples, np.int64), np.zeros(samples, np.int64)
    for junction in range(len(most)):
        for entry in entries[offsets[junction] : offsets[junction + 1]]:
            reads = entry["unique"] + multimapped * entry["multi"]
            most[junction] = max(most[junction], reads)
            total[junction] += reads
            depth[entry["sample"]] += reads
            seen[entry["sample"]] += reads > 0
    return most, total, depth, seen
