import { Button, Group, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { api } from "@/api/client";
import { queries } from "@/api/queries";
import { announceFailure } from "@/common/Problem";

const MOST_IDS = 100_000;

async function send(path: "/api/v1/trash/restore" | "/api/v1/trash/erase", ids: string[]) {
  for (let start = 0; start < ids.length; start += MOST_IDS) {
    await api.POST(path, { body: { ids: ids.slice(start, start + MOST_IDS) } });
  }
}

export const restore = (ids: string[]) => send("/api/v1/trash/restore", ids);
export const erase = (ids: string[]) => send("/api/v1/trash/erase", ids);

/** Deleting needs no question first, since it can be undone here or from the trash. */
export function announceDeleted(what: string, ids: string[]) {
  const undo = () => {
    notifications.hide(id);
    restore(ids)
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
