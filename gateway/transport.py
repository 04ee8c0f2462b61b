"""The only code that talks to a provider, and the only code that holds its key."""

import io
import re
from collections.abc import Mapping
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, urlencode

import aiohttp
from yarl import URL

from core.settings import Settings
from gateway import metrics
from gateway.errors import GatewayError, bad_reply, invalid
from gateway.formats.format import Dialect
from gateway.upstreams import Upstream
from gateway.watchdog import Watchdog

MAX_REPLY_BYTES = 256 * 1024 * 1024
_LONGEST_WRITE = 1024 * 1024  # a longer body goes in pieces, or encrypting it would hold up the event loop

_FORWARDED_HEADERS: Mapping[Dialect, re.Pattern[str]] = {
    "openai": re.compile(r"openai-(?:organization|project|beta)"),
    "anthropic": re.compile(r"anthropic-[a-z0-9-]+"),
}
_RELAYED_HEADERS = re.compile(
    r"(?:x-)?request-id|retry-after(?:-ms)?|x-should-retry|(?:x|anthropic)-ratelimit-[a-z0-9-]+",
    re.IGNORECASE | re.ASCII,
)
_FORWARDED_PARAMETERS = frozenset(
    {"beta", "stream", "include", "include[]", "include_obfuscation", "limit", "order"}
    | {"after", "before", "after_id", "before_id"}
)
_PARAMETER_VALUE = re.compile(r"[\w.:/-]{0,200}", re.ASCII)


class UpstreamRequest(NamedTuple):
    upstream: Upstream
    method: str
    path: str  # below the base URL, percent-encoded, with its query
    headers: Mapping[str, str]
    body: bytes | None = None

    def __repr__(self) -> str:
        return f"<UpstreamRequest to {self.upstream.name}>"


def forwarded_headers(headers: Mapping[str, str], dialect: Dialect) -> dict[str, str]:
    allowed = _FORWARDED_HEADERS[dialect]
    return {name: value for name, value in headers.items() if allowed.fullmatch(name)}


def forwarded_query(query: bytes) -> str:
    """A query is not masked, so only known parameters with the look of a token go upstream."""
    if not query:
        return ""
    pairs = [pair for pair in parse_qsl(query.decode("latin-1")) if pair[0] in _FORWARDED_PARAMETERS]
    for name, value in pairs:
        if not _PARAMETER_VALUE.fullmatch(value):
            raise invalid(f"The query parameter `{name}` is not an id, number or option name.", name)
    return f"?{urlencode(pairs)}" if pairs else ""


class UpstreamReply:
    """Use it in a `with` block. Leaving that before the reply's end closes the connection."""

    def __init__(self, response: aiohttp.ClientResponse, upstream: Upstream, watchdog: Watchdog) -> None:
        self.status = response.status
        self.is_stream = response.content_type == "text/event-stream"
        self.headers = {
            name.lower(): value
            for name, value in response.headers.items()
            if _RELAYED_HEADERS.fullmatch(name)
        }
        self._response, self._upstream, self._watchdog = response, upstream, watchdog

    async def read_some(self) -> bytes:
        """Whatever has arrived; empty at the end."""
        try:
            return await self._watchdog.wait(self._response.content.readany(), _timed_out)
        except aiohttp.ClientError:
            raise GatewayError(502, "upstream_cut", "The provider's reply was cut off.") from None

    async def read(self) -> bytes:
        chunks, size = [], 0
        while chunk := await self.read_some():
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise bad_reply(f"a reply of more than {MAX_REPLY_BYTES:,} bytes")
            if self._response.content.at_eof():
                break
        return b"".join(chunks)

    def without_key(self, data: bytes) -> bytes:
        """Providers quote a key that they refuse, and the caller must not learn it."""
        key = self._upstream.key.get_secret_value().encode() if self._upstream.key else b""
        # Keyless servers are given dummy keys such as "none", which are words of the reply too.
        return data.replace(key, b"[provider key]") if len(key) >= 12 else data

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.stop()
        self._response.release()


class Transport:
    """Make and close it on the event loop that uses it."""

    def __init__(self, settings: Settings) -> None:
        self._patience = settings.upstream_read_timeout
        self._session = aiohttp.ClientSession(
            # uvicorn, and so vLLM, drops an idle connection after 5 s: stop reusing ours before that.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(connect=settings.upstream_connect_timeout),
            cookie_jar=aiohttp.DummyCookieJar(),  # a cookie would tie one tenant's requests to another's
            headers={"user-agent": "maskgate"},
        )

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        watchdog = Watchdog(self._patience)
        try:
            response = await watchdog.wait(self._open(request), _timed_out)
            metrics.upstream_replies(request.upstream.name, response.status).inc()
            if 300 <= response.status < 400:
                response.release()
                raise bad_reply("a redirect, which is not followed. Check its base URL")
        except BaseException:
            watchdog.stop()
            raise
        return UpstreamReply(response, request.upstream, watchdog)

    async def aclose(self) -> None:
        await self._session.close()

    async def _open(self, request: UpstreamRequest) -> aiohttp.ClientResponse:
        upstream, headers, body = request.upstream, dict(request.headers), request.body
        url = upstream.destination.base_url + request.path
        if not upstream.destination.approves(request.method, url):
            raise GatewayError(
                404, "unsupported_route", "That path is not one of the provider's known routes."
            )
        if upstream.key is not None:
            name, prefix = upstream.key_header
            headers[name] = prefix + upstream.key.get_secret_value().strip()
        if body is not None:
            headers["content-type"] = "application/json"
        try:
            return await self._session.request(
                request.method,
                URL(url, encoded=True),
                headers=headers,
                data=io.BytesIO(body) if body and len(body) > _LONGEST_WRITE else body,
                allow_redirects=False,
                proxy=upstream.proxy,
            )
        except aiohttp.ConnectionTimeoutError:
            message = "The provider did not accept a connection in time (MASKGATE_UPSTREAM_CONNECT_TIMEOUT)."
            raise GatewayError(504, "upstream_timeout", message) from None
        except TimeoutError:
            raise _timed_out() from None
        except aiohttp.ClientError as error:
            message = f"The provider `{upstream.name}` gave no reply: {type(error).__name__}."
            raise GatewayError(502, "upstream_unreachable", message) from None


def _timed_out() -> GatewayError:
    message = "The provider was silent for too long (MASKGATE_UPSTREAM_READ_TIMEOUT)."
    return GatewayError(504, "upstream_timeout", message)
