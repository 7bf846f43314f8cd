"""A Dask scheduler and its workers, as separate processes on loopback."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from distributed import Client

_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class LocalCluster:
    def __init__(self, folder: Path, workers: int, environment: Mapping[str, str] = {}, protocol: str = "tcp") -> None:
        self.file, self._folder = folder / "scheduler.json", folder
        self._environment, self._protocol = os.environ | dict(environment), protocol
        self.scheduler = self._start("dask_scheduler", "--port", "0")
        self.workers: list[subprocess.Popen[bytes]] = []
        for _ in range(workers):
            self.add_worker()

    def add_worker(self) -> None:
        self.workers.append(self._start("dask_worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0"))

    def client(self) -> Any:
        """Connected, once every living worker has joined."""
        client = Client(scheduler_file=str(self.file), set_as_default=False)
        client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), timeout=300)
        return client

    def _start(self, program: str, *words: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", f"distributed.cli.{program}", "--scheduler-file", str(self.file), *words]
        with (self._folder / "cluster.log").open("ab") as log:
            return subprocess.Popen(
                [*command, "--protocol", self._protocol, *_ON_LOOPBACK], env=self._environment, stdout=log, stderr=log
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()
