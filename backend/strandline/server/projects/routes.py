"""Projects and their members."""

from collections import Counter
from datetime import datetime

from fastapi import APIRouter
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from strandline.server.access import Caller, OwnedProject, ReadableProject, TheLab, require, roles
from strandline.server.accounts.models import Account
from strandline.server.accounts.views import Person
from strandline.server.database import new_id, now
from strandline.server.files.models import File
from strandline.server.problems import RefusedError, not_found
from strandline.server.projects.custody import takes_space
from strandline.server.projects.members import set_role
from strandline.server.projects.models import Membership, Project, ProjectKind, Role
from strandline.server.runs import queue
from strandline.server.runs.models import UNFINISHED, Run
from strandline.server.schema import Body, Label, Prose, View

router = APIRouter(prefix="/projects", tags=["projects"])


class ProjectView(View):
    id: str
    name: str
    description: str
    kind: ProjectKind
    created: datetime
    payer_id: str | None
    """The owner who is charged for the files and runs of people who can no longer edit the project."""
    role: Role = "viewer"
    """The caller's."""


class NewProject(Body):
    name: Label
    description: Prose = ""


class ProjectChange(Body):
    name: Label | None = None
    description: Prose | None = None


class Member(View):
    account: Person
    role: Role
    size: int
    """Of the files and runs that they made here."""
    unfinished_runs: int


class MemberChange(Body):
    role: Role


@router.get("")
def list_projects(caller: Caller, lab: TheLab) -> list[ProjectView]:
    """The caller's personal project first and the library last."""
    with lab.transaction() as db:
        held = roles(db, caller)
        projects = list(db.scalars(select(Project).where(Project.id.in_(held))))
    projects.sort(key=lambda p: (p.personal_of != caller.id, p.kind == "library", p.name.casefold()))
    return [_view(project, held[project.id]) for project in projects]


@router.post("", status_code=201)
def create_project(body: NewProject, caller: Caller, lab: TheLab) -> ProjectView:
    project = Project(id=new_id("project"), name=body.name, description=body.description, payer_id=caller.id)
    with lab.transaction() as db:
        db.add_all([project, Membership(project=project, account_id=caller.id, role="owner")])
    return _view(project, "owner")


@router.get("/{project_id}")
def get_project(project: ReadableProject, caller: Caller, lab: TheLab) -> ProjectView:
    with lab.transaction() as db:
        return _view(project, roles(db, caller)[project.id])


@router.patch("/{project_id}")
def change_project(body: ProjectChange, project: OwnedProject, lab: TheLab) -> ProjectView:
    with lab.transaction() as db:
        db.add(project)
        for key, value in body.model_dump(exclude_none=True).items():
            setattr(project, key, value)
    return _view(project, "owner")


@router.delete("/{project_id}", status_code=204)
def delete_project(project: OwnedProject, caller: Caller, lab: TheLab) -> None:
    """Move a project to the trash with all that it holds, and cancel its unfinished runs."""
    if project.kind != "shared":
        raise RefusedError(409, "A personal project and the library cannot be deleted.", code="permanent-project")
    with lab.transaction() as db:
        db.add(project)
        project.deleted, project.deleted_by_id = now(), caller.id
        queue.cancel(db, Run.project_id == project.id)


@router.get("/{project_id}/members")
def list_members(project: ReadableProject, lab: TheLab) -> list[Member]:
    with lab.transaction() as db:
        return sorted(_members(db, project.id), key=lambda member: member.account.username)


@router.put("/{project_id}/members/{account_id}")
def set_member(account_id: str, body: MemberChange, project: OwnedProject, caller: Caller, lab: TheLab) -> Member:
    """Making someone a viewer has the effects of removing them, except that they can still read."""
    with lab.transaction() as db:
        if db.get(Account, account_id) is None:
            raise not_found("account")
        set_role(db, project.id, account_id, body.role, by=caller)
        return next(member for member in _members(db, project.id) if member.account.id == account_id)


@router.delete("/{project_id}/members/{account_id}", status_code=204)
def remove_member(account_id: str, project: ReadableProject, caller: Caller, lab: TheLab) -> None:
    """Owners remove anyone; anyone may leave. Their unfinished runs here are cancelled, and their charges pass on."""
    with lab.transaction() as db:
        require(db, caller, project.id, "viewer" if account_id == caller.id else "owner")
        if db.get(Membership, (project.id, account_id)):
            set_role(db, project.id, account_id, None, by=caller)


def _members(db: Session, project_id: str) -> list[Member]:
    held: Counter[str] = Counter()
    for table in (File, Run):
        sizes = select(table.account_id, func.sum(table.size)).where(table.project_id == project_id, takes_space(table))
        held.update({maker: int(size) for maker, size in db.execute(sizes.group_by(table.account_id))})
    running = Counter(db.scalars(select(Run.account_id).where(Run.project_id == project_id, Run.state.in_(UNFINISHED))))
    return [
        Member(
            account=Person.model_validate(member.account),
            role=member.role,
            size=held[member.account_id],
            unfinished_runs=running[member.account_id],
        )
        for member in db.scalars(select(Membership).filter_by(project_id=project_id))
    ]


def _view(project: Project, role: Role) -> ProjectView:
    return ProjectView.model_validate(project).model_copy(update={"role": role})
