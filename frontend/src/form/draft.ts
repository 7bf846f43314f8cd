import type { Analysis, Run, Source } from "@/api/types";
import { inputFor } from "@/runs/starting";
import { asTyped, type Values } from "./values";

export type Inputs = Record<string, Source[]>;

/** What a form starts from. */
export interface Draft {
  inputs: Inputs;
  values: Values;
  /** Names of an earlier run's inputs that can no longer be used. */
  lost: string[];
}

export const EMPTY_DRAFT: Draft = { inputs: {}, values: {}, lost: [] };

export function asSource({ id, name, size }: Omit<Source, "kind">): Source {
  return { id, name, size, kind: "file" };
}

export function asValues(parameters: Record<string, unknown>): Values {
  return Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, asTyped(value)]));
}

export function repeating(run: Run): Draft {
  const slots = Object.entries(run.inputs);
  return {
    inputs: Object.fromEntries(slots.map(([slot, sources]) => [slot, sources.filter(({ available }) => available)])),
    values: asValues(run.parameters),
    lost: slots.flatMap(([, sources]) => sources.filter(({ available }) => !available).map(({ name }) => name)),
  };
}

export function following(run: Run, analysis: Analysis): Draft {
  const slot = inputFor(analysis, run.analysis);
  const source: Source = { id: run.id, name: run.name, size: run.size, kind: "run" };
  return { ...EMPTY_DRAFT, inputs: slot ? { [slot.name]: [source] } : {} };
}

/**
 * An input holds one run or some files. Two files of one name both stay: they may be two samples, and the analysis
 * says so if it cannot tell them apart. But a file named like `blamed`, the one that an error is about, is its corrected copy.
 */
export function withSources(held: Source[], added: Source[], many: boolean, blamed?: string | null): Source[] {
  if (!added.length) return held;
  const kept = many && [...held, ...added].every(({ kind }) => kind === "file") ? held : [];
  const corrected = added.some(({ name }) => name === blamed);
  const sound = kept.filter(({ name }) => !corrected || name !== blamed);
  const byId = new Map([...sound, ...added].map((source) => [source.id, source]));
  return [...byId.values()].sort((one, other) => BY_NAME.compare(one.name, other.name));
}

const BY_NAME = new Intl.Collator("en", { numeric: true });

export function idsOf(inputs: Inputs): Record<string, string[]> {
  const given = Object.entries(inputs).filter(([, sources]) => sources.length);
  return Object.fromEntries(given.map(([slot, sources]) => [slot, sources.map(({ id }) => id)]));
}
