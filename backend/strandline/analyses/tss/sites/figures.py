"""Figures of the sites themselves, which serve called and merely classified lists alike."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.tss.model import classes
from strandline.analyses.tss.model.comparison import match
from strandline.analyses.tss.reading.site_lists import PLACE
from strandline.analyses.tss.sites.controls import Threshold, has_genome, has_table
from strandline.analyses.tss.sites.logo import LOGO_OFFSETS, count_bases, draw_logo, logo_numbers
from strandline.analyses.tss.sites.overlaps import overlap_numbers, upset
from strandline.analyses.tss.sites.selection import Selection, bases_around, places_of, select
from strandline.contract.arrays import IntArray
from strandline.contract.parameters import option
from strandline.results.plotting import (
    BLUE,
    GREEN,
    GREY,
    LEGEND_ABOVE,
    ORANGE,
    PURPLE,
    SKY,
    canvas,
    count_axis,
    guide,
    label,
    labels,
    link_rows,
    message,
    showing,
    sliding,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

SiteClass = Annotated[
    Literal["all", "primary", "secondary", "internal", "antisense", "orphan"],
    option("The class of sites to show.", title="Class"),
]
Aligned = Annotated[bool, option("Shift each promoter by up to 2 nt, so that the boxes line up.", title="Align boxes")]

_CLASS_COLOURS = (BLUE, SKY, GREEN, ORANGE, PURPLE)
_MOST_POINTS = 6000
_MOST_IN_LOGO = 50_000
_NO_SITES = "No site reaches this threshold."


def with_slider(drawn: go.Figure, result: Result, threshold: float) -> go.Figure:
    """Tell the page the threshold that is shown and the range that is worth trying."""
    if "slider" not in result.details:
        return drawn
    return sliding(showing(drawn, threshold=threshold), threshold=result.details["slider"])


def _map_numbers(result: Result, *, threshold: Threshold = None) -> pd.DataFrame:
    return select(result, threshold).site_table


@figure("Start sites along the genome", wide=True, numbers=_map_numbers)
def site_map(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """Each point is a site: the forward strand above the line and the reverse below, the stronger the further out. One
    with several classes counts under the first. Click it to find it in the table and the genome browser. Of more than
    6,000 sites, the strongest are drawn."""
    chosen = select(result, threshold)
    if not len(chosen):
        return with_slider(message(_NO_SITES), result, chosen.threshold)
    axis, height = chosen.axis, chosen.sites["height"].fillna(9).clip(lower=0).to_numpy()
    replicon, position, reverse = axis.locate(chosen.at)
    edges = np.r_[0, np.cumsum(axis.lengths)] / 1000
    x, y = edges[replicon] + position / 1000, np.log10(1 + height) * np.where(reverse, -1, 1)
    drawn = _map_canvas(result, chosen, edges, float(np.abs(y).max()))
    kind = np.zeros(len(chosen), int) if chosen.genes is None else chosen.membership.argmax(axis=1)
    row = pd.Index(places_of(axis, result.table("sites", PLACE))).get_indexer(pd.Index(chosen.at))
    # The candidates are stored best first, and among equals in the order of the genome.
    rank = np.argsort(np.argsort(-chosen.sites["score"].to_numpy(), kind="stable"))
    names = [name.title() for name in classes.CLASSES] if chosen.genes is not None else ["Sites"]
    shown = np.sort(np.argsort(-height, kind="stable")[:_MOST_POINTS])
    groups = [(name, _CLASS_COLOURS[number], (kind == number) & (row >= 0)) for number, name in enumerate(names)]
    for name, colour, members in [*groups, ("Below the run's threshold", GREY, row < 0)]:
        if len(points := shown[members[shown]]):
            drawn.add_scatter(
                x=x[points],
                y=y[points].astype(np.float32),
                name=f"{name} ({members.sum():,})",
                mode="markers",
                marker={"color": colour, "size": 6 if len(shown) < 1500 else 4, "opacity": 0.8},
                hovertext=_hover(chosen, points),
                hoverinfo="text",
                **(link_rows("sites", row[points]) if colour != GREY else link_rows("candidates", rank[points])),
            )
    return with_slider(drawn, result, chosen.threshold)


def _map_canvas(result: Result, chosen: Selection, edges: np.ndarray, top: float) -> go.Figure:
    names, powers = chosen.axis.names, np.arange(1, int(top) + 2)
    ticks = np.log10(1 + 10.0**powers)
    y: dict[str, Any] = {
        "title": f"{result.details['height_title']}<br>← reverse · forward →",
        "range": [-1.08 * top - 0.1, 1.08 * top + 0.1],
    }
    y |= {"tickvals": [*-ticks, *ticks], "ticktext": [f"{10**power:,}" for power in powers] * 2, "zeroline": True}
    if chosen.sites["height"].isna().all():
        y |= {"title": "Strand", "tickvals": [-1, 1], "ticktext": ["reverse", "forward"], "range": [-2, 2]}
    title = (
        f"Position on {label(names[0], 40)} (kb)" if len(names) == 1 else "Position, with the replicons end to end (kb)"
    )
    note = {"yref": "paper", "y": 0, "yanchor": "bottom", "xanchor": "left", "showarrow": False, "font": {"size": 11}}
    wide = np.flatnonzero((np.diff(edges) > 0.08 * edges[-1]) & (len(names) > 1))
    return canvas(
        x={"title": title, "range": [0, edges[-1]], "showgrid": False, "tickformat": ",~f"},
        y=y,
        shapes=[guide(x=edge) for edge in edges[1:-1]] if len(names) <= 30 else [],
        annotations=[note | {"x": edges[number], "text": label(names[number], 14)} for number in wide],
        legend=LEGEND_ABOVE | {"itemsizing": "constant"},
        showlegend=True,
    )


def _hover(chosen: Selection, rows: IntArray) -> list[str]:
    sites = chosen.sites.iloc[rows]
    text = [
        f"{name} {position:,} {strand}"
        for name, position, strand in zip(
            labels(sites["replicon"], 40), sites["position"], sites["strand"], strict=True
        )
    ]
    if chosen.genes is None:
        return text
    first = chosen.links.drop_duplicates("site").iloc[rows]
    genes = np.array([*chosen.genes["gene"], ""], object)[first["gene"]]
    return [
        f"{place}<br>{classes.CLASSES[kind]} {label(gene, 40)}"
        for place, kind, gene in zip(text, first["kind"], genes, strict=True)
    ]


def _class_numbers(result: Result, *, threshold: Threshold = None) -> pd.DataFrame:
    return overlap_numbers(select(result, threshold).membership, list(classes.CLASSES))


@figure("Overlap of classes", when=has_table("classes"), summary=True, numbers=_class_numbers)
def class_overlap(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """A site can have several classes. Each bar counts the sites with exactly the classes marked below it."""
    chosen = select(result, threshold)
    names = [name.title() for name in classes.CLASSES]
    return with_slider(
        upset(chosen.membership, names, "Class") if len(chosen) else message(_NO_SITES), result, chosen.threshold
    )


def _condition_numbers(result: Result, *, threshold: Threshold = None) -> pd.DataFrame:
    chosen = select(result, threshold)
    return overlap_numbers(chosen.detected, chosen.conditions)


@figure(
    "Overlap of conditions",
    when=lambda result: len(result.details["conditions"]) > 1,
    summary=True,
    numbers=_condition_numbers,
)
def condition_overlap(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """Each bar counts the sites that were detected in exactly the conditions marked below it."""
    chosen = select(result, threshold)
    drawn = upset(chosen.detected, chosen.conditions, "Condition") if len(chosen) else message(_NO_SITES)
    return with_slider(drawn, result, chosen.threshold)


@figure("5′ UTR lengths", when=has_table("classes"), summary=True)
def utr_lengths(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """The distance from a site to its gene's CDS. Most bacteria peak at 20 to 40 nt; up to 9 nt is leaderless."""
    chosen = select(result, threshold)
    width = 5 * max(1, chosen.rules.max_utr // 300)
    bins = chosen.rules.max_utr // width + 1
    drawn = canvas(
        x={"title": "5′ UTR length (nt)", "range": [-1, bins * width]},
        y="Sites",
        barmode="stack",
        bargap=0.08,
        legend=LEGEND_ABOVE,
    )
    for kind in (classes.PRIMARY, classes.SECONDARY):
        utr = chosen.links["utr"][(chosen.links["kind"] == kind) & chosen.has_utr].to_numpy()
        leaderless = np.count_nonzero(utr <= classes.LEADERLESS)
        drawn.add_bar(
            x=np.arange(bins) * width + (width - 1) / 2,
            y=np.bincount(utr // width, minlength=bins),
            name=f"{classes.CLASSES[kind].title()} ({leaderless:,} of {len(utr):,} leaderless)",
            marker_color=_CLASS_COLOURS[kind],
            hovertext=[f"{low} to {low + width - 1} nt" for low in range(0, bins * width, width)],
            hoverinfo="text+y",
        )
    drawn.update_yaxes(count_axis("Sites", np.sum([bars.y for bars in drawn.data], axis=0).max()))
    return with_slider(drawn, result, chosen.threshold)


def _base_counts(result: Result, chosen: Selection, site_class: str, aligned: bool) -> IntArray:
    rows = np.arange(len(chosen))
    if site_class != "all":
        rows = rows[:0] if chosen.genes is None else rows[chosen.membership[:, classes.CLASSES.index(site_class)]]
    rows = rows[:: len(rows) // _MOST_IN_LOGO + 1]
    offsets = LOGO_OFFSETS
    if aligned and "shift" in chosen.sites:
        offsets = offsets + chosen.sites["shift"].to_numpy()[rows, None] * (offsets < -4)
    return count_bases(bases_around(result, chosen.axis, chosen.at[rows], offsets))


def _logo_numbers(
    result: Result, *, threshold: Threshold = None, site_class: SiteClass = "all", aligned: Aligned = False
) -> pd.DataFrame:
    return logo_numbers(_base_counts(result, select(result, threshold), site_class, aligned))


@figure("Promoter logo", when=has_genome, wide=True, summary=True, numbers=_logo_numbers)
def promoter_logo(
    result: Result, *, threshold: Threshold = None, site_class: SiteClass = "all", aligned: Aligned = False
) -> go.Figure:
    """The bases before the sites, against the genome's own composition. Expect a box near −10 in bacteria and near
    −27 in archaea. Where the caller scored promoters, the logo partly reflects that choice."""
    chosen = select(result, threshold)
    counts = _base_counts(result, chosen, site_class, aligned)
    if not counts.any():
        needs = (
            "Classes need an annotation."
            if chosen.genes is None and site_class != "all"
            else "There are no such sites."
        )
        return with_slider(message(needs), result, chosen.threshold)
    drawn = draw_logo(counts, result.details["base_counts"])
    if aligned and ("shift" not in chosen.sites or not chosen.sites["shift"].any()):
        titled(drawn, "No promoter box was learned, so there is nothing to align.")
    return with_slider(drawn, result, chosen.threshold)


@figure("Offsets from the reference", when=has_table("reference"), summary=True)
def offsets(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """How far each matched site lies downstream of its partner. A peak away from 0 means that one list is off by
    that much; equal peaks at −1 and +1 on opposite strands mean that one counts from 0."""
    chosen = select(result, threshold)
    reach = max(chosen.rules.tolerance, 5)
    listed = np.sort(places_of(chosen.axis, result.table("reference", PLACE)))
    partner = match(chosen.at, listed, reach)
    drawn = canvas(
        x={"title": "Site minus reference, along the strand (nt)", "dtick": 1 + reach // 8, "zeroline": False},
        y=count_axis("Pairs", (partner >= 0).sum()),
        legend=LEGEND_ABOVE,
    )
    for strand, name, colour in (("+", "Forward strand", BLUE), ("-", "Reverse strand", ORANGE)):
        paired = (partner >= 0) & (chosen.sites["strand"] == strand).to_numpy(bool)
        counts = np.bincount(chosen.at[paired] - listed[partner[paired]] + reach, minlength=2 * reach + 1)
        drawn.add_bar(x=np.arange(-reach, reach + 1), y=counts, name=name, marker_color=colour)
    return with_slider(drawn, result, chosen.threshold)
