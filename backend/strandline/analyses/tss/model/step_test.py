"""The step test: do more reads start here than just upstream, than in the control, and behind a promoter?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.tss.model import promoter
from strandline.analyses.tss.model.signals import Starts
from strandline.analyses.tss.model.study import NEAR, Condition, StartSiteStudy
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

UPSTREAM = (-53, -4)
_DISPERSION = 0.5
_MOST_SEEDS = 2000


@dataclass(frozen=True)
class Evidence:
    """One condition's candidates, with the columns of `measure`, and the promoter that they taught."""

    candidates: pd.DataFrame
    seeds: int
    promoters: promoter.Promoters | None


def peaks(starts: Starts) -> IntArray:
    """Places where at least two reads start: more than at the three before, and no fewer than at the three after."""
    peak = starts.count >= 2
    for apart in range(1, NEAR + 1):
        close = starts.at[apart:] - starts.at[:-apart] <= NEAR
        later_wins = starts.count[apart:] > starts.count[:-apart]
        peak[apart:] &= ~close | later_wins
        peak[:-apart] &= ~close | ~later_wins
    return starts.at[peak]


def surprise(starts: IntArray, upstream: IntArray) -> FloatArray:
    """-log10 of the negative-binomial chance of this many starts, given the sum of the 50 positions upstream."""
    # Few distinct pairs occur, and the incomplete beta function is slow.
    inverse, pairs = pd.factorize(starts + 1j * upstream)
    count, mean = np.maximum(pairs.real, 1), pairs.imag / 50 + 0.02
    odds = mean / (mean + _DISPERSION)
    tail = special.betainc(count, _DISPERSION, odds)
    # Past the range of floats, the tail's leading term keeps strong sites in order.
    found = np.where(tail > 1e-300, -np.log10(np.maximum(tail, 1e-300)), np.maximum(300, -count * np.log10(odds)))
    return np.where(starts > 0, found[inverse], 0)


def measure(condition: Condition, at: IntArray) -> pd.DataFrame:
    """The evidence of the reads at these places: starts, control_starts, step, enrichment and replicates."""
    starts, control = condition.starts[at], condition.control_starts[at]
    (upstream,) = condition.starts.around(at, UPSTREAM)
    enrichment = np.full(len(at), np.nan)
    if ratio := condition.depth_ratio:
        enrichment = np.log2((starts + ratio / (1 + ratio)) / (control + 1 / (1 + ratio)) / ratio)
    seen = [library.starts.around(at, (-1, 1))[0] > 0 for library in condition.enriched]
    return pd.DataFrame(
        {
            "at": at,
            "starts": starts,
            "control_starts": control,
            "step": surprise(starts, upstream.astype(np.int64)),
            "enrichment": enrichment,
            "replicates": np.sum(seen, axis=0, dtype=np.int32),
        }
    )


def with_promoter(study: StartSiteStudy, promoters: promoter.Promoters | None, sites: pd.DataFrame) -> pd.DataFrame:
    """Add each site's held-out promoter score and the shift of its box."""
    if promoters is None or not promoters.found:
        return sites.assign(promoter=np.nan, shift=np.int8(0))
    at = sites["at"].to_numpy()
    scores, shifts = promoter.score(promoters.held_out, study.encoded[0], at, study.axis.folds(at))
    return sites.assign(promoter=scores, shift=shifts)


def gather_evidence(study: StartSiteStudy, condition: Condition) -> Evidence:
    candidates = measure(condition, peaks(condition.starts))
    strong = candidates[(candidates["step"] >= 4) & (candidates["starts"] >= 5) & ~(candidates["enrichment"] < 1)]
    seeds = strong.nlargest(_MOST_SEEDS, "step")["at"].to_numpy()
    promoters = None
    if study.sequences and len(seeds) >= promoter.FEWEST_SEEDS:
        promoters = promoter.learn(*study.encoded, seeds, study.axis.folds(seeds))
    return Evidence(with_promoter(study, promoters, candidates), len(seeds), promoters)


def is_processed(sites: pd.DataFrame) -> BoolArray:
    """Ends that the enrichment depletes come from cleavage of a longer RNA."""
    return ((sites["enrichment"] < -1) & (sites["control_starts"] >= 5)).to_numpy()


def score(sites: pd.DataFrame, *, replicates: int, conditions: int) -> FloatArray:
    """A ranking, not a probability. Absent evidence (no control, no promoter) neither adds nor takes away."""
    # Each further condition is another chance of a false call, but must not put the clearest steps out of reach.
    ceiling = 50 * max(conditions / 2, 1) ** (1 / 1.5)
    total = (
        1.5 * np.log(sites["step"].clip(0.25, ceiling))
        + (sites["enrichment"].fillna(1).clip(-4, 1) - 1)
        + 0.8 * sites["promoter"].fillna(0).clip(-6, 8)
        - 2 * (2 * sites["replicates"] <= replicates)
        - 3
        - np.log(conditions)
    )
    return np.asarray(total, np.float64)
