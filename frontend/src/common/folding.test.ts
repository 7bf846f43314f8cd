import { expect, test } from "vitest";
import { foldNotices } from "./folding";

const warning = (code) => ({ code, level: "warning" });
const note = (code) => ({ code, level: "info" });

test("every kind of warning shows, and the link counts what it hides", () => {
  const { shown, label } = foldNotices([note("n"), ...[..."aabac"].map(warning)], 2);
  expect(shown.map(({ code }) => code)).toEqual(["a", "b", "c"]);
  expect(label).toBe("2 similar warnings and 1 more note");
});

test("a single line is not folded", () => {
  expect(foldNotices([..."abc"].map(note), 2).shown).toHaveLength(3);
  expect(foldNotices([..."abcd"].map(note), 2)).toMatchObject({ shown: { length: 2 }, label: "2 more notes" });
});
