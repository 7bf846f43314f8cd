"""Standard errors and 95% intervals of haplotype frequencies."""

from typing import Any

import numpy as np
from scipy import sparse

from strandline.analyses.haplotypes.model.bootstrap import bootstrap
from strandline.analyses.haplotypes.model.fit import Fit, Uncertainty
from strandline.analyses.haplotypes.model.numbering import totals
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import spans

_Z = 1.959964
_DENSE = 1500
"""The most haplotypes whose information matrix is inverted whole."""
_NEIGHBOURS = 24
_BLURRED = 1.4
"""Typings hide much if they inflate variances by this factor for a quarter of all chromosomes."""


def uncertainty(fit: Fit, seed: int = 1) -> Uncertainty:
    """From the observed information; but by bootstrap if the typings hide much and the fit is small enough.

    Both take the maximum for the truth, at which rare haplotypes have been absorbed by common ones. So where the fit
    has `counted` copies, each interval also takes in the one around those.
    """
    inflation = _inflation(fit)
    blurred = fit.frequencies[~(inflation < _BLURRED)].sum()
    copies = 2 * fit.people
    if fit.alternatives and blurred > 0.25:
        found = bootstrap(fit, fit.alternatives, seed)
    else:
        found = _from_information(fit.frequencies, inflation, copies)
    if fit.counted is None:
        return found
    mean, variance = fit.counted
    sampled, discounted = (
        _from_information(counted.clip(0, copies) / copies, 1 + variance / np.maximum(mean, 1e-9), copies)
        # Where most haplotypes are seen once, the ones that are seen were lucky, by nearly a copy (Good 1953).
        for counted in (mean, mean - mean[mean < 1.5].sum() / np.minimum(mean, 1).sum())
    )
    return Uncertainty(
        np.maximum(found.standard_errors, sampled.standard_errors),
        np.minimum(found.lower, discounted.lower),
        np.maximum(found.upper, sampled.upper),
        found.method,
    )


def _from_information(frequencies: FloatArray, inflation: FloatArray, copies: float) -> Uncertainty:
    """Standard errors (Louis 1982), with Wilson intervals at each haplotype's effective sample size."""
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.sqrt(frequencies * np.maximum(inflation - frequencies, 0) / copies)
        effective = np.where(errors > 0, frequencies * (1 - frequencies) / errors**2, copies)
        pull = _Z**2 / np.where(np.isnan(errors), np.nan, effective)
        centre = (frequencies + pull / 2) / (1 + pull)
        half = np.sqrt(pull * frequencies * (1 - frequencies) + pull**2 / 4) / (1 + pull)
    return Uncertainty(
        errors, (centre - half).clip(0, frequencies), (centre + half).clip(frequencies, 1), "information"
    )


def _inflation(fit: Fit) -> FloatArray:
    """By what factor unknown phase inflates the variance of each haplotype's count; NaN if without bound.

    The information is that of counted haplotypes less the posterior covariance of the counts. Scaled to a unit
    diagonal for counted haplotypes, the diagonal of its inverse is this factor.
    """
    expected = 2 * fit.people * fit.frequencies
    present = expected > 1e-3 * min(1.0, fit.weights.min())
    covariance = _posterior_covariance(fit)
    coupled = np.flatnonzero(present & (covariance.diagonal() > 1e-6 * expected))
    scale = sparse.diags_array(expected[coupled] ** -0.5)
    information = (
        sparse.eye_array(len(coupled)) * (1 + 1e-9) - scale @ covariance[coupled][:, coupled] @ scale
    ).tocsr()
    inflation = np.where(present, 1.0, np.nan)
    if len(coupled) <= _DENSE:
        inflation[coupled] = np.linalg.inv(information.toarray()).diagonal()
    else:
        inflation[coupled] = _local_inverse(information)
    return np.where((inflation > 0.999) & (inflation < 1e4), inflation, np.nan)


def _posterior_covariance(fit: Fit) -> Any:
    """The covariance of the haplotype counts given the typings. Rows of certain phase add nothing."""
    rows, shape = fit.rows, (len(fit.frequencies),) * 2
    open_ = np.diff(fit.offsets)[rows] > 1
    rows, (first, second), posteriors = rows[open_], fit.pairs[open_].T, fit.posteriors[open_]
    people = posteriors * fit.weights[rows]
    crossed = sparse.csr_array((people, (first, second)), shape=shape)
    own = sparse.diags_array(crossed.sum(axis=0) + crossed.sum(axis=1))
    means = np.tile(posteriors * np.sqrt(fit.weights[rows]), 2)
    mean = sparse.csr_array((means, (np.tile(rows, 2), np.append(first, second))), shape=(len(fit.weights), shape[0]))
    return (own + crossed + crossed.T - mean.T @ mean).tocsr()


def _local_inverse(information: Any) -> FloatArray:
    """The diagonal of the inverse, each entry from the haplotypes most confounded with its own."""
    information.sort_indices()
    size = information.shape[0]
    rows, columns = np.repeat(np.arange(size), np.diff(information.indptr)), information.indices
    members, remote = _neighbourhoods(rows, columns, information.data, np.maximum(information.diagonal(), 1e-9))
    lower = rows >= columns
    keys, values = (rows * size + columns)[lower], information.data[lower]
    left, right = np.tril_indices(_NEIGHBOURS)
    inverse = np.empty(size)
    for span in spans(size, 1024):
        one, other = members[span, left], members[span, right]
        wanted = np.maximum(one, other) * size + np.minimum(one, other)
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        entries = np.where(keys[places] == wanted, values[places], 0)
        blocks = np.empty((len(one), _NEIGHBOURS, _NEIGHBOURS))
        blocks[:, left, right] = blocks[:, right, left] = np.where((one < 0) | (other < 0), left == right, entries)
        blocks[:, 0, 0] -= remote[span]
        inverse[span] = np.linalg.solve(blocks, np.eye(_NEIGHBOURS)[:, :1])[:, 0, 0]
    return inverse


def _neighbourhoods(
    rows: IntArray, columns: IntArray, values: FloatArray, diagonal: FloatArray
) -> tuple[IntArray, FloatArray]:
    """Each haplotype and those most confounded with it, padded with -1; and all others' effect, to second order."""
    shared = np.where(rows == columns, np.inf, values**2 / diagonal[columns])
    notable = np.flatnonzero(shared > 1e-5 * diagonal[rows])
    notable = notable[np.lexsort((-shared[notable], rows[notable]))]
    ranks = np.arange(len(notable)) - np.searchsorted(rows[notable], rows[notable])
    near = notable[ranks < _NEIGHBOURS]
    members = np.full((len(diagonal), _NEIGHBOURS), -1)
    members[rows[near], ranks[ranks < _NEIGHBOURS]] = columns[near]
    shared[near] = 0
    return members, totals(rows, shared, len(diagonal))
