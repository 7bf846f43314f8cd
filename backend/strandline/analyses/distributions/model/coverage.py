"""Modalities from read counts, allowing for cells that show 0 or 1 only because few molecules were caught.

Each cell's true Psi is drawn from a Beta distribution. Its n reads come from 1 + n/r molecules, where r is the
reads per molecule, so they say less than n independent reads would (Buen Abad Najar, Yosef and Lareau 2020).
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from strandline.analyses.distributions.model.labels import BIMODAL, EXCLUDED, INCLUDED, MIDDLE, MULTIMODAL, UNDETERMINED
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks

MOST_READS = 200
READS_PER_MOLECULE = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
FEWEST_EVENTS, ASSUMED = 20, 1.0
"""With fewer events, copies of one molecule cannot be told from a few bimodal events, and a value is assumed."""
CERTAIN = 0.8
"""The posterior that a modality needs."""

_LOW_MEANS = np.array([0.002, 0.01, 0.03, 0.06, *np.arange(10, 50, 5) / 100])
_MEAN, _CONCENTRATION = (
    axis.ravel()
    for axis in np.meshgrid(
        np.concatenate([_LOW_MEANS, [0.5], (1 - _LOW_MEANS[::-1]).round(3)]),
        np.array([0.05, 0.1, 0.2, 0.4, 0.8, 1.5, 3, 6, 12, 25, 50, 200]),
    )
)
REGION = np.select(
    [(_CONCENTRATION < 1) & (_MEAN >= 0.1) & (_MEAN <= 0.9), _MEAN < 1 / 3, _MEAN > 2 / 3, _CONCENTRATION >= 4],
    [BIMODAL, EXCLUDED, INCLUDED, MIDDLE],
    MULTIMODAL,
)
_PRIOR = 1 / (5 * np.bincount(REGION)[REGION])
# An outcome is k inclusion reads of n, numbered n (n + 1) / 2 + k.
_OUTCOMES = (MOST_READS + 1) * (MOST_READS + 2) // 2


@dataclass(frozen=True)
class Tally:
    """How many cells of each distribution had each outcome, which is all that the model sees."""

    outcomes: IntArray
    cells: FloatArray
    starts: IntArray

    @classmethod
    def of(cls, distributions: Distributions) -> "Tally":
        assert distributions.reads is not None
        most = len(distributions.psi)
        outcomes, cells, starts = np.empty(most, np.int32), np.empty(most), np.zeros_like(distributions.starts)
        _tally(distributions.psi, distributions.reads, distributions.starts, outcomes, cells, starts)
        return cls(outcomes[: starts[-1]].copy(), cells[: starts[-1]].copy(), starts)


@dataclass(frozen=True)
class Model:
    """The log-likelihood of outcomes under each Beta of the grid, at one number of reads per molecule."""

    scores: FloatArray
    row_of: IntArray

    @classmethod
    def of(cls, reads_per_molecule: float, tallies: Iterable[Tally] | None = None) -> "Model":
        """For the outcomes in `tallies`, or for all."""
        used = np.full(_OUTCOMES, tallies is None)
        for tally in tallies or ():
            used[tally.outcomes] = True
        likelihoods = np.empty((np.count_nonzero(used), len(_MEAN)))
        row_of = np.where(used, np.cumsum(used) - 1, -1)
        _likelihoods(float(reads_per_molecule), _MEAN, 1 / (_CONCENTRATION + 1), row_of, likelihoods)
        return cls(np.log(likelihoods, out=likelihoods), row_of)

    def weigh(self, tally: Tally, rows: IntArray) -> tuple[FloatArray, FloatArray]:
        """For some distributions: the log marginal likelihood, and the posterior of each of the five shapes."""
        evidence, posteriors = np.empty(len(rows)), np.zeros((len(rows), 5))
        seen = (tally.outcomes, tally.cells, tally.starts)
        _weigh(*seen, rows, self.row_of, self.scores, REGION, _PRIOR, evidence, posteriors)
        return evidence, posteriors


def fit_reads_per_molecule(parts: Sequence[tuple[Tally, IntArray]], groups: int) -> FloatArray:
    """For each group, the value that best explains its events. A part has each row's group."""

    def evidence(reads_per_molecule: float) -> FloatArray:
        model = Model.of(reads_per_molecule, [tally for tally, _ in parts])
        total = np.zeros(groups)
        for tally, group in parts:
            total += np.bincount(group, model.weigh(tally, np.arange(len(group)))[0], groups)
        return total

    totals = np.array(list(map_chunks(evidence, READS_PER_MOLECULE, stage="Fitting reads per molecule")))
    # Cells of one read fit every value alike; rounding noise must not choose among them.
    return np.asarray(np.array(READS_PER_MOLECULE)[totals.round(6).argmax(axis=0)])


