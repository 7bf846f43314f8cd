"""Cells along a line or on a map: the places that a trend is fitted over, and how alike neighbours are."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial import legendre

from strandline.analyses.distributions.model.ragged import Distributions
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

STEPS = 20
"""A cubic bends little within a twentieth of the cells, and the work follows the steps and not the cells."""
REGIONS = (3, 9, 27)
CELLS_PER_REGION = 25
MOST_NEIGHBOURS = 30
_MOST_CLUSTERED = 10_000


@dataclass(frozen=True)
class Places:
    place: IntArray
    """Of each cell."""
    terms: FloatArray
    """Shape (places, terms): what Psi may depend on, beside a constant."""


def steps(values: FloatArray, degree: int = 3) -> Places:
    """Steps of equally many cells, and a polynomial in their rank. Cells of one value share a step."""
    rank = (pd.Series(values).rank().to_numpy() - 0.5) / len(values)
    place = np.unique((rank * STEPS).astype(np.int64), return_inverse=True)[1]
    middles = np.bincount(place, rank) / np.bincount(place)
    return Places(place, legendre.legvander(2 * middles - 1, min(degree, len(middles) - 1))[:, 1:])


def regions(coordinates: FloatArray) -> list[Places]:
    """The map, of shape (cells, dimensions), cut by k-means: coarsely, and more finely as far as the cells allow."""
    from scipy.cluster import vq

    # Sorted, so that the order of the cells does not matter.
    points = np.unique(coordinates, axis=0)
    points = points[:: len(points) // _MOST_CLUSTERED + 1]
    counts = [count for count in REGIONS if count == REGIONS[0] or count * CELLS_PER_REGION <= len(coordinates)]
    cuts = []
    for count in dict.fromkeys(min(count, len(points)) for count in counts):
        with warnings.catch_warnings(action="ignore"):  # About a region that ends up empty, and is left out.
            centres, _ = vq.kmeans2(points, count, iter=30, minit="++", rng=0)
        place = np.unique(vq.vq(coordinates, centres)[0], return_inverse=True)[1]
        cuts.append(Places(place, np.eye(place.max() + 1)[:, 1:]))
    return cuts


@dataclass(frozen=True)
class Neighbours:
    """Both have shape (columns of the matrix, neighbours)."""

    cells: IntArray
    weights: FloatArray

    @classmethod
    def of(cls, coordinates: FloatArray, columns: IntArray, width: int) -> "Neighbours":
        """The root of the number of cells, weighted exp(-d² / d_k²) (Buen Abad Najar, Yosef and Lareau 2020)."""
        from scipy.spatial import KDTree

        count = min(round(len(columns) ** 0.5), MOST_NEIGHBOURS, len(columns) - 1)
        tree = KDTree(coordinates)
        cells, weights = np.zeros((width, count + 1), np.int32), np.zeros((width, count + 1), np.float32)

        def find(some: slice) -> None:
            distances, nearest = map(np.asarray, tree.query(coordinates[some], count + 1))
            itself = nearest == np.arange(some.start, some.stop)[:, None]
            cells[columns[some]] = columns[nearest]
            weights[columns[some]] = ~itself * np.exp(-((distances / np.maximum(distances[:, -1:], 1e-300)) ** 2))

        list(map_chunks(find, spans(len(columns), 5000)))
        return cls(cells, weights)

    def autocorrelation(self, events: Distributions) -> FloatArray:
        """1 less Geary's C over the measured cells: 0 by chance, 1 if neighbours agree, and NaN if nothing varies."""
        near = np.empty(len(events))
        _mean_square_between_neighbours(events.psi, events.cells, events.starts, self.cells, self.weights, near)
        squares = events.sums(events.psi**2) - events.sums(events.psi) ** 2 / np.maximum(events.sizes, 1)
        return np.asarray(1 - near * (events.sizes - 1) / np.where(squares > 1e-9, 2 * squares, np.nan))


@kernel
def _mean_square_between_neighbours(
    psi: FloatArray, cells: IntArray, starts: IntArray, neighbours: IntArray, weights: FloatArray, means: FloatArray
) -> None:
    of_cell = np.full(len(neighbours), np.nan)
    for row in range(len(means)):
        for at in range(starts[row], starts[row + 1]):
            of_cell[cells[at]] = psi[at]
        squares = total = 0.0
        for at in range(starts[row], starts[row + 1]):
            for rank in range(neighbours.shape[1]):
                gap = psi[at] - of_cell[neighbours[cells[at], rank]]
                if gap == gap:
                    squares += weights[cells[at], rank] * gap * gap
                    total += weights[cells[at], rank]
        means[row] = squares / total
        for at in range(starts[row], starts[row + 1]):
            of_cell[cells[at]] = np.nan
