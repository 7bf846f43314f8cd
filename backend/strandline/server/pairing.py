"""A data folder and its database hold the same id, so that nothing works on one with another's other half."""

from sqlalchemy import Connection, inspect, select
from sqlalchemy.orm import Mapped, mapped_column

from strandline.contract.errors import InputError
from strandline.server.database import Base
from strandline.server.files.models import File
from strandline.server.folder import DataFolder
from strandline.server.runs.models import Run


class Installation(Base):
    __tablename__ = "installation"

    slot: Mapped[int] = mapped_column(primary_key=True, default=1, autoincrement=False)
    """Always 1, so that a database cannot be paired twice."""
    id: Mapped[str]
    """Starts with the kind of database, for whoever looks into the folder."""


def database_id(database: Connection) -> str | None:
    return database.scalar(select(Installation.id)) if inspect(database).has_table("installation") else None


def recorded_ids(database: Connection) -> set[str]:
    """The files and runs that a database of any release knows."""
    if not inspect(database).has_table("file"):
        return set()
    return {*database.scalars(select(File.id)), *database.scalars(select(Run.id))}


def check_pair(folder: DataFolder, database: Connection | None) -> None:
    """Refuse a folder and a database that do not belong together. Changes neither.

    `database` is None for a SQLite file that does not exist yet.
    """
    ours = folder.installation_id()
    if database is not None and (theirs := database_id(database)):
        if theirs != ours:
            hint = f"Check data_dir and database_url. If both are right, write {theirs} into {folder.installation}."
            raise _mismatch(folder, hint)
        return
    forgotten = "Set database_url (STRANDLINE_DATABASE_URL) as the server has it. To change databases, use a backup"
    # The database has no id yet: it is new, from before ids, or a backup's. So their contents have to agree.
    stored = folder.stored_ids()
    if stored and (database is None or stored.isdisjoint(recorded_ids(database))):
        raise _mismatch(folder, f"{forgotten}.")
    if not stored and ours:
        raise _mismatch(folder, f"{forgotten} or, to start afresh, delete {folder.installation}.")
    if not stored and database is not None and _expects_bytes(database):
        raise _mismatch(folder, "The database lists files or results, and this folder has none. Check data_dir.")


def _expects_bytes(database: Connection) -> bool:
    kept = select(File.id).where(File.complete, File.origin != "import"), select(Run.id).where(Run.state == "succeeded")
    return inspect(database).has_table("file") and any(database.scalar(query.limit(1)) for query in kept)


def _mismatch(folder: DataFolder, hint: str) -> InputError:
    message = f"The data folder {folder.root} and this database do not belong together. Nothing was changed."
    return InputError(message, code="wrong-database", hint=hint)
