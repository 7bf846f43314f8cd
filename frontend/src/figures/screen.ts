import type { PlotlyHTMLElement } from "plotly.js";
import { SANS, type Scheme } from "@/theme";
import { type Axis, changed, DEFAULT_HEIGHT, type Figure, type Link, type Trace } from "./figure";
import { drawToFit, tidied } from "./layout/fit";
import type { Changes, Frame } from "./layout/plan";
import { AXIS_KEY } from "./layout/room";
import { measurer } from "./layout/words";
import { withClickableLines } from "./links";
import { SMALLEST_SIZE, template } from "./template";

/** Plotly keeps the figure on its element, with the user's zoom and hidden series. */
export type PlotElement = HTMLDivElement & Figure;

interface View {
  width: number;
  scheme: Scheme;
  rings: object[];
  onPoint: (link: Link, value: unknown) => void;
}

const drawings = new WeakMap<Element, { figure: Figure; width: number; revision: number; changes: Changes }>();

/** Draws a figure on the page. The same figure keeps the user's zoom. */
export async function show(plot: PlotElement, figure: Figure, { width, scheme, rings, onPoint }: View) {
  const last = drawings.get(plot);
  const same = last?.figure === figure;
  const revision = (last?.revision ?? 1) + Number(!same);
  const heights: Frame["heights"] = [0, 2 * (figure.layout.height ?? DEFAULT_HEIGHT)];
  const frame = { width, heights, smallest: SMALLEST_SIZE, measure: measurer(SANS) };
  const styled = changed(withClickableLines(figure), {
    "layout.shapes": [...(figure.layout.shapes ?? []), ...rings],
    "layout.template": template(scheme),
    "layout.uirevision": revision,
    ...sceneWithin(figure, width),
  });
  const events = plot as unknown as Partial<PlotlyHTMLElement>;
  for (const name of ["plotly_click", "plotly_relayout", "plotly_restyle"]) events.removeAllListeners?.(name);
  const changes = await drawToFit(plot, styled, frame, same && last.width === width ? last.changes : undefined);
  drawings.set(plot, { figure, width, revision, changes });
  const tidy = () => void tidied(plot, frame);
  tidy();
  events.on?.("plotly_relayout", tidy);
  events.on?.("plotly_restyle", tidy);
  events.on?.("plotly_click", ({ points: [point] }) => {
    const meta = (point?.data as Trace | undefined)?.meta;
    if (meta && point?.customdata != null) onPoint(meta, point.customdata);
  });
}

/** Plotly scales a 3-D scene to its height, and would cut off the sides of one in a narrow window. */
function sceneWithin({ layout }: Figure, width: number): Changes {
  const sides = (layout.scene as { aspectratio?: Record<string, number> } | undefined)?.aspectratio ?? {};
  const scale = Math.min(1, width / (1.2 * (layout.height ?? DEFAULT_HEIGHT)));
  return Object.fromEntries(
    Object.entries(sides).map(([axis, length]) => [`layout.scene.aspectratio.${axis}`, scale * length]),
  );
}

/** The figure with the user's zoom, camera and hidden series, but not the layout that suited the screen. */
export function asSeen(figure: Figure, { data, layout }: Figure): Figure {
  const zoomed = Object.entries(layout as Record<string, Axis>).filter(
    ([key, axis]) => AXIS_KEY.test(key) && axis.range && !axis.autorange,
  );
  const camera = (layout.scene as { camera?: object } | undefined)?.camera;
  return changed(figure, {
    ...Object.fromEntries(zoomed.map(([key, { range }]) => [`layout.${key}.range`, range])),
    ...Object.fromEntries(zoomed.map(([key]) => [`layout.${key}.autorange`, false])),
    ...(camera && { "layout.scene.camera": camera }),
    // A hidden series has no place in a printed legend.
    ...Object.fromEntries(figure.data.map((_, at) => [`data.${at}.visible`, (data[at]?.visible ?? true) === true])),
  });
}
