"""Child processes that a request waits for: previews, examples, exports and reports."""

import logging
import shutil
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import anyio
from fastapi import Request
from starlette.requests import ClientDisconnect

from strandline.server.lab import Lab
from strandline.server.problems import RefusedError
from strandline.server.worker.process import Child

log = logging.getLogger(__name__)

PREVIEW_SECONDS = 300
# Runs stop at half of the reserve, so an errand that fills the disk ends before they do.
_RESERVE_LEFT = 0.75


class Places:
    """Room for a few errands of one kind, of which no one person can take all."""

    def __init__(self, total: int, each: int) -> None:
        self._all = anyio.Semaphore(total)
        self._own: defaultdict[str, anyio.Semaphore] = defaultdict(lambda: anyio.Semaphore(each))

    @asynccontextmanager
    async def take(self, username: str) -> AsyncIterator[None]:
        async with self._own[username], self._all:
            yield


def places_by_task() -> dict[str, Places]:
    """Long downloads never hold up a form."""
    downloads = Places(3, each=2)
    return {"preview": Places(4, each=2), "example": Places(2, each=1), "export": downloads, "readable": downloads}


@contextmanager
def scratch_folder(lab: Lab) -> Iterator[Path]:
    scratch = Path(tempfile.mkdtemp(dir=lab.folder.scratch))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


async def errand(request: Request, lab: Lab, scratch: Path, task: str, **job: Any) -> Any:
    """Do a task in a child, which is killed if the caller leaves."""
    async with request.app.state.places[task].take(request.state.username):
        await _check_caller(request)
        started = anyio.current_time()
        with Child(lab, scratch, scratch / "log.txt", {"task": task, **job}, reserve_left=_RESERVE_LEFT) as child:
            while not child.is_done(0):
                await anyio.sleep(0.03)
                await _check_caller(request)
                if task == "preview" and anyio.current_time() - started > PREVIEW_SECONDS:
                    message = f"The preview took longer than the limit of {PREVIEW_SECONDS // 60} minutes."
                    raise RefusedError(408, message, code="slow-preview", hint="You can start the run without it.")
            try:
                return child.answer()
            except RefusedError as error:
                if error.status == 500:
                    output = (scratch / "log.txt").read_text(encoding="utf-8", errors="replace")
                    log.error("A child failed at the task %s: %s\n%s", task, error.message, output[-5000:])
                raise


async def _check_caller(request: Request) -> None:
    if await request.is_disconnected():
        raise ClientDisconnect
