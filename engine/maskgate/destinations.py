"""Where a provider's key may be sent. The gateway and the SDK transport both ask this module."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from maskgate.errors import MaskgateError

_DEFAULT_PORTS = {"https": 443, "http": 80}
# Parsers disagree about spaces, control characters and backslashes, so a URL with any is refused.
_PLAIN_URL = re.compile(r"[!-\[\]-~]+")
_PARAMETER = re.compile(r"\{\w+\}")


class UnapprovedDestination(MaskgateError):
    """The request is not one that the key may be sent with. Nothing was contacted."""


class Destination:
    """One origin, and the routes below its base path that may receive a key.

    A route is a method and a path, such as "POST /chat/completions". "{name}" stands for one segment.
    """

    def __init__(self, base_url: str, routes: Iterable[str]) -> None:
        target = _split(base_url)
        if target is None or "?" in base_url:
            raise ValueError("A base URL is http(s)://host[:port][/path], with no user, query or fragment.")
        self._origin, base_path = target
        self.base_url = base_url.rstrip("/")
        self.routes = tuple(routes)
        self._patterns = [_route_pattern(base_path.rstrip("/"), route) for route in self.routes]
        # The usual requests are judged once, and not at every call.
        self._plain_requests: set[tuple[str, str]] = set()
        for method, _, path in (route.partition(" ") for route in self.routes):
            if self.approves(method, url := self.base_url + path):
                self._plain_requests.add((method, url))

    def approves(self, method: str, url: str) -> bool:
        if (method, url) in self._plain_requests:
            return True
        target = _split(url)
        if target is None:
            return False
        origin, path = target
        request_line = f"{method} {path}"
        return origin == self._origin and any(pattern.fullmatch(request_line) for pattern in self._patterns)

    def check(self, method: str, url: str) -> None:
        if not self.approves(method, url):
            # The refused URL is not quoted: it may hold personal data.
            raise UnapprovedDestination(f"The key may be sent only to approved routes of {self.base_url}.")

    def __repr__(self) -> str:
        return f"Destination({self.base_url!r}, {self.routes!r})"


def _split(url: str) -> tuple[tuple[str, str, int], str] | None:
    """The origin and path of a URL, or None if a server might read it differently than we do."""
    if not _PLAIN_URL.fullmatch(url) or "#" in url:
        return None
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or "@" in parts.netloc:
        return None
    if any(_climbs(unquote(segment)) for segment in parts.path.split("/")):
        return None
    return (parts.scheme, parts.hostname, _DEFAULT_PORTS[parts.scheme] if port is None else port), parts.path


def _climbs(segment: str) -> bool:
    # Model names may hold an encoded slash, so only dot segments and second encodings are refused.
    pieces = re.split(r"[/\\]", segment)
    return "%" in segment or any(piece.partition(";")[0] in (".", "..") for piece in pieces)


def _route_pattern(base_path: str, route: str) -> re.Pattern[str]:
    method, _, path = route.partition(" ")
    if not method.isupper() or not path.startswith("/"):
        raise ValueError('A route is a method and a path, such as "POST /chat/completions".')
    literals = _PARAMETER.split(f"{method} {base_path}{path}")
    return re.compile("[^/]+".join(map(re.escape, literals)))


def openai(base_url: str = "https://api.openai.com/v1") -> Destination:
    """The routes that an agent uses on OpenAI, or on a server that speaks its format."""
    routes = ("POST /chat/completions", "POST /responses", "POST /embeddings", "GET /models")
    return Destination(base_url, routes)


def anthropic(base_url: str = "https://api.anthropic.com") -> Destination:
    return Destination(base_url, ("POST /v1/messages", "POST /v1/messages/count_tokens", "GET /v1/models"))
