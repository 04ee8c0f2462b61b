"""One thread that commits the writes of all waiting requests together."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future

from sqlalchemy import Insert

from maskgate.errors import StoreFailed
from maskgate.stores.base import pending
from maskgate.stores.direct import Row

_PATIENCE = 0.05  # seconds that a write nobody waits for may wait for company
_GATHER = 0.003  # seconds between commits under load, when one commit can serve many requests


class _Commit:
    """The writes that go to disk together."""

    def __init__(self) -> None:
        self.rows: dict[Insert, list[Row]] = {}
        self.urgent_writes = 0
        self.done = pending()


class Writer:
    def __init__(self, insert_all: Callable[[Mapping[Insert, Sequence[Row]]], object]) -> None:
        self._insert_all = insert_all
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._next: _Commit | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="maskgate-writer", daemon=True)
        self._thread.start()

    def submit(self, statement: Insert, rows: Sequence[Row], *, urgent: bool = True) -> Future[None]:
        """The future is done once the rows, and all that were submitted before, are on disk."""
        with self._lock:
            if self._closed:
                refused = pending()
                refused.set_exception(StoreFailed("The gateway store is closed."))
                return refused
            if self._next is None or (urgent and not self._next.urgent_writes):
                self._changed.notify()
            commit = self._next = self._next or _Commit()
            if rows:
                commit.rows.setdefault(statement, []).extend(rows)
            commit.urgent_writes += urgent
            return commit.done

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while commit := self._take():
            others_wait = commit.urgent_writes > 1
            try:
                self._insert_all(commit.rows)
            except Exception as error:
                commit.done.set_exception(error if isinstance(error, StoreFailed) else _failure(error))
            else:
                others_wait |= self._is_due()
                commit.done.set_result(None)
            if others_wait:
                time.sleep(_GATHER)

    def _take(self) -> _Commit | None:
        with self._lock:
            while self._next is None and not self._closed:
                self._changed.wait()
            if not self._is_due():
                self._changed.wait(_PATIENCE)
            commit, self._next = self._next, None
            return commit

    def _is_due(self) -> bool:
        return self._closed or (self._next is not None and self._next.urgent_writes > 0)


def _failure(error: Exception) -> StoreFailed:
    # Only the kind: a driver's own message may quote a row.
    return StoreFailed(f"The gateway store cannot be written: {type(error).__name__}.")
