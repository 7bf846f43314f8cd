"""Resumable uploads that skip what the server already has."""

import base64
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import httpx2

from strandline.client.connection import Connection, ServerError, UnavailableError
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source

CHUNK_BYTES = 32 << 20
_TUS = {"Tus-Resumable": "1.0.0"}


def upload(connection: Connection, source: Source, project: str, on_progress: Callable[[int], None]) -> str:
    """Returns the file's id. `on_progress` hears how many of its bytes have arrived."""
    size = source.path.stat().st_size
    with source.path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        for known in connection.get("/files", sha256=digest, search=source.name, limit=10_000)["items"]:
            if known["name"] == source.name and known["project"] in (project, "library"):
                return str(known["id"])
        name = base64.b64encode(source.name.encode(errors="replace")).decode()
        headers = _TUS | {"Upload-Length": str(size), "Upload-Metadata": f"filename {name}"}
        create = partial(connection.send, "POST", "/uploads", params={"project": project}, headers=headers)
        file_id = connection.patiently(create).headers["Location"].rpartition("/")[2]
        transfer = _Transfer(connection, f"/uploads/{file_id}", stream, size)
        try:
            while (arrived := connection.patiently(transfer.advance)) < size:
                on_progress(arrived)
        except BaseException:
            # Nothing would resume it, and it counts in full against the quota.
            with suppress(ServerError, InputError):
                connection.send("DELETE", f"/uploads/{file_id}", headers=_TUS, timeout=10)
            raise
    if connection.get(f"/files/{file_id}")["sha256"] != digest:
        connection.send("DELETE", f"/files/{file_id}")
        raise ServerError(f"{source.name} changed while it was being uploaded.")
    return file_id


class _Transfer:
    def __init__(self, connection: Connection, path: str, stream: BinaryIO, size: int) -> None:
        self._send = partial(connection.send, path=path)
        self._stream = stream
        self._size = size
        self._offset: int | None = 0

    def advance(self) -> int:
        """Send a chunk or, after a failure, ask how much arrived."""
        offset, self._offset = self._offset, None
        response = self._send("HEAD", headers=_TUS) if offset is None else self._append(offset)
        self._offset = int(response.headers["Upload-Offset"])
        return self._offset

    def _append(self, offset: int) -> httpx2.Response:
        self._stream.seek(offset)
        if not (chunk := self._stream.read(CHUNK_BYTES)) and offset < self._size:
            raise ServerError("A file shrank while it was being uploaded.")
        headers = _TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
        try:
            return self._send("PATCH", headers=headers, content=chunk)
        except InputError as error:
            # The server was still storing the end of a broken request when it was asked for the offset.
            raise UnavailableError(str(error)) if error.code == "wrong-offset" else error from None
