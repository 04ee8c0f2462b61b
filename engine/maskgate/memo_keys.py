"""The digests under which memos are kept. Stores hold them, so changing one makes history look new."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

from maskgate.json_text import Leaf, json_leaves, whole
from maskgate.passages import Passage

Readings = tuple[tuple[bytes, bool], ...]  # a reply's key, and whether the text is read as JSON for it

_MOST_READINGS = 20_000
_readings: dict[bytes, Readings] = {}


def digest(*parts: str | bytes) -> bytes:
    return sha256(b"".join(map(_framed, parts))).digest()


def text_key(passage: Passage) -> bytes:
    """`digest` of its kind and text, spelled out: all of the history passes here in every turn."""
    text, label, json, _, from_model, entity_type = passage
    kind = (_kind if label else _usual_kind)(label, json, from_model, entity_type)
    encoded = text.encode("utf-8", "surrogatepass")
    return sha256(kind + len(encoded).to_bytes(8) + encoded).digest()


def next_place(place: bytes, key: bytes) -> bytes:
    """`digest` of the two."""
    return sha256(len(place).to_bytes(8) + place + len(key).to_bytes(8) + key).digest()


def reply_key(leaves: Sequence[Leaf]) -> bytes:
    # By leaves, because clients parse a tool call's arguments and write them out in their own way.
    return digest("reply", *(part for leaf in leaves for part in (leaf.kind, leaf.text)))


def readings(passage: Passage, key: bytes) -> Readings:
    """The ways in which a model's text, which has this `text_key`, may be a reply of ours."""
    if (found := _readings.get(key)) is None:
        parsed = json_leaves(passage.text) if passage.may_be_json else None
        found = ((reply_key(whole(passage.text)), False),)
        if parsed is not None:
            found = ((reply_key(parsed), True), *found)
        if len(_readings) >= _MOST_READINGS:
            _readings.clear()
        _readings[key] = found
    return found


def _framed(part: str | bytes) -> bytes:
    encoded = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
    return len(encoded).to_bytes(8) + encoded


def _kind(*traits: object) -> bytes:
    return _framed(ascii(traits))


_usual_kind = lru_cache(maxsize=64)(_kind)  # not for labels, which are the caller's text
