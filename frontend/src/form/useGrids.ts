import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { API, request } from "@/api/client";
import type { Preview } from "@/api/types";
import { upload } from "@/files/upload";
import type { Inputs } from "./draft";
import { type Grid, gridAsTsv, gridFromTsv, withEdits, withRowsOf } from "./grid";
import { useKept } from "./useKept";

interface Edit {
  slot: string;
  /** It keeps the rows of files that have been removed, which may come back. */
  grid: Grid;
  /** Set once the grid is its input's file. It stays in view until a newer preview shows how that was read. */
  savedOver?: Preview;
}

export type GridEdits = ReturnType<typeof useGrids>;

interface Form {
  project: string;
  inputs: Inputs;
  /** Names the data that the grids describe. */
  subject: string;
  preview: Preview | undefined;
  onInputs: (changes: Inputs) => void;
}

const fileName = (slot: string) => `${slot}-edited.tsv`;

/** An edited grid becomes a file of its input, so the run's record holds it like any other. */
export function useGrids({ project, inputs, subject, preview, onInputs }: Form) {
  const [all, setAll] = useKept<Edit[]>("grids", []);
  const edits = all.filter((edit) => (edit.savedOver ?? preview) === preview);
  const without = (slot: string) => (held: Edit[]) => held.filter((edit) => edit.slot !== slot);
  const proposed = (slot: string) => preview?.tables.find(({ name }) => name === slot);
  const gridOf = (slot: string) => {
    const [edited, table] = [edits.find((edit) => edit.slot === slot)?.grid, proposed(slot)];
    return edited && table ? withEdits(table, edited) : edited;
  };
  const differs = (slot: string) => `${gridOf(slot)?.rows}` !== `${proposed(slot)?.rows}`;
  const unsaved = edits.filter(({ slot, savedOver }) => !savedOver && differs(slot));

  const save = async (): Promise<Inputs> => {
    const uploads = unsaved.map(async ({ slot, grid }) => {
      return [slot, [await upload(new File([gridAsTsv(gridOf(slot) ?? grid)], fileName(slot)), project)]];
    });
    const saved: Inputs = Object.fromEntries(await Promise.all(uploads));
    setAll((held) => held.map((edit) => (unsaved.includes(edit) ? { ...edit, savedOver: preview } : edit)));
    onInputs(saved);
    return saved;
  };
  const applying = useMutation({ mutationFn: save });

  // A saved grid lists the files as they were. When they change, it goes back to being edits of what is proposed.
  const [savedFor, setSavedFor] = useKept("subject", subject);
  const reopening = useMutation({
    mutationFn: async () => {
      for (const [slot, [file]] of Object.entries(inputs)) {
        if (file?.name !== fileName(slot)) continue;
        const grid = gridFromTsv(await (await request(`${API}/files/${file.id}/content`)).text());
        const isNewer = (edit: Edit) => edit.slot === slot && !edit.savedOver;
        setAll((held) => (held.some(isNewer) ? held : [...without(slot)(held), { slot, grid }]));
        onInputs({ [slot]: [] });
      }
    },
  });
  const onSubject = useEffectEvent((now: string) => {
    if (now === savedFor) return;
    setSavedFor(() => now);
    if (Object.entries(inputs).some(([slot, [file]]) => file?.name === fileName(slot))) reopening.mutate();
  });
  useEffect(() => onSubject(subject), [subject]);

  return {
    unsaved: unsaved.map(({ slot }) => slot),
    gridOf,
    edit: (slot: string, grid: Grid) => {
      const earlier = edits.find((edit) => edit.slot === slot)?.grid;
      setAll((held) => [...without(slot)(held), { slot, grid: earlier ? withRowsOf(grid, earlier) : grid }]);
    },
    /** By default, those of every input. */
    discard: (slot?: string) => setAll(slot ? without(slot) : () => []),
    save,
    apply: () => applying.mutate(),
    applying: applying.isPending,
    reopening: reopening.isPending,
  };
}
