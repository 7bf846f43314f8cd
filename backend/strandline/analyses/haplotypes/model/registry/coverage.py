"""The share of patients who find a full match among a number of donors of their own population."""

import numpy as np

from strandline.analyses.haplotypes.model.registry.panel import Panel, phase_frequencies
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

DONORS = np.array([step * 10**power for power in range(1, 8) for step in (1, 2, 5)])
_MOST_SUMMED, _PATIENTS = 100_000, 10_000
"""Pairs of haplotypes up to which the sum is exact, and the patients drawn otherwise, for an error under 0.005."""
_PHASES_AT_ONCE = 500_000


def coverage(panel: Panel, population: int, rng: np.random.Generator) -> FloatArray:
    """For each number N of `DONORS`, the sum over genotypes G of P(G) (1 - (1 - P(G))^N)."""
    own = panel._replace(weights=panel.weights[:, [population]], novelty=panel.novelty[[population]])
    listed = np.flatnonzero(own.weights[:, 0])
    if own.novelty.any() or len(listed) * (len(listed) + 1) > 2 * _MOST_SUMMED:
        patients = _drawn(own, 2 * _PATIENTS, rng).reshape(_PATIENTS, 2, -1)
        shares = np.full(_PATIENTS, (own.weights.sum() + own.novelty[0]) ** 2 / _PATIENTS)
    else:
        pairs = listed[np.column_stack(np.triu_indices(len(listed)))]
        patients, shares = (
            own.haplotypes[pairs],
            own.weights[pairs, 0].prod(axis=1) * (1 + (pairs[:, 0] != pairs[:, 1])),
        )

    def matched(span: slice) -> FloatArray:
        frequencies = phase_frequencies(own, patients[span], np.ones((span.stop - span.start, 1))).sum(axis=1)
        return np.asarray(shares[span] @ -np.expm1(np.outer(np.log1p(-frequencies.clip(max=1 - 1e-12)), DONORS)))

    return np.asarray(sum(map_chunks(matched, spans(len(patients), 1 + (_PHASES_AT_ONCE >> patients.shape[2]))))).clip(
        0, 1
    )


def _drawn(panel: Panel, count: int, rng: np.random.Generator) -> IntArray:
    """Haplotypes of the panel's one population."""
    chances = np.append(panel.weights[:, 0], panel.novelty)
    picks = rng.choice(len(chances), count, p=chances / chances.sum())
    haplotypes, novel = panel.haplotypes.take(picks, axis=0, mode="clip"), np.flatnonzero(picks == len(chances) - 1)
    earlier = np.zeros(len(novel), np.int16)
    for locus, links in enumerate(panel.links):
        for allele in np.unique(earlier).tolist():
            rows, chances = novel[earlier == allele], links[allele].astype(np.float64)
            haplotypes[rows, locus] = rng.choice(len(chances), len(rows), p=chances / chances.sum())
        earlier = haplotypes[novel, locus]
    return haplotypes
