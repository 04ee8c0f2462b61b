"""What is measured. CPU is that of all of a server's processes, until its audit log has caught up."""

import asyncio
import json
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.gateway.processes import Running
from benchmarks.gateway.prompts import Message, first_address, user
from benchmarks.gateway.traffic import Provider, Results, request, send

KB = 1024


@dataclass(frozen=True)
class Subject:
    server: Running
    key: str
    provider: Provider
    # Set for Maskgate, which must restore every reply and ship every record.
    unshipped: Callable[[], int] | None = None

    def requests(self, count: int, *, stream: bool = False) -> list[bytes]:
        return [request(self.key, [user(2 * KB)], stream=stream) for _ in range(count)]

    async def cpu_for(self, requests: Sequence[bytes], callers: int, ramp: float = 0) -> float:
        before, results = self.server.cpu_seconds(), Results()
        await send(self.server.port, requests, callers, results, ramp)
        if results.finished < len(requests) or (self.unshipped and results.restored < len(requests)):
            raise RuntimeError(
                f"Of {len(requests)}, {results.finished} finished and {results.restored} were restored."
            )
        while self.unshipped and self.unshipped():
            await asyncio.sleep(0.05)
        return self.server.cpu_seconds() - before


class Streams(NamedTuple):
    finished: int
    most_open: int
    p99_lag: float
    p99_wait: float
    megabytes: float


async def request_ms(subject: Subject, count: int, callers: int) -> float:
    await subject.cpu_for(subject.requests(40), callers)  # warms it up
    return await subject.cpu_for(subject.requests(count), callers) / count * 1e3


async def chunk_us(subject: Subject, chunks: int, streams: int = 40) -> float:
    """Paced so that each chunk is read by itself. The cost of opening a stream is taken off."""
    subject.provider.interval, cost = 0.05, {}
    for count in (5, 5, chunks):
        subject.provider.chunks = count
        cost[count] = await subject.cpu_for(subject.requests(streams, stream=True), streams, ramp=0.05)
    return (cost[chunks] - cost[5]) / ((chunks - 5) * streams) * 1e6


async def open_streams(subject: Subject, count: int, seconds: int) -> Streams:
    """They open within five seconds, and have three times their length to finish."""
    subject.provider.chunks, subject.provider.interval = seconds * 10, 0.1
    results, peak = Results(), 0.0
    sending = asyncio.create_task(
        send(subject.server.port, subject.requests(count, stream=True), count, results, 5)
    )
    with suppress(TimeoutError):
        async with asyncio.timeout(3 * seconds):
            while not sending.done():
                peak = max(peak, await asyncio.to_thread(subject.server.megabytes))
                await asyncio.wait([sending], timeout=1)
    sending.cancel()
    return Streams(results.finished, results.most_open, _p99(results.lags), _p99(results.waits), peak)


async def turn_40_ms(
    subject: Subject, conversations: int, turn: Callable[[int, str], list[Message]]
) -> tuple[float, float]:
    """The cost of turn 40 after the other 39 went through the gateway, and with all of it unseen."""

    def conversation() -> tuple[str, list[Message]]:
        size = 200 * KB // 39
        opening = user(size)
        address = first_address(opening["content"])
        earlier = (message for _ in range(38) for message in turn(size, address))
        return address, [opening, *earlier, *turn(5 * KB, address)]

    held = [conversation() for _ in range(conversations)]
    for length in range(1, 2 * 39, 2):
        answers = (json.dumps(messages[length]).replace(address, "[EMAIL_1]") for address, messages in held)
        subject.provider.script += map(str.encode, answers)
        requests = [request(subject.key, messages[:length]) for _, messages in held]
        await send(subject.server.port, requests, 1, Results())
    await subject.cpu_for([], 1)  # until the audit log has caught up
    seen = await subject.cpu_for([request(subject.key, messages) for _, messages in held], 1)
    unseen = await subject.cpu_for([request(subject.key, conversation()[1]) for _ in held], 1)
    return seen / conversations * 1e3, unseen / conversations * 1e3


async def lag_during_large_scans(subject: Subject, prompts: int, streams: int = 200) -> float:
    """The p99 lag of chunks that arrive while 1 MB prompts are being handled, one after another."""
    subject.provider.chunks, subject.provider.interval = 10**6, 0.1
    large, others = [request(subject.key, [user(KB * KB)]) for _ in range(prompts)], Results()
    port, scans = subject.server.port, Results()
    streaming = asyncio.create_task(send(port, subject.requests(streams, stream=True), streams, others, 1))
    await asyncio.sleep(3)
    others.lags.clear()
    await send(port, large, 1, scans)
    await asyncio.sleep(0.05)  # for chunks that the last scan held up
    streaming.cancel()
    if scans.finished < prompts:
        raise RuntimeError("A large prompt was not answered.")
    return _p99(others.lags)


def _p99(lags: Sequence[float]) -> float:
    return statistics.quantiles(lags, n=100)[-1] if len(lags) > 1 else float("inf")
