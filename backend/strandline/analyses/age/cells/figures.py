"""Figures of the `age` analysis."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.age.cells.stored import Cell, age_title, cell_row, curves, evidence_of
from strandline.analyses.age.drawing import diagonal, dodged
from strandline.analyses.age.model.settings import ESTIMATORS, Estimator
from strandline.contract.parameters import option
from strandline.results import plotting
from strandline.results.plotting import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    LEGEND_ABOVE,
    PALETTE,
    PURPLE,
    RED,
    canvas,
    label,
    link_rows,
    spread,
)
from strandline.results.result import Result
from strandline.results.views import figure

AgesFrom = Annotated[Estimator | None, option("The estimator whose ages are shown.", title="Estimator")]

_COLOURS = {"robust": BLUE, "strict": RED, "observed": PURPLE, "grid": GREEN}
# The curves often coincide, and each must still show.
_LINES: dict[str, dict[str, Any]] = {
    "robust": {"width": 3.5},
    "strict": {"width": 2.5, "dash": "8px,6px"},
    "observed": {"width": 2.5, "dash": "2px,5px"},
    "grid": {"width": 1},
}
_NO_GROUP = "No group"
_CURVE_DEPTH = 12
_MOST_COUNTED = 6


def _has_ages(result: Result) -> bool:
    return bool(result.summary["cells_with_age"])


def _dated(result: Result, ages_from: Estimator | None) -> tuple[pd.DataFrame, Estimator]:
    """The cells that an estimator dates, indexed by their rows in the table."""
    estimator: Estimator = ages_from or result.details["estimator"]
    cells = result.table("cells")
    if estimator != result.details["estimator"]:
        cells = cells.assign(age=cells[f"{estimator}_age"], lower=np.nan, upper=np.nan)
    group = cells.group.fillna(_NO_GROUP) if "group" in cells else "All cells"
    return cells.assign(group=group).dropna(subset="age"), estimator


def _groups(result: Result, cells: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys([*result.details["groups"], *cells.group]))


def _coloured(cells: pd.DataFrame, column: str, order: list[str]) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Cells with their trace's settings. With more names than colours, colours repeat and the legend goes."""
    turn = cells[column].map({name: at for at, name in enumerate(order)}) % len(PALETTE)
    for at, members in cells.groupby(turn.fillna(-1).astype(int)):
        name = members[column].iloc[0] if at >= 0 else "Unknown"
        colour = plotting.colour(at) if at >= 0 else GREY
        yield members, {
            "name": label(name, 30) if len(order) <= len(PALETTE) else "",
            "showlegend": 1 < len(order) <= len(PALETTE),
            "marker": {"color": colour, "size": 8 if len(cells) < 300 else 5, "opacity": 0.85},
        }  # fmt: skip


def _add_cells(drawn: go.Figure, cells: pd.DataFrame, x: Any, y: Any = None, **settings: Any) -> None:
    text = plotting.labels(cells.cell)
    if "animal" in cells:
        text = [
            cell if pd.isna(animal) else f"{cell}, {label(animal)}"
            for cell, animal in zip(text, cells.animal, strict=True)
        ]
    drawn.add_scatter(
        x=np.asarray(x, dtype=float),
        y=np.asarray(cells.age if y is None else y, dtype=float),
        mode="markers",
        hovertext=text,
        hovertemplate="%{hovertext}<br>Age %{y:.1f}<extra></extra>",
        **link_rows("cells", cells.index),
        **settings,
    )


def _cell_ages(result: Result, *, ages_from: AgesFrom = None) -> pd.DataFrame:
    cells, _ = _dated(result, ages_from)
    return cells.filter(["cell", "group", "animal", "known_age", "age", "lower", "upper"])


