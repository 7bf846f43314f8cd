"""A sequence logo, drawn as one filled outline per base."""

import math

import numpy as np
import plotly.graph_objects as go

from strandline.contract.arrays import FloatArray
from strandline.results.plotting import BLUE, GREEN, ORANGE, RED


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


def information(shares: FloatArray, background: FloatArray, sites: int) -> FloatArray:
    """Bits at each position against the genome's composition, less what chance gives so few sites."""
    with np.errstate(divide="ignore", invalid="ignore"):
        bits: FloatArray = np.nansum(shares * np.log2(shares / background), axis=1)
    return (bits - 3 / (2 * math.log(2) * sites)).clip(min=0)


def logo_traces(offsets: FloatArray, heights: FloatArray) -> list[go.Scatter]:
    """`heights` has shape (offsets, 4) in the order ACGT. The tallest letter is on top."""
    order = np.argsort(heights, axis=1, kind="stable")
    stacked = np.cumsum(np.take_along_axis(heights, order, axis=1), axis=1)
    bottoms = np.take_along_axis(stacked, np.argsort(order, axis=1), axis=1) - heights
    traces = []
    for number, (base, outline) in enumerate(_OUTLINES.items()):
        x, y = np.array([*outline, outline[0], (np.nan, np.nan)]).T
        shown = heights[:, number] > 0.002 * heights.max()
        traces.append(
            go.Scatter(
                x=(offsets[shown, None] - 0.46 + 0.92 * x).ravel().astype(np.float32),
                y=(bottoms[shown, number, None] + heights[shown, number, None] * y).ravel().astype(np.float32),
                name=base,
                mode="lines",
                fill="toself",
                fillcolor=_COLOURS[base],
                line={"width": 0},
                hoverinfo="skip",
            )
        )
    return traces
