"""Statements that every request runs, straight through the driver: Core would cost more than they do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

from sqlalchemy import ClauseElement, Engine
from sqlalchemy.exc import SQLAlchemyError

from maskgate.errors import StoreFailed

Row = Mapping[str, object]


def unavailable(error: Exception) -> StoreFailed:
    """Only the first line of the driver's message, because the rest may quote a row."""
    cause = getattr(error, "orig", None) if isinstance(error, SQLAlchemyError) else error
    first_line = str(cause or type(error).__name__).partition("\n")[0]
    return StoreFailed(f"The gateway store is not available: {first_line}")


class Direct:
    """A statement is compiled once, so it must be a constant, and always get the same parameters."""

    def __init__(self, engine: Engine, one_writer: AbstractContextManager[object]) -> None:
        self._engine, self._one_writer = engine, one_writer
        self._errors = (SQLAlchemyError, engine.dialect.loaded_dbapi.Error)
        self._compiled: dict[ClauseElement, str] = {}
        # SQLite's one writer keeps its connection, and with it the pages that it last wrote.
        self._kept = engine.raw_connection() if engine.dialect.name == "sqlite" else None

    def read(self, statement: ClauseElement, parameters: Row) -> Sequence[Sequence[Any]]:
        try:
            with closing(self._engine.raw_connection()) as connection:
                cursor = connection.cursor()
                cursor.execute(self._sql(statement, parameters), parameters)
                return cursor.fetchall()
        except self._errors as error:
            raise unavailable(error) from None

    def write(
        self, rows_by_statement: Mapping[Any, Sequence[Row]], *, if_first_applies: bool = False
    ) -> bool:
        """One transaction. With `if_first_applies`, it is given up if the first statement changes no row."""
        try:
            with self._writing() as connection:
                cursor = connection.cursor()
                for place, (statement, rows) in enumerate(rows_by_statement.items()):
                    cursor.executemany(self._sql(statement, rows[0]), rows)
                    if if_first_applies and place == 0 and cursor.rowcount == 0:
                        connection.rollback()
                        return False
                connection.commit()
        except self._errors as error:
            raise unavailable(error) from None
        return True

    def close(self) -> None:
        with self._one_writer:
            kept, self._kept = self._kept, None
        if kept is not None:
            kept.close()

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        with self._one_writer:
            if self._kept is None:
                with closing(self._engine.raw_connection()) as connection:
                    yield connection
            else:
                kept: Any = self._kept.driver_connection
                with kept:  # which rolls back after an error
                    yield kept

    def _sql(self, statement: ClauseElement, parameters: Row) -> str:
        if statement not in self._compiled:
            self._compiled[statement] = str(statement.compile(self._engine, column_keys=list(parameters)))
        return self._compiled[statement]
