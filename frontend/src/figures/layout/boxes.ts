/** Where a drawn figure's texts are, in its own pixels. */

export interface Bounds {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** A rectangle that may be turned. */
export interface Box extends Bounds {
  corners: DOMPoint[];
}

export interface Label {
  node: SVGTextElement;
  /** One for each line. */
  boxes: Box[];
  size: number;
}

// Of a line's height, the letters leave this share empty above and below.
const ABOVE = 0.14;
const BELOW = 0.04;
/** Kept clear at both ends of a line, so that two labels do not read as one. */
export const SIDE = 1.4;

export function labelsIn(part: Element, selector: string): Label[] {
  return [...part.querySelectorAll<SVGTextElement>(selector)].flatMap((node) => {
    const matrix = node.textContent?.trim() && node.checkVisibility() && node.getCTM();
    if (!matrix) return [];
    const spans = [...node.querySelectorAll<SVGTSpanElement>("tspan.line")];
    const boxes = (spans.length ? spans : [node]).flatMap((line) => {
      const { x, y, width, height } = line.getBBox();
      const [left, right, top, bottom] = [x - SIDE, x + width + SIDE, y + ABOVE * height, y + (1 - BELOW) * height];
      const at = (across: number, down: number) => new DOMPoint(across, down).matrixTransform(matrix);
      return width ? [boxOf([at(left, top), at(right, top), at(right, bottom), at(left, bottom)])] : [];
    });
    const size = Number.parseFloat(node.style.fontSize) * Math.hypot(matrix.a, matrix.b);
    return boxes.length && size ? [{ node, boxes, size }] : [];
  });
}

export function boxOf(corners: DOMPoint[]): Box {
  const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
  return { corners, left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
}

export function boundsOf(boxes: Box[]): Bounds {
  return boxOf(boxes.flatMap(({ corners }) => corners));
}

export function areWithin(one: Bounds, other: Bounds, reach = 0): boolean {
  const across = Math.max(one.left - other.right, other.left - one.right);
  return Math.max(across, one.top - other.bottom, other.top - one.bottom) < reach;
}

/** Two rectangles are apart if their shadows along one of their sides are. */
export function meet(one: Box, other: Box): boolean {
  const parts = ([from, to]: DOMPoint[]) => {
    if (!from || !to) return false;
    const shadow = ({ corners }: Box) => corners.map(({ x, y }) => x * (to.x - from.x) + y * (to.y - from.y));
    const [first, second] = [shadow(one), shadow(other)];
    return Math.min(...first) >= Math.max(...second) || Math.min(...second) >= Math.max(...first);
  };
  return areWithin(one, other) && ![one, other].some(({ corners }) => parts(corners) || parts(corners.slice(1)));
}
