"""However a stream's bytes are split, its events are those that the standard's algorithm finds."""

from fuzz.choices import Choices
from gateway.sse import Frame, FrameReader

_PARTS = (b"data:", b"data: ", b"event:", b"event: ", b"id: 1", b":", b" ", b"{}", b"x", b"\xff", b"\0")
_LINE_ENDS = (b"\n", b"\r\n", b"\n\n", b"\r\n\r\n")


def _by_the_standard(wire: bytes) -> list[Frame]:
    frames, name, data = [], b"", list[bytes]()
    for line in wire.replace(b"\r\n", b"\n").split(b"\n")[:-1]:
        field, colon, value = line.partition(b":")
        if not line:
            frames.append((name, b"\n".join(data)))
            name, data = b"", []
        elif field == b"data" and colon:
            data.append(value.removeprefix(b" "))
        elif field == b"event":
            name = value.strip()
    return frames


def check(choices: Choices) -> None:
    wire, reader = b"".join(choices.several(_PARTS + _LINE_ENDS, 40)), FrameReader()
    frames = [frame for read in choices.split(wire) for frame in reader.feed(read)]
    expected = _by_the_standard(wire)
    assert [frame for frame in frames if frame[1]] == [frame for frame in expected if frame[1]], wire
