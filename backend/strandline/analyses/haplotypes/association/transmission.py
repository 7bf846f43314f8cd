"""Compare what parents passed to their affected children with what they kept (Spielman et al. 1993).

Each parent is their own control, so neither ancestry nor anything else that a family shares can make a finding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from strandline.analyses.haplotypes.association.comparison import UNKNOWN_TERM, Joint, commonest, odds_ratios
from strandline.analyses.haplotypes.association.firth import firth
from strandline.analyses.haplotypes.association.regression import SEPARATED_ERROR, Regression
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.fit import Fit, Phasing
from strandline.analyses.haplotypes.model.trios import Transmissions, Trios, transmissions
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import BoolArray, IntArray
from strandline.stats.glm import fit_glm


@dataclass(frozen=True)
class Families:
    typings: Typings
    trios: IntArray
    """Shape (trios, 3): the rows of an affected child, its father and its mother."""
    haploid: BoolArray
    seed: int
    where: str = ""

    @property
    def sizes(self) -> dict[str, int]:
        return {"people": len(np.unique(self.trios)), "cases": len(self.trios), "trios": len(self.trios)}

    def at(self, loci: Sequence[int], *, search: bool = False) -> "CarriedByParents | None":
        """A trio counts only if all three were typed: which alleles a lone parent can be seen to pass on is biased."""
        part = self.typings.of_loci(loci)
        trios = Trios.of(part, self.trios, self.haploid)
        if (unusable := trios.errors.all(axis=1)).any():
            trios = Trios.of(part, trios.rows[~unusable], self.haploid)
        if not len(trios.rows):
            return None
        parents = np.unique(trios.rows[:, 1:])
        fit = estimate(trios.phased(part).of_rows(parents), seed=self.seed, search=search)
        pairs = Phasing(fit.haplotypes, fit.offsets, fit.pairs, fit.posteriors).spread(parents, len(part.weights))
        couples = np.unique(trios.rows[:, 1:], axis=0, return_inverse=True)[1]
        return CarriedByParents(fit, transmissions(part, trios, pairs), couples)


@dataclass(frozen=True)
class CarriedByParents:
    fit: Fit
    """Of the parents."""
    ways: Transmissions
    couples: IntArray
    """Each trio's pair of parents."""

    def scored(self, min_copies: float) -> IntArray:
        return commonest(2 * self.fit.people * self.fit.frequencies, min_copies)

    def each(self, terms: IntArray, *, effects: bool = False) -> pd.DataFrame:
        """The exact binomial test, for as many informative parents as the variance amounts to."""
        passed = _Passed(self, terms)
        weights = np.repeat(self.ways.posteriors, 2)
        counts = [weights @ (abs(passed.differences) + side * passed.differences) / 2 for side in (1, -1)]
        variances = passed.covariance.diagonal()
        testable = variances > 0.01
        parents = np.where(testable, variances / passed.inflation, np.nan)
        excess = np.clip((counts[0] - counts[1]) / passed.inflation, -parents, parents)
        larger = (parents + np.abs(excess)) / 2
        logs = np.full((len(parents), 3), np.nan)
        if effects and testable.any():
            trials, given = parents[testable, None], (parents + excess)[testable, None] / 2
            logs[testable] = firth(np.empty((1, 0)), np.ones(trials.shape), trials, given)
        return pd.DataFrame(
            {
                "frequency": np.bincount(terms[terms >= 0], self.fit.frequencies[terms >= 0], len(parents)),
                "transmitted": counts[0],
                "untransmitted": counts[1],
                **(odds_ratios(logs) if effects else {}),
                "score": excess / np.sqrt(parents),
                "p": np.minimum(2 * special.betainc(larger, parents - larger + 1, 0.5), 1),
            }
        )

    def together(self, terms: IntArray, *, permutations: int = 0) -> Joint:
        """Tosses of a coin have lighter tails than the normal distribution, so chi-square holds for rare terms too."""
        passed = _Passed(self, terms)
        if not passed.expected.shape[1]:
            return Joint()
        values, vectors = np.linalg.eigh(passed.covariance.toarray())
        if not (kept := values > max(0.01, 1e-5 * values[-1])).any():
            return Joint()
        along = passed.expected.sum(axis=0) @ vectors[:, kept]
        statistic = float((along**2 / values[kept]).sum() / passed.inflation)
        p = float(special.chdtrc(kept.sum(), statistic))
        return Joint(statistic, int(kept.sum()), p, "chi-square", p)

    def classes(self, terms: IntArray) -> Joint:
        return self.together(terms)

    def coefficients(self, terms: IntArray, names: Sequence[str]) -> pd.DataFrame:
        """Each parent is a match between two haplotypes, which the one that was passed on won."""
        passed, weights = _Passed(self, terms), np.repeat(self.ways.posteriors, 2)
        if not names:
            nothing = np.empty(0)
            return Regression.of(nothing, nothing, nothing > 0, nothing > 0, True).frame([], [])
        found = fit_glm(passed.differences.toarray(), np.ones((1, len(weights))), weights, family="binomial")
        variances = np.diag(found.covariance[0]) * passed.inflation
        separated = found.estimable[0] & ~(variances < SEPARATED_ERROR**2)
        usable = found.estimable[0] & ~separated
        return Regression.of(found.coefficients[0], variances, usable, separated, True).frame(
            names, ["haplotype"] * len(names)
        )


class _Passed:
    """For each way and parent, +1 for the term that was passed on and -1 for the one that was kept."""

    def __init__(self, carried: CarriedByParents, terms: IntArray) -> None:
        ways, self.couples = carried.ways, carried.couples
        own = terms[ways.haplotypes].reshape(-1, 2)
        rows, sides = np.nonzero((own >= 0) & (own != UNKNOWN_TERM).all(axis=1, keepdims=True))
        shape = len(own), int(terms.max(initial=-1)) + 1
        self.differences = sparse.csr_array((1.0 - 2 * sides, (rows, own[rows, sides])), shape)
        self.both = self.differences[0::2] + self.differences[1::2]
        self.posteriors = ways.posteriors
        places = (ways.trio, np.arange(len(ways.trio)))
        self.expected = sparse.csr_array((ways.posteriors, places), (len(self.couples), len(ways.trio))) @ self.both

    @cached_property
    def covariance(self) -> sparse.csr_array:
        """What known transmissions would tell, less what is lost where the genotypes leave them open (Louis 1982)."""
        known = self.differences.T @ sparse.diags_array(np.repeat(self.posteriors, 2)) @ self.differences
        lost = self.both.T @ sparse.diags_array(self.posteriors) @ self.both - self.expected.T @ self.expected
        return sparse.csr_array(known - lost)

    @cached_property
    def inflation(self) -> float:
        """Affected siblings share what is linked to the disease, even where no allele goes with it."""
        trios = len(self.couples)
        summed = sparse.csr_array((np.ones(trios), (self.couples, np.arange(trios)))) @ self.expected
        own = float((self.expected**2).sum())
        return max(float((summed**2).sum()) / own, 1.0) if own else 1.0
