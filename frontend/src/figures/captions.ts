import { type Axis, changed, colourBars, type Figure } from "./figure";
import { AXIS_KEY } from "./layout/room";
import { asMarkup, plain } from "./layout/words";

/** Words of a figure that the user may change before saving it. */
export interface Caption {
  path: string;
  label: string;
  text: string;
}

const SIDES: Record<string, string> = { x: "Horizontal axis", y: "Vertical axis" };

export function captionsOf(figure: Figure): Caption[] {
  const { layout } = figure;
  const axes = (holder: unknown, path: string, keys: RegExp) =>
    Object.entries((holder ?? {}) as Record<string, Axis>)
      .filter(([key]) => keys.test(key))
      .map(([key, axis]) => {
        const label = path === "layout" ? `${SIDES[key.charAt(0)]} ${key.slice(5)}` : `Axis ${key.charAt(0)}`;
        return [`${path}.${key}`, label.trim(), axis] as const;
      });
  const parts = [
    ...axes(layout, "layout", AXIS_KEY),
    ...axes(layout.scene, "layout.scene", /^[xyz]axis$/),
    ["layout.legend", "Legend", layout.legend ?? {}] as const,
    ...colourBars(figure).map(([path, bar]) => [path, "Colour bar", bar] as const),
  ];
  return [["layout", "Title", layout] as const, ...parts.filter(([, , part]) => part.title?.text)].map(
    ([path, label, { title }]) => ({ path: `${path}.title.text`, label, text: plain(title?.text ?? "") }),
  );
}

/** `typed` has the user's text for some of the paths. */
export function captioned(figure: Figure, typed: Record<string, string>): Figure {
  return changed(
    figure,
    Object.fromEntries(Object.entries(typed).map(([path, text]) => [path, asMarkup(text.trim())])),
  );
}
