import { expect, test } from "vitest";
import { accepts, ruleOf, sliderScale, valuesFor } from "./controls";

const control = (name, type, more) => ({ name, type, choices: [], minimum: null, maximum: null, ...more });
const DECLARED = [
  control("event", "string"),
  control("top", "integer", { minimum: 1, maximum: 50 }),
  control("measure", "string", { choices: ["r2", "d_prime"] }),
  control("log", "boolean"),
];

test("a figure gets only the values that it declares and can take", () => {
  const usable = { event: "007", top: "50", measure: "r2", log: "false" };
  expect(valuesFor(DECLARED, { ...usable, cell: "c1" })).toEqual(usable);
  expect(valuesFor(DECLARED, { top: "51", measure: "wn", log: "maybe" })).toEqual({});
  expect(valuesFor(DECLARED, { top: "2.5" })).toEqual({});
});

test("a slider's steps are round, and cover the range", () => {
  expect(sliderScale(control("q", "number"), [-3.24, 40.95])).toEqual({ min: -3.3, max: 41, step: 0.1 });
  expect(sliderScale(DECLARED[1])).toEqual({ min: 1, max: 50, step: 1 });
  expect(sliderScale(control("q", "number", { minimum: 0 }))).toBeUndefined();
});

test("a slider stops short of what its control does not take", () => {
  const level = control("q", "number", { minimum: 0, maximum: 1, exclusive_minimum: true, exclusive_maximum: true });
  expect(sliderScale(level)).toEqual({ min: 0.01, max: 0.99, step: 0.01 });
  expect(["0", "1e-9", "1"].map((value) => accepts(level, value))).toEqual([false, true, false]);
  expect(ruleOf(level)).toBe("A number, above 0, below 1");
  expect(sliderScale(control("q", "number", { minimum: 0.005, maximum: 1.005 }))).toMatchObject({ min: 0.01, max: 1 });
});
