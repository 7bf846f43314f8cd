"""UCSC's chain format: the stretches in which one genome build aligns to another without a gap."""

from array import array
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.formats.text import read_lines
from strandline.genome.positions import LAST_POSITION

MAX_CHAIN_BLOCKS = 5_000_000


@dataclass(frozen=True)
class ChainBlocks:
    """The first three have an entry for each chain, and the others for each block. Positions count from 1."""

    old_names: list[str]
    new_names: list[str]
    reverse: BoolArray
    chain: IntArray
    old_start: IntArray
    new_start: IntArray
    """Where the base at `old_start` lands. In a reversed chain, the following bases land before it."""
    size: IntArray


class _Header(NamedTuple):
    old_name: str
    new_name: str
    reverse: bool
    new_size: int
    starts: tuple[int, int]
    ends: tuple[int, int]


def read_chain(source: Source) -> ChainBlocks:
    headers: list[_Header] = []
    blocks = array("q")
    old = new = line = 0
    is_open = False

    def fault(message: str, code: str = "bad-chain") -> InputError:
        hint = "Give a whole liftOver file between two builds of one genome, such as mm10ToMm39.over.chain.gz."
        return InputError(message, code=code, source=source.name, line=line or None, hint=hint)

    for line, text in enumerate(read_lines(source), 1):  # noqa: B007
        if not (fields := text.split()) or fields[0].startswith("#"):
            continue
        try:
            if not is_open:
                headers.append(_header(fields))
                (old, new), is_open = headers[-1].starts, True
                continue
            size, old_gap, new_gap = map(int, fields if len(fields) > 1 else [*fields, "0", "0"])
        except ValueError:
            expected = "a block of a chain: a size and two gaps" if is_open else "the first line of a chain"
            raise fault(f"{clipped(' '.join(fields))!r} is not {expected}.") from None
        block, ends = (len(headers) - 1, old, new, size), headers[-1].ends
        old, new, is_open = old + size + old_gap, new + size + new_gap, len(fields) > 1
        if min(size, old_gap, new_gap) < 0 or old > ends[0] or new > ends[1] or (not is_open and (old, new) != ends):
            raise fault("The blocks of this chain do not add up to the lengths in its first line.")
        blocks.extend(block)
        if len(blocks) > 4 * MAX_CHAIN_BLOCKS:
            raise fault(f"The file has more than {MAX_CHAIN_BLOCKS:,} blocks.", "too-many-blocks")
    if is_open or not headers:
        raise fault("The file ends inside a chain." if is_open else "There is no chain in this file.")

    chain, old_starts, new_starts, sizes = np.frombuffer(blocks, np.int64).reshape(-1, 4).T
    old_names, new_names, reverse, new_sizes = (np.array(column) for column in list(zip(*headers, strict=True))[:4])
    # A reversed chain counts along the other strand, from the end of the sequence.
    landing = np.where(reverse[chain], new_sizes[chain] - new_starts, new_starts + 1)
    return ChainBlocks(old_names.tolist(), new_names.tolist(), reverse, chain, old_starts + 1, landing, sizes)


def _header(fields: list[str]) -> _Header:
    word, _, old_name, _, old_strand, old_start, old_end, new_name, size, new_strand, new_start, new_end = fields[:12]
    starts, ends = (int(old_start), int(new_start)), (int(old_end), int(new_end))
    fits = 0 <= starts[0] <= ends[0] < LAST_POSITION and 0 <= starts[1] <= ends[1] <= int(size) < LAST_POSITION
    if word != "chain" or old_strand != "+" or new_strand not in ("+", "-") or not fits:
        raise ValueError(word)
    return _Header(old_name, new_name, new_strand == "-", int(size), starts, ends)
