"""Figures of the `age` analysis."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.age.cells.stored import Cell, cell_row, curves, estimators_of, has_curves
from strandline.analyses.age.model.settings import Estimator
from strandline.analyses.age.presenting import READS_ONLY, age_title, diagonal, dodged
from strandline.contract.errors import clipped
from strandline.contract.parameters import option
from strandline.results import plotting
from strandline.results.plotting import (
    BLUE,
    DECORATION,
    FAINT,
    GREEN,
    GREY,
    LEGEND_ABOVE,
    ORANGE,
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

_COLOURS = {"weighted": ORANGE, "robust": BLUE, "strict": RED, "observed": PURPLE, "grid": GREEN}
# The curves often coincide, and each must still show.
_LINES: dict[str, dict[str, Any]] = {
    "weighted": {"width": 3.5},
    "robust": {"width": 3.5},
    "strict": {"width": 2.5, "dash": "8px,6px"},
    "observed": {"width": 2.5, "dash": "2px,5px"},
    "grid": {"width": 1},
}
_SYMBOLS = {
    "weighted": "triangle-up",
    "robust": "circle",
    "strict": "square",
    "observed": "diamond",
    "grid": "x-thin-open",
}
_NO_GROUP = "No group"
_BELOW_PEAK = "Log-likelihood below peak"
_CURVE_DEPTH = 12
_MOST_COUNTED = 6
_MOST_PAIRS = 28


def _has_ages(result: Result) -> bool:
    return bool(result.summary["cells_with_age"])


def _dated(result: Result, ages_from: Estimator | None) -> tuple[pd.DataFrame, Estimator]:
    """The cells that an estimator dates, indexed by their rows in the table."""
    estimator: Estimator = ages_from or result.details["estimator"]
    cells = result.table("cells")
    if "interval" not in cells:
        cells["interval"] = READS_ONLY
    if estimator != result.details["estimator"]:
        cells = cells.assign(age=cells.get(f"{estimator}_age", np.nan), lower=np.nan, upper=np.nan, interval=None)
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
    cells, estimator = _dated(result, ages_from)
    shown = ["cell", "group", "animal", "known_age", "age", "lower", "upper", "interval", "unit", "estimator"]
    return cells.assign(estimator=estimator).filter(shown)


def _no_ages(estimator: Estimator) -> go.Figure:
    return plotting.showing(
        plotting.message(f"The {estimator} estimator dates none of these cells."), ages_from=estimator
    )


@figure("Ages by group", when=_has_ages, numbers=_cell_ages)
def ages_by_group(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """Each point is a cell, coloured by animal if the sheet names them. Boxes give the median and quartiles.
    Click a cell to see its likelihood.
    """
    cells, estimator = _dated(result, ages_from)
    if cells.empty:
        return _no_ages(estimator)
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
        plotting.labelled(drawn)
    for members, style in traces:
        _add_cells(drawn, members, x[members.index], **style)
    return plotting.showing(plotting.titled(drawn, f"{estimator.title()} ages"), ages_from=estimator)


def _likelihoods(result: Result, *, cell: Cell = None) -> pd.DataFrame:
    row = cell_row(result, cell)
    found = curves(result, row, _window(result, row))
    below_peak = found.log_likelihood - found.groupby("estimator").log_likelihood.transform("max")
    return pd.DataFrame({"Estimator": found.estimator, age_title(result): found.age, _BELOW_PEAK: below_peak})


@figure("One cell's likelihood", when=has_curves, summary=True, numbers=_likelihoods)
def likelihood(result: Result, *, cell: Cell = None) -> go.Figure:
    """How well each age explains the cell, by each estimator. Beneath are their ages, and the run's interval. The
    strict estimator cannot leave the feasible interval, where every site's line predicts 0 to 100% methylation: if its
    curve ends while the others still rise, its age is an artefact.
    """
    row = cell_row(result, cell)
    if (found := _likelihoods(result, cell=row.cell)).empty:
        words = row.status.replace("_", " ")
        return plotting.showing(plotting.message(f"This cell has no age: {words}."), cell=row.cell)
    marks = _marks(result, row)
    share = 0.055 * len(marks)
    drawn = canvas(
        x={"title": age_title(result), "range": _window(result, row), "zeroline": False, "anchor": "y2"},
        y={"title": _BELOW_PEAK, "range": [-_CURVE_DEPTH, 1], "zeroline": False, "domain": [share + 0.04, 1]},
        yaxis2=plotting.name_axis("Estimate", list(marks), top_down=True) | {"domain": [0, share]},
        showlegend=False,
        height=480,
    )
    for estimator, curve in found.groupby("Estimator", sort=False):
        drawn.add_scatter(
            x=curve[age_title(result)].to_numpy(),
            y=curve[_BELOW_PEAK].clip(lower=-100 * _CURVE_DEPTH).to_numpy(),
            mode="lines",
            name=f"{estimator}: {row[f'{estimator}_age']:.1f}",
            line={"color": _COLOURS[str(estimator)], **_LINES[str(estimator)]},
            hovertemplate="Age %{x:.1f}: %{y:.2f}",
        )
    for place, (name, (ages, colour)) in enumerate(marks.items()):
        marker = {"color": colour, "size": 9, "symbol": "line-ns-open" if len(ages) > 1 else "circle"}
        style = {"mode": "lines+markers", "line": {"color": colour, "width": 2}, "marker": marker, "name": name}
        drawn.add_scatter(x=ages, y=[place] * len(ages), yaxis="y2", **style, **DECORATION)
    return plotting.showing(plotting.labelled(plotting.titled(drawn, label(row.cell, 60))), cell=row.cell)


def _marks(result: Result, row: pd.Series) -> dict[str, tuple[list[float], str]]:
    """Each row beneath the curves: its name, its age or span of ages, and its colour."""
    marks = {}
    for name in estimators_of(result):
        if pd.notna(age := row[f"{name}_age"]):
            marks[f"{name}: {age:.1f}"] = [age], _COLOURS[name]
        if name == row.estimator and pd.notna(row.lower):
            marks[row.get("interval", READS_ONLY)] = [row.lower, row.upper], _COLOURS[name]
            marks[READS_ONLY] = [row.get("reads_lower", row.lower), row.get("reads_upper", row.upper)], _COLOURS[name]
    if row.get("feasible_lower", 0) < row.get("feasible_upper", 0):
        marks["Feasible interval"] = [row.feasible_lower, row.feasible_upper], _COLOURS["strict"]
    if training := result.details["reference"]["training_ages"]:
        marks["Training ages"] = training, GREY
    return marks


def _window(result: Result, row: pd.Series) -> tuple[float, float]:
    """Wide enough for every peak, the interval and the training ages."""
    about = result.details["reference"]
    ages = row[[f"{name}_age" for name in estimators_of(result)] + ["lower", "upper"]].dropna()
    marks = [*ages, *(about["training_ages"] or ())] or about["search_range"]
    margin = 0.08 * (about["search_range"][1] - about["search_range"][0])
    return min(marks) - margin, max(marks) + margin


@figure("Estimated against known age", when=lambda result: "accuracy" in result.tables, numbers=_cell_ages)
def known_age(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """Cells of one known age are fanned out sideways. Bars are the run's intervals. Dotted bars cover the reads
    only, not the reference's error, and are not meant to hold the known age.
    """
    cells, estimator = _dated(result, ages_from)
    groups = _groups(result, cells)
    if (cells := cells.dropna(subset="known_age")).empty:
        return _no_ages(estimator)
    drawn = canvas(x=age_title(result, "Known age"), y=age_title(result), legend=LEGEND_ABOVE)
    diagonal(drawn, cells.known_age.to_numpy(), "Equal ages")
    x = pd.Series(dodged(cells.known_age), index=cells.index)
    covers = cells.interval.dropna()
    dash = "dot" if (covers == READS_ONLY).any() else "solid"
    for members, style in _coloured(cells, "group", groups):
        ends = np.column_stack([members.lower, members.upper, np.full(len(members), np.nan)]).ravel()
        line = {"color": style["marker"]["color"] if len(cells) < 100 else FAINT, "width": 1, "dash": dash}
        across = np.repeat(x[members.index].to_numpy(), 3)
        drawn.add_scatter(x=across, y=ends, mode="lines", line=line, showlegend=False, **DECORATION)
        _add_cells(drawn, members, x[members.index], **style)
    plotting.titled(drawn, f"{estimator.title()} ages" + (f"; bars cover {covers.iloc[0]}" if len(covers) else ""))
    return plotting.showing(drawn, ages_from=estimator)


@figure("Do the estimators agree?", when=lambda result: _has_ages(result) and len(estimators_of(result)) > 1)
def estimator_agreement(result: Result) -> go.Figure:
    """Each cell's age by the other estimators, against the run's own; grid is scAge's. A flat row of strict ages is the
    edge of the feasible interval, not biology.
    """
    cells, own = _dated(result, None)
    x, y = age_title(result, f"Age by the {own} estimator"), age_title(result, "Age by the other estimators")
    drawn = canvas(x=x, y=y, legend=LEGEND_ABOVE)
    diagonal(drawn, cells.age.to_numpy(), "Agreement")
    for estimator in estimators_of(result):
        if estimator != own:
            marker = {"color": _COLOURS[estimator], "symbol": _SYMBOLS[estimator], "size": 7, "opacity": 0.8}
            _add_cells(drawn, cells, cells.age, cells[f"{estimator}_age"], name=estimator, marker=marker)
    return drawn


def _age_against(result: Result, column: str, axis: dict[str, Any], ages_from: Estimator | None) -> go.Figure:
    cells, estimator = _dated(result, ages_from)
    if cells.empty:
        return _no_ages(estimator)
    drawn = canvas(x=axis, y=age_title(result), legend=LEGEND_ABOVE)
    for members, style in _coloured(cells, "group", _groups(result, cells)):
        _add_cells(drawn, members, members[column], **style)
    return plotting.showing(plotting.titled(drawn, f"{estimator.title()} ages"), ages_from=estimator)


@figure("Age against coverage", when=_has_ages)
def age_against_coverage(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """Thinly read cells scatter more. If age follows coverage, suspect the sequencing before the biology."""
    return _age_against(result, "cpgs_covered", {"title": "CpGs covered", "rangemode": "tozero"}, ages_from)


@figure("Age against mean methylation", when=_has_ages)
def age_against_methylation(result: Result, *, ages_from: AgesFrom = None) -> go.Figure:
    """A genome-wide gain or loss of methylation moves the age under every estimator but the weighted one. Where groups
    differ along this axis, the comparisons allow for it.
    """
    return _age_against(result, "mean_methylation", {"title": "Mean methylation", "tickformat": ".1~%"}, ages_from)


def _pairs(result: Result) -> pd.DataFrame:
    pairs = result.table("comparisons")
    size = "corrected" if "corrected_difference" in pairs else "difference"
    names = {"corrected": "corrected_difference"}.get(size, size), f"{size}_lower", f"{size}_upper"
    return pairs[["group_a", "group_b", *names]].assign(unit=result.details["reference"]["unit"])


@figure(
    "Differences between groups",
    when=lambda result: "comparisons" in result.tables and "difference" in result.tables["comparisons"].column_names,
    numbers=_pairs,
)
def differences(result: Result) -> go.Figure:
    """Each difference with its 95% interval, by animal where the sheet names animals. With a validated reference,
    differences are corrected for how much it flattens ages. The intervals do not allow for the number of pairs.
    """
    pairs = _pairs(result)
    shown, what = pairs[:_MOST_PAIRS], str(pairs.columns[2]).replace("_", " ").capitalize()
    size, lower, upper = (shown.iloc[:, column] for column in (2, 3, 4))
    names = [f"{clipped(b, 22)} − {clipped(a, 22)}" for a, b in zip(shown.group_a, shown.group_b, strict=True)]
    drawn = canvas(
        x={"title": age_title(result, what), "rangemode": "tozero", "zeroline": False},
        y=plotting.name_axis("Groups", names, top_down=True, most=50),
        shapes=[plotting.guide(x=0)],
        height=200 + 26 * len(shown),
    )
    drawn.add_scatter(
        x=size.to_numpy(),
        y=np.arange(len(shown)),
        error_x=plotting.error_bars(size, lower, upper, BLUE, thickness=2),
        mode="markers",
        marker={"color": BLUE, "size": 9},
        hovertext=plotting.labels(names),
        hovertemplate="%{hovertext}<br>%{x:.1f}<extra></extra>",
        **link_rows("comparisons", shown.index),
    )
    return plotting.titled(drawn, f"The first {len(shown)} of {len(pairs)} pairs") if len(shown) < len(pairs) else drawn


FIGURES = [
    ages_by_group,
    likelihood,
    differences,
    known_age,
    estimator_agreement,
    age_against_coverage,
    age_against_methylation,
]
