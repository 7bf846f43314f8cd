"""Making and finding accounts, and their passwords."""

import re
import threading
from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import select
from sqlalchemy.orm import Session

from strandline.contract.errors import InputError, clipped
from strandline.server.accounts.models import Account
from strandline.server.database import new_id
from strandline.server.problems import RefusedError
from strandline.server.projects.models import LIBRARY, Membership, Project

SHORTEST_PASSWORD = 10
USERNAME = re.compile(r"\w[\w.@+-]{0,99}")
_HASHER = PasswordHash.recommended()
# Each hash takes 64 MB.
_HASHING = threading.Semaphore(2)


def create_account(db: Session, username: str, name: str | None = None, *, admin: bool = False) -> Account:
    """An account without a password, and its personal project."""
    if not USERNAME.fullmatch(username):
        message = "A user name is up to 100 letters, digits and the signs . @ + - _, and starts with a letter or digit."
        raise InputError(message, code="bad-username", field="username")
    if named(db, username):
        raise RefusedError(409, f"The user name {username} is taken.", code="username-taken", field="username")
    account = Account(id=new_id("account"), username=username.lower(), name=name or username, admin=admin)
    db.add(account)
    db.flush()
    project = Project(id=new_id("project"), name=f"{account.name}'s project", personal_of=account.id, payer=account)
    db.add_all([project, Membership(project=project, account=account, role="owner")])
    if db.get(Project, LIBRARY) is None:
        about = "Genomes, annotations, tracks and references that everyone can use."
        db.add(Project(id=LIBRARY, name="Library", description=about))
    db.flush()
    return account


def named(db: Session, username: str) -> Account | None:
    return db.scalar(select(Account).filter_by(username=username.strip().lower()))


def first_admin(db: Session) -> Account | None:
    return db.scalar(select(Account).filter_by(admin=True, active=True).order_by(Account.created).limit(1))


def account_for_command(db: Session, username: str | None) -> Account:
    """The account that a command on the server's machine is about: by default the first admin, made if need be."""
    if username is None:
        return first_admin(db) or create_account(db, "admin", "Admin", admin=True)
    account = named(db, username)
    if account is None or not account.active:
        raise InputError(f"There is no active account {clipped(username)!r}.", code="unknown-account")
    return account


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        message = f"A password needs at least {SHORTEST_PASSWORD} characters."
        raise InputError(message, code="short-password", field="password", hint="A few words do well.")
    with _HASHING:
        return _HASHER.hash(password)


def password_fits(account: Account | None, password: str) -> bool:
    """Takes as long for an account that does not exist."""
    stored = account.password_hash if account and account.active else None
    with _HASHING:
        return _HASHER.verify(password, stored or _decoy()) and stored is not None


@cache
def _decoy() -> str:
    return _HASHER.hash("")
