"""Strands for the junctions that BAM and BED files leave open."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.sites import (
    MINUS,
    PLUS,
    UNSTRANDED,
    UNTOLD,
    Intervals,
    among,
    is_stranded,
    on_strand,
)
from strandline.analyses.splicing.reading.motifs import CANONICAL, opposite
from strandline.contract.arrays import BoolArray, IntArray, TextArray
from strandline.contract.errors import counted
from strandline.contract.notices import notify
from strandline.genome.positions import strand_of

_TWICE_SHARE = 0.1


def distrusted(left: IntArray, right: IntArray) -> IntArray:
    """The left sites, with every strand untold if many introns are listed on both.

    A splice site has a direction, so that happens only when the reads of an unstranded library were counted by strand.
    """
    plus, minus = strand_of(left) == PLUS, strand_of(left) == MINUS
    ends = on_strand(left[minus], PLUS), on_strand(right[minus], PLUS)
    twice = int((Intervals(left[plus], right[plus]).find(*ends) >= 0).sum())
    introns = int((plus | minus).sum()) - twice
    if not twice or twice < _TWICE_SHARE * introns:
        return left
    message = (
        f"{twice:,} of {counted(introns, 'intron')} are listed on both strands, as when an unstranded library is "
        "read as stranded. Their reads were added up, and strands taken from the genome or the annotation."
    )
    notify("both-strands", message, count=twice, level="warning")
    return on_strand(left, UNTOLD)


def infer_strands(
    left: IntArray,
    right: IntArray,
    *,
    introns: Intervals | None,
    motifs: Callable[[Intervals], TextArray] | None,
) -> IntArray:
    """Each junction's strand, where an UNTOLD one takes that of the first evidence that points one way.

    In order: the same intron stranded elsewhere in the data, its motif, the same intron in the annotation,
    and the annotated introns that share one of its ends.
    """
    strands = strand_of(left)
    if not (strands == UNTOLD).any():
        return strands

    def settle(fits: Callable[[IntArray, IntArray, int], BoolArray]) -> None:
        rows = np.flatnonzero(strands == UNTOLD)
        plus, minus = (fits(on_strand(left[rows], side), on_strand(right[rows], side), side) for side in (PLUS, MINUS))
        strands[rows] = np.select([plus & ~minus, minus & ~plus], [PLUS, MINUS], UNTOLD)

    stranded = Intervals(left[is_stranded(left)], right[is_stranded(left)])
    settle(lambda starts, ends, _: stranded.find(starts, ends) >= 0)
    if motifs and (strands == UNTOLD).any():
        untold = Intervals(left[strands == UNTOLD], right[strands == UNTOLD])
        forward = pd.Index(motifs(untold)[untold.numbers])
        settle(lambda _, __, side: forward.isin(CANONICAL if side == PLUS else list(map(opposite, CANONICAL))))
    if introns is not None:
        settle(lambda starts, ends, _: introns.find(starts, ends) >= 0)
        settle(lambda starts, ends, _: among(starts, introns.left) | among(ends, introns.right))
    return np.where(strands == UNTOLD, UNSTRANDED, strands)
