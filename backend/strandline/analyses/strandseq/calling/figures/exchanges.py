"""Figures of sister-chromatid exchanges: how many, how the groups differ, and where."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display import drawing
from strandline.analyses.strandseq.display.drawing import GenomeAxis, SampleControl
from strandline.results import plotting
from strandline.results.plotting import label, labels, link_rows
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_GROUPS = 24
_MOST_MARKS = 6000


@figure("Sister-chromatid exchanges", when=drawing.analysed, summary=True)
def exchanges(result: Result, *, sample: SampleControl = None) -> go.Figure:
    """How many exchanges the cells have. Switches at rearrangements are not counted."""
    cells, sample = drawing.of_sample(result, "cells", sample)
    counts = cells["sces"].dropna().astype(int).value_counts().sort_index()
    x = plotting.count_axis("Exchanges in the cell", counts.index.max())
    drawn = plotting.canvas(x=x, y=plotting.count_axis("Cells", counts.max()), bargap=0.1)
    drawn.add_bar(
        x=counts.index,
        y=counts,
        width=0.9,
        marker_color=plotting.BLUE,
        hovertemplate="%{y} cells with %{x}<extra></extra>",
    )
    return plotting.showing(drawn, sample=sample)


def _has_groups(result: Result) -> bool:
    return "sce_rates" in result.tables and result.tables["sce_rates"].rows > 1


def _rates(result: Result) -> pd.DataFrame:
    return result.table("sce_rates").head(_MOST_GROUPS)


@figure("Rates of exchange", when=_has_groups, numbers=_rates)
def exchange_rates(result: Result) -> go.Figure:
    """Each cell's exchanges per gigabase of DNA, and each group's rate with its 95% interval."""
    rates, cells = _rates(result), result.table("cells")
    cells = cells[cells.get("in_rates", cells["pass"] & cells["copy_of"].isna())]
    place = pd.Index(rates["group"]).get_indexer(pd.Index(cells["group" if "group" in cells else "sample"]))
    cells, place = cells[place >= 0], place[place >= 0]
    y = {"title": "Exchanges per gigabase", "rangemode": "tozero"}
    x = plotting.name_axis("Group" if "group" in cells else "Sample", list(rates["group"]), most=20)
    drawn = plotting.canvas(x=x, y=y, legend=plotting.LEGEND_ABOVE, showlegend=True)
    counts = zip(labels(cells["cell"]), cells["sces"], strict=True)
    drawn.add_scatter(
        x=place - 0.1 + 0.17 * plotting.spread(len(cells)), y=1000 * cells["sces"] / cells["searched_mb"],
        mode="markers", name="Cell", marker={"color": plotting.BLUE, "size": 7, "opacity": 0.55},
        hoverinfo="text", hovertext=[f"{name}: {count:.0f} exchanges" for name, count in counts],
        **link_rows("cells", cells.index),
    )  # fmt: skip
    drawn.add_scatter(
        x=np.arange(len(rates)) + 0.22, y=rates["rate"], mode="markers", name="Rate, 95% interval",
        marker={"color": plotting.RED, "size": 10, "symbol": "diamond"}, hovertext=labels(rates["group"]),
        error_y=plotting.error_bars(rates["rate"], rates["rate_low"], rates["rate_high"], plotting.RED, thickness=2),
        hovertemplate="%{hovertext}: %{y:.3g} per Gb<extra></extra>", **link_rows("sce_rates", rates.index),
    )  # fmt: skip
    if len(rates) == 2 and "ratio" in rates and pd.notna((other := rates.iloc[1])["p"]):
        interval = f"{other['ratio_low']:.3g} to {other['ratio_high']:.3g}"
        plotting.titled(
            drawn,
            f"{label(other['group'], 30)}: {other['ratio']:.3g} times the rate ({interval}), P = {other['p']:.2g}",
        )
    elif (total := result.tables["sce_rates"].rows) > len(rates):
        plotting.titled(drawn, f"The first {len(rates)} of {total:,} groups")
    return drawn


def _places(result: Result, *, sample: SampleControl = None) -> pd.DataFrame:
    return drawing.of_sample(result, "sce", sample)[0]


@figure("Exchanges along the genome", when=drawing.analysed, wide=True, numbers=_places)
def exchange_map(result: Result, *, sample: SampleControl = None) -> go.Figure:
    """Each mark is an exchange, in the row of its cell. A hotspot shows as a column."""
    every, sample = drawing.of_sample(result, "sce", sample)
    if every.empty:
        return plotting.message("No cell of this sample has an exchange.")
    names = pd.Index(drawing.of_sample(result, "cells", sample)[0].query("`pass`")["cell"])
    shown = names[:: plotting.stride(len(every), _MOST_MARKS)]
    rows, axis = every[every["cell"].isin(shown)], GenomeAxis.of(result, sample)
    y = plotting.count_axis("Cell, by number", len(shown)) | {"range": [len(shown) + 0.5, 0.5], **plotting.NO_GRID}
    drawn = plotting.canvas(x=axis.settings(), y=y, height=360, legend=plotting.LEGEND_ABOVE, showlegend=True)
    drawn.add_trace(axis.borders(0.5, len(shown) + 0.5))
    if "sce_hotspots" in result.tables and len(spots := drawing.of_sample(result, "sce_hotspots", sample)[0]):
        middle = (axis.at(spots, "start") + axis.at(spots, "end")) / 2
        line = {"color": plotting.translucent(plotting.ORANGE, 0.5), "width": 7}
        drawn.add_trace(drawing.segments(middle, 0.5, middle, len(shown) + 0.5, line=line, name="Hotspot"))
    text = [
        f"{label(cell)}, {label(chrom)}:{at:,}" for cell, chrom, at in rows[["cell", "chrom", "position"]].to_numpy()
    ]
    drawn.add_scatter(
        x=axis.at(rows, "position"), y=shown.get_indexer(pd.Index(rows["cell"])) + 1, mode="markers", name="Exchange",
        marker={"color": plotting.BLUE, "size": 6 if len(rows) < 1000 else 3}, hovertext=text, hoverinfo="text",
        **link_rows("sce", rows.index),
    )  # fmt: skip
    if len(shown) < len(names):
        plotting.titled(drawn, f"{len(shown):,} of {len(names):,} cells")
    return plotting.showing(drawn, sample=sample)
