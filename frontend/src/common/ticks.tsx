import { Checkbox } from "@mantine/core";
import { useMap } from "@mantine/hooks";

/** The ticked items of a list, kept across its pages. */
export function useTicks<Item extends { id: string; name: string }>() {
  const ticked = useMap<string, Item>();
  return {
    items: [...ticked.values()],
    tick: (items: Item[]) => {
      for (const item of items) ticked.set(item.id, item);
    },
    clear: () => ticked.clear(),
    box: (item: Item) => (
      <Checkbox
        size="xs"
        aria-label={`Tick ${item.name}`}
        checked={ticked.has(item.id)}
        onChange={(event) => (event.currentTarget.checked ? ticked.set(item.id, item) : ticked.delete(item.id))}
      />
    ),
  };
}
