"""One pass over spliced alignments: reads on junctions, reads through the edges of introns, and depth.

Only CIGAR ``N`` is an intron, and a read's direction says nothing of its strand.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from strandline.analyses.splicing.inputs import Counting
from strandline.analyses.splicing.model.coverage import Probes
from strandline.analyses.splicing.model.sites import MINUS, PLUS, UNSTRANDED, UNTOLD
from strandline.analyses.splicing.reading.junctions import JunctionRows, PairNumbers
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.inputs import Source
from strandline.formats.alignments import Flag, Records, read_alignments, read_header
from strandline.formats.alignments.records import text_hash
from strandline.genome.positions import SEQUENCE_SHIFT, position_of, sequence_of
from strandline.genome.sequences import Sequences

SETTLE_AFTER = 200_000
_NONE = "-"
"""STARsolo's barcode or UMI of a read that has none."""
_TAGS = ("NH", "XS", "ts")
_ODD = np.int64(0x2545F4914F6CDD1D)
_VOTES = np.zeros(256, np.int64)
_VOTES[list(b"+-")] = 1, -1


@dataclass(frozen=True)
class Tags:
    """Where the reads of a droplet run have their barcode and, if at all, their UMI."""

    cell: str
    umi: str | None
    apart: bool = True
    """Each barcode is a sample. Otherwise the file is."""
    prefix: str = ""
    """Put before each barcode, to tell the cells of several runs apart."""
    seen: tuple[str, ...] = ()
    """Some of the samples' names."""


@dataclass(frozen=True)
class Probing:
    """What the pass collects besides junctions."""

    chroms: list[str]
    """Those by which `probes` are numbered."""
    probes: Probes
    unspliced: bool
    lanes: int
    lane_of: Mapping[str, int]
    """Depth is added up in lanes. A name that this lacks has the lane of the name "", if any."""

    def lane(self, name: str) -> int:
        return self.lane_of.get(as_listed(name, self.lane_of), self.lane_of.get("", -1))


@dataclass(frozen=True)
class FileCounts:
    junctions: list[JunctionRows]
    unspliced: JunctionRows | None = None
    """Each row starts and ends at an edge."""
    depth: IntArray = field(default_factory=lambda: np.empty((2, 0), np.int64))
    """Places in an array of lanes by probes, and their reads."""
    crossings: int = 0
    duplicates: int = 0
    """How often a record crosses a junction, and how often one that is marked as a duplicate does."""


def as_listed(barcode: str, listed: Container[str]) -> str:
    """Programs add or drop the ``-1`` that Cell Ranger puts after a barcode."""
    return next((name for name in (barcode, barcode.removesuffix("-1"), f"{barcode}-1") if name in listed), barcode)


def count_alignments(
    source: Source, counting: Counting, *, sample: str = "", tags: Tags | None = None, probing: Probing | None = None
) -> FileCounts:
    chroms = list(read_header(source).lengths)
    for trust_order in (True, False):
        reader = _Pass(chroms, counting, sample, tags, probing, trust_order)
        # An unsorted file shows itself in its first batch, so starting again costs next to nothing.
        if all(map(reader.add, read_alignments(source))):
            break
    return reader.counts()


class _Tally:
    """Reads for each feature and cell. A crossing waits while the same read or molecule could still come again."""

    def __init__(self) -> None:
        self._waiting = [np.empty((3, 0), np.int64)]
        self._settled: list[IntArray] = []
        self.new = 0

    def add(self, place: IntArray, feature: IntArray, read: IntArray, cell: IntArray, multi: BoolArray) -> None:
        """No record that starts at or after `place` can cross the feature."""
        feature = feature.astype(np.int64)
        self._waiting.append(np.array([place, read + feature * _ODD, (feature << 31 | cell) << 1 | multi]))
        self.new += len(place)

    def settle(self, reached: float) -> None:
        crossings = np.hstack(self._waiting)
        passed = crossings[0] <= reached
        self._waiting, self.new = [crossings[:, ~passed]], 0
        # A read with a unique and a multi-mapped record on one junction counts as unique.
        multi = crossings[2] & 1 > 0
        order = np.r_[np.flatnonzero(passed & ~multi), np.flatnonzero(passed & multi)]
        first = order[~pd.Index(crossings[1, order]).duplicated()]
        self._settled.append(np.array(np.unique(crossings[2, first], return_counts=True)))

    def totals(self) -> tuple[IntArray, IntArray, IntArray, IntArray]:
        """Feature, cell, unique reads and multi-mapped reads."""
        self.settle(np.inf)
        keys, reads = np.hstack(self._settled)
        self._settled.clear()
        starts = np.flatnonzero(np.diff(keys >> 1, prepend=-1))
        multi, both = (np.add.reduceat(counts, starts) for counts in (reads * (keys & 1), reads))
        return keys[starts] >> 32, keys[starts] >> 1 & 0x7FFFFFFF, both - multi, multi


