"""Depth that strays from one megabase to the next."""

import numpy as np
import pytest

import strandline
from strandline.analyses.strandseq.model.fine_drift import fit_fine_drift
from strandline.analyses.strandseq.simulate.cells import REAL_DRIFT, Experiment
from tests.analyses.strandseq.helpers import MB, UNEVEN, counts_of, genome, passing

pytestmark = pytest.mark.xdist_group("strandseq")


def fitted(depth, stretch=None):
    """`depth` has the shape (cells, windows)."""
    cells, windows = depth.shape
    seen, expected = np.random.default_rng(1).poisson(400 * depth), np.full(depth.shape, 400.0)
    stretch = np.zeros(windows) if stretch is None else stretch
    return fit_fine_drift(seen, expected, np.ones(cells), np.zeros(cells), stretch, np.ones(windows))


def test_a_cell_has_its_own_fine_drift_or_the_median_cell_s_and_its_variants_do_not_count():
    depth = np.random.default_rng(0).lognormal(0, np.c_[[0, 0.06, 0.06, 0.06, 0.15]], (5, 4000))
    depth[3] *= np.repeat(np.resize([1, 1.5, 1, 0.5], 40), 100) ** (np.arange(4000) < 1000)
    found = fitted(depth)
    assert found.of_cells == pytest.approx([0.06, 0.06, 0.06, 0.06, 0.15], rel=0.1)
    assert found.shared < 0.03


def test_bias_is_the_part_of_the_steps_that_cells_share():
    # It has the variance of counting 400 reads.
    bias = np.random.default_rng(0).lognormal(0, 0.05, 4000)
    assert fitted(np.tile(bias, (8, 1))).shared == pytest.approx(0.5, abs=0.06)


def test_contigs_of_one_window_have_no_fine_drift():
    assert not fitted(np.random.default_rng(0).lognormal(0, 0.3, (3, 50)), np.arange(50)).of_cells.any()


def test_uneven_libraries_make_no_call_and_lower_the_power_that_their_run_promises():
    even, uneven = (
        strandline.strandseq(counts_of(Experiment(genome(12, 70), 16, bin_size=50_000, **noise)))
        for noise in ({"drift": REAL_DRIFT}, UNEVEN | {"ripples": {0.03: 0.25, 0.1: 0.2}})
    )
    assert even.cells.tau_fine.median() < 0.02 < 0.08 < uneven.cells.tau_fine.median()
    assert passing(uneven).empty
    design = {"statuses": ["del_het"], "sizes": [MB], "cells": [1], "depths": [500], "p": 0.5, "level": 1e-6}
    powers = [strandline.strandseq_power(run=run, **design).power.set_index("strand_state") for run in (even, uneven)]
    assert powers[1].power["WW"] < powers[0].power["WW"] - 0.05
