"""The connection to SQLite or PostgreSQL, and what all tables share."""

import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, URL, BigInteger, DateTime, Double, Engine, MetaData, Text, create_engine, event, make_url
from sqlalchemy.engine import Connection, Dialect
from sqlalchemy.exc import InternalError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import DeclarativeBase, mapped_column
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeDecorator

OUTAGE = (OperationalError, InternalError)
"""The database is down, locked or full, or it ended a transaction that stood idle. Trying again may work."""


def now() -> datetime:
    return datetime.now(UTC)


def new_id(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(8)}"


class Moment(TypeDecorator[datetime]):
    """Stored as UTC without a zone, which both databases keep alike."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Clock(FunctionElement[float]):
    """The database's time in seconds. Leases use it, because workers' clocks may disagree."""

    type = Double()
    inherit_cache = True


@compiles(Clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(Clock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


Key = Annotated[str, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(default=now)]


class Base(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        int: BigInteger,
        float: Double,
        datetime: Moment,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


def limit_idle_transactions(engine: Engine, seconds: float) -> None:
    """Have PostgreSQL release the rows of a process that freezes in the middle of a transaction."""

    def configure(connection: Connection) -> None:
        # For this transaction alone: a pooler such as PgBouncer lends the session to others afterwards.
        connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {int(seconds * 1000)}")

    if engine.dialect.name == "postgresql":
        event.listen(engine, "begin", configure)


def connect(address: str | Path) -> Engine:
    """`address` is a database URL, or the path of a SQLite file."""
    url = URL.create("sqlite", database=str(address)) if isinstance(address, Path) else make_url(address)
    if url.get_backend_name() != "sqlite":
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={
                "connect_timeout": 10,
                "keepalives_idle": 20,
                "tcp_user_timeout": 30_000,
                # A prepared statement belongs to a session, and a pooler gives each transaction another.
                "prepare_threshold": None,
            },
        )
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;")

    return engine
