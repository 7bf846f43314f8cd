"""Clusters of introns that share splice sites (Li et al. 2018). They need no annotation, and fit no fixed pattern."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.splicing.model.sites import MINUS, Intervals, among, distinct
from strandline.contract.arrays import IntArray
from strandline.genome.positions import strand_of

LONGEST_INTRON = 100_000
LEAST_INTRON_READS, LEAST_CLUSTER_READS, LEAST_SHARE = 5, 30, 0.001
NOVELTIES = ("annotated", "new pairing", "new donor", "new acceptor", "both new")


@dataclass(frozen=True)
class Clusters:
    """A row per intron, in order of cluster and then of place. Clusters are numbered in genomic order."""

    junction: IntArray
    cluster: IntArray

    def __len__(self) -> int:
        return int(self.cluster.max(initial=-1)) + 1

    @property
    def starts(self) -> IntArray:
        """Each cluster's first row."""
        return np.flatnonzero(np.diff(self.cluster, prepend=-1))

    def leading(self, values: np.ndarray) -> IntArray:
        """Each cluster's row with the highest value."""
        return np.lexsort((-values, self.cluster))[self.starts]


def find_clusters(junctions: Intervals, reads: IntArray) -> Clusters:
    """`reads` are those of each junction in all samples. Losing a rare intron can split a cluster, hence the loop."""
    rows = np.flatnonzero((junctions.right - junctions.left < LONGEST_INTRON) & (reads >= LEAST_INTRON_READS))
    while True:
        cluster = _components(junctions.left[rows], junctions.right[rows])
        total, size = np.bincount(cluster, reads[rows])[cluster], np.bincount(cluster)[cluster]
        kept = (reads[rows] >= LEAST_SHARE * total) & (total >= LEAST_CLUSTER_READS) & (size > 1)
        if kept.all():
            order = np.argsort(cluster, kind="stable")
            return Clusters(rows[order], cluster[order])
        rows = rows[kept]


def _components(left: IntArray, right: IntArray) -> IntArray:
    """Each intron's number among the sets that shared sites join, counted as they first occur."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (lefts, first), (rights, second) = distinct(left), distinct(right)
    sites = len(lefts) + len(rights)
    graph = coo_array((np.ones(len(left), bool), (first, len(lefts) + second)), shape=(sites, sites))
    component: IntArray = connected_components(graph, directed=False)[1][first].astype(np.int64)
    return component


def novelties(left: IntArray, right: IntArray, annotated: Intervals) -> IntArray:
    """Each intron's place in `NOVELTIES`."""
    new_left, new_right, minus = ~among(left, annotated.left), ~among(right, annotated.right), strand_of(left) == MINUS
    new_donor, new_acceptor = np.where(minus, [new_right, new_left], [new_left, new_right])
    return np.where(annotated.find(left, right) >= 0, 0, 1 + new_donor + 2 * new_acceptor)
