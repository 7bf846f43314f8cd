import { ActionIcon, Button, Menu, Table, Text, VisuallyHidden } from "@mantine/core";
import { IconDots } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { capitalised } from "./format";
import { Loaded } from "./Loaded";
import { Pager, type PagerProps } from "./Pager";

interface Row {
  id: string;
}

interface Props<Item> {
  items: Item[];
  /** Each column's heading and cell. A heading in brackets is read aloud but not shown. */
  columns: Record<string, ((item: Item) => ReactNode) | false>;
  empty: ReactNode;
}

// Long names often differ only at their ends, so these columns wrap where others are cut short.
const FREE_TEXT = ["name", "description"];

export function List<Item extends Row>({ items, columns, empty }: Props<Item>) {
  const shown = Object.entries(columns).flatMap(([title, cell]) =>
    cell ? [{ title, cell, bare: title[0] === "[" }] : [],
  );
  if (!items.length) {
    return (
      <Text component="div" size="sm" c="dimmed" ta="center" py="lg">
        {empty}
      </Text>
    );
  }
  return (
    <div className="scroll">
      <Table className="data-table list" verticalSpacing={7}>
        <Table.Thead>
          <Table.Tr>
            {shown.map(({ title, bare }) => (
              <Table.Th key={title} w={bare ? "1%" : undefined} pos="relative">
                {bare ? <VisuallyHidden>{title.slice(1, -1)}</VisuallyHidden> : capitalised(title)}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item) => (
            <Table.Tr key={item.id}>
              {shown.map(({ title, cell, bare }) => (
                <Table.Td
                  key={title}
                  {...(FREE_TEXT.includes(title)
                    ? { "data-wraps": true }
                    : bare
                      ? { "data-bare": true }
                      : { "data-title": capitalised(title) })}
                >
                  {cell(item)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

interface LoadedProps<Item> extends Omit<Props<Item>, "items"> {
  /** All the items, or one page of them with its `pager`. */
  query: UseQueryResult<Item[] | { items: Item[]; total: number }>;
  pager?: Omit<PagerProps, "total">;
}

export function LoadedList<Item extends Row>({ query, pager, ...list }: LoadedProps<Item>) {
  return (
    <Loaded query={query}>
      {(data) => {
        const { items, total } = Array.isArray(data) ? { items: data, total: data.length } : data;
        return (
          <>
            <List {...list} items={items} />
            {pager && <Pager {...pager} total={total} />}
          </>
        );
      }}
    </Loaded>
  );
}

/** A row's button that takes something away. */
export function RowButton(props: { onClick: () => void; children: ReactNode }) {
  return <Button size="compact-xs" variant="subtle" color="red" {...props} />;
}

/** The menu of things to do with `name`. */
export function Actions({ name, large, children }: { name: string; large?: boolean; children: ReactNode }) {
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon aria-label={`Actions for ${name}`} {...(large && { size: 36, variant: "default" })}>
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}
