"""Puts values back into text that arrives whole or in chunks."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from sys import intern

from msgspec import Struct

from maskgate import json_text, placeholders
from maskgate.events import Withheld
from maskgate.limits import ReplyAllowance
from maskgate.pii_map import PiiMap
from maskgate.text_buffer import TextBuffer
from maskgate.url_guard import UrlTracker, site_rest


class Substitution(Struct, frozen=True, gc=False):
    start: int  # of the value, in the restored text
    end: int
    masked_start: int  # of the placeholder, in the masked text
    spelled: str
    meant: str


class Restorer:
    """Restores one text. However it is split into chunks, the result is the same."""

    def __init__(
        self,
        current_map: Callable[[], PiiMap],
        entity_types: frozenset[str],
        withholds: Callable[[str], Withheld | None],
        *,
        json: bool,
        guard_urls: bool,
        keep_text: bool,
        allowance: ReplyAllowance | None = None,
    ) -> None:
        self.json = json
        self.outcomes: defaultdict[tuple[str, Withheld | None], int] = defaultdict(int)
        self.unknown = 0
        self.substitutions: list[Substitution] = []
        self._current_map, self._types, self._withholds = current_map, entity_types, withholds
        self._allowance = allowance or ReplyAllowance()
        self._urls = UrlTracker(json=json) if guard_urls else None
        self._passed: Callable[[str], None] = self._urls.skip if self._urls else lambda text: None
        self._kept = TextBuffer() if keep_text else None
        self._held = ""
        self._held_site: str | None = None  # the held text starts with a placeholder in this address
        self._consumed = 0
        self._growth = 0

    def restore(self, text: str) -> str:
        return self.feed(text, final=True)

    def feed(self, chunk: str, *, final: bool = False) -> str:
        """The text that is now certain. What may be the start of a placeholder is held back."""
        text, self._held = self._held + chunk, ""
        if opening := placeholders.next_opening(text):
            restored, certain = self._substitute(text, opening, final)
            self._held = text[certain:]
        else:
            restored, certain = text, len(text)
            self._passed(text)
        self._consumed += certain
        if self._kept is not None:
            self._kept.add(restored)
        return restored

    def flush(self) -> str:
        return self.feed("", final=True)

    def shift(self, offset: int) -> int:
        """Where a position of the masked text is in the restored text."""
        before = bisect_left(self.substitutions, offset, key=lambda done: done.masked_start)
        if before == 0:
            return offset
        last = self.substitutions[before - 1]
        return last.end + max(0, offset - last.masked_start - len(last.spelled))

    @property
    def text(self) -> str:
        """All that was handed out, if it was kept."""
        return "" if self._kept is None else self._kept.read()

    def _substitute(self, text: str, opening: re.Match[str] | None, final: bool) -> tuple[str, int]:
        """The restored text, and how much of the masked one that is."""
        pii_map = self._current_map()
        if not self._types.issuperset(pii_map.counters):
            self._types = self._types.union(pii_map.counters)
        parts, position, seen = [], 0, 0
        decided: dict[str, Withheld | None] = {}  # for this chunk only: the policy may change
        while opening and (found := placeholders.ANY_SPELLING.search(text, opening.start())):
            spelled, (start, seen) = found[0], found.span()
            opening = placeholders.next_opening(text, seen)
            meant = spelled if spelled in pii_map.entries else placeholders.meant(found)
            entry = pii_map.entries.get(meant)
            is_literal = (spelled.replace("\\\\", "\\") if self.json else spelled) in pii_map.literals
            if is_literal or entry is None:
                self.unknown += not is_literal and placeholders.type_of(meant) in self._types
                continue
            parts.append(before := text[position:start])
            self._passed(before)
            if (entity_type := entry.entity_type) not in decided:
                decided[entity_type] = self._withholds(entity_type)
            withheld = decided[entity_type]
            site = self._held_site or (self._urls.site_prefix(spelled) if self._urls else None)
            self._held_site = None
            if site is not None and withheld is None:
                rests = pii_map.url_sites.get(site, ())
                rest, unfinished = site_rest(text, seen)
                if rests and unfinished and not final:
                    self._held_site = site
                    return "".join(parts), start
                withheld = None if rest in rests else "foreign_url"
            self._allowance.placeholders.spend()
            parts.append(spelled if withheld else self._reveal(entry.value, start, spelled, meant))
            self.outcomes[entity_type, withheld] += 1
            position = seen
        certain = (
            len(text) if final or not opening else placeholders.unfinished_start(text, seen, self._types)
        )
        parts.append(after := text[position:certain])
        self._passed(after)
        return "".join(parts), certain

    def _reveal(self, value: str, offset: int, spelled: str, meant: str) -> str:
        written = json_text.escape(value) if self.json else value
        self._allowance.characters.spend(len(written))
        masked_start = self._consumed + offset
        start = masked_start + self._growth
        self._growth += len(written) - len(spelled)
        # Interned, because a long stream holds the same few many times.
        done = Substitution(start, start + len(written), masked_start, intern(spelled), intern(meant))
        self.substitutions.append(done)
        return written
