"""The co-segregation matrix, which both the variants' result and the links' result draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.contract.arrays import FloatArray
from strandline.results import plotting
from strandline.results.plotting import CORRELATIONS, labels

_MOST_TICKS = 32


def correlation_matrix(r: FloatArray, chroms: Sequence[str], names: Sequence[str], **trace: Any) -> go.Figure:
    """Pieces in genome order on both axes. Each is a category, which the hover shows; the ticks name chromosomes."""
    codes, distinct = pd.factorize(np.array(chroms, dtype=object))
    middles = np.bincount(codes, np.arange(len(codes))) / np.bincount(codes)
    roomy = [0]
    for at in range(1, len(middles)):
        if middles[at] - middles[roomy[-1]] >= len(codes) / _MOST_TICKS:
            roomy.append(at)
    axis = {
        "title": "Chromosome",
        "type": "category",
        "tickvals": middles[roomy].tolist(),
        "ticktext": labels((distinct[at].removeprefix("chr") or "extra" for at in roomy), 12),
        **plotting.NO_GRID,
        "constrain": "domain",
    }
    figure = plotting.canvas(x=axis, y=axis | {"autorange": "reversed", "scaleanchor": "x"}, height=600)
    figure.update_layout(
        coloraxis={"cmin": -1, "cmax": 1, "colorscale": CORRELATIONS, "colorbar": {"title": "Correlation", "len": 0.6}}
    )
    return figure.add_heatmap(
        z=r.astype(np.float32), x=labels(names), y=labels(names), coloraxis="coloraxis", hoverongaps=False,
        hovertemplate="%{x} and %{y}<br>r = %{z:.2f}<extra></extra>", **trace,
    )  # fmt: skip
