import { Button, EmptyState, Group, NativeSelect, Paper, Text } from "@mantine/core";
import { IconChartDots, IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { isUnfinished, runsQuery, useCatalog, useTitleOf } from "@/api/queries";
import type { RunStatus, Schemas } from "@/api/types";
import { dateText, durationText } from "@/common/format";
import { PageHeading } from "@/common/Heading";
import { LoadedList } from "@/common/List";
import { usePaging } from "@/common/paging";
import { Search } from "@/common/Search";
import { useWorkspace } from "@/shell/workspace";
import { RunActions } from "./RunActions";
import { RunLink, RunProgress, StateBadge, secondsTaken } from "./RunState";

const STATES: Record<string, RunStatus["state"][] | undefined> = {
  "Any state": undefined,
  Unfinished: ["waiting", "queued", "running"],
  Finished: ["succeeded"],
  Failed: ["failed"],
  Cancelled: ["cancelled"],
};

export function RunsPage() {
  const { project } = useWorkspace();
  const [search, setSearch] = useState("");
  const [analysis, setAnalysis] = useState("");
  const [states, setStates] = useState("Any state");
  const filter = { project: project.id, search, analysis: analysis ? [analysis] : undefined, state: STATES[states] };
  const { window, pager } = usePaging(25, filter);
  const runs = useQuery(runsQuery({ ...filter, ...window }));
  const analyses = (useCatalog().data ?? []).map(({ name, title }) => ({ value: name, label: title }));
  const titleOf = useTitleOf();
  const start = (
    <Button component={Link} to="/" leftSection={<IconPlus size={16} />}>
      New run
    </Button>
  );
  return (
    <>
      <PageHeading eyebrow={project.name} title="Runs" actions={start} />
      <Paper p="md">
        <Group gap="xs" mb="xs">
          <Search label="Search runs" onSearch={setSearch} />
          <NativeSelect
            size="xs"
            aria-label="Analysis"
            data={[{ value: "", label: "Any analysis" }, ...analyses]}
            value={analysis}
            onChange={(event) => setAnalysis(event.currentTarget.value)}
          />
          <NativeSelect
            size="xs"
            aria-label="State"
            data={Object.keys(STATES)}
            value={states}
            onChange={(event) => setStates(event.currentTarget.value)}
          />
        </Group>
        <LoadedList
          query={runs}
          pager={pager}
          columns={{
            name: (run) => <RunLink run={run} />,
            analysis: (run) => titleOf(run.analysis),
            state: (run) => <StateBadge run={run} />,
            progress: (run) => <Outcome run={run} />,
            submitted: ({ created }) => dateText(created),
            by: project.kind !== "personal" && (({ account }) => account.name),
            "[actions]": (run) => <RunActions run={run} />,
          }}
          empty={
            search || analysis || filter.state ? (
              "No run matches."
            ) : (
              <EmptyState
                icon={<IconChartDots />}
                title="No runs yet"
                description="Choose an analysis and give it your files, or try one of the examples."
              />
            )
          }
        />
      </Paper>
    </>
  );
}

function Outcome({ run }: { run: Schemas["RunListed"] }) {
  const seconds = secondsTaken(run);
  return (
    <div style={{ width: "16rem" }}>
      {isUnfinished(run) ? (
        <RunProgress run={run} />
      ) : (
        <Text size="xs" c="dimmed" truncate title={run.error?.detail}>
          {run.error?.message ?? (seconds !== undefined && `Took ${durationText(seconds)}`)}
        </Text>
      )}
    </div>
  );
}
