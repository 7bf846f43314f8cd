from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from strandline.server.accounts.models import Account
from strandline.server.database import Base, Created, Key

Role = Literal["viewer", "editor", "owner"]
ProjectKind = Literal["personal", "shared", "library"]

LIBRARY = "library"
"""The id of the project that everyone can read and administrators own."""


class Project(Base):
    __tablename__ = "project"

    id: Mapped[Key]
    name: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    personal_of: Mapped[str | None] = mapped_column(ForeignKey("account.id"), unique=True)
    created: Mapped[Created]
    deleted: Mapped[datetime | None]
    deleted_by_id: Mapped[str | None] = mapped_column(ForeignKey("account.id"))
    payer_id: Mapped[str | None] = mapped_column(ForeignKey("account.id"), index=True)
    """The owner who is charged for what has no maker among the editors. The library has none."""

    payer: Mapped[Account | None] = relationship(foreign_keys=[payer_id])

    @property
    def kind(self) -> ProjectKind:
        return "library" if self.id == LIBRARY else "personal" if self.personal_of else "shared"


class Membership(Base):
    __tablename__ = "membership"

    project_id: Mapped[str] = mapped_column(ForeignKey("project.id", ondelete="CASCADE"), primary_key=True)
    account_id: Mapped[str] = mapped_column(ForeignKey("account.id"), primary_key=True, index=True)
    role: Mapped[Role] = mapped_column(Text)

    project: Mapped[Project] = relationship()
    account: Mapped[Account] = relationship(lazy="joined", innerjoin=True)


class Item(Base):
    """What files and runs have in common. `account_id` is the maker."""

    __abstract__ = True

    id: Mapped[Key]
    project_id: Mapped[str] = mapped_column(ForeignKey("project.id"), index=True)
    account_id: Mapped[str] = mapped_column(ForeignKey("account.id"), index=True)
    name: Mapped[str]
    deleted: Mapped[datetime | None]
    deleted_by_id: Mapped[str | None] = mapped_column(ForeignKey("account.id"))
    awaits_custodian: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Deleted by someone who may not erase it, so it does not expire."""
