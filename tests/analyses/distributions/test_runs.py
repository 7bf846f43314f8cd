"""The analyses as users call them: corrections, comparisons, figures and the export."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest

import strandline
from strandline import InputError, catalog
from strandline.analyses.distributions.model.labels import SHAPES
from strandline.analyses.distributions.simulate import simulate
from strandline.analyses.distributions.survey import describe
from strandline.analyses.distributions.survey.drawing import MOST_POINTS, distinct_points
from strandline.running.run import preview
from tests.support import CASES, codes

pytestmark = pytest.mark.xdist_group("distributions-runs")

GROUPS = ["T cell, naive", "B/plasma", "<b>NK</b>: 1"]


def cells_in_rows(groups, **events):
    frame = pd.DataFrame({"group": groups} | events)
    return frame.set_axis(pd.Index([f"c{at}" for at in range(len(frame))], name="cell"))


@pytest.fixture(scope="module")
def simulated():
    return simulate(150, 40, [3, 3, 3], seed=1, changing=0.4)


@pytest.fixture(scope="module")
def study(simulated):
    events, cells = [f"event{at}" for at in range(150)], [f"cell{at}" for at in range(120)]
    psi, reads = pd.DataFrame(simulated.psi, events, cells), pd.DataFrame(simulated.reads, events, cells)
    psi.insert(0, "gene", [f"=G{at}" for at in range(150)])
    return {"psi": psi, "groups": pd.DataFrame({"cell": cells, "group": np.repeat(GROUPS, 40)}), "reads": reads}


@pytest.fixture(scope="module")
def modalities(study):
    return strandline.modality(**study)


@pytest.fixture(scope="module")
def voyages(study):
    return strandline.voyages(**study)


def test_depth_check_removes_false_bimodals_and_keeps_true_ones(simulated, modalities):
    table = modalities.modalities.assign(truth=np.array(SHAPES)[simulated.truth.ravel()])
    unimodal, split = (
        table[table["truth"].isin(truths)] for truths in (["excluded", "included", "middle"], ["bimodal"])
    )
    assert (unimodal["bayes"] == "bimodal").sum() > 3 * (unimodal["modality"] == "bimodal").sum() + 3
    assert (split["modality"] == "bimodal").mean() > 0.8
    assert "not checked" not in repr(modalities) + modalities.figure("modality_bars").to_json()


def test_without_reads_legends_and_summary_say_that_depth_was_not_checked(study):
    result = strandline.modality(study["psi"], study["groups"])
    assert "Bimodal (depth not checked)" in repr(result)
    for name in ("modality_bars", "waypoint_space", "best_and_worst_fits"):
        assert "bimodal (depth not checked)" in [trace.name for trace in result.figure(name).data]
    assert "bimodal" in set(result.modalities["modality"])


def test_middle_replaces_a_first_step_label_that_fits_worse_but_not_under_the_preset():
    frame = cells_in_rows(["A"] * 200, level=0.4)
    (row,) = strandline.modality(frame).modalities.itertuples()
    assert (row.bayes, row.modality, row.middle_fits_better) == ("excluded", "middle", True)
    assert strandline.modality(frame, preset="anchor-1.1.1").modalities["modality"][0] == "excluded"


def test_the_preset_makes_no_depth_correction():
    result = strandline.modality(CASES / "modality" / "low_coverage.tsv", preset="anchor-1.1.1")
    assert result.modalities["modality"].equals(result.modalities["bayes"])
    assert result.modalities["bimodal_unsupported"].any()
    assert "depth-not-checked" in codes(result)


@pytest.mark.parametrize("method", ["coverage", "binning", "dip", "marvel"])
def test_another_method_fills_the_modality_column(study, modalities, method):
    result = strandline.modality(**study, method=method, also=["bimodality-index"])
    table = result.modalities
    assert (table["modality"] == table[method].str.lower().str.split(".").str[0]).all()
    assert table["bayes"].equals(modalities.modalities["bayes"])
    assert table["bimodality_index"].notna().equals(table["x"].notna())
    assert all(result.figure(name).data for name in result.figures)


@pytest.mark.parametrize("parameters", [{"method": "coverage"}, {"min_reads": 5}, {"reads_per_molecule": 2}])
def test_options_about_reads_need_reads(study, parameters):
    with pytest.raises(InputError, match="no-reads"):
        strandline.modality(study["psi"], study["groups"], **parameters)


def test_block_size_and_threads_change_nothing(study, voyages, monkeypatch):
    monkeypatch.setattr(describe, "_BLOCK_VALUES", 1000)
    again = strandline.voyages(**study, threads=3)
    for name in ("voyages", "waypoints", "transitions"):
        pd.testing.assert_frame_equal(again.table(name), voyages.table(name), rtol=1e-12)
    assert again.figure("event_violins", event="event99") == voyages.figure("event_violins", event="event99")


@pytest.mark.parametrize(
    ("parameters", "pairs"),
    [
        ({}, [(0, 1), (1, 2)]),
        ({"order": "b/plasma, T cell, naive"}, [(1, 0)]),
        ({"order": GROUPS[::-1]}, [(2, 1), (1, 0)]),
        ({"compare": "all-pairs"}, [(0, 1), (0, 2), (1, 2)]),
        ({"pairs": "<b>NK</b>: 1:T cell, naive,T cell, naive -> B/plasma"}, [(2, 0), (0, 1)]),
    ],
)
def test_groups_are_compared_as_asked(study, parameters, pairs):
    result = strandline.voyages(study["psi"], study["groups"], **parameters)
    expected = [[GROUPS[one], GROUPS[other]] for one, other in pairs]
    assert result.voyages[["from_group", "to_group"]].drop_duplicates().to_numpy().tolist() == expected
    assert all(result.figure(name).data for name in result.figures)


@pytest.mark.parametrize(
    ("parameters", "shown"), [({"order": [GROUPS[1], GROUPS[0]]}, GROUPS[:2]), ({"compare": "rest"}, GROUPS)]
)
def test_violins_show_the_groups_that_were_compared(study, parameters, shown):
    result = strandline.voyages(study["psi"], study["groups"], **parameters)
    drawn = result.figure("event_violins")
    assert set(result.figure_numbers("event_violins")["group"]) == set(shown)
    assert len(drawn.data) == len(drawn.layout.xaxis.tickvals) == len(shown)


def test_against_the_rest_equals_merging_the_other_groups(study):
    rest = strandline.voyages(**study, compare="rest", reads_per_molecule=2).voyages
    merged = study["groups"].replace({GROUPS[0]: "not B/plasma", GROUPS[2]: "not B/plasma"})
    expected = strandline.voyages(**study | {"groups": merged}, reads_per_molecule=2).voyages
    pd.testing.assert_frame_equal(rest[rest["to_group"] == "B/plasma"].reset_index(drop=True), expected)


def test_a_small_group_does_not_cut_the_chain():
    result = strandline.voyages(cells_in_rows(["A"] * 10 + ["bulk"] * 2 + ["B"] * 10, switch=[0.0] * 12 + [1.0] * 10))
    assert result.voyages[["from_group", "to_group", "called"]].to_numpy().tolist() == [["A", "B", True]]
    assert "group-too-small" in codes(result)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"groups": None}, "nothing gives the cells' groups.*no-groups"),
        ({"order": "B/plasma,monocyte"}, "no group 'monocyte'.*unknown-group"),
        ({"order": "B/plasma,B/plasma"}, "twice"),
        ({"order": "B/plasma"}, "too-few-groups"),
        ({"pairs": "B/plasma"}, "from:to"),
        ({"pairs": "a:b", "compare": "rest"}, "cannot be combined"),
        ({"min_cells": 41}, "40 in B/plasma.*too-few-groups"),
    ],
)
def test_comparisons_that_cannot_be_made(study, parameters, message):
    with pytest.raises(InputError, match=message):
        strandline.voyages(**study | parameters)


@pytest.mark.parametrize("analysis", [strandline.modality, strandline.voyages])
def test_a_matrix_with_nothing_measured_gives_a_whole_result(analysis, tmp_path):
    psi = cells_in_rows(["A"] * 10 + ["B"] * 10, rare=[1.0] + [np.nan] * 19, never=np.nan)
    result = analysis(psi, reads=psi.drop(columns="group").notna() * 4)
    assert "group-too-small" in codes(result)
    result.save(tmp_path / "result", readable=True, exports=list(result.exports))
    assert not result.figure("event_violins", event="never").data


def test_points_and_arrows_lead_to_their_rows(modalities, voyages):
    for trace in modalities.figure("waypoint_space", group=GROUPS[1]).data:
        rows = modalities.modalities.iloc[trace.customdata]
        assert set(zip(rows["group"], rows["modality"], strict=True)) == {(GROUPS[1], trace.name)}
        np.testing.assert_allclose([trace.x, trace.y], rows[["x", "y"]].T, atol=1e-6)
    for trace in voyages.figure("voyage_arrows").data:
        rows = voyages.voyages.iloc[trace.customdata[::3]]
        assert rows["called"].all()
        np.testing.assert_allclose([trace.x[1::3] - trace.x[::3], trace.y[1::3] - trace.y[::3]], rows[["dx", "dy"]].T)
    for trace in voyages.figure("voyage_significance").data:
        np.testing.assert_allclose(trace.y, -np.log10(voyages.voyages["q"].iloc[trace.customdata]), rtol=1e-6)


def test_violins_hold_each_measured_cell(simulated, modalities):
    traces = modalities.figure("event_violins", event="event7").data
    x, y = (np.concatenate([trace[axis] for trace in traces]) for axis in "xy")
    for group, psi in enumerate(simulated.psi[7].reshape(3, 40)):
        np.testing.assert_allclose(y[x == group], psi[~np.isnan(psi)], atol=1e-6)
    with pytest.raises(InputError, match="no event 'event-7'"):
        modalities.figure("event_violins", event="event-7")


def test_best_and_worst_fits_are_the_ends_of_the_ranking(modalities):
    rows = modalities.table("modalities", where={"group": GROUPS[2], "modality": "included"})
    ranked = rows["log2k_included"].sort_values(ascending=False).tolist()
    shown = modalities.figure_numbers("best_and_worst_fits", group=GROUPS[2], modality="included")
    assert shown["log2k"].tolist() == ranked[:6] + ranked[-6:]


def test_transitions_count_pairs_of_labels(modalities):
    wide = modalities.modalities.pivot(index="event", columns="group", values="modality")[[GROUPS[0], GROUPS[2]]]
    expected = wide[(wide != "insufficient").all(axis=1)].value_counts().to_dict()
    rows = modalities.table("transitions", where={"from_group": GROUPS[0], "to_group": GROUPS[2]})
    assert rows.set_index(["from_modality", "to_modality"])["events"].to_dict() == expected


def test_names_are_never_markup_in_a_figure(modalities, voyages):
    for result in (modalities, voyages):
        for name, view in result.figures.items():
            wanted = {"group": GROUPS[2], "comparison": f"{GROUPS[1]} → {GROUPS[2]}"}
            drawn = json.loads(
                result.figure(name, **{c.name: wanted[c.name] for c in view.controls if c.name in wanted}).to_json()
            )
            drawn["layout"].pop("meta", None)
            assert "<b>NK" not in json.dumps(drawn), name


def test_a_crowd_is_bounded_and_counts_every_point():
    x, y = np.random.default_rng(1).random((2, 300_000))
    first, counts = distinct_points(x, y, np.zeros(len(x), int))
    assert len(first) <= MOST_POINTS
    assert counts.sum() == len(x)


def test_anndata_export_holds_the_result_and_reads_back(simulated, voyages, tmp_path):
    path = voyages.export("voyages.h5ad", tmp_path / "out.h5ad")
    data = anndata.read_h5ad(path)
    np.testing.assert_allclose(data.X.T, simulated.psi, atol=1e-7)
    assert (simulated.reads == data.layers["reads"].T).all()
    assert data.uns["group_keys"]["B_plasma"] == "B/plasma"
    rows = voyages.table("waypoints", where={"group": "B/plasma"})
    assert data.var["modality_B_plasma"][rows["event"]].tolist() == rows["modality"].tolist()
    np.testing.assert_array_equal(data[:, rows["event"].tolist()].varm["waypoint_B_plasma"], rows[["x", "y"]])
    assert sum(map(len, data.uns["voyages"].values())) == voyages.summary["tested"]
    columns = ["event", "gene", "from_group", "to_group", "dx", "dy", "p", "called"]
    pd.testing.assert_frame_equal(strandline.voyages(path).voyages[columns], voyages.voyages[columns])


def test_preview_shows_the_layout_and_the_comparisons(study):
    seen = preview(catalog.find("voyages"), study, {"compare": "all-pairs"})
    assert seen.summary[0].value == "events in rows, cells in columns"
    assert seen.choices["order"] == GROUPS
    assert [len(table.rows) for table in seen.tables] == [3, 3, 6]
