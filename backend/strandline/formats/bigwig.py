"""Read bigWig (Kent et al. 2010) as arrays. No library that does so has wheels for every Python that is supported."""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np

from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.formats.coverage import MOST_BASES, CoverageTrack, Runs, assemble_track, check_size

_MAGIC = b"\x26\xfc\x8f\x88"
_NAMES_HEADER, _INDEX_HEADER, _SECTION_HEADER = 32, 48, 24
_BEDGRAPH, _VARIABLE, _FIXED = 1, 2, 3
_WORDS = {_BEDGRAPH: 3, _VARIABLE: 2, _FIXED: 1}
"""The 4-byte words in one item of each kind of section."""
_LARGEST_SECTION = _SECTION_HEADER + 12 * 65_535
_SECTIONS_IN_BLOCK = 200


def is_bigwig(source: Source) -> bool:
    with source.path.open("rb") as stream:
        return stream.read(4) in (_MAGIC, _MAGIC[::-1])


def read_bigwig(source: Source, most_blocks: int | None = None) -> CoverageTrack:
    try:
        with source.path.open("rb") as stream:
            file = _File(stream, source.path.stat().st_size)
            names, lengths = file.sequences()
            check_size(source.name, lengths)
            return assemble_track(source.name, names, islice(_blocks(file, lengths), most_blocks and most_blocks + 1))
    except InputError:
        raise
    except (ValueError, LookupError, struct.error, zlib.error):
        raise InputError(
            "This bigWig file is cut short or damaged.",
            code="damaged-file",
            source=source.name,
            hint="Copy or download it again.",
        ) from None


class _File:
    def __init__(self, stream: IO[bytes], size: int) -> None:
        self.stream, self.size, self.unread = stream, size, 2 * size
        self.order = "<" if self.read(0, 4) == _MAGIC else ">"
        self.names_at, self.index_at, self.is_compressed = self.unpack("8xQ8xQ20xI", 0)

    def read(self, at: int, size: int) -> bytes:
        # No part is read twice, so a tree that leads back to itself soon runs out.
        self.unread -= size
        if at + size > self.size or self.unread < 0:
            raise ValueError("The file points outside itself.")
        self.stream.seek(at)
        return self.stream.read(size)

    def unpack(self, layout: str, at: int) -> tuple[int, ...]:
        return struct.unpack(self.order + layout, self.read(at, struct.calcsize(self.order + layout)))

    def leaves(self, root: int, key_size: int, layout: str) -> Iterator[tuple[bytes, int, int]]:
        """The keys and two numbers of a tree's leaves, in order. Both of the file's trees have this shape."""
        nodes = [root]
        while nodes:
            at = nodes.pop()
            is_leaf, count = self.unpack("?xH", at)
            item = struct.Struct(f"{self.order}{key_size}s{layout if is_leaf else 'Q'}")
            items = item.iter_unpack(self.read(at + 4, count * item.size))
            if is_leaf:
                yield from items
            else:
                nodes += reversed([child for _, child in items])

    def sequences(self) -> tuple[list[str], list[int]]:
        key_size, count = self.unpack("8xI4xQ", self.names_at)
        leaves = self.leaves(self.names_at + _NAMES_HEADER, key_size, "II")
        found = {number: (name.rstrip(b"\0").decode(), length) for name, number, length in leaves}
        if len(found) != count or len({name for name, _ in found.values()}) != count:
            raise ValueError("The names are not those that were counted.")
        return [found[number][0] for number in range(count)], [found[number][1] for number in range(count)]

    def sections(self) -> Iterator[np.ndarray]:
        """Rows of sequence, start, end and the value's bits."""
        for _, at, size in self.leaves(self.index_at + _INDEX_HEADER, 16, "QQ"):
            data = self.read(at, size)
            if self.is_compressed:
                inflater = zlib.decompressobj()
                data = inflater.decompress(data, _LARGEST_SECTION)
                if not inflater.eof:
                    raise ValueError("A section does not end.")
            sequence, first, _, step, span, kind, count = struct.unpack_from(self.order + "5IBxH", data)
            items = np.frombuffer(data, f"{self.order}u4", count * _WORDS[kind], _SECTION_HEADER).astype(np.int64)
            items = items.reshape(count, _WORDS[kind])
            start = first + step * np.arange(count) if kind == _FIXED else items[:, 0]
            end = items[:, 1] if kind == _BEDGRAPH else start + span
            yield np.array([np.full(count, sequence), start, end, items[:, -1]])


def _blocks(file: _File, lengths: list[int]) -> Iterator[Runs]:
    """First each sequence's whole length without a value, and then the values with equal neighbours joined."""
    nothing = np.zeros(len(lengths), np.int32)
    yield Runs(
        np.arange(len(lengths), dtype=np.int32),
        nothing,
        np.array(lengths, np.int32),
        nothing.astype(np.float32),
        nothing,
        nothing,
    )
    sections, items = file.sections(), 0
    while some := list(islice(sections, _SECTIONS_IN_BLOCK)):
        sequence, start, end, bits = np.concatenate(some, axis=1)
        items += len(start)
        if items > MOST_BASES or (start >= end).any() or (end > np.array(lengths)[sequence]).any():
            raise ValueError("An interval lies outside its sequence.")
        value = bits.astype(np.uint32).view(np.float32)
        sequence, start, end = (column.astype(np.int32) for column in (sequence, start, end))
        yield Runs.joined(
            sequence, start, end, np.where(np.isnan(value), np.float32(0), value), np.zeros(len(value), np.int32)
        )
