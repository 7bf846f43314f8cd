"""Uploads: one streamed PUT, or the resumable tus 1.0 protocol with its creation and termination extensions.

A tus upload's offset is the size of its file, so no kill can make the two disagree.
"""

import base64
import fcntl
import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Annotated, Any, BinaryIO

import anyio
from anyio.to_thread import run_sync
from fastapi import APIRouter, Header, Request, Response
from sqlalchemy import select
from starlette.requests import ClientDisconnect

from strandline.contract.errors import InputError
from strandline.server.access import Caller, Destination, OwnUpload, TheLab, at_least, roles, visible
from strandline.server.files import storage
from strandline.server.files.models import File
from strandline.server.files.routes import FileView
from strandline.server.folder import flush
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, disk_full
from strandline.server.schema import API, Listing, Paged, View
from strandline.server.settings import GB

router = APIRouter(prefix="/uploads", tags=["uploads"], max_body_size=2**62)

BLOCK_BYTES = 4 << 20
IDLE_SECONDS = 60
_TUS = {"Tus-Resumable": "1.0.0"}
_TUS_TYPE = "application/offset+octet-stream"

ByteCount = Annotated[int, Header(ge=0, le=2**62)]


def _raw_body(media_type: str) -> dict[str, Any]:
    return {"requestBody": {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}}


@router.put("/{name:path}", status_code=201, openapi_extra=_raw_body("application/octet-stream"))
async def upload_file(name: str, project: Destination, caller: Caller, lab: TheLab, request: Request) -> FileView:
    """Store the request's body, as from `curl -T`. The name may start with folders."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        hint = "Send the file itself as the body: curl -T, or data= in place of files= in Python."
        raise RefusedError(415, "The file is wrapped in a form.", code="wrong-content-type", hint=hint)
    file = await run_sync(storage.begin, lab, caller, project, name, int(request.headers.get("content-length", 0)))
    digest = hashlib.sha256()

    def store(out: BinaryIO, block: bytearray) -> None:
        if out.tell() + len(block) > file.size:
            storage.grow(lab, caller, file, out.tell() + len(block))
        _append(lab, out, block)
        digest.update(block)

    try:
        with lab.folder.file(file.id).open("ab") as out:
            async for block in _blocks(request):
                await run_sync(store, out, block)
        return FileView.model_validate(await run_sync(storage.finish, lab, file, digest.hexdigest()))
    except Exception:
        await run_sync(storage.discard, lab, file)
        raise


class Unfinished(View):
    id: str
    name: str
    project: str
    size: int
    received: int
    created: datetime


@router.get("")
def list_uploads(caller: Caller, lab: TheLab, window: Paged, project: str | None = None) -> Listing[Unfinished]:
    """The caller's unfinished uploads, which count in full against their quota."""

    def view(file: File) -> Unfinished:
        received = 0
        with suppress(FileNotFoundError):
            received = lab.folder.file(file.id).stat().st_size
        named = {"id": file.id, "name": file.name, "project": file.project_id}
        return Unfinished(**named, size=file.size, received=received, created=file.created)

    with lab.transaction() as db:
        own = select(File).filter_by(account_id=caller.id, complete=False, origin="upload")
        edited = File.project_id.in_(at_least(roles(db, caller), "editor")) & visible(db, caller, File, project)
        total, files = window.of(db, own.where(edited).order_by(File.created.desc(), File.id))
    return Listing(total=total, items=list(map(view, files)))


@router.options("", status_code=204)
def describe_tus(lab: TheLab) -> Response:
    abilities = {"Tus-Extension": "creation,termination", "Tus-Max-Size": str(int(lab.settings.upload_gb * GB))}
    return Response(status_code=204, headers={**_TUS, "Tus-Version": "1.0.0", **abilities})


