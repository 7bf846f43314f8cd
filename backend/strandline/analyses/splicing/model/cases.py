"""outrigger's eleven cases, which say why an event has a Psi in a sample or has none, and Psi's interval."""

from dataclasses import dataclass

import numpy as np

from strandline.contract.arrays import FloatArray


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
