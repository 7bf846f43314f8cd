"""Linkage disequilibrium from two-locus haplotype frequencies."""

from dataclasses import dataclass

import numpy as np

from strandline.contract.arrays import FloatArray

ABSENT = 1e-9
"""An allele rarer than this is one that EM drove to zero, and is not counted."""


@dataclass(frozen=True)
class Disequilibrium:
    """NaN wherever a locus has one allele, or an allele is absent."""

    d: FloatArray
    """Shape (pairs, alleles of a, alleles of b), as are the next two."""
    d_prime: FloatArray
    r2: FloatArray
    overall_d_prime: FloatArray
    """Shape (pairs,), as are the rest."""
    wn: FloatArray
    a_given_b: FloatArray
    b_given_a: FloatArray


def disequilibrium(frequencies: FloatArray) -> Disequilibrium:
    """`frequencies` has shape (pairs of loci, alleles of a, alleles of b), and each pair's sum to 1."""
    p, q = frequencies.sum(axis=2, keepdims=True), frequencies.sum(axis=1, keepdims=True)
    fewer = np.minimum((p > ABSENT).sum(axis=(1, 2)), (q > ABSENT).sum(axis=(1, 2)))
    defined = (p > ABSENT) & (q > ABSENT) & (fewer > 1)[:, None, None]
    d = np.where(defined, frequencies - p * q, np.nan)

    def total(terms: FloatArray, divisor: FloatArray | float = 1) -> FloatArray:
        return np.where(fewer > 1, np.minimum(np.nansum(terms, axis=(1, 2)) / divisor, 1), np.nan)

    with np.errstate(divide="ignore", invalid="ignore"):
        largest = np.where(d > 0, np.minimum(p * (1 - q), (1 - p) * q), np.minimum(p * q, (1 - p) * (1 - q)))
        d_prime = np.clip(d / largest, -1, 1)
        return Disequilibrium(
            d=d,
            d_prime=d_prime,
            r2=np.minimum(d**2 / (p * (1 - p) * q * (1 - q)), 1),
            overall_d_prime=total(p * q * np.abs(d_prime)),
            wn=np.sqrt(total(d**2 / (p * q), fewer - 1.0)),
            a_given_b=np.sqrt(total(d**2 / q, 1 - (p**2).sum(axis=(1, 2)))),
            b_given_a=np.sqrt(total(d**2 / p, 1 - (q**2).sum(axis=(1, 2)))),
        )
