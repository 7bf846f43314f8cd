"""What all figures share: colours, safe labels, common parts, and links to tables.

A figure sets only its data's colours. The page or the report supplies the light or dark template.
"""

import html
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import plotly.graph_objects as go

from strandline.contract.arrays import FloatArray
from strandline.contract.errors import InputError, clipped

# Okabe and Ito's colours, then three of Tol's: told apart with any colour vision, on white and on black.
# The blue is lighter than theirs, so that thin lines and text show on a dark page.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = (
    "#147DC2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#DDCC33",
)  # fmt: skip
GREY = "#8C8C8C"
FAINT = "rgba(140, 140, 140, 0.25)"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, "#AA4499", "#999933", "#44AA99")
# Viridis without its darkest end, which on a dark page would pass for a missing value.
SEQUENTIAL = ("#46408A", "#365C8D", "#2A788E", "#21918C", "#22A884", "#44BF70", "#7AD151", "#BDDF26", "#FDE725")

LEGEND_ABOVE: dict[str, Any] = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
NO_GRID: dict[str, Any] = {"showgrid": False, "zeroline": False}
P_AXIS: dict[str, Any] = {"title": "−log₁₀ p", "rangemode": "tozero"}
DECORATION: dict[str, Any] = {"hoverinfo": "skip", "meta": {"decoration": True}}
"""Settings of a trace that is no data, such as a shaded band: it takes no clicks and is not among the numbers."""
OPTIONAL: dict[str, Any] = {"name": "optional"}
"""Settings of an annotation that only repeats what the figure shows. It is left out where there is no room."""


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def translucent(hex_colour: str, opacity: float) -> str:
    """A tint that works on a light and on a dark page."""
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"


# Weak correlations are noise, so they fade into the page.
CORRELATIONS = (
    (0, BLUE), (0.35, translucent(BLUE, 0.15)), (0.5, translucent(GREY, 0.08)),
    (0.65, translucent(RED, 0.15)), (1, RED),
)  # fmt: skip


def categories(colours: Sequence[str]) -> dict[str, Any]:
    """Heat map settings that give the values 0, 1, 2, ... these colours."""
    steps = [[(at + end) / len(colours), shade] for at, shade in enumerate(colours) for end in (0, 1)]
    return {"colorscale": steps, "zmin": -0.5, "zmax": len(colours) - 0.5, "showscale": False}


def label(text: object, most: int = 200) -> str:
    """Users' text for a title, tick, legend or hover: Plotly would read tags in it as markup.

    Never put users' text into a `hovertemplate`, where ``%{`` is markup too; pass it as `hovertext`.
    """
    name = str(text)
    # The middle goes, since the names of one study mostly differ at an end.
    if len(name) > most:
        name = f"{name[: most // 2]}…{name[len(name) - (most - 1) // 2 :]}"
    return html.escape(name, quote=False)


def labels(texts: Iterable[object], most: int = 200) -> list[str]:
    """`label` for names that stand together. If two would be shortened alike, the ending that all share goes first."""
    names = [str(text) for text in texts]
    shown = [label(name, most) for name in names]
    if len(set(shown)) == len(set(names)):
        return shown
    from_the_end = zip(*(name[:0:-1] for name in names), strict=False)
    shared = len(list(takewhile(lambda letters: len(set(letters)) == 1, from_the_end)))
    return [label(name[: len(name) - shared] + "…" * (shared > 0), most) for name in names]


def canvas(*, x: str | Mapping[str, Any], y: str | Mapping[str, Any], **layout: Any) -> go.Figure:
    """An empty figure with named axes. An axis is its title, or Plotly's settings with a title."""
    xaxis, yaxis = ({"title": axis} if isinstance(axis, str) else dict(axis) for axis in (x, y))
    for axis in (xaxis, yaxis):
        if axis.get("type") == "log":  # Plotly would write 50 and 200 as a small 5 and 2.
            axis.setdefault("minorloglabels", "complete")
    return go.Figure(layout={"template": "none", "xaxis": xaxis, "yaxis": yaxis, **layout})


def name_axis(
    title: str, names: Sequence[object], *, top_down: bool = False, most: int = 40, ticks: int = 60
) -> dict[str, Any]:
    """An axis of users' names, for data plotted at 0, 1, 2, ...

    Plotting the names themselves would merge ``01`` with ``1``, and any two that are shortened alike.
    Names are shortened to `most` characters, and at most `ticks` of them are written.
    """
    ends = [-0.5, max(len(names), 1) - 0.5]
    every = stride(len(names), ticks)
    return {
        "title": title,
        "tickvals": list(range(0, len(names), every)),
        "ticktext": labels(names[::every], most),
        "range": ends[::-1] if top_down else ends,
        **NO_GRID,
    }


def count_axis(title: str, highest: float) -> dict[str, Any]:
    """An axis of counts, on which Plotly would tick halves if they are few."""
    return {"title": title, "tickformat": ",d", "dtick": 1 if highest <= 6 else None}


def guide(*, x: float | None = None, y: float | None = None, colour: str = GREY, dash: str = "dot") -> dict[str, Any]:
    """A shape: the line across the whole plot at one x, or at one y."""
    along, across, at = ("y", "x", x) if y is None else ("x", "y", y)
    ends = {f"{along}ref": "paper", f"{along}0": 0, f"{along}1": 1, f"{across}0": at, f"{across}1": at}
    return {"type": "line", "line": {"color": colour, "dash": dash, "width": 1.5}, **ends}


