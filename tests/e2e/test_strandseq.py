"""Strand-seq in the browser."""

import re

import pysam
import pytest
from playwright.sync_api import expect

from strandline.analyses.strandseq.simulate.cells import Experiment
from tests.analyses.strandseq.helpers import genome
from tests.analyses.strandseq.real_cells import write_simulated
from tests.support import real_data, written

pytestmark = pytest.mark.xdist_group("strandseq-browser")


def title(app, figure):
    return app.figure(figure)["layout"]["title"]["text"]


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
    assert "BM510x04_PE20311" in title(app, "karyogram")
    (marks,) = [trace for trace in app.figure("karyogram")["data"] if trace.get("name") == "Inversion"]
    at = marks["hovertext"].index(f"{inversion['event']}: Heterozygous inversion at chr17:45.7–46.0 Mb")
    assert marks["x"][at] == pytest.approx(45.85)


def test_the_heat_map_chooses_a_cell_and_a_chromosome_and_the_run_leads_to_its_translocation(app):
    app.try_example("strandseq")
    tiles = app.figure("heat_map")["data"][1]["hovertext"]
    cell = tiles[20][4].partition(",")[0]
    app.click_point("heat_map", trace=1, point=(20, 4))
    assert cell in title(app, "karyogram")
    assert axis_title(app, "chromosome") == "Position on chr5 (Mb)"
    assert cell in app.figure("chromosome")["layout"]["yaxis"]["ticktext"]

    app.continue_with("strandseq-links")
    assert [(row["chrom_a"], row["chrom_b"]) for row in app.table("translocations")] == [("chr7", "chrX")]
    row = app.click_row("links", 5)
    assert row["unit_a"] in axis_title(app, "pair")


def test_rates_of_exchange_are_compared_between_two_conditions(app, tmp_path):
    experiment = Experiment(genome(8, 100), 24, bin_size=500_000, exchanges_per_mb=[0.004, 0.02] * 12)
    sheet = "Cell;Treatment\n" + "".join(f"cell{at};{('DMSO', 'olaparib')[at % 2]}\n" for at in range(24))
    app.open_form("strandseq")
    app.upload("cells", write_simulated(tmp_path / "counts.tsv", experiment))
    app.upload("groups", written(tmp_path, sheet, "groups.csv").path)
    expect(app.preview()).to_contain_text("olaparib")
    app.run()
    control, treated = app.table("sce_rates")
    assert (control["group"], treated["group"], treated["cells"]) == ("DMSO", "olaparib", "12")
    assert 3 < float(treated["ratio_low"]) < 5 < float(treated["ratio_high"])
    assert title(app, "exchange_rates").startswith("olaparib: ")
    app.click_point("exchange_rates", trace=0, point=23)
    assert title(app, "karyogram").startswith("cell23 ")


def test_17q21_is_genotyped_from_bam_files_and_shown_in_the_genome_browser(app, tmp_path):
    folder = real_data("strandseq", "more", "bm510_chr17_bases")
    intervals = "chr17\t45627799\t46217040\t17q21.31\nchr17\t50000000\t50500000\tcontrol\n"
    app.open_form("strandseq-inversions")
    app.upload("cells", *sorted(folder.glob("*.bam")))
    app.upload("intervals", written(tmp_path, intervals, "known.bed").path)
    app.upload("variants", folder / "het_sites_strict.vcf")
    app.run()
    inverted, control = (row["genotype"] for row in app.table("genotypes"))
    assert (inverted in ("1|0", "0|1"), control) == (True, "0|0")

    app.click_row("genotypes", 1)
    view = app.genome_browser()
    expect(view).to_have_attribute("data-locus", re.compile(r"^chr17:49,?7"))
    expect(view.locator(".igv-track-label")).to_contain_text(["Inversions", "WW and CC cells", "phased WC cells"])
    vcf = app.download(app.page.get_by_role("button", name="inversions.vcf"))
    record = next(pysam.VariantFile(str(vcf)))
    assert (record.id, sorted(record.samples["RPE-BM510"]["GT"])) == ("17q21.31", [0, 1])


def test_power_needs_no_files(app):
    app.open_form("strandseq-power")
    app.set("cells", ["1", "5"])
    app.set("sizes", ["200000", "1000000"])
    app.run()

    def deletion():
        return app.figure("by_size")["data"][0]["y"]

    assert deletion()[1] == pytest.approx(0.52, abs=0.1)
    app.set_control("by_size", "strand_state", "WC")
    assert deletion()[1] > 0.95
    app.click_row("translocation_power", 2)
    assert len(deletion()) == 2
