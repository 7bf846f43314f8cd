import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  queryOptions,
  useQuery,
} from "@tanstack/react-query";
import { announceFailure } from "@/common/Problem";
import { answer, api } from "./client";
import { faultOf } from "./fault";
import type { operations } from "./schema";
import type { Me, Run, RunStatus } from "./types";

/** For a mutation whose page shows its error in place. */
export const SHOWN_IN_PLACE = { meta: { shownInPlace: true } };

/** For what cannot change while the page is open. Nothing makes such a query fetch again. */
export const FIXED = { staleTime: "static" } as const;

function noticeSignOut(error: unknown) {
  if (faultOf(error).code === "not-signed-in") queries.setQueryData(meQuery.queryKey, null);
}

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this machine, so being offline says nothing about it.
    queries: { networkMode: "always", retry: (tries, error) => tries < 2 && (faultOf(error).status ?? 503) > 500 },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({
    // After a failure too: an action on many things may have done some of them.
    onSettled: () => void queries.invalidateQueries(),
    onError: (error, _variables, _before, mutation) => {
      noticeSignOut(error);
      if (!mutation.meta?.shownInPlace) announceFailure(error);
    },
  }),
});

/** Null when nobody is signed in. */
export const meQuery = queryOptions({
  queryKey: ["me"],
  queryFn: (): Promise<Me | null> =>
    answer(api.GET("/api/v1/account")).catch((error) => (faultOf(error).status === 401 ? null : Promise.reject(error))),
  staleTime: 10_000,
});

export const projectsQuery = queryOptions({
  queryKey: ["projects"],
  queryFn: () => answer(api.GET("/api/v1/projects")),
  // An owner may take a project away at any time.
  refetchInterval: 10_000,
  staleTime: 10_000,
});

export function useCatalog() {
  return useQuery({ ...FIXED, queryKey: ["catalog"], queryFn: () => answer(api.GET("/api/v1/analyses")) });
}

/** Gives an analysis's title, or its name if this release no longer has it. */
export function useTitleOf(): (analysis: string) => string {
  const catalog = useCatalog().data;
  return (analysis) => catalog?.find(({ name }) => name === analysis)?.title ?? analysis;
}

export function isUnfinished({ state }: RunStatus): boolean {
  return state === "waiting" || state === "queued" || state === "running";
}

export function runQuery(run_id: string) {
  return queryOptions({
    queryKey: ["run", run_id],
    queryFn: async ({ signal, queryKey }): Promise<Run> => {
      const get = (inputs: boolean) =>
        answer(api.GET("/api/v1/runs/{run_id}", { params: { path: { run_id }, query: { inputs } }, signal }));
      // A run may have thousands of inputs, so they are not fetched again while it is being watched.
      const earlier = queries.getQueryData<Run>(queryKey);
      const status = earlier && isUnfinished(earlier) && (await get(false));
      return status && isUnfinished(status) ? { ...status, inputs: earlier.inputs } : get(true);
    },
    refetchInterval: ({ state }) => state.data && isUnfinished(state.data) && (state.error ? 5000 : 600),
  });
}

export function runsQuery(query: operations["list_runs"]["parameters"]["query"]) {
  return queryOptions({
    queryKey: ["runs", query],
    queryFn: ({ signal }) => answer(api.GET("/api/v1/runs", { params: { query }, signal })),
    refetchInterval: ({ state }) => (state.data?.items.some(isUnfinished) ? 1000 : 15_000),
    placeholderData: keepPreviousData,
  });
}

export function filesQuery(query: operations["list_files"]["parameters"]["query"]) {
  return queryOptions({
    queryKey: ["files", query],
    queryFn: ({ signal }) => answer(api.GET("/api/v1/files", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
}
