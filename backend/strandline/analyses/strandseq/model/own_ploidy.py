"""A cell with far more or fewer chromosomes than the others. Its mean depth is not that of the normal copies, so
its strands have to say how many copies a depth stands for."""

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.coverage import NORMAL_MAD
from strandline.analyses.strandseq.model.ploidy import CONVINCING, MOST_COPIES, MOST_DRAWS, strand_scores
from strandline.contract.arrays import FloatArray, IntArray

_SCALES = 2 ** (np.arange(-16, 17) / 16)
_AS_OTHERS = 16
_LARGEST_SCALE = 1.65
"""A library that fits a larger one best is taken for two cells in a well."""
_LEAST_SPREAD, _FARTHEST = 0.1, 3.0


def own_copies(
    watson: FloatArray, crick: FloatArray, expected: FloatArray, normal: IntArray, chromosomes: int, background: float
) -> tuple[float, IntArray]:
    """The factor by which one cell has more copies than its `expected` reads suppose, and its copies in each window.

    They are 1 and the `normal` ones, unless another factor is convincing. Each factor is scored by how near it brings
    the depth to whole numbers, by how few different changes those are, and by the strands' likelihood of them. The
    windows repeat one draw of strands for each of the `chromosomes`, so together they count that many times.
    """
    if len(normal) < 2:
        return 1.0, normal
    level, weight = (watson + crick + 0.5) / (expected + 0.5), expected / expected.sum()
    spread = max(_LEAST_SPREAD, NORMAL_MAD * np.median(np.abs(np.diff(np.log(level)))) / np.sqrt(2))
    by_depth, by_strands = np.outer(_SCALES, level * normal), strand_scores(watson[None], crick[None], background)
    copies = np.rint(by_depth).clip(1, MOST_COPIES).astype(np.int64)
    fits = _log_density(by_depth / copies, spread) + by_strands[np.arange(len(normal)), copies - 1]
    changes = [np.bincount(change, weight, 2 * MOST_COPIES) for change in copies - normal + MOST_COPIES]
    scores = fits @ weight - special.entr(changes).sum(axis=1)

    # More copies offer more Watson shares, so they also fit a library whose homologues have uneven depth.
    single, wide = 2.0 ** (1 - normal), max(spread, NORMAL_MAD * np.median(np.abs(np.log(level))))
    any_share = 6 * (watson + 1) * (crick + 1) / special.poch(watson + crick + 1, 3)  # Beta-binomial (2, 2).
    uneven = _log_density(level, wide) + np.log(single * np.exp(by_strands[:, 0]) + (1 - single) * any_share)
    best = scores.argmax()
    evidence = min(chromosomes, MOST_DRAWS) * (scores[best] - max(scores[_AS_OTHERS], uneven @ weight))
    if evidence > CONVINCING and _SCALES[best] < _LARGEST_SCALE:
        return float(_SCALES[best]), copies[best]
    return 1.0, normal


def _log_density(ratio: FloatArray, spread: float) -> FloatArray:
    """Of a log ratio with normal noise, up to a constant. A window's own variant counts for no more than a bound."""
    return np.asarray(-(np.minimum(np.abs(np.log(ratio)) / spread, _FARTHEST) ** 2) / 2 - np.log(spread))
