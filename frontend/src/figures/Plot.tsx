import { useComputedColorScheme } from "@mantine/core";
import { randomId, useElementSize } from "@mantine/hooks";
import type { Data, Layout, PlotMouseEvent } from "plotly.js";
import { type RefObject, useEffect, useEffectEvent, useMemo, useState } from "react";
import { DEFAULT_HEIGHT, type Figure, type Link, type Trace } from "./figure";
import { CONFIG, loadPlotly } from "./plotly";
import { template } from "./template";

/** Plotly keeps the figure on its element, with the user's zoom and hidden series. */
export type PlotElement = HTMLDivElement & Figure;

interface Props {
  figure: Figure;
  rings: object[];
  element: RefObject<PlotElement | null>;
  onPoint: (link: Link, value: unknown) => void;
  onDrawn: (figure: Figure) => void;
}

export function Plot({ figure, rings, element, onPoint, onDrawn }: Props) {
  const scheme = useComputedColorScheme();
  const { ref: frame, width: exactWidth } = useElementSize();
  const width = Math.floor(exactWidth);
  const [failure, setFailure] = useState<unknown>();
  // Plotly keeps the user's zoom for as long as this stays the same.
  const revision = useMemo(() => figure && randomId(), [figure]);
  const drawn = useEffectEvent(onDrawn);
  const clicked = useEffectEvent(({ points: [point] }: PlotMouseEvent) => {
    const meta = (point?.data as Trace | undefined)?.meta;
    if (meta && point?.customdata != null) onPoint(meta, point.customdata);
  });

  useEffect(() => {
    const plot = element.current;
    if (!plot || !width) return;
    let wanted = true;
    const draw = async () => {
      const Plotly = await loadPlotly();
      if (!wanted) return;
      // Plotly writes into what it is given, and the figure itself stays in the query cache.
      const layout = structuredClone(figure.layout);
      const shapes = [...(layout.shapes ?? []), ...rings.map((ring) => ({ ...ring, name: "chosen" }))];
      const size = { width, height: layout.height ?? DEFAULT_HEIGHT };
      const styled = { ...layout, ...size, shapes, template: template(scheme), uirevision: revision };
      const data = figure.data.map((trace) => ({ ...trace }));
      const graph = await Plotly.react(plot, data as Data[], styled as unknown as Layout, CONFIG);
      if (!wanted) return;
      graph.removeAllListeners("plotly_click");
      graph.on("plotly_click", (event) => clicked(event));
      drawn(figure);
    };
    draw().catch((error) => wanted && setFailure(error));
    return () => {
      wanted = false;
    };
  }, [figure, revision, rings, scheme, width, element]);

  useEffect(() => {
    const plot = element.current;
    // If Plotly did not load, the drawing has said so, and there is nothing to release.
    return () => void (plot && release(plot).catch(() => {}));
  }, [element]);

  if (failure) throw failure;
  return (
    <div ref={frame} className="plot-frame">
      <div ref={element} />
    </div>
  );
}

/** A browser allows a page few WebGL contexts, and Plotly leaves its own to the garbage collector. */
async function release(plot: HTMLElement) {
  const canvases = [...plot.querySelectorAll("canvas")];
  (await loadPlotly()).purge(plot);
  for (const canvas of canvases) canvas.getContext("webgl")?.getExtension("WEBGL_lose_context")?.loseContext();
}
