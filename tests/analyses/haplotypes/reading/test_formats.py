"""Typers' files and the other formats of HLA work; what VCF and PLINK files can hold besides plain SNPs."""

import subprocess

import pandas as pd
import pytest

import strandline
from strandline import InputError, catalog
from strandline.analyses.haplotypes.inputs import Genotypes
from strandline.inputs.sheet import Sheet
from strandline.running.run import preview
from tests.analyses.haplotypes.reading.test_genotypes import allowed, vcf
from tests.analyses.haplotypes.typer_files import TYPERS
from tests.support import codes, cohort_of, fault_data, program, written


def read(folder, files, **options):
    return cohort_of(Genotypes(tuple(written(folder, text, name) for name, text in files.items())), **options)


@pytest.mark.parametrize("typer", TYPERS)
def test_each_typers_files_give_people_named_by_them(tmp_path, typer):
    name, text = TYPERS[typer]
    files = {f"run/{name.replace('ann', 'bob')}": text.replace("02:01", "03:01"), f"run/{name}": text}
    cohort = read(tmp_path, files | {"run/ann_coverage_plot.pdf": b"%PDF\xff\x00", "run/ann.log": "Done\n"})
    assert list(cohort.calls.people) == ["ann", "bob"]
    assert allowed(cohort.typings()) == [["A*01:01/A*02:01", "B*07:02/B*07:02"], ["A*01:01/A*03:01", "B*07:02/B*07:02"]]
    assert list(read(tmp_path, {name: text}).calls.people) == ["ann"]


def test_optitypes_time_stamps_give_way_to_folders_and_a_sheet_matches_the_start_of_a_name(tmp_path):
    text = TYPERS["OptiType"][1]
    files = {
        f"{name}/2024_01_0{day}_10_00_00/2024_01_0{day}_10_00_00_result.tsv": text
        for day, name in enumerate(["a_S1", "b_S2"], 1)
    }
    sheet = Sheet((written(tmp_path, "id,population\nb,hills\na,coast\n", "sheet.csv"),))
    cohort = read(tmp_path, files, samples=sheet)
    assert (list(cohort.calls.people), list(cohort.labels)) == (["a_S1", "b_S2"], ["coast", "hills"])


def test_hla_hd_gives_equally_good_pairs_and_absent_genes(tmp_path):
    drb1 = "DRB1\tHLA-DRB1*03:01\tHLA-DRB1*04:01\tHLA-DRB1*03:02\tHLA-DRB1*04:02\n"
    files = {
        "a_final.result.txt": drb1 + "DRB3\tHLA-DRB3*01:01\t-\n",
        "b_final.result.txt": "DRB1\tHLA-DRB1*03:01\tHLA-DRB1*04:02\nDRB3\tNot typed\tNot typed\n",
        "c_final.result.txt": "DRB1\tNot typed\tNot typed\nDRB3\tNot typed\tNot typed\n",
    }
    assert allowed(read(tmp_path, files).typings()) == [
        ["DRB3*01:01/DRB3*01:01 DRB3*01:01/NULL", "DRB1*03:01/DRB1*04:01 DRB1*03:02/DRB1*04:02"],
        ["NULL/NULL", "DRB1*03:01/DRB1*04:02"],
        ["?", "?"],
    ]


def test_an_allele_that_t1k_doubts_is_unknown(tmp_path):
    name, text = TYPERS["T1K"]
    calls = read(tmp_path, {name: text.replace("357.7\t60", "3.7\t0")}).calls
    assert calls.loci[0].calls == [((("A*01:01",), ()),)]


def test_hla_las_ungrouped_alleles_need_no_tables(tmp_path):
    name, text = TYPERS["HLA*LA"]
    assert (
        allowed(read(tmp_path, {name: text.replace("A*01:01", "A*01:01:01G")}).typings())[0][0] == "A*01:01:01G/A*02:01"
    )


@pytest.mark.parametrize(
    ("typer", "old", "new", "line"),
    [
        ("OptiType", "A*02:01", "oops", 2),
        ("T1K", "\t.\t0\t-1\t\nHLA-C", "\nHLA-C", 2),
        ("arcasHLA", "]}", "", None),
        ("HLA-HD", "A\tHLA-A*01", "", None),
    ],
)
def test_a_damaged_file_is_named(tmp_path, typer, old, new, line):
    name, text = TYPERS[typer]
    with pytest.raises(InputError) as caught:
        read(tmp_path, {name.replace("ann", "bob"): text, name: text.replace(old, new)})
    assert (caught.value.code, caught.value.source, caught.value.line) == ("bad-typer-file", name, line)


def test_hped_and_glsc_of_the_same_people_agree():
    hped, glsc = (strandline.haplotypes(fault_data("haplotypes", name)) for name in ("typings.hped", "haplomat.glc"))
    assert (hped.summary["people"], hped.summary["loci"]) == (12, 5)
    assert hped.summary == glsc.summary
    assert list(hped.frequencies.haplotype.str.replace(r"\w+\*", "", regex=True)) == list(glsc.frequencies.haplotype)


