import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import { IconRepeat } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useLocation, useNavigate, useParams } from "@tanstack/react-router";
import { useEffect } from "react";
import { faultOf } from "@/api/fault";
import { isUnfinished, runQuery, useTitleOf } from "@/api/queries";
import { resultQuery } from "@/api/results";
import type { Run } from "@/api/types";
import { dateText } from "@/common/format";
import { PageHeading, Section } from "@/common/Heading";
import { Loaded } from "@/common/Loaded";
import { Notices } from "@/common/Notices";
import { Problem } from "@/common/Problem";
import { loadPlotly } from "@/figures/plotly";
import { ResultView } from "@/result/ResultView";
import { NotFound } from "@/shell/Fallbacks";
import { useCanEdit, useProjectName } from "@/shell/workspace";
import { LaterRuns } from "./LaterRuns";
import { Log, Settings } from "./Record";
import { againLink, RunActions, useCancel } from "./RunActions";
import { RunProgress, StateBadge } from "./RunState";

export function RunPage() {
  const runId = useParams({ strict: false }).runId ?? "";
  // The plotting library loads while the run works. A figure reports it if that fails.
  useEffect(() => void loadPlotly().catch(() => {}), []);
  const query = useQuery(runQuery(runId));
  if (faultOf(query.error).status === 404) {
    return (
      <NotFound
        title="There is no such run"
        description="It may be in the trash, or in a project that is not shared with you."
      />
    );
  }
  return <Loaded query={query}>{(run) => <RunView key={run.id} run={run} />}</Loaded>;
}

function madeBy({ account, started_by }: Run): string {
  return started_by ? `${started_by.name}, copied by ${account.name}` : account.name;
}

function RunView({ run }: { run: Run }) {
  const navigate = useNavigate();
  const titleOf = useTitleOf();
  const projectName = useProjectName();
  return (
    <div data-run-state={run.state} data-search={useLocation().searchStr}>
      <PageHeading
        eyebrow={titleOf(run.analysis)}
        title={run.name}
        actions={
          <>
            <Text size="xs" c="dimmed">
              {[dateText(run.created), madeBy(run), projectName(run.project)].filter(Boolean).join(" · ")}
            </Text>
            <StateBadge run={run} />
            <Button
              variant={run.state === "failed" ? "filled" : "default"}
              leftSection={<IconRepeat size={16} />}
              renderRoot={againLink(run)}
            >
              Run again with changes
            </Button>
            <RunActions run={run} large onDeleted={() => navigate({ to: "/runs" })} />
          </>
        }
      />
      {run.state === "succeeded" ? <Finished run={run} /> : <WithoutResult run={run} />}
    </div>
  );
}

function Finished({ run }: { run: Run }) {
  return <Loaded query={useQuery(resultQuery(run.id))}>{(result) => <ResultView run={run} result={result} />}</Loaded>;
}

function WithoutResult({ run }: { run: Run }) {
  const cancel = useCancel(run);
  const editable = useCanEdit(run.project);
  return (
    <Stack>
      {isUnfinished(run) && (
        <Paper p="lg">
          <Group wrap="nowrap" gap="xl">
            <div style={{ flex: 1, minWidth: 0 }}>
              <RunProgress run={run} />
              <Text size="sm" mt="sm">
                The result will appear here. You can leave this page; the run goes on.
              </Text>
            </div>
            {editable && (
              <Button
                variant="default"
                loading={cancel.isPending || run.cancel_requested}
                onClick={() => cancel.mutate()}
              >
                Cancel
              </Button>
            )}
          </Group>
        </Paper>
      )}
      {run.error && run.state === "failed" && <Problem title="This run failed" fault={run.error} />}
      {run.state === "cancelled" && <Paper p="md">This run was cancelled, so it has no result.</Paper>}
      <Notices notices={run.notices} />
      <LaterRuns run={run} />
      <Section title="What was given">
        <Settings run={run} parameters={run.parameters} />
      </Section>
      {run.started && (
        <Section title="Log">
          <Log run={run} />
        </Section>
      )}
    </Stack>
  );
}
