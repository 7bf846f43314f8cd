"""Listing, watching, cancelling and deleting runs."""

import json
import shlex
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse
from sqlalchemy import select

from strandline import catalog
from strandline.running.command_line import command_line
from strandline.server.access import (
    Caller,
    Destination,
    EditableRun,
    ReadableRun,
    SiteUrl,
    TheLab,
    at_least,
    roles,
    visible,
)
from strandline.server.projects import items
from strandline.server.runs import queue
from strandline.server.runs.models import Run, RunInput, State
from strandline.server.runs.submit import common_folder, input_records
from strandline.server.runs.views import RunListed, RunView, in_full, listed
from strandline.server.schema import API, Body, Identifier, Label, Listing, Paged, Search, View

router = APIRouter(prefix="/runs", tags=["runs"])

LOG_BYTES = 1 << 20


class RunChange(Body):
    name: Label | None = None
    project: Identifier | None = None


class Commands(View):
    cli: str
    """Repeats the run on files of the same names, with no server."""
    curl: str
    """Repeats it on this server: in its project, or in the caller's own if they may only view that one."""


@router.get("")
def list_runs(
    caller: Caller,
    lab: TheLab,
    window: Paged,
    project: str | None = None,
    search: Search = "",
    analysis: Annotated[list[str] | None, Query(max_length=100)] = None,
    state: Annotated[list[State] | None, Query(max_length=100)] = None,
    uses: Annotated[str | None, Query(description="Only runs that took this file or run as an input.")] = None,
    sha256: Annotated[str | None, Query(description="Only the run whose manifest.json has this hash.")] = None,
) -> Listing[RunListed]:
    """The newest first, from one project or from all that the caller can read."""
    query = select(Run).where(Run.name.icontains(search, autoescape=True)).order_by(Run.created.desc(), Run.id)
    for column, values in ((Run.analysis, analysis), (Run.state, state), (Run.sha256, sha256 and [sha256])):
        query = query.where(column.in_(values)) if values else query
    if uses:
        query = query.where(Run.id.in_(select(RunInput.run_id).filter_by(source_id=uses)))
    with lab.transaction() as db:
        total, runs = window.of(db, query.where(visible(db, caller, Run, project)))
        return Listing(total=total, items=listed(db, runs))


@router.get("/{run_id}")
def get_run(
    run: ReadableRun,
    caller: Caller,
    lab: TheLab,
    inputs: Annotated[bool, Query(description="False leaves out the inputs, which suits watching a run.")] = True,
) -> RunView:
    with lab.transaction() as db:
        return in_full(db, caller, run, inputs=inputs)


@router.patch("/{run_id}")
def change_run(body: RunChange, run: EditableRun, caller: Caller, lab: TheLab) -> RunView:
    """Rename a run, or move it to another project. Only its maker and the project's owners move it."""
    with lab.transaction() as db:
        db.add(run)
        run.name = body.name or run.name
        items.move(lab, db, caller, run, body.project)
        db.flush()
        db.refresh(run)
        return in_full(db, caller, run)


@router.post("/{run_id}/copy", status_code=201)
def copy_run(run: ReadableRun, project: Destination, caller: Caller, lab: TheLab) -> RunView:
    """Copy a finished run's record and result. The copy is the caller's own, and counts against their quota."""
    copy_id = items.copy_run(lab, caller, run, project)
    with lab.transaction() as db:
        return in_full(db, caller, db.get_one(Run, copy_id))


@router.post("/{run_id}/cancel")
def cancel_run(run: EditableRun, caller: Caller, lab: TheLab) -> RunView:
    """A running run stops within a second or so. A finished one stays as it is."""
    with lab.transaction() as db:
        queue.cancel(db, Run.id == run.id)
        return in_full(db, caller, db.get_one(Run, run.id))


@router.delete("/{run_id}", status_code=204)
def delete_run(run: EditableRun, caller: Caller, lab: TheLab) -> None:
    """Move a run to the trash, cancelling it if it is unfinished."""
    with lab.transaction() as db:
        items.delete(db, caller, run)
        queue.cancel(db, Run.id == run.id)


@router.get("/{run_id}/log", response_class=PlainTextResponse)
def get_log(run: ReadableRun, lab: TheLab) -> PlainTextResponse:
    """The last megabyte of what all attempts printed."""
    if not (path := lab.folder.log(run.id)).exists():
        return PlainTextResponse("")
    with path.open("rb") as log:
        log.seek(max(0, path.stat().st_size - LOG_BYTES))
        return PlainTextResponse(log.read(LOG_BYTES))


@router.get("/{run_id}/commands")
def get_commands(run: ReadableRun, caller: Caller, lab: TheLab, site: SiteUrl) -> Commands:
    with lab.transaction() as db:
        records = input_records(db, run.id)
        project = f"?project={run.project_id}" if run.project_id in at_least(roles(db, caller), "editor") else ""
    ids = {name: [record.source_id for record in found] for name, found in records.items()}
    body = json.dumps({"inputs": ids, "parameters": run.parameters})
    address = shlex.quote(f"{site}{API}/analyses/{run.analysis}/runs{project}")
    headers = '-H "Authorization: Bearer $STRANDLINE_TOKEN" -H "Content-Type: application/json"'
    paths = {name: _paths(found) for name, found in records.items()}
    return Commands(
        cli=command_line(catalog.find(run.analysis), paths, run.parameters, "result"),
        curl=f"curl {address} \\\n  {headers} \\\n  -d {shlex.quote(body)}",
    )


def _paths(records: list[RunInput]) -> list[str]:
    names = [record.name if record.kind == "file" else f"{record.input}-result" for record in records]
    folder = common_folder(names)
    return [folder] if folder and len(names) > 10 else names
