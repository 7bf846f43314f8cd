"""How often two reads of one cell come from different molecules, as the group's own events show it.

Two reads of a cell show different isoforms with the chance 2 m (1 - m) h, where m is the event's mean share of
inclusion reads. h is 1 if the reads are independent and all cells alike. It falls where reads are copies of a few
molecules (Buen Abad Najar, Yosef and Lareau 2020), which touches all events of a group, and where cells really choose
one isoform, which touches some. So the h of the ordinary events measures capture, whatever the distribution of
molecules, and a bimodal event must fall well below it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.read_counts import DEEPEST, ReadCounts
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

BIMODAL_SHARE = 0.5
"""A bimodal event keeps less than this share of the ordinary h, as a Beta does whose two shapes add up to under 1."""
LEVEL = 0.1
"""For the test of that. An event that is not bimodal keeps about twice the share, and passes far less often."""
_ALL_DEPTHS = np.arange(DEEPEST + 1)
_DEPTH_CLASS = (2 * np.log2(np.maximum(_ALL_DEPTHS, 2))).astype(np.int64) - 2
_DEPTH_CLASSES, _DETECTION_CLASSES = int(_DEPTH_CLASS[-1]) + 1, 14
_ROUNDS, _LEAST_H = 6, 1e-3


@dataclass(frozen=True)
class Mixing:
    """Each distribution's cells of two reads or more. The first three are sums, in shape (distributions, depths)."""

    seen: FloatArray
    """The share of the cell's pairs of reads that show different isoforms."""
    possible: FloatArray
    """2 m (1 - m)."""
    step: FloatArray
    """`possible`, times the most that one cell can add to `seen`: 1 with two reads, and 1/2 with many."""
    cells: FloatArray
    """How many there are, in all classes together."""
    detection: IntArray
    """A class for the share of the group's cells with any read. Where most have none, the rest have few molecules."""

    @classmethod
    def of(cls, distributions: Distributions, counts: ReadCounts, group_sizes: IntArray) -> "Mixing":
        owner, paired = distributions.owners, counts.reads > 1
        cells = np.maximum(distributions.sums(paired), 1)
        mean = distributions.sums(counts.share * paired) / cells
        most = paired * counts.reads / (2 * np.maximum(counts.reads - 1, 1))
        place = owner * _DEPTH_CLASSES + _DEPTH_CLASS[counts.reads]

        def summed(values: FloatArray | BoolArray) -> FloatArray:
            sums = np.bincount(place, values, len(distributions) * _DEPTH_CLASSES)
            return sums.astype(np.float64).reshape(-1, _DEPTH_CLASSES)

        possible = (2 * mean * (1 - mean) * cells / np.maximum(cells - 1, 1))[:, None]
        # The mean of a Poisson number of molecules that leaves so many cells without any.
        molecules = -np.log1p(-np.maximum(distributions.sizes, 1) / (group_sizes + 1))
        detection = np.clip(2 * np.log2(molecules) + 6, 0, _DETECTION_CLASSES - 1).astype(np.int64)
        seen = summed(4 * counts.share * (1 - counts.share) * most)
        return cls(seen, possible * summed(paired), possible * summed(most), cells, detection)

    @classmethod
    def joined(cls, parts: Sequence["Mixing"]) -> "Mixing":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: IntArray | BoolArray) -> "Mixing":
        return Mixing(*(values[rows] for values in vars(self).values()))


@dataclass(frozen=True)
class Capture:
    """The h of one group's ordinary events."""

    by_depth: FloatArray
    """For a cell with 0, 1, ..., `DEEPEST` reads."""
    by_detection: FloatArray | None = None
    """For an event of each class of detection; None if h was not measured but given."""

    @classmethod
    def given(cls, reads_per_molecule: float) -> "Capture":
        """n reads come from 1 + n/r molecules."""
        depths = np.maximum(_ALL_DEPTHS, 1)
        return cls(depths / (depths + reads_per_molecule))

    @classmethod
    def fit(cls, mixing: Mixing) -> "Capture | None":
        """None if no event has both isoforms among cells of several reads."""
        if not mixing.possible.any():
            return None
        classes = np.eye(_DETECTION_CLASSES)[mixing.detection]
        seen, possible = (values.sum(axis=1, keepdims=True) * classes for values in (mixing.seen, mixing.possible))
        return cls(_ordinary(mixing.seen, mixing.possible)[_DEPTH_CLASS], _ordinary(seen, possible))

    def could_explain(self, mixing: Mixing) -> BoolArray:
        """Whether each distribution's cells mix as much as few molecules alone would let them."""
        assert self.by_detection is not None
        h = self.by_depth[np.searchsorted(_DEPTH_CLASS, np.arange(_DEPTH_CLASSES))]
        for_depth = mixing.possible @ h
        # Genes differ in their reads per molecule, so depth alone would flatter some.
        expected = np.minimum(for_depth, mixing.possible.sum(axis=1) * self.by_detection[mixing.detection])
        step = np.maximum(mixing.step @ h / np.maximum(for_depth, 1e-300), 0.5)
        # The sum varies most if each cell adds a whole step or nothing, which makes it binomial.
        steps, chance = mixing.seen.sum(axis=1) / step, BIMODAL_SHARE * expected / (step * mixing.cells)
        return np.asarray(special.betaincc(steps + 1, np.maximum(mixing.cells - steps, 1e-9), chance) >= LEVEL)


def _ordinary(seen: FloatArray, possible: FloatArray) -> FloatArray:
    """h in each class, rising with it, from the events that are not bimodal. Both have shape (events, classes)."""
    from scipy.optimize import isotonic_regression

    def pooled(events: BoolArray) -> FloatArray:
        sums, weights = seen[events].sum(axis=0), possible[events].sum(axis=0)
        known = np.flatnonzero(weights > 0)
        rising = isotonic_regression(sums[known] / weights[known], weights=weights[known]).x
        return np.interp(np.arange(len(weights)), known, rising).clip(_LEAST_H, 1)

    totals, telling = seen.sum(axis=1), possible.sum(axis=1) > 0
    h = pooled(telling)
    # Start from the events that surely mix the most, in case the bimodal ones are the majority.
    surely = np.maximum(np.sqrt(totals[telling]) - 1, 0) ** 2 / (possible[telling] @ h)
    h = h * max(1, np.quantile(surely, 0.95, method="lower"))
    for _ in range(_ROUNDS):
        expected = possible @ h
        # An event that shows too little for Poisson's lower tail to speak counts as ordinary.
        ordinary = (totals >= BIMODAL_SHARE * expected) | (special.gammaincc(totals + 1, expected) > LEVEL)
        h = pooled(ordinary & telling) if (ordinary & telling).any() else h
    return h


def sources_explain(distributions: Distributions, source_of: IntArray) -> BoolArray:
    """Whether the cells of one donor or batch mostly agree, so that the two modes are different sources.

    That is so if two cells of one source differ less than `BIMODAL_SHARE` as much as any two cells do.
    """
    sources = int(source_of.max()) + 1
    by_source = distributions.split(source_of, sources)

    def squares(parts: Distributions) -> tuple[FloatArray, FloatArray]:
        """About each part's mean, and their degrees of freedom."""
        total = parts.sums(parts.psi**2) - parts.sums(parts.psi) ** 2 / np.maximum(parts.sizes, 1)
        return total, np.maximum(parts.sizes - 1.0, 0)

    within, degrees = (values.reshape(-1, sources).sum(axis=1) for values in squares(by_source))
    overall, all_degrees = squares(distributions)
    explained: BoolArray = within * all_degrees < BIMODAL_SHARE * overall * degrees
    return explained
