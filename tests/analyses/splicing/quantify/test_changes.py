import numpy as np
import pandas as pd
import pytest
from scipy import stats

import strandline
from strandline.analyses.splicing.model.changes import change_p_values, group_sums
from strandline.analyses.splicing.simulate import write_study
from strandline.stats.adjust import q_values
from tests.analyses.splicing.helpers import psi_frame


def simulate(sizes, rho, *, shift=0.0, events=4000, extreme=False):
    """Beta-binomial counts at very unequal depths. With `shift`, the first tenth of the events change.

    `rho` is one for all, a pair with one for each group, or "varied" from event to event.
    """
    rng = np.random.default_rng(3)
    groups = np.repeat([0, 1], sizes)
    mean = rng.beta(0.4, 0.4, (events, 1)).clip(0.002, 0.998) if extreme else rng.uniform(0.1, 0.6, (events, 1))
    mean = mean + shift * groups * (np.arange(events) < events // 10)[:, None]
    rho = np.repeat(rho, sizes) if isinstance(rho, tuple) else rho
    tightness = 1 / (rng.lognormal(-4, 1.3, (events, 1)).clip(0, 0.9) if isinstance(rho, str) else rho) - 1
    reads = rng.poisson(100 * rng.lognormal(0, 0.7, (events, 1)) * rng.lognormal(0, 0.9, mean.shape))
    included = rng.binomial(reads, rng.beta(mean * tightness, (1 - mean) * tightness))
    return np.where(reads >= 10, included / np.maximum(reads, 1), np.nan), reads.astype(float), groups


def p_values(psi, reads, groups):
    sums = group_sums(psi, reads, groups, 2)
    return change_p_values(sums.over(np.array([True, False])), sums.over(np.array([False, True])))


@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize("rho", [1e-6, 0.02, 0.3, "varied"])
@pytest.mark.parametrize("sizes", [(3, 3), (4, 4), (5, 60), (30, 60)])
def test_no_change_gives_few_small_p_values(sizes, rho, extreme):
    p = p_values(*simulate(sizes, rho, extreme=extreme))
    assert 0.01 < np.mean(p[~np.isnan(p)] < 0.05) <= 0.07


@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize("rho", [(0.001, 0.3), (0.9, 0.01), (0.99, 0.3), (0.9, 0.9)])
@pytest.mark.parametrize("sizes", [(4, 4), (5, 60), (30, 30)])
def test_scatter_alone_is_no_change(sizes, rho, extreme):
    p = p_values(*simulate(sizes, rho, extreme=extreme))
    assert 0.005 < np.mean(p[~np.isnan(p)] < 0.05) <= 0.07


def test_few_events_in_a_small_group_of_nearly_all_or_nothing_cells():
    psi, reads, groups = simulate((5, 60), 0.8)
    p = np.concatenate([p_values(psi[rows], reads[rows], groups) for rows in np.split(np.arange(4000), 100)])
    assert np.mean(p[~np.isnan(p)] < 0.05) <= 0.05


def test_too_few_events_to_share_dispersion_are_still_tested_fairly():
    psi, reads, groups = simulate((4, 4), 0.05)
    p = np.concatenate([p_values(psi[rows], reads[rows], groups) for rows in np.split(np.arange(4000), 200)])
    assert 0.02 < np.mean(p[~np.isnan(p)] < 0.05) <= 0.07


def test_changes_are_found_more_often_than_by_a_t_test():
    psi, reads, groups = simulate((4, 4), 0.02, shift=0.3)
    called = q_values(p_values(psi, reads, groups)) < 0.05
    whole = ~np.isnan(psi).any(axis=1)
    by_t = np.zeros(len(psi), bool)
    by_t[whole] = q_values(stats.ttest_ind(psi[whole, :4], psi[whole, 4:], axis=1).pvalue) < 0.05
    assert called[:400][whole[:400]].mean() > max(0.75, 1.3 * by_t[:400][whole[:400]].mean())
    assert called[400:].sum() < 0.08 * called.sum()


def test_edge_patterns():
    psi = np.array([[0, 0, 0, 1, 1, 1], [1] * 6, [0.5] * 6, [0.2, np.nan, np.nan, 0.9, 0.8, 0.9]], float)
    switched, constant, level, unreplicated = p_values(psi, np.full(psi.shape, 50.0), np.repeat([0, 1], 3))
    assert switched < 1e-3
    assert (constant, level) == pytest.approx((1, 1))
    assert np.isnan(unreplicated)


def test_a_simulated_study_without_change_from_files_to_table(tmp_path):
    study = write_study(tmp_path, genes=1200, cells=4, seed=11, changes=False)
    result = strandline.splicing(**study.inputs)
    assert result.changes.p.count() > 2000
    assert (result.changes.p.dropna() < 0.05).mean() <= 0.07

    truth = pd.read_csv(tmp_path / "truth.tsv", sep="\t", index_col="gene")
    events = result.events
    # An isoform that stays near 3% has too few reads in twelve cells to enter the index.
    both_common = truth.index[truth.drop(columns="type").mean(axis=1).between(0.25, 0.75)]
    assert both_common.isin(events.gene).mean() > 0.95
    assert events.type.tolist() == truth.type[events.gene].tolist()
    psi = psi_frame(result)
    error = psi.to_numpy() - truth.loc[events.gene, psi.columns].to_numpy()
    assert abs(np.nanmean(error)) < 0.01
    assert np.nanmean(np.abs(error)) < 0.07
