"""Remove what has expired: trash, abandoned uploads, old secrets and scratch files.

A row is made before its bytes and removed after them. So nothing is ever deleted for lacking a row, and
pointing the server at the wrong database cannot empty the data folder.
"""

import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from filelock import Timeout
from sqlalchemy import delete, exists, select

from strandline.server.database import Clock, now
from strandline.server.files.quota import idle_uploads
from strandline.server.folder import is_idle
from strandline.server.lab import Lab
from strandline.server.runs.models import UNFINISHED
from strandline.server.tables import Credential, File, Project, Run, RunInput, WorkerRecord

ABANDONED_AFTER = timedelta(days=2)


def trash_cutoff(lab: Lab) -> datetime:
    return now() - timedelta(days=lab.settings.trash_days)


def purge(lab: Lab) -> None:
    """A backup holds the same lock, so nothing vanishes under it; the next round catches up."""
    with suppress(Timeout), lab.folder.lock("purge").acquire(timeout=5):
        _purge_trash(lab)
        with lab.transaction() as db:
            abandoned = idle_uploads(lab, db, ABANDONED_AFTER)
            db.execute(delete(Credential).where(Credential.expires < now()))
            db.execute(delete(WorkerRecord).where(WorkerRecord.lease_until < Clock()))
        for file in abandoned:
            _erase(lab, File, file.id, lab.folder.file(file.id))
        for path in lab.folder.scratch.iterdir():
            if is_idle(path, ABANDONED_AFTER):
                _remove(path)


def _purge_trash(lab: Lab) -> None:
    cutoff = trash_cutoff(lab)
    gone = select(Project.id).where(Project.deleted <= cutoff)
    needed = select(RunInput.source_id).join(Run).where(Run.state.in_(UNFINISHED))
    with lab.transaction() as db:
        files = select(File.id).where((File.deleted <= cutoff) | File.project_id.in_(gone), File.id.not_in(needed))
        runs = select(Run.id).where((Run.deleted <= cutoff) | Run.project_id.in_(gone), Run.id.not_in(needed))
        file_ids, run_ids = list(db.scalars(files)), list(db.scalars(runs.where(Run.state.not_in(UNFINISHED))))
    for file_id in file_ids:
        _erase(lab, File, file_id, lab.folder.file(file_id))
    for run_id in run_ids:
        _erase(lab, Run, run_id, lab.folder.run(run_id))
    with lab.transaction() as db:
        empty = ~exists().where(File.project_id == Project.id) & ~exists().where(Run.project_id == Project.id)
        db.execute(delete(Project).where(Project.deleted <= cutoff, empty))


def _erase(lab: Lab, table: type[File | Run], row_id: str, path: Path) -> None:
    _remove(path)
    with lab.transaction() as db:
        db.execute(delete(table).filter_by(id=row_id))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
