import "./result.css";
import { Group, SimpleGrid, Stack } from "@mantine/core";
import type { MouseEvent } from "react";
import type { Result, Run } from "@/api/types";
import { Headlines } from "@/common/Headlines";
import { Loading } from "@/common/Loaded";
import { Notices } from "@/common/Notices";
import { FigureCard } from "@/figures/FigureCard";
import { GenomeBrowser } from "@/genome/GenomeBrowser";
import { LaterRuns } from "@/runs/LaterRuns";
import { Tables } from "@/tables/Tables";
import { ContinueWith } from "./ContinueWith";
import { withOwnControls } from "./controls";
import { Downloads } from "./Downloads";
import { useDock } from "./dock";
import { Methods } from "./Methods";
import { Provenance } from "./Provenance";
import { SelectionBar } from "./SelectionBar";
import { goTo, useSelection } from "./selection";
import { TrialNote, useTrial } from "./Trial";

export function ResultView({ run, result: declaredResult }: { run: Run; result: Result }) {
  const result = withOwnControls(declaredResult);
  const { manifest, figures } = result;
  const declared = [...figures, ...result.exports].flatMap(({ controls }) => controls);
  const selection = useSelection(run.id, declared);
  const trial = useTrial(run, declared, selection);
  const dock = useDock();
  const tables = manifest.tables.filter(({ detail }) => !detail);
  const parts = {
    figures: figures.length > 0 && "Figures",
    genome: manifest.genome_view && "Genome browser",
    tables: tables.length > 0 && "Tables",
    downloads: "Downloads",
    methods: "Methods",
  };
  const jump = (id: string) => (event: MouseEvent) => {
    event.preventDefault();
    goTo(id);
  };
  if (!selection.ready) return <Loading />;
  return (
    <Stack data-result data-choosing={selection.busy}>
      <TrialNote trial={trial} parts="These numbers and notices" />
      <Headlines headlines={manifest.headlines} />
      <Notices notices={manifest.notices} />
      <Group className="contents" justify="space-between" gap="0 1rem">
        <Group component="nav" aria-label="Parts of this result" gap={0} mih={44} ml="-0.8rem">
          {Object.entries(parts).map(
            ([id, title]) =>
              title && (
                <a key={id} href={`#${id}`} className="tab-link" onClick={jump(id)}>
                  {title}
                </a>
              ),
          )}
        </Group>
        <Group gap="md">
          <LaterRuns run={run} choice={selection.picked} />
          <ContinueWith run={run} steps={result.next_steps} trial={trial} choice={selection.picked} />
        </Group>
      </Group>
      <div className="figures" id="figures">
        {figures.map((entry) => (
          <FigureCard key={entry.name} runId={run.id} entry={entry} selection={selection} dock={dock} />
        ))}
      </div>
      {manifest.genome_view && <GenomeBrowser runId={run.id} view={manifest.genome_view} selection={selection} />}
      {tables.length > 0 && (
        <Tables runId={run.id} tables={tables} declared={declared} selection={selection}>
          <TrialNote trial={trial} parts="The tables" />
        </Tables>
      )}
      <SimpleGrid cols={{ base: 1, md: dock.figure ? 1 : 2 }}>
        <Downloads run={run} exports={result.exports} selection={selection} trial={trial} />
        <Methods manifest={manifest}>
          <TrialNote trial={trial} parts="These methods" />
        </Methods>
      </SimpleGrid>
      <Provenance run={run} manifest={manifest} />
      <SelectionBar
        runId={run.id}
        result={result}
        declared={declared}
        selection={selection}
        dock={dock}
        trial={trial}
      />
    </Stack>
  );
}
