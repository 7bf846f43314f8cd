"""The donor's sex chromosomes: the fullest set that several cells show, since cells lose X and Y far more often
than they gain them."""

import numpy as np

from strandline.analyses.strandseq.model.bins import Bins, Counts
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.ploidy import CopyNumber
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.genome.sequences import chromosome_key

_PAIRS = ("XY", "ZW")
_LEAST_COVERED = 0.1
_TWICE = 1.6
_FEWEST_CELLS, _LEAST_SHARE = 2, 0.03


def _on(bins: Bins, letters: str) -> BoolArray:
    return np.array([chromosome_key(name) in tuple(letters) for name in bins.chromosomes])[bins.chromosome]


def pooled_reads(counts: Counts) -> FloatArray:
    """All cells' reads in each bin; on Y, what they would be if no cell had lost it, which would mask it."""
    pooled = counts.watson.sum(axis=0, dtype=float) + counts.crick.sum(axis=0, dtype=float)
    on_x, on_y = _on(counts.bins, "XZ"), _on(counts.bins, "YW")
    if not on_y.any() or (on_x | on_y).all():
        return np.asarray(pooled)
    totals = counts.watson.sum(axis=1, dtype=float) + counts.crick.sum(axis=1, dtype=float)
    x, y = (counts.watson[:, on] + counts.crick[:, on] for on in (on_x, on_y))
    per_bin = totals / len(counts.bins)
    has_y = ((y >= np.maximum(1, per_bin / 5)[:, None]).mean(axis=1) >= _LEAST_COVERED) & (per_bin >= 1)
    x_share = x.sum(axis=1) / np.maximum(totals, 1)
    # A few cells with Y and half the X of the others are another person's.
    if has_y.sum() >= _FEWEST_CELLS and _TWICE * np.median(x_share[has_y]) >= np.median(x_share):
        pooled[on_y] = y[has_y].sum(axis=0) * totals.sum() / totals[has_y].sum()
    return np.asarray(pooled)


def sex_chromosomes(coverage: Coverage, numbers: CopyNumber) -> str:
    """Such as ``XX``, ``XY`` or ``X`` for a diploid sample; empty if the data have no sex chromosome."""

    def mostly_single(letter: str) -> bool:
        copies = numbers.copies[_on(numbers.windows, letter)]
        return bool(2 * (copies == 1).sum() > len(copies))

    letters = ""
    for major, minor in map(list, _PAIRS):
        has_major, has_minor = _on(coverage.bins, major).any(), _on(coverage.bins, minor).any()
        single = mostly_single(major) and (has_minor or not _some_have_two(coverage, major))
        # Y's repeats hide its number, so X speaks for it.
        letters += major * (has_major * (1 if single else 2))
        letters += minor * (has_minor * (1 if single or mostly_single(minor) else 2))
    return letters


def _some_have_two(coverage: Coverage, letter: str) -> bool:
    """Whether enough cells have twice the reads of this chromosome that the others have."""
    reads, on = coverage.watson + coverage.crick, _on(coverage.bins, letter)
    level = reads[:, on].sum(axis=1) / np.maximum(reads[:, ~on].sum(axis=1), 1)
    doubled = (level > _TWICE * np.quantile(level, 0.25)).sum()
    return bool(not on.all() and doubled >= max(_FEWEST_CELLS, _LEAST_SHARE * len(level)))


def single_copy_chromosomes(bins: Bins, karyotype: str) -> list[int]:
    """The sex chromosomes of which a normal cell has no more than one."""
    keys = [chromosome_key(name) for name in bins.chromosomes]
    return [at for at, key in enumerate(keys) if key in tuple("".join(_PAIRS)) and karyotype.count(key) < 2]
