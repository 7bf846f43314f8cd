"""Each library's share of reads on the wrong strand, before its copies are known.

Background draws every Watson share towards a half, where it passes for more copies: with 20% of it, three copies have
the inner shares of five. But five copies leave some chromosomes on a single strand, and the cells of a sample have
much the same copies. So the cells' backgrounds and the sample's copies are fitted in turn.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.ploidy import (
    CLEAN,
    DOUBLED,
    MOST_COPIES,
    MOST_DRAWS,
    share_variance,
    strand_scores,
)
from strandline.analyses.strandseq.model.quality import independent_chromosomes
from strandline.contract.arrays import FloatArray, IntArray

_WINDOW, _MOST_WINDOWS = 5_000_000, 75
_SELDOM = 0.02
_TURNS = 2

_LEVELS = CLEAN + 0.04 * np.arange(10)
_RARITY = special.softmax(-2 * np.log(_LEVELS))
"""A level twice as high is taken to be four times rarer."""
_SPREADS = np.array([0.4, 0.1])[:, None, None]
"""The log background of a sample's libraries varies by one of these."""
_OWN_LEVEL, _OWN_PLOIDY, _OTHER_REGIONS = 0.1, 0.1, 0.1
"""The shares of libraries whose background, or ploidy, is unlike the sample's; and of regions without that ploidy."""
_AROUND = special.softmax(-((np.log(_LEVELS / _LEVELS[:, None]) / _SPREADS) ** 2) / 2, axis=2)
_OF_LEVEL = (1 - _OWN_LEVEL) * np.vstack(list(_AROUND)) + _OWN_LEVEL * _RARITY
"""Shape (each spread and usual level of the sample, a cell's level)."""


class _Guess(NamedTuple):
    evidence: float
    level: IntArray
    """For each cell, a place in `_LEVELS`."""
    typical: FloatArray
    """For each cell, the probability that it has the sample's copies."""


def fit_background(coverage: Coverage, ploidy: int | None) -> FloatArray:
    """For each cell, one of `_LEVELS`. It is `CLEAN` unless the strands show more. `ploidy` is the user's."""
    windows, _, watson, crick = coverage.filled_windows(_WINDOW)
    draws = min(MOST_DRAWS, independent_chromosomes(watson, crick, windows.chromosome))
    scores = _scores(watson, crick)
    # A chromosome's windows repeat one draw of strands.
    weight = draws / scores.shape[2]
    scores *= weight
    throughout = scores.sum(axis=2)
    starts = [ploidy] if ploidy else range(1, MOST_COPIES + 1)
    guesses = (_in_turn(scores, throughout, start, weight) for start in starts)
    return np.asarray(_LEVELS[max(guesses, key=lambda guess: guess.evidence).level])


def _scores(watson: FloatArray, crick: FloatArray) -> FloatArray:
    """Shape (cells, levels, some windows, copies): log likelihoods.

    Background varies along the genome, but a level is ruled out if windows are often clearly purer than half of it.
    """
    reads, some = np.maximum(watson + crick, 1), slice(None, None, -(-watson.shape[1] // _MOST_WINDOWS))
    minor, variance = np.minimum(watson, crick) / reads, share_variance(reads)
    watson, crick = watson[:, some], crick[:, some]
    scores = np.full((len(reads), len(_LEVELS), watson.shape[1], MOST_COPIES), -np.inf)
    for at, level in enumerate(_LEVELS):
        purer = minor < level / 2 - 2 * np.sqrt(level / 2 * variance)
        if len(cells := np.flatnonzero((purer.mean(axis=1) <= _SELDOM) | (level == CLEAN))):
            found = strand_scores(watson[cells].reshape(1, -1), crick[cells].reshape(1, -1), level)
            scores[cells, at] = found.reshape(len(cells), -1, MOST_COPIES)
    return scores


def _in_turn(scores: FloatArray, throughout: FloatArray, ploidy: int, weight: float) -> _Guess:
    """Start with `ploidy` in every window, each of which has this `weight`."""
    prior = weight * np.log((1 - _OTHER_REGIONS) * np.eye(MOST_COPIES)[ploidy - 1] + _OTHER_REGIONS / MOST_COPIES)
    copies = np.full(scores.shape[2], ploidy)
    guess = _given_copies(scores, copies, throughout)
    for _ in range(_TURNS):
        by_window = np.tensordot(guess.typical, scores[np.arange(len(scores)), guess.level], 1)
        copies = (by_window + prior).argmax(axis=1) + 1
        guess = _given_copies(scores, copies, throughout)
    return guess._replace(evidence=guess.evidence + prior[copies - 1].sum())


def _given_copies(scores: FloatArray, copies: IntArray, throughout: FloatArray) -> _Guess:
    """A cell has the sample's `copies` in each window, or twice those, or one number `throughout`."""
    cells, windows = np.arange(len(scores)), np.arange(len(copies))
    same, twice = (scores[:, :, windows, np.minimum(n * copies, MOST_COPIES) - 1].sum(axis=2) for n in (1, 2))
    best = np.dstack([same, twice, throughout]).max(axis=(1, 2))[:, None]
    # Shape (cells, levels), as a share of each cell's best fit.
    typical = (1 - DOUBLED - _OWN_PLOIDY) * np.exp(same - best)
    in_all = typical + DOUBLED * np.exp(twice - best) + _OWN_PLOIDY * np.exp(throughout - best[..., None]).mean(axis=2)
    by_usual_level = np.log(in_all @ _OF_LEVEL.T).sum(axis=0) + np.tile(np.log(_RARITY), len(_SPREADS)) + best.sum()
    level = (in_all * _OF_LEVEL[by_usual_level.argmax()]).argmax(axis=1)
    return _Guess(float(by_usual_level.max()), level, typical[cells, level] / in_all[cells, level])
