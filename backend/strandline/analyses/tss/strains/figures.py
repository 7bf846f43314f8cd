"""Figures of `tss-strains`."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.tss.model.genome_map import PROMOTER, promoter_differences
from strandline.analyses.tss.sites.logo import letters, promoter_axis
from strandline.analyses.tss.strains.pipeline import STATES
from strandline.contract.arrays import IntArray
from strandline.contract.parameters import pick
from strandline.results.plotting import (
    BLUE,
    DECORATION,
    FAINT,
    GREY,
    LEGEND_ABOVE,
    ORANGE,
    add_key,
    canvas,
    chosen,
    label,
    labelled,
    labels,
    link_rows,
    message,
    name_axis,
    showing,
    stride,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

Strain = Annotated[str | None, pick("The strain whose sites are shown.", table="pairs", column="strain", narrows=True)]
OtherStrain = Annotated[str | None, pick("The strain to look in.", table="pairs", column="other_strain")]
Site = Annotated[str | None, pick("The start site.", table="sites", column="site")]

_COLOURS = dict(zip(STATES, (BLUE, ORANGE, GREY), strict=True))
_MOST_PAIRS = 60
_MOST_POINTS = 4000


def _pair(result: Result, strain: str | None, other: str | None) -> tuple[dict[str, str], pd.DataFrame]:
    """The two strains as controls, and their rows, indexed by their number in the table."""
    pairs = result.table("pairs")
    first = np.cumsum(pairs["sites"]) - pairs["sites"]
    if strain is None and (pairs["other_strain"] == other).any():
        pairs = pairs[pairs["other_strain"] == other]
    pairs = pairs[pairs["strain"] == chosen(strain, pairs["strain"].tolist(), "strain")]
    # A strain cannot be looked for in itself, which a picker may still ask for.
    number = next(iter(pairs.index[pairs["other_strain"] == other]), pairs.index[0])
    both = {name: pairs[name][number] for name in ("strain", "other_strain")}
    rows = result.table("strains", where=both)
    return both, rows.set_axis(rows.index + first[number])


def _of_pair(drawn: go.Figure, both: dict[str, str]) -> go.Figure:
    return showing(titled(drawn, f"Sites of {label(both['strain'], 40)} in {label(both['other_strain'], 40)}"), **both)


@figure("Detected, silent and absent", numbers=lambda result: result.table("pairs"))
def states(result: Result) -> go.Figure:
    """What became of each strain's sites in each other strain. Click a bar to see that pair in the other figures. At
    most 60 pairs are drawn."""
    pairs = result.table("pairs").head(_MOST_PAIRS)
    names = [f"{row.strain} in {row.other_strain}" for row in pairs.itertuples()]
    drawn = canvas(
        x="Sites",
        y=name_axis("Strains", names, top_down=True, most=50),
        barmode="stack",
        legend=LEGEND_ABOVE,
        height=max(420, 20 * len(pairs) + 100),
    )
    for state, shade in _COLOURS.items():
        bars = {"orientation": "h", "name": state.title(), "marker_color": shade, "hoverinfo": "x+name"}
        drawn.add_bar(x=pairs[state], y=pairs.index, **bars, **link_rows("pairs", pairs.index))
    return drawn


def _letters(texts: "pd.Series[str]") -> IntArray:
    return np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), len(PROMOTER))


def _substitution_numbers(result: Result, *, strain: Strain = None, other_strain: OtherStrain = None) -> pd.DataFrame:
    rows, numbers = _pair(result, strain, other_strain)[1], pd.DataFrame({"position": PROMOTER + (PROMOTER == 0)})
    for state in STATES[:2]:
        own = rows[rows["state"] == state]
        substituted = promoter_differences(_letters(own["promoter"]), _letters(own["other_promoter"]))[0]
        numbers[f"{state}_sites"], numbers[f"{state}_substituted"] = len(own), substituted.sum(axis=0)
    return numbers


@figure("Where promoters differ", summary=True, numbers=_substitution_numbers)
def substitutions(result: Result, *, strain: Strain = None, other_strain: OtherStrain = None) -> go.Figure:
    """How often each base before a site differs in the other strain. Where silent sites differ more than detected
    ones, the promoter needs that base."""
    numbers = _substitution_numbers(result, strain=strain, other_strain=other_strain)
    drawn = canvas(
        x=promoter_axis("Position relative to the start", PROMOTER),
        y={"title": "Sites with a substitution (%)", "rangemode": "tozero"},
        legend=LEGEND_ABOVE,
    )
    for state in STATES[:2]:
        sites = numbers[f"{state}_sites"][0]
        share = 100 * numbers[f"{state}_substituted"] / max(sites, 1)
        drawn.add_bar(
            x=PROMOTER, y=share, name=f"{state.title()} ({sites:,})", marker_color=_COLOURS[state], hoverinfo="y+name"
        )
    return _of_pair(drawn, _pair(result, strain, other_strain)[0])


def _promoter_numbers(result: Result, *, strain: Strain = None, site: Site = None) -> pd.DataFrame:
    """By default, a silent site with as few substitutions as can explain that."""
    if site is None:
        rows = _pair(result, strain, None)[1]
        unexplained = (rows["state"] != "silent") | (rows["substitutions"].fillna(0) == 0)
        site = rows["site"].iloc[np.lexsort((rows["substitutions"].fillna(0), unexplained))[0]]
    rows = result.table("strains", where={"site": site})
    chosen(site, rows["site"].tolist(), "site")
    return rows[["site", "strain", "promoter", "other_strain", "other_promoter", "state", "differences"]]


@figure("One promoter in every strain", wide=True, summary=True, numbers=_promoter_numbers)
def promoter_alignment(result: Result, *, strain: Strain = None, site: Site = None) -> go.Figure:
    """The bases before a site, and below them the other strains' where they differ. A dot is the same base. Shading
    marks a base that the strain lacks, or one that follows bases which only it has."""
    rows = _promoter_numbers(result, strain=strain, site=site)
    ours, theirs = _letters(rows["promoter"]), _letters(rows["other_promoter"].fillna(" " * len(PROMOTER)))
    substituted, gapped = promoter_differences(ours, theirs)
    names = [rows["strain"][0], *(f"{row.other_strain}: {row.state}" for row in rows.itertuples())]
    drawn = canvas(
        x=promoter_axis("Position relative to the start", PROMOTER),
        y=name_axis("Strain", names, top_down=True, most=28),
        height=170 + 36 * len(names),
    )
    row, column = np.nonzero(gapped)
    drawn.add_bar(
        x=PROMOTER[column],
        y=np.full(len(row), 0.7),
        base=row + 0.65,
        width=1,
        marker_color=FAINT,
        showlegend=False,
        **DECORATION,
    )
    row, column = np.nonzero(ours == theirs)
    drawn.add_scatter(
        x=PROMOTER[column], y=row + 1, mode="markers", marker={"size": 3, "color": GREY}, showlegend=False, **DECORATION
    )
    written = np.vstack([ours[:1], np.where(substituted, theirs, 0)])
    for base in "ACGT":
        row, column = np.nonzero(np.isin(written, [ord(base), ord(base.lower())]))
        # The axis runs downwards.
        drawn.add_trace(letters(base, PROMOTER[column].astype(float), row + 0.2, np.full(len(row), -0.4)))
    drawn = add_key(drawn, {"Insertion or deletion": FAINT}) if gapped.any() else drawn
    return showing(titled(labelled(drawn), label(rows["site"][0])), site=rows["site"][0])


def _map_numbers(
    result: Result, *, strain: Strain = None, other_strain: OtherStrain = None, site: Site = None
) -> pd.DataFrame:
    return _pair(result, strain, other_strain)[1]


def _end_to_end(replicon: "pd.Series[str]", position: "pd.Series[float]") -> "pd.Series[float]":
    """In kb, with the longest replicon first. Each is taken to end with its last site."""
    lengths = position.groupby(replicon).max().sort_values(ascending=False)
    return (position + replicon.map(lengths.cumsum() - lengths).astype(float)) / 1000


@figure("Sites in both genomes", numbers=_map_numbers)
def site_map(
    result: Result, *, strain: Strain = None, other_strain: OtherStrain = None, site: Site = None
) -> go.Figure:
    """Each point is a site at its place in the two genomes, with the replicons end to end. A falling line is an
    inversion, and absent sites lie along the bottom. Click one to see its promoter."""
    both, rows = _pair(result, strain, other_strain)
    if rows["other_position"].isna().all():
        return showing(message("None of the sites aligns."), **both)
    x, y = (_end_to_end(rows[f"{side}replicon"], rows[f"{side}position"].astype(float)) for side in ("", "other_"))
    y = y.fillna(-0.04 * y.max())
    drawn = canvas(
        x={"title": f"Position in {label(both['strain'], 30)} (kb)", "tickformat": ",~f"},
        y={"title": f"Position in {label(both['other_strain'], 30)} (kb)", "tickformat": ",~f"},
        legend=LEGEND_ABOVE | {"itemsizing": "constant"},
    )
    for state, shade in _COLOURS.items():
        own = rows[rows["state"] == state]
        shown = own[:: stride(len(own), _MOST_POINTS)]
        drawn.add_scatter(
            x=x[shown.index],
            y=y[shown.index],
            name=f"{state.title()} ({len(own):,})",
            mode="markers",
            marker={"color": shade, "size": 7 if state == "detected" else 5},
            hovertext=labels(shown["site"]),
            hoverinfo="text",
            **link_rows("strains", shown.index),
        )
    if len(marked := rows.index[rows["site"] == site]):
        ring = {"symbol": "circle-open", "size": 15, "color": GREY, "line": {"width": 2}}
        drawn.add_scatter(x=x[marked], y=y[marked], mode="markers", marker=ring, showlegend=False, **DECORATION)
    return _of_pair(drawn, both)


FIGURES = [states, substitutions, promoter_alignment, site_map]
