"""Figures of trends: all of them, and the chosen event along its line and on the map."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.distributions.survey.drawing import (
    PSI_AXIS,
    TALL,
    Event,
    add_crowd,
    event_titles,
    scatter_type,
    shown_event,
    with_gene,
)
from strandline.analyses.distributions.survey.stored import read_events
from strandline.contract.parameters import option
from strandline.results.plotting import (
    GREEN,
    GREY,
    LEGEND_ABOVE,
    NO_GRID,
    PALETTE,
    RED,
    SEQUENTIAL,
    canvas,
    guide,
    label,
    link_rows,
    message,
    minus_log10,
    name_axis,
    showing,
    stride,
    titled,
    translucent,
)
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_CELLS = 20_000
_GROUP_COLOURS = [shade for shade in PALETTE if shade != RED]
_PSI_SCALE = {"title": "Psi", "len": 0.7, "thickness": 14, "tickvals": [0, 0.5, 1]}


def _has_line(result: Result) -> bool:
    return "courses" in result.tables


def _cells(result: Result, *, event: str | None) -> pd.DataFrame:
    """Every cell, with the event's Psi where it was measured."""
    (measured,) = read_events(result, [shown_event(result, event)])
    values = {"psi": measured.psi} | ({} if measured.reads is None else {"reads": measured.reads})
    cells = result.table("cells").join(pd.DataFrame(values, index=measured.cells))
    return cells.assign(event=measured.event, event_name=measured.name)


def _measured_cells(result: Result, *, event: str | None) -> pd.DataFrame:
    return _cells(result, event=event).dropna(subset=["psi", "pseudotime"])


