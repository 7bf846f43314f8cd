"""One typing must give one allele, in whichever notation it is written."""

import pandas as pd
import pytest

import strandline
from strandline import InputError
from strandline.analyses.haplotypes.inputs import Genotypes, HlaTables
from strandline.analyses.haplotypes.reading.hla_names import chromosome_order
from strandline.analyses.haplotypes.reading.hla_notation import names_meant
from strandline.analyses.haplotypes.reading.hla_tables import Nomenclature
from strandline.contract.inputs import Source
from strandline.contract.notices import collect_notices
from tests.analyses.haplotypes.hla_tables import write_tables
from tests.support import cohort_of, fault_data, real_data, written

ALLELES = (
    "A*01:01 A*02:01 A*02:09 A*02:05 A*02:101 B*07:02 B*15:01 B*15:07 B*15:17 B*15:03 B*40:01 B*40:02 B*56:01 C*07:01 "
    "DQB1*02:01 DQB1*02:02 DQB1*03:01 DQB1*03:02 DRB3*01:01 DRB4*01:01"
)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = write_tables(tmp_path_factory.mktemp("imgt"), ALLELES.split())
    return tuple(map(Source.of, sorted(folder.iterdir())))


def meant(folder, locus, names, tables=None, **options):
    rows = "".join(f"p{at},{name},{name}\n" for at, name in enumerate(names.split()))
    genotypes = Genotypes((written(folder, f"id,{locus}_1,{locus}_2\n{rows}"),))
    (calls,) = cohort_of(genotypes, hla_tables=tables and HlaTables(tables), **options).calls.loci
    return " ".join("/".join(calls.calls[code][0][0]) or "?" for code in calls.codes)


@pytest.mark.parametrize(
    ("locus", "names", "resolution", "expected"),
    [
        ("DQB1", "02:01:01G 02:02 02:01 03:01", None, "02:01:01G 02:01:01G 02:01:01G 03:01:01G"),
        ("DQB1", "02:01:01G 02:01:09 02:01", None, "02:01:01G 02:01:09 02:01:01G/02:01:09"),
        ("DQB1", "02:01P 02:02:01:01 02:02:01:02N", None, "02:01P 02:01P 02:02N"),
        ("DQB1", "02:01P 02:01:01G 02:02:09 02:02N", None, "02:01g 02:01g 02:01g 02:01g"),
        ("DQB1", "02:01g 02:02 03:01:01g", None, "02:01g 02:01g 03:01g"),
        ("DQB1", "DQB1*02:02 DQB1*02:01", "G", "DQB1*02:01:01G DQB1*02:01:01G"),
        ("DQB1", "02:02 02:01:01", "P", "02:01P 02:01P"),
        ("DQB1", "02:02 02:01", None, "02:02 02:01"),
        ("DQB1", "02:01:01G 02:02 02:01 03:01:01G", 2, "02:01/02:02 02:02 02:01 03:01"),
        ("DQ", "7 3 03:01 03:02", None, "03:01 03:01/03:02 03:01 03:02"),
        ("DRB345", "DRB3*01:01:01G DRB4*01:01", None, "DRB3*01:01:01G DRB4*01:01:01G"),
        ("A", "A*0201 A*02:01 A*020101 A*9201", None, "A*02:01 A*02:01 A*02:01 A*02:101"),
        ("A", "0209 02:01:01G 02:XX 02:05", None, "02:01:01G 02:01:01G 02:01:01G/02:05:01G 02:05:01G"),
        ("A", "A*0201103", None, "A*02:01:01:03"),
        ("C", "Cw*0701 C*07:01", None, "07:01 07:01"),
        ("B", "62 15:01 15:03 15 63 B60 40:01", None, "15:01 15:01 15:03 15:01/63 63 40:01 40:01"),
        ("B", "15:01 15:03 15 56", None, "15:01 15:03 15:01/15:03 56"),
        ("B", "40 60 61 7", None, "60/61 60 61 7"),
    ],
)
def test_names_are_sets_of_alleles(tmp_path, tables, locus, names, resolution, expected):
    assert meant(tmp_path, locus, names, tables, resolution=resolution) == expected


