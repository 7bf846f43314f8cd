from typing import Annotated

import numpy as np
import plotly.graph_objects as go

from strandline.contract.parameters import option, pick, trial
from strandline.results.plotting import canvas, chosen, label, labels, link_rows, link_values, name_axis, showing
from strandline.results.views import export, figure

Cell = Annotated[str | None, pick("The cell to show.", table="cells", column="cell")]
Least = Annotated[int, trial("The smallest total to keep.", ge=0, le=100)]
Group = Annotated[str | None, pick("The group to show.", table="cells", column="group", narrows=True)]


@figure("Totals")
def totals(result, *, least: Least = 0, group: Group = None):
    """Points drawn with WebGL, each linked to its row."""
    cells = result.cells.query("total >= @least" + " and group == @group" * bool(group))
    points = {"x": cells.index, "y": cells.total, "hovertext": labels(cells.cell), "mode": "markers"}
    return canvas(x="Cell", y="Total").add_scattergl(**points, **link_rows("cells", cells.index))


@figure("One cell")
def one_cell(result, *, cell: Cell = None, doubled: Annotated[bool, option("Twice the total.")] = False):
    """It follows the chosen cell."""
    cells = result.cells.set_index("cell")
    cell = chosen(cell, cells.index.tolist(), "cell")
    drawn = canvas(x=name_axis("Cell", [cell]), y="Total", height=300)
    return showing(drawn.add_bar(x=[0], y=[cells.total[cell] * (1 + doubled)], name=label(cell)), cell=cell)


@figure("Heat map", wide=True)
def heat_map(result):
    """Two rows of cells, each linked to its name."""
    cells = result.cells
    names = link_values("cell", [cells.cell, cells.cell])
    return canvas(x="Cell", y="Row").add_heatmap(z=np.outer([1, 2], cells.total), **names)


@figure("Surface", wide=True)
def surface(result):
    """A 3-D scene, far down the page."""
    y, x = np.indices((5, 8)).reshape(2, -1)
    drawn = go.Figure(layout={"template": "none", "height": 900, "scene": {"zaxis": {"title": "Total"}}})
    return drawn.add_mesh3d(x=x, y=y, z=result.cells.total, intensity=result.cells.total, colorscale="Viridis")


@export("names.txt", "Names")
def names(result, path, *, least: Least = 0):
    """The cells that are kept."""
    path.write_text("\n".join(result.cells.query("total >= @least").cell))


FIGURES = [totals, one_cell, heat_map, surface]
LATER_FIGURES = [one_cell]
EXPORTS = [names]
