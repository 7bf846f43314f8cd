import { Table } from "@mantine/core";
import type { PreviewTable } from "@/api/types";
import { Pager } from "@/common/Pager";
import { usePaging } from "@/common/paging";
import { type Grid, withPasted } from "./grid";

const PAGE_SIZE = 25;

interface Props {
  table: PreviewTable;
  /** Given for a table that the user may edit. */
  onEdit?: (grid: Grid) => void;
}

export function PreviewGrid({ table, onEdit }: Props) {
  const { window, pager } = usePaging(PAGE_SIZE);
  const rows = table.rows.map((cells, row) => ({ cells, row })).slice(window.offset, window.offset + PAGE_SIZE);
  const columns = table.columns.map((name, column) => ({ name, column }));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section className="scroll" tabIndex={0} aria-label={table.title}>
        <Table
          className="data-table"
          data-preview-table={table.name}
          verticalSpacing={onEdit ? 3 : 5}
          horizontalSpacing={onEdit ? 4 : "xs"}
        >
          <Table.Thead>
            <Table.Tr>
              {columns.map(({ name, column }) => (
                <Table.Th key={column}>{name}</Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map(({ cells, row }) => (
              <Table.Tr key={row}>
                {columns.map(({ name, column }) => (
                  <Table.Td key={column} title={cells[column]}>
                    {onEdit && column > 0 ? (
                      <Cell
                        label={`${name} of ${cells[0]}`}
                        value={cells[column] ?? ""}
                        choices={table.choices[name]}
                        onText={(text) => onEdit(withPasted(table, row, column, text))}
                      />
                    ) : (
                      cells[column]
                    )}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </section>
      <Pager {...pager} total={table.rows.length} />
    </>
  );
}

interface CellProps {
  label: string;
  value: string;
  choices?: string[];
  onText: (text: string) => void;
}

function Cell({ label, value, choices, onText }: CellProps) {
  const shared = { className: "grid-cell", "aria-label": label, "data-empty": value ? undefined : true, value };
  if (choices) {
    return (
      <select {...shared} onChange={(event) => onText(event.currentTarget.value)}>
        {[...new Set([value, ...choices])].toSorted(inOrderOf(choices)).map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  }
  return (
    <input
      {...shared}
      onChange={(event) => onText(event.currentTarget.value)}
      onPaste={(event) => {
        const text = event.clipboardData.getData("text");
        if (!/[\t\n]/.test(text)) return;
        event.preventDefault();
        onText(text);
      }}
    />
  );
}

function inOrderOf(choices: string[]) {
  return (one: string, other: string) => choices.indexOf(one) - choices.indexOf(other);
}
