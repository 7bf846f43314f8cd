import { Group, Pagination, Text } from "@mantine/core";
import { useEffect } from "react";
import { valueText } from "./format";

export interface PagerProps {
  total: number;
  size: number;
  /** From 1. */
  page: number;
  onPage: (page: number) => void;
}

export function Pager({ total, size, page, onPage }: PagerProps) {
  const last = Math.ceil(total / size) || 1;
  // The last page's items may all have been deleted or moved.
  useEffect(() => {
    if (page > last) onPage(last);
  }, [page, last, onPage]);
  if (last === 1) return null;
  return (
    <Group justify="space-between" mt="sm">
      <Text size="xs" c="dimmed">
        {valueText(Math.min((page - 1) * size + 1, total))}–{valueText(Math.min(page * size, total))} of{" "}
        {valueText(total)}
      </Text>
      <Pagination
        size="sm"
        total={last}
        value={page}
        onChange={onPage}
        getControlProps={(control) => ({ "aria-label": `${control} page` })}
      />
    </Group>
  );
}
