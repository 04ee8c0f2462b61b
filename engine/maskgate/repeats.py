"""Finds values that are already known wherever a text repeats them."""

import re
import threading
from collections.abc import Iterable, Iterator

from ahocorasick_rs import AhoCorasick, Implementation

from maskgate.common_words import COMMON_WORDS
from maskgate.detection.escapes import escaped_lines, has_escapes
from maskgate.json_text import unescape
from maskgate.limits import Allowance

_FEW = 32  # up to here, looking for each value beats building an automaton
_OPENING = 32  # characters
_WINDOW = 16_384
_SPARE_EFFORT = 1_000_000
_CHARACTERS_PER_EFFORT = 1024  # hashing these costs about as much as handling one match
_SHORT_NUMBER = re.compile(r"\W*(?:\d\W*){0,5}")
# Scripts written without spaces have no word boundaries to respect.
_WORD_CHARACTER = re.compile(r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff\uf900-\ufaff]")
_ESCAPE = re.compile(r"(?:\\[nrt]|%[0-9A-Fa-f]{2})\Z")


def is_distinctive(value: str) -> bool:
    """Whether meeting this value again means meeting the same thing."""
    if len(value) > 16:
        return True
    too_short = len(value) < (3 if value.isascii() else 2)
    return not (too_short or value.lower() in COMMON_WORDS or _SHORT_NUMBER.fullmatch(value))


def is_whole_word(text: str, start: int, end: int) -> bool:
    if start and _joins(text, start) and not _ESCAPE.search(text, max(0, start - 3), start):
        return False
    return not _joins(text, end)


def _joins(text: str, position: int) -> bool:
    return bool(_WORD_CHARACTER.match(text, position) and _WORD_CHARACTER.match(text, position - 1))


class KnownValues:
    """A growing set of values, searched in time that follows the text and not the set.

    An automaton cannot grow, so there are a few of doubling size, and each value is rebuilt into a
    larger one only a logarithmic number of times. It needs memory for every character, so it holds only
    the openings of long values.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._lock = threading.Lock()
        self._added = list(values)  # sorted out at the next search, which for many sets never comes
        self._recent: list[str] = []
        self._automata: list[tuple[list[str], AhoCorasick]] = []
        self._long: set[str] = set()
        self._lengths: dict[str, tuple[int, ...]] = {}  # of the long values, by their opening

    def add(self, values: Iterable[str]) -> None:
        with self._lock:
            self._added += values

    def occurrences(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and end of each, overlapping ones and parts of words included."""
        # Values that contain each other, in a text that repeats them, make many matches of one character.
        effort = Allowance(len(text) + _SPARE_EFFORT, "The text repeats overlapping values too densely.")
        for start, end in self._matches(text):
            if end - start < _OPENING:
                effort.spend()
                yield start, end
                continue
            for length in self._lengths.get(text[start:end], ()):
                if start + length <= len(text):
                    effort.spend(1 + length // _CHARACTERS_PER_EFFORT)
                    if text[start : start + length] in self._long:
                        yield start, start + length

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        with self._lock:
            if self._added:
                self._sort_out_added()
            if len(self._recent) > _FEW:
                self._absorb_recent()
            loose, automata = list(self._recent), list(self._automata)
        for value in loose:
            start = text.find(value)
            while start >= 0:
                yield start, start + len(value)
                start = text.find(value, start + 1)
        # In windows, because an automaton returns all of its matches at once.
        for offset in range(0, len(text) if automata else 0, _WINDOW):
            window = _without_surrogates(text[offset : offset + _WINDOW + _OPENING])
            for _, automaton in automata:
                for _, start, end in automaton.find_matches_as_indexes(window, overlapping=True):
                    if start < _WINDOW:
                        yield offset + start, offset + end

    def _sort_out_added(self) -> None:
        added, self._added = self._added, []
        for value in filter(is_distinctive, added):
            if len(value) < _OPENING:
                self._recent.append(value)
                continue
            self._long.add(value)
            opening = value[:_OPENING]
            lengths = self._lengths.get(opening, ())
            if not lengths:
                self._recent.append(opening)
            if len(value) not in lengths:
                self._lengths[opening] = (*lengths, len(value))

    def _absorb_recent(self) -> None:
        values, self._recent = self._recent, []
        if not all(map(str.isascii, values)):
            values = list(map(_without_surrogates, values))
        while self._automata and len(self._automata[-1][0]) <= 2 * len(values):
            values += self._automata.pop()[0]
        automaton = AhoCorasick(values, store_patterns=False, implementation=Implementation.ContiguousNFA)
        self._automata.append((values, automaton))


def spellings_in(text: str, *sets: KnownValues) -> Iterator[tuple[int, int, str]]:
    """Where each known value stands as a whole word, as it is or with escapes, and which value it is."""
    for start, end in _whole_words(text, sets):
        yield start, end, text[start:end]
    for line in escaped_lines(text) if has_escapes(text) else ():
        for start, end in _whole_words(line.text, sets):
            first, last = line.original_span(start, end)
            if text[first:last] != line.text[start:end]:
                yield first, last, line.text[start:end]


def unescaped_form(value: str) -> str:
    """A value that was found inside a JSON string may be repeated without that string's escapes."""
    if "\\" not in value:
        return value
    try:
        return unescape(value)
    except ValueError:
        return value


def _whole_words(text: str, sets: Iterable[KnownValues]) -> Iterator[tuple[int, int]]:
    return (found for known in sets for found in known.occurrences(text) if is_whole_word(text, *found))


def _without_surrogates(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()
