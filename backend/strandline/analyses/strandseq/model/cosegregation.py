"""Tests of whether two pieces inherit their strands together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from strandline.analyses.strandseq.model.units import Unit
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import spans
from strandline.stats.adjust import q_values

FEWEST_CELLS = 4
_SHUFFLES = 400
_FAMILY_WISE = 0.05


def correlations(watson: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Pearson's r between the rows, over the cells that both know, and the number of those cells."""
    known, values = (~np.isnan(watson)).astype(float), np.nan_to_num(watson)
    cells, total, squares = known @ known.T, values @ known.T, values**2 @ known.T
    spread = cells * squares - total**2
    with np.errstate(invalid="ignore", divide="ignore"):
        r = (cells * (values @ values.T) - total * total.T) / np.sqrt(spread * spread.T)
    return np.where((spread > 1e-9) & (spread.T > 1e-9), r.clip(-1, 1), np.nan), cells


def binomial_p(agreements: IntArray, cells: IntArray) -> FloatArray:
    """Two-sided and exact, against one half."""
    return np.asarray(np.minimum(1, 2 * special.bdtr(np.minimum(agreements, cells - agreements), cells, 0.5)))


def fisher_p(both: IntArray, first: IntArray, second: IntArray, cells: IntArray) -> FloatArray:
    """Two-sided, from the cells that are Watson in both pieces, in the first and in the second."""
    most = int(cells.max(initial=0))
    log_factorial, p = special.gammaln(np.arange(most + 1) + 1), np.empty(len(both))
    for span in spans(len(both), max(1, 1_000_000 // (most + 1))):
        k, a, b, n = np.arange(most + 1), first[span, None], second[span, None], cells[span, None]
        table = np.stack(np.broadcast_arrays(k, a - k, b - k, n - a - b + k))
        margins = log_factorial[[a, n - a, b, n - b]].sum(axis=0) - log_factorial[n]
        log_chance = np.where(
            (table >= 0).all(axis=0), margins - log_factorial[table.clip(0, most)].sum(axis=0), -np.inf
        )
        seen = np.take_along_axis(log_chance, both[span, None], axis=1)
        p[span] = np.exp(np.where(log_chance <= seen + 1e-7, log_chance, -np.inf)).sum(axis=1)
    return np.minimum(p, 1)


def correlation_p(r: FloatArray, cells: IntArray) -> FloatArray:
    """The t test, but never below the chance of a perfect match: few cells often give r = 1, where t says P = 0."""
    return np.asarray(np.maximum(special.betainc((cells - 2) / 2, 0.5, 1 - r**2), 2 * 0.375**cells))


def family_wise_threshold(watson: FloatArray, chromosome: IntArray, seed: int) -> float:
    """The |r| that any pair on different chromosomes passes in 5% of shuffles, each chromosome's cells on their own."""
    centred = np.nan_to_num(watson - np.nanmean(watson, axis=1, keepdims=True))
    scaled = (centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)).astype(np.float32)
    random, apart = np.random.default_rng(seed), chromosome[:, None] != chromosome
    orders, highest = np.tile(np.arange(watson.shape[1]), (chromosome.max() + 1, 1)), []
    for _ in range(_SHUFFLES):
        shuffled = np.take_along_axis(scaled, random.permuted(orders, axis=1)[chromosome], axis=1)
        highest.append((np.abs(shuffled @ shuffled.T) * apart).max())
    return float(np.quantile(highest, 1 - _FAMILY_WISE))


def link_table(
    units: Sequence[Unit], sample: str, *, max_q: float | None, seed: int
) -> tuple[pd.DataFrame, float | None]:
    """Every pair of pieces from different chromosomes, strongest first, and the threshold for pairs of blocks."""
    watson = np.array([unit.watson for unit in units]).reshape(len(units), -1 if units else 0)
    names, chroms = (np.array([getattr(unit, key) for unit in units], dtype=object) for key in ("name", "chrom"))
    strands = np.array([unit.strands for unit in units])
    on_arm = np.array([unit.acrocentric for unit in units], dtype=bool)
    r, known = correlations(watson)
    apart = (chroms[:, None] != chroms) | (chroms == "")
    a, b = np.nonzero(np.triu(apart & (known >= FEWEST_CELLS) & ~np.isnan(r), 1))
    r, cells = r[a, b], known[a, b].astype(np.int64)

    is_watson, is_mixed, is_crick = ((watson == share).astype(float) for share in (1, 0.5, 0))
    same = (is_watson @ is_watson.T + is_mixed @ is_mixed.T + is_crick @ is_crick.T)[a, b].astype(np.int64)
    single, p, fisher = (strands[a] == 1) & (strands[b] == 1), correlation_p(r, cells), np.full(len(a), np.nan)
    p[single] = binomial_p(same[single], cells[single])
    both, with_other = (is_watson @ other.T for other in (is_watson, is_watson + is_crick))
    margins = (counts[single].astype(np.int64) for counts in (both[a, b], with_other[a, b], with_other[b, a]))
    fisher[single] = fisher_p(*margins, cells=cells[single])  # type: ignore[misc]

    q, blocks, threshold = q_values(p), (strands[a] == 0) & (strands[b] == 0), None
    linked = q <= (max_q or 0)
    if blocks.any():
        threshold = family_wise_threshold(watson[strands == 0], pd.factorize(chroms[strands == 0])[0], seed)
        linked[blocks] = np.abs(r[blocks]) > threshold + 1e-6
    table = pd.DataFrame(
        {
            "unit_a": names[a],
            "unit_b": names[b],
            "cells": cells,
            "agreements": pd.Series(same, dtype="Int64").where((strands[a] == strands[b]) & ~blocks),
            "p": p,
            "q": q,
            "r": r,
            "fisher_p": fisher,
            "linked": linked,
            "orientation": pd.Series(np.where(r > 0, "same", "inverted"), dtype=object).where(linked, None),
            "acrocentric": on_arm[a] | on_arm[b],
            "sample": sample,
            "chrom_a": chroms[a],
            "chrom_b": chroms[b],
        }
    )
    return table.iloc[np.lexsort((-np.abs(r), p))].reset_index(drop=True), threshold


def linkage_groups(units: Sequence[Unit], links: pd.DataFrame) -> list[int | None]:
    """Number the sets of pieces that links join; None for a piece with no link."""
    group: dict[str, set[str]] = {}
    for one, other in links.loc[links["linked"], ["unit_a", "unit_b"]].to_numpy():
        if other not in group.setdefault(one, {one}):
            joined = group[one] | group.get(other, {other})
            group |= dict.fromkeys(joined, joined)
    numbers: dict[str, int] = {}
    return [
        numbers.setdefault(min(group[unit.name]), len(numbers) + 1) if unit.name in group else None for unit in units
    ]
