import { useState } from "react";

/** A page of a server's list. It goes back to the first page when anything in `filters` changes. */
export function usePaging(size: number, ...filters: unknown[]) {
  const key = JSON.stringify(filters);
  const [at, setAt] = useState({ key, page: 1 });
  const page = at.key === key ? at.page : 1;
  return {
    window: { offset: (page - 1) * size, limit: size },
    pager: { size, page, onPage: (next: number) => setAt({ key, page: next }) },
  };
}

const LARGEST_PAGE = 10_000;

/** All of a server's list, page by page. */
export async function everyItem<Item>(
  page: (window: { offset: number; limit: number }) => Promise<{ items: Item[]; total: number }>,
): Promise<Item[]> {
  let found: Item[] = [];
  for (let offset = 0, total = 1; offset < total; offset += LARGEST_PAGE) {
    const next = await page({ offset, limit: LARGEST_PAGE });
    [found, total] = [found.concat(next.items), next.total];
  }
  return found;
}
