"""Strand-seq in the browser."""

import pytest
from playwright.sync_api import expect

from tests.support import real_data

pytestmark = pytest.mark.xdist_group("strandseq-browser")


def axis_title(app, figure):
    return app.figure(figure)["layout"]["xaxis"]["title"]["text"]


def test_the_17q21_inversion_is_in_the_table_and_on_a_karyogram(app):
    app.open_form("strandseq")
    app.upload("cells", *sorted(real_data("strandseq", "bm510_chr17", "bam").glob("*.bam")))
    app.upload("track", real_data("strandseq", "tracks", "HGSVC.100000.txt.gz"))
    expect(app.preview()).to_contain_text("RPE-BM510")
    app.run()
    assert app.headline("cells_passed") == "11"

    (inversion,) = [row for row in app.table("events") if row["start"] == "45700000"]
    assert [inversion[column] for column in ("end", "status", "carriers", "filter")] == [
        "46000000",
        "inv_het",
        "11",
        "PASS",
    ]

    app.click_row("cells", search="PE20311")
    assert "BM510x04_PE20311" in axis_title(app, "karyogram")
    (marks,) = [trace for trace in app.figure("karyogram")["data"] if trace.get("name") == "Inversion"]
    at = marks["hovertext"].index(f"{inversion['event']}: Heterozygous inversion at chr17:45.7–46.0 Mb")
    assert marks["y"][at] == pytest.approx(45.85)


def test_the_heat_map_chooses_a_cell_and_a_chromosome_and_the_run_leads_to_its_translocation(app):
    app.try_example("strandseq")
    tiles = app.figure("heat_map")["data"][1]["hovertext"]
    cell = tiles[20][4].partition(",")[0]
    app.click_point("heat_map", trace=1, point=(20, 4))
    assert cell in axis_title(app, "karyogram")
    assert axis_title(app, "chromosome") == "Position on chr5 (Mb)"
    assert cell in app.figure("chromosome")["layout"]["yaxis"]["ticktext"]

    app.continue_with("strandseq-links")
    assert [(row["chrom_a"], row["chrom_b"]) for row in app.table("translocations")] == [("chr7", "chrX")]
    row = app.click_row("links", 5)
    assert row["unit_a"] in axis_title(app, "pair")


def test_power_needs_no_files(app):
    app.open_form("strandseq-power")
    app.set("cells", ["1", "5"])
    app.run()

    def deletion():
        return app.figure("by_size")["data"][0]["y"]

    assert deletion()[2] == pytest.approx(0.51, abs=0.01)
    app.set_control("by_size", "strand_state", "WC")
    assert deletion()[2] == pytest.approx(0.820, abs=0.002)
