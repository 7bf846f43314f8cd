"""Haplotypes packed into words of a few loci, so that one comparison serves them all."""

from typing import NamedTuple

import numpy as np

from strandline.analyses.haplotypes.model.typings import Typings
from strandline.contract.arrays import IntArray

WORD_LOCI = 8
_WORD_BITS = 16


class Packing(NamedTuple):
    """Later loci take higher bits, so words sort by their alleles read backwards."""

    first_locus: IntArray
    """Of each word, and one past the last locus."""
    shifts: IntArray
    masks: IntArray
    """Each locus's bits within its word."""


def packing_of(typings: Typings, word_loci: int = WORD_LOCI) -> Packing:
    first_locus, shifts, masks, used = [0], [], [], 0
    for number, locus in enumerate(typings.loci):
        bits = max(1, (len(locus.alleles) - 1).bit_length())
        if number - first_locus[-1] == word_loci or used + bits > _WORD_BITS:
            first_locus.append(number)
            used = 0
        shifts.append(used)
        masks.append(((1 << bits) - 1) << used)
        used += bits
    return Packing(np.array([*first_locus, len(masks)]), np.array(shifts, np.int32), np.array(masks, np.int32))


def packed(pairs: IntArray, packing: Packing) -> IntArray:
    """From shape (rows, 2, loci) to (2 x rows, words), int32."""
    shifted = pairs.reshape(-1, pairs.shape[2]) << packing.shifts
    return np.ascontiguousarray(np.add.reduceat(shifted, packing.first_locus[:-1], axis=1), np.int32)


def unpacked(words: IntArray, packing: Packing) -> IntArray:
    alleles = (np.repeat(words, np.diff(packing.first_locus), axis=1) & packing.masks) >> packing.shifts
    return np.ascontiguousarray(alleles, np.int16).reshape(-1, 2, len(packing.masks))
