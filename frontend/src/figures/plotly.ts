import type { Config } from "plotly.js";
import { SANS } from "@/theme";
import { FONT_SIZE } from "./template";

/** The strict bundle is the one that draws WebGL plots without `eval`, which the content policy forbids. */
export async function loadPlotly() {
  // Plotly measures labels once, so their font must be there first.
  const font = document.fonts.load(`${FONT_SIZE}px ${SANS}`);
  const [bundle] = await Promise.all([import("plotly.js-strict-dist-min"), font]);
  return bundle.default;
}

export const CONFIG: Partial<Config> = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  // Any two clicks within this time reset the zoom, even on different points.
  doubleClickDelay: 300,
  modeBarButtonsToRemove: ["toImage", "select2d", "lasso2d", "autoScale2d", "resetCameraLastSave3d"],
};

/** A browser allows a page few WebGL contexts, and Plotly leaves its own to the garbage collector. */
export async function release(plot: HTMLElement) {
  const canvases = [...plot.querySelectorAll("canvas")];
  (await loadPlotly()).purge(plot);
  for (const canvas of canvases) canvas.getContext("webgl")?.getExtension("WEBGL_lose_context")?.loseContext();
}
