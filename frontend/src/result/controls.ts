import type { ValueSource } from "@/api/results";
import type { Parameter, Result } from "@/api/types";

/** The page's controls by name, as they stand in its address. */
export type Controls = Record<string, string | undefined>;

/** Two figures may share a control's name but not its choices or bounds; each gets only what it can take. */
export function accepts(control: Parameter, value: string): boolean {
  const { type, choices, is_list } = control;
  if (is_list) return true;
  if (choices.length) return choices.map(String).includes(value);
  if (type === "boolean") return value === "true" || value === "false";
  if (type === "string") return true;
  const number = value.trim() ? Number(value) : Number.NaN;
  const whole = type === "number" ? Number.isFinite(number) : Number.isInteger(number);
  return whole && isInBounds(control, number);
}

function isInBounds({ minimum, maximum, exclusive_minimum, exclusive_maximum }: Parameter, number: number): boolean {
  if ((exclusive_minimum && number === minimum) || (exclusive_maximum && number === maximum)) return false;
  return number >= (minimum ?? number) && number <= (maximum ?? number);
}

/** What a number's field takes, in words. */
export function ruleOf({ type, minimum, maximum, exclusive_minimum, exclusive_maximum }: Parameter): string {
  const ends = [
    minimum !== null && `${exclusive_minimum ? "above" : "at least"} ${minimum}`,
    maximum !== null && `${exclusive_maximum ? "below" : "at most"} ${maximum}`,
  ];
  return [type === "integer" ? "A whole number" : "A number", ...ends].filter(Boolean).join(", ");
}

/** Figures and exports that share a control each declare it. */
export function distinct(controls: Parameter[]): Parameter[] {
  return [...new Map(controls.map((control) => [control.name, control])).values()];
}

/**
 * The controls as this result has them: without those that pick from a column which it lacks, such as its
 * populations; with its names for things; and with its own value as a trial's default.
 */
export function withOwnControls(result: Result): Result {
  const { tables, details, parameters } = result.manifest;
  const own = (control: Parameter): Parameter[] => {
    const { name, pick, trial } = control;
    if (trial) return [{ ...control, default: details[name] ?? parameters[name] }];
    if (!pick) return [control];
    const columns = tables.find((table) => table.name === pick.table && table.rows > 0)?.columns ?? [];
    const has = (wanted: string) => columns.find((column) => column.name === wanted)?.name;
    return has(pick.column) ? [{ ...control, pick: { ...pick, about: has(`${pick.column}_name`) ?? pick.about } }] : [];
  };
  const adapted = <View extends { controls: Parameter[] }>(view: View) => ({
    ...view,
    controls: view.controls.flatMap(own),
  });
  return { ...result, figures: result.figures.map(adapted), exports: result.exports.map(adapted) };
}

export function sourceOf(runId: string, { pick }: Parameter): ValueSource | undefined {
  return pick ? { runId, table: pick.table, column: pick.column, about: pick.about } : undefined;
}

/** The values to send to a figure or an export that declares these controls. */
export function valuesFor(declared: Parameter[], controls: Controls): Record<string, string> {
  return Object.fromEntries(
    declared.flatMap((control) => {
      const value = controls[control.name];
      return value !== undefined && accepts(control, value) ? [[control.name, value]] : [];
    }),
  );
}

export interface SliderScale {
  min: number;
  max: number;
  step: number;
}

// Past this, one pixel of a slider is too coarse a step for whole numbers.
const WIDEST_SLIDER = 10_000;

/** Round steps that cut the range into 100 to 1,000 parts, all of which the control takes. Undefined if none suit. */
export function sliderScale(control: Parameter, range?: [number, number]): SliderScale | undefined {
  const [low, high] = range ?? [control.minimum, control.maximum];
  if (low === null || high === null || low >= high || high - low > WIDEST_SLIDER || control.is_list) return undefined;
  const fine = Number(`1e${Math.floor(Math.log10((high - low) / 100))}`);
  const step = control.type === "integer" ? Math.max(fine, 1) : fine;
  const first = Math.floor(low / step);
  const stops = Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, at) =>
    Number(((first + at) * step).toPrecision(12)),
  ).filter((stop) => isInBounds(control, stop));
  return stops.length > 1 ? { min: Math.min(...stops), max: Math.max(...stops), step } : undefined;
}
