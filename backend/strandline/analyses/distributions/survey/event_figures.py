"""Figures of single events: their cells, their path and the evidence for their labels."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.distributions.model.labels import FAMILIES
from strandline.analyses.distributions.reading.event_names import event_title
from strandline.analyses.distributions.survey.drawing import (
    COLOURS,
    PSI_AXIS,
    TALL,
    Event,
    Group,
    described_table,
    event_titles,
    modality_name,
    rows_where,
    shown_event,
    triangle,
    with_gene,
    with_shares,
)
from strandline.analyses.distributions.survey.group_figures import shown_group
from strandline.analyses.distributions.survey.stored import read_events
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import clipped
from strandline.contract.parameters import pick
from strandline.results.plotting import (
    DECORATION,
    GREY,
    LEGEND_ABOVE,
    canvas,
    colour,
    guide,
    heading,
    label,
    link_values,
    message,
    name_axis,
    showing,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_CELLS = 6_000
_MOST_NAMED_STOPS = 10
_MOST_TICKS, _MOST_DESCRIBED = 30, 5
"""How many groups fit on an axis by name, and with a few words each."""
_FITS = 6
_BANDWIDTH = 0.04
"""One for all makes violins comparable, and gives cells that all agree a shape."""


def _event_rows(result: Result, *, event: str | None) -> pd.DataFrame:
    """The groups in which the event has a waypoint, in order."""
    return result.table(described_table(result), where={"event": shown_event(result, event)}).dropna(subset="x")


def _event_cells(result: Result, *, event: str | None) -> pd.DataFrame:
    (measured,) = read_events(result, [shown_event(result, event)])
    cells = result.arrow("cells", ["cell", "group"]).take(measured.cells).to_pandas(use_threads=False)
    reads = {} if measured.reads is None else {"reads": measured.reads}
    frame: pd.DataFrame = cells.assign(
        event=measured.event, event_name=measured.name, gene=measured.gene, psi=measured.psi, **reads
    )
    # A group that no comparison names was given no modality.
    return frame[frame["group"].isin(result.details["groups"])]


def _spaced(psi: FloatArray, most: int) -> FloatArray:
    """All values or, of too many, evenly spaced ones, which have the same shape."""
    return psi if len(psi) <= most else np.sort(psi)[((np.arange(most) + 0.5) * len(psi) / most).astype(int)]


def _add_violin(drawn: go.Figure, result: Result, modality: str, place: int, psi: FloatArray, **more: Any) -> None:
    """It ends where its cells do."""
    name = modality_name(result, modality)
    drawn.add_violin(
        x=np.full(len(psi), place),
        y=psi,
        name=name,
        legendgroup=name,
        showlegend=all(trace.name != name for trace in drawn.data),
        line={"color": COLOURS[modality], "width": 1.5},
        marker={"size": 4, "opacity": 0.6},
        points="all",
        pointpos=0,
        jitter=0.7,
        bandwidth=_BANDWIDTH,
        span=[max(0, float(psi.min()) - _BANDWIDTH), min(1, float(psi.max()) + _BANDWIDTH)],
        spanmode="manual",
        width=0.85,
        hoveron="points",
        **more,
    )


@figure("Cells of the event", summary=True, numbers=_event_cells)
def event_violins(result: Result, *, event: Event = None) -> go.Figure:
    """Psi in each measured cell of the chosen event, by group, in the colour of its modality."""
    event, cells = shown_event(result, event), _event_cells(result, event=event)
    # The rest of the cells, as one side of a comparison, is no group of its own.
    with_cells = set(result.table("cells", ["group"])["group"])
    groups = [group for group in result.details["groups"] if group in with_cells]
    psi = {group: rows.to_numpy() for group, rows in cells.groupby("group")["psi"]}
    if not psi:
        return showing(message("No cell measured this event."), event=event)
    modalities = _event_rows(result, event=event).set_index("group")["modality"]
    axis = name_axis("Group", groups, most=24, ticks=_MOST_TICKS)
    if len(groups) <= _MOST_DESCRIBED:
        axis["ticktext"] = [f"{label(group, 24)}<br>n = {len(psi.get(group, ())):,}" for group in groups]
    drawn = canvas(x=axis, y=PSI_AXIS, legend=LEGEND_ABOVE | {"tracegroupgap": 0}, showlegend=True, height=TALL)
    for at, group in enumerate(groups):
        if group in psi:
            shown = _spaced(psi[group], max(_MOST_CELLS // len(psi), 30))
            _add_violin(drawn, result, modalities.get(group, "insufficient"), at, shown, hovertemplate="Psi %{y:.3f}")
    return showing(titled(drawn, label(cells["event_name"].iloc[0])), event=event)


@figure("Path of the event", summary=True, numbers=with_shares(_event_rows))
def event_path(result: Result, *, event: Event = None) -> go.Figure:
    """The chosen event in each group (its waypoints), and the changes between groups (its voyages)."""
    event, rows = shown_event(result, event), _event_rows(result, event=event)
    if rows.empty:
        return showing(message("This event was not measured in enough cells of any group."), event=event)
    stops = rows.set_index("group")
    groups = result.details["groups"]
    if "pairs" in result.details:
        legs = [(groups[one], groups[other]) for one, other in result.details["pairs"]]
    else:
        legs = list(zip(stops.index, stops.index[1:], strict=False))
    ends = [stops.loc[list(leg), ["x", "y"]].to_numpy() for leg in legs[:100] if all(end in stops.index for end in leg)]
    drawn = titled(triangle(), label(event_titles(rows[:1])[0]))
    if ends:
        drawn.add_trace(arrows(np.array(ends), GREY, standoff=7, showlegend=False, **DECORATION))
    named = len(rows) <= _MOST_NAMED_STOPS
    for group, part in rows.groupby("group" if named else np.zeros(len(rows)), sort=False):
        about = zip(part["group"], part["modality"], part["n"], strict=True)
        drawn.add_scatter(
            x=part["x"],
            y=part["y"],
            mode="markers",
            name=label(group, 28) if named else "groups",
            marker={"size": 13, "color": colour(groups.index(group) if named else 0), "opacity": 0.85},
            hovertext=[
                f"{label(name)}<br>{modality_name(result, modality)}, {n:,} cells" for name, modality, n in about
            ],
            hoverinfo="text",
        )
    return showing(drawn, event=event)


def arrows(ends: FloatArray, ink: str, *, standoff: int = 0, width: float = 2, **settings: Any) -> go.Scatter:
    """One trace for arrows of shape (arrows, start and end, x and y)."""
    x, y = np.concatenate([ends, np.full((len(ends), 1, 2), np.nan)], axis=1).reshape(-1, 2).T
    moved = (ends[:, 0] != ends[:, 1]).any(axis=1)
    sizes = np.outer(moved, [0, 7 + 2 * width, 0]).ravel()
    marker = {"symbol": "arrow", "angleref": "previous", "size": sizes, "color": ink, "standoff": standoff}
    line = {"color": ink, "width": width}
    return go.Scatter(
        x=x, y=y, mode="lines+markers", line=line, marker=marker | {"opacity": 1, "line_width": 0}, **settings
    )


@figure("Evidence for the event's labels", summary=True, numbers=with_shares(_event_rows))
def event_evidence(result: Result, *, event: Event = None) -> go.Figure:
    """Each family's Bayes factor against the dashed cutoff; excluded or included wins whenever it passes.

    An arrow under a group shows that its label was then corrected: few reads can make cells look all-or-nothing,
    and middle may fit better.
    """
    event, rows = shown_event(result, event), _event_rows(result, event=event)
    if rows.empty:
        return showing(message("This event was not measured in enough cells of any group."), event=event)
    cutoff = result.details["cutoff"]
    factors = rows[[f"log2k_{family}" for family in FAMILIES]].to_numpy()

    def squeezed(values: Any) -> Any:
        return np.arcsinh(np.asarray(values) / 5)

    ticks = [0, *(sign * value for value in (10, 100, 1000, 10_000, 100_000) for sign in (1, -1))]
    axis = name_axis("Group", rows["group"].tolist(), most=24, ticks=_MOST_TICKS)
    if len(rows) <= _MOST_DESCRIBED:
        calls = zip(rows["group"], rows["bayes"], rows["modality"], strict=True)
        axis["ticktext"] = [
            f"{label(group, 24)}<br>{plain}{'' if final == plain else f'<br>→ {final}'}"
            for group, plain, final in calls
        ]
    drawn = canvas(
        x=axis,
        y={
            "title": "log₂ Bayes factor",
            "tickvals": squeezed(ticks),
            "ticktext": [f"{tick:,}".replace("-", "−") for tick in ticks],
        },
        legend=LEGEND_ABOVE,
        shapes=[guide(y=float(squeezed(cutoff)), dash="dash")],
        height=TALL,
    )
    for family, values in zip(FAMILIES, factors.T, strict=True):
        drawn.add_bar(
            x=np.arange(len(rows)),
            y=squeezed(values),
            name=family,
            marker_color=COLOURS[family],
            hovertext=[f"{family}: {value:,.1f} (cutoff {cutoff:.3g})" for value in values],
            hoverinfo="text",
        )
    return showing(titled(drawn, label(event_titles(rows[:1])[0])), event=event)


def _fits(result: Result, *, group: str | None, modality: str | None) -> pd.DataFrame:
    """The best fits and then the worst. For labels without a family, the fit is how far all four fall short."""
    scores = [f"log2k_{family}" for family in FAMILIES]
    columns = with_gene(result, "modalities", ["modality", "n", *scores])
    rows = rows_where(result, "modalities", columns, "group", shown_group(result, group)).dropna(subset=scores[0])
    present = list(rows["modality"].unique())
    modality = modality or ("bimodal" if "bimodal" in present else next(iter(present), ""))
    rows = rows[rows["modality"] == modality]
    own = modality in FAMILIES
    rows = rows.assign(log2k=rows[f"log2k_{modality}"] if own else rows[scores].max(axis=1)).drop(columns=scores)
    rows = rows.sort_values("log2k", ascending=not own, kind="stable")
    return rows if len(rows) <= 2 * _FITS else pd.concat([rows[:_FITS], rows[-_FITS:]])


@figure("Best and worst fits", wide=True, numbers=_fits)
def best_and_worst_fits(
    result: Result,
    *,
    group: Group = None,
    modality: Annotated[str | None, pick("The label to check.", table="counts", column="modality")] = None,
) -> go.Figure:
    """The events that fit a modality best (left) and worst (right). Even the worst should look the part."""
    group = shown_group(result, group)
    rows = _fits(result, group=group, modality=modality)
    if rows.empty:
        return showing(message("No event of this group has a fit to this modality."), group=group)
    modality = str(rows["modality"].iloc[0])
    in_group = (result.table("cells", ["group"])["group"] == group).to_numpy()
    events = read_events(result, rows["event"].tolist())
    psi = [_spaced(event.psi[in_group[event.cells]], _MOST_CELLS // (2 * _FITS)) for event in events]
    names = [clipped(event.gene, 13) or event_title(event.event, most=13) for event in events]
    ticks = [f"{label(name)}<br>{score:,.1f}" for name, score in zip(names, rows["log2k"], strict=True)]
    score = f"the log₂ Bayes factor of {modality if modality in FAMILIES else 'its best family'}"
    halves = [heading(text, x=x, xanchor="center") for text, x in (("Best", 0.25), ("Worst", 0.75))]
    drawn = canvas(
        x=name_axis(f"Event, with {score}", names) | {"ticktext": ticks, "tickfont": {"size": 11}},
        y=PSI_AXIS,
        legend=LEGEND_ABOVE | {"y": 1.06},
        showlegend=True,
        shapes=[guide(x=_FITS - 0.5)] * (len(rows) == 2 * _FITS),
        annotations=halves * (len(rows) == 2 * _FITS),
    )
    for at, (event, shown) in enumerate(zip(events, psi, strict=True)):
        hover = {"hovertext": [label(event.name)] * len(shown), "hoverinfo": "text+y"}
        _add_violin(drawn, result, modality, at, shown, **hover, **link_values("event", [event.event] * len(shown)))
    return showing(titled(drawn, label(group)), group=group, modality=modality)
