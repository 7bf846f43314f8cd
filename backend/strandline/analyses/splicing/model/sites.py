"""A site is a key of `genome.positions`: chromosome, strand and a position counted from 1.

An interval, whether intron or exon, is the pair of sites `left` and `right`, both inclusive.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.contract.arrays import BoolArray, IntArray
from strandline.genome.intervals import within
from strandline.genome.positions import POSITION_BITS, pack, position_of, sequence_of, strand_of

UNSTRANDED, PLUS, MINUS, UNTOLD = range(4)
"""Strands. STAR looked at the genome and found an UNSTRANDED junction to have none; an UNTOLD one may be inferred."""
MAX_LOCUS_PAIRS = 2_000_000
MAX_PAIRS = 30_000_000


class RunawayLocusError(Exception):
    """So many junctions meet at `site` that their combinations cannot be listed."""

    def __init__(self, site: int, pairs: int) -> None:
        super().__init__(site, pairs)
        self.site = site
        self.pairs = pairs


def is_stranded(sites: IntArray) -> BoolArray:
    stranded: BoolArray = (strand_of(sites) == PLUS) | (strand_of(sites) == MINUS)
    return stranded


def on_strand(sites: IntArray, strand: IntArray | int) -> IntArray:
    return pack(sequence_of(sites), position_of(sites), strand)


def renumbered(sites: IntArray, chroms: IntArray | Sequence[int]) -> IntArray:
    """The same sites, with chromosome n now numbered `chroms[n]`."""
    return pack(np.asarray(chroms, np.int64)[sequence_of(sites)], position_of(sites), strand_of(sites))


def among(sites: IntArray, known: IntArray) -> BoolArray:
    known = np.sort(known)
    found: BoolArray = np.append(known, np.iinfo(np.int64).max)[np.searchsorted(known, sites)] == sites
    return found


def distinct(values: IntArray) -> tuple[IntArray, IntArray]:
    """The distinct values in order, and each value's place among them.

    Sites arrive nearly sorted, for which a merge sort is several times faster than `np.unique`.
    """
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    new = np.diff(ordered, prepend=ordered[:1] - 1) != 0
    places = np.empty(len(values), np.int64)
    places[order] = np.cumsum(new) - 1
    return ordered[new], places


class Intervals:
    """Distinct intervals, sorted by `left` and then `right`."""

    def __init__(self, left: IntArray, right: IntArray) -> None:
        self._lefts, ranks = distinct(left)
        self._keys, self.numbers = distinct(ranks << POSITION_BITS | position_of(right))
        """For each interval given, its number here."""
        self.left: IntArray = self._lefts[self._keys >> POSITION_BITS]
        self.right: IntArray = self.left - position_of(self.left) + position_of(self._keys)

    def __len__(self) -> int:
        return len(self.left)

    def find(self, left: IntArray, right: IntArray) -> IntArray:
        """Each interval's number, or -1."""
        if not len(self):
            return np.full(np.shape(left), -1)
        ranks = np.searchsorted(self._lefts, left)
        at = np.minimum(np.searchsorted(self._keys, ranks << POSITION_BITS | position_of(right)), len(self) - 1)
        return np.where((self.left[at] == left) & (self.right[at] == right), at, -1)


def between(
    low: IntArray, high: IntArray, sites: IntArray, *, places: IntArray | None = None
) -> tuple[IntArray, IntArray]:
    """Every pair of rows (i, j) with ``low[i] <= sites[j] <= high[i]``, in order of i.

    Pairs are counted before they are made. `places` says where each i lies, if `low` is no site.
    """

    def check(counts: IntArray) -> None:
        if counts.sum() > MAX_LOCUS_PAIRS:
            by_locus = pd.Series(counts).groupby(low if places is None else places).sum()
            if by_locus.max() > MAX_LOCUS_PAIRS or counts.sum() > MAX_PAIRS:
                raise RunawayLocusError(int(by_locus.index[int(by_locus.argmax())]), int(counts.sum()))

    return within(low, high, sites, check=check)


def matching(keys: IntArray, sites: IntArray, *, places: IntArray | None = None) -> tuple[IntArray, IntArray]:
    """Every pair of rows (i, j) with ``keys[i] == sites[j]``, in order of i."""
    return between(keys, keys, sites, places=places)
