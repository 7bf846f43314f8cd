from collections import Counter

import numpy as np
import pytest

from strandline.analyses.splicing.model.matrix import Counts, JunctionMatrix, Terms, assemble
from strandline.analyses.splicing.model.sites import Intervals
from strandline.contract.parallel import use_threads


@pytest.mark.parametrize("pools", [1, 3, 11])
@pytest.mark.parametrize("threads", [1, 2])
def test_the_matrix_holds_each_pool_s_sums(pools, threads):
    rng = np.random.default_rng(pools)
    pool_of, merged = rng.integers(-1, pools, 20), rng.integers(25, size=30)
    rows = [(rng.integers(20, size=50 if n % 2 else None), *rng.integers(30, size=(2, 50))) for n in range(12)]
    expected = Counter()
    for block in rows:
        for sample, junction, reads in np.broadcast(*block):
            if pool_of[sample] >= 0:
                expected[merged[junction], pool_of[sample]] += reads
    with use_threads(threads):
        offsets, entries = assemble(
            [Counts.narrowed(50, *block, 0, 9, 1) for block in rows], pool_of, merged, 25, pools
        )
    places = zip(np.repeat(np.arange(25), np.diff(offsets)), entries["sample"], strict=True)
    assert sorted(zip(places, entries["unique"], strict=True)) == sorted(expected.items())


@pytest.mark.parametrize("samples", [7, 70_000])
def test_gathered_counts_are_the_dense_matrix_s_sums(samples):
    rng = np.random.default_rng(1)
    sample, junction, reads = (
        samples - 1 - rng.integers(7, size=60),
        rng.integers(12, size=60),
        rng.integers(4, size=60),
    )
    dense = np.zeros((13, samples), int)
    np.add.at(dense, (junction, sample), reads)
    stored = assemble(
        [Counts.narrowed(60, sample, junction, reads, 0, 0, 0)], np.arange(samples), np.arange(12), 12, samples
    )
    matrix = JunctionMatrix(Intervals(np.arange(12), np.arange(12)), None, *stored, [""] * samples, True)
    parts = [(rng.integers(9, size=15), rng.integers(-1, 12, 15)) for _ in range(3)]
    expected, found = np.zeros((2, 9, samples, 3), int)
    for slot, (feature, row) in enumerate(parts):
        np.add.at(expected[:, :, slot], feature, dense[row])
    feature, sample, counts = matrix.gather(terms := Terms.of(9, parts))
    found[feature, sample] = counts
    assert (found == expected).all()
    assert len(counts) == expected.any(axis=2).sum()
    assert (matrix.pooled(terms) == expected.sum(axis=1)).all()
