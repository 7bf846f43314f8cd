"""A batch of alignment records as columns. Positions count from 0, and ends are excluded."""

from enum import IntFlag
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.alignments import walk

_BASES = np.frombuffer(b"=ACMGRSVTWYHKDBN", np.uint8)


class Flag(IntFlag):
    PAIRED = 0x1
    PROPER_PAIR = 0x2
    UNMAPPED = 0x4
    MATE_UNMAPPED = 0x8
    REVERSE = 0x10
    MATE_REVERSE = 0x20
    FIRST_READ = 0x40
    SECOND_READ = 0x80
    SECONDARY = 0x100
    FAILED = 0x200
    DUPLICATE = 0x400
    SUPPLEMENTARY = 0x800


class Introns(NamedTuple):
    """One entry for each CIGAR ``N``, in the order of the records."""

    record: IntArray
    start: IntArray
    end: IntArray
    left_anchor: IntArray
    """The unbroken run of ``M`` and ``=`` that ends at the intron."""
    right_anchor: IntArray


class Blocks(NamedTuple):
    """The stretches of the reference that records cover, between their introns. Deletions do not break them."""

    record: IntArray
    start: IntArray
    end: IntArray


class Bases(NamedTuple):
    record: IntArray
    site: IntArray
    letter: IntArray
    """The base's ASCII code, in upper case."""
    quality: IntArray
    """255 where the record has no qualities."""


