import { Group, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { runsQuery, useTitleOf } from "@/api/queries";
import type { Run } from "@/api/types";
import type { Controls } from "@/result/controls";
import { RunLink, StateBadge } from "./RunState";

/** The runs that take this one's result. `choice` goes along to them. */
export function LaterRuns({ run, choice }: { run: Run; choice?: Controls }) {
  const later = useQuery(runsQuery({ uses: run.id, limit: 8 })).data?.items;
  const titleOf = useTitleOf();
  if (!later?.length) return null;
  return (
    <Group gap="0.25rem 1rem" data-later-runs>
      <Text size="sm" c="dimmed">
        Continued in
      </Text>
      {later.toReversed().map((step) => (
        <Group key={step.id} gap={6} data-analysis={step.analysis}>
          <RunLink run={{ id: step.id, name: titleOf(step.analysis) }} search={choice} />
          {step.state !== "succeeded" && <StateBadge run={step} />}
        </Group>
      ))}
    </Group>
  );
}
