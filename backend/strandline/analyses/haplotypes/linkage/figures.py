"""Figures of a `haplotype-linkage` result."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.haplotypes.presenting import (
    FINDINGS,
    PopulationControl,
    population_rows,
    short_allele,
    showing_population,
)
from strandline.contract.parameters import option, pick
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

Measure = Literal["D'", "Wn", "r2", "ALD"]
AlleleMeasure = Annotated[
    Literal["correlation", "D'"], option("The correlation of carrying the two alleles, or their D′.", title="Measure")
]

MOST_CELLS = 200
"""Per side of the triangle. More loci than this are shown as blocks."""
MOST_ALLELES = 30
_TITLES = {"D'": "D′", "Wn": "Wn", "r2": "r²", "ALD": "ALD"}
_COLUMNS = {"D'": ["d_prime"], "Wn": ["wn"], "r2": ["r2"], "ALD": ["ald_b_given_a", "ald_a_given_b"]}
_MOST_LETTERED = 12


def _has_pairs(result: Result) -> bool:
    return result.tables["allele_linkage"].rows > 0


def _triangle_rows(
    result: Result, *, population: str | None, measure: Measure, start: str | None, span: int | None
) -> pd.DataFrame:
    """The shown pairs, with each locus's place among the shown loci."""
    loci = result.details["loci"]
    shown = pd.Index(loci[loci.index(plot.chosen(start, loci, "start")) :][:span])
    rows, _ = population_rows(result, "linkage", population, ["locus_a", "locus_b", *_COLUMNS[measure]])
    rows = rows.assign(a=shown.get_indexer(pd.Index(rows.locus_a)), b=shown.get_indexer(pd.Index(rows.locus_b)))
    return rows[(rows.a >= 0) & (rows.b >= 0)]


def _triangle_numbers(result: Result, **controls: Any) -> pd.DataFrame:
    return _triangle_rows(result, **controls).drop(columns=["a", "b"])


