import { type Fault, faultOf } from "@/api/fault";
import type { Source } from "@/api/types";
import { upload } from "./upload";

const AT_ONCE = 4;

interface Job {
  file: File;
  project: string;
}

export interface UploadState {
  /** Files of the batch under way; 0 when there is none. */
  files: number;
  finished: number;
  bytes: number;
  sent: number;
  failures: (Job & { fault: Fault })[];
}

const NO_BATCH = { files: 0, finished: 0, bytes: 0, sent: 0 };

let made = 0;
let busy: Uploader[] = [];
const watchers = new Set<() => void>();

/** The uploaders that are at work or have failures to show, on whichever page they were started. */
export const busyUploaders = {
  get: () => busy,
  subscribe(watcher: () => void) {
    watchers.add(watcher);
    return () => void watchers.delete(watcher);
  },
};

/**
 * A queue of uploads. It hands over a batch's files together when the last one ends, so that a thousand files cause
 * one preview and not a thousand, and it carries on if the user moves to another page.
 */
export class Uploader {
  readonly id = ++made;
  state: UploadState = { ...NO_BATCH, failures: [] };
  onBatch: (uploaded: Source[]) => void = () => {};
  private waiting: Job[] = [];
  private underWay = new Set<AbortController>();
  private uploaded: Source[] = [];
  private listeners = new Set<() => void>();
  private warn = (event: BeforeUnloadEvent) => event.preventDefault();

  constructor(private send = upload) {}

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  add(files: File[], project: string) {
    this.enqueue(files.map((file) => ({ file, project })));
  }

  retry = () => {
    const { failures } = this.state;
    this.dismiss();
    this.enqueue(failures);
  };

  dismiss = () => this.update({ failures: [] });

  /** Files that have arrived stay in the project, but half a batch is handed to no one. */
  cancel = () => {
    this.waiting = [];
    this.uploaded = [];
    for (const control of this.underWay) control.abort();
    this.dismiss();
  };

  private enqueue(jobs: Job[]) {
    if (!jobs.length) return;
    globalThis.addEventListener?.("beforeunload", this.warn);
    this.waiting = this.waiting.concat(jobs);
    const bytes = jobs.reduce((sum, { file }) => sum + file.size, this.state.bytes);
    this.update({ files: this.state.files + jobs.length, bytes });
    this.advance();
  }

  private advance() {
    for (const job of this.waiting.splice(0, AT_ONCE - this.underWay.size)) void this.transfer(job);
    if (this.underWay.size) return;
    globalThis.removeEventListener?.("beforeunload", this.warn);
    this.onBatch(this.uploaded.splice(0));
    this.update(NO_BATCH);
  }

  private async transfer(job: Job) {
    const control = new AbortController();
    this.underWay.add(control);
    let counted = 0;
    const onProgress = (sent: number) => {
      this.update({ sent: this.state.sent + sent - counted });
      counted = sent;
    };
    try {
      const source = await this.send(job.file, job.project, { signal: control.signal, onProgress });
      if (!control.signal.aborted) this.uploaded.push(source);
    } catch (error) {
      if (!control.signal.aborted)
        this.update({ failures: [...this.state.failures, { ...job, fault: faultOf(error) }] });
    }
    this.underWay.delete(control);
    this.update({ finished: this.state.finished + 1 });
    this.advance();
  }

  private update(changes: Partial<UploadState>) {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
    const isBusy = this.state.files + this.state.failures.length > 0;
    if (isBusy === busy.includes(this)) return;
    busy = isBusy ? [...busy, this] : busy.filter((other) => other !== this);
    for (const watcher of watchers) watcher();
  }
}
