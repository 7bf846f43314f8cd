"""The likelihood, the paths and the scan against their published values and slow twins."""

import numpy as np
import pytest

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Runs
from strandline.analyses.strandseq.model.excursions import known_inversions
from strandline.analyses.strandseq.model.likelihood import (
    FULL,
    QUICK,
    Evidence,
    best_fraction,
    depth_log_likelihood,
    log_likelihoods,
    partly_inverted,
    strand_log_likelihood,
)
from strandline.analyses.strandseq.model.paths import (
    LONGEST_INVERSION_MB,
    best_path,
    copy_path,
    ground_states,
    none_known,
    path_weights,
)
from strandline.analyses.strandseq.model.scan import FRACTIONS, promising_windows
from tests.oracles.strandseq import best_path_score, independent_strands, mixture_support

pytestmark = pytest.mark.xdist_group("strandseq")


def of_class(w, c, expected, number, p, background, drift=0.0, strand_drift=0.0):
    watson, crick = (weights[number] * expected / 2 for weights in st.strand_weights(background))
    mean, reads = watson + crick, float(w + c)
    strands = strand_log_likelihood(float(w), float(c), watson / mean, mean, p, strand_drift)
    return strands + depth_log_likelihood(reads, mean, p, drift)


def log_likelihood(status, ground, w, c, *drifts):
    forms = st.STATUSES[st.status_number(status)].classes(ground).items()
    return np.logaddexp.reduce([np.log(chance) + of_class(w, c, 100, n, 0.6, 0.05, *drifts) for n, chance in forms])


def one_cell(reads, ground, *, bin_mb=1.0, drifts=(0.0, 0.05, 0.0)):
    """Evidence from rows of Watson reads, Crick reads and the reads of two copies."""
    sums = np.pad(np.cumsum(reads, axis=0, dtype=float), ((1, 0), (0, 0)))[None]
    pieces, about = np.array([[0, 0, len(reads), ground]]), np.array([[0.6, 0.05, 0, *drifts]])
    return Evidence(sums, sums[..., 2].astype(np.float32), pieces, about, np.zeros((1, 3, 15)), bin_mb)


@pytest.mark.parametrize(
    ("status", "ground", "w", "c", "expected"),
    [
        ("ref", st.WW, 48, 52, -45.1219),
        ("inv_het", st.WW, 48, 52, -6.3120),
        ("idup_het", st.WW, 48, 52, -16.2288),
        ("del_hom", st.WW, 48, 52, -76.7199),
        ("ref", st.WC, 98, 51, -16.5105),
        ("inv_hom", st.WC, 98, 51, -16.5105),
        ("dup_het", st.UNPHASED, 98, 51, -7.3125),
        ("idup_het", st.UNPHASED, 98, 51, -7.3125),
    ],
)
def test_worked_likelihoods(status, ground, w, c, expected):
    assert log_likelihood(status, ground, w, c) == pytest.approx(expected, abs=1e-4)


def test_widened_likelihood():
    assert log_likelihood("inv_het", st.WW, 48, 52, 0.05, 0.002) == pytest.approx(-6.43388, abs=1e-4)
    found = log_likelihoods(
        one_cell([[48, 52, 100]], st.WW), 0, 1, np.array([0, st.status_number("inv_het")]), FULL, 1.0
    )
    assert found[1, 0] == pytest.approx(-6.43388, abs=1e-4)


@pytest.mark.parametrize(("megabases", "parts"), [(1.25, (0.08, 0.1, 0.05)), (5, (0.1, 0.05)), (80, (0.1 / 4, 0.05))])
def test_fine_and_then_local_drift_average_out_over_a_long_interval(megabases, parts):
    evidence = one_cell([[3000, 3100, 5000]], st.UNPHASED, bin_mb=float(megabases), drifts=(0.08, 0.1, 0.05))
    drift = np.linalg.norm(parts)
    expected = of_class(3000, 3100, 5000, st.CLASSES.index((1, 1)), 0.6, 0.05, drift, 0.002)
    assert log_likelihoods(evidence, 0, 1, np.array([0]), FULL, 1.0)[0, 0] == pytest.approx(expected)


def test_a_lost_copy_of_three_is_either_strand_as_often_as_the_cell_has_it():
    ground, loss = list(st.STATE_NAMES).index("WWC"), st.statuses_for(3)[1]
    assert st.STATUSES[loss].classes(ground) == pytest.approx(
        {st.CLASSES.index((1, 1)): 2 / 3, st.CLASSES.index((2, 0)): 1 / 3}
    )


