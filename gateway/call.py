"""One HTTP exchange with a caller, straight on ASGI: a streamed chunk cannot afford more layers."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping

from starlette.types import Receive, Scope, Send

from core.settings import Settings
from gateway import metrics
from gateway.bodies import encode
from gateway.errors import GatewayError, explain
from gateway.formats.format import Dialect
from gateway.watchdog import Watchdog
from maskgate.turn import Turn

REQUEST_ID = "x-maskgate-request-id"
POLICY_REVISION = "x-maskgate-policy-revision"


class CallerLeft(BaseException):
    """The caller hung up, or stopped reading. Like a cancellation, it passes handlers of errors."""


def _body_timeout() -> GatewayError:
    return GatewayError(408, "body_timeout", "The rest of the body did not arrive.")


class Call:
    def __init__(self, scope: Scope, receive: Receive, send: Send, settings: Settings) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.query: bytes = scope["query_string"]
        self.path_params: Mapping[str, str] = scope.get("path_params", {})
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode(errors="replace")
            self.headers[name] = f"{self.headers[name]},{value}" if name in self.headers else value
        self.reply_headers = {"cache-control": "no-store"}
        self.outcome = "ok"
        self.caller_left = False
        self._receive, self._send, self._settings = receive, send, settings
        self._started = False
        self._watchdog = Watchdog(settings.gateway_client_timeout)
        self._watcher: asyncio.Task[None] | None = None

    @property
    def dialect(self) -> Dialect:
        """Which provider the caller takes us for, where the route does not say."""
        is_anthropic = "anthropic-version" in self.headers or self.path.startswith("/v1/messages")
        return "anthropic" if is_anthropic else "openai"

    def belongs_to(self, turn: Turn) -> None:
        self.reply_headers |= {REQUEST_ID: turn.id, POLICY_REVISION: str(turn.revision)}

    async def read(self) -> bytes:
        limit = self._settings.gateway_max_body_bytes
        if self.headers.get("content-encoding", "identity") != "identity":
            raise GatewayError(415, "compressed_body", "Send the body without Content-Encoding.")
        chunks: list[bytes] = []
        declared, size = int(self.headers.get("content-length", 0)), 0
        while max(declared, size) <= limit:
            message = await self._watchdog.wait(self._receive(), _body_timeout)
            if message["type"] == "http.disconnect":
                raise CallerLeft
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            if size <= limit and not message.get("more_body"):
                return b"".join(chunks)
        reason = f"The body is larger than {limit:,} bytes (MASKGATE_GATEWAY_MAX_BODY_BYTES)."
        raise GatewayError(413, "body_too_large", reason)

    async def respond(self, body: bytes, status: int = 200) -> None:
        await self._start(status, {"content-type": "application/json", "content-length": str(len(body))})
        await self._send({"type": "http.response.body", "body": body})

    async def refuse(self, error: GatewayError, dialect: Dialect) -> None:
        self.outcome = error.code
        self.reply_headers.update(error.headers)
        if not self._started:  # otherwise the server cuts the connection, which an SDK raises on too
            await self.respond(encode(error.body(dialect)), error.status)

    async def start_stream(self) -> None:
        await self._start(
            200, {"content-type": "text/event-stream; charset=utf-8", "x-accel-buffering": "no"}
        )

    def write(self, data: bytes, *, last: bool = False) -> Awaitable[None]:
        """Waits while the caller is behind, which in turn stops us reading from the provider."""
        message = {"type": "http.response.body", "body": data, "more_body": not last}
        return self._watchdog.wait(self._send(message), CallerLeft)

    def stop_if_caller_leaves(self) -> None:
        """From now on, cancel the handler when the caller hangs up, so that the provider stops too."""
        self._watcher = asyncio.create_task(self._watch(asyncio.current_task()))

    def stop_watching(self) -> None:
        self._watchdog.stop()
        if self._watcher is not None:
            self._watcher.cancel()
            self._watcher = None  # its traceback leads back here, and would leave the call to the collector

    async def _watch(self, handler: asyncio.Task[object] | None) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self.caller_left = handler is not None and handler.cancel()

    async def _start(self, status: int, headers: Mapping[str, str]) -> None:
        self._started = True
        if REQUEST_ID not in self.reply_headers:
            self.reply_headers[REQUEST_ID] = f"req_{secrets.token_hex(12)}"
        pairs = [*self.reply_headers.items(), *headers.items()]
        encoded = [(name.encode(), value.encode(errors="replace")) for name, value in pairs]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})


class Endpoint:
    """Runs a handler as an ASGI application, and turns whatever it raises into a provider's error."""

    def __init__(
        self,
        name: str,
        handler: Callable[[Call], Awaitable[None]],
        settings: Settings,
        dialect: Dialect | None = None,
    ) -> None:
        self._name, self._handler, self._settings, self._dialect = name, handler, settings, dialect

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = Call(scope, receive, send, self._settings)
        try:
            try:
                await self._handler(call)
            finally:
                call.stop_watching()
        except CallerLeft:
            call.outcome = "caller_left"
        except asyncio.CancelledError:
            if not call.caller_left:
                raise
            call.outcome = "caller_left"
        except Exception as error:
            await call.refuse(explain(error), self._dialect or call.dialect)
        metrics.requests(self._name, call.outcome).inc()
