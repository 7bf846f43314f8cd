"""Which sites rise or fall between two conditions, and which take another share of their gene's starts."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import optimize, special

from strandline.contract.arrays import FloatArray, IntArray
from strandline.stats.adjust import q_values

if TYPE_CHECKING:
    from strandline.analyses.tss.model.deseq import Fit

_FEWEST_SHARED_SITES = 10
_FIRST_STAGE = 0.05


def size_factors(counts: IntArray) -> FloatArray:
    """Each library's depth as the median of its ratios to the sites' geometric means (Anders and Huber 2010).

    `counts` has shape (sites, libraries). If few sites have a read in every library, the totals stand in.
    """
    shared = counts[(counts > 0).all(axis=1)]
    logs = np.log(shared if len(shared) >= _FEWEST_SHARED_SITES else counts.sum(axis=0, keepdims=True))
    return np.asarray(np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)))


def compare(fit: "Fit", design: FloatArray, contrast: FloatArray) -> pd.DataFrame:
    """For each site, log2_fold_change with its standard_error, p and q, and DESeq2's own wald_p and wald_q.

    DESeq2 refers its Wald statistic to the normal distribution, as if the dispersion were known. With three replicates
    most studies in which nothing changes then have a discovery. Here it is referred to a t distribution, whose degrees
    of freedom are the replicates' and the prior's (Smyth 2004). They grow where the variance is mostly counting noise,
    which is known (Satterthwaite 1946).
    """
    variance = fit.variance(design, contrast)
    change = fit.coefficients @ contrast
    statistic = np.where(fit.has_outlier, np.nan, np.abs(change) / np.sqrt(variance))
    estimated_share = np.log(fit.variance(design, contrast, dispersion_factor=1.01) / variance) / np.log(1.01)
    prior_degrees = 2 * optimize.brentq(lambda half: special.polygamma(1, half) - fit.prior_variance, 1e-3, 1e3)
    degrees = (len(design) - design.shape[1] + prior_degrees) / np.maximum(estimated_share, 1e-3) ** 2
    p, wald_p = 2 * special.stdtr(degrees, -statistic), 2 * special.ndtr(-statistic)
    sizes = {"log2_fold_change": change / np.log(2), "standard_error": np.sqrt(variance) / np.log(2)}
    return pd.DataFrame(sizes | {"p": p, "q": two_stage_q_values(p), "wald_p": wald_p, "wald_q": q_values(wald_p)})


def two_stage_q_values(p: FloatArray) -> FloatArray:
    """Benjamini, Krieger and Yekutieli (2006): sites that clearly change are no chances of a false discovery."""
    first = q_values(p) * (1 + _FIRST_STAGE)
    tested = int(np.count_nonzero(~np.isnan(p)))
    unchanged = max(tested - int(np.count_nonzero(first <= _FIRST_STAGE)), 1) / max(tested, 1)
    return np.asarray(np.maximum(first * unchanged, p).clip(max=1))
