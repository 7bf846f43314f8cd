"""Figures of all voyages of one comparison."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.distributions.model.labels import FAMILIES
from strandline.analyses.distributions.survey import event_figures, group_figures
from strandline.analyses.distributions.survey.drawing import (
    COLOURS,
    TALL,
    add_crowd,
    event_titles,
    rows_where,
    triangle,
    with_gene,
    with_shares,
)
from strandline.contract.parameters import option, pick
from strandline.results.plotting import (
    GREEN,
    GREY,
    LEGEND_ABOVE,
    ORANGE,
    PURPLE,
    canvas,
    chosen,
    guide,
    label,
    link_rows,
    message,
    minus_log10,
    point_names,
    showing,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_NAMED = 8
_LOST = {"depth_explains": ("lost at equal depth", ORANGE), "design_explains": ("lost between replicates", PURPLE)}

Comparison = Annotated[str | None, pick("The two groups.", table="comparisons", column="comparison")]


def _comparison(result: Result, comparison: str | None) -> str:
    """By default the one with the most calls."""
    ranked = result.table("comparisons").sort_values(["called", "tested"], ascending=False, kind="stable")
    return chosen(comparison, ranked["comparison"].tolist(), "comparison")


def _voyage_rows(result: Result, *, comparison: str | None) -> pd.DataFrame:
    columns = ["from_group", "called", "direction", "magnitude", "dx", "dy", "q"]
    columns += [name for name in _LOST if name in result.summary]
    return rows_where(
        result, "voyages", with_gene(result, "voyages", columns), "comparison", _comparison(result, comparison)
    )


def _arrow_rows(result: Result, *, comparison: str | None, most: int) -> pd.DataFrame:
    rows = _voyage_rows(result, comparison=comparison)
    rows = rows[rows["called"]][:most]
    if rows.empty:
        return rows
    where = {"group": rows["from_group"].iloc[0], "event": rows["event"].tolist()}
    return rows.join(result.table("waypoints", ["event", "x", "y"], where).set_index("event"), on="event")


def _about(rows: pd.DataFrame) -> list[str]:
    return [f"magnitude {size:.2f}, q = {q:.2g}" for size, q in zip(rows["magnitude"], rows["q"], strict=True)]


@figure("Voyages", numbers=with_shares(_arrow_rows))
def voyage_arrows(
    result: Result,
    *,
    comparison: Comparison = None,
    most: Annotated[int, option("How many of the most significant to draw.", title="Arrows", ge=1, le=500)] = 60,
) -> go.Figure:
    """The called voyages, from the first group's waypoint to the second's. Click one to see the event."""
    comparison = _comparison(result, comparison)
    rows = _arrow_rows(result, comparison=comparison, most=most)
    if rows.empty:
        return showing(message("No voyage is called between these groups."), comparison=comparison)
    called = result.table("comparisons").set_index("comparison")["called"][comparison]
    shown = f"the {len(rows):,} most significant of {called:,} called" if len(rows) < called else f"{called:,} called"
    drawn = titled(triangle(), f"{label(comparison)}: {shown}")
    for direction in FAMILIES:
        if len(own := rows[rows["direction"] == direction]):
            start = own[["x", "y"]].to_numpy()
            texts = [f"{label(title)}<br>{about}" for title, about in zip(event_titles(own), _about(own), strict=True)]
            drawn.add_trace(
                event_figures.arrows(
                    np.stack([start, start + own[["dx", "dy"]].to_numpy()], axis=1),
                    COLOURS[direction],
                    width=1.3,
                    opacity=0.85,
                    name=f"toward {direction}",
                    hovertext=np.repeat(np.array(texts, dtype=object), 3),
                    hoverinfo="text",
                    **link_rows("voyages", np.repeat(own.index, 3)),
                )
            )
    return showing(drawn, comparison=comparison)


@figure("Magnitude against significance", numbers=_voyage_rows)
def voyage_significance(result: Result, *, comparison: Comparison = None) -> go.Figure:
    """Every tested voyage, with the two limits for a call as dashed lines. A lost one would pass, were depth,
    capture, donors and batches ignored. Click a point to see the event.
    """
    comparison = _comparison(result, comparison)
    rows = _voyage_rows(result, comparison=comparison)
    if rows.empty:
        return showing(message("No event was measured in enough cells of both groups."), comparison=comparison)
    top = rows[rows["called"]][:_MOST_NAMED]
    names = top["gene"].where(top["gene"] != "", top["event"]) if "gene" in top else top["event"]
    least, level = result.parameters["min_magnitude"], -np.log10(result.parameters["max_q"])
    drawn = canvas(
        x={"title": "Magnitude (length of the voyage)", "range": [-0.04, 1.46], "zeroline": False},
        y={"title": "−log₁₀ q", "zeroline": False},
        shapes=[guide(x=least, dash="dash"), guide(y=level, dash="dash")],
        annotations=point_names(top["magnitude"].to_numpy(), minus_log10(top["q"]), names.tolist(), width=1.5),
        legend=LEGEND_ABOVE | {"itemsizing": "constant"},
        showlegend=True,
        height=TALL,
    )
    checked = "depth_explains" in rows
    kinds = [name for name in ("called", *_LOST) if name in rows]
    kind = np.select([rows[name] for name in kinds], kinds, "other")
    series = {
        "other": ("not called", GREY),
        **_LOST,
        "called": ("called" if checked else "called (depth not checked)", GREEN),
    }
    points = rows.assign(x=rows["magnitude"], y=minus_log10(rows["q"].fillna(1)), kind=kind)
    return showing(
        titled(add_crowd(drawn, "voyages", points, series, _about), label(comparison)), comparison=comparison
    )


FIGURES = [
    voyage_arrows,
    voyage_significance,
    event_figures.event_violins,
    event_figures.event_path,
    group_figures.waypoint_space,
    group_figures.transitions,
    group_figures.modality_bars,
    event_figures.event_evidence,
]
