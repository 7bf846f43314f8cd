"""Waypoints, and the voyages between them (Song, Botvinnik et al. 2017).

bonvoyage projects a ten-bin histogram on an NMF basis seeded with "all in the first bin" and "all in the last".
That basis is two unit vectors, so the projection is the share of cells in those two bins, with no solver.
"""

import numpy as np
from scipy import special

from strandline.analyses.distributions.model.ragged import Distributions
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

DIRECTIONS = ("none", "bimodal", "excluded", "included", "middle")
LOW, HIGH = 0.1 - 5e-7, 0.9 - 5e-7
"""Psi is binned as if rounded to six decimals: in float32, 0.9 is a little below 0.9."""


def histograms(distributions: Distributions, bins: int = 10) -> IntArray:
    """Cells in equal bins from 0 to 1, shape (distributions, bins). A bin holds its lower edge; the last also 1."""
    counts = np.zeros((len(distributions), bins), np.int64)
    _count(distributions.psi, distributions.starts, counts)
    return counts


@kernel
def _count(psi: FloatArray, starts: IntArray, counts: IntArray) -> None:
    bins = counts.shape[1]
    for row in range(len(counts)):
        for at in range(starts[row], starts[row + 1]):
            counts[row, min(int((psi[at] + 5e-7) * bins), bins - 1)] += 1


def waypoints(counts: IntArray) -> tuple[FloatArray, FloatArray]:
    """The excluded share x and the included share y, from ten-bin histograms."""
    cells = counts.sum(axis=1)
    return counts[:, 0] / cells, counts[:, -1] / cells


def directions(dx: FloatArray, dy: FloatArray) -> IntArray:
    """Which of `DIRECTIONS` each voyage heads toward."""
    return np.select([(dx == 0) & (dy == 0), (dx > 0) & (dy > 0), dx > 0, dy > 0], [0, 1, 2, 3], 4).astype(np.int8)


def jensen_shannon_divergence(one: FloatArray | IntArray, other: FloatArray | IntArray) -> FloatArray:
    """In bits, between histograms along the last axis. Its square root is the distance."""
    p, q = (counts / counts.sum(axis=-1, keepdims=True) for counts in (one, other))
    middle = (p + q) / 2
    divergence = (special.rel_entr(p, middle).sum(axis=-1) + special.rel_entr(q, middle).sum(axis=-1)) / (2 * np.log(2))
    bounded: FloatArray = np.clip(divergence, 0, 1)
    return bounded
