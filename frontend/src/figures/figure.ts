interface Titled {
  title?: { text?: string; font?: { size?: number } };
}

export interface Axis extends Titled {
  range?: unknown[];
  autorange?: unknown;
  tickvals?: ArrayLike<unknown>;
  ticktext?: ArrayLike<unknown>;
  tickangle?: number;
  tickfont?: { size?: number };
  showticklabels?: boolean;
  scaleanchor?: string;
}

export interface ColourBar extends Titled {
  len?: number;
}

interface Annotation {
  name?: string;
  text?: string;
  xref?: string;
  x?: number | string;
  xanchor?: "left" | "center" | "right";
  textangle?: number;
  font?: { size?: number };
}

/** A figure as the server sends it: Plotly's JSON, with links to tables and controls in `meta`. */
export interface Figure {
  data: Trace[];
  layout: Titled & {
    height?: number;
    /** The values that the figure chose for unset controls, and the ranges that suit its sliders. */
    meta?: { controls?: Record<string, unknown>; ranges?: Record<string, [number, number]> };
    shapes?: object[];
    annotations?: Annotation[];
    legend?: Titled & { orientation?: string };
    margin?: Partial<Record<"t" | "l", number>>;
    coloraxis?: { colorbar?: ColourBar };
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
  name?: string;
  legendgroup?: string;
  colorbar?: ColourBar;
  marker?: { colorbar?: ColourBar };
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

/** A copy with new values at these paths, such as `layout.xaxis.range`. It shares whatever stays the same. */
export function changed(figure: Figure, changes: Record<string, unknown>): Figure {
  const put = (part: unknown, [key, ...rest]: string[], value: unknown): unknown => {
    if (key === undefined) return value;
    const inner = put((part as Record<string, unknown> | undefined)?.[key], rest, value);
    return Array.isArray(part) ? part.with(Number(key), inner) : { ...(part as object), [key]: inner };
  };
  return Object.entries(changes).reduce((held, [path, value]) => put(held, path.split("."), value) as Figure, figure);
}

/** Each with its path. */
export function colourBars({ data, layout }: Figure): [string, ColourBar][] {
  const places: [string, ColourBar | undefined][] = [
    ["layout.coloraxis.colorbar", layout.coloraxis?.colorbar],
    ...data.flatMap((trace, at): typeof places => [
      [`data.${at}.colorbar`, trace.colorbar],
      [`data.${at}.marker.colorbar`, trace.marker?.colorbar],
    ]),
  ];
  return places.filter((place): place is [string, ColourBar] => Boolean(place[1]));
}

export function is3d(trace: Trace): boolean {
  return trace.type === "surface" || /3d$/.test(trace.type ?? "");
}

export function usesWebGl(figure: Figure): boolean {
  return figure.data.some((trace) => trace.type === "scattergl" || is3d(trace));
}
