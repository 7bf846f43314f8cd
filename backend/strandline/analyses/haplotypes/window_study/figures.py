"""The error and time surfaces, as heat maps and in three dimensions."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.contract.parameters import option
from strandline.results.plotting import (
    LEGEND_ABOVE,
    NO_GRID,
    RED,
    SEQUENTIAL,
    canvas,
    cell_numbers,
    heading,
    labelled,
    link_rows,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

Measure = Annotated[Literal["rank error", "frequency distance"], option("How to measure the error.")]
Stage = Annotated[Literal["join alone", "re-estimated"], option("After the windows are joined, or at the end.")]

_WIDTH, _OVERLAP, _TIME = "Window width (loci)", "Overlap (loci)", "Time (ms)"
_NONE_GOOD = "No setting is good enough to recommend"
_LABELLED_WIDTHS = 12
"""With more widths than this, cells are too small for their numbers."""


def _error_column(measure: str, stage: str) -> str:
    return ("join_" if stage == "join alone" else "") + ("rank_error" if measure == "rank error" else "distance")


def _time_column(stage: str) -> str:
    return "join_seconds" if stage == "join alone" else "seconds"


def _number_format(measure: str) -> str:
    return ",.0f" if measure == "rank error" else ".3f"


def _grid(surface: pd.DataFrame, column: str, scale: float = 1) -> dict[str, Any]:
    grid = surface.pivot_table(column, "overlap", "width") * scale
    return {"x": grid.columns.to_numpy(), "y": grid.index.to_numpy(), "z": grid.to_numpy(float)}


def _hover(name: str, number_format: str) -> str:
    return f"Width %{{x}}, overlap %{{y}}<br>{name}: %{{z:{number_format}}}<extra></extra>"


def _whole_numbers(title: str, surface: pd.DataFrame) -> dict[str, Any]:
    return {"title": title, "dtick": 1 + int(surface.width.max()) // 13}


def _colours(name: str, highest: float) -> dict[str, Any]:
    """Starts at 0, and keeps a range when every value is 0."""
    return {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": highest or 1, "colorbar": {"title": name}}


def _heat_maps(surface: pd.DataFrame, columns: list[str], name: str, number_format: str, scale: float = 1) -> go.Figure:
    """The join alone beside the re-estimated fit, on one colour scale, with the recommended cell outlined."""
    # Left to itself, Plotly would widen one panel's range to make room for its numbers.
    across = (
        _whole_numbers(_WIDTH, surface) | NO_GRID | {"range": [surface.width.min() - 0.5, surface.width.max() + 0.5]}
    )
    drawn = canvas(
        x=across | {"domain": [0, 0.48]},
        y=_whole_numbers(_OVERLAP, surface) | NO_GRID,
        xaxis2=across | {"domain": [0.52, 1], "anchor": "y"},
        coloraxis=_colours(name, surface[columns].to_numpy().max() * scale),
        height=460,
    )
    advice = surface[surface.recommended]
    rows = _grid(surface.assign(row=surface.index), "row")["z"]
    for column, axis, title in zip(columns, ("x", "x2"), ("Join alone", "Re-estimated"), strict=True):
        cells = {"xaxis": axis, "coloraxis": "coloraxis", "xgap": 1, "ygap": 1, "hoverongaps": False, "name": title}
        grid, links = _grid(surface, column, scale), link_rows("surface", np.nan_to_num(rows, nan=-1))
        drawn.add_heatmap(**grid, **cells, **links, hovertemplate=_hover(name, number_format))
        for width, overlap in zip(advice.width, advice.overlap, strict=True):
            box = {"x0": width - 0.5, "x1": width + 0.5, "y0": overlap - 0.5, "y1": overlap + 0.5}
            drawn.add_shape(type="rect", xref=axis, yref="y", line={"color": RED, "width": 3}, **box)
        notes = [heading(f"<b>{title}</b>", xref=f"{axis} domain", x=0.5, xanchor="center")]
        if surface.width.nunique() <= _LABELLED_WIDTHS:
            numbers = cell_numbers(grid["z"], number_format, (0, drawn.layout.coloraxis.cmax))
            notes += [note | {"x": grid["x"][note["x"]], "y": grid["y"][note["y"]], "xref": axis} for note in numbers]
        drawn.layout.annotations += tuple(notes)
    return drawn if len(advice) else titled(drawn, _NONE_GOOD)


def _relief(surface: pd.DataFrame, column: str, name: str, number_format: str, scale: float = 1) -> go.Figure:
    """A mesh and not Plotly's surface, which would cut the triangular grid's long edge into steps."""
    heights, advice = surface[column].to_numpy(float) * scale, surface.recommended.to_numpy()
    x, y, hover = surface.width.to_numpy(), surface.overlap.to_numpy(), _hover(name, number_format)
    scene = {
        "xaxis": _whole_numbers(_WIDTH, surface),
        "yaxis": _whole_numbers(_OVERLAP, surface),
        "zaxis": {"title": name, "nticks": 4, "range": np.array([-0.12, 1.05]) * (heights.max() or 1)},
        "aspectratio": {"x": 1, "y": 1, "z": 0.7},
        "camera": {"eye": {"x": -0.45, "y": 1.6, "z": 1.25}, "center": {"x": 0, "y": 0, "z": -0.18}},
    }
    layout = {"scene": scene, "height": 480, "margin": dict.fromkeys("lrtb", 0), "legend": LEGEND_ABOVE}
    # The colour only repeats the height.
    drawn = labelled(go.Figure(layout={"template": "none", **layout}))
    colours = _colours(name, heights.max())
    if len(surface) > 2:
        drawn.add_mesh3d(x=x, y=y, z=heights, intensity=heights, showscale=False, hoverinfo="skip", **colours)
    marker = {"size": 2.5, "color": heights, "showscale": False, **colours}
    points = {"mode": "markers", "hovertemplate": hover}
    drawn.add_scatter3d(x=x, y=y, z=heights, name="Setting", marker=marker, showlegend=False, **points)
    if not advice.any():
        return titled(drawn, _NONE_GOOD)
    chosen = {"name": "Recommended", "marker": {"size": 6, "color": RED}, "showlegend": True}
    return drawn.add_scatter3d(x=x[advice], y=y[advice], z=heights[advice], **chosen, **points)


def _error_numbers(result: Result, *, measure: str, stage: str) -> pd.DataFrame:
    return result.table("surface", ["width", "overlap", _error_column(measure, stage), "recommended"])


def _time_numbers(result: Result, *, stage: str) -> pd.DataFrame:
    return result.table("surface", ["width", "overlap", _time_column(stage), "recommended"])


def _map_numbers(result: Result, **_: str) -> pd.DataFrame:
    return result.table("surface")


@figure("Error of each setting", wide=True, numbers=_map_numbers)
def error_map(result: Result, *, measure: Measure = "rank error") -> go.Figure:
    """How far each setting is from the reference fit. Rank error adds up the places that haplotypes moved in the
    ranking; frequency distance is the share of chromosomes with the wrong haplotype. Joining windows alone errs where
    they are narrow or barely overlap, and re-estimation repairs much of it. The outlined cell is recommended."""
    columns = [_error_column(measure, stage) for stage in ("join alone", "re-estimated")]
    return _heat_maps(result.table("surface"), columns, measure.capitalize(), _number_format(measure))


@figure("Error surface", numbers=_error_numbers, summary=True)
def error_surface(result: Result, *, measure: Measure = "rank error", stage: Stage = "join alone") -> go.Figure:
    """The error over width and overlap. Drag to turn it."""
    return _relief(
        result.table("surface"), _error_column(measure, stage), measure.capitalize(), _number_format(measure)
    )


@figure("Time surface", numbers=_time_numbers, summary=True)
def time_surface(result: Result, *, stage: Stage = "join alone") -> go.Figure:
    """Processor time over width and overlap. More overlap means more windows."""
    return _relief(result.table("surface"), _time_column(stage), _TIME, ",.1f", 1000)


@figure("Time of each setting", wide=True, numbers=_map_numbers)
def time_map(result: Result) -> go.Figure:
    """Processor time on the machine that ran the study; on the right, re-estimation is included. The outlined cell is
    recommended."""
    return _heat_maps(result.table("surface"), ["join_seconds", "seconds"], _TIME, ",.0f", 1000)


FIGURES = [error_map, error_surface, time_surface, time_map]
