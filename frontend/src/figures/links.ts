/** How a figure's marks stand for rows and for values of controls. */

import { type Figure, is3d, type Link, type Trace } from "./figure";

/** Unseen points along a line lie this share of the figure apart, which is a few pixels. */
const STEP = 1 / 150;
const MOST_POINTS = 50_000;

/** A ring around the first mark of each trace that stands for what the user has chosen. */
export function rings(figure: Figure, chosenFor: (link: Link) => string | undefined): object[] {
  return figure.data.flatMap((trace) => {
    const chosen = trace.meta && chosenFor(trace.meta);
    const place = chosen !== undefined && placeOf(trace, chosen);
    if (!place || place.some((value) => value == null || Number.isNaN(value))) return [];
    const [xanchor, yanchor] = place;
    const pixels = { xsizemode: "pixel", ysizemode: "pixel", x0: -8, x1: 8, y0: -8, y1: 8 };
    return [{ type: "circle", xref: trace.xaxis ?? "x", yref: trace.yaxis ?? "y", xanchor, yanchor, ...pixels }];
  });
}

function placeOf(trace: Trace, chosen: string): unknown[] | undefined {
  const indexIn = (values: unknown) => Array.prototype.findIndex.call(values ?? [], (one) => String(one) === chosen);
  if (trace.type === "heatmap") {
    const columns = Array.from(trace.customdata ?? [], indexIn);
    const [row, ...others] = columns.flatMap((column, at) => (column < 0 ? [] : [at]));
    // A value that fills a row or a column has no one place.
    const cells = Array.from((trace.customdata?.[row ?? -1] ?? []) as unknown[], String);
    if (row === undefined || others.length || cells.indexOf(chosen) !== cells.lastIndexOf(chosen)) return undefined;
    const column = cells.indexOf(chosen);
    const middles = (axis: Trace["x"], count: number, at: number) => (axis ? axis.length === count && axis[at] : at);
    const place = [middles(trace.x, cells.length, column), middles(trace.y, columns.length, row)];
    return place.includes(false) ? undefined : place;
  }
  if (!trace.type?.startsWith("scatter") || is3d(trace) || !trace.mode?.includes("markers")) return undefined;
  const at = indexIn(trace.customdata);
  return [trace.x?.[at], trace.y?.[at]];
}

/** Plotly finds only a line's corners under the mouse. This adds unseen points between two that are of one row. */
export function withClickableLines(figure: Figure): Figure {
  const isLine = ({ meta, mode, type }: Trace) => meta?.table && type === "scatter" && mode?.includes("lines");
  if (!figure.data.some(isLine)) return figure;
  const data = figure.data.map((trace, at) =>
    isLine(trace) ? { ...trace, legendgroup: trace.legendgroup ?? `line ${at}` } : trace,
  );
  const lines = data.filter(isLine);
  return { ...figure, data: [...data, ...lines.flatMap((line) => pointsAlong(line, lines))] };
}

function pointsAlong(line: Trace, all: Trace[]): Trace[] {
  const numbers = (values: Trace["x"]) => Array.from(values ?? [], (value) => Number(value ?? Number.NaN));
  const span = (key: "x" | "y") => {
    const known = all.flatMap((trace) => numbers(trace[key])).filter(Number.isFinite);
    return known.reduce((a, b) => Math.max(a, b), -Infinity) - known.reduce((a, b) => Math.min(a, b), Infinity) || 1;
  };
  const [x, y, rows, width, height] = [
    numbers(line.x),
    numbers(line.y),
    numbers(line.customdata),
    span("x"),
    span("y"),
  ];
  const points = rows.flatMap((row, at) => {
    const [x0 = 0, x1 = Number.NaN, y0 = 0, y1 = 0] = [x[at], x[at + 1], y[at], y[at + 1]];
    const length = row >= 0 && row === rows[at + 1] ? Math.hypot((x1 - x0) / width, (y1 - y0) / height) : 0;
    const count = Math.min(Math.floor(length / STEP), Math.floor(MOST_POINTS / all.length / rows.length)) || 0;
    return Array.from({ length: count }, (_, step) => {
      const share = (step + 1) / (count + 1);
      return { x: x0 + share * (x1 - x0), y: y0 + share * (y1 - y0), at };
    });
  });
  if (!points.length) return [];
  const each = (values: unknown) => (Array.isArray(values) ? points.map(({ at }) => values[at]) : values);
  const { meta, name, legendgroup, xaxis, yaxis, hoverinfo, hovertemplate } = line;
  const places = { x: points.map((point) => point.x), y: points.map((point) => point.y) };
  const own = { ...places, customdata: points.map(({ at }) => rows[at]), hovertext: each(line.hovertext) };
  const unseen = { type: "scatter", mode: "lines", line: { width: 0 }, showlegend: false };
  return [{ meta, name, legendgroup, xaxis, yaxis, hoverinfo, hovertemplate, ...own, ...unseen }];
}
