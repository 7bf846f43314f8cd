import { expect, test } from "vitest";
import { withSources } from "./draft";

const file = (id, name) => ({ id, name, kind: "file" });
const HELD = [file("1", "a.tsv"), file("2", "b.tsv")];
const ids = (sources) => sources.map(({ id }) => id).join("");

test("a second file of one name joins the first, unless that one was at fault", () => {
  expect(ids(withSources(HELD, [file("3", "a.tsv")], true))).toBe("132");
  expect(ids(withSources(HELD, [file("3", "a.tsv")], true, "a.tsv"))).toBe("32");
  expect(ids(withSources(HELD, [file("3", "c.tsv")], true, "a.tsv"))).toBe("123");
});

test("a run, or the file of a one-file input, replaces what was there", () => {
  expect(ids(withSources(HELD, [{ id: "3", name: "run", kind: "run" }], true))).toBe("3");
  expect(ids(withSources(HELD, [file("3", "c.tsv")], false))).toBe("3");
});
