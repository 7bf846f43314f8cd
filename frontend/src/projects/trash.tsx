import { Button, Group, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { api } from "@/api/client";
import { queries } from "@/api/queries";
import { inTurns } from "@/common/inTurns";
import { announceFailure } from "@/common/Problem";

export function restore(item_id: string) {
  return api.POST("/api/v1/trash/{item_id}/restore", { params: { path: { item_id } } });
}

/** Deleting needs no question first, since it can be undone here or from the trash. */
export function announceDeleted(what: string, ids: string[]) {
  const undo = () => {
    notifications.hide(id);
    inTurns(ids, restore)
      .catch(announceFailure)
      .finally(() => queries.invalidateQueries());
  };
  const id = notifications.show({
    autoClose: 8000,
    message: (
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" className="wraps">
          Moved {what} to the trash.
        </Text>
        <Button size="compact-sm" variant="light" flex="none" onClick={undo}>
          Undo
        </Button>
      </Group>
    ),
  });
}
