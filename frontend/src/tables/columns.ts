/**
 * A table's columns as the page shows them, each with its place in a stored row.
 * An identifier that is unfit to read (`event`) changes places with the name that the figures use (`event_name`).
 */
export function namesFirst<Column extends { name: string }>(columns: Column[]): { column: Column; at: number }[] {
  const stored = columns.map((column, at) => ({ column, at }));
  const paired = (one: string, other: string) => one === `${other}_name` || other === `${one}_name`;
  return stored.map((own) => stored.find(({ column }) => paired(column.name, own.column.name)) ?? own);
}
