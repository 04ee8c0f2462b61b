"""A limit on how long a task waits for the other end of a connection."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


class Watchdog:
    """One timer for all of a task's waits. `asyncio.timeout` would set a new one for every chunk."""

    def __init__(self, seconds: float) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._task, self._seconds = task, seconds
        self._waiting_since: float | None = None
        self._expired = False
        self._alarm = task.get_loop().call_later(seconds, self._check)

    async def wait(self, awaited: Awaitable[T], too_late: Callable[[], BaseException]) -> T:
        self._waiting_since = time.monotonic()
        try:
            return await awaited
        except asyncio.CancelledError:
            expired, self._expired = self._expired, False
            if expired and self._task.uncancel() == 0:
                raise too_late() from None
            raise
        finally:
            self._waiting_since = None

    def stop(self) -> None:
        self._alarm.cancel()

    def _check(self) -> None:
        waited = 0.0 if self._waiting_since is None else time.monotonic() - self._waiting_since
        if waited >= self._seconds:
            self._expired, waited = self._task.cancel(), 0.0
        self._alarm = self._task.get_loop().call_later(self._seconds - waited, self._check)
