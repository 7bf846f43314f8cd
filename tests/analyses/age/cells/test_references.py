"""Each kind of reference in `age`: fitted and validated, a table of curves, and one lifted to another build."""

import numpy as np
import pandas as pd
import pytest

import strandline
from strandline import catalog
from strandline.analyses.age.inputs import AgeReference, ReferenceOptions
from strandline.analyses.age.reading.lifting import lifted
from strandline.analyses.age.reading.reference import load_reference
from strandline.analyses.age.reading.site_names import site_names
from strandline.contract.errors import InputError
from strandline.running.run import preview
from tests.examples import example_of, result_of
from tests.figure_checks import shows_its_rows, unexplained_colours, unnamed_columns
from tests.support import CASES, ROOT, codes, written

pytestmark = pytest.mark.xdist_group("age-reference")

LINES, CELL = CASES / "age" / "reference.tsv", CASES / "age" / "dialects" / "bismark.cov"


def example_ages(reference=None, cells=slice(None), **settings):
    inputs = example_of("age").inputs
    return strandline.age(
        inputs["cells"][cells], reference or result_of("age-reference"), inputs["samples"], **settings
    )


@pytest.fixture(scope="module")
def weighted():
    return example_ages()


def curves():
    lines = pd.read_csv(LINES, sep="\t", index_col=0)
    return pd.DataFrame({age: lines.Intercept + age * lines.Coef for age in range(0, 40, 5)}).rename_axis(None)


def test_a_fitted_reference_gives_weighted_ages_with_the_others_beside_them(weighted):
    cells = weighted.cells.dropna(subset="age")
    assert set(zip(cells.estimator, cells.interval, strict=True)) == {("weighted", "reads and reference")}
    assert ((cells.lower < cells.reads_lower) & (cells.reads_upper < cells.upper)).all()
    imported = example_ages(example_of("age").inputs["reference"], unit="months")
    others = ["robust_age", "strict_age", "observed_age", "grid_age"]
    # The example's table was fitted on the levels before they were rounded to four decimals.
    assert (cells[others] - imported.cells[others]).abs().median().max() < 0.01
    assert (imported.summary["interval"], "reads-only" in codes(imported)) == ("reads only", True)
    assert "corrected_difference" not in imported.comparisons
    pair = weighted.comparisons.iloc[0]
    slope = result_of("age-reference").summary["validation_slope"]
    assert pair.corrected_difference == pytest.approx(pair.animal_difference / slope)
    assert pair.corrected_lower < 25 - 4.5 < pair.corrected_upper


def test_only_what_was_validated_claims_the_references_error():
    def covers(reference=None, **settings):
        return example_ages(reference, slice(1), **settings).summary["interval"]

    assert covers(estimator="robust") == "reads and reference"
    assert covers(estimator="robust", min_sites=300) == covers(estimator="strict") == "reads only"
    assert covers(strandline.age_reference(**example_of("age-reference").inputs, validation=False)) == "reads only"
    earlier = example_ages(ROOT / "tests/stored/format-1/results/age-reference", slice(1))
    assert tuple(earlier.cells.loc[0, ["estimator", "interval"]]) == ("robust", "reads and reference")


def test_an_earlier_reference_without_a_unit_is_asked_for_one():
    earlier = strandline.open_result(ROOT / "tests/stored/format-1/results/age-reference")
    earlier.details["reference"]["unit"] = None
    with pytest.raises(InputError, match="unit-needed"):
        example_ages(earlier, slice(1))
    assert example_ages(earlier, slice(1), unit="weeks").cells.known_age[0] == pytest.approx(4 * 365.25 / 12 / 7)


def test_an_estimator_that_the_reference_cannot_serve_is_a_question():
    with pytest.raises(InputError, match="estimator-unavailable") as caught:
        preview(catalog.find("age"), {"cells": CELL, "reference": LINES}, {"unit": "months", "estimator": "weighted"})
    assert caught.value.choices[0] == "robust"


@pytest.mark.parametrize("kind", ["weighted", "curves"])
def test_figures_and_exports_of_the_newer_references(kind, weighted, tmp_path):
    result = weighted if kind == "weighted" else strandline.age(CELL, curves(), unit="weeks")
    for name in result.figures:
        drawn = result.figure(name)
        assert not unexplained_colours(drawn), name
        assert not unnamed_columns(result.figure_numbers(name)), name
        linked = [trace for trace in drawn.data if "table" in (trace.meta or {})]
        assert all(shows_its_rows(drawn, trace, result.table(trace.meta["table"])) for trace in linked), name
    cell = result.cells.iloc[0]
    assert set(result.figure_numbers("ages_by_group").estimator) == {cell.estimator}
    curve = pd.read_csv(result.export("likelihood_curves.tsv", tmp_path / "a"), sep="\t").query(
        "estimator == @cell.estimator"
    )
    assert curve.age[curve.log_likelihood.idxmax()] == pytest.approx(cell.age)
    assert pd.read_csv(result.export("sites_used.tsv", tmp_path / "b"), sep="\t").columns[-1] == "methylated"


