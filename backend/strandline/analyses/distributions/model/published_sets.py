"""The simulated data sets of Song, Botvinnik et al. 2017: 100 cells, some replaced by uniform noise.

With the authors' seeds, the legacy generator gives their very numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from strandline.contract.arrays import FloatArray

CELLS = 100


@dataclass(frozen=True)
class SimulatedSet:
    name: str
    base: FloatArray
    """Shape (features, cells), without noise."""
    published_seed: int
    most_noise: int

    def noisy(self, repeats: int, seed: int | None = None) -> Iterator[tuple[int, FloatArray]]:
        """Each percentage of noise with its features, shape (repeats x features, cells). No noise comes once."""
        rng = np.random.RandomState(self.published_seed if seed is None else seed)
        for noise in range(0, self.most_noise + 1, 5):
            copies = np.repeat(self.base[None], repeats if noise else 1, axis=0)
            for copy in copies:
                cells = rng.choice(CELLS, size=noise, replace=False)
                copy[:, cells] = rng.uniform(0, 1, size=(noise, len(self.base))).T
            yield noise, copies.reshape(-1, CELLS)


def _mixtures(first: float, rest: float) -> FloatArray:
    """1 to 99 cells at `first`, followed by cells at `rest`."""
    return np.where(np.arange(CELLS) < np.arange(1, CELLS)[:, None], first, rest)


_ZEROS, _HALVES, _ONES = (np.full((1, CELLS), value) for value in (0.0, 0.5, 1.0))
_SPLITS = _mixtures(0.0, 1.0)

PERFECT_MODALITIES = SimulatedSet("Perfect Modalities", np.vstack([_ZEROS, _SPLITS[49], _ONES, _HALVES]), 635, 100)
"""Excluded, bimodal, included and middle, in the order of the labels."""
MAYBE_BIMODALS = SimulatedSet("Maybe Bimodals", _SPLITS[::-1], 635, 100)
"""Feature i has i + 1 ones."""
MAYBE_EVERYTHING = SimulatedSet(
    "Maybe Everything", np.vstack([_HALVES, _mixtures(0.0, 0.5), _mixtures(1.0, 0.5), _SPLITS, _ONES, _ZEROS]), 970, 95
)
