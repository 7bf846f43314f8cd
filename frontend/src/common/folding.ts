import type { Notice } from "@/api/types";
import { counted } from "./format";

/**
 * Warnings come first, and one of each kind always shows, since it could change a conclusion. Their repeats, and the
 * notes past the first `most` lines, fold away under `label`.
 */
export function foldNotices(notices: Notice[], most: number): { all: Notice[]; shown: Notice[]; label: string } {
  const warnings = notices.filter(({ level }) => level === "warning");
  const notes = notices.filter(({ level }) => level !== "warning");
  const all = [...warnings, ...notes];
  const kinds = warnings.filter((warning) => warnings.find(({ code }) => code === warning.code) === warning);
  const firstNotes = notes.slice(0, Math.max(most - kinds.length, 0));
  const [repeats, moreNotes] = [warnings.length - kinds.length, notes.length - firstNotes.length];
  const folded = [repeats && counted(repeats, "similar warning"), moreNotes && counted(moreNotes, "more note")];
  // The link would take as much room as the one line that it hid.
  const shown = repeats + moreNotes > 1 ? [...kinds, ...firstNotes] : all;
  return { all, shown, label: folded.filter(Boolean).join(" and ") };
}
