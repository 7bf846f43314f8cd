"""The fast code against slow twins and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strandline.analyses.tss.model import classes, promoter, three_step, trained, units
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.callers import Callers
from strandline.analyses.tss.model.comparison import ReferenceSites, match
from strandline.analyses.tss.model.signals import Coverage
from strandline.analyses.tss.model.study import Condition, Library, StartSiteStudy
from tests.oracles import tss as oracle


def coverage_of(values, first=0):
    at = first + np.flatnonzero(values)
    return Coverage.of_runs(at, at + 1, np.asarray(values, np.float32)[at - first])


def merged(values):
    """Like a reader's output, with equal neighbours joined."""
    values = np.r_[0, values, 0].astype(np.float32)
    at = np.r_[0, np.flatnonzero(np.diff(values)) + 1]
    return Coverage(at.astype(np.int32), values[at])


@pytest.mark.parametrize(("seed", "conditions", "replicates", "controls"), [(1, 1, 1, 0), (2, 2, 2, 1), (3, 2, 3, 2)])
@pytest.mark.parametrize("circular", [False, True])
def test_step_test_equals_its_slow_twin_at_every_threshold(seed, conditions, replicates, controls, circular):
    rng, axis = np.random.default_rng(seed), Axis(["c"], np.array([600]), frozenset("c" * circular))
    rate = rng.lognormal(-3, 2.5, 600)
    rate[[0, 20, -2]] = 30
    starts = [
        [[rng.poisson(rate * rng.lognormal(0, 1, 600)) for _ in range(n)] for n in (replicates, controls)]
        for _ in range(conditions)
    ]

    def libraries(counts):
        return [Library.of(axis, "", "ends", 1, coverage_of(one, axis.offsets[0])) for one in counts]

    study = StartSiteStudy(axis, [Condition("", libraries(plus), libraries(minus)) for plus, minus in starts], {})
    sites = Callers(study).step().sites
    expected = [oracle.step_scores(plus, minus, conditions, circular) for plus, minus in starts]
    assert len(sites) > 15
    for site in sites.itertuples():
        assert site.score == pytest.approx(expected[site.condition][site.at - axis.offsets[0]], abs=1e-9)
    for threshold in (-20, -3, 0):
        assert (sites["at"][sites["score"] >= threshold] - axis.offsets[0]).tolist() == oracle.pooled(
            expected, threshold
        )


def test_a_clear_site_is_called_however_many_conditions_there_are():
    axis = Axis(["c"], np.array([100]))
    library = Library.of(axis, "", "ends", 1, coverage_of([0] * 60 + [900], axis.offsets[0]))
    assert Callers(StartSiteStudy(axis, [Condition("", [library], [])] * 40, {})).step().sites["score"].item() > 2


@given(st.integers(0, 10_000), st.booleans(), st.sampled_from([0, 400]))
def test_classes_equal_their_slow_twin(seed, nearest_wins, turn):
    rng = np.random.default_rng(seed)
    start = rng.choice(399, rng.integers(8), replace=False) + 1
    genes = pd.DataFrame({"replicon": "c", "start": start, "end": start + rng.choice([3, 9, 60], len(start))})
    genes = genes.assign(strand=rng.choice(["+", "-"], len(start)))[~(genes["end"] % 400).duplicated()].reset_index(
        drop=True
    )
    sites = pd.DataFrame(
        {"replicon": "c", "position": rng.choice(400, 60, replace=False) + 1, "strand": rng.choice(["+", "-"], 60)}
    ).assign(height=rng.integers(3, size=60).astype(float))
    links = classes.classify(
        sites, genes.assign(leader=0, turn=turn), max_utr=40, antisense_reach=10, nearest_wins=nearest_wins
    )
    found = [
        (*sites.iloc[site, 1:3], classes.CLASSES[kind], gene if gene >= 0 else None, utr if utr >= 0 else None)
        for site, gene, kind, utr in links[["site", "gene", "kind", "utr"]].to_numpy().tolist()
    ]
    listed = zip(sites["position"], sites["strand"], sites["height"], strict=True)
    turns = [
        (name, a + shift, b + shift, side) for name, _, a, b, side in genes.itertuples() for shift in {-turn, 0, turn}
    ]
    expected = oracle.classes(listed, turns, 40, 10, nearest_wins)
    assert (len(found), set(found)) == (len(expected), set(expected))


@given(st.sets(st.integers(1, 60)), st.sets(st.integers(1, 60)), st.integers(0, 5))
def test_matching_equals_its_slow_twin(calls, reference, tolerance):
    calls, reference = (np.array(sorted(one), int) for one in (calls, reference))
    partner = match(calls, reference, tolerance)
    expected = oracle.matched(*([("c", at, "+") for at in one] for one in (calls, reference)), tolerance)
    assert dict(zip(calls[partner >= 0], reference[partner[partner >= 0]], strict=True)) == {
        call[1]: site[1] for call, site in expected.items()
    }


def reads(seed, weights=(1.0,), chances=None, count=4000, length=60_000):
    """Coverage of reads from clustered starts, each with one of the weights."""
    rng = np.random.default_rng(seed)
    rate = rng.lognormal(0, 2, length - 100)
    start, weight = rng.choice(len(rate), count, p=rate / rate.sum()), rng.choice(weights, count, p=chances)
    ends = np.bincount(start, weight, length)
    return np.cumsum(ends - np.bincount(start + rng.integers(25, 100, count), weight, length)).round(9).clip(0), ends


MULTI_MAPPED = {"weights": [1, 1 / 2, 1 / 3, 1 / 7], "chances": [0.6, 0.25, 0.1, 0.05]}
DEEP_WITH_REPEATS = {"weights": [1, 1 / 7], "chances": [0.997, 0.003], "count": 400_000}


