"""Timing, and the rows that benchmarks report."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

DATA = Path(os.environ.get("STRANDLINE_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
PEERS = Path(os.environ.get("STRANDLINE_PEERS") or Path.home() / ".cache" / "strandline-peers")
"""Peers that need an environment of their own are installed here, outside the checkout."""
STRANDLINE = (sys.executable, "-m", "strandline")
REPEATS = int(os.environ.get("STRANDLINE_BENCH_REPEATS", "3"))
_LONG_SECONDS = 40

# A child's peak memory starts from its parent's, so a small go-between starts it and reports its usage.
_GO_BETWEEN = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[2:])
_, status, usage = os.wait4(child.pid, 0)
open(sys.argv[1], "w").write(f"{usage.ru_utime + usage.ru_stime} {time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class PeerMissingError(Exception):
    """A peer is not installed. The message says how to install it."""


@dataclass(frozen=True)
class Cost:
    """Seconds on one thread. What was not measured is 0."""

    cpu: float = 0
    wall: float = 0
    megabytes: float = 0
    output: str = ""
    two_threads: "Cost | None" = None

    @property
    def busy(self) -> float:
        """The clock's time without any waiting for the processor, which would flatter the gain of two threads."""
        return min(self.wall, self.cpu or self.wall)

    @property
    def gain(self) -> float:
        assert self.two_threads
        return self.busy / self.two_threads.wall


@dataclass(frozen=True)
class Row:
    """One line of the performance table."""

    work: str
    ours: Cost
    against: str = ""
    theirs: Cost | None = None
    finding: str = ""
    """The ratio or size that the targets are about, with each side's accuracy."""
    targets: Mapping[str, bool] = field(default_factory=dict)
    """Whether each was met."""


def best(measure: Callable[[], Cost], repeats: int = REPEATS) -> Cost:
    """The quickest of several measurements. Long ones are not repeated."""
    costs = [measure()]
    while len(costs) < repeats and sum(cost.wall for cost in costs) < _LONG_SECONDS:
        costs.append(measure())
    return min(costs, key=lambda cost: cost.wall)


def warm(work: Callable[[], object]) -> Cost:
    """A call in this process, after one that imports and compiles."""

    def once() -> Cost:
        cpu, wall = time.process_time(), time.perf_counter()
        work()
        return Cost(time.process_time() - cpu, time.perf_counter() - wall)

    work()
    return best(once)


def whole_process(
    command: Sequence[str | Path],
    repeats: int = REPEATS,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Cost:
    """A command, start-up and outputs included, with its standard output."""

    def once() -> Cost:
        with tempfile.NamedTemporaryFile("r") as usage:
            finished = subprocess.run(
                [sys.executable, "-S", "-c", _GO_BETWEEN, usage.name, *map(str, command)],
                capture_output=True,
                text=True,
                cwd=cwd,
                env=os.environ | dict(env or {}),
                check=False,
            )
            if finished.returncode:
                raise RuntimeError(f"{command[0]} failed:\n{finished.stderr[-2000:]}")
            cpu, wall, peak = map(float, usage.read().split())
        return Cost(cpu, wall, peak / (2**20 if sys.platform == "darwin" else 2**10), finished.stdout)

    return best(once, repeats)
