"""The haplotypes of a block, counted among the phased chromosomes."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.haplotypes.model.chromosome.bits import as_bits
from strandline.analyses.haplotypes.model.chromosome.pbwt import MISSING
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

LEAST_SHOWN = 0.01
"""Rarer haplotypes are left out, as in Haploview."""
_TELLING_SITES, _HOMOZYGOUS_SHARE = 50, 0.05
"""Where this many heterozygous sites are expected, somebody with under this share of them has one chromosome."""


def counted_chromosomes(dosages: IntArray, haploid: BoolArray) -> BoolArray:
    """Shape (sites, people, 2): the chromosomes that count towards a frequency. The arguments lack the last axis.

    One chromosome counts once, however it is written: a man's X called as a diploid's, or an inbred line.
    """
    called = dosages != MISSING
    frequency = dosages.sum(axis=1, where=called) / (2 * called.sum(axis=1))
    expected = (2 * frequency * (1 - frequency)).astype(np.float32) @ called
    heterozygous = dosages == 1
    single = (expected >= _TELLING_SITES) & (heterozygous.sum(axis=0) < _HOMOZYGOUS_SHARE * expected)
    return np.stack([called, called & ~haploid & (heterozygous | ~single)], axis=2)


@dataclass(frozen=True)
class BlockHaplotypes:
    """Those of at least `LEAST_SHOWN`, commonest first."""

    alleles: IntArray
    """Shape (haplotypes, sites): 0 for REF and 1 for ALT."""
    copies: IntArray
    carried: IntArray
    """For each chromosome, its haplotype's place here; -1 for a rarer one, and -2 if it does not count."""

    @property
    def frequencies(self) -> FloatArray:
        return np.asarray(self.copies / np.count_nonzero(self.carried > -2))


def block_haplotypes(bits: IntArray, people: int) -> BlockHaplotypes:
    """From the block's `genotype_bits`. A chromosome counts if it does so at over half of the sites."""
    planes = np.unpackbits(bits.view(np.uint8), axis=2, count=2 * people, bitorder="little")
    counts = 2 * planes[:, 0].sum(axis=0) > len(bits)
    alleles = planes[:, 1].T[counts]
    keys = as_bits(alleles)
    _, examples, kinds, copies = np.unique(
        keys.view(f"V{8 * keys.shape[1]}").ravel(), return_index=True, return_inverse=True, return_counts=True
    )
    shown = np.argsort(-copies, kind="stable")[: np.count_nonzero(copies >= LEAST_SHOWN * len(alleles))]
    places, carried = np.full(len(copies), -1), np.full(2 * people, -2)
    places[shown] = np.arange(len(shown))
    carried[counts] = places[kinds]
    return BlockHaplotypes(alleles[examples[shown]], copies[shown], carried)


def pairings(one: BlockHaplotypes, other: BlockHaplotypes) -> FloatArray:
    """The share of chromosomes with each haplotype of one block (rows) and each of another (columns)."""
    shape = len(one.copies), len(other.copies)
    both = (one.carried >= 0) & (other.carried >= 0)
    copies = np.bincount(one.carried[both] * shape[1] + other.carried[both], minlength=shape[0] * shape[1])
    return np.asarray(copies.reshape(shape) / max(1, int(np.sum((one.carried > -2) & (other.carried > -2)))))
