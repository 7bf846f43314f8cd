"""Listing, describing, downloading and deleting files."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import AliasChoices, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from strandline.server.access import Caller, EditableFile, ReadableFile, TheLab, require, visible
from strandline.server.accounts.models import Account
from strandline.server.database import now
from strandline.server.downloads import BYTES, send_file
from strandline.server.files.models import File, Origin
from strandline.server.files.quota import check_room
from strandline.server.files.storage import checked_name, source_of
from strandline.server.lab import Lab
from strandline.server.projects.models import LIBRARY
from strandline.server.runs.models import Run
from strandline.server.schema import Body, Identifier, Listing, Paged, Prose, Search, View

router = APIRouter(prefix="/files", tags=["files"])


class FileView(View):
    id: str
    name: str
    size: int
    sha256: str | None
    """Null for an imported file."""
    description: str
    origin: Origin
    project: str = Field(validation_alias=AliasChoices("project_id", "project"))
    created: datetime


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
) -> Listing[FileView]:
    """The newest first, from one project or from all that the caller can read."""
    equal = {key: value for key, value in {"origin": origin, "sha256": sha256}.items() if value}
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


@router.patch("/{file_id}")
def change_file(body: FileChange, file: EditableFile, caller: Caller, lab: TheLab) -> FileView:
    """Rename or describe a file, or move it to another project, such as the library."""
    with lab.transaction() as db:
        db.add(file)
        if body.name is not None:
            file.name = checked_name(body.name)
        if body.description is not None:
            file.description = body.description
        move(lab, db, caller, file, body.project)
    return FileView.model_validate(file)


@router.delete("/{file_id}", status_code=204)
def delete_file(file: EditableFile, lab: TheLab) -> None:
    """Move a file to the trash. Runs that were already submitted still get it."""
    with lab.transaction() as db:
        db.add(file)
        file.deleted = now()


def move(lab: Lab, db: Session, caller: Account, item: File | Run, project_id: str | None) -> None:
    if project_id is None or project_id == item.project_id:
        return
    require(db, caller, project_id, "editor")
    # What leaves the library starts to count against a quota.
    if item.project_id == LIBRARY:
        check_room(lab, db, caller, project_id, 0 if isinstance(item, File) and item.import_path else item.size)
        item.account_id = caller.id
    item.project_id = project_id
