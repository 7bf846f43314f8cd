"""The steps in which a sweep of the copying model walks along a person's loci.

A junction is the relative phase of a heterozygous locus and the one before. Only doubtful junctions, and a few
others at random, are open in a sweep. The loci between two open junctions turn together and are compared a word
at a time, so a sweep takes several times fewer steps than there are loci.
"""

from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.numbering import uniform
from strandline.analyses.haplotypes.model.packing import Packing
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

_REOPENED, _OPENING = 0.05, 1000
"""A junction is open with the chance `_REOPENED` + `_OPENING` x the chance that it is wrong."""
_BLEND = 3
# The columns of a step: its word, the bits of its loci, its first locus, and its two sides' alleles. A step with a
# heterozygous locus has a group: the locus of the last open junction. Others have -1.
WORD, MASK, LOCUS, FIRST, SECOND, GROUP = range(6)


class Sweep(NamedTuple):
    words: IntArray
    """Shape (2 x rows, words): everybody's haplotypes before the sweep."""
    redrawn: IntArray
    """Receives them after it."""
    packing: Packing
    positions: FloatArray
    """Of the loci, in expected jumps to another panel member."""
    blocks: IntArray
    """Shape (rows, loci): the block of known phase that a locus is in, or -1."""
    beliefs: FloatArray
    """Shape (rows, loci): for each junction, a running mean of the chance that the lower alleles lie together."""
    memory: float
    """The weight of the old belief in the new; 0 opens every junction."""
    backwards: bool
    mismatch: np.float32
    """The weight of a panel member that differs anywhere within a step."""


@kernel
def plan(sweep: Sweep, row: int, alone: BoolArray, state: IntArray, steps: IntArray, doubts: FloatArray) -> int:
    """Cut a row's loci into steps at words, open junctions and around loci that stand `alone`. Returns how many.

    `doubts` receives, at each open junction, how far to blend the two sides across it: positive if the lower
    alleles lie together now, else negative. If `alone` has any length, no junction is open.
    """
    words, blocks, beliefs = sweep.words, sweep.blocks, sweep.beliefs
    first_locus, _, masks = sweep.packing
    count, group, previous, lower_first = 0, 0, -1, True
    for word in range(words.shape[1]):
        first, second = words[2 * row, word], words[2 * row + 1, word]
        if first == second and not len(alone):  # Half of the words, and nothing to decide.
            steps[count, WORD], steps[count, LOCUS], steps[count, GROUP] = word, first_locus[word], -1
            steps[count, FIRST], steps[count, SECOND], steps[count, MASK] = first, second, -1
            count += 1
            continue
        for locus in range(first_locus[word], first_locus[word + 1]):
            a, b = first & masks[locus], second & masks[locus]
            cut = locus == first_locus[word] or (len(alone) > 0 and (alone[locus] or alone[locus - 1]))
            if a != b:
                together = (a < b) == lower_first
                doubt = 1 - beliefs[row, locus] if together else beliefs[row, locus] + 0.0
                known = previous < 0 or (blocks[row, locus] >= 0 and blocks[row, locus] == blocks[row, previous])
                if known:
                    beliefs[row, locus] = together
                elif not len(alone) and (sweep.memory == 0 or uniform(state) < _REOPENED + _OPENING * doubt):
                    doubt = min(_BLEND * doubt, 0.5) + 1e-9 if sweep.memory else 1e-9
                    doubts[locus], group, cut = doubt if together else -doubt, locus, True
                previous, lower_first = locus, a < b
            if cut:
                steps[count, WORD], steps[count, LOCUS], steps[count, GROUP] = word, locus, -1
                steps[count, FIRST], steps[count, SECOND], steps[count, MASK] = first, second, 0
                count += 1
            steps[count - 1, MASK] |= masks[locus]
            if a != b:
                steps[count - 1, GROUP] = group
    steps[count, LOCUS] = len(masks)
    return count


@kernel
def jump_chances(positions: FloatArray, steps: IntArray, count: int, jumps: FloatArray) -> None:
    """The chance of a jump between the middles of each step and the one before; 1 at both ends."""
    before = 0.0
    for step in range(count):
        middle = (positions[steps[step, LOCUS]] + positions[steps[step + 1, LOCUS] - 1]) / 2
        jumps[step], before = (middle - before) / (1 + middle - before), middle
    jumps[0] = jumps[count] = 1
