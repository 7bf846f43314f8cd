import { expect, test } from "vitest";
import { asMarkup, isNumber, plain, wrapped } from "./words";

const letters = (markup) => plain(markup).length;

test.each([
  ["Neural progenitor cell", 18, "Neural progenitor<br>cell"],
  ["A*01:01~B*08:01", 9, "A*01:01~<br>B*08:01"],
  ["B 08:01 + 40:02", 13, "B 08:01 +<br>40:02"],
  ["chr2:136769744", 10, "chr2:<br>136769744"],
  ["a&lt;b&gt;cd", 2, "a&lt;<br>b&gt;<br>cd"],
  ['<span style="x: y">ab</span> cd', 3, '<span style="x: y">ab</span><br>cd'],
  ["one<br>two", 9, "one<br>two"],
  ["abc", 0, "a<br>b<br>c"],
])("%j in %j letters is %j", (markup, room, lines) => {
  expect(wrapped(markup, room, letters)).toBe(lines);
});

test("a word is kept whole on request", () => {
  expect(wrapped("Progenitor cell", 4, letters, false)).toBe("Progenitor<br>cell");
});

test("typed text stays text", () => {
  const typed = "<b>R&D</b> &lt; <br>";
  expect([plain(asMarkup(typed)), asMarkup(typed).includes("<")]).toEqual([typed, false]);
});

test("a scale's numbers are told from names", () => {
  expect(["−1,000", "0.5", "20%", "10k", "10<sup>−3</sup>"].every(isNumber)).toBe(true);
  expect(["X", "02:01", "cell1"].some(isNumber)).toBe(false);
});
