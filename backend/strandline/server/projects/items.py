"""Moving, copying and deleting, which are alike for files and runs."""

import shutil
from typing import Any

from sqlalchemy import insert, literal, select, update
from sqlalchemy.orm import Session
from sqlalchemy.orm.exc import StaleDataError

from strandline.results.saving import link_or_copy, link_or_copy_folder
from strandline.server.access import require
from strandline.server.accounts.models import Account
from strandline.server.database import new_id, now
from strandline.server.files import storage
from strandline.server.files.models import File
from strandline.server.files.quota import check_quota, check_room
from strandline.server.folder import flush
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError
from strandline.server.projects import custody
from strandline.server.runs.models import UNFINISHED, Run, RunInput


def move(lab: Lab, db: Session, caller: Account, item: File | Run, project_id: str | None) -> None:
    if project_id is None or project_id == item.project_id:
        return
    require(db, caller, project_id, "editor")
    if not custody.has_custody(db, caller, item):
        raise custody.not_yours("move", "Copy it instead.")
    payer = custody.payer(db, item.account_id, project_id)
    if payer and payer != custody.payer(db, item.account_id, item.project_id):
        size = 0 if isinstance(item, File) and item.origin == "import" else item.size
        check_quota(lab, db, payer, size, asking=caller)
    _change(db, item, project_id=project_id)


def delete(db: Session, caller: Account, item: File | Run) -> None:
    _change(db, item, **custody.deletion(db, caller, item))


def _change(db: Session, item: File | Run, **values: Any) -> None:
    """The right to change an item was judged by where it lay, so it must still lie there."""
    table = type(item)
    unmoved = update(table).filter_by(id=item.id, project_id=item.project_id, deleted=None)
    if not db.scalar(unmoved.values(values).returning(table.id)):
        raise StaleDataError


def copy_file(lab: Lab, caller: Account, file: File, project_id: str) -> File:
    """The copy is the caller's. Stored bytes never change, so the two share them where the disk allows."""
    source = storage.source_of(lab, file)
    if file.origin == "import":
        copy = File(**_columns(file) | _fresh("file", caller, project_id))
        with lab.transaction() as db:
            db.add(copy)
        return copy
    copy = storage.begin(lab, caller, project_id, file.name, file.size, file.origin)
    try:
        arriving = lab.folder.scratch / copy.id
        link_or_copy(source.path, arriving)
        arriving.replace(lab.folder.file(copy.id))
        copy.description = file.description
        return storage.finish(lab, copy, file.sha256)
    except Exception:
        storage.discard(lab, copy)
        raise


def copy_run(lab: Lab, caller: Account, run: Run, project_id: str) -> str:
    """The copy is the caller's, and still names the person who started the run. Returns its id."""
    if run.state in UNFINISHED:
        raise RefusedError(409, "A run can be copied once it has finished.", code="no-result")
    origin = {"started_by_id": run.started_by_id or run.account_id, "turn": 0}
    copy = Run(**_columns(run) | _fresh("run", caller, project_id) | origin)
    inputs = RunInput.__table__.columns
    copied = [literal(copy.id) if column.name == "run_id" else column for column in inputs]
    try:
        link_or_copy_folder(lab.folder.run(run.id), folder := lab.folder.run(copy.id))
        flush(*folder.rglob("*"), folder, folder.parent)
        with lab.transaction() as db:
            check_room(lab, db, caller, project_id, run.size)
            db.add(copy)
            db.flush()
            db.execute(insert(RunInput).from_select(list(inputs), select(*copied).where(RunInput.run_id == run.id)))
    except (OSError, RefusedError):
        shutil.rmtree(lab.folder.run(copy.id), ignore_errors=True)
        raise
    return copy.id


def _columns(item: File | Run) -> dict[str, Any]:
    return {column.name: getattr(item, column.name) for column in item.__table__.columns}


def _fresh(kind: str, caller: Account, project_id: str) -> dict[str, Any]:
    return {"id": new_id(kind), "account_id": caller.id, "project_id": project_id, "created": now()}
