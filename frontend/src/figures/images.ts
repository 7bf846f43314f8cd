import { changeDpiBlob } from "changedpi";
import type { Data, Layout } from "plotly.js";
import type { Figure } from "./figure";
import { loadPlotly } from "./plotly";
import { rectanglesByColour } from "./rectangles";
import { flattened } from "./scene";
import { SCREEN_FONT, template } from "./template";

export interface PrintSize {
  widthMm: number;
  heightMm: number;
  fontPt: number;
}

export const PIXELS_PER_MM = 96 / 25.4;
const PIXELS_PER_PT = 96 / 72;
const SVG = "http://www.w3.org/2000/svg";
// Drawing programs stall on more than this.
const MOST_RECTANGLES = 600_000;
const LONGEST_PNG_SIDE = 16_384;

/** The figure for paper: always light, in a font that every journal has, without the ring of a chosen point. */
function forPrint(figure: Figure, size: PrintSize) {
  const { data, layout } = flattened(figure);
  const font = { family: "Arial, Helvetica, sans-serif", size: size.fontPt * PIXELS_PER_PT };
  const shapes = layout.shapes?.filter((shape) => !("name" in shape && shape.name === "chosen"));
  const scaled = withFontsScaled({ data, layout: { ...layout, shapes } }, font.size / SCREEN_FONT.size) as Figure;
  const pixels = { width: size.widthMm * PIXELS_PER_MM, height: size.heightMm * PIXELS_PER_MM };
  return {
    // WebGL points would be embedded as a bitmap.
    data: scaled.data.map((trace) => (trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace)) as Data[],
    layout: { ...scaled.layout, ...pixels, template: template("light", font) } as unknown as Layout,
    pixels,
  };
}

function withFontsScaled(value: unknown, factor: number, key = ""): unknown {
  if (value === null || typeof value !== "object" || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map((item) => withFontsScaled(item, factor));
  if (key.endsWith("font") && "size" in value && typeof value.size === "number") {
    return { ...value, size: value.size * factor };
  }
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withFontsScaled(item, factor, name)]));
}

/** Past the size of its largest canvas, a browser gives an empty image and no error. */
export function fitsInPng({ widthMm, heightMm }: PrintSize, dpi: number): boolean {
  return (Math.max(widthMm, heightMm) / 25.4) * dpi <= LONGEST_PNG_SIDE;
}

export async function pngImage(figure: Figure, size: PrintSize, dpi: number): Promise<Blob> {
  const { pixels, ...print } = forPrint(figure, size);
  const address = await (await loadPlotly()).toImage(print, { format: "png", ...pixels, scale: dpi / 96 });
  // Without its resolution in it, a journal's check reads the image as 72 dpi.
  return changeDpiBlob(await (await fetch(address)).blob(), dpi);
}

/** `bitmaps` counts the parts that could not be made vector, such as the very largest heat maps. */
export async function svgImage(figure: Figure, size: PrintSize): Promise<{ blob: Blob; bitmaps: number }> {
  const { pixels, ...print } = forPrint(figure, size);
  const address = await (await loadPlotly()).toImage(print, { format: "svg", ...pixels });
  const svg = new DOMParser().parseFromString(await (await fetch(address)).text(), "image/svg+xml").documentElement;
  svg.setAttribute("width", `${size.widthMm}mm`);
  svg.setAttribute("height", `${size.heightMm}mm`);
  await Promise.all([...svg.querySelectorAll<SVGImageElement>(".hm image")].map(traceHeatMap));
  const blob = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  return { blob, bitmaps: svg.querySelectorAll("image").length };
}

/** Plotly paints a heat map's cells into a bitmap. Put rectangles of the same colours in its place. */
async function traceHeatMap(image: SVGImageElement) {
  const bitmap = await createImageBitmap(await (await fetch(image.href.baseVal)).blob());
  const { width, height } = bitmap;
  const canvas = new OffscreenCanvas(width, height).getContext("2d");
  if (!canvas) return;
  canvas.drawImage(bitmap, 0, 0);
  const colours = new Uint32Array(canvas.getImageData(0, 0, width, height).data.buffer);
  const paths = rectanglesByColour({ width, height, colours }, MOST_RECTANGLES);
  if (!paths) return;
  const at = (name: string) => Number(image.getAttribute(name));
  const cells = document.createElementNS(SVG, "g");
  cells.setAttribute("transform", `matrix(${at("width") / width} 0 0 ${at("height") / height} ${at("x")} ${at("y")})`);
  cells.setAttribute("shape-rendering", "crispEdges");
  for (const [colour, outline] of paths) {
    const [red, green, blue, alpha = 255] = new Uint8Array(Uint32Array.of(colour).buffer);
    const path = cells.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("d", outline);
    path.setAttribute("fill", `rgb(${red},${green},${blue})`);
    if (alpha < 255) path.setAttribute("fill-opacity", (alpha / 255).toFixed(3));
  }
  image.replaceWith(cells);
}
