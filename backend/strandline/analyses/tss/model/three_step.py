"""The three-step pipeline: find anomalous regions of coverage, place sites in them, and score those."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.signals import Coverage, value_at_rank
from strandline.analyses.tss.model.study import NEAR
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import spans

Detector = Literal["z", "modified-z", "moving-z", "isolation-forest"]
Placement = Literal["first", "steepest", "rises"]
Anomaly = Callable[[FloatArray, int], FloatArray]
"""From coverage that begins `_CONTEXT` positions before an axis index, to the anomaly from that index on."""

_CONTEXT = 100
_CHUNK = 1 << 17
_FOREST_POSITIONS = 100_000
_LIMITS = {"z": 3.0, "modified-z": 3.5, "moving-z": 3.0, "isolation-forest": 2.0}
_SLACK = 1e-4
"""Keeps a tie from hanging on the rounding of a scaled track."""


def anomalous_regions(coverage: Coverage, axis: Axis, detector: Detector, seed: int) -> pd.DataFrame:
    """Each region's first position and those where coverage rises: at, region, level, rise and anomaly."""
    detectors: dict[str, Callable[[], Anomaly]] = {
        "z": lambda: _z(coverage, axis),
        "modified-z": lambda: _modified_z(coverage, axis),
        "moving-z": lambda: _moving_z,
        "isolation-forest": lambda: _isolation_forest(coverage, seed),
    }
    anomaly_of = detectors[detector]()
    parts, inside = [], False
    for chunk in spans(axis.size, _CHUNK):
        levels = coverage.dense(chunk.start - _CONTEXT, chunk.stop).astype(np.float64)
        level, rise = levels[_CONTEXT:], np.diff(levels[_CONTEXT - 1 :])
        anomaly = anomaly_of(levels, chunk.start)
        anomalous = anomaly > _LIMITS[detector] + _SLACK
        first = anomalous & ~np.r_[inside, anomalous[:-1]]
        inside = anomalous[-1]
        rows = np.flatnonzero(first | (anomalous & (rise > 0)))
        parts.append((rows + chunk.start, first[rows], level[rows], rise[rows], anomaly[rows]))
    at, first, level, rise, anomaly = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame({"at": at, "region": np.cumsum(first), "level": level, "rise": rise, "anomaly": anomaly})


def place_sites(coverage: Coverage, regions: pd.DataFrame, placement: Placement) -> tuple[IntArray, FloatArray]:
    """Sites and their heuristic scores."""
    if placement == "first":
        sites = regions.drop_duplicates("region")
    elif placement == "steepest":
        sites = regions.loc[regions["rise"].round(3).groupby(regions["region"]).idxmax()]
    else:
        rise, before = regions["rise"] + _SLACK, regions["level"] - regions["rise"]
        sites = regions[(rise >= 2) & (regions["level"] + _SLACK >= 1.5 * before)]
        nearby = np.diff([coverage[sites["at"].to_numpy() + offset] for offset in range(-NEAR - 1, NEAR + 1)], axis=0)
        sites = sites[sites["rise"] + _SLACK >= nearby.max(axis=0)]
    score = np.log2(1 + sites["rise"].clip(lower=0)) + np.log2(1 + sites["anomaly"])
    return sites["at"].to_numpy(), np.round(np.asarray(score), 4)


def _every_base(coverage: Coverage, axis: Axis) -> tuple[FloatArray, IntArray]:
    """Values with the number of real bases that have each, zeros included."""
    covered = coverage.value > 0
    widths = coverage.widths[covered].astype(np.int64)
    return np.r_[0.0, coverage.value[covered]], np.r_[axis.bases - widths.sum(), widths]


def _standardised(centre: float, spread: float) -> Anomaly:
    return lambda levels, _: (levels[_CONTEXT:] - centre) / (spread or np.inf)


def _z(coverage: Coverage, axis: Axis) -> Anomaly:
    values, bases = _every_base(coverage, axis)
    mean = float(np.average(values, weights=bases))
    return _standardised(mean, np.sqrt(np.average((values - mean) ** 2, weights=bases)))


def _modified_z(coverage: Coverage, axis: Axis) -> Anomaly:
    values, bases = _every_base(coverage, axis)
    median = value_at_rank(values, bases, axis.bases // 2)
    deviations = np.abs(values - median)
    # Where most of the genome is silent the median deviation is 0, and the mean deviation stands in.
    spread = value_at_rank(deviations, bases, axis.bases // 2) / 0.6745
    return _standardised(median, spread or 1.2533 * np.average(deviations, weights=bases))


def _moving_z(levels: FloatArray, _: int) -> FloatArray:
    def upstream_mean(values: FloatArray) -> FloatArray:
        running: FloatArray = np.r_[0, np.cumsum(values[:-1])]
        return (running[_CONTEXT:] - running[:-_CONTEXT]) / _CONTEXT

    mean = upstream_mean(levels)
    anomaly: FloatArray = (levels[_CONTEXT:] - mean) / np.sqrt(np.maximum(upstream_mean(levels**2) - mean**2, 0) + 1)
    return anomaly


def _isolation_forest(coverage: Coverage, seed: int) -> Anomaly:
    from sklearn.ensemble import IsolationForest

    def features(at: IntArray) -> FloatArray:
        level, before = coverage[at].astype(np.float64), coverage[at - 1].astype(np.float64)
        rise = np.maximum(level - before, 0)
        logarithms: FloatArray = np.log2(np.column_stack([1 + level, 1 + rise, (1 + level) / (1 + before)]))
        return logarithms.round(4)

    covered = coverage.value > 0
    ends = np.cumsum(coverage.widths[covered], dtype=np.int64)
    drawn = np.sort(np.random.default_rng(seed).choice(ends[-1], min(ends[-1], _FOREST_POSITIONS), replace=False))
    run = np.searchsorted(ends, drawn, side="right")
    sample = (coverage.at + coverage.widths)[covered][run] - (ends[run] - drawn)
    forest = IsolationForest(n_estimators=100, random_state=seed).fit(features(sample))
    rising = coverage.at[coverage.steps > _SLACK]
    # As one complex number, the levels on both sides of a rise are quickly told apart.
    _, first, inverse = np.unique(coverage[rising] + 1j * coverage[rising - 1], return_index=True, return_inverse=True)
    scores = 20 * (-forest.score_samples(features(rising[first]))[inverse] - 0.5)

    def anomaly(levels: FloatArray, start: int) -> FloatArray:
        found = np.zeros(len(levels) - _CONTEXT)
        rows = slice(*np.searchsorted(rising, np.array([start, start + len(found)], rising.dtype)))
        found[rising[rows] - start] = scores[rows]
        return found

    return anomaly
