/** Do something to each of many things, a few at a time. */
export async function inTurns<Item>(items: Item[], act: (item: Item) => Promise<unknown>) {
  for (let start = 0; start < items.length; start += 6) await Promise.all(items.slice(start, start + 6).map(act));
}
