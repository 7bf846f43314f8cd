"""Figures of the `age-reference` analysis."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow.compute as pc

from strandline.analyses.age.cells.stored import age_title
from strandline.analyses.age.drawing import diagonal, dodged
from strandline.contract.errors import InputError, clipped
from strandline.contract.parameters import pick
from strandline.results.plotting import (
    BLUE,
    FAINT,
    LEGEND_ABOVE,
    ORANGE,
    canvas,
    error_bars,
    label,
    labels,
    link_rows,
    showing,
)
from strandline.results.result import Result
from strandline.results.views import figure

Site = Annotated[
    str | None, pick("By default, the site most correlated with age.", table="reference", column="ChrPos", title="Site")
]

_SHOWN_SITES = 1000


@figure(
    "Validation", when=lambda result: "validation" in result.tables, numbers=lambda result: result.table("validation")
)
def validation(result: Result) -> go.Figure:
    """Cells simulated from held-out samples, with their 95% intervals, fanned out sideways where there is room. A fit
    flatter than the diagonal means that the reference pulls ages towards the middle.
    """
    draws = result.table("validation")
    drawn = canvas(x=age_title(result, "Age of the sample"), y=age_title(result, "Estimated age"), legend=LEGEND_ABOVE)
    diagonal(drawn, draws.known_age.to_numpy(), "Equal ages")
    drawn.add_scatter(
        x=dodged(draws.known_age),
        y=draws.age.to_numpy(),
        error_y=error_bars(draws.age, draws.lower, draws.upper, FAINT),
        mode="markers",
        marker={"color": BLUE, "size": 6, "opacity": 0.8},
        name="Simulated cells",
        hovertext=labels(draws["sample"]),
        hovertemplate="%{hovertext}<br>Estimated %{y:.1f}<extra></extra>",
        **link_rows("validation", draws.index),
    )
    if isinstance(slope := result.summary["validation_slope"], float):
        ends = np.array([draws.known_age.min(), draws.known_age.max()])
        fitted = draws.age.mean() + slope * (ends - draws.known_age.mean())
        drawn.add_scatter(
            x=ends, y=fitted, mode="lines", line_color=ORANGE, name=f"Fit, slope {slope:.2f}", hoverinfo="skip"
        )
    return drawn


@figure("Correlations with age")
def correlations(result: Result) -> go.Figure:
    """Most CpGs do not follow age. A cell is dated from the two tails."""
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
    return drawn.add_scatter(
        x=best.Coef.to_numpy(),
        y=best.PearsonR.abs().to_numpy(),
        mode="markers",
        marker={"color": np.where(best.Coef > 0, ORANGE, BLUE), "size": 6, "opacity": 0.7},
        hovertext=labels(map(_place, names.to_pylist())),
        hovertemplate="%{hovertext}<br>|r| %{y:.3f}<extra></extra>",
        **link_rows("reference", best.index),
    )


# The control is named after scAge's column, so that choosing a row of the table sets it.
@figure("One site's line")
def site_line(result: Result, *, ChrPos: Site = None) -> go.Figure:  # noqa: N803
    """Methylation of the bulk samples at one site, and the line through them. An imported table has the line only."""
    row, site = _site(result, ChrPos)
    about = result.details["reference"]
    y = {"title": f"Methylation at {label(_place(site.ChrPos), 40)}", "range": [-0.03, 1.03], "tickformat": ".0%"}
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
        )
    ends = np.array(about["training_ages"] or about["search_range"])
    name = f"Line, r = {site.PearsonR:.2f}"
    drawn.add_scatter(x=ends, y=site.Coef * ends + site.Intercept, mode="lines", line_color=ORANGE, name=name)
    return showing(drawn, ChrPos=site.ChrPos)


def _place(site: str) -> str:
    """scAge's ``chr1_3037802`` as a genome browser takes it."""
    return ":".join(site.rsplit("_", 1))


def _site(result: Result, name: str | None) -> tuple[int, pd.Series]:
    sites = result.arrow("reference", ["ChrPos", "PearsonR", "Coef", "Intercept"])
    row = int(
        np.abs(sites["PearsonR"].to_numpy()).argmax() if name is None else pc.index(sites["ChrPos"], name).as_py()
    )
    if row < 0:
        raise InputError(f"This reference has no site {clipped(name or '')!r}.", code="unknown-choice", field="ChrPos")
    return row, pd.Series(sites.slice(row, 1).to_pylist()[0])


FIGURES = [validation, correlations, best_sites, site_line]
