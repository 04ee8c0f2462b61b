"""Ties a conversation to the ids under which a provider remembers it."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

from gateway.callers import Caller, checked_name
from gateway.errors import GatewayError
from gateway.formats.format import Dialect, Link
from gateway.runtime import Runtime
from gateway.upstreams import Upstream
from maskgate.conversation import Conversation

_PATH_ID = re.compile(r"[\w.-]{1,200}", re.ASCII)


def _name(upstream: Upstream, id: str) -> str:
    return f"provider:{upstream.name}:{id}"


class Continuity:
    """All but `unknown` block on the store."""

    def __init__(self, runtime: Runtime, caller: Caller, upstream: Upstream, chat: Conversation) -> None:
        self.upstream, self.chat = upstream, chat
        self._runtime, self._caller = runtime, caller
        self._names = {chat.id}

    @classmethod
    def of_request(
        cls, runtime: Runtime, caller: Caller, upstream: Upstream, links: Sequence[Link], name: str | None
    ) -> Self:
        """What the provider remembers wins over a header: its placeholders must keep their meanings."""
        for link in links:
            linked = _name(upstream, checked_name(link.id, link.field))
            if (chat := runtime.conversation(caller, linked)).exists():
                return cls(runtime, caller, upstream, chat)
            if link.if_unknown == "refuse":
                message = f"`{link.field}` names nothing that this tenant and key began through this gateway."
                raise GatewayError(400, "previous_response_not_found", message, link.field)
            if link.if_unknown == "open":
                name = name or linked
        return cls(runtime, caller, upstream, runtime.conversation(caller, name))

    @classmethod
    def of_stored(cls, runtime: Runtime, caller: Caller, dialect: Dialect, id: str) -> Self:
        """A route with an id names no model, so the id also says which provider to ask."""
        for upstream in runtime.upstreams.speaking(dialect) if _PATH_ID.fullmatch(id) else ():
            if (chat := runtime.conversation(caller, _name(upstream, id))).exists():
                return cls(runtime, caller, upstream, chat)
        raise GatewayError(
            404, "not_found", "This tenant and key began nothing with that id through this gateway."
        )

    def unknown(self, ids: Iterable[object]) -> list[str]:
        """The ids that have not been adopted during this exchange."""
        named = (id for id in ids if id and isinstance(id, str))
        return [id for id in dict.fromkeys(named) if _name(self.upstream, id) not in self._names]

    def adopt(self, ids: Iterable[str]) -> None:
        if names := [_name(self.upstream, id) for id in ids]:
            self.chat.also_known_as(*names)
            self._names.update(names)
            if self.chat.id is None:  # its map is now saved under that name, and later ids can point to it
                self.chat = self._runtime.conversation(self._caller, names[0])
