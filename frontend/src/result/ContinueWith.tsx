import { ActionIcon, Button, Group, Text, Tooltip } from "@mantine/core";
import { IconAdjustmentsHorizontal } from "@tabler/icons-react";
import { Link, useNavigate } from "@tanstack/react-router";
import { faultOf } from "@/api/fault";
import { useCatalog } from "@/api/queries";
import type { Analysis, Result, Run } from "@/api/types";
import { previewRun } from "@/form/preview";
import { needsNothingBut, startRun, useOnce, useProjectFor } from "@/runs/starting";
import type { Controls } from "./controls";
import type { Trial } from "./Trial";

interface Props {
  run: Run;
  /** A step after a trial follows a run with the values that were tried. */
  trial?: Trial;
  /** Goes along to the next result. */
  choice: Controls;
}

export function ContinueWith({ steps, ...props }: Props & { steps: Result["next_steps"] }) {
  const { run, trial } = props;
  const catalog = useCatalog().data ?? [];
  // Neither the same analysis nor one that only consults this result is a next step. Their forms offer it.
  const offered = steps.flatMap(({ analysis, input }) => {
    const later = catalog.find(({ name }) => name === analysis);
    const builtOnThis = later?.inputs.some(({ name, required }) => name === input && required);
    const again = analysis === run.analysis && !later?.then.includes(analysis);
    return later && !again && (builtOnThis || needsNothingBut(later, input)) ? [{ later, input }] : [];
  });
  if (!offered.length) return null;
  return (
    <Group gap={6} py={6}>
      <Text size="sm" c="dimmed">
        {trial ? `Continue from ${trial.tried} with` : "Continue with"}
      </Text>
      {offered.map((step) => (
        <Step key={step.later.name} {...props} {...step} />
      ))}
    </Group>
  );
}

/** One click starts a step that needs nothing else and has no question. Any other opens its form, with this result in it. */
function Step({ run, trial, choice, later, input }: Props & { later: Analysis; input: string }) {
  const navigate = useNavigate();
  const project = useProjectFor(run);
  const earlier = async () => (await trial?.makeRun()) ?? run;
  const form = (after: string) =>
    ({ to: "/analyses/$analysis", params: { analysis: later.name }, search: { after } }) as const;
  const openForm = useOnce(earlier, ({ id }) => navigate(form(id)));
  const startOrAsk = async () => {
    const { id } = await earlier();
    const body = { inputs: { [input]: [id] }, parameters: {} };
    const refusal = later.has_preview && (await previewRun(later.name, body).then(() => undefined, faultOf));
    return {
      after: id,
      started: refusal && refusal.status === 422 ? undefined : await startRun(later.name, project, body),
    };
  };
  const start = useOnce(startOrAsk, ({ after, started }) =>
    started ? navigate({ to: "/runs/$runId", params: { runId: started.id }, search: choice }) : navigate(form(after)),
  );
  const toForm = trial
    ? { onClick: openForm.click, loading: openForm.isPending }
    : { renderRoot: (props: object) => <Link {...props} {...form(run.id)} /> };
  const look = { size: "xs", variant: "light", "data-continue": later.name };
  if (!needsNothingBut(later, input)) {
    return (
      <Button {...look} {...toForm}>
        {later.title}…
      </Button>
    );
  }
  return (
    <Button.Group>
      <Tooltip label={later.question}>
        <Button {...look} loading={start.isPending} onClick={start.click}>
          {later.title}
        </Button>
      </Tooltip>
      <Tooltip label="Choose options first">
        <ActionIcon
          size={30}
          variant="light"
          color="tide"
          ml={1}
          bdrs="0 0.5rem 0.5rem 0"
          aria-label={`${later.title}, with options`}
          {...toForm}
        >
          <IconAdjustmentsHorizontal size={15} />
        </ActionIcon>
      </Tooltip>
    </Button.Group>
  );
}
