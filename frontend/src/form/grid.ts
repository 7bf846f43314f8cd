/** An editable preview table, as the user has left it. */
export interface Grid {
  columns: string[];
  rows: string[][];
}

export function gridAsTsv({ columns, rows }: Grid): string {
  const field = (text: string) => (/["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return [columns, ...rows].map((row) => `${row.map(field).join("\t")}\n`).join("");
}

/** Reads what `gridAsTsv` wrote. */
export function gridFromTsv(text: string): Grid {
  const lines: string[][] = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^\t\n]*))([\t\n])/g)) {
    lines.at(-1)?.push(bare ?? quoted?.replaceAll('""', '"') ?? "");
    if (end === "\n") lines.push([]);
  }
  const [columns = [], ...rows] = lines.slice(0, -1);
  return { columns, rows };
}

/** A row is known by its first cell, which cannot be edited, and a column by its name. */
export function withEdits({ columns, rows }: Grid, edited: Grid): Grid {
  const byKey = new Map<string | undefined, string[][]>();
  for (const row of edited.rows) byKey.set(row[0], [...(byKey.get(row[0]) ?? []), row]);
  const places = columns.map((name) => edited.columns.indexOf(name));
  const merged = rows.map((cells) => {
    // Two files may have one name.
    const own = byKey.get(cells[0])?.shift();
    return cells.map((cell, at) => own?.[places[at] ?? -1] ?? cell);
  });
  return { columns, rows: merged };
}

/** The grid, and then the rows that only `earlier` has. */
export function withRowsOf(grid: Grid, earlier: Grid): Grid {
  const keys = new Set(grid.rows.map(([key]) => key));
  const gone = `${grid.columns}` === `${earlier.columns}` ? earlier.rows.filter(([key]) => !keys.has(key)) : [];
  return { columns: grid.columns, rows: [...grid.rows, ...gone] };
}

/** Put `text` into a cell. Text copied from several spreadsheet cells fills as many, down and to the right. */
export function withPasted(grid: Grid, row: number, column: number, text: string): Grid {
  const block = text
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line) => line.split("\t"));
  const rows = grid.rows.map((cells, y) => cells.map((cell, x) => block[y - row]?.[x - column] ?? cell));
  return { columns: grid.columns, rows };
}
