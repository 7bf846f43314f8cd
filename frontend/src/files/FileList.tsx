import { Button, Group, Menu, Text } from "@mantine/core";
import { IconCopy, IconDownload, IconFolderShare, IconNote, IconPencil, IconTrash } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { API, api } from "@/api/client";
import { filesQuery } from "@/api/queries";
import type { Project, Schemas, StoredFile } from "@/api/types";
import { askText } from "@/common/dialogs";
import { counted, dateText, sizeText } from "@/common/format";
import { inTurns } from "@/common/inTurns";
import { Actions, LoadedList } from "@/common/List";
import { usePaging } from "@/common/paging";
import { Search } from "@/common/Search";
import { useTicks } from "@/common/ticks";
import { useMayMove, useSend } from "@/projects/moving";
import { announceDeleted } from "@/projects/trash";
import { canEdit } from "@/shell/workspace";
import { TickAll } from "./TickAll";

const ORIGINS = { upload: "Uploaded", import: "Imported", example: "Example" };

function useFileActions(project: Project, onDone: () => void) {
  const move = useSend("Move", project.id);
  const copy = useSend("Copy", project.id);
  const mayMove = useMayMove(project.id);
  const params = ({ id }: StoredFile) => ({ path: { file_id: id } });
  const named = (files: StoredFile[]) => (files.length === 1 ? `“${files[0]?.name}”` : counted(files.length, "file"));
  const change = (files: StoredFile[], body: Schemas["FileChange"]) =>
    inTurns(files, (file) => api.PATCH("/api/v1/files/{file_id}", { params: params(file), body })).then(onDone);
  const remove = useMutation({
    mutationFn: (files: StoredFile[]) =>
      inTurns(files, (file) => api.DELETE("/api/v1/files/{file_id}", { params: params(file) })),
    onSuccess: (_, files) =>
      announceDeleted(
        named(files),
        files.map(({ id }) => id),
      ),
    onSettled: onDone,
  });
  const copyTo = (files: StoredFile[], to: string) =>
    inTurns(files, (file) =>
      api.POST("/api/v1/files/{file_id}/copy", { params: { ...params(file), query: { project: to } } }),
    ).then(onDone);
  return {
    editable: canEdit(project),
    busy: remove.isPending,
    rename: (file: StoredFile) => askText("Rename this file", file.name, (name) => change([file], { name })),
    describe: (file: StoredFile) =>
      askText("Describe this file", file.description, (description) => change([file], { description }), DESCRIPTION),
    /** Undefined unless all of them may be moved. */
    mover: (files: StoredFile[]) =>
      move && files.every(({ account_id }) => mayMove(account_id))
        ? () => move(named(files), (to) => change(files, { project: to }))
        : undefined,
    copy: copy && ((files: StoredFile[]) => copy(named(files), (to) => copyTo(files, to))),
    remove: remove.mutate,
  };
}

const DESCRIPTION = { label: "Description", required: false, maxLength: 2000 };

export function FileList({ project }: { project: Project }) {
  const [search, setSearch] = useState("");
  const filter = { project: project.id, search };
  const { window, pager } = usePaging(25, search);
  const files = useQuery(filesQuery({ ...filter, ...window }));
  const ticks = useTicks<StoredFile>();
  const actions = useFileActions(project, ticks.clear);
  const { editable, copy } = actions;
  const move = actions.mover(ticks.items);
  return (
    <div>
      <Group gap="xs" mb="xs">
        <Search label="Search files" onSearch={setSearch} />
        {!files.isPlaceholderData && <TickAll filter={filter} total={files.data?.total ?? 0} onFound={ticks.tick} />}
        {ticks.items.length > 0 && (
          <Group gap="xs" ml="auto">
            <Text size="sm">{counted(ticks.items.length, "file")} ticked</Text>
            <Button size="xs" variant="subtle" onClick={ticks.clear}>
              Untick
            </Button>
            {move && (
              <Button size="xs" variant="default" disabled={actions.busy} onClick={move}>
                Move…
              </Button>
            )}
            {copy && (
              <Button size="xs" variant="default" disabled={actions.busy} onClick={() => copy(ticks.items)}>
                Copy…
              </Button>
            )}
            {editable && (
              <Button size="xs" color="red" loading={actions.busy} onClick={() => actions.remove(ticks.items)}>
                Delete
              </Button>
            )}
          </Group>
        )}
      </Group>
      <LoadedList
        query={files}
        pager={pager}
        columns={{
          "[ticked]": ticks.box,
          name: ({ name, sha256 }) => <span title={sha256 ? `${name}\nSHA-256 ${sha256}` : name}>{name}</span>,
          description:
            Boolean(files.data?.items.some(({ description }) => description)) && (({ description }) => description),
          size: ({ size }) => sizeText(size),
          origin: ({ origin }) => ORIGINS[origin],
          added: ({ created }) => dateText(created),
          "[actions]": (file) => <FileMenu file={file} actions={actions} />,
        }}
        empty={search ? "No file matches." : "No files yet."}
      />
    </div>
  );
}

function FileMenu({ file, actions }: { file: StoredFile; actions: ReturnType<typeof useFileActions> }) {
  const { copy } = actions;
  const move = actions.mover([file]);
  return (
    <Actions name={file.name}>
      <Menu.Item
        leftSection={<IconDownload size={16} />}
        component="a"
        href={`${API}/files/${file.id}/content`}
        download
      >
        Download
      </Menu.Item>
      {copy && (
        <Menu.Item leftSection={<IconCopy size={16} />} onClick={() => copy([file])}>
          Copy…
        </Menu.Item>
      )}
      {actions.editable && (
        <>
          <Menu.Item leftSection={<IconPencil size={16} />} onClick={() => actions.rename(file)}>
            Rename…
          </Menu.Item>
          <Menu.Item leftSection={<IconNote size={16} />} onClick={() => actions.describe(file)}>
            Describe…
          </Menu.Item>
          {move && (
            <Menu.Item leftSection={<IconFolderShare size={16} />} onClick={move}>
              Move…
            </Menu.Item>
          )}
          <Menu.Item leftSection={<IconTrash size={16} />} color="red" onClick={() => actions.remove([file])}>
            Delete
          </Menu.Item>
        </>
      )}
    </Actions>
  );
}
