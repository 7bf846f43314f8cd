"""Figures of the `age-reference` analysis."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow.compute as pc

from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.presenting import age_title, diagonal, dodged
from strandline.contract.errors import InputError, clipped
from strandline.contract.parameters import pick
from strandline.results.plotting import (
    BLUE,
    DECORATION,
    FAINT,
    GREEN,
    LEGEND_ABOVE,
    ORANGE,
    add_key,
    canvas,
    chosen,
    error_bars,
    label,
    labels,
    link_rows,
    showing,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

Site = Annotated[
    str | None, pick("By default, the site most correlated with age.", table="reference", column="ChrPos", title="Site")
]
Depth = Annotated[str | None, pick("How deeply the samples were read.", table="accuracy", column="depth")]

_SHOWN_SITES = 1000


def _draws(result: Result, *, depth: Depth = None) -> pd.DataFrame:
    """Indexed by their rows in the table. A result of method version 1 has cells of one depth only."""
    draws = result.table("validation")
    return draws[draws.depth == chosen(depth, draws.depth.unique().tolist(), "depth")] if "depth" in draws else draws


@figure("Validation", when=lambda result: "validation" in result.tables, numbers=_draws)
def validation(result: Result, *, depth: Depth = None) -> go.Figure:
    """Each sample, dated by a reference that was fitted without its animal, with its 95% interval. Samples of one age
    are fanned out sideways. A fit flatter than the diagonal means that the reference pulls ages towards the middle.
    """
    draws = _draws(result, depth=depth)
    drawn = canvas(x=age_title(result, "Age of the sample"), y=age_title(result, "Estimated age"), legend=LEGEND_ABOVE)
    diagonal(drawn, draws.known_age.to_numpy(), "Equal ages")
    drawn.add_scatter(
        x=dodged(draws.known_age),
        y=draws.age.to_numpy(),
        error_y=error_bars(draws.age, draws.lower, draws.upper, FAINT),
        mode="markers",
        marker={"color": BLUE, "size": 6, "opacity": 0.8},
        name="Held out",
        hovertext=labels(draws["sample"]),
        hovertemplate="%{hovertext}<br>Estimated %{y:.1f}<extra></extra>",
        **link_rows("validation", draws.index),
    )
    if np.ptp(ends := np.array([draws.known_age.min(), draws.known_age.max()])):
        slope, start = np.polyfit(draws.known_age, draws.age, 1)
        name = f"Fit, slope {slope:.2f}"
        drawn.add_scatter(x=ends, y=start + slope * ends, mode="lines", line_color=ORANGE, name=name, **DECORATION)
    if "depth" not in draws:
        return drawn
    return showing(titled(drawn, f"Held-out samples, {draws.depth.iloc[0]}"), depth=draws.depth.iloc[0])


@figure("Correlations with age", summary=True)
def correlations(result: Result) -> go.Figure:
    """Most CpGs do not follow age. Those in the two tails carry what is known about it."""
    counts, edges = np.histogram(
        result.arrow("reference", ["PearsonR"])["PearsonR"].to_numpy().clip(-1, 1), 50, (-1, 1)
    )
    middles = ((edges[1:] + edges[:-1]) / 2).round(3)
    drawn = canvas(
        x={"title": "Correlation with age (r)", "range": [-1, 1]}, y="Sites", legend=LEGEND_ABOVE, barmode="overlay"
    )
    for side, name, colour in ((middles < 0, "Lose methylation", BLUE), (middles > 0, "Gain methylation", ORANGE)):
        hover = "r near %{x}: %{y:,} sites<extra></extra>"
        drawn.add_bar(x=middles[side], y=counts[side], width=0.036, name=name, marker_color=colour, hovertemplate=hover)
    return drawn


@figure("The sites that follow age best")
def best_sites(result: Result) -> go.Figure:
    """Up to 1,000 sites with the largest |r|. Steep lines tell most about a cell's age. Click one to see its line."""
    numbers = result.table("reference", ["PearsonR", "Coef"])
    best = numbers.loc[numbers.PearsonR.abs().nlargest(_SHOWN_SITES).index]
    names = result.arrow("reference", ["ChrPos"])["ChrPos"].take(best.index.to_numpy())
    unit = (result.details["reference"]["unit"] or "unit of age").removesuffix("s")
    drawn = canvas(
        x={"title": f"Change in methylation per {unit}", "tickformat": ".2~%"}, y="Correlation with age (|r|)"
    )
    drawn.add_scatter(
        x=best.Coef.to_numpy(),
        y=best.PearsonR.abs().to_numpy(),
        mode="markers",
        marker={"color": np.where(best.Coef > 0, ORANGE, BLUE), "size": 6, "opacity": 0.7},
        hovertext=labels(map(_place, names.to_pylist())),
        hovertemplate="%{hovertext}<br>|r| %{y:.3f}<extra></extra>",
        showlegend=False,
        **link_rows("reference", best.index),
    )
    if len(best) < len(numbers):
        titled(drawn, f"The best {len(best):,} of {len(numbers):,} sites")
    return add_key(drawn, {"Lose methylation": BLUE, "Gain methylation": ORANGE}, symbol="circle")


