import { Button } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { StoredFile } from "@/api/types";
import { valueText } from "@/common/format";
import { everyItem } from "@/common/paging";

interface Props {
  filter: { project?: string; search: string };
  total: number;
  onFound: (files: StoredFile[]) => void;
}

/** Ticks every file that the filter finds, not only those on this page. */
export function TickAll({ filter, total, onFound }: Props) {
  const find = useMutation({
    mutationFn: () =>
      everyItem((window) => answer(api.GET("/api/v1/files", { params: { query: { ...filter, ...window } } }))),
    onSuccess: onFound,
  });
  if (total < 2) return null;
  return (
    <Button size="xs" variant="subtle" loading={find.isPending} onClick={() => find.mutate()}>
      Tick all {valueText(total)}
    </Button>
  );
}
