"""Start sites in the browser."""

import re
import shutil

from playwright.sync_api import expect

from tests.support import CASES, real_data


def test_a_clicked_site_is_found_in_the_genome_browser_and_downloads_follow_the_threshold(app):
    folder = real_data("tss", "alteromonas")
    app.open_form("tss")
    app.upload("tracks", *sorted(folder.glob("*.wig.gz")))
    app.upload("genome", folder / "genome.fa.gz")
    app.upload("annotation", folder / "genes.gff.gz")
    app.upload("reference", folder / "reference.tsv.gz")
    app.run()
    assert app.headline("sites") == "113"

    site = app.click_row("sites", 7)
    position = int(site["position"])
    view = app.genome_browser()
    expect(view).to_have_attribute("data-locus", re.compile(rf"^{site['replicon']}:{position - 150}\b"))
    start, end = map(float, view.get_attribute("data-locus").rpartition(":")[2].split("-"))
    assert abs((start + end) / 2 - position) <= 1
    expect(view.locator(".igv-track-label")).to_contain_text(["Start sites", "Genes", "Enriched"])
    app.page.emulate_media(color_scheme="dark")
    expect(view.locator(".igv-track-label").first).to_have_css("color", "rgb(0, 0, 0)")

    app.set_control("scores", "threshold", 2)
    assert app.figure("scores")["layout"]["annotations"][0]["text"] == "19 sites score 2 or more"
    assert sum(len(trace["x"]) for trace in app.figure("site_map")["data"]) == 19
    button = app.page.get_by_role("button", name="sites.bed")
    assert len(app.download(button).read_text().splitlines()) == 19


def test_files_with_unclear_names_are_settled_in_the_grid(app, tmp_path):
    for name, strand in (("a.wig", "forward"), ("b.wig", "reverse")):
        shutil.copyfile(CASES / "tss" / "no_track_line" / f"enriched_{strand}.wig", tmp_path / name)
    app.open_form("tss")
    app.upload("tracks", tmp_path / "a.wig", tmp_path / "b.wig")
    expect(app.preview()).to_contain_text("Which strand is in a.wig and b.wig?")
    for name, strand in (("a.wig", "forward"), ("b.wig", "reverse")):
        app.page.get_by_label(f"strand of {name}").select_option(strand)
    for name in ("a.wig", "b.wig"):
        app.page.get_by_label(f"library of {name}").select_option("enriched")
        app.page.get_by_label(f"condition of {name}").fill("wild type")
    app.press("Check changes")
    expect(app.preview()).not_to_contain_text("Which strand")
    app.run()
    assert [(site["position"], site["strand"]) for site in app.table("sites")] == [("101", "+"), ("300", "-")]
    app.click_row("sites", 1)
    expect(app.genome_browser()).to_have_attribute("data-locus", re.compile("^chr:"))
