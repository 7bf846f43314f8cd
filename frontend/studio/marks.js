const MOST_MARKS = 4000;
const ALONG_A_LINE = 40;

/** `[trace, number in the trace, x, y]` of the marks of the first `count` traces, in the window's pixels. */
export function marksOf(plot, count) {
  const corner = plot.getBoundingClientRect();
  return plot.calcdata.slice(0, count).flatMap((drawn) => {
    const { trace } = drawn[0];
    if (!trace?.xaxis || trace.visible !== true || trace.hoverinfo === "skip") return [];
    const axes = [trace.xaxis, trace.yaxis].map((id) => plot._fullLayout[`${id[0]}axis${id.slice(1)}`]);
    return placesOf(trace, drawn, axes)
      .slice(0, MOST_MARKS)
      .flatMap(([number, ...place]) => {
        const [x, y] = place.map((value, at) => axes[at].c2p(value));
        const inside = x > 0 && x < axes[0]._length && y > 0 && y < axes[1]._length;
        return inside ? [[trace.index, number, corner.x + axes[0]._offset + x, corner.y + axes[1]._offset + y]] : [];
      });
  });
}

/** A number that ends in .5 is on the line between two points. */
function placesOf(trace, drawn, axes) {
  const turned = (along, across) => (trace.orientation === "h" ? [across, along] : [along, across]);
  if (trace.type === "heatmap") {
    const { x, y, z } = drawn[0];
    const middle = (edges, at) => (edges[at] + edges[at + 1]) / 2;
    return z.flatMap((row, down) =>
      row.flatMap((value, at) =>
        value === undefined ? [] : [[down * row.length + at, middle(x, at), middle(y, down)]],
      ),
    );
  }
  if (trace.type === "bar") {
    const bars = drawn.map(({ p0, p1, s0, s1 }, at) => [at, ...turned((p0 + p1) / 2, (s0 + s1) / 2)]);
    return bars.filter((_, at) => drawn[at].s);
  }
  if (trace.type === "violin" || trace.type === "box") {
    return drawn.flatMap(({ pts = [] }) => pts.filter((point) => "x" in point).map(({ i, x, y }) => [i, x, y]));
  }
  const [x, y] = ["x", "y"].map((key, at) => axes[at].makeCalcdata(trace, key));
  const points = Array.from(x, (_, at) => [at, x[at], y[at]]);
  if (!trace.mode?.includes("lines") || !trace.meta?.table) return points;
  const between = points.flatMap(([at]) =>
    Array.from({ length: trace.customdata[at] === trace.customdata[at + 1] ? ALONG_A_LINE : 0 }, (_, step) => [
      at + 0.5,
      ...[x, y].map((values) => values[at] + ((step + 0.5) / ALONG_A_LINE) * (values[at + 1] - values[at])),
    ]),
  );
  return [...points, ...between];
}
