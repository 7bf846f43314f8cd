"""Deleted files, runs and projects, which can be restored until they expire."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from fastapi import APIRouter, BackgroundTasks
from sqlalchemy import Select, literal, select, union_all, update
from sqlalchemy.orm import Session

from strandline.server.access import Caller, TheLab, at_least, roles, trashed
from strandline.server.accounts.models import Account
from strandline.server.files.models import File
from strandline.server.lab import Lab
from strandline.server.problems import not_found
from strandline.server.projects.models import Project
from strandline.server.projects.purge import purge, trash_cutoff
from strandline.server.runs.models import Run
from strandline.server.schema import Listing, Paged, View

router = APIRouter(prefix="/trash", tags=["trash"])

# Erasing is expiring early, whatever `trash_days` is. The bytes go once no backup or unfinished run needs them.
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)


class TrashItem(View):
    id: str
    kind: Literal["file", "run", "project"]
    name: str
    project: str
    size: int | None
    deleted: datetime
    expires: datetime


@router.get("")
def list_trash(caller: Caller, lab: TheLab, window: Paged) -> Listing[TrashItem]:
    """What the caller can restore, the latest first."""
    kept = timedelta(days=lab.settings.trash_days)
    with lab.transaction() as db:
        items = union_all(*_contents(lab, db, caller)).subquery()
        total, ids = window.of(db, select(items.c.id).order_by(items.c.deleted.desc(), items.c.id))
        rows = {row.id: row for row in db.execute(select(items).where(items.c.id.in_(ids)))}
    found = [rows[item_id] for item_id in ids if item_id in rows]
    return Listing(total=total, items=[TrashItem(**row._asdict(), expires=row.deleted + kept) for row in found])


@router.post("/{item_id}/restore", status_code=204)
def restore_item(item_id: str, caller: Caller, lab: TheLab) -> None:
    with lab.transaction() as db:
        _restorable(lab, db, caller, item_id).deleted = None


@router.delete("/{item_id}", status_code=204)
def erase_item(item_id: str, caller: Caller, lab: TheLab, afterwards: BackgroundTasks) -> None:
    """Erase for good."""
    with lab.transaction() as db:
        _restorable(lab, db, caller, item_id).deleted = _LONG_AGO
    afterwards.add_task(purge, lab)


@router.delete("", status_code=204)
def empty_trash(caller: Caller, lab: TheLab, afterwards: BackgroundTasks) -> None:
    """Erase for good all that `GET /trash` lists."""
    tables: tuple[type[File | Run | Project], ...] = (File, Run, Project)
    with lab.transaction() as db:
        for table, listed in zip(tables, _contents(lab, db, caller), strict=True):
            db.execute(update(table).where(table.id.in_(select(listed.subquery().c.id))).values(deleted=_LONG_AGO))
    afterwards.add_task(purge, lab)


def _contents(lab: Lab, db: Session, account: Account) -> list[Select[str, str, str, str, int, datetime | None]]:
    edited, owned = at_least(roles(db, account), "editor"), at_least(roles(db, account, deleted=True), "owner")
    return [
        select(
            table.id,
            literal(table.__tablename__).label("kind"),
            table.name,
            project.label("project"),
            size.label("size"),
            table.deleted,
        ).where(project.in_(projects), table.deleted > trash_cutoff(lab))
        for table, project, size, projects in (
            (File, File.project_id, File.size, edited),
            (Run, Run.project_id, Run.size, edited),
            (Project, Project.id, literal(None, File.size.type), owned),
        )
    ]


def _restorable(lab: Lab, db: Session, account: Account, item_id: str) -> File | Run | Project:
    item = trashed(db, account, item_id)
    if item.deleted is None or item.deleted <= trash_cutoff(lab):
        raise not_found("deleted item")
    return item
