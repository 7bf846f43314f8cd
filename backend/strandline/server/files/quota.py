"""Each person's use of storage, and the check before they add to it."""

from datetime import timedelta

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session

from strandline.server.accounts.models import Account
from strandline.server.database import now
from strandline.server.files.models import File
from strandline.server.folder import is_idle
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError, disk_full
from strandline.server.projects.custody import charged_to
from strandline.server.projects.models import LIBRARY
from strandline.server.runs.models import Run
from strandline.server.settings import GB

STALLED_AFTER = timedelta(minutes=10)


def used_bytes(db: Session, account_id: str) -> int:
    """Uploads under way count in full, and so does the trash."""
    sums = (select(func.sum(table.size)).where(part) for table in (File, Run) for part in charged_to(account_id, table))
    return sum(int(db.scalar(query) or 0) for query in sums)


def quota_bytes(lab: Lab, account: Account) -> int | None:
    quota = account.quota_gb or lab.settings.quota_gb
    return None if quota is None else round(quota * GB)


def check_room(lab: Lab, db: Session, account: Account, project_id: str, size: int) -> None:
    """Refuse `size` more bytes unless both the quota and the disk have them."""
    if project_id != LIBRARY:
        check_quota(lab, db, account, size, asking=account)
    if size > lab.spare_bytes():
        raise disk_full()


def check_quota(lab: Lab, db: Session, payer: Account, size: int, *, asking: Account) -> None:
    if (quota := quota_bytes(lab, payer)) is None:
        return
    # Writing the account's row makes its parallel uploads take turns at this check.
    db.execute(update(Account).filter_by(id=payer.id).values(name=Account.name))
    if (used := used_bytes(db, payer.id)) + size <= quota:
        return
    if payer.id != asking.id:
        message = f"There this would be charged to {payer.name}, and it does not fit in their storage quota."
        raise RefusedError(413, message, code="over-quota", hint="Copy it instead, which is charged to you.")
    if not _free_stalled_uploads(lab, db, payer, used + size - quota):
        raise RefusedError(
            413,
            f"This does not fit in your storage quota: you use {used / GB:.3g} of {quota / GB:.3g} GB.",
            code="over-quota",
            hint="Delete files or runs and empty the trash, or ask an administrator for more.",
        )


def idle_uploads(lab: Lab, db: Session, duration: timedelta, *conditions: ColumnElement[bool]) -> list[File]:
    unfinished = db.scalars(select(File).where(~File.complete, File.created < now() - duration, *conditions))
    return [file for file in unfinished if is_idle(lab.folder.file(file.id), duration)]


def _free_stalled_uploads(lab: Lab, db: Session, account: Account, needed: int) -> bool:
    """Give them up if that makes room: a script that was killed leaves one behind at each try."""
    stalled = idle_uploads(lab, db, STALLED_AFTER, or_(*charged_to(account.id, File)))
    if sum(file.size for file in stalled) < needed:
        return False
    for file in stalled:
        lab.folder.file(file.id).unlink(missing_ok=True)
        db.delete(file)
    return True
