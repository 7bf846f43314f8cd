"""Power curves."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display.wording import in_words
from strandline.contract.parameters import option, pick
from strandline.results import plotting
from strandline.results.plotting import chosen
from strandline.results.result import Result
from strandline.results.views import figure

State = Annotated[Literal["any", "WW", "WC"], option("The cells' strand state.")]
Size = Annotated[str | None, pick("The segment's bases.", table="power", column="size", title="Size (bases)")]
Depth = Annotated[str | None, pick("Reads per megabase.", table="power", column="depth", title="Reads per Mb")]
Cells = Annotated[str | None, pick("Cells that have the variant.", table="power", column="cells")]

_GIVEN = {"size": "{:,.0f} bases", "depth": "{:,g} reads per Mb", "cells": "cells: {:,.0f}"}
_POWER = {"title": "Power", "range": [-0.02, 1.03], "tickformat": ".0%"}


def _usual(power: pd.DataFrame, column: str) -> int:
    """The place, among the column's sorted values, of the one that an unset control takes."""
    if column == "size":
        # Small segments are never found and large ones always. In between, the curves say most.
        curves = power.groupby(["size", "status"])["power"]
        return int(np.argmax((curves.max() - curves.min()).groupby("size").sum()))
    return min(1, power["depth"].nunique() - 1) if column == "depth" else 0


def _curves(result: Result, along: str, x: dict[str, Any], state: str, **fixed: str | None) -> go.Figure:
    """A line for each status. Each control of `fixed` is settled among the rows that those before it leave."""
    power, shown = result.table("power").query("strand_state == @state"), {}
    for column, value in fixed.items():
        values = sorted(power[column].unique())
        known = [f"{number:.12g}" for number in values]
        wanted = known[_usual(power, column)] if value is None else value.removesuffix(".0")
        shown[column] = chosen(wanted, known, column)
        power = power[power[column] == values[known.index(shown[column])]]
    scale = 1000 if along == "size" else 1
    ticks = {"type": "log", "tickvals": sorted(power[along].unique() / scale), "tickformat": ",~g"}
    given = [_GIVEN[column].format(float(value)) for column, value in shown.items()]
    drawn = plotting.canvas(x=x | ticks, y=_POWER, height=480, showlegend=True, legend=plotting.LEGEND_ABOVE)
    for at, (status, rows) in enumerate(power.groupby("status", sort=False)):
        drawn.add_scatter(
            x=rows[along] / scale, y=rows["power"], mode="lines+markers", name=in_words(str(status)),
            line={"color": plotting.colour(at), "dash": "dot" if at >= len(plotting.PALETTE) else "solid"},
            hovertemplate="%{y:.1%}", **plotting.link_rows("power", rows.index),
        )  # fmt: skip
    return plotting.showing(plotting.titled(drawn, " · ".join([*given, f"strand state: {state}"])), **shown)


@figure("Power by segment size")
def by_size(result: Result, *, strand_state: State = "any", depth: Depth = None, cells: Cells = None) -> go.Figure:
    """The chance that a search of the genome finds each variant or, if a level was given, that its test rejects."""
    x = {"title": "Segment size (kb)"}
    return _curves(result, "size", x, strand_state, depth=depth, cells=cells)


@figure("Power by number of cells")
def by_cells(result: Result, *, strand_state: State = "any", depth: Depth = None, size: Size = None) -> go.Figure:
    """The same, when several cells share the variant."""
    x = {"title": "Cells with the variant"}
    return _curves(result, "cells", x, strand_state, depth=depth, size=size)


@figure("Power by depth")
def by_depth(result: Result, *, strand_state: State = "any", size: Size = None, cells: Cells = None) -> go.Figure:
    """The same, as each cell is sequenced more deeply."""
    x = {"title": "Reads per megabase in a cell"}
    return _curves(result, "depth", x, strand_state, cells=cells, size=size)


@figure("Power for a translocation")
def translocation(result: Result) -> go.Figure:
    """The chance of linking two phased haplotypes. It rises in steps, as one more disagreeing cell can be tolerated."""
    power: pd.DataFrame = result.table("translocation_power")
    enough = max(40, 1.5 * (result.summary["translocation_cells"] or power["cells"].max()))  # type: ignore[operator]
    power = power[power["cells"] <= enough]
    drawn = plotting.canvas(x="Cells", y=_POWER, height=480)
    return drawn.add_scatter(
        x=power["cells"], y=power["power"], mode="lines+markers", line_color=plotting.BLUE,
        hovertemplate="%{x} cells: %{y:.1%}<extra></extra>", **plotting.link_rows("translocation_power", power.index),
    )  # fmt: skip


FIGURES = [by_size, by_cells, by_depth, translocation]
