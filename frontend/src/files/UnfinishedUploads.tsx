import { Button, FileButton, Group, Text, Title } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "@/api/client";
import { ApiError } from "@/api/fault";
import type { Schemas } from "@/api/types";
import { dateText, sizeText } from "@/common/format";
import { inTurns } from "@/common/inTurns";
import { LoadedList, RowButton } from "@/common/List";
import { everyItem, usePaging } from "@/common/paging";
import { useProjectName } from "@/shell/workspace";
import { continues } from "./upload";
import type { Uploader } from "./uploader";

type Unfinished = Schemas["Unfinished"];

const list = (query: { offset: number; limit: number }) => answer(api.GET("/api/v1/uploads", { params: { query } }));
const discard = ({ id }: Unfinished) => api.DELETE("/api/v1/uploads/{file_id}", { params: { path: { file_id: id } } });

/** Those of every project, since all of them count against the user's storage. */
export function UnfinishedUploads({ uploader }: { uploader: Uploader }) {
  const projectName = useProjectName();
  const { window, pager } = usePaging(10);
  const uploads = useQuery({ queryKey: ["uploads", window], queryFn: () => list(window), gcTime: 0 });
  const drop = useMutation({
    mutationFn: async (one?: Unfinished) => inTurns(one ? [one] : await everyItem(list), discard),
  });
  const resume = useMutation({
    mutationFn: async ({ upload, chosen }: { upload: Unfinished; chosen: File }) => {
      if (chosen.size !== upload.size || chosen.name !== upload.name.split("/").pop()) {
        throw new ApiError({ message: `Choose “${upload.name}” itself, which has ${sizeText(upload.size)}.` });
      }
      const file = Object.assign(chosen, { relativePath: upload.name });
      // A file that has changed since, or was begun in another browser, starts again.
      if (!(await continues(file, upload.project, upload.id))) await discard(upload);
      uploader.add([file], upload.project);
    },
  });
  if (!uploads.data?.total) return null;
  return (
    <section data-unfinished>
      <Group justify="space-between">
        <Title order={2} size="h4">
          Unfinished uploads
        </Title>
        {uploads.data.total > 1 && <RowButton onClick={() => drop.mutate(undefined)}>Discard all</RowButton>}
      </Group>
      <Text size="sm" c="dimmed">
        They count in full against your storage, and are removed after two days. To go on, choose the file or its folder
        again.
      </Text>
      <LoadedList
        query={uploads}
        pager={pager}
        columns={{
          name: ({ name }) => name,
          project: ({ project }) => projectName(project),
          arrived: ({ received, size }) => `${sizeText(received)} of ${sizeText(size)}`,
          begun: ({ created }) => dateText(created),
          "[actions]": (upload) => (
            <Group gap={4} wrap="nowrap" w="max-content">
              <FileButton onChange={(chosen) => chosen && resume.mutate({ upload, chosen })}>
                {(opens) => (
                  <Button size="compact-xs" variant="light" {...opens}>
                    Resume…
                  </Button>
                )}
              </FileButton>
              <RowButton onClick={() => drop.mutate(upload)}>Discard</RowButton>
            </Group>
          ),
        }}
        empty=""
      />
    </section>
  );
}
