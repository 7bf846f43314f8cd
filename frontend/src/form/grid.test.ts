import { expect, test } from "vitest";
import { gridAsTsv, gridFromTsv, withEdits, withRowsOf } from "./grid";

const grid = (...rows) => ({ columns: rows[0].split(" "), rows: rows.slice(1).map((row) => row.split(" ")) });

test("a grid is read back as it was written", () => {
  const odd = {
    columns: ["file", "group"],
    rows: [
      ['a "b"', "two\nlines"],
      ["tab\there", ""],
      ["", '"'],
    ],
  };
  expect(gridFromTsv(gridAsTsv(odd))).toEqual(odd);
});

test("edits follow their rows and columns when files come and go", () => {
  const edited = grid("file group", "a warm", "b hot");
  const proposed = grid("file strand group", "b + cold", "c - cold");
  const shown = withEdits(proposed, edited);
  expect(shown).toEqual(grid("file strand group", "b + hot", "c - cold"));
  expect(withEdits(grid("file group", "a cold"), withRowsOf(grid("file group", "b icy"), edited)).rows).toEqual([
    ["a", "warm"],
  ]);
});
