"""The chance that a donor matches a patient, from the likely genotypes of both."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from strandline.analyses.haplotypes.model.registry.panel import Alleles
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

_NO_PROTEIN = -2


def expressed(genotypes: IntArray, null: BoolArray) -> IntArray:
    """A locus with one allele that makes no protein counts as homozygous for the other. Two such alleles are alike.

    `genotypes` has the shape (..., 2, loci), and `null` (loci, alleles).
    """
    silent = null[np.arange(genotypes.shape[-1]), genotypes]
    shown = np.where(silent, genotypes[..., ::-1, :], genotypes)
    return np.ascontiguousarray(np.where(silent.all(axis=-2, keepdims=True), _NO_PROTEIN, shown), np.int16)


def chances_alike(loci: Sequence[Alleles]) -> FloatArray:
    """Shape (loci, alleles, alleles): the chance that two numbers are one allele.

    A number for a group's unlisted alleles, or for all, stands for several that are equally likely. So it may be an
    unlisted allele that somebody was typed with, and two people who have it may yet differ.
    """
    most = max(len(alleles.groups) for alleles in loci) - _NO_PROTEIN
    alike = np.tile(np.eye(most, dtype=np.float32), (len(loci), 1, 1))
    for at, (listed, groups, breadth) in enumerate(map(astuple, loci)):
        size, groups = np.rint(breadth * (listed + 1)), groups[listed:]
        larger = np.maximum.outer(size, size)
        nested = (groups[:, None] == groups) & (larger > 1)
        nested[0] = nested[:, 0] = nested[np.diag_indices(len(size))] = True
        alike[at, listed : listed + len(size), listed : listed + len(size)] = nested / larger
    return alike


def match_probabilities(
    patient: IntArray, of_patient: FloatArray, donors: IntArray, of_donors: FloatArray, alike: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """For each donor, the chance of each number of mismatched alleles, and of no mismatch at each locus.

    Parameters
    ----------
    patient, of_patient
        Genotypes, shape (depth, 2, loci), and their probabilities, which end in zeros.
    donors, of_donors
        The same with a leading axis of donors.
    alike
        From `chances_alike`.

    Returns
    -------
    The shapes (donors, 2 x loci + 1) and (donors, loci); NaN for somebody without a likely genotype.
    """
    loci = patient.shape[2]
    mismatches, by_locus = np.zeros((len(donors), 2 * loci + 1)), np.zeros((len(donors), loci))
    _compare(patient, of_patient, donors, of_donors, alike, mismatches, by_locus)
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
    alike: FloatArray,
    mismatches: FloatArray,
    by_locus: FloatArray,
) -> None:
    further = np.empty(mismatches.shape[1])
    for donor in range(len(donors)):
        for theirs in range(donors.shape[1]):
            for ours in range(len(patient)):
                chance = of_donors[donor, theirs] * of_patient[ours]
                if chance == 0:
                    break
                # The sure mismatches are counted, and `further` is the chance of each number of others.
                differing, doubts, further[0] = 0, 0, chance
                for locus in range(patient.shape[2]):
                    a, b = patient[ours, 0, locus], patient[ours, 1, locus]
                    c, d = donors[donor, theirs, 0, locus], donors[donor, theirs, 1, locus]
                    straight, crossed = (
                        (alike[locus, a, c], alike[locus, b, d]),
                        (alike[locus, a, d], alike[locus, b, c]),
                    )
                    paired = straight if straight[0] + straight[1] >= crossed[0] + crossed[1] else crossed
                    by_locus[donor, locus] += chance * paired[0] * paired[1]
                    for same in paired:
                        differing += same == 0
                        if 0 < same < 1:
                            doubts += 1
                            further[doubts] = 0
                            for count in range(doubts, 0, -1):
                                further[count] = further[count] * same + further[count - 1] * (1 - same)
                            further[0] *= same
                for count in range(doubts + 1):
                    mismatches[donor, differing + count] += further[count]
