"""Epigenetic age in the browser."""

import pytest
from playwright.sync_api import expect

from tests.examples import example_of
from tests.support import CASES, real_data

pytestmark = pytest.mark.xdist_group("age-browser")


def curve_names(app):
    return {trace["name"] for trace in app.figure("likelihood")["data"]}


def test_three_whole_cells_against_the_liver_reference(app):
    app.open_form("age")
    app.upload("cells", *sorted(real_data("age", "cells").iterdir()))
    app.upload("reference", real_data("age", "liver_reference_subset.tsv"))
    expect(app.preview()).to_contain_text("does not say what unit")
    app.set("unit", "months")
    app.set("selection", "all")
    expect(app.preview()).to_contain_text("Bismark coverage")
    app.run()

    ages = {row["cell"]: float(row["age"]) for row in app.table("cells")}
    assert ages == pytest.approx({"SRR3136652": 25.936, "SRR3136657": 1.399, "SRR3136659": 6.695}, abs=0.01)
    assert "robust: 25.9" in curve_names(app)

    app.click_point("ages_by_group", trace=1, point=1)
    assert "SRR3136657" in app.figure("likelihood")["layout"]["title"]["text"]
    names = curve_names(app)
    assert {"robust: 1.4", "Feasible interval"} <= names
    assert {"robust", "strict", "observed", "grid"} <= {name.split(":")[0] for name in names}

    app.click_row("cells", 2)
    assert "robust: 6.7" in curve_names(app)


def test_a_new_reference_feeds_a_run_with_weighted_ages(app, site):
    run_id = app.try_example("age-reference")
    chosen = app.click_row("reference", 3)["ChrPos"]
    assert chosen.replace("_", ":") in app.figure("site_line")["layout"]["title"]["text"]

    inputs = example_of("age").inputs
    app.open_form("age")
    app.upload("cells", *inputs["cells"][:30:5], CASES / "age" / "wrong_build.cov")
    app.upload("samples", *inputs["samples"])
    app.use_run("reference", site.admin.get(f"/runs/{run_id}").json()["name"])
    expect(app.preview()).to_contain_text("reads and reference")
    app.run()
    assert float(app.headline("corrected_difference")) == pytest.approx(20.5, abs=5)
    assert {"reads and reference", "reads only"} <= curve_names(app)
    assert "give a chain file" in app.table("cells", "wrong_build")[0]["reason"]
