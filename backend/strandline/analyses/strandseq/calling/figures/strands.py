"""Watson and Crick reads along chromosomes: all of one cell's, or one chromosome in many cells."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow.parquet as pq

from strandline.analyses.strandseq.display import drawing
from strandline.analyses.strandseq.display.colours import CRICK, KIND_COLOURS, STATE_COLOURS, WATSON
from strandline.analyses.strandseq.display.drawing import CellControl, SampleControl
from strandline.analyses.strandseq.model.bins import Bins
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import counted
from strandline.contract.parameters import option, pick
from strandline.results import plotting
from strandline.results.plotting import chosen, label, link_rows, link_values
from strandline.results.result import Result
from strandline.results.views import figure

CELLS_PER_PAGE = 16
_BARS_PER_CHROMOSOME = 850
_BARS = 6500
_REACH = 0.4
"""How far the bars go, at twice the usual depth, on each side of a lane of width 1."""
_MOST_LYING = 3
_CHOSEN = "#E0218A"

ChromControl = Annotated[str | None, pick("The chromosome.", table="copy_number", column="chrom", title="Chromosome")]
EventControl = Annotated[
    str | None, pick("Its carriers come first.", table="events", column="event", about="event,chrom,start,status")
]
Page = Annotated[int | None, option(f"{CELLS_PER_PAGE} cells to a page. By default the chosen cell's.", ge=1)]


def _bars(result: Result, cells: pd.DataFrame, chroms: Sequence[str]) -> pd.DataFrame:
    """`cell chrom start end watson crick reach`: normalised reads per bin, averaged into a bounded number of bars.

    `cells` are rows of the table of cells, whose index is each one's row group in the table of counts.
    """
    stored = result.table("bins")
    stored = stored[stored["sample"] == cells["sample"].iloc[0]].reset_index(drop=True)
    usable, shown = ~stored["masked"].to_numpy(), np.flatnonzero(stored["chrom"].isin(chroms))
    chromosome, names = pd.factorize(stored["chrom"])
    bins = Bins(list(names), chromosome, stored["start"].to_numpy(), stored["end"].to_numpy()).take(shown)
    joined = max(-(-len(shown) // _BARS), -(-np.bincount(bins.chromosome).max() // _BARS_PER_CHROMOSOME))
    first = bins.windows(joined * result.details["bin_size"])
    exposure = stored["exposure"].to_numpy()
    # Masked bins are drawn only where a whole bar is masked, so that they distort no other.
    weight = usable[shown] | np.repeat(~np.logical_or.reduceat(usable[shown], first), np.diff(first, append=len(shown)))
    frames = []
    with pq.ParquetFile(result.table_path("counts")) as counts:
        for group, cell in zip(cells.index, cells["cell"], strict=True):
            w, c = (column.to_numpy() for column in counts.read_row_group(group, ["w", "c"], use_threads=False).columns)
            level = ((w + c) / exposure)[usable if usable.any() else shown]
            watson, crick = (
                np.add.reduceat(reads[shown] * weight, first) / np.add.reduceat(exposure[shown] * weight, first)
                for reads in (w, c)
            )
            reach = 2 * max(float(np.median(level)), float(level.mean()) / 2, 0.5)
            frames.append(bins.merged(first).frame().assign(cell=cell, watson=watson, crick=crick, reach=reach))
    return pd.concat(frames, ignore_index=True)


class _Lanes:
    """Draws rows of `start` and `end` into numbered lanes, upright or lying. Watson is on a lane's lower side."""

    def __init__(self, key: str, names: Sequence[str], *, upright: bool) -> None:
        self.key, self.names, self.upright = key, pd.Index(names), upright

    def of(self, rows: pd.DataFrame) -> tuple[FloatArray, FloatArray, FloatArray]:
        lane = self.names.get_indexer(pd.Index(rows[self.key])).astype(float)
        return lane, rows["start"].to_numpy() / 1e6, rows["end"].to_numpy() / 1e6

    def xy(self, across: Any, along: Any) -> tuple[Any, Any]:
        return (across, along) if self.upright else (along, across)

    def boxes(self, rows: pd.DataFrame, low: float, high: float, colour: str, **style: Any) -> go.Scatter:
        lane, start, end = self.of(rows)
        return drawing.rectangles(*self.xy(lane + low, start), *self.xy(lane + high, end), colour, **style)

    def reads(self, bars: pd.DataFrame) -> Iterator[go.Scatter]:
        lane, start, end = self.of(bars)
        lanes = np.split(np.arange(len(bars)), np.flatnonzero(np.diff(lane)) + 1)
        for strand, side, colour in (("watson", -1, WATSON), ("crick", 1, CRICK)):
            tip = lane + side * _REACH * np.minimum(1, (bars[strand] / bars["reach"]).to_numpy())
            across = np.concatenate(
                [[lane[at[0]], *np.repeat(tip[at], 2), lane[at[0]], np.nan] for at in lanes], dtype=np.float32
            )
            steps = np.column_stack([start, end])
            along = np.concatenate(
                [[start[at[0]], *steps[at].ravel(), end[at[-1]], np.nan] for at in lanes], dtype=np.float32
            )
            yield drawing.filled(*self.xy(across, along), colour, name=strand.capitalize())

    def marks(self, rows: pd.DataFrame, offset: float, text: list[str], **style: Any) -> go.Scatter:
        lane, start, end = self.of(rows)
        x, y = self.xy(lane + offset, (start + end) / 2)
        return go.Scatter(x=x, y=y, mode="markers", hovertext=text, hoverinfo="text", cliponaxis=False, **style)

    def traces(self, result: Result, bars: pd.DataFrame, sample: str, event: str | None) -> Iterator[go.Scatter]:
        def shown(table: str) -> pd.DataFrame:
            rows = result.table(table)
            rows = rows[(rows["sample"] == sample) & rows["chrom"].isin(bars["chrom"].unique())]
            return rows[rows["cell"].isin(bars["cell"].unique())] if "cell" in rows else rows

        calls, states, masked, switches = map(shown, ("sv_calls", "strand_states", "masked", "sce"))
        kinds = drawing.kinds_of(calls["sv_call_name"])
        if self.key == "cell":
            masked = masked.merge(pd.DataFrame({"cell": self.names}), how="cross")
        if len(masked):
            yield self.boxes(masked, -_REACH, _REACH, plotting.translucent(plotting.GREY, 0.18), name="Masked")
        for kind, rows in calls[calls["filter"] == "PASS"].groupby(kinds):
            colour = plotting.translucent(KIND_COLOURS[str(kind)], 0.3)
            yield self.boxes(rows, -_REACH, _REACH, colour, legendgroup=kind, showlegend=False)
        yield from self.reads(bars)
        ribbon = np.select([~states["class"].str.contains(letter) for letter in "CW"], [0, 2], 1)
        for at, (name, colour) in enumerate(STATE_COLOURS.items()):
            if (ribbon == at).any():
                yield self.boxes(states[ribbon == at], -0.47, -0.42, colour, name=name)
        if len(switches):
            text = [
                f"Exchange, {old} to {new}"
                for old, new in zip(switches["from_state"], switches["to_state"], strict=True)
            ]
            tick = {
                "symbol": "line-ew" if self.upright else "line-ns",
                "size": 12,
                "line": {"color": plotting.PURPLE, "width": 2.5},
            }
            yield self.marks(switches, -_REACH, text, marker=tick, name="Exchange")
        if len(marked := calls[calls["event"] == event]):
            lane, start, end = self.of(marked)
            # A short event is widened, so that its frame shows.
            spare = np.maximum(0, bars["end"].max() / 1e6 / 80 - (end - start)) / 2
            frame = drawing.rectangles(
                *self.xy(lane - _REACH, start - spare), *self.xy(lane + _REACH, end + spare), "rgba(0, 0, 0, 0)"
            )
            yield frame.update(
                mode="lines", fill="none", fillcolor=None, line={"color": _CHOSEN, "width": 2}, name=f"{event}, chosen"
            )
        # The legend shows a trace's first symbol.
        for kind, rows in calls.sort_values("filter", key=lambda names: names != "PASS", kind="stable").groupby(kinds):
            symbol = np.where(rows["filter"] == "PASS", "diamond", "diamond-open").tolist()
            marker = {"color": KIND_COLOURS[str(kind)], "size": 9, "symbol": symbol}
            style = {"marker": marker, "name": kind, "legendgroup": kind, **link_rows("sv_calls", rows.index)}
            yield self.marks(rows, _REACH, drawing.describe_calls(rows), **style)


