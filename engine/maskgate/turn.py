"""One request and its reply: the unit that is masked together and recorded together."""

from __future__ import annotations

import secrets
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Literal

from maskgate import json_text, limits, masking, placeholders
from maskgate.detection.catalogue import canonical
from maskgate.errors import NotGranted, Rejected, UnknownPlaceholder
from maskgate.events import Detection, Event, Restore, Withheld
from maskgate.history import History
from maskgate.passages import Passage, Piece
from maskgate.pii_map import Draft, Entry, PiiMap
from maskgate.restorer import Restorer
from maskgate.sealing import keyed_hash
from maskgate.spans import Span
from maskgate.stores.base import all_of, finished

if TYPE_CHECKING:
    from maskgate.conversation import Conversation

_Tally = defaultdict[tuple[str, str | None, Withheld | None], int]
_LONGEST_NAME = 200


class Turn:
    """Mask, then `record`, then send. Restore, then `record_reply`."""

    def __init__(
        self,
        conversation: Conversation,
        route: str | None,
        tool: str | None,
        key_id: str | None,
        resends_history: bool,
    ) -> None:
        self.id = _new_id("req")
        self._key_id = key_id
        self.rules = conversation.authority.rules()
        self.revision = self.rules.revision
        self.unscanned: list[str] = []
        self.detections: list[Detection] = []
        self._conversation, self._authority = conversation, conversation.authority
        self._route, self._tool, self._resends_history = route, tool, resends_history
        self._map: PiiMap | None = None
        self._history: History | None = None
        self._rejected = False
        self._restorers: list[tuple[Restorer, str | None]] = []
        self._tally: _Tally = defaultdict(int)
        self._unknown = 0
        # An application that answers to no service may mask and restore as much as its map holds.
        audited = self._authority.audited
        self._findings = limits.findings() if audited else None
        self._reply_allowance = limits.ReplyAllowance(
            limits.MAX_REPLY_PLACEHOLDERS if audited else sys.maxsize
        )

    @property
    def history_changed(self) -> bool:
        """Whether changed filters have altered history that the provider saw before."""
        return self._history is not None and self._history.changed

    @property
    def has_restored(self) -> bool:
        return self._reply_allowance.characters.left < limits.MAX_RESTORED_CHARACTERS

    def mask(self, passages: Sequence[Passage]) -> list[str]:
        pii_map = self._map = self._conversation.current_map()
        pieces = self._inspect(passages, pii_map)
        while True:
            draft = Draft(pii_map)
            masked = masking.write_placeholders(pieces, draft, self.rules.filters)
            if self._conversation.extend_map(draft):
                if self._history:
                    self._history.note(pieces)
                return masked
            pii_map = self._map = self._conversation.current_map()  # another request was first

    def mask_by_value(self, texts: Sequence[str]) -> list[str]:
        """Mask with tokens that depend on the value alone, so that one person matches across texts."""
        pieces = self._inspect([Passage(text) for text in texts], PiiMap(b""))
        return [masking.rewrite(piece, self._value_token) for piece in pieces]

    def identifier_hash(self, identifier: str) -> str:
        """A stable stand-in for the id of an end user."""
        return self._named("identifier", identifier)[:32]

    def record(self) -> Future[None]:
        """Report the request. Nothing may be forwarded before the future is done."""
        findings, self.detections = tuple(self.detections), []
        recorded = self._report("rejected" if self._rejected else "forwarded", findings=findings)
        # Only text whose findings are on disk may count as seen.
        return recorded if self._history is None else self._history.save_after(recorded)

    def restorer(
        self,
        *,
        json: bool = False,
        tool: str | None = None,
        trusted: bool = False,
        guard_urls: bool = True,
        follow: bool = False,
    ) -> Restorer:
        """A restorer for one text of the reply: what the reader sees, or one tool's arguments.

        It uses the map as this turn left it, unless told to `follow` the store.
        """
        restorer = Restorer(
            self._conversation.current_map if follow else self._current_map,
            self.rules.filters.types,
            partial(self._withholds, tool, trusted),
            json=json,
            guard_urls=guard_urls and tool is None,
            keep_text=self._resends_history,
            allowance=self._reply_allowance,
        )
        self._restorers.append((restorer, tool))
        return restorer

    def length_of(self, placeholder: str) -> int | None:
        """How many characters a placeholder stands for."""
        entry = self._current_map().entries.get(placeholder)
        return None if entry is None else len(entry.value)

    def value_for_tool(self, placeholder: str) -> Entry:
        """The value that this turn's tool may receive for one placeholder."""
        spelled = placeholders.ANY_SPELLING.fullmatch(placeholder.strip())
        entry = self._current_map().entries.get(placeholders.meant(spelled)) if spelled else None
        if entry is None:
            self._unknown += 1
            raise UnknownPlaceholder("That is not a placeholder of this conversation.")
        withheld = self._withholds(self._tool, trusted=True, entity_type=entry.entity_type)
        self._tally[entry.entity_type, self._tool, withheld] += 1
        if withheld:
            raise NotGranted(f"The policy does not let {self._tool} receive {entry.entity_type}.")
        return entry

    def record_restores(self) -> Future[None]:
        """Report what was restored or withheld since the last report, if anything was."""
        if not self._collect_outcomes():
            return finished()
        restores = tuple(
            Restore(entity_type=entity_type, count=count, tool=_as_name(tool), withheld=withheld)
            for (entity_type, tool, withheld), count in self._tally.items()
        )
        self._tally.clear()
        unknown, self._unknown = self._unknown, 0
        return self._report("replied", restores=restores, unknown=unknown)

    def record_reply(self) -> Future[None]:
        """Report the finished reply, and remember it in case the client sends it back."""
        if not self._resends_history:
            return self.record_restores()
        history = self._history_of(self._current_map())
        for restorer, _ in self._restorers:
            if text := restorer.text:
                history.note_reply(text, restorer.substitutions, json=restorer.json)
        # When a report follows, that starts the commit, and one serves for both.
        report_follows = self._collect_outcomes() and self._authority.audited
        self._restorers.clear()  # they refer back to this turn, which would leave its map to the collector
        return all_of(history.save(urgent=not report_follows), self.record_restores())

    def _collect_outcomes(self) -> bool:
        """Add what the restorers did to the tally. True if there is anything to report."""
        for restorer, tool in self._restorers:
            for (entity_type, withheld), count in restorer.outcomes.items():
                self._tally[entity_type, tool, withheld] += count
            self._unknown += restorer.unknown
            restorer.outcomes.clear()
            restorer.unknown = 0
        return bool(self._tally or self._unknown)

    def _inspect(self, passages: Sequence[Passage], pii_map: PiiMap) -> list[Piece]:
        json_text.check_size([passage.text for passage in passages if passage.may_be_json])
        pieces = list(map(Piece, passages))
        history = self._history_of(pii_map) if self._resends_history else None
        if history:
            history.recall(pieces)
        masking.scan(pieces, self.rules.filters, self._findings)
        masking.find_repeats(pieces, pii_map, self.rules.filters, self._findings)

        open_pieces = [piece for piece in pieces if piece.spans and not piece.settled]
        refused = [piece for piece in open_pieces if piece.newly_refused]
        if history and refused:
            last = next((piece for piece in reversed(pieces) if piece.passage.newest), pieces[-1])
            if history.refused_before(refused, last):
                for piece in refused:
                    piece.recorded = piece.spans
                refused = []
            else:
                history.note_refusal(refused, last)
        if self._authority.audited:
            self._note_detections(open_pieces)
        if refused:
            self._rejected = True
            raise Rejected(
                span.entity_type for one in refused for span in one.spans if span.action == "reject"
            )
        return pieces

    def _note_detections(self, pieces: Sequence[Piece]) -> None:
        new = [(piece, span) for piece in pieces for span in piece.unrecorded()]
        limits.findings().spend(len(self.detections) + len(new))
        self.detections += (_detection(piece, span) for piece, span in new)

    def _history_of(self, pii_map: PiiMap) -> History:
        if self._history is None:
            self._history = self._conversation.history(pii_map, self.rules.filters.fingerprint)
        return self._history

    def _current_map(self) -> PiiMap:
        if self._map is None:
            self._map = self._conversation.current_map()
        return self._map

    def _withholds(self, tool: str | None, trusted: bool, entity_type: str) -> Withheld | None:
        if self._authority.restoring_barred():
            return "unmask_off"
        now = self._conversation.clock()
        withheld = self.rules.withholds(entity_type, tool, trusted, now)
        # A long stream must not outlast an admin's change of mind.
        latest = self._authority.rules()
        return (
            withheld
            if withheld or latest is self.rules
            else latest.withholds(entity_type, tool, trusted, now)
        )

    def _value_token(self, span: Span, value: str) -> str:
        return f"[{span.entity_type}_{self._named('value', canonical(span.entity_type, value))[:12]}]"

    def _named(self, purpose: str, *parts: str) -> str:
        return keyed_hash(self._authority.naming_key, purpose, self._authority.tenant, *parts).hex()

    def _report(
        self,
        outcome: Literal["forwarded", "rejected", "replied"],
        findings: tuple[Detection, ...] = (),
        restores: tuple[Restore, ...] = (),
        unknown: int = 0,
    ) -> Future[None]:
        if not self._authority.audited:
            return finished()
        now, name, is_reply = self._conversation.clock(), self._conversation.id, outcome == "replied"
        event = Event(
            id=_new_id("rep") if is_reply else self.id,
            request_id=self.id if is_reply else None,
            time=now,
            tenant=self._authority.tenant,
            policy_revision=self.revision,
            outcome=outcome,
            findings=findings,
            key_id=self._key_id,
            route=_as_name(self._route),
            tool=_as_name(self._tool),
            conversation=None if name is None else self._conversation_hash(),
            unscanned=() if is_reply else tuple(dict.fromkeys(self.unscanned)),
            restores=restores,
            unknown_placeholders=unknown,
            unmask_source=self._authority.restoring_barred() or self.rules.unmask(now).source,
        )
        return self._authority.report(event)

    def _conversation_hash(self) -> str:
        # By the map's address, which every alias of the conversation shares.
        return self._named("conversation", self._current_map().address.hex())[:32]


def _new_id(prefix: str) -> str:
    # In order of time, which keeps the audit log's index of ids cheap to extend.
    return f"{prefix}_{time.time_ns() // 1_000_000:011x}{secrets.token_hex(8)}"


def _detection(piece: Piece, span: Span) -> Detection:
    return Detection(
        entity_type=span.entity_type,
        action=span.action,
        value=piece.value(span).encode(errors="replace").decode(),
        score=min(1.0, max(0.0, float(span.score))),
        rule=_as_name(span.rule),
        also=span.also,
    )


def _as_name(text: str | None) -> str | None:
    """Fit a caller's or a model's name into an event, which ingest would otherwise refuse."""
    return text[:_LONGEST_NAME].encode(errors="replace").decode() if text else None
