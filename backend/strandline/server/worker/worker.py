"""A worker takes runs from the queue while it has room, and keeps the queue healthy."""

import logging
import os
import shutil
import socket
import threading
import time
from contextlib import suppress

from sqlalchemy import delete, select, true

from strandline.contract.parallel import available_cores
from strandline.server.database import OUTAGE, Clock, new_id, now
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError
from strandline.server.runs import queue
from strandline.server.runs.models import Run, WorkerRecord
from strandline.server.worker.attempt import Attempt
from strandline.server.worker.broker import Broker
from strandline.server.worker.errands import scratch_folder
from strandline.server.worker.process import Child, memory_budget
from strandline.version import __version__

log = logging.getLogger(__name__)

KEEPER_SECONDS = 2
MEMORY_SECONDS = 0.25


class Worker:
    def __init__(self, lab: Lab, broker: Broker) -> None:
        self.id = new_id("worker")
        self.slots = lab.settings.slots or max(2, available_cores() // 4)
        self.memory = memory_budget(lab.settings)
        self.stopping = threading.Event()
        self._lab = lab
        self._broker = broker
        self._started = now()
        self._installation = lab.folder.installation_id()
        self._attempts: list[Attempt] = []
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        if self._lab.settings.broker_url is None:
            # The only worker is this one, so there is no need to wait for leases to end.
            with self._lab.transaction() as db:
                lost = queue.recover(db, true())
                db.execute(delete(WorkerRecord))
            self._clear_away(lost)
        self._announce()
        self._broker.listen(self._drain, self.slots)
        chores = [self._keep, self._watch_memory, *([self._precompile] if self._lab.settings.precompile else [])]
        self._threads = [threading.Thread(target=chore, name=chore.__name__, daemon=True) for chore in chores]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Kill the children and put their runs back in the queue."""
        self.stopping.set()
        with self._changed:
            self._changed.wait_for(lambda: not self._attempts, 20)
        self._broker.stop_listening()
        for thread in self._threads:
            thread.join(5)
        with suppress(*OUTAGE), self._lab.transaction() as db:
            db.execute(delete(WorkerRecord).filter_by(id=self.id))

    def _drain(self) -> None:
        """Do runs until none is left that fits. If the database is away, the keeper calls again later."""
        with suppress(*OUTAGE):
            while attempt := self._claim():
                try:
                    attempt.make()
                finally:
                    with self._changed:
                        self._attempts.remove(attempt)
                        self._changed.notify_all()
                with self._lab.transaction() as db:
                    released = queue.release_waiting(db)
                if released:
                    self._broker.wake()

    def _claim(self) -> Attempt | None:
        with self._changed:
            if not self._has_room():
                return None
            taken = sum(max(attempt.memory, attempt.claim.memory) for attempt in self._attempts)
            # An idle worker takes anything: the estimate may be too high, and the run's cap still holds.
            free = self.memory - taken if self._attempts else None
            with self._lab.transaction() as db:
                claim = queue.claim(db, self.id, free, self._lab.settings.lease_seconds)
            if claim is None:
                return None
            threads = self._lab.settings.threads or max(1, available_cores() // (len(self._attempts) + 1))
            self._attempts.append(Attempt(self._lab, claim, threads, self.stopping))
            return self._attempts[-1]

    def _has_room(self) -> bool:
        return not self.stopping.is_set() and len(self._attempts) < self.slots and not self._obstacle()

    def _obstacle(self) -> str | None:
        """Why this worker would fail any run that it took."""
        folder = self._lab.folder
        try:
            if folder.installation_id() != self._installation:
                return "The data folder is no longer there."
            if not os.access(folder.root / "runs", os.W_OK):
                return "The data folder cannot be written."
            return None if self._lab.spare_bytes() > 0 else "The data folder's disk is full."
        except OSError as error:
            return f"The data folder cannot be read: {error.strerror}."

    def _keep(self) -> None:
        """This alone heals lost messages, a flushed broker, lost workers and restarts."""
        lease = self._lab.settings.lease_seconds
        announced = in_touch_since = time.monotonic()
        healthy, told = True, None
        while not self.stopping.is_set():
            try:
                # After an outage every lease looks stale, so live workers get time to renew theirs.
                self._tend_queue(recover=time.monotonic() - in_touch_since >= KEEPER_SECONDS)
                obstacle = self._obstacle()
                if obstacle != told or time.monotonic() - announced >= lease / 4:
                    self._announce()
                    announced = time.monotonic()
                if obstacle != told:
                    log.warning(f"The worker takes no runs. {obstacle}" if obstacle else "The worker takes runs again.")
                    told = obstacle
                healthy = True
            except Exception as error:
                if healthy:
                    log.warning("The worker cannot tend the queue, and keeps trying: %s", str(error).partition("\n")[0])
                healthy, in_touch_since = False, time.monotonic() + KEEPER_SECONDS
            self.stopping.wait(min(KEEPER_SECONDS, lease / 4))

    def _tend_queue(self, *, recover: bool) -> None:
        with self._lab.transaction() as db:
            own = [attempt.claim.run_id for attempt in list(self._attempts)]
            lost = queue.recover(db, (Run.lease_until < Clock()) & Run.id.not_in(own)) if recover else {}
            queue.release_waiting(db)
            queued = db.scalars(select(Run.id).filter_by(state="queued").limit(self.slots - len(own))).all()
        self._clear_away(lost)
        # Not by way of the broker: whatever is wrong with that one only delays a run until now.
        for _ in queued if self._has_room() else ():
            threading.Thread(target=self._drain, name="drain", daemon=True).start()

    def _clear_away(self, lost: dict[str, int]) -> None:
        """A run that was cancelled meanwhile, or has failed, gets no later attempt that would do this."""
        for run_id, attempt in lost.items():
            log.warning("%s: its worker was lost", run_id, extra={"run": run_id})
            shutil.rmtree(self._lab.folder.attempt(run_id, attempt), ignore_errors=True)

    def _announce(self) -> None:
        record = WorkerRecord(
            id=self.id,
            host=socket.gethostname(),
            pid=os.getpid(),
            version=__version__,
            slots=self.slots,
            memory=self.memory,
            started=self._started,
            obstacle=self._obstacle(),
        )
        with self._lab.transaction() as db:
            db.merge(record).lease_until = Clock() + self._lab.settings.lease_seconds

    def _watch_memory(self) -> None:
        """When runs outgrow their estimates, the newest goes back to the queue before the machine runs out."""
        while not self.stopping.wait(MEMORY_SECONDS):
            staying = [attempt for attempt in list(self._attempts) if not attempt.crowded_out]
            if len(staying) > 1 and sum(attempt.memory for attempt in staying) > self.memory:
                staying[-1].crowded_out = True

    def _precompile(self) -> None:
        try:
            with (
                scratch_folder(self._lab) as scratch,
                Child(self._lab, scratch, scratch / "log.txt", {"task": "precompile"}, niceness=19) as child,
            ):
                while not child.is_done(0.5):
                    if self.stopping.is_set():
                        return
                child.answer()
        except (RefusedError, OSError) as error:
            log.warning("Compiling ahead failed, so first runs will compile: %s", error)
