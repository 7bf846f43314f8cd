"""Compare people with each other: cases with controls, or by a measurement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from strandline.analyses.haplotypes.association.comparison import (
    UNKNOWN_TERM,
    Joint,
    commonest,
    odds_ratios,
    simes,
)
from strandline.analyses.haplotypes.association.firth import firth
from strandline.analyses.haplotypes.association.possible_pairs import Effect, PossiblePairs
from strandline.analyses.haplotypes.association.regression import regress
from strandline.analyses.haplotypes.association.score import NullModel, joint_score_test
from strandline.analyses.haplotypes.association.single_terms import TermScores, family_inflation
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.fit import Fit
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import collect_notices, notify
from strandline.contract.parallel import spans
from strandline.stats.design import DesignMatrix, design_matrix
from strandline.stats.glm import fit_glm, independent_columns

_FAMILY_LOCI, _FAMILY_ALLELES = 30, 40
_DOSE_STEPS = 50
_BATCH_VALUES = 1_000_000


@dataclass(frozen=True)
class People:
    """People with the trait and something typed. Person i has the typings of row ``rows[i]``."""

    typings: Typings
    rows: IntArray
    y: FloatArray
    binary: bool
    covariates: pd.DataFrame
    haploid: BoolArray
    """A man's one X counts as two doses, as a woman's two count together."""
    families: IntArray | None
    effect: Effect
    seed: int
    where: str = ""
    fits: dict[int, Fit] = field(default_factory=dict)
    """Those of single loci, which no choice of covariates changes."""

    @property
    def sizes(self) -> dict[str, int]:
        return {"people": len(self.y), **({"cases": int(self.y.sum())} if self.binary else {})}

    @cached_property
    def design(self) -> DesignMatrix:
        return design_matrix(None, self.covariates, where=self.where)

    @cached_property
    def null(self) -> NullModel:
        return NullModel.of(self.y, self.design.x, binary=self.binary)

    def check(self) -> None:
        if len(self.y) < 4 or np.ptp(self.y) == 0 or len(self.y) < self.design.x.shape[1] + 3:
            message = f"The trait is the same in everybody{self.where}, or known in too few people."
            hint = "Pool the populations, or choose another trait."
            raise InputError(message, code="constant-trait", field="trait", hint=hint)
        with np.errstate(divide="ignore", invalid="ignore"):
            variances = self.null.variances
        if variances.sum() < 1e-3 if self.binary else not variances[0] * self.y.var() < 1e12:
            message = f"The covariates predict the trait perfectly{self.where}, so no haplotype can add anything."
            hint = "Leave out the one that is the trait."
            raise InputError(message, code="perfect-separation", field="covariates", hint=hint)

    def given(self, columns: Mapping[str, FloatArray]) -> "People":
        """Also adjusted for these, as far as they add anything. Somebody with NaN in one is left out."""
        added = pd.DataFrame(columns)
        kept = np.flatnonzero(added.notna().all(axis=1))
        fewer = self
        if len(kept) < len(self.y):
            fewer = replace(
                self,
                rows=self.rows[kept],
                y=self.y[kept],
                covariates=self.covariates.iloc[kept].reset_index(drop=True),
                haploid=self.haploid[kept],
                families=None if self.families is None else self.families[kept],
            )
        added = added.iloc[kept].reset_index(drop=True)
        with collect_notices():  # They were given for the first design.
            x = np.hstack([fewer.design.x, added.to_numpy(np.float64)])
        new = independent_columns(x, np.ones(len(x)))[-len(columns) :]
        return replace(fewer, covariates=pd.concat([fewer.covariates, added.loc[:, new]], axis=1))

    @cached_property
    def inflation(self) -> float:
        """By what factor relatives inflate the variance of a score: about the same for every allele, so pooled."""
        if self.families is None:
            return 1.0
        loci = np.unique(np.linspace(0, len(self.typings.loci) - 1, _FAMILY_LOCI).astype(int))
        parts = []
        for carried in filter(None, (self.at([locus]) for locus in loci.tolist())):
            numbers = np.arange(len(carried.fit.frequencies))
            parts.append(carried.scores(np.where(numbers < _FAMILY_ALLELES, numbers, -1)))
        return family_inflation(parts)

    def at(self, loci: Sequence[int], *, search: bool = False) -> "CarriedByPeople | None":
        whole = list(loci) == list(range(len(self.typings.loci)))
        part = self.typings if whole else self.typings.of_loci(loci)
        if not self.suffice(who := np.flatnonzero(np.asarray(part.typed.any(axis=1))[self.rows])):
            return None
        fit = self.fits.get(loci[0]) if len(loci) == 1 else None
        fit = fit or estimate(part, seed=self.seed, search=search)
        if len(loci) == 1:
            self.fits[loci[0]] = fit
        return CarriedByPeople(self, fit, who)

    def suffice(self, who: IntArray) -> bool:
        return len(who) >= self.design.x.shape[1] + 3 and bool(np.ptp(self.y[who]) > 0)


@dataclass(frozen=True)
class CarriedByPeople:
    people: People
    fit: Fit
    who: IntArray
    """Those of the people who were typed at these loci."""

    @cached_property
    def possible(self) -> PossiblePairs:
        return PossiblePairs.of(self.fit, self.people.rows[self.who])

    @cached_property
    def null(self) -> NullModel:
        people = self.people
        if len(self.who) == len(people.y):
            return people.null
        x = people.design.x[self.who]
        return NullModel.of(people.y[self.who], x[:, independent_columns(x, np.ones(len(x)))], binary=people.binary)

    def doses(self, terms: IntArray, effect: Effect) -> sparse.csr_array:
        """Shape (who, terms): each person's expected dose."""
        carried = self.possible.carried(terms, int(terms.max(initial=-1)) + 1, effect)
        return sparse.csr_array(self.possible.averaging(self.possible.posteriors) @ carried)

    def scores(self, terms: IntArray, effect: Effect | None = None) -> TermScores:
        families = self.people.families
        return TermScores(
            self.possible,
            terms,
            effect or self.people.effect,
            self.null,
            None if families is None else families[self.who],
        )

    def scored(self, min_copies: float) -> IntArray:
        frequencies = self.fit.frequencies
        return commonest(
            self.fit.people * (frequencies**2 if self.people.effect == "recessive" else 2 * frequencies), min_copies
        )

    def _known(self, terms: IntArray) -> "CarriedByPeople | None":
        """Without the people who may have a haplotype whose term is unknown."""
        if not (terms == UNKNOWN_TERM).any():
            return self
        who = self.who[self.doses(np.where(terms == UNKNOWN_TERM, 0, -1), "dominant").toarray()[:, 0] < 0.05]
        return replace(self, who=who) if self.people.suffice(who) else None

    def each(self, terms: IntArray, *, effects: bool = False) -> pd.DataFrame:
        if (known := self._known(terms)) is None:
            return pd.DataFrame()
        scores = known.scores(terms)
        z, p = scores.tests(self.people.inflation)
        found = known._effects(scores, ~np.isnan(p)) if effects else {}
        return pd.DataFrame({**known._counts(terms), **found, "score": z, "p": p})

    def _counts(self, terms: IntArray) -> dict[str, FloatArray]:
        y, share = self.people.y[self.who], np.where(self.people.haploid[self.who], 0.5, 1.0)
        copies, carriers = self.doses(terms, "additive"), self.doses(terms, "dominant")
        groups = {"_cases": y, "_controls": 1 - y} if self.people.binary else {"": np.ones(len(y))}
        return {
            "frequency": share @ copies / (2 * share.sum()),
            **{f"copies{name}": (members * share) @ copies for name, members in groups.items()},
            **{f"carriers{name}": members @ carriers for name, members in groups.items()},
            **{
                f"frequency{name}": (members * share) @ copies / (2 * members @ share)
                for name, members in groups.items()
            },
        }

    def _effects(self, scores: TermScores, testable: BoolArray) -> dict[str, FloatArray]:
        inflation, found = self.people.inflation, np.full((len(testable), 3), np.nan)
        if not self.people.binary:
            found[testable] = scores.least_squares(inflation)[testable]
            return dict(zip(("estimate", "lower", "upper"), found.T, strict=True))
        y, terms = self.people.y[self.who], np.flatnonzero(testable)
        for batch in spans(len(terms), max(1, _BATCH_VALUES // len(y))):
            doses = scores.mean[:, terms[batch]].T.toarray()
            found[terms[batch]] = firth(*_by_kind(self.null, doses, y), inflation=inflation)
        return odds_ratios(found)

    def together(self, terms: IntArray, *, permutations: int = 0) -> Joint:
        """The chi-square distribution fails where few carry a term, and shuffling people fails among relatives."""
        people, scores = self.people, self.scores(terms)
        shuffles = permutations if people.families is None else 0
        test = joint_score_test(
            self.possible, terms, self.null, effect=people.effect, permutations=shuffles, seed=people.seed
        )
        if not test.df:
            return test
        statistic = test.statistic / people.inflation
        p = float(special.chdtrc(test.df, statistic))
        test = replace(test, statistic=statistic, large_sample_p=p)
        if not scores.are_sparse(people.inflation):
            return replace(test, p=p, test="chi-square")
        if shuffles:
            return replace(test, p=test.permutation_p, test=f"{shuffles:,} permutations")
        return replace(test, p=simes(scores.tests(people.inflation)[1]), test="Simes")

    def classes(self, terms: IntArray) -> Joint:
        """The likelihood ratio of an effect for each class. Where some are rare, p is at least their scores'."""
        if (known := self._known(terms)) is None:
            return Joint()
        scores, null, inflation = known.scores(terms, "additive"), known.null, self.people.inflation
        x, y = np.hstack([null.covariates, scores.mean.toarray()]), self.people.y[known.who]
        full = fit_glm(x, y[None], family=null.family)
        if not (df := int(full.estimable[0].sum()) - null.covariates.shape[1]) or not full.df[0]:
            return Joint()
        gain = max(null.deviance - float(full.deviance[0]), 0) / inflation
        if self.people.binary:
            statistic, p = gain, special.chdtrc(df, gain)
        else:
            ratio = gain / max(float(full.deviance[0]), 1e-300)
            statistic, p = len(y) * np.log1p(ratio), special.fdtrc(df, full.df[0], ratio * full.df[0] / df)
        if scores.are_sparse(inflation) and (safe := simes(scores.tests(inflation)[1])) > p:
            return Joint(statistic, df, safe, "Simes")
        return Joint(statistic, df, float(p), "likelihood ratio")

    def coefficients(self, terms: IntArray, names: Sequence[str]) -> pd.DataFrame:
        people, design = self.people, self.people.design
        found = regress(
            self.possible,
            self.fit.frequencies,
            terms,
            people.y,
            design,
            binary=people.binary,
            effect=people.effect,
            inflation=people.inflation,
        )
        kinds = ["intercept", *["covariate"] * (len(design.names) - 1), *["haplotype"] * len(names)]
        frame = found.frame([*design.names, *names], kinds)
        if found.separated.any():
            notify(
                "perfect-separation",
                f"{listing(frame.term[found.separated])} separates cases from controls perfectly{people.where}, so its "
                "effect in the regression has no finite estimate. The tables of alleles and scores give one.",
                count=int(found.separated.sum()),
                level="warning",
            )
        if not found.converged:
            message = f"The regression{people.where} was still changing when it stopped."
            notify("not-converged", message, level="warning")
        return frame


def _by_kind(
    null: NullModel, doses: FloatArray, y: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The arguments of `firth`, with people of equal covariates and dose as one kind if that leaves fewer."""
    patterns, pattern = null.patterns
    steps = np.rint(doses * _DOSE_STEPS).astype(np.int64)
    levels = np.flatnonzero(np.bincount(steps.ravel()))
    if (kinds := len(patterns) * len(levels)) >= len(y) or not np.ptp(steps, axis=1).all():
        return null.covariates, doses, np.ones(doses.shape), np.broadcast_to(y, doses.shape)
    cells = (np.searchsorted(levels, steps) + len(levels) * pattern + kinds * np.arange(len(doses))[:, None]).ravel()
    trials, cases = (
        np.bincount(cells, np.tile(weights, len(doses)), kinds * len(doses)).reshape(-1, kinds).astype(np.float64)
        for weights in (np.ones(len(y)), y)
    )
    kind_doses = np.broadcast_to(np.tile(levels / _DOSE_STEPS, len(patterns)), trials.shape)
    return np.repeat(patterns, len(levels), axis=0), kind_doses, trials, cases