class _Pass:
    def __init__(
        self,
        chroms: list[str],
        counting: Counting,
        sample: str,
        tags: Tags | None,
        probing: Probing | None,
        in_order: bool,
    ) -> None:
        self.chroms, self.counting, self.tags, self.probing, self.in_order = chroms, counting, tags, probing, in_order
        self.apart = tags is not None and tags.apart
        self.junctions, self.barcodes = PairNumbers(), PairNumbers()
        self.spliced, self.unspliced = _Tally(), _Tally()
        self.about = np.zeros((4, 0), np.int64)
        """Of each junction: votes for the plus strand less those for minus, and its longest anchors."""
        self.cells: list[str] = []
        self.reached = self.nameless = self.crossings = self.duplicates = 0
        if probing:
            self.sequences = Sequences(probing.chroms).match(chroms)
            self.depth = np.zeros((probing.lanes if self.apart else 1, len(probing.probes.sites)), np.int32)
            self.own_lane, self.lane_of_cell = probing.lane(sample), np.empty(0, np.int64)

    def add(self, records: Records) -> bool:
        """False if the order was trusted and the records are not sorted by position."""
        counted = records.placed
        if self.tags:
            counted &= ~records.has(Flag.SECONDARY)
        if self.counting.ignore_duplicates:
            counted &= ~records.has(Flag.DUPLICATE)
        if not counted.any():
            return True
        records = records if counted.all() else records[counted]
        place = records.sequence << SEQUENCE_SHIFT | records.start
        if self.in_order and (place[0] < self.reached or (place[1:] < place[:-1]).any()):
            return False
        self.reached = place[-1]
        barcode: IntArray = np.zeros(len(records), np.int64)
        cell = barcode
        if self.tags:
            records.find_tags(self.tags.cell, *filter(None, [self.tags.umi]), *_TAGS)
            barcode = records.tag_hashes(self.tags.cell)
            cell = self._cell_numbers(records, barcode) if self.apart else cell
        self._add_junctions(records, barcode, cell)
        if self.probing:
            self._add_blocks(self.probing, records, barcode, cell)
        for tally in (self.spliced, self.unspliced):
            if self.in_order and tally.new >= SETTLE_AFTER:
                tally.settle(self.reached)
        return True

    def _cell_numbers(self, records: Records, barcode: IntArray) -> IntArray:
        assert self.tags
        cell = self.barcodes.number(barcode, np.zeros_like(barcode)).astype(np.int64)
        if len(new := np.flatnonzero(cell >= len(self.cells))):
            texts = records[new[np.unique(cell[new], return_index=True)[1]]].text_tag(self.tags.cell)
            names = [self.tags.prefix + text for text in texts.fill_null(_NONE).to_pylist()]
            self.cells += names
            if self.probing:
                self.lane_of_cell = np.append(self.lane_of_cell, [self.probing.lane(name) for name in names])
        return cell

    def _count(
        self, tally: _Tally, records: Records, place: IntArray, feature: IntArray, barcode: IntArray, cell: IntArray
    ) -> None:
        """Every argument has an entry for each crossing."""
        # Without NH, as from minimap2, only the flag tells.
        hits = records.number_tag("NH", missing=0)
        multi = np.where(hits > 0, hits > 1, records.has(Flag.SECONDARY))
        if self.tags and self.tags.umi:
            read = records.tag_hashes(self.tags.umi)
        else:
            read = records.name_hashes() if self.counting.count == "names" else np.zeros(len(records), np.int64)
            count = int((nameless := read == 0).sum())
            self.nameless += count
            read[nameless] = np.arange(self.nameless - count + 1, self.nameless + 1) << 20 | 1
        if not self.tags:
            tally.add(place, feature, read, cell, multi)
            return
        none = text_hash(_NONE)
        kept = ~multi & (barcode != 0) & (barcode != none) & (read != 0) & (read != none)
        tally.add(place[kept], feature[kept], (read * _ODD + barcode)[kept], cell[kept], multi[kept])

    def _add_junctions(self, records: Records, barcode: IntArray, cell: IntArray) -> None:
        introns = records.introns()
        spliced = records[introns.record]
        spliced.find_tags(*_TAGS)
        first = spliced.sequence << SEQUENCE_SHIFT | introns.start + 1
        junction = self.junctions.number(first, introns.end)
        if (known := len(self.junctions.keys)) > self.about.shape[1]:
            self.about = np.pad(self.about, ((0, 0), (0, known)))
        votes = _VOTES[spliced.letter_tag("XS")]
        if not votes.any():
            # minimap2 gives the strand relative to the read.
            votes = _VOTES[spliced.letter_tag("ts")] * np.where(spliced.has(Flag.REVERSE), -1, 1)
        np.add.at(self.about[0], junction, votes)
        anchors = introns.left_anchor, introns.right_anchor, np.minimum(introns.left_anchor, introns.right_anchor)
        for longest, anchor in zip(self.about[1:], anchors, strict=True):
            np.maximum.at(longest, junction, anchor)
        self.crossings += len(spliced)
        self.duplicates += int(spliced.has(Flag.DUPLICATE).sum())
        self._count(self.spliced, spliced, first, junction, barcode[introns.record], cell[introns.record])

    def _add_blocks(self, probing: Probing, records: Records, barcode: IntArray, cell: IntArray) -> None:
        blocks = records.blocks()
        lane = self.lane_of_cell[cell] if self.apart else np.full(len(records), min(self.own_lane, 0))
        lane[records.has(Flag.SECONDARY)] = -1
        # A sequence that the annotation lacks has negative sites, which no probe has.
        origin = (self.sequences[records.sequence] << SEQUENCE_SHIFT)[blocks.record]
        block, edge = probing.probes.visit(
            origin + blocks.start + 1, origin + blocks.end, lane[blocks.record], self.depth
        )
        if probing.unspliced:
            rows = blocks.record[block]
            place = records.sequence[rows] << SEQUENCE_SHIFT | position_of(probing.probes.edges[edge])
            self._count(self.unspliced, records[rows], place, edge, barcode[rows], cell[rows])

    def counts(self) -> FileCounts:
        junction, cell, unique, multi = self.spliced.totals()
        first, end = self.junctions.keys[junction].T
        votes, left, right, both = self.about[:, junction]
        length = end - position_of(first) + 1
        kept = (np.minimum(left, right) >= self.counting.min_anchor) & (length >= self.counting.min_intron)
        kept &= length <= (self.counting.max_intron or np.inf)
        # Only a barcode with a spliced read is a sample.
        is_sample = np.bincount(cell[kept], minlength=len(self.cells) + 1) > 0
        names = [self.cells[at] for at in np.flatnonzero(is_sample)] if self.apart else None
        number = np.cumsum(is_sample) - 1

        def rows(sequence: IntArray, sample: IntArray, *columns: IntArray) -> JunctionRows:
            chrom, used = pd.factorize(sequence, sort=True)
            start, end, strand, unique, multi, overhang = columns
            chroms = [self.chroms[at] for at in used]
            return JunctionRows(
                chroms, chrom, start, end, strand, unique, multi, overhang, samples=names, sample=number[sample]
            )

        strand = np.select([votes > 0, votes < 0], [PLUS, MINUS], UNTOLD)
        columns = sequence_of(first), cell, position_of(first), end, strand, unique, multi, both
        junctions = rows(*(column[kept] for column in columns))
        if not self.probing:
            return FileCounts([junctions], crossings=self.crossings, duplicates=self.duplicates)

        edge, cell, unique, multi = self.unspliced.totals()
        sites, kept = self.probing.probes.edges[edge], is_sample[cell] | (not self.apart)
        own_sequence = np.zeros(len(self.probing.chroms) + 1, np.int64)
        own_sequence[self.sequences] = np.arange(len(self.chroms))
        at = position_of(sites)
        columns = own_sequence[sequence_of(sites)], cell, at, at, np.full(len(at), UNSTRANDED), unique, multi, 0 * at
        reached = np.flatnonzero(self.depth)
        depth = np.array(
            [reached + (0 if self.apart else self.own_lane * self.depth.size), self.depth.ravel()[reached]]
        )
        unspliced = rows(*(column[kept] for column in columns)) if kept.any() else None
        return FileCounts([junctions], unspliced, depth, self.crossings, self.duplicates)
