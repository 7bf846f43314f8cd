"""Real genotypes, from the upload to the plots."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.analyses.haplotypes.hla_tables import write_tables
from tests.support import CASES, fault_data, real_data

pytestmark = pytest.mark.xdist_group("haplotype-results")


def test_five_hla_loci_from_upload_to_plotted_frequencies(app):
    app.open_form("haplotypes")
    app.upload("genotypes", real_data("haplotypes", "kg_hla_5loci.tsv"))
    expect(app.preview()).to_contain_text("2,535")
    app.run()
    assert float(app.headline("log_likelihood").replace(",", "").replace("−", "-")) >= -36_380

    drawn = app.figure("ranked_frequencies")
    plotted = pd.Series(drawn["data"][0]["x"], drawn["layout"]["yaxis"]["ticktext"])
    peer = pd.read_csv(real_data("haplotypes", "reference", "kg_hla_5loci.haplomat.tsv.gz"), sep="\t", index_col=0)
    peer.index = peer.index.str.replace(r"\w+\*", "", regex=True)
    assert plotted.iloc[0] == pytest.approx(0.01083, abs=0.0003)
    assert list(plotted[:10]) == pytest.approx(list(peer.frequency[plotted.index[:10]]), abs=0.0005)

    called = app.click_row("phases", search="HG00101")
    pairs = app.figure("person_pairs")
    assert pairs["layout"]["yaxis"]["title"]["text"] == "Pairs of HG00101"
    assert pairs["data"][0]["x"][0] == pytest.approx(float(called["posterior"]))


def test_a_ragged_table_is_refused_in_the_form(app):
    app.open_form("haplotypes")
    app.upload("genotypes", CASES / "haplotypes" / "ragged.tsv")
    expect(app.preview()).to_contain_text("line 3 has 4 and line 5 has 4")
    expect(app.page.locator("[data-run]")).to_be_disabled()


def test_a_cell_of_the_linkage_triangle_opens_its_alleles(app):
    app.open_form("haplotype-linkage")
    app.upload("genotypes", real_data("haplotypes", "hla_demo.tab"))
    app.set("loci", ["B", "DQB", "DRB"])
    app.run()
    # PyPop gives 0.7676 without the one incomplete person.
    assert app.figure("linkage_triangle")["data"][0]["z"][2][1] == pytest.approx(0.7676, abs=0.002)
    app.click_point("linkage_triangle", 0, (2, 1))
    layout = app.figure("allele_pairs")["layout"]
    assert (layout["yaxis"]["title"]["text"], layout["xaxis"]["title"]["text"]) == ("Allele of DQB", "Allele of DRB")


def test_the_forest_plot_shows_haplo_glms_effect(app):
    app.open_form("haplotype-association")
    app.upload("genotypes", real_data("haplotypes", "hla_demo.tab"))
    expect(app.preview()).to_contain_text("Still needed: Trait.")
    app.set("trait", "resp")
    app.set("covariates", ["male"])
    app.set("loci", ["DQB", "DRB"])
    app.run()
    drawn = app.figure("forest")
    effects = dict(zip(drawn["layout"]["yaxis"]["ticktext"], drawn["data"][0]["x"], strict=True))
    assert effects["32~4"] == pytest.approx(0.709, abs=0.005)


def test_a_folder_of_typers_files_gives_people_and_their_alleles(app):
    app.open_form("haplotypes")
    app.upload("genotypes", fault_data("haplotypes", "optitype"))
    expect(app.preview()).to_contain_text("OptiType")
    app.run()
    assert app.headline("people") == "4"
    called = app.click_row("phases", search="p0")
    assert {called["haplotype_1"][:7], called["haplotype_2"][:7]} == {"A*03:01", "A*11:01"}


def test_mixed_notation_asks_for_the_tables_and_then_finds_nothing(app, tmp_path):
    plain = pd.read_csv(fault_data("haplotypes", "g_groups_two.tsv"), sep="\t").filter(like="_")
    app.open_form("haplotype-association")
    app.upload("genotypes", fault_data("haplotypes", "g_groups_mixed.tsv"))
    expect(app.page.get_by_text("github.com/ANHIG/IMGTHLA").first).to_be_visible()
    app.upload("hla_tables", write_tables(tmp_path / "wmda", plain.stack()))
    app.preview()
    app.set("trait", "case")
    app.run()
    assert (app.headline("significant"), app.headline("significant_alleles")) == ("0", "0")
    app.click_row("alleles", search="DQB1*06:02")
    assert all(name.startswith("DQB1") for name in app.figure("allele_effects")["layout"]["yaxis"]["ticktext"])
