import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useEffect, useRef } from "react";
import { rowQuery } from "@/api/results";
import type { Parameter, TablePage } from "@/api/types";
import { announceFailure } from "@/common/Problem";
import { type Controls, controlsOfRow } from "./controls";

/** What the user has chosen on a result's page. All of it is in the address, so a link shows the same view. */
export interface Selection {
  controls: Controls;
  /** The chosen row of one table. Its cells arrive a moment later if a link named it. */
  row?: { table: string; number: number; cells?: TablePage };
  set: (changes: Controls) => void;
  /** `cells` spares a request where the row is already on the page. */
  chooseRow: (table: string, number: number, cells?: TablePage) => void;
  clear: () => void;
}

export function useSelection(runId: string, declared: Parameter[]): Selection {
  // No control's name starts with an underscore.
  const { _table: table, _row: number, ...controls }: Controls = useSearch({ strict: false });
  const navigate = useNavigate();
  const queries = useQueryClient();
  const latest = useRef(0);
  const chosen = table !== undefined && /^\d+$/.test(number ?? "");
  const { data: cells } = useQuery({ ...rowQuery(runId, table ?? "", Number(number)), enabled: chosen });
  const go = (search: (before: Controls) => Controls) => {
    latest.current++;
    navigate({ to: ".", search, replace: true, resetScroll: false });
  };
  // A row that is still on its way must not undo a later choice, or land in another page's address.
  useEffect(() => () => void latest.current++, []);

  const chooseRow = async (from: string, at: number, known?: TablePage) => {
    const click = ++latest.current;
    const query = rowQuery(runId, from, at);
    if (known) queries.setQueryData(query.queryKey, known);
    const { columns, rows } = await queries.fetchQuery(query);
    if (click !== latest.current) return;
    go((before) => ({ ...before, ...controlsOfRow(declared, columns, rows[0] ?? []), _table: from, _row: String(at) }));
  };

  const set = (changes: Controls) => {
    // A row is no longer the chosen one once a control that it set says something else.
    const stale = cells?.columns.some((column) => column in changes);
    go((before) => ({ ...before, ...(stale && { _table: undefined, _row: undefined }), ...changes }));
  };

  return {
    controls,
    row: chosen ? { table, number: Number(number), cells } : undefined,
    set,
    chooseRow: (...row) => void chooseRow(...row).catch(announceFailure),
    clear: () => go(() => ({})),
  };
}

export function cellOf(row: Selection["row"], column: string): unknown {
  return row?.cells?.rows[0]?.[row.cells.columns.indexOf(column)];
}

/** Bring a part of the page into view, and move the keyboard there too. */
export function goTo(id: string) {
  const part = document.getElementById(id);
  part?.setAttribute("tabindex", "-1");
  part?.focus({ preventScroll: true });
  part?.scrollIntoView();
}