def _chosen_cell(result: Result, sample: str | None, cell: str | None, event: str | None) -> pd.DataFrame:
    """By default a typical carrier of the event: the one with most calls would be the noisiest.

    If the sample lacks the chosen cell, the sample decides.
    """
    cells = result.table("cells")
    if cell is not None:
        named = cells[cells["cell"] == chosen(cell, list(cells["cell"]), "cell")]
        if sample is None or (named["sample"] == sample).any():
            return named[(named["sample"] == sample) | (sample is None)].head(1)
    cells = cells[cells["sample"] == drawing.chosen_sample(result, sample)]
    calls = result.table("sv_calls", ["event", "cell"])
    ranked = cells.assign(
        carries=cells["cell"].isin(calls["cell"][calls["event"] == event]),
        calm=cells["wavy"].eq(False),
        typical=-(cells["calls"] - cells["calls"][cells["pass"]].median()).abs(),
    )
    return ranked.sort_values(["pass", "carries", "calm", "typical", "reads"], ascending=False, kind="stable").head(1)


def _cell_bars(
    result: Result, *, sample: SampleControl = None, cell: CellControl = None, event: EventControl = None
) -> pd.DataFrame:
    one = _chosen_cell(result, sample, cell, event)
    return _bars(result, one, drawing.GenomeAxis.of(result, one["sample"].iloc[0]).names)


