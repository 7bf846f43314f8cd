import { expect, test } from "vitest";
import { namesFirst } from "./columns";

test.each([
  ["event q event_name", "event_name:2 q:1 event:0"],
  ["cell sv_call_name", "cell:0 sv_call_name:1"],
])("%j is shown as %j", (stored, shown) => {
  const columns = namesFirst(stored.split(" ").map((name) => ({ name })));
  expect(columns.map(({ column, at }) => `${column.name}:${at}`).join(" ")).toBe(shown);
});
