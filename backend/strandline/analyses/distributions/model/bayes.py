"""Modalities by Bayesian model selection among Beta distributions (Song, Botvinnik et al. 2017)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.distributions.model.labels import BIMODAL, EXCLUDED, INCLUDED, MIDDLE, MULTIMODAL
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

EDGE = 0.001
"""A Beta has no finite density at 0 or 1, so Psi stays this far inside."""


@dataclass(frozen=True)
class Rule:
    cutoff: float
    """The log2 Bayes factor that a family must exceed."""
    clip: bool
    """Move every value near 0 or 1 to the edge. anchor moves only exact ones, so 1e-17 outweighs a true 0."""


PRESETS = {"default": Rule(5, clip=True), "anchor-1.1.1": Rule(10 / math.log(2), clip=False)}

_STEPS = np.arange(2.0, 21)
_ONES = np.ones_like(_STEPS)
# A row for each family: excluded, bimodal, included, middle.
_ALPHA = np.array([_ONES, 1 / (_STEPS + 10), _STEPS, _STEPS])[..., None]
_BETA = np.array([_STEPS, 1 / (_STEPS + 10), _ONES, _STEPS])[..., None]


def log2_bayes_factors(distributions: Distributions, rule: Rule) -> FloatArray:
    """Each family against the uniform distribution, shape (distributions, 4)."""
    psi = distributions.psi
    inside = np.clip(psi, EDGE, 1 - EDGE) if rule.clip else np.where(psi == 0, EDGE, np.where(psi == 1, 1 - EDGE, psi))
    # The likelihood sees the data only through three sums, so one pass over the cells serves all 76 models.
    log_included, log_excluded = distributions.sums(np.log(inside)), distributions.sums(np.log(1 - inside))
    scores = (
        (_ALPHA - 1) * log_included + (_BETA - 1) * log_excluded - special.betaln(_ALPHA, _BETA) * distributions.sizes
    )
    best = scores.max(axis=1)
    # The floor changes no sum, and keeps exp away from its slow path for underflow.
    mean = np.exp(np.maximum(scores - best[:, None], -100)).mean(axis=1)
    factors: FloatArray = ((best + np.log(mean)) / math.log(2)).T
    return factors


def bayes_labels(factors: FloatArray, rule: Rule) -> IntArray:
    """Excluded and included are tried first: the bimodal family also fits all zeros, and better."""
    labels = np.full(len(factors), MULTIMODAL, np.int8)
    for one, other in ((BIMODAL, MIDDLE), (EXCLUDED, INCLUDED)):
        passed = np.maximum(factors[:, one], factors[:, other]) > rule.cutoff
        labels[passed] = np.where(factors[:, one] >= factors[:, other], one, other)[passed]
    return labels


def middle_fits_better(factors: FloatArray, labels: IntArray) -> BoolArray:
    """Where the first step won although middle scores higher, as for cells that all lie at 0.4."""
    first_step = (labels == EXCLUDED) | (labels == INCLUDED)
    better: BoolArray = first_step & (factors[:, MIDDLE] > np.maximum(factors[:, EXCLUDED], factors[:, INCLUDED]))
    return better
