"""Ten sites whose lines are 0.2 + 0.02 * age or its mirror image: k old calls of n give (k / n - 0.2) / 0.02."""

import gzip
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline.analyses.age.model.settings import LINE_ESTIMATORS
from strandline.contract.errors import InputError
from strandline.formats.tables import columns
from strandline.running import provenance
from strandline.running.run import preview
from tests.support import CASES, codes, strandline_command, written

AGE = CASES / "age"
REFERENCE = AGE / "reference.tsv"
CELL = AGE / "dialects" / "bismark.cov"
ALL_AGES = [f"{name}_age" for name in LINE_ESTIMATORS]


def ages(cells, reference=REFERENCE, **settings):
    return strandline.age(cells, reference, **{"unit": "months", "selection": "all"} | settings)


def one(cell, reference=REFERENCE, **settings):
    return ages(AGE / cell, reference, **settings).cells.iloc[0]


def near(*values):
    return pytest.approx(values, abs=0.001)


def test_every_dialect_gives_the_same_cell():
    result = ages(AGE / "dialects")
    assert len(result.cells) == result.cells.cell.nunique() == 9
    for _, cell in result.cells.iterrows():
        assert (cell.status, cell.sites_used, cell.warnings) == ("ok", 10, "few_sites"), cell.file
        assert tuple(cell[ALL_AGES]) == near(25, 25, 25, 25)
        assert (cell.lower, cell.upper, cell.feasible_lower, cell.feasible_upper) == near(9.673, 35.772, -10, 40)
    (notice,) = [notice for notice in result.notices if notice.code == "zero-based"]
    assert (notice.count, "zero_based" in notice.message) == (1, True)
    grid = ages(AGE / "dialects", estimator="grid").cells
    assert set(zip(grid.lower, grid.upper, strict=True)) == {(13.9, 33.5)}


def test_bottom_strand_counts():
    cell = one("bottom_strand.cov")
    assert (cell.sites_used, cell.age) == near(10, 25)


def test_bad_cells_get_a_status_and_the_others_finish(tmp_path):
    damaged = written(tmp_path, gzip.compress(CELL.read_bytes())[:-12], "cut.cov.gz")
    garbled = written(tmp_path, CELL.read_text().replace("7450\t0\t0\t1", "7450\t0\tx\t1"), "garbled.cov")
    tied = written(
        tmp_path, CELL.read_text().replace("100\t1\t0", "50\t1\t1").replace("0\t0\t1", "50\t1\t1"), "tied.cov"
    )
    result = ages(
        [CELL, damaged, garbled, tied, *(AGE / f"{name}.cov" for name in ("empty", "shifted_by_one", "wrong_build"))]
    )
    cells = result.cells.set_index("cell")
    assert cells.status.to_dict() == {
        "bismark": "ok",
        "cut": "unreadable",
        "empty": "empty",
        "garbled": "unreadable",
        "shifted_by_one": "coordinate_shift",
        "tied": "too_few_sites",
        "wrong_build": "no_overlap",
    }
    assert cells.drop("bismark")[["age", "lower", "upper", *ALL_AGES]].isna().all(axis=None)
    assert cells.drop("bismark").reason.notna().all()
    assert "garbled.cov, line 3" in cells.reason["garbled"]
    assert "offset 1" in cells.reason["shifted_by_one"]
    assert {"unreadable", "empty", "coordinate-shift", "too-few-sites", "no-overlap"} <= codes(result)
    assert "no age" in result.figure("likelihood", cell="empty").layout.annotations[0].text
    assert result.figure("likelihood").layout.meta["controls"] == {"cell": "bismark"}


def test_an_offset_mends_a_shifted_cell():
    assert one("shifted_by_one.cov", offset=1).age == pytest.approx(25)


def test_a_run_without_any_age_says_why_first(tmp_path):
    cells = [AGE / "wrong_build.cov", AGE / "empty.cov"]
    finished = strandline_command(
        "age", "--cells", *cells, "--reference", REFERENCE, "--unit", "months", "--out", tmp_path
    )
    assert finished.returncode == 0, finished.stderr
    result = strandline.open_result(tmp_path)
    assert result.manifest.headlines[0].text == "empty file (1 cell); no overlap with the reference (1 cell)"
    assert result.notices[0].code == "no-ages"
    assert not result.figures


def test_files_that_are_all_unreadable_are_an_error(tmp_path):
    with pytest.raises(InputError, match=r"notes.txt, line 1.*unknown-methylation-format"):
        ages(written(tmp_path, "Dear colleague,\nthe cells follow.\n", "notes.txt"))


def test_ties_are_dropped():
    cell = one("ties.cov")
    assert (cell.sites_used, cell.age, cell.lower, cell.upper) == near(8, 33.75, 17.732, 39.640)
    assert one("ties.cov", mixed_sites="discard").sites_used == 7


@pytest.mark.parametrize(("estimator", "age"), [("robust", 60), ("strict", 40), ("observed", 60)])
def test_calls_that_all_point_one_way_end_at_a_bound(estimator, age):
    cell = one("all_old.cov", estimator=estimator)
    assert (cell.age, cell.status) == (pytest.approx(age), "at_upper_bound")
    if estimator == "robust":
        assert (cell.lower, cell.upper) == near(31.262, 60)


