import { Menu } from "@mantine/core";
import { IconCopy, IconFolderShare, IconPencil, IconPlayerStop, IconRepeat, IconTrash } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api } from "@/api/client";
import { isUnfinished } from "@/api/queries";
import type { RunStatus, Schemas } from "@/api/types";
import { askText, confirm } from "@/common/dialogs";
import { Actions } from "@/common/List";
import { useMayMove, useSend } from "@/projects/moving";
import { announceDeleted } from "@/projects/trash";
import { useCanEdit } from "@/shell/workspace";

export function useCancel({ id }: RunStatus) {
  return useMutation({
    mutationFn: () => api.POST("/api/v1/runs/{run_id}/cancel", { params: { path: { run_id: id } } }),
  });
}

/** For a button's or a menu item's `renderRoot`. */
export function againLink({ id, analysis }: RunStatus) {
  return (props: object) => <Link {...props} to="/analyses/$analysis" params={{ analysis }} search={{ again: id }} />;
}

interface Props {
  run: RunStatus;
  large?: boolean;
  onDeleted?: () => void;
}

export function RunActions({ run, large, onDeleted }: Props) {
  const editable = useCanEdit(run.project);
  const move = useSend("Move", run.project);
  const copy = useSend("Copy", run.project);
  const mayMove = useMayMove(run.project);
  const params = { path: { run_id: run.id } };
  const cancel = useCancel(run);
  const change = (body: Schemas["RunChange"]) => api.PATCH("/api/v1/runs/{run_id}", { params, body });
  const copyTo = (project: string) =>
    api.POST("/api/v1/runs/{run_id}/copy", { params: { ...params, query: { project } } });
  const remove = async () => {
    await api.DELETE("/api/v1/runs/{run_id}", { params });
    announceDeleted(`“${run.name}”`, [run.id]);
    onDeleted?.();
  };
  const { mutate: removeAtOnce } = useMutation({ mutationFn: remove });
  const askToDelete = () =>
    isUnfinished(run)
      ? confirm("Delete this run?", `“${run.name}” has not finished, and will be cancelled.`, "Delete", remove)
      : removeAtOnce();
  return (
    <Actions name={run.name} large={large}>
      <Menu.Item leftSection={<IconRepeat size={16} />} renderRoot={againLink(run)}>
        Run again with changes
      </Menu.Item>
      {copy && !isUnfinished(run) && (
        <Menu.Item leftSection={<IconCopy size={16} />} onClick={() => copy(`“${run.name}”`, copyTo)}>
          Copy…
        </Menu.Item>
      )}
      {editable && (
        <>
          <Menu.Item
            leftSection={<IconPencil size={16} />}
            onClick={() => askText("Rename this run", run.name, (name) => change({ name }))}
          >
            Rename…
          </Menu.Item>
          {move && mayMove(run.account.id) && (
            <Menu.Item
              leftSection={<IconFolderShare size={16} />}
              onClick={() => move(`“${run.name}”`, (project) => change({ project }))}
            >
              Move…
            </Menu.Item>
          )}
          {isUnfinished(run) && (
            <Menu.Item leftSection={<IconPlayerStop size={16} />} onClick={() => cancel.mutate()}>
              Cancel
            </Menu.Item>
          )}
          <Menu.Item leftSection={<IconTrash size={16} />} color="red" onClick={askToDelete}>
            Delete
          </Menu.Item>
        </>
      )}
    </Actions>
  );
}