def test_a_table_of_curves_needs_a_unit_and_gives_its_best_age(tmp_path):
    table = written(tmp_path, curves().iloc[::-1, ::-1].to_csv(sep="\t", index_label=False))
    with pytest.raises(InputError, match="unit-needed"):
        strandline.age(CELL, table)
    (cell,) = strandline.age(CELL, table, unit="weeks").cells.itertuples()
    assert (cell.age, cell.upper, cell.sites_used, cell.interval) == (25, 35, 10, "reads only")
    assert cell.lower == pytest.approx(9.673, abs=0.1)
    assert strandline.age(CELL, table, unit="weeks", search_range=[0, 20]).cells.status[0] == "at_upper_bound"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda table: table * 100, "level-out-of-range"),
        (lambda table: table.rename(columns={5: "10.0"}), "repeated-column"),
        (lambda table: table.iloc[:, :2], "not-a-reference"),
        (lambda table: table.iloc[:, [0, 7, 1, 6, 2]].set_axis(range(1, 6), axis=1), "not-a-reference"),
        (lambda table: table[[0] * 2001].set_axis(range(2001), axis=1), "too-many-ages"),
    ],
)
def test_a_bad_table_of_curves_is_refused(change, code):
    with pytest.raises(InputError, match=code):
        strandline.age(CELL, change(curves()), unit="weeks")


CHAIN = """chain 9 chr1 1000 + 0 230 chrA 5000 + 1000 1235 1
100 10 15
120

chain 9 chr1 1000 + 300 400 chrB 2000 - 50 150 2
100

chain 9 chr1 1000 + 380 400 chrB 2000 + 0 20 3
20
"""


@pytest.mark.parametrize(
    ("strands", "wanted"),
    [
        ("cpg", {"chrA_1005": 5, "chrA_1116": 111, "chrB_1949": 301}),
        ("cytosine", {"chrA_1005": 5, "chrA_1100": 100, "chrA_1116": 111, "chrB_1950": 301}),
    ],
)
def test_sites_are_lifted_over_gaps_and_reversals(tmp_path, strands, wanted):
    """100 ends a block, 105 lies in a gap, 301 starts a reversed chain, and 390 has two places."""
    places = np.array([5, 100, 105, 111, 301, 390])
    table = pd.DataFrame({"ChrPos": [f"1_{at}" for at in places], "PearsonR": 0.9, "Coef": places, "Intercept": 0.1})
    reference = load_reference(AgeReference(loaded=table), ReferenceOptions(unit="months", strands=strands))
    moved = lifted(reference, written(tmp_path, CHAIN))
    assert dict(zip(site_names(moved.keys, moved.chromosomes).to_pylist(), moved.lines.slope, strict=True)) == wanted


def test_a_cell_on_a_mirrored_build_gets_its_age_through_the_chain(tmp_path):
    size, own = 200_000_000, example_ages(cells=slice(1))
    rows = pd.read_csv(example_of("age").inputs["cells"][0], sep="\t", header=None)
    rows[1] = rows[2] = size + 1 - rows[1]
    cell = written(tmp_path, rows.to_csv(sep="\t", header=False, index=False), "cell.cov")
    chains = [f"chain 1 {name} {size} + 0 {size} {name} {size} - 0 {size} 1\n{size}\n" for name in set(rows[0])]
    assert "chain input" in strandline.age(cell, result_of("age-reference")).cells.reason[0]
    result = strandline.age(cell, result_of("age-reference"), chain=written(tmp_path, "\n".join(chains), "a.chain"))
    same = ["age", "lower", "upper", "sites_used"]
    assert result.cells.loc[0, same].tolist() == pytest.approx(own.cells.loc[0, same].tolist())
    assert "0 (0.0%)" in next(notice.message for notice in result.notices if notice.code == "sites-lifted")


@pytest.mark.parametrize(
    ("chain", "error"),
    [
        (CHAIN.replace("120", "121"), "line 3.*bad-chain"),
        (CHAIN.replace("100 10 15", "100 10"), "line 2.*bad-chain"),
        (CHAIN[: CHAIN.index("120")], "ends inside"),
        ("chr1\t5\t9\n", "line 1.*bad-chain"),
        ("", "no chain"),
        (CHAIN.replace("chr1", "NC_1"), "chain-matches-nothing"),
    ],
)
def test_a_bad_chain_is_refused(tmp_path, chain, error):
    with pytest.raises(InputError, match=error):
        strandline.age(CELL, LINES, chain=written(tmp_path, chain), unit="months")
