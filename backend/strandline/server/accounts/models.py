from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from strandline.server.database import Base, Created, Key


class Account(Base):
    __tablename__ = "account"

    id: Mapped[Key]
    username: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    password_hash: Mapped[str | None]
    admin: Mapped[bool] = mapped_column(default=False)
    active: Mapped[bool] = mapped_column(default=True)
    quota_gb: Mapped[float | None]
    """Replaces the setting of that name for this person."""
    created: Mapped[Created]

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None


class Credential(Base):
    """A random secret that stands for an account. Only its hash is stored."""

    __tablename__ = "credential"

    id: Mapped[Key]
    account_id: Mapped[str] = mapped_column(ForeignKey("account.id"), index=True)
    kind: Mapped[str]
    name: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    created: Mapped[Created]
    expires: Mapped[datetime | None]
    last_used: Mapped[datetime | None]
    parent_id: Mapped[str | None] = mapped_column(
        ForeignKey("credential.id", deferrable=True, initially="DEFERRED"), index=True
    )
    """The token that made this one. Checked at the commit, since a backup copies rows in any order."""

    account: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class Identity(Base):
    """A person at an OpenID Connect provider, and the account that they sign in to."""

    __tablename__ = "identity"

    issuer: Mapped[Key]
    subject: Mapped[Key]
    account_id: Mapped[str] = mapped_column(ForeignKey("account.id"), index=True)
    label: Mapped[str]
    """The provider's address or name for the person. It is only shown, never matched."""
    standing: Mapped[Literal["invited", "listed", "reset"]] = mapped_column(Text)
    """`listed` lasts while a listed domain or group admits them; `reset` admits nobody."""

    account: Mapped[Account] = relationship(lazy="joined", innerjoin=True)
