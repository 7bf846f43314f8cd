import type { Fault } from "@/api/fault";
import type { Parameter } from "@/api/types";

/** What the user has put into parameters' fields. A parameter that is absent keeps its default. */
export type Values = Record<string, string | string[] | boolean | undefined>;

/** A default, a proposal or an earlier run's value, as a field holds it. */
export function asTyped(value: unknown): Values[string] {
  if (value === null || value === undefined) return undefined;
  if (Array.isArray(value)) return value.map(String);
  return typeof value === "boolean" ? value : String(value);
}

/**
 * The parameters of a request. The server judges them: text that is no plain number, such as `0,05`, goes as it was
 * typed and comes back as an error at its field, where a number field would have changed it without a word.
 */
export function requested(parameters: Parameter[], values: Values): Record<string, unknown> {
  const entries = parameters.flatMap(({ name, type, default: usual }) => {
    const value = values[name];
    if (value === undefined || (typeof value === "string" && !value.trim())) return [];
    if (Array.isArray(value) && !value.length && usual == null) return [];
    const typed = (item: string | boolean) => {
      if (typeof item === "boolean") return item;
      const text = item.trim();
      return type !== "string" && /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : text;
    };
    return [[name, Array.isArray(value) ? value.map(typed) : typed(value)]];
  });
  return Object.fromEntries(entries);
}

/** The server calls a parameter by the name that scripts use, which a form does not show. */
export function inFormWords(fault: Fault, parameters: Parameter[]): Fault {
  const about = parameters.find(({ name }) => name === fault.field);
  return about
    ? { ...fault, message: fault.message.replace(`The parameter ${about.name} `, `“${about.title}” `) }
    : fault;
}
