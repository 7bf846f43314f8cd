"""The main module of a child process. It reads one job, and answers in lines of JSON on standard output."""

import ctypes
import faulthandler
import json
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from strandline.contract.errors import FULL_DISK, InputError, clipped, needing_hdf5
from strandline.running.own_process import tune_process
from strandline.server.problems import RefusedError, disk_full, problem_of
from strandline.server.worker.tasks import TASKS

_PR_SET_PDEATHSIG = 1


class _Reporter:
    def __init__(self, channel: TextIO) -> None:
        self._channel = channel
        self._lock = threading.Lock()
        self._stage = ""
        self._sent = 0.0

    def send(self, **event: Any) -> None:
        with self._lock:
            # A name from inside an archive may not be valid Unicode; the channel replaces what it cannot encode.
            print(json.dumps(event, ensure_ascii=False), file=self._channel, flush=True)

    def progress(self, stage: str, share: float | None) -> None:
        if stage != self._stage:
            print(time.strftime("%H:%M:%S"), stage)
        elif time.monotonic() - self._sent < 0.1:
            return
        self._stage, self._sent = stage, time.monotonic()
        self.send(progress=[stage.replace("\0", ""), None if share is None else float(share)])


def _die_with_parent() -> None:
    """The kernel's way works while native code holds the GIL. The end of standard input works on any system."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _explained(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, OSError) and error.errno in FULL_DISK:
        return disk_full()
    traceback.print_exception(error)
    if isinstance(error, MemoryError):
        return RefusedError(422, "The analysis needs more memory than the machine has.", code="memory-limit")
    message = f"The analysis hit a fault: {clipped(traceback.format_exception_only(error)[0].strip(), 300)}"
    return RefusedError(500, message, code="analysis-fault", hint="This is a bug in Strandline. The log has details.")


def main(job_file: str) -> None:
    _die_with_parent()
    tune_process()
    faulthandler.enable()
    # Whatever analyses print goes to the log, and cannot be taken for an answer.
    reporter = _Reporter(os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace"))
    os.dup2(2, 1)
    job = json.loads(Path(job_file).read_bytes())
    try:
        with needing_hdf5():
            reporter.send(answer=TASKS[job.pop("task")](reporter.progress, **job))
    except Exception as error:
        reporter.send(problem=problem_of(_explained(error)).model_dump())
    # Everything is on disk, and unloading the scientific libraries would take a while.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
