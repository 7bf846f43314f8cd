"""What a gain in deviance is worth, given how much samples scatter at this feature and at all others.

A few samples say little of a feature's rho, so it is taken to be drawn from a distribution that all features share
(Smyth 2004). One bell-shaped distribution is too sure when some features are far more scattered in one group. So this
one is a mixture over pairs of rho, one for each group, in whatever proportions the features show, and a p-value is the
mean of the tail areas under the feature's posterior (Ignatiadis and Sen 2025).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

RHOS = np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1])
PRIOR_DEGREES = 12
"""Around each of `RHOS` the scatter still varies, as if it had been measured with so many degrees of freedom."""
PRIOR_FEATURES = 8
"""Imagined features of every kind of scatter, so that no kind is ruled out, least of all by a few features."""
_STEP_APART = 0.3
"""Among those, the two groups' rho are this much less often a further step apart."""
_FEATURES_PER_CLASS, _MOST_CLASSES = 300, 3
_MOST_LEARNED_FROM, _STEPS, _BATCH = 3000, 200, 5000


@dataclass(frozen=True)
class Scatter:
    """The first axis is the features. Arrays after `terms` have a second, for the two groups.

    Without an effect, a sum of squares is expected to be ``rho * weight + (1 - rho) * noise``, added over the groups.
    """

    gain: FloatArray
    """The deviance that the tested terms explain."""
    terms: IntArray
    gain_weight: FloatArray
    gain_noise: FloatArray
    """For each tested term."""
    pearson: FloatArray
    """The weighted squared Pearson residuals."""
    degrees: FloatArray
    pearson_weight: FloatArray
    pearson_noise: FloatArray
    samples: FloatArray
    minor: FloatArray
    """The fitted proportion of the rarer outcome, summed over the samples."""

    def __getitem__(self, rows: IntArray) -> "Scatter":
        return Scatter(*(values[rows] for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Scatter"]) -> "Scatter":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def tail_areas(scatter: Scatter) -> FloatArray:
    """Each feature's p-value."""
    p = np.empty(len(scatter.gain))

    def of_class(rows: IntArray) -> None:
        taught = np.zeros(len(rows), bool)
        taught[:: len(rows) // _MOST_LEARNED_FROM + 1] = True
        mixture, counts = _learn(_likelihoods(scatter[rows[taught]])[0])
        for batch in spans(len(rows), _BATCH):
            features = scatter[rows[batch]]
            likelihood, excess = _likelihoods(features)
            joint = likelihood[:, 0, :, None] * likelihood[:, 1, None, :]
            # A feature does not vouch for itself.
            prior = counts - taught[batch, None, None] * _normalised(mixture * joint)
            p[rows[batch]] = (_normalised(prior * joint) * _tails(features, excess)).sum(axis=(1, 2))

    list(map_chunks(of_class, _classes(scatter)))
    return np.minimum(p, 1)


def _classes(scatter: Scatter) -> list[IntArray]:
    """Features that are alike in how near they lie to 0 or 1, and in depth, since rho varies with both."""

    def split(rows: IntArray, values: FloatArray) -> list[IntArray]:
        parts = np.clip(len(rows) // _FEATURES_PER_CLASS, 1, _MOST_CLASSES)
        return np.array_split(rows[np.argsort(values[rows], kind="stable")], parts)

    middling = scatter.minor.sum(axis=1) / scatter.samples.sum(axis=1)
    noise = scatter.gain_noise.sum(axis=1) / scatter.gain_weight.sum(axis=1)
    return [rows for alike in split(np.arange(len(noise)), middling) for rows in split(alike, noise) if len(rows)]


def _likelihoods(scatter: Scatter) -> tuple[FloatArray, FloatArray]:
    """For each feature, group and rho: how likely the residuals are, and by what factor they correct that scatter."""
    minor, degrees = scatter.minor[:, :, None], scatter.degrees[:, :, None]
    # Near 0 or 1, a group cannot show more scatter than if one sample held all of the rarer outcome.
    shown = np.minimum(RHOS, minor * RHOS / np.maximum(minor * (1 - RHOS) + RHOS, 1e-300))
    expected = shown * scatter.pearson_weight[:, :, None] + (1 - shown) * scatter.pearson_noise[:, :, None]
    expected = np.maximum(expected / np.maximum(degrees, 1e-9), 1e-9)
    excess = (PRIOR_DEGREES + scatter.pearson[:, :, None] / expected) / (PRIOR_DEGREES + degrees)
    logs = -(degrees * np.log(expected) + (PRIOR_DEGREES + degrees) * np.log(excess)) / 2
    return np.exp(logs - logs.max(axis=2, keepdims=True)), excess


def _learn(likelihood: FloatArray) -> tuple[FloatArray, FloatArray]:
    """By expectation-maximisation: the share of each pair of rho, and the number of features that it then explains."""
    first, second, steps = likelihood[:, 0].copy(), likelihood[:, 1].copy(), np.arange(len(RHOS))
    alike = _STEP_APART ** np.abs(steps[:, None] - steps)
    counts = imagined = PRIOR_FEATURES * alike / alike.sum()
    for _ in range(_STEPS):
        mixture = counts / counts.sum()
        marginal = np.einsum("fr,fr->f", first @ mixture, second)
        counts = imagined + mixture * (first.T @ (second / marginal[:, None]))
    return mixture, counts


def _normalised(weights: FloatArray) -> FloatArray:
    shares: FloatArray = weights / weights.sum(axis=(1, 2), keepdims=True)
    return shares


def _tails(scatter: Scatter, excess: FloatArray) -> FloatArray:
    """Shape (features, rho, rho): the F-test with Welch's degrees of freedom. Reads alone set the least variance."""
    noise = scatter.gain_noise[:, :, None]
    variance = np.maximum(excess * (RHOS * scatter.gain_weight[:, :, None] + (1 - RHOS) * noise), noise)
    doubt = variance**2 / (PRIOR_DEGREES + scatter.degrees[:, :, None])
    # All-or-nothing samples move the estimate in steps. Half a step is taken off (Yates), times rho for other samples.
    step = variance * RHOS**2 / np.maximum(scatter.samples, 1)[:, :, None]
    total, doubts, steps = (part[:, 0, :, None] + part[:, 1, None, :] for part in (variance, doubt, step))
    statistic = np.maximum(np.sqrt(scatter.gain[:, None, None]) - np.sqrt(steps), 0) ** 2 / total
    degrees, terms = total**2 / doubts, scatter.terms[:, None, None]
    # The log of the likelihood ratio, with Bartlett's correction, is chi-squared far into the tail, and much quicker.
    ratio = (degrees + terms / 2 - 1) * np.log1p(statistic / degrees)
    tails: FloatArray = special.erfc(np.sqrt(ratio / 2)) if (terms == 1).all() else special.chdtrc(terms, ratio)
    return tails
