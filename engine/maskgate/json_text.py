"""The strings and numbers inside JSON text, and where they stand, so that the rest is left alone."""

import json
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import islice
from typing import Literal

from maskgate import limits
from maskgate.field_names import KEY, shortened

_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?|-?\d[\d.eE+-]*|[{}]')
# The closing quote is optional, or a text that lacks it would be read again from every escaped quote.
_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s,:\[\]{}"]++', re.DOTALL)
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")


class Leaf:
    """A run of text to scan: a JSON key, string or number, or all of a plain text."""

    __slots__ = ("_escapes", "end", "kind", "label", "source", "start", "text")

    def __init__(
        self, source: str, start: int, end: int, label: str | None, kind: Literal["plain", "string", "number"]
    ) -> None:
        self.source, self.start, self.end, self.label, self.kind = source, start, end, label, kind
        raw = source[start:end]
        self.text: str = unescape(raw) if kind == "string" and "\\" in raw else raw
        self._escapes: tuple[Sequence[int], Sequence[int]] | None = None

    def source_offset(self, offset: int) -> int:
        """Where a position in `text` is in the source."""
        if len(self.text) == self.end - self.start:
            return self.start + offset
        in_text, in_source = self._ends_of_escapes()
        last = bisect_right(in_text, offset) - 1
        return in_source[last] + offset - in_text[last]

    def text_offset(self, source_offset: int) -> int:
        if len(self.text) == self.end - self.start:
            return source_offset - self.start
        in_text, in_source = self._ends_of_escapes()
        last = bisect_left(in_source, source_offset + 1) - 1
        return in_text[last] + source_offset - in_source[last]

    def _ends_of_escapes(self) -> tuple[Sequence[int], Sequence[int]]:
        if self._escapes is None:
            in_text, in_source = array("q", [0]), array("q", [self.start])
            if self.kind == "string":
                for escape in _ESCAPE.finditer(self.source, self.start, self.end):
                    in_text.append(in_text[-1] + escape.start() - in_source[-1] + 1)
                    in_source.append(escape.end())
            self._escapes = in_text, in_source
        return self._escapes


def whole(text: str, label: str | None = None) -> list[Leaf]:
    return [Leaf(text, 0, len(text), label, "plain")]


def json_leaves(text: str, label: str | None = None) -> list[Leaf] | None:
    """Each value is labelled with its key. `None` if the text is not JSON."""
    try:
        json.loads(text, strict=False, parse_int=len)
    except (ValueError, RecursionError):
        return None
    leaves = []
    keys = [label]
    for token in _TOKEN.finditer(text):
        if token[1] is not None:
            is_key = token[2] is not None
            leaves.append(Leaf(text, token.start(1), token.end(1), KEY if is_key else keys[-1], "string"))
            if is_key:
                keys[-1] = shortened(leaves[-1].text)
        elif token[0] == "{":
            keys.append(None)
        elif token[0] == "}":
            keys.pop()
        else:
            leaves.append(Leaf(text, token.start(), token.end(), keys[-1], "number"))
    return leaves


def check_size(texts: Sequence[str], most: int = limits.MAX_JSON_VALUES) -> None:
    """Refuse JSON with too many values, without building them: each costs many times its bytes."""
    allowance = limits.Allowance(most, "A request may hold at most {} JSON keys and values.")
    if sum(map(len, texts)) <= allowance.left:
        return
    if sum(1 + sum(map(text.count, ",:[{")) for text in texts) <= allowance.left:
        return
    for text in texts:
        allowance.spend(sum(1 for _ in islice(_VALUE.finditer(text), allowance.left + 1)))


def unescape(written: str) -> str:
    """What these characters mean between the quotes of a JSON string."""
    return str(json.loads(f'"{written}"', strict=False))


def escape(value: str) -> str:
    """The value as it must be written between the quotes of a JSON string."""
    return json.dumps(value, ensure_ascii=False)[1:-1]