def test_an_empty_feasible_interval_stops_strict_alone():
    reference = AGE / "empty_interval_reference.tsv"
    cell = one("empty_interval.cov", reference)
    assert (cell.age, cell.lower, cell.upper, cell.observed_age, cell.grid_age) == near(
        0.674, -7.699, 7.413, -0.219, 0.7
    )
    assert cell.warnings == "few_sites,poor_fit"
    strict = ages(AGE / "empty_interval.cov", reference, estimator="strict")
    assert (strict.cells.status[0], pd.isna(strict.cells.age[0])) == ("empty_interval", True)
    assert strict.cells.robust_age[0] == cell.age
    assert not any(trace.name.startswith("strict") for trace in strict.figure("likelihood").data)


def test_scage_compatibility_drops_chromosomes_above_19():
    cell = one(CELL, scage=True)
    assert (cell.age, cell.sites_used, cell.estimator) == (18.6, 7, "grid")


def test_unsorted_and_repeated_rows_are_added_up(tmp_path):
    rows = CELL.read_text().splitlines() * 2 + ["1\t10100\t10100\t0\t0\t1"]
    random.Random(1).shuffle(rows)
    cell, clean = one(written(tmp_path, "\r\n".join(rows), "a.cov").path), one(CELL)
    same = ["age", "sites_used", "cpgs_covered", "mean_methylation"]
    assert cell[same].tolist() == clean[same].tolist()


def test_a_cytosine_report_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr(provenance, "_BLOCK", 1 << 16)
    covered = "".join(f"X\t{at}\t+\t1\t0\tCG\tCGA\n" for at in range(1, 1_000_000, 2))
    report = written(tmp_path, (AGE / "dialects" / "CpG_report.txt").read_text() + covered, "report.txt")
    one(CELL)
    tracemalloc.start()
    try:
        cell = one(report.path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (cell.age, cell.cpgs_covered) == near(25, 500_010)
    # The positions alone would take 4 MB.
    assert peak < 2_000_000


def test_an_imported_table_is_not_assumed_to_be_a_mouse():
    for ask in (
        lambda: strandline.age(CELL, REFERENCE),
        lambda: preview(strandline.catalog.find("age"), {"cells": CELL, "reference": REFERENCE}, {}),
    ):
        with pytest.raises(InputError) as caught:
            ask()
        assert (caught.value.field, "months" in caught.value.choices) == ("unit", True)
    with pytest.raises(InputError, match="training-ages-needed"):
        ages(CELL, unit="years")


@pytest.mark.parametrize("unit", ["years", "months"])
def test_human_ages_are_not_capped_at_60(unit):
    slow = pd.read_csv(REFERENCE, sep="\t").assign(Coef=lambda table: table.Coef / 3.6)
    cell = one(CELL, slow, unit=unit, training_ages=[20, 80])
    assert tuple(cell[ALL_AGES]) == near(90, 90, 90, 90)
    assert (cell.unit, cell.warnings) == (unit, "few_sites,extrapolated")


@pytest.mark.parametrize(
    "settings",
    [
        {"training_ages": [20, 2]},
        {"search_range": [1, 2, 3]},
        {"selection": "cutoff", "selection_value": 70},
        {"selection": "number", "selection_value": 0.5},
        {"selection": "percentile", "selection_value": 101},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(InputError, match="bad-parameter"):
        ages(CELL, **settings)


def test_the_sites_used_are_exported(tmp_path):
    result = ages([CELL, AGE / "empty.cov", AGE / "ties.cov"], selection="number", selection_value=6)
    used = pd.read_csv(result.export("sites_used.tsv", tmp_path / "used.tsv"), sep="\t")
    assert used.cell.value_counts().to_dict() == {"bismark": 6, "ties": 6}
    assert used.iloc[2].tolist() == ["bismark", "chr2_7450", 0.91, -0.02, 0.8, 0]


def test_a_deeply_read_bulk_sample_gets_its_age_and_not_a_more_extreme_one(tmp_path):
    rng = np.random.default_rng(1)
    positions, slope = 1000 + 730 * np.arange(4000), rng.choice([-0.02, 0.02], 4000)
    intercept = 0.5 - 15 * slope
    names = [f"chr1_{position}" for position in positions]
    lines = pd.DataFrame({"ChrPos": names, "PearsonR": 40 * slope, "Coef": slope, "Intercept": intercept})
    files = []
    for age, depth in ((5, 30), (22, 30), (23, 1)):
        methylated = rng.binomial(depth, intercept + slope * age)
        rows = zip(positions, methylated, strict=True)
        text = "".join(f"chr1\t{at}\t{at}\t{100 * count / depth}\t{count}\t{depth - count}\n" for at, count in rows)
        files.append(written(tmp_path, text, f"aged{age:02}.cov"))
    result = ages(files, lines)
    # 4,000 calls give a standard error of 0.4 months.
    assert result.cells.age.tolist() == pytest.approx([5, 22, 23], abs=1.2)
    assert [notice.count for notice in result.notices if notice.code == "bulk-samples"] == [2]
    assert ages(files[:1], lines, scage=True).cells.age[0] < 0
