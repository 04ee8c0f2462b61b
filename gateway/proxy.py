"""A provider route, from the caller's request to the restored reply."""

from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qs

from gateway import metrics
from gateway.bodies import encode, parse_reply
from gateway.call import Call
from gateway.callers import Credential, named_conversation, named_tenant
from gateway.continuity import Continuity
from gateway.errors import GatewayError, bad_reply, explain, invalid
from gateway.formats.format import Format, Stream
from gateway.inbound import Inbound
from gateway.runtime import Runtime
from gateway.schema import Json
from gateway.stream_restorer import StreamRestorer
from gateway.threads import LARGE_BYTES, on_disk
from gateway.transport import UpstreamReply, UpstreamRequest, forwarded_headers, forwarded_query
from maskgate.turn import Turn

_KEPT_FIELDS = ("stream", "store", "thread")  # all that a reply needs of its request


@dataclass(slots=True, repr=False)
class _Exchange:
    """What lasts from a request until its reply has ended."""

    continuity: Continuity
    turn: Turn
    inbound: Inbound
    asked: Json
    starting_after: int | None


class Proxy:
    def __init__(self, runtime: Runtime, format: Format) -> None:
        self._runtime, self._format = runtime, format

    async def __call__(self, call: Call) -> None:
        exchange, request = await self._runtime.handle(call, partial(self._prepare, call))
        call.stop_if_caller_leaves()
        with await self._runtime.transport.send(request) as reply:
            del request  # a stream may last for minutes, and its prompt may be large
            call.reply_headers |= reply.headers
            if reply.status >= 400:
                await relay_error(call, reply)
            elif reply.is_stream and self._format.stream is not None:
                await self._relay_stream(call, exchange, reply, self._format.stream)
            elif exchange.asked.get("stream") and self._format.reply is not None:
                raise bad_reply("a reply that is not a stream")
            else:
                await call.respond(await self._restored(exchange, await reply.read()), reply.status)

    def _prepare(
        self, call: Call, credential: Credential, body: Json
    ) -> tuple[tuple[_Exchange, UpstreamRequest], Future[None]]:
        runtime, format = self._runtime, self._format
        caller = runtime.admit(credential, named_tenant(credential.key, call.headers))
        path, starting_after = (
            call.path.removeprefix("/v1") + forwarded_query(call.query),
            _starting_after(call),
        )
        links, stored_id = list(format.links(body)), call.path_params.get("id")
        if stored_id is not None:
            continuity = Continuity.of_stored(runtime, caller, format.dialect, stored_id)
        else:
            upstream = runtime.upstreams.serving(format.dialect, body.get("model"))
            name = named_conversation(caller.key, call.headers)
            continuity = Continuity.of_request(runtime, caller, upstream, links, name)

        has_history = format.history is not None
        turn = continuity.chat.turn(route=format.name, key_id=caller.key.id, resends_history=has_history)
        call.belongs_to(turn)
        # When the provider keeps the history, whatever the caller sends is new.
        all_new = stored_id is not None or any(link.if_unknown != "ignore" for link in links)
        outbound = runtime.mask(format, body, caller, turn, all_new=all_new)
        continuity.adopt(continuity.unknown(link.id for link in links if link.if_unknown == "open"))
        headers = forwarded_headers(call.headers, format.dialect)
        if turn.history_changed:
            format.after_history_changed(body, headers)

        inbound = Inbound(turn, outbound.documents, json_mode=format.wants_json(body))
        asked = {field: body[field] for field in _KEPT_FIELDS if field in body}
        sent = None if format.request is None else encode(body)
        request = UpstreamRequest(continuity.upstream, call.method, path, headers, sent)
        return (_Exchange(continuity, turn, inbound, asked, starting_after), request), turn.record()

    async def _restored(self, exchange: _Exchange, data: bytes) -> bytes:
        format = self._format

        def restore() -> tuple[bytes, list[object], Future[None]]:
            body, restored, ids = parse_reply(data), data, []
            if format.reply is not None:
                exchange.inbound.json_mode |= format.wants_json(body)
                exchange.inbound.restore(format.reply, body)
                restored, ids = encode(body), list(format.issued(exchange.asked, body))
            return restored, ids, exchange.turn.record_reply()

        is_large = len(data) > LARGE_BYTES
        restored, ids, recorded = (
            await self._runtime.threads.run(restore, len(data)) if is_large else restore()
        )
        await self._adopt(exchange, ids)
        await on_disk(recorded)
        return restored

    async def _adopt(self, exchange: _Exchange, issued: list[object]) -> None:
        if ids := exchange.continuity.unknown(issued):
            await self._runtime.threads.run(partial(exchange.continuity.adopt, ids))

    async def _relay_stream(
        self, call: Call, exchange: _Exchange, reply: UpstreamReply, stream: Stream
    ) -> None:
        restorer = StreamRestorer(
            self._format, stream, exchange.asked, exchange.inbound, exchange.starting_after
        )
        await call.start_stream()
        try:
            with metrics.OPEN_STREAMS.track_inprogress():
                await self._pump(call, exchange, reply, restorer)
        finally:
            recorded = exchange.turn.record_reply()  # also when the caller left with half of the reply
        # The last event waits for the record, so that any worker knows the reply when it is sent back.
        ending = reply.without_key(restorer.take())
        try:
            await on_disk(recorded)
        except Exception as error:
            _fail(call, restorer, error)
            ending = restorer.take()
        await call.write(ending, last=True)

    async def _pump(
        self, call: Call, exchange: _Exchange, reply: UpstreamReply, restorer: StreamRestorer
    ) -> None:
        """Relay all but the stream's last events, which stay in the restorer."""
        on_record = False
        try:
            while not restorer.finished:
                if ready := restorer.take():
                    # No value leaves before the log knows that this reply is being restored.
                    if not on_record and exchange.turn.has_restored:
                        await on_disk(exchange.turn.record_restores())
                        on_record = True
                    await call.write(ready)
                if chunk := await reply.read_some():
                    restorer.feed(chunk)
                else:
                    restorer.end()
                if restorer.issued:
                    await self._adopt(exchange, restorer.issued)
                    restorer.issued.clear()
        except Exception as error:
            _fail(call, restorer, error)


def _fail(call: Call, restorer: StreamRestorer, error: Exception) -> None:
    failure = explain(error)
    call.outcome = failure.code
    restorer.fail(failure)


def _starting_after(call: Call) -> int | None:
    """A resumed stream is read from its start, or it might begin inside a placeholder, and cut here."""
    given = parse_qs(call.query.decode("latin-1")).get("starting_after") if call.query else None
    if given and not (given[0].isdecimal() and len(given[0]) < 19):
        raise invalid("`starting_after` must be a sequence number.", "starting_after")
    return int(given[0]) if given and call.method == "GET" else None


async def relay_error(call: Call, reply: UpstreamReply) -> None:
    """As the provider wrote it, masked: clients recover by matching its wording."""
    data = reply.without_key(await reply.read())
    try:
        parse_reply(data)
    except GatewayError:
        message = f"The provider answered with status {reply.status} and no JSON."
        raise GatewayError(reply.status, "upstream_error", message) from None
    call.outcome = "upstream_error"
    await call.respond(data, reply.status)
