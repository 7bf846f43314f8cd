"""Modalities, voyages and trends in the browser."""

from collections import Counter

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support import real_data

pytestmark = pytest.mark.xdist_group("distributions-browser")


def find_point(app, figure, text):
    """The trace and the point whose hover text starts so."""
    return next(
        (number, point)
        for number, trace in enumerate(app.figure(figure)["data"])
        for point, hover in enumerate(trace["hovertext"])
        if hover.startswith(text)
    )


def shown_event(app, figure):
    return app.figure(figure)["layout"]["meta"]["controls"]["event"]


def violin_cells(app):
    """Each plotted cell's group, by its number, and Psi."""
    traces = app.figure("event_violins")["data"]
    assert {trace["type"] for trace in traces} == {"violin"}
    return sorted(cell for trace in traces for cell in zip(trace["x"], trace["y"], strict=True))


def test_a_point_in_waypoint_space_shows_its_violins(app):
    psi, groups = real_data("modality", "chen_psi.tsv.gz"), real_data("modality", "chen_cells.tsv")
    app.open_form("modality")
    app.upload("psi", psi)
    app.upload("groups", groups)
    expect(app.preview()).to_contain_text("events in rows, cells in columns")
    app.run()
    assert app.headline("bimodal") == "5,890"
    assert "bimodal (depth not checked)" in [trace["name"] for trace in app.figure("modality_bars")["data"]]

    app.click_row("modalities", 2, search="Pkm")
    assert shown_event(app, "event_violins").startswith("Pkm")
    assert app.figure("waypoint_space")["layout"]["meta"]["controls"]["group"] == "Motor neuron"

    app.set_control("waypoint_space", "group", "ES2i")
    app.click_point("waypoint_space", *find_point(app, "waypoint_space", "Mta1_1<br>"))
    assert shown_event(app, "event_violins") == "Mta1_1"
    measured = pd.read_csv(psi, sep="\t", index_col=0).loc["Mta1_1"].dropna()
    stages = pd.read_csv(groups, sep="\t", index_col=0)["cell_type"].map({"ES2i": 0, "ES": 1, "Motor neuron": 2})
    expected = sorted(zip(stages[measured.index], measured, strict=True))
    assert violin_cells(app) == [pytest.approx(cell, abs=1e-6) for cell in expected]
    stops = {trace.get("name"): (trace["x"][0], trace["y"][0]) for trace in app.figure("event_path")["data"]}
    voyage = [end - start for start, end in zip(stops["ES"], stops["Motor neuron"], strict=True)]
    assert voyage == pytest.approx([-0.708333, 0.591667], abs=1e-6)


def test_the_whole_study_from_junction_files(app):
    tasic = real_data("splicing", "tasic2016")
    app.open_form("splicing")
    app.upload("junctions", tasic / "sj_out_tab.tar.gz")
    app.upload("annotation", tasic / "gencode.vM10.annotation.subset.gtf.gz")
    app.upload("groups", tasic / "groups.tsv")
    app.add_step("modality")
    app.add_step("voyages")
    splicing = app.run()

    app.open_step("modality")
    assert (app.headline("cells"), app.headline("groups")) == ("264", "4")
    rows = app.table("modalities", search="Snap25")
    assert {row["gene"] for row in rows} == {"Snap25"}
    assert "bimodal" in [trace["name"] for trace in app.figure("modality_bars")["data"]]

    app.open_run(splicing)
    app.open_step("voyages")
    assert int(app.headline("called")) > 0
    voyage = app.click_row("voyages", 1)
    assert shown_event(app, "event_violins") == shown_event(app, "event_path") == voyage["event"]
    groups = app.figure("event_violins")["layout"]["xaxis"]["ticktext"]
    cells = {groups[at].partition("<br>")[0]: n for at, n in Counter(at for at, _ in violin_cells(app)).items()}
    assert (cells[voyage["from_group"]], cells[voyage["to_group"]]) == (int(voyage["from_n"]), int(voyage["to_n"]))

    app.click_point("voyage_significance", 0, len(app.figure("voyage_significance")["data"][0]["x"]) - 1)
    assert shown_event(app, "event_violins") != voyage["event"]


def test_the_chen_cells_lead_to_a_trend(visit, site):
    app = visit(site, site.person())
    psi, cells = (
        real_data("modality", "chen_psi.tsv.gz"),
        real_data("splicing", "more", "chen_cells", "chen.pca.tab.gz"),
    )
    app.open_form("splicing-trends")
    app.upload("psi", psi)
    app.upload("groups", cells)
    app.upload("reads", real_data("modality", "chen_reads.tsv.gz"))
    expect(app.preview()).to_contain_text("PC1, PC2")
    app.run()
    assert app.headline("along") == "pseudotime"

    row = app.click_row("trends", 0, search="Mta1_1")
    assert (row["shape"], float(row["q"]) < 0.001) == ("rising", True)
    assert shown_event(app, "event_trend") == shown_event(app, "event_map") == "Mta1_1"
    *groups, course = app.figure("event_trend")["data"]
    assert [trace["name"] for trace in groups] == ["ES2i", "ES", "Motor neuron"]
    assert (course["y"][0], course["y"][-1]) == pytest.approx(
        (float(row["psi_start"]), float(row["psi_end"])), abs=1e-3
    )
    values = pd.read_csv(psi, sep="\t", index_col=0).loc["Mta1_1"]
    unmeasured, measured = app.figure("event_map")["data"]
    assert len(unmeasured["x"]) == values.isna().sum()
    assert measured["marker"]["color"] == pytest.approx(values.dropna().tolist(), abs=1e-6)
    assert measured["x"] == pytest.approx(
        pd.read_csv(cells, sep="\t", index_col=0)["PC1"][values.dropna().index].tolist()
    )

    app.click_point("trend_courses", 0, (0, 3))
    assert shown_event(app, "event_map") == app.figure("trend_courses")["data"][0]["hovertext"][0][0]
