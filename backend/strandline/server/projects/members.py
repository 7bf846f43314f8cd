"""Changes of role, and what follows from them for runs and charges."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from strandline.server.accounts.models import Account
from strandline.server.problems import RefusedError
from strandline.server.projects.models import Membership, Project, Role
from strandline.server.runs import queue
from strandline.server.runs.models import Run


def set_role(db: Session, project_id: str, account_id: str, role: Role | None, *, by: Account) -> None:
    """None removes the member. Someone who may no longer edit loses their unfinished runs there."""
    # Writing the project's row makes two owners who leave at once take turns.
    db.execute(update(Project).filter_by(id=project_id).values(name=Project.name))
    project = db.get_one(Project, project_id, populate_existing=True)
    was_owner = any(owner.id == account_id for owner in _owners(db, project_id))
    db.execute(delete(Membership).filter_by(project_id=project_id, account_id=account_id))
    if role:
        db.add(Membership(project_id=project_id, account_id=account_id, role=role))
    owners = _owners(db, project_id)
    if project.kind == "personal" and project.personal_of not in {owner.id for owner in owners}:
        raise RefusedError(409, "A personal project keeps its owner.", code="last-owner")
    if project.kind != "library" and was_owner and not any(owner.active for owner in owners):
        message = "A project needs an owner who can sign in."
        raise RefusedError(409, message, code="last-owner", hint="Name another owner first.")
    if role in (None, "viewer") and not (project.kind == "library" and db.get_one(Account, account_id).admin):
        queue.cancel(db, (Run.project_id == project_id) & (Run.account_id == account_id))
    _find_payer(db, project, by)


def leaderless(db: Session, account: Account) -> list[Project]:
    """The projects that nobody can manage without this account. A personal one counts only if it is shared."""

    def needs_owner(project: Project) -> bool:
        others = [member for member in _members(db, project.id) if member.account != account and member.account.active]
        return all(member.role != "owner" for member in others) and (project.kind == "shared" or bool(others))

    return [project for project in _owned(db, account) if needs_owner(project)]


def pass_on(db: Session, account: Account, heir: Account | None, *, by: Account) -> list[Project]:
    """For a deactivated account: other owners pay for its projects, and `heir` owns those that have none."""
    inherited = []
    if heir:
        for project in (inherited := leaderless(db, account)):
            set_role(db, project.id, heir.id, "owner", by=by)
    for project in _owned(db, account):
        _find_payer(db, project, by)
    return inherited


def _find_payer(db: Session, project: Project, by: Account) -> None:
    """The payer stays while they can; then it is the owner who made the change, or else the earliest."""
    able = [owner.id for owner in _owners(db, project.id) if owner.active]
    if project.kind != "library" and able and project.payer_id not in able:
        project.payer_id = by.id if by.id in able else able[0]


def _members(db: Session, project_id: str) -> list[Membership]:
    members = db.scalars(select(Membership).filter_by(project_id=project_id))
    return sorted(members, key=lambda member: member.account.created)


def _owners(db: Session, project_id: str) -> list[Account]:
    return [member.account for member in _members(db, project_id) if member.role == "owner"]


def _owned(db: Session, account: Account) -> list[Project]:
    owned = select(Project).join(Membership).where(Membership.account_id == account.id, Membership.role == "owner")
    return [project for project in db.scalars(owned.where(Project.deleted.is_(None))) if project.kind != "library"]
