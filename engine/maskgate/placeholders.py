"""The spelling of placeholders: ours, and the ones that models and clients turn them into."""

import re
from collections.abc import Iterator
from functools import lru_cache

# Seven digits at most, so that no identifier can hide in a placeholder's shape.
EXACT = re.compile(r"\[([A-Z][A-Z0-9_]{0,47})_[1-9][0-9]{0,6}\]")

# Brackets as Markdown, HTML and URLs escape them. Both ends must be escaped alike: in `\[EMAIL_1]`
# the backslash is the user's own text.
_BRACKETS = (
    ("[", "]"),
    ("\\[", "\\]"),
    ("\\\\[", "\\\\]"),
    ("&#91;", "&#93;"),
    ("&#x5b;", "&#x5d;"),
    ("&lsqb;", "&rsqb;"),
    ("&lbrack;", "&rbrack;"),
    ("%5b", "%5d"),
)
_NAME = r"([a-z](?:[a-z0-9]|\\{0,2}_){0,47}\\{0,2}_[1-9][0-9]{0,6})"
ANY_SPELLING = re.compile(
    "|".join(f"{re.escape(opening)}{_NAME}{re.escape(closing)}" for opening, closing in _BRACKETS),
    re.IGNORECASE | re.ASCII,
)
_LONGEST = 200
_NUMBERED = re.compile(r"_[1-9]")
next_opening = re.compile(r"[\[\\&%]").search  # the first character of any spelling
_NAME_SO_FAR = re.compile(r"(?:[a-z0-9]|\\{0,2}_)*")


def placeholder(entity_type: str, number: int) -> str:
    return f"[{entity_type}_{number}]"


def meant(spelled: re.Match[str]) -> str:
    """The placeholder that a match of `ANY_SPELLING` stands for."""
    name = spelled[spelled.lastindex or 0].replace("\\", "")
    return f"[{name.upper()}]"


def type_of(exact: str) -> str:
    return exact[1 : exact.rindex("_")]


def spellings(text: str) -> Iterator[re.Match[str]]:
    """Everything in the text that has the shape of a placeholder."""
    return ANY_SPELLING.finditer(text) if _NUMBERED.search(text) else iter(())


def unfinished_start(text: str, after: int, entity_types: frozenset[str]) -> int:
    """Where the text ends in what may yet become a placeholder of these types; else its length."""
    position = max(after, len(text) - _LONGEST)
    while opening := next_opening(text, position):
        if _may_continue(text[opening.start() :].lower(), entity_types):
            return opening.start()
        position = opening.end()
    return len(text)


def _may_continue(tail: str, entity_types: frozenset[str]) -> bool:
    for opening, closing in _BRACKETS:
        if opening.startswith(tail):
            return True
        if tail.startswith(opening) and (found := _NAME_SO_FAR.match(tail, len(opening))):
            name, rest = found[0].replace("\\", "").upper(), tail[found.end() :]
            entity_type, _, number = name.rpartition("_")
            if entity_type in entity_types and number.isdigit() and closing.startswith(rest):
                return True
            if name in _name_prefixes(entity_types) and "\\\\".startswith(rest):
                return True
    return False


@lru_cache(maxsize=64)
def _name_prefixes(entity_types: frozenset[str]) -> frozenset[str]:
    return frozenset(f"{name}_"[:length] for name in entity_types for length in range(len(name) + 2))
