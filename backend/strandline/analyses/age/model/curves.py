"""A cell's age from a table of each site's expected level at each age (Bonder et al. 2024, Nat Commun 15:7567)."""

import numpy as np

from strandline.analyses.age.model.calls import design_effect
from strandline.analyses.age.model.likelihood import DROP_95, GRID_REPLACEMENT, Estimate
from strandline.contract.arrays import BoolArray, FloatArray, IntArray


def date_by_curves(
    ages: FloatArray, levels: FloatArray, methylated: BoolArray, keys: IntArray
) -> tuple[Estimate, FloatArray, float]:
    """The best of the rising `ages` with its 95% interval, the log-likelihood at each, and the design effect.

    `levels` has shape (sites, ages); `methylated` and the sorted `keys` have one value for each site.
    """
    levels = levels.clip(GRID_REPLACEMENT, 1 - GRID_REPLACEMENT)
    of_sites = np.log(np.where(methylated[:, None], levels, 1 - levels))
    curve = of_sites.sum(axis=0)
    best, last = int(curve.argmax()), len(ages) - 1
    widening = design_effect(of_sites[:, min(best + 1, last)] - of_sites[:, max(best - 1, 0)], keys)
    above = curve - curve[best] + DROP_95 * widening
    inside = np.flatnonzero(above >= 0)

    def end(kept: int, beyond: int) -> float:
        """A table may have few ages, so the interval ends between two of them."""
        pair = [beyond, kept]
        return float(np.interp(0, above[pair], ages[pair]) if 0 <= beyond <= last else ages[kept])

    status = "at_lower_bound" if best == 0 else "at_upper_bound" if best == last else "ok"
    return Estimate(status, ages[best], end(inside[0], inside[0] - 1), end(inside[-1], inside[-1] + 1)), curve, widening
