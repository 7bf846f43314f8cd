from collections import Counter

import numpy as np
import pytest

from strandline.analyses.splicing.model.matrix import Counts, assemble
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
        offsets, entries = assemble([Counts.narrowed(50, *block, 0, 9, 1) for block in rows], pool_of, merged, 25)
    places = zip(np.repeat(np.arange(25), np.diff(offsets)), entries["sample"], strict=True)
    assert list(zip(places, entries["unique"], strict=True)) == sorted(expected.items())
