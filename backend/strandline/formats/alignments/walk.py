"""Compiled loops over decompressed BAM records (SAM specification, section 4.2).

`data` is bytes, and `at` is where a record starts in it. `find_records` checks that each record's parts fit inside
it; every other loop relies on that.
"""

import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel

DAMAGED = -1
FIXED_BYTES = 36
FIELDS = ("at", "sequence", "start", "mapq", "flag", "mate_sequence", "mate_start", "template_length")
LONGEST_RECORD = 1 << 26

# A bit for each of the operations MIDNSHP=X, from the right.
_ON_READ, _ON_REFERENCE, _MATCHING = 0b110010011, 0b110001101, 0b010000001
_SKIP, _SOFT_CLIP, _HARD_CLIP = 3, 4, 5
_TEXT, _HEX, _ARRAY, _LETTER = b"ZHBA"
_TAG_BYTES, _INTEGER_BYTES = np.zeros((2, 256), np.int64)
_TAG_BYTES[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8
_INTEGER_BYTES[list(b"cCsSiI")] = 1, 1, 2, 2, 4, 4
_FIRST_SIGNED = ord("a")
_LONG_CIGAR = int.from_bytes(b"CG", "little")


@kernel(fastmath=True)
def _uint16(data: IntArray, at: int) -> int:
    # Unsigned indices spare the test for a negative one. `fastmath` has these helpers inlined.
    return int(np.int64(data[np.uint64(at)]) | np.int64(data[np.uint64(at + 1)]) << 8)


@kernel(fastmath=True)
def _int32(data: IntArray, at: int) -> int:
    return int(np.int64(np.int32(_uint16(data, at) | _uint16(data, at + 2) << 16)))


@kernel(fastmath=True)
def _has_zero_byte(data: IntArray, at: int) -> bool:
    """Among eight. Subtracting 1 sets a byte's clear top bit only if the byte was 0."""
    word = _uint16(data, at) | _uint16(data, at + 2) << 16 | _uint16(data, at + 4) << 32 | _uint16(data, at + 6) << 48
    return (word - 0x0101010101010101) & ~word & -0x7F7F7F7F7F7F7F80 != 0


@kernel
def find_records(data: IntArray, sequences: int, fields: IntArray) -> tuple[int, int]:
    """Fill a column of `FIELDS` for each whole record; return their number, and the bytes used or `DAMAGED`."""
    count = at = 0
    while at + FIXED_BYTES <= len(data):
        size, sequence, bases = _int32(data, at), _int32(data, at + 4), _int32(data, at + 20)
        mate_sequence, name = _int32(data, at + 24), data[at + 12]
        needed = 32 + name + 4 * _uint16(data, at + 16) + (bases + 1) // 2 + bases
        if bases < 0 or name == 0 or not needed <= size <= LONGEST_RECORD:
            return count, DAMAGED
        if min(sequence, mate_sequence) < -1 or max(sequence, mate_sequence) >= sequences:
            return count, DAMAGED
        if at + 4 + size > len(data):
            break
        fields[0, count], fields[1, count], fields[2, count] = at, sequence, _int32(data, at + 8)
        fields[3, count], fields[4, count], fields[5, count] = data[at + 13], _uint16(data, at + 18), mate_sequence
        fields[6, count], fields[7, count] = _int32(data, at + 28), _int32(data, at + 32)
        count += 1
        at += 4 + size
    return count, at


@kernel(fastmath=True)
def _tag_area(data: IntArray, at: int) -> tuple[int, int]:
    bases = _int32(data, at + 20)
    first = at + FIXED_BYTES + data[at + 12] + 4 * _uint16(data, at + 16) + (bases + 1) // 2 + bases
    return first, at + 4 + _int32(data, at)


@kernel(fastmath=True)
def _tag_end(data: IntArray, field: int, end: int) -> tuple[int, int]:
    """Where the value of the tag at `field` ends, and where the next tag starts, or `DAMAGED`."""
    kind, value = data[np.uint64(field + 2)], field + 3
    stop = following = value + _TAG_BYTES[kind]
    if (kind == _TEXT) | (kind == _HEX):
        while stop + 8 <= end and not _has_zero_byte(data, stop):
            stop += 8
        while stop < end and data[np.uint64(stop)]:
            stop += 1
        following = stop + 1
    elif kind == _ARRAY and value + 5 <= end:
        stop = following = value + 5 + _TAG_BYTES[data[value]] * _int32(data, value + 1)
    return stop, following if value < following <= end else DAMAGED


@kernel(fastmath=True)
def _find_tag(data: IntArray, at: int, tag: int) -> tuple[int, int]:
    """Where a tag's value starts and ends, after the byte of its type; 0 if it is not found."""
    field, end = _tag_area(data, at)
    while DAMAGED < field < end - 3:
        stop, following = _tag_end(data, field, end)
        if _uint16(data, field) == tag and following != DAMAGED:
            return field + 3, stop
        field = following
    return 0, 0


@kernel
def find_tags(data: IntArray, records: IntArray, slot_of: IntArray, spans: IntArray) -> bool:
    """Fill `spans`, zero at first and of shape (tags, 2, records), as `_find_tag` would. False for a damaged record.

    `slot_of` gives each of the 65,536 tags its place among those wanted, or -1.
    """
    for number, at in enumerate(records):
        (field, end), wanted = _tag_area(data, at), len(spans)
        while wanted and field + 3 < end:
            stop, following = _tag_end(data, field, end)
            if following == DAMAGED:
                return False
            slot = slot_of[np.uint64(_uint16(data, field))]
            if slot >= 0 and not spans[slot, 0, number]:
                spans[slot, 0, number], spans[slot, 1, number] = field + 3, stop
                wanted -= 1
            field = following
    return True


@kernel
def read_integers(data: IntArray, starts: IntArray, values: IntArray) -> None:
    """Overwrite `values` where the tag that starts there is an integer."""
    for number, start in enumerate(starts):
        if start and _INTEGER_BYTES[data[start - 1]]:
            size, value = _INTEGER_BYTES[data[start - 1]], 0
            for byte in range(size):
                value |= int(np.int64(data[start + byte]) << 8 * byte)
            negative = data[start - 1] >= _FIRST_SIGNED and data[start + size - 1] >= 128
            values[number] = value - (1 << 8 * size) if negative else value


@kernel
def end_texts(data: IntArray, starts: IntArray, ends: IntArray, text_ends: IntArray) -> None:
    """A tag that is neither text nor a letter ends where it starts."""
    for number, start in enumerate(starts):
        is_text = start > 0 and data[np.uint64(start - 1)] in (_TEXT, _LETTER)
        text_ends[number] = ends[number] if is_text else start


@kernel
def hash_spans(data: IntArray, starts: IntArray, ends: IntArray, hashes: IntArray) -> None:
    """FNV-1a, then SplitMix64's last step so that similar texts get unrelated numbers. Empty spans give 0."""
    for number in range(len(starts)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(starts[number], ends[number]):
            value = (value ^ np.uint64(data[np.uint64(at)])) * np.uint64(0x100000001B3)
        value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        hashes[number] = value ^ value >> np.uint64(31) if ends[number] > starts[number] else np.uint64(0)


@kernel
def copy_spans(data: IntArray, starts: IntArray, ends: IntArray, joined: IntArray) -> None:
    written = 0
    for number in range(len(starts)):
        for at in range(starts[number], ends[number]):
            joined[written] = data[at]
            written += 1


@kernel
def find_cigars(data: IntArray, records: IntArray, spans: IntArray) -> None:
    """Where each record's operations start and end, 4 bytes each."""
    for number, at in enumerate(records):
        start = at + FIXED_BYTES + data[at + 12]
        end = start + 4 * _uint16(data, at + 16)
        # Over 65,535 operations are kept in a tag, and the field holds one clip of the whole read and one skip.
        if end - start == 8 and _int32(data, start) == _int32(data, at + 20) << 4 | _SOFT_CLIP:
            value, stop = _find_tag(data, at, _LONG_CIGAR)
            if value > 0 and data[value - 1] == _ARRAY and _TAG_BYTES[data[value]] == 4:
                start, end = value + 5, stop
        spans[0, number], spans[1, number] = start, end


@kernel(fastmath=True)
def _operation(data: IntArray, at: int) -> tuple[int, int]:
    return int(data[at] & 15), _int32(data, at) >> 4 & 0xFFFFFFF


@kernel
def measure_cigars(data: IntArray, cigars: IntArray, sizes: IntArray) -> None:
    """Rows of `sizes`, zero at first: reference bases spanned, introns, and bases clipped on the left and right."""
    for number in range(cigars.shape[1]):
        side = 2
        for at in range(cigars[0, number], cigars[1, number], 4):
            kind, length = _operation(data, at)
            if kind in (_SOFT_CLIP, _HARD_CLIP):
                sizes[side, number] += length
            else:
                side = 3
                sizes[0, number] += length * (_ON_REFERENCE >> kind & 1)
                sizes[1, number] += kind == _SKIP


@kernel
def find_introns(data: IntArray, cigars: IntArray, starts: IntArray, introns: IntArray) -> None:
    """A column of `introns`, zero at first, for each skip: record, start, end, and the matches before and after it."""
    count = 0
    for number in range(cigars.shape[1]):
        position, matches, after_intron = starts[number], 0, False
        for at in range(cigars[0, number], cigars[1, number], 4):
            kind, length = _operation(data, at)
            if _MATCHING >> kind & 1:
                matches += length
                if after_intron:
                    introns[4, count - 1] = matches
            else:
                after_intron = kind == _SKIP
                if after_intron:
                    introns[0, count], introns[1, count] = number, position
                    introns[2, count], introns[3, count] = position + length, matches
                    count += 1
                matches = 0
            position += length * (_ON_REFERENCE >> kind & 1)


@kernel
def find_bases(
    data: IntArray, records: IntArray, cigars: IntArray, origins: IntArray, sites: IntArray, found: IntArray
) -> int:
    """A column of `found` for each site that a base is aligned to: record, site, base, quality. Returns how many.

    `origins` has two rows: each record's start, and the number of the first site at or after it.
    """
    count = 0
    for number, record in enumerate(records):
        place, site, offset, bases = origins[0, number], origins[1, number], 0, _int32(data, record + 20)
        letters = record + FIXED_BYTES + data[record + 12] + 4 * _uint16(data, record + 16)
        for at in range(cigars[0, number], cigars[1, number], 4):
            kind, length = _operation(data, at)
            on_read, on_reference = _ON_READ >> kind & 1, _ON_REFERENCE >> kind & 1
            while on_reference and site < len(sites) and sites[site] < place + length:
                base = offset + sites[site] - place
                if on_read and base < bases:
                    found[0, count], found[1, count] = number, site
                    found[2, count] = data[letters + base // 2] >> (0 if base % 2 else 4) & 15
                    found[3, count] = data[letters + (bases + 1) // 2 + base]
                    count += 1
                site += 1
            place += length * on_reference
            offset += length * on_read
    return count
