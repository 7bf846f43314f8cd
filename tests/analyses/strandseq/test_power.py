"""Power against worked values, full enumeration and simulation."""

import numpy as np
import pytest

import strandline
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


def test_a_status_cannot_be_told_from_itself():
    with pytest.raises(strandline.InputError, match="but itself"):
        strandline.strandseq_power(statuses=["ref"])
