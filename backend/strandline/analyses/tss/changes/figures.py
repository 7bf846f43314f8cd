"""Figures and exports of `tss-changes`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.tss.changes.tables import FALLS, RISES
from strandline.analyses.tss.sites.controls import has_genome, has_table
from strandline.analyses.tss.sites.exports import promoter_sequences
from strandline.analyses.tss.sites.logo import LOGO_OFFSETS, count_bases, draw_logo, logo_numbers
from strandline.analyses.tss.sites.selection import axis_of, bases_around, places_of
from strandline.contract.arrays import IntArray
from strandline.contract.parameters import pick
from strandline.formats.fasta import write_fasta
from strandline.results.plotting import (
    BLUE,
    DECORATION,
    GREY,
    LEGEND_ABOVE,
    RED,
    canvas,
    chosen,
    colour,
    guide,
    label,
    labels,
    link_rows,
    message,
    name_axis,
    showing,
    spread,
    stride,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import export, figure

Comparison = Annotated[str | None, pick("The two conditions.", table="comparisons", column="comparison", narrows=True)]
Site = Annotated[str | None, pick("The start site.", table="sites", column="site")]

_MOST_STEADY_POINTS = 6000
_RING = {"symbol": "circle-open", "size": 15, "color": GREY, "line": {"width": 2}}


def _rows_of(result: Result, table: str, comparison: str | None) -> tuple[str, pd.DataFrame]:
    """A comparison's rows, indexed by their number in the table."""
    comparison = chosen(comparison, result.table("comparisons")["comparison"].tolist(), "comparison")
    rows = result.table(table, where={"comparison": comparison})
    numbers = np.flatnonzero(result.table(table, ["comparison"])["comparison"] == comparison)
    return comparison, rows.set_axis(numbers)


def _hover(rows: pd.DataFrame) -> list[str]:
    genes = rows["symbol"].where(rows["symbol"] != "", rows["gene"]).fillna("") if "gene" in rows else [""] * len(rows)
    return [f"{site} {gene}".strip() for site, gene in zip(labels(rows["site"]), labels(genes, 40), strict=True)]


def _add_sites(
    drawn: go.Figure, table: str, rows: pd.DataFrame, groups: list[tuple[str, str, "pd.Series[bool]"]], site: str | None
) -> None:
    """`rows` has the coordinates x and y. Each group is a name, a colour and its members."""
    for name, shade, members in groups:
        own = rows[members]
        shown = own[:: stride(len(own), _MOST_STEADY_POINTS)] if shade == GREY else own
        drawn.add_scatter(
            x=shown["x"],
            y=shown["y"],
            name=f"{name} ({len(own):,})",
            mode="markers",
            marker={"color": shade, "size": 6 if len(rows) < 1500 else 4, "opacity": 0.5 if shade == GREY else 0.85},
            hovertext=_hover(shown),
            hoverinfo="text",
            **link_rows(table, shown.index),
        )
    if len(marked := rows[rows["site"] == site]):
        drawn.add_scatter(x=marked["x"], y=marked["y"], mode="markers", marker=_RING, showlegend=False, **DECORATION)


def _change_numbers(result: Result, *, comparison: Comparison = None, site: Site = None) -> pd.DataFrame:
    return _rows_of(result, "changes", comparison)[1]


@figure("Sites that rise and fall", numbers=_change_numbers)
def ma_plot(result: Result, *, comparison: Comparison = None, site: Site = None) -> go.Figure:
    """Each point is a site. Weak sites scatter by chance, so they need a larger change to be called. Click one to
    see its counts and find it in the genome browser. Of the other sites, at most 6,000 are drawn."""
    comparison, rows = _rows_of(result, "changes", comparison)
    rows = rows.assign(x=(rows["baseline_starts"] + rows["starts"]) / 2, y=rows["log2_fold_change"]).dropna(subset="y")
    drawn = canvas(
        x={"title": "Mean read starts (log scale)", "type": "log", "dtick": 1},
        y={"title": "log₂ fold change", "zeroline": False},
        legend=LEGEND_ABOVE | {"itemsizing": "constant"},
        showlegend=True,
        shapes=[guide(y=0)],
    )
    groups = [("No clear change" if rows["p"].notna().any() else "Not tested", GREY, rows["change"].isna())]
    groups += [("Rises", RED, rows["change"] == RISES), ("Falls", BLUE, rows["change"] == FALLS)]
    _add_sites(drawn, "changes", rows, groups, site)
    return showing(titled(drawn, label(comparison)), comparison=comparison)


def _site_counts(result: Result, site: str | None) -> tuple[str, pd.DataFrame]:
    site = site or next(result.batches("changes", ["site"], rows=1))["site"][0].as_py()
    row = result.table("sites", where={"site": site})
    chosen(site, row["site"].tolist(), "site")
    return _hover(row)[0], result.table("libraries", ["library", "condition"]).assign(
        starts=row["scaled_starts"][0], site=site
    )


def _count_numbers(result: Result, *, site: Site = None) -> pd.DataFrame:
    return _site_counts(result, site)[1].rename(columns={"starts": "scaled_starts"})


@figure("One site in every library", numbers=_count_numbers)
def site_counts(result: Result, *, site: Site = None) -> go.Figure:
    """Each point is a library. A change is believable where the replicates of one condition all lie beyond those of
    the other."""
    name, libraries = _site_counts(result, site)
    condition, conditions = pd.factorize(libraries["condition"])
    drawn = canvas(
        x=name_axis("Condition", list(conditions), most=24, ticks=30),
        y={"title": "Read starts, scaled for depth", "rangemode": "tozero"},
        showlegend=False,
    )
    drawn.add_scatter(
        x=condition + 0.15 * spread(len(libraries)),
        y=libraries["starts"],
        mode="markers",
        marker={"color": BLUE, "size": 10, "opacity": 0.85},
        cliponaxis=False,
        hovertext=labels(libraries["library"]),
        hoverinfo="text+y",
        **link_rows("libraries", libraries.index),
    )
    return showing(titled(drawn, name), site=libraries["site"][0])


