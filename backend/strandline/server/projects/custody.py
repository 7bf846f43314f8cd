"""Who may take a file or a run away, and who is charged for it. Every route that moves, erases or counts asks here.

An item is in the custody of its maker, for as long as they may edit its project, and of that project's owners.
Only they move it out or erase it, and what anyone else deletes waits in the trash for them. It is charged to its maker
while they have custody, and otherwise to the owner who pays for the project. So nobody loses an item through another's
choice, short of an owner's, and nobody is charged for what they cannot erase.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, and_, select, true
from sqlalchemy.orm import Session

from strandline.server.access import at_least, roles
from strandline.server.accounts.models import Account
from strandline.server.database import now
from strandline.server.files.models import File
from strandline.server.problems import RefusedError
from strandline.server.projects.models import LIBRARY, Membership, Project
from strandline.server.runs.models import Run

Table = type[File] | type[Run]


def in_custody(db: Session, account: Account, table: Table) -> ColumnElement[bool]:
    """The condition for the items that an account may move out or erase."""
    held = roles(db, account)
    made = table.project_id.in_(at_least(held, "editor")) & (table.account_id == account.id)
    return made | table.project_id.in_(at_least(held, "owner"))


def has_custody(db: Session, account: Account, item: File | Run) -> bool:
    table = type(item)
    return db.scalar(select(table.id).where(table.id == item.id, in_custody(db, account, table))) is not None


def not_yours(verb: str, hint: str) -> RefusedError:
    message = f"Only the person who made this, or an owner of its project, can {verb} it."
    return RefusedError(403, message, code="not-yours", hint=hint)


def deletion(db: Session, account: Account, item: File | Run) -> dict[str, Any]:
    """The values that put an item in the trash."""
    return {"deleted": now(), "deleted_by_id": account.id, "awaits_custodian": not has_custody(db, account, item)}


def charged_to(account_id: str, table: Table) -> list[ColumnElement[bool]]:
    """Conditions for the items that count against a quota. None meets both; apart, each can use an index."""
    paid = table.project_id.in_(select(Project.id).where(Project.payer_id == account_id))
    edited = table.project_id.in_(_editing().where(Membership.account_id == account_id))
    by_maker = _editing().where(Membership.project_id == table.project_id, Membership.account_id == table.account_id)
    # An upload that its maker can no longer finish is nobody's, and expires.
    whole = File.complete if table is File else true()
    own = and_(table.account_id == account_id, edited | paid)
    inherited = and_(paid, table.account_id != account_id, ~by_maker.exists(), whole)
    return [own & takes_space(table), inherited & takes_space(table)]


def takes_space(table: Table) -> ColumnElement[bool]:
    """The library and imported files are free."""
    return and_(table.project_id != LIBRARY, File.origin != "import" if table is File else true())


def payer(db: Session, maker_id: str, project_id: str) -> Account | None:
    """Who is charged for what this maker has in this project."""
    if project_id == LIBRARY:
        return None
    edits = db.scalar(_editing().where(Membership.project_id == project_id, Membership.account_id == maker_id))
    return db.get(Account, maker_id) if edits else db.get_one(Project, project_id).payer


def _editing() -> Select[str]:
    editors = select(Membership.project_id).where(Membership.role != "viewer")
    return editors.join(Project).where(Project.deleted.is_(None))
