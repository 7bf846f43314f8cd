"""The state of the workers, the queue and the disk."""

import shutil
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from strandline.server.database import Clock
from strandline.server.files.models import File
from strandline.server.lab import Lab
from strandline.server.runs import queue
from strandline.server.runs.models import UNFINISHED, Run, State, WorkerRecord
from strandline.server.runs.views import RunStatus
from strandline.server.schema import View
from strandline.server.settings import GB
from strandline.version import __version__

SHOWN_RUNS = 200


class WorkerView(View):
    id: str
    host: str
    pid: int
    version: str
    slots: int
    memory: int
    started: datetime
    obstacle: str | None
    """Why it takes no runs."""
    running: int = 0


class Disk(View):
    total: int
    free: int
    reserve: int
    files: int
    results: int
    trash: int
    """The part of `files` and `results` that is in the trash."""


class Status(View):
    version: str
    mode: Literal["embedded", "lab"]
    database: str
    workers: list[WorkerView]
    runs: dict[State, int]
    queue: list[RunStatus]
    """The first unfinished runs of everyone: running, then queued in order, then waiting."""
    disk: Disk


def status(lab: Lab, db: Session) -> Status:
    unfinished = select(Run).where(Run.state.in_(UNFINISHED))
    runs = db.scalars(unfinished.order_by(Run.state != "running", Run.state, *queue.ORDER).limit(SHOWN_RUNS)).all()
    places = queue.positions(db, [run.id for run in runs])
    return Status(
        version=__version__,
        mode="lab" if lab.settings.broker_url else "embedded",
        database=lab.engine.dialect.name,
        workers=live_workers(db),
        runs=run_counts(db),
        queue=[RunStatus.model_validate(run).model_copy(update={"queue_position": places.get(run.id)}) for run in runs],
        disk=disk_status(lab, db),
    )


def run_counts(db: Session) -> dict[State, int]:
    counts = dict(db.execute(select(Run.state, func.count()).group_by(Run.state)).all())
    return {state: counts.get(state, 0) for state in get_args(State)}


def live_workers(db: Session) -> list[WorkerView]:
    busy = list(db.scalars(select(Run.worker_id).filter_by(state="running")))
    live = db.scalars(select(WorkerRecord).where(WorkerRecord.lease_until >= Clock()).order_by(WorkerRecord.started))
    return [WorkerView.model_validate(one).model_copy(update={"running": busy.count(one.id)}) for one in live]


def disk_status(lab: Lab, db: Session) -> Disk:
    files, results = select(func.sum(File.size)).where(File.origin != "import"), select(func.sum(Run.size))
    trash = files.where(File.deleted.is_not(None)), results.where(Run.deleted.is_not(None))
    usage = shutil.disk_usage(lab.folder.root)
    return Disk(
        total=usage.total,
        free=usage.free,
        reserve=int(lab.settings.reserve_gb * GB),
        files=int(db.scalar(files) or 0),
        results=int(db.scalar(results) or 0),
        trash=sum(int(db.scalar(query) or 0) for query in trash),
    )
