"""Figures of a `haplotype-association` result."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from strandline.analyses.haplotypes.presenting import (
    PopulationControl,
    haplotype_title,
    population_rows,
    short_name,
    showing_population,
)
from strandline.contract.arrays import FloatArray
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_ROWS = 40
_PER = {"additive": "per copy", "dominant": "for carriers", "recessive": "for two copies"}


def _ratio_ticks(ratios: FloatArray) -> dict[str, Any]:
    """Plotly's own ticks on a log axis write 0.2 as 2, which on this axis reverses the effect."""
    powers = np.log10(ratios[np.isfinite(ratios) & (ratios > 0)])
    low, high = int(np.floor(powers.min())), int(np.ceil(powers.max()))
    steps = (1, 1.2, 1.5, 2, 3, 5, 7, 8.5) if np.ptp(powers) < 0.7 else (1, 2, 5) if high - low <= 4 else (1,)
    every = plot.stride(high - low, 7)
    ticks = [step * 10.0**power for power in range(low, high + 1) if power % every == 0 for step in steps]
    return {"tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


@figure("Effects of haplotypes")
def forest(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """Each haplotype's effect against the baseline, the commonest haplotype, with its 95% interval. Red ones have
    p < 0.05, which is not corrected for testing several haplotypes.
    """
    rows, controls = population_rows(result, "coefficients", population)
    baseline = rows.index[rows.kind == "baseline"]
    rows = rows.loc[[*baseline, *rows.index[rows.kind == "haplotype"][:_MOST_ROWS]]]
    notes = rows.status.map(lambda status: "" if status == "estimated" else f" ({status.partition(':')[0]})")
    names = [
        short_name(term, f"Haplotype {at}") + note
        for at, (term, note) in enumerate(zip(rows.term, notes, strict=True), 1)
    ]
    binary, trait = result.details["binary"], plot.label(result.details["trait"], 30)
    per = _PER[result.parameters["effect"]]
    values = rows[["estimate", "lower", "upper"]].copy()
    values.loc[baseline] = 0
    values = values.apply(np.exp) if binary else values
    drawn = plot.canvas(
        x={"title": f"Odds ratio of {trait} {per}", "type": "log", **_ratio_ticks(values.to_numpy())}
        if binary
        else {"title": f"Change in {trait} {per}", "zeroline": False},
        y=plot.name_axis(haplotype_title(result.details["loci"]), names, top_down=True, most=55),
        height=max(320, 110 + 26 * len(rows)),
        shapes=[plot.guide(x=int(binary))],
    )
    drawn.add_scatter(
        x=values.estimate,
        y=np.arange(len(rows)),
        mode="markers",
        marker={
            "color": np.select([rows.kind == "baseline", rows.p < 0.05], [plot.GREY, plot.RED], plot.BLUE),
            "size": 9,
            "symbol": "square",
        },
        error_x=plot.error_bars(values.estimate, values.lower, values.upper, thickness=2),
        hovertext=plot.labels(names),
        hovertemplate="%{hovertext}: %{x:.3g}<extra></extra>",
    )
    return showing_population(drawn, **controls)


@figure("Scores of haplotypes")
def haplotype_scores(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """Each haplotype against all the others; at most the 40 most extreme. Red bars have q < 0.05; the lines mark p =
    0.05.
    """
    rows, controls = population_rows(result, "scores", population)
    rows = rows.assign(name=[short_name(name, f"Haplotype {at}") for at, name in enumerate(rows.haplotype, 1)])
    rows = rows.loc[rows.score.dropna().abs().nlargest(_MOST_ROWS).index].sort_values("score", ascending=False)
    if rows.empty:
        return plot.showing(plot.message("No haplotype could be scored."), **controls)
    higher = "cases" if result.details["binary"] else f"higher {plot.label(result.details['trait'], 24)}"
    side = plot.name_axis(haplotype_title(result.details["loci"]), list(rows.name), top_down=True)
    drawn = plot.canvas(x=f"Score (above 0: goes with {higher})", y=side, height=max(280, 110 + 22 * len(rows)))
    drawn.add_bar(
        x=rows.score,
        y=np.arange(len(rows)),
        orientation="h",
        marker_color=np.where(rows.q < 0.05, plot.RED, plot.BLUE),
        hovertext=plot.labels(f"{name}: p = {p:.3g}" for name, p in zip(rows.name, rows.p, strict=True)),
        hovertemplate="%{hovertext}<extra></extra>",
        textposition="none",
    )
    drawn.update_layout(shapes=[plot.guide(x=x) for x in (-1.96, 1.96)])
    return showing_population(drawn, **controls)


@figure("Sliding windows", when=lambda result: "windows" in result.tables, wide=True)
def sliding_windows(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """The global test of each run of neighbouring loci, drawn over its span. Red windows have q < 0.05; the line
    marks p = 0.05.
    """
    rows, controls = population_rows(result, "windows", population)
    width = result.parameters["window"]
    half = (width - 1) / 2
    loci = result.details["loci"]
    drawn = plot.canvas(
        x=plot.name_axis("Locus", loci, most=20, ticks=25),
        y=plot.P_AXIS,
        height=340,
        shapes=[plot.guide(y=-np.log10(0.05))],
    )
    drawn.add_scatter(
        x=np.arange(len(rows)) + half,
        y=plot.minus_log10(rows.p),
        mode="markers",
        marker={"color": np.where(rows.q < 0.05, plot.RED, plot.BLUE), "size": 9 if len(rows) < 100 else 5},
        error_x={"type": "constant", "value": half, "color": plot.GREY, "width": 0, "thickness": 1.5},
        hovertext=plot.labels(f"{row.first_locus} to {row.last_locus}: p = {row.p:.3g}" for row in rows.itertuples()),
        hovertemplate="%{hovertext}<extra></extra>",
    )
    return showing_population(drawn, **controls)


FIGURES = [forest, haplotype_scores, sliding_windows]
