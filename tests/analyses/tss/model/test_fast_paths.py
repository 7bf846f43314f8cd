"""Compiled and columnar code against the plain way of doing the same."""

import numpy as np
import pytest

from strandline.analyses.tss.model.signals import Coverage
from strandline.analyses.tss.sites.master_table import _text


@pytest.mark.parametrize("tracks", [1, 2, 5])
def test_tracks_add_up_base_by_base(tracks):
    rng = np.random.default_rng(tracks)
    dense = (rng.poisson(0.7, (tracks, 400)) * rng.random((tracks, 1))).astype(np.float32).repeat(3, axis=1)
    dense[1:2] = 0
    parts = [Coverage.of_runs(at, at + 1, row[at]) for row, at in zip(dense, map(np.flatnonzero, dense), strict=True)]
    total = Coverage.total(parts)
    assert (np.diff(total.at) > 0).all()
    assert total.dense(0, 1201).tolist() == [*dense.sum(axis=0, dtype=np.float64).astype(np.float32), 0]


def test_master_table_numbers_are_spelled_as_python_rounds_them():
    values = np.r_[np.random.default_rng(1).lognormal(0, 5, 2000).clip(max=9e9), 0, 7, 0.0625, -3.5].astype(np.float32)
    assert _text(values).to_pylist() == [str(round(value, 3)) for value in values.tolist()]
    assert _text(np.array([np.nan, np.inf])).to_pylist() == ["NA", "Infinity"]
    assert _text(np.array([[100, np.inf], [100.01, np.nan]]), most=100).to_pylist() == ["100.0", ">100", ">100", "NA"]
