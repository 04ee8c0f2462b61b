"""Remembers how each text was masked, so that resent history costs nothing and never changes.

A memo holds offsets and types, never text, and is found by a digest of the text.
"""

import hashlib
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from maskgate import placeholders
from maskgate.json_text import Leaf, json_leaves, whole
from maskgate.passages import Piece
from maskgate.restorer import Substitution
from maskgate.spans import REPLY_RULE, Span
from maskgate.stores.base import MapStore, Memo, pending


def _digest(*parts: str | bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        encoded = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        digest.update(len(encoded).to_bytes(8))
        digest.update(encoded)
    return digest.digest()


def _reply_key(leaves: Sequence[Leaf]) -> bytes:
    # By leaves, because clients parse a tool call's arguments and write them out in their own way.
    return _digest("reply", *(part for leaf in leaves for part in (leaf.kind, leaf.text)))


class _Keys(NamedTuple):
    text: bytes  # finds what the detectors said
    place: bytes  # also finds which repeats were masked, and that depends on the conversation


class History:
    """One request's view of the memos.

    Unnamed conversations of one caller share a scope, so there a text's place is a digest of all that
    came before it. In a named conversation the scope alone fixes the place.
    """

    def __init__(self, store: MapStore, scope: bytes, fingerprint: bytes, *, named: bool) -> None:
        self._store, self._scope, self._fingerprint, self._named = store, scope, fingerprint, named
        self._keys: dict[Piece, _Keys] = {}
        self._outdated: dict[Piece, Memo] = {}
        self._unsaved: dict[bytes, Memo] = {}
        self.changed = False  # whether some of the history goes upstream differently than it once did

    def recall(self, pieces: Sequence[Piece]) -> None:
        """Fill in what is known about the pieces."""
        keys = self._keys = dict(zip(pieces, self._keys_of(pieces), strict=True))
        resent = [piece for piece in pieces if piece.passage.from_model or not piece.passage.newest]
        memos = self._recall([keys[piece].place for piece in resent])
        unplaced = [piece for piece in resent if not self._use(piece, memos.get(keys[piece].place))]

        readings = {piece: self._readings(piece) for piece in unplaced if piece not in self._outdated}
        wanted = [key for piece, found in readings.items() for key in (*found, keys[piece].text)]
        memos = self._recall(wanted)
        for piece, found in readings.items():
            if reply := next((key for key in found if key in memos), None):
                if memos[reply].fingerprint == self._fingerprint:
                    piece.read_as(found[reply])
                self._use(piece, memos[reply])
            elif self._use(piece, memos.get(keys[piece].text)):
                piece.settled = False

    def note(self, pieces: Sequence[Piece]) -> None:
        """Keep how these pieces were masked. Nothing is stored before `save`."""
        for piece in pieces:
            if piece.settled:
                continue
            before = self._outdated.get(piece)
            changed = before is not None and (before.changed or _hides(before.spans) != _hides(piece.spans))
            self.changed |= changed
            memo = Memo(self._fingerprint, tuple(piece.spans), tuple(piece.shapes), changed)
            self._unsaved[self._keys[piece].place] = memo
            if not piece.scanned and not self._named:
                self._unsaved[self._keys[piece].text] = memo

    def note_refusal(self, refused: Sequence[Piece], last: Piece) -> None:
        """Keep only what was refused: the rest has yet to be forwarded and recorded as such."""
        self.note(refused)
        self._unsaved[self._refusal_key(last)] = Memo(self._fingerprint, (), ())

    def refused_before(self, refused: Sequence[Piece], last: Piece) -> bool:
        """Whether these were refused in an earlier request, and the user has since said something else.

        Some clients join a refused message and the next one into a single newest message.
        """
        wanted, ending = [self._keys[piece].text for piece in refused], self._refusal_key(last)
        memos = self._recall([*wanted, ending])
        return (
            last not in refused
            and ending not in memos
            and all(
                key in memos and _hides(memos[key].spans) == _hides(piece.spans)
                for key, piece in zip(wanted, refused, strict=True)
            )
        )

    def note_reply(self, received: str, substitutions: Sequence[Substitution], *, json: bool) -> None:
        """Keep the way from a reply as the client got it back to the reply as the provider wrote it."""
        leaves = json_leaves(received) if json else None
        if leaves is None:
            leaves = whole(received)
        starts, spans = [leaf.start for leaf in leaves], []
        for done in substitutions:
            index = bisect_right(starts, done.start) - 1
            if index < 0 or done.end > leaves[index].end:
                return
            start, end = (leaves[index].text_offset(offset) for offset in (done.start, done.end))
            spelling = None if done.spelled == done.meant else (done.spelled, done.meant)
            entity_type = sys.intern(placeholders.type_of(done.meant))
            spans.append(Span(index, start, end, entity_type, "mask", 1.0, REPLY_RULE, (), spelling))
        shapes = {shape[0]: placeholders.meant(shape) for shape in placeholders.spellings(received)}
        self._unsaved[_reply_key(leaves)] = Memo(self._fingerprint, tuple(spans), tuple(shapes.items()))

    def save(self, *, urgent: bool = True) -> Future[None]:
        unsaved, self._unsaved = self._unsaved, {}
        return self._store.remember(self._scope, unsaved, urgent=urgent)

    def save_after(self, recorded: Future[None]) -> Future[None]:
        """Save once `recorded` has succeeded. Nobody waits for it: it shares the next commit."""
        unsaved, self._unsaved = self._unsaved, {}
        self._keys, self._outdated = {}, {}  # they hold the prompt, and its reply may stream for minutes
        if not unsaved:
            return recorded
        handed_over = pending()

        def save(done: Future[None]) -> None:
            try:
                done.result()
                self._store.remember(self._scope, unsaved, urgent=False)
            except Exception as error:
                handed_over.set_exception(error)
            else:
                handed_over.set_result(None)

        recorded.add_done_callback(save)
        return handed_over

    def _recall(self, keys: Sequence[bytes]) -> Mapping[bytes, Memo]:
        return self._store.recall(self._scope, keys, self._fingerprint) if keys else {}

    def _refusal_key(self, last: Piece) -> bytes:
        return _digest("ended a refused request", self._keys[last].text)

    def _keys_of(self, pieces: Sequence[Piece]) -> Iterator[_Keys]:
        seen: Counter[bytes] = Counter()
        place = b""
        for piece in pieces:
            text, label, json, _, from_model, entity_type = piece.passage
            key = _digest(ascii((label, json, from_model, entity_type)), text)
            if self._named:
                # Saying the same thing again is new text, in which more values may be known.
                seen[key] += 1
                place = key if seen[key] == 1 else _digest(key, str(seen[key]))
            else:
                place = _digest(place, key)
            yield _Keys(key, place)

    def _readings(self, piece: Piece) -> dict[bytes, list[Leaf]]:
        """The ways in which this piece may be a reply of ours."""
        text = piece.passage.text
        if not piece.passage.from_model:
            return {}
        parsed = json_leaves(text) if piece.passage.may_be_json else None
        return {_reply_key(leaves): leaves for leaves in (parsed, whole(text)) if leaves is not None}

    def _use(self, piece: Piece, memo: Memo | None) -> bool:
        if memo is None:
            return False
        piece.recorded = memo.spans
        if memo.fingerprint != self._fingerprint:
            self._outdated[piece] = memo
            return False
        piece.spans, piece.shapes, piece.scanned, piece.settled = memo.spans, memo.shapes, True, True
        self.changed |= memo.changed
        return True


def _hides(spans: Sequence[Span]) -> list[tuple[object, ...]]:
    return [span[:5] for span in spans if span.action != "flag"]
