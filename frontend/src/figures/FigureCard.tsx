import { ActionIcon, Button, Menu, Modal, Paper, Skeleton, Text, Tooltip } from "@mantine/core";
import { useIntersection } from "@mantine/hooks";
import { IconChevronDown, IconLayoutSidebarRight, IconPhoto, IconTable, IconX } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CatchBoundary } from "@tanstack/react-router";
import { useMemo, useRef, useState } from "react";
import { figureQuery, runAddress } from "@/api/results";
import type { FigureEntry } from "@/api/types";
import { CardHeading } from "@/common/Heading";
import { Failure } from "@/common/Problem";
import { ControlFields } from "@/result/ControlFields";
import { valuesFor } from "@/result/controls";
import type { Dock } from "@/result/dock";
import type { Selection } from "@/result/selection";
import { Crashed } from "@/shell/Fallbacks";
import { DEFAULT_HEIGHT, type Figure, type Link, usesWebGl } from "./figure";
import { rings } from "./links";
import { Plot } from "./Plot";
import { SaveImage } from "./SaveImage";
import { asSeen, type PlotElement } from "./screen";

interface Props {
  runId: string;
  entry: FigureEntry;
  selection: Selection;
  dock: Dock;
}

export function FigureCard({ runId, entry, selection, dock }: Props) {
  const { ref, entry: sighting } = useIntersection({ rootMargin: "300px" });
  const near = Boolean(sighting?.isIntersecting);
  const values = valuesFor(entry.controls, selection.controls);
  const query = useQuery({
    ...figureQuery(runId, entry.name, values),
    enabled: near,
    placeholderData: keepPreviousData,
  });
  const figure = query.data;
  const element = useRef<PlotElement>(null);
  const [drawn, setDrawn] = useState<Figure>();
  const [saving, setSaving] = useState<Figure>();
  const marks = useRings(figure, selection);
  // A browser allows a page few WebGL contexts, so those figures exist only near the screen.
  const mounted = figure && (near || !usesWebGl(figure));
  if (!mounted && drawn) setDrawn(undefined);
  const ready = mounted && drawn === figure && !query.isPlaceholderData;
  const docked = dock.figure === entry.name;
  const height = figure?.layout.height ?? DEFAULT_HEIGHT;

  const follow = ({ table, control }: Link, value: unknown) => {
    if (table && Number(value) >= 0) selection.chooseRow(table, Number(value));
    if (control && value !== "") selection.set({ [control]: String(value) });
  };

  return (
    <Paper
      component="section"
      ref={ref}
      id={`figure-${entry.name}`}
      p="md"
      data-figure={entry.name}
      data-docked={docked || undefined}
      data-wide={entry.wide || undefined}
      data-state={query.error ? "failed" : ready ? "ready" : "loading"}
    >
      <CardHeading
        title={entry.title}
        actions={
          <>
            {dock.toggle && (
              <Tooltip label={docked ? "Put it back in the page" : "Keep it at the side"}>
                <ActionIcon
                  aria-label={`Keep ${entry.title} at the side`}
                  aria-pressed={docked}
                  onClick={() => dock.toggle?.(entry.name)}
                >
                  {docked ? <IconX size={17} /> : <IconLayoutSidebarRight size={17} />}
                </ActionIcon>
              </Tooltip>
            )}
            <ExportMenu
              title={entry.title}
              numbers={runAddress(runId, `figures/${entry.name}.tsv`, values)}
              onImage={ready ? () => setSaving(asSeen(figure, element.current ?? figure)) : undefined}
            />
          </>
        }
      />
      <ControlFields runId={runId} controls={entry.controls} selection={selection} meta={figure?.layout.meta} />
      <div style={{ minHeight: drawn ? undefined : height }}>
        <Failure error={query.error} retry={query.refetch} />
        {!figure && !query.error && <Skeleton height={height} animate={near} />}
        {mounted && (
          <CatchBoundary getResetKey={() => query.dataUpdatedAt} errorComponent={Crashed}>
            <Plot figure={figure} rings={marks} element={element} onPoint={follow} onDrawn={setDrawn} />
          </CatchBoundary>
        )}
      </div>
      <Text size="sm" c="dimmed" mt="xs" maw="62rem">
        {entry.description}
      </Text>
      <Modal opened={Boolean(saving)} onClose={() => setSaving(undefined)} title={`Save “${entry.title}”`} size="56rem">
        {saving && <SaveImage figure={saving} name={entry.name} />}
      </Modal>
    </Paper>
  );
}

function useRings(figure: Figure | undefined, { controls, row }: Selection): object[] {
  const chosenFor = ({ table, control = "" }: Link) =>
    table ? (row?.table === table ? String(row.number) : undefined) : controls[control];
  // Equal rings keep their identity, so that a choice elsewhere on the page does not redraw this figure.
  const text = JSON.stringify(figure ? rings(figure, chosenFor) : []);
  return useMemo(() => JSON.parse(text), [text]);
}

function ExportMenu({ title, numbers, onImage }: { title: string; numbers: string; onImage?: () => void }) {
  return (
    <Menu>
      <Menu.Target>
        <Button
          size="compact-sm"
          variant="subtle"
          rightSection={<IconChevronDown size={14} />}
          aria-label={`Export ${title}`}
        >
          Export
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item leftSection={<IconPhoto size={16} />} disabled={!onImage} onClick={onImage}>
          Image (SVG or PNG)…
        </Menu.Item>
        <Menu.Item leftSection={<IconTable size={16} />} component="a" href={numbers} download>
          Numbers (TSV)
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
