"""Cells that are one library twice: a file given under two names, or a library that was sequenced again.

Where a cell has both strands, its Watson share wavers from bin to bin with the molecules that were caught. Mapping
bias, which cells have in common, leaves that share alone, so only reads of the same molecules waver together.
"""

import hashlib

import numpy as np

from strandline.analyses.strandseq.model.bins import Counts
from strandline.analyses.strandseq.model.coverage import some_cells
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

LEAST_CORRELATION = 0.2
_STANDARD_ERRORS = 7
_MOST_STEPS = 4096
_MINOR_STRAND = 0.2
_REGIONS, _MOST_DIFFERENCE = 48, 0.05


def originals(counts: Counts, cells: IntArray, usable: IntArray) -> IntArray:
    """For each of `cells`, the one with the most reads among those of its library. Ties go to the first."""

    def digest(cell: int) -> bytes:
        return hashlib.sha256(counts.watson[cell].tobytes() + counts.crick[cell].tobytes()).digest()

    seen: dict[bytes, int] = {}
    digests = map_chunks(lambda span: [digest(cell) for cell in cells[span]], some_cells(len(cells)))
    exact = [seen.setdefault(key, cell) for cell, key in zip(cells, (k for some in digests for k in some), strict=True)]
    distinct, row = np.unique(exact, return_inverse=True)
    return np.asarray(distinct[_deepest_of_library(counts, distinct, usable)][row])


def _deepest_of_library(counts: Counts, cells: IntArray, usable: IntArray) -> IntArray:
    original, steps = np.arange(len(cells)), len(usable) // 2
    if steps < _REGIONS:
        return original
    left = 2 * np.linspace(0, steps - 1, min(steps, _MOST_STEPS)).astype(np.int64)
    sampled = np.stack([usable[left], usable[left + 1]])
    parts = map_chunks(lambda span: _fingerprints(counts, cells[span], sampled), some_cells(len(cells)))
    wavering, shares, reads = map(np.concatenate, zip(*parts, strict=True))
    least = np.maximum(LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(np.maximum((wavering != 0).sum(axis=1), 1)))
    order = np.argsort(-reads, kind="stable")
    wavering, shares, least = wavering[order], shares[order], least[order]

    def deeper_copies(span: slice) -> IntArray:
        alike = wavering[span] @ wavering[: span.stop].T >= np.maximum(least[span, None], least[: span.stop])
        pairs = np.argwhere(np.tril(alike, span.start - 1))
        pairs[:, 0] += span.start
        return pairs

    for cell, deeper in np.concatenate(list(map_chunks(deeper_copies, spans(len(cells), 256)))):
        # Two cells in one well share molecules with each of them alone, but not their strands.
        if original[order[cell]] == order[cell] and np.abs(shares[cell] - shares[deeper]).mean() <= _MOST_DIFFERENCE:
            original[order[cell]] = original[order[deeper]]
    return original


def _fingerprints(counts: Counts, cells: IntArray, sampled: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each cell's steps in Watson share between neighbouring bins, to unit length; its share by region; its reads."""
    w, c = (reads[cells].take(sampled, axis=1) for reads in (counts.watson, counts.crick))
    watson, total = w.sum(axis=1), (w + c).sum(axis=1)
    both_strands = np.minimum(watson, total - watson) > _MINOR_STRAND * total
    steps = (w[:, 0] * c[:, 1] - w[:, 1] * c[:, 0]) / np.maximum(total, 1) ** 1.5
    # A step is about a quarter of a standard normal. The clip keeps a shared breakpoint from counting for much.
    steps = np.clip(steps, -0.75, 0.75) * both_strands
    regions = np.linspace(0, sampled.shape[1], _REGIONS, endpoint=False).astype(np.int64)
    shares = np.add.reduceat(watson, regions, axis=1) / np.maximum(np.add.reduceat(total, regions, axis=1), 1)
    reads = counts.watson[cells].sum(axis=1, dtype=float) + counts.crick[cells].sum(axis=1, dtype=float)
    return steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-9), shares, reads
