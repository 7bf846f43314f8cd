import { Button, EmptyState, Group, Loader, Stack, Text } from "@mantine/core";
import { IconFileSearch } from "@tabler/icons-react";
import type { Fault } from "@/api/fault";
import type { Analysis, Preview } from "@/api/types";
import { Section } from "@/common/Heading";
import { Headlines } from "@/common/Headlines";
import { Loading } from "@/common/Loaded";
import { Notices } from "@/common/Notices";
import { Problem } from "@/common/Problem";
import { PreviewGrid } from "./PreviewGrid";
import type { GridEdits } from "./useGrids";

interface Props {
  analysis: Analysis;
  preview?: Preview;
  /** An error that belongs to no field. */
  fault?: Fault;
  retry?: () => void;
  /** The preview is of the form as it stood before an error. */
  outdated: boolean;
  busy: boolean;
  /** Why there is nothing to show, if there is not. */
  absence: string;
  grids: GridEdits;
}

export function PreviewPanel({ analysis, preview, fault, retry, outdated, busy, absence, grids }: Props) {
  const editable = (name: string) => analysis.inputs.some((slot) => slot.name === name);
  const tables = preview?.tables.filter(({ name }) => !outdated || editable(name)) ?? [];
  const facts = outdated ? undefined : preview;
  const empty = !fault && !tables.length && !facts?.summary.length && !facts?.notices.length;
  return (
    <Section id="preview" title="How your data was understood" actions={busy && !empty && <Loader size="xs" />}>
      <Stack data-preview aria-busy={busy}>
        {fault && <Problem fault={fault} retry={retry} />}
        {empty &&
          (busy ? <Loading /> : <EmptyState py="xl" size="sm" icon={<IconFileSearch />} description={absence} />)}
        {facts && <Headlines headlines={facts.summary} />}
        {facts && <Notices notices={facts.notices} most={5} />}
        {tables.map((table) => (
          <div key={table.name}>
            <Group justify="space-between" mih={26}>
              <Text size="sm" fw={600}>
                {table.title}
              </Text>
              {editable(table.name) && <GridActions slot={table.name} grids={grids} />}
            </Group>
            <PreviewGrid
              table={{ ...table, ...grids.gridOf(table.name) }}
              onEdit={editable(table.name) ? (grid) => grids.edit(table.name, grid) : undefined}
            />
          </div>
        ))}
      </Stack>
    </Section>
  );
}

function GridActions({ slot, grids }: { slot: string; grids: GridEdits }) {
  if (!grids.unsaved.includes(slot)) {
    return (
      <Text size="xs" c="dimmed">
        Correct any cell, or paste from a spreadsheet.
      </Text>
    );
  }
  return (
    <Group gap="xs">
      <Button size="compact-sm" variant="subtle" onClick={() => grids.discard(slot)}>
        Undo changes
      </Button>
      <Button size="compact-sm" loading={grids.applying} onClick={grids.apply}>
        Check changes
      </Button>
    </Group>
  );
}
