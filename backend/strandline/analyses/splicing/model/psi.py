"""Psi and its case for each event and sample, a block of events at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from strandline.analyses.splicing.model.events import Events
from strandline.analyses.splicing.model.matrix import JunctionMatrix
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.parallel import map_chunks, spans

BLOCK_VALUES = 250_000

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Rules:
    min_reads: int = 10
    method: str = "mean"
    uneven: float = 10


@dataclass(frozen=True)
class Measures:
    """Shape (events, samples), for the events `rows`."""

    rows: slice
    counts: IntArray
    """Shape (events, 6, samples), for the junctions of `Events.junctions`."""
    psi: FloatArray
    reads: FloatArray
    """Psi's denominator: the two isoforms' counts, added."""
    case: IntArray


def block_events(samples: int) -> int:
    return max(1, BLOCK_VALUES // samples)


def measure(counts: IntArray, has_exon: BoolArray, rules: Rules, rows: slice = slice(None)) -> Measures:
    shape = len(counts), counts.shape[2]
    psi, reads, case = np.empty(shape), np.empty(shape), np.empty(shape, np.uint8)
    counts, has_exon = np.require(counts, np.int32, ["C", "W"]), np.require(has_exon, np.bool_, ["C", "W"])
    _measure(counts, has_exon, rules.min_reads, rules.method == "min", float(rules.uneven), psi, reads, case)
    return Measures(rows, counts, psi, reads, case)


def measure_blocks(
    matrix: JunctionMatrix, events: Events, rules: Rules, use: Callable[[Measures], Answer], stage: str
) -> Iterator[Answer]:
    """`use` of each block, of which there is at least one. Measuring again is cheaper than keeping all values."""
    junctions, has_exon = matrix.junctions.find(*events.junctions()), events.has_exon

    def block(rows: slice) -> Answer:
        return use(measure(matrix.dense(junctions[rows]), has_exon[rows], rules, rows))

    return map_chunks(block, spans(len(events), block_events(len(matrix.samples))) or [slice(0, 0)], stage=stage)


@kernel
def _measure(
    counts: IntArray,
    has_exon: BoolArray,
    enough: int,
    use_min: bool,
    uneven: float,
    psi: FloatArray,
    reads: FloatArray,
    cases: IntArray,
) -> None:
    for event in range(counts.shape[0]):
        two1, two2 = has_exon[event, 0], has_exon[event, 1]
        for sample in range(counts.shape[2]):
            count = counts[event, :, sample]
            low1, high1 = min(count[0], count[1]), max(count[0], count[1])
            low2, high2 = min(count[2], count[3]), max(count[2], count[3])
            total = low1 + two1 * high1 + low2 + two2 * high2
            thin = total < (2 + two1 + two2) * enough
            # The first rule that fits decides. The numbers are places in `cases.CASES`.
            if max(count[4], count[5]) >= enough:
                case, measured = 0, False
            elif total == 0:
                case, measured = 1, False
            elif max(high1, high2) < enough:
                case, measured = 2, False
            elif max(low1, low2) < enough and min(high1, high2) < enough:
                case, measured = 3, False
            elif high1 + 1 > uneven * (low1 + 1) or high2 + 1 > uneven * (low2 + 1):
                case, measured = 4, False
            elif low1 >= enough and high2 == 0:
                case, measured = 5, True
            elif low2 >= enough and high1 == 0:
                case, measured = 6, True
            elif min(low1, low2) >= enough:
                case, measured = 7, True
            else:
                case, measured = (8 if low1 >= enough else 10 if low2 >= enough else 12) + thin, not thin
            isoform1 = low1 if use_min else (low1 + high1) / 2
            isoform2 = low2 if use_min else (low2 + high2) / 2
            cases[event, sample] = case
            reads[event, sample] = isoform1 + isoform2
            psi[event, sample] = isoform2 / (isoform1 + isoform2) if measured else np.nan
