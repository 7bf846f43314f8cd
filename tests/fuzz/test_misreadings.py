"""Tables that could be read in two ways, or that a spreadsheet changed: each is read rightly or asked about."""

import datetime
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest

from strandline import InputError
from strandline.analyses.distributions.inputs import Psi, PsiOptions
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.haplotypes.inputs import Genotypes
from strandline.contract.notices import collect_notices
from strandline.formats.tables.table import read_table
from strandline.inputs.sheet import Sheet
from strandline.inputs.sheet_table import owner, read_sheet
from tests.fuzz import tables
from tests.support import cohort_of, written


@pytest.fixture
def cohort(tmp_path):
    def read(text, sheet=None, **options):
        samples = sheet and Sheet((written(tmp_path, sheet, "samples.csv"),))
        return cohort_of(Genotypes((written(tmp_path, text),)), samples, **options)

    return read


def typed(cohort, name):
    (locus,) = (locus for locus in cohort.calls.loci if locus.marker.name == name)
    return [" ".join("/".join(copy) or "?" for copy in locus.calls[code][0]) for code in locus.codes]


def refusal(read, *arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    return caught.value


def warnings(read, *arguments):
    with collect_notices() as notices:
        read(*arguments)
    return {notice.code: notice.message for notice in notices if notice.level == "warning"}


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


DRB = "id,DRB1_1,DRB1_2,DRB3_1,DRB3_2\na,03:01,11:01,01:01,02:02\nb,03:01,01:01,01:01,@\nc,01:01,08:01,@,@\nd,@,@,@,@\n"


@pytest.mark.parametrize("empty", ["", "-", "NA", "0"])
def test_empty_cells_at_a_gene_that_many_lack_are_a_question(cohort, empty):
    text = DRB.replace("@", empty)
    asked = refusal(cohort, text)
    assert (asked.code, asked.field, asked.line) == ("ambiguous-empty-cell", "empty_cells", 3)
    assert typed(cohort(text, empty_cells="untyped"), "DRB3") == ["01:01 02:02", "01:01 ?", "? ?", "? ?"]
    assert typed(cohort(text, empty_cells="absent"), "DRB3") == ["01:01 02:02", "01:01 01:01", "NULL NULL", "? ?"]
    assert typed(cohort(text, empty_cells="absent", copy_number_known=True), "DRB3")[1] == "01:01 NULL"


@pytest.mark.parametrize("null", ["NULL", "00:00", "0:00"])
def test_where_absence_is_written_out_an_empty_cell_is_not_typed(cohort, null):
    text = DRB.replace("08:01,@,@", f"08:01,{null},{null}").replace("@", "")
    assert typed(cohort(text), "DRB3") == ["01:01 02:02", "01:01 ?", "NULL NULL", "? ?"]


def test_a_word_for_not_typed_needs_no_question(cohort):
    assert typed(cohort(DRB.replace("@", "?")), "DRB3")[2] == "? ?"


def snps(once=0.0, failed=0.0, people=2000):
    """A share of the homozygotes is written `once`, and a share of all second alleles `failed`."""
    rng = np.random.default_rng(3)
    alleles = rng.choice(["A", "C", "G", "T"], (people, 2))
    alleles[(rng.random(people) < once) & (alleles[:, 0] == alleles[:, 1]) | (rng.random(people) < failed), 1] = ""
    return pd.DataFrame(alleles, columns=["S_1", "S_2"]).to_csv(index_label="id")


@pytest.mark.parametrize(("once", "people"), [(0.5, 30), (0.05, 2000), (0.5, 2000), (1, 2000)])
def test_homozygotes_written_once_beside_others_written_twice_are_a_question(cohort, once, people):
    assert refusal(cohort, snps(once, people=people)).field == "lone_allele"
    answered = cohort(snps(once, people=people), lone_allele="homozygous")
    assert typed(answered, "S") == typed(cohort(snps(people=people)), "S")


def test_lone_alleles_that_cannot_be_homozygotes_are_half_typed(cohort):
    assert "lone-alleles" in warnings(cohort, snps(failed=0.1))
    assert "A ?" in typed(cohort(snps(failed=0.1)), "S")


def test_a_deletion_is_no_lone_allele(cohort):
    text = "id,S_1,S_2\na,A,-\nb,A,-\nc,A,A\n"
    assert typed(cohort(text), "S") == typed(cohort(text, lone_allele="homozygous"), "S") == ["A -", "A -", "A A"]


@pytest.mark.parametrize(
    "text",
    [
        "id,A_1,A_2,x_1,x_2\na,01:01,02:01,120,131\nb,03:01,02:01,118,125\n",
        "id,A,x1,x2\na,A/G,120,131\nb,G/G,118,125\n",
        "id,A_1,A_2,x_1,x_2\na,7,9,-3,4\nb,7,7,2,-5\n",
        "id,A_1,A_2,x_1,x_2\n" + "".join(f"p{n},7,9,{20 + n},{150 + n}\n" for n in range(25)),
    ],
)
def test_a_pair_of_measurements_is_not_taken_for_a_locus(cohort, text):
    asked = refusal(cohort, text)
    assert (asked.code, asked.field, asked.choices) == ("choose-loci", "loci", ["A", "x"])
    assert [locus.marker.name for locus in cohort(text, loci=["A"]).calls.loci] == ["A"]


@pytest.mark.parametrize("header", ["A_1,A_2,D6S265_1,D6S265_2", "A_1,A_2,DQB.a1,DQB.a2"])
def test_a_marker_with_numbered_alleles_needs_no_question(cohort, header):
    assert len(cohort(f"id,{header}\na,01:01,02:01,120,124\n").calls.loci) == 2


def test_only_a_column_named_like_one_is_the_population(cohort):
    text, sheet = "id,S\na,A/G\nb,G/G\nc,A/A\n", "id,sex\na,f\nb,m\nc,f\n"
    asked = refusal(cohort, text, sheet)
    assert (asked.field, asked.choices) == ("population", ["sex"])
    assert list(cohort(text, sheet, population="sex").labels) == ["f", "m", "f"]
    assert list(cohort(text, sheet.replace("sex", "Ancestry")).labels) == ["f", "m", "f"]
    assert cohort(text, sheet, keep=["sex=f", "sex=m"]).labels is cohort(text, sheet, pool=True).labels is None


@pytest.mark.parametrize(
    "damaged",
    [
        "24:02:00", "2:01:00 AM", "2:01 AM", "3:00", "02:01.0", "0.084027778", '"0,084027778"', "0.125", "#VALUE!",
        "1/1/1900 0:02", "01.01.1900 00:02:00", "1900-01-01 00:02:00", '"1 day, 0:02:00"', "2-Jan", "02. Jan", "Feb-01",
        "01/02/2024",
    ],
)  # fmt: skip
def test_an_hla_name_that_became_a_time_a_date_or_a_number(cohort, damaged):
    refused = refusal(cohort, f"id,A_1,A_2\na,01:01,02:01\nb,03:01,{damaged}\n")
    assert (refused.code, refused.line) == ("spreadsheet-damage", 3)


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("B1,B2", ["0.084027778,0.042361111", "0.125694444,0.084027778", "0.292361111,0.334027778"]),
        ("rs7", ["1-Jan", "2-Jan", "2-Feb"]),
        ("rs7", ["01/02/2024", "02/02/2024", "01/01/2024"]),
        ("TPOX", ["11-Aug", "12-Nov", "13/14"]),
    ],
)
def test_a_locus_that_a_spreadsheet_ruined_is_not_just_left_out(cohort, names, cells):
    text = f"id,S,{names}\n" + "".join(f"p{at},A/G,{cell}\n" for at, cell in enumerate(cells))
    assert refusal(cohort, text).code == "spreadsheet-damage"
    assert len(cohort(text, loci=["S"]).calls.loci) == 1


