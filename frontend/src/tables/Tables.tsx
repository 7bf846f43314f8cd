import { Paper, Tabs, Text, VisuallyHidden } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { Parameter, TableEntry } from "@/api/types";
import { valueText } from "@/common/format";
import type { Selection } from "@/result/selection";
import { ResultTable } from "./ResultTable";

interface Props {
  runId: string;
  tables: TableEntry[];
  declared: Parameter[];
  selection: Selection;
  children: ReactNode;
}

export function Tables({ tables, children, ...props }: Props) {
  const { address, row, set } = props.selection;
  // A point clicked in a figure brings its table to the front, and clearing the choice leaves it there.
  const wanted = [address._tab, row?.table].find((tab) => tables.some(({ name }) => name === tab));
  const [open, setOpen] = useState(wanted ?? tables[0]?.name);
  if (wanted && wanted !== open) setOpen(wanted);
  return (
    <Paper component="section" id="tables" p="md" pt={6}>
      <VisuallyHidden component="h2">Tables</VisuallyHidden>
      {children}
      <Tabs value={open} onChange={(tab) => tab && set({ _tab: tab })}>
        <Tabs.List>
          {tables.map(({ name, title, rows }) => (
            <Tabs.Tab key={name} value={name} data-table-tab={name} fw={600} py="sm">
              {title}{" "}
              <Text span size="xs" c="dimmed" ml={4}>
                {valueText(rows)}
              </Text>
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {tables.map((table) => (
          <Tabs.Panel key={table.name} value={table.name}>
            <ResultTable table={table} {...props} />
          </Tabs.Panel>
        ))}
      </Tabs>
    </Paper>
  );
}
