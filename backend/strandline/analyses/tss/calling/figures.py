"""Figures of a calling run (scores, agreement with a reference, library checks)."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.tss.calling.tables import false_shares
from strandline.analyses.tss.model.comparison import ReferenceSites
from strandline.analyses.tss.sites import figures
from strandline.analyses.tss.sites.controls import Threshold, has_table
from strandline.analyses.tss.sites.figures import with_slider
from strandline.analyses.tss.sites.selection import places_of, select
from strandline.results.plotting import (
    BLUE,
    GREY,
    LEGEND_ABOVE,
    NO_GRID,
    ORANGE,
    SEQUENTIAL,
    add_key,
    canvas,
    cell_numbers,
    guide,
    label,
    link_rows,
    link_values,
    message,
    name_axis,
    titled,
)
from strandline.results.result import Result
from strandline.results.views import figure

_SCORE_BIN = 0.25
_MOST_LIBRARIES = 60


@figure("Scores and the threshold")
def scores(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """Candidates by score, and the share of the calls that each threshold would get wrong, as the run estimates it.
    Click a bar to try its threshold."""
    threshold = result.details["threshold"] if threshold is None else threshold
    score = result.arrow("candidates", ["score"])["score"].to_numpy()
    if not len(score):
        return with_slider(message("There are no candidates."), result, threshold)
    low, high = result.details["slider"]
    note = f"{np.count_nonzero(score >= threshold):,} sites score {threshold:g} or more"
    drawn = canvas(
        x={
            "title": "Score",
            "range": [min(low, threshold) - _SCORE_BIN, max(high, threshold) + _SCORE_BIN],
            "zeroline": False,
        },
        y={"title": "Candidates (log scale)", "type": "log", "dtick": 1},
        barmode="overlay",
        bargap=0.08,
        legend=LEGEND_ABOVE,
        shapes=[guide(x=threshold, dash="solid")],
    )
    for name, colour, members in (("Not called", GREY, score < threshold), ("Called", BLUE, score >= threshold)):
        bins, counts = np.unique(np.floor(score[members] / _SCORE_BIN) * _SCORE_BIN, return_counts=True)
        drawn.add_bar(
            x=bins,
            y=counts,
            offset=0,
            width=0.92 * _SCORE_BIN,
            name=name,
            marker_color=colour,
            **link_values("threshold", bins),
        )
    if "false_share" in result.summary:
        grid = np.arange(low, high, _SCORE_BIN)
        *shares, share = false_shares(result.arrow("candidates", ["score", "false_chance"]), np.r_[grid, threshold])
        note += (
            ""
            if np.isnan(share)
            else f"; about {share:.0%} of them are false"
            if share >= 0.005
            else "; under 1% of them are false"
        )
        right = {"overlaying": "y", "side": "right", "range": [0, 100], "tickmode": "linear", "dtick": 25, **NO_GRID}
        drawn.update_layout(yaxis2={"title": "Estimated false calls (%)", **right})
        line = {"mode": "lines", "line": {"color": ORANGE}, "yaxis": "y2", "name": "False calls"}
        drawn.add_scatter(x=grid, y=100 * np.array(shares), **line, **link_values("threshold", grid))
    return with_slider(titled(drawn, note), result, threshold)


def _curve_numbers(result: Result, *, threshold: Threshold = None) -> pd.DataFrame:
    return result.table("thresholds")


@figure("Precision and recall", when=has_table("thresholds"), numbers=_curve_numbers)
def precision_recall(result: Result, *, threshold: Threshold = None) -> go.Figure:
    """Agreement with the reference at each threshold; click the curve to choose one. Recall counts expressed sites
    only. A call that the reference lacks need not be false."""
    chosen, curve, listed = select(result, threshold), result.table("thresholds").dropna(), result.table("reference")
    at = places_of(chosen.axis, listed)
    order = np.argsort(at)
    found = ReferenceSites(chosen.axis, at[order], listed["expressed"].to_numpy()[order]).agreement(
        chosen.at, chosen.rules.tolerance
    )
    drawn = canvas(
        x={"title": "Recall", "range": [0, 1.03]},
        y={"title": "Precision", "range": [0, 1.03]},
        legend={"x": 0.02, "y": 0.02, "yanchor": "bottom"},
    )
    drawn.add_scatter(
        x=curve["recall"],
        y=curve["precision"],
        name="Every threshold",
        mode="lines+markers",
        marker={"size": 4},
        line_color=BLUE,
        hovertext=[f"Threshold {row.threshold:g}: {row.calls:,} calls, F1 {row.f1:.3f}" for row in curve.itertuples()],
        hoverinfo="text",
        **link_values("threshold", curve["threshold"]),
    )
    if len(best := curve[curve["threshold"] == result.summary.get("suggested_threshold")]):
        name = f"Suggested: {best['threshold'].iloc[0]:g} (held-out F1 {result.summary['held_out_f1']:.3f})"
        marker = {"symbol": "diamond-open", "size": 16, "color": GREY, "line": {"width": 2}}
        drawn.add_scatter(
            x=best["recall"], y=best["precision"], name=name, mode="markers", marker=marker, hoverinfo="skip"
        )
    name = f"Chosen: {chosen.threshold:g} (F1 {found.f1:.3f})"
    drawn.add_scatter(
        x=[found.recall], y=[found.precision], name=name, mode="markers", marker={"size": 11, "color": ORANGE}
    )
    return with_slider(drawn, result, chosen.threshold)


def _library_names(libraries: pd.DataFrame) -> list[str]:
    one = libraries["condition"].nunique() == 1
    return [f"{'' if one else f'{row.condition} '}{row.library} {row.replicate}" for row in libraries.itertuples()]


def _saying_how_many(drawn: go.Figure, result: Result) -> go.Figure:
    count = result.tables["libraries"].rows
    return titled(drawn, f"The first {_MOST_LIBRARIES} of {count:,} libraries") if count > _MOST_LIBRARIES else drawn


@figure("Library depth", numbers=lambda result: result.table("libraries"))
def library_depth(result: Result) -> go.Figure:
    """Read starts in each library, and whether its tracks were read as coverage or as 5′ ends. A factor shows that
    they had been scaled. The table of libraries has the details."""
    libraries = result.table("libraries").head(_MOST_LIBRARIES)
    kinds = libraries["signal"].map({"coverage": "coverage", "ends": "5′ ends"})
    drawn = canvas(
        x={"title": "Read starts", "range": [0, 1.5 * libraries["starts"].max()]},
        y=name_axis("Library", _library_names(libraries), top_down=True),
        height=max(420, 20 * len(libraries) + 100),
    )
    drawn.add_bar(
        x=libraries["starts"],
        y=libraries.index,
        orientation="h",
        marker_color=np.where(libraries["library"] == "enriched", BLUE, GREY).tolist(),
        text=[kind + f" × {unit:.4g}" * (unit != 1) for kind, unit in zip(kinds, libraries["unit"], strict=True)],
        textposition="outside",
        cliponaxis=False,
        hovertext=[
            f"{label(row.forward)}<br>{label(row.reverse)}<br>{row.starts:,} starts" for row in libraries.itertuples()
        ],
        hoverinfo="text",
        **link_rows("libraries", libraries.index),
        showlegend=False,
    )
    return add_key(_saying_how_many(drawn, result), {"Enriched": BLUE, "Control": GREY})


@figure("Agreement between libraries", when=lambda result: result.tables["libraries"].rows > 1, summary=True)
def library_agreement(result: Result) -> go.Figure:
    """Correlation of log read starts at the called sites. Replicates should agree best; one that does not may be
    mislabelled."""
    names = _library_names(result.table("libraries").head(_MOST_LIBRARIES))
    rows = result.arrow("correlations")["correlations"].to_pylist()
    values = np.array(rows)[:_MOST_LIBRARIES, :_MOST_LIBRARIES]
    if np.isnan(values).all():
        return message("There are too few sites to compare the libraries.")
    drawn = canvas(
        x=name_axis("Library", names, most=24) | {"tickangle": -45},
        y=name_axis("Library", names, top_down=True, most=24),
        height=max(420, 14 * len(names) + 200),
    )
    lowest = min(0, np.nanmin(values))
    if len(names) <= 8:
        drawn.update_layout(annotations=cell_numbers(values, ".2f", (lowest, 1)))
    colours = {
        "colorscale": SEQUENTIAL,
        "zmin": lowest,
        "zmax": 1,
        "colorbar": {"title": "Correlation"},
    }
    return _saying_how_many(drawn, result).add_heatmap(
        z=values,
        hovertemplate="r = %{z:.3f}<extra></extra>",
        **colours,
    )


FIGURES = [
    figures.site_map,
    scores,
    precision_recall,
    figures.class_overlap,
    figures.utr_lengths,
    figures.condition_overlap,
    figures.offsets,
    figures.promoter_logo,
    library_depth,
    library_agreement,
]
