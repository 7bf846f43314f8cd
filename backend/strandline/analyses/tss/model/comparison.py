"""Compare called sites with a reference list, one to one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import FOLDS, Axis
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_LEAST_GAP = 50_000
_THRESHOLD_STEP = 0.25


def match(calls: IntArray, reference: IntArray, tolerance: int) -> IntArray:
    """For each call, its row of the sorted `reference` or -1. Exact pairs come first, then those 1 nt apart, ..."""
    partner, free = np.full(len(calls), -1), np.ones(len(reference), bool)
    if not len(reference):
        return partner
    for offset in sorted(range(-tolerance, tolerance + 1), key=abs):
        waiting = np.flatnonzero(partner < 0)
        row = np.searchsorted(reference, calls[waiting] + offset).clip(max=len(reference) - 1)
        pairs = (reference[row] == calls[waiting] + offset) & free[row]
        partner[waiting[pairs]], free[row[pairs]] = row[pairs], False
    return partner


@dataclass(frozen=True)
class Agreement:
    """Counts that add up over regions."""

    calls: int
    matched: int
    matched_expressed: int
    expressed: int
    listed: int

    @property
    def precision(self) -> float:
        return self.matched / self.calls if self.calls else np.nan

    @property
    def recall(self) -> float:
        """Over the listed sites that the reads could show."""
        return self.matched_expressed / self.expressed if self.expressed else np.nan

    @property
    def recall_all(self) -> float:
        return self.matched / self.listed if self.listed else np.nan

    @property
    def f1(self) -> float:
        return 2 / (1 / self.precision + 1 / self.recall) if self.matched_expressed else 0.0


@dataclass(frozen=True)
class ReferenceSites:
    axis: Axis
    at: IntArray
    """Sorted."""
    expressed: BoolArray
    complete: bool = False
    """The list is known to cover the whole genome."""

    @cached_property
    def _uncovered(self) -> tuple[IntArray, IntArray]:
        """Stretches that the list cannot have been meant to cover: whole replicons, and implausibly long gaps."""
        edges = np.unique(np.r_[self.axis.unstranded(self.at), self.axis.offsets - 1])
        gaps, is_end = np.diff(edges), np.isin(edges, self.axis.offsets - 1)
        whole_replicon = is_end[:-1] & is_end[1:]
        inner = np.sort(gaps[~is_end[:-1] & ~is_end[1:]])
        typical = inner[: int(0.95 * len(inner)) + 1].mean() if len(inner) else np.inf
        empty = (gaps > max(_LEAST_GAP, 50 * typical)) | (whole_replicon & (gaps > min(10 * typical, _LEAST_GAP)))
        empty &= not self.complete
        margin = np.where(is_end, 0, int(min(typical, _LEAST_GAP)))
        return (edges + margin)[:-1][empty], (edges - margin)[1:][empty]

    def covers(self, at: IntArray) -> BoolArray:
        start, end = self._uncovered
        forward = self.axis.unstranded(at)
        inside: BoolArray = np.searchsorted(start, forward) == np.searchsorted(end, forward, side="right")
        return inside

    @property
    def covered_share(self) -> float:
        start, end = self._uncovered
        return 1 - float((end - start).sum() / self.axis.offsets[-1])

    def agreement(self, calls: IntArray, tolerance: int) -> Agreement:
        """Calls outside the part of the genome that the list covers count neither way."""
        return self.agreements(calls, np.zeros(len(calls)), np.zeros(1), tolerance)[0]

    def agreements(self, at: IntArray, score: FloatArray, thresholds: FloatArray, tolerance: int) -> list[Agreement]:
        counts = self._counts(at, score, thresholds, tolerance)
        return [Agreement(*map(int, row)) for row in counts.sum(axis=1)]

    def _counts(self, at: IntArray, score: FloatArray, thresholds: FloatArray, tolerance: int) -> IntArray:
        """Shape (thresholds, folds, the fields of `Agreement`)."""
        covered = self.covers(at)
        at, score = at[covered], score[covered]
        folds, listed_folds = self.axis.folds(at), self.axis.folds(self.at)
        near = np.flatnonzero(np.searchsorted(self.at, at - tolerance) < np.searchsorted(self.at, at + tolerance + 1))
        counts = np.zeros((len(thresholds), FOLDS, 5), np.int64)
        for fold in range(FOLDS):
            ranked = np.sort(score[folds == fold])
            counts[:, fold, 0] = len(ranked) - np.searchsorted(ranked, thresholds)
        for row, threshold in zip(counts, thresholds, strict=True):
            called = near[score[near] >= threshold]
            partner = match(at[called], self.at, tolerance)
            found = partner[partner >= 0]
            row[:, 1] = np.bincount(folds[called[partner >= 0]], minlength=FOLDS)
            row[:, 2] = np.bincount(listed_folds[found[self.expressed[found]]], minlength=FOLDS)
        counts[:, :, 3] = np.bincount(listed_folds[self.expressed], minlength=FOLDS)
        counts[:, :, 4] = np.bincount(listed_folds, minlength=FOLDS)
        return counts

    def suggest(self, at: IntArray, score: FloatArray, tolerance: int) -> tuple[float, Agreement] | None:
        """A threshold, and how choosing one this way fares in regions that had no part in the choice.

        Each fold is judged at the threshold with the best F1 on the other four; the median of those is suggested.
        None if the list is too short to leave regions out.
        """
        thresholds = threshold_grid(score)
        counts = self._counts(at, score, thresholds, tolerance)
        if np.count_nonzero(counts[0, :, 2]) < FOLDS:
            return None
        others = counts.sum(axis=1, keepdims=True) - counts
        best = [int(np.argmax([Agreement(*row).f1 for row in others[:, fold]])) for fold in range(FOLDS)]
        held_out = counts[best, range(FOLDS)].sum(axis=0)
        return float(np.median(thresholds[best])), Agreement(*map(int, held_out))


def threshold_grid(score: FloatArray) -> FloatArray:
    low, high = (np.floor(score.min()), np.ceil(score.max())) if len(score) else (0, 0)
    return np.arange(max(low, -20), max(min(high, 40), -20) + _THRESHOLD_STEP, _THRESHOLD_STEP)


def agreement_table(agreements: list[Agreement]) -> pd.DataFrame:
    names = ("calls", "matched", "precision", "recall", "recall_all", "f1")
    return pd.DataFrame({name: [getattr(one, name) for one in agreements] for name in names})
