"""What two groups' waypoints would be at equal read depth.

Fewer reads push cells toward 0 and 1, so depth alone makes a voyage. For each event, the cells of both groups
are ranked by depth, and at each rank the deeper cell is thinned to the reads of the shallower one, or to
fewer where those are copies of the same molecules. The counts of low and high cells are averages over all ways
to thin, so they need no seed.
"""

import math

import numpy as np

from strandline.analyses.distributions.model.coverage import inclusion_reads
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.significance import log_factorials, upper_tail
from strandline.analyses.distributions.model.waypoints import HIGH, LOW
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

_DEEPEST = 5000


def thinned_ends(
    distributions: Distributions, one: IntArray, other: IntArray, reads_per_molecule: float
) -> tuple[FloatArray, FloatArray]:
    """The expected numbers of low and high cells, shape (pairs, 2), in each of the two rows of each pair."""
    assert distributions.reads is not None
    ends = np.zeros((2, len(one), 2))
    for pair, rows in enumerate(zip(one.tolist(), other.tolist(), strict=True)):
        sides = []
        for row in rows:
            cells = slice(distributions.starts[row], distributions.starts[row + 1])
            depth = np.minimum(distributions.reads[cells] + 0.5, _DEEPEST).astype(np.int64)
            order = depth.argsort()
            sides.append((distributions.psi[cells][order], depth[order]))
        junctions = inclusion_junctions(*map(np.concatenate, zip(*sides, strict=True)))
        for side, (psi, depth) in enumerate(sides):
            _thin(
                psi,
                depth,
                sides[1 - side][1],
                junctions,
                float(reads_per_molecule),
                log_factorials(_DEEPEST),
                ends[side, pair],
            )
    return ends[0], ends[1]


def inclusion_junctions(psi: FloatArray, reads: IntArray) -> float:
    """2 where Psi is I / (I + 2E), as for a cassette exon, and 1 where it is I / (I + E).

    Only the right formula turns Psi back into whole reads. With the wrong one, a cell at 0.5 thinned to one read
    would be included half of the time, and a cell sequenced to one read two thirds of the time.
    """
    plain, doubled = (np.abs(counts - counts.round()).sum() for counts in (psi * reads, 2 * psi / (1 + psi) * reads))
    return 2.0 if doubled < plain / 2 else 1.0


@kernel
def _thin(
    psi: FloatArray,
    depth: IntArray,
    other_depth: IntArray,
    junctions: float,
    per_molecule: float,
    log_factorial: FloatArray,
    ends: FloatArray,
) -> None:
    """Both groups are sorted by depth. Cells of equal depth share their ranks, so their order cannot matter."""
    n, m = len(depth), len(other_depth)
    first = 0
    while first < n:
        reads, last = depth[first], first
        while last < n and depth[last] == reads:
            last += 1
        # Ranks are counted in units of 1 / (n m), which both groups' cells fill exactly.
        rank = first * m
        while rank < last * m:
            partner = rank // n
            theirs = min(other_depth[partner], reads)
            while (partner + 1) * n < last * m and min(other_depth[partner + 1], reads) == theirs:
                partner += 1
            until = min((partner + 1) * n, last * m)
            weight = (until - rank) / ((last - first) * m)
            # `same` is 1 / reads kept, such that two draws hit one molecule as often as in the partner.
            same = 1 - (theirs - 1) * (reads + per_molecule) / (reads * (theirs + per_molecule))
            fewer = int(1 / same + 1e-9)
            share = min((same - 1 / (fewer + 1)) * fewer * (fewer + 1), 1.0)
            _add_ends(psi[first:last], reads, fewer, weight * share, junctions, log_factorial, ends)
            if share < 1 - 1e-6:
                _add_ends(psi[first:last], reads, fewer + 1, weight * (1 - share), junctions, log_factorial, ends)
            rank = until
        first = last


@kernel
def _add_ends(
    psi: FloatArray, reads: int, kept: int, weight: float, junctions: float, log_factorial: FloatArray, ends: FloatArray
) -> None:
    """Add the chances that cells with `reads` reads are low and high when only `kept` of them are."""
    not_low = math.ceil(_read_share(LOW, junctions) * kept)
    high = math.ceil(_read_share(HIGH, junctions) * kept)
    for value in psi:
        if kept >= reads or value == 0 or value == 1:
            ends[0] += weight * (value < LOW)
            ends[1] += weight * (value >= HIGH)
        else:
            included = inclusion_reads(_read_share(value, junctions), reads)
            ends[0] += weight * (1 - upper_tail(not_low, included, reads - included, kept, log_factorial))
            ends[1] += weight * upper_tail(high, included, reads - included, kept, log_factorial)


@kernel(inline=True)
def _read_share(psi: float, junctions: float) -> float:
    """The share of reads that show inclusion."""
    return junctions * psi / (1 + (junctions - 1) * psi)
