"""Draws the event view: arcs of junction reads per track, the exons beneath, and Psi or usage beside them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.splicing.quantify.tracks import ISOFORMS, OTHER, Junction, Locus, Span, Track, Transcript
from strandline.contract.arrays import FloatArray
from strandline.results.plotting import FAINT, GREY, NO_GRID, ORANGE, add_key, canvas, error_bars, label, labelled

_INKS = {ORANGE: "#B57C00"}
"""Darker shades for colours that are too pale to read as text."""

# The layout is worked out in pixels of a narrow page, so labels that clear each other here do so on any page.
_WIDTH, _TRACK, _MODEL_ROW, _EXON = 640, 124, 30, 7
_LETTER, _LINE, _DEPTH = 7.5, 14, 44


@dataclass(frozen=True)
class Axis:
    """Genomic positions to pixels, 5′ on the left, with introns and long exons compressed."""

    edges: FloatArray
    pixels: FloatArray

    @classmethod
    def of(cls, locus: Locus) -> "Axis":
        # A retained intron is compressed like any other.
        exons = locus.models[0].exons if not all(j.spliced for j in locus.junctions) else locus.exons
        spans = [*exons, *((junction.start, junction.end) for junction in locus.junctions if junction.spliced)]
        edges = np.unique([edge for start, end in spans for edge in (start - 0.5, end + 0.5)])
        lengths, middles = np.diff(edges), edges[:-1] + np.diff(edges) / 2
        exonic = np.any([(middles > start - 0.5) & (middles < end + 0.5) for start, end in exons], axis=0)
        outside = (middles < min(exons)[0]) | (middles > max(end for _, end in exons))
        widths = np.where(
            exonic, 2 + np.sqrt(np.minimum(lengths, 300)), np.log1p(lengths) * np.where(outside, 0.7, 3.2)
        )
        pixels = np.append(0, np.cumsum(widths)) * _WIDTH / widths.sum()
        return cls(edges, _WIDTH - pixels if locus.strand == "-" else pixels)

    def span(self, start: int, end: int) -> tuple[float, float]:
        first, last = sorted(np.interp([start - 0.5, end + 0.5], self.edges, self.pixels))
        return first, last


@dataclass
class _Drawing:
    """Lines and boxes that look alike share a trace."""

    lines: defaultdict[tuple[str, float, str], list[Any]] = field(default_factory=lambda: defaultdict(list))
    boxes: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    areas: list[Any] = field(default_factory=list)
    texts: list[tuple[float, float, str, str, str]] = field(default_factory=list)

    def line(self, x: Any, y: Any, colour: str, width: float = 1, dash: str = "solid") -> None:
        self.lines[colour, width, dash] += [*zip(x, y, strict=True), (None, None)]

    def exon(self, x: tuple[float, float], y: float, colour: str) -> None:
        corners = [(x[0], y - _EXON), (x[1], y - _EXON), (x[1], y + _EXON), (x[0], y + _EXON), (x[0], y - _EXON)]
        self.boxes[colour] += [*corners, (None, None)]

    def text(self, spots: list[tuple[float, float]], text: str, colour: str, hover: str) -> None:
        """Write at the first spot that no other text takes."""
        for x, y in spots:
            if all(
                abs(y - t[1]) >= _LINE or abs(x - t[0]) >= _LETTER * (len(text) + len(t[2]) + 1) / 2 for t in self.texts
            ):
                self.texts.append((x, y, text, colour, hover))
                return

    def traces(self) -> list[go.Scatter]:
        quiet = {"mode": "lines", "hoverinfo": "skip", "showlegend": False}
        traces = [
            go.Scatter(**_points(points), fill="toself", fillcolor=FAINT, line={"width": 0}, **quiet)
            for points in filter(None, [self.areas])
        ]
        traces += [
            go.Scatter(**_points(points), line={"color": colour, "width": width, "dash": dash}, **quiet)
            for (colour, width, dash), points in sorted(self.lines.items(), key=lambda item: item[0][0] != GREY)
        ]
        traces += [
            go.Scatter(**_points(points), fill="toself", fillcolor=colour, line={"width": 0}, **quiet)
            for colour, points in self.boxes.items()
        ]
        x, y, text, colours, hover = zip(*self.texts, strict=True)
        font = {"color": [_INKS.get(colour, colour) for colour in colours], "size": 12}
        return [
            *traces,
            go.Scatter(
                x=x, y=y, text=text, hovertext=hover, textfont=font, **quiet | {"mode": "text", "hoverinfo": "text"}
            ),
        ]


def _points(points: list[tuple[float | None, float | None]]) -> dict[str, Any]:
    x, y = np.array(points, np.float32).T
    return {"x": x, "y": y}


def track_reads(junction: Junction, track: Track, *, mean: bool) -> float:
    reads = junction.reads[track.samples]
    return float(reads.mean() if mean else reads.sum())


def draw_locus(
    locus: Locus,
    tracks: list[Track],
    depths: list["pd.Series[float] | None"],
    *,
    mean: bool,
    least_other: float,
    unit: str,
) -> go.Figure:
    """`unit` is what the arcs count."""
    axis, drawing = Axis.of(locus), _Drawing()
    baselines = [-_TRACK * (number + 0.5) for number in range(len(tracks))]
    rows = [-_TRACK * len(tracks) - _MODEL_ROW * (row + 0.7) for row in reversed(range(len(locus.models)))]
    for track, depth, y in zip(tracks, depths, baselines, strict=True):
        for exon in _merged(locus.exons if all(j.spliced for j in locus.junctions) else locus.models[0].exons):
            drawing.exon(axis.span(*exon), y, FAINT if depth is None else GREY)
        if depth is not None:
            _draw_depth(drawing, axis, depth / (len(track.samples) if mean else 1), y)
        arcs = [_Arc.of(axis, j, n, y, track_reads(j, track, mean=mean)) for n, j in enumerate(locus.junctions)]
        arcs = [arc for arc in arcs if arc.junction.role != OTHER or arc.reads >= max(least_other, 1e-9)]
        for arc in arcs:
            _draw_arc(drawing, arc, arcs, locus.chrom, unit)
    for model, y in zip(locus.models, rows, strict=True):
        _model(drawing, axis, model, y, ends=locus.strand in "+-")

    bottom = rows[0] - _MODEL_ROW * 0.6
    names = [f"<b>{label(track.name, 30)}</b><br>{track.note}" for track in tracks]
    several = any(len(track.samples) > 1 for track in tracks)
    fixed = {"fixedrange": True, **NO_GRID}
    figure = canvas(
        x={
            "title": f"Position on {label(locus.chrom)}, introns compressed",
            "domain": [0, 0.8],
            "range": [-28, _WIDTH + 28],
            **fixed,
            **_ticks(axis, locus),
        },
        y={
            "title": f"{'Mean' if mean else 'Summed'} {unit} by group" if several else f"{unit.capitalize()} by sample",
            "tickvals": [*baselines, *rows],
            "ticktext": [*names, *(model.name for model in locus.models)],
            "ticks": "",
            "range": [bottom, 4],
            "showline": False,
            **fixed,
        },
        xaxis2={
            "title": "Usage" if locus.is_cluster else "Psi",
            "domain": [0.83, 1],
            "range": [-0.12, 1.12],
            "tickvals": [0, 0.5, 1],
            "zeroline": False,
            "fixedrange": True,
        },
        height=round(130 + 50 * locus.is_cluster - bottom),
    ).add_traces(drawing.traces())
    if not locus.is_cluster:
        return labelled(figure.add_traces(_psi_traces(tracks, baselines)))
    figure.add_traces(_usage_bars(locus, tracks, baselines)).update_layout(barmode="stack")
    return add_key(figure, {junction.role: junction.colour for junction in locus.junctions})


def _draw_depth(drawing: _Drawing, axis: Axis, depth: "pd.Series[float]", baseline: float) -> None:
    """Each track has a scale of its own, whose top is written at its left."""
    if not (highest := depth.max()) > 0:
        return
    x, floor = np.interp(np.asarray(depth.index, float), axis.edges, axis.pixels), baseline + _EXON
    outline = zip(x, floor + _DEPTH * depth.to_numpy() / highest, strict=True)
    drawing.areas += [(x[0], floor), *outline, (x[-1], floor), (None, None)]
    drawing.text([(10, floor + _DEPTH + 5)], f"0–{_number(highest)}", GREY, "Read depth")


def _number(reads: float) -> str:
    return f"{reads:,.0f}" if reads >= 10 or reads.is_integer() else f"{reads:.2g}"


def _merged(exons: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(exons):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


@dataclass(frozen=True)
class _Arc:
    junction: Junction
    reads: float
    first: float
    last: float
    baseline: float
    side: int
    height: float
    width: float

    @classmethod
    def of(cls, axis: Axis, junction: Junction, number: int, baseline: float, reads: float) -> "_Arc":
        """Isoform 2 arches above the exons and isoform 1 below; the others alternate, as high as they are long."""
        first, last = axis.span(junction.start, junction.end)
        width = round(2 + 1.1 * np.log2(1 + min(reads, 4000))) / 2
        if not junction.spliced:
            middle = (first + last) / 2
            return cls(junction, reads, middle - 14, middle + 14, baseline + 6, 1, 0, width)
        if junction.role in ISOFORMS:
            return cls(junction, reads, first, last, baseline, 1 if junction.role == ISOFORMS[1] else -1, 25, width)
        height = 6 + 36 * np.sqrt((last - first) / _WIDTH)
        width = 1 + (reads >= 10) + (reads >= 100) if junction.colour == GREY else width
        return cls(junction, reads, first, last, baseline, 1 if number % 2 else -1, height, width)

    def y(self, x: FloatArray) -> FloatArray:
        rise = np.sqrt(np.sin(np.pi * np.clip((x - self.first) / (self.last - self.first), 0, 1)))
        y: FloatArray = self.baseline + self.side * (_EXON + self.height * rise)
        return y


def _draw_arc(drawing: _Drawing, arc: _Arc, neighbours: list[_Arc], chrom: str, unit: str) -> None:
    """The count goes just outside or inside its arc, near the middle, and if possible where no arc runs."""
    junction, reads, length = arc.junction, arc.reads, arc.last - arc.first
    x = arc.first + length * (1 - np.cos(np.linspace(0, np.pi, 31))) / 2
    drawing.line(x, arc.y(x), junction.colour, arc.width, "solid" if reads else "dash")

    text = _number(reads)
    x = arc.first + length * np.repeat([0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9], 2)
    y = arc.y(x) + arc.side * (9 + arc.width / 2) * np.resize([1, -1], len(x))
    covered = x + np.linspace(-1, 1, 5)[:, None] * _LETTER * len(text) / 3
    struck = np.any([np.abs(other.y(covered) - y) < 6 + other.width / 2 for other in neighbours], axis=(0, 1))
    kind = "Junction" if junction.spliced else "Unspliced across"
    hover = f"{kind} {label(chrom)}:{junction.start}-{junction.end}<br>{junction.role}<br>{text} {unit}"
    drawing.text([(x[at], y[at]) for at in np.argsort(struck, kind="stable")], text, junction.colour, hover)


def _model(drawing: _Drawing, axis: Axis, model: Transcript, y: float, *, ends: bool) -> None:
    first, last = axis.span(model.exons[0][0], max(end for _, end in model.exons))
    drawing.line([first, last], [y, y], model.colour)
    for exon in _merged(model.exons):
        drawing.exon(axis.span(*exon), y, model.colour)
    lengths = ", ".join(f"{b - a + 1:,}" for a, b in model.exons)
    for x, end in ((first - 12, "5′"), (last + 12, "3′")):
        drawing.text([(x, y)], end if ends else "?", model.colour, f"Exons of {lengths} nt")


def _ticks(axis: Axis, locus: Locus) -> dict[str, Any]:
    """The exons' bases beside the coloured junctions, as far as their labels fit."""
    ticks: dict[float, str] = {}
    for junction in (junction for junction in locus.junctions if junction.colour != GREY and junction.spliced):
        for edge, base in ((junction.start - 0.5, junction.start - 1), (junction.end + 0.5, junction.end + 1)):
            x, text = float(np.interp(edge, axis.edges, axis.pixels)), f"{base:,}"
            if all(abs(x - other) > 6.5 * len(text) for other in ticks):
                ticks[x] = text
    return {"tickvals": list(ticks), "ticktext": list(ticks.values()), "ticks": "outside", "tickangle": 0}


