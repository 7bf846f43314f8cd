"""DESeq2's negative-binomial model of counts (Love et al. 2014), through PyDESeq2 (Muzellec et al. 2023).

PyDESeq2 calls an optimiser once for each site, which takes 4 ms a site. `AllSitesAtOnce` fills its slot for such
routines with ones that find the same optima for many sites together.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.default_inference import DefaultInference
from scipy import special

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

_RIDGE = 1e-6
_LEAST_MEAN = 0.5
_LEAST_PRIOR_VARIANCE = 0.25
"""These three are DESeq2's."""
_FEWEST_DISPERSIONS = 5
_CHUNK_COUNTS = 20_000


@dataclass(frozen=True)
class Fit:
    coefficients: FloatArray
    """Shape (sites, terms), in natural logs."""
    means: FloatArray
    """Shape (sites, libraries): the fitted counts."""
    dispersions: FloatArray
    """A count's variance is mean + dispersion × mean²."""
    prior_variance: float
    """Of the log dispersions around their trend."""
    has_outlier: BoolArray
    """One library decides the site's fit, by Cook's distance."""

    def variance(self, design: FloatArray, contrast: FloatArray, dispersion_factor: float = 1) -> FloatArray:
        """Of each site's ``coefficients @ contrast``."""
        means = np.maximum(self.means, _LEAST_MEAN)
        weights = means / (1 + means * dispersion_factor * self.dispersions[:, None])
        return np.asarray(np.linalg.solve(information(design, weights), contrast) @ contrast)


def fit(counts: IntArray, size_factors: FloatArray, design: FloatArray, inference: Any = None) -> Fit:
    """`counts` has shape (sites, libraries), with a read at every site; `design` has shape (libraries, terms)."""
    libraries = pd.RangeIndex(counts.shape[1]).astype(str)
    with warnings.catch_warnings():
        # These tell of choices between DESeq2's own fallbacks, such as a flat trend.
        warnings.simplefilter("ignore")
        data = DeseqDataSet(
            counts=pd.DataFrame(counts.T, libraries),
            metadata=pd.DataFrame({"size_factors": size_factors}, libraries),
            design=pd.DataFrame(design, libraries).rename(columns=str),
            refit_cooks=False,
            inference=inference or AllSitesAtOnce(n_cpus=1),
            quiet=True,
        )
        data.layers["normed_counts"] = counts.T / size_factors[:, None]
        data.var["_normed_means"] = data.layers["normed_counts"].mean(axis=0)
        data.fit_genewise_dispersions()
        # Replicates that agree to within counting noise leave no trend to fit.
        if (data.var["genewise_dispersions"] >= 100 * data.min_disp).sum() < _FEWEST_DISPERSIONS:
            data.var["dispersions"], data.uns["prior_disp_var"] = (
                data.var["genewise_dispersions"],
                _LEAST_PRIOR_VARIANCE,
            )
        data.fit_LFC()
        data.calculate_cooks()
        outlier = data.cooks_outlier().to_numpy(bool)
    coefficients = data.varm["LFC"].to_numpy()
    means = size_factors * np.exp(coefficients @ design.T)
    return Fit(coefficients, means, data.var["dispersions"].to_numpy(), float(data.uns["prior_disp_var"]), outlier)


def information(design: FloatArray, weights: FloatArray) -> FloatArray:
    """Shape (sites, terms, terms), from weights of shape (sites, libraries)."""
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    return np.asarray((weights @ products).reshape(len(weights), design.shape[1], design.shape[1]))


