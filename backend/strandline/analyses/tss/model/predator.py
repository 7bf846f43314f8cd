"""A caller that gives TSSpredator's sites (Dugar et al. 2013), and its measures of a step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.classes import strongest
from strandline.analyses.tss.model.signals import value_at_rank
from strandline.analyses.tss.model.study import NEAR, Library, StartSiteStudy
from strandline.contract.arrays import FloatArray, IntArray

MEASURES = ["height", "factor", "ratio"]
"""The rise in coverage, coverage over that of the base before, and coverage over the control's."""
_PARTS = 600
"""Many steps tie with a limit. Counting in whole parts of a read keeps a track's scale from settling those ties."""


@dataclass(frozen=True)
class Limits:
    height: float
    height_reduction: float
    factor: float
    factor_reduction: float
    ratio: float


PRESETS = {
    "very-specific": Limits(1, 0.5, 2, 0.5, 3),
    "specific": Limits(0.5, 0.2, 2, 0.5, 2),
    "balanced": Limits(0.3, 0.2, 2, 0.5, 2),
    "sensitive": Limits(0.2, 0.15, 1.5, 0.5, 1.5),
    "very-sensitive": Limits(0.1, 0.09, 1, 0, 1),
}


@dataclass(frozen=True)
class Replicate:
    """An enriched library and its control, each with the coverage (in reads) that counts as a height of 1."""

    enriched: Library
    control: Library | None
    standard: float
    control_standard: float

    def measure(self, at: IntArray) -> pd.DataFrame:
        """`MEASURES` at these places. Division by no coverage gives infinity; the ratio is NaN without a control."""
        level, before = (_parts(self.enriched.coverage[at - back]) / _parts(self.standard) for back in (0, 1))
        control = self.control.coverage[at] if self.control else np.full(len(at), np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            factor, ratio = level / before, level / (_parts(control) / _parts(self.control_standard))
        return pd.DataFrame({"at": at, "height": level - before, "factor": factor, "ratio": ratio})

    def rises(self, height: float, factor: float) -> pd.DataFrame:
        track = self.enriched.coverage
        found = self.measure(track.at[track.steps >= 0.99 * height * self.standard])
        return found[(found["height"] >= height) & (found["factor"] >= factor)]


def _parts(reads: FloatArray | float) -> FloatArray:
    exact = np.asarray(reads, np.float64) * _PARTS
    return np.where(exact < 1, exact, np.rint(exact))


def normalise(study: StartSiteStudy) -> list[list[Replicate]]:
    """Each condition's replicates, scaled to their 90th percentile and then to the study's best enrichment."""
    scaled = [
        [_by_percentile(one, condition.control_of(one)) for one in condition.enriched] for condition in study.conditions
    ]
    typical = [[_typical_ratio(replicate) for replicate in replicates] for replicates in scaled]
    best = max((ratio for ratios in typical for ratio in ratios if ratio), default=1.0)
    return [
        [
            replace(one, control_standard=one.control_standard * best / (ratio or best))
            for one, ratio in zip(*pair, strict=True)
        ]
        for pair in zip(scaled, typical, strict=True)
    ]


def _by_percentile(enriched: Library, control: Library | None) -> Replicate:
    track = enriched.coverage
    values, widths = track.value[track.value > 0], track.widths[track.value > 0]
    standard = value_at_rank(values, widths, int(0.9 * widths.sum()))
    # TSSpredator sets a control against its enriched library as the files give them, not read for read.
    return Replicate(enriched, control, standard, standard * enriched.unit / control.unit if control else 1)


def _typical_ratio(replicate: Replicate) -> float | None:
    ratios = replicate.rises(0.1, 1.5)["ratio"].to_numpy()
    finite = np.sort(ratios[np.isfinite(ratios)])
    return float(finite[len(finite) // 2]) if len(finite) else None


def call_condition(axis: Axis, replicates: Sequence[Replicate], limits: Limits, least_replicates: int) -> pd.DataFrame:
    """One condition's steps that pass the reduced limits, with the largest of each measure among its replicates."""
    reduced = limits.height - limits.height_reduction, limits.factor - limits.factor_reduction
    steps = [_highest_of_chains(replicate.rises(*reduced)) for replicate in replicates]
    pooled, site = join(axis, steps)
    highest = _highest(pooled, site)
    joined = pooled.groupby(site)[MEASURES].max().assign(at=highest["at"].to_numpy())
    matching = np.bincount(site, minlength=len(joined)) >= min(least_replicates, len(replicates))
    return _highest_of_chains(joined[matching].sort_values("at"))


def join(axis: Axis, lists: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, IntArray]:
    """All rows with the `list` that each came from, and each row's site: that of an earlier list's within 1 nt."""
    known = np.zeros(0, np.int64)
    sites = []
    for steps in lists:
        at = steps["at"].to_numpy(np.int64)
        lower = np.where(axis.unstranded(at) == at, -1, 1)
        site = np.full(len(at), -1)
        for offset in (-lower, lower, 0):
            found = pd.Index(known).get_indexer(pd.Index(at + offset))
            site = np.where(found >= 0, found, site)
        new = site < 0
        site[new] = len(known) + np.arange(new.sum())
        known = np.r_[known, at[new]]
        sites.append(site)
    pooled = pd.concat([steps.assign(list=number) for number, steps in enumerate(lists)], ignore_index=True)
    return pooled, np.concatenate(sites)


def margin(sites: pd.DataFrame, limits: Limits) -> FloatArray:
    """log2 of the factor by which a site clears the nearest of the three limits: 0 or more is a call."""
    cleared = sites[MEASURES] / [limits.height, limits.factor, limits.ratio]
    return np.log2(cleared.min(axis=1).clip(2.0**-15, 2.0**15).to_numpy(np.float64))


def _highest_of_chains(steps: pd.DataFrame) -> pd.DataFrame:
    at = steps["at"].to_numpy()
    return _highest(steps, np.cumsum(np.diff(at, prepend=0) > NEAR))


def _highest(steps: pd.DataFrame, group: IntArray) -> pd.DataFrame:
    """The highest step of each group (the most upstream of equals), in the order of the groups."""
    return steps.iloc[strongest(group, steps["height"].to_numpy(), steps["at"].to_numpy())]
