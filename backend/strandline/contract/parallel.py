"""How a run uses several threads, with the same answer for any number of them.

Chunks are fixed by the data, never by the thread count. A chunk that draws random numbers takes its
seed from `chunk_seeds`. Results and notices are combined in chunk order.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import TypeVar

from strandline.contract.cgroups import cpu_limit
from strandline.contract.notices import Notice, collect_notices, pass_on
from strandline.contract.progress import report_progress

Chunk = TypeVar("Chunk")
Answer = TypeVar("Answer")

_threads: ContextVar[int] = ContextVar("threads", default=1)


def available_cores() -> int:
    """The cores that this process may run on, or fewer under a quota such as ``docker --cpus``."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(cpu_limit() or cores))


@contextmanager
def use_threads(count: int) -> Iterator[None]:
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def map_chunks(
    work: Callable[[Chunk], Answer], chunks: Sequence[Chunk], *, stage: str | None = None
) -> Iterator[Answer]:
    """Yield `work(chunk)` for each chunk in order, computed on the run's threads.

    Only a few answers wait at a time, so a caller that folds them as they come needs little memory.
    """
    threads = min(_threads.get(), len(chunks))
    answers = _in_threads(work, chunks, threads) if threads > 1 else map(work, chunks)
    yield from with_progress(answers, len(chunks), stage) if stage else answers


def with_progress(answers: Iterable[Answer], total: int, stage: str) -> Iterator[Answer]:
    report_progress(stage, 0)
    for done, answer in enumerate(answers, 1):
        report_progress(stage, done, total)
        yield answer


def map_stream(work: Callable[[Chunk], Answer], blocks: Iterable[Chunk]) -> Iterator[Answer]:
    """Like `map_chunks`, for blocks that the calling thread reads or makes as they are needed."""
    threads = _threads.get()
    return _in_threads(work, blocks, threads) if threads > 1 else map(work, blocks)


def side_by_side(jobs: Sequence[Callable[[], Answer]]) -> list[Answer]:
    """Do a few unlike jobs at once, such as reading two inputs. Put the longest first.

    Unlike a chunk, a job keeps the run's threads for chunks of its own, so the last to finish can use them all.
    """
    threads = min(_threads.get(), len(jobs))
    if threads < 2:
        return [job() for job in jobs]
    with _pool(threads) as pool:
        return [_finish(started) for started in [_start(pool, job, _threads.get()) for job in jobs]]


def consume_behind(consume: Callable[[Chunk], object], blocks: Iterable[Chunk]) -> None:
    """Pass each block to `consume`, in order, while the next one is being made."""
    if _threads.get() < 2:
        for block in blocks:
            consume(block)
        return
    with _pool(1) as pool:
        previous = None
        for block in blocks:
            started = _start(pool, partial(consume, block), 1)
            if previous:
                _finish(previous)
            previous = started
        if previous:
            _finish(previous)


def _in_threads(work: Callable[[Chunk], Answer], chunks: Iterable[Chunk], threads: int) -> Iterator[Answer]:
    waiting: deque[Future[tuple[Answer, list[Notice]]]] = deque()
    with _pool(threads) as pool:
        for chunk in chunks:
            waiting.append(_start(pool, partial(work, chunk), 1))
            if len(waiting) >= 2 * threads:
                yield _finish(waiting.popleft())
        while waiting:
            yield _finish(waiting.popleft())


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start(pool: ThreadPoolExecutor, job: Callable[[], Answer], threads: int) -> Future[tuple[Answer, list[Notice]]]:
    def apart() -> tuple[Answer, list[Notice]]:
        with use_threads(threads), collect_notices() as notices:
            return job(), notices

    return pool.submit(copy_context().run, apart)


def _finish(started: Future[tuple[Answer, list[Notice]]]) -> Answer:
    answer, notices = started.result()
    pass_on(notices)
    return answer


def spans(length: int, size: int) -> list[slice]:
    """Cut 0..length into consecutive slices of `size`; the last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def chunk_seeds(seed: int, count: int, *stream: int) -> list[int]:
    """Independent 32-bit seeds, one per chunk. Each use of one run's seed names its own `stream`."""
    import numpy as np

    return [int(word) for word in np.random.SeedSequence([seed, *stream]).generate_state(count)]
