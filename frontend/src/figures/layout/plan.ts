/** The changes that make a figure's words fit a frame, given the room that they had in the drawing before. */

import { type Axis, type ColourBar, colourBars, DEFAULT_HEIGHT, type Figure } from "../figure";
import { FONT_SIZE, MARGIN, TITLE_SIZE } from "../template";
import type { Room } from "./room";
import { acrossStyle, downStyle, type Type } from "./ticks";
import { LINE, lines, wrapped } from "./words";

export interface Frame extends Type {
  width: number;
  /** The height follows what the figure needs, between these. */
  heights: [number, number];
}

/** New values by their paths in the figure, such as `layout.xaxis.tickangle`. */
export type Changes = Record<string, unknown>;

const EDGE = 6;
/** Shares of the width. */
const WIDEST = { legend: 0.3, names: 0.4, colourTitle: 0.13, margin: 0.2 };
/** What ticks, an axis's title and a row of legend usually take of a figure's height. */
const USUAL_MARGINS = 125;
/** A legend's symbol, with its gaps. */
const SYMBOL = 50;
/** Over three rows. */
const TALL_LEGEND = 75;

/** `earlier` are the changes with which `room` came about. A legend that has moved stays moved. */
export function planned(figure: Figure, frame: Frame, room?: Room, earlier: Changes = {}): Changes {
  const wrap: Wrap = (text, width, size = FONT_SIZE) => wrapped(text, width, (part) => frame.measure(part, size));
  const title = wrap(figure.layout.title?.text ?? "", frame.width - 2 * EDGE, TITLE_SIZE);
  const titleHeight = title ? EDGE + lines(title).length * LINE * TITLE_SIZE : 0;
  const ticks = room ? tickChanges(figure, frame, room) : { changes: {}, stretch: 0 };
  const height = heightOf(figure, frame, room, titleHeight, ticks.stretch);
  const legend = "layout.legend.yref" in earlier ? room?.legend : undefined;
  const above = legend || legendGoesAbove(figure, frame, room);
  const tall = "layout.legend.font.size" in earlier || (legend?.height ?? 0) > TALL_LEGEND;
  const header = Math.max(titleHeight, legend?.bottom ?? 0);
  const { t: top = MARGIN.t, l: left = MARGIN.l } = figure.layout.margin ?? {};
  const overhang = room?.overhang ?? 0;
  return {
    "layout.width": frame.width,
    "layout.height": height,
    "layout.margin.l": Math.min(left, WIDEST.margin * frame.width),
    "layout.margin.t": Math.max(top, titleHeight + EDGE, overhang ? header + overhang + EDGE / 2 : 0),
    ...(title && {
      "layout.title": { text: title, x: EDGE / frame.width, y: 1 - (EDGE + TITLE_SIZE) / height, yanchor: "bottom" },
    }),
    ...(above && legendAbove(figure, frame, 1 - (titleHeight + 2) / height, wrap)),
    ...(above && tall && { "layout.legend.font.size": Math.max(frame.smallest, 0.84 * FONT_SIZE) }),
    ...unclipped(figure),
    ...ticks.changes,
    ...colourBarChanges(figure, frame, room, wrap),
    ...(room && { ...axisTitles(figure, frame, room, height, wrap), ...notes(figure, frame, room, wrap) }),
  };
}

type Wrap = (text: string, width: number, size?: number) => string;

function axesOf({ layout }: Figure, room: Room) {
  return Object.entries(room.axes).map(([key, drawn]) => ({ key, ...drawn, axis: (layout[key] ?? {}) as Axis }));
}

function isSquare(figure: Figure, room: Room): boolean {
  return axesOf(figure, room).some(({ axis }) => axis.scaleanchor);
}

/** Each axis that cannot be made longer, at the shorter of its two lengths. Labels that fit that also fit the other. */
export function tighter(figure: Figure, room: Room, before: Room): Room {
  const axes = Object.entries(room.axes).map(([key, axis]) => {
    const earlier = key[0] === "x" || isSquare(figure, room) ? before.axes[key] : undefined;
    return [key, earlier && earlier.length < axis.length ? earlier : axis];
  });
  return { ...room, axes: Object.fromEntries(axes) };
}

/** The plot keeps the height that its figure asked for, whatever the words around it take. */
function heightOf(figure: Figure, frame: Frame, room: Room | undefined, title: number, stretch: number): number {
  const [least, most] = frame.heights;
  const asked = figure.layout.height ?? DEFAULT_HEIGHT;
  const within = (height: number) => Math.round(Math.min(Math.max(height, least), most));
  if (!room) return within(asked + title);
  const margins = room.height - room.plot.height;
  let plot = Math.max(asked - USUAL_MARGINS, asked + title - margins, stretch * room.plot.height);
  if (isSquare(figure, room)) plot = Math.min(plot, room.plot.width);
  // A few pixels more or less are not worth another drawing.
  const close = Math.abs(plot - room.plot.height) < 20 && (stretch <= 1 || isSquare(figure, room));
  return close ? room.height : within(margins + plot + 1);
}

