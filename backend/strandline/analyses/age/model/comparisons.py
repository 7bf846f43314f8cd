"""Estimated ages against known ages, and between groups of cells."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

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


def compare_groups(cells: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    """One row for each pair of these groups, which all have cells with an age. Differences are b minus a."""
    members = dict(iter(cells.dropna(subset="age").groupby("group")))
    ages = {group: np.sort(members[group].age) for group in order}
    means = {group: members[group].groupby("animal").age.mean() for group in order if "animal" in cells}
    pairs = pd.DataFrame(
        {"group_a": a, "group_b": b}
        | (_between_animals(means[a], means[b]) if means else {})
        | _between_cells(ages[a], ages[b])
        for a, b in combinations(order, 2)
    )
    if means and pairs.p_paired.isna().all():
        pairs = pairs.drop(columns="p_paired")
    for name in [name for name in pairs.columns if name.startswith("p_")]:
        pairs.insert(list(pairs).index(name) + 1, f"{name}_holm", holm(pairs[name].to_numpy()))
    return pairs


def _between_animals(a: "pd.Series[float]", b: "pd.Series[float]") -> dict[str, Any]:
    found = {"animals_a": len(a), "animals_b": len(b), "animal_difference": b.mean() - a.mean()}
    found |= {"p_animals": math.nan, "p_paired": math.nan}
    variances = np.array([a.var() / max(len(a), 1), b.var() / max(len(b), 1)])
    if variances.sum() > 0:
        freedom = variances.sum() ** 2 / (variances**2 / [len(a) - 1, len(b) - 1]).sum()
        found["p_animals"] = _t_test(b.mean() - a.mean(), variances.sum(), freedom)
    if (within := (b - a).dropna()).var() > 0:
        found["p_paired"] = _t_test(within.mean(), within.var() / len(within), len(within) - 1)
    return found


def _t_test(difference: float, variance: float, freedom: float) -> float:
    return float(2 * stdtr(freedom, -abs(difference) / math.sqrt(variance)))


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


def welch_anova(cells: pd.DataFrame) -> float:
    """P for any difference between the groups' animal means; NaN unless each group has animals that differ."""
    groups = cells.dropna(subset="age").groupby(["group", "animal"]).age.mean().groupby("group")
    size, mean, variance = (np.asarray(values) for values in (groups.size(), groups.mean(), groups.var()))
    if len(size) < 2 or not (variance > 0).all():
        return math.nan
    count, weight = len(size), size / variance
    between = weight @ (mean - np.average(mean, weights=weight)) ** 2 / (count - 1)
    imbalance = ((1 - weight / weight.sum()) ** 2 / (size - 1)).sum() / (count**2 - 1)
    return float(fdtrc(count - 1, 1 / (3 * imbalance), between / (1 + 2 * (count - 2) * imbalance)))


def kruskal_wallis(cells: pd.DataFrame) -> float:
    from scipy.stats import kruskal

    dated = cells.dropna(subset=["age", "group"])
    return float(kruskal(*(ages for _, ages in dated.groupby("group").age)).pvalue) if dated.age.nunique() > 1 else 1.0
