"""An UpSet plot: how many sites have each combination of classes or conditions."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.contract.arrays import BoolArray, IntArray
from strandline.results.plotting import BLUE, FAINT, NO_GRID, canvas, count_axis, label, labelled, name_axis

_MOST_COMBINATIONS = 15
_MOST_SETS = 30


def _combinations(member: BoolArray) -> tuple[BoolArray, IntArray]:
    """The distinct rows and their counts, commonest first."""
    counts = pd.DataFrame(member).value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return counts.index.to_frame().to_numpy(bool), counts.to_numpy()


def overlap_numbers(member: BoolArray, names: list[str]) -> pd.DataFrame:
    rows, counts = _combinations(member)
    return pd.DataFrame({"combination": [" + ".join(np.array(names)[row]) for row in rows], "sites": counts})


def upset(member: BoolArray, names: list[str], title: str) -> go.Figure:
    """`member` has shape (sites, names)."""
    rows, counts = _combinations(member)
    more = (
        f"The {_MOST_COMBINATIONS} commonest of {len(rows):,} combinations"
        if len(rows) > _MOST_COMBINATIONS
        else "Combination"
    )
    hover = [label(" + ".join(np.array(names)[row])) for row in rows[:_MOST_COMBINATIONS]]
    rows, counts, names = rows[:_MOST_COMBINATIONS, :_MOST_SETS], counts[:_MOST_COMBINATIONS], names[:_MOST_SETS]
    dots = 24 * len(names) + 10
    split = dots / (dots + 240)
    sets = [f"{name[:28]} ({total:,})" for name, total in zip(names, member.sum(axis=0), strict=False)]
    figure = canvas(
        x={"title": more, "showticklabels": False, "ticks": "", "anchor": "y2", **NO_GRID}
        | {"range": [-0.6, max(len(rows), 4) - 0.4]},
        y=count_axis("Sites", counts.max())
        | {"showgrid": False, "domain": [split + 0.02, 1], "range": [0, 1.15 * counts.max()]},
        yaxis2=name_axis(title, sets, top_down=True) | {"domain": [0, split], "ticks": ""},
        height=max(420, dots + 330),
        showlegend=False,
    )
    figure.add_bar(
        x=np.arange(len(rows)), y=counts, text=[f"{count:,}" for count in counts], textposition="outside",
        marker_color=BLUE, hovertext=hover, hoverinfo="text+y", cliponaxis=False,
    )  # fmt: skip
    x, y = np.nonzero(~rows)
    figure.add_scatter(x=x, y=y, yaxis="y2", mode="markers", marker={"color": FAINT, "size": 11}, hoverinfo="skip")
    x, y = np.nonzero(np.column_stack([rows, np.ones(len(rows), bool)]))
    figure.add_scatter(
        x=x, y=np.where(y < len(names), y, np.nan), yaxis="y2", mode="lines+markers",
        marker={"color": BLUE, "size": 11}, line={"color": BLUE}, hoverinfo="skip",
    )  # fmt: skip
    return labelled(figure)
