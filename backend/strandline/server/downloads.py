"""Downloads. Those that are made on request hold little memory and disk, and let go of both when the client does."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Generator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

import anyio
from anyio.to_thread import run_sync
from fastapi import Depends, Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from strandline.server.access import Caller, TheLab
from strandline.server.folder import folder_size
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError

MOST_DOWNLOADS = 32
"""Of one person, at a time. Stored files cost nothing to send, and do not count."""
SHARE_OF_SPARE_DISK = 0.1
"""What one person's unfinished downloads may hold before the next is refused."""
TSV_ROWS = 2048
"""A paused download keeps one block of this many rows in memory."""

_BINARY, _TSV = "application/octet-stream", "text/tab-separated-values"
BYTES: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {_BINARY: {}}}}}
TSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {_TSV: {}}}}}
"""Route settings that describe a download in the OpenAPI schema."""


def send_file(path: Path, name: str) -> Response:
    """Users' files are never shown as pages of this site. Range requests work."""
    return FileResponse(path, headers=_attachment(name), media_type=_BINARY)


def _attachment(name: str) -> dict[str, str]:
    encoded = quote(PurePosixPath(name).name, safe="")
    return {"Content-Disposition": f"attachment; filename*=utf-8''{encoded}"}


class Downloads:
    """All that are under way. They share a few threads, so that they cannot crowd out other requests."""

    def __init__(self) -> None:
        self.threads = anyio.CapacityLimiter(2)
        self.of_account: defaultdict[str, list[Download]] = defaultdict(list)


class Download(ExitStack):
    """What one response needs until it is sent, or given up."""

    def __init__(self, lab: Lab, threads: anyio.CapacityLimiter, siblings: list["Download"]) -> None:
        super().__init__()
        self._lab = lab
        self._threads = threads
        self._siblings = siblings
        self._scratch: Path | None = None
        if len(siblings) >= MOST_DOWNLOADS:
            raise _too_many(f"You already have {MOST_DOWNLOADS} downloads under way.")
        siblings.append(self)
        self.callback(siblings.remove, self)

    def scratch(self) -> Path:
        """A folder for files that have to be written before they are sent."""
        with suppress(FileNotFoundError):
            held = sum(folder_size(other._scratch) for other in self._siblings if other._scratch)
            if held > SHARE_OF_SPARE_DISK * max(0, self._lab.spare_bytes()):
                raise _too_many("Your unfinished downloads take up too much of the server's disk.")
        self._scratch = Path(tempfile.mkdtemp(dir=self._lab.folder.scratch))
        self.callback(shutil.rmtree, self._scratch, ignore_errors=True)
        return self._scratch

    def stream(self, blocks: Generator[bytes], name: str) -> Response:
        """Make each block only when the client has taken the one before."""

        async def in_threads() -> AsyncIterator[bytes]:
            while (block := await run_sync(next, blocks, None, limiter=self._threads)) is not None:
                yield block

        def close() -> None:
            # A server that is stopping does not wait for the block that is being made.
            with suppress(ValueError):
                blocks.close()

        self.callback(close)
        headers = _attachment(name) | {"Accept-Ranges": "none"}
        return StreamingResponse(in_threads(), headers=headers, media_type=_TSV if name.endswith(".tsv") else _BINARY)


def _too_many(message: str) -> RefusedError:
    hint = "Let some of them finish, or cancel them."
    return RefusedError(429, message, code="too-many-downloads", hint=hint, headers={"Retry-After": "5"})


async def _download(request: Request, caller: Caller, lab: TheLab) -> AsyncIterator[Download]:
    downloads: Downloads = request.app.state.downloads
    with Download(lab, downloads.threads, downloads.of_account[caller.id]) as download:
        yield download


NewDownload = Annotated[Download, Depends(_download)]
