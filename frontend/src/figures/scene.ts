import Delaunator from "delaunator";
import { INKS } from "@/theme";
import type { Figure, Trace } from "./figure";
import { type Camera, type Point, projector } from "./projection";

interface Axis {
  title?: { text?: string };
  range?: [number, number];
  dtick?: number;
}

type Scene = Partial<Record<"xaxis" | "yaxis" | "zaxis", Axis>> & {
  camera?: Camera;
  aspectratio?: Record<string, number>;
};

type Project = ReturnType<typeof projector>;

const NAMES = ["x", "y", "z"] as const;
const AXES = [0, 1, 2] as const;

/**
 * A 3-D scene of meshes and markers, seen from its camera, as a flat figure of polygons: WebGL can give only a bitmap.
 * Any other figure is returned as it is.
 */
export function flattened(figure: Figure): Figure {
  const { data, layout } = figure;
  if (!data.length || !data.every(({ type }) => type === "mesh3d" || type === "scatter3d")) return figure;
  const { scene = {}, ...rest } = layout as Figure["layout"] & { scene?: Scene };
  const axes = NAMES.map((name): Required<Pick<Axis, "range">> & Axis => {
    const axis = scene[`${name}axis`];
    return { ...axis, range: axis?.range ?? extent(data.flatMap((trace) => numbers(trace[name]))) };
  });
  const sides = NAMES.map((name) => scene.aspectratio?.[name] ?? 1) as Point;
  const project = projector(sides, scene.camera);
  const inBox = (value: number, axis: number) => {
    const [low = 0, high = 1] = axes[axis]?.range ?? [];
    return (value - low) / (high - low || 1);
  };
  const pointsOf = (trace: Trace) => {
    const columns = NAMES.map((name) => numbers(trace[name]));
    return numbers(trace.x).map((_, at) => project(AXES.map((axis) => inBox(columns[axis]?.[at] ?? 0, axis)) as Point));
  };
  const box = walls(
    project,
    axes.map((axis, at) => ({
      title: axis.title?.text,
      ticks: ticks(axis).map((value) => ({ value, at: inBox(value, at) })),
    })),
  );
  const markers = data
    .filter(({ type }) => type === "scatter3d")
    .map((trace) => {
      const points = pointsOf(trace);
      return { ...trace, type: "scatter", x: points.map(({ x }) => x), y: points.map(({ y }) => y) };
    });
  const faces = data.filter(({ type }) => type === "mesh3d").flatMap((mesh) => triangles(mesh, pointsOf(mesh)));
  const shapes = [...box.lines, ...faces.toSorted((one, other) => other.depth - one.depth).map(({ shape }) => shape)];
  const [across, up] = (["x", "y"] as const).map((name) => {
    const [low, high] = extent(box.labels.map((label) => label[name]));
    return { visible: false, range: [low - 0.1 * (high - low), high + 0.1 * (high - low)] };
  });
  const flat = { xaxis: across, yaxis: { ...up, scaleanchor: "x" }, annotations: box.labels, shapes };
  return { data: markers.length ? markers : [{ type: "scatter" }], layout: { ...rest, ...flat } };
}

function numbers(values: unknown): number[] {
  return Array.from((values ?? []) as ArrayLike<number | null>, (value) => value ?? Number.NaN);
}

function extent(values: number[]): [number, number] {
  const known = values.filter(Number.isFinite).toSorted((one, other) => one - other);
  return [known[0] ?? 0, known.at(-1) ?? 1];
}

function ticks({ range: [low, high], dtick }: { range: [number, number]; dtick?: number }): number[] {
  const power = 10 ** Math.floor(Math.log10((high - low || 1) / 6));
  const step = dtick ?? power * ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= 7) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) =>
    Number(((first + at) * step).toPrecision(6)),
  );
}

function path(points: { x: number; y: number }[], style: object) {
  const outline = points.map(({ x, y }) => `${x.toFixed(5)},${y.toFixed(5)}`).join("L");
  return { type: "path", path: `M${outline}`, xref: "x", yref: "y", layer: "below", opacity: 1, ...style };
}

