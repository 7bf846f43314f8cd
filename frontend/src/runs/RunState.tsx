import { Anchor, Badge, Progress, Text } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import type { RunStatus } from "@/api/types";

export const STATES = {
  waiting: { label: "Waiting", color: "gray" },
  queued: { label: "Queued", color: "gray" },
  running: { label: "Running", color: "yellow" },
  succeeded: { label: "Finished", color: "tide" },
  failed: { label: "Failed", color: "red" },
  cancelled: { label: "Cancelled", color: "gray" },
};

export function StateBadge({ run }: { run: RunStatus }) {
  const { label, color } = STATES[run.state];
  return <Badge color={color}>{label}</Badge>;
}

/** What an unfinished run is doing. */
function stageText({ state, stage, queue_position, cancel_requested }: RunStatus): string {
  if (cancel_requested) return "Stopping";
  if (state === "waiting") return "Waiting for an earlier run to finish";
  if (state === "running") return stage || "Starting";
  return (queue_position ?? 1) === 1 ? "Next in the queue" : `Number ${queue_position} in the queue`;
}

export function RunProgress({ run }: { run: RunStatus }) {
  const running = run.state === "running";
  const unknown = running && run.progress === null;
  return (
    <div>
      <Text size="xs" c="dimmed" mb={3} truncate>
        {stageText(run)}
        {running && run.progress !== null && ` · ${Math.round(100 * run.progress)}%`}
      </Text>
      <Progress size="sm" aria-label="Progress" animated={unknown} value={unknown ? 100 : 100 * (run.progress ?? 0)} />
    </div>
  );
}

export function secondsTaken({ started, finished }: RunStatus): number | undefined {
  return started && finished ? (Date.parse(finished) - Date.parse(started)) / 1000 : undefined;
}

export function RunLink({ run, search = {} }: { run: { id: string; name: string }; search?: object }) {
  return (
    <Anchor
      fw={500}
      renderRoot={(props) => <Link {...props} to="/runs/$runId" params={{ runId: run.id }} search={search} />}
    >
      {run.name}
    </Anchor>
  );
}
