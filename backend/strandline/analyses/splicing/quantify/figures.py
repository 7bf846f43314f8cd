"""Figures of all events, and the list of the analysis's figures."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.splicing.model.cases import CASES
from strandline.analyses.splicing.model.events import TYPES
from strandline.analyses.splicing.quantify.event_figures import (
    case_bars,
    event_cases,
    event_view,
    has_events,
    psi_by_group,
)
from strandline.analyses.splicing.quantify.stored import named_events, values_of
from strandline.analyses.splicing.quantify.tracks import group_members
from strandline.contract.arrays import IntArray
from strandline.contract.parameters import option, pick
from strandline.results import plotting
from strandline.results.plotting import BLUE, FAINT, GREY, RED, canvas, label, labels, message, name_axis
from strandline.results.result import Result
from strandline.results.views import figure

MOST_COLUMNS, MOST_POINTS = 400, 6000
_MOST_NAMED = 12
_LETTERS_ACROSS = 100


def _sample_columns(result: Result) -> tuple[IntArray, dict[str, Any], dict[str, Any]]:
    """Samples by group, evenly thinned if they are many, with their axis and a layout that marks the groups."""
    names = result.details["samples"]
    members = group_members(result, len(names))
    step = plotting.stride(len(names), MOST_COLUMNS)
    shown = np.concatenate(list(members.values()))[::step]
    title = "Samples" if step == 1 else f"One in {step} of {len(names):,} samples"
    title += ", by group" * (len(members) > 1)
    axis = name_axis(title, [names[at] for at in shown], most=24)
    ends = -(-np.cumsum([len(rows) for rows in members.values()]) // step)
    starts = np.append(0, ends[:-1])
    wide = np.flatnonzero((ends - starts >= len(shown) / 40) & (len(members) > 1))
    middles, groups = (starts + ends - 1) / 2, list(members)
    lines = [plotting.guide(x=end - 0.5, colour=RED, dash="solid") for end in ends[:-1] if len(ends) <= 30]
    if len(shown) > 40:
        ticks = {"tickvals": middles[wide], "ticktext": labels((groups[at] for at in wide), 24)}
        return shown, axis | ticks, {"shapes": lines}
    letters = np.maximum(_LETTERS_ACROSS * (ends - starts) // len(shown), 2)
    above = [plotting.heading(label(groups[at], letters[at]), xref="x", x=middles[at], xanchor="center") for at in wide]
    return shown, axis, {"shapes": lines, "annotations": above}


@figure("Cases per sample", when=has_events, wide=True, numbers=lambda result: result.table("samples"))
def cases_by_sample(result: Result) -> go.Figure:
    """Why is so much NA? Each bar holds all events of one sample, by outrigger's cases. Only deeper sequencing or
    pooling cures a lack of reads."""
    shown, axis, groups = _sample_columns(result)
    samples = result.table("samples").iloc[shown]
    counts, names = samples[[f"case_{case.name}" for case in CASES]].to_numpy(), samples["sample"].tolist()
    drawn = canvas(
        x=axis,
        y="Events",
        barmode="stack",
        bargap=0.15 if len(shown) <= 100 else 0,
        showlegend=True,
        height=480,
        **groups,
    )
    return drawn.add_traces(case_bars(result, counts, names, **plotting.link_values("sample", names)))


@figure("Events by type", summary=True)
def event_types(result: Result) -> go.Figure:
    """Events with a Psi in at least one sample, and those that the junctions suggest but no sample measures."""
    events = result.table("events", ["type", "samples_measured"])
    kinds = [
        kind for kind in TYPES if kind in result.parameters["types"] and (kind != "RI" or "unspliced" in result.tables)
    ]
    drawn = canvas(
        x=plotting.count_axis("Events", len(events)),
        y=name_axis("Type", [TYPES[kind].title for kind in kinds], top_down=True),
        barmode="stack",
        legend=plotting.LEGEND_ABOVE,
    )
    for name, measured, shade in (("Quantified", True, BLUE), ("Never measured", False, GREY)):
        counts = (
            events["type"][(events["samples_measured"] > 0) == measured].value_counts().reindex(kinds, fill_value=0)
        )
        drawn.add_bar(
            x=counts.to_numpy(),
            y=np.arange(len(kinds)),
            orientation="h",
            name=name,
            marker_color=shade,
            hoverinfo="x+name",
        )
    return drawn


@figure("Changes between groups", when=lambda result: result.summary.get("events_changed") is not None)
def changes(
    result: Result,
    *,
    comparison: Annotated[str | None, pick("The groups to compare.", table="changes", column="comparison")] = None,
) -> go.Figure:
    """Each point is an event, and the most significant are named; click one to see it. To the right, the first-named
    group has the higher Psi."""
    table = named_events(result, ["comparison", "gene", "delta_psi", "p", "q"], "changes")
    return _volcano("changes", table.rename(columns={"delta_psi": "shift", "event_name": "name"}), comparison, "ΔPsi")


@figure("Changes in clusters", when=lambda result: result.summary.get("clusters_changed") is not None)
def cluster_changes(
    result: Result,
    *,
    comparison: Annotated[
        str | None, pick("The groups to compare.", table="cluster_changes", column="comparison")
    ] = None,
) -> go.Figure:
    """Each point is a cluster of introns, placed by the intron whose usage moves most; click one to see it."""
    table = result.table("cluster_changes", ["comparison", "cluster", "gene", "delta_usage", "p", "q"])
    table = table.assign(shift=table["delta_usage"], name=table["gene"] + " " + table["cluster"])
    return _volcano("cluster_changes", table, comparison, "ΔUsage")


def _volcano(source: str, table: pd.DataFrame, comparison: str | None, quantity: str) -> go.Figure:
    """`table` has the rows of the table `source`, each with its `shift` and `name`."""
    comparison = plotting.chosen(comparison, table["comparison"].unique().tolist(), "comparison")
    tested = table[table["comparison"] == comparison].dropna(subset="p")
    if not len(tested):
        return message("These groups have too few replicates with reads for a test.")
    every = len(tested)
    # The strongest half of the points are all drawn, and the others evenly thinned.
    half = MOST_POINTS // 2
    tested = pd.concat([tested[:half], tested[half :: plotting.stride(len(tested[half:]), half)]])
    x = {"title": quantity, "range": [-1.15, 1.15]}
    top = tested[tested["q"] < 0.05][:_MOST_NAMED]
    drawn = canvas(
        x=x,
        y=plotting.P_AXIS,
        legend=plotting.LEGEND_ABOVE,
        showlegend=True,
        annotations=plotting.point_names(
            top["shift"].to_numpy(), plotting.minus_log10(top["p"]), top["gene"].tolist(), width=2.3
        ),
    )
    for name, shade, rows in (
        ("q ≥ 0.05", GREY, tested[tested["q"] >= 0.05]),
        ("q < 0.05", RED, tested[tested["q"] < 0.05]),
    ):
        drawn.add_scatter(
            x=rows["shift"].to_numpy(),
            y=plotting.minus_log10(rows["p"]),
            name=label(name),
            mode="markers",
            marker={"color": shade, "size": 7 if len(tested) < 1000 else 4, "opacity": 0.75},
            hovertext=[f"{label(name, 80)}<br>q = {q:.2g}" for name, q in zip(rows["name"], rows["q"], strict=True)],
            hoverinfo="text",
            **plotting.link_rows(source, rows.index),
        )
    title = label(comparison, 80) + f", {len(tested):,} of {every:,} drawn" * (len(tested) < every)
    return plotting.showing(plotting.titled(drawn, title), comparison=comparison)


Kind = Annotated[
    Literal["all", "SE", "MXE", "A5SS", "A3SS", "AFE", "ALE", "RI"], option("Show one type only.", title="Type")
]
Rows = Annotated[int, option("How many events to show.", title="Events", ge=5, le=60)]


def _heat_map_values(result: Result, kind: str, rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The events with most variance over their measured samples; those that vary alike are neighbours."""
    events = named_events(result, ["event", "type", "samples_measured", "sd_psi"])
    events = events[(events["samples_measured"] > 0) & ((events["type"] == kind) | (kind == "all"))]
    events = events.loc[((events["sd_psi"].fillna(0) ** 2 + 1e-9) * events["samples_measured"]).nlargest(rows).index]
    if not len(events):
        return events, np.empty((0, len(result.details["samples"])))
    psi = values_of(result, "psi", events.index.to_numpy()).psi
    centred = np.nan_to_num(psi - np.nanmean(psi, axis=1, keepdims=True))
    order = np.argsort(np.linalg.eigh(centred @ centred.T)[1][:, -1])
    return events.iloc[order], psi[order]


