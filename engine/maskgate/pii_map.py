"""One conversation's placeholders and the values that they stand for."""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter

from msgspec import Struct

from maskgate import placeholders
from maskgate.repeats import KnownValues, unescaped_form

_VALUE = attrgetter("value")


class Entry(Struct, frozen=True, array_like=True, gc=False):
    entity_type: str
    number: int
    value: str

    @property
    def placeholder(self) -> str:
        return placeholders.placeholder(self.entity_type, self.number)

    def __repr__(self) -> str:
        return f"<Entry {self.placeholder}>"


class Addition(Struct, frozen=True, array_like=True):
    """What one request adds to a map. Stores keep a map as a list of these."""

    entries: list[Entry] = []
    literals: list[tuple[str, str]] = []
    url_sites: list[tuple[str, str]] = []

    def __bool__(self) -> bool:
        return self.size > 0

    @property
    def size(self) -> int:
        return len(self.entries) + len(self.literals) + len(self.url_sites)

    @property
    def characters(self) -> int:
        return sum(map(len, map(_VALUE, self.entries)))

    def __repr__(self) -> str:
        return f"<Addition of {len(self.entries)} values>"


class PiiMap:
    """It only grows, and only by what its store has saved. Erasure and expiry make a new one."""

    def __init__(self, address: bytes, counters: Mapping[str, int] | None = None, version: int = 0) -> None:
        self.address = address  # the store's name for it
        self.version = version
        self.size = 0  # values, and what else grows with use: look-alikes and addresses
        self.characters = 0  # of the values
        self.counters = dict(counters or {})
        self.entries: dict[str, Entry] = {}
        self.placeholders: dict[tuple[str, str], str] = {}
        self.first_types: dict[str, str] = {}
        self.literals: dict[str, str] = {}
        self.reserved: set[str] = set()
        self.url_sites: dict[str, set[str]] = {}
        self.known_values = KnownValues()

    def apply(self, additions: Iterable[Addition], version: int) -> None:
        for addition in additions:
            counters, values = dict(self.counters), []
            for entry in addition.entries:
                entity_type, value, placeholder = entry.entity_type, entry.value, entry.placeholder
                self.entries[placeholder] = entry
                self.placeholders[entity_type, value] = placeholder
                for form in (value, unescaped_form(value)):
                    if form not in self.first_types:
                        self.first_types[form] = entity_type
                        values.append(form)
                if entry.number > counters.get(entity_type, 0):
                    counters[entity_type] = entry.number
            self.counters = counters
            self.size += addition.size
            self.characters += addition.characters
            self.known_values.add(values)
            self.literals.update(addition.literals)
            self.reserved.update(meant for _, meant in addition.literals)
            for prefix, rest in addition.url_sites:
                self.url_sites.setdefault(prefix, set()).add(rest)
        self.version = version  # last, so that a draft made meanwhile is seen to be out of date

    def contents(self, without: Callable[[Entry], bool] = lambda entry: False) -> Addition:
        return Addition(
            [entry for entry in list(self.entries.values()) if not without(entry)],
            list(self.literals.items()),
            [(prefix, rest) for prefix, rests in list(self.url_sites.items()) for rest in list(rests)],
        )

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"<PiiMap of {len(self)} values>"


class Draft:
    """Numbers new values without touching the map, which another request may extend first."""

    def __init__(self, pii_map: PiiMap) -> None:
        self.map = pii_map
        self.version = pii_map.version
        self.counters = dict(pii_map.counters)
        self.addition = Addition()
        self._placeholders: dict[tuple[str, str], str] = {}
        self._first_types: dict[str, str] = {}
        self._issued: set[str] = set()
        self._literals: set[str] = set()
        self._reserved: set[str] = set()
        self._url_sites: set[tuple[str, str]] = set()

    def placeholder(self, entity_type: str, value: str, *, keep_type: bool) -> str:
        """A known value keeps its placeholder even if it now looks like another type, unless told."""
        if value in self._first_types or value in self.map.first_types:
            known = self._known(entity_type, value)
            if known is None and not keep_type:
                known = self._known(self.map.first_types.get(value) or self._first_types[value], value)
            if known is not None:
                return known
        return self._issue(entity_type, value)

    def reserve(self, spelled: str, meant: str, *, from_model: bool) -> None:
        """Keep text that only looks like a placeholder from ever being given a value."""
        if (meant in self.map.entries or meant in self._issued) and (spelled == meant or from_model):
            return
        if spelled not in self.map.literals and spelled not in self._literals:
            self._literals.add(spelled)
            self._reserved.add(meant)
            self.addition.literals.append((spelled, meant))

    def allow_url(self, prefix: str, rest: str) -> None:
        if rest not in self.map.url_sites.get(prefix, ()) and (prefix, rest) not in self._url_sites:
            self._url_sites.add((prefix, rest))
            self.addition.url_sites.append((prefix, rest))

    def _known(self, entity_type: str, value: str) -> str | None:
        key = entity_type, value
        return self.map.placeholders.get(key) or self._placeholders.get(key)

    def _issue(self, entity_type: str, value: str) -> str:
        number = self.counters.get(entity_type, 0)
        while True:
            number += 1
            placeholder = placeholders.placeholder(entity_type, number)
            if placeholder not in self.map.reserved and placeholder not in self._reserved:
                break
        self.counters[entity_type] = number
        self._placeholders[entity_type, value] = placeholder
        self._first_types.setdefault(value, entity_type)
        self._issued.add(placeholder)
        self.addition.entries.append(Entry(entity_type, number, value))
        return placeholder
