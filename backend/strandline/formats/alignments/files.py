"""Opening BAM, SAM and CRAM files, and cutting them into batches of records.

pysam opens and checks every file, but a Python loop over its records is six times slower than a compiled walk,
and holds the interpreter's lock. So it only decodes SAM and CRAM, into BAM records.
"""

import os
import re
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pysam

from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.alignments import bgzf, walk
from strandline.formats.alignments.records import Records, damaged, not_utf8
from strandline.formats.text import open_bytes

SUFFIXES = (".bam", ".sam", ".cram")

_START = re.compile(rb"BAM\x01|CRAM[\x02-\x04]|@(?:HD|SQ|RG|PG|CO)\t")
# Every field but bases and qualities, for which htslib would look for the reference genome. pysam 0.23 needs bytes.
_WITH_TEMPLATE_LENGTHS = [b"required_fields=0x19FF", b"decode_md=0"]
# It also looks for the genome if asked for template lengths in a slice of several sequences, as small contigs make.
_WITHOUT_BASES = [b"required_fields=0x18FF", b"decode_md=0"]
_CONVERTED_RECORDS = 50_000


@dataclass(frozen=True)
class Header:
    source: Source
    lengths: dict[str, int]
    """In the order by which records number the sequences."""
    read_groups: list[str]
    samples: list[str]


def read_header(source: Source) -> Header:
    with open_alignments(source) as alignments:
        # Converting the whole header would cost more than counting a cell's reads, with GRCh38's 3,366 sequences.
        lines = [line for line in str(alignments.header).splitlines() if line.startswith("@RG")]
        lengths = dict(zip(alignments.references, alignments.lengths, strict=True))
    groups = [{field[:2]: field[3:].strip() for field in line.split("\t")[1:]} for line in lines]
    names, samples = (sorted({group[tag] for group in groups if group.get(tag)}) for tag in ("ID", "SM"))
    return Header(source, lengths, names, samples)


def read_alignments(source: Source, *, bases: bool = False, template_lengths: bool = False) -> Iterator[Records]:
    """Every record in file order, mapped or not, in batches of a few megabytes. No batch is empty.

    Set `bases` to use `Records.bases_at`; a CRAM file is then refused. Set `template_lengths` to rely on
    `Records.template_length`; some CRAM files then need their genome.
    """
    with open_alignments(source, bases=bases, template_lengths=template_lengths) as alignments:
        if alignments.is_bam:
            yield from _bam_batches(source)
            return
        with tempfile.TemporaryDirectory(prefix="strandline-bam-") as scratch:
            part, written = Source(source.name, Path(scratch) / "part"), _CONVERTED_RECORDS
            while written == _CONVERTED_RECORDS:
                with pysam.AlignmentFile(str(part.path), "wb0", template=alignments) as bam:
                    written = len(list(map(bam.write, islice(alignments, _CONVERTED_RECORDS))))
                yield from _bam_batches(part)


def _bam_batches(source: Source) -> Iterator[Records]:
    left_over: IntArray = np.empty(0, np.uint8)
    sequences = None
    try:
        for piece in bgzf.pieces(source):
            data = left_over = _after(left_over, piece)
            if sequences is None:
                try:
                    sequences, data = _past_header(data)
                except struct.error:  # It goes on in the next piece.
                    continue
            fields = np.empty((len(walk.FIELDS), len(data) // walk.FIXED_BYTES), np.int64)
            count, used = walk.find_records(data, sequences, fields)
            if used == walk.DAMAGED:
                raise damaged(source)
            left_over = data[used:]
            if count:
                yield Records(source, data, fields[:, :count].copy())
    except InputError:
        raise damaged(source) from None
    if len(left_over):
        raise damaged(source)


def _after(start: IntArray, piece: IntArray) -> IntArray:
    if (free := bgzf.ROOM - len(start)) < 0:
        return np.concatenate([start, piece[bgzf.ROOM :]])
    piece[free : bgzf.ROOM] = start
    return piece[free:]


def _past_header(data: IntArray) -> tuple[int, IntArray]:
    """The number of sequences, and what follows the header."""
    at = 12 + struct.unpack_from("<I", data.data, 4)[0]
    (sequences,) = struct.unpack_from("<I", data.data, at - 4)
    for _ in range(sequences):
        at += 8 + struct.unpack_from("<I", data.data, at)[0]
    struct.unpack_from("<I", data.data, at - 4)
    return sequences, data[at:]


def is_alignments(start: bytes) -> bool:
    """Whether a file's first bytes, decompressed, are those of a BAM, a CRAM or a SAM with its header."""
    return bool(_START.match(start))


@contextmanager
def open_alignments(
    source: Source, *, bases: bool = False, template_lengths: bool = False
) -> Iterator[pysam.AlignmentFile]:
    """Open a file to loop over its records. Faults met inside the block become input errors.

    Set `bases` if the reads' sequences are needed; a CRAM file is then refused.
    """
    fields = _WITH_TEMPLATE_LENGTHS if template_lengths else _WITHOUT_BASES
    options = fields if _is_cram(source, bases=bases) else []
    # htslib would print its own account of a fault, with the storage path in it.
    pysam.set_verbosity(0)
    try:
        alignments = pysam.AlignmentFile(str(source.path), check_sq=False, format_options=options)  # type: ignore[arg-type]
    except (OSError, ValueError):
        raise damaged(source) from None
    try:
        if not alignments.nreferences:
            raise InputError(
                "The header names no reference sequences, so these reads are not aligned.",
                code="not-aligned",
                source=source.name,
                hint="Give the aligner's output, with its @SQ header lines.",
            )
        yield alignments
    except UnicodeDecodeError:
        raise not_utf8(source) from None
    except OSError as error:
        if error.errno:
            raise
        raise damaged(source) from None
    finally:
        # Closing reports a failed read once more.
        with suppress(OSError):
            alignments.close()


def _is_cram(source: Source, *, bases: bool) -> bool:
    """Check the kind of file first: htslib also opens FASTQ, and tickets that point at other servers."""
    with open_bytes(source) as stream:
        start = stream.read(8)
    if not is_alignments(start):
        raise InputError(
            "This is not a BAM or CRAM file, nor a SAM file with its header." if start else "The file is empty.",
            code="not-alignments",
            source=source.name,
            hint="Give the aligner's output. For SAM, write it with samtools view -h.",
        )
    if not start.startswith(b"CRAM"):
        return False
    if bases:
        raise InputError(
            "This step reads the bases, which a CRAM file does not hold without its reference genome.",
            code="cram-needs-reference",
            source=source.name,
            hint="Convert it with samtools view -b -T genome.fa.",
        )
    with source.path.open("rb") as raw:
        raw.seek(-min(38, source.path.stat().st_size), os.SEEK_END)
        # pysam checks a BAM's end marker, but not a CRAM's.
        if b"\xe0EOF" not in raw.read():
            raise damaged(source)
    return True
