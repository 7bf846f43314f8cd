"""Percentile intervals from resampling people, for fits whose likelihood is too flat for its curvature to say much."""

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Candidates
from strandline.analyses.haplotypes.model.em import climb
from strandline.analyses.haplotypes.model.fit import Fit, Uncertainty
from strandline.analyses.haplotypes.model.numbering import number_rows
from strandline.contract.arrays import FloatArray
from strandline.contract.parallel import chunk_seeds, map_chunks

_CHUNKS, _REPLICATES_EACH = 20, 25


def bootstrap(fit: Fit, candidates: Candidates, seed: int) -> Uncertainty:
    """Refit 500 resamples, each starting near the fit but free to revive any of the `candidates`."""
    count, people = len(fit.haplotypes), round(candidates.copies / 2)
    numbers = number_rows(np.concatenate([fit.haplotypes, candidates.haplotypes]))[0][count:]
    in_fit = numbers < count
    start = np.where(in_fit, fit.frequencies.take(numbers, mode="clip"), 0) + 0.01 / candidates.copies

    def replicates(chunk_seed: int) -> FloatArray:
        shares = candidates.weights / candidates.weights.sum()
        resamples = np.random.default_rng(chunk_seed).multinomial(people, shares, _REPLICATES_EACH).astype(float)
        found = np.zeros((len(resamples), count))
        for frequencies, weights in zip(found, resamples, strict=True):
            resample = Candidates(candidates.haplotypes, candidates.offsets, candidates.pairs, weights)
            frequencies[numbers[in_fit]] = climb(resample, start).frequencies[in_fit]
        return found

    found = np.concatenate(list(map_chunks(replicates, chunk_seeds(seed, _CHUNKS, 3), stage="Resampling people")))
    lower, upper = np.quantile(found, [0.025, 0.975], axis=0).round(12)
    absent = np.where(fit.frequencies > 0, 0, np.nan)
    return Uncertainty(
        found.std(axis=0, ddof=1) + absent,
        np.minimum(lower, fit.frequencies) + absent,
        np.maximum(upper, fit.frequencies) + absent,
        "bootstrap",
    )
