import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { ApiError, faultOf } from "@/api/fault";
import { SHOWN_IN_PLACE, useCatalog } from "@/api/queries";
import type { Analysis, Source } from "@/api/types";
import { announceFailure } from "@/common/Problem";
import { createExample, inputFor, startRun } from "@/runs/starting";
import { useWorkspace } from "@/shell/workspace";
import { asSource, asValues, type Draft, idsOf } from "./draft";
import type { Grid } from "./grid";
import { previewRun, usePreview } from "./preview";
import type { ChosenSteps } from "./Steps";
import { useGrids } from "./useGrids";
import { useKept } from "./useKept";
import { inFormWords, requested, type Values } from "./values";

export type FormState = ReturnType<typeof useForm>;

/** The state of an analysis's form, its preview, and the starting of its runs. */
export function useForm(analysis: Analysis, draft: Draft) {
  const project = useWorkspace().destination.id;
  const navigate = useNavigate();
  const [inputs, setInputs] = useKept("inputs", draft.inputs);
  const [values, setValues] = useKept("values", draft.values);
  const [steps, setSteps] = useKept<ChosenSteps>("steps", {});
  const [name, setName] = useKept("name", "");
  const offeredSteps = (useCatalog().data ?? []).filter((later) => analysis.then.includes(later.name));

  const request = { inputs: idsOf(inputs), parameters: requested(analysis.parameters, values) };
  const subject = JSON.stringify(analysis.inputs.map((slot) => slot.required && request.inputs[slot.name]));
  const previewed = usePreview(analysis.name, request, subject);
  const grids = useGrids(project, subject, previewed.preview, (saved) => setInputs((held) => ({ ...held, ...saved })));

  const start = useMutation({
    ...SHOWN_IN_PLACE,
    mutationFn: async () => {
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
    },
  });
  // A refusal is of the form as it stood.
  const forgetRefusal = () => start.isError && start.reset();

  const example = useMutation({
    mutationFn: () => createExample(analysis.name, project),
    onSuccess: (made) => {
      const files = (ids: string[]) => made.files.filter(({ id }) => ids.includes(id)).map(asSource);
      forgetRefusal();
      setInputs(() => Object.fromEntries(Object.entries(made.inputs).map(([slot, ids]) => [slot, files(ids)])));
      setValues(() => asValues(made.parameters));
    },
  });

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
    steps: {
      offered: offeredSteps,
      chosen: steps,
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
    /** Why the form, as it stands, was refused. */
    refusal: start.error ? faultOf(start.error) : undefined,
    starting: start.isPending,
    start: () =>
      start.mutate(undefined, { onSuccess: ({ id }) => navigate({ to: "/runs/$runId", params: { runId: id } }) }),
  };
}

async function checkStep(step: Analysis, parameters: Record<string, unknown>) {
  await previewRun(step.name, { inputs: {}, parameters }).catch((error) => {
    throw new ApiError({ ...inFormWords(faultOf(error), step.parameters), source: step.title, field: null });
  });
}
