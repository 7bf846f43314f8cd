"""The probability of each person's consensus pair, and of the pairs that one doubtful switch would make of it."""

import numpy as np

from strandline.analyses.haplotypes.model.candidates import Proposals, merged
from strandline.analyses.haplotypes.model.consensus import genotype_confidence
from strandline.analyses.haplotypes.model.fit import Phasing
from strandline.analyses.haplotypes.model.reporting import phasing_of
from strandline.analyses.haplotypes.model.typings import Typings
from strandline.analyses.haplotypes.model.variants import obedient
from strandline.contract.arrays import FloatArray, IntArray

DEPENDENCE = 0.75
"""Each junction's confidence is raised to this: errors come in twos, so their product alone would be too low."""
_SWITCHES, _LEAST_LISTED = 3, 0.01


def consensus_phasing(typings: Typings, alleles: IntArray, confidence: FloatArray, row_numbers: IntArray) -> Phasing:
    """From the distinct typings' consensus pairs, shape (rows, 2, loci), and the confidence in their junctions."""
    right = np.nan_to_num(confidence, nan=1).clip(0.5).astype(np.float64) ** DEPENDENCE
    called = np.maximum(right.prod(axis=1) * genotype_confidence(typings, alleles).prod(axis=1), 1e-300)
    doubtful = np.argsort(right, axis=1, kind="stable")[:, :_SWITCHES]
    switched = called[:, None] * (1 / np.take_along_axis(right, doubtful, axis=1) - 1)
    rows, ranks = np.nonzero(switched >= _LEAST_LISTED)
    after = np.arange(alleles.shape[2]) >= doubtful[rows, ranks, None]
    parts = [Proposals.spelled(np.arange(len(alleles)), alleles, called)]
    turned = np.where(after[:, None], alleles[rows, ::-1], alleles[rows])
    parts.append(obedient(typings, Proposals.spelled(rows, turned, switched[rows, ranks])))
    return phasing_of(*merged(parts, typings.weights), row_numbers)
