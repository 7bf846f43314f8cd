"""Copy number from strands alone: N copies make the Watson share a multiple of 1 / N, binomial over cells."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans
from strandline.genome.sequences import chromosome_key

WINDOW = 1_000_000
MOST_COPIES = 6
_OUTLIERS = 0.02
_STRAY = 0.02
_DEPTH_CAN_OVERRULE = 5.0
_DEPTH_SPREAD = 0.15
_CONVINCING = 8.0
_SMOOTHING = 5
_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class CopyNumber:
    windows: Bins
    copies: IntArray
    by_depth: FloatArray
    """The pooled depth, on the scale of copies."""
    support: FloatArray
    """The strands' log-likelihood ratio of `copies` to the best other number."""
    ploidy: int

    def haploid_chromosomes(self) -> list[int]:
        """The sex chromosomes that have one copy. Y's repeats hide its number, so X speaks for it."""
        keys = [chromosome_key(name) for name in self.windows.chromosomes]
        single = {
            key
            for number, key in enumerate(keys)
            if key in ("X", "Y", "Z", "W")
            and 2 * (here := self.copies[self.windows.chromosome == number] == 1).sum() > len(here)
        }
        single |= {partner for key, partner in ("XY", "ZW") if key in single}
        return [number for number, key in enumerate(keys) if key in single]

    def two_copy_regions(self) -> Bins:
        """Runs of windows that mostly have two copies, and are long enough not to be noise."""
        chromosome, is_two = self.windows.chromosome, self.copies == 2
        votes = np.zeros(len(is_two))
        for shift in range(-(_SMOOTHING // 2), _SMOOTHING // 2 + 1):
            other = np.clip(np.arange(len(is_two)) + shift, 0, len(is_two) - 1)
            votes += np.where(chromosome[other] == chromosome, is_two[other], is_two)
        is_two = 2 * votes > _SMOOTHING
        first = np.flatnonzero(np.diff(2 * chromosome + is_two, prepend=-1))
        long = np.diff(first, append=len(is_two)) >= _SMOOTHING
        return self.windows.merged(first).take(np.flatnonzero(is_two[first] & long))


def copy_number(coverage: Coverage) -> CopyNumber:
    first, filled = coverage.windows(WINDOW)
    kept = np.flatnonzero(filled >= min(0.5, filled.max()))
    watson, crick = (sums[:, kept] for sums in coverage.strand_sums(first))
    scores = strand_scores(watson, crick)
    windows = _whole_windows(coverage.bins.merged(first).take(kept), coverage.bin_size)
    by_strands = scores.argmax(axis=1) + 1
    ploidy = _ploidy(by_strands, scores, windows.chromosome)
    depth = (watson + crick).sum(axis=0) / filled[kept]
    typical = depth[by_strands == ploidy] if (by_strands == ploidy).any() else depth
    by_depth = ploidy * depth / max(np.median(typical), 1e-9)
    # A few cells can all be WW or CC by chance. Depth settles what the strands leave open, and no more.
    distance = np.log(np.maximum(by_depth, 0.1)[:, None] / np.arange(1, MOST_COPIES + 1)) / _DEPTH_SPREAD
    best = (scores - np.minimum(distance**2 / 2, _DEPTH_CAN_OVERRULE)).argmax(axis=1)
    if ploidy == 2:
        # A window across a breakpoint or a short inversion mixes two states, which passes for many copies.
        best[(best > 1) & (by_depth**2 < 2 * (best + 1))] = 1
    is_best = np.arange(MOST_COPIES) == best[:, None]
    support = scores[is_best] - np.where(is_best, -np.inf, scores).max(axis=1)
    return CopyNumber(windows, best + 1, by_depth, support, ploidy)


def _whole_windows(usable: Bins, bin_size: int) -> Bins:
    """Start each window on its megabase even if its first bins are masked, so that runs can be compared."""
    start = usable.start // WINDOW * WINDOW if WINDOW % bin_size == 0 else usable.start
    inner = np.diff(usable.chromosome, append=-1) == 0
    end = np.where(inner & (WINDOW % bin_size == 0), start + WINDOW, usable.end)
    return Bins(usable.chromosomes, usable.chromosome, start, end)


def _ploidy(copies: IntArray, scores: FloatArray, chromosome: IntArray) -> int:
    """The commonest copy number, if the evidence against two is convincing.

    A chromosome's windows repeat one draw of strands, so each chromosome counts once.
    """
    commonest = int(np.bincount(copies).argmax())
    there = copies == commonest
    gain = np.bincount(chromosome[there], scores[there, commonest - 1] - scores[there, 1])
    return commonest if (gain / np.maximum(np.bincount(chromosome[there]), 1)).sum() > _CONVINCING else 2


def strand_scores(watson: FloatArray, crick: FloatArray) -> FloatArray:
    """Shape (windows, 6): the log-likelihood of 1 to 6 copies, from reads of shape (cells, windows)."""
    # Few of the pairs of counts are distinct, and the gamma functions are the whole cost.
    keys = np.rint(watson).astype(np.int64) << 32 | np.rint(crick).astype(np.int64)
    which, pairs = pd.factorize(keys.ravel(), sort=True)
    chunks = [pairs[span] for span in spans(len(pairs), _PAIRS_AT_ONCE)]
    by_pair = np.concatenate(list(map_chunks(_pair_scores, chunks)))
    scores = np.zeros((watson.shape[1], MOST_COPIES))
    for cell in which.reshape(watson.shape):
        scores += by_pair.take(cell, axis=0)
    return scores


def _pair_scores(pairs: IntArray) -> FloatArray:
    copies = range(1, MOST_COPIES + 1)
    shares = sorted({k / n for n in copies for k in range(n + 1)})
    chance = np.zeros((len(shares), MOST_COPIES))
    for n in copies:
        chance[[shares.index(k / n) for k in range(n + 1)], n - 1] = [math.comb(n, k) / 2**n for k in range(n + 1)]
    w, c = (pairs >> 32)[:, None].astype(float), (pairs & 0xFFFFFFFF)[:, None].astype(float)
    totals, which = np.unique(w + c, return_inverse=True)
    which, totals = which.ravel(), totals[:, None]
    concentration = 1 / (1 / (2.3 * totals + 1) + 0.002)
    prior = concentration * (_STRAY + (1 - 2 * _STRAY) * np.array(shares))
    # The shares are symmetric, so Crick's prior is Watson's in reverse.
    by_total = (
        special.gammaln(totals + 1) - special.gammaln(totals + concentration) - special.betaln(prior, prior[:, ::-1])
    )
    log_density = special.gammaln(w + prior[which]) + special.gammaln(c + prior[which, ::-1]) + by_total[which]
    density = np.exp(log_density - special.gammaln(w + 1) - special.gammaln(c + 1))
    return np.asarray(np.log((1 - _OUTLIERS) * density @ chance + _OUTLIERS / (w + c + 1)))
