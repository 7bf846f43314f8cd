"""Files' bytes in the data folder."""

import re
import shutil
from pathlib import Path

from sqlalchemy import delete, select, update

from strandline.contract.errors import InputError, clipped
from strandline.contract.inputs import Source
from strandline.server.accounts.models import Account
from strandline.server.database import new_id
from strandline.server.files.imports import imported_path
from strandline.server.files.models import File, Origin
from strandline.server.files.quota import check_room
from strandline.server.folder import flush, sha256_of
from strandline.server.lab import Lab
from strandline.server.problems import RefusedError
from strandline.server.settings import GB

LONGEST_NAME = 1000


def checked_name(name: str) -> str:
    """A file name, perhaps below folders. Archives of runs hold it as a path, so it may not climb."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts or len(name) > LONGEST_NAME or re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", name):
        raise InputError(
            f"{clipped(name)!r} cannot be a file's name.",
            code="bad-file-name",
            hint=f"Use 1 to {LONGEST_NAME} characters, with no line break and no folder named '..'.",
        )
    return "/".join(parts)


def check_size(lab: Lab, size: int) -> None:
    if size > lab.settings.upload_gb * GB:
        message = f"The file is larger than this server's limit of {lab.settings.upload_gb:g} GB."
        raise RefusedError(413, message, code="file-too-large", hint="Compress it, or import it on the server.")


def begin(lab: Lab, account: Account, project_id: str, name: str, size: int, origin: Origin = "upload") -> File:
    """An empty file, with `size` bytes of the quota set aside for it."""
    check_size(lab, size)
    file = File(
        id=new_id("file"),
        project_id=project_id,
        account_id=account.id,
        name=checked_name(name),
        size=size,
        origin=origin,
    )
    with lab.transaction() as db:
        check_room(lab, db, account, project_id, size)
        db.add(file)
    path = lab.folder.file(file.id)
    path.parent.mkdir(exist_ok=True)
    path.touch()
    return file


def grow(lab: Lab, account: Account, file: File, size: int) -> None:
    """Set more aside for an upload that did not announce its size."""
    check_size(lab, size)
    with lab.transaction() as db:
        check_room(lab, db, account, file.project_id, size - file.size)
        db.execute(update(File).filter_by(id=file.id).values(size=size))
    file.size = size


def finish(lab: Lab, file: File, sha256: str | None = None) -> File:
    path = lab.folder.file(file.id)
    flush(path, path.parent, path.parent.parent)
    digest = sha256 or sha256_of(path)
    with lab.transaction() as db:
        db.add(file)
        file.sha256, file.complete = digest, True
    return file


def discard(lab: Lab, file: File) -> None:
    lab.folder.file(file.id).unlink(missing_ok=True)
    with lab.transaction() as db:
        db.execute(delete(File).filter_by(id=file.id))


def keep_example(lab: Lab, account: Account, project_id: str, name: str, path: Path) -> File:
    """Copy a simulated file in, unless the project has it already."""
    digest = sha256_of(path)
    with lab.transaction() as db:
        if same := db.scalar(select(File).filter_by(project_id=project_id, name=name, sha256=digest, deleted=None)):
            return same
    file = begin(lab, account, project_id, name, path.stat().st_size, "example")
    shutil.copyfile(path, lab.folder.file(file.id))
    return finish(lab, file, digest)


def source_of(lab: Lab, file: File) -> Source:
    """The file as analyses take it."""
    path = imported_path(lab, file) if file.origin == "import" else lab.folder.file(file.id)
    if not path.is_file():
        hint = "Upload it again, or ask an administrator to restore a backup."
        message = "The file is missing from the server's data folder."
        raise RefusedError(409, message, code="file-missing", source=file.name, hint=hint)
    return Source(file.name, path, file.sha256)
