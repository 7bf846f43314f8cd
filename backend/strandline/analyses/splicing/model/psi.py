"""Psi of events, of exons and of introns in their clusters, a block of features at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from strandline.analyses.splicing.model.cases import NO_READS, cases_of
from strandline.analyses.splicing.model.events import Events
from strandline.analyses.splicing.model.matrix import JunctionMatrix, Terms
from strandline.analyses.splicing.model.sites import UNSTRANDED, between, distinct, matching, on_strand
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks

BLOCK_VALUES = 250_000
CONFLICTS = ("", "uneven junctions", "exons not exclusive")

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class PsiRules:
    min_reads: int = 10
    method: str = "mean"
    uneven: float = 10
    outrigger: bool = True
    """outrigger's cases decide which samples have a Psi. Otherwise the two isoforms' reads together do."""


@dataclass(frozen=True)
class Measures:
    """An entry for each of the features `rows` and each sample with any read on it, in order of feature."""

    rows: slice
    samples: int
    feature: IntArray
    sample: IntArray
    counts: IntArray
    """Shape (entries, slots of the `Terms`)."""
    included: FloatArray
    reads: FloatArray
    """Psi's numerator and denominator."""
    measured: BoolArray
    case: IntArray | None = None
    """Of events only."""
    trials: FloatArray | None = None
    """The denominator for tests, if it is not `reads`."""

    @property
    def features(self) -> int:
        return int(self.rows.stop - self.rows.start)

    @cached_property
    def psi(self) -> FloatArray:
        return self.included / np.where(self.measured, self.reads, np.nan)

    @property
    def case_grid(self) -> IntArray:
        assert self.case is not None
        return self.grid(self.case, NO_READS)

    def grid(self, values: np.ndarray, absent: float) -> np.ndarray:
        """A value of each entry, in shape (features, samples, ...)."""
        grid = np.full((self.features * self.samples, *values.shape[1:]), absent, values.dtype)
        grid[self._cells] = values
        return grid.reshape(self.features, self.samples, *values.shape[1:])

    @cached_property
    def _cells(self) -> IntArray:
        return self.feature * self.samples + self.sample


@dataclass(frozen=True)
class Features:
    """Things that have a Psi. Measuring them again is cheaper than keeping all values."""

    matrix: JunctionMatrix
    terms: Terms
    rule: Callable[[IntArray, IntArray], tuple[Any, ...]]
    """From the entries' features and counts to the last fields of `Measures`."""

    def __len__(self) -> int:
        return self.terms.features

    def measure(self, rows: slice) -> Measures:
        feature, sample, counts = self.matrix.gather(self.terms.part(rows))
        return Measures(
            rows, len(self.matrix.samples), feature, sample, counts, *self.rule(feature + rows.start, counts)
        )

    def blocks(self, use: Callable[[Measures], Answer], stage: str, *, grids: bool = False) -> Iterator[Answer]:
        """`use` of each block, of which there is at least one. With `grids`, the blocks are small enough for those."""
        sizes = np.full(len(self), len(self.matrix.samples)) if grids else self.matrix.most_entries(self.terms)
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // BLOCK_VALUES)) + 1
        parts = [slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(self)])]
        return map_chunks(lambda rows: use(self.measure(rows)), parts, stage=stage)


def _event_terms(matrix: JunctionMatrix, events: Events) -> Terms:
    """The slots of `Events.junctions`. A retained intron has the reads spliced at each end, then those unspliced."""
    junctions, retained = matrix.junctions, np.flatnonzero(events.retained)
    rows = np.where(events.retained[:, None], -1, junctions.find(*events.junctions()))
    parts = [(np.arange(len(events)), column) for column in rows.T]
    if matrix.unspliced:
        left, right = events.left[retained, 0], events.right[retained, 0]
        edges = (on_strand(sites, UNSTRANDED) for sites in (left, right + 1))
        unspliced = (matrix.unspliced.junctions.find(edge, edge) for edge in edges)
        own = [matching(left, junctions.left), matching(right, junctions.right)]
        own += [(np.flatnonzero(found >= 0), len(junctions) + found[found >= 0]) for found in unspliced]
        for slot, (event, row) in enumerate(own):
            parts[slot] = np.r_[parts[slot][0], retained[event]], np.r_[parts[slot][1], row]
    return Terms.of(len(events), parts)


def conflicts(matrix: JunctionMatrix, events: Events, rules: PsiRules) -> IntArray:
    """Each event's place in `CONFLICTS`: why the reads of all samples together do not fit two isoforms.

    These are outrigger's cases 5 and 1. Judged sample by sample, they would strike deep samples and spare shallow ones.
    """
    return _conflicts(matrix.pooled(_event_terms(matrix, events)), events, rules)


