"""Phase overlapping windows of loci, then join each person's pairs from left to right."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from strandline.analyses.haplotypes.model.beam import grow
from strandline.analyses.haplotypes.model.candidates import Candidates, Proposals, merged
from strandline.analyses.haplotypes.model.constraints import allowed_pairs, conform, distinct_rows, known_phases
from strandline.analyses.haplotypes.model.numbering import Integer, offer, offsets_of
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

WINDOW_BEAM = 16
MISMATCH = 0.001
"""The weight of a join whose two windows disagree on their overlap. It is not 0, so that nobody is lost."""


@dataclass(frozen=True)
class _Window:
    candidates: Candidates
    posteriors: FloatArray
    rows: IntArray
    """Each person's row among the window's distinct typings."""


def join_windows(typings: Typings, width: int, overlap: int) -> tuple[Candidates, FloatArray]:
    """Each row's likeliest whole-length pairs, and their posteriors."""
    people, loci = typings.observed.shape
    width = min(width, loci)
    overlap = min(overlap, width - 1)
    starts = np.arange(0, loci - overlap, width - overlap)
    windows = list(map_chunks(partial(_phase_window, typings, width), starts.tolist(), stage="Phasing windows"))
    first_haplotype = offsets_of(np.array([len(window.candidates.haplotypes) for window in windows]))
    first_row = offsets_of(np.array([len(window.candidates.weights) for window in windows]))
    alleles = np.zeros((first_haplotype[-1], width), np.int16)
    for first, window in zip(first_haplotype, windows, strict=False):
        haplotypes = window.candidates.haplotypes
        alleles[first : first + len(haplotypes), : haplotypes.shape[1]] = haplotypes
    # Two overlaps are compared by a digest of their alleles.
    digest = np.random.default_rng(0).integers(1 << 62, size=overlap)
    heads, tails = alleles[:, :overlap] @ digest, alleles[:, width - overlap :] @ digest
    rows = np.column_stack([window.rows + first for first, window in zip(first_row, windows, strict=False)])
    offsets = offsets_of(np.concatenate([window.candidates.sizes for window in windows]))
    pairs = np.concatenate([w.candidates.pairs + first for first, w in zip(first_haplotype, windows, strict=False)])
    posteriors = np.concatenate([window.posteriors for window in windows])
    # Over very many loci no beam holds a fair part of the posterior, and a wide one only costs memory.
    beam = int(np.clip(2_000_000 // (people * loci), 2, 32))
    constraints = (allowed_pairs(typings), known_phases(typings)) if typings.known_phase else None

    def join(span: slice) -> Proposals:
        shares = np.zeros((span.stop - span.start, beam))
        paths = np.empty((*shares.shape, len(starts), 2), np.int64)
        _best_paths(rows[span], offsets, pairs, posteriors, heads, tails, shares, paths)
        kept = shares > 0
        owners = (np.nonzero(kept)[0] + span.start).astype(np.int32)
        pieces = alleles.take(paths[kept].transpose(0, 2, 1), axis=0)
        added = pieces[..., overlap:].reshape(len(owners), 2, -1)
        joined = np.ascontiguousarray(np.concatenate([pieces[:, :, 0, :overlap], added], axis=2)[:, :, :loci])
        if constraints:
            conform(*constraints, owners, joined)
        return Proposals.spelled(owners, joined, shares[kept])

    return merged(list(map_chunks(join, spans(people, 256), stage="Joining windows")), typings.weights)


def _phase_window(typings: Typings, width: int, start: int) -> _Window:
    distinct, rows = distinct_rows(typings.of_loci(range(start, min(start + width, len(typings.loci)))))
    candidates, posteriors = grow(distinct, WINDOW_BEAM, within=1e-4)
    likely = candidates.likeliest(posteriors, WINDOW_BEAM, 1e-4)
    return _Window(candidates.only(likely)[0], posteriors[likely], rows)


@kernel
def _best_paths(
    rows: IntArray,
    offsets: IntArray,
    pairs: IntArray,
    posteriors: FloatArray,
    heads: IntArray,
    tails: IntArray,
    shares: FloatArray,
    paths: IntArray,
) -> None:
    """Beam search over each person's choices: in each window a pair, one way round (2 x pair + side)."""
    windows, beam = rows.shape[1], shares.shape[1]
    # A step is a choice and the step of the window before that it follows: choice x beam + step.
    steps, scores, agrees = np.empty((windows, beam), np.int64), np.empty(beam), np.empty(2 * WINDOW_BEAM)
    for person in range(len(rows)):
        kept, chances = 1, shares[person]
        chances[0] = 1.0
        for window in range(windows):
            first, last = 2 * offsets[rows[person, window]], 2 * offsets[rows[person, window] + 1]
            size: Integer = np.int64(0)
            for step in range(kept):
                if chances[step] == 0:
                    continue
                before = steps[window - 1, step] // beam if window else first
                one, other = tails[pairs[before // 2, before % 2]], tails[pairs[before // 2, 1 - before % 2]]
                total = 0.0
                for choice in range(first, last):
                    h, k = pairs[choice // 2, choice % 2], pairs[choice // 2, 1 - choice % 2]
                    fit = MISMATCH + (heads[h] == one and heads[k] == other) if window else 1.0 - choice % 2
                    if h == k:  # Both ways round are one choice.
                        fit *= 0 if choice % 2 else 2 if window else 1
                    agrees[choice - first] = posteriors[choice // 2] * fit
                    total += agrees[choice - first]
                for choice in range(first, last):
                    score = chances[step] * agrees[choice - first] / total
                    if score > 1e-7 and (size < beam or score > scores[0]):
                        size = offer(scores, steps[window], size, score, choice * beam + step)
            kept, total = int(size), 0.0
            for step in range(kept):
                total += scores[step]
            for step in range(beam):
                chances[step] = scores[step] / total if step < kept else 0.0
        for path in range(kept):
            step = path
            for window in range(windows - 1, -1, -1):
                choice, step = divmod(steps[window, step], beam)
                for side in range(2):
                    paths[person, path, window, side] = pairs[choice // 2, (choice + side) % 2]
