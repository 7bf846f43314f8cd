"""Building a reference, and passing it on to `age`."""

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline import catalog
from strandline.analyses.age import simulate
from strandline.contract.errors import InputError
from strandline.formats.tables import columns
from strandline.running.run import preview, run
from tests.support import CASES, codes, written

pytestmark = pytest.mark.xdist_group("age-references")

BULK = CASES / "age" / "bulk_missing.csv"
LINES = [[6, 0.970389, 0.027869, 0.086066], [4, -0.985830, -0.033436, 0.976074]]


def matrix():
    return pd.read_csv(BULK, index_col=0)


def assert_known_lines(result):
    assert list(result.reference.ChrPos) == ["chr1_100", "chr1_200"]
    np.testing.assert_allclose(result.reference[["N", "PearsonR", "Coef", "Intercept"]], LINES, atol=1e-6)


def test_each_site_uses_its_own_samples():
    result = strandline.age_reference(BULK, unit="months")
    assert_known_lines(result)
    assert {"samples-without-age", "sites-sparse", "sites-constant", "not-validated", "age-unit"} == codes(result)
    assert "m7" not in set(result.samples["sample"])


@pytest.mark.parametrize(
    "saved",
    [
        lambda table: table.T.to_csv(sep="\t"),
        lambda table: table.assign(tissue="liver", batch_2=7).to_csv(),
        lambda table: table.assign(tissue="liver").T.to_csv(),
        lambda table: table.rename(columns=lambda name: name.replace("_", ":").removeprefix("chr")).to_csv(),
        lambda table: "\ufeffLivers\n\n" + table.to_csv(sep=";", decimal=","),
        lambda table: (table * 100).assign(Age=table.Age).to_csv(),
        lambda table: table.iloc[::-1, ::-1].to_csv(),
        lambda table: table.to_csv(index=False),
        lambda table: pd.concat([table, table.sum().to_frame("Total").T]).to_csv(),
        lambda table: table.rename(lambda name: f"1_{name[1:]}").to_csv(),
        lambda table: table.rename(lambda name: f"1_{name[1:]}").T.to_csv(),
        lambda table: table.iloc[:, ::-1].T.to_csv(),
        lambda table: table.rename(lambda name: f"{name}_20190304").to_csv(),
        lambda table: table.rename(lambda name: f"{name}_20190304").T.to_csv(),
    ],
)
def test_other_layouts_give_the_same_lines(tmp_path, saved):
    assert_known_lines(strandline.age_reference(written(tmp_path, saved(matrix())), unit="months"))


def test_a_data_frame_with_a_sheet_in_weeks():
    sheet = pd.DataFrame({"id": matrix().index, "Age (weeks)": matrix().Age.to_numpy() * 365.25 / 12 / 7})
    levels = matrix().drop(columns="Age").T
    assert_known_lines(strandline.age_reference(levels, sheet[::-1], unit="months"))
    assert strandline.age_reference(levels, sheet).details["reference"]["unit"] == "weeks"


def test_rows_of_the_matrix_can_be_filtered():
    table = pd.concat([matrix().assign(tissue="liver"), matrix().rename(str.upper).assign(tissue="lung", Age=1)])
    assert_known_lines(strandline.age_reference(table, unit="months", keep="tissue=liver"))


