"""Aligned reads as a library: the 5′ end of each fragment, on both strands."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.kernels import kernel
from strandline.contract.notices import notify
from strandline.formats.alignments import Flag, Records, is_alignments, read_alignments, read_header
from strandline.formats.coverage import CoverageTrack, check_size
from strandline.formats.text import open_bytes

MOST_CLIPPED = 3
UMI_IN_NAME = "name"
_REVERSE = int(Flag.REVERSE)
_PREVIEW_BATCHES = 8
_WORRYING_CLIPPED_SHARE = 0.2
_ONE_STRAND_READS = 1000


@dataclass(frozen=True)
class Counting:
    reads: tuple[int, ...]
    """Which reads of a pair to count, each apart. A read without a mate is read 1."""
    whole_reads: bool
    """Give the reads' coverage, not their 5′ ends."""
    umi: str | None
    start_only: bool


@dataclass(frozen=True)
class AlignedReads:
    """One read of each fragment."""

    tracks: list[CoverageTrack]
    """Forward and reverse."""
    read: int
    is_paired: bool
    clipped: float
    """The share of the alignments that was left out for a clipped 5′ end."""


def holds_alignments(source: Source) -> bool:
    with open_bytes(source) as stream:
        return is_alignments(stream.read(8))


@kernel
def _place(
    sequence: IntArray,
    flag: IntArray,
    start: IntArray,
    end: IntArray,
    left_clip: IntArray,
    right_clip: IntArray,
    replicon_of: IntArray,
    offsets: IntArray,
    lengths: IntArray,
    reads: IntArray,
    weight: FloatArray,
) -> int:
    """Fill `reads` with each 5′ end's place on the axis and the read's length. Returns how many were too clipped."""
    clipped = 0
    for row in range(len(start)):
        replicon, reverse = replicon_of[sequence[row]], flag[row] & _REVERSE
        if (right_clip[row] if reverse else left_clip[row]) > MOST_CLIPPED:
            clipped, weight[row] = clipped + 1, 0
        base = end[row] - 1 if reverse else start[row]
        # An aligner that knows of circles lets a read run on past the last base.
        if not 0 <= base < lengths[replicon]:
            base %= lengths[replicon]
        reads[0, row] = 2 * offsets[-1] - 1 - offsets[replicon] - base if reverse else offsets[replicon] + base
        reads[1, row] = min(end[row] - start[row], base + 1 if reverse else lengths[replicon] - base)
    return clipped


@kernel
def _count(reads: IntArray, weight: FloatArray, whole_reads: bool, counts: FloatArray) -> None:
    """For whole reads, the counts are the changes in coverage."""
    for row in range(len(weight)):
        counts[reads[0, row]] += weight[row]
        if whole_reads:
            counts[reads[0, row] + reads[1, row]] -= weight[row]


