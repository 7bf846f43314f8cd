"""Two switches that undo each other are an inversion or two exchanges. Which is likelier depends on the cell's rate
of exchanges, and on whether other cells have both ends too."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.paired_exchanges import between_exchanges, ends_at_a_rearrangement
from strandline.analyses.strandseq.model.paths import LONGEST_INVERSION_MB, SAME_END, Known
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.intervals import within

BRIEF_MB, _PATCHY_P = 2.0, 0.001
_RECURRENT_P = 0.05
_GENOME_MB = 3000
_ABOUT_A_BIN = 2
_MOST_CROWDED = 0.36
"""Just under 1 / e, the most that λ exp(-λ) can be."""
_BY_CHANCE = 0.05
"""The false inversions that are put up with: in each cell alone, and among those that a sample's cells share."""


class Excursions(NamedTuple):
    known: Known
    """The excursions that several cells make alike."""
    longest_mb: FloatArray
    """Shape (cells, 2): each cell's longest inversion of its own, of one homologue and of more."""
    patchy: BoolArray
    """The cells with patchy background."""
    exchanged: Runs
    """The runs of the paths that lie between an exchange and a hotspot or a rearrangement."""


def judge_excursions(coverage: Coverage, path: IntArray, ground: IntArray) -> Excursions:
    """Tell the paths' inversions from pairs of exchanges. In `ground`, every short excursion is an inversion.

    With λ switches per megabase, a human cell is expected to have 3,000 λ × λ d / 2 pairs of exchanges that undo each
    other within d megabases. Its longest inversion is the d at which that is 0.05, however much of the genome is
    analysed.
    """
    runs, bins, bin_mb = coverage.runs(path), len(coverage.bins), coverage.bin_size / 1e6
    neutral = st.CLASS_COPIES[runs.value] == coverage.ploidy[runs.stretch]
    later, inner = runs.continues, runs.inner
    later = later[neutral[later] & neutral[later - 1]]
    short = inner[neutral[inner] & (runs.value[inner] != st.GROUND_CLASS[ground[runs.cell[inner], runs.first[inner]]])]
    explained = between_exchanges(coverage, runs, later, ground)
    short = short[~explained[short]]

    per_bin = np.bincount(runs.cell[later], minlength=len(path)) / bins
    others = _cells_alike(runs.cell[short], runs.first[short], runs.after[short])
    # Both ends may match by chance; or one is a germline inversion's, which all cells have, and the other by chance.
    places, slack = np.sort(runs.first[later]), 2 * SAME_END + 1

    def switches_at(bin_: IntArray) -> IntArray:
        return np.searchsorted(places, bin_ + SAME_END, side="right") - np.searchsorted(places, bin_ - SAME_END)

    at_an_end = np.maximum(switches_at(runs.first[short]), switches_at(runs.after[short]))
    of_one_end = np.where((runs.after - runs.first)[short] > SAME_END, np.maximum(0, at_an_end - others - 1), 0)
    by_chance = np.maximum((per_bin**2).sum() * slack**2, of_one_end * per_bin.mean() * slack) / 2
    common = short[(others > 0) & (len(short) * special.pdtrc(np.maximum(others - 1, 0), by_chance) < _BY_CHANCE)]
    known = known_inversions(runs.take(common), ground)
    shared = known.shared
    alone = short[others == 0]
    explained[alone] = ends_at_a_rearrangement(coverage, runs.take(alone), ground)
    # Within an inversion that cells do share, an exchange at a hotspot takes its place as any other does.
    explained &= ~shared[(runs.first + runs.after) // 2]
    exchanged = runs.take(explained)

    if np.median(coverage.copies) == 1:
        # With a single homologue every exchange undoes the one before, and nothing is left to tell an inversion by.
        return Excursions(known, np.full((len(path), 2), bin_mb / 10), np.zeros(len(path), dtype=bool), exchanged)
    # Patches of background make brief excursions by the dozen, so the rate is taken from lasting switches alone.
    lasting, own = (runs.after - runs.first) * bin_mb >= BRIEF_MB, ~shared[runs.first]
    # Nor do those count that many cells make in one place.
    beside = switches_at(runs.first[later]) - 1
    later = later[(beside < 2) | (special.pdtrc(np.maximum(beside - 1, 0), per_bin.sum() * slack) > _RECURRENT_P)]
    counted = np.bincount(runs.cell[later[own[later] & lasting[later] & lasting[later - 1]]], minlength=len(path))
    switches = _with_the_brief(counted, bins * bin_mb, BRIEF_MB - min(BRIEF_MB, bin_mb))
    # A cell's own count includes the pair that is being judged.
    switches = np.maximum(np.maximum(switches - 2, switches.mean()), 1e-3)
    pairs_per_mb = switches**2 / (2 * bins * bin_mb)
    brief = np.bincount(runs.cell[short[own[short] & ~lasting[short]]], minlength=len(path))
    patchy = special.pdtrc(np.maximum(brief - 1, 0), 2 * pairs_per_mb * BRIEF_MB + 1) < _PATCHY_P
    of_one = _BY_CHANCE / pairs_per_mb * bins * bin_mb / _GENOME_MB
    # To turn two homologues at once, a further exchange has to fall within about a bin of another.
    longest = np.minimum(LONGEST_INVERSION_MB, np.column_stack([of_one, of_one * bins / (_ABOUT_A_BIN * switches)]))
    return Excursions(known, np.maximum(patchy[:, None] * BRIEF_MB, longest), patchy, exchanged)


def _with_the_brief(lasting: IntArray, genome_mb: float, brief_mb: float) -> FloatArray:
    """All of a cell's switches, from those with `brief_mb` free on both sides: a share exp(-2 λ brief) of them."""
    reach = 2 * brief_mb / genome_mb
    return np.asarray(lasting * np.exp(-special.lambertw(-np.minimum(lasting * reach, _MOST_CROWDED)).real))


def known_inversions(common: Runs, ground: IntArray) -> Known:
    """From the `common` excursions, which are inner runs of the paths."""
    cells, bins = ground.shape
    before, behind = ground[common.cell, common.first - 1], ground[common.cell, common.after]
    # With an exchange at an end the dose is a guess, so such a run counts only for where the inversions are.
    dose = np.abs(st.CLASS_WATSON[common.value] - st.WATSON_TEMPLATES[before]) * (before == behind)
    steps = np.zeros((bins + 1, st.MOST_HOMOLOGUES + 1))
    np.add.at(steps, (common.first, dose), 1)
    np.add.at(steps, (common.after, dose), -1)
    carriers = steps.cumsum(axis=0)[:-1]
    nearby = ndimage.maximum_filter1d(carriers, 2 * SAME_END + 1, axis=0)
    ends = np.bincount(np.append(common.first, common.after), minlength=bins) > 0
    at_an_end = ndimage.maximum_filter1d(ends, 2 * SAME_END + 1)
    return Known(nearby.sum(axis=1) > 0, at_an_end, (carriers - nearby[:, 1:].max(axis=1, keepdims=True) / 2) / cells)


def _cells_alike(cell: IntArray, first: IntArray, after: IntArray) -> IntArray:
    """For each run, the runs of other cells with about the same ends."""
    ends, which, times = np.unique(np.column_stack([first, after]), axis=0, return_inverse=True, return_counts=True)
    one, other = within(ends[:, 0] - SAME_END, ends[:, 0] + SAME_END, ends[:, 0])
    alike = np.abs(ends[one, 1] - ends[other, 1]) <= SAME_END
    matches = np.bincount(one[alike], times[other[alike]], len(ends)).astype(np.int64)[which.ravel()] - 1
    # The pieces of one cell's short inversion, with its partly covered bins, match each other.
    for step in range(1, SAME_END + 1):
        own = (cell[step:] == cell[:-step]) & (
            np.maximum(first[step:] - first[:-step], after[step:] - after[:-step]) <= SAME_END
        )
        matches[step:] -= own
        matches[:-step] -= own
    return matches
