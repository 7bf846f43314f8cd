"""What figures and exports read back from an `age` result."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd

from strandline.analyses.age.model.likelihood import Evidence, grid_ages, log_likelihood
from strandline.analyses.age.model.settings import ESTIMATORS, LINE_ESTIMATORS, Estimator, Range
from strandline.contract.parameters import pick
from strandline.results.plotting import chosen
from strandline.results.result import Result

Cell = Annotated[str | None, pick("The cell.", table="cells", column="cell")]

_CURVE_POINTS = 400


def estimators_of(result: Result) -> list[Estimator]:
    return [name for name in ESTIMATORS if f"{name}_age" in result.tables["cells"].column_names]


def has_curves(result: Result) -> bool:
    return bool(result.tables["lines"].rows or result.summary["cells_with_age"])


def cell_row(result: Result, cell: str | None) -> pd.Series:
    """The chosen cell's row of `cells`; by default the first with an age."""
    cells = result.table("cells").sort_values("age", key=pd.isna, kind="stable").set_index("cell", drop=False)
    return cells.iloc[cells.cell.tolist().index(chosen(cell, cells.cell.tolist(), "cell"))]


def evidence_of(result: Result, cell: str) -> Evidence:
    calls = result.arrow("calls", where={"cell": cell})
    lines = result.arrow("lines", ["slope", "intercept"]).take(calls["lines"][0].values)
    methylated = calls["methylated"][0].values.to_numpy(zero_copy_only=False)
    return Evidence(lines["slope"].to_numpy(), lines["intercept"].to_numpy(), methylated)


def curves(result: Result, row: pd.Series, window: Range | None = None) -> pd.DataFrame:
    """Each estimator's log-likelihood over its ages, or those near a `window`. Each curve passes through its peak."""
    frames = []
    if "ages" in result.tables["calls"].column_names:
        (stored,) = result.arrow("calls", ["ages", "log_likelihood"], {"cell": row.cell}).to_pylist()
        name = estimators_of(result)[0]
        frames += [pd.DataFrame({"estimator": name, "age": stored.pop("ages"), **stored})] if stored["ages"] else []
    if pd.notna(row.get("robust_age", np.nan)):
        frames += _of_lines(evidence_of(result, row.cell), row, result.details["reference"]["search_range"], window)
    return pd.concat(frames or [pd.DataFrame(columns=["estimator", "age", "log_likelihood"])], ignore_index=True)


def _of_lines(evidence: Evidence, row: pd.Series, search: Range, window: Range | None) -> Iterator[pd.DataFrame]:
    for estimator in LINE_ESTIMATORS:
        low, high = evidence.domain(estimator, search)
        if window:
            low, high = max(low, window[0]), min(high, window[1])
        if low >= high or pd.isna(peak := row[f"{estimator}_age"]):
            continue
        if estimator == "grid":
            ages = grid_ages(search)
            ages = ages[(ages > low - 1e-9) & (ages < high + 1e-9)]
        else:
            ages = np.union1d(np.linspace(low, high, _CURVE_POINTS), [peak])
        height = log_likelihood(evidence, estimator, ages)
        yield pd.DataFrame({"estimator": estimator, "age": ages.round(9), "log_likelihood": height})