@pytest.mark.parametrize("zero_based", [False, True])
def test_files_give_levels_where_they_are_deep_enough(tmp_path, zero_based):
    for sample, levels in matrix().drop(columns="Age").iterrows():
        counts = {
            int(site[5:]): (4, 5) if np.isnan(level) else (round(level * 20), round(20 - level * 20))
            for site, level in levels.items()
        }
        rows = [
            f"chr1\t{at - zero_based}\t{at}\t0\t{yes}\t{no}\n" for at, (yes, no) in (counts | {101: (1, 1)}).items()
        ]
        written(tmp_path, "".join(rows), f"bulk/{sample}_R1.cov")
    inputs = {"bulk": tmp_path / "bulk", "samples": matrix()[["Age"]]}
    assert_known_lines(strandline.age_reference(**inputs, unit="months"))
    assert preview(catalog.find("age-reference"), inputs, {"unit": "months"}).tables[0].rows[0][:3] == [
        "m1",
        "2",
        "bulk/m1_R1.cov",
    ]
    with pytest.raises(InputError, match="missing-input"):
        strandline.age_reference(tmp_path / "bulk")


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("m3,10,0.3", "m3,10,130", "line 4.*level-out-of-range"),
        ("m3,10,0.3", "m3,10,-0.3", "line 4.*level-out-of-range"),
        ("m3,10,0.3", "m3,ten,0.3", "line 4.*not-a-number"),
        ("m3,10,0.3", "m3,10,3", "sample number 3 reach 3.*mixed-scales"),
        ("chr1_200", "1:100", "repeated-site"),
        ("m3", "m2", "repeated-id"),
        ("Age", "Weight", "missing-column"),
        ("chr1_", "cg0000", "not-a-matrix"),
    ],
)
def test_a_bad_matrix_is_refused(tmp_path, old, new, error):
    with pytest.raises(InputError, match=error):
        strandline.age_reference(written(tmp_path, BULK.read_text().replace(old, new)), unit="months")


@pytest.mark.parametrize(
    ("change", "code"), [({"Age": 4}, "too-few-samples"), ({"chr1_100": 0, "chr1_200": 1}, "no-sites")]
)
def test_nothing_to_fit_is_explained(change, code):
    with pytest.raises(InputError, match=code):
        strandline.age_reference(matrix().assign(**change), unit="months")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(3)
    methylome = simulate.simulate_methylome(6000, rng)
    bulk = simulate.write_bulk(folder, methylome.keys, simulate.simulate_bulk(methylome, simulate.BULK_AGES, rng))
    cells = [
        simulate.write_rows(folder / f"{age:02}.cov", simulate.simulate_cell(methylome, age, 0.9, rng))
        for age in range(4, 28)
    ]
    return strandline.age_reference(**bulk, unit="months"), cells


def test_a_reference_dates_simulated_cells(study):
    reference, cells = study
    found = strandline.age(cells, reference).cells
    error = found.age - np.arange(4, 28)
    assert abs(error.mean()) < 1
    assert error.abs().mean() < 2
    assert set(found.unit) == {"months"}
    assert reference.summary["validation_error"] < reference.summary["median_age_error"] / 2


def test_the_written_table_is_scages_and_gives_the_same_ages(study, tmp_path):
    reference, cells = study
    folder = reference.save(tmp_path / "reference", readable=True)
    assert (folder / "reference.tsv").read_text().startswith("ChrPos\tPearsonR\tPearsonP\tCoef\tIntercept\tN\t")
    stated = {"unit": "months", "training_ages": [2, 30]}
    imported = strandline.age_reference(folder / "reference.tsv", **stated)
    assert [name for name in imported.figures if imported.figure(name).data] == [
        "correlations",
        "best_sites",
        "site_line",
    ]
    same = ["age", "reads_lower", "reads_upper", "strict_age", "observed_age", "grid_age"]
    wanted = strandline.age(cells[:2], folder, estimator="robust").cells[same]
    for other in (imported, folder / "reference.tsv"):
        result = strandline.age(cells[:2], other, **stated)
        pd.testing.assert_frame_equal(result.cells[same], wanted, check_exact=True)
    assert "table-only" in codes(result)


def test_a_unit_that_contradicts_the_reference_is_refused(study):
    with pytest.raises(InputError, match="reference-disagrees"):
        strandline.age(study[1], study[0], unit="years")