/** Grid lines on the three walls that face the camera, with ticks and titles along their outer edges. */
function walls(project: Project, axes: { title?: string; ticks: { value: number; at: number }[] }[]) {
  const moved = (point: Point, axis: number, to: number) => point.with(axis, to) as Point;
  const depth = (axis: number, side: number) => project(moved([0.5, 0.5, 0.5], axis, side)).depth;
  const far = AXES.map((axis) => Number(depth(axis, 1) > depth(axis, 0))) as Point;
  const near = (point: Point, axis: 0 | 1 | 2) => moved(point, axis, 1 - far[axis]);
  const [oneSide, otherSide] = [near(far, 0), near(far, 1)];
  const edges = [otherSide, oneSide, project(oneSide).x < project(otherSide).x ? oneSide : otherSide];
  const centre = project([0.5, 0.5, 0.5]);
  const lines = AXES.flatMap((axis) =>
    [0, 1, ...(axes[axis]?.ticks.map(({ at }) => at) ?? [])].map((at) => {
      const corner = moved(far, axis, at);
      const [first, second] = AXES.filter((other) => other !== axis).map((other) => near(corner, other));
      return path([first ?? corner, corner, second ?? corner].map(project), {
        line: { color: INKS.light.line, width: 1 },
      });
    }),
  );
  const labels = AXES.flatMap((axis) => {
    const along = (at: number) => project(moved(edges[axis] ?? far, axis, at));
    const [start, middle, end] = [along(0), along(0.5), along(1)];
    const slope = Math.atan((end.y - start.y) / (end.x - start.x));
    const outward = Math.sign(Math.cos(slope) * (middle.y - centre.y) - Math.sin(slope) * (middle.x - centre.x));
    const label = (text: string, { x, y }: { x: number; y: number }, gap: number, textangle = 0) => {
      const away = outward * gap;
      return { text, x: x - away * Math.sin(slope), y: y + away * Math.cos(slope), textangle, showarrow: false };
    };
    const values =
      axes[axis]?.ticks.map(({ value, at }) => ({ ...label(String(value), along(at), 0.07), name: "optional" })) ?? [];
    const corners = [0, 1].map((at) => label("", project(moved(far, axis, at)), 0));
    return [
      ...values,
      ...corners,
      label(axes[axis]?.title ?? "", middle, axis === 2 ? 0.25 : 0.19, (-slope * 180) / Math.PI),
    ];
  });
  return { lines, labels };
}

/** Like Plotly, joins the points by their x and y. Each triangle takes the colour of its corners' mean. */
function triangles(mesh: Trace, points: ReturnType<Project>[]) {
  const [x, y, intensity] = [numbers(mesh.x), numbers(mesh.y), numbers(mesh.intensity)];
  const [least, most] = extent(intensity);
  const [low, high] = [Number(mesh.cmin ?? least), Number(mesh.cmax ?? most)];
  const colourAt = scale((mesh.colorscale ?? []) as [number, string][]);
  const corners = new Delaunator(x.flatMap((value, at) => [value, y[at] ?? 0])).triangles;
  return Array.from({ length: corners.length / 3 }, (_, face) => {
    const own = [...corners.subarray(3 * face, 3 * face + 3)];
    const mean = (of: (corner: number) => number | undefined) => own.reduce((sum, at) => sum + (of(at) ?? 0), 0) / 3;
    const fillcolor = colourAt((mean((at) => intensity[at]) - low) / (high - low || 1));
    const outline = [...own, own[0] ?? 0].flatMap((at) => points[at] ?? []);
    return {
      depth: mean((at) => points[at]?.depth),
      shape: path(outline, { fillcolor, line: { color: fillcolor, width: 0.5 } }),
    };
  });
}

/** A canvas reads every way of writing a colour, and blends the stops. */
function scale(stops: [number, string][]): (share: number) => string {
  const strip = new OffscreenCanvas(256, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
  const gradient = strip.createLinearGradient(0, 0, 256, 0);
  for (const [at, colour] of stops) gradient.addColorStop(at, colour);
  strip.fillStyle = gradient;
  strip.fillRect(0, 0, 256, 1);
  const { data } = strip.getImageData(0, 0, 256, 1);
  return (share) => {
    const start = 4 * Math.round(255 * Math.min(Math.max(share, 0), 1));
    return `rgb(${data.subarray(start, start + 3).join()})`;
  };
}
