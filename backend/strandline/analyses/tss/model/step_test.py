"""The step test: do more reads start here than just upstream, than in the control, and behind a promoter?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.tss.model import promoter
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.enrichment import Contrast, contrast_of, is_unenriched, log_ratio
from strandline.analyses.tss.model.steps import STRONG_STARTS, STRONG_STEP, peaks, step_of
from strandline.analyses.tss.model.study import Condition, StartSiteStudy
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_MOST_SEEDS = 2000
_CLEAR_LOG_RATIO = 2
"""From this `log_ratio` on, a site counts as clearly enriched."""
_LEAST_STRONG_SHARE = 0.005


@dataclass(frozen=True)
class Evidence:
    """One condition's candidates, with the columns of `measure` and `with_promoter`, and what they taught."""

    candidates: pd.DataFrame
    contrast: Contrast | None
    seeds: IntArray
    """The clearest sites, which the promoter is learned from."""
    strong_share: float
    """The share of the candidates that are strong steps with an `enrichment` of twofold or more."""
    processed: BoolArray
    """The candidates that the enrichment depletes: these come from cleavage of a longer RNA."""
    unenriched: BoolArray
    """The other candidates that it does not favour."""
    promoters: promoter.Promoters | None

    @property
    def background(self) -> float | None:
        return self.contrast.background if self.contrast else None

    @property
    def has_promoter(self) -> bool:
        return self.promoters is not None and self.promoters.found

    @property
    def eligible(self) -> pd.DataFrame:
        return self.candidates[~self.processed & ~self.unenriched]


def measure(axis: Axis, condition: Condition, at: IntArray) -> pd.DataFrame:
    """The evidence of the reads at these places: starts, control_starts, step, enrichment and replicates."""
    starts, control = condition.starts[at], condition.control_starts[at]
    enrichment = np.full(len(at), np.nan)
    if ratio := condition.depth_ratio:
        enrichment = np.log2((starts + ratio / (1 + ratio)) / (control + 1 / (1 + ratio)) / ratio)
    seen = [library.starts.around(axis, at, (-1, 1))[0] > 0 for library in condition.enriched]
    return pd.DataFrame(
        {
            "at": at,
            "starts": starts,
            "control_starts": control,
            "step": step_of(axis, condition.starts, at),
            "enrichment": enrichment,
            "replicates": np.sum(seen, axis=0, dtype=np.int32),
        }
    )


def with_promoter(study: StartSiteStudy, promoters: promoter.Promoters | None, sites: pd.DataFrame) -> pd.DataFrame:
    """Add each site's held-out promoter score and the shift of its box."""
    if promoters is None or not promoters.found:
        return sites.assign(promoter=np.nan, shift=np.int8(0))
    at = sites["at"].to_numpy()
    scores, shifts = promoters.score(study.encoded[0], at, study.axis.folds(at))
    return sites.assign(promoter=scores, shift=shifts)


def gather_evidence(study: StartSiteStudy, condition: Condition) -> Evidence:
    axis = study.axis
    contrast, candidates = contrast_of(axis, condition), measure(axis, condition, peaks(axis, condition.starts))
    at, k, m, step, enrichment = (
        candidates[name].to_numpy() for name in ("at", "starts", "control_starts", "step", "enrichment")
    )
    processed, unenriched = (enrichment < -1) & (m >= STRONG_STARTS), np.zeros(len(at), bool)
    counted = condition.is_counted(at)
    strong = counted & (step >= STRONG_STEP) & (k >= STRONG_STARTS) & ~processed
    doubled = clear = strong & ~(enrichment < 1)
    if contrast and contrast.background:
        unenriched = is_unenriched(k, m, contrast.background) & ~processed
        # A shallow control cannot show more than that it has no read.
        clear = strong & ((log_ratio(k, m, contrast.background) >= _CLEAR_LOG_RATIO) | (m == 0))
        doubled = doubled & ~unenriched
    seeds = at[clear][np.argsort(-step[clear], kind="stable")[:_MOST_SEEDS]]
    promoters = None
    if study.sequences and len(seeds) >= promoter.FEWEST_SEEDS:
        promoters = promoter.learn(*study.encoded, seeds, axis.folds(seeds), at[counted & (processed | unenriched)])
    share = int(doubled.sum()) / max(int(counted.sum()), 1)
    return Evidence(
        with_promoter(study, promoters, candidates), contrast, seeds, share, processed, unenriched, promoters
    )


def score(sites: pd.DataFrame, found: Evidence, *, replicates: int, conditions: int) -> FloatArray:
    """A ranking, not a probability. Absent evidence (no control, no promoter) neither adds nor takes away."""
    # Each further condition is another chance of a false call, but must not put the clearest steps out of reach.
    ceiling = 50 * max(conditions / 2, 1) ** (1 / 1.5)
    step = 1.5 * np.log(sites["step"].clip(0.25, ceiling))
    if found.background:
        # Deep libraries have many chance peaks for each site, and a peak then needs more to be believed.
        prior = 0.5 * np.log(max(found.strong_share, _LEAST_STRONG_SHARE)) - 0.25
        ratio = log_ratio(sites["starts"].to_numpy(), sites["control_starts"].to_numpy(), found.background)
        enrichment = ratio.clip(-6, _CLEAR_LOG_RATIO) + prior
    else:
        enrichment = sites["enrichment"].fillna(1).clip(-4, 1).to_numpy() - 1
    sequence = 0.8 * sites["promoter"].fillna(0).clip(-6, 8)
    lone = 2 * sites["replicates"] <= replicates
    return np.asarray(step + enrichment + sequence - 2 * lone - 3 - np.log(conditions), np.float64)
