"""Copy number from strands alone: N copies make the Watson share a multiple of 1 / N, binomial over cells."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model.bins import Bins
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.paths import best_path
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans
from strandline.genome.positions import pack

WINDOW = 1_000_000
MOST_COPIES = 6
_OUTLIERS = 0.02
CLEAN = 0.02
"""The background of a good library."""
DOUBLED = 0.1
"""Allowing for this share of doublets keeps the ploidy that of the single cells until nearly half are doublets."""
MOST_DRAWS = 23
"""The most independent chromosomes that count: errors do not average out over more, or over hundreds of contigs."""
_DEPTH_CAN_OVERRULE = 5.0
_DEPTH_SPREAD = 0.15
CONVINCING = 8.0
_SHORTEST_REGION = 5
"""In windows."""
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

    def window_of(self, bins: Bins) -> IntArray:
        """For each bin, the window that holds it or else the nearest on its chromosome; -1 if that has none."""
        starts = pack(self.windows.chromosome, self.windows.start)
        before = np.searchsorted(starts, pack(bins.chromosome, bins.start), side="right") - 1
        first, after = self.windows.offsets[bins.chromosome], self.windows.offsets[bins.chromosome + 1]
        return np.where(after > first, np.maximum(before, first), -1)

    def of_bins(self, bins: Bins) -> IntArray:
        return np.append(self.copies, self.ploidy)[self.window_of(bins)]


def regional_copies(coverage: Coverage, numbers: CopyNumber) -> IntArray:
    """For each bin, the copies of its region. A change too short to be a region is left to be found as a variant."""
    copies = np.append(_regions(numbers), numbers.ploidy)[numbers.window_of(coverage.bins)].astype(np.int64)
    # The windows place a change only to a megabase. The same evidence, bin by bin, places it to a bin.
    depth = (coverage.watson.sum(axis=0) + coverage.crick.sum(axis=0)) / coverage.exposure
    by_depth, chromosome = depth / np.median(depth / copies), coverage.bins.chromosome
    reach = max(1, round(1.5 * WINDOW / coverage.bin_size))
    for change in np.flatnonzero((np.diff(copies) != 0) & (np.diff(chromosome) == 0)) + 1:
        first, after = coverage.bins.offsets[chromosome[change] : chromosome[change] + 2]
        near = np.arange(max(first, change - reach), min(after, change + reach))
        left, right = copies[near[0]], copies[near[-1]]
        scores = _of_all_cells(coverage.watson[:, near], coverage.crick[:, near], coverage.background)
        # A bin of repeats or of an inversion fits neither number, and then has no vote.
        votes = special.softmax(scores + _depth_scores(by_depth[near]), axis=1)
        best = np.append(0, np.cumsum(votes[:, left - 1] - votes[:, right - 1])).argmax()
        copies[near] = np.where(near - near[0] < best, left, right)
    return copies


def _regions(numbers: CopyNumber) -> IntArray:
    """For each window, the copies of its region."""
    smooth, ploidy = np.empty(len(numbers.copies), dtype=np.int8), numbers.ploidy
    for low, high in pairwise(numbers.windows.offsets):
        best_path(numbers.copies[low:high] - 1, np.eye(MOST_COPIES), _SHORTEST_REGION / 2 - 0.1, smooth[low:high])
    copies = smooth.astype(np.int64) + 1
    region = np.cumsum(np.diff(MOST_COPIES * numbers.windows.chromosome + smooth, prepend=-1) != 0)
    support, depth = pd.DataFrame(np.c_[numbers.support, numbers.by_depth]).groupby(region).transform("median").values.T
    # The strands of few or shallow cells can lean to another number over many megabases, so the depth has to agree.
    nearer_the_ploidy = np.abs(depth - ploidy) < np.abs(depth - copies)
    return np.where(nearer_the_ploidy & (support < CONVINCING), ploidy, copies)


def copy_number(coverage: Coverage, *, doubled: float = 0.0, presumed: int = 2, most: int = MOST_COPIES) -> CopyNumber:
    """A share of the libraries may have `doubled` copies.

    The ploidy is the `presumed` one if the evidence is weak, and is never above `most`.
    """
    usable, filled, watson, crick = coverage.filled_windows(WINDOW)
    scores = _of_all_cells(watson, crick, coverage.background, doubled)
    windows = _whole_windows(usable, coverage.bin_size)
    by_strands, depth = scores.argmax(axis=1) + 1, (watson + crick).sum(axis=0) / filled
    ploidy = min(most, _ploidy(scores, depth, windows.chromosome, presumed))
    typical = depth[by_strands == ploidy] if (by_strands == ploidy).any() else depth
    by_depth = ploidy * depth / max(np.median(typical), 1e-9)
    best = (scores + _depth_scores(by_depth)).argmax(axis=1)
    if ploidy == 2:
        # A window across a breakpoint or a short inversion mixes two states, which passes for many copies.
        best[(best > 1) & (by_depth**2 < 2 * (best + 1))] = 1
    is_best = np.arange(MOST_COPIES) == best[:, None]
    support = scores[is_best] - np.where(is_best, -np.inf, scores).max(axis=1)
    return CopyNumber(windows, best + 1, by_depth, support, ploidy)


def _depth_scores(by_depth: FloatArray) -> FloatArray:
    """A few cells can all be WW or CC by chance. Depth settles what the strands leave open, and no more."""
    distance = np.log(np.maximum(by_depth, 0.1)[:, None] / np.arange(1, MOST_COPIES + 1)) / _DEPTH_SPREAD
    return np.asarray(-np.minimum(distance**2 / 2, _DEPTH_CAN_OVERRULE))


def _whole_windows(usable: Bins, bin_size: int) -> Bins:
    """Start each window on its megabase even if its first bins are masked, so that runs can be compared."""
    start = usable.start // WINDOW * WINDOW if WINDOW % bin_size == 0 else usable.start
    inner = np.diff(usable.chromosome, append=-1) == 0
    end = np.where(inner & (WINDOW % bin_size == 0), start + WINDOW, usable.end)
    return Bins(usable.chromosomes, usable.chromosome, start, end)


def _ploidy(scores: FloatArray, depth: FloatArray, chromosome: IntArray, presumed: int) -> int:
    """The commonest copy number, if the evidence against the `presumed` one is convincing.

    A chromosome's windows repeat one draw of strands, so each chromosome counts once.
    """
    # One cell has half of its diploid genome on a single strand. Only the depth there shows that it is not haploid.
    level = depth / max(float(np.median(depth)), 1e-9)
    with_depth = (scores + _depth_scores(number * level) for number in range(1, MOST_COPIES + 1))
    copies = max(with_depth, key=lambda both: both.max(axis=1).sum()).argmax(axis=1) + 1
    commonest = int(np.bincount(copies).argmax())
    there = copies == commonest
    gain = np.bincount(chromosome[there], scores[there, commonest - 1] - scores[there, presumed - 1])
    return commonest if (gain / np.maximum(np.bincount(chromosome[there]), 1)).sum() > CONVINCING else presumed


def _of_all_cells(watson: FloatArray, crick: FloatArray, background: FloatArray, doubled: float = 0.0) -> FloatArray:
    """`strand_scores`, where each cell has its own background, from a few levels."""
    groups = [(background == level, level) for level in np.unique(background)]
    return np.asarray(sum(strand_scores(watson[cells], crick[cells], level, doubled) for cells, level in groups))


def share_variance(reads: FloatArray) -> FloatArray:
    """The variance of a Watson share s among so many reads, divided by s (1 - s)."""
    concentration = _concentration(reads)
    return np.asarray((concentration + reads) / (reads * (concentration + 1)))


def _concentration(reads: FloatArray) -> FloatArray:
    """The beta-binomial's, from the counts' dispersion at p = 0.7 and the imbalance that every library is allowed."""
    return 1 / (1 / (2.3 * reads + 1) + 0.002)


def strand_scores(watson: FloatArray, crick: FloatArray, background: float, doubled: float = 0.0) -> FloatArray:
    """Shape (windows, 6): the log-likelihood of 1 to 6 copies, from reads of shape (cells, windows)."""
    # Few of the pairs of counts are distinct, and the gamma functions are the whole cost.
    keys = np.rint(watson).astype(np.int64) << 32 | np.rint(crick).astype(np.int64)
    which, pairs = pd.factorize(keys.ravel(), sort=True)
    chunks = [pairs[span] for span in spans(len(pairs), _PAIRS_AT_ONCE)]
    by_pair = np.concatenate(list(map_chunks(partial(_pair_scores, background=background, doubled=doubled), chunks)))
    scores = np.zeros((watson.shape[1], MOST_COPIES))
    for cell in which.reshape(watson.shape):
        scores += by_pair.take(cell, axis=0)
    return scores


def _pair_scores(pairs: IntArray, background: float, doubled: float) -> FloatArray:
    copies = range(1, MOST_COPIES + 1)
    shares = sorted({k / n for n in copies for k in range(n + 1)})
    chance = np.zeros((len(shares), MOST_COPIES))
    for n in copies:
        chance[[shares.index(k / n) for k in range(n + 1)], n - 1] = [math.comb(n, k) / 2**n for k in range(n + 1)]
    chance[:, : MOST_COPIES // 2] += doubled * (chance[:, 1::2] - chance[:, : MOST_COPIES // 2])
    w, c = (pairs >> 32)[:, None].astype(float), (pairs & 0xFFFFFFFF)[:, None].astype(float)
    totals, which = np.unique(w + c, return_inverse=True)
    which, totals = which.ravel(), totals[:, None]
    concentration = _concentration(totals)
    prior = concentration * (background + (1 - 2 * background) * np.array(shares))
    # The shares are symmetric, so Crick's prior is Watson's in reverse.
    by_total = (
        special.gammaln(totals + 1) - special.gammaln(totals + concentration) - special.betaln(prior, prior[:, ::-1])
    )
    log_density = special.gammaln(w + prior[which]) + special.gammaln(c + prior[which, ::-1]) + by_total[which]
    density = np.exp(log_density - special.gammaln(w + 1) - special.gammaln(c + 1))
    return np.asarray(np.log((1 - _OUTLIERS) * density @ chance + _OUTLIERS / (w + c + 1)))
