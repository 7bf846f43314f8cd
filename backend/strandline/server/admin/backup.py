"""Backups. One is a folder: a SQLite copy of the database, the files and results, and their checksums.

The copy is SQLite whichever database it came from. So restoring can move between the two, and a later
release reads an old backup through its ordinary migrations.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout
from sqlalchemy import Connection, Engine, delete, func, insert, select, update

from strandline.contract.errors import InputError, listing, writing_to
from strandline.contract.progress import report_progress
from strandline.results.manifest import MANIFEST
from strandline.results.result import Result
from strandline.server.database import connect
from strandline.server.folder import DataFolder, flush, folder_size, sha256_of
from strandline.server.lab import Lab
from strandline.server.migrations import migrate
from strandline.server.pairing import recorded_ids
from strandline.server.tables import Account, Base, File, Installation, Run, WorkerRecord

CHECKSUMS = "SHA256SUMS"


@dataclass(frozen=True)
class Contents:
    accounts: int
    files: int
    runs: int
    size: int
    """In bytes."""
    damaged: list[str]
    """Stored files that were found missing, or changed since they were stored."""
    unknown: list[str]
    """Files and runs in the data folder that the database does not list, and that were left out."""


def back_up(lab: Lab, target: Path) -> Contents:
    """Write a backup, whole or not at all. Each copy is read back and compared with its original."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} already exists.", code="output-exists", hint="Choose a new or empty folder.")
    lab.existing()
    target = target.resolve()
    with writing_to(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    with (
        # Stored files and finished results never change; holding this lock keeps them from being purged, too.
        lab.folder.lock("purge"),
        writing_to(target.parent),
        tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch,
    ):
        copy = DataFolder(Path(scratch, "backup"))
        copy.root.mkdir(mode=0o700)
        contents = _copy_everything(lab, copy)
        copy.root.rename(target)
        flush(target.parent)
    return contents


def _copy_everything(lab: Lab, copy: DataFolder) -> Contents:
    # Listed before the rows are, so that nothing which arrives meanwhile looks unknown.
    stored = lab.folder.stored_ids()
    with _sqlite(copy.database) as snapshot, snapshot.begin() as rows:
        _copy_rows(lab.engine, rows)
        unknown = stored - recorded_ids(rows)
        _drop_work_in_flight(rows)
        wanted = _stored_paths(lab.folder, rows)
        accounts, files, runs = (rows.scalars(select(func.count()).select_from(t)).one() for t in (Account, File, Run))
    with _sqlite(copy.database) as snapshot, snapshot.connect() as rows:
        if rows.exec_driver_sql("PRAGMA integrity_check").scalar() != "ok":
            raise _bad_copy(copy.database)
    sums = {copy.database.name: sha256_of(copy.database)}
    for done, path in enumerate(wanted):
        report_progress("Copying files and results", done, len(wanted))
        if (lab.folder.root / path).is_file():
            sums[path] = _copy_file(lab.folder.root / path, copy.root / path)
    (copy.root / CHECKSUMS).write_text("".join(f"{sums[path]}  {path}\n" for path in sums), encoding="utf-8")
    flush(copy.root / CHECKSUMS, copy.root)
    damaged = [path for path, known in wanted.items() if path not in sums or known not in (None, sums[path])]
    left_out = sorted(unknown and unknown & lab.folder.stored_ids())
    return Contents(accounts, files, runs, folder_size(copy.root), damaged, left_out)


def restore(lab: Lab, backup: Path) -> None:
    """Fill an empty installation from a backup. The database is written last, in one transaction."""
    try:
        lines = (backup / CHECKSUMS).read_text(encoding="utf-8").splitlines()
    except OSError:
        hint = "Give the folder that 'strandline backup' wrote."
        raise InputError(f"{backup} is not a backup: it has no {CHECKSUMS}.", code="not-a-backup", hint=hint) from None
    sums = {path: digest for digest, _, path in (line.partition("  ") for line in lines)}
    lab.prepare()
    with (
        _while_stopped(lab),
        writing_to(lab.folder.root),
        tempfile.TemporaryDirectory(dir=lab.folder.scratch) as scratch,
    ):
        database = DataFolder(Path(scratch)).database
        _restore_file(backup, database.name, sums.pop(database.name, ""), database)
        with _sqlite(database) as snapshot:
            for done, (path, digest) in enumerate(sums.items()):
                report_progress("Copying files and results", done, len(sums))
                _restore_file(backup, path, digest, lab.folder.root / path)
            with lab.engine.begin() as rows:
                _copy_rows(snapshot, rows)
                for run_id in rows.scalars(select(Run.id)):
                    lab.folder.run(run_id).mkdir(exist_ok=True)


@contextmanager
def _while_stopped(lab: Lab) -> Iterator[None]:
    hint = "Restore into a new data folder and an empty database, before starting the server."
    try:
        held = lab.folder.lock("server").acquire(timeout=0)
    except Timeout:
        raise InputError("A server is using this data folder.", code="already-running", hint=hint) from None
    with held:
        with lab.transaction() as db:
            if names := db.scalars(select(Account.username)).all():
                raise InputError(f"This database is in use by {listing(names)}.", code="not-empty", hint=hint)
        yield


@contextmanager
def _sqlite(path: Path) -> Iterator[Engine]:
    engine = connect(path)
    try:
        migrate(engine)
        yield engine
    finally:
        engine.dispose()


def _copy_rows(source: Engine, target: Connection) -> None:
    """Every table as it was at one moment. Each database keeps its own id."""
    with source.connect() as snapshot:
        sqlite = source.dialect.name == "sqlite"
        snapshot.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        for table in (table for table in Base.metadata.sorted_tables if table is not Installation.__table__):
            for batch in snapshot.execute(select(table).execution_options(yield_per=2000)).mappings().partitions():
                target.execute(insert(table), [dict(row) for row in batch])


def _drop_work_in_flight(rows: Connection) -> None:
    rows.execute(delete(WorkerRecord))
    rows.execute(delete(File).where(~File.complete))
    running = update(Run).filter_by(state="running").values(stage=None, progress=None, worker_id=None)
    rows.execute(running.where(Run.cancel_requested).values(state="cancelled"))
    rows.execute(running.values(state="queued", started=None))


def _stored_paths(folder: DataFolder, rows: Connection) -> dict[str, str | None]:
    """What the snapshot refers to, relative to the data folder, with its hash where the database has one."""
    files = rows.execute(select(File.id, File.sha256).where(File.origin != "import"))
    paths: dict[Path, str | None] = {folder.file(file_id): digest for file_id, digest in files}
    for run in rows.execute(select(Run.id, Run.attempt, Run.state, Run.sha256)):
        if folder.log(run.id).exists():
            paths[folder.log(run.id)] = None
        if run.state == "succeeded":
            result = folder.result(run.id, run.attempt)
            paths |= dict.fromkeys(_result_paths(result)) | {result / MANIFEST: run.sha256}
    return {path.relative_to(folder.root).as_posix(): digest for path, digest in paths.items()}


def _result_paths(folder: Path) -> set[Path]:
    """What is there, and what the manifest says should be."""
    paths = set(filter(Path.is_file, folder.rglob("*")))
    # A manifest that cannot be read is reported by its hash.
    with suppress(InputError, OSError):
        manifest = Result.open(folder).manifest
        paths |= {folder / "tables" / f"{table.name}.parquet" for table in manifest.tables}
        paths |= {folder / "files" / name for name in manifest.files}
    return paths


def _restore_file(backup: Path, path: str, digest: str, target: Path) -> None:
    inside = not Path(path).is_absolute() and ".." not in Path(path).parts
    if not (inside and (backup / path).is_file() and _copy_file(backup / path, target) == digest):
        hint = "Nothing was restored. Use another copy of the backup."
        raise InputError(f"The backup's {path} is missing or damaged.", code="damaged-backup", hint=hint)


def _copy_file(source: Path, target: Path) -> str:
    """Returns the hash of what was read, which the copy has too."""
    target.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with source.open("rb") as original, target.open("wb") as copy:
        while block := original.read(1 << 20):
            digest.update(block)
            copy.write(block)
    flush(target, target.parent)
    if sha256_of(target) != digest.hexdigest():
        raise _bad_copy(target)
    return digest.hexdigest()


def _bad_copy(path: Path) -> InputError:
    return InputError(f"{path} does not read back as it was written.", code="damaged-backup", hint="Check that disk.")