@pytest.mark.parametrize(
    ("names", "options", "table"),
    [
        ("15:01:01G 15:07", {}, "hla_nom_g.txt"),
        ("15:01:01G 15:07", {"resolution": 2}, "hla_nom_g.txt"),
        ("15:01P 15:07", {}, "hla_nom_p.txt"),
        ("15:01 15:07", {"resolution": "G"}, "hla_nom_g.txt"),
        ("B*15:01 B*1501", {}, "Nomenclature_2009.txt"),
        ("15:01 62", {}, "rel_dna_ser.txt"),
    ],
)
def test_mixed_notation_asks_for_the_table_that_is_lacking(tmp_path, tables, names, options, table):
    for given in (None, tuple(file for file in tables if file.name != table)):
        with pytest.raises(InputError) as caught:
            meant(tmp_path, "B", names, given, **options)
        assert (caught.value.code, caught.value.field) == ("needs-hla-tables", "hla_tables")
        assert table in caught.value.hint
        assert "github.com/ANHIG/IMGTHLA" in caught.value.hint


@pytest.mark.parametrize(
    ("names", "options", "expected"),
    [
        ("02:01:01G 03:01:01G", {}, "02:01:01G 03:01:01G"),
        ("020101 0201 02010102N", {}, "0201 0201 0201N"),
        ("020101 030101", {"resolution": 2}, "0201 0301"),
        ("02:01:01G 02:05 02:XX", {"resolution": 1}, "02 02 02"),
        ("A*02:01 A*2", {}, "A*02:01 A*02:01"),
    ],
)
def test_one_notation_needs_no_tables(tmp_path, names, options, expected):
    assert meant(tmp_path, "A", names, **options) == expected


def test_a_few_full_names_do_not_stand_for_everybodys_group(tmp_path):
    names = "01 " * 20 + "04 " * 20 + "01:03"
    with pytest.raises(InputError) as caught:
        meant(tmp_path, "DRB1", names)
    assert (caught.value.code, caught.value.field) == ("ambiguous-resolution", "resolution")
    assert meant(tmp_path, "DRB1", names, resolution=1) == "01 " * 20 + "04 " * 20 + "01"
    assert meant(tmp_path, "DRB1", names, resolution=2) == "01:03 " * 20 + "04 " * 20 + "01:03"


def test_one_full_name_does_not_stand_for_its_group_among_other_full_names(tmp_path):
    names = "15 " * 20 + "04:01 " * 20 + "15:01"
    with pytest.raises(InputError, match="Only 2 of the 42 names of the group 15") as caught:
        meant(tmp_path, "DRB1", names)
    assert caught.value.code == "ambiguous-resolution"
    assert meant(tmp_path, "DRB1", names, resolution=1) == "15 " * 20 + "04 " * 20 + "15"
    assert meant(tmp_path, "DRB1", "15 15:01 " * 20).split() == ["15:01"] * 40


def test_real_typings_are_asked_about_if_many_groups_would_be_misplaced(tmp_path):
    """All of a group's vague copies whose true allele nobody was fully typed with are misplaced."""
    typed = pd.read_csv(real_data("haplotypes", "more", "kg_hla_eur_eas.tsv"), sep="\t", dtype=str)
    typed = typed[["B_1", "B_2"]][typed.B_1.str.fullmatch(r"\d+:\d+") & typed.B_2.str.fullmatch(r"\d+:\d+")]
    misplaced = {True: [], False: []}
    for seed, (people, share) in enumerate([(100, 0.25), (150, 0.2), (400, 0.5), (900, 0.3)] * 5):
        truth = typed.sample(people, random_state=seed)
        full, vague = truth[: int(share * people)], truth[int(share * people) :].stack()
        pd.concat([full, (vague.str[:2] + ":XX").unstack()]).to_csv(tmp_path / "b.csv", index_label="id")
        lost = ~vague.isin(full.stack()) & vague.str[:2].isin(full.stack().str[:2])
        try:
            asked = not cohort_of(Genotypes((Source.of(tmp_path / "b.csv"),)))
        except InputError as error:
            asked = error.code == "ambiguous-resolution"
        misplaced[asked].append(lost.sum() / (2 * people))
    assert len(misplaced[False]) >= 8
    assert sum(misplaced[False]) / len(misplaced[False]) < 0.05 < sum(misplaced[True]) / len(misplaced[True])


def test_old_names_of_mica_keep_their_second_field(tmp_path):
    assert meant(tmp_path, "MICA", "00801 00802 0080101", resolution=2) == "00801 00802 00801"


def test_a_small_group_is_asked_about_if_chance_does_not_explain_its_few_full_names(tmp_path):
    with pytest.raises(InputError, match="Only 2 of the 20 names of the group 15"):
        meant(tmp_path, "DRB1", "15:XX " * 9 + "04:01 " * 60 + "15:01")
    assert meant(tmp_path, "DRB1", "15:XX " * 9 + "04:XX 04:XX 04:01 " * 20 + "15:01").split()[0] == "15:01"


