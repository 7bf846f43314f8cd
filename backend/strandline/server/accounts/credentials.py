"""Browser sessions, API tokens and one-time links: 256 random bits each."""

import hashlib
import secrets
from datetime import timedelta
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from strandline.server.accounts.models import Account, Credential
from strandline.server.database import new_id, now
from strandline.server.problems import RefusedError

LinkKind = Literal["sign-in", "set-password"]
Kind = Literal["session", "token"] | LinkKind

SESSION_DAYS = 30
LINK_DAYS = 7


def issue(
    db: Session, account: Account, kind: Kind, name: str = "", *, days: float | None, parent: Credential | None = None
) -> tuple[Credential, str]:
    """With a `parent`, it expires no later than that one and is revoked with it."""
    # The prefix lets secret scanners find a leaked token, and keeps it from looking like a flag.
    secret = f"sl_{secrets.token_urlsafe(32)}"
    ends = [None if days is None else now() + timedelta(days=days), parent.expires if parent else None]
    credential = Credential(
        id=new_id("key"),
        account_id=account.id,
        kind=kind,
        name=name,
        secret_hash=_hashed(secret),
        expires=min(filter(None, ends), default=None),
        parent_id=parent.id if parent else None,
    )
    db.add(credential)
    db.flush()
    return credential, secret


def issue_link(db: Session, account: Account, kind: LinkKind, site: str, *, address: str = "") -> str:
    """A link that replaces the account's earlier one. Browsers send no fragment, so no log holds its secret.

    Someone for whose e-mail `address` the sign-in provider vouches needs no link.
    """
    revoke(db, account, kind)
    return f"{site}/{kind}#{issue(db, account, kind, address.lower(), days=LINK_DAYS)[1]}"


def find(db: Session, kind: Kind, secret: str) -> Credential | None:
    found = db.scalar(select(Credential).where(Credential.secret_hash == _hashed(secret), Credential.kind == kind))
    if found is None or not found.account.active or (found.expires and found.expires < now()):
        return None
    # Most requests should not have to write.
    if found.last_used is None or now() - found.last_used > timedelta(minutes=1):
        found.last_used = now()
    return found


def use_link(db: Session, kind: LinkKind, secret: str, *, spend: bool = True) -> Account:
    link = find(db, kind, secret)
    if link is None or (spend and not db.scalar(delete(Credential).filter_by(id=link.id).returning(Credential.id))):
        hint = "Get a new one from an administrator, or from the command 'strandline link'."
        raise RefusedError(401, "This link was already used, or has expired.", code="bad-link", hint=hint)
    return link.account


def use_invitation_of(db: Session, address: str) -> Account | None:
    open_ones = select(Credential).filter_by(kind="set-password", name=address).where(Credential.expires > now())
    if (invitation := db.scalar(open_ones.order_by(Credential.created.desc()).limit(1))) is None:
        return None
    db.delete(invitation)
    return invitation.account


def revoke_with_descendants(db: Session, token_id: str) -> None:
    family = select(Credential.id).filter_by(id=token_id).cte(recursive=True, nesting=True)
    family = family.union(select(Credential.id).join(family, Credential.parent_id == family.c.id))
    db.execute(delete(Credential).where(Credential.id.in_(select(family.c.id))))


def revoke(db: Session, account: Account, *kinds: Kind) -> None:
    db.execute(delete(Credential).where(Credential.account_id == account.id, Credential.kind.in_(kinds)))


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
