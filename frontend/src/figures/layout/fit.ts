import type { Data, Layout } from "plotly.js";
import { changed, type Figure } from "../figure";
import { CONFIG, loadPlotly } from "../plotly";
import { type Changes, type Frame, planned, tighter } from "./plan";
import { type Room, roomOf } from "./room";
import { tidy, untidy } from "./tidy";

/** Most figures need one or two drawings. After more than this, two changes may be undoing each other. */
const FREE_DRAWINGS = 3;
const MOST_DRAWINGS = 8;

/**
 * Draws a figure so that its words fit the frame, on the screen as on paper.
 * Gives the changes that it made, with which the same figure is right the first time.
 */
export async function drawToFit(plot: HTMLElement, figure: Figure, frame: Frame, known?: Changes): Promise<Changes> {
  const Plotly = await loadPlotly();
  let changes = known ?? planned(figure, frame);
  let room: Room | undefined;
  for (let drawings = 1; ; drawings++) {
    const { data, layout } = changed(figure, changes);
    untidy(plot);
    // Plotly writes into what it is given, and the figure itself stays in the query cache.
    const traces = data.map((trace) => ({ ...trace }));
    await Plotly.react(plot, traces as Data[], structuredClone(layout) as unknown as Layout, CONFIG);
    if (known) return known;
    room = room && drawings > FREE_DRAWINGS ? tighter(figure, roomOf(plot), room) : roomOf(plot);
    const next = planned(figure, frame, room, changes);
    if (drawings === MOST_DRAWINGS || JSON.stringify(next) === JSON.stringify(changes)) return changes;
    changes = next;
  }
}

/** To follow every drawing. Gives how many labels found no room. */
export function tidied(plot: HTMLElement & Figure, { width, smallest }: Frame): number {
  const { height = 0, annotations = [] } = plot.layout;
  return tidy(plot, { width, height, smallest, annotations });
}
