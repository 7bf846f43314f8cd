"""How unevenly a library has read its homologues.

In some libraries each homologue has a depth of its own. If those depths are gamma distributed, the depth of N of them
varies by b² as a share of its mean, their Watson share s varies by b² s (1 - s), and the two are independent
(Lukacs 1955, doi:10.1214/aoms/1177728549). So b can be measured on the strands of chromosomes with normal depth,
where no gain or loss adds to it.
"""

from collections.abc import Callable

import numpy as np

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage
from strandline.analyses.strandseq.model.own_changes import short_changes
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_SHORTEST_MB = 20
_FEWEST_CHROMOSOMES, _MANY_CHROMOSOMES = 3, 5
_IN_A_VARIANT = 0.05
"""A bin's weight there. It is not 0, since very uneven homologues can pass for variants all along a third."""


def fit_imbalance(
    coverage: Coverage, path: IntArray, ground: IntArray, background: FloatArray, expected: Callable[[int], FloatArray]
) -> tuple[FloatArray, BoolArray]:
    """Each cell's b, or NaN; and whether it is NaN only because too few chromosomes have a normal depth.

    `expected` gives a cell's reads of two copies in each bin.
    b² is the covariance of the first and the last third of each long run of one strand state. Counting noise drops
    out. A tumour cell has gains and losses in both thirds, so the short ones of its `path` hardly count.
    """
    runs, imbalance = coverage.runs(ground), np.full(len(ground), np.nan)
    enough = np.zeros(len(ground), dtype=bool)
    third = (runs.after - runs.first) // 3
    long = np.flatnonzero(st.BOTH_STRANDS[runs.value] & (3 * third * coverage.bin_size >= _SHORTEST_MB * 1e6))
    ends = np.column_stack([runs.first, runs.first + third, runs.after - third, runs.after])
    for cell, own in enumerate(np.split(long, np.searchsorted(runs.cell[long], np.arange(1, len(ground))))):
        reads, weight = coverage.watson[cell] + coverage.crick[cell], _outside_variants(coverage, path[cell])
        w, counted, seen, of_two = (
            np.add.reduceat(np.append(values, 0), ends[own].ravel()).reshape(-1, 4)[:, ::2]
            for values in (weight * coverage.watson[cell], weight * reads, reads, expected(cell))
        )
        templates, copies = st.WATSON_TEMPLATES[runs.value[own]], st.HOMOLOGUES[runs.value[own]]
        share = background[cell] + (1 - 2 * background[cell]) * templates / copies
        normal = np.abs(2 * seen.sum(axis=1) / of_two.sum(axis=1) - copies) < 0.5
        # An isochromosome has the normal depth on average.
        normal &= np.ptp(2 * seen / of_two, axis=1) < 1
        chromosome = coverage.bins.chromosome[runs.first[own]]
        enough[cell], chromosome = len(np.unique(chromosome)) >= _MANY_CHROMOSOMES, chromosome[normal]
        if len(np.unique(chromosome)) >= _FEWEST_CHROMOSOMES:
            departures = w / np.maximum(counted, _IN_A_VARIANT) - share[:, None]
            products = (departures.prod(axis=1) / (share * (1 - share)))[normal]
            # A gain or a loss can have a nearly normal depth, so no chromosome counts for more than all others do.
            most = products[chromosome != chromosome[products.argmax()]].max()
            imbalance[cell] = np.sqrt(max(0.0, np.minimum(products, most).mean()))
    return imbalance, enough & np.isnan(imbalance)


def _outside_variants(coverage: Coverage, path: IntArray) -> FloatArray:
    """Each bin's weight, by one cell's path."""
    runs = coverage.runs(path[None])
    return np.repeat(np.where(short_changes(coverage, runs), _IN_A_VARIANT, 1.0), runs.after - runs.first)
