"""Remove what has expired: trash, abandoned uploads, old secrets and scratch files.

Bytes go only because their row says so, and before it. Nothing is ever deleted for lacking a row.
"""

import logging
import shutil
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, delete, exists, select

from strandline.server.database import Clock, now
from strandline.server.files.quota import idle_uploads
from strandline.server.folder import is_idle
from strandline.server.lab import Lab
from strandline.server.runs.models import UNFINISHED
from strandline.server.tables import Credential, File, Project, Run, RunInput, WorkerRecord

log = logging.getLogger(__name__)

ABANDONED_AFTER = timedelta(days=2)
ERASED = datetime(1900, 1, 1, tzinfo=UTC)
"""Erasing is expiring early, whatever `trash_days` is. The bytes go once no backup or unfinished run needs them."""
ROUND_SECONDS = 60
_BATCH = 500


class Purger:
    """Purges now and then, and on request. A request that comes during a round gets the next one."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._wanted = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._work, name="purger", daemon=True).start()

    def wake(self) -> None:
        self._wanted.set()

    def _work(self) -> None:
        while True:
            self._wanted.clear()
            try:
                purge(self._lab)
            except Exception as error:
                log.warning("Clearing out failed, and will be tried again: %s", str(error).partition("\n")[0])
            self._wanted.wait(ROUND_SECONDS)


def expired(lab: Lab, table: type[File] | type[Run] | type[Project]) -> ColumnElement[bool]:
    old = table.deleted <= now() - timedelta(days=lab.settings.trash_days)
    return old if issubclass(table, Project) else old & ~table.awaits_custodian


def purge(lab: Lab) -> None:
    """Waits for a backup, which holds the same lock so that nothing vanishes under it."""
    with lab.folder.lock("purge"):
        _purge_trash(lab)
        with lab.transaction() as db:
            abandoned = [file.id for file in idle_uploads(lab, db, ABANDONED_AFTER)]
            db.execute(delete(Credential).where(Credential.expires < now()))
            db.execute(delete(WorkerRecord).where(WorkerRecord.lease_until < Clock()))
        _erase(lab, File, abandoned, lab.folder.file)
        for path in lab.folder.scratch.iterdir():
            if is_idle(path, ABANDONED_AFTER):
                _remove(path)


def _purge_trash(lab: Lab) -> None:
    gone = select(Project.id).where(expired(lab, Project))
    needed = select(RunInput.source_id).join(Run).where(Run.state.in_(UNFINISHED))
    with lab.transaction() as db:
        files = select(File.id).where(expired(lab, File) | File.project_id.in_(gone), File.id.not_in(needed))
        runs = select(Run.id).where(expired(lab, Run) | Run.project_id.in_(gone), Run.id.not_in(needed))
        file_ids, run_ids = list(db.scalars(files)), list(db.scalars(runs.where(Run.state.not_in(UNFINISHED))))
    _erase(lab, File, file_ids, lab.folder.file)
    _erase(lab, Run, run_ids, lab.folder.run)
    with lab.transaction() as db:
        empty = ~exists().where(File.project_id == Project.id) & ~exists().where(Run.project_id == Project.id)
        db.execute(delete(Project).where(expired(lab, Project), empty))


def _erase(lab: Lab, table: type[File] | type[Run], ids: list[str], path_of: Callable[[str], Path]) -> None:
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        for row_id in batch:
            _remove(path_of(row_id))
        with lab.transaction() as db:
            db.execute(delete(table).where(table.id.in_(batch)))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
