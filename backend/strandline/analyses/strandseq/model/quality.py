"""Which cells can be used, and which have uneven coverage."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.strandseq.model.coverage import Coverage, some_cells
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.parallel import map_chunks

LOW_COVERAGE, NOT_STRAND_SPECIFIC = "low coverage", "not strand-specific"
LEAST_PURITY = 0.05
_ENOUGH_CHROMOSOMES = 8
_ENOUGH_IN_ALL = 10
_WAVE_WINDOW = 2_000_000
_FEWEST_TO_COMPARE = 8
_LEAST_LEVEL = 0.25


@dataclass(frozen=True)
class Quality:
    median: FloatArray
    purity: FloatArray
    """Near 1 / ploidy for a good library, and near 0 if both strands were sequenced everywhere."""
    reason: TextArray
    """Why the cell is dropped; empty if it passes."""


def check_cells(watson: FloatArray, crick: FloatArray, usable: IntArray, chromosomes: int, min_reads: float) -> Quality:
    median, purity = np.zeros(len(watson)), np.full(len(watson), np.nan)

    def measure(span: slice) -> None:
        for cell in range(span.start, span.stop):
            w, c = watson[cell].take(usable).astype(float), crick[cell].take(usable).astype(float)
            reads, lean = w + c, w - c
            # Among so many ties, sorting is several times faster than `np.median`.
            median[cell] = np.sort(reads)[[(len(reads) - 1) // 2, len(reads) // 2]].mean()
            if (pairs := reads @ reads - reads.sum()) > 0:
                purity[cell] = (lean @ lean - reads.sum()) / pairs

    list(map_chunks(measure, some_cells(len(watson) if len(usable) else 0)))
    thin, mixed = (median < min_reads) | (median == 0), ~(purity >= LEAST_PURITY)
    # On a few chromosomes a good cell may be WC throughout by chance, but a whole sample will not be.
    telling = chromosomes >= _ENOUGH_CHROMOSOMES or (
        mixed[~thin].all() and chromosomes * (~thin).sum() >= _ENOUGH_IN_ALL
    )
    reason = np.select([thin, mixed & telling], [LOW_COVERAGE, NOT_STRAND_SPECIFIC], "").astype(object)
    return Quality(median, purity, reason)


def waviness(coverage: Coverage, p: FloatArray) -> tuple[FloatArray, BoolArray]:
    """How much neighbouring 2 Mb windows differ beyond counting noise, and which cells stand out for it."""
    first, filled = coverage.windows(_WAVE_WINDOW)
    reads = np.add(*coverage.strand_sums(first))
    totals = reads.sum(axis=1, keepdims=True)
    expected = totals * np.median(reads / totals, axis=0)
    # Where most cells have lost both copies, the few that have not would all look like a wave.
    level = expected[0] / filled
    good = (filled >= 0.5) & (level > _LEAST_LEVEL * np.median(level))
    left = np.flatnonzero(good[:-1] & good[1:] & (np.diff(coverage.bins.chromosome[first]) == 0))
    if len(reads) < _FEWEST_TO_COMPARE or not len(left):
        return np.full(len(reads), np.nan), np.zeros(len(reads), dtype=bool)
    step = reads[:, left] / expected[:, left] - reads[:, left + 1] / expected[:, left + 1]
    noise = ((1 / expected[:, left] + 1 / expected[:, left + 1]) / p[:, None]).mean(axis=1)
    excess = (step**2).mean(axis=1) - noise
    # Compared as variances: most cells' waviness is zero, which would leave no spread to judge by.
    spread = 1.4826 * np.median(np.abs(excess - np.median(excess)))
    beyond_chance = excess > 4 * noise * np.sqrt(3 / len(left))
    return np.sqrt(np.maximum(excess, 0) / 2), (excess > np.median(excess) + 5 * spread) & beyond_chance
