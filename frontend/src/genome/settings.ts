export interface TrackSettings {
  type?: string;
  /** Features that score less than the page's control of this name are hidden. */
  minScoreControl?: string;
  /** The score to use while that control is unset. */
  minScore?: number;
}

const FILE_KEYS = new Set(["url", "fastaURL", "indexURL"]);

/** igv.js puts track names and features' fields into the page as markup. */
function escaped(text: unknown): string {
  return String(text).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** A result's igv.js settings, with its files' names turned into addresses and its tracks' names kept as text. */
export function resolved(value: unknown, addressOf: (file: string) => string, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => resolved(item, addressOf));
  if (value && typeof value === "object") {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, resolved(item, addressOf, name)]));
  }
  if (typeof value !== "string") return value;
  if (FILE_KEYS.has(key)) return addressOf(value);
  return key === "name" || key === "description" ? escaped(value) : value;
}

/** What igv.js shows for a clicked feature. Its list also holds strings, for rules between features. */
export function popup(fields: unknown): string | false {
  if (!Array.isArray(fields) || !fields.length) return false;
  const line = ({ name, value }: { name?: string; value?: unknown }) =>
    name ? `<div><span>${escaped(name)}</span> ${escaped(value)}</div>` : "<hr>";
  return fields.map(line).join("");
}
