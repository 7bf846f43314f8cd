"""Figures of whole groups: their modalities, their waypoints and the transitions between them."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.distributions.model.labels import MODALITIES
from strandline.analyses.distributions.survey.drawing import (
    COLOURS,
    TALL,
    Group,
    add_crowd,
    described_table,
    modality_name,
    rows_where,
    triangle,
    with_gene,
    with_shares,
)
from strandline.contract.parameters import option, pick
from strandline.results.plotting import (
    LEGEND_ABOVE,
    SEQUENTIAL,
    SKY,
    canvas,
    cell_numbers,
    chosen,
    label,
    link_rows,
    message,
    name_axis,
    showing,
    titled,
    translucent,
)
from strandline.results.result import Result
from strandline.results.views import figure

_DENSITY_BINS = 40


@figure("Modalities by group")
def modality_bars(
    result: Result, *, show: Annotated[Literal["share", "count"], option("Shares of events, or counts.")] = "share"
) -> go.Figure:
    """The modalities of the events that were measured in enough cells. Undetermined ones look bimodal, but few
    molecules or different donors could explain that. Click a bar to see its group.
    """
    counts, groups = result.table("counts"), result.details["groups"]
    counts = counts[counts["modality"] != "insufficient"]
    if not counts["events"].any():
        return message("No event was measured in enough cells.")
    shares = {"title": "Share of events", "tickformat": ".0%", "range": [0, 1]}
    drawn = canvas(
        x=shares if show == "share" else "Events",
        y=name_axis("Group", groups, top_down=True, most=28),
        barmode="stack",
        bargap=0.35 if len(groups) > 2 else 0.6,
        legend=LEGEND_ABOVE,
        height=min(max(TALL, 18 * len(groups)), 1200),
    )
    totals = counts.groupby("group")["events"].sum().reindex(groups, fill_value=0).to_numpy()
    note = {"text": "too few measured cells", "x": 0, "xanchor": "left", "showarrow": False}
    drawn.update_layout(annotations=[note | {"y": at} for at in np.flatnonzero(totals == 0)[:60]])
    for modality, rows in counts.groupby("modality", sort=False):
        name = modality_name(result, str(modality))
        about = zip(rows["group"], rows["events"], rows["share"], strict=True)
        drawn.add_bar(
            x=rows["share" if show == "share" else "events"],
            y=pd.Index(groups).get_indexer(pd.Index(rows["group"])),
            orientation="h",
            name=name,
            marker_color=COLOURS[str(modality)],
            text=[
                f"{count:,}" if share >= 0.08 else ""
                for count, share in zip(rows["events"], rows["share"], strict=True)
            ],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            textfont_color="#FFF" if modality in ("bimodal", "unimodal") else "#000",
            hovertext=[f"{label(group)}<br>{count:,} {name} ({share:.1%})" for group, count, share in about],
            hoverinfo="text",
            **link_rows("counts", rows.index),
        )
    return drawn


def shown_group(result: Result, group: str | None) -> str:
    """By default the first that has any event."""
    groups = result.table("groups").sort_values("events", key=lambda events: events == 0, kind="stable")
    return chosen(group, groups["group"].tolist(), "group")


def _waypoint_rows(result: Result, *, group: str | None, style: str = "points") -> pd.DataFrame:
    table = described_table(result)
    columns = with_gene(result, table, ["modality", "n", "x", "y"])
    return rows_where(result, table, columns, "group", shown_group(result, group)).dropna(subset="x")


@figure("Waypoint space", numbers=with_shares(_waypoint_rows))
def waypoint_space(
    result: Result,
    *,
    group: Group = None,
    style: Annotated[Literal["points", "density"], option("A point for each event, or their counts.")] = "points",
) -> go.Figure:
    """Each event at its shares of excluding and including cells. A point is larger where several coincide; click one
    to see it. The density view counts the events in each square.
    """
    group = shown_group(result, group)
    rows = _waypoint_rows(result, group=group)
    if rows.empty:
        return showing(message("No event was measured in enough cells of this group."), group=group)
    drawn = titled(triangle(), label(group))
    if style == "density":
        return showing(drawn.add_trace(_density(rows)), group=group)
    # The commonest modality goes underneath.
    order = rows["modality"].value_counts().index
    series = {modality: (modality_name(result, modality), COLOURS[modality]) for modality in order}
    points = rows.rename(columns={"modality": "kind"}).sort_values("n", ascending=False, kind="stable")
    add_crowd(drawn, described_table(result), points, series, lambda some: [f"{n:,} cells" for n in some["n"]])
    return showing(drawn, group=group)


def _density(rows: pd.DataFrame) -> go.Heatmap:
    centres = np.linspace(0, 1, _DENSITY_BINS + 1)
    counts = np.zeros((len(centres), len(centres)))
    np.add.at(counts, tuple((rows[axis].to_numpy() * _DENSITY_BINS).round().astype(int) for axis in "yx"), 1)
    powers = np.arange(int(np.log10(counts.max())) + 1)
    return go.Heatmap(
        x=centres,
        y=centres,
        z=np.log10(np.where(counts > 0, counts, np.nan)),
        text=counts,
        hovertemplate="%{text:,} events<extra></extra>",
        hoverongaps=False,
        colorscale=SEQUENTIAL,
        colorbar={
            "title": "Events",
            "tickvals": powers,
            "ticktext": [f"{10**power:,}" for power in powers],
            "len": 0.6,
        },
    )


def _transition_rows(result: Result, *, comparison: str | None) -> pd.DataFrame:
    rows = result.table("transitions")
    return rows[rows["comparison"] == (comparison or rows["comparison"].iloc[0])]


@figure("Transitions", summary=True, when=lambda result: result.tables["transitions"].rows, numbers=_transition_rows)
def transitions(
    result: Result,
    *,
    comparison: Annotated[str | None, pick("The two groups.", table="transitions", column="comparison")] = None,
) -> go.Figure:
    """How many events go from each modality to each other. The colour is the share of its row."""
    rows = _transition_rows(result, comparison=comparison)
    if rows.empty:
        return message("No event was measured in enough cells of both groups.")
    present = [name for name in MODALITIES if name in {*rows["from_modality"], *rows["to_modality"]}]
    counts = rows.pivot(index="from_modality", columns="to_modality", values="events")
    grid = counts.reindex(index=present, columns=present).fillna(0).to_numpy()
    names = [modality_name(result, name).replace(" (", "<br>(").replace("not ", "not<br>") for name in present]
    first = rows.iloc[0]
    drawn = canvas(
        x=name_axis(f"Modality in {label(first['to_group'], 40)}", present) | {"ticktext": names},
        y=name_axis(f"Modality in {label(first['from_group'], 40)}", present, top_down=True) | {"ticktext": names},
        height=TALL,
    )
    drawn.add_heatmap(
        z=grid / np.maximum(grid.sum(axis=1, keepdims=True), 1),
        zmin=0,
        zmax=1,
        text=grid,
        hovertemplate="%{text:,} events, %{z:.1%} of the row<extra></extra>",
        colorscale=[translucent(SKY, 0.07), translucent(SKY, 0.7)],
        colorbar={"title": "Share", "tickformat": ".0%"},
        xgap=2,
        ygap=2,
    )
    return showing(drawn.update_layout(annotations=cell_numbers(grid, ",.0f")), comparison=first["comparison"])
