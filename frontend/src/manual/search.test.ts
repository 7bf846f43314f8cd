import { expect, test } from "vitest";
import { phrasePattern } from "./search";

test.each([
  ["null allele", "a Null\nallele", true],
  ["A*01:01 (", "A*01:01 (or", true],
  ["--min-reads", "use --min-reads", true],
  ["a.c", "abc", false],
])("%j in %j is %j", (phrase, text, found) => {
  expect(phrasePattern(phrase).test(text)).toBe(found);
});
