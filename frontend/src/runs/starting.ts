import { type UseMutationOptions, useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useRef } from "react";
import { answer, api } from "@/api/client";
import type { Analysis, Run, Schemas } from "@/api/types";
import { useCanEdit, useWorkspace } from "@/shell/workspace";

export function startRun(analysis: string, project: string, body: Schemas["RunRequest"]): Promise<Run> {
  return answer(
    api.POST("/api/v1/analyses/{analysis}/runs", { params: { path: { analysis }, query: { project } }, body }),
  );
}

/** Where a run that follows from this one is kept. */
export function useProjectFor(run: Run): string {
  const { destination } = useWorkspace();
  return useCanEdit(run.project) ? run.project : destination.id;
}

/** For a button that starts a run and leaves the page. A double click is quicker than the button's turning busy. */
export function useOnce<Outcome>(
  start: () => Promise<Outcome>,
  leave: (outcome: Outcome) => unknown,
  options?: Pick<UseMutationOptions, "meta">,
) {
  const clicked = useRef(false);
  const mutation = useMutation({ ...options, mutationFn: start });
  const click = () => {
    if (clicked.current) return;
    clicked.current = true;
    mutation.mutate(undefined, {
      onSuccess: leave,
      onError: () => {
        clicked.current = false;
      },
    });
  };
  return { ...mutation, click };
}

/** As `useOnce`, going to the run's page with this `search` in its address. */
export function useOneStart(start: () => Promise<Run>, search = {}, options?: Pick<UseMutationOptions, "meta">) {
  const navigate = useNavigate();
  return useOnce(start, ({ id }) => navigate({ to: "/runs/$runId", params: { runId: id }, search }), options);
}

/** Simulates the example's files into a project. */
export function createExample(analysis: string, project: string) {
  return answer(
    api.POST("/api/v1/analyses/{analysis}/example", { params: { path: { analysis }, query: { project } } }),
  );
}

/** The input of `later` that takes a result of `earlier`. */
export function inputFor(later: Analysis, earlier: string) {
  return later.inputs.find(({ results_of }) => results_of.includes(earlier));
}

export function needsNothingBut(analysis: Analysis, input: string): boolean {
  return [...analysis.inputs, ...analysis.parameters].every(({ name, required }) => !required || name === input);
}