@figure("Linkage between loci", when=_has_pairs, numbers=_triangle_numbers)
def linkage_triangle(
    result: Result,
    *,
    population: PopulationControl = None,
    measure: Annotated[Measure, option("D′, Wn, r² (SNPs only), or asymmetric LD of the row given the column.")] = "D'",
    start: Annotated[
        str | None, pick("The first locus shown.", table="hardy_weinberg", column="locus", title="First locus")
    ] = None,
    span: Annotated[int | None, option("How many loci to show. Default: all.", title="Loci shown", ge=2)] = None,
) -> go.Figure:
    """Disequilibrium between each two loci; click a cell to see their alleles. Over 200 loci, a cell is the mean of a
    block of pairs; click it for the strongest of them.
    """
    rows = _triangle_rows(result, population=population, measure=measure, start=start, span=span)
    if rows.empty:
        return plot.message("No locus follows this one. Start earlier.")
    loci = result.details["loci"][result.details["loci"].index(rows.locus_a.iloc[0]) :][: rows.b.max() + 1]
    block = plot.stride(len(loci), MOST_CELLS)
    cells = pd.DataFrame({"y": rows.b // block, "x": rows.a // block, "value": rows[_COLUMNS[measure][0]]})
    if measure == "ALD":
        cells = pd.concat([cells, cells.assign(y=cells.x, x=cells.y, value=rows.ald_a_given_b)])
    cells = cells.dropna().reset_index(names="row")
    if cells.empty:
        return plot.message(f"{_TITLES[measure]} is undefined for these loci. Choose another measure.")
    grouped = cells.groupby(["y", "x"]).value
    means, names = grouped.mean(), loci[::block]
    z, linked = np.full((len(names), len(names)), np.nan, np.float32), np.full((len(names), len(names)), -1, np.int32)
    at = tuple(means.index.to_frame().to_numpy().T)
    z[at], linked[at] = means, cells.row[grouped.idxmax()]

    hover, plain = np.full(z.shape, "", dtype=object), np.array(plot.labels(names, 30), dtype=object)
    hover[at] = plain[at[1]] + " and " + plain[at[0]]
    title = "Locus" if block == 1 else f"Blocks of {block} loci"
    drawn = plot.canvas(
        x=plot.name_axis(title, names, most=20, ticks=20),
        y=plot.name_axis(title, names, most=20, ticks=20, top_down=True),
        height=520,
    )
    drawn.add_heatmap(
        z=z,
        zmin=0,
        zmax=1,
        colorscale=plot.SEQUENTIAL,
        colorbar_title=_TITLES[measure],
        xgap=int(len(names) <= 50),
        ygap=int(len(names) <= 50),
        hoverongaps=False,
        hovertext=hover,
        hovertemplate=f"%{{hovertext}}<br>{_TITLES[measure]} %{{z:.3f}}<extra></extra>",
        **plot.link_rows("linkage", linked),
    )
    if len(names) <= _MOST_LETTERED:
        drawn.update_layout(annotations=plot.cell_numbers(z.astype(float), ".2f", (0, 1)))
    # The first locus has no row of its own, and the last no column.
    drawn.update_layout(xaxis_range=[-0.5, cells.x.max() + 0.5], yaxis_range=[cells.y.max() + 0.5, cells.y.min() - 0.5])
    return showing_population(drawn, start=loci[0], span=len(loci), **_population(result, population))


def _population(result: Result, population: str | None) -> dict[str, str]:
    names = result.details["populations"]
    return {"population": plot.chosen(population, names, "population")} if names else {}


def _allele_rows(
    result: Result, *, population: str | None, locus_a: str | None, locus_b: str | None, **_: str
) -> pd.DataFrame:
    loci = result.details["loci"]
    where: dict[str, Any] = _population(result, population)
    if locus_a is None and locus_b is None:
        first = next(result.batches("allele_linkage", ["locus_a", "locus_b"], rows=1)).to_pylist()[0]
        return result.table("allele_linkage", where=where | first)
    a = loci.index(plot.chosen(locus_a, loci, "locus_a"))
    b = loci.index(plot.chosen(locus_b, loci, "locus_b")) if locus_b else min(a + 1, len(loci) - 1)
    return result.table("allele_linkage", where=where | {"locus_a": loci[min(a, b)], "locus_b": loci[max(a, b)]})


def _allele_links(result: Result, rows: pd.DataFrame, down: Any, across: Any) -> dict[str, Any]:
    """A table of so many pairs that it is not listed is not searched for their rows either."""
    if result.tables["allele_linkage"].detail:
        return {}
    keys = [name for name in ("population", "locus_a", "locus_b") if name in rows]
    numbers = np.flatnonzero((result.table("allele_linkage", keys) == rows[keys].iloc[0]).all(axis=1))
    grid = rows.assign(row=numbers).pivot(index="allele_a", columns="allele_b", values="row").loc[down, across]
    return plot.link_rows("allele_linkage", grid.fillna(-1))


@figure("Linkage between alleles", when=_has_pairs, numbers=_allele_rows)
def allele_pairs(
    result: Result,
    *,
    population: PopulationControl = None,
    locus_a: Annotated[str | None, pick("One locus.", table="linkage", column="locus_a", title="Locus A")] = None,
    locus_b: Annotated[str | None, pick("The other locus.", table="linkage", column="locus_b", title="Locus B")] = None,
    allele_measure: AlleleMeasure = "correlation",
) -> go.Figure:
    """The alleles of two loci, commonest first: above 0 they travel together, and below it apart. By D′, a rare allele
    reaches −1 or 1 through chance alone.
    """
    rows = _allele_rows(result, population=population, locus_a=locus_a, locus_b=locus_b)
    if rows.empty:
        return plot.message("Linkage is undefined here. Choose two different loci that each have two alleles or more.")
    down, across = (
        rows.groupby(side).frequency.sum().nlargest(MOST_ALLELES).index for side in ("allele_a", "allele_b")
    )
    title, values = ("D′", rows.d_prime) if allele_measure == "D'" else ("r", np.sign(rows.d) * np.sqrt(rows.r2))
    z = rows.assign(z=values).pivot(index="allele_a", columns="allele_b", values="z").loc[down, across].to_numpy()
    locus_a, locus_b = str(rows.locus_a.iloc[0]), str(rows.locus_b.iloc[0])
    drawn = plot.canvas(
        x=plot.name_axis(f"Allele of {plot.label(locus_b, 40)}", list(map(short_allele, across)), most=14),
        y=plot.name_axis(f"Allele of {plot.label(locus_a, 40)}", list(map(short_allele, down)), most=14, top_down=True),
        height=520,
    )
    drawn.add_heatmap(
        z=z,
        zmin=-1,
        zmax=1,
        colorscale=plot.CORRELATIONS,
        colorbar_title=title,
        xgap=1,
        ygap=1,
        hovertext=[[plot.label(f"{a}~{b}") for b in across] for a in down],
        hovertemplate=f"%{{hovertext}}<br>{title} = %{{z:.3f}}<extra></extra>",
        **_allele_links(result, rows, down, across),
    )
    if max(z.shape) <= _MOST_LETTERED:
        drawn.update_layout(annotations=plot.cell_numbers(z, ".2f"))
    return showing_population(drawn, locus_a=locus_a, locus_b=locus_b, **_population(result, population))


@figure("Hardy-Weinberg tests", wide=True)
def hardy_weinberg_tests(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """Each locus's departure from Hardy-Weinberg proportions. The line marks p = 0.05."""
    rows, controls = population_rows(result, "hardy_weinberg", population)
    if rows.p.isna().all():
        return plot.showing(plot.message("No locus can be tested. The table gives the reasons."), **controls)
    loci = plot.name_axis("Locus", list(rows.locus), most=20, ticks=25)
    drawn = plot.canvas(x=loci, y=plot.P_AXIS, height=320, shapes=[plot.guide(y=-np.log10(0.05))])
    drawn.add_scatter(
        x=np.arange(len(rows)),
        y=plot.minus_log10(rows.p),
        mode="markers",
        marker={"color": np.where(rows.q < 0.05, plot.RED, plot.BLUE), "size": 9 if len(rows) < 100 else 5},
        cliponaxis=False,
        hovertext=plot.labels(f"{locus}: p = {p:.3g}" for locus, p in zip(rows.locus, rows.p, strict=True)),
        hovertemplate="%{hovertext}<extra></extra>",
        showlegend=False,
        **plot.link_rows("hardy_weinberg", rows.index),
    )
    return showing_population(plot.add_key(drawn, FINDINGS, symbol="circle"), **controls)


FIGURES = [linkage_triangle, allele_pairs, hardy_weinberg_tests]