@router.post("", status_code=201, response_class=Response)
def create_upload(
    project: Destination,
    caller: Caller,
    lab: TheLab,
    upload_length: ByteCount,
    upload_metadata: Annotated[str, Header()],
) -> Response:
    """Start a tus upload, named by the metadata `filename`. `Location` ends in the id that the file will have."""
    file = storage.begin(lab, caller, project, _file_name(upload_metadata), upload_length)
    _settle(lab, file)
    # A path alone stays right behind any proxy.
    return Response(status_code=201, headers={**_TUS, "Location": f"{API}/uploads/{file.id}"})


@router.head("/{file_id}", response_class=Response)
def get_upload_offset(file: OwnUpload, lab: TheLab) -> Response:
    return Response(headers={**_settle(lab, file), "Upload-Length": str(file.size)})


@router.patch("/{file_id}", status_code=204, openapi_extra=_raw_body(_TUS_TYPE))
async def append_to_upload(file: OwnUpload, lab: TheLab, request: Request, upload_offset: ByteCount) -> Response:
    if request.headers.get("content-type") != _TUS_TYPE:
        raise RefusedError(415, f"A tus upload is sent as {_TUS_TYPE}.", code="wrong-content-type")
    too_long = RefusedError(413, "This is more than the upload's announced length.", code="upload-too-long")
    with _exclusively(lab, file) as out:
        if upload_offset != out.tell():
            raise RefusedError(409, f"The upload is at byte {out.tell()}, not {upload_offset}.", code="wrong-offset")
        if upload_offset + int(request.headers.get("content-length", 0)) > file.size:
            raise too_long
        async for block in _blocks(request):
            if out.tell() + len(block) > file.size:
                raise too_long
            await run_sync(_append, lab, out, block)
    return Response(status_code=204, headers=await run_sync(_settle, lab, file))


@router.delete("/{file_id}", status_code=204)
def abandon_upload(file: OwnUpload, lab: TheLab) -> Response:
    if file.complete:
        raise RefusedError(409, "This upload is complete.", code="upload-complete", hint="Delete the file instead.")
    storage.discard(lab, file)
    return Response(status_code=204, headers=_TUS)


def _file_name(metadata: str) -> str:
    pairs = dict(pair.strip().partition(" ")[::2] for pair in metadata.split(","))
    try:
        return base64.b64decode(pairs.get("filename") or pairs["name"], validate=True).decode()
    except (KeyError, ValueError):
        raise InputError("Upload-Metadata needs a filename, as UTF-8 in base64.", code="bad-file-name") from None


async def _blocks(request: Request) -> AsyncIterator[bytearray]:
    """The body in large blocks. If the sender goes away or falls silent, what arrived comes first."""
    chunks, block = request.stream(), bytearray()
    try:
        while True:
            with anyio.fail_after(IDLE_SECONDS):
                chunk = await anext(chunks, b"")
            block += chunk
            if len(block) >= BLOCK_BYTES or not chunk:
                yield block
                block = bytearray()
            if not chunk:
                return
    except (ClientDisconnect, TimeoutError):
        yield block
        raise ClientDisconnect from None


def _append(lab: Lab, out: BinaryIO, block: bytearray) -> None:
    if block and len(block) > lab.spare_bytes():
        raise disk_full()
    out.write(block)
    out.flush()


@contextmanager
def _exclusively(lab: Lab, file: File) -> Iterator[BinaryIO]:
    with lab.folder.file(file.id).open("ab") as out:
        try:
            fcntl.flock(out, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(423, "Another request is writing this upload.", code="upload-busy") from None
        out.seek(0, 2)
        yield out


def _settle(lab: Lab, file: File) -> dict[str, str]:
    """Make what has arrived durable and report it. Clients take a full offset for success, so complete it first."""
    path = lab.folder.file(file.id)
    try:
        offset = path.stat().st_size
    except FileNotFoundError:
        raise RefusedError(404, "This upload was abandoned.", code="not-found") from None
    if offset < file.size:
        flush(path)
    elif not file.complete:
        storage.finish(lab, file)
    return {**_TUS, "Upload-Offset": str(offset)}
