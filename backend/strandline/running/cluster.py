"""File jobs on a Dask cluster that somebody else started. Dask schedules, retries and survives lost workers."""

import dataclasses
import json
import os
import pickle
import pkgutil
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.file_jobs import file_jobs_run
from strandline.contract.inputs import Source
from strandline.contract.notices import Notice, collect_notices, pass_on
from strandline.contract.progress import report_progress
from strandline.version import __version__

TASKS_PER_THREAD = 4
"""Tasks under way or finished but not yet fetched. More keep workers busy behind a slow file, and take more memory."""
FEWEST_TASKS = 32
"""A cluster that grows with its queue needs to see one before it has any worker."""
SECONDS_PER_TASK, MOST_FILES_PER_TASK = 0.5, 32
"""Dask spends about a hundredth of a second on each task."""
_FILES_FOR_PACE = 8


@contextmanager
def use_cluster(cluster: Any) -> Iterator[set[Source] | None]:
    """Send file jobs to a scheduler's address, its scheduler file or a `distributed.Client`. None keeps them here.

    With a cluster, this gives the files that its workers have been sent so far.
    """
    sent: set[Source] = set()
    with ExitStack() as stack:
        if cluster is not None:
            client = stack.enter_context(_connected(cluster)) if isinstance(cluster, str | os.PathLike) else cluster
            stack.enter_context(file_jobs_run(partial(_spread, client, sent)))
        yield None if cluster is None else sent


def _connected(place: str | os.PathLike[str]) -> Any:
    try:
        from distributed import Client
    except ImportError:
        hint = "Install Strandline with its extra `cluster`: pip install '.[cluster]' in its folder."
        raise InputError("A run on a cluster needs Dask.", code="cluster-not-installed", hint=hint) from None
    try:
        address = str(json.loads(Path(place).read_bytes())["address"] if Path(place).is_file() else place)
        # Without an address, Dask would start a cluster of its own.
        if ":" not in address:
            raise ValueError("this is neither a file nor an address")
        return Client(address, set_as_default=False)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {clipped(str(place), 200)!r}: {clipped(str(error), 200)}.",
            code="cluster-unreachable",
            hint="Give a running scheduler's address, such as tls://head:8786, or its scheduler file.",
        ) from None


def _spread(
    client: Any, known: set[Source], job: Callable[[Any, Any], Any], files: Sequence[Any], shared: Any
) -> Iterator[Any]:
    waiting: deque[tuple[list[str], Any]] = deque()
    unsent, sent, done, seconds = iter(files), 0, 0, 0.0
    try:
        with _explained(client), warnings.catch_warnings():
            _check_releases(client)
            # A task, unlike scattered data, can be made again when the worker that held it is lost.
            # As bytes, the arguments are not searched by Dask for tasks of its own.
            warnings.filterwarnings("ignore", "Sending large graph")
            everywhere = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        while done < len(files):
            with _explained(client):
                if not (threads := sum(client.nthreads().values())):
                    report_progress("Waiting for the cluster's workers")
                while sent < len(files) and len(waiting) < max(FEWEST_TASKS, TASKS_PER_THREAD * threads):
                    some = list(islice(unsent, _files_per_task(done, seconds, (len(files) - sent) // max(threads, 1))))
                    task = client.submit(_work, __version__, pickle.dumps((job, some)), everywhere, pure=False)
                    waiting.append(([source.name for source in _sources(some)], task))
                    known.update(_sources(some))
                    sent += len(some)
            names, task = waiting.popleft()
            with _explained(client, names):
                answers, taken = pickle.loads(task.result())
            done, seconds = done + len(answers), seconds + taken
            for part, notices, error in answers:
                pass_on(notices)
                if error:
                    raise error
                yield part
    finally:
        with suppress(Exception):
            client.cancel([task for _, task in waiting])


def _files_per_task(done: int, seconds: float, left_per_thread: int) -> int:
    """Quick files go several to a task once their pace is known, and singly at the end, so workers finish together."""
    in_time = int(SECONDS_PER_TASK * done / seconds) if done >= _FILES_FOR_PACE and seconds else 1
    return max(1, min(in_time, MOST_FILES_PER_TASK, left_per_thread // TASKS_PER_THREAD))


@contextmanager
def _explained(client: Any, names: Sequence[str] = ()) -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise InputError(
            f"Every worker that tried this file{f' with {listing(names[1:])}' * (len(names) > 1)} died.",
            code="cluster-worker-died",
            source=next(iter(names), None),
            hint="Give the workers more memory, and read their logs.",
        ) from None
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        hint = "Start it again, and repeat the run. The inputs are untouched."
        raise InputError("The cluster went away during the run.", code="cluster-lost", hint=hint) from None


def _check_releases(client: Any) -> None:
    """Ask through the standard library, since a machine without Strandline could not even load a task."""
    for address, release in client.run(pkgutil.resolve_name, "strandline:__version__", on_error="return").items():
        _check_release(f"The worker {address}", release if isinstance(release, str) else None, __version__)


def _check_release(worker: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        raise InputError(
            f"{worker} has {f'Strandline {theirs}' if theirs else 'no Strandline'}, but this run needs {ours}.",
            code="cluster-other-release",
            hint="Start the scheduler and its workers from the same environment as the run.",
        )


def _work(release: str, task: bytes, shared: Any) -> bytes:
    """Some files, on a worker: each one's part, notices and error, and the seconds that all took.

    Bad input is an answer, which Dask neither logs as a fault nor tries again.
    """
    answers: list[tuple[Any, list[Notice], InputError | None]] = []
    notices: list[Notice] = []
    started = time.perf_counter()
    try:
        # Workers may join after the run began.
        _check_release("A worker", __version__, release)
        job, files = pickle.loads(task)
        _keep_to_one_blas_thread()
        for file in files:
            with collect_notices() as notices:
                _check_visible(file)
                answers.append((job(file, shared), notices, None))
    except InputError as refusal:
        answers.append((None, notices, refusal))
    return pickle.dumps((answers, time.perf_counter() - started))


def _check_visible(file: Any) -> None:
    for source in _sources(file):
        if not os.access(source.path, os.R_OK):
            raise InputError(
                "A worker of the cluster cannot see this file.",
                code="cluster-cannot-see-file",
                source=source.name,
                hint="Workers need every file at the same path. Archives are unpacked in TMPDIR, so share that too.",
            )


def _sources(file: Any) -> Iterator[Source]:
    if isinstance(file, Source):
        yield file
    elif dataclasses.is_dataclass(file):
        yield from _sources([getattr(file, field.name) for field in dataclasses.fields(file)])
    elif isinstance(file, list | tuple):
        for item in file:
            yield from _sources(item)


@cache
def _keep_to_one_blas_thread() -> None:
    """For the worker's life: its threads share BLAS, so no task can tell when to lift the limit."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
