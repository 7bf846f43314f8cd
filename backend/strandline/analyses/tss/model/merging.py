"""Pool the conditions' candidates into one list of sites that serves every threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.study import NEAR
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel


@dataclass(frozen=True)
class Pooled:
    """Sites in axis order. Those called at a threshold are simply those that score at least that."""

    sites: pd.DataFrame
    """at, score, the `condition` that scores best, and that condition's evidence."""
    scores: FloatArray
    """Shape (sites, conditions): the best score near the site; NaN where a condition has no candidate."""
    places: IntArray
    """Shape (sites, conditions): where that candidate is, or else the site."""


def pool(axis: Axis, candidates: Sequence[pd.DataFrame]) -> Pooled:
    """Go down by score and drop what lies within 3 nt of a kept site. Each frame is sorted by `at`.

    Whether a site is kept depends only on better ones, so the pooling need not be repeated for another threshold.
    """
    every = pd.concat([frame.assign(condition=number) for number, frame in enumerate(candidates)], ignore_index=True)
    by_place = np.argsort(every["at"].to_numpy(), kind="stable")
    at, score = every["at"].to_numpy(np.int64)[by_place], every["score"].to_numpy()[by_place]
    kept = np.zeros(len(at), bool)
    _keep_best(at, np.lexsort((axis.unstranded(at), -score)), kept)
    sites = every.iloc[by_place[kept]].reset_index(drop=True)
    scores, places = zip(*(_best_near(at[kept], frame) for frame in candidates), strict=True)
    return Pooled(sites, np.column_stack(scores), np.column_stack(places))


@kernel
def _keep_best(at: IntArray, ranking: IntArray, kept: BoolArray) -> None:
    for site in ranking:
        other = site
        while other > 0 and at[site] - at[other - 1] <= NEAR:
            other -= 1
        free = True
        while other < len(at) and at[other] - at[site] <= NEAR:
            free = free and not kept[other]
            other += 1
        kept[site] = free


def _best_near(sites: IntArray, candidates: pd.DataFrame) -> tuple[FloatArray, IntArray]:
    at, score = candidates["at"].to_numpy(np.int64), candidates["score"].to_numpy()
    best, place = np.full(len(sites), np.nan), sites.copy()
    row, stop = np.searchsorted(at, sites - NEAR), np.searchsorted(at, sites + NEAR, side="right")
    while len(waiting := np.flatnonzero(row < stop)):
        better = waiting[~(score[row[waiting]] <= best[waiting])]
        best[better], place[better] = score[row[better]], at[row[better]]
        row += 1
    return best, place
