import { Progress, SimpleGrid, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import { useTitleOf } from "@/api/queries";
import type { RunStatus, Schemas } from "@/api/types";
import { confirm } from "@/common/dialogs";
import { Facts } from "@/common/Facts";
import { dateText, sizeText } from "@/common/format";
import { PageHeading, Section } from "@/common/Heading";
import { Headlines } from "@/common/Headlines";
import { List, RowButton } from "@/common/List";
import { Loaded } from "@/common/Loaded";
import { Problem } from "@/common/Problem";
import { RunProgress, STATES, StateBadge } from "@/runs/RunState";
import { People } from "./People";

type Status = Schemas["Status"];

const DATABASES: Record<string, string> = { sqlite: "SQLite", postgresql: "PostgreSQL" };

export function AdminPage() {
  const status = useQuery({
    queryKey: ["status"],
    queryFn: () => answer(api.GET("/api/v1/admin/status")),
    refetchInterval: ({ state }) => (state.error ? 15_000 : 3000),
  });
  const about = status.data;
  return (
    <>
      <PageHeading
        title="Administration"
        description={
          about &&
          `Strandline ${about.version} in ${about.mode} mode, on ${DATABASES[about.database] ?? about.database}.`
        }
      />
      <Loaded query={status}>
        {({ runs, workers, disk, queue }) => (
          <Stack>
            <Headlines
              headlines={Object.entries(STATES).map(([name, { label }]) => ({
                name,
                label,
                value: runs[name] ?? 0,
                description: "",
              }))}
            />
            <SimpleGrid cols={{ base: 1, md: 2 }}>
              <Workers workers={workers} />
              <Disk disk={disk} />
            </SimpleGrid>
            <Queue queue={queue} />
            <People />
          </Stack>
        )}
      </Loaded>
    </>
  );
}

function Workers({ workers }: Pick<Status, "workers">) {
  return (
    <Section title="Workers">
      {workers.map(
        ({ id, host, obstacle }) =>
          obstacle && <Problem key={id} title={`The worker on ${host} takes no runs`} fault={{ message: obstacle }} />,
      )}
      <List
        items={workers}
        columns={{
          host: ({ host }) => host,
          process: ({ pid }) => pid,
          busy: ({ running, slots }) => `${running} of ${slots}`,
          memory: ({ memory }) => sizeText(memory),
          version: ({ version }) => version,
          since: ({ started }) => dateText(started),
        }}
        empty="No worker is running, so runs stay in the queue. Start one with: strandline worker"
      />
    </Section>
  );
}

function Disk({ disk: { total, free, reserve, files, results, trash } }: Pick<Status, "disk">) {
  const share = 100 * (1 - free / total);
  return (
    <Section title="Disk">
      <Progress value={share} color={share > 90 ? "red" : undefined} mb="sm" aria-label="Disk used" />
      <Facts
        facts={[
          ["Free", `${sizeText(free)} of ${sizeText(total)}, of which ${sizeText(reserve)} is kept in reserve`],
          ["Files", sizeText(files)],
          ["Results", sizeText(results)],
          ["Of these, in the trash", sizeText(trash)],
        ]}
      />
    </Section>
  );
}

function Queue({ queue }: Pick<Status, "queue">) {
  const titleOf = useTitleOf();
  const ask = ({ id, name, account }: RunStatus) =>
    confirm("Cancel this run?", `${account.name} started “${name}”.`, "Cancel the run", () =>
      api.POST("/api/v1/admin/runs/{run_id}/cancel", { params: { path: { run_id: id } } }),
    );
  return (
    <Section title="Queue">
      <List
        items={queue}
        columns={{
          name: ({ name }) => name,
          analysis: ({ analysis }) => titleOf(analysis),
          by: ({ account }) => account.name,
          state: (run) => <StateBadge run={run} />,
          progress: (run) => <RunProgress run={run} />,
          submitted: ({ created }) => dateText(created),
          "[actions]": (run) => <RowButton onClick={() => ask(run)}>Cancel…</RowButton>,
        }}
        empty="Nothing is running or waiting."
      />
    </Section>
  );
}
