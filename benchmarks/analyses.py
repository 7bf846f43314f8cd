"""Strandline's own runs: on one thread and on two, and at ten times the size."""

import filecmp
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

import strandline
from benchmarks.measure import STRANDLINE, Cost, Row, warm, whole_process
from strandline.contract.kernels import cache_folder
from strandline.contract.parallel import use_threads
from strandline.running.command_line import flag


@dataclass(frozen=True)
class Run:
    cost: Cost
    result: strandline.Result


def analysed(analysis: str, out: Path, **options: Any) -> Run:
    """The whole command, with every output, on one thread and on two. A list is given as several words."""
    words: list[str | Path] = [*STRANDLINE, analysis, "--quiet"]
    for name, value in options.items():
        words += [flag(name), *map(str, value if isinstance(value, list) else [value])]
    beside = out.with_name(f"{out.name}-two-threads")
    one = _compiled(lambda: whole_process([*words, "--threads", "1", "--out", out]))
    two = whole_process([*words, "--threads", "2", "--out", beside])
    _require_same_output(out, beside)
    return Run(replace(one, two_threads=two), strandline.open_result(out))


def _compiled(measure: Callable[[], Cost]) -> Cost:
    """Measure again if a kernel was compiled meanwhile, which happens only once on a machine."""
    before = set(cache_folder().rglob("*.nbc"))
    cost = measure()
    return cost if set(cache_folder().rglob("*.nbc")) <= before else measure()


def _require_same_output(one: Path, two: Path) -> None:
    """Tables that record how long something took, and the files that show them, are bound to differ."""
    for table in (one / "tables").iterdir():
        timed = any("seconds" in name for name in pq.read_schema(table).names)
        for name in () if timed else (f"tables/{table.name}", f"{table.stem}.tsv"):
            if (one / name).exists() and not filecmp.cmp(one / name, two / name, shallow=False):
                raise RuntimeError(f"{name} differs between one thread and two")


def warm_on_threads(work: Callable[[int], object]) -> Cost:
    """`work` takes the number of threads."""

    def on(threads: int) -> Cost:
        with use_threads(threads):
            return warm(lambda: work(threads))

    return replace(on(1), two_threads=on(2))


def memory_under(cost: Cost, megabytes: int) -> dict[str, bool]:
    peak = max(side.megabytes for side in (cost, cost.two_threads) if side)
    return {f"under {megabytes:,} MB": peak < megabytes}


def tenfold(
    work: str, large: Run, against: str, usual: Run, accuracy: str = "", targets: Mapping[str, bool] | None = None
) -> Row:
    time, memory = large.cost.cpu / usual.cost.cpu, large.cost.megabytes / usual.cost.megabytes
    finding = f"{time:.1f} times the time and {memory:.1f} times the memory" + (f"; {accuracy}" if accuracy else "")
    linear = {"at most 15 and 10 times": time <= 15 and memory <= 10}
    return Row(f"{work}, whole process", large.cost, against, usual.cost, finding, linear | dict(targets or {}))
