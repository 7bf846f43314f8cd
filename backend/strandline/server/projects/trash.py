"""Deleted files, runs and projects, which can be restored until they expire or are erased."""

from datetime import datetime, timedelta
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field
from sqlalchemy import ColumnElement, Row, Select, false, func, literal, select, true, union_all, update
from sqlalchemy.orm import Session

from strandline.formats.archives import MAX_FILES
from strandline.server.access import Caller, TheLab, at_least, require, roles
from strandline.server.accounts.models import Account
from strandline.server.accounts.views import Person
from strandline.server.files.models import File
from strandline.server.lab import Lab
from strandline.server.problems import not_found
from strandline.server.projects import custody
from strandline.server.projects.models import Project
from strandline.server.projects.purge import ERASED, expired
from strandline.server.runs.models import Run
from strandline.server.schema import Body, Identifier, Listing, Paged, View

router = APIRouter(prefix="/trash", tags=["trash"])

Table = type[File] | type[Run] | type[Project]
_TABLES: tuple[Table, ...] = (File, Run, Project)


class TrashItem(View):
    id: str
    kind: Literal["file", "run", "project"]
    name: str
    project: str
    size: int
    made_by: Person | None
    """Null for a project."""
    deleted_by: Person | None
    """Null where that was not recorded."""
    deleted: datetime
    expires: datetime | None
    """Null while it waits for its maker or an owner of its project, because someone else deleted it."""
    can_erase: bool


class Chosen(Body):
    ids: Annotated[list[Identifier], Field(max_length=MAX_FILES)]


class Done(View):
    count: int
    """Ids that are no longer in the caller's trash are passed over."""


@router.get("")
def list_trash(
    caller: Caller,
    lab: TheLab,
    window: Paged,
    project: str | None = None,
    erasable: Annotated[bool, Query(description="Only what the caller may erase.")] = False,
) -> Listing[TrashItem]:
    """What the caller can restore, the latest first."""
    with lab.transaction() as db:
        items = union_all(*(_contents(lab, db, caller, table) for table in _TABLES)).subquery()
        wanted = select(items.c.id).where(items.c.project == project if project else true())
        wanted = wanted.where(items.c.can_erase) if erasable else wanted
        total, ids = window.of(db, wanted.order_by(items.c.deleted.desc(), items.c.id))
        rows = {row.id: row for row in db.execute(select(items).where(items.c.id.in_(ids)))}
        people = {account.id: Person.model_validate(account) for account in db.scalars(select(Account))}
        return Listing(total=total, items=[_view(lab, db, rows[one], people) for one in ids if one in rows])


@router.post("/restore")
def restore_items(body: Chosen, caller: Caller, lab: TheLab) -> Done:
    with lab.transaction() as db:
        return Done(count=_restore(lab, db, caller, body.ids))


@router.post("/erase")
def erase_items(body: Chosen, caller: Caller, lab: TheLab, request: Request) -> Done:
    """Erase exactly these for good; or none, if one of them is neither the caller's nor in a project that they own."""
    with lab.transaction() as db:
        count = _erase(lab, db, caller, body.ids)
    request.app.state.purger.wake()
    return Done(count=count)


@router.post("/{item_id}/restore", status_code=204)
def restore_item(item_id: str, caller: Caller, lab: TheLab) -> None:
    with lab.transaction() as db:
        if not _restore(lab, db, caller, [item_id]):
            _explain_absence(db, caller, item_id)


@router.delete("/{item_id}", status_code=204)
def erase_item(item_id: str, caller: Caller, lab: TheLab, request: Request) -> None:
    """Erase for good."""
    with lab.transaction() as db:
        if not _erase(lab, db, caller, [item_id]):
            _explain_absence(db, caller, item_id)
    request.app.state.purger.wake()


@router.delete("", status_code=204)
def empty_trash(caller: Caller, lab: TheLab, request: Request) -> None:
    """Erase for good what the caller deleted and may erase. What others deleted has to be named to `/trash/erase`."""
    with lab.transaction() as db:
        for table in _TABLES:
            # Where the deleter was not recorded, it is taken to be the person who is charged.
            charged = table.payer_id if issubclass(table, Project) else table.account_id
            deleted = func.coalesce(table.deleted_by_id, charged) == caller.id
            own = _listed(lab, db, caller, table) & _erasable(db, caller, table) & deleted
            _mark(db, table, own, ERASED)
    request.app.state.purger.wake()


