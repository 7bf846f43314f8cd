import { Button, Group, Text } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import type { Parameter, Run } from "@/api/types";
import { idsOf } from "@/form/draft";
import { requested } from "@/form/values";
import { startRun, useOneStart, useProjectFor } from "@/runs/starting";
import { accepts, distinct } from "./controls";
import type { Selection } from "./selection";

/** Controls that change the findings, such as a threshold, while they differ from the run's own values. */
export interface Trial {
  /** Such as `threshold 1`. */
  tried: string;
  own: string;
  makeRun: () => Promise<Run>;
  end: () => void;
}

const LONGEST_NAME = 200;

export function useTrial(run: Run, declared: Parameter[], { controls, set }: Selection): Trial | undefined {
  const project = useProjectFor(run);
  const moved = distinct(declared).filter((control) => {
    const value = controls[control.name];
    if (!control.trial || value === undefined || !accepts(control, value)) return false;
    return typeof control.default === "number" ? Number(value) !== control.default : value !== String(control.default);
  });
  if (!moved.length) return undefined;
  const inWords = (valueIn: (control: Parameter) => unknown) =>
    moved.map((control) => `${control.title.toLowerCase()} ${valueIn(control)}`).join(", ");
  const tried = inWords(({ name }) => controls[name]);
  const own = inWords((control) => control.default);
  const makeRun = () => {
    const name = `${run.name.replace(` (${own})`, "").slice(0, LONGEST_NAME - tried.length - 3)} (${tried})`;
    const parameters = { ...run.parameters, ...requested(moved, controls) };
    return startRun(run.analysis, project, { inputs: idsOf(run.inputs), parameters, name });
  };
  return { tried, own, makeRun, end: () => set(Object.fromEntries(moved.map(({ name }) => [name, undefined]))) };
}

/** Always in view during a trial. */
export function TrialBar({ trial, selection }: { trial: Trial; selection: Selection }) {
  const start = useOneStart(trial.makeRun, selection.picked);
  return (
    <Group gap="0.25rem 0.75rem" data-trial>
      <Text size="sm" role="status">
        You are trying <b>{trial.tried}</b>. This run used {trial.own}.
      </Text>
      <Group gap={4}>
        <Button size="compact-sm" loading={start.isPending} onClick={start.click}>
          Make it a run
        </Button>
        <Button size="compact-sm" variant="subtle" onClick={trial.end}>
          Go back
        </Button>
      </Group>
    </Group>
  );
}

/** At each part of the page that a trial does not reach. */
export function TrialNote({ trial, parts }: { trial?: Trial; parts: string }) {
  if (!trial) return null;
  return (
    <Text size="xs" className="trial-note">
      <IconFlask size={14} aria-hidden />
      {parts} are for this run’s {trial.own}. For {trial.tried}, press Make it a run.
    </Text>
  );
}
