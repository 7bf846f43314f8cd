"""A key packs sequence, strand and position into one integer, so that places sort, join and take offsets.

Keys are never stored, and say nothing of whether positions count from 0 or 1.
"""

import numpy as np
from numpy.typing import NDArray

from strandline.contract.arrays import IntArray

Keys = NDArray[np.int64]

POSITION_BITS = 32
SEQUENCE_SHIFT = POSITION_BITS + 2
"""For kernels: a key without a strand is ``sequence << SEQUENCE_SHIFT | position``."""
LAST_POSITION = (1 << POSITION_BITS) - 1


def pack(sequence: IntArray | int, position: IntArray | int, strand: IntArray | int = 0) -> Keys:
    """Keys that sort as (sequence, strand, position) does. A strand is any code from 0 to 3.

    A position outside 0 to `LAST_POSITION` is moved to that end, so a widened interval stays on its sequence.
    """
    lane = np.asarray(sequence, np.int64) * 4 + strand
    keys: Keys = lane << POSITION_BITS | np.asarray(position, np.int64).clip(0, LAST_POSITION)
    return keys


def sequence_of(keys: IntArray) -> IntArray:
    return keys >> SEQUENCE_SHIFT


def strand_of(keys: IntArray) -> IntArray:
    return keys >> POSITION_BITS & 3


def position_of(keys: IntArray) -> IntArray:
    return keys & LAST_POSITION
