"""Strands for the junctions that BAM and BED files leave open."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from strandline.analyses.splicing.model.sites import Intervals, among, is_stranded, on_strand, strand_of
from strandline.analyses.splicing.reading.junctions import MINUS, PLUS, UNSTRANDED, UNTOLD
from strandline.analyses.splicing.reading.motifs import CANONICAL, opposite
from strandline.contract.arrays import BoolArray, IntArray, TextArray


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
