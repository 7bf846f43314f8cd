"""The data folder. Everything in it is stored under an id, never under a name that a user chose."""

import hashlib
import os
import shutil
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from filelock import FileLock


@dataclass(frozen=True)
class DataFolder:
    root: Path

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The folder itself may have existed, open to everyone.
        for part in ("files", "runs", "tmp", "locks"):
            (self.root / part).mkdir(mode=0o700, exist_ok=True)

    @property
    def database(self) -> Path:
        return self.root / "strandline.db"

    @property
    def address(self) -> Path:
        """Holds the address at which the server last started, for commands that print links."""
        return self.root / "address.txt"

    @property
    def installation(self) -> Path:
        """Holds the id that the folder's database has too."""
        return self.root / "installation.txt"

    def installation_id(self) -> str | None:
        try:
            return self.installation.read_text(encoding="utf-8", errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def stored_ids(self) -> set[str]:
        """The files and runs that have anything here."""
        runs = {path.parent.name for path in self.root.glob("runs/run-*/*")}
        return runs | {path.name for path in self.root.glob("files/*/file-*")}

    @property
    def scratch(self) -> Path:
        return self.root / "tmp"

    def file(self, file_id: str) -> Path:
        return self.root / "files" / file_id[-2:] / file_id

    def run(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def log(self, run_id: str) -> Path:
        return self.run(run_id) / "log.txt"

    def attempt(self, run_id: str, attempt: int) -> Path:
        """Each attempt has its own folder, so a worker that lost its lease cannot touch the winner's."""
        return self.run(run_id) / f"attempt-{attempt}"

    def result(self, run_id: str, attempt: int) -> Path:
        return self.attempt(run_id, attempt) / "result"

    def lock(self, name: str) -> FileLock:
        return FileLock(self.root / "locks" / name, thread_local=False)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free


def flush(*paths: Path) -> None:
    """Put files, or folders' lists of names, on the disk before the database says that they exist."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_idle(path: Path, duration: timedelta) -> bool:
    """Whether nothing was written there for so long."""
    try:
        return path.stat().st_mtime < time.time() - duration.total_seconds()
    except FileNotFoundError:
        return True


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
