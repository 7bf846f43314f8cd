"""A sample's copies, from few cells and through background."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import strandline
from strandline.analyses.strandseq.model.ploidy import strand_scores
from strandline.analyses.strandseq.model.quality import TWO_CELLS
from strandline.analyses.strandseq.simulate.cells import GRCH38, REAL_DRIFT, Experiment
from tests.analyses.strandseq.helpers import counts_of, genome, passing, table_of
from tests.analyses.strandseq.real_cells import strayed
from tests.support import codes


def human(cells, **changes):
    return Experiment(GRCH38, cells, bin_size=500_000, drift=REAL_DRIFT, **changes)


def with_background(experiment, shares):
    reads = np.array([cell.reads.sum(axis=0) for cell in experiment]).swapaxes(0, 1)
    return table_of(experiment.bins, *strayed(reads, shares, np.random.default_rng(0)))


@pytest.mark.parametrize("background", [0.02, 0.18])
def test_copy_number_scores_equal_scipys_mixture(background):
    w, c = np.random.default_rng(2).integers(0, 150, (2, 6, 4))
    n, expected = w + c, np.zeros((4, 6))
    for copies in range(1, 7):
        shares = background + (1 - 2 * background) * np.arange(copies + 1)[:, None, None] / copies
        concentration = 1 / (1 / (2.3 * n + 1) + 0.002)
        each = stats.betabinom.pmf(w, n, concentration * shares, concentration * (1 - shares))
        mixed = np.tensordot(stats.binom.pmf(np.arange(copies + 1), copies, 0.5), each, 1)
        expected[:, copies - 1] = np.log(0.98 * mixed + 0.02 / (n + 1)).sum(axis=0)
    np.testing.assert_allclose(strand_scores(w.astype(float), c.astype(float), background), expected, rtol=1e-8)


def lone_libraries(ploidy):
    return pd.concat(counts_of(human(1, ploidy=ploidy, seed=seed), f"s{seed}") for seed in range(5))


def refusal_of(counts, **options):
    with pytest.raises(strandline.InputError) as refusal:
        strandline.strandseq(counts, **options)
    return refusal.value


@pytest.mark.parametrize(("ploidy", "given"), [(1, None), (2, None), (3, 3), (4, 4)])
def test_one_library_alone_has_its_ploidy(ploidy, given):
    result = strandline.strandseq(lone_libraries(ploidy), samples="separate", ploidy=given)
    assert list(result.details["ploidy"].values()) == 5 * [ploidy]
    assert passing(result).empty


@pytest.mark.parametrize("ploidy", [3, 4])
def test_the_run_asks_before_it_gives_one_library_more_than_two_copies(ploidy):
    refusal = refusal_of(lone_libraries(ploidy), samples="separate")
    assert (refusal.code, refusal.field) == ("which-ploidy", "ploidy")
    assert refusal.message.count(f"{ploidy} copies in s") == 5


@pytest.mark.parametrize(("ploidy", "cells", "two"), [(2, 3, 2), (2, 5, 3), (2, 16, 11), (1, 16, 13)])
def test_a_sample_that_is_mostly_doublets_is_asked_about_and_the_answer_drops_them(ploidy, cells, two):
    counts = counts_of(
        human(cells, ploidy=ploidy, failed=dict.fromkeys(range(two), "doublet"), reads_per_mb=(250, 250))
    )
    assert refusal_of(counts).code == "which-ploidy"
    result = strandline.strandseq(counts, ploidy=ploidy)
    assert result.cells["pass"].tolist() == two * [False] + (cells - two) * [True]
    assert passing(result).empty


def test_a_sample_in_doubt_spares_the_others():
    result = strandline.strandseq(pd.concat([counts_of(human(2, ploidy=3), "few"), counts_of(human(6), "two")]))
    assert result.cells.groupby("sample")["pass"].sum().to_dict() == {"few": 0, "two": 6}
    assert {"which-ploidy", "sample-failed"} <= set(codes(result))
    assert [trace.name for trace in result.figure("cell_quality").data] == ["Passed", "Unclear ploidy"]


@pytest.mark.parametrize(("ploidy", "given"), [(1, 2), (2, 1), (2, 3), (3, 2), (4, 2), (4, 3)])
def test_a_ploidy_that_many_cells_contradict_is_refused(ploidy, given):
    assert refusal_of(counts_of(human(12, ploidy=ploidy)), ploidy=given).code == "ploidy-mismatch"


def test_three_triploid_cells_are_not_analysed_as_diploid_on_the_users_word():
    refusal = refusal_of(counts_of(human(3, ploidy=3)), ploidy=2)
    assert (refusal.code, "look like 3 copies" in refusal.message) == ("ploidy-mismatch", True)


@pytest.mark.parametrize("share", [0.24, 0.26, 0.28])
@pytest.mark.parametrize(("cells", "code"), [(1, "which-ploidy"), (24, "not-strand-specific")])
def test_two_copies_with_a_quarter_of_background_are_not_taken_for_four(cells, code, share):
    assert refusal_of(with_background(human(cells), np.full(cells, share))).code == code


@pytest.mark.parametrize("ploidy", [2, 3])
def test_background_is_not_taken_for_more_copies_and_the_worst_libraries_are_dropped(ploidy):
    background = np.r_[np.linspace(0.06, 0.11, 8), np.linspace(0.14, 0.22, 8)]
    result = strandline.strandseq(with_background(human(16, ploidy=ploidy, background=1e-4), background))
    cells = result.cells.set_index("cell").loc[[f"cell{at}" for at in range(16)]]
    assert result.summary["ploidy"] == ploidy
    assert cells.reason.fillna("").tolist() == 8 * [""] + 8 * ["not strand-specific"]
    assert cells.alpha[:8].to_numpy() == pytest.approx(background[:8], abs=0.01)
    assert cells.alpha[8:].to_numpy() == pytest.approx(background[8:], abs=0.04)


@pytest.mark.parametrize("share", [0.16, 0.2])
def test_a_sample_with_too_much_background_is_told_so(share):
    with pytest.raises(strandline.InputError, match="12% of the reads") as refusal:
        strandline.strandseq(with_background(human(24, ploidy=3), np.full(24, share)))
    assert refusal.value.code == "not-strand-specific"


def test_five_copies_are_not_taken_for_three_with_background():
    result = strandline.strandseq(counts_of(human(16, ploidy=5)))
    assert (result.summary["ploidy"], result.cells["pass"].all()) == (5, True)


def test_a_noisy_library_among_clean_ones_is_not_said_to_be_two_cells():
    counts = with_background(human(16, failed={0: "doublet"}), np.r_[0, 0.19, np.zeros(14)])
    reasons = strandline.strandseq(counts).cells.set_index("cell").reason.dropna().to_dict()
    assert reasons == {"cell0": "two cells or tetraploid", "cell1": "not strand-specific"}


@pytest.mark.parametrize("ploidy", [6, 7])
def test_a_sample_with_too_many_copies_is_refused_and_spares_the_others(ploidy):
    many = counts_of(Experiment(genome(20, 40), 24, ploidy=ploidy), "many")
    with pytest.raises(strandline.InputError, match="six or more") as refusal:
        strandline.strandseq(many)
    assert refusal.value.code == "too-many-copies"
    result = strandline.strandseq(pd.concat([many, counts_of(Experiment(genome(20, 40), 10, seed=2), "two")]))
    assert result.cells.groupby("sample")["pass"].sum().to_dict() == {"many": 0, "two": 10}
    assert {"too-many-copies", "sample-failed"} <= set(codes(result))
    assert [trace.name for trace in result.figure("cell_quality").data] == ["Passed", "Too many copies"]


def test_tetraploid_cells_on_one_chromosome_are_seldom_taken_for_doublets():
    samples = [counts_of(Experiment(genome(1, 100), 16, ploidy=4, seed=seed), f"s{seed}") for seed in range(20)]
    assert strandline.strandseq(pd.concat(samples)).cells["reason"].eq(TWO_CELLS).mean() < 0.02
    assert strandline.strandseq(pd.concat(samples), ploidy=4).cells["pass"].mean() > 0.98
