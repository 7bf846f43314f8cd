"""From a request's ids to a checked run, and from a run's inputs to what a child process opens."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from strandline.contract.declaration import Analysis
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.parameters import validated
from strandline.formats.archives import is_clutter
from strandline.results.manifest import Manifest
from strandline.results.result import Result
from strandline.running.handles import gather
from strandline.server.access import readable
from strandline.server.accounts.models import Account
from strandline.server.database import new_id
from strandline.server.files.models import File
from strandline.server.files.quota import check_room
from strandline.server.files.storage import source_of
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError
from strandline.server.runs import queue
from strandline.server.runs.models import UNFINISHED, Run, RunInput

MOST_UNFINISHED = 5000

Inputs = Mapping[str, Sequence[File | Run]]


def find_inputs(
    db: Session, caller: Account, analysis: Analysis, given: Mapping[str, str | list[str] | None], *, partial: bool
) -> Inputs:
    """The rows that a request names, checked as far as is possible without opening them."""
    named = {name.replace("-", "_"): [ids] if isinstance(ids, str) else ids for name, ids in given.items() if ids}
    wanted = {one for ids in named.values() for one in ids}
    rows: dict[str, File | Run] = {
        key: file for key, file in readable(db, caller, File, wanted).items() if file.complete
    }
    rows |= readable(db, caller, Run, wanted - rows.keys())
    for name, ids in named.items():
        if unknown := [one for one in ids if one not in rows]:
            message = f"There is no file or run {clipped(unknown[0])!r}, or it is not shared with you."
            hint = "Give the id that an upload or a run answered with."
            raise RefusedError(404, message, code="not-found", field=name, hint=hint)
    inputs = {name: [rows[one] for one in dict.fromkeys(ids)] for name, ids in named.items()}
    gather(analysis, {name: [_stand_in(row) for row in found] for name, found in inputs.items()}, partial=partial)
    for name, found in inputs.items():
        slot = analysis.inputs[name]
        if not slot.kind.many and len({_content(row) for row in found if not is_clutter(row.name)}) > 1:
            message = f"The input {name} takes one file, but was given {len(found)}."
            raise InputError(message, code="wrong-file-count", field=name, hint=slot.description)
    return inputs


def _content(row: File | Run) -> tuple[str, str]:
    """Files of the same name and content count once."""
    return row.name, row.sha256 or row.id


def _stand_in(row: File | Run) -> Source | Result:
    """Enough for `gather` to judge, even of a run that has no result yet."""
    if isinstance(row, File):
        return Source(row.name, Path(row.id), row.id)
    empty = Manifest(analysis=row.analysis, summary={}, headlines=[], methods="", tables=[], files=[], details={})
    return Result(Path(row.id), empty)


def submit(
    lab: Lab,
    db: Session,
    caller: Account,
    project_id: str,
    analysis: Analysis,
    *,
    inputs: Inputs,
    parameters: Mapping[str, Any],
    name: str | None,
) -> Run:
    checked = validated(analysis.parameter_model, parameters)
    given = {key.replace("-", "_") for key in parameters}
    check_room(lab, db, caller, project_id, 0)
    unfinished = select(func.count()).where(Run.account_id == caller.id, Run.state.in_(UNFINISHED))
    if db.scalars(unfinished).one() >= MOST_UNFINISHED:
        message = f"You already have {MOST_UNFINISHED:,} unfinished runs."
        raise RefusedError(429, message, code="too-many-runs", hint="Wait for some, or cancel them.")
    sources = [(slot, row) for slot in analysis.inputs for row in inputs.get(slot, ())]
    input_size = sum(row.size for _, row in sources)
    run = Run(
        id=new_id("run"),
        project_id=project_id,
        account_id=caller.id,
        name=name or _default_name(analysis, inputs),
        analysis=analysis.name,
        parameters={key: value for key, value in checked.items() if key in given},
        input_size=input_size,
        state="waiting" if any(isinstance(row, Run) for _, row in sources) else "queued",
        turn=queue.next_turn(db, caller.id),
        memory=queue.expected_memory(db, analysis.name, input_size),
    )
    lab.folder.run(run.id).mkdir()
    db.add(run)
    db.flush()
    db.add_all(
        RunInput(
            run_id=run.id,
            position=at,
            input=slot,
            kind=row.__tablename__,
            source_id=row.id,
            name=row.name,
            size=row.size,
        )
        for at, (slot, row) in enumerate(sources)
    )
    if run.state == "waiting":
        queue.release_waiting(db)
    db.refresh(run)
    return run


def _default_name(analysis: Analysis, inputs: Inputs) -> str:
    """After the first input, since lists show the analysis beside the name."""
    match next((inputs[slot] for slot in analysis.inputs if slot in inputs), []):
        case []:
            return analysis.title
        case [Run() as earlier]:
            return earlier.name
        case files:
            paths = sorted(file.name for file in files)
            names = listing([PurePosixPath(path).name for path in paths], 1)
            # A folder's name alone is often just a format's, such as bam.
            folder = len(paths) > 1 and common_folder(paths)
            return clipped(f"{folder}: {names}" if folder else names, 200)


def common_folder(names: Sequence[str]) -> str | None:
    """The top folder of all these files, if they have the same one."""
    tops = {name.partition("/")[0] if "/" in name else None for name in names}
    return tops.pop() if len(tops) == 1 else None


def input_records(db: Session, run_id: str) -> dict[str, list[RunInput]]:
    records: dict[str, list[RunInput]] = {}
    for record in db.scalars(select(RunInput).filter_by(run_id=run_id).order_by(RunInput.position)):
        records.setdefault(record.input, []).append(record)
    return records


def stored_inputs(db: Session, run_id: str) -> Inputs:
    """A submitted run's inputs, even those that are in the trash by now."""
    ids = select(RunInput.source_id).filter_by(run_id=run_id)
    rows: dict[str, File | Run] = {file.id: file for file in db.scalars(select(File).where(File.id.in_(ids)))}
    rows |= {run.id: run for run in db.scalars(select(Run).where(Run.id.in_(ids)))}
    records = input_records(db, run_id)
    for name, listed in records.items():
        if erased := [record.name for record in listed if record.source_id not in rows]:
            raise RefusedError(409, "This input was erased.", code="input-erased", source=erased[0], field=name)
    return {name: [rows[record.source_id] for record in listed] for name, listed in records.items()}


def for_child(lab: Lab, inputs: Inputs) -> dict[str, list[dict[str, Any]]]:
    def located(row: File | Run) -> dict[str, Any]:
        if isinstance(row, Run):
            return {"result": str(lab.folder.result(row.id, row.attempt))}
        return {"name": row.name, "path": str(source_of(lab, row).path), "sha256": row.sha256}

    return {name: [located(row) for row in rows] for name, rows in inputs.items()}
