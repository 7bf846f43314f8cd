import { Anchor, Breadcrumbs, Button, Group, Text } from "@mantine/core";
import { IconFolder } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { answer, api } from "@/api/client";
import type { Schemas, StoredFile } from "@/api/types";
import { counted, sizeText } from "@/common/format";
import { LoadedList } from "@/common/List";
import { usePaging } from "@/common/paging";
import { useTicks } from "@/common/ticks";

type Entry = Schemas["ImportEntry"] & { id: string };

/** Files that are already on the server, in the folders that an administrator has listed. */
export function ImportBrowser({ project, onImported }: { project: string; onImported: (files: StoredFile[]) => void }) {
  const [trail, setTrail] = useState<Entry[]>([]);
  const path = trail.at(-1)?.path;
  const { window, pager } = usePaging(10, path);
  const query = { ...window, path };
  const entries = useQuery({
    queryKey: ["imports", query],
    queryFn: () => answer(api.GET("/api/v1/imports", { params: { query } })),
    select: ({ items, total }) => ({ total, items: items.map((entry) => ({ ...entry, id: entry.path })) }),
  });
  const ticks = useTicks<Entry>();
  const bring = useMutation({
    mutationFn: (paths: string[]) =>
      answer(api.POST("/api/v1/imports", { params: { query: { project } }, body: { paths } })),
    onSuccess: onImported,
  });
  const crumb = (name: string, depth: number) => (
    <Anchor key={depth} component="button" type="button" onClick={() => setTrail(trail.slice(0, depth))}>
      {name}
    </Anchor>
  );
  const named = (entry: Entry) =>
    entry.size === null ? (
      <Anchor component="button" type="button" onClick={() => setTrail([...trail, entry])}>
        <IconFolder size={15} style={{ verticalAlign: -3 }} /> {entry.name}
      </Anchor>
    ) : (
      entry.name
    );
  return (
    <>
      <Breadcrumbs my="sm">{["Server", ...trail.map(({ name }) => name)].map(crumb)}</Breadcrumbs>
      <LoadedList
        query={entries}
        pager={pager}
        columns={{ "[ticked]": ticks.box, name: named, size: ({ size }) => size !== null && sizeText(size) }}
        empty="This folder is empty."
      />

      <Group justify="space-between" mt="md">
        <Text size="xs" c="dimmed">
          Imported files are read in place, and do not count against your quota.
        </Text>
        <Button
          disabled={!ticks.items.length}
          loading={bring.isPending}
          onClick={() => bring.mutate(ticks.items.map((entry) => entry.path))}
        >
          Import {ticks.items.length > 0 && counted(ticks.items.length, "item")}
        </Button>
      </Group>
    </>
  );
}
