"""Runs as the API shows them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import AliasChoices, Field
from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from strandline.contract.notices import Notice
from strandline.results.manifest import Scalar
from strandline.server.access import visible
from strandline.server.accounts.models import Account
from strandline.server.accounts.views import Person
from strandline.server.files.models import File
from strandline.server.problems import Problem
from strandline.server.runs import queue
from strandline.server.runs.models import InputKind, Run, RunInput, State
from strandline.server.schema import View


class RunStatus(View):
    id: str
    name: str
    analysis: str
    project: str = Field(validation_alias=AliasChoices("project_id", "project"))
    account: Person
    """Who started it, or made this copy of it."""
    started_by: Person | None
    """For a copy, who started the original."""
    state: State
    stage: str | None
    """What a running run is doing."""
    progress: float | None
    """The finished share of that stage, from 0 to 1, where it is known."""
    queue_position: int | None = None
    """For a queued run; 1 is next."""
    cancel_requested: bool
    attempt: int
    created: datetime
    started: datetime | None
    finished: datetime | None
    size: int
    peak_memory: int | None


class RunListed(RunStatus):
    error: Problem | None
    summary: dict[str, Scalar] | None


class InputView(View):
    id: str
    kind: InputKind
    name: str
    size: int
    available: bool
    """Whether the caller could still give it to a run."""


class RunView(RunListed):
    notices: list[Notice]
    parameters: dict[str, Any]
    """As given; the result's manifest adds the defaults."""
    inputs: dict[str, list[InputView]] = Field(default_factory=dict)


def listed(db: Session, runs: Sequence[Run]) -> list[RunListed]:
    places = queue.positions(db, [run.id for run in runs if run.state == "queued"])
    return [RunListed.model_validate(run).model_copy(update={"queue_position": places.get(run.id)}) for run in runs]


def in_full(db: Session, caller: Account, run: Run, *, inputs: bool = True) -> RunView:
    view = RunView.model_validate(run)
    if run.state == "queued":
        view.queue_position = queue.positions(db, [run.id]).get(run.id)
    if inputs:
        view.inputs = _inputs(db, caller, run.id)
    return view


def _inputs(db: Session, caller: Account, run_id: str) -> dict[str, list[InputView]]:
    """Reads columns and not objects, because a run may have a hundred thousand inputs."""
    as_file = exists().where(File.id == RunInput.source_id, visible(db, caller, File))
    as_run = exists().where(Run.id == RunInput.source_id, visible(db, caller, Run))
    columns = RunInput.input, RunInput.source_id, RunInput.kind, RunInput.name, RunInput.size, or_(as_file, as_run)
    found: dict[str, list[InputView]] = {}
    for slot, source_id, kind, name, size, usable in db.execute(
        select(*columns).where(RunInput.run_id == run_id).order_by(RunInput.position)
    ):
        found.setdefault(slot, []).append(InputView(id=source_id, kind=kind, name=name, size=size, available=usable))
    return found
