"""Remembers how each text was masked, so that resent history costs nothing and never changes.

A memo holds offsets and types, never text, and is found by a digest of the text.
"""

import sys
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import Future

from maskgate import placeholders
from maskgate.json_text import json_leaves, whole
from maskgate.memo_keys import digest, next_place, readings, reply_key, text_key
from maskgate.passages import Piece
from maskgate.restorer import Substitution
from maskgate.spans import REPLY_RULE, Span
from maskgate.stores.base import MapStore, Memo, pending


class History:
    """One request's view of the memos.

    Unnamed conversations of one caller share a scope, so there a text's place is a digest of all that
    came before it. In a named conversation the scope alone fixes the place.
    """

    def __init__(self, store: MapStore, scope: bytes, fingerprint: bytes, *, named: bool) -> None:
        self._store, self._scope, self._fingerprint, self._named = store, scope, fingerprint, named
        self._text_keys: dict[Piece, bytes] = {}  # these find what the detectors said
        self._places: dict[Piece, bytes] = {}  # and these also which repeats this conversation masked
        self._outdated: dict[Piece, Memo] = {}
        self._unsaved: dict[bytes, Memo] = {}
        self.changed = False  # whether some of the history goes upstream differently than it once did

    def recall(self, pieces: Sequence[Piece]) -> None:
        """Fill in what is known about the pieces."""
        self._find_keys(pieces)
        places = self._places
        resent = [piece for piece in pieces if piece.passage.from_model or not piece.passage.newest]
        memos = self._recall([places[piece] for piece in resent])
        unknown = []
        for piece in resent:
            if (memo := memos.get(places[piece])) is None:
                unknown.append(piece)
            elif self._use(piece, memo):
                self._settle(piece, memo)
        if unknown and (unknown := self._recall_replies(unknown)):
            memos = self._recall([self._text_keys[piece] for piece in unknown])
            for piece in unknown:
                if memo := memos.get(self._text_keys[piece]):
                    self._use(piece, memo)

    def note(self, pieces: Sequence[Piece]) -> None:
        """Keep how the pieces were masked in their places. Nothing is stored before `save`."""
        for piece in pieces:
            if piece.settled:
                continue
            before = self._outdated.get(piece)
            changed = before is not None and (before.changed or _hides(before.spans) != _hides(piece.spans))
            self.changed |= changed
            spans, bounds = tuple(piece.spans), tuple([where for _, _, where in piece.located()])
            memo = Memo(self._fingerprint, spans, tuple(piece.shapes), changed, bounds, piece.may_be_in_url)
            self._unsaved[self._places[piece]] = memo
            if not piece.scanned and not self._named:
                self._unsaved[self._text_keys[piece]] = memo

    def note_refusal(self, refused: Sequence[Piece], last: Piece) -> None:
        """Keep only what was refused: the rest has yet to be forwarded and recorded as such."""
        self.note(refused)
        self._unsaved[self._refusal_key(last)] = Memo(self._fingerprint, (), ())

    def refused_before(self, refused: Sequence[Piece], last: Piece) -> bool:
        """Whether these were refused in an earlier request, and the user has since said something else.

        Some clients join a refused message and the next one into a single newest message.
        """
        wanted, ending = [self._text_keys[piece] for piece in refused], self._refusal_key(last)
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
        types = {
            meant: sys.intern(placeholders.type_of(meant)) for meant in {done.meant for done in substitutions}
        }
        for done in substitutions:
            index = bisect_right(starts, done.start) - 1
            if index < 0 or done.end > (leaf := leaves[index]).end:
                return
            start, end = leaf.text_offset(done.start), leaf.text_offset(done.end)
            spelling = None if done.spelled == done.meant else (done.spelled, done.meant)
            spans.append(Span(index, start, end, types[done.meant], "mask", 1.0, REPLY_RULE, (), spelling))
        shapes = {shape[0]: placeholders.meant(shape) for shape in placeholders.spellings(received)}
        self._unsaved[reply_key(leaves)] = Memo(self._fingerprint, tuple(spans), tuple(shapes.items()))

    def save(self, *, urgent: bool = True) -> Future[None]:
        unsaved, self._unsaved = self._unsaved, {}
        return self._store.remember(self._scope, unsaved, urgent=urgent)

    def save_after(self, recorded: Future[None]) -> Future[None]:
        """Save once `recorded` has succeeded. The future ends there: the memos share the next commit."""
        unsaved, self._unsaved = self._unsaved, {}
        # They hold the prompt, and its reply may stream for minutes.
        self._text_keys, self._places, self._outdated = {}, {}, {}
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
        return digest("ended a refused request", self._text_keys[last])

    def _find_keys(self, pieces: Sequence[Piece]) -> None:
        text_keys, places = self._text_keys, self._places = {}, {}
        seen: dict[bytes, int] = {}
        place = b""
        for piece in pieces:
            key = text_keys[piece] = text_key(piece.passage)
            if self._named:
                # Saying the same thing again is new text, in which more values may be known.
                times = seen[key] = seen.get(key, 0) + 1
                places[piece] = key if times == 1 else digest(key, str(times))
            else:
                place = places[piece] = next_place(place, key)

    def _recall_replies(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Returns those that are not replies of ours.

        A reply gets no memo for its place: that would outlast a later reply that reads the same.
        """
        untried = {
            piece: iter(readings(piece.passage, self._text_keys[piece]))
            for piece in pieces
            if piece.passage.from_model
        }
        # One reading at a time, because only a key that is not found has to go to the database.
        while trying := {piece: way for piece, ways in untried.items() if (way := next(ways, None))}:
            memos = self._recall([key for key, _ in trying.values()])
            for piece, (key, as_json) in trying.items():
                if memo := memos.get(key):
                    del untried[piece]
                    if self._use(piece, memo):
                        piece.read_as(json=as_json)
                        self._settle(piece, memo)
        return [piece for piece in pieces if piece in untried or not piece.passage.from_model]

    def _use(self, piece: Piece, memo: Memo) -> bool:
        """Take over what was found, unless the filters have changed since."""
        piece.recorded = memo.spans
        if memo.fingerprint != self._fingerprint:
            self._outdated[piece] = memo
            return False
        piece.spans, piece.shapes, piece.scanned = memo.spans, memo.shapes, True
        self.changed |= memo.changed
        return True

    def _settle(self, piece: Piece, memo: Memo) -> None:
        piece.settled, piece.may_be_in_url = True, memo.may_be_in_url
        if memo.bounds:
            piece.locate(memo.bounds)


def _hides(spans: Sequence[Span]) -> list[tuple[object, ...]]:
    return [span[:5] for span in spans if span.action != "flag"]
