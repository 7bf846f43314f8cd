"""Figures of one event, or of one cluster of introns."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.splicing.model.cases import CASE_NAMES, CASES
from strandline.analyses.splicing.quantify.cluster_tables import intron_names
from strandline.analyses.splicing.quantify.sashimi import draw_locus, track_reads
from strandline.analyses.splicing.quantify.stored import (
    StoredCluster,
    StoredEvent,
    Values,
    stored_cluster,
    stored_event,
    stored_rules,
    values_by_id,
)
from strandline.analyses.splicing.quantify.tracks import (
    Locus,
    Track,
    choose_tracks,
    cluster_locus,
    event_locus,
    group_members,
    group_psi,
    sample_intervals,
    track_depths,
)
from strandline.contract.arrays import IntArray
from strandline.contract.parameters import Options, option, pick
from strandline.inputs.stored_psi import TABLES, counts_molecules, features_of
from strandline.results import plotting
from strandline.results.plotting import (
    GREY,
    canvas,
    colour,
    label,
    labels,
    link_values,
    message,
    name_axis,
    showing,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure


class Choice(Options):
    """An event goes before a cluster, and a cluster before an intron."""

    event: Annotated[
        str | None, pick("The event to show.", table="events", column="event", about="gene,type,location")
    ] = None
    cluster: Annotated[
        str | None,
        pick("The cluster to show, if no event is chosen.", table="clusters", column="cluster", about="gene,cluster"),
    ] = None


Intron = Annotated[
    str | None, pick("The cluster's intron to show.", table="clusters", column="intron", about="gene,intron")
]
Show = Annotated[Literal["event", "cluster"] | None, option("The event, or the whole cluster that it lies in.")]
Level = Annotated[
    Literal["event", "exon"],
    option("For a skipped exon: Psi from the event's three junctions, or from all at the exon.", title="Psi of"),
]
Sample = Annotated[
    str | None, pick("A sample to add as a track.", table="samples", column="sample", title="Add a sample")
]
Tracks = Annotated[Literal["groups", "samples"] | None, option("A track per group, or the deepest samples.")]
Reads = Annotated[
    Literal["mean", "sum"] | None, option("How a group's samples give an arc's count.", title="Reads of a group")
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


def case_bars(result: Result, counts: IntArray, names: list[str], **link: object) -> list[go.Bar]:
    """Stacked bars for counts of shape (bars, cases), those to which outrigger gives a Psi lowest."""
    kinds = ("No Psi (NA)", "Psi given") if stored_rules(result).outrigger else ("Thin or uneven", "Well covered")
    places = {case.name: place for place, case in enumerate(CASES)}
    hover = np.array(labels(names), object)
    return [
        go.Bar(
            x=np.arange(len(names)),
            y=counts[:, places[name]],
            name=f"{name}: {CASES[places[name]].meaning}",
            legendgroup=(kind := kinds[CASES[places[name]].measured]),
            legendgrouptitle={"text": kind},
            marker={"color": shade, "line": {"width": 0}},
            hovertext=hover,
            hovertemplate="%{hovertext}<br>%{y:,} in case %{fullData.name}<extra></extra>",
            **link,
        )
        for name, shade in _CASE_COLOURS.items()
        if counts[:, places[name]].any()
    ]


@dataclass(frozen=True)
class _Subject:
    """An event, or an intron with its cluster."""

    name: str
    values: Values
    event: StoredEvent | None = None
    cluster: StoredCluster | None = None

    @property
    def controls(self) -> dict[str, str]:
        return {"event": self.event.id} if self.event else {"cluster": self.cluster.id} if self.cluster else {}


def _subject(result: Result, choice: Choice, *, intron: str | None = None, show: str | None = None) -> _Subject | None:
    """None for an event that failed the splice-site check."""
    event, cluster = choice.event, choice.cluster
    if not (event or cluster or intron):
        event, cluster = result.details["featured_event"], result.details.get("featured_cluster")
    if event:
        if (found := stored_event(result, event)) is None:
            return None
        if not (show == "cluster" and (cluster := found.cluster)):
            return _Subject(found.name, found.values, event=found)
    stored = stored_cluster(result, cluster, intron)
    return _Subject(intron_names(stored.introns)[stored.chosen], stored.values, cluster=stored)


class View(Options):
    choice: Choice
    show: Show = None
    sample: Sample = None
    tracks: Tracks = None
    reads: Reads = None
    least_other: LeastOther = 1


def _layout(result: Result, subject: _Subject, view: View) -> tuple[Locus, list[Track], dict[str, str]]:
    """The locus, its tracks, and the values taken for the controls."""
    few = len(result.details["samples"]) <= 6 and not result.details["group_order"]
    # The mean droplet cell has a small fraction of a molecule on a junction.
    cells = result.details.get("droplets")
    taken: dict[str, str] = {
        "tracks": view.tracks or ("samples" if few else "groups"),
        "reads": view.reads or ("sum" if cells else "mean"),
    }
    locus = cluster_locus(result, subject.cluster) if subject.cluster else event_locus(result, subject.event)  # type: ignore[arg-type]
    return locus, choose_tracks(result, subject.values, by_group=taken["tracks"] == "groups", sample=view.sample), taken


def _track_numbers(result: Result, *, view: View) -> pd.DataFrame:
    columns = ["track", "junction", "chrom", "start", "end", "reads", "psi", "lower", "upper"]
    if (subject := _subject(result, view.choice, show=view.show)) is None:
        return pd.DataFrame(columns=columns)
    locus, tracks, taken = _layout(result, subject, view)
    rows = [
        (
            t.name,
            j.role,
            locus.chrom,
            j.start,
            j.end,
            track_reads(j, t, mean=taken["reads"] == "mean"),
            t.psi,
            t.lower,
            t.upper,
        )
        for t in tracks
        for j in locus.junctions
    ]
    numbers = pd.DataFrame(rows, columns=columns)
    if subject.event:
        return numbers
    return numbers[columns[:6]].assign(usage=numbers["reads"] / numbers.groupby("track")["reads"].transform("sum"))


@figure("Event view", when=features_of, wide=True, summary=True, numbers=_track_numbers)
def event_view(result: Result, *, view: View) -> go.Figure:
    """Reads on the junctions of an event's two isoforms, or of a cluster's introns. Junctions without reads are dashed,
    and from BAM files the read depth is shaded. A group's Psi has a 95% confidence interval; a sample's interval
    reflects read sampling only."""
    if (subject := _subject(result, view.choice, show=view.show)) is None:
        return message(_FAILED)
    locus, tracks, taken = _layout(result, subject, view)
    drawn = draw_locus(
        locus,
        tracks,
        track_depths(result, locus, tracks),
        mean=taken["reads"] == "mean",
        least_other=view.least_other,
        unit="molecules" if counts_molecules(result) else "reads",
    )
    title = (
        f"{subject.cluster.introns['gene'].iloc[0]} cluster {subject.cluster.id}" if subject.cluster else subject.name
    )
    taken["show"] = "cluster" if subject.cluster else "event"
    return showing(titled(drawn, label(title.strip())), **subject.controls, **taken)


def _of_samples(result: Result, choice: Choice, intron: str | None, level: str) -> tuple[_Subject, str] | None:
    """With the name of its quantity."""
    if (subject := _subject(result, choice, intron=intron)) is None:
        return None
    if level == "exon" and subject.event and subject.event.type == "SE" and "exons" in features_of(result):
        return _Subject(
            subject.name, values_by_id(result, TABLES["exons"], subject.event.id), subject.event
        ), "Exon Psi"
    return subject, "Psi" if subject.event else "Usage"


def _sample_frame(result: Result, values: Values) -> pd.DataFrame:
    lower, upper = sample_intervals(result, values)
    numbers = {"psi": values.psi, "lower": lower, "upper": upper, "reads": values.reads}
    cases = {} if values.case is None else {"case": CASE_NAMES[values.case]}
    return pd.DataFrame({"sample": result.details["samples"], "group": result.details["groups"], **numbers, **cases})


def _sample_numbers(result: Result, *, choice: Choice, intron: str | None, level: str) -> pd.DataFrame:
    found = _of_samples(result, choice, intron, level)
    return _sample_frame(result, found[0].values) if found else pd.DataFrame(columns=["sample"])


def _group_axis(names: list[str], result: Result) -> dict[str, object]:
    cut = len(result.details["group_order"]) > MOST_GROUPS
    return name_axis(f"The {MOST_GROUPS} largest groups" if cut else "Group", names, most=24)


@figure("Psi by group", when=features_of, numbers=_sample_numbers)
def psi_by_group(result: Result, *, choice: Choice, intron: Intron = None, level: Level = "event") -> go.Figure:
    """Each point is a sample and each bar a group's Psi; above it stand its samples with a Psi, and all of them. A cell
    that gave only a few molecules looks all-or-nothing, however many reads it has."""
    if (found := _of_samples(result, choice, intron, level)) is None:
        return message(_FAILED)
    (subject, quantity), members = found, group_members(result, MOST_GROUPS)
    samples = _sample_frame(result, subject.values)
    y = {"title": quantity, "range": [-0.05, 1.16], "tickvals": [0, 0.25, 0.5, 0.75, 1], "zeroline": False}
    drawn = canvas(x=_group_axis(list(members), result), y=y, showlegend=False)
    for place, (name, rows) in enumerate(members.items()):
        measured = samples.iloc[rows].dropna(subset="psi")
        mean = group_psi(result, subject.values, rows)[0]
        drawn.add_traces(_group_traces(measured, mean, place, name, quantity, intervals=len(samples) <= MOST_INTERVALS))
        note = f"{len(measured):,} of {len(rows):,}" if len(members) <= 6 else f"{len(measured):,}"
        drawn.add_annotation(x=place, y=1.1, text=note, showarrow=False, font={"size": 11}, **plotting.OPTIONAL)
    return showing(plotting.labelled(titled(drawn, label(subject.name))), **subject.controls)


def _group_traces(
    samples: pd.DataFrame, mean: float, place: int, name: str, quantity: str, *, intervals: bool
) -> list[go.Violin | go.Scatter]:
    psi, shade, traces = samples["psi"].to_numpy(float), colour(place), []
    if len(psi) >= FEWEST_FOR_VIOLIN and np.ptp(psi) > 0:
        shape = {"spanmode": "hard", "bandwidth": 0.05, "width": 0.85, "points": False, "opacity": 0.45}
        traces.append(go.Violin(x0=place, y=psi, line={"color": shade, "width": 1}, hoverinfo="skip", **shape))
    if not np.isnan(mean):
        line = {"color": shade, "width": 3}
        traces.append(go.Scatter(x=[place - 0.3, place + 0.3], y=[mean] * 2, mode="lines", line=line, hoverinfo="y"))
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
            f"{label(row.sample)}<br>{quantity} {row.psi:.3f}"
            + ("" if pd.isna(row.lower) else f" ({row.lower:.3f} to {row.upper:.3f})")
            + f"<br>{row.reads:,.1f} reads".replace(".0 ", " ")
            + (f", {_MEANINGS[str(row.case)]} (case {row.case})" if "case" in shown else "")
            for row in shown.itertuples()
        ],
        hoverinfo="text",
        **link_values("sample", shown["sample"]),
    )
    return [*traces, points]


@figure("What each sample's reads show", when=has_events, summary=True)
def event_cases(result: Result, *, choice: Choice) -> go.Figure:
    """Each group's samples, by the pattern of their reads on this event. The numbers are outrigger's cases; a thin
    isoform has too few reads on one of its junctions."""
    if (subject := _subject(result, choice)) is None or (case := subject.values.case) is None:
        return message("Choose an event: a cluster has no cases." if subject else _FAILED)
    members = group_members(result, MOST_GROUPS)
    counts = np.array([np.bincount(case[rows], minlength=len(CASES)) for rows in members.values()])
    drawn = canvas(
        x=_group_axis(list(members), result),
        y=plotting.count_axis("Samples", counts.sum(axis=1).max()),
        barmode="stack",
        showlegend=True,
        legend={"font": {"size": 11}, "grouptitlefont": {"size": 12}},
    )
    drawn.add_traces(case_bars(result, counts, list(members)))
    return showing(titled(drawn, label(subject.name)), **subject.controls)
