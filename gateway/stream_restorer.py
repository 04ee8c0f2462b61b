"""The one stream restorer, for every format: provider bytes in, restored bytes out. It does no I/O."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from gateway import sse
from gateway.bodies import encode, parse_reply
from gateway.errors import GatewayError, bad_reply
from gateway.formats.format import Annotations, Channel, Ending, Format, Piece, Stream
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
        fed: dict[Channel, Piece] = {}
        whole, ended, annotations = [], [], []
        for part in stream.parts(event, self._notes):
            if isinstance(part, Piece):
                text = part.holder.get(part.field)
                if not text or not isinstance(text, str):
                    continue
                if part.channel is None:
                    whole.append(part)
                else:
                    part.holder[part.field] = self._feed(part.channel, part, text, event, name)
                    fed[part.channel] = part
            elif isinstance(part, Ending):
                ended.append(part.prefix)
            else:
                annotations.append(part)

        self.finished = event.get("type") in stream.last_events or bool(event.get("error"))
        if self.finished or ended:
            self._close(_EVERY_CHANNEL if self.finished else ended, fed)
        for piece in whole:
            self._inbound.leaf(piece.leaf, piece.holder, piece.field, Scope(piece.tool))
        if annotations or not fed:
            self._restore_whole_texts(event, annotations)

        self._ready.append(sse.frame(name, encode(event)))
        if self._starting_after is not None and event.get("sequence_number", 0) <= self._starting_after:
            del self._ready[first_output:]

    def _feed(self, channel: Channel, piece: Piece, text: str, event: Json, name: bytes) -> str:
        state = self._open.get(channel)
        if state is None:
            restorer = self._restorers[channel] = self._inbound.restorer(piece.leaf, piece.tool)
            state = self._open[channel] = _OpenText(restorer, piece.tool, event, name)
        state.latest = event
        restored = state.restorer.feed(text)
        if self._stream.repeats_text:
            state.received.add(text)
            state.sent.add(restored)
        return restored

    def _close(self, prefixes: Iterable[Channel], fed: dict[Channel, Piece]) -> None:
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
