import { useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { type RefObject, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Figure, Link } from "./figure";
import { release } from "./plotly";
import { type PlotElement, show } from "./screen";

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
  const drawn = useEffectEvent(onDrawn);
  const clicked = useEffectEvent(onPoint);
  // A drawing takes several steps, which must not mix with another's.
  const work = useRef<Promise<unknown>>(Promise.resolve());

  useEffect(() => {
    const plot = element.current;
    if (!plot || !width) return;
    let wanted = true;
    const draw = async () => {
      if (wanted) await show(plot, figure, { width, scheme, rings, onPoint: (...point) => clicked(...point) });
      if (wanted) drawn(figure);
    };
    work.current = work.current.then(draw).catch((error) => wanted && setFailure(error));
    return () => {
      wanted = false;
    };
  }, [figure, rings, scheme, width, element]);

  useEffect(() => {
    const plot = element.current;
    return () => {
      // If Plotly did not load, the drawing has said so, and there is nothing to release.
      work.current = work.current.then(() => plot && release(plot)).catch(() => {});
    };
  }, [element]);

  if (failure) throw failure;
  return (
    <div ref={frame} className="plot-frame">
      <div ref={element} />
    </div>
  );
}
