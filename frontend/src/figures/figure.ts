/** A figure as the server sends it: Plotly's JSON, with links to tables and controls in `meta`. */
export interface Figure {
  data: Trace[];
  layout: {
    height?: number;
    /** The values that the figure chose for unset controls, and the ranges that suit its sliders. */
    meta?: { controls?: Record<string, unknown>; ranges?: Record<string, [number, number]> };
    shapes?: object[];
    [key: string]: unknown;
  };
}

/** What a trace's `customdata` holds: row numbers of a table, or values of a control. */
export interface Link {
  table?: string;
  control?: string;
}

export interface Trace {
  type?: string;
  mode?: string;
  meta?: Link;
  customdata?: ArrayLike<unknown>;
  x?: ArrayLike<unknown>;
  y?: ArrayLike<unknown>;
  xaxis?: string;
  yaxis?: string;
  [key: string]: unknown;
}

export const DEFAULT_HEIGHT = 420;

const ARRAY_TYPES = {
  f8: Float64Array,
  f4: Float32Array,
  i4: Int32Array,
  u4: Uint32Array,
  i2: Int16Array,
  u2: Uint16Array,
  i1: Int8Array,
  u1: Uint8Array,
};

interface Packed {
  dtype: keyof typeof ARRAY_TYPES;
  bdata: string;
  shape?: string;
}

/** Plotly would unpack its base64 arrays too, but only privately, and the page looks up points in them. */
export function parseFigure(json: string): Figure {
  return JSON.parse(json, (_, value) => (value?.bdata !== undefined ? unpacked(value) : value));
}

function unpacked(packed: Packed): unknown {
  const [rows = 0, columns, ...deeper] = (packed.shape ?? "").split(",").map(Number);
  if (deeper.length || !(packed.dtype in ARRAY_TYPES)) return packed;
  const text = atob(packed.bdata);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const values = new ARRAY_TYPES[packed.dtype](bytes.buffer);
  if (!columns) return values;
  return Array.from({ length: rows }, (_, row) => values.subarray(row * columns, (row + 1) * columns));
}

function is3d(trace: Trace): boolean {
  return trace.type === "surface" || /3d$/.test(trace.type ?? "");
}

export function usesWebGl(figure: Figure): boolean {
  return figure.data.some((trace) => trace.type === "scattergl" || is3d(trace));
}

/** A ring around the first marker of each trace that stands for what the user has chosen. */
export function rings(figure: Figure, chosenFor: (link: Link) => string | undefined): object[] {
  return figure.data.flatMap((trace) => {
    const chosen = trace.meta && chosenFor(trace.meta);
    const markers = trace.type?.startsWith("scatter") && !is3d(trace) && trace.mode?.includes("markers");
    if (chosen === undefined || !markers) return [];
    const at = Array.prototype.findIndex.call(trace.customdata ?? [], (value) => String(value) === chosen);
    const [xanchor, yanchor] = [trace.x?.[at], trace.y?.[at]];
    if ([xanchor, yanchor].some((value) => value == null || Number.isNaN(value))) return [];
    const pixels = { xsizemode: "pixel", ysizemode: "pixel", x0: -8, x1: 8, y0: -8, y1: 8 };
    return [{ type: "circle", xref: trace.xaxis ?? "x", yref: trace.yaxis ?? "y", xanchor, yanchor, ...pixels }];
  });
}
