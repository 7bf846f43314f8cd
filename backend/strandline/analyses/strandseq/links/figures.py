"""The figures of a `strandseq-links` result."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display.matrix import correlation_matrix
from strandline.contract.arrays import FloatArray
from strandline.contract.parameters import pick
from strandline.results import plotting
from strandline.results.plotting import chosen, label, labels, link_rows
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_PIECES = 400

SampleControl = Annotated[str | None, pick("The sample.", table="units", column="sample")]
PieceA = Annotated[str | None, pick("One piece.", table="units", column="unit", title="Piece A")]
PieceB = Annotated[str | None, pick("Another.", table="units", column="unit", title="Piece B")]


def _of_sample(result: Result, table: str, sample: str | None) -> tuple[pd.DataFrame, str]:
    rows, sample = result.table(table), chosen(sample, list(result.details["cells"]), "sample")
    return rows[rows["sample"] == sample], sample


def _pairs(result: Result, *, sample: SampleControl = None) -> pd.DataFrame:
    return _of_sample(result, "links", sample)[0][["unit_a", "unit_b", "r"]]


@figure("Co-segregation", numbers=_pairs)
def cosegregation(result: Result, *, sample: SampleControl = None) -> go.Figure:
    """The correlation of strands between pieces of different chromosomes; pairs below zero are joined inverted.

    Rings mark each translocation's strongest pair. Click a pair to see its cells.
    """
    links, sample = _of_sample(result, "links", sample)
    if links.empty:
        return plotting.message("No two pieces could be compared.")
    units, _ = _of_sample(result, "units", sample)
    strongest = pd.unique(links[["unit_a", "unit_b"]].to_numpy().ravel())[:_MOST_PIECES]
    units = units[units["unit"].isin(strongest)]
    # An extra copy goes beside the chromosome that it came from, and first if that is unknown.
    order = pd.unique(pd.concat([units["chrom"][units["kind"] != "extra copy"], units["chrom"]]))
    units = units.iloc[np.argsort(pd.Index(order).get_indexer(pd.Index(units["chrom"])), kind="stable")]
    names = pd.Index(units["unit"])
    links = links[links["unit_a"].isin(names) & links["unit_b"].isin(names)]
    a, b = (names.get_indexer(pd.Index(links[side])) for side in ("unit_a", "unit_b"))
    r, rows = np.full((len(names), len(names)), np.nan), np.full((len(names), len(names)), -1)
    r[a, b] = r[b, a] = links["r"]
    rows[a, b] = rows[b, a] = links.index
    drawn = correlation_matrix(r, list(units["chrom"]), list(names), **link_rows("links", rows))
    # Among a hundred pieces a pair's own square is a few pixels wide, so the linked ones are drawn again, larger.
    linked = links[links["linked"]].iloc[::-1]
    drawn.add_scatter(
        x=labels(linked["unit_b"]), y=labels(linked["unit_a"]), mode="markers", showlegend=False, cliponaxis=False,
        marker={"symbol": "square", "size": 8, "color": linked["r"], "coloraxis": "coloraxis"},
        hovertext=labels(linked["unit_a"] + " and " + linked["unit_b"]), hoverinfo="text",
        **link_rows("links", linked.index),
    )  # fmt: skip
    found, _ = _of_sample(result, "translocations", sample)
    found = found[found["unit_a"].isin(names) & found["unit_b"].isin(names)]
    drawn.add_scatter(
        x=labels(found["unit_a"]), y=labels(found["unit_b"]), mode="markers", name="Translocation", cliponaxis=False,
        marker={"symbol": "circle-open", "size": 15, "color": plotting.GREEN, "line": {"width": 2}},
        hovertext=labels(found["unit_a"] + " and " + found["unit_b"]), hoverinfo="text",
        **link_rows("translocations", found.index),
    )  # fmt: skip
    ends = [-0.5, len(names) - 0.5]
    drawn.update_layout(
        showlegend=True,
        legend=plotting.LEGEND_ABOVE,
        xaxis={"range": ends},
        yaxis={"autorange": False, "range": ends[::-1]},
    )
    return plotting.showing(drawn, sample=sample)


def _pair_shares(result: Result, sample: str, unit_a: str | None, unit_b: str | None) -> list[tuple[str, FloatArray]]:
    """The two pieces, each with its cells' Watson shares. One that is not chosen is the other's strongest partner."""
    watson = _of_sample(result, "strands", sample)[0].set_index("unit")["watson"]
    given = [
        chosen(name, list(watson.index), control) for name, control in ((unit_a, "unit_a"), (unit_b, "unit_b")) if name
    ]
    ranked = _of_sample(result, "links", sample)[0][["unit_a", "unit_b"]]
    partners = ranked[ranked.isin(given).any(axis=1)].head(1).to_numpy().ravel().tolist() + ranked.iloc[0].tolist()
    others = (name for name in partners if name not in given)
    return [(name, np.asarray(watson[name], dtype=float)) for name in (unit_a or next(others), unit_b or next(others))]


def _pair_numbers(
    result: Result, *, sample: SampleControl = None, unit_a: PieceA = None, unit_b: PieceB = None
) -> pd.DataFrame:
    """As measured, without the figure's spreading."""
    links, sample = _of_sample(result, "links", sample)
    shares = [] if links.empty else _pair_shares(result, sample, unit_a, unit_b)
    columns = {f"{name}: share of Watson reads": share for name, share in shares}
    return pd.DataFrame({"cell": result.details["cells"][sample], **columns})


@figure("One pair, cell by cell", summary=True, numbers=_pair_numbers)
def pair(result: Result, *, sample: SampleControl = None, unit_a: PieceA = None, unit_b: PieceB = None) -> go.Figure:
    """Each dot is a cell, spread out where states coincide. Linked pieces put the cells on one diagonal.

    In a piece's name, p and q are the chromosome's two ends, and H1 and H2 its haplotypes.
    """
    links, sample = _of_sample(result, "links", sample)
    if links.empty:
        return plotting.message("No two pieces could be compared.")
    (unit_a, _), (unit_b, _) = shares = _pair_shares(result, sample, unit_a, unit_b)
    random, axes, values = np.random.default_rng(0), [], []
    for name, share in shares:
        axis = {"title": f"{label(name, 40)}: share of Watson reads", "range": [-0.2, 1.2], "zeroline": False}
        if np.isin(share[~np.isnan(share)], (0, 0.5, 1)).all():
            states = {0: "CC", 0.5: "WC", 1: "WW"} if (share == 0.5).any() else {0: "Crick", 1: "Watson"}
            axis |= {"title": f"Strand of {label(name, 40)}", "tickvals": [*states], "ticktext": [*states.values()]}
            share = share + random.uniform(-0.12, 0.12, len(share))
        axes.append(axis)
        values.append(share)
    drawn = plotting.canvas(x=axes[0], y=axes[1], height=600)
    for link in links[links[["unit_a", "unit_b"]].isin([unit_a, unit_b]).all(axis=1)].itertuples():
        plotting.titled(drawn, f"{link.cells:,} cells · r = {link.r:.2f} · q = {link.q:.2g}")
    drawn.add_scatter(
        x=values[0], y=values[1], mode="markers", marker={"color": plotting.BLUE, "size": 8, "opacity": 0.7},
        hovertext=labels(result.details["cells"][sample]), hoverinfo="text",
    )  # fmt: skip
    return plotting.showing(drawn, sample=sample, unit_a=unit_a, unit_b=unit_b)


FIGURES = [cosegregation, pair]
