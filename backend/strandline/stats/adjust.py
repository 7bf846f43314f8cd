"""Corrections for multiple testing, which every field needs."""

import numpy as np

from strandline.contract.arrays import FloatArray


def q_values(p: FloatArray) -> FloatArray:
    """Benjamini-Hochberg q-values over the tests that were made; NaN is no test and stays NaN."""
    # scipy.stats has this too, but importing it would add a third to the time of a small run.
    q = np.full(np.shape(p), np.nan)
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested])[::-1]]
    q[order] = np.minimum(1, np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1)))
    return q


def holm(p: FloatArray) -> FloatArray:
    """Holm's adjustment over the tests that were made; NaN is no test."""
    adjusted = np.full(len(p), np.nan)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted
