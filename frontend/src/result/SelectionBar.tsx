import { Button, CloseButton, Group, Paper, Stack, Text } from "@mantine/core";
import { IconLayoutSidebarRight } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import type { ValueSource } from "@/api/results";
import type { FigureEntry, Parameter, Result } from "@/api/types";
import { formLike } from "@/form/draft";
import { placeOf } from "@/genome/place";
import { useLabel } from "@/tables/values";
import { distinct, sourceOf } from "./controls";
import type { Dock } from "./dock";
import { cellOf, goTo, type Selection } from "./selection";
import { type Trial, TrialBar } from "./Trial";

const MOST_LINKS = 3;
const LINK = { size: "compact-xs", variant: "light" };

interface Props {
  runId: string;
  result: Result;
  declared: Parameter[];
  selection: Selection;
  dock: Dock;
}

/** What is chosen or being tried, which would otherwise often be off the screen. */
export function SelectionBar({ trial, ...props }: Props & { trial?: Trial }) {
  const { selection } = props;
  const chosen = Boolean(selection.row) || Object.keys(selection.picked).length > 0;
  if (!chosen && !trial) return null;
  return (
    <Paper component="aside" aria-label="Current choice" className="selection-bar" shadow="lg" pl="md" pr="xs" py={6}>
      <Stack gap={6}>
        {trial && <TrialBar trial={trial} selection={selection} />}
        {chosen && <Chosen {...props} />}
      </Stack>
    </Paper>
  );
}

/** With the way to the parts that follow it, and to other analyses. */
function Chosen({ runId, result: { figures, manifest, row_links }, declared, selection, dock }: Props) {
  const { picked, row } = selection;
  const isSet = ({ name }: Parameter) => picked[name] !== undefined;
  const choices: ChoiceProps[] = distinct(declared.filter(isSet)).map((control) => ({
    title: control.title,
    value: picked[control.name] ?? "",
    source: sourceOf(runId, control),
  }));
  const place = placeOf(manifest.genome_view, row);
  if (place) choices.unshift({ title: "Position", value: place.text });
  const table = manifest.tables.find(({ name }) => name === row?.table);
  if (!choices.length && table && row) choices.push({ title: table.title, value: `row ${row.number + 1}` });

  const following = figures.filter((figure) => figure.controls.some(isSet));
  const onward = ({ title, analysis, parameters }: Result["row_links"][number]) => {
    const filled = Object.entries(parameters).map(([name, text]) => [
      name,
      text.replace(/\{(\w+)\}/g, (_, column) => String(cellOf(row, column) ?? "")),
    ]);
    const search = formLike(runId, Object.fromEntries(filled));
    return (
      <Button
        key={title}
        {...LINK}
        variant="filled"
        renderRoot={(look) => <Link {...look} to="/analyses/$analysis" params={{ analysis }} search={search} />}
      >
        {title}…
      </Button>
    );
  };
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
    <Group gap="sm" wrap="nowrap" justify="space-between">
      <Group gap="0.25rem 1rem" miw={0}>
        {choices.map((choice) => (
          <Choice key={choice.title} {...choice} />
        ))}
        <Group gap={4}>
          {place && link("genome", "Genome browser")}
          {following
            .slice(0, MOST_LINKS)
            .map((figure) => (dock.toggle ? beside(figure) : link(`figure-${figure.name}`, figure.title)))}
          {table && !table.detail && link("tables", "Table")}
          {row?.cells && row_links.filter((leading) => leading.table === row.table).map(onward)}
        </Group>
      </Group>
      <CloseButton aria-label="Clear the choice" onClick={selection.clear} />
    </Group>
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