@pytest.mark.parametrize("seed", range(4))
def test_best_path_is_the_best_path(seed):
    random = np.random.default_rng(seed)
    seen, scores = np.repeat(random.integers(0, 4, 30), random.integers(1, 6, 30)), random.normal(size=(4, 3))
    best_path(seen, scores, 2.5, path := np.empty(len(seen), np.int8))
    ours = scores[seen, path].sum() - 2.5 * np.count_nonzero(np.diff(path))
    assert ours == pytest.approx(best_path_score(scores[seen], np.zeros(3), 2.5))


def test_extreme_counts_do_not_underflow():
    found = [log_likelihood(status, st.WW, 9000, 500) for status in ("ref", "dup_hom")]
    assert found == pytest.approx([-8021.654, -7529.776], abs=1e-2)


def test_total_times_share_equals_two_independent_strands():
    random = np.random.default_rng(1)
    for number, copies in enumerate(st.CLASSES):
        w, c = random.integers(0, 200, 2).astype(float)
        expected, p, background = random.uniform([5, 0.1, 0.005], [300, 0.95, 0.2])
        found = of_class(w, c, expected, number, p, background)
        assert found == pytest.approx(independent_strands(w, c, expected, *copies, p, background), rel=1e-9)


@pytest.mark.parametrize(
    ("status", "ground", "copies"),
    [("inv_h1", st.WC, (0, 2)), ("inv_h1", st.CW, (2, 0)), ("del_h2", st.WC, (1, 0)), ("idup_h2", st.CC, (1, 2))],
)
def test_a_copy_follows_its_haplotypes_template(status, ground, copies):
    assert st.STATUSES[st.status_number(status)].classes(ground) == {st.CLASSES.index(copies): 1}


