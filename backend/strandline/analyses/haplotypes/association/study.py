"""One population's tests and regression, as rows of the result's tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.haplotypes.association.glm import Effect, PossiblePairs, independent_columns, standardised
from strandline.analyses.haplotypes.association.regression import regress
from strandline.analyses.haplotypes.association.score import NullModel, score_tests
from strandline.analyses.haplotypes.model.estimate import estimate
from strandline.analyses.haplotypes.model.fit import Fit
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.presenting import haplotype_names
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks
from strandline.stats.adjust import q_values

MOST_SCORED = 200
MOST_TERMS = 100
RARE = "rare haplotypes"


@dataclass(frozen=True)
class Plan:
    effect: Effect
    min_copies: float
    min_frequency: float
    permutations: int
    window: int
    seed: int


@dataclass(frozen=True)
class Subjects:
    """People with a trait and something typed. Person i has the typings of row ``rows[i]``."""

    typings: Typings
    rows: IntArray
    y: FloatArray
    covariates: FloatArray
    covariate_names: list[str]
    binary: bool
    where: str
    """Names the population in messages."""


@dataclass(frozen=True)
class Study:
    overall: pd.DataFrame
    scores: pd.DataFrame
    coefficients: pd.DataFrame
    windows: pd.DataFrame


def study(subjects: Subjects, plan: Plan) -> Study:
    _check(subjects)
    fit = estimate(subjects.typings, seed=plan.seed)
    names = haplotype_names(subjects.typings.loci, fit.haplotypes)
    possible = PossiblePairs.of(fit, subjects.rows)
    terms = _scored(fit, plan)
    tests = score_tests(
        possible, terms, _null(subjects), effect=plan.effect, permutations=plan.permutations, seed=plan.seed
    )
    if not tests.df:
        notify(
            "nothing-to-test",
            f"The whole haplotypes cannot be tested{subjects.where}: everybody has the same ones, or none has "
            f"{plan.min_copies:g} copies. Choose other or fewer loci.",
            level="warning",
        )
    if terms.max() + 1 == MOST_SCORED:
        notify("many-haplotypes", f"Only the {MOST_SCORED} commonest haplotypes were scored{subjects.where}.")
    scores = {
        "haplotype": names[terms >= 0],
        "frequency": fit.frequencies[terms >= 0],
        "score": tests.scores,
        "p": tests.score_p,
        "q": q_values(tests.score_p),
        "permutation_p": tests.permutation_score_p,
    }
    overall = {
        "people": len(subjects.y),
        **({"cases": int(subjects.y.sum())} if subjects.binary else {}),
        "statistic": tests.statistic,
        "df": tests.df,
        "p": tests.p,
        "permutation_p": tests.permutation_p,
        "largest_score_p": tests.permutation_largest_p,
    }
    coefficients = _coefficients(subjects, fit, possible, list(names), plan)
    return Study(pd.DataFrame([overall]), pd.DataFrame(scores), coefficients, _windows(subjects, plan))


def _check(subjects: Subjects) -> None:
    scaled, _ = standardised(subjects.covariates)
    if len(subjects.y) < scaled.shape[1] + 3 or np.ptp(subjects.y) == 0:
        message = f"The trait is the same in everybody{subjects.where}, or known in too few people."
        raise InputError(
            message, code="constant-trait", field="trait", hint="Pool the populations, or choose another trait."
        )
    if not (kept := independent_columns(scaled, np.ones(len(scaled)))).all():
        message = (
            f"{listing(np.array(subjects.covariate_names)[~kept])} follows from the other covariates{subjects.where}."
        )
        raise InputError(message, code="bad-covariate", field="covariates", hint="Leave one of them out.")
    with np.errstate(divide="ignore", invalid="ignore"):
        null = _null(subjects)
    explained = null.variances.sum() < 1e-3 if subjects.binary else not null.variances[0] * subjects.y.var() < 1e12
    if explained:
        message = f"The covariates predict the trait perfectly{subjects.where}, so no haplotype can add anything."
        raise InputError(
            message, code="perfect-separation", field="covariates", hint="Leave out the one that is the trait."
        )


def _null(subjects: Subjects, people: IntArray | slice = slice(None)) -> NullModel:
    return NullModel.of(subjects.y[people], standardised(subjects.covariates[people])[0], binary=subjects.binary)


def _scored(fit: Fit, plan: Plan) -> IntArray:
    """Each haplotype's number among those common enough to score, which come first; else -1."""
    dose = fit.frequencies**2 if plan.effect == "recessive" else 2 * fit.frequencies
    common = min(int((dose * fit.people >= plan.min_copies - 1e-6).sum()), MOST_SCORED)
    numbers = np.arange(len(fit.frequencies))
    return np.where(numbers < common, numbers, -1)


