"""The bytes of a BAM file, in pieces. Its blocks are compressed one by one (SAM specification, section 4.1).

So each can be given whole to libdeflate, which is a third quicker than a decoder of streams, and on any thread.
"""

import os
import struct
from collections.abc import Iterator

import deflate
import numpy as np

from strandline.contract.arrays import IntArray
from strandline.contract.inputs import Source
from strandline.contract.parallel import map_stream
from strandline.formats.text import damaged, is_bgzf, open_bytes

PIECE_BYTES = 1 << 22
ROOM = 1 << 14
"""Each piece begins with so many unused bytes, for what was left of the one before."""
_READ_BYTES = 1 << 20
_HEADER, _SIZE = struct.Struct("<16sH"), struct.Struct("<I")
_SMALLEST_BLOCK, _LARGEST_BLOCK = 28, 1 << 16


def pieces(source: Source) -> Iterator[IntArray]:
    """A few megabytes at a time. htslib also takes a BAM that is plain gzip, or not compressed."""
    with source.path.open("rb") as file:
        in_blocks = is_bgzf(file.read(_HEADER.size))
    if not in_blocks:
        with open_bytes(source) as stream:
            while piece := stream.read(PIECE_BYTES):
                yield np.frombuffer(bytearray(ROOM) + piece, np.uint8)
        return
    try:
        yield from map_stream(_inflated, _blocks(source))
    except deflate.DeflateError:
        raise damaged(source) from None


def _inflated(blocks: list[tuple[memoryview, int]]) -> IntArray:
    piece = np.empty(ROOM + sum(size for _, size in blocks), np.uint8)
    into, at = piece.data, ROOM
    for block, size in blocks:
        if len(inflated := deflate.gzip_decompress(block)) != size:
            raise deflate.DeflateError
        into[at : at + size] = inflated
        at += size
    return piece


def _blocks(source: Source) -> Iterator[list[tuple[memoryview, int]]]:
    """Whole blocks, still compressed, and the size of each one's content. Empty ones are left out."""
    blocks, held, offset = [], 0, 0
    with source.path.open("rb") as file:
        while data := memoryview(os.pread(file.fileno(), _READ_BYTES, offset)):
            at, last = 0, len(data)
            while at + _HEADER.size <= last:
                start, length = _HEADER.unpack_from(data, at)
                if not is_bgzf(start) or length + 1 < _SMALLEST_BLOCK or (end := at + length + 1) > last:
                    break
                if (size := _SIZE.unpack_from(data, end - _SIZE.size)[0]) > _LARGEST_BLOCK:
                    break
                if size:
                    blocks.append((data[at:end], size))
                at, held = end, held + size
                if held >= PIECE_BYTES:
                    yield blocks
                    blocks, held = [], 0
            if not at:
                raise damaged(source)
            offset += at
    yield blocks
