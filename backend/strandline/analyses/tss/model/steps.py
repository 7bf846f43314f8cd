"""Peaks of read starts, and how far each stands out from what lies just upstream."""

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Starts
from strandline.analyses.tss.model.study import NEAR
from strandline.contract.arrays import FloatArray, IntArray

UPSTREAM = (-53, -4)
STRONG_STEP, STRONG_STARTS = 4, 5
"""A strong step has a `surprise` and read starts of at least these."""
_SIZE = 0.5
"""Of the negative binomial: fragmentation and ligation favour some positions many times over their neighbours."""
_STRAY_STARTS = 0.02
"""Expected at a position whose neighbours have none."""


def peaks(axis: Axis, starts: Starts) -> IntArray:
    """Places where at least two reads start: more than at the three before, and no fewer than at the three after."""
    peak = starts.count >= 2
    for apart in range(1, NEAR + 1):
        close = starts.at[apart:] - starts.at[:-apart] <= NEAR
        later_wins = starts.count[apart:] > starts.count[:-apart]
        peak[apart:] &= ~close | later_wins
        peak[:-apart] &= ~close | ~later_wins
    at, count = starts.at[peak], starts.count[peak]
    rows = axis.near_origin(at, NEAR)[0]
    before, after = (
        np.max(starts.around(axis, at[rows], *((side * apart,) * 2 for apart in range(1, NEAR + 1))), axis=0)
        for side in (-1, 1)
    )
    return np.delete(at, rows[(before >= count[rows]) | (after > count[rows])])


def step_of(axis: Axis, starts: Starts, at: IntArray) -> FloatArray:
    """The `surprise` of the starts at these places."""
    (upstream,) = starts.around(axis, at, UPSTREAM)
    return surprise(starts[at], upstream.astype(np.int64))


def surprise(starts: IntArray, upstream: IntArray) -> FloatArray:
    """-log10 of the negative-binomial chance of this many starts, given the sum of the 50 positions upstream."""
    # Few distinct pairs occur, and the incomplete beta function is slow.
    inverse, pairs = pd.factorize(starts.astype(np.int64) << 32 | upstream)
    count, mean = np.maximum(pairs >> 32, 1), (pairs & 0xFFFFFFFF) / 50 + _STRAY_STARTS
    odds = mean / (mean + _SIZE)
    tail = special.betainc(count, _SIZE, odds)
    # Past the range of floats, the tail's leading term keeps strong sites in order.
    found = np.where(tail > 1e-300, -np.log10(np.maximum(tail, 1e-300)), np.maximum(300, -count * np.log10(odds)))
    return np.where(starts > 0, found[inverse], 0)