class _Tally:
    """Counts of one read of the pairs, at every place of an axis."""

    def __init__(self, axis: Axis, how: Counting) -> None:
        self.axis, self.how = axis, how
        # Pages that no read touches are never allocated.
        self.counts = np.zeros(axis.size)
        self.alignments = self.clipped = 0
        self.molecules: list[pd.DataFrame] = []

    def add(self, records: Records, replicon_of: IntArray, umis: IntArray | None) -> None:
        reads = np.empty((2, len(records)), np.int64)
        weight, axis = _weights(records), self.axis
        left, right = records.clipped
        self.alignments += len(records)
        self.clipped += _place(
            records.sequence,
            records.flag,
            records.start,
            records.end,
            left,
            right,
            replicon_of,
            axis.offsets,
            axis.lengths,
            reads,
            weight,
        )
        if umis is None:
            _count(reads, weight, self.how.whole_reads, self.counts)
        else:
            molecules = pd.DataFrame({"at": reads[0], "span": reads[1], "umi": umis, "weight": weight})
            self.molecules.append(molecules[weight > 0].drop_duplicates(["at", "umi"]))

    def tracks(self, source: str) -> list[CoverageTrack]:
        if self.molecules:
            molecules = pd.concat(self.molecules).drop_duplicates(["at", "umi"])
            reads = np.array([molecules["at"], molecules["span"]], np.int64)
            _count(reads, molecules["weight"].to_numpy(copy=True), self.how.whole_reads, self.counts)
        at = np.flatnonzero(self.counts != 0)
        start, end, value = at, at + 1, self.counts[at]
        if self.how.whole_reads:
            # Sums of thirds do not quite return to 0.
            level = np.cumsum(value).round(6)
            rows = np.flatnonzero(level[:-1] > 0)
            start, end, value = at[rows], at[rows + 1], level[rows]
        axis, half = self.axis, np.searchsorted(start, self.axis.size // 2)
        forward = start[:half], end[:half], value[:half]
        reverse = axis.size - end[half:][::-1], axis.size - start[half:][::-1], value[half:][::-1]
        return [self._track(source, *runs) for runs in (forward, reverse)]

    def _track(self, source: str, start: IntArray, end: IntArray, value: FloatArray) -> CoverageTrack:
        axis = self.axis
        replicon = np.searchsorted(axis.offsets, start, side="right") - 1
        start, end = ((edge - axis.offsets[replicon]).astype(np.int32) for edge in (start, end))
        no_lines = np.zeros(len(axis.names), np.int64)
        return CoverageTrack(source, axis.names, axis.lengths, replicon, start, end, value.astype(np.float32), no_lines)


def read_aligned(
    source: Source, genome: RepliconNames | None, lengths: dict[str, int], how: Counting
) -> list[AlignedReads]:
    """Each of the wanted reads that the file has. With a genome, only its replicons count, under its names."""
    axis, replicon_of = _replicons(source, genome, lengths)
    tallies, is_paired, elsewhere = {read: _Tally(axis, how) for read in how.reads}, False, 0
    for batch in islice(read_alignments(source), _PREVIEW_BATCHES if how.start_only else None):
        # Duplicates stay: a start site is a pile of them.
        usable = batch.placed & ~batch.has(Flag.SUPPLEMENTARY | Flag.FAILED)
        known = usable & (replicon_of[batch.sequence] >= 0)
        elsewhere += int(np.count_nonzero(usable) - np.count_nonzero(known))
        paired = batch.has(Flag.PAIRED)
        is_paired |= bool(paired.any())
        second = paired & batch.has(Flag.SECOND_READ)
        for read, tally in tallies.items():
            chosen: BoolArray = known & (second == (read == 2))
            if chosen.any():
                records = batch if chosen.all() else batch[chosen]
                umis = _umis(records, how.umi, source) if how.umi else None
                tally.add(records, replicon_of, umis)
    if elsewhere:
        others = listing(name for name, at in zip(read_header(source).lengths, replicon_of, strict=True) if at < 0)
        message = f"{source.name}: left out {counted(elsewhere, 'alignment')} to {others}, not in the genome."
        notify("other-replicons", message, count=elsewhere)
    _check_first(source, tallies[how.reads[0]], how.reads[0])
    return [
        AlignedReads(tally.tracks(source.name), read, is_paired, float(tally.clipped / tally.alignments))
        for read, tally in tallies.items()
        if tally.alignments > tally.clipped
    ]


def _replicons(source: Source, genome: RepliconNames | None, lengths: dict[str, int]) -> tuple[Axis, IntArray]:
    """The replicons to count, and the number among them of each of the header's sequences, or -1."""
    declared = read_header(source).lengths
    known = genome.match(declared, source.name) if genome else {name: name for name in declared}
    kept = [name for name in declared if name in known and declared[name]]
    for name in kept if genome else ():
        if declared[name] != lengths[known[name]]:
            raise InputError(
                f"These reads were aligned to a {name} of {declared[name]:,} bases, but the genome's has "
                f"{lengths[known[name]]:,}.",
                code="genome-differs",
                source=source.name,
                hint="Give the genome that the reads were aligned to.",
            )
    sizes = np.array([declared[name] for name in kept], np.int64)
    check_size(source.name, sizes)
    return Axis([known[name] for name in kept], sizes), pd.Index(kept).get_indexer(pd.Index(list(declared)))


def _weights(records: Records) -> FloatArray:
    """An alignment that is one of NH counts 1 / NH. Where that tag is absent, only the primary one counts."""
    alignments = records.number_tag("NH", missing=0)
    return np.asarray(((alignments > 0) | ~records.has(Flag.SECONDARY)) / np.maximum(alignments, 1))


def _umis(records: Records, place: str, source: Source) -> IntArray:
    if place == UMI_IN_NAME:
        found = pc.extract_regex(records.names(), r"[_:](?P<umi>[ACGTN]{4,}(?:[-+][ACGTN]+)?)$")
        texts = pc.struct_field(found, "umi")
        lacking = texts.null_count
        umis: IntArray = pd.util.hash_array(texts.fill_null("").to_numpy(zero_copy_only=False)).view(np.int64)
    else:
        umis = records.tag_hashes(place)
        lacking = np.count_nonzero(umis == 0)
    if lacking:
        raise InputError(
            f"Some reads have no UMI {'at the end of their name' if place == UMI_IN_NAME else f'in the tag {place}'}.",
            code="no-umi",
            source=source.name,
            field="umi",
            hint="Give the tag that holds it, such as RX, or name for one that follows the name's last _ or colon.",
        )
    return umis


def _check_first(source: Source, tally: _Tally, read: int) -> None:
    if tally.alignments > tally.clipped:
        return
    if tally.clipped:
        found = f"Every read has over {MOST_CLIPPED} clipped bases at its 5′ end."
        hint = "Trim adapters, barcodes and UMIs, and align the reads again."
    elif read == 2:
        found, hint = "No second read of a pair is aligned.", "For single reads, leave the option read unset."
    else:
        found, hint = "No read is aligned to the genome.", "Check the file, or leave this library out."
    raise InputError(found, code="empty-library", source=source.name, hint=hint)


def check_aligned(name: str, reads: AlignedReads) -> None:
    if reads.clipped:
        worrying = reads.clipped > _WORRYING_CLIPPED_SHARE
        message = (
            f"{name}: left out the {100 * reads.clipped:.2g}% of reads with over {MOST_CLIPPED} clipped bases at the "
            f"5′ end.{' Were adapters, barcodes and UMIs trimmed?' * worrying}"
        )
        notify("clipped-reads", message, level="warning" if worrying else "info")
    fewer, more = sorted(len(track.value) for track in reads.tracks)
    if not fewer and more >= _ONE_STRAND_READS:
        raise InputError(
            "All reads lie on one strand, but a file of aligned reads is one whole library.",
            code="missing-strand",
            source=name,
            hint="Give the aligner's output, or join the two strands with samtools merge.",
        )
