import type { Data, Layout } from "plotly.js";
import { changed, type Figure } from "../figure";
import { CONFIG, loadPlotly } from "../plotly";
import { type Changes, type Frame, planned } from "./plan";
import { roomOf } from "./room";
import { tidy, untidy } from "./tidy";

/** Each change moves the margins a little, but after this many drawings nothing that matters moves. */
const MOST_DRAWINGS = 5;

/**
 * Draws a figure so that its words fit the frame, on the screen as on paper.
 * Gives the changes that it made, with which the same figure is right the first time.
 */
export async function drawToFit(plot: HTMLElement, figure: Figure, frame: Frame, known?: Changes): Promise<Changes> {
  const Plotly = await loadPlotly();
  let changes = known ?? planned(figure, frame);
  for (let drawings = 1; ; drawings++) {
    const { data, layout } = changed(figure, changes);
    untidy(plot);
    // Plotly writes into what it is given, and the figure itself stays in the query cache.
    const traces = data.map((trace) => ({ ...trace }));
    await Plotly.react(plot, traces as Data[], structuredClone(layout) as unknown as Layout, CONFIG);
    const next = known ?? planned(figure, frame, roomOf(plot), changes);
    if (drawings === MOST_DRAWINGS || JSON.stringify(next) === JSON.stringify(changes)) return changes;
    changes = next;
  }
}

/** To follow every drawing. Gives how many labels found no room. */
export function tidied(plot: HTMLElement & Figure, { width, smallest }: Frame): number {
  const { height = 0, annotations = [] } = plot.layout;
  return tidy(plot, { width, height, smallest, annotations });
}
