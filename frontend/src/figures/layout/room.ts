/** What a drawing shows of the room that its parts have. Only this module reads Plotly's computed layout. */

import { labelsIn } from "./boxes";
import type { Ticks } from "./ticks";

export interface AxisRoom {
  start: number;
  length: number;
  /** Absent where Plotly chooses the numbers to write. */
  ticks?: Pick<Ticks, "places"> & { values: unknown[]; categories?: string[] };
}

export interface Room {
  height: number;
  /** The part that the margins leave. */
  plot: { left: number; width: number; top: number; height: number };
  /** By their keys in the layout, such as `xaxis2`. */
  axes: Record<string, AxisRoom>;
  legend?: { width: number; height: number; bottom: number };
  /** How far labels stand up above the plot. */
  overhang: number;
}

interface ComputedAxis {
  type: string;
  visible: boolean;
  tickvals?: ArrayLike<unknown>;
  _offset: number;
  _length: number;
  _categories: string[];
  l2p: (linear: number) => number;
  d2l: (value: unknown) => number;
  d2l_noadd: (value: unknown) => number;
}

interface Computed {
  height: number;
  _size: { l: number; w: number; t: number; h: number };
}

export const AXIS_KEY = /^[xy]axis\d*$/;

export function roomOf(plot: HTMLElement): Room {
  const computed = (plot as unknown as { _fullLayout: Computed & Record<string, ComputedAxis> })._fullLayout;
  const { l: left, w: width, t: top, h: height } = computed._size;
  const axes = Object.entries<ComputedAxis>(computed).filter(([key, axis]) => AXIS_KEY.test(key) && axis._length);
  const legend = plot.querySelector(".legend .bg")?.getBoundingClientRect();
  const labels = labelsIn(plot, ".annotation text").flatMap(({ boxes }) => boxes);
  return {
    height: computed.height,
    plot: { left, width, top, height },
    axes: Object.fromEntries(axes.map(([key, axis]) => [key, axisRoom(axis)])),
    legend: legend && {
      width: legend.width,
      height: legend.height,
      bottom: Math.round(legend.bottom - plot.getBoundingClientRect().top),
    },
    overhang: Math.round(Math.max(0, ...labels.map((box) => top - box.top))),
  };
}

function axisRoom(axis: ComputedAxis): AxisRoom {
  const room = { start: axis._offset, length: axis._length };
  const categorical = axis.type === "category";
  if (!axis.visible || !(axis.tickvals || categorical)) return room;
  const values = Array.from(axis.tickvals ?? axis._categories);
  const places = values.map((value) => {
    const place = axis.l2p(categorical ? axis.d2l_noadd(value) : axis.d2l(value));
    return place >= -0.5 && place <= axis._length + 0.5 ? place : Number.NaN;
  });
  return { ...room, ticks: { values, places, categories: categorical ? axis._categories : undefined } };
}
