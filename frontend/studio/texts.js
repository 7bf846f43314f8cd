const PT_PER_PIXEL = 72 / 96;
const MM_PER_PIXEL = 25.4 / 96;
// Arial's capitals and descenders, in font sizes.
const [ABOVE, BELOW] = [0.72, 0.2];

/** Each text of a saved image, with the corners of its lines in millimetres, found from its letters' baseline. */
export function textsOf(svg) {
  const corner = svg.getBoundingClientRect();
  const seen = [...svg.querySelectorAll("text")].filter((text) => text.checkVisibility({ opacityProperty: true }));
  return seen.flatMap((text) => {
    const [matrix, size] = [text.getScreenCTM(), Number.parseFloat(getComputedStyle(text).fontSize)];
    const inMm = (x, y) => {
      const place = new DOMPoint(x, y).matrixTransform(matrix);
      return [(place.x - corner.x) * MM_PER_PIXEL, (place.y - corner.y) * MM_PER_PIXEL];
    };
    const spans = [...text.querySelectorAll(".line")];
    const written = (spans.length ? spans : [text]).filter((line) => /[^\s\u200b]/.test(line.textContent));
    const lines = written.map((line) => {
      const { x: left, y } = line.getStartPositionOfChar(0);
      const right = line.getEndPositionOfChar(line.getNumberOfChars() - 1).x;
      const [top, bottom] = [y - ABOVE * size, y + BELOW * size];
      return [inMm(left, top), inMm(right, top), inMm(right, bottom), inMm(left, bottom)];
    });
    const pt = size * Math.hypot(matrix.a, matrix.b) * PT_PER_PIXEL;
    const words = written.map((line) => line.textContent).join(" ");
    return lines.length && pt ? [{ words, lines, pt, window: windowOf(text, corner) }] : [];
  });
}

/** The top left and bottom right of what a clip path lets through. */
function windowOf(text, corner) {
  const clipped = text.closest("[clip-path]");
  const rectangle = clipped && document.querySelector(`${/#[\w-]+/.exec(clipped.getAttribute("clip-path"))[0]} rect`);
  if (!rectangle) return null;
  const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => rectangle[name].baseVal.value);
  const { e = 0, f = 0 } = rectangle.parentNode.transform.baseVal.consolidate()?.matrix ?? {};
  return [0, 1].map((end) => {
    const place = new DOMPoint(x + e + end * width, y + f + end * height).matrixTransform(clipped.getScreenCTM());
    return [(place.x - corner.x) * MM_PER_PIXEL, (place.y - corner.y) * MM_PER_PIXEL];
  });
}
