"""Simulated alleles as genotype calls, without a file between."""

import numpy as np

from strandline.analyses.haplotypes.reading.genotypes.calls import GenotypeCalls, Marker, paired_calls


def calls_of(alleles, null=None):
    """`alleles` has shape (people, 2, loci)."""
    names = alleles.astype(str).astype(object)
    loci = [
        paired_calls(Marker(f"L{at}", null=null), names[:, 0, at], names[:, 1, at], lambda name: (name,))
        for at in range(alleles.shape[2])
    ]
    return GenotypeCalls("simulated", "table", np.arange(len(alleles)).astype(str), loci, [], np.ones(len(alleles)))
