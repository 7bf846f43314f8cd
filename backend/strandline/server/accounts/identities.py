"""Which account a visitor from the provider gets. It goes by issuer and subject, never by a name."""

import hashlib
import logging

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from strandline.server.accounts import credentials, people
from strandline.server.accounts.models import Account, Identity
from strandline.server.accounts.provider import Visitor
from strandline.server.files.models import File
from strandline.server.problems import RefusedError
from strandline.server.runs.models import Run
from strandline.server.settings import Settings

log = logging.getLogger(__name__)


def admit(db: Session, settings: Settings, visitor: Visitor) -> Account:
    """Their own account; else the one that invites their verified address; else, if they are listed, a new one."""
    listed = _is_listed(settings, visitor)
    if known := db.get(Identity, (visitor.issuer, visitor.subject)):
        if not known.account.active or known.standing == "reset" or (known.standing == "listed" and not listed):
            raise _not_admitted(visitor)
        known.label = visitor.address or visitor.name
        return known.account
    if visitor.address and (invited := credentials.use_invitation_of(db, visitor.address)):
        return connect(db, invited, visitor)
    if not listed:
        raise _not_admitted(visitor)
    account = people.create_account(db, _new_username(db, visitor), visitor.name)
    db.add(_identity(account, visitor, standing="listed"))
    log.info("%s joined through the sign-in provider", account.username)
    return account


def connect(db: Session, account: Account, visitor: Visitor) -> Account:
    """For someone who has just shown that both are theirs. It replaces the account's earlier identity."""
    known = db.get(Identity, (visitor.issuer, visitor.subject))
    if known and known.account_id != account.id and not _is_spare(db, known):
        hint = "Sign in to that one, or ask an administrator."
        raise RefusedError(409, "This identity belongs to another account.", code="sso-taken", hint=hint)
    same = (Identity.issuer == visitor.issuer) & (Identity.subject == visitor.subject)
    db.execute(delete(Identity).where(same | (Identity.account_id == account.id)))
    db.add(_identity(account, visitor, standing="invited"))
    log.info("%s was connected to the sign-in provider", account.username)
    return account


def label_of(db: Session, settings: Settings, account: Account) -> str | None:
    """Under what name the account can sign in through the present provider, if it can."""
    usable = select(Identity.label).where(Identity.standing != "reset")
    return db.scalar(usable.filter_by(account_id=account.id, issuer=settings.oidc_issuer or ""))


def _identity(account: Account, visitor: Visitor, *, standing: str) -> Identity:
    label = visitor.address or visitor.name
    return Identity(issuer=visitor.issuer, subject=visitor.subject, account=account, label=label, standing=standing)


def _is_listed(settings: Settings, visitor: Visitor) -> bool:
    domain = visitor.address.rpartition("@")[2] if visitor.address else None
    return domain in settings.oidc_domains or not visitor.groups.isdisjoint(settings.oidc_groups)


def _is_spare(db: Session, identity: Identity) -> bool:
    """The empty account that someone gets who tries the provider's button before they connect their own."""
    files, runs = (exists().where(table.account_id == identity.account_id) for table in (File, Run))
    return identity.account.active and identity.standing == "listed" and not db.scalar(select(files | runs))


def _new_username(db: Session, visitor: Visitor) -> str:
    """Never a name of the visitor's choosing, which could pass for a colleague's."""
    if visitor.address is None or not people.USERNAME.fullmatch(visitor.address):
        return f"person-{hashlib.sha256(f'{visitor.issuer} {visitor.subject}'.encode()).hexdigest()[:10]}"
    if people.named(db, visitor.address):
        hint = "Sign in with its password and connect it on the account page, or ask an administrator for a link."
        raise RefusedError(409, "An account already has your address as its name.", code="sso-name-taken", hint=hint)
    return visitor.address


def _not_admitted(visitor: Visitor) -> RefusedError:
    log.warning("The sign-in provider's subject %r (%r) is not admitted", visitor.subject, visitor.address)
    hint = "Ask an administrator for an invitation."
    return RefusedError(403, "You have no active account on this server.", code="sso-not-admitted", hint=hint)
