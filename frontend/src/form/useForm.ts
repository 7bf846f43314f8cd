import { useMutation } from "@tanstack/react-query";
import { ApiError, faultOf } from "@/api/fault";
import { SHOWN_IN_PLACE, useCatalog } from "@/api/queries";
import type { Analysis, Source } from "@/api/types";
import { announceFailure } from "@/common/Problem";
import { createExample, inputFor, startRun, useOneStart } from "@/runs/starting";
import { useWorkspace } from "@/shell/workspace";
import { asSource, asValues, type ChosenSteps, type Draft, type Inputs, idsOf } from "./draft";
import type { Grid } from "./grid";
import { previewRun, usePreview } from "./preview";
import { useGrids } from "./useGrids";
import { useKept } from "./useKept";
import { inFormWords, requested, type Values } from "./values";

export type FormState = ReturnType<typeof useForm>;

/** The state of an analysis's form, its preview, and the starting of its runs. */
export function useForm(analysis: Analysis, draft: Draft) {
  const project = useWorkspace().destination.id;
  const [inputs, setInputs] = useKept("inputs", draft.inputs);
  const [values, setValues] = useKept("values", draft.values);
  const [steps, setSteps] = useKept("steps", draft.steps);
  const [name, setName] = useKept("name", draft.name);
  const [filledIn, setFilledIn] = useKept("example", "");
  const offeredSteps = (useCatalog().data ?? []).filter((later) => analysis.then.includes(later.name));

  const request = { inputs: idsOf(inputs), parameters: requested(analysis.parameters, values) };
  const subject = JSON.stringify(analysis.inputs.map((slot) => slot.required && request.inputs[slot.name]));
  const previewed = usePreview(analysis.name, request, subject);
  const onInputs = (changes: Inputs) => setInputs((held) => ({ ...held, ...changes }));
  const grids = useGrids({ project, inputs, subject, preview: previewed.preview, onInputs });

  const startAll = async () => {
    const later = offeredSteps.flatMap((step) => {
      const options = steps[step.name];
      return options ? [{ step, parameters: requested(step.parameters, options) }] : [];
    });
    // A step's bad option should stop the study before its first run, not after.
    await Promise.all(later.map(({ step, parameters }) => checkStep(step, parameters)));
    const body = { ...request, inputs: idsOf({ ...inputs, ...(await grids.save()) }), name: name.trim() || null };
    const run = await startRun(analysis.name, project, body);
    for (const { step, parameters } of later) {
      const taken = { [inputFor(step, analysis.name)?.name ?? ""]: [run.id] };
      await startRun(step.name, project, { inputs: taken, parameters }).catch(announceFailure);
    }
    return run;
  };
  const start = useOneStart(startAll, {}, SHOWN_IN_PLACE);
  // A refusal is of the form as it stood.
  const forgetRefusal = () => start.isError && start.reset();

  const example = useMutation({
    mutationFn: () => createExample(analysis.name, project),
    onSuccess: (made) => {
      const files = (ids: string[]) => made.files.filter(({ id }) => ids.includes(id)).map(asSource);
      forgetRefusal();
      const given = Object.fromEntries(Object.entries(made.inputs).map(([slot, ids]) => [slot, files(ids)]));
      grids.discard();
      setInputs(() => given);
      setValues(() => asValues(made.parameters));
      setFilledIn(() => JSON.stringify([idsOf(given), asValues(made.parameters)]));
    },
  });

  const entered = JSON.stringify([request.inputs, values]);
  // It stands until the user has changed what it is about.
  const about = (given: Inputs, typed: Values) =>
    JSON.stringify([idsOf(given), draft.fault?.field ? typed[draft.fault.field] : typed]);
  const stands = about(inputs, values) === about(draft.inputs, draft.values) && !grids.unsaved.length;
  const obstacles = previewed.preview?.obstacles ?? {};

  return {
    inputs,
    changeInput: (slot: string, change: (held: Source[]) => Source[]) => {
      forgetRefusal();
      grids.discard(slot);
      setInputs((held) => ({ ...held, [slot]: change(held[slot] ?? []) }));
    },
    values,
    setValue: (option: string, value: Values[string]) => {
      forgetRefusal();
      setValues((held) => ({ ...held, [option]: value }));
    },
    /** The options that have no default, and no value yet. */
    unset: analysis.parameters.filter(({ name, required }) => required && !(name in request.parameters)),
    steps: {
      offered: offeredSteps,
      chosen: steps,
      obstacles,
      onChange: (chosen: ChosenSteps) => {
        forgetRefusal();
        setSteps(() => chosen);
      },
    },
    name,
    setName: (typed: string) => setName(() => typed),
    previewed,
    grids: {
      ...grids,
      edit: (slot: string, grid: Grid) => {
        forgetRefusal();
        grids.edit(slot, grid);
      },
    },
    example,
    /** The example would replace something that the user entered. */
    isUsersOwn: ![JSON.stringify([{}, {}]), filledIn].includes(entered) || grids.unsaved.length > 0,
    /** What the earlier run failed with, which a preview may not find. */
    inheritedFault: stands ? draft.fault : undefined,
    obstacle: offeredSteps.map((step) => steps[step.name] && obstacles[step.name]).find(Boolean),
    /** Why the form, as it stands, was refused. */
    refusal: start.error ? faultOf(start.error) : undefined,
    starting: start.isPending,
    start: start.click,
  };
}

async function checkStep(step: Analysis, parameters: Record<string, unknown>) {
  await previewRun(step.name, { inputs: {}, parameters }).catch((error) => {
    throw new ApiError({ ...inFormWords(faultOf(error), step.parameters), source: step.title, field: null });
  });
}