def _some(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[:: stride(len(cells), _MOST_CELLS)]


def _title(result: Result, cells: pd.DataFrame) -> str:
    """The event with its q-value and, if they are too many to draw, how many of its cells are shown."""
    q = result.table("trends", ["q"], {"event": cells["event"].iloc[0]})["q"].dropna()
    measured = cells.dropna(subset="psi")
    thinned = f", {len(_some(measured)):,} of {len(measured):,} cells" * (len(measured) > _MOST_CELLS)
    return f"{label(cells['event_name'].iloc[0])} ({f'q = {q.iloc[0]:.2g}' if len(q) else 'not tested'}{thinned})"


def _hover(cells: pd.DataFrame) -> dict[str, Any]:
    reads = [f", {count:g} reads" for count in cells["reads"]] if "reads" in cells else [""] * len(cells)
    about = zip(cells["cell"], cells["psi"], reads, strict=True)
    return {"hovertext": [f"{label(cell)}<br>Psi {psi:.3f}{more}" for cell, psi, more in about], "hoverinfo": "text"}


def _size(cells: int) -> int:
    return 8 if cells <= 500 else 6 if cells <= 5000 else 4


@figure("The event's trend", when=_has_line, summary=True, numbers=_measured_cells)
def event_trend(result: Result, *, event: Event = None) -> go.Figure:
    """Psi in each measured cell of the chosen event, and its fitted course. Cells with more reads are larger."""
    event, cells = shown_event(result, event), _measured_cells(result, event=event)
    if cells.empty:
        return showing(message("No cell measured this event."), event=event)
    legend = LEGEND_ABOVE | {"itemsizing": "constant"}
    x = {"title": label(result.details["along"], 60), "zeroline": False}
    drawn = titled(canvas(x=x, y=PSI_AXIS, legend=legend, showlegend=True, height=TALL), _title(result, cells))
    shown, groups = _some(cells), result.table("cells", ["group"])["group"].unique().tolist()
    if len(groups) > len(_GROUP_COLOURS):
        shown, groups = shown.assign(group="cells"), ["cells"]
    trace = scatter_type(len(shown))
    for group, shade in zip(groups, _GROUP_COLOURS, strict=False):
        if len(own := shown[shown["group"] == group]):
            weight = 0.5 + np.log10(own["reads"].clip(1, 100).to_numpy()) / 3 if "reads" in own else 1
            marker = {"color": shade, "size": _size(len(shown)) * weight, "opacity": 0.6, "line": {"width": 0}}
            place = {"x": own["pseudotime"], "y": own["psi"]}
            drawn.add_trace(trace(**place, mode="markers", name=label(group, 28), marker=marker, **_hover(own)))
    for course in result.table("courses", ["psi"], {"event": event})["psi"]:
        line, hover = {"color": RED, "width": 3}, "Fitted Psi %{y:.3f}<extra></extra>"
        drawn.add_trace(
            trace(x=result.details["steps"], y=course, mode="lines", name="fitted", line=line, hovertemplate=hover)
        )
    return showing(drawn, event=event)


@figure("The event on the map", when=lambda result: result.details["map"], summary=True, numbers=_cells)
def event_map(result: Result, *, event: Event = None) -> go.Figure:
    """The map of all cells, coloured by the chosen event's Psi."""
    event, cells = shown_event(result, event), _cells(result, event=event)
    across, up = ({"title": label(title, 60), **NO_GRID} for title in result.details["map"])
    drawn = titled(canvas(x=across, y=up, legend=LEGEND_ABOVE, showlegend=True, height=TALL), _title(result, cells))
    unmeasured, measured = _some(cells[cells["psi"].isna()]), _some(cells.dropna(subset="psi"))
    trace, size = scatter_type(len(unmeasured) + len(measured)), _size(len(cells))
    faint = {"color": translucent(GREY, 0.35), "size": 0.7 * size}
    place = {"x": unmeasured["map_1"], "y": unmeasured["map_2"]}
    drawn.add_trace(trace(**place, mode="markers", name="not measured", marker=faint, hoverinfo="skip"))
    scale = {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": 1, "colorbar": _PSI_SCALE, "showscale": True}
    marker = {"color": measured["psi"], "size": size, **scale}
    place = {"x": measured["map_1"], "y": measured["map_2"]}
    drawn.add_trace(trace(**place, mode="markers", marker=marker, showlegend=False, **_hover(measured)))
    return showing(drawn, event=event)


def _tested(result: Result) -> pd.DataFrame:
    return result.table("trends", with_gene(result, "trends", ["called", "change", "q"])).dropna(subset=["change", "q"])


@figure("Change against significance", numbers=_tested)
def trend_significance(result: Result) -> go.Figure:
    """Every tested event, with the two limits for a call as dashed lines. Click a point to see the event."""
    if (rows := _tested(result)).empty:
        return message("No event could be tested.")
    least, level = result.parameters["min_change"], -np.log10(result.parameters["max_q"])
    drawn = canvas(
        x={"title": "Change in fitted Psi", "range": [-0.03, 1.03], "zeroline": False},
        y={"title": "−log₁₀ q", "zeroline": False},
        shapes=[guide(x=least, dash="dash"), guide(y=level, dash="dash")],
        legend=LEGEND_ABOVE | {"itemsizing": "constant"},
        showlegend=True,
        height=TALL,
    )
    points = rows.assign(x=rows["change"], y=minus_log10(rows["q"]), kind=np.where(rows["called"], "called", "other"))
    series = {"other": ("not called", GREY), "called": ("called", GREEN)}
    return add_crowd(drawn, "trends", points, series, lambda some: [f"q = {q:.2g}" for q in some["q"]])


def _courses(result: Result, *, most: int) -> tuple[pd.DataFrame, Any]:
    """The most significant called trends, by where they are highest, and their courses."""
    rows = result.table("trends", with_gene(result, "trends", ["called"]))
    rows = rows[rows["called"]][:most]
    stored = result.arrow("courses", ["psi"])["psi"].take(rows.index.to_numpy()).to_pylist()
    courses = np.array(stored, dtype=float).reshape(len(rows), len(result.details["steps"]))
    above = np.nan_to_num(courses - np.fmin.reduce(courses, axis=1, keepdims=True))
    order = np.argsort(above @ np.arange(courses.shape[1]) / np.maximum(above.sum(axis=1), 1e-9), kind="stable")
    return rows.iloc[order], courses[order]


def _course_numbers(result: Result, *, most: int) -> pd.DataFrame:
    (rows, courses), steps = _courses(result, most=most), result.details["steps"]
    long = rows.drop(columns="called").loc[rows.index.repeat(len(steps))]
    return long.assign(pseudotime=np.tile(steps, len(rows)), fitted_psi=courses.ravel())


@figure("The called trends", when=_has_line, numbers=_course_numbers)
def trend_courses(
    result: Result,
    *,
    most: Annotated[int, option("How many of the most significant to draw.", title="Events", ge=1, le=200)] = 20,
) -> go.Figure:
    """The fitted Psi of the called events, in steps of equally many cells. Click a row to see the event."""
    (rows, courses), steps, called = _courses(result, most=most), result.details["steps"], result.summary["called"]
    if rows.empty:
        return message("No trend is called.")
    names = event_titles(rows)
    x = name_axis(label(result.details["along"], 60), [f"{step:.3g}" for step in steps], ticks=5)
    drawn = canvas(
        x=x, y=name_axis("Event", names, top_down=True, most=24), height=min(max(TALL, 16 * len(rows)), 1200)
    )
    drawn.add_heatmap(
        z=courses,
        zmin=0,
        zmax=1,
        colorscale=SEQUENTIAL,
        colorbar=_PSI_SCALE,
        hovertext=[[label(name)] * len(steps) for name in names],
        hovertemplate="%{hovertext}<br>Fitted Psi %{z:.3f}<extra></extra>",
        hoverongaps=False,
        ygap=1,
        **link_rows("trends", np.repeat(rows.index.to_numpy()[:, None], len(steps), axis=1)),
    )
    return titled(
        drawn,
        f"The {len(rows):,} most significant of {called:,} called" if len(rows) != called else f"{called:,} called",
    )


FIGURES = [event_trend, event_map, trend_significance, trend_courses]
