"""Phase from WC cells: their Watson reads are one haplotype and their Crick reads the other.

Each base at an SNV is a vote of +1 (first allele on Watson, or second on Crick) or -1. Without errors,
a vote is the product of its segment's orientation and its SNV's phase, so both are found together.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.contract.arrays import FloatArray, IntArray

_SURE_ORIENTATION = math.log(1000)
_ROUNDS = 8


@dataclass(frozen=True)
class Snvs:
    """Sorted by position.

    `frame` has `chromosome` (a number), `position` (from 1, as in the VCF), `id`, `ref`, `alt`, and the
    numbers of the person's two alleles, `first` below `second`.
    """

    frame: pd.DataFrame
    places: IntArray
    """Of the bases, counted from 0 as reads are."""
    bases: IntArray
    """Shape (SNVs, 2): the two alleles as ASCII codes."""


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
    error: float
    """The share of votes that are wrong, from background reads and sequencing errors."""


def phase_chromosome(votes: Votes, known: IntArray, snvs: int) -> Phase:
    """`known` holds the orientations that are given, and 0 for the segments to be oriented."""
    orientation = known if known.any() else _first_orientation(votes, len(known), snvs)
    for _ in range(_ROUNDS):
        previous, orientation = orientation, np.where(known, known, _reoriented(votes, orientation, snvs))
        if np.array_equal(previous, orientation):
            break
    tally, error = _tally(votes, orientation, snvs)
    return Phase(orientation, tally * math.log((1 - error) / error), error)


def _first_orientation(votes: Votes, segments: int, snvs: int) -> IntArray:
    """Grow one group from the best-connected segment, always adding the one that agrees or disagrees most."""
    from scipy import sparse

    matrix = sparse.csr_array((votes.sign, (votes.segment, votes.snv)), shape=(segments, snvs))
    agreement = (matrix @ matrix.T).toarray()
    np.fill_diagonal(agreement, 0)
    orientation, pull = np.zeros(segments, dtype=np.int64), np.zeros(segments)
    if segments:
        pull[np.abs(agreement).sum(axis=1).argmax()] = 2
    while segments and (free := np.abs(pull) * (orientation == 0)).max() >= 2:
        chosen = free.argmax()
        orientation[chosen] = np.sign(pull[chosen])
        pull += orientation[chosen] * agreement[chosen]
    return orientation


def _tally(votes: Votes, orientation: IntArray, snvs: int) -> tuple[FloatArray, float]:
    """Each SNV's net vote, and the error rate that the disagreements between segments imply."""
    oriented = votes.sign * orientation[votes.segment]
    net, count = np.bincount(votes.snv, oriented, snvs), np.bincount(votes.snv, np.abs(oriented), snvs)
    # Two votes disagree with chance 2e(1 - e). The prior is a typical library's 5%.
    discord = (((count**2 - net**2) / 4).sum() + 1) / ((count * (count - 1) / 2).sum() + 10)
    return net.astype(float), max(0.001, (1 - math.sqrt(max(1e-4, 1 - 2 * discord))) / 2)


def _reoriented(votes: Votes, orientation: IntArray, snvs: int) -> IntArray:
    """Judge each segment against the phase that the others give, so that none confirms itself."""
    net, error = _tally(votes, orientation, snvs)
    _, pair = np.unique(votes.segment.astype(np.int64) * snvs + votes.snv, return_inverse=True)
    own = np.bincount(pair, votes.sign * orientation[votes.segment])[pair]
    belief = np.tanh((net[votes.snv] - own) * math.log((1 - error) / error) / 2)
    log_odds = np.bincount(votes.segment, 2 * np.arctanh((1 - 2 * error) * votes.sign * belief), len(orientation))
    return np.asarray(np.sign(log_odds) * (np.abs(log_odds) >= _SURE_ORIENTATION), dtype=np.int64)