def _changed(result: Result, comparison: str | None, direction: str) -> tuple[str, pd.DataFrame]:
    comparison, rows = _rows_of(result, "changes", comparison)
    return comparison, rows[rows["change"] == direction]


def _base_counts(result: Result, sites: pd.DataFrame) -> IntArray:
    axis = axis_of(result)
    return count_bases(bases_around(result, axis, places_of(axis, sites), LOGO_OFFSETS))


def _logo(result: Result, comparison: str | None, direction: str) -> go.Figure:
    comparison, sites = _changed(result, comparison, direction)
    if sites.empty:
        return showing(message(f"No site {direction} in {comparison}."), comparison=comparison)
    drawn = draw_logo(_base_counts(result, sites), result.details["base_counts"])
    return showing(titled(drawn, f"Sites that {direction[:-1]}: {label(comparison)}"), comparison=comparison)


def _rising_numbers(result: Result, *, comparison: Comparison = None) -> pd.DataFrame:
    return logo_numbers(_base_counts(result, _changed(result, comparison, RISES)[1]))


def _falling_numbers(result: Result, *, comparison: Comparison = None) -> pd.DataFrame:
    return logo_numbers(_base_counts(result, _changed(result, comparison, FALLS)[1]))


@figure("Promoters that rise", when=has_genome, summary=True, numbers=_rising_numbers)
def rising_promoters(result: Result, *, comparison: Comparison = None) -> go.Figure:
    """The bases before the sites that rise. A box that the falling sites lack points to another sigma factor."""
    return _logo(result, comparison, RISES)


@figure("Promoters that fall", when=has_genome, summary=True, numbers=_falling_numbers)
def falling_promoters(result: Result, *, comparison: Comparison = None) -> go.Figure:
    """The bases before the sites that fall, against the genome's own composition."""
    return _logo(result, comparison, FALLS)


def _switch_numbers(result: Result, *, comparison: Comparison = None, site: Site = None) -> pd.DataFrame:
    return _rows_of(result, "switches", comparison)[1]


@figure("Genes that switch site", when=has_table("switches"), numbers=_switch_numbers)
def site_switches(result: Result, *, comparison: Comparison = None, site: Site = None) -> go.Figure:
    """Each point is a site of a gene that has several. On the diagonal it keeps its share of the gene's read starts,
    whether or not the gene as a whole changes."""
    comparison, rows = _rows_of(result, "switches", comparison)
    rows = rows.assign(x=rows["baseline_share"], y=rows["share"]).dropna(subset=["x", "y"])
    if rows.empty:
        return showing(message("No gene has two sites."), comparison=comparison)
    diagonal = {
        "type": "line",
        "x0": 0,
        "y0": 0,
        "x1": 1,
        "y1": 1,
        "line": {"color": GREY, "dash": "dot", "width": 1.5},
    }
    drawn = canvas(
        x={"title": "Share of the gene's starts in the baseline", "range": [-0.04, 1.04], "zeroline": False},
        y={"title": "Share in the other condition", "range": [-0.04, 1.04], "zeroline": False},
        legend=LEGEND_ABOVE | {"itemsizing": "constant"},
        showlegend=True,
        shapes=[diagonal],
    )
    groups = [("No clear switch", GREY, ~rows["switches"]), ("Switches", RED, rows["switches"])]
    _add_sites(drawn, "switches", rows, groups, site)
    return showing(titled(drawn, label(comparison)), comparison=comparison)


@figure("Likeness of the libraries", numbers=lambda result: result.table("libraries"))
def library_map(result: Result) -> go.Figure:
    """Libraries with like counts lie close together. Replicates should; one that lies among another condition's may be
    mislabelled."""
    libraries = result.table("libraries")
    drawn = canvas(
        x={"title": "First principal component", "zeroline": False},
        y={"title": "Second principal component", "zeroline": False, "scaleanchor": "x"},
        legend=LEGEND_ABOVE,
    )
    for number, (condition, own) in enumerate(libraries.groupby("condition", sort=False)):
        drawn.add_scatter(
            x=own["pc1"],
            y=own["pc2"],
            name=label(condition, 40),
            mode="markers",
            marker={"color": colour(number), "size": 10, "opacity": 0.85},
            hovertext=labels(own["library"]),
            hoverinfo="text",
            **link_rows("libraries", own.index),
        )
    return drawn


def _write_promoters(result: Result, path: Path, comparison: str | None, direction: str) -> None:
    axis, sites = axis_of(result), _changed(result, comparison, direction)[1]
    write_fasta(path, dict(zip(sites["site"], promoter_sequences(result, axis, places_of(axis, sites)), strict=True)))


@export("rising_promoters.fasta", "Promoters that rise", when=has_genome)
def rising_sequences(result: Result, path: Path, *, comparison: Comparison = None) -> None:
    """The 50 bases before each site that rises, and the site: ready for motif finders."""
    _write_promoters(result, path, comparison, RISES)


@export("falling_promoters.fasta", "Promoters that fall", when=has_genome)
def falling_sequences(result: Result, path: Path, *, comparison: Comparison = None) -> None:
    """The same for the sites that fall."""
    _write_promoters(result, path, comparison, FALLS)


FIGURES = [ma_plot, site_counts, rising_promoters, falling_promoters, site_switches, library_map]
EXPORTS = [rising_sequences, falling_sequences]
