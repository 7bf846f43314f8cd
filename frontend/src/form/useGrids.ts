import { useMutation } from "@tanstack/react-query";
import type { Preview } from "@/api/types";
import { upload } from "@/files/upload";
import type { Inputs } from "./draft";
import { type Grid, gridAsTsv } from "./grid";
import { useKept } from "./useKept";

interface Edit {
  slot: string;
  grid: Grid;
  /** The data that the grid describes. Edits do not carry over to other data. */
  subject: string;
  /** Set once the grid is its input's file. It stays in view until a newer preview shows how that was read. */
  savedOver?: Preview;
}

export type GridEdits = ReturnType<typeof useGrids>;

/** An edited grid becomes a file of its input, so the run's record holds it like any other. */
export function useGrids(
  project: string,
  subject: string,
  preview: Preview | undefined,
  onSaved: (saved: Inputs) => void,
) {
  const [all, setAll] = useKept<Edit[]>("grids", []);
  const edits = all.filter((edit) => edit.subject === subject && (edit.savedOver ?? preview) === preview);
  const unsaved = edits.filter(({ savedOver }) => !savedOver);
  const without = (slot: string) => (held: Edit[]) => held.filter((edit) => edit.slot !== slot);

  const save = async (): Promise<Inputs> => {
    const uploads = unsaved.map(async ({ slot, grid }) => {
      return [slot, [await upload(new File([gridAsTsv(grid)], `${slot}-edited.tsv`), project)]];
    });
    const saved: Inputs = Object.fromEntries(await Promise.all(uploads));
    setAll((held) => held.map((edit) => (unsaved.includes(edit) ? { ...edit, savedOver: preview } : edit)));
    onSaved(saved);
    return saved;
  };
  const applying = useMutation({ mutationFn: save });

  return {
    unsaved: unsaved.map(({ slot }) => slot),
    gridOf: (slot: string) => edits.find((edit) => edit.slot === slot)?.grid,
    edit: (slot: string, grid: Grid) => setAll((held) => [...without(slot)(held), { slot, grid, subject }]),
    discard: (slot: string) => setAll(without(slot)),
    save,
    apply: () => applying.mutate(),
    applying: applying.isPending,
  };
}
