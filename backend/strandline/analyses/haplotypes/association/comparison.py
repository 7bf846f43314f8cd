"""What the tests of alleles, residues and haplotypes need from a study, whichever way it compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.model.fit import Fit
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import FloatArray, IntArray
from strandline.stats.adjust import q_values

NO_TERM, UNKNOWN_TERM = -1, -2
"""Among the terms of haplotypes: one that is only compared with, and one whose carriers cannot be tested."""
MOST_SCORED = 200


@dataclass(frozen=True)
class Joint:
    """A test of several terms together."""

    statistic: float = np.nan
    df: int = 0
    p: float = np.nan
    test: str = "none"
    large_sample_p: float = np.nan
    permutation_p: float = np.nan
    largest_score_p: float = np.nan
    each_permutation_p: FloatArray | float = np.nan


class Carried(Protocol):
    """Who carries which haplotypes of some loci. `terms` gives each haplotype of the fit a number from 0, or none."""

    @property
    def fit(self) -> Fit: ...

    def scored(self, min_copies: float) -> IntArray:
        """A term for each haplotype that is common enough; they come first."""

    def each(self, terms: IntArray, *, effects: bool = False) -> pd.DataFrame:
        """A row for each term against all else: its counts, `score` and `p`, and perhaps its effect."""

    def together(self, terms: IntArray, *, permutations: int = 0) -> Joint: ...

    def classes(self, terms: IntArray) -> Joint:
        """The test of terms into which all haplotypes fall, such as the residues at one position."""

    def coefficients(self, terms: IntArray, names: Sequence[str]) -> pd.DataFrame:
        """The joint effects of the terms, which have these names, against the haplotypes without one."""


class Comparison(Protocol):
    @property
    def typings(self) -> Typings: ...

    @property
    def where(self) -> str:
        """Names the population in messages."""

    @property
    def sizes(self) -> dict[str, int]:
        """Its people, and its cases or trios."""

    def at(self, loci: Sequence[int], *, search: bool = False) -> Carried | None:
        """None if too few were typed at these loci."""


def commonest(doses: FloatArray, min_copies: float) -> IntArray:
    """Terms for the first haplotypes, whose expected `doses` in the whole sample descend."""
    numbers = np.arange(len(doses))
    return np.where(numbers < min(int((doses >= min_copies - 1e-6).sum()), MOST_SCORED), numbers, NO_TERM)


def simes(p: FloatArray) -> float:
    """One p for "any of these is real", which holds under positive dependence (Simes 1986); NaN without a test."""
    return float(np.nanmin(q_values(p))) if (~np.isnan(p)).any() else np.nan


def odds_ratios(logs: FloatArray) -> dict[str, FloatArray]:
    """The columns for log odds ratios and their intervals, of shape (terms, 3)."""
    return dict(zip(("odds_ratio", "lower", "upper"), np.exp(logs.clip(-700, 700)).T, strict=True))
