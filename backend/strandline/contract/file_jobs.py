"""Work that is the same for each of many files. It runs on threads or on a cluster, and no analysis can tell which."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from strandline.contract.parallel import map_chunks, with_progress

File = TypeVar("File")
Shared = TypeVar("Shared")
Part = TypeVar("Part")

Elsewhere = Callable[[Callable[[Any, Any], Any], Sequence[Any], Any], Iterator[Any]]
"""Takes a job, its files and what they share, and yields the parts in order."""

_elsewhere: ContextVar[Elsewhere | None] = ContextVar("elsewhere", default=None)


def map_files(
    job: Callable[[File, Shared], Part], files: Sequence[File], shared: Shared, *, stage: str
) -> Iterator[Part]:
    """Yield ``job(file, shared)`` for each file. Parts, notices and errors come in file order.

    Only a few parts wait at a time, so a caller that folds them as they come needs little memory.

    Parameters
    ----------
    job
        A module-level function, which another machine finds by name. It must not change `shared`.
    files
        Each is a `Source`, or a tuple or dataclass that holds some, such as a file with a region of it.
    shared
        What every file needs; it is sent once. It and the parts are plain data: arrays, Arrow tables, JSON values
        and dataclasses of those.
    """
    # Checked on threads too, so that a job which could not travel fails its first test.
    if pkgutil.resolve_name(f"{job.__module__}:{job.__name__}") is not job:
        raise TypeError(f"{job!r} is not a module-level function.")
    if elsewhere := _elsewhere.get():
        return with_progress(elsewhere(job, files, shared), len(files), stage)
    return map_chunks(lambda file: job(file, shared), files, stage=stage)


@contextmanager
def file_jobs_run(elsewhere: Elsewhere) -> Iterator[None]:
    token = _elsewhere.set(elsewhere)
    try:
        yield
    finally:
        _elsewhere.reset(token)
