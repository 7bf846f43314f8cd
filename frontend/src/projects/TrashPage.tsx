import { Button, Group, Paper } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import type { Schemas } from "@/api/types";
import { confirm } from "@/common/dialogs";
import { capitalised, counted, dateText, sizeText } from "@/common/format";
import { PageHeading } from "@/common/Heading";
import { LoadedList, RowButton } from "@/common/List";
import { usePaging } from "@/common/paging";
import { useProjectName, useWorkspace } from "@/shell/workspace";
import { restore } from "./trash";

export function TrashPage() {
  const { me } = useWorkspace();
  const projectName = useProjectName();
  const { window: query, pager } = usePaging(25);
  const trash = useQuery({
    queryKey: ["trash", query],
    queryFn: () => answer(api.GET("/api/v1/trash", { params: { query } })),
  });
  const bringBack = useMutation({ mutationFn: restore });
  const erase = ({ id, name }: Schemas["TrashItem"]) =>
    confirm("Erase for good?", `“${name}” cannot be restored afterwards.`, "Erase", () =>
      api.DELETE("/api/v1/trash/{item_id}", { params: { path: { item_id: id } } }),
    );
  const count = trash.data?.total ?? 0;
  const everything = `${counted(count, "item")} will be gone for good, with those that others deleted in projects you share.`;
  return (
    <>
      <PageHeading
        title="Trash"
        description={`Deleted files, runs and projects can be restored for ${counted(me.trash_days, "day")}. Until then they still take up storage.`}
        actions={
          <Button
            variant="default"
            disabled={!count}
            onClick={() => confirm("Empty the trash?", everything, "Erase all", () => api.DELETE("/api/v1/trash"))}
          >
            Empty the trash
          </Button>
        }
      />
      <Paper p="md">
        <LoadedList
          query={trash}
          pager={pager}
          columns={{
            name: ({ name }) => name,
            kind: ({ kind }) => capitalised(kind),
            project: ({ project }) => projectName(project),
            size: ({ size }) => size !== null && sizeText(size),
            deleted: ({ deleted }) => dateText(deleted),
            "kept until": ({ expires }) => dateText(expires),
            "[actions]": (item) => (
              <Group gap={4} wrap="nowrap" w="max-content">
                <Button size="compact-xs" variant="light" onClick={() => bringBack.mutate(item.id)}>
                  Restore
                </Button>
                <RowButton onClick={() => erase(item)}>Erase…</RowButton>
              </Group>
            ),
          }}
          empty="The trash is empty."
        />
      </Paper>
    </>
  );
}