@figure("Karyogram", when=drawing.analysed, wide=True, numbers=_cell_bars)
def karyogram(
    result: Result, *, sample: SampleControl = None, cell: CellControl = None, event: EventControl = None
) -> go.Figure:
    """One cell's reads: Watson on one side and Crick on the other, cut off at twice the usual depth.

    The ribbon beside each chromosome is its strand state. A diamond marks a variant, and is open if it is filtered.
    """
    about = _chosen_cell(result, sample, cell, event).iloc[0]
    bars = _cell_bars(result, sample=about["sample"], cell=about["cell"])
    names = list(bars["chrom"].unique())
    upright, length = len(names) > _MOST_LYING, bars["end"].max() / 1e6 * 1.01
    across = plotting.name_axis(
        "Chromosome", [name.removeprefix("chr") for name in names], top_down=not upright, most=12, ticks=30
    )
    along = {"title": "Position (Mb)", "range": [length, 0] if upright else [0, length], **plotting.NO_GRID}
    lanes = _Lanes("chrom", names, upright=upright)
    x, y = lanes.xy(across, along)
    drawn = plotting.canvas(x=x, y=y, height=640 if upright else 200 + 140 * len(names), legend=plotting.LEGEND_ABOVE)
    drawn.add_traces(list(lanes.traces(result, bars, about["sample"], event)))
    facts = [
        label(about["cell"]),
        f"{about['reads']:,} reads",
        f"median {about['median_reads']:.3g} per bin",
    ]
    if not about["pass"]:
        facts.append(f"dropped: {about['reason']}")
    elif pd.notna(about["alpha"]):
        facts += [f"background {about['alpha']:.1%}", counted(int(about["sces"]), "exchange")]
    plotting.titled(drawn, " · ".join(facts))
    return plotting.showing(drawn, sample=about["sample"], cell=about["cell"])