def _conflicts(pooled: IntArray, events: Events, rules: PsiRules) -> IntArray:
    isoforms = pooled[:, :4].reshape(-1, 2, 2)
    spliced, other = (isoforms.max(axis=2) + 1 > rules.uneven * (isoforms.min(axis=2) + 1)).T
    # The reads spliced at an intron's two ends may well differ, since other introns share them.
    uneven = other | (spliced & ~events.retained)
    both = isoforms.mean(axis=2).sum(axis=1)
    rivalled = pooled[:, 4:].max(axis=1) >= np.maximum(rules.min_reads, both / rules.uneven)
    return np.select([rivalled, uneven], [2, 1], 0)


def event_psi(matrix: JunctionMatrix, events: Events, rules: PsiRules) -> Features:
    """f2 / (f1 + f2), where f is the mean or the minimum of an isoform's junction counts (Song et al. 2017)."""
    terms = _event_terms(matrix, events)
    sound = rules.outrigger | (_conflicts(matrix.pooled(terms), events, rules) == 0)
    two_junctions = events.has_exon | events.retained[:, None]

    def rule(event: IntArray, counts: IntArray) -> tuple[Any, ...]:
        case, by_case = cases_of(counts, two_junctions[event], rules.min_reads, rules.uneven)
        first, second = counts[:, 0:4:2], counts[:, 1:4:2]
        isoforms = np.minimum(first, second) * 1.0 if rules.method == "min" else first / 2 + second / 2
        included, reads = isoforms[:, 1] * sound[event], (isoforms[:, 0] + isoforms[:, 1]) * sound[event]
        return included, reads, by_case if rules.outrigger else reads >= rules.min_reads, case

    return Features(matrix, terms, rule)


def outrigger_psi(matrix: JunctionMatrix, events: Events, rules: PsiRules) -> Features:
    return event_psi(matrix, events, replace(rules, outrigger=True))


def exon_psi(matrix: JunctionMatrix, left: IntArray, right: IntArray, min_reads: int) -> Features:
    """I / (I + S): I is the mean of all reads that enter an exon and all that leave it, and S all that span it."""
    junctions = matrix.junctions
    junction, exon = between(junctions.left, junctions.right, left)
    spans = junctions.right[junction] >= right[exon]
    parts = [matching(left - 1, junctions.right), matching(right + 1, junctions.left), (exon[spans], junction[spans])]

    def rule(_: IntArray, counts: IntArray) -> tuple[Any, ...]:
        included = counts[:, 0] / 2 + counts[:, 1] / 2
        reads = included + counts[:, 2]
        return included, reads, reads >= min_reads

    return Features(matrix, Terms.of(len(left), parts), rule)


def _rivals(matrix: JunctionMatrix, junction: IntArray) -> tuple[IntArray, IntArray]:
    """Pairs of a row and a junction that shares its busier splice site, itself included."""
    left, right, reads = (
        matrix.junctions.left[junction],
        matrix.junctions.right[junction],
        matrix.totals.reads[junction],
    )
    at_left, at_right = (np.bincount(site, reads)[site] for _, site in map(distinct, (left, right)))
    # Negated, the right sites cannot be taken for left ones.
    intron, other = matching(np.where(at_left >= at_right, left, -right), np.r_[left, -right], places=left)
    return intron, np.tile(junction, 2)[other]


def intron_psi(matrix: JunctionMatrix, junction: IntArray, min_reads: int) -> Features:
    """Each junction's share of the reads of those among them that have its busier splice site."""

    def rule(_: IntArray, counts: IntArray) -> tuple[Any, ...]:
        return counts[:, 0] * 1.0, counts[:, 1] * 1.0, counts[:, 1] >= min_reads

    parts = [(np.arange(len(junction)), junction), _rivals(matrix, junction)]
    return Features(matrix, Terms.of(len(junction), parts), rule)


def intron_usage(matrix: JunctionMatrix, junction: IntArray, cluster: IntArray, min_reads: int) -> Features:
    """Each junction's share of the reads of all that have its `cluster`, to be tested as `intron_psi`.

    A transcript can have two introns of a cluster but only one at a site. So the mean usage of cells depends on how
    many molecules each gave, and their mean share of a site does not.
    """

    def rule(_: IntArray, counts: IntArray) -> tuple[Any, ...]:
        return counts[:, 0] * 1.0, counts[:, 1] * 1.0, counts[:, 1] >= min_reads, None, counts[:, 2] * 1.0

    intron, other = matching(cluster, cluster, places=matrix.junctions.left[junction])
    parts = [(np.arange(len(junction)), junction), (intron, junction[other]), _rivals(matrix, junction)]
    return Features(matrix, Terms.of(len(junction), parts), rule)
