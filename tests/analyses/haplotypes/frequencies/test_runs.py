"""The `haplotypes` result against simulated truth and against other programs' readers."""

import pandas as pd
import pysam
import pytest

import strandline
from strandline import InputError
from strandline.analyses.haplotypes.examples import hla_example, snp_example
from tests.support import codes, written

pytestmark = pytest.mark.xdist_group("haplotype-results")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hla")
    hla_example(folder)
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return strandline.haplotypes(folder / "typings.tsv")


def test_each_population_is_near_its_simulated_truth(folder, result):
    truth = pd.read_csv(folder / "truth.tsv", sep="\t").set_index(["population", "haplotype"]).frequency
    found = result.frequencies.set_index(["population", "haplotype"]).frequency
    assert (found.sub(truth, fill_value=0).abs().groupby("population").sum() / 2 < 0.03).all()
    assert list(found.groupby("population").sum()) == pytest.approx([1, 1], abs=1e-5)


def test_a_population_gets_what_it_would_get_alone(folder, result):
    alone = strandline.haplotypes(folder / "typings.tsv", keep="population=Highland").frequencies
    within = result.frequencies.query("population == 'Highland'").drop(columns="population")
    pd.testing.assert_frame_equal(within.reset_index(drop=True), alone)


def test_each_person_has_one_called_pair_and_posteriors_that_add_up(result):
    people = result.phases.groupby("person")
    assert (people.status.first() == "called").all()
    assert (people.posterior.first() == people.posterior.max()).all()
    assert people.posterior.sum().between(0.999, 1.000001).all()


def phased_by_htslib(result, tmp_path):
    with pysam.VariantFile(result.export("phased.vcf", tmp_path / "phased.vcf")) as stored:
        records = [{name: sample.alleles for name, sample in record.samples.items()} for record in stored]
    return {
        name: tuple("~".join(record[name][side].strip("<>") for record in records) for side in (0, 1))
        for name in records[0]
    }


def called_pairs(result):
    return {
        row.person: (row.haplotype_1, row.haplotype_2) for row in result.phases.itertuples() if row.status == "called"
    }


def test_phased_vcf_of_hla_alleles_holds_the_called_pairs(result, tmp_path):
    assert phased_by_htslib(result, tmp_path) == called_pairs(result)


def test_phased_vcf_of_many_snps_holds_the_consensus_and_keeps_the_input(tmp_path):
    (source,) = snp_example(tmp_path).inputs["genotypes"]
    result = strandline.haplotypes(source, mode="windows")
    assert phased_by_htslib(result, tmp_path) == called_pairs(result)
    assert result.frequencies.consensus_frequency.sum() == pytest.approx(1)
    assert result.figure("phase_confidence").data
    for before, after in zip(pysam.VariantFile(source), pysam.VariantFile(tmp_path / "phased.vcf"), strict=True):
        assert (before.pos, before.id, before.alleles) == (after.pos, after.id, after.alleles)
        for name, sample in before.samples.items():
            assert None in sample["GT"] or sorted(after.samples[name]["GT"]) == sorted(sample["GT"])


PRESENCE = "id,count,G,H,K\na,6,1,1,1\nb,3,1,0,0\nc,3,0,1,1\n"


def test_permitted_haplotypes_are_the_only_ones_estimated(tmp_path):
    genotypes = written(tmp_path, PRESENCE)
    assert "weakly-identified" in codes(strandline.haplotypes(genotypes))
    for listed in ("1~0~0\n0~1~1\n", "K,G,H\n0,1,0\n1,0,1\n"):
        result = strandline.haplotypes(genotypes, permitted=written(tmp_path, listed, "permitted.txt"))
        assert dict(result.frequencies.set_index("haplotype").frequency) == pytest.approx({"1~0~0": 0.5, "0~1~1": 0.5})


def test_people_whom_no_permitted_pair_explains_are_named(tmp_path):
    with pytest.raises(InputError, match="genotypes of b and c"):
        strandline.haplotypes(written(tmp_path, PRESENCE), permitted=written(tmp_path, "1~1~1\n", "permitted.txt"))


def test_markup_in_names_stays_text(tmp_path):
    table = "id,<b>L</b>_1,<b>L</b>_2\n<img src=x>,<i>a,=cmd()\n"
    result = strandline.haplotypes(written(tmp_path, table))
    saved = result.save(tmp_path / "out", readable=True)
    assert "<img src=x>" not in (saved / "report.html").read_text()
    assert "\n'=cmd()\t" in (saved / "frequencies.tsv").read_text()
    assert "&lt;i&gt;a" in result.figure("ranked_frequencies").layout.yaxis.ticktext
