"""What the Strand-seq figures share: controls, colours, the genome as an axis, and many shapes in one trace."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.strandseq.display.wording import DOUBTS, in_words
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.breakpoints import END_INTERVALS
from strandline.contract.arrays import FloatArray
from strandline.contract.parameters import pick
from strandline.results import plotting
from strandline.results.plotting import chosen, label, labels
from strandline.results.result import Result

SampleControl = Annotated[str | None, pick("The sample.", table="cells", column="sample", narrows=True)]
CellControl = Annotated[str | None, pick("The cell.", table="cells", column="cell")]
CALL_COLUMNS = [
    "sample", "cell", "chrom", "start", "end", "sv_call_name", "dose", "event", "filter", "support", *END_INTERVALS,
]  # fmt: skip
"""What the figures say of a call. Earlier results have no `dose` and no intervals."""
_UNCLEAR_END = 2_000_000

_KINDS = {status.name: status.kind.capitalize() if status.copies else "No copy left" for status in st.STATUSES}
_KINDS["gain"] = "Extra copies"


def analysed(result: Result) -> bool:
    """Whether any cell passed. If none did, a result holds only counts."""
    return "events" in result.tables


def kinds_of(statuses: "pd.Series[str]") -> "pd.Series[str]":
    return statuses.map(_KINDS)


def chosen_sample(result: Result, sample: str | None) -> str:
    """By default, the first in which some cell passed."""
    passed = list(result.details["ploidy"])
    return passed[0] if sample is None else chosen(sample, list(result.table("cells", ["sample"])["sample"]), "sample")


def of_sample(result: Result, table: str, sample: str | None) -> tuple[pd.DataFrame, str]:
    """A table's rows for the chosen sample, numbered as in the table, and that sample."""
    rows, sample = result.table(table), chosen_sample(result, sample)
    return rows[rows["sample"] == sample], sample


def describe_calls(calls: pd.DataFrame) -> list[str]:
    return [
        f"{call['event']}: {in_words(call['sv_call_name'])} at {label(call['chrom'])}:"
        f"{call['start'] / 1e6:.1f}–{call['end'] / 1e6:.1f} Mb"
        + ("" if call["filter"] == "PASS" else f" (filtered: {DOUBTS.get(call['filter'], call['filter'])})")
        + (", a candidate" if call["support"] == "candidate" else "")
        + ("; how many copies it changes is unclear" if pd.isna(call.get("dose", 1)) else "")
        + "".join(
            f"<br>… its {end} may lie from {call[f'{end}_low'] / 1e6:.1f} to {call[f'{end}_high'] / 1e6:.1f} Mb"
            for end in ("start", "end")
            if call.get(f"{end}_high", 0) - call.get(f"{end}_low", 0) > _UNCLEAR_END
        )
        for call in calls.filter(CALL_COLUMNS).to_dict("records")
    ]


class GenomeAxis:
    """Chromosomes end to end, in megabases."""

    def __init__(self, lengths: Sequence[tuple[str, int]]) -> None:
        self.names = [name for name, _ in lengths]
        self.edges = np.append(0, np.cumsum([length for _, length in lengths])) / 1e6

    @classmethod
    def of(cls, result: Result, sample: str) -> "GenomeAxis":
        """Without the chromosomes that have no reads."""
        masked = result.table("masked")
        absent = set(masked["chrom"][(masked["sample"] == sample) & (masked["reason"] == "absent_chromosome")])
        lengths = result.details["chromosomes"]
        return cls([entry for entry in lengths if entry[0] not in absent] or lengths)

    def at(self, rows: pd.DataFrame, column: str) -> FloatArray:
        offsets = pd.Series(self.edges[:-1], self.names).reindex(rows["chrom"]).to_numpy()
        return np.asarray(offsets + rows[column].to_numpy() / 1e6)

    def settings(self) -> dict[str, Any]:
        common = {"range": [0, self.edges[-1]], **plotting.NO_GRID}
        if len(self.names) == 1:
            return {"title": f"Position on {label(self.names[0])} (Mb)", **common}
        shown = np.flatnonzero(np.diff(self.edges) >= self.edges[-1] / 70)
        names = labels((self.names[at].removeprefix("chr") for at in shown), 12)
        middles = (self.edges[:-1] + self.edges[1:])[shown] / 2
        return {"title": "Chromosome", "tickvals": middles, "ticktext": names, **common}

    def borders(self, low: float, high: float) -> go.Scatter:
        inner = self.edges[1:-1]
        return segments(inner, low, inner, high, line={"color": plotting.GREY, "width": 0.6}, showlegend=False)


def _joined(*points: Any) -> FloatArray:
    """The points of each shape in turn, with a gap after each shape."""
    return np.column_stack(np.broadcast_arrays(*points, np.nan)).astype(np.float32).ravel()


def segments(x0: Any, y0: Any, x1: Any, y1: Any, **style: Any) -> go.Scatter:
    x0, y0, x1, y1 = np.broadcast_arrays(x0, y0, x1, y1)
    return go.Scatter(x=_joined(x0, x1), y=_joined(y0, y1), mode="lines", hoverinfo="skip", **style)


def rectangles(x0: Any, y0: Any, x1: Any, y1: Any, colour: str, **style: Any) -> go.Scatter:
    x0, y0, x1, y1 = np.broadcast_arrays(x0, y0, x1, y1)
    return filled(_joined(x0, x1, x1, x0, x0), _joined(y0, y0, y1, y1, y0), colour, **style)


def filled(x: FloatArray, y: FloatArray, colour: str, **style: Any) -> go.Scatter:
    return go.Scatter(x=x, y=y, mode="none", fill="toself", fillcolor=colour, hoverinfo="skip", **style)
