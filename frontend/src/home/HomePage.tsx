import "./home.css";
import { ActionIcon, Anchor, Button, Group, Paper, Stack, Text, Title, Tooltip } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconArrowRight, IconPlayerPlay } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { runsQuery, useCatalog, useTitleOf } from "@/api/queries";
import type { Analysis } from "@/api/types";
import { Loaded } from "@/common/Loaded";
import { StateBadge } from "@/runs/RunState";
import { createExample, startRun, useOneStart } from "@/runs/starting";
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
          [...Map.groupBy(catalog, ({ area }) => area)].map(([area, analyses]) => (
            <Area key={area} title={area} analyses={analyses} />
          ))
        }
      </Loaded>
    </Stack>
  );
}

/** The main analysis in full, and the others as a line each: most are also offered by the results that they follow. */
function Area({ title, analyses }: { title: string; analyses: Analysis[] }) {
  const main = analyses.find(({ leads }) => leads) ?? analyses[0];
  const others = analyses.filter((analysis) => analysis !== main);
  return (
    <section className="area">
      <Title order={2}>{title}</Title>
      <Paper className="field">
        {main && <MainAnalysis analysis={main} />}
        {others.length > 0 && (
          <ul className="other-analyses" aria-label={`More in ${title}`}>
            {others.map((analysis) => (
              <OtherAnalysis key={analysis.name} analysis={analysis} />
            ))}
          </ul>
        )}
      </Paper>
    </section>
  );
}

function useExample({ name }: Analysis) {
  const { destination, openProject } = useWorkspace();
  return useOneStart(async () => {
    const { inputs, parameters } = await createExample(name, destination.id);
    // A viewer's example goes to their own project, which should then be the one that is shown.
    openProject(destination.id);
    return startRun(name, destination.id, { inputs, parameters, name: "Simulated example" });
  });
}

function formLink({ name }: Analysis) {
  return (props: object) => <Link {...props} to="/analyses/$analysis" params={{ analysis: name }} />;
}

function MainAnalysis({ analysis }: { analysis: Analysis }) {
  const example = useExample(analysis);
  const needed = analysis.inputs.find(({ required }) => required);
  return (
    <article className="analysis-card" data-analysis={analysis.name}>
      <Title order={3}>{analysis.title}</Title>
      <Text size="sm">{analysis.question}</Text>
      <Text size="xs" c="dimmed">
        {needed ? `Formats: ${needed.formats.join(" · ")}` : "Needs no files"}
      </Text>
      <Group gap="xs" pt="xs">
        <Button size="xs" rightSection={<IconArrowRight size={14} />} renderRoot={formLink(analysis)}>
          {needed ? "Use my data" : "Set it up"}
        </Button>
        <Button
          size="xs"
          variant="subtle"
          leftSection={<IconPlayerPlay size={14} />}
          loading={example.isPending}
          onClick={example.click}
        >
          Try the example
        </Button>
      </Group>
    </article>
  );
}

function OtherAnalysis({ analysis }: { analysis: Analysis }) {
  const example = useExample(analysis);
  return (
    <li data-analysis={analysis.name}>
      <div>
        <Anchor fw={600} renderRoot={formLink(analysis)}>
          {analysis.title}
        </Anchor>
        <Text size="xs" c="dimmed">
          {analysis.question}
        </Text>
      </div>
      <Tooltip label="Try the example">
        <ActionIcon
          aria-label={`Try the example of ${analysis.title}`}
          loading={example.isPending}
          onClick={example.click}
        >
          <IconPlayerPlay size={15} />
        </ActionIcon>
      </Tooltip>
    </li>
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
