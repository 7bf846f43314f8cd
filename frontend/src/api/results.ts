import { queryOptions } from "@tanstack/react-query";
import { parseFigure } from "@/figures/figure";
import { API, answer, api, request } from "./client";
import { FIXED } from "./queries";
import type { Schemas } from "./types";

/** The address of something below a run, such as `exports/phased.vcf`. */
export function runAddress(runId: string, path: string, query: Record<string, string> = {}): string {
  const parts = [runId, ...path.split("/")].map(encodeURIComponent);
  return [`${API}/runs/${parts.join("/")}`, String(new URLSearchParams(query))].filter(Boolean).join("?");
}

export function resultQuery(run_id: string) {
  return queryOptions({
    ...FIXED,
    queryKey: ["result", run_id],
    queryFn: () => answer(api.GET("/api/v1/runs/{run_id}/result", { params: { path: { run_id } } })),
  });
}

export function resolveChoice(run_id: string, body: Schemas["Choice"]) {
  return answer(api.POST("/api/v1/runs/{run_id}/selection", { params: { path: { run_id } }, body }));
}

export function figureQuery(runId: string, name: string, controls: Record<string, string>) {
  const address = runAddress(runId, `figures/${name}`, controls);
  return queryOptions({
    ...FIXED,
    queryKey: ["figure", address],
    queryFn: async ({ signal }) => parseFigure(await (await request(address, { signal })).text()),
    // A figure may be megabytes: neither compare it with the last one nor keep it for long.
    structuralSharing: false,
    gcTime: 60_000,
  });
}

export interface TableView {
  offset: number;
  limit: number;
  sort?: string;
  descending?: boolean;
  search?: string;
  filters: Record<string, string>;
}

export function tableQuery(run_id: string, table: string, { filters, ...view }: TableView) {
  const query = { ...view, filter: Object.entries(filters).map(([column, value]) => `${column}:${value}`) };
  const params = { path: { run_id, table }, query };
  return queryOptions({
    ...FIXED,
    queryKey: ["table", params],
    queryFn: ({ signal }) => answer(api.GET("/api/v1/runs/{run_id}/tables/{table}", { params, signal })),
  });
}

export function rowQuery(runId: string, table: string, number: number) {
  return tableQuery(runId, table, { offset: number, limit: 1, filters: {} });
}

/** Where a picker's values come from. `about` names the columns, with commas between, that put a value into words. */
export interface ValueSource {
  runId: string;
  table: string;
  column: string;
  about?: string;
}

export function labelledValuesQuery({ runId, table, column, about }: ValueSource, search: string, limit: number) {
  const path = { run_id: runId, table };
  const query = { column, search, limit };
  return queryOptions({
    ...FIXED,
    queryKey: ["values", path, query, about],
    queryFn: async ({ signal }) => {
      if (!about) {
        const values = api.GET("/api/v1/runs/{run_id}/tables/{table}/values", { params: { path, query }, signal });
        return (await answer(values)).map((value) => ({ value, label: value }));
      }
      const params = { path, query: { ...query, about: about.split(",") } };
      const pairs = await answer(api.GET("/api/v1/runs/{run_id}/tables/{table}/labels", { params, signal }));
      return pairs.map(([value = "", label = value]) => ({ value, label }));
    },
  });
}
