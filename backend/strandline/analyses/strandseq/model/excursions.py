"""Two switches that undo each other are an inversion or two exchanges. Which is likelier depends on the cell's rate
of exchanges, and on whether other cells have both ends too."""

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.events import Event
from strandline.analyses.strandseq.model.paths import LONGEST_INVERSION_MB, SAME_END
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.genome.intervals import within

MOST_CELLS_AT_A_HOTSPOT = 0.35
"""A place where more switch is a rearrangement."""
BRIEF_MB, _PATCHY_P = 2.0, 0.001
_RECURRENT_P = 0.05
_HOTSPOT_REACH, _HOTSPOT_P = 1_000_000, 0.001
_GENOME_MB = 3000
_BY_CHANCE = 0.05
"""The false inversions that are put up with: in each cell alone, and among those that a sample's cells share."""


def judge_excursions(coverage: Coverage, path: IntArray, ground: IntArray) -> tuple[BoolArray, FloatArray, BoolArray]:
    """The bins in which several cells make the same excursion, each cell's longest inversion of its own, in Mb, and
    the cells with patchy background.

    `ground` are the states if every short excursion is an inversion. With λ switches per megabase, a human cell is
    expected to have 3,000 λ × λ d / 2 pairs of exchanges that undo each other within d megabases. Its longest
    inversion is the d at which that is 0.05, however much of the genome is analysed.
    """
    runs, bins, bin_mb = coverage.runs(path), len(coverage.bins), coverage.bin_size / 1e6
    neutral = st.CLASS_COPIES[runs.value] == coverage.ploidy[runs.stretch]
    later, inner = runs.continues, runs.inner
    later = later[neutral[later] & neutral[later - 1]]
    short = inner[neutral[inner] & (runs.value[inner] != st.GROUND_CLASS[ground[runs.cell[inner], runs.first[inner]]])]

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
    first, after = (runs.first[common] - SAME_END).clip(min=0), (runs.after[common] + SAME_END).clip(max=bins)
    shared = np.cumsum(np.bincount(first, minlength=bins + 1) - np.bincount(after, minlength=bins + 1))[:-1] > 0

    if np.median(coverage.copies) == 1:
        # With a single homologue every exchange undoes the one before, and nothing is left to tell an inversion by.
        return shared, np.full(len(path), bin_mb / 10), np.zeros(len(path), dtype=bool)
    # Patches of background make brief excursions by the dozen, so the rate is taken from lasting switches alone.
    lasting, own = (runs.after - runs.first) * bin_mb >= BRIEF_MB, ~shared[runs.first]
    # Nor do those count that many cells make in one place.
    beside = switches_at(runs.first[later]) - 1
    later = later[(beside < 2) | (special.pdtrc(np.maximum(beside - 1, 0), per_bin.sum() * slack) > _RECURRENT_P)]
    switches = np.bincount(runs.cell[later[own[later] & lasting[later] & lasting[later - 1]]], minlength=len(path))
    # A cell's own count includes the pair that is being judged.
    switches = np.maximum(np.maximum(switches - 2, switches.mean()), 1e-3)
    pairs_per_mb = switches**2 / (2 * bins * bin_mb)
    brief = np.bincount(runs.cell[short[own[short] & ~lasting[short]]], minlength=len(path))
    patchy = special.pdtrc(np.maximum(brief - 1, 0), 2 * pairs_per_mb * BRIEF_MB + 1) < _PATCHY_P
    longest = np.minimum(LONGEST_INVERSION_MB, _BY_CHANCE / pairs_per_mb * bins * bin_mb / _GENOME_MB)
    return shared, np.maximum(patchy * BRIEF_MB, longest), patchy


def at_a_hotspot(inversion: Event, coverage: Coverage, cell: IntArray, bin_: IntArray) -> bool:
    """Whether other cells' switches crowd at an end, so that its carriers may just have an exchange at each.

    If the two exchanges are independent, both × neither = only the one × only the other. The quieter end is given
    one switch more, since its rate is not known to be 0. `cell` and `bin_` are those of all switches.
    """
    carries, reach = inversion.carries, max(1, _HOTSPOT_REACH // coverage.bin_size)
    to_first, to_last = np.abs(bin_ - inversion.first), np.abs(bin_ - inversion.after)
    near = (np.minimum(to_first, to_last) <= reach) & ~carries[cell]
    one, other = (set(cell[near & side]) for side in (to_first <= to_last, to_first > to_last))
    fewer, more = sorted((len(one - other), len(other - one)))
    crowded = more > 0 and special.pdtrc(more - 1, len(bin_) * (2 * reach + 1) / len(coverage.bins)) < _HOTSPOT_P
    if not crowded or max(more, carries.sum()) >= MOST_CELLS_AT_A_HOTSPOT * len(carries):
        return False
    neither = max(1, (~carries).sum() - len(one | other))
    return bool(special.pdtrc(max(0, carries.sum() - 1), more * (fewer + 1) / neither) > _HOTSPOT_P)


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
