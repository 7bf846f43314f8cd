"""Figures of a `haplotype-populations` result."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.haplotypes.populations.tree import cautioned, has_map, population_tree
from strandline.analyses.haplotypes.presenting import FINDINGS, short_allele
from strandline.contract.arrays import FloatArray, IntArray, TextArray
from strandline.contract.parameters import pick
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

LocusControl = Annotated[str | None, pick("The locus to show.", table="loci", column="locus")]

MOST_ALLELES = 25
_FEW_POPULATIONS = 20


def _frequency_rows(result: Result, *, locus: str | None) -> pd.DataFrame:
    rows = result.table("allele_frequencies")
    return rows[rows.locus == plot.chosen(locus, result.details["loci"], "locus")]


def _heat_map(drawn: go.Figure, table: str, rows: IntArray, z: FloatArray, words: TextArray, title: str) -> None:
    drawn.add_heatmap(
        z=z,
        zmin=0,
        colorscale=plot.SEQUENTIAL,
        colorbar_title=title,
        xgap=1,
        ygap=1,
        hoverongaps=False,
        hovertext=[plot.labels(row) for row in words],
        hovertemplate="%{hovertext}<extra></extra>",
        **plot.link_rows(table, rows),
    )


@figure("Allele frequencies", numbers=_frequency_rows)
def allele_grid(result: Result, *, locus: LocusControl = None) -> go.Figure:
    """The commonest alleles of one locus in each population. A population that was not typed there is left empty."""
    rows, names = _frequency_rows(result, locus=locus), result.details["populations"]
    locus, common = str(rows.locus.iloc[0]), rows.groupby("allele", sort=False).frequency.sum()
    typed = np.isin(names, rows.population)
    alleles = common.nlargest(MOST_ALLELES).index
    rows = rows[rows.allele.isin(alleles)]
    at, shape = (
        (alleles.get_indexer(pd.Index(rows.allele)), pd.Index(names).get_indexer(pd.Index(rows.population))),
        (len(alleles), len(names)),
    )
    z, linked, words = np.full(shape, np.nan), np.full(shape, -1), np.full(shape, "", object)
    z[:, typed], words[:, typed] = 0, "Not seen"
    z[at], linked[at] = rows.frequency, rows.index
    words[at] = [f"{row.allele} in {row.population}: {row.frequency:.1%}" for row in rows.itertuples()]
    drawn = plot.canvas(
        x=plot.name_axis("Population", names, most=20, ticks=30),
        y=plot.name_axis("Allele", list(map(short_allele, alleles)), top_down=True, most=20),
        height=200 + 16 * len(alleles),
    )
    _heat_map(drawn, "allele_frequencies", linked, z, words, "Frequency")
    cut = f": the {len(alleles)} commonest of {len(common):,} alleles" if len(common) > len(alleles) else ""
    return plot.showing(plot.titled(drawn, plot.label(locus, 40) + cut), locus=locus)


@figure(
    "Fst between populations", when=lambda result: "fst" in result.tables, numbers=lambda result: result.table("fst")
)
def fst_matrix(result: Result) -> go.Figure:
    """Fst between each two populations, over all loci. A cross marks two that differ no more than by chance."""
    rows, names = result.table("fst"), pd.Index(result.details["populations"])
    at = names.get_indexer(pd.Index(rows.population_b)) - 1, names.get_indexer(pd.Index(rows.population_a))
    shape = (len(names) - 1,) * 2
    z, linked, words = np.full(shape, np.nan), np.full(shape, -1), np.full(shape, "", object)
    z[at], linked[at] = rows.theta, rows.index
    words[at] = [
        f"{row.population_a} and {row.population_b}: Fst {row.theta:.4f}, q = {row.q:.2g}" for row in rows.itertuples()
    ]
    drawn = plot.canvas(
        x=plot.name_axis("Population", list(names[:-1]), most=20, ticks=30),
        y=plot.name_axis("Population", list(names[1:]), top_down=True, most=20),
        height=460,
        showlegend=True,
        legend=plot.LEGEND_ABOVE,
    )
    _heat_map(drawn, "fst", linked, z, words, "Fst")
    drawn.update_traces(zmax=max(0.01, rows.theta.max()))
    alike = (rows.q >= 0.05).to_numpy()
    marker = {"symbol": "x", "color": "#BBBBBB", "size": 9 if len(names) <= _FEW_POPULATIONS else 4}
    return drawn.add_scatter(
        x=at[1][alike], y=at[0][alike], mode="markers", name="q ≥ 0.05", marker=marker, **plot.DECORATION
    )


@figure("Map of populations", when=has_map, numbers=lambda result: result.table("populations"))
def population_map(result: Result) -> go.Figure:
    """Principal coordinates of Fst: populations that are alike lie close together."""
    rows, (first, second) = result.table("populations"), result.details["axis_shares"]
    drawn = plot.canvas(
        x={"title": f"Coordinate 1 ({first:.0%} of the variance)"},
        y={"title": f"Coordinate 2 ({second:.0%})", "scaleanchor": "x"},
        annotations=[
            {"x": row.axis_1, "y": row.axis_2, "text": plot.label(row.population, 20), "showarrow": False, "yshift": 12}
            | plot.OPTIONAL
            for row in rows[:60].itertuples()
        ],
    )
    # Names of points that lie close together give way, so a few populations also get a colour each.
    apart = len(rows) <= len(plot.PALETTE)
    for at, (_, own) in enumerate(rows.groupby(rows.index * apart)):
        drawn.add_scatter(
            name=plot.label(own.population.iloc[0], 20),
            showlegend=apart,
            x=own.axis_1,
            y=own.axis_2,
            mode="markers",
            marker={"color": plot.colour(at), "size": 9},
            hovertext=plot.labels(own.population),
            hovertemplate="%{hovertext}<extra></extra>",
            **plot.link_rows("populations", own.index),
        )
    return cautioned(drawn, result)


@figure(
    "Evenness of alleles",
    when=lambda result: "too_even" in result.summary,
    numbers=lambda result: result.table("neutrality"),
)
def evenness(result: Result) -> go.Figure:
    """Each point is one locus in one population. Below the line, its alleles are more even than neutral drift would
    leave them, as under balancing selection or after a bottleneck.
    """
    rows = result.table("neutrality").dropna(subset="p")
    place, loci = pd.factorize(rows.locus)
    rows = rows.assign(
        x=place + 0.25 * plot.spread(len(result.details["populations"]))[rows.groupby("locus").cumcount()]
    )
    drawn = plot.canvas(
        x=plot.name_axis("Locus", list(loci), most=20, ticks=25),
        y={"title": "Homozygosity less expected (SD)", "zeroline": False},
        shapes=[plot.guide(y=0)],
        showlegend=True,
        legend=plot.LEGEND_ABOVE,
    )
    for (name, colour), own in zip(FINDINGS.items(), (rows[rows.q < 0.05], rows[rows.q >= 0.05]), strict=True):
        drawn.add_scatter(
            name=name,
            x=own.x,
            y=own.deviate,
            mode="markers",
            marker={"color": colour, "size": 8},
            hovertext=plot.labels(f"{row.locus} in {row.population}: p = {row.p:.2g}" for row in own.itertuples()),
            hovertemplate="%{hovertext}<extra></extra>",
            **plot.link_rows("neutrality", own.index),
        )
    return drawn


FIGURES = [population_map, population_tree, fst_matrix, allele_grid, evenness]
