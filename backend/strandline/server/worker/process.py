"""The parent's side of a child process: start it, hear from it, measure it, end it."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil
from pydantic_core import to_json

from strandline.contract.cgroups import memory_limit
from strandline.server.lab import Lab
from strandline.server.problems import Problem, RefusedError, disk_full, error_of
from strandline.server.settings import GB, Settings

_SECRET_SETTINGS = ("DATABASE_URL", "BROKER_URL", "METRICS_TOKEN", "OIDC_CLIENT_SECRET", "TOKEN")
_SECRETS = {"PGPASSWORD", *(f"STRANDLINE_{name}" for name in _SECRET_SETTINGS)}


def memory_budget(settings: Settings) -> int:
    if settings.memory_gb:
        return int(settings.memory_gb * GB)
    machine = psutil.virtual_memory().total
    return int(0.8 * min(machine, memory_limit() or machine))


class Child:
    """A fresh interpreter, in its own process group. It dies with the thread that started it."""

    def __init__(
        self, lab: Lab, scratch: Path, log: Path, job: dict[str, Any], *, niceness: int = 0, reserve_left: float = 0.5
    ) -> None:
        """Uploads stop at the disk's reserve; work under way may go on until only `reserve_left` of it is free."""
        self.stage = "Starting"
        self.progress: float | None = None
        self.memory = self.peak_memory = 0
        self._lab = lab
        self._least_free = reserve_left * lab.settings.reserve_gb * GB
        self._memory_cap = int((lab.settings.run_memory_gb or 0) * GB) or memory_budget(lab.settings)
        self._started = self._searched = time.monotonic()
        self._heard = bytearray()
        self._last_word: dict[str, Any] = {}
        (scratch / "job.json").write_bytes(to_json(job))
        environment = {name: value for name, value in os.environ.items() if name not in _SECRETS}
        environment |= {"TMPDIR": str(scratch), "PYTHONIOENCODING": "utf-8:replace"}
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "strandline.server.worker.child", str(scratch / "job.json")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=environment,
                process_group=0,
            )
        self._family = [psutil.Process(self._process.pid)]
        with suppress(psutil.Error):
            self._family[0].nice(min(19, os.nice(0) + niceness))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError), self._process:
                os.killpg(self._process.pid, signal.SIGKILL)

    def is_done(self, timeout: float) -> bool:
        """Listen for up to `timeout` seconds. Raises if the child is past a limit."""
        assert self._process.stdout is not None
        listener = select.poll()
        listener.register(self._process.stdout, select.POLLIN)
        if listener.poll(timeout * 1000):
            chunk = os.read(self._process.stdout.fileno(), 1 << 20)
            *lines, self._heard = (self._heard + chunk).split(b"\n")
            for event in map(json.loads, lines):
                if "progress" in event:
                    self.stage, self.progress = event["progress"]
                else:
                    self._last_word = event
            if self._last_word or not chunk:
                return True
        self._check_limits()
        return False

    def answer(self) -> Any:
        """What a child that is done returned. Raises what it raised."""
        if "answer" in self._last_word:
            return self._last_word["answer"]
        if "problem" in self._last_word:
            raise error_of(Problem(**self._last_word["problem"]))
        with suppress(subprocess.TimeoutExpired), self._process:
            self._process.wait(5)
        if self._lab.spare_bytes() <= 0:
            raise disk_full()
        if (status := self._process.returncode) >= 0:
            raise RefusedError(500, f"The analysis exited early, with status {status}.", code="analysis-fault")
        hint = "The machine may have run out of memory." if status == -signal.SIGKILL else "The log may say more."
        raise RefusedError(500, f"The analysis was killed by {signal.Signals(-status).name}.", code="killed", hint=hint)

    def _check_limits(self) -> None:
        with suppress(psutil.Error):
            # Finding descendants reads every process on the machine.
            if time.monotonic() - self._searched > 2:
                self._searched = time.monotonic()
                self._family[1:] = self._family[0].children(recursive=True)
        self.memory = sum(map(_resident, self._family))
        self.peak_memory = max(self.peak_memory, self.memory)
        hint = "Analyse less at a time, or ask an administrator to raise {}."
        if self.memory > self._memory_cap:
            message = f"The analysis needed more than the limit of {self._memory_cap / GB:.3g} GB of memory."
            raise RefusedError(422, message, code="memory-limit", hint=hint.format("run_memory_gb"))
        if time.monotonic() - self._started > (hours := self._lab.settings.run_hours) * 3600:
            message = f"The analysis took longer than the limit of {hours:g} hours."
            raise RefusedError(422, message, code="time-limit", hint=hint.format("run_hours"))
        if self._lab.folder.free_bytes() < self._least_free:
            raise disk_full()


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