def _coefficients(subjects: Subjects, fit: Fit, possible: PossiblePairs, names: list[str], plan: Plan) -> pd.DataFrame:
    room = (len(subjects.y) - len(subjects.covariate_names)) // 3
    common = int(np.clip((fit.frequencies >= plan.min_frequency).sum(), 1, max(1, min(MOST_TERMS, room))))
    rare_share = fit.frequencies[common:].sum()
    pooled = 2 * fit.people * rare_share >= 0.5
    terms = np.minimum(np.arange(len(names)), common) - 1
    if not pooled:
        terms[common:] = -1
    found = regress(
        possible, fit.frequencies, terms, subjects.y, subjects.covariates, binary=subjects.binary, effect=plan.effect
    )
    covariates = len(subjects.covariate_names)
    frame = pd.DataFrame(
        {
            "term": [*subjects.covariate_names, *names[1:common], *[RARE] * int(pooled)],
            "kind": ["intercept", *["covariate"] * (covariates - 1), *["haplotype"] * (common - 1 + int(pooled))],
            "frequency": [*[np.nan] * covariates, *fit.frequencies[1:common], *[rare_share] * int(pooled)],
            "estimate": found.estimates,
            "standard_error": found.standard_errors,
            "lower": found.lower,
            "upper": found.upper,
            "p": found.p,
            "status": np.select([found.separated, found.aliased], ["undefined: separation", "undefined"], "estimated"),
        }
    )
    if found.separated.any():
        notify(
            "perfect-separation",
            f"{listing(frame.term[found.separated])} separates cases from controls perfectly{subjects.where}, so its "
            "effect has no finite estimate. The score tests still hold.",
            count=int(found.separated.sum()),
            level="warning",
        )
    if not found.converged:
        notify("not-converged", f"The regression{subjects.where} was still changing when it stopped.", level="warning")
    frame.loc[len(frame)] = pd.Series(
        {"term": names[0], "kind": "baseline", "frequency": fit.frequencies[0], "status": "baseline"}
    )
    if subjects.binary:
        frame.insert(4, "odds_ratio", np.exp(frame.estimate.where(frame.kind != "intercept").clip(upper=700)))
    return frame


def _windows(subjects: Subjects, plan: Plan) -> pd.DataFrame:
    loci = subjects.typings.loci
    starts = range(len(loci) - plan.window + 1 if 0 < plan.window < len(loci) else 0)

    def test(start: int) -> tuple[str, str, float, int, float]:
        part = subjects.typings.of_loci(range(start, start + plan.window))
        ends = part.loci[0].name, part.loci[-1].name
        people = np.flatnonzero(part.typed[subjects.rows].any(axis=1))
        if len(people) < subjects.covariates.shape[1] + 3 or np.ptp(subjects.y[people]) == 0:
            return *ends, np.nan, 0, np.nan
        fit = estimate(part, seed=plan.seed, search=False)
        possible = PossiblePairs.of(fit, subjects.rows[people])
        tests = score_tests(possible, _scored(fit, plan), _null(subjects, people), effect=plan.effect)
        return *ends, tests.statistic, tests.df, tests.p

    kinds = {"first_locus": object, "last_locus": object, "statistic": float, "df": int, "p": float}
    frame = pd.DataFrame(map_chunks(test, starts, stage="Testing windows"), columns=list(kinds)).astype(kinds)
    return frame.assign(q=q_values(frame.p.to_numpy()))
