"""The server, in both modes: memory under a large upload, responsiveness, scaling, recovery, and chaos.

It uses the tests' harness and their cheap analysis, so it needs PostgreSQL and Redis as they do.
"""

import importlib
import os
import shutil
import signal
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measure import Cost, PeerMissingError, Row

# The tests have no type annotations, so they are kept out of the type checker's sight.
harness: Any = importlib.import_module("tests.server.harness")
services: Any = importlib.import_module("tests.server.services")
drills: Any = importlib.import_module("tests.drills.chaos")
downloads: Any = importlib.import_module("tests.server.test_downloads")

MODES = ("embedded", "lab")


@contextmanager
def _site(scratch: Path, mode: str, **settings: Any) -> Iterator[Any]:
    if not (services.postgres_programs() and shutil.which("redis-server")):
        raise PeerMissingError("install PostgreSQL and Redis: apt-get install postgresql redis-server")
    postgres = services.Postgres() if mode == "lab" else None
    try:
        with harness.Site(scratch / mode, postgres, **settings) as site:
            site.start()
            services.until(lambda: len(site.admin.get("/admin/status").json()["workers"]) >= len(site.workers))
            yield site
    finally:
        if postgres:
            postgres.close()
        shutil.rmtree(scratch / mode)


def _cpu(process: Any) -> float:
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _elapsed(seconds: float) -> Cost:
    """These cases are about waiting, so their times are by the clock."""
    return Cost(wall=seconds)


def upload(scratch: Path) -> Iterator[Row]:
    block = os.urandom(10**7)
    for mode in MODES:
        with _site(scratch, mode) as site:
            server, before, started = psutil.Process(site.server.pid), _cpu(site.server), time.perf_counter()
            body = {"content": (block for _ in range(1000)), "headers": {"Content-Length": str(10**10)}}
            sender = threading.Thread(target=site.admin.put, args=["/uploads/large.bin"], kwargs=body)
            sender.start()
            peak = 0.0
            while sender.is_alive():
                peak = max(peak, server.memory_info().rss / 2**20)
                sender.join(0.05)
            assert [file["size"] for file in site.admin.get("/files").json()["items"]] == [10**10]
            cost = Cost(_cpu(site.server) - before, time.perf_counter() - started, peak)
        yield Row(f"Receive and hash a 10 GB upload, {mode}", cost, targets={"under 300 MB": peak < 300})


def responsiveness(scratch: Path) -> Iterator[Row]:
    slots = os.cpu_count() or 2
    for mode in MODES:
        with _site(scratch, mode, slots=slots, run_niceness=5) as site:
            run = site.admin.when(site.admin.start("drill", {"data": site.admin.upload("a.txt")["id"]}))["id"]
            paths = ["/account", "/projects", "/files", "/runs", f"/runs/{run}", f"/runs/{run}/result"]
            idle, busy = [], []
            # Idle and busy alternate, so that whatever else the machine does falls on both alike.
            for turn in range(3):
                idle += _latencies(site.admin, paths)
                numbers = range(turn * slots, (turn + 1) * slots)
                runs = [site.admin.start(number=n, desk=str(site.desk), cpu_seconds=3600) for n in numbers]
                for number in numbers:
                    site.started(number)
                busy += _latencies(site.admin, paths)
                for working in runs:
                    site.admin.post(f"/runs/{working}/cancel")
                    site.admin.when(working, "cancelled")
        ours, floor = (statistics.quantiles(times, n=20)[-1] for times in (busy, idle))
        work = f"95th percentile of ordinary API calls, with every core busy, {mode}"
        finding = f"{ours / floor:.2f} times"
        yield Row(work, _elapsed(ours), "Idle", _elapsed(floor), finding, {"at most 3 times": ours <= 3 * floor})


def _latencies(caller: Any, paths: list[str]) -> list[float]:
    return [_timed(lambda: caller.get(path).raise_for_status()) for path in paths * 50]  # noqa: B023


def scaling(scratch: Path) -> Iterator[Row]:
    for mode, worker in zip(MODES, ("slots", "workers"), strict=True):
        times = []
        for count in (1, 2):
            with _site(scratch, mode, **{"slots": 1, worker: count}) as site:
                runs = [site.admin.start(cpu_seconds=3) for _ in range(8)]
                services.until(lambda: all(run["finished"] for run in _runs(site)), seconds=600, every=1)
                done = [site.admin.when(run) for run in runs]
            times.append(max(_seconds(done[0]["created"], run["finished"]) for run in done))
        one, two = times
        work = f"Eight runs of 3 CPU seconds on two {worker}, {mode}"
        yield Row(
            work, _elapsed(two), "On one", _elapsed(one), f"{one / two:.2f} times", {"1.7 times": one >= 1.7 * two}
        )


