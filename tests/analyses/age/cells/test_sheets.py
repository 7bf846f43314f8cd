"""Naming cells, and what a sheet adds: groups, animals and known ages."""

import pandas as pd
import pytest

import strandline
from strandline.analyses.age.reading.sheets import file_labels
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from tests.support import CASES, codes, written

REFERENCE = CASES / "age" / "reference.tsv"
OLD_CALLS = {"a": 3, "b": 4, "c": 5, "d": 7, "e": 8, "f": 9}
SHEET = pd.DataFrame(
    {"cell": list("abcdef"), "group": list("YYYOOO"), "animal": list("ppqrss"), "age": [4] * 3 + [26] * 3}
)


@pytest.fixture
def ages(tmp_path):
    """Dates six cells of 5, 10, 15, 25, 30 and 35 months, and an empty one."""
    lines = pd.read_csv(REFERENCE, sep="\t")
    for name, old in OLD_CALLS.items():
        calls = lines.assign(MetLev=((lines.index < old) == (lines.Coef > 0)).astype(int))
        written(tmp_path, calls[["ChrPos", "MetLev"]].to_csv(sep="\t", index=False), f"{name}_S1.tsv")
    written(tmp_path, "", "g.cov")
    return lambda sheet, **settings: strandline.age(tmp_path, REFERENCE, sheet, unit="months", **settings)


def test_cells_are_named_without_the_aligners_endings():
    names = [
        "A1_bismark_bt2_pe.deduplicated.bismark.cov.gz",
        "B.2.CpG_report.txt",
        "x/c.cov",
        "y/c.cov",
        "d.cov",
        "d.cov",
    ]
    assert file_labels([Source(name, None) for name in names]) == [
        "A1",
        "B.2",
        "x/c.cov",
        "y/c.cov",
        "d.cov (5)",
        "d.cov (6)",
    ]


def test_groups_are_compared_by_animal(ages):
    result = ages(pd.concat([SHEET, pd.DataFrame({"cell": ["g"], "group": "O", "animal": "t"})]))
    assert result.groups[["group", "cells", "animals", "withheld"]].to_numpy().tolist() == [
        ["Y", 3, 2, 0],
        ["O", 3, 2, 1],
    ]
    (pair,) = result.comparisons.itertuples()
    assert (pair.animal_difference, pair.median_difference, pair.p_cells) == pytest.approx((17.5, 20, 0.1))
    assert result.summary["mean_absolute_error"] == pytest.approx((1 + 6 + 11 + 1 + 4 + 9) / 6)
    assert "p_cells" not in result.summary


def test_animals_that_are_numbered_within_groups_get_a_warning(ages):
    assert "animals-in-several-groups" in codes(ages(SHEET.assign(animal=[1, 1, 2, 2, 1, 2])))
    assert "animals-in-several-groups" not in codes(ages(SHEET))


def test_cells_alone_are_tested_with_a_warning(ages):
    result = ages(SHEET.drop(columns="animal"))
    assert {"no-animals", "cells-not-in-sheet"} <= codes(result)
    assert result.summary["p_cells"] == pytest.approx(0.1)


def test_a_column_that_may_name_the_animals_is_asked_about(ages):
    sheet = SHEET.drop(columns="animal").assign(rat=list("pppqqr"))
    with pytest.raises(InputError, match="choose-column") as caught:
        ages(sheet)
    assert caught.value.choices == ["rat", "none"]
    assert ages(sheet, animal_column="rat").comparisons.animals_b[0] == 2
    assert "p_cells" in ages(sheet, animal_column="none").summary


def test_batches_and_named_columns_are_allowed_for(ages):
    """The cells are 5, 10, 15 | 25, 30, 35, so within a batch the groups are 17.5 apart."""
    sheet = SHEET.assign(animal=list("pqrstu"), batch=list("xxyxyy"), sex=list("ffmfmm"))
    for result in (ages(sheet), ages(sheet.drop(columns="batch"), adjust_for="sex")):
        (pair,) = result.comparisons.itertuples()
        assert (pair.animal_difference, pair.difference) == pytest.approx((20, 17.5))
        assert "adjusted for" in result.manifest.methods
    assert ages(sheet, adjust_for="none").comparisons.difference[0] == pytest.approx(20)
    with pytest.raises(InputError, match="confounded"):
        ages(sheet.assign(batch=sheet.group))
    assert "replicates" not in codes(ages(SHEET.assign(plate=SHEET.animal)))


def test_one_animal_in_a_group_gives_no_p(ages):
    result = ages(SHEET.assign(animal=["p", "p", "p", "r", "s", None]))
    assert result.summary["p_animals"] is None
    assert {"too-few-animals", "animal-unknown"} <= codes(result)
    assert sum(len(trace.x) for trace in result.figure("ages_by_group").data[1:]) == 6


def test_known_ages_make_groups_if_nothing_else_does(ages):
    assert list(ages(SHEET[["cell", "age"]][::-1]).groups.group) == ["4 months", "26 months"]


def test_the_age_column_is_found_converted_or_asked_for(ages):
    sheet = SHEET.drop(columns="age").assign(passage=3, age_class="old")
    assert "known_age" not in ages(sheet).cells
    assert ages(sheet.assign(AgeYears=2)).cells.known_age[0] == pytest.approx(24)
    assert ages(sheet.assign(Age=1, age_months=12)).cells.known_age[0] == 12
    with pytest.raises(InputError) as caught:
        ages(sheet.assign(age_at_start=1, age_at_death=2))
    assert (caught.value.field, caught.value.choices) == ("age_column", ["age_at_start", "age_at_death"])


def test_a_filter_leaves_cells_out(ages):
    assert list(ages(SHEET, keep="group=O").cells.dropna(subset="age").cell) == ["d", "e", "f"]


def test_a_column_option_without_a_sheet_is_refused(ages):
    with pytest.raises(InputError, match="missing-input"):
        ages(None, group_by="group")


def test_names_stay_text_in_figures_and_points_link_to_their_rows(ages):
    result = ages(SHEET.assign(group=["<b>Y</b>"] * 3 + ["O"] * 3, animal="<a href='x'>" + SHEET.animal))
    for name in result.figures:
        drawn = result.figure(name)
        assert "<b>" not in str(drawn.to_dict())
        assert "<a " not in str(drawn.to_dict())
    for trace in result.figure("age_against_methylation").data:
        assert list(trace.y) == list(result.cells.age[trace.customdata])


def test_rows_that_several_files_share_may_be_the_animals(ages, tmp_path):
    for name in "abde":
        written(tmp_path, (tmp_path / f"{name}_S1.tsv").read_text(), f"{name}_S2.tsv")
    with pytest.raises(InputError, match="name the animals") as asked:
        ages(SHEET[["cell", "group"]])
    assert asked.value.choices == ["cell", "none"]
    assert ages(SHEET[["cell", "group"]], animal_column="cell").groups.animals.tolist() == [3, 3]
