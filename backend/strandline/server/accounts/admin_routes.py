"""Administrators invite people, reset their passwords and deactivate them."""

import logging
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StringConstraints
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from strandline.server.access import LASTING, Admin, SiteUrl, TheLab
from strandline.server.accounts import credentials, identities, people
from strandline.server.accounts.models import Account, Identity
from strandline.server.accounts.views import Person
from strandline.server.files.quota import used_bytes
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, not_found
from strandline.server.projects import members
from strandline.server.runs import queue
from strandline.server.runs.models import Run
from strandline.server.schema import Body, Identifier, Label, View

log = logging.getLogger(__name__)
router = APIRouter(prefix="/accounts", tags=["admin"])


class AccountView(Person):
    admin: bool
    active: bool
    has_password: bool
    quota_gb: float | None
    """This person's own quota; null means the server's."""
    created: datetime
    used_bytes: int = 0
    identity: str | None = None
    """Their address or name at the sign-in provider, if they can sign in there."""
    only_owner_of: list[str] = Field(default_factory=list)
    """The names of the projects that nobody else can manage."""


class Invitation(Body):
    username: Label
    name: Label | None = None
    admin: bool = False
    email: Annotated[str, StringConstraints(max_length=200, pattern=r"^[!-~]+@[!-~]+$")] | None = None
    """With single sign-on, the person for whose address the provider vouches gets the account without the link."""


class PasswordLink(View):
    account: AccountView
    link: str
    """Pass this on yourself. It works once, for a week."""


class AccountUpdate(Body):
    name: Label | None = None
    admin: bool | None = None
    active: bool | None = None
    quota_gb: Annotated[float, Field(gt=0, le=1e9)] | None = None
    new_owner: Identifier | None = None
    """For a deactivated account, who is to own the projects in its `only_owner_of`."""


@router.get("")
def list_accounts(_: Admin, lab: TheLab) -> list[AccountView]:
    with lab.transaction() as db:
        return [_view(lab, db, account) for account in db.scalars(select(Account).order_by(Account.username))]


@router.post("", status_code=201, dependencies=LASTING)
def invite(body: Invitation, admin: Admin, lab: TheLab, site: SiteUrl) -> PasswordLink:
    with lab.transaction() as db:
        account = people.create_account(db, body.username, body.name, admin=body.admin)
        log.info("%s invited %s", admin.username, account.username)
        link = credentials.issue_link(db, account, "set-password", site, address=body.email or "")
        return PasswordLink(account=_view(lab, db, account), link=link)


@router.post("/{account_id}/reset", dependencies=LASTING)
def reset_password(account_id: str, admin: Admin, lab: TheLab, site: SiteUrl) -> PasswordLink:
    """End the account's password, single sign-on, sessions and tokens, and give a link that opens it again."""
    with lab.transaction() as db:
        account = _other(db, account_id, admin)
        account.password_hash = None
        db.execute(update(Identity).filter_by(account_id=account.id).values(standing="reset"))
        credentials.revoke(db, account, "session", "token", "sign-in")
        log.info("%s reset the password of %s", admin.username, account.username)
        link = credentials.issue_link(db, account, "set-password", site)
        return PasswordLink(account=_view(lab, db, account), link=link)


@router.patch("/{account_id}")
def update_account(account_id: str, body: AccountUpdate, admin: Admin, lab: TheLab) -> AccountView:
    """Deactivating ends the account's sessions, tokens and unfinished runs. Its files and results stay."""
    given = body.model_dump(exclude_unset=True, exclude={"new_owner"})
    changes = {key: value for key, value in given.items() if value is not None or key == "quota_gb"}
    with lab.transaction() as db:
        account = _other(db, account_id, admin if body.admin is False or body.active is False else None)
        for key, value in changes.items():
            setattr(account, key, value)
        heir = _heir(db, account, body.new_owner)
        if not account.active:
            credentials.revoke(db, account, "session", "token", "sign-in", "set-password")
            queue.cancel(db, Run.account_id == account.id)
            for project in members.pass_on(db, account, heir, by=admin):
                log.info("%s made %s an owner of %s", admin.username, heir and heir.username, project.id)
        log.info("%s changed %s", admin.username, account.username, extra={"changes": changes})
        return _view(lab, db, account)


def _other(db: Session, account_id: str, protected: Account | None) -> Account:
    """Administrators cannot lock themselves out, so one always remains."""
    account = db.get(Account, account_id)
    if account is None:
        raise not_found("account")
    if protected and account.id == protected.id:
        hint = "Ask another administrator."
        raise RefusedError(409, "You cannot do this to your own account.", code="own-account", hint=hint)
    return account


def _heir(db: Session, account: Account, heir_id: str | None) -> Account | None:
    if heir_id is None:
        return None
    if account.active or not (heir := _other(db, heir_id, None)).active:
        message = "A new owner must be active, and takes over only from an account that is not."
        raise RefusedError(409, message, code="last-owner", field="new_owner")
    return heir


def _view(lab: Lab, db: Session, account: Account) -> AccountView:
    worked_out = {
        "used_bytes": used_bytes(db, account.id),
        "identity": identities.label_of(db, lab.settings, account),
        "only_owner_of": sorted(project.name for project in members.leaderless(db, account)),
    }
    return AccountView.model_validate(account).model_copy(update=worked_out)
