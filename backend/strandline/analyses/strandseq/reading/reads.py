"""One cell's aligned reads: its name, its Watson and Crick reads per bin, and the alleles that they show.

pysam opens and checks every file, but a Python loop over its records would hold the interpreter's lock
and leave further threads idle. So a compiled loop walks the BAM records (SAM specification, section 4.2).
"""

import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pysam

from strandline.analyses.strandseq.model.bins import FURTHEST, Bins
from strandline.analyses.strandseq.reading.snvs import Snvs
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.kernels import kernel
from strandline.formats.alignments import open_alignments
from strandline.formats.text import open_bytes

REVERSE, SECOND_READ, DUPLICATE = 0x10, 0x80, 0x400
UNUSABLE = 0xF04
"""Unmapped, secondary, failed, duplicate or supplementary."""
LOWEST_BASE_QUALITY = 13

_BLOCK_BYTES = 1 << 20
_LONGEST_RECORD = 1 << 26
_DAMAGED = -1


@dataclass(frozen=True)
class Header:
    source: Source
    lengths: dict[str, int]
    read_groups: list[str]
    samples: list[str]


@dataclass(frozen=True)
class CellReads:
    reads: IntArray
    """Shape (2, bins): Crick, then Watson."""
    records: int
    duplicates: int
    alleles: IntArray
    """For each base at an SNV: 4 × the SNV's number + 2 if the template was Watson + 1 for the second allele."""


def read_header(source: Source) -> Header:
    with open_alignments(source) as alignments:
        # Converting the whole header would cost more than counting, with GRCh38's 3,366 sequences.
        lines = [line for line in str(alignments.header).splitlines() if line.startswith("@RG")]
        lengths = dict(zip(alignments.references, alignments.lengths, strict=True))
    groups = [{field[:2]: field[3:].strip() for field in line.split("\t")[1:]} for line in lines]
    names, samples = (sorted({group[tag] for group in groups if group.get(tag)}) for tag in ("ID", "SM"))
    return Header(source, lengths, names, samples)


def count_reads(header: Header, bins: Bins, *, bin_size: int, min_mapq: int, snvs: Snvs | None = None) -> CellReads:
    """Count first reads in the bin of their leftmost base. `bins` must tile its chromosomes."""
    chromosome_of = bins.numbers(list(header.lengths))
    places, bases = (snvs.places, snvs.bases) if snvs else (np.zeros(0, np.int64), np.zeros((0, 2), np.uint8))
    reads, tally = np.zeros((2, len(bins)), dtype=np.int32), np.zeros(3, dtype=np.int64)
    alleles, data = [np.zeros(0, dtype=np.int32)], bytearray()
    with _as_bam(header.source, bases=snvs is not None) as bam, open_bytes(bam) as stream:
        _skip_header(stream)
        while block := stream.read(_BLOCK_BYTES):
            data += block
            seen = np.empty(len(data) if snvs else 0, dtype=np.int32)
            used = _walk_records(
                np.frombuffer(data, dtype=np.uint8),
                chromosome_of, bins.offsets, bin_size, min_mapq, places, bases, reads, seen, tally,
            )  # fmt: skip
            if used == _DAMAGED:
                break
            alleles.append(seen[: tally[2]].copy())
            data = data[used:]
    if data:
        raise InputError(
            "The alignment file is cut short or damaged.",
            code="damaged-alignments",
            source=header.source.name,
            hint="Copy it again, and check that the aligner finished.",
        )
    return CellReads(reads, int(tally[0]), int(tally[1]), np.concatenate(alleles))


@contextmanager
def _as_bam(source: Source, *, bases: bool) -> Iterator[Source]:
    with open_bytes(source) as stream:
        is_bam = stream.read(4) == b"BAM\x01"
    if is_bam:
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="strandline-bam-") as scratch:
        path = Path(scratch) / "reads"
        with (
            open_alignments(source, bases=bases) as reads,
            pysam.AlignmentFile(str(path), "wb0", template=reads) as bam,
        ):
            for read in reads:
                bam.write(read)
        yield Source(source.name, path)


