"""Imputation, populations and whole chromosomes, from the upload to a chosen row, on real data."""

import pytest

from tests.hla_panel import more
from tests.support import real_data


@pytest.mark.xdist_group("haplotype-imputation")
def test_a_patient_s_genotypes_and_donors(app):
    app.open_form("haplotype-imputation")
    app.upload("genotypes", more("gbr_low_resolution.tsv"))
    app.upload("frequencies", more("eur_without_gbr.frequencies.tsv"))
    app.upload("donors", more("kg_hla_eur_eas.tsv"))
    app.set("best_donors", 3)
    app.run()
    assert app.headline("use") == "Research only"
    row = app.click_row("people", search="HG00099")
    assert app.figure("likely_genotypes")["data"][0]["x"][0] == pytest.approx(float(row["probability"]))
    # Her own whole typing is among the donors.
    assert "HG00099" in app.figure("best_donors")["data"][0]["hovertext"]


def test_a_chosen_locus_shows_its_alleles(app):
    app.open_form("haplotype-populations")
    app.upload("genotypes", more("kg_hla_eur_eas.tsv"))
    app.run()
    assert float(app.headline("theta")) == pytest.approx(0.04676, abs=1e-5)
    assert len(app.figure("population_map")["data"]) == 10
    app.click_row("loci", search="DQB1")
    assert app.figure("allele_grid")["layout"]["title"]["text"].startswith("DQB1")


@pytest.mark.xdist_group("haplotype-phase")
def test_from_a_block_to_its_haplotype_frequencies(app):
    app.open_form("haplotype-phase")
    app.upload("genotypes", real_data("haplotypes", "eur503_chr20.unphased.vcf.gz"))
    app.run()
    widths = app.figure("block_map")["data"][0]["width"]
    app.click_point("block_map", 0, widths.index(max(widths)))
    block = app.figure("block_map")["data"][1]["hovertext"][0]
    assert block in app.figure("block_haplotypes")["layout"]["title"]["text"]
    commonest = app.table("block_haplotypes", search=block)[0]
    app.press("Haplotype frequencies of this block…", "link")
    app.run()
    fitted = {row["haplotype"]: float(row["frequency"]) for row in app.table("frequencies")}
    assert fitted[commonest["haplotype"]] == pytest.approx(float(commonest["frequency"]), abs=0.02)
