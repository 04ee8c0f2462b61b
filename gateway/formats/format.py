"""What a provider format consists of. The walker and the stream restorer do the rest."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import Struct

from gateway.schema import Json, Leaf, Shape

Dialect = Literal["openai", "anthropic"]
Author = Literal["model", "system", "user"]
Channel = tuple[Hashable, ...]  # names one text that arrives in pieces


class Piece(Struct, frozen=True):
    """A fragment of a channel, at `holder[field]` in an event. Without a channel, it is a whole text."""

    channel: Channel | None
    holder: Json
    field: str
    leaf: Leaf
    tool: str | None = None


class Ending(Struct, frozen=True):
    """The event ends every channel that starts like this."""

    prefix: Channel


class Annotations(Struct, frozen=True):
    """They arrive apart from the text that they point into."""

    channel: Channel
    listed: object


Part = Piece | Ending | Annotations


class Link(NamedTuple):
    """Something that the provider remembers, and with it the placeholders of an earlier turn."""

    id: str
    # What to do when no conversation goes by this id. Numbering a continued exchange from 1 would give
    # the provider's placeholders new meanings, so that is refused.
    if_unknown: Literal["refuse", "open", "ignore"]
    field: str


@dataclass(frozen=True, kw_only=True)
class Stream:
    # The second argument is the stream's own notebook, for tool names that arrive before their arguments.
    parts: Callable[[Json, dict[Hashable, str]], Iterable[Part]]
    carrier: Callable[[Json, Channel, str], Json]  # an event for held-back text, given the channel's latest
    shape: Shape  # the texts that an event holds whole
    last_events: frozenset[str] = frozenset()  # by `type`; without any, the stream ends with `[DONE]`
    repeats_text: bool = False


def author_by_role(entry: Json) -> Author:
    role = entry.get("role")
    return "model" if role == "assistant" else "system" if role in ("system", "developer") else "user"


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    dialect: Dialect
    routes: tuple[str, ...]  # method and path below /v1; `{id}` is a link to an earlier turn
    # Fields are masked in the order given here, which must be the order of the provider's prompt.
    request: Shape | None = None
    reply: Shape | None = None
    stream: Stream | None = None
    history: str | None = None  # the field that lists messages, oldest first
    author: Callable[[Json], Author] = author_by_role
    wants_json: Callable[[Json], bool] = lambda body: False  # of a request, a reply or an event
    links: Callable[[Json], Iterable[Link]] = lambda request: ()
    # The ids in a reply or an event by which a later request can link to this one.
    issued: Callable[[Json, Json], Iterable[object]] = lambda request, reply: ()
    # Mends a masked request, and its headers, when changed filters have altered its history.
    after_history_changed: Callable[[Json, dict[str, str]], None] = lambda request, headers: None


def content_id(content: object) -> str | None:
    """An id for a summary that stands in for earlier turns, and has none that clients must keep."""
    return hashlib.sha256(content.encode()).hexdigest() if isinstance(content, str) and content else None
