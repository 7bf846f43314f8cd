"""One attempt at one run: start its child, keep the lease, and record how it ended."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from strandline.contract.errors import FULL_DISK
from strandline.server.database import OUTAGE, now
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, disk_full
from strandline.server.runs import queue
from strandline.server.runs.models import Run
from strandline.server.runs.submit import for_child, stored_inputs
from strandline.server.worker.process import Child

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.5

Answer = TypeVar("Answer")


class _InterruptedError(Exception):
    """The attempt stops through no fault of the run's: it is cancelled, taken over, or must wait."""


class Attempt:
    def __init__(self, lab: Lab, claim: queue.Claim, threads: int, stopping: threading.Event) -> None:
        self.claim = claim
        self.crowded_out = False
        """Set by the worker when its runs together need more memory than it has."""
        self._lab = lab
        self._threads = threads
        self._stopping = stopping
        self._child: Child | None = None
        self._folder = lab.folder.attempt(claim.run_id, claim.attempt)

    @property
    def memory(self) -> int:
        return self._child.memory if self._child else 0

    def make(self) -> None:
        self._note(f"Attempt {self.claim.attempt} started")
        # If the database stays away while the worker stops, the lease runs out and the run is tried again.
        with suppress(_InterruptedError):
            try:
                outcome = self._supervise()
            except _InterruptedError as reason:
                self._put_back(str(reason))
            except Exception as error:
                self._fail(error)
            else:
                self._succeed(outcome)

    def _supervise(self) -> dict[str, Any]:
        if not self._folder.parent.is_dir():
            message = "The worker does not see the server's data folder."
            raise RefusedError(500, message, code="folder-not-shared", hint="Give both the same data_dir.")
        for earlier in range(1, self.claim.attempt):
            shutil.rmtree(self._lab.folder.attempt(self.claim.run_id, earlier), ignore_errors=True)
        scratch = self._folder / "scratch"
        scratch.mkdir(parents=True)
        job = self._patiently(self._job)
        output = self._lab.folder.log(self.claim.run_id)
        with Child(self._lab, scratch, output, job, niceness=self._lab.settings.run_niceness) as child:
            self._child = child
            renewed = time.monotonic()
            while not child.is_done(0.1):
                if self._stopping.is_set():
                    raise _InterruptedError("the worker is stopping")
                if self.crowded_out:
                    raise _InterruptedError("it will start again when there is more memory")
                if time.monotonic() - renewed >= HEARTBEAT_SECONDS:
                    self._renew(child)
                    renewed = time.monotonic()
            try:
                return {"peak_memory": child.peak_memory, **child.answer()}
            except RefusedError as error:
                # A service manager signals a worker's children along with the worker.
                if error.code == "killed" and self._stopping.wait(0.5):
                    raise _InterruptedError("the worker is stopping") from None
                raise

    def _job(self, db: Session) -> dict[str, Any]:
        run = db.get_one(Run, self.claim.run_id)
        return {
            "task": "run",
            "analysis": run.analysis,
            "inputs": for_child(self._lab, stored_inputs(db, run.id)),
            "parameters": run.parameters,
            "threads": self._threads,
            "cluster": self._lab.settings.cluster,
            "folder": self._lab.folder.result(run.id, self.claim.attempt),
        }

    def _renew(self, child: Child) -> None:
        """The child works on while the database is away."""
        with suppress(*OUTAGE):
            with self._lab.transaction() as db:
                held = queue.renew(db, self.claim, self._lab.settings.lease_seconds, child.stage, child.progress)
                ours = held or db.scalar(select(Run.id).where(self.claim.holds))
            if not held:
                raise _InterruptedError("it was cancelled" if ours else "it was given to another worker")

    def _succeed(self, outcome: dict[str, Any]) -> None:
        def publish(db: Session) -> bool:
            # An earlier try may have been committed just as the connection broke, so the row decides.
            queue.succeed(db, self.claim, outcome)
            run = db.get(Run, self.claim.run_id)
            return run is not None and (run.state, run.attempt) == ("succeeded", self.claim.attempt)

        shutil.rmtree(self._folder / "scratch", ignore_errors=True)
        if self._patiently(publish):
            self._note(f"Attempt {self.claim.attempt} succeeded")
        else:
            self._discard("it was given to another worker")

    def _fail(self, error: Exception) -> None:
        if isinstance(error, OSError) and error.errno in FULL_DISK:
            error = disk_full()
        if not isinstance(error, RefusedError):
            log.error("The worker hit a fault", exc_info=error, extra={"run": self.claim.run_id})
            error = RefusedError(500, "The worker hit a fault.", code="internal-error", hint="Its log has the details.")
        # Freeing the space comes first: on a full disk, the database needs it.
        shutil.rmtree(self._folder, ignore_errors=True)
        if not self._patiently(lambda db: db.scalar(select(Run.id).where(self.claim.holds))):
            self._discard("it was given to another worker")
            return
        # The log is whole by the time that anyone sees the failure.
        self._note(f"Attempt {self.claim.attempt} failed [{error.code}]", str(error))
        peak = self._child.peak_memory if self._child else None
        self._patiently(lambda db: queue.fail(db, self.claim.holds, error, peak_memory=peak))

    def _put_back(self, reason: str) -> None:
        self._discard(reason)
        memory = 2 * max(self.memory, self.claim.memory) if self.crowded_out else self.claim.memory
        self._patiently(lambda db: queue.put_back(db, self.claim.holds, memory=memory))

    def _discard(self, reason: str) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._note(f"Attempt {self.claim.attempt} stopped: {reason}")

    def _patiently(self, work: Callable[[Session], Answer]) -> Answer:
        """Wait for a database that is restarting."""
        while True:
            with suppress(*OUTAGE), self._lab.transaction() as db:
                return work(db)
            if self._stopping.wait(1):
                raise _InterruptedError("the worker is stopping")

    def _note(self, event: str, private: str = "") -> None:
        """`private` may quote users' data, so it goes only to the run's own log."""
        log.info("%s: %s", self.claim.run_id, event, extra={"run": self.claim.run_id, "attempt": self.claim.attempt})
        with suppress(OSError), self._lab.folder.log(self.claim.run_id).open("a", encoding="utf-8") as out:
            print(f"{now().astimezone():%T} {event}", *filter(None, [private]), sep="\n", file=out)
