"""rRNA and its like: often most of an untreated library, and removed by the enrichment, so no measure of depth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.study import Condition, Library, StartSiteStudy
from strandline.contract.arrays import IntArray

STABLE_RNAS = ("rRNA", "tRNA", "tmRNA", "RNase_P_RNA")
_PRECURSOR = 200
"""How far beyond a stable RNA's gene its precursor is taken to reach, in nt."""
_WINDOW = 1000
_LEAST_SHARE, _LEAST_FOLD = 0.01, 20
"""A window is abundant if it holds over this share of a library, and this many times the mean window."""


def without_abundant(study: StartSiteStudy, genes: pd.DataFrame | None) -> StartSiteStudy:
    """Mark the stable RNAs among `genes` on both strands. If none is an rRNA, also the windows that act like one."""
    axis = study.axis
    start: IntArray = np.zeros(0, np.int64)
    end = start
    if genes is not None:
        rnas = genes[genes["biotype"].isin(STABLE_RNAS)]
        replicon = pd.Index(axis.names).get_indexer(pd.Index(rnas["replicon"]))
        first, last = rnas["start"].to_numpy() - _PRECURSOR, rnas["end"].to_numpy() + _PRECURSOR
        start, end = (axis.place(replicon, edge.clip(1, axis.lengths[replicon]), False) for edge in (first, last))
    if genes is None or not (genes["biotype"] == "rRNA").any():
        windows = _crowded_windows(axis, [library for one in study.conditions for library in one.libraries])
        start, end = np.r_[start, windows * _WINDOW], np.r_[end, (windows + 1) * _WINDOW - 1]
    return replace(study, conditions=[leaving_out(axis, condition, start, end) for condition in study.conditions])


def leaving_out(axis: Axis, condition: Condition, start: IntArray, end: IntArray) -> Condition:
    """Also leave out these stretches of the forward strands, and the reverse strands opposite."""
    stretches = np.array([np.r_[start, axis.size - 1 - end], np.r_[end, axis.size - 1 - start]])
    return replace(condition, left_out=np.hstack([condition.left_out, stretches]))


def _crowded_windows(axis: Axis, libraries: Sequence[Library]) -> IntArray:
    """With their neighbours, which hold the rest of an operon."""
    windows = axis.size // 2 // _WINDOW + 1
    reads = np.array(
        [np.bincount(axis.unstranded(one.starts.at) // _WINDOW, one.starts.count, windows) for one in libraries]
    )
    share = max(_LEAST_SHARE, _LEAST_FOLD * _WINDOW / axis.lengths.sum())
    crowded = np.flatnonzero((reads > share * reads.sum(axis=1, keepdims=True)).any(axis=0))
    return np.unique(crowded[:, None] + np.arange(-1, 2)).clip(0, windows - 1)
