"""One installation: its settings, data folder and database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session, sessionmaker

from strandline.contract.errors import InputError, writing_to
from strandline.server.database import connect, new_id
from strandline.server.folder import DataFolder, flush
from strandline.server.migrations import is_current, migrate
from strandline.server.pairing import Installation, check_pair
from strandline.server.settings import GB, SETTINGS_FILE, Settings, settings_template


class Lab:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings.data_dir)
        self.engine = connect(settings.database_url or self.folder.database)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    def prepare(self) -> "Lab":
        """Create or upgrade the folder and the database, unless they are not a pair. Safe beside a running server."""
        self.folder.create()
        with self.folder.lock("prepare"), self.reaching_database(), writing_to(self.folder.root):
            self._check_pair()
            if not (template := self.folder.root / SETTINGS_FILE).exists():
                template.touch(mode=0o600)
                template.write_text(settings_template(), encoding="utf-8")
            if self.settings.database_url is None and not self.folder.database.exists():
                self.folder.database.touch(mode=0o600)
            migrate(self.engine)
            self._pair()
        return self

    def existing(self) -> "Lab":
        """For commands that only read: refuse what `prepare` would have to create or upgrade."""
        with self.reaching_database():
            if (self.folder.root / "files").is_dir():
                self._check_pair()
            if not (self.folder.root / "files").is_dir() or not self._has_database():
                hint = "Give the server's folder with --data-dir, and its database_url if it has one."
                raise InputError(f"{self.folder.root} holds no Strandline data.", code="no-data", hint=hint)
            with self.engine.connect() as connection:
                if not is_current(connection):
                    hint = "Use the server's own release and settings."
                    raise InputError("The database is empty, or from an older release.", code="data-too-old", hint=hint)
        return self

    def _has_database(self) -> bool:
        """Connecting to a SQLite file would create it."""
        return self.engine.dialect.name != "sqlite" or Path(self.engine.url.database or "").is_file()

    def _check_pair(self) -> None:
        with self.engine.connect() if self._has_database() else nullcontext() as connection:
            check_pair(self.folder, connection)

    def _pair(self) -> None:
        """The folder gets the id before the database does, so a database with an id always has a folder."""
        with self.transaction() as db:
            if db.scalar(select(Installation.id)) is None:
                db.add(installation := Installation(id=new_id(self.engine.dialect.name)))
                db.flush()
                self.folder.installation.write_text(f"{installation.id}\n", encoding="utf-8")
                flush(self.folder.installation, self.folder.root)

    @contextmanager
    def reaching_database(self) -> Iterator[None]:
        """For commands, whose users should get a message and no traceback."""
        try:
            yield
        except DatabaseError as error:
            raise InputError(
                f"The database cannot be used: {str(error.orig).splitlines()[0]}.",
                code="database-unavailable",
                hint="Check the setting database_url, and that the database is running.",
            ) from None

    def transaction(self) -> AbstractContextManager[Session]:
        """Commits at the end of the block. Rows stay readable afterwards; `add` attaches one to another block."""
        return self._sessions.begin()

    def address(self) -> str:
        """Where the server is, for a command that prints a link."""
        if self.settings.public_url is None and self.folder.address.exists():
            return self.folder.address.read_text(encoding="utf-8")
        return self.settings.address(self.settings.port)

    def spare_bytes(self) -> int:
        """Disk space that uploads and runs may still use; negative once they are into the reserve."""
        return self.folder.free_bytes() - int(self.settings.reserve_gb * GB)
