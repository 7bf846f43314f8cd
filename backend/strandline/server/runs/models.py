from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from strandline.server.accounts.models import Account
from strandline.server.database import Base, Created, Key
from strandline.server.projects.models import Item

State = Literal["waiting", "queued", "running", "succeeded", "failed", "cancelled"]
InputKind = Literal["file", "run"]

UNFINISHED = ("waiting", "queued", "running")


class Run(Item):
    """This row is the truth about a run; a message from the broker only wakes a worker."""

    __tablename__ = "run"
    __table_args__ = (Index(None, "state", "turn", "created"), Index(None, "analysis", "input_size"))

    analysis: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    """Those that were given, checked. The manifest adds the defaults."""
    input_size: Mapped[int]
    created: Mapped[Created] = mapped_column(index=True)
    started_by_id: Mapped[str | None] = mapped_column(ForeignKey("account.id"))
    """For a copy, who started the original."""

    state: Mapped[State] = mapped_column(Text)
    turn: Mapped[int] = mapped_column(index=True)
    """The round of the fair queue in which it goes."""
    memory: Mapped[int]
    """The bytes that a worker must have free to take it."""
    attempt: Mapped[int] = mapped_column(default=0)
    losses: Mapped[int] = mapped_column(default=0)
    """Attempts whose worker vanished."""
    worker_id: Mapped[str | None]
    lease_until: Mapped[float | None]
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    stage: Mapped[str | None]
    progress: Mapped[float | None]
    started: Mapped[datetime | None]
    finished: Mapped[datetime | None]

    error: Mapped[dict[str, Any] | None]
    summary: Mapped[dict[str, Any] | None]
    notices: Mapped[list[Any]] = mapped_column(default=list)
    sha256: Mapped[str | None] = mapped_column(index=True)
    """Of the result's manifest."""
    size: Mapped[int] = mapped_column(default=0)
    peak_memory: Mapped[int | None]

    account: Mapped[Account] = relationship(foreign_keys="Run.account_id", lazy="joined", innerjoin=True)
    started_by: Mapped[Account | None] = relationship(foreign_keys=[started_by_id], lazy="joined")


class RunInput(Base):
    """Keeps its source's name and size, so that a run's record outlives the files it read."""

    __tablename__ = "run_input"

    run_id: Mapped[str] = mapped_column(ForeignKey("run.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    input: Mapped[str]
    kind: Mapped[InputKind] = mapped_column(Text)
    source_id: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]
    size: Mapped[int]


class WorkerRecord(Base):
    __tablename__ = "worker"

    id: Mapped[Key]
    host: Mapped[str]
    pid: Mapped[int]
    version: Mapped[str]
    slots: Mapped[int]
    memory: Mapped[int]
    started: Mapped[Created]
    lease_until: Mapped[float]
    obstacle: Mapped[str | None]
    """Why it takes no runs."""