def test_worked_cell_fraction():
    ratios = np.array([8, 6, -5, -7, -4, 0, -9, -6, -3, 1.0])
    assert best_fraction(ratios, np.zeros(10)) == pytest.approx((0.282, 9.9134), abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_cell_fraction_equals_a_grid_search(seed):
    random = np.random.default_rng(seed)
    ratios = random.normal(random.uniform(-20, 20), 10.0 ** random.uniform(-1, 3), random.integers(1, 60))
    assert best_fraction(ratios, np.zeros(len(ratios))) == pytest.approx(mixture_support(ratios), abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_copy_path_is_the_best_path(seed):
    random = np.random.default_rng(seed)
    truth = np.repeat(random.integers(0, 15, 12), random.integers(1, 8, 12))
    w, c = (random.poisson(10 * weights[truth]).astype(np.float32) for weights in st.strand_weights(0.03))
    expected, weights, path = np.full(len(w), 20.0), st.quick_weights(0.7, 0.03), np.zeros(len(w), np.int8)
    copy_path(w, c, expected, *path_weights(0.7, 0.03, 2), 2, 8.0, path)
    scores, ends = np.column_stack([w, c, expected]) @ weights, np.where(st.CLASS_COPIES[:15] == 2, 0, -4)
    ours = scores[np.arange(len(w)), path].sum() + ends[path[[0, -1]]].sum() - 8 * np.count_nonzero(np.diff(path))
    assert ours == pytest.approx(best_path_score(scores, ends, 8))


@pytest.mark.parametrize(("may_sag", "seen"), [(False, [(1, 1), (1, 1)]), (True, [(2, 1), (1, 2)])])
def test_three_homologues_at_the_depth_of_two_keep_their_strands_if_depth_may_sag(may_sag, seen):
    w, c, path = np.repeat(np.float32([15, 9]), 30), np.repeat(np.float32([9, 15]), 30), np.zeros(60, np.int8)
    copy_path(w, c, np.full(60, 24.0), *path_weights(0.5, 0.03, 3, may_sag=may_sag), 3, 8.0, path)
    assert [st.CLASSES[number] for number in path[[0, -1]]] == seen


@pytest.mark.parametrize(
    ("runs", "templates"),
    [
        ([((2, 0), 80), ((1, 1), 3)], [2, 1]),
        ([((2, 0), 40), ((1, 1), 12), ((2, 0), 40)], [2, 2, 2]),
        ([((2, 0), 40), ((1, 1), 18), ((2, 0), 40)], [2, 1, 2]),
        ([((1, 1), 40), ((1, 0), 60)], [1, 1]),
        ([((3, 0), 40), ((2, 1), 30)], [2, 1]),
        ([((2, 0), 1), ((0, 1), 50)], [1, 1]),
    ],
    ids=["an end switches", "an inversion", "two exchanges", "a lost arm", "an exchange in a trisomy", "a lone copy"],
)
def test_ground_state_tells_exchanges_from_variants(runs, templates):
    lengths = [megabases for _, megabases in runs]
    path = np.repeat([st.CLASSES.index(copies) for copies, _ in runs], lengths).astype(np.int8)
    ground = np.zeros_like(path)
    ground_states(path, none_known(len(path)), 2, 1.0, np.full(2, LONGEST_INVERSION_MB), ground)
    assert ground.tolist() == np.repeat(templates, lengths).tolist()


def inverted_in_others(bins, *spans):
    first, after = np.array(spans).T
    cell, both_strands = np.arange(len(spans)), np.full(len(spans), st.CLASSES.index((1, 1)))
    return known_inversions(Runs(cell, first, after, both_strands, 0 * cell), np.full((len(spans), bins), st.WW))


def test_overlapping_inversions_of_other_cells_make_no_longer_one_of_two_exchanges():
    templates = np.repeat([2, 1, 2], [30, 24, 30])
    path = np.array([st.CLASSES.index((copies, 2 - copies)) for copies in templates], np.int8)
    known = inverted_in_others(len(path), (20, 32), (32, 44), (44, 56))
    ground_states(path, known, 2, 1.0, np.full(2, LONGEST_INVERSION_MB), ground := np.zeros_like(path))
    assert ground.tolist() == templates.tolist()


@pytest.mark.parametrize("exchange", [60, 90, 98, 99, 101, 102, 110, 140, 158, 159, 161, 162, 170, 200])
@pytest.mark.parametrize("homologue", [0, 1])
def test_an_exchange_in_or_beside_an_inversion_that_cells_share_keeps_its_place(exchange, homologue):
    bins, templates = np.arange(300), np.ones((2, 300), dtype=bool)
    templates[homologue, exchange:] = False
    watson = (templates[0] ^ ((bins >= 100) & (bins < 160))).astype(int) + templates[1]
    path = np.array([st.CLASSES.index((copies, 2 - copies)) for copies in watson], np.int8)
    ground_states(
        path,
        inverted_in_others(300, (100, 160)),
        2,
        0.2,
        np.full(2, LONGEST_INVERSION_MB),
        ground := np.zeros_like(path),
    )
    assert ground.tolist() == templates.sum(axis=0).tolist()


def test_scan_equals_scoring_each_window():
    random, cells, bins = np.random.default_rng(3), 30, 60
    ground = random.integers(0, 3, cells)
    copies = np.repeat(np.column_stack([ground, 2 - ground])[:, None], bins, axis=1)
    copies[:12, 20:24] = np.where(ground[:12, None, None] == 1, [1, 0], copies[:12, 20:24] // 2)
    reads = np.concatenate([random.poisson(10 * copies + 0.3), np.full((cells, bins, 1), 20.6)], axis=2)
    pieces = np.column_stack([np.arange(cells), np.zeros(cells, int), np.full(cells, bins), ground])
    about = np.tile([0.9, 0.02, 0, 0, 0.05, 0], (cells, 1))
    sums = np.pad(reads.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    evidence = Evidence(sums, sums[..., 2].astype(np.float32), pieces, about, st.quick_weights(*about.T[:2]), 0.1)
    statuses = st.statuses_for(2, named_only=True)
    windows = promising_windows(evidence, statuses)
    assert max(windows)[1:] == (20, 24)
    for score, first, after in windows:
        found = log_likelihoods(evidence, first, after, statuses, QUICK, 1.0)
        exact = max(np.logaddexp(np.log(1 - f), np.log(f) + found[1:] - found[0]).sum(axis=1).max() for f in FRACTIONS)
        # The scan's stand-in for ln(1 + exp(x)) is off by 0.006 at most, twice for each cell.
        assert score == pytest.approx(exact, abs=0.012 * cells)


def test_a_trace_of_an_inversion_is_no_evidence():
    # A thousand cells would add up whatever one gained.
    evidence = one_cell([[95, 5, 100]], st.WW)
    assert np.abs(partly_inverted(evidence, 0, 1, 1e-4, 2e-4)).max() < 0.005
