import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { answer, api } from "@/api/client";
import { type Fault, faultOf } from "@/api/fault";
import { FIXED } from "@/api/queries";
import type { Preview, Schemas } from "@/api/types";

type Request = Pick<Schemas["RunRequest"], "inputs" | "parameters">;

interface PreviewState {
  /** The last one that worked, so that choices and grids stay while the user cures an error. */
  preview?: Preview;
  /** What is wrong with the form as it stands now. */
  fault?: Fault;
  /** The last error, kept in view until the next answer so that the form does not jump with each key. */
  shownFault?: Fault;
  busy: boolean;
  retry: () => void;
}

export function previewRun(analysis: string, body: Request, signal?: AbortSignal): Promise<Preview> {
  return answer(api.POST("/api/v1/analyses/{analysis}/preview", { params: { path: { analysis } }, body, signal }));
}

/** `subject` names the data that is previewed. When it changes, what was said of the old data is dropped. */
export function usePreview(analysis: string, request: Request, subject: string): PreviewState {
  const wanted = JSON.stringify(request);
  const [settled] = useDebouncedValue(wanted, 400);
  const query = useQuery({
    ...FIXED,
    queryKey: ["preview", analysis, settled],
    queryFn: ({ signal }) => previewRun(analysis, JSON.parse(settled), signal),
    gcTime: 0,
  });
  const busy = settled !== wanted || query.isFetching;
  const [last, setLast] = useState<{ subject: string; preview?: Preview; error?: unknown }>({ subject });
  const kept = last.subject === subject ? last : { subject };
  const now = busy ? kept : { subject, preview: query.data ?? kept.preview, error: query.error };
  if (now.subject !== last.subject || now.preview !== last.preview || now.error !== last.error) setLast(now);
  const shownFault = now.error ? faultOf(now.error) : undefined;
  return { preview: now.preview, fault: busy ? undefined : shownFault, shownFault, busy, retry: query.refetch };
}
