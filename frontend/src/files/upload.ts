import { type DetailedError, Upload } from "tus-js-client";
import { API } from "@/api/client";
import { ApiError, refusal, UNREACHABLE } from "@/api/fault";
import type { Source } from "@/api/types";
import { alreadyStored } from "./stored";

const CHUNK_BYTES = 32 << 20;
// Long enough in all to outlast a restart of the server.
const RETRY_DELAYS = [0, 1000, 3000, 5000, 10_000, 20_000, 30_000, 30_000];

/** A file from a dropped folder keeps its path within that folder: pipelines name every sample's file alike. */
export function relativeName(file: File & { relativePath?: string }): string {
  return (file.webkitRelativePath || file.relativePath || file.name).replace(/^\.?\//, "");
}

function worthRetrying({ originalResponse }: DetailedError): boolean {
  const status = originalResponse?.getStatus() ?? 0;
  return [0, 409, 423, 500, 502, 503, 504].includes(status);
}

function explained(error: Error | DetailedError): Error {
  if (!("originalRequest" in error) || !error.originalRequest) return error;
  const response = error.originalResponse;
  return response?.getStatus() ? refusal(response.getStatus(), response.getBody()) : new ApiError(UNREACHABLE);
}

interface Watch {
  signal?: AbortSignal;
  onProgress?: (sent: number) => void;
}

const fingerprint = (file: File, project: string) => async () =>
  JSON.stringify([project, relativeName(file), file.size, file.lastModified]);

/** Whether `upload` would carry on with the unfinished upload of this id. */
export async function continues(file: File, project: string, id: string): Promise<boolean> {
  const [earlier] = await new Upload(file, { fingerprint: fingerprint(file, project) }).findPreviousUploads();
  return Boolean(earlier?.uploadUrl?.endsWith(id));
}

/** Upload a file, unless the project has it, carrying on from where an earlier try stopped, even in an earlier visit. */
export async function upload(file: File, project: string, watch: Watch = {}): Promise<Source> {
  // Whatever keeps us from asking is waited out or reported by the upload itself.
  const stored = await alreadyStored(file, relativeName(file), project).catch(() => undefined);
  watch.signal?.throwIfAborted();
  if (stored) watch.onProgress?.(file.size);
  return stored ?? send(file, project, watch);
}

function send(file: File, project: string, { signal, onProgress }: Watch): Promise<Source> {
  const name = relativeName(file);
  return new Promise((resolve, reject) => {
    const transfer: Upload = new Upload(file, {
      endpoint: `${API}/uploads?project=${encodeURIComponent(project)}`,
      metadata: { filename: name },
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRY_DELAYS,
      onShouldRetry: worthRetrying,
      fingerprint: fingerprint(file, project),
      removeFingerprintOnSuccess: true,
      onProgress,
      onError: (error) => reject(explained(error)),
      onSuccess: () => resolve({ id: transfer.url?.split("/").pop() ?? "", kind: "file", name, size: file.size }),
    });
    const abandon = () => {
      reject(signal?.reason);
      // If the server cannot be told, it clears the part away by itself later.
      transfer.abort(true).catch(() => {});
    };
    signal?.addEventListener("abort", abandon, { once: true });
    transfer.findPreviousUploads().then(([earlier]) => {
      if (earlier) transfer.resumeFromPreviousUpload(earlier);
      if (!signal?.aborted) transfer.start();
    }, reject);
  });
}
