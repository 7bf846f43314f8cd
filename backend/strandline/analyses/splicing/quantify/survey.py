"""One pass over all Psi values of events, exons or introns: what each adds up to, and the changes between groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.cases import CASES, NO_READS
from strandline.analyses.splicing.model.changes import (
    LEAST_INTRONS_FOR_BACKGROUND,
    Comparison,
    Contrast,
    changes_of,
    contrast,
    retention_ratios,
)
from strandline.analyses.splicing.model.psi import Features, Measures
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import listing
from strandline.contract.notices import notify

_NOTABLE_FOLD = 1.2


@dataclass(frozen=True)
class Survey:
    measured: IntArray
    mean: FloatArray
    deviation: FloatArray
    """Per feature, over the samples that have a Psi."""
    by_sample: IntArray
    """Shape (samples, cases + 1): each sample's events in each case, and then those with a Psi."""
    changes: list[pd.DataFrame]
    """For each comparison."""


@dataclass(frozen=True)
class Retention:
    """Nuclear RNA and DNA raise every intron's retention. Only a change beyond that is an intron's own."""

    median: FloatArray
    """Of each sample."""
    folds: FloatArray
    """Of each comparison: the median ratio of B's odds to A's; NaN if too few introns show it."""

    @classmethod
    def of(cls, introns: Features, comparisons: Sequence[Comparison]) -> "Retention":
        def block(values: Measures) -> tuple[np.ndarray, ...]:
            sample, psi = values.sample[values.measured], values.psi[values.measured]
            return sample.astype(np.int32), psi.astype(np.float32), *(retention_ratios(values, c) for c in comparisons)

        sample, psi, *ratios = map(np.concatenate, zip(*introns.blocks(block, "Measuring retention"), strict=True))
        median = pd.Series(psi).groupby(sample).median().reindex(range(len(introns.matrix.samples))).to_numpy(float)
        folds = np.array([np.median(of) if len(of) >= LEAST_INTRONS_FOR_BACKGROUND else np.nan for of in ratios], float)
        pairs = list(zip(comparisons, folds, strict=True))
        if unknown := [one.title for one, fold in pairs if np.isnan(fold)]:
            message = (
                f"Retained introns have no p-values in {listing(unknown, 3)}. It takes {LEAST_INTRONS_FOR_BACKGROUND} "
                "introns with enough unspliced reads to tell a change from DNA or nuclear RNA in one group."
            )
            notify("retention-not-tested", message, count=len(unknown), level="warning")
        if notable := [
            f"{fold:.2g} times in {one.title}" for one, fold in pairs if max(fold, 1 / fold) >= _NOTABLE_FOLD
        ]:
            message = (
                f"Introns are retained more in one group throughout: the odds are {listing(notable, 3)}. DNA or "
                "nuclear RNA does that too, so each intron was tested for a change beyond it."
            )
            notify("retention-differs", message, count=len(notable), level="warning")
        return cls(median, folds)


def survey(
    features: Features,
    comparisons: Sequence[Comparison],
    min_reads: int,
    stage: str,
    retention: tuple[BoolArray, Retention] | None = None,
) -> Survey:
    """`retention` says which features are retained introns."""
    samples, width = len(features.matrix.samples), len(CASES) + 1

    def block(values: Measures) -> tuple[np.ndarray, IntArray | int, list[Contrast]]:
        feature, psi = values.feature[values.measured], values.psi[values.measured]
        moments = np.array([np.bincount(feature, weights, values.features) for weights in (None, psi, psi**2)])
        by_sample: IntArray | int = 0
        if values.case is not None:
            cells = np.r_[values.sample * width + values.case, values.sample[values.measured] * width + width - 1]
            by_sample = np.bincount(cells, minlength=samples * width)
        folds = np.ones((len(comparisons), values.features))
        if retention:
            folds[:, retention[0][values.rows]] = retention[1].folds[:, None]
        return moments, by_sample, [contrast(values, c, min_reads, f) for c, f in zip(comparisons, folds, strict=True)]

    moments, contrasts, by_sample = [], [], np.zeros((samples, width), np.int64)
    for block_moments, block_by_sample, block_contrasts in features.blocks(block, stage):
        moments.append(block_moments)
        contrasts.append(block_contrasts)
        by_sample.reshape(-1)[:] += block_by_sample
    by_sample[:, NO_READS] += len(features) - by_sample[:, :-1].sum(axis=1)
    measured, total, square = np.hstack(moments)
    mean = total / np.where(measured > 0, measured, np.nan)
    deviation = np.sqrt(np.maximum(square - total * mean, 0) / np.where(measured > 1, measured - 1, np.nan))
    changes = [changes_of(*pair) for pair in zip(comparisons, zip(*contrasts, strict=True), strict=True)]
    return Survey(measured.astype(np.int64), mean, deviation, by_sample, changes)
