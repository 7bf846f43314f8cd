import { expect, test } from "vitest";
import { parseFigure } from "./figure";
import { rings, withClickableLines } from "./links";
import { rectanglesByColour } from "./rectangles";

const packed = (array) => Buffer.from(array.buffer).toString("base64");

test("base64 arrays become numbers, row by row", () => {
  const x = { dtype: "f8", bdata: packed(Float64Array.of(0.5, Number.NaN)) };
  const z = { dtype: "i2", bdata: packed(Int16Array.of(1, 2, 3, 4, 5, -6)), shape: "2, 3" };
  const [trace] = parseFigure(JSON.stringify({ data: [{ x, z }], layout: {} })).data;
  expect([...trace.x]).toEqual([0.5, Number.NaN]);
  expect(trace.z.map((row) => [...row])).toEqual([
    [1, 2, 3],
    [4, 5, -6],
  ]);
});

test("only the chosen marker gets a ring, on its own axes", () => {
  const linked = { x: [1, 2], y: [3, 4], customdata: Int32Array.of(7, 9), meta: { table: "events" } };
  const data = [
    { ...linked, type: "scattergl", mode: "markers", yaxis: "y2" },
    { ...linked, type: "bar" },
    { ...linked, type: "scatter", mode: "markers", meta: { table: "cells" } },
  ];
  const chosen = ({ table }) => (table === "events" ? "9" : "1");
  expect(rings({ data, layout: {} }, chosen)).toMatchObject([{ xanchor: 2, yanchor: 4, xref: "x", yref: "y2" }]);
});

test("a heat map's chosen cell gets a ring, unless its value fills a column", () => {
  const map = (customdata) => ({ data: [{ type: "heatmap", customdata, meta: { table: "pairs" } }], layout: {} });
  expect(rings(map([Int32Array.of(4, 5), Int32Array.of(6, 7)]), () => "6")).toMatchObject([{ xanchor: 0, yanchor: 1 }]);
  expect(rings(map([Int32Array.of(6, 5), Int32Array.of(6, 7)]), () => "6")).toEqual([]);
});

test("a line takes clicks between two points of one row, and nowhere else", () => {
  const line = { type: "scatter", mode: "lines", meta: { table: "voyages" }, customdata: [3, 3, -1, 8, 9] };
  const data = [{ ...line, x: [0, 1, Number.NaN, 0, 1], y: [0, 1, Number.NaN, 1, 0] }];
  const [, unseen] = withClickableLines({ data, layout: {} }).data;
  expect(new Set(unseen.customdata)).toEqual(new Set([3]));
  expect(unseen.y).toEqual(unseen.x);
  expect(unseen.x.some((x) => Math.abs(x - 0.5) < 0.01)).toBe(true);
});

test("rectangles cover every coloured pixel once, and no other", () => {
  const [width, height] = [12, 9];
  const colours = Uint32Array.from({ length: width * height }, (_, at) => {
    const [x, y] = [at % width, Math.floor(at / width)];
    return (Math.floor(x / 3) * Math.floor(y / 2 + 1) + (at === 50)) % 4;
  });
  const painted = new Uint32Array(colours.length);
  for (const [colour, path] of rectanglesByColour({ width, height, colours }, 100)) {
    for (const match of path.matchAll(/M(\d+) (\d+)H(\d+)V(\d+)/g)) {
      const [left, top, right, bottom] = match.slice(1).map(Number);
      for (let y = top; y < bottom; y++) for (let x = left; x < right; x++) painted[y * width + x] += colour;
    }
  }
  expect(painted).toEqual(colours);
  expect(rectanglesByColour({ width, height, colours }, 3)).toBeNull();
});
