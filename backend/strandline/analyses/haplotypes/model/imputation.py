"""Choose each person's missing and hidden alleles under the copying model, with their phase held still."""

import numpy as np

from strandline.analyses.haplotypes.model.constraints import Allowed
from strandline.analyses.haplotypes.model.copying import emit, look_ahead
from strandline.analyses.haplotypes.model.panels import PANEL, Neighbours, fill_panel
from strandline.analyses.haplotypes.model.steps import FIRST, LOCUS, MASK, SECOND, WORD, Sweep, jump_chances, plan
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

_UNSUPPORTED = 0.001
"""The weight of an allele that no panel member has."""


@kernel
def impute(
    sweep: Sweep, neighbours: Neighbours, allowed: Allowed, hidden: BoolArray, sure: FloatArray, start: int, stop: int
) -> None:
    """`hidden`, shape (rows, loci), marks the observations that leave a choice. The sweep must run forwards.

    At each of them, `sure` receives the probability of the genotype that the person had before.
    """
    loci, state = len(sweep.positions), np.full(1, np.uint64(0))
    panel, future = np.empty((sweep.words.shape[1], PANEL), np.int32), np.empty((loci, 2 * PANEL), np.float32)
    steps, jumps, doubts = np.empty((loci + 1, 6), np.int32), np.empty(loci + 1, np.float32), np.empty(loci, np.float32)
    slot_of = np.full(len(neighbours.sources), -1)
    observed, offsets, pairs, untyped = allowed
    (_, shifts, masks), redrawn = sweep.packing, sweep.redrawn
    for row in range(start, stop):
        fill_panel(neighbours, row, slot_of, panel)
        count = plan(sweep, row, hidden[row], state, steps, doubts)
        jump_chances(sweep.positions, steps, count, jumps)
        for step in range(count):
            locus = steps[step, LOCUS]
            if hidden[row, locus] and untyped[observed[row, locus]]:
                steps[step, MASK] = 0  # The last guess is no evidence.
        look_ahead(panel, steps, count, sweep.backwards, jumps, doubts, sweep.mismatch, future)
        past = np.full(2 * PANEL, np.float32(1 / PANEL))
        for step in range(count):
            word, mask, locus = np.uint64(steps[step, WORD]), steps[step, MASK], steps[step, LOCUS]
            a, b = steps[step, FIRST] & mask, steps[step, SECOND] & mask
            if hidden[row, locus]:
                choices = pairs[offsets[observed[row, locus]] : offsets[observed[row, locus] + 1]]
                had = (
                    (steps[step, FIRST] & masks[locus]) >> shifts[locus],
                    (steps[step, SECOND] & masks[locus]) >> shifts[locus],
                )
                a, b, sure[row, locus] = _likeliest(
                    choices, had, panel[word], masks[locus], shifts[locus], past, future[step]
                )
            redrawn[2 * row, word] |= a
            redrawn[2 * row + 1, word] |= b
            emit(panel, word, mask, np.int32(a & mask), np.int32(b & mask), sweep.mismatch, jumps[step + 1], past)


@kernel
def _likeliest(
    choices: IntArray,
    had: tuple[int, int],
    members: IntArray,
    mask: int,
    shift: int,
    past: FloatArray,
    future: FloatArray,
) -> tuple[int, int, float]:
    """The allele pair that the panel supports best, the likelier way round, in its place within the word; and the
    probability of the pair `had`.
    """
    support, totals = np.zeros(2 * (mask >> shift) + 2), np.zeros(2)
    for side in range(2):
        for member in range(PANEL):
            chance = past[side * PANEL + member] * future[side * PANEL + member]
            support[2 * ((members[member] & mask) >> shift) + side] += chance
            totals[side] += chance
    for place in range(len(support)):
        support[place] = support[place] / totals[place % 2] + _UNSUPPORTED
    best, highest, own, total = (0, 0), 0.0, 0.0, 0.0
    for choice in range(len(choices)):
        a, b = choices[choice, 0], choices[choice, 1]
        as_is, turned = support[2 * a] * support[2 * b + 1], support[2 * b] * support[2 * a + 1] * (a != b)
        total += as_is + turned
        own += (as_is + turned) * (a == min(had) and b == max(had))
        if as_is + turned > highest:
            best, highest = (a << shift, b << shift) if as_is >= turned else (b << shift, a << shift), as_is + turned
    return best[0], best[1], own / total