def heading(text: str, **place: Any) -> dict[str, Any]:
    """An annotation above the plot, at its left unless `place` says otherwise."""
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, **corner, **place}


def titled(figure: go.Figure, text: str) -> go.Figure:
    """Say which things the figure shows, such as whose cell or how many of how many. Users' text needs `label`."""
    return figure.update_layout(title_text=text)


def add_key(figure: go.Figure, colours: Mapping[str, str], *, symbol: str = "square") -> go.Figure:
    """Put what each colour means into the legend, for marks that are coloured one by one and for `categories`."""
    for name, shade in colours.items():
        marker = {"color": shade, "symbol": symbol, "size": 10}
        figure.add_scatter(x=[None], y=[None], mode="markers", name=name, marker=marker, showlegend=True, **DECORATION)
    placed = figure.layout.legend.to_plotly_json().keys() & {"x", "y"}
    return figure.update_layout(showlegend=True, legend={} if placed else LEGEND_ABOVE)


def labelled(figure: go.Figure) -> go.Figure:
    """Declare that the colours need no key, since each coloured mark has its name on it or on its axis."""
    return _noted(figure, labelled=True)


def _noted(figure: go.Figure, **notes: Any) -> go.Figure:
    figure.layout.meta = (figure.layout.meta or {}) | notes
    return figure


def cell_numbers(
    grid: FloatArray, number_format: str, scale: tuple[float, float] | None = None
) -> list[dict[str, Any]]:
    """Annotations that write a heat map's values, where its own text would be grey on green or unseen in the dark.

    They take the page's colour, unless `scale` gives the values at the ends of `SEQUENTIAL`. Where the cells are too
    small for one of them, all are left out.
    """

    def ink(value: Any) -> dict[str, Any]:
        return {"font": {"color": "#FFF" if value < np.interp(0.42, (0, 1), scale) else "#000"}} if scale else {}

    return [
        {"x": x, "y": y, "text": format(value, number_format).replace("-", "−"), "showarrow": False}
        | ink(value)
        | {"name": "cell number"}
        for (y, x), value in np.ndenumerate(grid)
        if not np.isnan(value)
    ]


def point_names(x: FloatArray, y: FloatArray, names: Sequence[str], *, width: float) -> list[dict[str, Any]]:
    """Annotations above points, the first ones first, leaving out those that would collide. `width` is the x range."""
    notes: list[dict[str, Any]] = []
    for across, up, name in zip(x, y, labels(names, 14), strict=True):
        if name and all(abs(across - n["x"]) > 0.16 * width or abs(up - n["y"]) > 0.06 * y.max() for n in notes):
            notes.append({"x": across, "y": up, "text": name, "showarrow": False, "yshift": 11, "font": {"size": 11}})
    return [note | OPTIONAL for note in notes]


def error_bars(value: Any, lower: Any, upper: Any, colour: str = GREY, **style: Any) -> dict[str, Any]:
    above, below = np.asarray(upper - value, dtype=float), np.asarray(value - lower, dtype=float)
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1, "width": 0, **style}


def minus_log10(p: Any) -> FloatArray:
    """Finite even where p underflowed to 0."""
    return np.asarray(np.abs(np.log10(np.asarray(p, dtype=float).clip(min=1e-300))))


def spread(count: int) -> FloatArray:
    """Offsets from -1 to 1 that keep points apart. Golden-ratio steps are even, and the same on every drawing."""
    return np.asarray((np.arange(count) * 0.618034 + 0.5) % 1 * 2 - 1)


def stride(count: int, most: int) -> int:
    """The step that thins `count` things evenly to at most `most`."""
    return int(-(-count // most)) or 1


def link_rows(table: str, rows: Any) -> dict[str, Any]:
    """Trace settings that make a click on a point choose its row of a table: numbered from 0, and -1 for none.

    A heat map takes a grid of rows. A line also takes clicks between two points of one row.
    """
    return {"meta": {"table": table}, "customdata": np.asarray(rows, dtype=np.int32)}


def link_values(control: str, values: Any) -> dict[str, Any]:
    """Trace settings that make a click on a point set a control to that point's value."""
    return {"meta": {"control": control}, "customdata": np.asarray(values, dtype=object).tolist()}


def showing(figure: go.Figure, **controls: Any) -> go.Figure:
    """Tell the page which values the figure chose for controls that were left unset."""
    return _noted(figure, controls=controls)


def sliding(figure: go.Figure, **ranges: Sequence[float]) -> go.Figure:
    """Tell the page the lowest and highest value that is worth trying for each of these controls."""
    return _noted(figure, ranges=ranges)


def chosen(value: str | None, known: Sequence[str], control: str) -> str:
    """The value of a control that picks one of `known`; the first if it is unset."""
    if value is None and len(known):
        return known[0]
    if value is None or value not in known:
        raise InputError(
            f"This result has no {control.replace('_', ' ')} {clipped(value or '')!r}.",
            code="unknown-choice",
            field=control,
        )
    return value


def message(text: str) -> go.Figure:
    """A figure that says why there is nothing to draw."""
    hidden = {"visible": False}
    note = {"text": label(text), "showarrow": False, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
    return canvas(x=hidden, y=hidden, annotations=[note], height=200)