def _listed(lab: Lab, db: Session, account: Account, table: Table) -> ColumnElement[bool]:
    """Editors see a project's deleted files and runs; a deleted project is its owners'."""
    if issubclass(table, Project):
        within = table.id.in_(at_least(roles(db, account, deleted=True), "owner"))
    else:
        within = table.project_id.in_(at_least(roles(db, account), "editor"))
    return within & table.deleted.is_not(None) & ~expired(lab, table)


def _erasable(db: Session, account: Account, table: Table) -> ColumnElement[bool]:
    return true() if issubclass(table, Project) else custody.in_custody(db, account, table)


def _contents(lab: Lab, db: Session, account: Account, table: Table) -> Select[*tuple[Any, ...]]:
    facts: dict[str, Any]
    if issubclass(table, Project):
        nobody, unknown = literal(None, Account.id.type), literal(None, File.size.type)
        facts = {"project": table.id, "size": unknown, "made_by": nobody, "awaits": false()}
    else:
        facts = {"project": table.project_id, "size": table.size, "made_by": table.account_id}
        facts["awaits"] = table.awaits_custodian
    facts |= {"kind": literal(table.__tablename__), "can_erase": _erasable(db, account, table)}
    labelled = [column.label(name) for name, column in facts.items()]
    listed = _listed(lab, db, account, table)
    return select(table.id, table.name, table.deleted, table.deleted_by_id, *labelled).where(listed)


def _view(lab: Lab, db: Session, row: Row[*tuple[Any, ...]], people: dict[str, Person]) -> TrashItem:
    worked_out = {
        "size": _project_size(db, row.id) if row.kind == "project" else row.size,
        "made_by": people.get(row.made_by),
        "deleted_by": people.get(row.deleted_by_id),
        "expires": None if row.awaits else row.deleted + timedelta(days=lab.settings.trash_days),
    }
    return TrashItem.model_validate(row._asdict() | worked_out)


def _project_size(db: Session, project_id: str) -> int:
    held = (select(func.sum(t.size)).where(t.project_id == project_id, custody.takes_space(t)) for t in (File, Run))
    return sum(int(db.scalar(query) or 0) for query in held)


def _among(lab: Lab, db: Session, account: Account, ids: list[str]) -> list[tuple[Table, ColumnElement[bool]]]:
    """Conditions for those of the ids that are in the account's trash, in batches that a statement can take."""
    remaining = iter(ids)
    batches = list(iter(lambda: list(islice(remaining, 10_000)), []))
    return [(table, _listed(lab, db, account, table) & table.id.in_(batch)) for table in _TABLES for batch in batches]


def _restore(lab: Lab, db: Session, account: Account, ids: list[str]) -> int:
    return sum(_mark(db, table, chosen, None) for table, chosen in _among(lab, db, account, ids))


def _erase(lab: Lab, db: Session, account: Account, ids: list[str]) -> int:
    count = 0
    for table, chosen in _among(lab, db, account, ids):
        count += _mark(db, table, chosen & _erasable(db, account, table), ERASED)
        if db.scalar(select(table.id).where(chosen).limit(1)):
            raise custody.not_yours("erase", "Nothing was erased.")
    return count


def _mark(db: Session, table: Table, which: ColumnElement[bool], deleted: datetime | None) -> int:
    values = {"deleted": deleted, "deleted_by_id": None} | ({} if table is Project else {"awaits_custodian": False})
    statement = update(table).where(which).values(values).returning(table.id)
    return len(db.scalars(statement, execution_options={"synchronize_session": False}).all())


def _explain_absence(db: Session, account: Account, item_id: str) -> None:
    if item := db.get(File, item_id) or db.get(Run, item_id):
        require(db, account, item.project_id, "editor", "deleted item")
    raise not_found("deleted item")
