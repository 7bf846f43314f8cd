"""The neighbour-joining tree of a result: as a figure and as a Newick file."""

from pathlib import Path

import numpy as np
import plotly.graph_objects as go

from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import export, figure


def has_map(result: Result) -> bool:
    return "parents" in result.details


def cautioned(drawn: go.Figure, result: Result) -> go.Figure:
    """A map or a tree can be drawn from noise too."""
    p = result.summary["p"]
    if isinstance(p, float) and p > 0.05:
        return plot.titled(drawn, f"These populations differ no more than by chance (p = {p:.2f})")
    return drawn


def _children(result: Result) -> list[list[int]]:
    parents = np.array(result.details["parents"])
    return [np.flatnonzero(parents == node).tolist() for node in range(len(parents))]


@figure("Tree of populations", when=has_map, numbers=lambda result: result.table("fst"))
def population_tree(result: Result) -> go.Figure:
    """The neighbour-joining tree of Fst. The path between two populations is about as long as their Fst. The tree has
    no root, and short inner branches can be chance.
    """
    names, children, lengths = result.details["populations"], _children(result), result.details["lengths"]
    x, y, below = np.zeros(len(children)), np.zeros(len(children)), [[leaf] for leaf in range(len(names))]
    below += [[] for _ in children[len(names) :]]
    for node in range(len(children) - 1, len(names) - 1, -1):
        x[children[node]] = x[node] + np.array(lengths)[children[node]]
    for node in range(len(names), len(children)):
        below[node] = [leaf for child in children[node] for leaf in below[child]]
    y[below[-1]] = np.arange(len(names))
    for node in range(len(names), len(children)):
        y[node] = y[children[node]].mean()
    branches = [
        point
        for node, own in enumerate(children)
        for child in own
        for point in ((x[node], y[node]), (x[node], y[child]), (x[child], y[child]), (np.nan, np.nan))
    ]
    drawn = plot.canvas(
        x={"title": "Fst along the branches", "zeroline": False},
        y=plot.name_axis("Population", [names[leaf] for leaf in below[-1]], top_down=True, ticks=80)
        | {"side": "right"},
        height=170 + 20 * min(len(names), 80),
        showlegend=False,
    )
    leaves, end = np.arange(len(names)), 1.05 * x.max()
    guides = [point for leaf in leaves for point in ((x[leaf], y[leaf]), (end, y[leaf]), (np.nan, np.nan))]
    for points, line in ((guides, {"color": plot.FAINT, "dash": "dot"}), (branches, {"color": plot.GREY})):
        across, down = np.array(points).T
        drawn.add_scatter(x=across, y=down, mode="lines", line=line, **plot.DECORATION)
    drawn.add_scatter(
        x=x[leaves],
        y=y[leaves],
        mode="markers",
        marker={"color": plot.BLUE, "size": 8},
        hovertext=plot.labels(names),
        hovertemplate="%{hovertext}<extra></extra>",
        **plot.link_rows("populations", leaves),
    )
    return cautioned(drawn, result)


@export("tree.nwk", "Tree (Newick)", when=has_map)
def newick(result: Result, path: Path) -> None:
    """The neighbour-joining tree, for FigTree, iTOL or ape."""
    lengths, names = result.details["lengths"], result.details["populations"]
    texts = ["'" + " ".join(name.split()).replace("'", "''") + "'" for name in names]
    for own in _children(result)[len(names) :]:
        texts.append(f"({','.join(f'{texts[child]}:{lengths[child]:.6f}' for child in own)})")
    path.write_text(texts[-1] + ";\n", encoding="utf-8")


EXPORTS = [newick]
