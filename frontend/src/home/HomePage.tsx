import "./home.css";
import { Anchor, Button, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconArrowRight, IconPlayerPlay } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { runsQuery, useCatalog, useTitleOf } from "@/api/queries";
import type { Analysis } from "@/api/types";
import { Loaded } from "@/common/Loaded";
import { StateBadge } from "@/runs/RunState";
import { createExample, startRun } from "@/runs/starting";
import { useWorkspace } from "@/shell/workspace";
import { Strands } from "./Strands";

export function HomePage() {
  useDocumentTitle("Strandline");
  return (
    <Stack gap="xl">
      <div className="hero">
        <Strands />
        <Title order={1} fz="2.3rem">
          What do you want to find out?
        </Title>
        <Text mt="xs" maw="34rem">
          Drop in your files as they are. You get figures, tables and a methods paragraph, with a record of how they
          were made.
        </Text>
      </div>
      <RecentRuns />
      <Loaded query={useCatalog()}>
        {(catalog) =>
          [...new Set(catalog.map(({ area }) => area))].map((area) => (
            <section key={area} className="area">
              <Title order={2}>{area}</Title>
              <div className="cards">
                {catalog
                  .filter((analysis) => analysis.area === area)
                  .map((analysis) => (
                    <AnalysisCard key={analysis.name} analysis={analysis} />
                  ))}
              </div>
            </section>
          ))
        }
      </Loaded>
    </Stack>
  );
}

function AnalysisCard({ analysis }: { analysis: Analysis }) {
  const { destination, openProject } = useWorkspace();
  const navigate = useNavigate();
  const example = useMutation({
    mutationFn: async () => {
      const { inputs, parameters } = await createExample(analysis.name, destination.id);
      // A viewer's example goes to their own project, which should then be the one that is shown.
      openProject(destination.id);
      return startRun(analysis.name, destination.id, { inputs, parameters, name: "Simulated example" });
    },
  });
  const needed = analysis.inputs.find(({ required }) => required);
  return (
    <Paper component="article" p="md" className="analysis-card" data-analysis={analysis.name}>
      <Title order={3}>{analysis.title}</Title>
      <Text size="sm">{analysis.question}</Text>
      <Text size="xs" c="dimmed">
        {needed ? `Formats: ${needed.formats.join(" · ")}` : "Needs no files"}
      </Text>
      <Group gap="xs" mt="auto" pt="xs">
        <Button
          size="xs"
          variant="light"
          rightSection={<IconArrowRight size={14} />}
          renderRoot={(props) => <Link {...props} to="/analyses/$analysis" params={{ analysis: analysis.name }} />}
        >
          {needed ? "Use my data" : "Set it up"}
        </Button>
        <Button
          size="xs"
          variant="subtle"
          leftSection={<IconPlayerPlay size={14} />}
          loading={example.isPending}
          onClick={() =>
            example.mutate(undefined, {
              onSuccess: ({ id }) => navigate({ to: "/runs/$runId", params: { runId: id } }),
            })
          }
        >
          Try the example
        </Button>
      </Group>
    </Paper>
  );
}

function RecentRuns() {
  const { project } = useWorkspace();
  const runs = useQuery(runsQuery({ project: project.id, limit: 3 })).data;
  const titleOf = useTitleOf();
  if (!runs?.total) return null;
  return (
    <section className="area">
      <div>
        <Title order={2}>Latest runs</Title>
        <Anchor component={Link} to="/runs">
          See all
        </Anchor>
      </div>
      <div className="cards">
        {runs.items.map((run) => (
          <Paper
            key={run.id}
            px="md"
            py="xs"
            className="run-card"
            renderRoot={(props) => <Link {...props} to="/runs/$runId" params={{ runId: run.id }} />}
          >
            <div style={{ minWidth: 0 }}>
              <Text size="sm" fw={600} truncate>
                {run.name}
              </Text>
              <Text size="xs" c="dimmed" truncate>
                {titleOf(run.analysis)}
              </Text>
            </div>
            <StateBadge run={run} />
          </Paper>
        ))}
      </div>
    </section>
  );
}
