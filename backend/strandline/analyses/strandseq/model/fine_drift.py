"""How far a cell's depth strays from one megabase to the next. The bins' own dispersion does not show it."""

from typing import NamedTuple

import numpy as np

from strandline.analyses.strandseq.model.coverage import NORMAL_MAD
from strandline.analyses.strandseq.model.drift import neighbours, steps_between, well_filled
from strandline.analyses.strandseq.model.likelihood import DRIFT_MB
from strandline.contract.arrays import FloatArray, IntArray

FINE_MB = 1.0


class FineDrift(NamedTuple):
    of_cells: FloatArray
    """The Allan deviation of depth at 1 Mb (Allan 1966, doi:10.1109/PROC.1966.4634), beyond noise and local drift."""
    shared: float
    """The correlation between two cells' steps: mapping bias that no track has evened out is the same in all."""


def fit_fine_drift(
    seen: FloatArray, expected: FloatArray, p: FloatArray, local: FloatArray, stretch: IntArray, filled: FloatArray
) -> FineDrift:
    """From the median step between neighbouring windows, which a cell's variants hardly move.

    Parameters
    ----------
    seen, expected
        Shape (cells, windows): reads in windows of `FINE_MB`.
    p, local
        Each cell's dispersion and local drift.
    stretch, filled
        For each window, its stretch, and how much of it is not masked.
    """
    cells, left = len(p), neighbours(well_filled(filled), stretch)
    if not len(left):
        return FineDrift(np.zeros(cells), 0.0)
    steps, noise = steps_between(seen, expected, p, left)
    scores = steps / np.sqrt(noise)
    excess = (NORMAL_MAD * np.median(np.abs(scores), axis=1)) ** 2
    # Local drift changes once in `DRIFT_MB`, and so makes its share of the steps.
    variance = (excess - 1) * np.median(noise, axis=1) / 2 - local**2 * FINE_MB / DRIFT_MB
    together = (NORMAL_MAD * np.median(np.abs(np.maximum(excess, 1) ** -0.5 @ scores))) ** 2 / cells
    return FineDrift(
        np.sqrt(variance.clip(min=max(0.0, float(np.median(variance))))),
        float(np.clip((together - 1) / max(1, cells - 1), 0, 1)),
    )
