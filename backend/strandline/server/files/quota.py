"""Storage is counted for the person who uploaded a file or started a run, in whichever project it lies."""

from datetime import timedelta

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from strandline.server.accounts.models import Account
from strandline.server.database import now
from strandline.server.files.models import File
from strandline.server.folder import is_idle
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, disk_full
from strandline.server.projects.models import LIBRARY
from strandline.server.runs.models import Run
from strandline.server.settings import GB

STALLED_AFTER = timedelta(minutes=10)


def used_bytes(db: Session, account_id: str) -> int:
    """The library and imported files are free. Uploads under way count in full, and so does the trash."""
    files = select(func.sum(File.size)).where(File.origin != "import", File.project_id != LIBRARY)
    runs = select(func.sum(Run.size)).where(Run.project_id != LIBRARY)
    own = files.where(File.account_id == account_id), runs.where(Run.account_id == account_id)
    return sum(int(db.scalar(query) or 0) for query in own)


def quota_bytes(lab: Lab, account: Account) -> int | None:
    quota = account.quota_gb or lab.settings.quota_gb
    return None if quota is None else round(quota * GB)


def check_room(lab: Lab, db: Session, account: Account, project_id: str, size: int) -> None:
    """Refuse `size` more bytes unless both the quota and the disk have them."""
    if project_id != LIBRARY and (quota := quota_bytes(lab, account)) is not None:
        # Writing the account's row makes its parallel uploads take turns at this check.
        db.execute(update(Account).filter_by(id=account.id).values(name=Account.name))
        used = used_bytes(db, account.id)
        if used + size > quota and not _free_stalled_uploads(lab, db, account, used + size - quota):
            raise RefusedError(
                413,
                f"This does not fit in your storage quota: you use {used / GB:.3g} of {quota / GB:.3g} GB.",
                code="over-quota",
                hint="Delete files or runs and empty the trash, or ask an administrator for more.",
            )
    if size > lab.spare_bytes():
        raise disk_full()


def idle_uploads(lab: Lab, db: Session, duration: timedelta, *conditions: ColumnElement[bool]) -> list[File]:
    unfinished = db.scalars(select(File).where(~File.complete, File.created < now() - duration, *conditions))
    return [file for file in unfinished if is_idle(lab.folder.file(file.id), duration)]


def _free_stalled_uploads(lab: Lab, db: Session, account: Account, needed: int) -> bool:
    """Give them up if that makes room. No page lists them, so their owner could not."""
    stalled = idle_uploads(lab, db, STALLED_AFTER, File.account_id == account.id, File.project_id != LIBRARY)
    if sum(file.size for file in stalled) < needed:
        return False
    for file in stalled:
        lab.folder.file(file.id).unlink(missing_ok=True)
        db.delete(file)
    return True
