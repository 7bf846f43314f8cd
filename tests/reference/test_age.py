"""Real hepatocytes and blood samples, against scAge's published results and independently computed figures."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strandline
from strandline.analyses.age.cells.dating import scan_file
from strandline.analyses.age.cells.stored import evidence_of
from strandline.analyses.age.inputs import AgeReference, ReferenceOptions
from strandline.analyses.age.model.estimators import estimate, grid_curve
from strandline.analyses.age.model.likelihood import Evidence, grid_ages
from strandline.analyses.age.model.settings import Matching
from strandline.analyses.age.reading.methylation_dialects import BISMARK
from strandline.analyses.age.reading.reference import load_reference
from strandline.analyses.age.simulate import write_rows
from strandline.contract.inputs import Source
from tests.controls.age import blood
from tests.support import codes, fault_data, real_data

pytestmark = pytest.mark.xdist_group("age-real")

COVERAGE_FILE = "cells/SRR3136657_bismark_bt2.deduplicated.bismark.cov.gz"


def data(name):
    return real_data("age", name)


def expected(name, index):
    return pd.read_csv(data(f"expected/{name}"), sep="\t", index_col=index, float_precision="round_trip")


def liver_ages(cells, **settings):
    settings = {"unit": "months", "selection": "all"} | settings
    return strandline.age(cells, data("liver_reference_subset.tsv"), **settings)


@pytest.fixture(scope="module")
def robust():
    return liver_ages(data("selected"), samples=data("Gravina_meta.tsv"), group_by="Age(num)")


@pytest.fixture(scope="module")
def liver():
    return load_reference(
        AgeReference((Source.of(data("liver_reference_subset.tsv")),)), ReferenceOptions(unit="months")
    )


@pytest.mark.parametrize("settings", [{"estimator": "grid"}, {"scage": True}])
def test_grid_gives_all_published_ages_and_bounds(settings):
    published = expected("scage_published.tsv.gz", "Cell").sort_index()
    cells = liver_ages(data("selected"), **settings).cells.set_index("cell")
    assert list(cells.index) == list(published.index)
    assert len(cells) == 26
    np.testing.assert_array_equal(
        cells[["age", "lower", "upper"]], published[["PredictedAge", "LowerBound", "UpperBound"]]
    )


def test_grid_gives_the_published_curves(robust, tmp_path):
    for cell, curve in expected("scage_published.tsv.gz", "Cell").AgeLikelihood.map(json.loads).items():
        evidence = evidence_of(robust, cell)
        compiled = grid_curve(
            evidence.slope.copy(), evidence.intercept.copy(), evidence.methylated, grid_ages((-20, 60))
        )
        np.testing.assert_allclose(compiled, curve, rtol=0, atol=1e-9)
        exported = pd.read_csv(robust.export("likelihood_curves.tsv", tmp_path / "curves", cell=cell), sep="\t")
        np.testing.assert_allclose(exported.query("estimator == 'grid'").log_likelihood, curve, rtol=0, atol=1e-9)


def test_exact_estimators(robust):
    cells = robust.cells.set_index("cell")
    wanted = expected("estimators.tsv", "cell").loc[cells.index]
    same = ["robust_age", "strict_age", "observed_age", "grid_age", "fit_gain", "fit_residual"]
    np.testing.assert_allclose(cells[same], wanted[same], rtol=0, atol=0.001)
    cells = cells.rename(columns={"lower": "robust_lower", "upper": "robust_upper"})
    bounds = ["robust_lower", "robust_upper", "design_effect", "feasible_lower", "feasible_upper"]
    np.testing.assert_allclose(cells[bounds], wanted[bounds], rtol=0, atol=0.01)
    assert list(cells.sites_used) == list(wanted.sites)
    assert list(cells.strict_status) == list(wanted.strict_status)
    assert cells.strict_status.str.startswith("at_").sum() == 17
    assert cells.warnings.str.contains("poor_fit", na=False).sum() == 2
    assert cells.known_age.between(cells.robust_lower, cells.robust_upper).sum() == 13


def test_error_on_the_hepatocytes(robust):
    scores = robust.accuracy.set_index("estimator")
    assert set(scores.cells) == {21}
    wanted = {"robust": 3.777, "grid": 3.876, "observed": 4.083, "strict": 4.996}
    assert scores.mean_absolute_error.to_dict() == pytest.approx(wanted, abs=0.005)
    assert scores.loc["robust", ["median_absolute_error", "r"]].tolist() == pytest.approx([2.14, 0.880], abs=0.005)


def test_old_against_young(robust):
    assert robust.groups["median"].tolist() == pytest.approx([4.570, 20.914], abs=0.01)
    (pair,) = robust.comparisons.itertuples()
    assert (pair.u, pair.animals_a, pair.animals_b) == (105, 3, 3)
    assert pair.median_difference == pytest.approx(17.17, abs=0.01)
    assert (pair.p_cells, pair.p_animals) == pytest.approx((1.077e-4, 0.00925), rel=0.01)
    assert robust.summary["p_animals"] == pair.p_animals


def test_the_published_sheet_needs_no_options():
    result = liver_ages(data("selected"), samples=data("Gravina_meta.tsv"))
    assert dict(zip(result.groups.group, result.groups.cells, strict=True)) == {"MEF": 5, "Hepatocyte": 21}
    assert result.summary["mean_absolute_error"] == pytest.approx(3.777, abs=0.005)


@pytest.mark.parametrize("mode", ["cutoff", "number", "percentile"])
def test_compatibility_mode_equals_scage_on_a_whole_cell(mode):
    wanted = expected("scage_selection_modes.tsv", "mode").loc[mode]
    (cell,) = liver_ages(
        data(COVERAGE_FILE), scage=True, selection=mode, selection_value=wanted.parameter
    ).cells.itertuples()
    assert (cell.cell, cell.cpgs_covered, cell.sites_shared) == ("SRR3136657", 444_572, 173)
    assert cell.mean_methylation == pytest.approx(0.644942, abs=1e-6)
    assert (cell.age, cell.lower, cell.upper) == (wanted.PredictedAge, wanted.LowerBound, wanted.UpperBound)
    assert cell.sites_used == wanted.NumberCpGs


def test_whole_cells(liver):
    cells = liver_ages(data("cells")).cells
    assert list(cells.sites_used) == [425, 296, 433]
    wanted = [[25.936, 23.393, 28.835], [1.399, -1.679, 6.093], [6.695, 1.755, 12.611]]
    np.testing.assert_allclose(cells[["age", "lower", "upper"]], wanted, rtol=0, atol=0.01)
    hits = scan_file(Source.of(data(COVERAGE_FILE)), BISMARK, liver, Matching()).hits
    assert [hits[distance] for distance in (-1, 0, 1, 1000)] == [13, 176, 146, 3]
    (unmerged,) = liver_ages(data(COVERAGE_FILE), merge_strands=False).cells.itertuples()
    assert (unmerged.sites_used, unmerged.age) == (173, pytest.approx(3.339, abs=0.01))


def test_a_displaced_cell_gets_no_age(tmp_path):
    rows = pd.read_csv(data(COVERAGE_FILE), sep="\t", header=None, names=list("abcdef"), dtype={"a": str})
    for name, by in {"a": -1, "b": 1, "c": 137_213}.items():
        write_rows(tmp_path / f"{name}.cov.gz", pa.Table.from_pandas(rows.assign(b=rows.b + by, c=rows.c + by)))
    result = liver_ages(tmp_path)
    assert list(result.cells.status) == ["coordinate_shift", "coordinate_shift", "no_overlap"]
    assert result.cells.age.isna().all()
    for name, offset in {"a": 1, "b": -1}.items():
        assert liver_ages(tmp_path / f"{name}.cov.gz", offset=offset).cells.age[0] == pytest.approx(1.399, abs=0.01)


def test_reference_equals_scages(tmp_path):
    with gzip.open(data("blood_bulk_matrix.tsv.gz"), "rt") as lines:
        (tmp_path / "first.tsv").write_text("".join("\t".join(line.split("\t")[:2002]) + "\n" for line in lines))
    result = strandline.age_reference(tmp_path / "first.tsv", unit="months", min_sample_share=0, validation=False)
    wanted = expected("scage_reference_blood_first2000.tsv", "ChrPos")
    ours = result.reference.set_index("ChrPos")
    assert len(ours) == len(wanted) == 1795
    np.testing.assert_allclose(ours.loc[wanted.index, wanted.columns], wanted, rtol=0, atol=1e-12)


def test_blood_reference_and_its_validation():
    result = strandline.age_reference(data("blood_bulk_matrix.tsv.gz"), unit="months", min_sample_share=0)
    sites = result.reference.set_index("ChrPos")
    assert len(sites) == 21_067
    assert sites.PearsonR.abs().idxmax() == "chr16_28596375"
    best = sites.loc["chr16_28596375", ["PearsonR", "Coef", "Intercept", "N"]]
    assert best.tolist() == pytest.approx([-0.740848, -0.0213053, 1.065089, 49], abs=1e-6)
    assert result.details["reference"]["strands"] == "cytosine"
    assert result.summary["median_age_error"] == pytest.approx(5.80, abs=0.01)
    scores = result.accuracy
    assert (scores.mean_absolute_error[:2] <= [2.7, 3.4]).all()
    assert (scores.mean_absolute_error < scores.robust_error).all()
    assert (result.summary["validation_slope"] >= 0.75, scores.coverage.min() >= 0.9) == (True, True)
    assert "weak-reference" not in codes(result)


@pytest.mark.slow
def test_five_folds_with_everything_fitted_inside_them(tmp_path):
    for cell, most in (({}, 2.7), ({"share": 1}, 3.4), ({"share": 0.3}, 4.3)):
        cells = pd.concat(blood.dated_fold(tmp_path, fold, **cell) for fold in range(5))
        assert cells.index.nunique() == cells.age.count() == 50
        assert (cells.age - cells.known_age).abs().mean() <= most
        assert np.polyfit(cells.known_age, cells.age, 1)[0] >= 0.75
        assert cells.known_age.between(cells.lower, cells.upper).mean() >= 0.9
        assert cell or (cells.upper - cells.lower).mean() <= 16


def test_the_weighted_estimator_on_real_cells_from_simulated_bulk():
    lines, ages = pd.read_csv(data("liver_reference_subset.tsv"), sep="\t", index_col=0), np.repeat([2.0, 10, 20], 10)
    levels = (np.outer(lines.Coef, ages) + lines[["Intercept"]].to_numpy()).clip(0.005, 0.995)
    bulk = pd.DataFrame(np.random.default_rng(1).binomial(30, levels) / 30, index=lines.index).add_prefix("s")
    reference = strandline.age_reference(bulk, pd.DataFrame({"sample": bulk.columns, "age_months": ages}))
    result = strandline.age(data("selected"), reference, data("Gravina_meta.tsv"), selection="all", group_by="Age(num)")
    assert result.accuracy.mean_absolute_error[:2].tolist() == pytest.approx([5.1, 4.0], abs=0.1)
    assert result.comparisons.corrected_lower[0] > 0


def test_every_format_gives_the_same_age():
    cells = liver_ages([path for path in fault_data("age").iterdir() if path.suffix != ".md"]).cells
    assert cells.dialect.nunique() == len(cells) == 10
    assert cells.age.tolist() == pytest.approx([4.57] * 10, abs=0.005)
    assert set(cells.sites_used) == {139}


def test_published_curves_peak_where_a_direct_sum_does():
    cells = strandline.age(data("cells"), data("more/scepiage_liver.tsv.gz"), unit="weeks", merge_strands=False).cells
    assert list(zip(cells.age, cells.sites_used, strict=True)) == [(129, 53), (17, 45), (14, 54)]


def test_reference_from_files():
    result = strandline.age_reference(data("bulk_cov"), data("blood_samples.csv"), unit="months")
    assert (result.summary["sites"], result.summary["samples"]) == (7355, 6)
    assert strandline.age(data("bulk_cov"), result, estimator="robust").cells.age.notna().all()


@pytest.mark.parametrize("age", [0, 12, 26])
def test_simulated_cells_on_the_liver_lines(liver, age):
    rng = np.random.default_rng(age)
    found = []
    for _ in range(500):
        sites = np.sort(rng.choice(len(liver.keys), 500, replace=False))
        slope, intercept = liver.lines.slope[sites], liver.lines.intercept[sites]
        calls = rng.random(500) < np.clip(slope * age + intercept, 0.005, 0.995)
        found.append(estimate(Evidence(slope, intercept, calls), "robust", (-20.0, 60.0), liver.keys[sites]))
    found = pd.DataFrame(found)
    assert abs(found.age.mean() - age) <= 0.4
    assert (found.age - age).abs().mean() <= 1.7
    assert ((found.lower <= age) & (age <= found.upper)).mean() >= 0.88
