"""Power against worked values, full enumeration and simulation."""

import re

import numpy as np
import pytest
from scipy import stats

import strandline
from strandline.analyses.strandseq.simulate.cells import Experiment
from tests.analyses.strandseq.helpers import counts_of, genome
from tests.oracles.strandseq import independent_strands, power_by_sorting

pytestmark = pytest.mark.xdist_group("strandseq-power")


@pytest.fixture(scope="module")
def result():
    return strandline.strandseq_power(sizes=[100_000, 200_000], level=0.001, p=0.6, background=0.05, drift=0)


@pytest.mark.parametrize(
    ("state", "status", "expected"),
    [
        ("WW", "del_het", [0.189, 0.533, 0.924]),
        ("WW", "dup_het", [0.093, 0.273, 0.659]),
        ("WW", "inv_het", [0.899, 0.999, 1]),
        ("WC", "del_het", [0.820, 0.997, 1]),
        ("WC", "inv_hom", [0.001] * 3),
    ],
)
def test_worked_power_in_one_cell(result, state, status, expected):
    rows = result.power.query("cells == 1 and strand_state == @state and status == @status")
    assert list(rows.groupby("expected_reads").power.first()[[25, 50, 100]]) == pytest.approx(expected, abs=0.002)


def test_worked_translocation_power(result):
    power = result.translocation_power.set_index("cells").power
    assert list(power[[15, 20, 30, 40]]) == pytest.approx([0, 0.736, 0.939, 0.999], abs=0.001)


@pytest.mark.parametrize("reads", [30, 600])
def test_two_statuses_against_full_enumeration(reads):
    w, c = np.arange(3 * reads + 60)[:, None], np.arange(2 * reads + 60)
    chances = [np.exp(independent_strands(w, c, reads, *copies, 0.1, 0.3)) for copies in [(3, 0), (2, 1)]]
    found = (
        strandline.strandseq_power(
            statuses=["dup_h1"],
            against="idup_h1",
            sizes=[10**6],
            depths=[reads],
            cells=[1],
            p=0.1,
            background=0.3,
            level=0.01,
            drift=0,
        )
        .power.set_index("strand_state")
        .power
    )
    assert found["WW"] == pytest.approx(power_by_sorting(*chances, 0.01), abs=0.003)


def test_several_cells_against_simulation():
    random, draws, cells = np.random.default_rng(1), 100_000, 7

    def summed_ratio(true_copies):
        sizes = np.array([0.95, 0.05]) * true_copies * 10 / 2 * 1.5
        w, c = (random.negative_binomial(size, 0.6, (draws, cells)) for size in sizes)
        grid = np.arange(w.max() + 1)[:, None], np.arange(c.max() + 1)
        ratio = independent_strands(*grid, 10, 3, 0, 0.6, 0.05) - independent_strands(*grid, 10, 2, 0, 0.6, 0.05)
        return ratio[w, c].sum(axis=1)

    simulated = (summed_ratio(3) > np.quantile(summed_ratio(2), 0.95)).mean()
    power = strandline.strandseq_power(
        statuses=["dup_het"],
        sizes=[100_000],
        depths=[100],
        cells=[2, cells],
        level=0.05,
        p=0.6,
        background=0.05,
        drift=0,
    ).power
    assert power.query("strand_state == 'WW'").power.iloc[-1] == pytest.approx(simulated, abs=0.01)


def test_power_rises_with_size_depth_and_cells(result):
    for along in ("size", "depth", "cells"):
        others = [name for name in ("status", "strand_state", "size", "depth", "cells") if name != along]
        assert result.power.groupby(others).power.diff().min() > -1e-6


def test_drift_caps_what_depth_alone_can_show():
    """With many reads a WW cell's depth is lognormal, and the best test is a threshold on it."""
    power = strandline.strandseq_power(
        statuses=["dup_het"], sizes=[5_000_000], depths=[4000], cells=[1], level=0.001, drift=0.11
    )
    spread = np.sqrt(0.11**2 + 1 / (0.4 * 25_000))
    assert power.power.query("strand_state == 'WW'").power.item() == pytest.approx(
        stats.norm.cdf(np.log(1.5) / spread - stats.norm.isf(0.001)), abs=0.04
    )


def test_the_search_needs_more_than_a_known_segment_and_two_cells_for_an_inversion():
    design = {"statuses": ["del_het", "inv_het"], "sizes": [5_000_000], "depths": [250], "cells": [1, 2]}
    search, known = (
        strandline.strandseq_power(**design, level=level).power.query("strand_state == 'WW'") for level in (None, 0.001)
    )
    assert search.power.iloc[0] < 0.2 < 0.9 < known.power.iloc[0]
    assert list(search.power.iloc[2:]) == [0, 1]
    assert known.recall.isna().all()


def test_a_run_gives_its_own_noise_and_depth():
    run = strandline.strandseq(counts_of(Experiment(genome(2, 30), 8, reads_per_mb=(300, 300), p=0.8)))
    result = strandline.strandseq_power(run, statuses=["del_het"], sizes=[10**6])
    assert sorted(set(result.power.depth)) == pytest.approx([150, 300, 600], rel=0.05)
    assert float(re.search(r"p = ([\d.]+)", result.manifest.methods)[1]) == pytest.approx(0.8, abs=0.05)
    assert "8 cells" in result.manifest.methods


def test_a_status_cannot_be_told_from_itself():
    with pytest.raises(strandline.InputError, match="but itself"):
        strandline.strandseq_power(statuses=["ref"])
