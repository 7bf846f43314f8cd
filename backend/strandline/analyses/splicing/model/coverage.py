"""Where read depth is taken, and where reads that are not spliced are counted: places that the annotation fixes.

Events are known only when all files are read, and a whole genome's depth is too much to keep until then. But the event
view compresses introns and long exons, so it shows little more than the depth near their ends.
"""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.splicing.model.sites import among
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.kernels import kernel
from strandline.contract.ranges import ranges
from strandline.genome.positions import sequence_of

OVERHANG = 6
"""The bases that an unspliced read must cover on each side of an intron's edge."""
_STEPS = np.array([0, 15, 40, 80, 160, 400, 1500])


@dataclass(frozen=True)
class Probes:
    """Sites without a strand, in order."""

    sites: IntArray
    is_edge: BoolArray
    """An intron starts or has just ended at this site."""
    edges: IntArray

    @classmethod
    def of(cls, exon_edges: IntArray, intron_edges: IntArray) -> "Probes":
        """The edges cut the genome into pieces, which are probed ever more thinly from both ends."""
        cuts = np.unique(exon_edges)
        first, last = cuts[:-1, None], cuts[1:, None] - 1
        sites = np.hstack([first + _STEPS, last - _STEPS[::-1]])
        half = np.where(sequence_of(first) == sequence_of(last), (last - first) / 2, 0)
        wanted = np.hstack([half >= _STEPS, half > _STEPS[::-1]])
        sites, edges = np.append(sites[wanted], cuts[-1:]), cuts[among(cuts, intron_edges)]
        is_edge = np.zeros(len(sites), bool)
        is_edge[np.searchsorted(sites, edges)] = True
        return cls(sites, is_edge, edges)

    def visit(self, first: IntArray, last: IntArray, lane: IntArray, depth: IntArray) -> tuple[IntArray, IntArray]:
        """Add blocks of aligned bases to `depth`, and give each pair of a block and an edge that it runs through.

        `depth` has shape (lanes, sites). A block of lane -1 adds nothing to it.
        """
        crossing = np.zeros(len(first), bool)
        _visit(first, last, lane, self.sites, self.is_edge, depth, crossing)
        blocks = np.flatnonzero(crossing)
        start = np.searchsorted(self.edges, first[blocks] + OVERHANG)
        count = np.searchsorted(self.edges, last[blocks] + 1 - OVERHANG, side="right") - start
        return np.repeat(blocks, count), ranges(start, count)


@kernel
def _visit(
    first: IntArray,
    last: IntArray,
    lane: IntArray,
    sites: IntArray,
    is_edge: BoolArray,
    depth: IntArray,
    crossing: BoolArray,
) -> None:
    at = 0
    for block in range(len(first)):
        start, low, high = first[block], 0, len(sites)
        # In a sorted file the next block starts at or near the same probe.
        for reach in (0, 32):
            if (at <= reach or sites[at - reach - 1] < start) and (at + reach >= high or sites[at + reach] >= start):
                low, high = max(at - reach, 0), min(at + reach, high)
                break
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if sites[middle] < start else (low, middle)
        at = probe = low
        while probe < len(sites) and sites[probe] <= last[block]:
            if lane[block] >= 0:
                depth[lane[block], probe] += 1
            crossing[block] |= is_edge[probe] & (start + OVERHANG <= sites[probe] <= last[block] + 1 - OVERHANG)
            probe += 1
