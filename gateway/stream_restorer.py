"""The one stream restorer, for every format: provider bytes in, restored bytes out. It does no I/O."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from gateway import sse
from gateway.bodies import encode, parse_reply
from gateway.errors import GatewayError, bad_reply
from gateway.formats.format import Annotations, Channel, Ending, Format, Part, Piece, Stream
from gateway.inbound import Inbound
from gateway.offsets import shift_annotations
from gateway.schema import Json
from gateway.walker import Scope
from maskgate.errors import LimitExceeded
from maskgate.restorer import Restorer
from maskgate.text_buffer import TextBuffer

DONE = b"[DONE]"
_EVERY_CHANNEL: tuple[Channel] = ((),)


@dataclass(slots=True)
class _OpenText:
    restorer: Restorer
    tool: str | None
    latest: Json
    name: bytes
    received: TextBuffer = field(default_factory=TextBuffer)
    sent: TextBuffer = field(default_factory=TextBuffer)


class StreamRestorer:
    def __init__(
        self, format: Format, stream: Stream, request: Json, inbound: Inbound, starting_after: int | None
    ) -> None:
        self.finished = False
        self.issued: list[object] = []  # ids that must name the conversation before the caller sees them
        self._format, self._stream, self._request, self._inbound = format, stream, request, inbound
        self._starting_after = starting_after
        self._frames = sse.FrameReader()
        self._notes: dict[Hashable, str] = {}
        self._open: dict[Channel, _OpenText] = {}
        self._restorers: dict[Channel, Restorer] = {}
        self._any_closed = False
        self._ready: list[bytes] = []
        inbound.remembers = stream.repeats_text

    def feed(self, chunk: bytes) -> None:
        for name, data in self._frames.feed(chunk):
            if self.finished:
                return
            if not data:
                self._ready.append(sse.KEEP_ALIVE)
            elif data != DONE:
                try:
                    self._restore(name, parse_reply(data))
                except TypeError:  # such as a list where an index or a name belongs
                    raise bad_reply("an event that is not in its format") from None
            elif not self._stream.last_events:
                self._close(_EVERY_CHANNEL, {})
                self._ready.append(sse.frame(b"", DONE))
                self.finished = True

    def take(self) -> bytes:
        """What can go to the caller now."""
        ready, self._ready = self._ready, []
        return b"".join(ready)

    def end(self) -> None:
        """The provider closed the stream in good order. Some omit the last blank line, or `[DONE]`."""
        self.feed(b"\n\n")
        if not self.finished and (self._stream.last_events or self._open or not self._any_closed):
            raise GatewayError(502, "upstream_cut", "The provider's stream ended before its last event.")
        self.finished = True

    def fail(self, error: GatewayError) -> None:
        """End with what was held back, and an event that makes the SDK raise: silence would not."""
        with suppress(LimitExceeded):  # which may be the very failure
            self._close(_EVERY_CHANNEL, {})
        event, name = error.body(self._format.dialect), b""
        if self._stream.last_events:
            event, name = {"type": "error", "code": error.code, "message": error.message} | event, b"error"
        self._ready.append(sse.frame(name, encode(event)))
        self.finished = True

    def _restore(self, name: bytes, event: Json) -> None:
        stream, first_output = self._stream, len(self._ready)
        fed: list[Piece] = []
        later: list[Part] = []
        for part in stream.parts(event, self._notes):
            if not isinstance(part, Piece) or part.channel is None:
                later.append(part)
            elif (text := part.holder.get(part.field)) and isinstance(text, str):
                state = self._open.get(part.channel) or self._open_text(part.channel, part, event, name)
                state.latest = event
                restored = part.holder[part.field] = state.restorer.feed(text)
                if stream.repeats_text:
                    state.received.add(text)
                    state.sent.add(restored)
                fed.append(part)

        self.finished = event.get("type") in stream.last_events or bool(event.get("error"))
        if later or self.finished or not fed:  # most events hold a fragment of text and nothing else
            self._restore_the_rest(event, later, fed)

        self._ready.append(sse.frame(name, encode(event)))
        if self._starting_after is not None and event.get("sequence_number", 0) <= self._starting_after:
            del self._ready[first_output:]

    def _open_text(self, channel: Channel, piece: Piece, event: Json, name: bytes) -> _OpenText:
        restorer = self._restorers[channel] = self._inbound.restorer(piece.leaf, piece.tool)
        state = self._open[channel] = _OpenText(restorer, piece.tool, event, name)
        return state

    def _restore_the_rest(self, event: Json, parts: list[Part], fed: list[Piece]) -> None:
        ended = [part.prefix for part in parts if isinstance(part, Ending)]
        self._close(_EVERY_CHANNEL if self.finished else ended, {piece.channel: piece for piece in fed})
        for part in parts:
            if isinstance(part, Piece) and isinstance(part.holder.get(part.field), str):
                self._inbound.leaf(part.leaf, part.holder, part.field, Scope(part.tool))
        annotations = [part for part in parts if isinstance(part, Annotations)]
        if annotations or not fed:
            self._restore_whole_texts(event, annotations)

    def _close(self, prefixes: Iterable[Channel], fed: dict[Channel | None, Piece]) -> None:
        for prefix in prefixes:
            self._any_closed = True
            for channel in [channel for channel in self._open if channel[: len(prefix)] == prefix]:
                state = self._open.pop(channel)
                rest = state.restorer.flush()
                self._inbound.remember(
                    state.received.read(), state.tool, state.sent.read() + rest, state.restorer
                )
                if piece := fed.get(channel):
                    piece.holder[piece.field] += rest
                elif rest:
                    carrier = self._stream.carrier(state.latest, channel, rest)
                    self._ready.append(sse.frame(state.name, encode(carrier)))

    def _restore_whole_texts(self, event: Json, annotations: list[Annotations]) -> None:
        self._inbound.json_mode |= self._format.wants_json(event)
        self.issued += self._format.issued(self._request, event)
        self._inbound.restore(self._stream.shape, event)
        for part in annotations:
            if restorer := self._restorers.get(part.channel):
                shift_annotations(part.listed, restorer.shift)
