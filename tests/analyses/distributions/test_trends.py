"""Trends along a line and over a map, as users call them."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special

import strandline
from strandline import InputError, catalog
from strandline.analyses.distributions.model.places import Neighbours
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.survey import annotated
from strandline.analyses.distributions.trends import pipeline
from strandline.running.run import preview
from tests.controls.distributions.studies import cell_psi, simulated
from tests.oracles import distributions as oracle
from tests.support import codes

pytestmark = pytest.mark.xdist_group("distributions-trends")

CELLS = 300
TIME = np.linspace(0, 1, CELLS)
COURSES = {"rising": 4 * TIME - 2, "falling": 1 - 3 * TIME, "peak": 1 - 12 * (TIME - 0.5) ** 2}
COURSES["dip"] = -COURSES["peak"]
PLANTED = {f"event{at}" for at in range(4)}


def study(noise=0, **sheet):
    rng = np.random.default_rng(1)
    logits = np.vstack([*COURSES.values(), rng.uniform(-2, 2, (36, 1)) * np.ones(CELLS)]) + noise
    return simulated(rng, cell_psi(rng, logits, CELLS), **sheet).tables()


@pytest.fixture(scope="module")
def inputs():
    across = np.random.default_rng(2).random(CELLS)
    return study(
        pseudotime=np.exp(3 * TIME), UMAP_1=TIME, UMAP_2=across / 4, cell_type=np.where(TIME < 0.5, "a", "<b>")
    )


@pytest.fixture(scope="module")
def trends(inputs):
    return strandline.splicing_trends(*inputs)


def called(result):
    return set(result.trends.query("called")["event"])


def assert_finds_the_planted(result):
    """Beside four true calls, a false discovery rate of 5% lets a false one through now and then."""
    assert called(result) >= PLANTED
    assert len(called(result)) <= len(PLANTED) + 1


def test_each_shape_is_found_at_its_size(trends):
    assert_finds_the_planted(trends)
    rows = trends.trends.set_index("event").loc[sorted(PLANTED)]
    truth = special.expit(np.array(list(COURSES.values()))[:, 7:-7])
    assert rows["shape"].tolist() == list(COURSES)
    expected = np.column_stack([truth[:, 0], truth[:, -1], np.ptp(truth, axis=1)])
    np.testing.assert_allclose(rows[["psi_start", "psi_end", "change"]], expected, atol=0.1)


def test_only_ranks_count_and_neither_order_blocks_nor_threads(inputs, trends, monkeypatch):
    psi, sheet, reads = inputs
    monkeypatch.setattr(pipeline, "_BLOCK_VALUES", 2000)
    again = strandline.splicing_trends(psi.iloc[:, ::-1], sheet.assign(pseudotime=TIME), reads, threads=2)
    pd.testing.assert_frame_equal(again.trends, trends.trends, rtol=1e-5)


def test_without_reads_the_same_trends_are_found_with_a_warning(inputs):
    result = strandline.splicing_trends(*inputs[:2])
    assert_finds_the_planted(result)
    assert "trend-depth-not-checked" in codes(result)


def test_a_map_comes_from_columns_or_from_obsm(inputs):
    psi, sheet, reads = inputs
    by_columns = strandline.splicing_trends(*inputs, along="UMAP_1,UMAP_2")
    assert_finds_the_planted(by_columns)
    assert list(by_columns.figures) == ["event_map", "trend_significance"]
    data = anndata.AnnData(psi.T, layers={"reads": reads.T}, obsm={"X_umap": sheet[["UMAP_1", "UMAP_2"]].to_numpy()})
    for options in ({}, {"along": "umap"}):
        pd.testing.assert_frame_equal(strandline.splicing_trends(data, **options).trends, by_columns.trends, rtol=1e-5)


def test_autocorrelation_is_one_less_gearys_c():
    rng = np.random.default_rng(3)
    coordinates = rng.normal(size=(49, 3))
    psi = np.where(rng.random((4, 49)) < 0.3, np.nan, special.expit(coordinates[:, 0] + rng.normal(size=(4, 49))))
    found = Neighbours.of(coordinates, np.arange(49), 49).autocorrelation(Distributions.of(psi))
    np.testing.assert_allclose(found, [oracle.autocorrelation(event, coordinates, 7) for event in psi], rtol=1e-5)


def test_cells_without_a_pseudotime_are_left_out(inputs):
    psi, _, _ = inputs
    time = np.concatenate([[np.nan, np.inf], TIME[2:]])
    result = strandline.splicing_trends(anndata.AnnData(psi.T, pd.DataFrame({"dpt_pseudotime": time}, psi.columns)))
    assert result.summary["cells"] == CELLS - 2
    assert "cells-without-position" in codes(result)
    assert result.trends.set_index("event")["n"]["event0"] == psi.iloc[0, 2:].count()


def test_in_a_time_course_the_animals_are_the_replicates():
    mouse = np.arange(CELLS) // 25
    inputs = study(np.random.default_rng(4).normal(0, 0.5, (40, 12))[:, mouse], day=mouse // 2, mouse=mouse)
    result = strandline.splicing_trends(*inputs, along="day")
    assert_finds_the_planted(result)
    assert "pooled by mouse" in result.manifest.methods
    assert len(called(strandline.splicing_trends(*inputs, along="day", adjust_for="none")) - PLANTED) >= 5


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        ({"day": TIME, "dose": 1 - TIME}, {}, "day and dose.*choose-column"),
        ({"kind": ["a"] * CELLS}, {}, "no-positions"),
        ({"pseudotime": [1] * CELLS}, {}, "do not differ.*no-positions"),
        ({"pseudotime": TIME}, {"along": "age"}, "no column 'age'"),
        ({"pseudotime": TIME}, {"coordinates": "pseudotime"}, "two coordinates"),
        ({"pseudotime": ["early", *TIME[1:]]}, {}, "'early'"),
        ({"pseudotime": TIME // 0.4, "batch": TIME // 0.4}, {}, "follows from its 'batch'.*confounded"),
    ],
)
def test_what_cannot_be_followed_is_said_before_the_run(sheet, options, message):
    psi, cells, _ = study(**sheet)
    with pytest.raises(InputError, match=message):
        preview(catalog.find("splicing-trends"), {"psi": psi, "groups": cells}, options)


def test_another_column_that_explains_psi_is_a_question():
    lane = np.arange(CELLS) % 2
    inputs = study(
        np.random.default_rng(5).normal(size=(40, 2))[:, lane], pseudotime=TIME, lane=np.array([*"xy"])[lane]
    )
    with pytest.raises(InputError, match=r"'lane'.*choose-covariates"):
        strandline.splicing_trends(*inputs)
    assert_finds_the_planted(strandline.splicing_trends(*inputs, adjust_for="lane"))


def test_nothing_measured_gives_a_whole_result(inputs, tmp_path):
    psi, sheet, reads = inputs
    result = strandline.splicing_trends(psi, sheet, reads, min_reads=10_000)
    assert (result.summary["tested"], "too-few-cells" in codes(result)) == (0, True)
    result.save(tmp_path / "result", readable=True, exports=list(result.exports))


def test_figures_hold_the_cells_and_the_course(inputs, trends):
    psi, sheet, _ = inputs
    values = psi.loc["event1"].to_numpy()
    seen = ~np.isnan(values)
    *groups, course = trends.figure("event_trend", event="event1").data
    assert [trace.name for trace in groups] == ["a", "&lt;b&gt;"]
    np.testing.assert_allclose(np.concatenate([trace.y for trace in groups]), values[seen], atol=1e-6)
    np.testing.assert_allclose(course.y, special.expit(1 - np.log(course.x)), atol=0.07)
    unmeasured, measured = trends.figure("event_map", event="event1").data
    assert len(unmeasured.x) == (~seen).sum()
    np.testing.assert_allclose([measured.x, measured.marker.color], [sheet["UMAP_1"][seen], values[seen]], atol=1e-6)
    assert f"2 most significant of {len(called(trends))}" in trends.figure("trend_courses", most=2).layout.title.text


@pytest.mark.parametrize("most_dense", [annotated.MOST_DENSE, 0])
def test_the_anndata_export_holds_the_result_and_reads_back(inputs, trends, tmp_path, monkeypatch, most_dense):
    monkeypatch.setattr(annotated, "MOST_DENSE", most_dense)
    monkeypatch.setattr(annotated, "_BLOCK_VALUES", 300)
    psi, sheet, reads = inputs
    data = anndata.read_h5ad(path := trends.export("trends.h5ad", tmp_path / "out.h5ad"))
    assert sparse.issparse(data.X) == (not most_dense)
    np.testing.assert_allclose(data.to_df().T, psi if most_dense else psi.fillna(0), atol=1e-6)
    np.testing.assert_array_equal(data.to_df("reads").T, reads)
    np.testing.assert_allclose(data.obsm["X_map"], sheet[["UMAP_1", "UMAP_2"]])
    assert set(data.var_names[data.var["called"]]) == called(trends)
    pd.testing.assert_frame_equal(strandline.splicing_trends(path).trends, trends.trends, rtol=1e-3)


def test_a_stray_read_does_not_hide_an_exon_that_is_switched_on():
    rng = np.random.default_rng(2)
    means = np.tile(np.where(TIME > 0.8, 0.7, 0.003), (20, 1))
    included = rng.binomial(10, rng.beta(10 * means, 10 * (1 - means)))
    psi = pd.DataFrame(included / 10).rename(index="event{}".format, columns="cell{}".format).rename_axis("event")
    sheet = pd.DataFrame({"cell": psi.columns, "pseudotime": TIME})
    assert called(strandline.splicing_trends(psi, sheet, psi * 0 + 10)) == set(psi.index)