# The control is named after scAge's column, so that choosing a row of the table sets it.
@figure("One site's line")
def site_line(result: Result, *, ChrPos: Site = None) -> go.Figure:  # noqa: N803
    """Methylation of the bulk samples at one site, with the plain line through them and the shrunken fit that the
    weighted estimator uses. An imported table has the line only.
    """
    row, site = _site(result, ChrPos)
    about = result.details["reference"]
    y = {"title": "Methylation", "range": [-0.03, 1.03], "tickformat": ".0%"}
    drawn = canvas(x=age_title(result, "Age"), y=y, legend=LEGEND_ABOVE, showlegend=True)
    if "levels" in result.tables:
        samples = result.table("samples")
        drawn.add_scatter(
            x=samples.known_age.to_numpy(),
            y=result.arrow("levels", where={"row": row})["levels"][0].values.to_numpy(),
            mode="markers",
            marker={"color": BLUE, "size": 8, "opacity": 0.8},
            name="Samples",
            hovertext=labels(samples["sample"]),
            hovertemplate="%{hovertext}<br>%{y:.1%}<extra></extra>",
            **link_rows("samples", samples.index),
        )
    ends = np.array(about["training_ages"] or about["search_range"])
    name = f"Line, r = {site.PearsonR:.2f}"
    drawn.add_scatter(x=ends, y=site.Coef * ends + site.Intercept, mode="lines", line_color=ORANGE, name=name)
    if "Level" in site:
        scale, ages = AgeScale(about["age_scale"], (ends[0], ends[1])), np.linspace(ends[0], ends[1], 40)
        fitted = site.Level + site.ShrunkenSlope * (scale.time(ages) - scale.middle)
        drawn.add_scatter(x=ages, y=fitted, mode="lines", line={"color": GREEN, "dash": "dash"}, name="Shrunken fit")
    return showing(titled(drawn, label(_place(site.ChrPos), 60)), ChrPos=site.ChrPos)


def _place(site: str) -> str:
    """scAge's ``chr1_3037802`` as a genome browser takes it."""
    return ":".join(site.rsplit("_", 1))


def _site(result: Result, name: str | None) -> tuple[int, pd.Series]:
    wanted = ("ChrPos", "PearsonR", "Coef", "Intercept", "Level", "ShrunkenSlope")
    sites = result.arrow("reference", [name for name in wanted if name in result.tables["reference"].column_names])
    row = int(
        np.abs(sites["PearsonR"].to_numpy()).argmax() if name is None else pc.index(sites["ChrPos"], name).as_py()
    )
    if row < 0:
        raise InputError(f"This reference has no site {clipped(name or '')!r}.", code="unknown-choice", field="ChrPos")
    return row, pd.Series(sites.slice(row, 1).to_pylist()[0])


FIGURES = [validation, correlations, best_sites, site_line]
