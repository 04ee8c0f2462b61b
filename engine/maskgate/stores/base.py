"""What a map store must do."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from datetime import timedelta
from functools import cache
from typing import NamedTuple, Protocol

from maskgate.pii_map import Addition, Entry, PiiMap
from maskgate.policy.document import DEFAULT_MAP_IDLE_SECONDS
from maskgate.spans import Bounds, Span

DEFAULT_IDLE = timedelta(seconds=DEFAULT_MAP_IDLE_SECONDS)
# Providers keep conversations this long, and a number that they remember must not be issued again.
COUNTERS_KEPT = timedelta(days=30)

Doomed = Callable[[str, Entry], bool]  # given a tenant and one of its entries


class MapName(NamedTuple):
    tenant: str
    owner: str  # the lineage of the key that opened the conversation
    name: str

    def __repr__(self) -> str:
        return "<MapName>"


class Memo(NamedTuple):
    """How one text was masked under the filters with this fingerprint."""

    fingerprint: bytes
    spans: tuple[Span, ...]
    shapes: tuple[tuple[str, str], ...]
    changed: bool = False  # it went upstream differently under earlier filters
    bounds: tuple[Bounds, ...] | None = None  # of the spans; unset if clients may format the text anew
    may_be_in_url: bool = True


class MapStore(Protocol):
    idle: timedelta

    def read(self, name: MapName) -> PiiMap:
        """The map as it is now, which counts as use. One never saved is empty, at version 0."""

    def append(self, tenant: str, pii_map: PiiMap, version: int, addition: Addition) -> bool:
        """Save the addition and apply it to the map, unless the map has moved past `version`."""

    def alias(self, names: Sequence[MapName], pii_map: PiiMap) -> None:
        """Let other names lead to a saved map."""

    def clear(self, name: MapName) -> None:
        """Drop the values and memos. The counters stay."""

    def erase(self, order: str, doomed: Doomed) -> None:
        """Drop these values from every map, once for each `order`."""

    def purge(self) -> None:
        """Delete what has expired. Reading never returns it anyway."""

    def recall(self, scope: bytes, keys: Sequence[bytes], fingerprint: bytes) -> Mapping[bytes, Memo]:
        """The memos under these keys. Each is the latest of any worker, unless it has this fingerprint."""

    def remember(self, scope: bytes, memos: Mapping[bytes, Memo], *, urgent: bool = True) -> Future[None]: ...


def pending() -> Future[None]:
    """A future that a caller who stops waiting cannot cancel: the write goes on."""
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()
    return future


@cache
def finished() -> Future[None]:
    future = pending()
    future.set_result(None)
    return future


def all_of(first: Future[None], second: Future[None]) -> Future[None]:
    """Done when both are, with the first error if there is one."""
    if first is second or first is finished():
        return second
    both = pending()

    def settle(_: Future[None]) -> None:
        if error := first.exception() or second.exception():
            both.set_exception(error)
        else:
            both.set_result(None)

    first.add_done_callback(lambda _: second.add_done_callback(settle))
    return both