def test_a_long_table_keeps_what_it_says_of_each_person(tmp_path):
    cohort = read(tmp_path, {"a.csv": "id,population,locus,allele,reads\na,x,S,A,5\nb,y,S,G,6\na,x,S,G,7\nb,y,S,G,8\n"})
    assert (list(cohort.labels), cohort.column_names) == (["x", "y"], ["population"])


def test_t1ks_dots_in_a_table_are_homozygotes_if_the_user_says_so():
    source = fault_data("haplotypes", "dot_homozygous.tsv")
    with pytest.raises(InputError, match="ambiguous-lone-allele"):
        strandline.haplotypes(source, loci="A")
    assert strandline.haplotypes(source, loci="A", lone_allele="homozygous").frequencies.frequency[0] == pytest.approx(
        0.32
    )


def test_not_typed_in_most_people_at_drb3_is_a_question(tmp_path):
    rows = "a,03:01,03:01,01:01,01:01\n" * 15 + "b,01:01,01:01,Not typed,Not typed\n" * 15
    files = {"a.csv": "id,DRB1_1,DRB1_2,DRB3_1,DRB3_2\n" + rows}
    with pytest.raises(InputError, match="ambiguous-empty-cell"):
        read(tmp_path, files)
    assert allowed(read(tmp_path, files, empty_cells="absent").typings())[-1] == ["01:01/01:01", "NULL/NULL"]


def test_no_chromosome_has_two_of_drb3_drb4_and_drb5():
    rows = [("01:01", "01:01", "01:03", "01:03"), ("01:01", "NULL", "NULL", "01:03"), ("NULL",) * 4]
    result = strandline.haplotypes(pd.DataFrame(rows, columns=["DRB3_1", "DRB3_2", "DRB4_1", "DRB4_2"]))
    found = dict(result.frequencies[["haplotype", "copies"]].to_numpy())
    assert found == pytest.approx({"01:01~NULL": 2, "NULL~01:03": 2, "NULL~NULL": 2})
    assert list(result.phases.posterior) == [1, 1, 1]


def test_split_records_and_bcf_give_what_the_multiallelic_record_does():
    whole, *others = (
        strandline.haplotypes(fault_data("formats", name)) for name in ("multiallelic.vcf", "split.vcf", "variants.bcf")
    )
    for other in others:
        pd.testing.assert_frame_equal(other.frequencies, whole.frequencies)


def test_a_region_is_read_through_the_index(tmp_path):
    header = '##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    records = vcf(*(f"1 {at} . A C . . . GT 0/1 0/1 0/0" for at in (10, 20, 30))).partition("\n")[2]
    source = written(tmp_path, header + records, "a.vcf").path
    subprocess.run([program("bcftools"), "view", "-Ob", "-o", tmp_path / "a.bcf", source], check=True)
    subprocess.run([program("bcftools"), "index", tmp_path / "a.bcf"], check=True)
    assert strandline.haplotypes(tmp_path / "a.bcf", region="chr1:15-35").summary["loci"] == 2
    with pytest.raises(InputError, match="covers 1:10-30"):
        strandline.haplotypes(tmp_path / "a.bcf", region="1:50-60")


def test_plinks_placeholder_is_no_allele(tmp_path):
    result = strandline.haplotypes([fault_data("formats", f"monomorphic.{suffix}") for suffix in ("bed", "bim", "fam")])
    last = result.export("phased.vcf", tmp_path / "a.vcf").read_text().splitlines()[-1].split("\t")
    assert (last[3], last[4], set(last[9:])) == ("T", ".", {"0|0"})


def test_the_preview_names_missing_calls_and_offers_no_id_as_a_population(tmp_path):
    analysis = catalog.find("haplotypes")
    seen = preview(
        analysis, {"genotypes": [written(tmp_path, vcf("1 5 . A C . . . GT 0/1 ./. 0/0"), "a.vcf").path]}, {}
    )
    assert {headline.name: headline.value for headline in seen.summary}["missing_tokens"] == "./."
    assert preview(analysis, {"genotypes": [written(tmp_path, "id,site,S\na,x,A/G\n").path]}, {}).choices[
        "population"
    ] == ["site"]


def test_a_frequency_table_as_permitted_points_to_imputation():
    table = fault_data("haplotypes", "frequency_table.tsv")
    result = strandline.haplotypes(fault_data("haplotypes", "patient_high_resolution.tsv"), permitted=table)
    assert "frequencies-ignored" in codes(result)
    assert list(result.phases.posterior) == pytest.approx([0.5, 0.5])
    with pytest.raises(InputError, match="haplotype-imputation"):
        strandline.haplotypes(fault_data("haplotypes", "patient_low_resolution.tsv"), permitted=table)
