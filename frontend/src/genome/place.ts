import type { GenomeView } from "@/api/types";
import { cellOf, type Selection } from "@/result/selection";

const FLANK = 150;

/** Where the chosen row lies, if its table has places, and the stretch around it that is worth showing. */
export function placeOf(view: GenomeView | null | undefined, row: Selection["row"]) {
  const [sequence, position] = [view?.sequence_column, view?.position_column].map((name) => name && cellOf(row, name));
  if (sequence == null || typeof position !== "number") return undefined;
  const end = Number((view?.end_column && cellOf(row, view.end_column)) || position);
  const flank = Math.max(FLANK, Math.round((end - position) / 2));
  return {
    text: `${sequence}:${position}${end === position ? "" : `-${end}`}`,
    around: `${sequence}:${Math.max(position - flank, 1)}-${end + flank}`,
  };
}
