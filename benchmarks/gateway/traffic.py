"""A provider and its callers in one event loop, so that they share a clock and cost next to nothing."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import httptools

from benchmarks.gateway.processes import HOST
from benchmarks.gateway.prompts import Message

REPLY = "Thanks. I have written to [EMAIL_1] about it and will report back once there is an answer."
# One chunk in five holds a placeholder, and another is held back because it ends in half of one.
_PIECES = (b"word ", b"to [EMAIL_1] ", b"more ", b"and [EMA", b"IL_1] ")
_STAMP = re.compile(rb"@@(\d+)@@")
_SHELL = (
    b'{"id":"chatcmpl-1","object":"chat.completion%b","created":1,"model":"m","choices":[{"index":0,%b}]%b}'
)
_USAGE = b',"usage":{"prompt_tokens":500,"completion_tokens":20,"total_tokens":520}'
_ANSWER = json.dumps({"role": "assistant", "content": REPLY}).encode()
_CHUNK = b"data: %b\n\n" % (_SHELL % (b".chunk", b'"delta":{"content":"%b"},"finish_reason":null', b""))
_END = b"data: %b\n\ndata: [DONE]\n\n" % (_SHELL % (b".chunk", b'"delta":{},"finish_reason":"stop"', b""))


@dataclass
class Provider:
    """Each chunk of a stream carries the time at which it was sent."""

    chunks: int = 0
    interval: float = 0.1
    port: int = 0
    script: deque[bytes] = field(default_factory=deque)  # the messages of the next whole replies

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/v1"

    async def start(self) -> asyncio.Server:
        server = await asyncio.get_running_loop().create_server(lambda: _Serving(self), HOST, backlog=4096)
        self.port = server.sockets[0].getsockname()[1]
        return server


class _Serving(asyncio.Protocol):
    def __init__(self, provider: Provider) -> None:
        self._provider, self._parser = provider, httptools.HttpRequestParser(self)
        self._wants_stream = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._wants_stream |= b'"stream"' in body and re.search(rb'"stream": ?true', body) is not None

    def on_message_complete(self) -> None:
        head = b"HTTP/1.1 200 OK\r\ncontent-type: "
        if self._wants_stream:
            self._wants_stream = False
            self._transport.write(head + b"text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
            self._send(0, self._provider.chunks, asyncio.get_running_loop().time())
        else:
            message = self._provider.script.popleft() if self._provider.script else _ANSWER
            whole = _SHELL % (b"", b'"message":%b,"finish_reason":"stop"' % message, _USAGE)
            self._transport.write(
                head + b"application/json\r\ncontent-length: %d\r\n\r\n%b" % (len(whole), whole)
            )

    def _send(self, number: int, total: int, due: float) -> None:
        if self._transport.is_closing():
            return
        if number == total:
            self._transport.write(b"%x\r\n%b\r\n0\r\n\r\n" % (len(_END), _END))
            return
        piece, stamp = _PIECES[number % len(_PIECES)], b"@@%d@@ " % time.perf_counter_ns()
        data = _CHUNK % (piece + stamp if piece.startswith(b"IL") else stamp + piece)
        self._transport.write(b"%x\r\n%b\r\n" % (len(data), data))
        due += self._provider.interval
        asyncio.get_running_loop().call_at(due, self._send, number + 1, total, due)


@dataclass
class Results:
    finished: int = 0  # with status 200 and, for a stream, its last event
    restored: int = 0
    lags: list[float] = field(default_factory=list)  # milliseconds from the provider to the caller
    waits: list[float] = field(default_factory=list)  # milliseconds from connecting to the first chunk
    open_now: int = 0
    most_open: int = 0


class _Calling(asyncio.Protocol):
    def __init__(self, results: Results, began: int) -> None:
        self._results, self._parser = results, httptools.HttpResponseParser(self)
        self._began = began
        self.answered = asyncio.Event()
        self._last = b""
        self._restored = False

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def connection_lost(self, error: Exception | None) -> None:
        self.answered.set()

    def on_body(self, body: bytes) -> None:
        now = time.perf_counter_ns()
        results = self._results
        if not self._last:
            results.waits.append((now - self._began) / 1e6)
            results.open_now += 1
            results.most_open = max(results.most_open, results.open_now)
        results.lags += ((now - int(sent)) / 1e6 for sent in _STAMP.findall(body))
        self._last, self._restored = body, self._restored or b"@example." in body

    def on_message_complete(self) -> None:
        is_complete = b"[DONE]" in self._last or not self._last.startswith(b"data:")
        self._results.finished += self._parser.get_status_code() == 200 and is_complete
        self._results.restored += self._restored
        self._results.open_now -= 1
        self._restored = False
        self.answered.set()


def request(key: str, messages: list[Message], *, stream: bool = False) -> bytes:
    body = json.dumps({"model": "m", "messages": messages} | ({"stream": True} if stream else {})).encode()
    head = f"POST /v1/chat/completions HTTP/1.1\r\nhost: {HOST}\r\nauthorization: Bearer {key}\r\n"
    return f"{head}content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body


async def send(port: int, requests: Iterable[bytes], callers: int, results: Results, ramp: float = 0) -> None:
    """Each caller keeps one connection, and takes the next request when its last is answered."""
    waiting = iter(requests)

    async def caller(delay: float) -> None:
        await asyncio.sleep(delay)
        with suppress(ConnectionError):
            loop, began = asyncio.get_running_loop(), time.perf_counter_ns()
            transport, protocol = await loop.create_connection(lambda: _Calling(results, began), HOST, port)
            try:
                while not transport.is_closing() and (data := next(waiting, None)):
                    protocol.answered.clear()
                    transport.write(data)
                    await protocol.answered.wait()
            finally:
                transport.abort()

    await asyncio.gather(*(caller(ramp * number / callers) for number in range(callers)))
