"""Whether a matrix in percent has parts that are written as fractions."""

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_NEAR_ONE = 5


def look_like_fractions(highest: FloatArray, weights: IntArray, *, above: float = 0) -> BoolArray:
    """Which samples or events never pass 1, if they are too many to be the low end of the percentages.

    Where percentages really are that low, about as many stay just above 1. `highest` is the highest value of each,
    and `weights` its evidence; those that do not pass `above` tell nothing.
    """
    low = (highest > above) & (highest <= 1 + 1e-6)
    near = (highest > 1 + 1e-6) & (highest <= _NEAR_ONE)
    return low if weights[low].sum() > 3 * weights[near].sum() + 1 else np.zeros_like(low)
