"""Estimated ages against known ages, and between groups of cells."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.calibration import Calibration
from strandline.analyses.age.model.contrasts import Contrast, contrast, paired_p
from strandline.contract.arrays import FloatArray
from strandline.stats.adjust import holm

_EXACT_BELOW = 50
_MOST_DIFFERENCES = 1_000_000


def accuracy(known: FloatArray, estimated: FloatArray) -> dict[str, float]:
    """Over the pairs that have both ages. r and the slope need known ages that differ."""
    both = ~np.isnan(known + estimated)
    known, estimated = known[both], estimated[both]
    found = dict.fromkeys(("mean_absolute_error", "median_absolute_error", "bias", "r", "slope"), math.nan)
    if both.any():
        error = estimated - known
        found.update(
            mean_absolute_error=np.abs(error).mean(), median_absolute_error=np.median(np.abs(error)), bias=error.mean()
        )
        if np.ptp(known):
            spread = np.cov(known, estimated)
            found["slope"] = spread[0, 1] / spread[0, 0]
            if np.ptp(estimated):
                found["r"] = spread[0, 1] / math.sqrt(spread[0, 0] * spread[1, 1])
    return {"cells": len(known), **found}


def describe_groups(cells: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    """Sizes and quartiles. `cells` has the columns group, age, status and perhaps animal."""
    rows = []
    by_group = cells.groupby("group")
    for group in order:
        members = by_group.get_group(group)
        dated = members.dropna(subset="age")
        lower, median, upper = dated.age.quantile([0.25, 0.5, 0.75])
        rows.append(
            {"group": group, "cells": len(dated)}
            | ({"animals": dated.animal.nunique()} if "animal" in cells else {})
            | {"median": median, "lower_quartile": lower, "upper_quartile": upper}
            | {"withheld": len(members) - len(dated), "at_bound": int((dated.status != "ok").sum())}
        )
    return pd.DataFrame(rows)


def compare_groups(
    cells: pd.DataFrame, order: list[str], covariates: pd.DataFrame, scale: AgeScale, calibration: Calibration | None
) -> pd.DataFrame:
    """One row for each pair of these groups. Differences are b minus a.

    `cells` has the columns group, age and perhaps animal, and `covariates` has the same rows. Ages are tested in clock
    time, in which a thinly read cell is noisier but no older.
    """
    terms = pd.get_dummies(covariates).to_numpy(float) if covariates.shape[1] else np.empty((len(cells), 0))
    terms = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), np.finfo(float).tiny)
    ages, group = cells.age.to_numpy(), pd.Index(order).get_indexer(pd.Index(cells.group))
    times, animal = scale.time(ages), pd.factorize(cells.animal)[0] if "animal" in cells else None

    def compare(a: int, b: int) -> dict[str, Any]:
        rows = np.flatnonzero((group == a) | (group == b))
        in_b, middle = group[rows] == b, (times[group == a].mean() + times[group == b].mean()) / 2
        by_cell = _between_cells(np.sort(ages[rows[~in_b]]), np.sort(ages[rows[in_b]]))
        if animal is None or terms.shape[1]:
            leading = contrast(times[rows], in_b, rows, terms[rows])
            by_cell |= {"p_cells": leading.p} if terms.shape[1] else {}
        by_animal: dict[str, Any] = {}
        if animal is not None:
            rows, in_b = rows[animal[rows] >= 0], in_b[animal[rows] >= 0]
            means = [pd.Series(ages[side]).groupby(animal[side]).mean() for side in (rows[~in_b], rows[in_b])]
            is_testable = min(map(len, means)) > 0
            leading = contrast(times[rows], in_b, animal[rows], terms[rows]) if is_testable else Contrast(math.nan)
            by_animal = {
                "animals_a": len(means[0]),
                "animals_b": len(means[1]),
                "animal_difference": means[1].mean() - means[0].mean(),
                "p_animals": leading.p,
                "p_paired": paired_p(times[rows], in_b, animal[rows], terms[rows]),
            }
        return (
            {"group_a": order[a], "group_b": order[b]}
            | _sizes(leading, middle, scale, calibration)
            | by_animal
            | by_cell
        )

    pairs = pd.DataFrame(compare(a, b) for a, b in combinations(range(len(order)), 2))
    if animal is not None and pairs.p_paired.isna().all():
        pairs = pairs.drop(columns="p_paired")
    for name in [name for name in pairs.columns if name.startswith("p_")]:
        pairs.insert(list(pairs).index(name) + 1, f"{name}_holm", holm(pairs[name].to_numpy()))
    return pairs


def _sizes(found: Contrast, middle: float, scale: AgeScale, calibration: Calibration | None) -> dict[str, float]:
    """A contrast in clock time, as a difference in age between groups that lie on both sides of `middle`."""
    half = abs(found.difference) / 2 or 1e-6
    stretch = float(np.diff(scale.age([middle - half, middle + half]))[0]) / (2 * half)
    difference, margin = found.difference * stretch, found.margin * stretch
    sizes = {"difference": difference, "difference_lower": difference - margin, "difference_upper": difference + margin}
    if calibration:
        names = ("corrected_difference", "corrected_lower", "corrected_upper")
        sizes |= dict(zip(names, calibration.corrected(difference, margin), strict=True))
    return sizes


def _between_cells(a: FloatArray, b: FloatArray) -> dict[str, Any]:
    from scipy.stats import mannwhitneyu

    distinct = len(np.union1d(a, b))
    exact = distinct == len(a) + len(b) and max(len(a), len(b)) < _EXACT_BELOW
    test = mannwhitneyu(b, a, method="exact" if exact else "asymptotic")
    return {
        "cells_a": len(a),
        "cells_b": len(b),
        "median_difference": median_difference(a, b),
        "u": float(test.statistic),
        "p_cells": float(test.pvalue) if distinct > 1 else 1.0,
    }


def median_difference(a: FloatArray, b: FloatArray) -> float:
    """The median of b minus a over all pairs (Hodges and Lehmann). Both are sorted."""
    pairs = len(a) * len(b)
    if pairs <= _MOST_DIFFERENCES:
        return float(np.median(np.subtract.outer(b, a)))

    def ranked(rank: int) -> float:
        low, high = b[0] - a[-1], b[-1] - a[0]
        for _ in range(55):
            middle = (low + high) / 2
            low, high = (low, middle) if np.searchsorted(b, a + middle, "right").sum() > rank else (middle, high)
        return float(high)

    return (ranked((pairs - 1) // 2) + ranked(pairs // 2)) / 2


def welch_anova(groups: Sequence["pd.Series[float]"]) -> float:
    """P for any difference between the groups' means; NaN unless each has values that differ."""
    from scipy.stats import f_oneway

    if len(groups) < 2 or not all(group.std() > 1e-9 * group.abs().max() for group in groups):
        return math.nan
    return float(f_oneway(*groups, equal_var=False).pvalue)


def kruskal_wallis(cells: pd.DataFrame) -> float:
    from scipy.stats import kruskal

    dated = cells.dropna(subset=["age", "group"])
    return float(kruskal(*(ages for _, ages in dated.groupby("group").age)).pvalue) if dated.age.nunique() > 1 else 1.0
