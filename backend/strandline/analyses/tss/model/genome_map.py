"""Where each base of one genome lies in another, by minimap2 (Li 2018)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from strandline.analyses.tss.model.axis import BASE_CODES, UNKNOWN_BASE, Axis
from strandline.contract.arrays import IntArray
from strandline.contract.ranges import ranges

ABSENT = -1
PROMOTER = np.arange(-40, 1)
"""Offsets from a site, which is 0."""
_LONGEST_INSERTION = 50
_MATCH, _INSERTION, _DELETION = range(3)
_LETTERS = np.frombuffer(b"ACGTN", np.uint8)


@dataclass(frozen=True)
class StrainGenome:
    sequences: dict[str, bytes]

    @cached_property
    def axis(self) -> Axis:
        return Axis(list(self.sequences), np.array([len(bases) for bases in self.sequences.values()], np.int64))

    @cached_property
    def codes(self) -> IntArray:
        return self.axis.encode(self.sequences)[0]


def map_genome(own: StrainGenome, other: StrainGenome) -> IntArray:
    """For each place on the axis of `own`, its place on that of `other`, or `ABSENT`. An inversion flips the strand."""
    import mappy

    # With the replicons where the axis has them, a coordinate of the alignment is a place.
    joined = np.full(other.axis.size // 2, ord("N"), np.uint8)
    for offset, bases in zip(other.axis.offsets, other.sequences.values(), strict=False):
        joined[offset : offset + len(bases)] = np.frombuffer(bases, np.uint8)
    aligner = mappy.Aligner(seq=joined.tobytes().decode(), preset="asm20", n_threads=1)
    forward = np.full(own.axis.size // 2, ABSENT, np.int32)
    for offset, bases in zip(own.axis.offsets, own.sequences.values(), strict=False):
        # Where alignments overlap, the one with most matches is written last.
        for hit in sorted((hit for hit in aligner.map(bases.decode()) if hit.is_primary), key=lambda hit: hit.mlen):
            length, operation = np.array(hit.cigar, np.int64).T
            own_steps, other_steps = length * (operation != _DELETION), length * (operation != _INSERTION)
            along, target = (
                ranges((np.cumsum(steps) - steps)[operation == _MATCH], length[operation == _MATCH])
                for steps in (own_steps, other_steps)
            )
            real = BASE_CODES[joined[hit.r_st + target]] != UNKNOWN_BASE
            along, target = along[real], hit.r_st + target[real]
            forward[offset + hit.q_st : offset + hit.q_en] = ABSENT
            if hit.strand > 0:
                forward[offset + hit.q_st + along] = target
            else:
                forward[offset + hit.q_en - 1 - along] = other.axis.size - 1 - target
    return np.append(forward, np.where(forward == ABSENT, ABSENT, other.axis.size - 1 - forward)[::-1]).astype(np.int32)


def aligned_promoters(
    own: StrainGenome, other: StrainGenome, mapped: IntArray, at: IntArray
) -> tuple[IntArray, IntArray]:
    """The letters at `PROMOTER` before these sites and those aligned to them, each of shape (sites, offsets).

    A base that the other genome lacks is ``-``. One that follows bases which only it has is in lower case.
    Before a replicon's first base both have ``N``, unless the other genome shows that its two ends join.
    """
    replicon, _, reverse = own.axis.locate(at)
    first, last = (end[:, None] for end in own.axis.strand_ends(replicon, reverse))
    window = first + (at[:, None] + PROMOTER - first) % (last - first + 1)
    unknown = (at[:, None] + PROMOTER < first) & (mapped[first] - mapped[last] != 1)
    target = np.where(unknown, ABSENT, mapped[window]).astype(np.int64)
    skipped = np.diff(target, prepend=target[:, :1]) - 1
    after_insertion = (skipped > 0) & (skipped <= _LONGEST_INSERTION)
    theirs = _LETTERS[other.codes[target]] + (ord("a") - ord("A")) * after_insertion
    ours, theirs = _LETTERS[own.codes[window]], np.where(target == ABSENT, ord("-"), theirs).astype(np.uint8)
    ours[unknown] = theirs[unknown] = ord("N")
    return ours, theirs


def promoter_differences(ours: IntArray, theirs: IntArray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the `aligned_promoters` are substitutions, and which lie at an insertion or a deletion."""
    lower = theirs >= ord("a")
    upper = theirs - (ord("a") - ord("A")) * lower
    known = (BASE_CODES[ours] != UNKNOWN_BASE) & (BASE_CODES[upper] != UNKNOWN_BASE)
    return known & (ours != upper), lower | (theirs == ord("-"))