def _heat_map_numbers(result: Result, *, kind: str, rows: int) -> pd.DataFrame:
    events, psi = _heat_map_values(result, kind, rows)
    index = pd.Index(events["event"], name="event")
    wide = pd.DataFrame(psi, index, pd.Index(result.details["samples"], name="sample"))
    return wide.melt(ignore_index=False, value_name="psi").reset_index()


@figure("Psi across samples", when=has_events, wide=True, numbers=_heat_map_numbers)
def heat_map(result: Result, *, kind: Kind = "all", rows: Rows = 40) -> go.Figure:
    """The events that vary most. An empty field is no Psi, which is not 0. Numbered names are the same exon between
    different neighbours. Click a dot at the left to see an event."""
    events, psi = _heat_map_values(result, kind, rows)
    if not len(events):
        return message("No event of this type has a Psi.")
    shown, axis, groups = _sample_columns(result)
    names = events["event_name"].tolist()
    margin = max(0.5, len(shown) / 70)
    drawn = canvas(
        x=axis | {"range": [-0.5 - margin, len(shown) - 0.5]},
        y=name_axis("Event", names, top_down=True, most=50) | {"tickfont": {"size": 10}},
        height=170 + 14 * max(len(events), 10),
        shapes=[
            {
                "type": "rect",
                "x0": -0.5,
                "x1": len(shown) - 0.5,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "fillcolor": FAINT,
                "line": {"width": 0},
                "layer": "below",
            },
            *groups["shapes"],
        ],
        annotations=groups.get("annotations"),
    )
    samples = labels(np.array(result.details["samples"], object)[shown], 40)
    drawn.add_heatmap(
        z=psi[:, shown],
        zmin=0,
        zmax=1,
        colorscale=plotting.SEQUENTIAL,
        colorbar={"title": "Psi", "len": 220, "lenmode": "pixels"},
        hovertext=np.tile(np.array(samples, object), (len(events), 1)),
        hovertemplate="%{hovertext}<br>Psi %{z:.3f}<extra></extra>",
        hoverongaps=False,
    )
    return drawn.add_scatter(
        x=np.full(len(events), -0.5 - margin / 2),
        y=np.arange(len(events)),
        mode="markers",
        marker={"color": GREY, "size": 7},
        hovertext=labels(names),
        hoverinfo="text",
        showlegend=False,
        **plotting.link_rows("events", events.index),
    )


FIGURES = [event_view, psi_by_group, event_cases, changes, cluster_changes, event_types, heat_map, cases_by_sample]
