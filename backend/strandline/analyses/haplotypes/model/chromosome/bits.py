"""Alleles as bits, so that one operation compares 64 of them."""

import numpy as np

from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.kernels import kernel

_ODD, _PAIRS, _NIBBLES, _BYTES = (np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F, 0x01))


def as_bits(flags: BoolArray | IntArray) -> IntArray:
    """The last axis as uint64 words, lowest bit first, padded with zeros."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view("<u8")


@kernel(inline=True)
def ones_in(word: np.uint64) -> int:
    """The compiler knows this pattern, and makes it one instruction."""
    word -= (word >> np.uint64(1)) & _ODD
    word = (word & _PAIRS) + ((word >> np.uint64(2)) & _PAIRS)
    return int((((word + (word >> np.uint64(4))) & _NIBBLES) * _BYTES) >> np.uint64(56))