def _skip_header(stream: IO[bytes]) -> None:
    stream.read(struct.unpack("<4xi", stream.read(8))[0])
    for _ in range(struct.unpack("<i", stream.read(4))[0]):
        stream.read(struct.unpack("<i", stream.read(4))[0] + 4)


@kernel
def _uint16(data: IntArray, at: int) -> int:
    return int(np.int64(data[at]) | np.int64(data[at + 1]) << 8)


@kernel
def _int32(data: IntArray, at: int) -> int:
    return int(np.int64(np.int32(_uint16(data, at) | _uint16(data, at + 2) << 16)))


@kernel
def _walk_records(
    data: IntArray,
    chromosome_of: IntArray,
    offsets: IntArray,
    bin_size: int,
    min_mapq: int,
    places: IntArray,
    bases: IntArray,
    reads: IntArray,
    seen: IntArray,
    tally: IntArray,
) -> int:
    """Add the whole records in `data` to `reads` and list their alleles in `seen`; return the bytes used.

    `tally` holds the records and the duplicates so far, and the length of `seen`.
    """
    at = 0
    tally[2] = 0
    while at + 36 <= len(data):
        size, sequence, position = _int32(data, at), _int32(data, at + 4), _int32(data, at + 8)
        length, flag = _int32(data, at + 20), _uint16(data, at + 18)
        needed = 32 + data[at + 12] + 4 * _uint16(data, at + 16) + (length + 1) // 2 + length
        if length < 0 or not needed <= size <= _LONGEST_RECORD or sequence >= len(chromosome_of):
            return _DAMAGED
        if at + 4 + size > len(data):
            break
        tally[0] += 1
        tally[1] += flag & DUPLICATE != 0
        chromosome = chromosome_of[sequence] if sequence >= 0 and position >= 0 else -1
        if chromosome >= 0 and not flag & UNUSABLE and data[at + 13] >= min_mapq:
            watson = int((flag & REVERSE != 0) != (flag & SECOND_READ != 0))
            bin_ = offsets[chromosome] + position // bin_size
            if not flag & SECOND_READ and bin_ < offsets[chromosome + 1]:
                reads[watson, bin_] += 1
            if len(places):
                _note_alleles(data, at, chromosome * FURTHEST + position, watson, places, bases, seen, tally)
        at += 4 + size
    return at


@kernel
def _note_alleles(
    data: IntArray, at: int, place: int, watson: int, places: IntArray, bases: IntArray, seen: IntArray, tally: IntArray
) -> None:
    cigar, length = at + 36 + data[at + 12], _int32(data, at + 20)
    sequence = cigar + 4 * _uint16(data, at + 16)
    qualities = sequence + (length + 1) // 2
    snv, after = 0, len(places)
    while snv < after:
        middle = (snv + after) // 2
        snv, after = (middle + 1, after) if places[middle] < place else (snv, middle)
    offset = 0
    for operation in range(cigar, sequence, 4):
        kind, span = data[operation] & 15, (_int32(data, operation) >> 4) & 0xFFFFFFF
        # The bits stand for the operations MIDNSHP=X.
        on_read, on_reference = 0b110010011 >> kind & 1, 0b110001101 >> kind & 1
        while on_reference and snv < len(places) and places[snv] < place + span:
            base = offset + places[snv] - place
            if on_read and base < length and data[qualities + base] >= LOWEST_BASE_QUALITY:
                code = data[sequence + base // 2] >> (0 if base % 2 else 4) & 15
                if code == bases[snv, 0] or code == bases[snv, 1]:
                    seen[tally[2]] = 4 * snv + 2 * watson + (code == bases[snv, 1])
                    tally[2] += 1
            snv += 1
        place += span * on_reference
        offset += span * on_read
