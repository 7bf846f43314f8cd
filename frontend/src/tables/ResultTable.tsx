import { Button, Group, Pill, Table, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { KeyboardEvent } from "react";
import { runAddress, type TableView, tableQuery } from "@/api/results";
import type { ColumnEntry, Parameter, TableEntry } from "@/api/types";
import { counted, valueText } from "@/common/format";
import { Loading } from "@/common/Loaded";
import { Pager } from "@/common/Pager";
import { Failure } from "@/common/Problem";
import { usePaging } from "@/common/paging";
import { Search } from "@/common/Search";
import type { Selection } from "@/result/selection";
import { ColumnHeader, isNumeric } from "./ColumnHeader";
import { namesFirst } from "./columns";
import { arrangementOf } from "./view";

const PAGE_SIZE = 15;

interface Props {
  runId: string;
  table: TableEntry;
  declared: Parameter[];
  selection: Selection;
}

/** Pages, sorts, searches and filters on the server: a table may have millions of rows. */
export function ResultTable({ runId, table, declared, selection }: Props) {
  const { view, setSearch, setFilter, sortBy } = arrangementOf(table, declared, selection);
  const { window, pager } = usePaging(PAGE_SIZE, view);
  const query = useQuery({
    ...tableQuery(runId, table.name, { ...view, ...window }),
    placeholderData: keepPreviousData,
  });
  const page = query.data;
  const chosen = selection.row?.table === table.name ? selection.row : undefined;
  const pinned = chosen && page && !page.row_numbers.includes(chosen.number) && chosen.cells?.rows[0];

  return (
    <div data-table={table.name} data-searched={view.search} aria-busy={query.isFetching}>
      <Group justify="space-between" align="start" my="sm">
        <Text size="sm" c="dimmed" flex="1 1 20rem">
          {table.description}
        </Text>
        <Group gap="xs">
          <Search label="Search this table" initial={view.search} onSearch={setSearch} />
          <Button
            component="a"
            href={runAddress(runId, `tables/${table.name}.tsv`)}
            download
            size="xs"
            variant="default"
            leftSection={<IconDownload size={14} />}
          >
            Whole table (TSV)
          </Button>
        </Group>
      </Group>
      <Filters columns={table.columns} filters={view.filters} onRemove={(name) => setFilter(name, undefined)} />
      <Failure error={query.error} retry={query.refetch} />
      <div className="scroll">
        <Table className="data-table" highlightOnHover verticalSpacing={5} aria-label={table.title}>
          <Table.Thead>
            <Table.Tr>
              {namesFirst(table.columns).map(({ column }) => (
                <ColumnHeader
                  key={column.name}
                  runId={runId}
                  table={table.name}
                  column={column}
                  order={view.sort === column.name ? (view.descending ? "descending" : "ascending") : undefined}
                  onSort={() => sortBy(column.name)}
                  filter={view.filters[column.name]}
                  onFilter={(filter) => setFilter(column.name, filter)}
                />
              ))}
            </Table.Tr>
          </Table.Thead>
          {pinned && (
            <Table.Tbody style={{ borderBottom: "3px double var(--mantine-color-default-border)" }}>
              <Row columns={table.columns} cells={pinned} chosen />
            </Table.Tbody>
          )}
          <Table.Tbody data-page>
            {page?.row_numbers.map((number, at) => {
              const cells = page.rows[at] ?? [];
              const choose = () =>
                selection.chooseRow(table.name, number, { ...page, rows: [cells], row_numbers: [number] });
              return (
                <Row
                  key={number}
                  columns={table.columns}
                  cells={cells}
                  chosen={number === chosen?.number}
                  onChoose={choose}
                />
              );
            })}
          </Table.Tbody>
        </Table>
      </div>
      {query.isPending && <Loading />}
      {page?.total === 0 && (
        <Text size="sm" c="dimmed" ta="center" py="lg">
          {table.rows ? `None of the ${counted(table.rows, "row")} matches.` : "This table has no rows."}
        </Text>
      )}
      {page && <Pager {...pager} total={page.total} />}
    </div>
  );
}

interface FiltersProps {
  columns: ColumnEntry[];
  filters: TableView["filters"];
  onRemove: (column: string) => void;
}

function Filters({ columns, filters, onRemove }: FiltersProps) {
  const filtered = columns.filter(({ name }) => Object.hasOwn(filters, name));
  if (!filtered.length) return null;
  return (
    <Group gap={6} mb="xs">
      {filtered.map(({ name, title, type }) => (
        <Pill
          key={name}
          withRemoveButton
          onRemove={() => onRemove(name)}
          removeButtonProps={{ "aria-label": `Remove the filter on ${title}`, "aria-hidden": false, tabIndex: 0 }}
        >
          {title}: {type === "boolean" ? valueText(filters[name] === "true") : filters[name]}
        </Pill>
      ))}
    </Group>
  );
}

interface RowProps {
  columns: ColumnEntry[];
  cells: unknown[];
  chosen: boolean;
  onChoose?: () => void;
}

function Row({ columns, cells, chosen, onChoose }: RowProps) {
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const row = event.currentTarget;
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (next instanceof HTMLElement) next.focus();
    else if (event.key === "Enter" || event.key === " ") onChoose?.();
    else return;
    event.preventDefault();
  };
  return (
    <Table.Tr aria-current={chosen} {...(onChoose && { tabIndex: 0, onClick: onChoose, onKeyDown })}>
      {namesFirst(columns).map(({ column, at }) => (
        <Table.Td key={column.name} data-numeric={isNumeric(column) || undefined} title={String(cells[at] ?? "")}>
          {valueText(cells[at])}
        </Table.Td>
      ))}
    </Table.Tr>
  );
}
