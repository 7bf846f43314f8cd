"""The haplotype-copying model (Li and Stephens 2003): redraw each person's phase, given their panel."""

import numpy as np

from strandline.analyses.haplotypes.model.numbering import Integer, uniform
from strandline.analyses.haplotypes.model.panels import PANEL, Neighbours, fill_panel
from strandline.analyses.haplotypes.model.steps import FIRST, GROUP, MASK, SECOND, WORD, Sweep, jump_chances, plan
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

_ONE, _ZERO = np.float32(1), np.float32(0)


@kernel(fastmath=True)
def look_ahead(
    panel: IntArray,
    steps: IntArray,
    count: int,
    backwards: bool,
    jumps: FloatArray,
    doubts: FloatArray,
    mismatch: np.float32,
    future: FloatArray,
) -> None:
    """For each step, side and panel member, the scaled chance of that side's alleles in the steps still to come.

    Beyond a doubtful junction the two sides are blended, so that one wrong junction does not hold another in place.
    """
    carried = np.zeros(2 * PANEL, np.float32)
    first = second = _ONE
    last_group = -1
    for done in range(count):
        step = np.uint64(done if backwards else count - 1 - done)
        word, mask, group = np.uint64(steps[step, WORD]), steps[step, MASK], steps[step, GROUP]
        a, b = np.int32(steps[step, FIRST] & mask), np.int32(steps[step, SECOND] & mask)
        blend = np.float32(
            abs(doubts[max(group, last_group)]) if min(group, last_group) >= 0 and group != last_group else 0
        )
        last_group = group if group >= 0 else last_group
        jump = jumps[np.int64(step) + (not backwards)]
        first, second, jump = (_ONE - jump) / first, (_ONE - jump) / second, jump / np.float32(PANEL)
        new_first = new_second = _ZERO
        for member in range(PANEL):
            one, other = carried[member] * first + jump, carried[PANEL + member] * second + jump
            future[step, member], future[step, PANEL + member] = one, other
            alleles, shift = np.int32(panel[word, member] & mask), blend * (other - one)
            one = (one + shift) * (_ONE if alleles == a else mismatch)
            other = (other - shift) * (_ONE if alleles == b else mismatch)
            carried[member], carried[PANEL + member] = one, other
            new_first += one
            new_second += other
        first, second = new_first, new_second


@kernel(fastmath=True)
def emit(
    panel: IntArray,
    word: Integer,
    mask: int,
    a: Integer,
    b: Integer,
    mismatch: np.float32,
    jump: np.float32,
    past: FloatArray,
) -> None:
    """Weigh each side's members by its alleles at a step, and carry them to the next."""
    first = second = _ZERO
    for member in range(PANEL):
        alleles = np.int32(panel[word, member] & mask)
        past[member] *= _ONE if alleles == a else mismatch
        past[PANEL + member] *= _ONE if alleles == b else mismatch
        first += past[member]
        second += past[PANEL + member]
    first, second, jump = (_ONE - jump) / first, (_ONE - jump) / second, jump / np.float32(PANEL)
    for member in range(PANEL):
        past[member] = past[member] * first + jump
        past[PANEL + member] = past[PANEL + member] * second + jump


@kernel(fastmath=True)
def _rephase(
    sweep: Sweep,
    row: int,
    panel: IntArray,
    steps: IntArray,
    count: int,
    jumps: FloatArray,
    doubts: FloatArray,
    future: FloatArray,
    state: IntArray,
) -> None:
    """Walk along the steps, drawing at each open junction which way round the next group lies."""
    redrawn, beliefs, backwards, mismatch = sweep.redrawn, sweep.beliefs, sweep.backwards, sweep.mismatch
    past = np.full(2 * PANEL, _ONE / np.float32(PANEL))
    last_group, turned, stride = -1, False, -1 if backwards else 1
    for done in range(count):
        step = count - 1 - done if backwards else done
        word, mask, group = np.uint64(steps[step, WORD]), steps[step, MASK], steps[step, GROUP]
        a, b = np.int32(steps[step, FIRST] & mask), np.int32(steps[step, SECOND] & mask)
        if group >= 0 and last_group >= 0 and group != last_group:
            a00 = a01 = a10 = a11 = b00 = b01 = b10 = b11 = _ZERO
            here = np.uint64(step)
            for member in range(PANEL):
                alleles = np.int32(panel[word, member] & mask)
                with_a, with_b = _ONE if alleles == a else mismatch, _ONE if alleles == b else mismatch
                p00, p01 = past[member] * future[here, member], past[member] * future[here, PANEL + member]
                p10 = past[PANEL + member] * future[here, member]
                p11 = past[PANEL + member] * future[here, PANEL + member]
                a00, a01, a10, a11 = a00 + with_a * p00, a01 + with_a * p01, a10 + with_a * p10, a11 + with_a * p11
                b00, b01, b10, b11 = b00 + with_b * p00, b01 + with_b * p01, b10 + with_b * p10, b11 + with_b * p11
            ahead = step + stride
            while 0 <= ahead < count and steps[ahead, GROUP] < 0:
                ahead += stride
            # If this group ends here, what follows may lie either way round.
            free = 1.0 if 0 <= ahead < count and steps[ahead, GROUP] != group else 0.0
            straight = np.float64(a00) * b11 + free * a01 * b10
            crossed = np.float64(b01) * a10 + free * b00 * a11
            unchanged = (crossed if turned else straight) / (straight + crossed)
            junction = max(group, last_group)
            together = unchanged if doubts[junction] > 0 else 1 - unchanged
            beliefs[row, junction] = sweep.memory * beliefs[row, junction] + (1 - sweep.memory) * together
            turned ^= bool(uniform(state) >= unchanged)
        last_group = group if group >= 0 else last_group
        if turned:
            a, b = b, a
        redrawn[2 * row, word] |= a
        redrawn[2 * row + 1, word] |= b
        emit(panel, word, mask, a, b, mismatch, jumps[step + (not backwards)], past)


@kernel
def redraw_phase(sweep: Sweep, neighbours: Neighbours, start: int, stop: int, seed: int) -> None:
    loci, state = len(sweep.positions), np.full(1, np.uint64(seed))
    panel, future = np.empty((sweep.words.shape[1], PANEL), np.int32), np.empty((loci, 2 * PANEL), np.float32)
    steps, jumps, doubts = np.empty((loci + 1, 6), np.int32), np.empty(loci + 1, np.float32), np.empty(loci, np.float32)
    slot_of, alone = np.full(len(neighbours.sources), -1), np.empty(0, np.bool_)
    for row in range(start, stop):
        fill_panel(neighbours, row, slot_of, panel)
        count = plan(sweep, row, alone, state, steps, doubts)
        jump_chances(sweep.positions, steps, count, jumps)
        look_ahead(panel, steps, count, sweep.backwards, jumps, doubts, sweep.mismatch, future)
        _rephase(sweep, row, panel, steps, count, jumps, doubts, future, state)
