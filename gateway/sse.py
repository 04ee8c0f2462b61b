"""Server-sent events, read from bytes that may end anywhere."""

import re

from gateway.errors import bad_reply

MAX_EVENT_BYTES = 64 * 1024 * 1024
KEEP_ALIVE = b": keep-alive\n\n"
# What one read nearly always holds.
_ONE_EVENT = re.compile(rb"(?:event: ([\w.]+)\n)?data: (.*)\n\n").fullmatch

# A name and the data. Both are empty in a comment, which only keeps the connection alive.
Frame = tuple[bytes, bytes]


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[Frame]:
        chunk = chunk.replace(b"\r", b"")  # JSON holds no bare carriage return
        if not self._buffer and (usual := _ONE_EVENT(chunk)):
            return [(usual[1] or b"", usual[2])]
        searched = max(len(self._buffer) - 1, 0)
        self._buffer += chunk
        end = self._buffer.rfind(b"\n\n", searched)
        if end < 0:
            if len(self._buffer) > MAX_EVENT_BYTES:
                raise bad_reply(f"a stream event of more than {MAX_EVENT_BYTES:,} bytes")
            return []
        complete = bytes(self._buffer[:end])
        del self._buffer[: end + 2]
        return [_parse(block) for block in complete.split(b"\n\n")]


def _parse(block: bytes) -> Frame:
    name, data = b"", []
    for line in block.split(b"\n"):
        if line.startswith(b"data:"):
            data.append(line[5:].removeprefix(b" "))
        elif line.startswith(b"event:"):
            name = line[6:].strip()
    return name, b"\n".join(data)


def frame(name: bytes, data: bytes) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name, data) if name else b"data: %b\n\n" % data
