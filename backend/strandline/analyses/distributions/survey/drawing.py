"""Colours, controls, the waypoint triangle and crowds of points."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow.compute as pc

from strandline.analyses.distributions.model.labels import UNCHECKED
from strandline.analyses.distributions.reading.event_names import event_title
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.parameters import pick
from strandline.results import plotting
from strandline.results.plotting import GREY, canvas, label, link_rows
from strandline.results.result import Result

# The published hues: light blue, purple, red, yellow and grey.
COLOURS = {
    "excluded": plotting.SKY,
    "bimodal": "#9B59C7",
    "included": plotting.RED,
    "middle": plotting.YELLOW,
    "multimodal": GREY,
    "unimodal": plotting.BLUE,
    "undetermined": "#44AA99",
    "insufficient": "#BDBDBD",
}
TALL = 480
PSI_AXIS = {"title": "Psi", "range": [-0.04, 1.04], "dtick": 0.2, "zeroline": False}

MOST_POINTS = 100_000
_MOST_NAMED = 10_000
_MOST_VECTOR = 2_500

Event = Annotated[str | None, pick("The event to show.", table="measured", column="event", about="gene,event")]
Group = Annotated[str | None, pick("The group of cells.", table="groups", column="group", also=["from_group"])]


def described_table(result: Result) -> str:
    """The table with a row for each event and group."""
    return "modalities" if "modalities" in result.tables else "waypoints"


def modality_name(result: Result, modality: str) -> str:
    return UNCHECKED if modality == "bimodal" and not result.details["depth_checked"] else modality


def rows_where(result: Result, table: str, columns: Sequence[str], key: str, value: str) -> pd.DataFrame:
    """The rows with this value, indexed by their numbers in the table."""
    stored = result.arrow(table, list(dict.fromkeys([*columns, key])))
    rows = np.flatnonzero(pc.equal(stored[key], value))
    frame: pd.DataFrame = stored.take(rows).to_pandas(use_threads=False).set_axis(rows)
    return frame


def with_gene(result: Result, table: str, columns: Sequence[str]) -> list[str]:
    return ["event", *(name for name in ("event_name", "gene") if name in result.tables[table].column_names), *columns]


def event_titles(rows: pd.DataFrame) -> list[str]:
    """Where the ids can be read as they are, the tables have no names."""
    if "event_name" in rows:
        return rows["event_name"].tolist()
    genes = rows["gene"] if "gene" in rows else [""] * len(rows)
    return [event_title(event, gene) for event, gene in zip(rows["event"], genes, strict=True)]


def shown_event(result: Result, event: str | None) -> str:
    return str(result.details["featured_event"]) if event is None else event


def with_shares(rows_of: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    """For a figure's numbers, in which a waypoint's coordinates go by what they mean."""
    names = {"x": "excluded_share", "y": "included_share"}
    return lambda result, **controls: rows_of(result, **controls).rename(columns=names)


def triangle(**layout: Any) -> go.Figure:
    """Waypoint space, with the modality that lies at each corner."""
    axis = {"range": [-0.12, 1.1], "constrain": "domain", "dtick": 0.2, **plotting.NO_GRID}
    outline = {"type": "path", "path": "M0,0 L1,0 L0,1 Z", "line": {"color": GREY, "width": 1}, "layer": "below"}
    corners = [
        {"text": "excluded", "x": 1, "y": 0, "yshift": -14, "xshift": -14},
        {"text": "included", "x": 0, "y": 1, "yshift": 14, "xshift": 14},
        {"text": "middle", "x": 0, "y": 0, "yshift": -14, "xshift": 10},
        {"text": "bimodal", "x": 0.5, "y": 0.5, "xshift": 14, "yshift": 14, "textangle": 45},
    ]
    return canvas(
        x=axis | {"title": "Share of cells with Psi < 0.1"},
        y=axis | {"title": "Share of cells with Psi ≥ 0.9", "scaleanchor": "x"},
        shapes=[outline],
        annotations=[corner | {"showarrow": False, "font": {"color": GREY, "size": 12}} for corner in corners],
        legend={"x": 0.98, "y": 0.98, "xanchor": "right", "itemsizing": "constant"},
        showlegend=True,
        height=TALL,
        **layout,
    )


def distinct_points(x: FloatArray, y: FloatArray, kinds: IntArray) -> tuple[IntArray, IntArray]:
    """The first point of each kind at each place, and how many lie there. Places coarsen until few enough remain."""
    for steps in (1 << 20, 2048, 512, 256, 128):
        across, up = ((axis / (axis.max(initial=0) or 1) * steps).round().astype(np.int64) for axis in (x, y))
        _, first, counts = np.unique((kinds.astype(np.int64) << 42) + (across << 21) + up, True, return_counts=True)
        if len(first) <= MOST_POINTS:
            break
    return first, counts


def scatter_type(points: int) -> Any:
    """Vector marks print well, but a browser is slow with many."""
    return go.Scatter if points <= _MOST_VECTOR else go.Scattergl


def add_crowd(
    figure: go.Figure,
    table: str,
    points: pd.DataFrame,
    series: dict[str, tuple[str, str]],
    hover: Callable[[pd.DataFrame], Sequence[str]],
) -> go.Figure:
    """Draw rows with `x`, `y` and `kind`, linked to their table. `series` gives each kind's name and colour.

    Points that coincide are drawn once, and larger.
    """
    kinds = pd.Index(list(series)).get_indexer(pd.Index(points["kind"]))
    first, counts = distinct_points(points["x"].to_numpy(), points["y"].to_numpy(), kinds)
    trace = scatter_type(len(first))
    smallest = 7 if len(first) <= 500 else 5 if len(first) <= _MOST_NAMED else 3
    for at, (name, colour) in enumerate(series.values()):
        if not (own := kinds[first] == at).any():
            continue
        rows, alike = points.iloc[first[own]], counts[own]
        text: dict[str, Any] = {"hovertemplate": "%{x:.3f}, %{y:.3f}<br>Click to see the event"}
        if len(first) <= _MOST_NAMED:
            others = ["" if count == 1 else f"<br>and {count - 1:,} more here" for count in alike.tolist()]
            lines = zip(event_titles(rows), hover(rows), others, strict=True)
            text = {
                "hovertext": [f"{label(title)}<br>{about}{more}" for title, about, more in lines],
                "hoverinfo": "text",
            }
        sizes = (smallest + np.log2(alike)).astype(np.float32)
        figure.add_trace(
            trace(
                x=rows["x"].to_numpy(np.float32),
                y=rows["y"].to_numpy(np.float32),
                mode="markers",
                name=name,
                marker={"color": colour, "size": sizes, "opacity": 0.75, "line": {"width": 0}},
                **text,
                **link_rows(table, rows.index),
            )
        )
    return figure
