import { Skeleton, Stack } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Failure } from "./Problem";

export function Loading() {
  return (
    <Stack role="status" aria-label="Loading" aria-busy gap="sm" py="sm">
      <Skeleton height={22} width="35%" />
      <Skeleton height={14} />
      <Skeleton height={14} width="80%" />
    </Stack>
  );
}

/** A query's data, or its loading or error state. Data that can no longer be refreshed stays, under the reason. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  return (
    <>
      {query.error && (
        <div style={{ marginBottom: "var(--mantine-spacing-md)" }}>
          <Failure error={query.error} retry={query.refetch} />
        </div>
      )}
      {query.data === undefined ? !query.error && <Loading /> : children(query.data)}
    </>
  );
}
