"""A site packs chromosome, strand and position into one integer, so that sites sort, join and take offsets.

An interval, whether intron or exon, is the pair of sites `left` and `right`, both inclusive.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.analyses.splicing.reading.junctions import MINUS, PLUS
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.ranges import ranges

MAX_LOCUS_PAIRS = 2_000_000
MAX_PAIRS = 30_000_000
_POSITION_BITS = 32


class RunawayLocusError(Exception):
    """So many junctions meet at `site` that their combinations cannot be listed."""

    def __init__(self, site: int, pairs: int) -> None:
        super().__init__(site, pairs)
        self.site = site
        self.pairs = pairs


def site(chrom: IntArray, strand: IntArray | int, at: IntArray | int) -> IntArray:
    return (np.asarray(chrom, np.int64) * 4 + strand) << _POSITION_BITS | at


def position(sites: IntArray) -> IntArray:
    return sites & (1 << _POSITION_BITS) - 1


def strand_of(sites: IntArray) -> IntArray:
    return sites >> _POSITION_BITS & 3


def chrom_of(sites: IntArray) -> IntArray:
    return sites >> _POSITION_BITS + 2


def is_stranded(sites: IntArray) -> BoolArray:
    stranded: BoolArray = (strand_of(sites) == PLUS) | (strand_of(sites) == MINUS)
    return stranded


def on_strand(sites: IntArray, strand: IntArray | int) -> IntArray:
    return site(chrom_of(sites), strand, position(sites))


def renumbered(sites: IntArray, chroms: IntArray | Sequence[int]) -> IntArray:
    """The same sites, with chromosome n now numbered `chroms[n]`."""
    return site(np.asarray(chroms, np.int64)[chrom_of(sites)], strand_of(sites), position(sites))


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
        self._keys, self.numbers = distinct(ranks << _POSITION_BITS | position(right))
        """For each interval given, its number here."""
        self.left: IntArray = self._lefts[self._keys >> _POSITION_BITS]
        self.right: IntArray = self.left - position(self.left) + position(self._keys)

    def __len__(self) -> int:
        return len(self.left)

    def find(self, left: IntArray, right: IntArray) -> IntArray:
        """Each interval's number, or -1."""
        if not len(self):
            return np.full(np.shape(left), -1)
        ranks = np.searchsorted(self._lefts, left)
        at = np.minimum(np.searchsorted(self._keys, ranks << _POSITION_BITS | position(right)), len(self) - 1)
        return np.where((self.left[at] == left) & (self.right[at] == right), at, -1)


def between(
    low: IntArray, high: IntArray, sites: IntArray, *, places: IntArray | None = None
) -> tuple[IntArray, IntArray]:
    """Every pair of rows (i, j) with ``low[i] <= sites[j] <= high[i]``, in order of i.

    Pairs are counted before they are made. `places` says where each i lies, if `low` is no site.
    """
    order = np.argsort(sites, kind="stable")
    first = np.searchsorted(sites[order], low)
    counts = np.maximum(np.searchsorted(sites[order], high, side="right") - first, 0)
    if counts.sum() > MAX_LOCUS_PAIRS:
        by_locus = pd.Series(counts).groupby(low if places is None else places).sum()
        if by_locus.max() > MAX_LOCUS_PAIRS or counts.sum() > MAX_PAIRS:
            raise RunawayLocusError(int(by_locus.index[int(by_locus.argmax())]), int(counts.sum()))
    rows = np.repeat(np.arange(len(low)), counts)
    return rows, order[ranges(first, counts)]


def matching(keys: IntArray, sites: IntArray, *, places: IntArray | None = None) -> tuple[IntArray, IntArray]:
    """Every pair of rows (i, j) with ``keys[i] == sites[j]``, in order of i."""
    return between(keys, keys, sites, places=places)
