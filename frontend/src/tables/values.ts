import { useQuery } from "@tanstack/react-query";
import { labelledValuesQuery, type ValueSource } from "@/api/results";

const NOWHERE: ValueSource = { runId: "", table: "", column: "" };

/** A value in words, where its source has them; until they arrive, the value itself. */
export function useLabel(value: string, source = NOWHERE): string {
  const { data } = useQuery({ ...labelledValuesQuery(source, value, 1), enabled: Boolean(source.about && value) });
  return data?.find((found) => found.value === value)?.label ?? value;
}

export function useHasOneValue(source = NOWHERE): boolean {
  const firstTwo = labelledValuesQuery({ ...source, about: undefined }, "", 2);
  return useQuery({ ...firstTwo, enabled: source !== NOWHERE }).data?.length === 1;
}