def _runs(site: Any) -> Any:
    return site.admin.get("/runs").json()["items"]


def _seconds(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def reactions(scratch: Path) -> Iterator[Row]:
    for mode in MODES:
        with _site(scratch, mode, lease_seconds=6) as site:
            yield from _reactions(site, mode)


def _reactions(site: Any, mode: str) -> Iterator[Row]:
    ada = site.admin

    def row(work: str, seconds: float, most: float | None = None) -> Row:
        return Row(f"{work}, {mode}", _elapsed(seconds), targets={f"under {most} s": seconds < most} if most else {})

    runs = [ada.when(ada.start()) for _ in range(11)]
    yield row(
        "From submitted to running, median", statistics.median(_seconds(r["created"], r["started"]) for r in runs), 0.25
    )

    processes = {site.server, site.runner}
    before = sum(map(_cpu, processes))
    time.sleep(30)
    used = sum(map(_cpu, processes)) - before
    yield Row(f"Idle for 30 s, {mode}", Cost(used, 30), finding=f"{used / 30:.1%}", targets={"under 2%": used < 0.6})

    run = ada.start(number=1, desk=str(site.desk), fault="hold-gil")
    site.started(1)
    yield row(
        "Cancel a run that holds the GIL",
        _timed(lambda: (ada.post(f"/runs/{run}/cancel"), ada.when(run, "cancelled"))),
        3,
    )

    run = site.hold(ada, 2)
    os.kill(site.started(2), signal.SIGKILL)
    yield row("Notice a killed analysis", _timed(lambda: ada.when(run, "failed")))

    held = [site.hold(ada, number) for number in range(10, 16)]
    site.started(11)
    site.runner.kill()
    site.release()
    yield row(
        "Restart after a kill and finish six runs (6 s lease)",
        _timed(lambda: (site.restart_runner(), *map(ada.when, held))),
    )


def abandoned(scratch: Path) -> Iterator[Row]:
    with _site(scratch, "embedded") as site:
        run = downloads.large_table(site)
        before, started = _cpu(site.server), time.perf_counter()
        grown = downloads.growth_from_abandoning(site, run, 100) / 10**6
        cost = Cost(_cpu(site.server) - before, time.perf_counter() - started)
    work = "100 abandoned downloads of a table of 500,000 rows"
    yield Row(work, cost, finding=f"the server grew by {grown:.0f} MB", targets={"under 200 MB": grown < 200})


def many_files(scratch: Path) -> Iterator[Row]:
    (shelf := scratch / "shelf").mkdir()
    for number in range(10_000):
        (shelf / f"cell{number}.cov").write_text(str(number))
    for mode in MODES:
        with _site(scratch, mode, import_folders=str(shelf)) as site:
            files = harness.ok(site.admin.post("/imports", json={"paths": [str(shelf)]}))
            run = site.hold(site.admin, 1, {"data": [file["id"] for file in files]})
            site.started(1)
            brief, whole = (_served(site, f"/runs/{run}?inputs={inputs}") for inputs in ("false", "true"))
        yield Row(f"The status of a run with 10,000 inputs, {mode}", brief, "With the inputs listed", whole)


def _served(site: Any, path: str, times: int = 10) -> Cost:
    before = _cpu(site.server)
    seconds = _timed(lambda: [site.admin.get(path).raise_for_status() for _ in range(times)])
    return Cost((_cpu(site.server) - before) / times, seconds / times)


def chaos(scratch: Path) -> Iterator[Row]:
    for mode in MODES:
        with _site(scratch, mode, workers=2, lease_seconds=6) as site:
            started = time.perf_counter()
            repeated = drills.chaos(site, runs=500, clients=16, kills=10)
            seconds = time.perf_counter() - started
        work = f"500 runs from 16 clients, with 10 kills of a worker, {mode}"
        finding = f"500 right results; {repeated} attempts were cut short and repeated"
        yield Row(work, _elapsed(seconds), finding=finding)


CASES = [upload, responsiveness, scaling, reactions, abandoned, many_files, chaos]