def coverage_labels(posteriors: FloatArray) -> IntArray:
    return np.where(posteriors.max(axis=1) >= CERTAIN, posteriors.argmax(axis=1), UNDETERMINED).astype(np.int8)


@kernel(inline=True)
def inclusion_reads(share: float, reads: int) -> int:
    """Halves round up, and a cell that showed both isoforms keeps a read of each."""
    included = int(share * reads + 0.5 + 1e-9)
    return min(max(included, 1), reads - 1) if 0 < share < 1 and reads > 1 else included


@kernel
def _tally(
    psi: FloatArray, reads: FloatArray, starts: IntArray, outcomes: IntArray, cells: FloatArray, ends: IntArray
) -> None:
    place = np.full(_OUTCOMES, -1)
    count = 0
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            n = int(min(reads[at] + 0.5, MOST_READS))
            outcome = n * (n + 1) // 2 + inclusion_reads(psi[at], n)
            if place[outcome] < ends[row]:
                place[outcome], outcomes[count], cells[count] = count, outcome, 0
                count += 1
            cells[place[outcome]] += 1
        ends[row + 1] = count


@kernel(fastmath=True)
def _likelihoods(per_molecule: float, mean: FloatArray, rho: FloatArray, row_of: IntArray, out: FloatArray) -> None:
    """B(a + k, b + n - k) / B(a, b) as a running product over k. On this grid it cannot underflow."""
    a, b, running = np.empty(len(mean)), np.empty(len(mean)), np.empty(len(mean))
    for n in range(MOST_READS + 1):
        first, last = n * (n + 1) // 2, n
        while last >= 0 and row_of[first + last] < 0:
            last -= 1
        if last < 0:
            continue
        same_molecule = per_molecule / (per_molecule + max(n, 1))
        for point in range(len(mean)):
            total = 1 / (rho[point] + (1 - rho[point]) * same_molecule) - 1
            a[point], b[point], running[point] = mean[point] * total, (1 - mean[point]) * total, 1
        for read in range(n):
            for point in range(len(mean)):
                running[point] *= (b[point] + read) / (a[point] + b[point] + read)
        for k in range(last + 1):
            if k:
                for point in range(len(mean)):
                    running[point] *= (a[point] + (k - 1)) / (b[point] + (n - k))
            row = row_of[first + k]
            if row >= 0:
                for point in range(len(mean)):
                    out[row, point] = running[point]


@kernel(fastmath=True)
def _weigh(
    outcomes: IntArray,
    cells: FloatArray,
    starts: IntArray,
    rows: IntArray,
    row_of: IntArray,
    scores: FloatArray,
    region: IntArray,
    prior: FloatArray,
    evidence: FloatArray,
    posteriors: FloatArray,
) -> None:
    total = np.empty(len(prior))
    for answer in range(len(rows)):
        for point in range(len(total)):
            total[point] = 0
        first, stop = starts[rows[answer]], starts[rows[answer] + 1]
        leftover = first + (stop - first) % 4
        for at in range(first, leftover):
            score, weight = scores[row_of[outcomes[at]]], cells[at]
            for point in range(len(total)):
                total[point] += weight * score[point]
        # The scores outgrow the processor's cache; four rows at once keep memory busy.
        for at in range(leftover, stop, 4):
            a, b = scores[row_of[outcomes[at]]], scores[row_of[outcomes[at + 1]]]
            c, d = scores[row_of[outcomes[at + 2]]], scores[row_of[outcomes[at + 3]]]
            of_a, of_b, of_c, of_d = cells[at], cells[at + 1], cells[at + 2], cells[at + 3]
            for point in range(len(total)):
                total[point] += of_a * a[point] + of_b * b[point] + of_c * c[point] + of_d * d[point]
        best, mass = -np.inf, 0.0
        for value in total:
            best = value if value > best else best
        for point in range(len(total)):
            if total[point] > best - 40:
                share = prior[point] * math.exp(total[point] - best)
                posteriors[answer, region[point]] += share
                mass += share
        evidence[answer] = best + math.log(mass)
        for shape in range(posteriors.shape[1]):
            posteriors[answer, shape] /= mass