def test_dates_beside_the_loci_are_no_damage(cohort):
    assert len(cohort("id,born,S\na,01/02/1984,A/G\nb,1990-03-04,G/G\n").calls.loci) == 1


def test_times_in_a_workbook(cohort):
    book = openpyxl.Workbook()
    for row in (["id", "A_1", "A_2"], ["a", "01:01", datetime.time(2, 1, 1)]):
        book.active.append(row)
    assert typed(cohort(saved(book)), "A") == ["01:01 02:01:01"]
    book.active.append(["b", "01:01", datetime.timedelta(hours=24, minutes=2)])
    assert refusal(cohort, saved(book)).code == "spreadsheet-damage"


def test_one_allele_in_several_spellings(cohort):
    assert typed(cohort("id;T_1;T_2\na;9,3;9.3\nb;７;7,0\n"), "T") == ["9.3 9.3", "7 7"]
    assert typed(cohort("id,A_1,A_2\na,01：01,01:01\n"), "A") == ["01:01 01:01"]


@pytest.mark.parametrize(("usual", "odd"), [("01:01,02:01", "02:01?"), ("11,12", "OL")])
def test_a_remark_among_alleles_is_pointed_out(cohort, usual, odd):
    text = "id,A_1,A_2\n" + "".join(f"p{n},{usual}\n" for n in range(5)) + f"q,{odd},{odd}\n"
    assert repr(odd) in warnings(cohort, text)["odd-alleles"]


def test_a_slip_in_a_gene_s_column_does_not_pair_it_with_its_neighbour(cohort):
    refused = refusal(cohort, "id,KIR2DL1,KIR2DL2\na,1,0\nb,weak,1\nc,0,1\n")
    assert (refused.code, refused.line) == ("bad-genotype", 3)


@pytest.fixture
def psi(tmp_path):
    def read(text, **options):
        matrix = read_psi(Psi((written(tmp_path, text),)), None, None, PsiOptions(**options), CellColumns())
        return tables.plain(matrix.block(slice(0, len(matrix.events))).measured.grid(len(matrix.cells)))

    return read


@pytest.mark.parametrize("scale", ["auto", "fraction", "percent"])
@pytest.mark.parametrize("text", ["event,a,b\nx,45%,0.5%\ny,0,\n", "event;a;b\nx;45 %;0,5\xa0%\ny;0 %;#DIV/0!\n"])
def test_percent_signs(psi, text, scale):
    assert psi(text, scale=scale) == [[0.45, 0.005], [0, None]]


