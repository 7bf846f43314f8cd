"""Aligned reads in BAM, SAM and CRAM files, as columns. No index is needed."""

from strandline.formats.alignments.files import (
    SUFFIXES,
    Header,
    is_alignments,
    open_alignments,
    read_alignments,
    read_header,
)
from strandline.formats.alignments.records import Flag, Records

__all__ = [
    "SUFFIXES",
    "Flag",
    "Header",
    "Records",
    "is_alignments",
    "open_alignments",
    "read_alignments",
    "read_header",
]
