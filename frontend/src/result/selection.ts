import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useRouter, useSearch } from "@tanstack/react-router";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { resolveChoice, rowQuery } from "@/api/results";
import type { Parameter, Schemas, TablePage } from "@/api/types";
import { announceFailure } from "@/common/Problem";
import type { Controls } from "./controls";

/** What the user has chosen on a result's page. All of it is in the address, so a link shows the same view. */
export interface Selection {
  controls: Controls;
  /** Of those, the things that are chosen, such as an event, as against settings. */
  picked: Controls;
  /** The chosen row of one table, whose cells arrive a moment later. `clicks` tells a second click from none. */
  row?: { table: string; number: number; cells?: TablePage; clicks: number };
  /** The page's other state, under keys that start with an underscore, as no control's name does. */
  address: Controls;
  /** The address that the page was opened with has been checked against this result. */
  ready: boolean;
  busy: boolean;
  set: (changes: Controls) => void;
  /** `cells` are given by a table in which the row was clicked. */
  chooseRow: (table: string, number: number, cells?: TablePage) => void;
  clear: () => void;
}

const NO_ROW = { _table: undefined, _row: undefined };

function controlsIn(address: Controls): Record<string, string> {
  const entries = Object.entries(address).filter(([name, value]) => name[0] !== "_" && value !== undefined);
  return Object.fromEntries(entries) as Record<string, string>;
}

function rowIn({ _table: table, _row: number = "" }: Controls) {
  return table !== undefined && /^\d+$/.test(number) ? { table, number: Number(number) } : undefined;
}

export function useSelection(runId: string, declared: Parameter[]): Selection {
  const address: Controls = useSearch({ strict: false });
  const [router, queries] = [useRouter(), useQueryClient()];
  const [controls, row] = [controlsIn(address), rowIn(address)];
  const { data: cells } = useQuery({ ...rowQuery(runId, row?.table ?? "", row?.number ?? 0), enabled: Boolean(row) });
  const [ready, setReady] = useState(!row && !Object.keys(controls).length);
  const [{ waiting, clicks }, setCounts] = useState({ waiting: 0, clicks: 0 });
  const queue = useRef(Promise.resolve());
  const picks = declared.filter(({ pick }) => pick);
  const isPick = (name: string) => picks.some((control) => control.name === name);

  // An answer that arrives late must not land in another page's address.
  const isOpen = () => router.latestLocation.pathname.endsWith(`/${runId}`);
  const go = async (changes: Controls) => {
    const search = (before: Controls) => ({ ...before, ...changes });
    if (isOpen()) await router.navigate({ to: ".", search, replace: true, resetScroll: false });
  };

  /** Only the server knows which choices go together. Each waits for the one before, and starts from its outcome. */
  const resolve = (choice: Pick<Schemas["Choice"], "changes" | "new_row">, clickedTable?: string) => {
    const ask = async () => {
      const before = router.latestLocation.search as Controls;
      const after = await resolveChoice(runId, { controls: controlsIn(before), row: rowIn(before), ...choice });
      const moved = Object.keys({ ...controlsIn(before), ...after.controls }).filter(
        (name) => before[name] !== after.controls[name],
      );
      const narrowed = picks.some(({ name, pick }) => pick?.narrows && moved.includes(name));
      const [table, number] = [after.row?.table, after.row?.number.toString()];
      const isNew = table && (choice.new_row || table !== before._table || number !== before._row);
      await go({
        ...Object.fromEntries(moved.map((name) => [name, after.controls[name]])),
        _table: table,
        _row: number,
        // A table does not drop rows under the hand that is clicking in it.
        ...(narrowed && { _whole: clickedTable }),
        ...(isNew && { _tab: undefined }),
      });
    };
    const count = (change: number, click = 0) =>
      setCounts((held) => ({ waiting: held.waiting + change, clicks: held.clicks + click }));
    count(1);
    queue.current = queue.current
      .then(ask)
      .catch(announceFailure)
      .then(() => count(-1, Number(Boolean(choice.new_row))));
    return queue.current;
  };

  const check = useEffectEvent(() => ready || resolve({ changes: {} }).then(() => setReady(true)));
  useEffect(() => void check(), []);

  const set = (changes: Controls) => {
    if (Object.keys(changes).some(isPick)) {
      resolve({ changes: Object.fromEntries(Object.entries(changes).map(([name, value]) => [name, value ?? null])) });
    } else {
      // A row is no longer the chosen one once a control that it set says something else.
      go({ ...(cells?.columns.some((column) => column in changes) && NO_ROW), ...changes });
    }
  };

  return {
    controls,
    picked: Object.fromEntries(Object.entries(controls).filter(([name]) => isPick(name))),
    row: row && { ...row, cells, clicks },
    address,
    ready,
    busy: waiting > 0,
    set,
    chooseRow: (table, number, known) => {
      if (known) queries.setQueryData(rowQuery(runId, table, number).queryKey, known);
      resolve({ changes: {}, new_row: { table, number } }, known && table);
    },
    clear: () => {
      const unset = Object.fromEntries(picks.map(({ name }) => [name, undefined]));
      queue.current = queue.current.then(() => go({ ...unset, ...NO_ROW, _whole: undefined }));
    },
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
