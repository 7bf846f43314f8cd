"""The figures of a `strandseq-inversions` result."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.model.inversion_genotypes import NO_CALL
from strandline.contract.parameters import pick
from strandline.results import plotting
from strandline.results.plotting import chosen, label, labels, link_rows
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_INVERSIONS, _MOST_SAMPLES, _MOST_POINTS = 60, 30, 4000
_COLOURS = {
    "Not inverted": plotting.SKY,
    "Heterozygous": plotting.ORANGE,
    "Homozygous": plotting.RED,
    "Not confident": plotting.GREY,
}

SampleControl = Annotated[str | None, pick("The sample.", table="samples", column="sample", narrows=True)]
IntervalControl = Annotated[str | None, pick("The interval to mark.", table="genotypes", column="interval")]


def _verdicts(rows: pd.DataFrame) -> "np.ndarray":
    """Each row's place in `_COLOURS`."""
    has_one, has_zero = (rows["genotype"].str.contains(digit).to_numpy(bool) for digit in "10")
    return np.where(rows["confident"], has_one * (2 - has_zero), 3)


def _described(rows: pd.DataFrame) -> list[str]:
    return [
        f"{label(interval)} in {label(sample)}: {genotype}" + f", probability {chance:.3g}" * (genotype != NO_CALL)
        for interval, sample, genotype, chance in rows[["interval", "sample", "genotype", "probability"]].to_numpy()
    ]


def _shown(result: Result, *, interval: IntervalControl = None) -> pd.DataFrame:
    """The longest inversions and the chosen interval, in the first samples."""
    rows, longest = result.table("genotypes"), result.table("inversions").nlargest(_MOST_INVERSIONS, "size")
    return rows[
        rows["interval"].isin([*longest["interval"], interval])
        & rows["sample"].isin(result.details["samples"][:_MOST_SAMPLES])
    ]


@figure("Genotypes", numbers=_shown)
def genotype_map(result: Result, *, interval: IntervalControl = None) -> go.Figure:
    """Each inversion in each sample, in the order of the genome. Click a square to see its reads."""
    rows = _shown(result, interval=interval)
    if rows.empty:
        return plotting.message("No sample has an inversion.")
    samples, names = list(rows["sample"].unique()), list(rows["interval"].unique())
    z, numbers, text = (
        np.reshape(values, (len(samples), -1)).T for values in (_verdicts(rows), rows.index, _described(rows))
    )
    y = plotting.name_axis("Inversion", names, top_down=True, ticks=_MOST_INVERSIONS + 1)
    drawn = plotting.canvas(
        x=plotting.name_axis("Sample", samples, most=16), y=y, height=190 + max(16, 200 // len(names)) * len(names)
    )
    drawn.add_heatmap(
        z=z, hovertext=text.tolist(), hoverinfo="text", xgap=2, ygap=2,
        **plotting.categories(list(_COLOURS.values())), **link_rows("genotypes", numbers),
    )  # fmt: skip
    total, everyone = result.tables["inversions"].rows, len(result.details["samples"])
    parts = [f"The longest {_MOST_INVERSIONS} of {total:,} inversions"] * (total > _MOST_INVERSIONS)
    parts += [f"The first {_MOST_SAMPLES} of {everyone:,} samples"] * (everyone > _MOST_SAMPLES)
    return plotting.add_key(plotting.titled(drawn, " · ".join(parts)) if parts else drawn, _COLOURS)


def _shares(result: Result, *, sample: SampleControl = None, interval: IntervalControl = None) -> pd.DataFrame:
    rows = result.table("genotypes")
    rows = rows[rows["sample"] == chosen(sample, result.details["samples"], "sample")]
    first, second = (rows[f"{kind}_counts_w"] + rows[f"{kind}_counts_c"] for kind in ("cc", "wc"))
    rows = rows.assign(
        reads=first, watson_share_cc=rows["cc_counts_w"] / first, watson_share_wc=rows["wc_counts_w"] / second
    )
    rows = rows[first > 0]
    thinned = np.arange(len(rows)) % plotting.stride(len(rows), _MOST_POINTS) == 0
    kept = thinned | np.isin(_verdicts(rows), (1, 2)) | (rows["interval"] == interval)
    shown: pd.DataFrame = rows.loc[
        kept,
        ["sample", "interval", "genotype", "probability", "confident", "reads", "watson_share_cc", "watson_share_wc"],
    ]
    return shown


@figure("Reads in each interval", numbers=_shares)
def composite_shares(result: Result, *, sample: SampleControl = None, interval: IntervalControl = None) -> go.Figure:
    """In WW and CC cells, none, half or all of an interval's reads are inverted. Many reads in between fit no
    genotype. Of very many intervals, the inverted ones and an even sample of the rest are drawn.
    """
    rows, sample = (
        _shares(result, sample=sample, interval=interval),
        chosen(sample, result.details["samples"], "sample"),
    )
    if rows.empty:
        return plotting.message("No interval has reads in this sample.")
    x = {
        "title": "Reads of WW and CC cells",
        "type": "log",
        "dtick": 1 if rows["reads"].max() > 30 * rows["reads"].min() else "D2",
    }
    y = {"title": "Share of them that is inverted", "range": [-0.05, 1.05], "dtick": 0.25, "zeroline": False}
    drawn = plotting.canvas(x=x, y=y, height=440, legend=plotting.LEGEND_ABOVE, showlegend=True)
    for at, (name, colour) in enumerate(_COLOURS.items()):
        if len(some := rows[_verdicts(rows) == at]):
            drawn.add_scatter(
                x=some["reads"], y=some["watson_share_cc"], mode="markers", name=name, hovertext=_described(some),
                hoverinfo="text", marker={"color": colour, "size": 9 if len(rows) < 300 else 5, "opacity": 0.8},
                **link_rows("genotypes", some.index),
            )  # fmt: skip
    if len(marked := rows[rows["interval"] == interval]):
        ring = {"symbol": "circle-open", "size": 18, "color": plotting.GREEN, "line": {"width": 2}}
        drawn.add_scatter(
            x=marked["reads"],
            y=marked["watson_share_cc"],
            mode="markers",
            marker=ring,
            name=labels([interval], 40)[0],
            **plotting.DECORATION,
        )
    return plotting.showing(plotting.titled(drawn, label(sample)), sample=sample)


FIGURES = [genotype_map, composite_shares]
