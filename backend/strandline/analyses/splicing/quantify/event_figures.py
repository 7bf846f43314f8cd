"""Figures of one event."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.splicing.model.cases import CASES
from strandline.analyses.splicing.model.events import TYPES
from strandline.analyses.splicing.quantify.sashimi import draw_event, track_reads
from strandline.analyses.splicing.quantify.stored import StoredEvent, stored_event
from strandline.analyses.splicing.quantify.tracks import (
    Track,
    choose_tracks,
    group_members,
    read_locus,
    sample_intervals,
)
from strandline.contract.arrays import IntArray
from strandline.contract.parameters import option, pick
from strandline.results import plotting
from strandline.results.plotting import GREY, canvas, colour, label, labels, link_values, message, name_axis, showing
from strandline.results.result import Result
from strandline.results.views import figure

Event = Annotated[str | None, pick("The event to show.", table="events", column="event", about="gene,type,location")]
Sample = Annotated[
    str | None, pick("A sample to add as a track.", table="samples", column="sample", title="Add a sample")
]
Tracks = Annotated[Literal["groups", "samples"] | None, option("A track per group, or the deepest samples.")]
Reads = Annotated[
    Literal["mean", "sum"], option("How a group's samples give an arc's count.", title="Reads of a group")
]
LeastOther = Annotated[int, option("Hide other junctions with fewer reads.", title="Hide grey arcs below", ge=0)]

MOST_GROUPS, MOST_POINTS, MOST_INTERVALS, FEWEST_FOR_VIOLIN = 24, 1500, 40, 6
_FAILED = "This event failed the splice-site check, so it has no Psi."
_MEANINGS = {case.name: case.meaning for case in CASES}

# Cases with a Psi are blue and green; those without are grey where reads are lacking and warm where they disagree.
_CASE_COLOURS = {
    "6": plotting.SKY, "7": plotting.BLUE, "8": plotting.GREEN, "9a": "#44AA99", "10a": "#88CCAA", "11a": "#117733",
    "1": plotting.PURPLE, "5": plotting.RED, "4": plotting.ORANGE, "9b": plotting.YELLOW, "10b": "#999933",
    "11b": "#AA4499", "3": GREY, "2": plotting.translucent(GREY, 0.35),
}  # fmt: skip


def has_events(result: Result) -> bool:
    return result.tables["events"].rows > 0


def case_bars(counts: IntArray, names: list[str], **link: object) -> list[go.Bar]:
    """Stacked bars for counts of shape (bars, cases), those with a Psi lowest."""
    places = {case.name: place for place, case in enumerate(CASES)}
    hover = np.array(labels(names), object)
    return [
        go.Bar(
            x=np.arange(len(names)),
            y=counts[:, places[name]],
            name=f"{name}: {CASES[places[name]].meaning}",
            legendgroup=(kind := "Psi given" if CASES[places[name]].measured else "No Psi (NA)"),
            legendgrouptitle={"text": kind},
            marker={"color": shade, "line": {"width": 0}},
            hovertext=hover,
            hovertemplate="%{hovertext}<br>%{y:,} in case %{fullData.name}<extra></extra>",
            **link,
        )
        for name, shade in _CASE_COLOURS.items()
        if counts[:, places[name]].any()
    ]


def _tracks_shown(result: Result, tracks: str | None) -> str:
    few = len(result.details["samples"]) <= 6
    return tracks or ("samples" if few and not result.details["group_order"] else "groups")


def _track_numbers(
    result: Result, *, event: str | None, sample: str | None, tracks: str | None, reads: str, least_other: int
) -> pd.DataFrame:
    rows = []
    if values := stored_event(result, event):
        locus = read_locus(result, values)
        shown: list[Track] = choose_tracks(
            result, values, locus, by_group=_tracks_shown(result, tracks) == "groups", sample=sample
        )
        rows = [
            (
                t.name,
                j.role,
                locus.chrom,
                j.start,
                j.end,
                track_reads(j, t, mean=reads == "mean"),
                t.psi,
                t.lower,
                t.upper,
            )
            for t in shown
            for j in locus.junctions
        ]
    return pd.DataFrame(rows, columns=["track", "junction", "chrom", "start", "end", "reads", "psi", "lower", "upper"])


@figure("Event view", when=has_events, wide=True, numbers=_track_numbers)
def event_view(
    result: Result,
    *,
    event: Event = None,
    sample: Sample = None,
    tracks: Tracks = None,
    reads: Reads = "mean",
    least_other: LeastOther = 1,
) -> go.Figure:
    """Junction reads for the two isoforms; other and incompatible junctions at the same sites are grey, and
    junctions without reads dashed. A group's Psi is the mean of its samples with a 95% confidence interval;
    a sample's interval reflects read sampling only."""
    if (values := stored_event(result, event)) is None:
        return message(_FAILED)
    locus, tracks_shown = read_locus(result, values), _tracks_shown(result, tracks)
    shown = choose_tracks(result, values, locus, by_group=tracks_shown == "groups", sample=sample)
    drawn = draw_event(locus, shown, title=_title(values), mean=reads == "mean", least_other=least_other)
    return showing(drawn, event=values.id, tracks=tracks_shown)


