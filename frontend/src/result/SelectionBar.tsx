import { Button, CloseButton, Group, Paper, Text } from "@mantine/core";
import { IconLayoutSidebarRight } from "@tabler/icons-react";
import type { ValueSource } from "@/api/results";
import type { FigureEntry, Parameter, Result } from "@/api/types";
import { valueText } from "@/common/format";
import { useLabel } from "@/tables/values";
import { distinct, sourceOf } from "./controls";
import type { Dock } from "./dock";
import { cellOf, goTo, type Selection } from "./selection";

const MOST_LINKS = 3;
const LINK = { size: "compact-xs", variant: "light" };

interface Props {
  runId: string;
  result: Result;
  declared: Parameter[];
  selection: Selection;
  dock: Dock;
}

/** What is chosen, and the way to the parts that follow it, which are often off the screen. */
export function SelectionBar({ runId, result: { figures, manifest }, declared, selection, dock }: Props) {
  const { controls, row } = selection;
  const isSet = ({ name }: Parameter) => controls[name] !== undefined;
  const choices: ChoiceProps[] = distinct(declared.filter(isSet)).map((control) => ({
    title: control.title,
    value: control.type === "boolean" ? valueText(controls[control.name] === "true") : (controls[control.name] ?? ""),
    source: sourceOf(runId, control),
  }));
  const genome = manifest.genome_view;
  const place = genome && row?.table === genome.table && row.cells && genome;
  if (place) {
    choices.unshift({
      title: "Position",
      value: `${cellOf(row, place.sequence_column)}:${cellOf(row, place.position_column)}`,
    });
  }
  const table = manifest.tables.find(({ name, detail }) => name === row?.table && !detail);
  if (!choices.length && table && row) choices.push({ title: table.title, value: `row ${row.number + 1}` });
  if (!choices.length) return null;

  const following = figures.filter((figure) =>
    figure.controls.some((control) => isSet(control) && (control.pick || !row)),
  );
  const link = (id: string, title: string) => (
    <Button key={id} {...LINK} aria-label={`Go to ${title}`} onClick={() => goTo(id)}>
      {title}
    </Button>
  );
  const beside = ({ name, title }: FigureEntry) => (
    <Button
      key={name}
      {...LINK}
      variant={dock.figure === name ? "filled" : "light"}
      leftSection={<IconLayoutSidebarRight size={13} />}
      aria-pressed={dock.figure === name}
      onClick={() => dock.toggle?.(name)}
    >
      {title}
    </Button>
  );
  return (
    <Paper component="aside" aria-label="Current choice" className="selection-bar" shadow="lg" pl="md" pr="xs" py={6}>
      <Group gap="sm" wrap="nowrap">
        <Group gap="0.25rem 1rem">
          {choices.map((choice) => (
            <Choice key={choice.title} {...choice} />
          ))}
          <Group gap={4}>
            {place && link("genome", "Genome browser")}
            {following
              .slice(0, MOST_LINKS)
              .map((figure) => (dock.toggle ? beside(figure) : link(`figure-${figure.name}`, figure.title)))}
            {table && link("tables", "Table")}
          </Group>
        </Group>
        <CloseButton aria-label="Clear the choice" onClick={selection.clear} />
      </Group>
    </Paper>
  );
}

interface ChoiceProps {
  title: string;
  value: string;
  source?: ValueSource;
}

function Choice({ title, value, source }: ChoiceProps) {
  return (
    <Text size="sm" maw="22rem" truncate role="status">
      <Text span c="dimmed" inherit>
        {title}
      </Text>{" "}
      <b>{useLabel(value, source)}</b>
    </Text>
  );
}
