import { Anchor, Button, Group, Paper, Text, TextInput } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import type { Fault } from "@/api/fault";
import { useWorkspace } from "@/shell/workspace";
import type { FormState } from "./useForm";

interface Props {
  form: FormState;
  fault?: Fault;
  /** Titles of the required inputs and options that are empty. */
  needs: string[];
  uploading: boolean;
}

export function RunBar({ form, fault, needs, uploading }: Props) {
  const { destination } = useWorkspace();
  // A preview that merely ran out of time or memory says nothing against the run, and an edited grid may be the cure.
  const refused = form.previewed.fault?.status === 422 && !form.grids.unsaved.length;
  // Edits are laid over the preview of the files as they are now.
  const unsettled =
    form.grids.reopening || (form.grids.unsaved.length > 0 && !form.previewed.preview && form.previewed.busy);
  const problem = fault?.message ?? form.obstacle;
  const steps = Object.values(form.steps.chosen).filter(Boolean).length;
  const showProblem = () => document.querySelector("[data-form] [role=alert]")?.scrollIntoView({ block: "center" });
  return (
    <Paper className="run-bar" mt="md" px="md" py="xs">
      <Group gap="sm">
        <Text size="sm" c="dimmed" flex="1 1 14rem" role="status" lineClamp={2} className="wraps">
          {uploading ? (
            "Waiting for the uploads."
          ) : problem ? (
            <Anchor component="button" type="button" c="var(--mantine-color-error)" ta="left" onClick={showProblem}>
              {problem}
            </Anchor>
          ) : needs.length ? (
            `Still needed: ${needs.join(", ")}.`
          ) : (
            `The result will be kept in ${destination.name}.`
          )}
        </Text>
        <TextInput
          flex="1 1 9rem"
          maw="16rem"
          aria-label="Name of this run"
          placeholder="Name this run (optional)"
          maxLength={200}
          value={form.name}
          onChange={(event) => form.setName(event.currentTarget.value)}
        />
        <Button
          data-run
          leftSection={<IconPlayerPlayFilled size={15} />}
          disabled={uploading || needs.length > 0 || refused || unsettled || Boolean(form.obstacle)}
          loading={form.starting}
          onClick={form.start}
        >
          {steps ? `Run ${steps + 1} steps` : "Run"}
        </Button>
      </Group>
    </Paper>
  );
}
