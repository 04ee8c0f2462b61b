"""Where blocking work runs. The event loop only moves bytes."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from maskgate.stores.base import finished

T = TypeVar("T")

LARGE_BYTES = 64 * 1024
# Work that takes longer may be waiting for something, and then the next should start beside it.
_ALONE_SECONDS = {"local": 0.010, "remote": 0.001}
_LONGEST_ALONE_SECONDS = 0.05
_BUSY_SHARE = 0.7  # of one core
_BEHIND_SECONDS = 0.01  # a round of the event loop that takes this long has a backlog of chunks
_LONGEST_YIELD_SECONDS = 0.03


class _Signal(asyncio.Future[None]):
    """Any thread may give it, any number of times. It is lighter than `asyncio.wrap_future`."""

    def give(self, *_: object) -> None:
        self.get_loop().call_soon_threadsafe(self._settle)

    def _settle(self) -> None:
        if not self.done():
            self.set_result(None)


async def on_disk(write: Future[None]) -> None:
    if write is not finished():
        signal = _Signal()
        write.add_done_callback(signal.give)
        await signal
        write.result()


class _Job(Generic[T]):
    """Work, and the write that it begins. The loop is woken once for both."""

    def __init__(self, work: Callable[[], tuple[T, Future[None]]]) -> None:
        self.has_ended = False
        self._work = work
        self._settled = _Signal()
        self._next_in_line: _Signal | None = None
        self._outcome: tuple[T, Future[None]] | BaseException

    def run(self) -> None:
        try:
            self._outcome = _, write = self._work()
        except BaseException as error:
            self._outcome, write = error, finished()
        del self._work  # a job is remembered until the next, and its request must not be
        self.has_ended = True
        if self._next_in_line is not None:
            self._next_in_line.give()
        write.add_done_callback(self._settled.give)

    async def ended(self, within: float) -> None:
        signal = self._next_in_line = _Signal()
        if not self.has_ended:  # or it ended before it could see the signal
            alarm = signal.get_loop().call_later(within, signal.give)
            await signal
            alarm.cancel()

    async def result(self) -> T:
        await self._settled
        try:
            if isinstance(self._outcome, BaseException):
                raise self._outcome
            self._outcome[1].result()
            return self._outcome[0]
        finally:
            del self._outcome  # an error's traceback leads back here, and would keep the request alive


class Threads:
    """Small bodies take turns on one thread, because threads that share the interpreter slow each other.

    Large ones queue on their own, so that a few long scans cannot hold up everyone's short ones.
    """

    def __init__(self, *, remote_store: bool) -> None:
        self._alone_seconds = _ALONE_SECONDS["remote" if remote_store else "local"]
        self._door = asyncio.Lock()
        self._lane: SimpleQueue[_Job[Any] | None] = SimpleQueue()
        self._in_lane: _Job[Any] | None = None
        self._latest: _Job[Any] | None = None
        self._lane_thread = threading.Thread(target=self._serve_lane, name="maskgate-small", daemon=True)
        self._lane_thread.start()
        self._beside = ThreadPoolExecutor(8, "maskgate-beside")
        self._large = ThreadPoolExecutor(2, "maskgate-large")

    async def run(self, work: Callable[[], T], size: int = 0) -> T:
        return await self.run_and_record(lambda: (work(), finished()), size)

    async def run_and_record(self, work: Callable[[], tuple[T, Future[None]]], size: int = 0) -> T:
        """The work's result, once the write that it began is on disk. No thread waits for that."""
        job = _Job(work)
        if size > LARGE_BYTES:
            self._large.submit(job.run)
        else:
            await self._start_in_turn(job)
        return await job.result()

    def close(self) -> None:
        self._lane.put(None)
        self._lane_thread.join()
        for pool in (self._beside, self._large):
            pool.shutdown(cancel_futures=True)

    async def _start_in_turn(self, job: _Job[T]) -> None:
        async with self._door:
            if self._latest is not None and not self._latest.has_ended:
                await self._wait_behind(self._latest)
            await _yield_to_streams()
            self._latest = job
            if self._in_lane is not None and not self._in_lane.has_ended:
                self._beside.submit(job.run)
            else:
                self._in_lane = job
                self._lane.put(job)

    async def _wait_behind(self, job: _Job[Any]) -> None:
        """While the process is busy, the job is only slow, and one more would make it slower."""
        began, cpu_before = time.monotonic(), time.process_time()
        while not job.has_ended:
            await job.ended(within=self._alone_seconds)
            waited = time.monotonic() - began
            if waited > _LONGEST_ALONE_SECONDS or time.process_time() - cpu_before < _BUSY_SHARE * waited:
                break

    def _serve_lane(self) -> None:
        while job := self._lane.get():
            job.run()


async def _yield_to_streams() -> None:
    """In a rush of new requests, it is their first byte that should wait, and not every open stream."""
    first = began = time.monotonic()
    await asyncio.sleep(0)
    while (now := time.monotonic()) - began > _BEHIND_SECONDS and now - first < _LONGEST_YIELD_SECONDS:
        began = now
        await asyncio.sleep(0)