@figure("Ages by group", when=_has_ages, numbers=_cell_ages)
def ages_by_group(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """Each point is a cell, coloured by animal if the sheet names them. Boxes give the median and quartiles.
    Click a cell to see its likelihood.
    """
    cells, estimator = _dated(result, ages_from)
    groups = _groups(result, cells)
    place = cells.group.map({name: at for at, name in enumerate(groups)})
    axis = plotting.name_axis("Group", groups, most=24)
    if len(groups) <= _MOST_COUNTED:
        axis["ticktext"] = [f"{label(name, 24)}<br>n = {(cells.group == name).sum():,}" for name in groups]
    drawn = canvas(x=axis, y=age_title(result))
    box = {"line": {"color": GREY, "width": 1.5}, "fillcolor": plotting.translucent(GREY, 0.1), "width": 0.7}
    drawn.add_box(x=place.to_numpy(), y=cells.age.to_numpy(), boxpoints=False, showlegend=False, hoverinfo="y", **box)
    if "animal" in cells:
        # Each animal has its own lane, so that a difference carried by one of them shows.
        lane = cells.groupby("group").animal.transform(lambda animals: pd.factorize(animals, use_na_sentinel=False)[0])
        lanes = lane.groupby(cells.group).transform("max") + 1
        x = place + 0.6 * ((lane + 0.5 + 0.3 * spread(len(cells))) / lanes - 0.5)
        traces = _coloured(
            cells, "animal", cells.animal[place.sort_values(kind="stable").index].dropna().unique().tolist()
        )
        drawn.update_layout(legend_title_text="Animal")
    else:
        x = place + 0.25 * spread(len(cells))
        traces = ((members, style | {"showlegend": False}) for members, style in _coloured(cells, "group", groups))
    for members, style in traces:
        _add_cells(drawn, members, x[members.index], **style)
    return plotting.showing(drawn, ages_from=estimator)


@figure("One cell's likelihood", when=lambda result: result.tables["lines"].rows > 0)
def likelihood(result: Result, *, cell: Cell = None) -> go.Figure:
    """How well each age explains the cell's calls, by four estimators; the legend gives the age at each peak. The
    strict one cannot leave the feasible interval, where every site's line predicts 0 to 100% methylation: if its curve
    ends while the others still rise, its age is an artefact.
    """
    row = cell_row(result, cell)
    evidence = evidence_of(result, row.cell)
    if not len(evidence.slope):
        words = row.status.replace("_", " ")
        return plotting.showing(plotting.message(f"This cell has no age: {words}."), cell=row.cell)
    about = result.details["reference"]
    window = _window(row, about)
    drawn = canvas(
        x={"title": age_title(result), "range": window, "zeroline": False},
        y={"title": "Log-likelihood below its peak", "range": [-_CURVE_DEPTH, 1], "zeroline": False},
        legend=LEGEND_ABOVE,
    )
    feasible = (row.feasible_lower, row.feasible_upper)
    _band(drawn, feasible, (-_CURVE_DEPTH, 1), "Feasible interval", plotting.translucent(RED, 0.15))
    _band(
        drawn,
        about["training_ages"],
        (-_CURVE_DEPTH, 0.5 - _CURVE_DEPTH),
        "Training ages",
        plotting.translucent(GREY, 0.6),
    )
    for estimator, curve in curves(evidence, row, about["search_range"], window).groupby("estimator", sort=False):
        peak, colour = row[f"{estimator}_age"], _COLOURS[str(estimator)]
        drawn.add_scatter(
            x=curve.age.to_numpy(),
            y=(curve.log_likelihood - curve.log_likelihood.max()).clip(lower=-100 * _CURVE_DEPTH).to_numpy(),
            mode="lines",
            name=f"{estimator}: {peak:.1f}",
            legendgroup=estimator,
            line={"color": colour, **_LINES[str(estimator)]},
            hovertemplate="Age %{x:.1f}: %{y:.2f}",
        )
        marker = {"color": colour, "size": 9}
        drawn.add_scatter(
            x=[peak],
            y=[0],
            mode="markers",
            marker=marker,
            name=f"{estimator} peak",
            legendgroup=estimator,
            showlegend=False,
        )
    if pd.notna(row.lower):
        line = {"color": _COLOURS[row.estimator], "width": 2}
        ends = {"symbol": "line-ns-open", "size": 8}
        drawn.add_scatter(
            x=[row.lower, row.upper], y=[0.55] * 2, line=line, marker=ends, name="Interval of the age", hoverinfo="x"
        )
    drawn.update_xaxes(title_text=f"{age_title(result)} of {label(row.cell, 40)}")
    return plotting.showing(drawn, cell=row.cell)


def _window(row: pd.Series, about: dict[str, Any]) -> tuple[float, float]:
    """Wide enough for every peak, the interval and the training ages."""
    marks = [
        *row[[f"{name}_age" for name in ESTIMATORS] + ["lower", "upper"]].dropna(),
        *(about["training_ages"] or ()),
    ]
    margin = 0.15 * (about["search_range"][1] - about["search_range"][0])
    return min(marks) - margin, max(marks) + margin


def _band(drawn: go.Figure, ages: Any, heights: tuple[float, float], name: str, colour: str) -> None:
    if ages and ages[0] < ages[1]:
        x, y = np.repeat(ages, 2), [*heights, *heights[::-1]]
        drawn.add_scatter(
            x=x, y=y, fill="toself", fillcolor=colour, mode="none", name=name, hoverinfo="skip", legendrank=2000
        )


@figure("Estimated against known age", when=lambda result: "accuracy" in result.tables, numbers=_cell_ages)
def known_age(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """Cells of one known age are fanned out sideways. Bars are the run's intervals: they cover the sampling of CpGs,
    not the gap between a cell's epigenetic age and its animal's age.
    """
    cells, estimator = _dated(result, ages_from)
    groups = _groups(result, cells)
    if (cells := cells.dropna(subset="known_age")).empty:
        return plotting.message(f"The {estimator} estimator dates no cell of known age.")
    drawn = canvas(x=age_title(result, "Known age"), y=age_title(result), legend=LEGEND_ABOVE)
    diagonal(drawn, cells.known_age.to_numpy(), "Equal ages")
    x = pd.Series(dodged(cells.known_age), index=cells.index)
    for members, style in _coloured(cells, "group", groups):
        bars = plotting.error_bars(
            members.age, members.lower, members.upper, style["marker"]["color"] if len(cells) < 100 else FAINT
        )
        _add_cells(drawn, members, x[members.index], error_y=bars, **style)
    return plotting.showing(drawn, ages_from=estimator)


@figure("Do the estimators agree?", when=_has_ages)
def estimator_agreement(result: Result) -> go.Figure:
    """Each cell's age by the other estimators, against the run's own; grid is scAge's. A flat row of strict ages is the
    edge of the feasible interval, not biology.
    """
    cells, own = _dated(result, None)
    x, y = age_title(result, f"Age by the {own} estimator"), age_title(result, "Age by the other estimators")
    drawn = canvas(x=x, y=y, legend=LEGEND_ABOVE)
    diagonal(drawn, cells.age.to_numpy(), "Agreement")
    for estimator, symbol in zip(ESTIMATORS, ("circle", "square", "diamond", "x-thin-open"), strict=True):
        if estimator != own:
            marker = {"color": _COLOURS[estimator], "symbol": symbol, "size": 7, "opacity": 0.8}
            _add_cells(drawn, cells, cells.age, cells[f"{estimator}_age"], name=estimator, marker=marker)
    return drawn


def _age_against(result: Result, column: str, axis: dict[str, Any], ages_from: Estimator | None) -> go.Figure:
    cells, estimator = _dated(result, ages_from)
    drawn = canvas(x=axis, y=age_title(result), legend=LEGEND_ABOVE)
    for members, style in _coloured(cells, "group", _groups(result, cells)):
        _add_cells(drawn, members, members[column], **style)
    return plotting.showing(drawn, ages_from=estimator)


@figure("Age against coverage", when=_has_ages)
def age_against_coverage(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """Thinly read cells scatter more. If age follows coverage, suspect the sequencing before the biology."""
    return _age_against(result, "cpgs_covered", {"title": "CpGs covered", "rangemode": "tozero"}, ages_from)


@figure("Age against mean methylation", when=_has_ages)
def age_against_methylation(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """A genome-wide gain or loss of methylation moves the age under every estimator. Groups that differ along this
    axis cannot be compared by age alone.
    """
    return _age_against(result, "mean_methylation", {"title": "Mean methylation", "tickformat": ".1~%"}, ages_from)


FIGURES = [ages_by_group, likelihood, known_age, estimator_agreement, age_against_coverage, age_against_methylation]
