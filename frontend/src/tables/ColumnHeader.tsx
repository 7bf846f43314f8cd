import { ActionIcon, Group, NativeSelect, Popover, Table, TextInput, Tooltip, UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconFilter, IconFilterFilled } from "@tabler/icons-react";
import { useState } from "react";
import type { ColumnEntry } from "@/api/types";
import { ValuePicker } from "./ValuePicker";

export function isNumeric(column: ColumnEntry): boolean {
  return column.type === "integer" || column.type === "number";
}

interface FilterProps {
  runId: string;
  table: string;
  column: ColumnEntry;
  filter: string | undefined;
  onFilter: (filter: string | undefined) => void;
}

interface Props extends FilterProps {
  order: "ascending" | "descending" | undefined;
  onSort: () => void;
}

export function ColumnHeader({ order, onSort, ...props }: Props) {
  const { column, filter, onFilter } = props;
  const [opened, setOpened] = useState(false);
  const Arrow = order === "descending" ? IconArrowDown : IconArrowUp;
  const choose = (value: string | undefined) => {
    setOpened(false);
    onFilter(value);
  };
  return (
    <Table.Th aria-sort={order} data-column={column.name}>
      <Group gap={2} wrap="nowrap" style={{ flexDirection: isNumeric(column) ? "row-reverse" : "row" }}>
        <Tooltip label={`${column.description} Column name: ${column.name}`}>
          <UnstyledButton fz="inherit" fw="inherit" py={3} onClick={onSort}>
            {column.title}
          </UnstyledButton>
        </Tooltip>
        {order && <Arrow size={14} />}
        {column.type !== "list" && (
          <Popover opened={opened} onChange={setOpened} shadow="md" trapFocus returnFocus>
            <Popover.Target>
              <ActionIcon
                size="sm"
                c={filter ? "var(--mantine-color-anchor)" : "var(--mantine-color-placeholder)"}
                aria-label={`Filter by ${column.title}`}
                onClick={() => setOpened(!opened)}
              >
                {filter ? <IconFilterFilled size={13} /> : <IconFilter size={13} />}
              </ActionIcon>
            </Popover.Target>
            <Popover.Dropdown>
              <FilterField {...props} onFilter={choose} />
            </Popover.Dropdown>
          </Popover>
        )}
      </Group>
    </Table.Th>
  );
}

const YES_OR_NO = [
  { value: "", label: "either" },
  { value: "true", label: "yes" },
  { value: "false", label: "no" },
];

function FilterField({ runId, table, column, filter = "", onFilter }: FilterProps) {
  const label = `Keep rows where ${column.title} is`;
  if (column.type === "text") {
    const source = { runId, table, column: column.name };
    return <ValuePicker source={source} label={label} value={filter} clearable inPopover onChange={onFilter} />;
  }
  if (column.type === "boolean") {
    return (
      <NativeSelect
        size="xs"
        label={label}
        data={YES_OR_NO}
        value={filter}
        onChange={(event) => onFilter(event.currentTarget.value || undefined)}
      />
    );
  }
  return (
    <form action={(form) => onFilter(String(form.get("filter")).trim() || undefined)}>
      <TextInput
        name="filter"
        size="xs"
        label={label}
        description="Such as 10, >=10, <0.05 or 10 to 20. Enter applies it."
        defaultValue={filter}
      />
    </form>
  );
}