function tickChanges(figure: Figure, frame: Frame, room: Room): { changes: Changes; stretch: number } {
  const changes: Changes = {};
  const mostStretch = isSquare(figure, room) ? 1 : 1 + (frame.heights[1] - room.height) / room.plot.height;
  let stretch = 0;
  for (const { key, axis, ticks: drawn } of axesOf(figure, room)) {
    const texts = axis.ticktext ?? (axis.tickvals ? undefined : drawn?.categories);
    if (!drawn || !texts || axis.showticklabels === false) continue;
    const size = axis.tickfont?.size ?? FONT_SIZE;
    const ticks = { texts: Array.from(texts, String), places: drawn.places, size, angle: axis.tickangle ?? 0 };
    const down = key[0] === "y" ? downStyle(ticks, frame, WIDEST.names * frame.width, mostStretch) : undefined;
    const style = down ?? acrossStyle(ticks, frame);
    stretch = Math.max(stretch, down?.stretch ?? 0);
    // Left to itself, Plotly writes only some of many categories.
    if (!axis.tickvals) changes[`layout.${key}.tickvals`] = drawn.values;
    if (!axis.tickvals || `${style.texts}` !== `${ticks.texts}`) changes[`layout.${key}.ticktext`] = style.texts;
    if (style.size !== size) changes[`layout.${key}.tickfont.size`] = style.size;
    if (style.angle !== ticks.angle) changes[`layout.${key}.tickangle`] = style.angle;
  }
  return { changes, stretch };
}

/** Labels of marks may reach past the plot's edge. */
function unclipped({ data }: Figure): Changes {
  const labelled = data.flatMap(({ mode, textposition }, at) => (mode?.includes("text") || textposition ? [at] : []));
  return Object.fromEntries(labelled.map((at) => [`data.${at}.cliponaxis`, false]));
}

function legendGoesAbove({ layout: { legend } }: Figure, frame: Frame, room?: Room): boolean {
  if (legend?.orientation === "h" || !room?.legend) return legend?.orientation === "h";
  return room.legend.width > WIDEST.legend * frame.width || room.legend.height > room.plot.height;
}

function legendAbove({ data, layout }: Figure, frame: Frame, y: number, wrap: Wrap): Changes {
  const place = { xref: "container", x: 2 / frame.width, xanchor: "left", yref: "container", y, yanchor: "top" };
  // Plotly sets single entries in columns as wide as the widest, but lets groups flow like words.
  const flow = { orientation: "h", traceorder: "grouped", tracegroupgap: 0 };
  const title = layout.legend?.title?.text;
  const heading = title ? { title: { text: wrap(title, frame.width - 2 * EDGE, TITLE_SIZE), side: "top" } } : {};
  return Object.fromEntries([
    ...Object.entries({ ...place, ...flow, ...heading }).map(([key, value]) => [`layout.legend.${key}`, value]),
    ...data.flatMap(({ name, legendgroup }, at) => [
      [`data.${at}.legendgroup`, legendgroup ?? `entry ${at}`],
      [`data.${at}.name`, name && wrap(name, frame.width - SYMBOL)],
    ]),
  ]);
}

function colourBarChanges(figure: Figure, frame: Frame, room: Room | undefined, wrap: Wrap): Changes {
  const turned = (path: string, { title, len = 1 }: ColourBar) => {
    if (!title?.text || frame.measure(title.text, FONT_SIZE) <= WIDEST.colourTitle * frame.width) return [];
    const length = Math.max(len, 0.8) * (room?.plot.height ?? Number.POSITIVE_INFINITY);
    return [[`${path}.title`, { ...title, text: wrap(title.text, length), side: "right" }]];
  };
  return Object.fromEntries(colourBars(figure).flatMap(([path, bar]) => turned(path, bar)));
}

/** A horizontal title may be longer than its axis, unless there is another beside it. */
function axisTitles(figure: Figure, frame: Frame, room: Room, height: number, wrap: Wrap): Changes {
  const growth = isSquare(figure, room) ? 1 : 1 + (height - room.height) / room.plot.height;
  const titled = axesOf(figure, room).filter(({ axis }) => axis.title?.text);
  return Object.fromEntries(
    titled.flatMap(({ key, start, length, axis: { title } }) => {
      const middle = start + length / 2;
      const beside = titled.some((other) => other.key[0] === key[0] && other.start !== start);
      const across = Math.min(2 * Math.min(middle, frame.width - middle) - EDGE, length + (beside ? EDGE : 60));
      const text = wrap(title?.text ?? "", key[0] === "x" ? across : growth * length + EDGE, title?.font?.size);
      return text === title?.text ? [] : [[`layout.${key}.title.text`, text]];
    }),
  );
}

/** Annotations that belong to the whole plot, or to one panel, wrap at its edges. */
function notes({ layout }: Figure, frame: Frame, room: Room, wrap: Wrap): Changes {
  return Object.fromEntries(
    (layout.annotations ?? []).flatMap(({ text = "", xref = "", x = 0.5, xanchor, font, textangle }, at) => {
      if (textangle || !/paper|domain/.test(xref)) return [];
      const from = room.plot.left + Number(x) * room.plot.width;
      const sides = { left: frame.width - from, right: from, center: 2 * Math.min(from, frame.width - from) };
      const side = xanchor ?? (Number(x) < 1 / 3 ? "left" : Number(x) > 2 / 3 ? "right" : "center");
      const panel = room.axes[xref.replace(/^x(\d*) domain$/, "xaxis$1")];
      const narrow = wrap(text, panel?.length ?? Math.max(sides[side] - EDGE, WIDEST.margin * frame.width), font?.size);
      const place = `layout.annotations.${at}`;
      return narrow === text ? [] : Object.entries({ [`${place}.text`]: narrow, [`${place}.align`]: side });
    }),
  );
}
