"""Figures of a whole sample: copy number, the cells' quality and co-segregation."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display import drawing
from strandline.analyses.strandseq.display.drawing import GenomeAxis, SampleControl
from strandline.analyses.strandseq.display.matrix import correlation_matrix
from strandline.analyses.strandseq.model.cosegregation import correlations
from strandline.analyses.strandseq.model.quality import LEAST_PURITY, TOO_MANY_COPIES, TWO_CELLS, UNCLEAR_PLOIDY
from strandline.analyses.strandseq.model.units import block_units
from strandline.results import plotting
from strandline.results.plotting import labels, link_rows
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_WINDOWS = 8000
_MOST_BLOCKS = 400


def _windows(result: Result, *, sample: SampleControl = None) -> pd.DataFrame:
    return drawing.of_sample(result, "copy_number", sample)[0]


@figure("Copy number", when=drawing.analysed, wide=True, numbers=_windows)
def copy_number(result: Result, *, sample: SampleControl = None) -> go.Figure:
    """The copies that most cells have of each megabase, from the strands, beside the depth of all cells together.

    Depth that differs from the strands' number is mapping bias or a change in only some of the cells.
    """
    windows, sample = drawing.of_sample(result, "copy_number", sample)
    if windows.empty:
        return plotting.message("No cell of this sample passed.")
    axis, windows = GenomeAxis.of(result, sample), windows.iloc[:: plotting.stride(len(windows), _MOST_WINDOWS)]
    top = max(4, min(8, windows["by_depth"].max()), windows["copy_number"].max()) + 0.4
    start, end = axis.at(windows, "start"), axis.at(windows, "end")
    y = {"title": "Copies", "range": [0, top], "dtick": 1}
    drawn = plotting.canvas(x=axis.settings(), y=y, height=320, legend=plotting.LEGEND_ABOVE)
    drawn.add_trace(axis.borders(0, top))
    size = 3.5 if len(windows) > 500 else 6
    drawn.add_scatter(
        x=((start + end) / 2).astype(np.float32), y=windows["by_depth"].clip(upper=top - 0.1).to_numpy(np.float32),
        mode="markers", name="By depth", marker={"color": plotting.GREY, "size": size, "opacity": 0.6},
        hovertemplate="%{y:.2f} copies by depth<extra></extra>", **link_rows("copy_number", windows.index),
    )  # fmt: skip
    copies = windows["copy_number"].to_numpy()
    drawn.add_trace(drawing.rectangles(start, copies - 0.06, end, copies + 0.06, plotting.BLUE, name="By strands"))
    return plotting.showing(drawn, sample=sample)


@figure("Cell quality")
def cell_quality(result: Result) -> go.Figure:
    """Purity says how far a cell's reads keep to one strand. Over a whole genome it is near 0.5 in a good diploid
    library and 0.33 in a triploid one; below the line, the library failed. One above it that is not strand-specific
    has too many reads on the wrong strand. Click a cell to see its karyogram.
    """
    cells = result.table("cells")
    verdict = cells["reason"].fillna("passed")
    if "wavy" in cells:
        verdict[cells["wavy"].eq(True)] = "uneven coverage"
    if "damaged" in cells:
        verdict[cells["damaged"].eq(True)] = "damaged"
    colours = {
        "passed": plotting.BLUE,
        "uneven coverage": plotting.ORANGE,
        "damaged": plotting.PURPLE,
        TWO_CELLS: plotting.GREEN,
        TOO_MANY_COPIES: plotting.YELLOW,
        UNCLEAR_PLOIDY: plotting.PALETTE[8],
        "low coverage": plotting.GREY,
        "not strand-specific": plotting.RED,
    }
    x = {"title": "Reads in the cell", "rangemode": "tozero"}
    drawn = plotting.canvas(
        x=x, y={"title": "Strand purity", "rangemode": "tozero"}, legend=plotting.LEGEND_ABOVE, showlegend=True
    )
    for name, colour in colours.items():
        if len(rows := cells[verdict == name]):
            drawn.add_scatter(
                x=rows["reads"], y=rows["purity"].fillna(0), mode="markers", name=name.capitalize(),
                marker={"color": colour, "size": 8, "opacity": 0.8}, hovertext=labels(rows["cell"]),
                hovertemplate="%{hovertext}<br>%{x:,} reads, purity %{y:.2f}<extra></extra>",
                **link_rows("cells", rows.index),
            )  # fmt: skip
    return drawn.add_shape(plotting.guide(y=LEAST_PURITY))


def _has_chromosomes(result: Result) -> bool:
    return drawing.analysed(result) and len(result.details["chromosomes"]) > 1


@figure("Co-segregation", when=_has_chromosomes, summary=True)
def cosegregation(result: Result, *, sample: SampleControl = None) -> go.Figure:
    """The correlation over cells of the Watson share of 10 Mb blocks.

    A patch off the diagonal suggests a translocation, inverted if the correlation is negative. The translocation
    analysis tests it.
    """
    fractions, sample = drawing.of_sample(result, "watson_fractions", sample)
    if fractions["cell"].nunique() < 3:
        return plotting.message("This takes at least three cells.")
    units = block_units(fractions, list(fractions["cell"].unique()))
    units = units[:: plotting.stride(len(units), _MOST_BLOCKS)]
    r, _ = correlations(np.array([unit.watson for unit in units]))
    drawn = correlation_matrix(r, [unit.chrom for unit in units], [unit.name for unit in units])
    return plotting.showing(drawn, sample=sample)