@pytest.mark.parametrize(
    ("serology", "splits"),
    [
        ("DRB1*;01:01;1;;;\nDRB1*;01:03;103;;;\n", "DR;1;;103\n"),
        # From 2026, associated antigens have four digits, and a seventh field gives each allele's.
        ("DRB1*;01:01;1;;;;0101\nDRB1*;01:03;103;;;;0103\n", "DR;1;;0101/0103\n"),
        ("DRB1*;01:01;1;;;;0101\nDRB1*;01:03;0103;;;;0103\n", "DR;1;;0101/0103\n"),
    ],
)
def test_an_associated_antigen_does_not_take_its_parents_place(tmp_path, serology, splits):
    tables = written(tmp_path, serology, "rel_dna_ser.txt"), written(tmp_path, splits, "rel_ser_ser.txt")
    assert meant(tmp_path, "DR", "1 103", tables) == "1 103"
    assert meant(tmp_path, "DR", "1 103 01:01 01:03", tables) == "01:01/01:03 01:03 01:01 01:03"


def test_an_old_name_is_not_taken_for_an_antigen_of_four_digits(tmp_path):
    serology = written(tmp_path, "A*;02:01;2;;;;0201\nA*;02:09;2;;;;0201\n", "rel_dna_ser.txt")
    with pytest.raises(InputError) as caught:
        meant(tmp_path, "A", "A*0201 A*02:09", (serology,))
    assert "Nomenclature_2009.txt" in caught.value.hint


def test_old_names_of_mic_genes_start_with_three_digits(tmp_path):
    rows = "MICB*003  MICB*003\nMICB*00501  MICB*005:01\nMICB*0050201  MICB*005:02:01\nMICB*00503  MICB*005:03\n"
    gene = Nomenclature([written(tmp_path, rows, "Nomenclature_2009.txt")]).gene("MICB")
    names = ["00501", "00502", "MICB*0050201", "00503", "00509"]
    assert list(map(gene.successor, names)) == ["005:01", "005:02", "005:02:01", "005:03", None]


def test_lettered_markers_keep_their_order():
    assert chromosome_order(["A", "B", "C", "DRB1"]) == [0, 2, 1, 3]
    assert chromosome_order(["A", "B", "C", "D", "E"], ["1", "2"]) == [0, 1, 2, 3, 4]


def test_a_stray_name_cannot_become_a_finding(tmp_path):
    names = "02:01 " * 300 + "0201 2"
    assert meant(tmp_path, "A", names).endswith("02:01 0201 2")
    assert meant(tmp_path, "A", names, traits=[]).endswith("02:01 ? 02:01")


def test_a_name_that_the_tables_lack_is_kept_with_a_warning(tmp_path, tables):
    with collect_notices() as notices:
        assert meant(tmp_path, "A", "02:01:01G 02:999", tables) == "02:01:01G 02:999"
    found = {notice.code: notice.message for notice in notices}
    assert "02:999" in found["unknown-hla-names"]
    assert "0.0.1" in found["hla-release"]


@pytest.mark.parametrize(("name", "content", "line"), [("notes.txt", "x", None), ("hla_nom_g.txt", "#\n<html>", 2)])
def test_a_file_that_is_no_table_is_refused(tmp_path, name, content, line):
    with pytest.raises(InputError) as caught:
        meant(tmp_path, "A", "02:01:01G 02:05", (written(tmp_path, content, name),))
    assert (caught.value.code, caught.value.line) == ("bad-hla-table", line)


def test_names_are_matched_against_a_list(tables):
    known = ["A*01:01", "A*02:01", "A*02:09", "A*02:05", "A*02:01N"]
    assert names_meant("02:XX", known, "A") == tuple(known[1:])
    assert names_meant("HLA-A*02:01:01", known, "A") == ("A*02:01",)
    assert names_meant("02:01:01G", known, "A") == ()
    assert names_meant("02:01:01G", known, "A", Nomenclature(tables)) == ("A*02:01", "A*02:09", "A*02:01N")


def fault(name):
    return fault_data("haplotypes", name)


@pytest.mark.parametrize("name", ["old_and_new_names.tsv", "old_names_mixed_length.tsv"])
def test_old_names_count_once(tmp_path, name):
    new = pd.read_csv(fault("old_and_new_names.tsv"), sep="\t")[["A_1", "A_2"]].stack()
    tables = write_tables(tmp_path, [f"{name[:4]}:{name[-2:]}" for name in new])
    assert strandline.haplotypes(fault(name), hla_tables=tables, loci="A").frequencies.frequency[0] == pytest.approx(
        0.2875
    )