def test_a_number_without_its_percent_sign_is_not_guessed_at(psi):
    refused = refusal(psi, "event,a,b\nx,45%,5%\ny,1,7%\n")
    assert (refused.code, refused.line) == ("ambiguous-number", 3)


def test_percent_signs_in_levels_and_traits(tmp_path):
    def percent(kind, columns):
        header, *rows = tables.TABLES[kind].rows
        signed = [[f"{float(c) * 100:g}%" if c and at in columns else c for at, c in enumerate(row)] for row in rows]
        return [tables.TABLES[kind].read(written(tmp_path, tables.joined([header, *body]))) for body in (rows, signed)]

    for clean, signed in (
        percent("bulk_by_site", range(1, 6)),
        percent("bulk_by_sample", (2, 3)),
        percent("traits", [1]),
    ):
        assert signed == clean


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("event,a,b,c\nx,45,80,0.5\ny,100,12,1\n", "1 cell: c"),
        ("event,a,b,c\nx,45,80,1\ny,100,100,1\n", "1 cell: c"),
        ("event,a,b\nx,45,80\ny,100,12\nv,0.25,1\nw,0.9,0\n", "2 events: v and w"),
    ],
)
def test_fractions_among_percentages_in_a_small_table(psi, text, part):
    assert part in refusal(psi, text).message
    assert psi(text, scale="percent")[0][0] == 0.45


@pytest.mark.parametrize("decimals", [0, 2])
@pytest.mark.parametrize(("events", "cells"), [(5, 30), (300, 4), (200, 100)])
def test_true_percentages_are_not_asked_about(psi, events, cells, decimals):
    rng = np.random.default_rng(5)
    shapes = rng.choice([0.2, 1, 20], (2, events, 1))
    percent = (100 * rng.beta(*shapes, (events, cells))).round(decimals)
    np.testing.assert_allclose(psi(pd.DataFrame(percent).add_prefix("c").to_csv(index_label="event")), percent / 100)


def test_fractions_among_percent_levels(tmp_path):
    text = "site,m1,m2,m3,m4,m5\nchr1_100200,10,25,40,70,0.9\nchr1_100900,20,35,50,50,0.75\n"
    assert refusal(tables.bulk_by_site, written(tmp_path, text)).code == "mixed-scales"


def test_points_between_the_thousands_of_counts(tmp_path):
    text = tables.joined(tables.TABLES["reads"].rows).replace("1250", "1.250").replace("2400", "2.400")
    refused = refusal(tables.reads, written(tmp_path, text))
    assert (refused.code, refused.line) == ("ambiguous-number", 2)
    assert tables.reads(written(tmp_path, text.replace("\t30", "\t0.5")))["e1", "SEPT2", "c2", "all cells"] == [
        0.5,
        1.25,
    ]


@pytest.mark.parametrize("date", ["2-Sep", "Sep-02", "02. Sep", "2024-09-02", "02/09/2024", "2024-09-02 00:00:00"])
def test_names_that_became_dates(psi, tmp_path, date):
    assert date in warnings(psi, f"event,gene,a\nx,{date},1\ny,PKM,0\n")["names-like-dates"]
    assert date in warnings(psi, f"event,a\n{date},1\nPKM,0\n")["names-like-dates"]
    assert date in warnings(read_sheet, written(tmp_path, f"id,group\n{date},x\n13-2,y\n"))["names-like-dates"]
    assert "spreadsheet" in refusal(psi, f"event,a\n{date},1\n{date},0\n").hint


def test_gene_names_that_only_sound_like_dates(psi):
    assert not warnings(psi, "event,a\nSEPT2,1\nMARCH1,0\nDEC1,0\nOCT4,1\nOct-4,1\nSep15,0\n")


def test_spellings_that_look_the_same_are_the_same(tmp_path):
    apart = unicodedata.normalize("NFD", "é")
    sheet = read_sheet(written(tmp_path, f"id,group\na,côté A\nb,côt{apart}\xa0A\n"))
    assert list(sheet.labels(1)) == ["côté A"] * 2
    assert owner(f"b{apart}b{apart}_R1.cov", {"bébé"}) == "bébé"


def test_merged_cells_hidden_sheets_and_failed_formulas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["an", "old", "version"])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet()
    for row in (["group", "id", "age"], ["liver", "a", 1], [None, "b", "#REF!"], ["#N/A", "c", 9.300000000000001]):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    book.active = sheet
    table = read_table(written(tmp_path, saved(book)))
    assert table.text([0, 1, 2]).tolist() == [["liver", "a", "1"], ["liver", "b", "#REF!"], ["#N/A", "c", "9.3"]]


def test_a_header_merged_over_two_rows(cohort):
    book = openpyxl.Workbook()
    for row in (["id", "S"], [None, 1, 2], ["a", "A", "G"], ["b", "G", "G"]):
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    assert typed(cohort(saved(book)), "S") == ["A G", "G G"]