@pytest.mark.parametrize("factor", [1, 1e-4, 0.37, 2, 10, 1234.5])
@pytest.mark.parametrize(
    "library", [{}, MULTI_MAPPED, {"count": 400_000}, DEEP_WITH_REPEATS], ids=["plain", "multi-mapped", "deep", "both"]
)
@pytest.mark.parametrize("signal", ["coverage", "ends"])
def test_scaling_changes_no_read_start(factor, library, signal):
    values = reads(1, **library)[signal == "ends"]
    track = merged(values * factor)
    unit = units.recover_unit(track, signal)
    assert unit == pytest.approx(factor, rel=1e-3)
    axis = Axis(["c"], np.array([100_000]))
    scaled, plain = (
        Library.of(axis, "", signal, unit, units.in_reads(track, unit)),
        Library.of(axis, "", signal, 1, merged(values)),
    )
    np.testing.assert_array_equal(scaled.starts.at, plain.starts.at)
    np.testing.assert_array_equal(scaled.starts.count, plain.starts.count)


@pytest.mark.parametrize(("factor", "decimals"), [(0.137, 2), (0.04321, 3), (17.26, 0)])
def test_the_unit_survives_rounding_in_the_file(factor, decimals):
    assert units.recover_unit(merged((reads(2)[0] * factor).round(decimals)), "coverage") == pytest.approx(
        factor, rel=0.005
    )


@pytest.mark.parametrize("least", [2, 3, 5])
def test_counts_that_were_cut_off_keep_their_unit(least):
    ends = reads(3, count=40_000)[1]
    assert units.recover_unit(merged(np.where(ends >= least, ends, 0) * 0.3), "ends") == pytest.approx(0.3, rel=1e-4)


def test_values_that_count_nothing_have_no_unit():
    values = np.random.default_rng(4).lognormal(1, 1.5, 5000).round(2)
    assert units.recover_unit(merged(values), "ends") is None


@pytest.mark.parametrize("count", [100, 4000, 1_000_000])
def test_signal_kind_at_any_depth(count):
    assert [units.signal_kind(merged(values)) for values in reads(5, count=count)] == ["coverage", "ends"]


def test_moving_z_is_the_same_across_chunks(monkeypatch):
    monkeypatch.setattr(three_step, "_CHUNK", 257)
    axis, values = Axis(["c"], np.array([3000])), reads(6, count=300, length=3000)[0]
    first = axis.offsets[0]
    regions = three_step.anomalous_regions(coverage_of(values, first), axis, "moving-z", seed=1)
    padded = np.r_[np.zeros(100), values]
    anomalous = [
        (x - padded[i : i + 100].mean()) / np.sqrt(padded[i : i + 100].var() + 1) > 3 for i, x in enumerate(values)
    ]
    expected = np.flatnonzero(np.diff(np.r_[0, anomalous]) == 1)
    assert len(expected) > 3
    np.testing.assert_array_equal(regions.drop_duplicates("region")["at"] - first, expected)


@pytest.mark.parametrize("planted", [True, False])
def test_any_promoter_is_learned_and_none_is_invented(planted):
    rng = np.random.default_rng(7)
    codes, seeds = rng.integers(4, size=40_000).astype(np.uint8), np.arange(100, 39_900, 130)
    shift = rng.choice([-1, 0, 1], len(seeds), p=[0.2, 0.6, 0.2])
    if planted:  # An archaeal TATA box, far from where bacteria have theirs.
        codes[(seeds + shift - 30)[:, None] + np.arange(7)] = [3, 3, 3, 0, 3, 0, 0]
    learned = promoter.learn(codes, np.ones(4, int), seeds, np.arange(len(seeds)) % 5, seeds[:0])
    assert learned.found == planted
    if planted:
        assert learned.box[6:13].argmax(axis=1).tolist() == [3, 3, 3, 0, 3, 0, 0]
        assert np.mean(learned.score(codes, seeds, seeds * 0)[1] == shift) > 0.98


def test_stored_trees_predict_what_scikit_learn_does():
    rng = np.random.default_rng(8)
    features = rng.poisson(3, (500, len(trained.FEATURES))).astype(float)
    model = trained.fit(features, features[:, 0] * features[:, 3] + rng.normal(0, 3, 500) > 12, seed=1)
    scorer = trained.Scorer.model_validate_json(trained.as_data(model).model_dump_json())
    np.testing.assert_allclose(scorer.log_odds(features + 0.5), model.decision_function(features + 0.5), atol=1e-10)


def test_held_out_scores_cannot_learn_random_labels():
    rng = np.random.default_rng(9)
    # Each site appears twice, as in two conditions: a split by rows would find its twin in the training set.
    features, known = np.tile(rng.random((250, len(trained.FEATURES))), (2, 1)), np.tile(rng.random(250) < 0.5, 2)
    held_out, whole = trained.cross_fit(features, known, np.ones(500, bool), np.tile(np.arange(250) % 5, 2), seed=1)
    assert np.mean((whole.log_odds(features) > 0) == known) > 0.9
    assert np.mean((held_out > 0) == known) < 0.6


def test_a_list_covers_only_where_its_sites_are():
    axis = Axis(["c", "p"], np.array([1_000_000, 80_000]))
    listed = axis.place(np.zeros(400, int), 300_000 + 500 * np.arange(400), False)
    asked = axis.place(np.array([0, 0, 0, 0, 1]), np.array([1000, 300_100, 499_000, 700_000, 5]), np.arange(5) == 2)
    assert ReferenceSites(axis, listed, listed > 0).covers(asked).tolist() == [False, True, True, False, False]
