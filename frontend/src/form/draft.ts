import type { Fault } from "@/api/fault";
import type { Analysis, Run, Source } from "@/api/types";
import { inputFor } from "@/runs/starting";
import { asTyped, type Values } from "./values";

export type Inputs = Record<string, Source[]>;

/** For each further step that is ticked, its options. */
export type ChosenSteps = Record<string, Values | undefined>;

/** What a form starts from. */
export interface Draft {
  inputs: Inputs;
  values: Values;
  /** Names of an earlier run's inputs that can no longer be used. */
  lost: string[];
  steps: ChosenSteps;
  name: string;
  /** What the earlier run failed with, if the form can cure it. */
  fault?: Fault;
}

export const EMPTY_DRAFT: Draft = { inputs: {}, values: {}, lost: [], steps: {}, name: "" };

export function asSource({ id, name, size }: Omit<Source, "kind">): Source {
  return { id, name, size, kind: "file" };
}

export function asValues(parameters: Record<string, unknown>): Values {
  return Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, asTyped(value)]));
}

/** Those of a run's inputs and options that this analysis has too. */
function shared(run: Run, analysis: Analysis): Draft {
  const within =
    (fields: { name: string }[]) =>
    ([key]: [string, unknown]) =>
      fields.some(({ name }) => name === key);
  const slots = Object.entries(run.inputs).filter(within(analysis.inputs));
  return {
    ...EMPTY_DRAFT,
    inputs: Object.fromEntries(slots.map(([slot, sources]) => [slot, sources.filter(({ available }) => available)])),
    values: asValues(Object.fromEntries(Object.entries(run.parameters).filter(within(analysis.parameters)))),
    lost: slots.flatMap(([, sources]) => sources.filter(({ available }) => !available).map(({ name }) => name)),
  };
}

/** `steps` are the runs that followed it. */
export function repeating(run: Run, analysis: Analysis, steps: Run[]): Draft {
  // A run that was given no name is called after its first input, which may now change.
  const [first = []] = Object.values(run.inputs);
  const afterInputs = first.some(({ name }) => run.name.split(/: | and \d| \(/).includes(name.replace(/.*\//, "")));
  return {
    ...shared(run, analysis),
    steps: Object.fromEntries(steps.map((step) => [step.analysis, asValues(step.parameters)])),
    name: afterInputs ? "" : run.name,
    fault: run.error?.status === 422 ? run.error : undefined,
  };
}

const SET = "set.";

/** The address of a form that starts from another analysis's run, with these options. */
export function formLike(runId: string, options: Record<string, string>): Record<string, string> {
  return { like: runId, ...Object.fromEntries(Object.entries(options).map(([name, text]) => [SET + name, text])) };
}

export function resembling(run: Run, analysis: Analysis, address: Record<string, string | undefined>): Draft {
  const draft = shared(run, analysis);
  const given = analysis.parameters.flatMap(({ name, is_list }) => {
    const text = address[SET + name];
    return text === undefined ? [] : [[name, is_list ? text.split(",") : text]];
  });
  return { ...draft, values: { ...draft.values, ...Object.fromEntries(given) } };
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