def _usage_bars(locus: Locus, tracks: list[Track], baselines: list[float]) -> list[go.Bar]:
    reads = np.array([[track_reads(junction, track, mean=False) for track in tracks] for junction in locus.junctions])
    shares = reads / np.maximum(reads.sum(axis=0), 1)
    return [
        go.Bar(
            x=share,
            y=baselines,
            width=34,
            orientation="h",
            xaxis="x2",
            name=junction.role,
            marker={"color": junction.colour, "line": {"width": 0}},
            hovertemplate="%{fullData.name}<br>%{x:.1%} of the reads<extra></extra>",
            showlegend=False,
        )
        for junction, share in zip(locus.junctions, shares, strict=True)
    ]


def _psi_traces(tracks: list[Track], baselines: list[float]) -> list[go.Scatter]:
    psi, lower, upper = np.array([(track.psi, track.lower, track.upper) for track in tracks], float).T
    shared = {"xaxis": "x2", "showlegend": False}
    interval = error_bars(psi, lower, upper, thickness=1.5, width=4)
    hover = [f"{label(t.name)}: {t.psi:.3f} ({t.lower:.3f} to {t.upper:.3f})" for t in tracks]
    texts = ["no Psi" if np.isnan(value) else f"{value:.2f}" for value in psi]
    marker = {"color": ORANGE, "size": 10}
    return [
        go.Scatter(
            x=psi,
            y=baselines,
            name="Psi",
            mode="markers",
            marker=marker,
            error_x=interval,
            hovertext=hover,
            hoverinfo="text",
            **shared,
        ),
        go.Scatter(
            x=np.nan_to_num(psi, nan=0.5), y=np.add(baselines, 18), text=texts, mode="text", hoverinfo="skip", **shared
        ),
    ]
