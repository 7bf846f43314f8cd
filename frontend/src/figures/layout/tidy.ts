/** The last step of a layout, on the drawing itself: labels that still meet are made smaller, moved or left out. */

import { areWithin, type Box, boundsOf, boxOf, type Label, labelsIn, meet, SIDE } from "./boxes";
import { isNumber } from "./words";

export interface Sheet {
  width: number;
  height: number;
  smallest: number;
  /** Of the layout. Their names say which may be left out. */
  annotations: { name?: string }[];
}

const SCALES = [1, 0.86, 0.72];
const FIXED = ".gtitle, .legend text, [class^=g-x] text, [class^=g-y] text, .cbtitle text";
const TICKS = "[class^=xaxislayer] text, [class^=yaxislayer] text, .cbaxis text";
const STAY = [{ x: 0, y: 0 }];

/** Moves of up to `reach` font sizes, the shortest first. */
function moves(reach: number): { x: number; y: number }[] {
  const steps = Array.from({ length: 8 * reach + 1 }, (_, at) => at / 4 - reach);
  return steps
    .flatMap((x) => steps.map((y) => ({ x, y })))
    .sort((one, other) => Math.hypot(one.x, one.y) - Math.hypot(other.x, other.y));
}

const FURTHEST = 2.5;
const [NEAR, FAR] = [moves(0.75), moves(FURTHEST)];
/** Trying to move more labels than this apart would stall the page. */
const MOST_MOVED = 150;

/** Gives how many labels that say something of their own are left out, or still overlap. */
export function tidy(plot: HTMLElement, sheet: Sheet): number {
  untidy(plot);
  liftColourTitles(plot);
  const taken = labelsIn(plot, FIXED).flatMap(({ boxes }) => boxes);
  const isFree = (boxes: Box[], others: Box[]) => {
    const { left, right, top, bottom } = boundsOf(boxes);
    const inside = left >= -SIDE && top >= 0 && right <= sheet.width + SIDE && bottom <= sheet.height;
    return inside && !others.some((other) => boxes.some((box) => meet(box, other)));
  };

  /** For each label in turn, the first change that puts it in a free place. */
  const arranged = (labels: Label[], scale: number, tried: typeof STAY) => {
    const others = [...taken];
    return labels.map((label) => {
      const factor = Math.min(1, Math.max(scale, sheet.smallest / label.size));
      const bounds = boundsOf(label.boxes);
      const { left, right, top, bottom } = bounds;
      const near = others.filter((other) => areWithin(bounds, other, FURTHEST * label.size));
      for (const { x, y } of tried) {
        const change = new DOMMatrix()
          .translate(x * label.size, y * label.size)
          .scale(factor, factor, 1, (left + right) / 2, (top + bottom) / 2);
        const boxes = label.boxes.map(({ corners }) => boxOf(corners.map((corner) => corner.matrixTransform(change))));
        if (!isFree(boxes, near)) continue;
        others.push(...boxes);
        return { label, place: { change, boxes } };
      }
      return { label };
    });
  };
  type Arrangement = ReturnType<typeof arranged>;
  const whole = (labels: Label[], tried: typeof STAY): Arrangement | undefined => {
    for (const scale of SCALES) {
      const found = arranged(labels, scale, tried);
      if (found.every(({ place }) => place)) return found;
    }
  };
  /** Gives the labels that found no place. */
  const settle = (arrangement: Arrangement) =>
    arrangement.flatMap(({ label, place }) => {
      if (!place) return [label];
      taken.push(...place.boxes);
      transform(label.node, place.change);
      return [];
    });

  const notes = labelsIn(plot, ".annotation text");
  const kindOf = ({ node }: Label) =>
    sheet.annotations[Number(node.closest<SVGElement>(".annotation")?.dataset.index)]?.name;
  const named = (name: string) => notes.filter((note) => kindOf(note) === name);
  const optional = named("optional");
  const cellNumbers = [...named("cell number"), ...labelsIn(plot, ".heatmap-label text")];
  const legible = cellNumbers.every(({ size }) => size >= sheet.smallest);
  const needed = [
    notes.filter((note) => !optional.includes(note) && !cellNumbers.includes(note)),
    labelsIn(plot, ".textpoint text, .bartext"),
  ];

  const isName = ({ node }: Label) => !isNumber(node.dataset.unformatted ?? "");
  const namesFirst = labelsIn(plot, TICKS).sort((one, other) => Number(isName(other)) - Number(isName(one)));
  const ticks = settle(arranged(namesFirst, 1, STAY));
  const stuck = needed.flatMap((labels) =>
    settle(
      labels.length > MOST_MOVED
        ? (whole(labels, STAY) ?? arranged(labels, 0, STAY))
        : (whole(labels, NEAR) ?? arranged(labels, 0, FAR)),
    ),
  );
  const spare = [
    ...settle((legible && whole(cellNumbers, STAY)) || cellNumbers.map((label) => ({ label }))),
    ...settle(arranged(optional, 1, STAY)),
  ];
  for (const { node } of [...ticks, ...spare]) node.style.visibility = "hidden";
  const inCells = spare.filter(({ node }) => node.closest(".heatmap-label"));
  return stuck.length + [...ticks, ...inCells].filter(isName).length;
}

/** Plotly sets a title so close above its bar that the highest number would have no room. */
function liftColourTitles(plot: HTMLElement) {
  for (const { node, boxes, size } of labelsIn(plot, ".cbtitle text")) {
    const isLevel = !node.getCTM()?.b;
    if (isLevel) transform(node, new DOMMatrix().translate(0, -Math.min(size / 2, Math.max(0, boundsOf(boxes).top))));
  }
}

const changed = new WeakMap<Element, { before: string; after: string }>();

/** `change` is in the figure's pixels. */
function transform(node: SVGTextElement, change: DOMMatrix) {
  if (change.isIdentity) return;
  const own = DOMMatrix.fromMatrix(node.getCTM() ?? undefined);
  const before = node.getAttribute("transform") ?? "";
  const after = `${before} ${own.inverse().multiply(change).multiply(own)}`;
  node.setAttribute("transform", after);
  changed.set(node, { before, after });
}

/** Plotly draws again with the same elements, and sets only some of their attributes anew. */
export function untidy(plot: HTMLElement) {
  for (const node of plot.querySelectorAll("text")) {
    node.style.visibility = "";
    const { before = "", after } = changed.get(node) ?? {};
    if (node.getAttribute("transform") === after) node.setAttribute("transform", before);
  }
}
