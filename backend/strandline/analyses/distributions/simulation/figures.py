"""Figures of the simulations."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.distributions.model.labels import FAMILIES, MODALITIES, UNDETERMINED
from strandline.analyses.distributions.model.published_sets import MAYBE_BIMODALS, PERFECT_MODALITIES
from strandline.analyses.distributions.survey.drawing import COLOURS, TALL, distinct_points, triangle, with_shares
from strandline.contract.parameters import pick
from strandline.results.plotting import (
    LEGEND_ABOVE,
    SEQUENTIAL,
    canvas,
    chosen,
    colour,
    guide,
    heading,
    link_values,
    name_axis,
    showing,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

METHODS = {
    "bayes": "Bayes factors",
    "anchor-1.1.1": "anchor 1.1.1",
    "binning": "Binning",
    "marvel": "MARVEL",
    "dip": "Dip test",
    "bimodality-index": "Bimodality index",
}
_NOISE = "Cells replaced by noise (%)"
_MOST_POINTS = 12_000

Method = Annotated[str | None, pick("The way of calling modalities.", table="recovery", column="method")]


def _perfect(result: Result) -> pd.DataFrame:
    return result.table("recovery", where={"dataset": PERFECT_MODALITIES.name})


@figure("Recovery against noise", wide=True, summary=True, numbers=_perfect)
def recovery_by_noise(result: Result) -> go.Figure:
    """Perfect Modalities are simulated events of one pure shape, with more and more cells given a random Psi. The
    lines show how many keep their true label. The dip test and the bimodality index only say bimodal or not, which is
    an easier task.
    """
    recovery = _perfect(result)
    share = {"title": "Events with the right label", "tickformat": ".0%", "range": [-0.03, 1.03], "zeroline": False}
    drawn = canvas(x=_NOISE, y=share, legend=LEGEND_ABOVE | {"y": 1.12})
    for at, truth in enumerate(FAMILIES):
        axis = str(at + 1) if at else ""
        domain = [at * 0.255, at * 0.255 + 0.235]
        drawn.layout[f"xaxis{axis}"] = {"title": "Noise (%)", "domain": domain, "range": [-3, 103], "zeroline": False}
        drawn.add_annotation(heading(f"Truly {truth}", x=sum(domain) / 2, xanchor="center"))
        for number, (method, name) in enumerate(METHODS.items()):
            rows = recovery[(recovery["truth"] == truth) & (recovery["method"] == method)]
            drawn.add_scatter(
                x=rows["noise"],
                y=rows["recovery"],
                xaxis=f"x{axis}",
                mode="lines",
                name=name,
                legendgroup=method,
                showlegend=at == 0,
                line={"color": colour(number), "width": 2 if number else 3.5},
                hovertemplate="%{y:.0%} at %{x}% noise",
            )
    return drawn


@figure("Bimodal calls by the ratio of ones to zeros", summary=True)
def recovery_by_ratio(result: Result, *, method: Method = None) -> go.Figure:
    """Maybe Bimodals are simulated events whose cells are at Psi 0 or 1, in every ratio. The colour is the share
    labelled bimodal, and the dotted lines are at 10:90 and 90:10.
    """
    method = chosen(method, list(METHODS), "method")
    grid = result.table("ratios", where={"method": method}).pivot(
        index="noise", columns="ones", values="called_bimodal"
    )
    drawn = canvas(
        x="Cells at Psi 1 before noise (%)",
        y=_NOISE,
        shapes=[guide(x=ones) for ones in (10, 90)],
        height=TALL,
    )
    drawn.add_heatmap(
        x=grid.columns,
        y=grid.index,
        z=grid.to_numpy(),
        zmin=0,
        zmax=1,
        colorscale=SEQUENTIAL,
        colorbar={"title": "Bimodal", "tickformat": ".0%"},
        hovertemplate="%{z:.0%} bimodal at %{x}% ones and %{y}% noise<extra></extra>",
    )
    return showing(titled(drawn, METHODS[method]), method=method)


@figure("Labels over all noise")
def label_counts(
    result: Result,
    *,
    dataset: Annotated[str | None, pick("The data set.", table="counts", column="dataset", title="Data set")] = None,
) -> go.Figure:
    """How each method labels all simulated events of a data set."""
    dataset = chosen(dataset, [PERFECT_MODALITIES.name, MAYBE_BIMODALS.name], "dataset")
    counts = result.table("counts", where={"dataset": dataset})
    drawn = canvas(
        x=f"Simulated events of {dataset}",
        y=name_axis("Method", [METHODS[method] for method in counts["method"]], top_down=True),
        barmode="stack",
        legend=LEGEND_ABOVE,
        height=TALL,
    )
    for modality in MODALITIES[:UNDETERMINED]:
        bars = {"x": counts[modality], "y": np.arange(len(counts)), "orientation": "h", "hovertemplate": "%{x:,}"}
        drawn.add_bar(name=modality, marker_color=COLOURS[modality], **bars, **link_values("method", counts["method"]))
    return showing(drawn, dataset=dataset)


def _distances(result: Result) -> pd.DataFrame:
    return result.table("distances")


def _by_noise(rows: pd.DataFrame, x: str, y: str) -> go.Scattergl:
    """In a shuffled order, so that no level of noise hides the others."""
    rows = rows.sort_values("partner")[:_MOST_POINTS]
    first, _ = distinct_points(rows[x].to_numpy(), rows[y].to_numpy(), np.zeros(len(rows), np.int64))
    rows = rows.iloc[np.sort(first)]
    scale = {"colorscale": SEQUENTIAL, "colorbar": {"title": "Noise (%)"}, "showscale": True}
    return go.Scattergl(
        x=rows[x].to_numpy(np.float32),
        y=rows[y].to_numpy(np.float32),
        mode="markers",
        marker={"size": 4, "opacity": 0.7, "color": rows["noise"].to_numpy(np.int8), **scale},
        hovertemplate="%{x:.2f}, %{y:.2f}<extra></extra>",
        showlegend=False,
    )


@figure("Magnitude against Jensen-Shannon distance", summary=True, numbers=with_shares(_distances))
def magnitude_by_distance(result: Result) -> go.Figure:
    """Maybe Everything holds simulated mixtures of every shape. Up to 12,000 are each set against a random other.
    Only the distance sees changes between Psi 0.1 and 0.9.
    """
    drawn = canvas(x="Jensen-Shannon distance", y="Voyage magnitude", height=TALL)
    return drawn.add_trace(_by_noise(_distances(result), "js_distance", "magnitude"))


@figure("Waypoints of Maybe Everything", summary=True, numbers=with_shares(_distances))
def simulated_waypoints(result: Result) -> go.Figure:
    """Pure mixtures trace the triangle's sides, and noise draws them toward the uniform at (0.1, 0.1)."""
    return triangle().add_trace(_by_noise(_distances(result), "x", "y"))


FIGURES = [recovery_by_noise, recovery_by_ratio, label_counts, magnitude_by_distance, simulated_waypoints]
