"""Parts that the tables and figures of both analyses share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.contract.arrays import FloatArray
from strandline.results.plotting import DECORATION, GREY
from strandline.results.result import Result

Descriptions = dict[str, str | tuple[str, str]]

READS_ONLY, READS_AND_REFERENCE = "reads only", "reads and reference"
SCALE_WORDS = {"linear": "age", "sqrt": "the square root of age", "log": "the logarithm of age"}
ACCURACY: Descriptions = {
    "estimator": "The estimator.",
    "cells": "Cells with both a known and an estimated age.",
    "mean_absolute_error": "Mean distance between estimated and known age.",
    "median_absolute_error": "Median distance between estimated and known age.",
    "bias": "Mean of estimated minus known age.",
    "r": ("r", "Pearson's correlation of estimated with known age."),
    "slope": "Slope of estimated on known age. Below 1, ages are pulled towards the middle.",
}


def age_title(result: Result, what: str = "Epigenetic age") -> str:
    unit = result.details["reference"]["unit"]
    return f"{what} ({unit})" if unit else what


def dodged(known: "pd.Series[float]") -> FloatArray:
    """Known ages, with the points of one age fanned out a little so that each interval can be seen."""
    ages, place = np.unique(known, return_inverse=True)
    gaps = np.diff(ages, prepend=-np.inf, append=np.inf)
    width = np.minimum(0.03 * (np.ptp(ages) or max(abs(ages[0]), 1)), 0.35 * np.minimum(gaps[:-1], gaps[1:]))[place]
    alike = known.groupby(known)
    count = alike.transform("size")
    return np.asarray(known + width * (2 * alike.cumcount() + 1 - count) / count)


def diagonal(figure: go.Figure, values: Sequence[float] | FloatArray, name: str) -> None:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.06 * (high - low) or 1
    ends = [low - margin, high + margin]
    line = {"color": GREY, "dash": "dash", "width": 1}
    figure.add_scatter(x=ends, y=ends, mode="lines", line=line, name=name, **DECORATION)
