"""A sequence logo, drawn as one filled outline per base."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.tss.model.axis import BASE_CODES
from strandline.contract.arrays import FloatArray, IntArray
from strandline.results.plotting import BLUE, GREEN, GREY, NO_GRID, ORANGE, RED, canvas, labelled

LOGO_OFFSETS = np.arange(-40, 3)


def _ring(start: float, stop: float) -> list[tuple[float, float]]:
    """An open ring between two angles in degrees, within the unit square."""
    angles = np.radians(np.linspace(start, stop, 16))
    outer = [(0.5 + 0.5 * np.cos(angle), 0.5 + 0.5 * np.sin(angle)) for angle in angles]
    return outer + [(0.5 + 0.27 * np.cos(angle), 0.5 + 0.34 * np.sin(angle)) for angle in angles[::-1]]


_OUTLINES = {
    "A": [
        *[(0, 0), (0.38, 1), (0.62, 1), (1, 0), (0.77, 0), (0.69, 0.24), (0.31, 0.24), (0.365, 0.4), (0.635, 0.4)],
        *[(0.5, 0.79), (0.23, 0)],
    ],
    "C": _ring(38, 322),
    "G": [*_ring(38, 360)[:16], (0.52, 0.5), (0.52, 0.36), (0.746, 0.36), *_ring(38, 335)[16:]],
    "T": [(0, 1), (1, 1), (1, 0.84), (0.62, 0.84), (0.62, 0), (0.38, 0), (0.38, 0.84), (0, 0.84)],
}
_COLOURS = {"A": GREEN, "C": BLUE, "G": ORANGE, "T": RED}


def count_bases(letters: IntArray) -> IntArray:
    """From shape (sites, offsets) to (offsets, 4), in the order ACGT."""
    return np.column_stack([np.count_nonzero(BASE_CODES[letters] == code, axis=0) for code in range(4)])


def logo_numbers(counts: IntArray) -> pd.DataFrame:
    return pd.DataFrame({"offset": LOGO_OFFSETS, **dict(zip("ACGT", counts.T, strict=True))})


def promoter_axis(title: str, offsets: IntArray) -> dict[str, Any]:
    """Biologists call the site +1, and the base before it −1."""
    ticks = {"tickvals": list(range(-40, 1, 5)), "ticktext": [*(f"−{back}" for back in range(40, 0, -5)), "+1"]}
    return {"title": title, "range": [offsets[0] - 0.6, offsets[-1] + 0.6], **NO_GRID, **ticks}


def draw_logo(counts: IntArray, genome_counts: Sequence[int]) -> go.Figure:
    """From the `count_bases` of at least one site at `LOGO_OFFSETS`."""
    sites, background = int(counts.sum(axis=1).max()), np.array(genome_counts) + 1
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    bits = _information(shares, background / background.sum(), max(sites, 1))
    drawn = canvas(
        x=promoter_axis(f"Position relative to the start ({sites:,} sites)", LOGO_OFFSETS),
        y={"title": "Information (bits)", "range": [0, max(1.08 * bits.max(), 0.25)]},
        height=320,
        showlegend=False,
        hovermode="x",
    )
    drawn.add_traces(_letter_traces(LOGO_OFFSETS.astype(float), shares * bits[:, None]))
    hover = [", ".join(f"{base} {share:.0%}" for base, share in zip("ACGT", row, strict=True)) for row in shares]
    marker = {"opacity": 0, "color": GREY}
    return labelled(
        drawn.add_scatter(x=LOGO_OFFSETS, y=bits, mode="markers", marker=marker, hovertext=hover, hoverinfo="text")
    )


def _information(shares: FloatArray, background: FloatArray, sites: int) -> FloatArray:
    """Bits at each position against the genome's composition, less what chance gives so few sites."""
    with np.errstate(divide="ignore", invalid="ignore"):
        bits: FloatArray = np.nansum(shares * np.log2(shares / background), axis=1)
    return (bits - 3 / (2 * math.log(2) * sites)).clip(min=0)


def _letter_traces(offsets: FloatArray, heights: FloatArray) -> list[go.Scatter]:
    """`heights` has shape (offsets, 4) in the order ACGT. The tallest letter is on top."""
    order = np.argsort(heights, axis=1, kind="stable")
    stacked = np.cumsum(np.take_along_axis(heights, order, axis=1), axis=1)
    bottoms = np.take_along_axis(stacked, np.argsort(order, axis=1), axis=1) - heights
    shown = heights > 0.002 * heights.max()
    return [
        letters(base, offsets[own], bottoms[own, at], heights[own, at])
        for at, (base, own) in enumerate(zip("ACGT", shown.T, strict=True))
    ]


def letters(base: str, centres: FloatArray, bottoms: FloatArray, heights: FloatArray) -> go.Scatter:
    """One base as outlines, which unlike text always fit their column."""
    x, y = np.array([*_OUTLINES[base], _OUTLINES[base][0], (np.nan, np.nan)]).T
    return go.Scatter(
        x=(centres[:, None] - 0.46 + 0.92 * x).ravel().astype(np.float32),
        y=(bottoms[:, None] + heights[:, None] * y).ravel().astype(np.float32),
        name=base,
        mode="lines",
        fill="toself",
        fillcolor=_COLOURS[base],
        line={"width": 0},
        hoverinfo="skip",
        showlegend=False,
    )
