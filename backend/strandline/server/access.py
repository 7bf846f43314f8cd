"""Who is calling, and what they may touch. Every route gets its rows through this module."""

import hashlib
from collections.abc import Collection
from typing import Annotated, Any, TypeVar, get_args

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from strandline.server.accounts import credentials
from strandline.server.accounts.models import Account, Credential
from strandline.server.files.models import File
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, not_found
from strandline.server.projects.models import LIBRARY, Membership, Project, Role
from strandline.server.runs.models import Run

Stored = TypeVar("Stored", File, Run)
_RANKS: tuple[Role, ...] = get_args(Role)


async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


TheLab = Annotated[Lab, Depends(_lab)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False, scheme_name="token"))]


async def _site_url(request: Request, lab: TheLab) -> str:
    return lab.settings.public_url or str(request.base_url).rstrip("/")


SiteUrl = Annotated[str, Depends(_site_url)]


def cookie_name(lab: Lab) -> str:
    """Cookies ignore ports, so two servers on one machine need different names."""
    return f"strandline-{hashlib.sha256(bytes(lab.folder.root)).hexdigest()[:8]}"


def check_origin(request: Request, lab: TheLab) -> None:
    """Refuse what another site's page makes a browser send. Another port of this host is another site."""
    if fetch_site := request.headers.get("sec-fetch-site"):
        ours = fetch_site == "same-origin"
    else:
        ours = request.headers.get("origin") in (str(request.base_url).rstrip("/"), lab.settings.public_url or "")
    if not ours:
        hint = "Scripts send an API token as 'Authorization: Bearer ...'."
        raise RefusedError(403, "This request does not come from Strandline's pages.", code="wrong-origin", hint=hint)


def signed_in(request: Request, lab: TheLab, bearer: Bearer) -> Credential:
    secret = bearer.credentials if bearer else request.cookies.get(cookie_name(lab))
    with lab.transaction() as db:
        credential = credentials.find(db, "token" if bearer else "session", secret) if secret else None
    if credential is None:
        raise RefusedError(
            401,
            "The token is unknown, expired or revoked." if bearer else "You are not signed in.",
            code="not-signed-in",
            hint="Sign in, or send an API token as 'Authorization: Bearer ...'.",
            headers={"WWW-Authenticate": "Bearer"},
        )
    if not bearer and request.method not in ("GET", "HEAD"):
        check_origin(request, lab)
    request.state.username = credential.account.username
    return credential


SignedIn = Annotated[Credential, Depends(signed_in)]


async def _caller(credential: SignedIn) -> Account:
    return credential.account


Caller = Annotated[Account, Depends(_caller)]


def require_admin(caller: Caller) -> Account:
    if not caller.admin:
        raise RefusedError(403, "Only an administrator can do this.", code="admins-only")
    return caller


Admin = Annotated[Account, Depends(require_admin)]


def require_lasting(credential: SignedIn) -> None:
    """A password or a link would outlast a token that was given out for a while."""
    if credential.kind == "token" and credential.expires:
        message = "A token that expires cannot set a password or make a link."
        raise RefusedError(403, message, code="expiring-token", hint="Do this in the browser.")


LASTING = [Depends(require_lasting)]


def roles(db: Session, account: Account, *, deleted: bool = False) -> dict[str, Role]:
    """The account's role in each project that it can see. Being an admin opens only the library."""
    memberships = select(Membership.project_id, Membership.role).filter_by(account_id=account.id).join(Project)
    held: dict[str, Role] = {
        row.project_id: row.role for row in db.execute(memberships.where(Project.deleted.is_not(None) == deleted))
    }
    return held if deleted else held | {LIBRARY: "owner" if account.admin else held.get(LIBRARY, "viewer")}


def at_least(held: dict[str, Role], needed: Role) -> list[str]:
    return [project for project, role in held.items() if _RANKS.index(role) >= _RANKS.index(needed)]


def require(db: Session, account: Account, project_id: str, needed: Role, kind: str = "project") -> None:
    held = roles(db, account)
    if project_id not in held:
        raise not_found(kind)
    if project_id not in at_least(held, needed):
        message = f"This needs the role {needed} in the project, and yours is {held[project_id]}."
        raise RefusedError(403, message, code="not-allowed", hint="Ask one of its owners.")


def personal_project(db: Session, account: Account) -> str:
    return db.scalars(select(Project.id).filter_by(personal_of=account.id)).one()


def visible(db: Session, account: Account, table: type[Stored], project: str | None = None) -> ColumnElement[bool]:
    """The condition for the files or runs that an account can read, in one project or in all."""
    if project is not None:
        require(db, account, project, "viewer")
    return table.project_id.in_([project] if project else list(roles(db, account))) & table.deleted.is_(None)


def readable(db: Session, account: Account, table: type[Stored], ids: Collection[str]) -> dict[str, Stored]:
    """Those of the ids that the account can read."""
    condition, wanted = visible(db, account, table), list(ids)
    batches = (wanted[start : start + 10_000] for start in range(0, len(wanted), 10_000))
    return {row.id: row for batch in batches for row in db.scalars(select(table).where(condition, table.id.in_(batch)))}


def stored(db: Session, account: Account, table: type[Stored], row_id: str, needed: Role) -> Stored:
    row = db.get(table, row_id)
    if row is None or row.deleted or (isinstance(row, File) and not row.complete):
        raise not_found(table.__tablename__)
    require(db, account, row.project_id, needed, table.__tablename__)
    return row


def _project(needed: Role) -> Any:
    def load(project_id: str, caller: Caller, lab: TheLab) -> Project:
        with lab.transaction() as db:
            require(db, caller, project_id, needed)
            return db.get_one(Project, project_id)

    return Depends(load)


def _file(needed: Role) -> Any:
    def load(file_id: str, caller: Caller, lab: TheLab) -> File:
        with lab.transaction() as db:
            return stored(db, caller, File, file_id, needed)

    return Depends(load)


def _run(needed: Role) -> Any:
    def load(run_id: str, caller: Caller, lab: TheLab) -> Run:
        with lab.transaction() as db:
            return stored(db, caller, Run, run_id, needed)

    return Depends(load)


def _own_upload(file_id: str, caller: Caller, lab: TheLab) -> File:
    with lab.transaction() as db:
        file = db.get(File, file_id)
        if file is None or file.deleted or file.account_id != caller.id or file.origin != "upload":
            raise not_found("upload")
        require(db, caller, file.project_id, "editor", "upload")
        return file


def _destination(
    caller: Caller,
    lab: TheLab,
    project: Annotated[str | None, Query(description="A project's id. Default: your personal project.")] = None,
) -> str:
    with lab.transaction() as db:
        chosen = project or personal_project(db, caller)
        require(db, caller, chosen, "editor")
        return chosen


ReadableProject = Annotated[Project, _project("viewer")]
OwnedProject = Annotated[Project, _project("owner")]
ReadableFile = Annotated[File, _file("viewer")]
EditableFile = Annotated[File, _file("editor")]
ReadableRun = Annotated[Run, _run("viewer")]
EditableRun = Annotated[Run, _run("editor")]
OwnUpload = Annotated[File, Depends(_own_upload)]
Destination = Annotated[str, Depends(_destination)]
"""The project that new things go to."""
