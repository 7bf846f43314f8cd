"""Many ranges of whole numbers as one array."""

import numpy as np

from strandline.contract.arrays import IntArray


def ranges(starts: IntArray | int, sizes: IntArray) -> IntArray:
    """``start, start + 1, ...`` for each range in turn. A range of size 0 adds nothing."""
    numbers: IntArray = np.repeat(starts - np.cumsum(sizes, dtype=np.int64) + sizes, sizes)
    numbers += np.arange(len(numbers))
    return numbers
