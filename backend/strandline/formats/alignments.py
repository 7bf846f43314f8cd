"""BAM, SAM and CRAM, streamed through pysam. No index is needed."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pysam

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.text import open_bytes

SUFFIXES = (".bam", ".sam", ".cram")

_START = re.compile(rb"BAM\x01|CRAM[\x02-\x04]|@(?:HD|SQ|RG|PG|CO)\t")
# Every field but bases, qualities and template length, for which htslib would look for the reference genome.
_WITHOUT_BASES = ["required_fields=0x18FF", "decode_md=0"]


def is_alignments(start: bytes) -> bool:
    """Whether a file's first bytes, decompressed, are those of a BAM, a CRAM or a SAM with its header."""
    return bool(_START.match(start))


@contextmanager
def open_alignments(source: Source, *, bases: bool = False) -> Iterator[pysam.AlignmentFile]:
    """Open a file to loop over its records. Faults met inside the block become input errors.

    Set `bases` if the reads' sequences are needed; a CRAM file is then refused.
    """
    options = _WITHOUT_BASES if _is_cram(source, bases=bases) else []
    # htslib would print its own account of a fault, with the storage path in it.
    pysam.set_verbosity(0)
    try:
        alignments = pysam.AlignmentFile(str(source.path), check_sq=False, format_options=options)
    except (OSError, ValueError):
        raise _damaged(source) from None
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
        raise InputError(
            "The header, or a read's name or tag, is not UTF-8 text.",
            code="damaged-alignments",
            source=source.name,
            hint="Correct the header with samtools reheader or, if it looks right, copy the file again.",
        ) from None
    except OSError as error:
        if error.errno:
            raise
        raise _damaged(source) from None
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
            raise _damaged(source)
    return True


def _damaged(source: Source) -> InputError:
    return InputError(
        "The alignment file is cut short or damaged.",
        code="damaged-alignments",
        source=source.name,
        hint="Copy it again, and check that the aligner finished; samtools quickcheck tests a file.",
    )
