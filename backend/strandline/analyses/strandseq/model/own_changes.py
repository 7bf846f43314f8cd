"""The gains and losses that a cell's strands show, so that they are not taken for its drift.

One more copy on three is as small a step in depth as a wavy library's, but it moves the Watson share to a quarter.
"""

import numpy as np

from strandline.analyses.strandseq.model.coverage import Coverage, Runs
from strandline.analyses.strandseq.model.drift import CHANGE_OF_COPIES
from strandline.analyses.strandseq.model.events import CLEAR
from strandline.analyses.strandseq.model.likelihood import strands_of
from strandline.analyses.strandseq.model.statuses import CLASS_COPIES
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

_BEYOND_DRIFT = 4
"""Standard deviations: a wave's crest is no step."""


def short_changes(coverage: Coverage, path: Runs) -> BoolArray:
    """The runs with other copies than the normal ones, over less than half of their stretch."""
    short = 2 * (path.after - path.first) < np.diff(coverage.edges)[path.stretch]
    return np.asarray(short & (CLASS_COPIES[path.value] != coverage.ploidy[path.stretch]))


def local_steps(
    coverage: Coverage, path: IntArray, windows: IntArray, reads: FloatArray, expected: FloatArray, drift: float
) -> FloatArray:
    """The reads that one cell's short, steep gains and losses add to each window. The other arrays are by bin.

    A window with such a step in depth is left out of the drift. But one that the step fills in part would not be.
    """
    runs = coverage.runs(path[None])
    first, length = runs.first, runs.after - runs.first
    ratio = (np.add.reduceat(reads, first) + 0.5) / (np.add.reduceat(expected, first) + 0.5)
    least = max(CHANGE_OF_COPIES, _BEYOND_DRIFT * drift)
    steep = short_changes(coverage, runs) & (np.abs(np.log(ratio)) >= least)
    return np.add.reduceat(expected * np.repeat((ratio - 1) * steep, length), windows)


def changes_by_strands(
    coverage: Coverage,
    ground: IntArray,
    windows: IntArray,
    expected: FloatArray,
    cells: FloatArray,
    own_ploidy: BoolArray,
) -> FloatArray:
    """Shape (cells, windows): the copies as a share of the normal ones, or 1 unless the strands clearly agree.

    Parameters
    ----------
    windows
        Each window's first bin. None crosses from one stretch to the next.
    expected
        Shape (cells, windows): the reads of the normal copies.
    cells
        The first three columns of `Evidence.cells`.
    own_ploidy
        The cells whose strands, over the whole genome, show many changes. There they need only not disagree.
    """
    last = np.append(windows[1:], len(coverage.bins)) - 1
    place = 3 * coverage.stretch[windows] + coverage.arm[windows]
    # A run is a cell's windows on one arm with one strand state. A window with an exchange in it is a run alone.
    begins = np.ones(expected.shape, dtype=bool)
    begins[:, 1:] = (np.diff(place) != 0) | (ground[:, windows[:-1]] != ground[:, last[1:]])
    first = np.flatnonzero(begins)
    w, c, of_normal = (np.add.reduceat(each.ravel(), first) for each in (*coverage.strand_sums(windows), expected))
    cell, window = np.divmod(first, len(windows))
    normal = coverage.copies[windows[window]].astype(np.int64)
    copies = np.rint(normal * (w + c) / np.maximum(of_normal, 1e-9)).astype(np.int64)
    odd = np.flatnonzero((np.abs(copies - normal) <= 2) & (copies != normal) & (copies > 0))
    as_changed, as_normal = (_on_grid(w[odd], c[odd], each[odd], cells[cell[odd]]) for each in (copies, normal))
    shown, share = odd[as_changed - as_normal > np.where(own_ploidy[cell[odd]], -CLEAR, CLEAR)], np.ones(len(first))
    share[shown] = copies[shown] / normal[shown]
    return np.repeat(share, np.diff(first, append=expected.size)).reshape(expected.shape)


@kernel
def _on_grid(w: FloatArray, c: FloatArray, copies: IntArray, cells: FloatArray) -> FloatArray:
    """Each run's ln P(w | w + c) for the likeliest number of Watson copies among `copies`."""
    found = np.full(len(w), -np.inf)
    for run in range(len(w)):
        for watson in range(copies[run] + 1):
            found[run] = max(found[run], strands_of(w[run], c[run], w[run] + c[run], watson / copies[run], cells[run]))
    return found
