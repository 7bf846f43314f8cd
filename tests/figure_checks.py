"""What a figure must have before it can go into a paper."""

import re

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
