"""What a figure must have before it can go into a paper."""

import html
import re

import numpy as np
import pandas as pd

# Names such as cell_01, gene_A or control_forward.wig are the users' own, and stay as they are.
_IDENTIFIER = re.compile(r"\b[a-z]+(?:_[a-z][a-z0-9]*)+\b(?!\.\w)")
_SHOWN = {"text", "name", "hovertext", "hovertemplate", "ticktext", "texttemplate"}


def unnamed_axes(drawn):
    """`drawn` is a figure's JSON."""
    layout = drawn["layout"]
    if "scene" in layout:
        return [name for name in ("xaxis", "yaxis", "zaxis") if not _title(layout["scene"].get(name, {}))]
    used = {f"{side}axis{trace.get(f'{side}axis', side)[1:]}" for trace in drawn["data"] for side in "xy"}
    return sorted(name for name in used if not _title(layout.get(name, {})))


def _title(axis):
    return axis.get("title", {}).get("text")


def identifiers(part, shown=False):
    """The snake_case words in the titles, ticks, legends, notes and hover labels of a figure's JSON."""
    if isinstance(part, str):
        return set(_IDENTIFIER.findall(part)) if shown else set()
    if isinstance(part, dict):
        return set().union(*(identifiers(value, key in _SHOWN) for key, value in part.items() if key != "meta"))
    return set().union(*(identifiers(item, shown) for item in part)) if isinstance(part, list) else set()


def unexplained_colours(drawn):
    """The colours of data that neither the legend nor a colour bar explains. `drawn` is a Plotly figure.

    One colour alone needs no key, and grey is free for what recedes.
    """
    if (drawn.layout.meta or {}).get("labelled"):
        return set()
    listed = [trace for trace in drawn.data if trace.type != "heatmap" and trace["showlegend"] is not False]
    has_legend = drawn.layout.showlegend or (drawn.layout.showlegend is None and len(listed) > 1)
    keys = [_colours(trace) for trace in listed if has_legend and trace.name]
    keyed = {colour for colours in keys if len(colours) == 1 for colour in colours}
    scales = [trace.marker for trace in drawn.data if "marker" in trace and _get(trace.marker, "showscale")]
    keyed |= {_rgb(colour) for marker in scales for _, colour in marker.colorscale or ()}
    used = {colour for trace in drawn.data if "decoration" not in (trace.meta or {}) for colour in _colours(trace)}
    return {colour for colour in used - keyed if max(colour) - min(colour) > 12} if len(used) > 1 else set()


def _colours(trace):
    """Red, green and blue of the trace's marks. Those that a colour bar explains are left out."""
    if trace.type in {"heatmap", "contour"}:
        return {_rgb(colour) for _, colour in trace.colorscale or ()} if trace.showscale is False else set()
    marker = trace.marker if "marker" in trace and trace.marker.opacity != 0 else None
    marked = marker.color if marker and (trace.type == "bar" or "markers" in _get(trace, "mode", "markers")) else None
    if marked is not None and np.asarray(marked).dtype.kind in "fiu":
        return set() if marker.showscale or marker.coloraxis else {_rgb(at[1]) for at in marker.colorscale or ()}
    line = trace.line.color if "line" in trace else None
    first = next((colour for colour in (marked, _get(trace, "fillcolor"), line) if colour is not None), ())
    return {_rgb(colour) for colour in set(np.ravel(first))}


def _get(trace, key, default=None):
    return default if key not in trace or trace[key] is None else trace[key]


def _rgb(colour):
    if not colour.startswith("#"):
        return tuple(round(float(part)) for part in re.findall(r"[\d.]+", colour)[:3]) or (0, 0, 0)
    digits = colour[1:] if len(colour) > 5 else "".join(2 * digit for digit in colour[1:])
    return tuple(bytes.fromhex(digits)[:3])


def unnamed_columns(numbers):
    return [name for name in numbers if not isinstance(name, str) or name.lower() in {"", "x", "y", "z", "value"}]


_SCALES = (
    *(lambda values, unit=unit: values * unit for unit in (1, 100, 1e-3, 1e-6)),
    np.exp,
    np.log2,
    np.log10,
    lambda p: -np.log10(p.clip(min=1e-300)),
)


def shows_its_rows(drawn, trace, table):
    """Whether a linked trace's points are the rows of `table` that they lead to.

    They are if a column that tells those rows apart is plotted, or is written in the hover text or on the axis.
    """
    numbers = np.ravel(trace.customdata)
    linked = numbers >= 0
    if numbers.max(initial=-1) >= len(table):
        return False
    places, words = _points(drawn, trace, np.shape(trace.customdata))
    if any(len(values) != len(numbers) for values in (*places, words)):
        return False
    rows = table.iloc[numbers[linked]]
    plain = [name for name in rows if not any(isinstance(field, np.ndarray | bytes) for field in rows[name][:1])]
    spread = {name: rows[name].nunique() for name in plain}
    telling = [name for name in plain if spread[name] >= min(3, max(spread.values()))]
    # Two columns of names may tell the rows apart only together, as the alleles of two SNPs do.
    named = [name for name in plain if spread[name] > 1 and _is_written(rows[name], words[linked])]
    if len(named) > 1 and not rows.duplicated(named).any():
        return True
    return not linked.any() or any(
        _is_written(rows[name], words[linked]) or any(_is_plotted(rows[name], at[linked]) for at in places)
        for name in telling
    )


def _points(drawn, trace, shape):
    """Each point's coordinates on axes of numbers, and its words: the hover text, and its names on the other axes."""
    places, words = [], [_get(trace, key, "") for key in ("hovertext", "text")]
    for key in "xyz":
        values = _get(trace, key)
        if len(shape) == 2 and key != "z":
            values = np.arange(shape[key == "x"]) if values is None else np.asarray(values)[: shape[key == "x"]]
            values = np.broadcast_to(values if key == "x" else values[:, None], shape)
        if values is None:
            continue
        axis = drawn.layout[f"{key}axis{_get(trace, f'{key}axis', key)[1:]}"] if f"{key}axis" in trace else None
        values = pd.to_numeric(np.ravel(values), errors="coerce")
        if axis is not None and axis.ticktext is not None and axis.showgrid is False:
            names = dict(zip(axis.tickvals, axis.ticktext, strict=True))
            words.append([names.get(at, "") for at in np.round(values.astype(float))])
        else:
            places.append(values)
    size = int(np.prod(shape))
    columns = [np.full(size, part) if isinstance(part, str) else np.ravel(np.asarray(part, object)) for part in words]
    return places, np.array([html.unescape(" ".join(map(str, parts))) for parts in zip(*columns, strict=False)])


def _is_written(column, words):
    def forms(field):
        whole = isinstance(field, int | np.integer)
        return [f"{field:,}", str(field)] if whole else [field[:30]] if isinstance(field, str) and field else []

    # A gap between two lines has no words.
    said = [(field, text) for field, text in zip(column, words, strict=True) if text.replace("None", "").strip()]
    return bool(said) and all(any(form in text for form in forms(field)) for field, text in said)


def _is_plotted(column, places):
    if not pd.api.types.is_numeric_dtype(column):
        return False
    values = column.to_numpy(float, na_value=np.nan)
    known = np.isfinite(values) & np.isfinite(places)
    with np.errstate(all="ignore"):
        return known.any() and any(np.allclose(scale(values[known]), places[known], 1e-4, 1e-9) for scale in _SCALES)
