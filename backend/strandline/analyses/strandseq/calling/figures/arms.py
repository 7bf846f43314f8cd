"""Each cell's copies of each chromosome arm."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display import drawing
from strandline.analyses.strandseq.display.drawing import SampleControl
from strandline.contract.parameters import option
from strandline.results import plotting
from strandline.results.plotting import labels, link_rows
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_CELLS, _MOST_ARMS = 300, 120
_USUAL = plotting.translucent(plotting.GREY, 0.18)
_CHANGES = {
    "Two or more lost": "#2B4C9B",
    "One lost": plotting.SKY,
    "Normal": _USUAL,
    "One gained": plotting.ORANGE,
    "Two or more gained": "#C0392B",
}
_BY_COPIES = ("#2B4C9B", plotting.SKY, _USUAL, plotting.YELLOW, plotting.ORANGE, "#C0392B")
_UNCOUNTED = {
    "loss": ("Lost, number unclear", plotting.GREEN),
    "gain": ("Gained, number unclear", plotting.PURPLE),
    "undecided": ("Undecided", plotting.GREY),
}

Colouring = Annotated[
    Literal["copies", "change"], option("The copies, or their change from the normal number.", title="Colour by")
]


def _arms(result: Result, *, sample: SampleControl = None, colouring: Colouring = "copies") -> pd.DataFrame:
    return drawing.of_sample(result, "arm_copies", sample)[0]


@figure("Copies by cell and arm", when=lambda result: "arm_copies" in result.tables, wide=True, numbers=_arms)
def arm_copies(result: Result, *, sample: SampleControl = None, colouring: Colouring = "copies") -> go.Figure:
    """One row for each cell, with like cells together. A chromosome's short arm is to the left of its long one."""
    rows, sample = drawing.of_sample(result, "arm_copies", sample)
    if rows.empty:
        return plotting.message("No cell of this sample passed.")
    cells = rows["cell"].nunique()
    # Earlier results have no such column, and a number for every arm.
    rows = rows.assign(call=rows["call"].where(rows["copies"].isna(), "") if "call" in rows else "")
    at_least = rows["copies"].fillna(rows["normal"] + (rows["call"] == "gain") - (rows["call"] == "loss"))
    numbers, copies, normal, uncounted = (
        np.asarray(values).reshape(cells, -1)
        for values in (rows.index, at_least.astype(int), rows["normal"], rows["call"])
    )
    changed = copies != normal
    commonest_last = (copies - normal).T[np.argsort(changed.sum(axis=0), kind="stable")]
    order = np.lexsort([(uncounted != "").sum(axis=1), *commonest_last, ~changed.any(axis=1)])
    shown = np.ix_(order[:: plotting.stride(cells, _MOST_CELLS)], np.arange(min(_MOST_ARMS, copies.shape[1])))
    key = (
        _CHANGES
        if colouring == "change"
        else dict(zip(["0", "1", "2", "3", "4", "5 or more"], _BY_COPIES, strict=True))
    )
    z = ((copies - normal).clip(-2, 2) + 2 if colouring == "change" else copies.clip(0, len(key) - 1))[shown]
    for call, (name, colour) in _UNCOUNTED.items():
        if (here := uncounted[shown] == call).any():
            z, key = np.where(here, len(key), z), key | {name: colour}
    each = rows.loc[numbers[shown].ravel()]
    arm = each["chrom"] + each["arm"].replace("whole", "")
    said = (each["copies"].astype("Int64").astype("string") + " copies").fillna(
        each["call"].map({call: name.lower() for call, (name, _) in _UNCOUNTED.items()})
    )
    text = np.reshape(labels(each["cell"] + ", " + arm + ": " + said), z.shape)

    chromosome, names = pd.factorize(each["chrom"].iloc[: z.shape[1]])
    middles = np.bincount(chromosome, np.arange(len(chromosome))) / np.bincount(chromosome)
    every = plotting.stride(len(names), 30)
    x = {
        "title": "Chromosome",
        "tickvals": middles[::every],
        "ticktext": labels((name.removeprefix("chr") for name in names[::every]), 12),
        **plotting.NO_GRID,
    }
    y = {
        "title": f"Cells ({len(z):,}" + f" of {cells:,}" * (len(z) < cells) + ")",
        "showticklabels": False,
        "ticks": "",
        "range": [len(z) - 0.5, -0.5],
        **plotting.NO_GRID,
    }
    drawn = plotting.canvas(x=x, y=y, height=int(np.clip(150 + 6 * len(z), 280, 640)))
    drawn.add_heatmap(
        z=z.astype(np.int8), hovertext=text.tolist(), hoverinfo="text",
        **plotting.categories(list(key.values())), **link_rows("arm_copies", numbers[shown]),
    )  # fmt: skip
    borders = np.flatnonzero(np.diff(chromosome)) + 0.5
    drawn.add_trace(
        drawing.segments(
            borders, -0.5, borders, len(z) - 0.5, line={"color": plotting.GREY, "width": 0.6}, showlegend=False
        )
    )
    plotting.titled(drawn, "Copies" if colouring == "copies" else "Copies gained and lost")
    if z.shape[1] < copies.shape[1]:
        plotting.titled(drawn, f"The first {z.shape[1]} of {copies.shape[1]:,} arms")
    return plotting.showing(plotting.add_key(drawn, key), sample=sample)
