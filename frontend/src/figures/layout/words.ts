/** Plotly's markup, measured and broken into lines. Lengths are in pixels. */

export type Measure = (markup: string, size: number) => number;

/** Plotly's distance between lines, in font sizes. */
export const LINE = 1.3;

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
// A tag, an entity or a pair of short numbers, such as the allele 08:01, is never split.
const LETTERS = /<[^>]*>|&#?\w+;|\b\d{1,3}:\d{2,3}(?![\d,])|./gu;
const BREAKS_AFTER = /[ ~:_/|–-]/;

export function lines(markup: string): string[] {
  return markup.split("<br>");
}

export function plain(markup: string): string {
  return lines(markup)
    .join(" ")
    .replace(/<[^>]*>|&\w+;/g, (found) => ENTITIES[found] ?? (found[0] === "&" ? found : ""));
}

export function asMarkup(text: string): string {
  return text.replace(/[&<>]/g, (sign) => Object.keys(ENTITIES).find((entity) => ENTITIES[entity] === sign) ?? sign);
}

export function isNumber(markup: string): boolean {
  return /^[−+-]?[\d.,]+(e[−+-]?\d+)? ?[%kMµ]?$|^10[−-]?\d+$/.test(plain(markup));
}

/** The width of the longest line. */
export function measurer(family: string): Measure {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
  return (markup, size) => {
    canvas.font = `${markup.includes("<b>") ? "bold" : ""} ${size}px ${family}`;
    return Math.max(...lines(markup).map((line) => canvas.measureText(plain(line)).width));
  };
}

/** Breaks lines between words. With `anywhere`, a word that is too long by itself is broken too. */
export function wrapped(markup: string, room: number, widthOf: (markup: string) => number, anywhere = true): string {
  const broken = (line: string): string[] => {
    if (widthOf(line) <= room) return [line];
    const letters = line.match(LETTERS) ?? [];
    const start = (count: number) => letters.slice(0, count).join("").trimEnd();
    let fitting = 1;
    while (widthOf(start(fitting + 1)) <= room && fitting < letters.length) fitting++;
    const ends = (letter: string) => letter.length === 1 && BREAKS_AFTER.test(letter);
    const between = letters.slice(0, fitting).findLastIndex(ends) + 1;
    const cut = between || (anywhere ? fitting : letters.findIndex(ends) + 1);
    const rest = letters.slice(cut).join("");
    return cut && plain(rest).trim() ? [start(cut), ...broken(rest)] : [line];
  };
  return lines(markup).flatMap(broken).join("<br>");
}
