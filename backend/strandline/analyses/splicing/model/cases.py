"""outrigger's eleven cases, which say why an event has a Psi in a sample or has none, and Psi's interval."""

from dataclasses import dataclass

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel


@dataclass(frozen=True)
class Case:
    name: str
    measured: bool
    meaning: str
    note: str
    """outrigger's own words, which scripts filter on."""


_ISOFORM1 = "Isoform1 with sufficient reads but Isoform2 has 1+ junctions with insufficient reads"
_ISOFORM2 = "Isoform1 has 1+ junction with insufficient reads but Isoform2 with sufficient reads"
_MIXED = "Isoform1 and Isoform2 each have both sufficient and insufficient junctions"
_ENOUGH, _TOO_FEW = ": There are sufficient junction reads", ": There are insufficient junction reads"

# Results store places in this list, so its order is fixed.
CASES = (
    Case("1", False, "exons not exclusive", ">= {m} reads on junctions that are incompatible with the annotation"),
    Case("2", False, "no reads", "Zero observed reads"),
    Case("3", False, "too few reads on every junction", "All junctions with insufficient reads"),
    Case("4", False, "enough reads on one junction only", "Only one junction with sufficient reads"),
    Case("5", False, "uneven coverage", "Unequal read coverage (one side has at least {u}x more reads)"),
    Case("6", True, "only isoform 1", "Exclusion"),
    Case("7", True, "only isoform 2", "Inclusion"),
    Case("8", True, "enough reads on every junction", "Sufficient reads on all junctions"),
    Case("9a", True, "isoform 2 thin", _ISOFORM1 + _ENOUGH),
    Case("9b", False, "isoform 2 thin, low total", _ISOFORM1 + _TOO_FEW),
    Case("10a", True, "isoform 1 thin", _ISOFORM2 + _ENOUGH),
    Case("10b", False, "isoform 1 thin, low total", _ISOFORM2 + _TOO_FEW),
    Case("11a", True, "both isoforms thin", _MIXED + _ENOUGH),
    Case("11b", False, "both isoforms thin, low total", _MIXED + _TOO_FEW),
)
CASE_NAMES = np.array([case.name for case in CASES], object)
NO_READS = 1
_MEASURED = np.array([case.measured for case in CASES])


def cases_of(counts: IntArray, two_junctions: BoolArray, min_reads: int, uneven: float) -> tuple[IntArray, BoolArray]:
    """Each row's place in `CASES`, and whether that case has a Psi.

    `counts` has shape (rows, 6), for the junctions of `Events.junctions`. `two_junctions` has shape (rows, 2), and says
    of each isoform whether its two counts are of different junctions.
    """
    cases = np.empty(len(counts), np.uint8)
    counts, two_junctions = np.require(counts, np.int32, ["C", "W"]), np.require(two_junctions, np.bool_, ["C", "W"])
    _decide(counts, two_junctions, min_reads, float(uneven), cases)
    return cases, _MEASURED[cases]


@kernel
def _decide(counts: IntArray, two_junctions: BoolArray, enough: int, uneven: float, cases: IntArray) -> None:
    for row in range(len(counts)):
        two1, two2 = two_junctions[row, 0], two_junctions[row, 1]
        low1, high1 = min(counts[row, 0], counts[row, 1]), max(counts[row, 0], counts[row, 1])
        low2, high2 = min(counts[row, 2], counts[row, 3]), max(counts[row, 2], counts[row, 3])
        total = low1 + two1 * high1 + low2 + two2 * high2
        # The first rule that fits decides.
        if max(counts[row, 4], counts[row, 5]) >= enough:
            cases[row] = 0
        elif total == 0:
            cases[row] = NO_READS
        elif max(high1, high2) < enough:
            cases[row] = 2
        elif max(low1, low2) < enough and min(high1, high2) < enough:
            cases[row] = 3
        elif high1 + 1 > uneven * (low1 + 1) or high2 + 1 > uneven * (low2 + 1):
            cases[row] = 4
        elif low1 >= enough and high2 == 0:
            cases[row] = 5
        elif low2 >= enough and high1 == 0:
            cases[row] = 6
        elif min(low1, low2) >= enough:
            cases[row] = 7
        else:
            thin = total < (2 + two1 + two2) * enough
            cases[row] = (8 if low1 >= enough else 10 if low2 >= enough else 12) + thin


def case_notes(min_reads: int, uneven: float) -> list[str]:
    return [f"Case {case.name}: {case.note.format(m=min_reads, u=f'{uneven:g}')}" for case in CASES]


def credible_interval(isoform1: FloatArray, isoform2: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The central 95% of Jeffreys' posterior for Psi, from each isoform's mean junction count.

    The mean and not the sum, because one read can cross both junctions of an exon.
    """
    from scipy.special import betaincinv

    distinct, rows = np.unique(isoform1 + 1j * isoform2, return_inverse=True)
    lower, upper = (betaincinv(distinct.imag + 0.5, distinct.real + 0.5, share)[rows] for share in (0.025, 0.975))
    return np.where(isoform2 == 0, 0.0, lower), np.where(isoform1 == 0, 1.0, upper)
