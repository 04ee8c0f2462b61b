"""The library's front door: mask on the way to a model, restore on the way back."""

from __future__ import annotations

import secrets
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from maskgate.agent.batch import MAX_DEPTH
from maskgate.agent.data import mask_data, restore_data
from maskgate.agent.fields import Fields
from maskgate.agent.messages import mask_messages
from maskgate.agent.streams import MaskedStream
from maskgate.authority import Authority, OwnRules
from maskgate.clock import Clock, utc_now
from maskgate.errors import LimitExceeded, Rejected
from maskgate.findings import Detector
from maskgate.history import History
from maskgate.limits import MAX_MAP_CHARACTERS, MAX_MAP_VALUES
from maskgate.passages import Passage
from maskgate.pii_map import Addition, Draft, PiiMap
from maskgate.policy.document import Action, Filter, Uninspectable
from maskgate.policy.own import own_ladder
from maskgate.policy.rules import Rules
from maskgate.stores.base import MapName, MapStore
from maskgate.stores.memory import MemoryStore
from maskgate.turn import Turn

if TYPE_CHECKING:
    from maskgate.agent.gate import Authorize, Restore

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class Conversation:
    """Keeps one conversation's placeholders. It is safe to share between threads and tasks.

    >>> chat = Conversation(profile="fast")
    >>> chat.mask("Find ines@example.org")
    'Find [EMAIL_1]'
    >>> chat.restore("Wrote to [EMAIL_1]")
    'Wrote to ines@example.org'
    """

    def __init__(
        self,
        *,
        filters: Mapping[str, Action | Filter] | None = None,
        profile: str = "balanced",
        store: MapStore | None = None,
        id: str | None = None,
        detectors: Sequence[Detector] = (),
        allow: Sequence[str] = (),
        uninspectable: Uninspectable = "refuse",
        max_values: int = MAX_MAP_VALUES,
        clock: Clock = utc_now,
    ) -> None:
        ladder = own_ladder(filters or {}, uninspectable, has_detectors=bool(detectors))
        rules = Rules(ladder, profile, detectors=tuple(detectors), allow=tuple(allow))
        name = secrets.token_urlsafe(18) if id is None else id
        self._open(OwnRules(rules), MemoryStore(clock=clock) if store is None else store, name, "", clock)
        self.max_values = max_values

    @classmethod
    def under(
        cls, authority: Authority, store: MapStore, id: str | None, owner: str = "", clock: Clock = utc_now
    ) -> Self:
        """A conversation that follows another's rules. Without an `id`, its map lives in this object."""
        conversation = cls.__new__(cls)
        conversation._open(authority, store, id, owner, clock)
        return conversation

    def _open(self, authority: Authority, store: MapStore, id: str | None, owner: str, clock: Clock) -> None:
        self.id, self.authority, self.clock = id, authority, clock
        self.max_values = MAX_MAP_VALUES
        self._name = MapName(authority.tenant, owner, id or "")
        self._shared = store
        self.last_map: PiiMap | None = None  # for readers that must not wait for the store
        self.store = MemoryStore(idle=store.idle, clock=clock) if id is None else store

    def mask(self, text: str) -> str:
        """Replace personal data with placeholders, or raise `Rejected`."""
        turn = self.turn(route="mask")
        try:
            [masked] = turn.mask([Passage(text)])
        except Rejected:
            turn.record().result()
            raise
        turn.record().result()
        return masked

    def restore(self, text: str) -> str:
        """Put back the values that the policy lets the reader see."""
        turn = self.turn(route="restore")
        restored = turn.restorer().restore(text)
        turn.record_restores().result()
        return restored

    def restore_stream(self, chunks: Iterable[str]) -> Iterator[str]:
        """Restore text as it arrives. Only what may be the start of a placeholder waits."""
        turn = self.turn(route="restore")
        restorer = turn.restorer(follow=True)
        for chunk in chunks:
            if restored := restorer.feed(chunk):
                turn.record_restores().result()
                yield restored
        rest = restorer.flush()
        turn.record_restores().result()
        if rest:
            yield rest

    async def arestore_stream(self, chunks: AsyncIterable[str]) -> AsyncIterator[str]:
        """`restore_stream` for an asynchronous source."""
        from asyncio import wrap_future  # slow to import, and already loaded when this runs

        turn = self.turn(route="restore")
        restorer = turn.restorer(follow=True)
        async for chunk in chunks:
            if restored := restorer.feed(chunk):
                await wrap_future(turn.record_restores())
                yield restored
        rest = restorer.flush()
        await wrap_future(turn.record_restores())
        if rest:
            yield rest

    def restore_at_end(self, chunks: Iterable[str] | AsyncIterable[str]) -> MaskedStream:
        """Pass a stream on with its placeholders, and restore the whole once it is complete."""
        return MaskedStream(self, chunks)

    def mask_data(self, data: T, fields: Fields | None = None, max_depth: int = MAX_DEPTH) -> T:
        """Mask a copy of dicts, lists, dataclasses or pydantic models. `fields` says what keys hold."""
        return mask_data(self, data, fields, max_depth)

    def restore_data(self, data: T, max_depth: int = MAX_DEPTH) -> T:
        return restore_data(self, data, max_depth)

    def mask_messages(self, messages: Iterable[T]) -> list[T]:
        """Mask a chat's whole history. What was masked before is not scanned again."""
        return mask_messages(self, messages)

    def tool(
        self,
        restore: Restore | None = None,
        *,
        name: str | None = None,
        authorize: Authorize | None = None,
        fields: Fields | None = None,
    ) -> Callable[[F], F]:
        """Decorate a tool: it gets the values that `restore` names, and its result is masked."""
        from maskgate.agent.tools import tool  # brings in asyncio, which is slow to import

        return tool(restore, conversation=self, name=name, authorize=authorize, fields=fields)

    def clear(self) -> None:
        """Forget every value. Their numbers are not used again."""
        self.last_map = None
        self.store.clear(self._name)

    def turn(
        self,
        *,
        route: str | None = None,
        tool: str | None = None,
        key_id: str | None = None,
        resends_history: bool = False,
    ) -> Turn:
        """One request and its reply, for callers that need more control than `mask` and `restore` give."""
        return Turn(self, route, tool, key_id, resends_history)

    def exists(self) -> bool:
        """Whether the store has ever saved this conversation."""
        return self.current_map().version > 0

    def also_known_as(self, name: str, *more: str) -> None:
        """Let other names, such as a provider's ids for a reply, continue this conversation."""
        others, pii_map = [self._name._replace(name=each) for each in (name, *more)], self.current_map()
        if self.id is None:  # its map is saved under the first name, and the rest lead there
            contents, pii_map = pii_map.contents(), self._shared.read(others.pop(0))
            self._shared.append(self._name.tenant, pii_map, 0, contents)
        elif pii_map.version == 0:
            self.store.append(self._name.tenant, pii_map, 0, Addition())
        if others:
            self._shared.alias(others, pii_map)

    def current_map(self) -> PiiMap:
        pii_map = self.last_map = self.store.read(self._name)
        return pii_map

    def extend_map(self, draft: Draft) -> bool:
        """Save the draft's new values. False if another request changed the map first."""
        addition = draft.addition
        if not addition:
            return True
        if draft.map.size + addition.size > self.max_values:
            raise LimitExceeded(f"A conversation may hold at most {self.max_values:,} values.")
        if draft.map.characters + addition.characters > MAX_MAP_CHARACTERS:
            raise LimitExceeded(
                f"A conversation's values may have at most {MAX_MAP_CHARACTERS:,} characters."
            )
        return self.store.append(self._name.tenant, draft.map, draft.version, addition)

    def history(self, pii_map: PiiMap, fingerprint: bytes) -> History:
        return History(self._shared, pii_map.address, fingerprint, named=self.id is not None)

    def __repr__(self) -> str:
        return "<Conversation>"
