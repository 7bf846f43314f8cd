import { changeDpiBlob } from "changedpi";
import { changed, type Figure } from "./figure";
import { drawToFit, tidied } from "./layout/fit";
import type { Frame } from "./layout/plan";
import { measurer } from "./layout/words";
import { loadPlotly, release } from "./plotly";
import { rectanglesByColour } from "./rectangles";
import { flattened } from "./scene";
import { FONT_SIZE, SMALLEST_SIZE, template } from "./template";

export interface PrintSize {
  widthMm: number;
  /** By default, what the figure needs. */
  heightMm?: number;
  fontPt: number;
}

export interface Print {
  svg: Blob;
  widthMm: number;
  heightMm: number;
  /** Parts that could not be made vector, such as the very largest heat maps. */
  bitmaps: number;
  /** Labels for which there was no room. */
  crowded: number;
}

const FAMILY = "Arial, Helvetica, sans-serif";
const MM_PER_INCH = 25.4;
const PT_PER_INCH = 72;
// What journals take.
const SMALLEST_PT = 5;
const PAGE_HEIGHT_MM = 240;
const SVG = "http://www.w3.org/2000/svg";
// Drawing programs stall on more than this.
const MOST_RECTANGLES = 600_000;
/** More points than this are slow to draw as vectors, so that waits until the layout is settled. */
const QUICK_POINTS = 5000;
const LONGEST_PNG_SIDE = 16_384;

/** The figure for paper: always light, and in a font that every journal has. */
export async function printed(figure: Figure, { widthMm, heightMm, fontPt }: PrintSize): Promise<Print> {
  const pixelsPerMm = (FONT_SIZE / fontPt) * (PT_PER_INCH / MM_PER_INCH);
  const tallest = Math.round((heightMm ?? Math.max(PAGE_HEIGHT_MM, widthMm)) * pixelsPerMm);
  const frame: Frame = {
    width: Math.round(widthMm * pixelsPerMm),
    heights: [heightMm ? tallest : 0, tallest],
    smallest: Math.min(FONT_SIZE, Math.max(SMALLEST_SIZE, (FONT_SIZE * SMALLEST_PT) / fontPt)),
    measure: measurer(FAMILY),
  };
  const { drawing, crowded } = await drawn(
    changed(flattened(figure), { "layout.template": template("light", FAMILY) }),
    frame,
  );
  const neededMm = Number(((widthMm * Number(drawing.getAttribute("height"))) / frame.width).toFixed(1));
  const size = { widthMm, heightMm: heightMm ?? neededMm };
  drawing.setAttribute("width", `${size.widthMm}mm`);
  drawing.setAttribute("height", `${size.heightMm}mm`);
  // Rounding to whole pixels must not leave a clear strip at an edge.
  drawing.setAttribute("preserveAspectRatio", "none");
  await Promise.all([...drawing.querySelectorAll<SVGImageElement>(".hm image")].map(traceHeatMap));
  const svg = new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" });
  return { svg, ...size, bitmaps: drawing.querySelectorAll("image").length, crowded };
}

async function drawn(figure: Figure, frame: Frame): Promise<{ drawing: Element; crowded: number }> {
  // WebGL points would be embedded as a bitmap.
  const withVectors = (most: number) => ({
    ...figure,
    data: figure.data.map((trace) =>
      trace.type === "scattergl" && (trace.x?.length ?? 0) <= most ? { ...trace, type: "scatter" } : trace,
    ),
  });
  const plot = document.body.appendChild(document.createElement("div")) as HTMLDivElement & Figure;
  Object.assign(plot.style, { position: "fixed", top: "0", left: "200vw" });
  try {
    const changes = await drawToFit(plot, withVectors(QUICK_POINTS), frame);
    if (plot.data.some(({ type }) => type === "scattergl")) {
      await drawToFit(plot, withVectors(Number.POSITIVE_INFINITY), frame, changes);
    }
    const crowded = tidied(plot, frame);
    const markup = (await loadPlotly()).Snapshot.toSVG(plot, "svg", 1);
    return { drawing: new DOMParser().parseFromString(markup, "image/svg+xml").documentElement, crowded };
  } finally {
    plot.remove();
    await release(plot);
  }
}

/** Past the size of its largest canvas, a browser gives an empty image and no error. */
export function fitsInPng({ widthMm, heightMm = 0 }: Omit<PrintSize, "fontPt">, dpi: number): boolean {
  return (Math.max(widthMm, heightMm) / MM_PER_INCH) * dpi <= LONGEST_PNG_SIDE;
}

export async function asPng({ svg, widthMm, heightMm }: Print, dpi: number): Promise<Blob> {
  const [width, height] = [Math.round((widthMm / MM_PER_INCH) * dpi), Math.round((heightMm / MM_PER_INCH) * dpi)];
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d", { alpha: false })?.drawImage(image, 0, 0, width, height);
  // Without its resolution in it, a journal's check reads the image as 72 dpi.
  return changeDpiBlob(await canvas.convertToBlob(), dpi);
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