def test_a_sites_figure_shows_its_own_samples(study):
    site = study[0].reference.iloc[4321]
    points = study[0].figure("site_line", ChrPos=site.ChrPos).data[0]
    assert pd.Series(points.x).corr(pd.Series(points.y)) == pytest.approx(site.PearsonR, abs=1e-5)


def test_validation_finds_no_skill_in_noise():
    rng = np.random.default_rng(8)
    noise = pd.DataFrame(rng.random((20, 3000)), columns=[f"chr1_{at * 999 + 9}" for at in range(3000)])
    result = strandline.age_reference(noise.assign(Age=np.arange(20.0) + 2), unit="months")
    assert result.manifest.headlines[0].label == "This reference cannot date anything"
    assert "weak-reference" in codes(result)
    assert result.validation.groupby("fold")["sample"].nunique().tolist() == [4] * 5
    cell = CASES / "age" / "dialects" / "bismark.cov"
    with pytest.raises(InputError, match="reference-cannot-date"):
        preview(catalog.find("age"), {"cells": cell, "reference": result}, {})
    assert "weak-reference" in codes(strandline.age(cell, result, estimator="robust"))


def test_samples_of_one_animal_are_held_out_together():
    """Each mouse is in the table twice. Held out apart, one copy would date the other."""
    rng = np.random.default_rng(9)
    mice = pd.DataFrame(rng.random((10, 900)), columns=[f"chr1_{at * 999 + 9}" for at in range(900)])
    twice = pd.concat([mice.assign(age_months=np.arange(10.0), mouse=list("abcdefghij"))] * 2, ignore_index=True)
    twice.insert(0, "sample", [f"s{at}" for at in range(20)])
    result = strandline.age_reference(twice)
    assert (result.validation.groupby("animal").fold.nunique() == 1).all()
    assert "problem" in result.summary
    assert "problem" not in strandline.age_reference(twice, animal_column="none").summary


@pytest.mark.parametrize("transposed", [False, True])
def test_a_missing_unit_and_a_foreign_sheet_are_asked_about_before_the_run(tmp_path, monkeypatch, transposed):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 8)
    bulk = written(tmp_path, (matrix().T if transposed else matrix()).to_csv())
    foreign = pd.DataFrame({"sample": list("xyz"), "age": [1, 2, 3]})
    for inputs, code in (({}, "unit-needed"), ({"samples": foreign}, "sheet-matches-nothing")):
        for ask in (preview, run):
            with pytest.raises(InputError, match=code):
                ask(catalog.find("age-reference"), {"bulk": bulk, **inputs}, {})


def test_a_column_of_units_is_followed_row_by_row():
    in_years = np.arange(len(matrix())) % 2 == 0
    table = matrix().assign(age_units=np.where(in_years, "year", "Months"))
    table["Age"] = table.Age / np.where(in_years, 12, 1)
    assert_known_lines(strandline.age_reference(table, unit="months"))
    with pytest.raises(InputError, match="unit-mismatch"):
        strandline.age_reference(table.assign(age_units="hours"), unit="months")


def test_an_empty_cell_among_the_units_is_not_taken_for_the_unit_of_the_run():
    in_years = matrix().assign(Age=matrix().Age / 12)
    assert_known_lines(strandline.age_reference(in_years.assign(age_unit=["years"] + [""] * 6), unit="months"))
    with pytest.raises(InputError, match="unit-mismatch"):
        strandline.age_reference(in_years.assign(age_unit=["years", "days"] + [""] * 5), unit="months")


@pytest.mark.parametrize("first", ["tissue", "age_months"])
def test_a_first_column_that_repeats_does_not_name_the_animals(tmp_path, first):
    table = matrix().rename(columns={"Age": "age_months"}).assign(tissue="liver").set_index(first)
    shown = preview(catalog.find("age-reference"), {"bulk": written(tmp_path, table.to_csv())}, {}).tables[0]
    assert [row[0] for row in shown.rows] == [f"sample {number}" for number in range(1, 7)]
