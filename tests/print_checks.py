"""What is wrong with the text of a saved image. Shares nothing with the code that laid it out."""

import html
import re
from collections import Counter

import numpy as np

SMALLEST_PT = 5
TALLEST_MM = 240
_TOUCH_MM = 0.05
_AMOUNT = re.compile(r"[−-]?[\d,]*[.,]\d+")


def print_faults(figure, image):
    """`figure` is Plotly's, and `image` is what `Studio.print` made of it."""
    texts, size = image["texts"], np.array([image["widthMm"], image["heightMm"]])
    lines = [(number, np.array(line)) for number, text in enumerate(texts) for line in text["lines"]]
    words = [text["words"] for text in texts]
    outside = {number for number, line in lines if _leaves(line, [0, size]) or _leaves(line, texts[number]["window"])}
    dropped = Counter(map(_letters, wanted_texts(figure))) - Counter(map(_letters, words))
    faults = {
        "overlapping": [(words[one], words[other]) for one, other in _overlaps(lines)],
        "clipped": [words[number] for number in sorted(outside)],
        "dropped": [text for text in dropped if text],
        f"under {SMALLEST_PT} pt": [text["words"] for text in texts if text["pt"] < SMALLEST_PT - 0.05],
        "taller than a page": [size[1]] * int(size[1] > TALLEST_MM + 1),
    }
    return [f"{kind} ({len(found)}): {found[:4]}" for kind, found in faults.items() if found]


def _leaves(line, window):
    return window is not None and ((line + _TOUCH_MM < window[0]).any() or (line - _TOUCH_MM > window[1]).any())


def _letters(markup):
    """Lines may break anywhere."""
    return re.sub(r"[\s\u200b]", "", markup)


def _overlaps(lines):
    """The pairs of texts with lines that cross. By the separating axis theorem, after sifting by bounds."""
    if not lines:
        return []
    corners = np.array([line for _, line in lines])
    reaches = (corners.max(axis=1)[:, None] > corners.min(axis=1)[None] + _TOUCH_MM).all(axis=2)
    pairs = set()
    for one, other in zip(*np.nonzero(np.triu(reaches & reaches.T, 1)), strict=True):
        sides = np.concatenate([np.diff(corners[at][:3], axis=0) for at in (one, other)])
        first, second = (corners[at] @ (sides / np.linalg.norm(sides, axis=1)[:, None]).T for at in (one, other))
        depth = np.minimum(first.max(axis=0), second.max(axis=0)) - np.maximum(first.min(axis=0), second.min(axis=0))
        if lines[one][0] != lines[other][0] and depth.min() > _TOUCH_MM:
            pairs.add((lines[one][0], lines[other][0]))
    return sorted(pairs)


def wanted_texts(figure):
    """All that a figure says, but what only repeats it: optional notes, bars' values, and some numbers of a scale."""
    layout, texts = figure.layout, []
    axes = [*figure.select_xaxes(), *figure.select_yaxes()]
    if any(trace.type.endswith("3d") for trace in figure.data):
        texts += [layout.scene[f"{side}axis"].title.text for side in "xyz"]
    for axis in (axis for axis in axes if axis.visible is not False):
        texts += [axis.title.text, *_names_on(axis)]
    texts += [note.text for note in layout.annotations if note.name not in ("optional", "cell number")]
    for trace in (trace for trace in figure.data if trace.visible in (None, True)):
        if trace.type.startswith("scatter") and "text" in (trace.mode or ""):
            texts += list(np.ravel(trace.text))
        if trace.type == "heatmap" and trace.texttemplate == "%{text}" and (layout.meta or {}).get("labelled"):
            texts += list(np.ravel(trace.text))
        scale = trace.marker if "marker" in trace and "showscale" in trace.marker else trace
        if "showscale" in scale and (scale.showscale or (scale.showscale is None and trace.type == "heatmap")):
            texts += [scale.colorbar.title.text]
    texts += [layout.title.text, layout.coloraxis.colorbar.title.text, *_legend(figure)]
    return [html.unescape(re.sub("<[^>]*>", "", str(text))) for text in texts if text]


def _names_on(axis):
    if axis.ticktext is None or axis.showgrid is not False or axis.showticklabels is False:
        return []
    low, high = sorted(axis.range) if axis.range and axis.type != "log" else (-np.inf, np.inf)
    ticks = zip(axis.tickvals, map(str, axis.ticktext), strict=True)
    return [text for at, text in ticks if (isinstance(at, str) or low <= at <= high) and not _AMOUNT.fullmatch(text)]


def _legend(figure):
    listed = [trace for trace in figure.data if trace.type in ("scatter", "scattergl", "scatter3d", "bar", "violin")]
    listed = [trace for trace in listed if trace.showlegend is not False and trace.x is not None and len(trace.x)]
    shown = figure.layout.showlegend or (figure.layout.showlegend is None and len(listed) > 1)
    return [figure.layout.legend.title.text, *(trace.name for trace in listed)] if shown and listed else []