class AllSitesAtOnce(DefaultInference):  # type: ignore[misc]
    """As in PyDESeq2, `counts` and `mu` have shape (libraries, sites)."""

    def lin_reg_mu(
        self, counts: IntArray, size_factors: FloatArray, design_matrix: FloatArray, min_mu: float
    ) -> FloatArray:
        fitted = design_matrix @ np.linalg.lstsq(design_matrix, counts / size_factors[:, None])[0]
        return np.asarray(np.maximum(size_factors[:, None] * fitted, min_mu))

    def irls(
        self,
        counts: IntArray,
        size_factors: FloatArray,
        design_matrix: FloatArray,
        disp: FloatArray,
        min_mu: float,
        **_: Any,
    ) -> tuple[FloatArray, FloatArray, FloatArray, BoolArray]:
        """Coefficients, means, leverages and convergence, by iteratively reweighted least squares."""
        x, y, ridge = design_matrix, counts.T, _RIDGE * np.eye(design_matrix.shape[1])
        beta = np.linalg.lstsq(x, np.log(y / size_factors + 0.1).T)[0].T

        def working(sites: IntArray | slice) -> tuple[FloatArray, FloatArray]:
            mean = np.maximum(size_factors * np.exp((beta[sites] @ x.T).clip(max=40)), min_mu)
            return mean, mean / (1 + mean * disp[sites, None])

        moving = np.arange(len(y))
        for _round in range(100):
            mean, weights = working(moving)
            response = np.log(mean / size_factors) + y[moving] / mean - 1
            solved = np.linalg.solve(information(x, weights) + ridge, ((weights * response) @ x)[:, :, None])[:, :, 0]
            step = np.abs(solved - beta[moving]).max(axis=1)
            beta[moving] = solved
            if not len(moving := moving[step > 1e-7]):
                break
        weights = working(slice(None))[1]
        leverages = weights * np.einsum(
            "lt,stu,lu->sl", x, np.linalg.inv(information(x, weights) + ridge), x, optimize=True
        )
        return beta, (size_factors * np.exp(beta @ x.T)).T, leverages.T, ~np.isin(np.arange(len(y)), moving)

    def alpha_mle(
        self,
        counts: IntArray,
        design_matrix: FloatArray,
        mu: FloatArray,
        alpha_hat: FloatArray,
        min_disp: float,
        max_disp: float,
        prior_disp_var: float | None = None,
        **_: Any,
    ) -> tuple[FloatArray, BoolArray]:
        """The dispersions with the best Cox-Reid likelihood, times a log-normal prior about `alpha_hat` if given."""
        low, high = np.log([min_disp, max_disp])

        def best(sites: slice) -> FloatArray:
            y, mean, centre = counts.T[sites], mu.T[sites], np.log(alpha_hat[sites])

            def loss(log_alpha: FloatArray) -> FloatArray:
                alpha = np.exp(log_alpha)[:, None]
                # Unlike a difference of log gammas, the beta function keeps its digits at a tiny dispersion.
                likelihood = -special.betaln(y + 1, 1 / alpha) - np.log(y + 1 / alpha) + y * np.log(alpha * mean)
                likelihood -= (y + 1 / alpha) * np.log1p(alpha * mean)
                adjustment = np.linalg.slogdet(information(design_matrix, mean / (1 + mean * alpha)))[1] / 2
                prior = (log_alpha - centre) ** 2 / (2 * prior_disp_var) if prior_disp_var else 0
                return np.asarray(adjustment + prior - likelihood.sum(axis=1))

            grid, width = np.linspace(low, high, 12, retstep=True)
            losses = np.array([loss(np.full(len(y), value)) for value in grid])
            found, least = grid[losses.argmin(axis=0)], losses.min(axis=0)
            for _round in range(10):
                width /= 2
                for trial in ((found - width).clip(min=low), (found + width).clip(max=high)):
                    tried = loss(trial)
                    found, least = np.where(tried < least, trial, found), np.minimum(tried, least)
            return np.asarray(np.exp(found))

        found = np.concatenate(list(map_chunks(best, spans(counts.shape[1], _CHUNK_COUNTS // len(counts) + 1))))
        if not prior_disp_var:
            # The likelihood is flat at the lower limit, so DESeq2's search stays there if it starts there.
            found = np.where(alpha_hat <= min_disp, min_disp, found)
        return found, np.ones(len(found), bool)
