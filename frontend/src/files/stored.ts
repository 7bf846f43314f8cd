import { answer, api } from "@/api/client";
import type { Source } from "@/api/types";

/**
 * The project's file of this name and content, if it has one. Browsers hash only for pages that came over HTTPS or
 * from this machine; elsewhere the file is sent again, and a run counts it once.
 */
export async function alreadyStored(file: File, name: string, project: string): Promise<Source | undefined> {
  if (!crypto.subtle) return undefined;
  const query = { project, name, size: file.size };
  for (const { id, origin } of (await answer(api.GET("/api/v1/files", { params: { query } }))).items) {
    if (origin !== "import" && (await hasContentOf(file, id))) return { id, kind: "file", name, size: file.size };
  }
  return undefined;
}

async function hasContentOf(file: File, file_id: string): Promise<boolean> {
  const stored = await answer(api.GET("/api/v1/files/{file_id}/checksums", { params: { path: { file_id } } }));
  for (const [number, expected] of stored.sha256.entries()) {
    const block = file.slice(number * stored.block_bytes, (number + 1) * stored.block_bytes);
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await block.arrayBuffer()));
    if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== expected) return false;
  }
  return true;
}