def _page(
    result: Result, sample: str | None, chrom: str | None, event: str | None, cell: str | None, page: int | None
) -> tuple[pd.DataFrame, str, int, int]:
    """The page's cells, its chromosome, its number, and the number of pages."""
    events = result.table("events")
    if event is not None:
        row = events[events["event"] == chosen(event, list(events["event"]), "event")].iloc[0]
        sample, chrom = sample or row["sample"], chrom or row["chrom"]
    sample = drawing.chosen_sample(result, sample)
    if chrom is None:
        passing = events[(events["sample"] == sample) & (events["filter"] == "PASS")]
        chrom = [*passing.nlargest(1, "llr")["chrom"], *drawing.GenomeAxis.of(result, sample).names][0]
    chrom = chosen(chrom, [name for name, _ in result.details["chromosomes"]], "chrom")
    calls = result.table("sv_calls", ["sample", "cell", "chrom", "event", "filter"])
    calls = calls[(calls["sample"] == sample) & (calls["chrom"] == chrom)]
    cells = result.table("cells", ["sample", "cell", "pass"])
    cells = cells[cells["sample"] == sample]
    cells = cells[cells["pass"]] if cells["pass"].any() else cells
    passing_calls = calls["cell"][calls["filter"] == "PASS"].value_counts().reindex(cells["cell"], fill_value=0)
    carries = cells["cell"].isin(calls["cell"][calls["event"] == event])
    cells = cells.iloc[np.lexsort([-passing_calls.to_numpy(), ~carries.to_numpy()])]
    pages = -(-len(cells) // CELLS_PER_PAGE)
    page = min(pages, page or int(np.argmax(cells["cell"] == cell)) // CELLS_PER_PAGE + 1)
    return cells.iloc[(page - 1) * CELLS_PER_PAGE : page * CELLS_PER_PAGE], chrom, page, pages


def _chromosome_bars(
    result: Result,
    *,
    sample: SampleControl = None,
    chrom: ChromControl = None,
    event: EventControl = None,
    cell: CellControl = None,
    page: Page = None,
) -> pd.DataFrame:
    cells, chrom, *_ = _page(result, sample, chrom, event, cell, page)
    return _bars(result, cells, [chrom])


@figure("One chromosome across cells", when=drawing.analysed, wide=True, numbers=_chromosome_bars)
def chromosome(
    result: Result,
    *,
    sample: SampleControl = None,
    chrom: ChromControl = None,
    event: EventControl = None,
    cell: CellControl = None,
    page: Page = None,
) -> go.Figure:
    """One row for each cell, carriers first: Watson reads above and Crick reads below, under a ribbon of the strand
    state. Variants are shaded, and filtered ones have an open diamond.

    Click the dot before a row to see that cell's karyogram.
    """
    cells, chrom, page, pages = _page(result, sample, chrom, event, cell, page)
    bars, names, sample = _bars(result, cells, [chrom]), list(cells["cell"]), cells["sample"].iloc[0]
    length = bars["end"].max() / 1e6
    x = {
        "title": f"Position on {label(chrom)} (Mb)",
        "range": [-length / 60, length],
        **plotting.NO_GRID,
    }
    y = plotting.name_axis("Cell", names, top_down=True, most=28)
    drawn = plotting.canvas(x=x, y=y, height=150 + 46 * len(names), legend=plotting.LEGEND_ABOVE)
    drawn.add_traces(list(_Lanes("cell", names, upright=False).traces(result, bars, sample, event)))
    drawn.add_scatter(
        x=np.full(len(names), -length / 120), y=np.arange(len(names)), mode="markers", showlegend=False,
        marker={"color": plotting.GREY, "size": 8}, hovertext=plotting.labels(names), hoverinfo="text",
        **link_values("cell", names),
    )  # fmt: skip
    if pages > 1:
        plotting.titled(drawn, f"Page {page} of {pages}")
    return plotting.showing(drawn, sample=sample, chrom=chrom, page=page)
