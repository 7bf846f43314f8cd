"""Figures and the export of a comparison of callers."""

import shutil
from pathlib import Path

import plotly.graph_objects as go

from strandline.analyses.tss.inputs import STUDY_FILE
from strandline.results.plotting import (
    BLUE,
    GREEN,
    LEGEND_ABOVE,
    ORANGE,
    PURPLE,
    canvas,
    labelled,
    link_rows,
    name_axis,
)
from strandline.results.result import Result
from strandline.results.views import export, figure

_METHODS = {
    "step": ("Step test", BLUE),
    "trained": ("Trained on the truth", GREEN),
    "tsspredator": ("TSSpredator rules", ORANGE),
    "three-step": ("Three-step", PURPLE),
}


@figure("Precision and recall of each caller")
def precision_recall(result: Result) -> go.Figure:
    """Points are presets or settings, and lines follow the threshold; up and to the right is better. The trained
    caller has seen true sites of other regions, which a real study does not have."""
    callers, curves = result.table("callers"), result.table("curves").dropna()
    drawn = canvas(
        x={"title": "Recall of expressed sites", "range": [0, 1.03]},
        y={"title": "Precision", "range": [0, 1.03]},
        legend=LEGEND_ABOVE,
        height=560,
    )
    for method, own in callers.groupby("method", sort=False):
        name, colour = _METHODS[str(method)]
        curve, style = curves[curves["method"] == method], {"name": name, "legendgroup": name}
        if len(curve):
            line = {"color": colour, "width": 1.5}
            drawn.add_scatter(
                x=curve["recall"],
                y=curve["precision"],
                mode="lines",
                line=line,
                showlegend=False,
                hoverinfo="skip",
                **style,
            )
        drawn.add_scatter(
            x=own["recall"],
            y=own["precision"],
            mode="markers",
            marker={"color": colour, "size": 9},
            hovertext=[f"{name}, {row.setting}: F1 {row.f1:.3f}" for row in own.itertuples()],
            hoverinfo="text",
            **style,
            **link_rows("callers", own.index),
        )
    return drawn


@figure("F1 of each setting")
def f1_scores(result: Result) -> go.Figure:
    """The harmonic mean of precision and recall; 1 is perfect. Step test: balanced is what a run uses by default."""
    callers = result.table("callers")
    names = [
        f"{_METHODS[method][0]}: {setting}"
        for method, setting in zip(callers["method"], callers["setting"], strict=True)
    ]
    drawn = canvas(
        x={"title": "F1", "range": [0, 1.1], "tick0": 0, "dtick": 0.25},
        y=name_axis("Caller", names, top_down=True),
        height=560,
    )
    return labelled(drawn).add_bar(
        x=callers["f1"],
        y=callers.index,
        orientation="h",
        marker_color=[_METHODS[method][1] for method in callers["method"]],
        texttemplate="%{x:.2f}",
        textposition="outside",
        hoverinfo="x",
        **link_rows("callers", callers.index),
    )


@export(STUDY_FILE, "The simulated study", ordinary=False)
def simulated_study(result: Result, path: Path) -> None:
    """Wiggle files, genome and true sites, to try other programs on."""
    shutil.copyfile(result.file(STUDY_FILE), path)


FIGURES = [precision_recall, f1_scores]
EXPORTS = [simulated_study]
