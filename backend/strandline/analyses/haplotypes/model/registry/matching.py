"""The chance that a donor matches a patient, from the likely genotypes of both."""

import numpy as np

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel


def expressed(genotypes: IntArray, null: BoolArray) -> IntArray:
    """A locus with one allele that makes no protein counts as homozygous for the other. Two such alleles are alike.

    `genotypes` has the shape (..., 2, loci), and `null` (loci, alleles).
    """
    silent = null[np.arange(genotypes.shape[-1]), genotypes]
    shown = np.where(silent, genotypes[..., ::-1, :], genotypes)
    return np.ascontiguousarray(np.where(silent.all(axis=-2, keepdims=True), -2, shown), np.int16)


def match_probabilities(
    patient: IntArray, of_patient: FloatArray, donors: IntArray, of_donors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """For each donor, the chance of each number of mismatched alleles, and of no mismatch at each locus.

    Parameters
    ----------
    patient, of_patient
        Genotypes, shape (depth, 2, loci), and their probabilities, which end in zeros.
    donors, of_donors
        The same with a leading axis of donors.

    Returns
    -------
    The shapes (donors, 2 x loci + 1) and (donors, loci); NaN for somebody without a likely genotype.
    """
    loci = patient.shape[2]
    mismatches, by_locus = np.zeros((len(donors), 2 * loci + 1)), np.zeros((len(donors), loci))
    _compare(patient, of_patient, donors, of_donors, mismatches, by_locus)
    # Genotypes too unlikely to be listed hardly ever match in full, and otherwise differ as the listed ones do.
    listed, differing = mismatches.sum(axis=1, keepdims=True), mismatches[:, 1:].sum(axis=1, keepdims=True)
    mismatches[:, 1:] *= np.divide(1 - mismatches[:, :1], differing, out=np.zeros_like(listed), where=differing > 0)
    known = np.where(listed > 0, listed, np.nan)
    return np.where(listed > 0, mismatches.clip(0, 1), np.nan), (by_locus / known).clip(0, 1)


@kernel
def _compare(
    patient: IntArray,
    of_patient: FloatArray,
    donors: IntArray,
    of_donors: FloatArray,
    mismatches: FloatArray,
    by_locus: FloatArray,
) -> None:
    for donor in range(len(donors)):
        for theirs in range(donors.shape[1]):
            for ours in range(len(patient)):
                chance = of_donors[donor, theirs] * of_patient[ours]
                if chance == 0:
                    break
                differing = 0
                for locus in range(patient.shape[2]):
                    a, b = patient[ours, 0, locus], patient[ours, 1, locus]
                    c, d = donors[donor, theirs, 0, locus], donors[donor, theirs, 1, locus]
                    here = min(int(a != c) + int(b != d), int(a != d) + int(b != c))
                    by_locus[donor, locus] += chance * (here == 0)
                    differing += here
                mismatches[donor, differing] += chance
