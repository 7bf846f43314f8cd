"""Listing, describing, downloading and deleting files."""

import hashlib
from datetime import datetime
from functools import partial
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Query, Request, Response
from pydantic import AliasChoices, Field
from sqlalchemy import select

from strandline.server.access import Caller, Destination, EditableFile, ReadableFile, TheLab, visible
from strandline.server.downloads import BYTES, send_file
from strandline.server.files.models import File, Origin
from strandline.server.files.storage import checked_name, source_of
from strandline.server.projects import items
from strandline.server.schema import Body, Identifier, Listing, Paged, Prose, Search, View

router = APIRouter(prefix="/files", tags=["files"])

CHECKED_BYTES = 16 << 20


class FileView(View):
    id: str
    name: str
    size: int
    sha256: str | None
    """Null for an imported file."""
    description: str
    origin: Origin
    project: str = Field(validation_alias=AliasChoices("project_id", "project"))
    account_id: str
    """Its maker, who may move and erase it, as its project's owners may."""
    created: datetime


class Checksums(View):
    block_bytes: int = CHECKED_BYTES
    sha256: list[str]


class FileChange(Body):
    name: Prose | None = None
    description: Prose | None = None
    project: Identifier | None = None


@router.get("")
def list_files(
    caller: Caller,
    lab: TheLab,
    window: Paged,
    project: str | None = None,
    search: Search = "",
    origin: Origin | None = None,
    sha256: str | None = None,
    name: str | None = None,
    size: Annotated[int | None, Query(ge=0, le=2**62)] = None,
) -> Listing[FileView]:
    """The newest first, from one project or from all that the caller can read."""
    given = {"origin": origin, "sha256": sha256, "name": name, "size": size}
    equal = {key: value for key, value in given.items() if value not in (None, "")}
    matches = File.name.icontains(search, autoescape=True) | File.description.icontains(search, autoescape=True)
    with lab.transaction() as db:
        query = select(File).filter_by(complete=True, **equal).where(visible(db, caller, File, project), matches)
        total, files = window.of(db, query.order_by(File.created.desc(), File.id))
    return Listing(total=total, items=[FileView.model_validate(file) for file in files])


@router.get("/{file_id}")
def get_file(file: ReadableFile) -> FileView:
    return FileView.model_validate(file)


@router.get("/{file_id}/content", **BYTES)
def download_file(file: ReadableFile, lab: TheLab) -> Response:
    return send_file(source_of(lab, file).path, file.name)


@router.get("/{file_id}/checksums")
async def get_checksums(file: ReadableFile, lab: TheLab, request: Request) -> Checksums:
    """A hash of each block, by which a browser, which cannot hash a stream, sees that it need not send a file again."""

    def read() -> Checksums:
        with source_of(lab, file).path.open("rb") as stream:
            blocks = iter(partial(stream.read, CHECKED_BYTES), b"")
            return Checksums(sha256=[hashlib.sha256(block).hexdigest() for block in blocks])

    return await run_sync(read, limiter=request.app.state.hashers)


@router.patch("/{file_id}")
def change_file(body: FileChange, file: EditableFile, caller: Caller, lab: TheLab) -> FileView:
    """Rename or describe a file, or move it to another project. Only its maker and the project's owners move it."""
    with lab.transaction() as db:
        db.add(file)
        if body.name is not None:
            file.name = checked_name(body.name)
        if body.description is not None:
            file.description = body.description
        items.move(lab, db, caller, file, body.project)
    return FileView.model_validate(file)


@router.post("/{file_id}/copy", status_code=201)
def copy_file(file: ReadableFile, project: Destination, caller: Caller, lab: TheLab) -> FileView:
    """The copy is the caller's own, and counts against their quota."""
    return FileView.model_validate(items.copy_file(lab, caller, file, project))


@router.delete("/{file_id}", status_code=204)
def delete_file(file: EditableFile, caller: Caller, lab: TheLab) -> None:
    """Move a file to the trash. Runs that were already submitted still get it."""
    with lab.transaction() as db:
        items.delete(db, caller, file)
