"""Start sites in the browser."""

import re
import shutil

from playwright.sync_api import expect

from strandline.analyses.tss.model.simulated_reads import SimulationPlan
from tests.analyses.tss.studies import Simulated
from tests.support import CASES, real_data


def test_a_clicked_site_is_found_in_the_genome_browser_and_downloads_follow_the_threshold(app):
    folder = real_data("tss", "alteromonas")
    app.open_form("tss")
    app.upload("tracks", *sorted(folder.glob("*.wig.gz")))
    app.upload("genome", folder / "genome.fa.gz")
    app.upload("annotation", folder / "genes.gff.gz")
    app.upload("reference", folder / "reference.tsv.gz")
    app.run()
    assert app.headline("sites") == "117"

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
    kept = int(
        re.match(
            r"(\d+) sites score 2 or more; .*% of them are false", app.figure("scores")["layout"]["title"]["text"]
        )[1]
    )
    assert 10 < kept < 60
    assert sum(len(trace["x"]) for trace in app.figure("site_map")["data"]) == kept
    button = app.page.get_by_role("button", name="sites.bed")
    assert len(app.download(button).read_text().splitlines()) == kept
    app.set_control("scores", "threshold", -1)
    gained = app.figure("site_map")["data"][-1]
    app.click_point("site_map", len(app.figure("site_map")["data"]) - 1, 0)
    position = int(gained["hovertext"][0].split()[1].replace(",", ""))
    expect(view).to_have_attribute("data-locus", re.compile(rf":{position - 150}\b"))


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


def test_from_bam_files_and_one_genbank_file_to_a_changed_site_in_the_genome_browser(app, tmp_path):
    study = Simulated(tmp_path, SimulationPlan(length=60_000, replicates=3))
    libraries = [one for one in study.libraries if one.enriched or one.replicate == "1"]
    app.open_form("tss")
    app.upload("tracks", *sorted(study.bams("bams", libraries).iterdir()))
    app.upload("genome", study.genbank())
    expect(app.preview()).to_contain_text("Took the genes from genome.gbk too.")
    app.run()
    assert int(app.headline("primary")) > 20
    app.continue_with("tss-changes")
    assert int(app.headline("rising")) > 0

    site = app.click_row("changes", 0)
    assert site["change"] in ("rises", "falls")
    view = app.genome_browser()
    expect(view).to_have_attribute("data-locus", re.compile(rf"^chromosome:{int(site['position']) - 150}\b"))
    expect(view.locator(".igv-track-label")).to_contain_text(["their changes", "Genes", "exponential", "stationary"])
    assert site["site"] in app.figure("site_counts")["layout"]["title"]["text"]
