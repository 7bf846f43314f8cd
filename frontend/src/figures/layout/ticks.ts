import { isNumber, LINE, lines, type Measure, plain, wrapped } from "./words";

export interface Ticks {
  texts: string[];
  /** Pixels along the axis, and NaN for a tick that is out of its range. */
  places: number[];
  size: number;
  angle: number;
}

export interface Type {
  measure: Measure;
  /** No text is set smaller. */
  smallest: number;
}

export type TickStyle = Pick<Ticks, "texts" | "size" | "angle">;

const GAP = 3;
const MOST_LINES = 3;
/** Labels as short as chromosomes' numbers read well in alternate rows. */
const SHORT = 4;
/** A longer label, slanted, would push the plot aside. */
const LONGEST_SLANTED = 120;

function sizesOf({ size }: Ticks, { smallest }: Type): number[] {
  return [...new Set([size, Math.max(0.86 * size, Math.min(smallest, size)), Math.min(smallest, size)])];
}

/** How many times longer the axis must be for labels of these extents along it. Labels in other rows do not meet. */
function crowding({ places }: Ticks, extents: number[], rows = 1): number {
  const shown = places
    .map((place, at) => ({ place, extent: extents[at] ?? 0, row: at % rows }))
    .filter(({ place, extent }) => Number.isFinite(place) && extent > 0)
    .toSorted((one, other) => one.row - other.row || one.place - other.place);
  const needs = shown.map((tick, at) => {
    const before = shown[at - 1];
    return before?.row === tick.row ? (before.extent + tick.extent) / 2 / (tick.place - before.place) : 0;
  });
  return Math.max(0, ...needs);
}

/** The lines of one label must be closer than those of two. */
function thickness(text: string, size: number): number {
  const count = lines(text).length;
  return text ? size * (count > 1 ? LINE * count + 0.4 : 1.05) : 0;
}

/** The most readable way of writing a horizontal axis's labels in which none touches the next. */
export function acrossStyle(ticks: Ticks, type: Type): TickStyle {
  const { texts } = ticks;
  const widths = (of: string[], size: number) => of.map((text) => (text ? type.measure(text, size) + GAP : 0));
  const pitch = 1 / crowding(ticks, texts.map(Boolean).map(Number));
  const short = texts.every((text) => plain(text).length <= SHORT && lines(text).length === 1);
  const sizes = sizesOf(ticks, type);

  const flat = (size: number) => {
    if (crowding(ticks, widths(texts, size)) <= 1) return { texts, size, angle: 0 };
    const narrow = texts.map((text) => wrapped(text, pitch - GAP, (part) => type.measure(part, size), false));
    const few = narrow.every((text, at) => lines(text).length < MOST_LINES + lines(texts[at] ?? "").length);
    return few && crowding(ticks, widths(narrow, size)) <= 1 && { texts: narrow, size, angle: 0 };
  };
  const staggered = (rows: number) => (size: number) =>
    short &&
    crowding(ticks, widths(texts, size), rows) <= 1 && {
      texts: texts.map((text, at) => "<br>".repeat(at % rows) + text),
      size,
      angle: 0,
    };
  const turned = (size: number) => {
    const joined = texts.map((text) => lines(text).join(" "));
    const needed = thickness("1", size) / pitch;
    const slanted = needed <= 0.65 && ticks.angle !== -90 && Math.max(...widths(joined, size)) <= LONGEST_SLANTED;
    return needed <= 1 && { texts: joined, size, angle: slanted ? -45 : -90 };
  };

  const level = ticks.angle ? [] : [...sizes.slice(0, 2).map(flat), ...sizes.map(staggered(2))];
  // Of numbers that are too close, some can go; the rest still give the scale.
  if (!ticks.angle && !short && texts.every(isNumber)) return level.find(Boolean) || ticks;
  const found = [...level, ...sizes.map(turned), ...sizes.map(staggered(2)), ...sizes.map(staggered(3))].find(Boolean);
  return found || { texts, size: sizes.at(-1) ?? ticks.size, angle: -90 };
}

/**
 * A vertical axis's labels in a column of at most `room` pixels, and how many times longer the axis should be for
 * them, which is at most `mostStretch`.
 */
export function downStyle(
  ticks: Ticks,
  type: Type,
  room: number,
  mostStretch: number,
): TickStyle & { stretch: number } {
  const numbers = ticks.texts.every(isNumber);
  const style = (size: number, width: number) => {
    const texts = ticks.texts.map((text) => wrapped(text, width, (part) => type.measure(part, size)));
    const stretch = crowding(
      ticks,
      texts.map((text) => thickness(text, size)),
    );
    return { texts, size, angle: ticks.angle, stretch };
  };
  const sizes = sizesOf(ticks, type);
  const styles = [...sizes.map((size) => style(size, room)), style(sizes.at(-1) ?? ticks.size, 1.3 * room)];
  const most = numbers ? 1 : mostStretch;
  const found = [1, most].flatMap((limit) =>
    styles.slice(0, limit > 1 ? undefined : 2).filter((s) => s.stretch <= limit),
  );
  const best = found[0] ?? styles.reduce((one, other) => (other.stretch < one.stretch ? other : one));
  return { ...best, stretch: Math.min(best.stretch, most) };
}