class Records:
    """The fixed fields are arrays. All else is decoded on request, so choose records first: ``records[mask]``.

    `sequence` and `mate_sequence` number the header's sequences, or are -1. `template_length` is signed.
    """

    def __init__(self, source: Source, data: IntArray, fields: IntArray) -> None:
        self._source, self._data, self._fields = source, data, fields
        self._tags: dict[str, IntArray] = {}
        self._at: IntArray = fields[0]
        self.sequence: IntArray = fields[1]
        self.start: IntArray = fields[2]
        self.mapq: IntArray = fields[3]
        self.flag: IntArray = fields[4]
        self.mate_sequence: IntArray = fields[5]
        self.mate_start: IntArray = fields[6]
        self.template_length: IntArray = fields[7]

    def __len__(self) -> int:
        return len(self._at)

    def __getitem__(self, chosen: BoolArray | IntArray) -> "Records":
        numbers = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        part = Records(self._source, self._data, self._fields.take(numbers, axis=1))
        part._tags = {tag: spans.take(numbers, axis=1) for tag, spans in self._tags.items()}
        return part

    def has(self, flags: Flag) -> BoolArray:
        """Whether any of these flags is set."""
        return np.asarray(self.flag & int(flags) != 0)

    @property
    def placed(self) -> BoolArray:
        """Mapped, with a sequence and a position."""
        return ~self.has(Flag.UNMAPPED) & (self.sequence >= 0) & (self.start >= 0)

    @property
    def end(self) -> IntArray:
        return np.asarray(self.start + self._sizes[0])

    @property
    def spliced(self) -> BoolArray:
        return np.asarray(self._sizes[1] > 0)

    @property
    def clipped(self) -> IntArray:
        """Shape (2, records): the bases clipped, soft or hard, at the left and at the right end on the reference."""
        return self._sizes[2:]

    def introns(self) -> Introns:
        return self._introns

    @cached_property
    def _introns(self) -> Introns:
        found = np.zeros((5, self._sizes[1].sum()), np.int64)
        walk.find_introns(self._data, self._cigars, self.start, found)
        return Introns(*found)

    def blocks(self) -> Blocks:
        introns, record = self.introns(), np.repeat(np.arange(len(self)), self._sizes[1] + 1)
        start, end = self.start[record], self.end[record]
        before_intron = introns.record + np.arange(len(introns.record))
        end[before_intron], start[before_intron + 1] = introns.start, introns.end
        return Blocks(record, start, end)

    def bases_at(self, sites: IntArray, origins: IntArray) -> Bases:
        """The bases aligned to `sites`, which are sorted. `origins` are the records' starts on the same axis."""
        first, after = np.searchsorted(sites, (origins, origins + self._sizes[0]))
        found = np.empty((4, (after - first).sum()), np.int64)
        count = walk.find_bases(self._data, self._at, self._cigars, np.stack([origins, first]), sites, found)
        record, site, code, quality = found[:, :count]
        return Bases(record, site, _BASES[code], quality)

    def names(self) -> pa.Array:
        """Null for a read that has no name (``*``)."""
        return self._texts(*self._name_spans())

    def name_hashes(self) -> IntArray:
        """64-bit numbers that are the same in every run and file; 0 for a read that has no name."""
        return self._hashes(*self._name_spans())

    def find_tags(self, *tags: str) -> None:
        """Look for several tags in one walk, which is quicker than one for each as they are asked for."""
        if wanted := [tag for tag in dict.fromkeys(tags) if tag not in self._tags]:
            slot_of, spans = np.full(1 << 16, -1, np.int8), np.zeros((len(wanted), 2, len(self)), np.int64)
            slot_of[[int.from_bytes(tag.encode(), "little") for tag in wanted]] = np.arange(len(wanted))
            if not walk.find_tags(self._data, self._at, slot_of, spans):
                raise damaged(self._source)
            self._tags |= zip(wanted, spans, strict=True)

    def number_tag(self, tag: str, *, missing: int) -> IntArray:
        """An integer tag, such as ``NH``. A tag of another type counts as missing, here and below."""
        values = np.full(len(self), missing, np.int64)
        walk.read_integers(self._data, self._tag_spans(tag)[0], values)
        return values

    def letter_tag(self, tag: str) -> IntArray:
        """The ASCII code of a tag of one letter, such as ``XS`` or ``ts``; 0 where it is missing."""
        starts, ends = self._text_spans(tag)
        return np.where(ends - starts == 1, self._data[starts], 0)

    def text_tag(self, tag: str) -> pa.Array:
        """A text tag, such as ``CB``; null where it is missing or empty."""
        return self._texts(*self._text_spans(tag))

    def tag_hashes(self, tag: str) -> IntArray:
        """A text tag, such as ``UB``, hashed as names are; 0 where it is missing or empty."""
        return self._hashes(*self._text_spans(tag))

    @cached_property
    def _cigars(self) -> IntArray:
        spans = np.empty((2, len(self)), np.int64)
        walk.find_cigars(self._data, self._at, spans)
        return spans

    @cached_property
    def _sizes(self) -> IntArray:
        sizes = np.zeros((4, len(self)), np.int64)
        walk.measure_cigars(self._data, self._cigars, sizes)
        return sizes

    def _name_spans(self) -> tuple[IntArray, IntArray]:
        starts, lengths = self._at + walk.FIXED_BYTES, self._data[self._at + 12] - 1
        return starts, np.where((lengths == 1) & (self._data[starts] == ord("*")), starts, starts + lengths)

    def _tag_spans(self, tag: str) -> IntArray:
        self.find_tags(tag)
        return self._tags[tag]

    def _text_spans(self, tag: str) -> tuple[IntArray, IntArray]:
        starts, ends = self._tag_spans(tag)
        text_ends = np.empty_like(ends)
        walk.end_texts(self._data, starts, ends, text_ends)
        return starts, text_ends

    def _hashes(self, starts: IntArray, ends: IntArray) -> IntArray:
        hashes = np.empty(len(self), np.uint64)
        walk.hash_spans(self._data, starts, ends, hashes)
        return hashes.view(np.int64)

    def _texts(self, starts: IntArray, ends: IntArray) -> pa.Array:
        offsets = np.concatenate([[0], np.cumsum(ends - starts)]).astype(np.int32)
        joined = np.empty(offsets[-1], np.uint8)
        walk.copy_spans(self._data, starts, ends, joined)
        present = np.packbits(ends > starts, bitorder="little")
        texts = pa.Array.from_buffers(pa.string(), len(self), [pa.py_buffer(a) for a in (present, offsets, joined)])
        try:
            texts.validate(full=True)
        except pa.ArrowInvalid:
            raise not_utf8(self._source) from None
        return texts


def text_hash(text: str) -> int:
    """The number that `Records.tag_hashes` gives for this text."""
    data, hashes = np.frombuffer(bytearray(text, "utf-8"), np.uint8), np.empty(1, np.uint64)
    walk.hash_spans(data, np.array([0]), np.array([len(data)]), hashes)
    return int(hashes.view(np.int64)[0])


def damaged(source: Source) -> InputError:
    return InputError(
        "The alignment file is cut short or damaged.",
        code="damaged-alignments",
        source=source.name,
        hint="Copy it again, and check that the aligner finished; samtools quickcheck tests a file.",
    )


def not_utf8(source: Source) -> InputError:
    return InputError(
        "The header, or a read's name or tag, is not UTF-8 text.",
        code="damaged-alignments",
        source=source.name,
        hint="Correct the header with samtools reheader or, if it looks right, copy the file again.",
    )
