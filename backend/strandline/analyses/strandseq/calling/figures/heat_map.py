"""Every cell's variants along the genome, with the cells in subclones."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display import drawing
from strandline.analyses.strandseq.display.colours import KIND_COLOURS
from strandline.analyses.strandseq.display.drawing import GenomeAxis, SampleControl
from strandline.contract.parameters import option, pick
from strandline.results import plotting
from strandline.results.plotting import label, link_rows
from strandline.results.result import Result
from strandline.results.views import figure

_COLUMNS = 900
_MOST_CELLS = 400
_NARROWEST = 2

Zoom = Annotated[
    str | None, pick("Show one chromosome.", table="copy_number", column="chrom", title="Zoom to chromosome")
]
Show = Annotated[Literal["passing", "all"], option("Whether to show the filtered events too.", title="Events")]


def _calls(result: Result, *, sample: SampleControl = None, zoom: Zoom = None, show: Show = "passing") -> pd.DataFrame:
    calls = result.table("sv_calls").filter(drawing.CALL_COLUMNS)
    kept = (calls["sample"] == drawing.chosen_sample(result, sample)) & ((calls["filter"] == "PASS") | (show == "all"))
    return calls[kept & (calls["chrom"] == zoom)] if zoom else calls[kept]


def ordered_cells(result: Result, sample: str, calls: pd.DataFrame) -> pd.DataFrame:
    """By subclone and, within one, with the carriers of the commoner events first."""
    cells = result.table("cells", ["sample", "cell", "pass", "subclone"])
    cells = cells[(cells["sample"] == sample) & cells["pass"]]
    rank = pd.Index(result.table("subclones").query("sample == @sample")["subclone"]).get_indexer(
        pd.Index(cells["subclone"])
    )
    common = calls["event"].value_counts().index[:30]
    calls = calls[calls["event"].isin(common)]
    lacks = np.ones((len(common), len(cells)), dtype=bool)
    lacks[
        common.get_indexer(pd.Index(calls["event"])), pd.Index(cells["cell"]).get_indexer(pd.Index(calls["cell"]))
    ] = False
    return cells.iloc[np.lexsort([*lacks[::-1], rank])]


@figure("Variants in every cell", when=drawing.analysed, wide=True, numbers=_calls)
def heat_map(result: Result, *, sample: SampleControl = None, zoom: Zoom = None, show: Show = "passing") -> go.Figure:
    """One row for each cell, grouped into subclones; C1.2 descends from C1. Short events are widened to be visible.

    Click anywhere to see that cell's karyogram and that chromosome across cells.
    """
    sample = drawing.chosen_sample(result, sample)
    calls = _calls(result, sample=sample, show=show)
    cells = ordered_cells(result, sample, calls)
    if cells.empty:
        return plotting.message("No cell of this sample passed.")
    cells = cells.iloc[:: plotting.stride(len(cells), _MOST_CELLS)]
    axis = GenomeAxis.of(result, sample)
    if zoom:
        lengths = dict(result.details["chromosomes"])
        axis = GenomeAxis([(plotting.chosen(zoom, list(lengths), "zoom"), lengths[zoom])])
    calls = calls.assign(row=pd.Index(cells["cell"]).get_indexer(pd.Index(calls["cell"])))
    calls = calls[(calls["row"] >= 0) & calls["chrom"].isin(axis.names)]
    shown = set(drawing.kinds_of(calls["sv_call_name"]))
    key = {kind: colour for kind, colour in KIND_COLOURS.items() if kind in shown}

    sizes = cells.groupby("subclone", sort=False).size()
    ends, roomy = sizes.cumsum().to_numpy() - 0.5, sizes.to_numpy() >= len(cells) / 40
    rows = {"title": "Cells, by subclone", "range": [len(cells) - 0.5, -0.5], **plotting.NO_GRID}
    rows |= {"tickvals": (ends - sizes.to_numpy() / 2)[roomy], "ticktext": list(sizes.index[roomy])}
    height = int(np.clip(140 + 7 * len(cells), 300, 700))
    drawn = plotting.canvas(x=axis.settings(), y=rows, height=height, legend=plotting.LEGEND_ABOVE, showlegend=True)
    drawn.add_traces(
        [
            _colours(calls, key, axis, len(cells)),
            *_not_analysed(result, sample, axis, len(cells)),
            _targets(result, sample, cells, calls, axis),
        ]
    )
    drawn.add_trace(axis.borders(-0.5, len(cells) - 0.5))
    line = {"color": plotting.GREY, "width": 1.2}
    drawn.add_trace(drawing.segments(0, ends[:-1], axis.edges[-1], ends[:-1], line=line, showlegend=False))
    plotting.add_key(drawn, key).update_layout(legend={"itemclick": False, "itemdoubleclick": False})
    return plotting.showing(drawn, sample=sample)


def _colours(calls: pd.DataFrame, key: dict[str, str], axis: GenomeAxis, cells: int) -> go.Heatmap:
    width = axis.edges[-1] / _COLUMNS
    first = np.minimum(np.rint(axis.at(calls, "start") / width), _COLUMNS - _NARROWEST).astype(int)
    after = np.maximum(np.rint(axis.at(calls, "end") / width).astype(int), first + _NARROWEST)
    kind = pd.Index(list(key)).get_indexer(pd.Index(drawing.kinds_of(calls["sv_call_name"]))) + 1
    z, row = np.zeros((cells, _COLUMNS), dtype=np.int8), calls["row"].to_numpy()
    for at in np.argsort(first - after, kind="stable").tolist():
        z[row[at], first[at] : after[at]] = kind[at]
    colours = plotting.categories([plotting.translucent(plotting.GREY, 0.1), *key.values()])
    return go.Heatmap(z=z, x0=width / 2, dx=width, hoverinfo="skip", **colours)


def _not_analysed(result: Result, sample: str, axis: GenomeAxis, cells: int) -> list[go.Scatter]:
    """A blank would pass for a region without variants. Release 0.2.0 searched only those with two copies."""
    masked = result.table("masked")
    masked = masked[
        (masked["sample"] == sample)
        & masked["reason"].isin(["many_copies", "not_two_copies"])
        & masked["chrom"].isin(axis.names)
    ]
    start, end = axis.at(masked, "start"), axis.at(masked, "end")
    shade = plotting.translucent(plotting.GREY, 0.35)
    return [drawing.rectangles(start, -0.5, end, cells - 0.5, shade, name="Not searched")] if len(masked) else []


def _targets(result: Result, sample: str, cells: pd.DataFrame, calls: pd.DataFrame, axis: GenomeAxis) -> go.Heatmap:
    """An invisible tile for each cell and chromosome, which names its calls and links to its strand state."""
    states = result.table("strand_states", ["sample", "cell", "chrom"]).reset_index()
    states = states[(states["sample"] == sample) & states["chrom"].isin(axis.names)].drop_duplicates(["cell", "chrom"])
    row, column = (
        pd.Index(cells["cell"]).get_indexer(pd.Index(states["cell"])),
        pd.Index(axis.names).get_indexer(pd.Index(states["chrom"])),
    )
    linked = np.full((len(cells), len(axis.names)), -1)
    linked[row[row >= 0], column[row >= 0]] = states["index"][row >= 0]
    text = [[f"{label(cell)}, {label(name)}" for name in axis.names] for cell in cells["cell"]]
    longest_first = calls.iloc[np.argsort(calls["start"] - calls["end"], kind="stable")]
    listed = longest_first.groupby(["row", "chrom"]).head(4).sort_index()
    for at, name, line in zip(listed["row"], listed["chrom"], drawing.describe_calls(listed), strict=True):
        text[at][axis.names.index(name)] += f"<br>{line}"
    clear = [[0, "rgba(0, 0, 0, 0)"], [1, "rgba(0, 0, 0, 0)"]]
    return go.Heatmap(
        z=np.where(linked >= 0, 0, np.nan).astype(np.float32), x=axis.edges, colorscale=clear, showscale=False,
        hovertext=text, hoverinfo="text", hoverongaps=False, **link_rows("strand_states", linked),
    )  # fmt: skip
