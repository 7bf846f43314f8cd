"""Signing in and out, one's own account, and API tokens."""

import logging
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.orm import Session

from strandline.server.access import LASTING, Caller, SignedIn, TheLab, check_origin, cookie_name, personal_project
from strandline.server.accounts import credentials, identities, people
from strandline.server.accounts.models import Account, Credential
from strandline.server.accounts.views import Person
from strandline.server.files.quota import quota_bytes, used_bytes
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, not_found
from strandline.server.schema import Body, Identifier, Label, View
from strandline.version import __version__

log = logging.getLogger(__name__)
router = APIRouter(tags=["account"])
SAME_ORIGIN = [Depends(check_origin)]

Password = Annotated[str, StringConstraints(max_length=1000)]


class Me(Person):
    admin: bool
    has_password: bool
    identity: str | None
    """Their address or name at the sign-in provider, if they can sign in there."""
    project: str
    """The personal project, where things go unless another is named."""
    used_bytes: int
    quota_bytes: int | None
    can_import: bool
    """Whether an administrator has listed folders to import from."""
    trash_days: float
    version: str


class SignIn(Body):
    username: Identifier
    password: Password


class LinkSecret(Body):
    secret: Identifier


class FirstPassword(LinkSecret):
    password: Password


class AccountChange(Body):
    name: Label


class PasswordChange(Body):
    current: Password = ""
    password: Password


class Token(View):
    id: str
    name: str
    created: datetime
    expires: datetime | None
    last_used: datetime | None
    parent_id: str | None
    """The token that made this one, and with which it ends."""


class NewToken(Token):
    token: str
    """Shown only this once."""


class TokenRequest(Body):
    name: Label
    days: Annotated[float, Field(gt=0, le=3650)] | None = None


@router.post("/session", dependencies=SAME_ORIGIN)
def sign_in(body: SignIn, lab: TheLab, request: Request, response: Response) -> Me:
    with lab.transaction() as db:
        account = people.named(db, body.username)
    if not _password_fits(request, body.username, account, body.password) or account is None:
        raise RefusedError(401, "The user name or the password is wrong.", code="wrong-password", field="password")
    with lab.transaction() as db:
        return start_session(lab, db, account, response)


@router.post("/session/link", dependencies=SAME_ORIGIN)
def sign_in_by_link(body: LinkSecret, lab: TheLab, response: Response) -> Me:
    """Spend the secret of a `/sign-in#...` link."""
    with lab.transaction() as db:
        return start_session(lab, db, credentials.use_link(db, "sign-in", body.secret), response)


@router.post("/session/invitation", dependencies=SAME_ORIGIN)
def read_invitation(body: LinkSecret, lab: TheLab) -> Person:
    """Whose `/set-password#...` link this is. The link stays usable."""
    with lab.transaction() as db:
        return Person.model_validate(credentials.use_link(db, "set-password", body.secret, spend=False))


@router.post("/session/password", dependencies=SAME_ORIGIN)
def set_password(body: FirstPassword, lab: TheLab, response: Response) -> Me:
    """Spend the secret of a `/set-password#...` link, from an invitation or a reset, and sign in."""
    read_invitation(body, lab)
    hashed = people.hash_password(body.password)
    with lab.transaction() as db:
        return _replace_password(lab, db, credentials.use_link(db, "set-password", body.secret), hashed, response)


@router.delete("/session", status_code=204)
def sign_out(credential: SignedIn, lab: TheLab, response: Response) -> None:
    if credential.kind == "session":
        with lab.transaction() as db:
            db.delete(credential)
    response.delete_cookie(cookie_name(lab))


@router.get("/account")
def get_account(caller: Caller, lab: TheLab) -> Me:
    with lab.transaction() as db:
        return _me(lab, db, caller)


@router.patch("/account")
def change_account(body: AccountChange, caller: Caller, lab: TheLab) -> Me:
    with lab.transaction() as db:
        db.add(caller)
        caller.name = body.name
        return _me(lab, db, caller)


@router.put("/account/password", dependencies=LASTING)
def change_password(body: PasswordChange, caller: Caller, lab: TheLab, request: Request, response: Response) -> Me:
    """Signs every other browser out. `current` is needed if the account has a password."""
    if caller.has_password and not _password_fits(request, caller.username, caller, body.current):
        raise RefusedError(403, "The current password is wrong.", code="wrong-password", field="current")
    hashed = people.hash_password(body.password)
    with lab.transaction() as db:
        db.add(caller)
        return _replace_password(lab, db, caller, hashed, response)


@router.get("/people")
def list_people(_: Caller, lab: TheLab) -> list[Person]:
    """Everyone that a project can be shared with."""
    with lab.transaction() as db:
        active = db.scalars(select(Account).filter_by(active=True).order_by(Account.username))
        return [Person.model_validate(account) for account in active]


@router.get("/tokens")
def list_tokens(caller: Caller, lab: TheLab) -> list[Token]:
    with lab.transaction() as db:
        own = select(Credential).filter_by(account_id=caller.id, kind="token").order_by(Credential.created.desc())
        return [Token.model_validate(token) for token in db.scalars(own)]


@router.post("/tokens", status_code=201)
def create_token(body: TokenRequest, credential: SignedIn, lab: TheLab) -> NewToken:
    """A token that is made with a token expires no later than that one, and is revoked with it."""
    parent = credential if credential.kind == "token" else None
    with lab.transaction() as db:
        token, secret = credentials.issue(db, credential.account, "token", body.name, days=body.days, parent=parent)
    return NewToken(**dict(Token.model_validate(token)), token=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, caller: Caller, lab: TheLab) -> None:
    with lab.transaction() as db:
        token = db.scalar(select(Credential).filter_by(id=token_id, account_id=caller.id, kind="token"))
        if token is None:
            raise not_found("token")
        credentials.revoke_with_descendants(db, token.id)


def _password_fits(request: Request, username: str, account: Account | None, password: str) -> bool:
    who = (username.strip().lower(), request.client.host if request.client else "")
    request.app.state.throttle.count(*who)
    if fits := people.password_fits(account, password):
        request.app.state.throttle.forgive(*who)
    else:
        log.warning("A wrong password came from %s", who[1], extra={"account": account and account.username})
    return fits


def _replace_password(lab: Lab, db: Session, account: Account, hashed: str, response: Response) -> Me:
    account.password_hash = hashed
    credentials.revoke(db, account, "session", "sign-in", "set-password")
    return start_session(lab, db, account, response)


def start_session(lab: Lab, db: Session, account: Account, response: Response) -> Me:
    _, secret = credentials.issue(db, account, "session", days=credentials.SESSION_DAYS)
    set_cookie(lab, response, cookie_name(lab), secret, credentials.SESSION_DAYS * 86400)
    return _me(lab, db, account)


def set_cookie(lab: Lab, response: Response, name: str, value: str, seconds: int) -> None:
    secure = (lab.settings.public_url or "").startswith("https")
    response.set_cookie(name, value, max_age=seconds, httponly=True, samesite="lax", secure=secure)


def _me(lab: Lab, db: Session, account: Account) -> Me:
    return Me(
        **dict(Person.model_validate(account)),
        admin=account.admin,
        has_password=account.has_password,
        identity=identities.label_of(db, lab.settings, account),
        project=personal_project(db, account),
        used_bytes=used_bytes(db, account.id),
        quota_bytes=quota_bytes(lab, account),
        can_import=bool(lab.settings.import_folders),
        trash_days=lab.settings.trash_days,
        version=__version__,
    )
