"""Every change of a run's state. Each is one conditional UPDATE, so racing processes cannot both win."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from strandline.server.database import Clock, now
from strandline.server.problems import RefusedError, problem_of
from strandline.server.runs.models import UNFINISHED, Run, RunInput

MOST_LOSSES = 3
LEAST_MEMORY = 500 * 10**6
ORDER = (Run.turn, Run.created, Run.id)


@dataclass(frozen=True)
class Claim:
    """One worker's right to one attempt at a run."""

    run_id: str
    attempt: int
    memory: int

    @property
    def holds(self) -> ColumnElement[bool]:
        return (Run.id == self.run_id) & (Run.attempt == self.attempt) & (Run.state == "running")


def next_turn(db: Session, account_id: str) -> int:
    """People take turns: each has one run a round, and a newcomer joins the round that is being served."""
    served = select(Run.turn).where(Run.attempt > 0)
    own = select(Run.turn + 1).where(Run.account_id == account_id, (Run.attempt > 0) | Run.state.in_(UNFINISHED))
    return max(db.scalar(turns.order_by(Run.turn.desc()).limit(1)) or 0 for turns in (served, own))


def expected_memory(db: Session, analysis: str, input_size: int) -> int:
    """What the analysis needed for the nearest input at least as large; failing that, a guess from the size."""
    earlier = select(Run.peak_memory).filter_by(analysis=analysis, state="succeeded")
    peak = db.scalar(earlier.where(Run.input_size >= input_size).order_by(Run.input_size, Run.created.desc()).limit(1))
    return peak * 5 // 4 if peak else LEAST_MEMORY + 2 * input_size


def positions(db: Session, run_ids: Collection[str]) -> dict[str, int]:
    """The places of those runs that are queued, from 1."""
    place = func.row_number().over(order_by=ORDER).label("place")
    places = select(Run.id, place).where(Run.state == "queued").subquery()
    return {row.id: row.place for row in db.execute(select(places).where(places.c.id.in_(run_ids)))} if run_ids else {}


def claim(db: Session, worker_id: str, free_memory: int | None, lease: float) -> Claim | None:
    """Take the first queued run, if it fits. Nothing overtakes it, so a large run cannot starve."""
    first = select(Run.id).filter_by(state="queued").order_by(*ORDER).limit(1).with_for_update(skip_locked=True)
    fits = [] if free_memory is None else [Run.memory <= free_memory]
    taken = db.execute(
        update(Run)
        .where(Run.state == "queued", Run.id == first.correlate(None).scalar_subquery(), *fits)
        .values(state="running", attempt=Run.attempt + 1, worker_id=worker_id, lease_until=Clock() + lease)
        .values(started=now(), stage="Starting", progress=None)
        .returning(Run.id, Run.attempt, Run.memory)
    ).first()
    return None if taken is None else Claim(*taken)


def renew(db: Session, held: Claim, lease: float, stage: str, progress: float | None) -> bool:
    """Extend the lease. False means stop: the run was cancelled or has gone to another worker."""
    condition = held.holds & ~Run.cancel_requested
    return bool(_change(db, condition, lease_until=Clock() + lease, stage=stage, progress=progress))


def succeed(db: Session, held: Claim, outcome: dict[str, Any]) -> bool:
    return bool(_end(db, held.holds, state="succeeded", progress=1.0, **outcome))


def fail(db: Session, condition: ColumnElement[bool], error: RefusedError, **values: Any) -> list[str]:
    return _end(db, condition, state="failed", progress=None, error=problem_of(error).model_dump(), **values)


def put_back(db: Session, condition: ColumnElement[bool], **values: Any) -> list[str]:
    """Return running runs to their place in the queue, unless they were cancelled meanwhile."""
    cancelled = _end(db, condition & Run.cancel_requested, state="cancelled", progress=None)
    idle = {"stage": None, "progress": None, "started": None, "worker_id": None}
    return cancelled + _change(db, condition, state="queued", **idle, **values)


def recover(db: Session, lost: ColumnElement[bool]) -> dict[str, int]:
    """Deal with running runs whose worker is gone. Only these are ever retried. Returns the attempt that each lost."""
    lost &= Run.state == "running"
    hint = "It may be what stops them: check the workers' logs and memory."
    error = RefusedError(500, f"{MOST_LOSSES} workers were lost during this run.", code="worker-lost", hint=hint)
    failed = fail(db, lost & ~Run.cancel_requested & (Run.losses >= MOST_LOSSES - 1), error, losses=Run.losses + 1)
    found = failed + put_back(db, lost, losses=Run.losses + 1)
    return dict(db.execute(select(Run.id, Run.attempt).where(Run.id.in_(found))).all()) if found else {}


def cancel(db: Session, which: ColumnElement[bool]) -> None:
    """Flag first: a run that changes between queued and running just now is then caught either way."""
    _change(db, which & Run.state.in_(UNFINISHED), cancel_requested=True)
    _end(db, which & Run.state.in_(("waiting", "queued")), state="cancelled")
    release_waiting(db)


def release_waiting(db: Session) -> bool:
    """Queue the runs whose input runs have succeeded, and fail those whose inputs never will."""
    source = aliased(Run)
    waiting = Run.state == "waiting"
    doomed = (
        select(Run.id, RunInput.input, source.name, source.state)
        .join(RunInput, RunInput.run_id == Run.id)
        .join(source, source.id == RunInput.source_id)
        .where(waiting, source.state.in_(("failed", "cancelled")))
    )
    while found := db.execute(doomed).all():
        for run_id, slot, name, state in found:
            message = f"The run that this one needs, {name!r}, {'failed' if state == 'failed' else 'was cancelled'}."
            fail(db, waiting & (Run.id == run_id), RefusedError(424, message, code="input-run-failed", field=slot))
    pending = exists().where(RunInput.run_id == Run.id, source.id == RunInput.source_id, source.state != "succeeded")
    ready = db.execute(select(Run.id, Run.analysis).where(waiting, ~pending)).all()
    return bool([run_id for run_id, analysis in ready if _release(db, run_id, analysis)])


def _release(db: Session, run_id: str, analysis: str) -> bool:
    """The sizes of its input runs are known only now, and with them the memory that it will need."""
    if not _change(db, (Run.id == run_id) & (Run.state == "waiting"), state="queued"):
        return False
    size = func.coalesce(select(Run.size).where(Run.id == RunInput.source_id).scalar_subquery(), RunInput.size)
    db.execute(update(RunInput).filter_by(run_id=run_id, kind="run").values(size=size))
    total = int(db.scalar(select(func.sum(RunInput.size)).where(RunInput.run_id == run_id)) or 0)
    return bool(_change(db, Run.id == run_id, input_size=total, memory=expected_memory(db, analysis, total)))


def _end(db: Session, condition: ColumnElement[bool], **values: Any) -> list[str]:
    return _change(db, condition, finished=now(), stage=None, lease_until=None, **values)


def _change(db: Session, condition: ColumnElement[bool], **values: Any) -> list[str]:
    statement = update(Run).where(condition).values(**values).returning(Run.id)
    return list(db.scalars(statement, execution_options={"synchronize_session": False}))
