"""How well a reference dates cells: cross-validation on single reads drawn from held-out bulk samples."""

from functools import partial

import numpy as np
import pandas as pd

from strandline.analyses.age.model.estimators import estimate
from strandline.analyses.age.model.likelihood import Evidence
from strandline.analyses.age.model.regression import Lines, fit_lines, samples_needed
from strandline.analyses.age.model.selection import select
from strandline.analyses.age.model.settings import FEWEST_SITES, Range, Selection
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import chunk_seeds, map_chunks
from strandline.contract.progress import report_progress

FOLDS = 5
DRAWS = 5

_Draw = tuple[int, int, int, float, float, float, int]


def cross_validate(
    keys: IntArray, levels: FloatArray, ages: FloatArray, *, min_share: float, search: Range, seed: int
) -> pd.DataFrame:
    """One row for each simulated cell that got an age. `keys` are sorted and `levels` is (sites, samples)."""
    folds = np.empty(len(ages), dtype=int)
    folds[np.argsort(ages, kind="stable")] = np.arange(len(ages)) % FOLDS
    seeds = chunk_seeds(seed, len(ages))

    def date_sample(sample: int, lines: Lines, usable: BoolArray) -> list[_Draw]:
        rng = np.random.default_rng(seeds[sample])
        measured = np.flatnonzero(usable & ~np.isnan(levels[:, sample]))
        strength = np.abs(lines.r[measured])
        draws = []
        for draw in range(1, DRAWS + 1):
            covered = np.flatnonzero(rng.integers(2, size=len(measured), dtype=bool))
            sites = measured[covered[select(strength[covered], covered, Selection())]]
            if np.count_nonzero(lines.slope[sites]) >= FEWEST_SITES:
                calls = rng.random(len(sites)) < levels[sites, sample]
                found = estimate(
                    Evidence(lines.slope[sites], lines.intercept[sites], calls), "robust", search, keys[sites]
                )
                draws.append((sample, int(folds[sample]) + 1, draw, found.age, found.lower, found.upper, len(sites)))
        return draws

    rows: list[_Draw] = []
    for fold in range(FOLDS):
        report_progress("Cross-validating", fold, FOLDS)
        held_out = folds == fold
        lines = fit_lines(levels, np.where(held_out, np.nan, ages))
        usable = lines.usable(samples_needed(int((~held_out).sum()), min_share))
        for draws in map_chunks(partial(date_sample, lines=lines, usable=usable), np.flatnonzero(held_out).tolist()):
            rows += draws
    return pd.DataFrame(sorted(rows), columns=["sample", "fold", "draw", "age", "lower", "upper", "sites_used"])
