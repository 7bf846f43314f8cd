"""A figure's numbers, read off its traces and headed like its axes."""

import html
import re
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

SERIES, LABEL = "Series", "Label"


def plotted_numbers(figure: go.Figure) -> pd.DataFrame:
    """One row for each point of each trace, with names in place of their positions on a `name_axis`."""
    traces = [trace for trace in figure.data if "decoration" not in (trace.meta or {})]
    frames = [frame for trace in traces if len(frame := _trace_numbers(figure, trace))]
    if not frames:
        return pd.DataFrame(columns=[SERIES])
    numbers = pd.concat(frames, ignore_index=True)
    numbers = numbers[sorted(numbers, key=lambda name: name == LABEL)]
    if not numbers[SERIES].any():
        numbers = numbers.drop(columns=SERIES)
    mixed = [str(name) for name in numbers if pd.api.types.is_string_dtype(numbers[name].dtype)]
    return numbers.assign(**{name: numbers[name].map(_plain, na_action="ignore") for name in mixed})


def _plain(markup: object) -> str:
    return html.unescape(re.sub("<[^>]*>", "", str(markup).replace("<br>", "; ")))


def _axis(figure: go.Figure, trace: Any, key: str) -> Any:
    """What measures the trace's x, y or z: an axis, or a heat map's colour bar."""
    if "scene" in trace:
        return figure.layout[trace.scene or "scene"][f"{key}axis"]
    if key == "z":
        return figure.layout[trace.coloraxis].colorbar if trace.coloraxis else trace.colorbar
    name = f"{key}axis{(trace[f'{key}axis'] or key)[1:]}"
    return figure.layout[name] if name in figure.layout else go.layout.XAxis()


def _coordinates(trace: Any) -> dict[str, Any]:
    columns = {key: np.asarray(trace[key]) for key in "xyz" if key in trace and trace[key] is not None}
    if "z" not in columns or columns["z"].ndim != 2:
        return columns
    row, column = np.indices(columns["z"].shape).reshape(2, -1)
    x, y = columns.get("x"), columns.get("y")
    return {"x": column if x is None else x[column], "y": row if y is None else y[row], "z": columns["z"].ravel()}


def _trace_numbers(figure: go.Figure, trace: Any) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for key, values in _coordinates(trace).items():
        axis = _axis(figure, trace, key)
        title = _plain(axis.title.text or key)
        if title in {*columns, SERIES, LABEL}:
            title += " (across)" if key == "x" else " (down)"
        columns[title] = values
        if axis.ticktext is not None and (key == "z" or axis.showgrid is False):
            names = dict(zip(axis.tickvals, axis.ticktext, strict=True))
            columns[title] = np.array([names.get(at, at) for at in values.tolist()], dtype=object)
        if f"error_{key}" in trace and (error := trace[f"error_{key}"]).array is not None:
            below = error.array if error.arrayminus is None else error.arrayminus
            columns[f"{title}, lower"] = values - np.asarray(below, dtype=float)
            columns[f"{title}, upper"] = values + np.asarray(error.array, dtype=float)
    frame = pd.DataFrame(columns)
    empty = frame.isna().all(axis=1)
    if "hovertext" in trace and np.size(trace.hovertext) == len(frame) and np.ndim(trace.hovertext):
        frame[LABEL] = np.ravel(trace.hovertext)
    frame.insert(0, SERIES, trace.name or "")
    return frame[~empty]
