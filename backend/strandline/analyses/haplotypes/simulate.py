"""People drawn from known haplotype frequencies."""

import numpy as np

from strandline.contract.arrays import FloatArray, IntArray

HLA_ALLELES = {
    "A": "01:01 02:01 02:05 03:01 11:01 24:02 24:03 29:02 30:01 30:02 68:01 68:02",
    "C": "03:03 03:04 04:01 05:01 06:02 07:01 07:02 08:02 12:03 16:01",
    "B": "07:02 08:01 14:01 14:02 15:01 15:03 35:01 35:03 40:01 40:02 44:02 44:03 51:01 57:01",
    "DRB1": "01:01 01:02 03:01 04:01 04:04 07:01 11:01 11:04 13:01 13:02 15:01",
}
"""Names for examples, with several in a group."""


def draw_people(rng: np.random.Generator, haplotypes: IntArray, frequencies: FloatArray, people: int) -> IntArray:
    """Shape (people, 2, loci): two independent draws each, which is Hardy-Weinberg equilibrium."""
    return haplotypes[rng.choice(len(haplotypes), size=(people, 2), p=frequencies / frequencies.sum())]


def recombined(rng: np.random.Generator, chromosomes: IntArray, rates: FloatArray) -> IntArray:
    """Mosaics of `chromosomes`, shape (people, 2, loci), that switch source before each locus at its rate."""
    pool = chromosomes.reshape(-1, chromosomes.shape[-1])
    pieces = np.cumsum(rng.random(pool.shape) < rates, axis=1, dtype=np.int64)
    sources = np.take_along_axis(rng.integers(len(pool), size=(len(pool), pool.shape[1] + 1)), pieces, axis=1)
    return pool[sources, np.arange(pool.shape[1])].reshape(chromosomes.shape)


def snp_founders(rng: np.random.Generator, founders: int, loci: int) -> IntArray:
    """Shape (founders, loci) of 0 and 1. Each SNP arose once, on a branch of a random tree."""
    clades = [[leaf] for leaf in range(founders)]
    branches = list(clades)
    while len(clades) > 2:
        clades.append(clades.pop(rng.integers(len(clades))) + clades.pop(rng.integers(len(clades))))
        branches += [clades[-1]] * 3
    haplotypes = np.zeros((founders, loci), dtype=np.int16)
    for locus, branch in enumerate(rng.integers(len(branches), size=loci)):
        haplotypes[branches[branch], locus] = 1
    return haplotypes


def unphased(rng: np.random.Generator, chromosomes: IntArray, missing_share: float = 0) -> IntArray:
    """What a typing shows: each locus's alleles in sorted order, and -1 for both where it failed."""
    failed = rng.random(chromosomes[:, :1].shape) < missing_share
    return np.where(failed, -1, np.sort(chromosomes, axis=1))
