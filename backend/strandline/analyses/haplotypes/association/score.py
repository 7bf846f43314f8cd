"""The score test of all haplotypes together against a trait when phase is uncertain (Schaid et al. 2002)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from strandline.analyses.haplotypes.association.comparison import Joint
from strandline.analyses.haplotypes.association.possible_pairs import Effect, PossiblePairs
from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import chunk_seeds, map_chunks, spans
from strandline.stats.glm import Family, fit_glm

_RANK_CUT = 1e-5
_BATCH_VALUES = 4_000_000


@dataclass(frozen=True)
class NullModel:
    """The trait explained by the covariates alone. Arrays have an entry for each person."""

    family: Family
    covariates: FloatArray
    means: FloatArray
    residuals: FloatArray
    """Divided by the dispersion."""
    variances: FloatArray
    """Of those."""
    deviance: float

    @classmethod
    def of(cls, y: FloatArray, covariates: FloatArray, *, binary: bool) -> "NullModel":
        family: Family = "binomial" if binary else "gaussian"
        fit = fit_glm(covariates, y[None], family=family)
        mean, dispersion = fit.mean[0], 1.0 if binary else fit.deviance[0] / fit.df[0]
        variances = mean * (1 - mean) if binary else np.full(len(y), 1 / dispersion)
        return cls(family, covariates, mean, (y - mean) / dispersion, variances, float(fit.deviance[0]))

    @cached_property
    def patterns(self) -> tuple[FloatArray, IntArray]:
        """The distinct rows of the covariates, and each person's number among them."""
        numbers, firsts = number_rows(np.array(self.covariates, order="C").view(np.int64))
        return self.covariates[firsts], numbers


def joint_score_test(
    possible: PossiblePairs, terms: IntArray, null: NullModel, *, effect: Effect, permutations: int = 0, seed: int = 0
) -> Joint:
    """`terms` numbers the haplotypes to test from 0, and is negative for the others.

    Gives the statistic and the permutation p-values. That of the largest |score| allows for having looked at each term.
    """
    count, people = int(terms.max(initial=-1)) + 1, len(null.residuals)
    if not count:
        return Joint()
    moments = _Moments(possible, terms, count, effect)
    statistics, ranks, scores = moments.tests(null, np.arange(people)[None])
    statistic, df, real = float(statistics[0]), int(ranks[0]), scores[0]
    if not df:
        return Joint()

    batches = spans(permutations, max(1, _BATCH_VALUES // max(count**2, people * null.covariates.shape[1])))
    seeds = chunk_seeds(seed, len(batches), 3)
    observed = np.concatenate([[statistic, np.nanmax(np.abs(real), initial=0)], np.abs(real)])

    def as_extreme(batch: int) -> IntArray:
        # A person's trait and covariates move together, against the genotypes.
        order = np.tile(np.arange(people), (batches[batch].stop - batches[batch].start, 1))
        shuffled, _, each = moments.tests(null, np.random.default_rng(seeds[batch]).permuted(order, axis=1))
        each = np.nan_to_num(np.abs(each))
        counts: IntArray = (np.column_stack([shuffled, each.max(axis=1), each]) >= observed - 1e-9).sum(axis=0)
        return counts

    exceeded = sum(map_chunks(as_extreme, range(len(batches)), stage="Permuting the trait" if batches else None))
    p = np.where(np.isnan(observed) | (permutations == 0), np.nan, (1 + exceeded) / (1 + permutations))
    return Joint(statistic, df, permutation_p=p[0], largest_score_p=p[1], each_permutation_p=p[2:])


class _Moments:
    """Each person's expected doses and their products, which no permutation changes."""

    def __init__(self, possible: PossiblePairs, terms: IntArray, count: int, effect: Effect) -> None:
        doses, averaging = possible.carried(terms, count, effect), possible.averaging(possible.posteriors)
        self.count = count
        self.mean = sparse.csr_array(averaging @ doses)
        self.products = averaging @ _row_products(doses)
        self.spread = self.products - _row_products(self.mean)

    def tests(self, null: NullModel, order: IntArray) -> tuple[FloatArray, IntArray, FloatArray]:
        """For each ordering of the people's traits: the global statistic, its rank, and each haplotype's score."""
        residuals, variances = null.residuals[order], null.variances[order]
        u = residuals @ self.mean
        v = (variances @ self.products - residuals**2 @ self.spread).reshape(len(order), self.count, self.count)
        weighted = null.covariates * null.variances[:, None]
        b = np.stack([column[order] @ self.mean for column in weighted.T], axis=2)
        unadjusted = np.diagonal(v, axis1=1, axis2=2).max(axis=1, keepdims=True)
        v = v - b @ np.linalg.pinv(null.covariates.T @ weighted, hermitian=True) @ b.transpose(0, 2, 1)
        values, vectors = np.linalg.eigh(v)
        rounding = 1e-10 * np.abs(unadjusted)
        kept = values > np.maximum(_RANK_CUT * values[:, -1:], rounding)
        along = np.einsum("bh,bhk->bk", u, vectors)
        own = np.diagonal(v, axis1=1, axis2=2)
        statistics = (along**2 / np.where(kept, values, np.inf)).sum(axis=1)
        return (
            statistics,
            kept.sum(axis=1),
            u / np.sqrt(np.where(own > np.maximum(rounding, 1e-7 * own.max()), own, np.nan)),
        )


def _row_products(matrix: sparse.csr_array) -> sparse.csr_array:
    """Each row's outer product with itself, flattened."""
    sizes = np.diff(matrix.indptr)
    row = np.repeat(np.arange(len(sizes)), sizes**2)
    ends = np.cumsum(np.append(0, sizes**2))
    left, right = (matrix.indptr[row] + at for at in np.divmod(np.arange(len(row)) - ends[row], sizes[row]))
    width = matrix.shape[1]
    columns = matrix.indices[left].astype(np.int64) * width + matrix.indices[right]
    return sparse.csr_array((matrix.data[left] * matrix.data[right], columns, ends), (len(sizes), width**2))