def _title(event: StoredEvent) -> str:
    return f"<b>{label(event.gene or 'No gene', 20)}</b> · {TYPES[event.type].title} · {label(event.location)}"


def _sample_numbers(result: Result, *, event: str | None) -> pd.DataFrame:
    if (values := stored_event(result, event)) is None:
        return pd.DataFrame(columns=["sample"])
    lower, upper = sample_intervals(result, values, read_locus(result, values))
    numbers = {"psi": values.psi, "lower": lower, "upper": upper, "reads": values.reads}
    cases = [CASES[case].name for case in values.case]
    return pd.DataFrame(
        {"sample": result.details["samples"], "group": result.details["groups"], **numbers, "case": cases}
    )


def _group_axis(members: dict[str, IntArray], result: Result) -> dict[str, object]:
    cut = len(result.details["group_order"]) > MOST_GROUPS
    return name_axis(f"The {MOST_GROUPS} largest groups" if cut else "Group", list(members), most=24)


@figure("Psi by group", when=has_events, numbers=_sample_numbers)
def psi_by_group(result: Result, *, event: Event = None) -> go.Figure:
    """Each point is a sample and each bar a group's mean. A cell that gave only a few molecules looks
    all-or-nothing, however many reads it has."""
    if (values := stored_event(result, event)) is None:
        return message(_FAILED)
    samples, members = _sample_numbers(result, event=event), group_members(result, MOST_GROUPS)
    y = {
        "title": f"Psi of {label(values.gene or 'the event', 30)}",
        "range": [-0.05, 1.16],
        "tickvals": [0, 0.25, 0.5, 0.75, 1],
    }
    drawn = canvas(x=_group_axis(members, result), y=y | {"zeroline": False}, showlegend=False)
    drawn.add_annotation(plotting.heading(_title(values)))
    for place, (name, rows) in enumerate(members.items()):
        measured = samples.iloc[rows].dropna(subset="psi")
        drawn.add_traces(_group_traces(measured, place, name, intervals=len(samples) <= MOST_INTERVALS))
        joint = ", " if len(members) <= 3 else "<br>"
        note = (
            f"n = {len(measured):,}{joint}{len(rows) - len(measured):,} NA"
            if len(members) <= 10
            else str(len(measured))
        )
        drawn.add_annotation(x=place, y=1.1, text=note, showarrow=False, font={"size": 11})
    return showing(drawn, event=values.id)


def _group_traces(samples: pd.DataFrame, place: int, name: str, *, intervals: bool) -> list[go.Violin | go.Scatter]:
    psi, shade, traces = samples["psi"].to_numpy(float), colour(place), []
    if len(psi) >= FEWEST_FOR_VIOLIN and np.ptp(psi) > 0:
        shape = {"spanmode": "hard", "bandwidth": 0.05, "width": 0.85, "points": False, "opacity": 0.45}
        traces.append(go.Violin(x0=place, y=psi, line={"color": shade, "width": 1}, hoverinfo="skip", **shape))
    if len(psi):
        line = {"color": shade, "width": 3}
        traces.append(
            go.Scatter(x=[place - 0.3, place + 0.3], y=[psi.mean()] * 2, mode="lines", line=line, hoverinfo="y")
        )
    shown = samples.iloc[:: plotting.stride(len(samples), MOST_POINTS)]
    offsets = np.linspace(-1, 1, len(shown) + 2)[1:-1] if intervals else plotting.spread(len(shown))
    points = go.Scatter(
        x=place + 0.25 * offsets,
        y=shown["psi"].to_numpy(float),
        name=label(name),
        mode="markers",
        marker={"color": shade, "size": 8 if intervals else 5, "opacity": 0.85},
        error_y=plotting.error_bars(shown["psi"], shown["lower"], shown["upper"], shade) if intervals else None,
        hovertext=[
            f"{label(row.sample)}<br>Psi {row.psi:.3f}"
            + ("" if pd.isna(row.lower) else f" ({row.lower:.3f} to {row.upper:.3f})")
            + f"<br>{row.reads:,} reads, {_MEANINGS[str(row.case)]} (case {row.case})"
            for row in shown.itertuples()
        ],
        hoverinfo="text",
        **link_values("sample", shown["sample"]),
    )
    return [*traces, points]


@figure("Why this event has no Psi in some samples", when=has_events)
def event_cases(result: Result, *, event: Event = None) -> go.Figure:
    """Each group's samples, by what their reads show. The numbers are outrigger's cases; a thin isoform has too few
    reads on one of its junctions."""
    if (values := stored_event(result, event)) is None:
        return message(_FAILED)
    members = group_members(result, MOST_GROUPS)
    counts = np.array([np.bincount(values.case[rows], minlength=len(CASES)) for rows in members.values()])
    drawn = canvas(
        x=_group_axis(members, result),
        y=plotting.count_axis("Samples", counts.sum(axis=1).max()),
        barmode="stack",
        showlegend=True,
        legend={"font": {"size": 11}, "grouptitlefont": {"size": 12}},
        annotations=[plotting.heading(_title(values))],
    )
    return showing(drawn.add_traces(case_bars(counts, list(members))), event=values.id)
