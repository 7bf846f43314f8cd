"""Phase from WC cells: their Watson reads are one haplotype and their Crick reads the other.

Each base at an SNV is a vote of +1 (first allele on Watson, or second on Crick) or -1. Without errors,
a vote is the product of its segment's orientation and its SNV's phase, so both are found together.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from strandline.contract.arrays import FloatArray, IntArray

_SURE_ORIENTATION = math.log(1000)
_ROUNDS = 8
LIKELY = math.log(9)
"""The log odds of a site that is taken for heterozygous."""


@dataclass(frozen=True)
class Snvs:
    """Sorted by position.

    `frame` has `chromosome` (a number), `position` (from 1, as in the VCF), `id`, `ref`, `alt`, the numbers of the
    two alleles, `first` below `second`, and the second's `frequency` in a population, or NaN.
    """

    frame: pd.DataFrame
    places: IntArray
    """Of the bases, counted from 0 as reads are."""
    bases: IntArray
    """Shape (SNVs, 2): the two alleles as ASCII codes."""
    genotyped: bool = True
    """The file says that this person is heterozygous at each. If not, it is a population's list of sites."""


@dataclass(frozen=True)
class Votes:
    """One chromosome's votes. A segment is one cell's run of the WC state."""

    segment: IntArray
    snv: IntArray
    sign: FloatArray


@dataclass(frozen=True)
class Phase:
    orientation: IntArray
    """For each segment: +1 if haplotype 1 is Watson, -1 if it is Crick, 0 if the votes do not settle it."""
    log_odds: FloatArray
    """For each SNV, that its first allele is on haplotype 1."""
    concordance: FloatArray
    """For each SNV, the log Bayes factor for its being heterozygous that the haplotypes of its alleles add."""
    error: float
    """The share of votes that are wrong, from background reads and sequencing errors."""


def phase_chromosome(votes: Votes, known: IntArray, heterozygous: FloatArray, error: float | None = None) -> Phase:
    """Orient the segments and phase the SNVs.

    Parameters
    ----------
    known
        The orientations that are given, and 0 for the segments to be oriented.
    heterozygous
        For each SNV, the log odds that it is.
    error
        The share of wrong votes. By default it is fitted to the SNVs that are `LIKELY` heterozygous.
    """
    orientation = known if known.any() else _first_orientation(votes, len(known), heterozygous)
    for _ in range(_ROUNDS):
        wrong = error or _error(votes, orientation, heterozygous)
        previous, orientation = (
            orientation,
            np.where(known, known, _reoriented(votes, orientation, heterozygous, wrong)),
        )
        if np.array_equal(previous, orientation):
            break
    error = error or _error(votes, orientation, heterozygous)
    net, count = _tally(votes, orientation, len(heterozygous))
    return Phase(orientation, net * math.log((1 - error) / error), _concordance(net, count, error), error)


def _first_orientation(votes: Votes, segments: int, heterozygous: FloatArray) -> IntArray:
    """Grow one group from the best-connected segment, always adding the one that agrees or disagrees most."""
    from scipy import sparse

    weighted = votes.sign * np.sqrt(special.expit(heterozygous))[votes.snv]
    matrix = sparse.csr_array((weighted, (votes.segment, votes.snv)), shape=(segments, len(heterozygous)))
    agreement = (matrix @ matrix.T).toarray()
    np.fill_diagonal(agreement, 0)
    orientation, pull = np.zeros(segments, dtype=np.int64), np.zeros(segments)
    if segments:
        pull[np.abs(agreement).sum(axis=1).argmax()] = 2
    while segments and (free := np.abs(pull) * (orientation == 0)).max() > 1.5:
        chosen = free.argmax()
        orientation[chosen] = np.sign(pull[chosen])
        pull += orientation[chosen] * agreement[chosen]
    return orientation


def _tally(votes: Votes, orientation: IntArray, snvs: int) -> tuple[FloatArray, FloatArray]:
    """Each SNV's net vote, and its number of votes from oriented segments."""
    oriented = votes.sign * orientation[votes.segment]
    net, count = (np.bincount(votes.snv, values, snvs).astype(float) for values in (oriented, np.abs(oriented)))
    return net, count


def _error(votes: Votes, orientation: IntArray, heterozygous: FloatArray) -> float:
    """The error rate that the disagreements between votes imply."""
    net, count = (values[heterozygous >= LIKELY] for values in _tally(votes, orientation, len(heterozygous)))
    # Two votes disagree with chance 2e(1 - e). The prior is a typical library's 5%.
    discord = (((count**2 - net**2) / 4).sum() + 1) / ((count * (count - 1) / 2).sum() + 10)
    return max(0.001, (1 - math.sqrt(max(1e-4, 1 - 2 * discord))) / 2)


def _concordance(net: FloatArray, count: FloatArray, error: float) -> FloatArray:
    """ln of the votes' chance under either phase, over their chance if each were a coin's toss; 0 for a single vote."""
    half = net * math.log((1 - error) / error) / 2
    factor = np.logaddexp(half, -half) - math.log(2) + count * math.log(4 * error * (1 - error)) / 2
    return np.where(count > 1, factor, 0.0)


def _reoriented(votes: Votes, orientation: IntArray, heterozygous: FloatArray, error: float) -> IntArray:
    """Judge each segment against the phase that the others give, so that none confirms itself."""
    _, pair = np.unique(votes.segment.astype(np.int64) * len(heterozygous) + votes.snv, return_inverse=True)
    oriented = votes.sign * orientation[votes.segment]
    net, count = _tally(votes, orientation, len(heterozygous))
    net, count = (
        net[votes.snv] - np.bincount(pair, oriented)[pair],
        count[votes.snv] - np.bincount(pair, np.abs(oriented))[pair],
    )
    belief = np.tanh(net * math.log((1 - error) / error) / 2)
    belief *= special.expit(heterozygous[votes.snv] + _concordance(net, count, error))
    log_odds = np.bincount(votes.segment, 2 * np.arctanh((1 - 2 * error) * votes.sign * belief), len(orientation))
    return np.asarray(np.sign(log_odds) * (np.abs(log_odds) >= _SURE_ORIENTATION), dtype=np.int64)
