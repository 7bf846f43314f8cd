"""Projects and their members."""

from datetime import datetime

from fastapi import APIRouter
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from strandline.server.access import Caller, OwnedProject, ReadableProject, TheLab, require, roles
from strandline.server.accounts.models import Account
from strandline.server.accounts.routes import Person
from strandline.server.database import new_id, now
from strandline.server.problems import RefusedError, not_found
from strandline.server.projects.models import Membership, Project, ProjectKind, Role
from strandline.server.runs import queue
from strandline.server.runs.models import Run
from strandline.server.schema import Body, Label, Prose, View

router = APIRouter(prefix="/projects", tags=["projects"])


class ProjectView(View):
    id: str
    name: str
    description: str
    kind: ProjectKind
    created: datetime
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
    project = Project(id=new_id("project"), name=body.name, description=body.description)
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
def delete_project(project: OwnedProject, lab: TheLab) -> None:
    """Move a project to the trash with all that it holds, and cancel its unfinished runs."""
    if project.kind != "shared":
        raise RefusedError(409, "A personal project and the library cannot be deleted.", code="permanent-project")
    with lab.transaction() as db:
        db.add(project)
        project.deleted = now()
        queue.cancel(db, Run.project_id == project.id)


@router.get("/{project_id}/members")
def list_members(project: ReadableProject, lab: TheLab) -> list[Member]:
    with lab.transaction() as db:
        members = db.scalars(select(Membership).filter_by(project_id=project.id))
        return sorted(map(Member.model_validate, members), key=lambda member: member.account.username)


@router.put("/{project_id}/members/{account_id}")
def set_member(account_id: str, body: MemberChange, project: OwnedProject, lab: TheLab) -> Member:
    with lab.transaction() as db:
        if (account := db.get(Account, account_id)) is None:
            raise not_found("account")
        _set_role(db, project, account_id, body.role)
        return Member(account=Person.model_validate(account), role=body.role)


@router.delete("/{project_id}/members/{account_id}", status_code=204)
def remove_member(account_id: str, project: ReadableProject, caller: Caller, lab: TheLab) -> None:
    """Owners remove anyone; anyone may leave."""
    with lab.transaction() as db:
        require(db, caller, project.id, "viewer" if account_id == caller.id else "owner")
        _set_role(db, project, account_id, None)


def _set_role(db: Session, project: Project, account_id: str, role: Role | None) -> None:
    # Writing the project's row makes two owners who leave at once take turns.
    db.execute(update(Project).filter_by(id=project.id).values(name=Project.name))
    owning = select(Account).join(Membership).where(Membership.project_id == project.id, Membership.role == "owner")
    was_owner = any(owner.id == account_id for owner in db.scalars(owning))
    db.execute(delete(Membership).filter_by(project_id=project.id, account_id=account_id))
    if role:
        db.add(Membership(project_id=project.id, account_id=account_id, role=role))
    owners = db.scalars(owning).all()
    if project.kind == "personal" and project.personal_of not in {owner.id for owner in owners}:
        raise RefusedError(409, "A personal project keeps its owner.", code="last-owner")
    if project.kind == "shared" and was_owner and not any(owner.active for owner in owners):
        message = "A project needs an owner who can sign in."
        raise RefusedError(409, message, code="last-owner", hint="Name another owner first.")


def _view(project: Project, role: Role) -> ProjectView:
    return ProjectView.model_validate(project).model_copy(update={"role": role})
