"""A store's connection to SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, create_engine, event, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from maskgate.errors import StoreFailed
from maskgate.stores import tables
from maskgate.stores.direct import Direct, unavailable
from maskgate.stores.writer import Writer

_SCHEMA_LOCK = 0x6D61736B


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if self.is_sqlite:
            _create_private(address.database)
            self._engine = create_engine(
                address,
                hide_parameters=True,
                paramstyle="named",
                pool_use_lifo=True,
                connect_args={"timeout": 30},
            )
            event.listen(self._engine, "connect", _configure_sqlite)
        else:
            self._engine = create_engine(
                address.set(drivername="postgresql+psycopg"),
                hide_parameters=True,
                pool_pre_ping=True,
                connect_args={"connect_timeout": 10},
            )
        # SQLite makes a second writer sleep and poll; a lock hands over at once.
        self._one_writer: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )
        self._create_tables()
        self.direct = Direct(self._engine, self._one_writer)
        self.writer = Writer(self.direct.write)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _failing_closed(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._one_writer, _failing_closed(), self._engine.begin() as connection:
            yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def fact(self, name: str, first_value: bytes | None = None) -> bytes | None:
        """Read a fact. With `first_value`, set it first unless somebody already has."""
        if first_value is not None:
            with self.transaction() as connection:
                row = {"name": name, "value": first_value}
                connection.execute(self.insert(tables.facts).on_conflict_do_nothing(), row)
        with self.reading() as connection:
            value: bytes | None = connection.scalar(select(tables.facts.c.value).filter_by(name=name))
            return value

    def scrub(self) -> None:
        """Deleted rows linger in SQLite's write-ahead log until it is emptied."""
        if self.is_sqlite:
            with self._one_writer, self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.writer.close()
        self.direct.close()
        self._engine.dispose()

    def _create_tables(self) -> None:
        with self.transaction() as connection:
            # Several workers start at once.
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})"
            connection.exec_driver_sql(lock)
            tables.metadata.create_all(connection)
        if self.fact("format", tables.FORMAT) != tables.FORMAT:
            raise StoreFailed("The store was written by a newer Maskgate. Upgrade to open it.")


@contextmanager
def _failing_closed() -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        raise unavailable(error) from None


def _create_private(file: str | None) -> None:
    if not file or file == ":memory:":
        raise ValueError("A SQLite store needs a file. For maps in memory, use MemoryStore.")
    path = Path(file)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing any descriptor of the file would drop the locks that SQLite holds on it in this process.
    if not path.exists():
        path.touch(mode=0o600)


def _configure_sqlite(connection: Any, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
