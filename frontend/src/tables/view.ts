import type { TableView } from "@/api/results";
import type { Parameter, TableEntry } from "@/api/types";
import type { Selection } from "@/result/selection";

export type Arrangement = Omit<TableView, "offset" | "limit">;

/** A table's search, order and filters, which are in the address, and the ways to change them. */
export function arrangementOf(table: TableEntry, declared: Parameter[], { address, controls, set }: Selection) {
  const key = (what: string) => `_${table.name}.${what}`;
  // A filter on the population, say, and the figures' choice of it are one and the same.
  const isShared = (column: string) => declared.some(({ name, pick }) => name === column && pick?.narrows);
  const filters = table.columns.flatMap(({ name }) => {
    const shared = address._whole === table.name ? undefined : controls[name];
    const filter = isShared(name) ? shared : address[key(`is.${name}`)];
    return filter === undefined ? [] : [[name, filter]];
  });
  const known = (name?: string) => table.columns.find((column) => column.name === name)?.name;
  const [up, down] = [known(address[key("up")]), known(address[key("down")])];
  const view: Arrangement = {
    search: address[key("search")] ?? "",
    sort: up ?? down,
    descending: up === undefined && down !== undefined,
    filters: Object.fromEntries(filters),
  };
  return {
    view,
    setSearch: (phrase: string) => set({ [key("search")]: phrase || undefined }),
    setFilter: (column: string, filter: string | undefined) => {
      if (isShared(column)) set({ _whole: undefined });
      set({ [isShared(column) ? column : key(`is.${column}`)]: filter });
    },
    /** Up, then down, then as stored. */
    sortBy: (column: string) =>
      set({
        [key("up")]: view.sort === column ? undefined : column,
        [key("down")]: up === column ? column : undefined,
      }),
  };
}
