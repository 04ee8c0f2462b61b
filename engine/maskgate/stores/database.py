"""A store's connection to SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Insert, Table, create_engine, event, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from maskgate.errors import StoreFailed
from maskgate.stores import tables
from maskgate.stores.writer import Row, Writer

_SCHEMA_LOCK = 0x6D61736B


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        if self.is_sqlite:
            _create_private(address.database)
            self._engine = create_engine(
                address, hide_parameters=True, paramstyle="named", connect_args={"timeout": 30}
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
        self._compiled: dict[Insert, str] = {}
        self._create_tables()
        # The writer keeps its connection to SQLite, and with it the pages that it last wrote.
        self._kept = self._engine.raw_connection() if self.is_sqlite else None
        self.writer = Writer(self._insert_all)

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
        if self._kept is not None:
            self._kept.close()
        self._engine.dispose()

    def _insert_all(self, rows_by_statement: Mapping[Insert, Sequence[Row]]) -> None:
        """Straight through the driver: every request waits for this, and Core would double its cost."""
        if self._kept is not None:
            with self._one_writer:
                self._commit(self._kept.driver_connection, rows_by_statement)
            return
        with _failing_closed(), closing(self._engine.raw_connection()) as connection:
            self._commit(connection, rows_by_statement)

    def _commit(self, connection: Any, rows_by_statement: Mapping[Insert, Sequence[Row]]) -> None:
        try:
            for statement, rows in rows_by_statement.items():
                if statement not in self._compiled:
                    compiled = statement.compile(self._engine, column_keys=list(rows[0]))
                    self._compiled[statement] = str(compiled)
                connection.cursor().executemany(self._compiled[statement], rows)
            connection.commit()
        except BaseException:
            connection.rollback()
            raise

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
        cause = str(getattr(error, "orig", None) or type(error).__name__).partition("\n")[0]
        raise StoreFailed(f"The gateway store is not available: {cause}") from None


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
