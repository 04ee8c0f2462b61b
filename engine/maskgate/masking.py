"""The steps that turn a request's pieces into masked text: scan, find repeats, write placeholders."""

import json
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, groupby
from operator import attrgetter

from maskgate import limits, placeholders
from maskgate.errors import DetectionFailed, LimitExceeded, MaskgateError
from maskgate.field_names import CHOICE_LABELS, KEY, without_guesses, without_model_findings
from maskgate.findings import Finding, Verdict
from maskgate.json_text import Leaf
from maskgate.limits import Allowance
from maskgate.passages import Piece, Verbatim
from maskgate.pii_map import Draft, PiiMap
from maskgate.policy.rules import Filters
from maskgate.repeats import KnownValues, spellings_in, unescaped_form
from maskgate.spans import FIELD_RULE, REPEAT_RULE, REPLY_RULE, Span, around_placeholders, merge, spans_of
from maskgate.url_guard import url_sites

REFUSED_NOTICE = "(Removed: this content was refused by the personal data policy.)"
_FROM_MODEL = attrgetter("passage.from_model")
_LEAVES_PER_PASS = 50_000  # a pass needs far more memory for each than the leaf itself


def scan(pieces: Sequence[Piece], filters: Filters, findings: Allowance | None = None) -> None:
    """Run the detectors over the pieces that they have not seen."""
    unseen, shapes = [], None if findings is None else limits.shapes()
    for piece in pieces:
        if piece.scanned:
            continue
        if "_" in piece.passage.text or piece.as_json:
            piece.shapes = _shapes_in(piece, shapes)
        if piece.passage.entity_type is None:
            unseen.append(piece)
        else:
            piece.spans = _as_named_type(piece, piece.passage.entity_type, filters)
    leaves, firsts = _all_leaves(unseen)
    spans: dict[Piece, list[Span]] = defaultdict(list)
    for place, found in enumerate(_detect(leaves, filters, findings)):
        if found:
            leaf, owner = leaves[place], bisect_right(firsts, place) - 1
            kept = without_guesses(leaf.text, found) if leaf.label == KEY else found
            if leaf.label in CHOICE_LABELS and leaf.text in unseen[owner].choices:
                kept = without_model_findings(kept)
            spans[unseen[owner]] += spans_of(place - firsts[owner], leaf.text, kept, filters)
    for piece in unseen:
        piece.spans = spans.get(piece, ())


def _all_leaves(pieces: Sequence[Piece]) -> tuple[list[Leaf], list[int]]:
    """The leaves of the pieces in one list, and where in it each piece's first leaf is."""
    by_piece = [piece.leaves for piece in pieces]
    return list(chain.from_iterable(by_piece)), list(accumulate(map(len, by_piece), initial=0))


def _shapes_in(piece: Piece, allowance: Allowance | None) -> list[tuple[str, str]]:
    shapes = {}
    for leaf in piece.leaves:
        for shape in placeholders.spellings(leaf.text):
            if allowance:
                allowance.spend()
            if shape[0] not in shapes:
                shapes[shape[0]] = placeholders.meant(shape)
    return list(shapes.items())


def _detect(
    leaves: Sequence[Leaf], filters: Filters, allowance: Allowance | None
) -> Iterator[Sequence[Finding | Verdict]]:
    for first in range(0, len(leaves), _LEAVES_PER_PASS):
        most = allowance.left if allowance else sys.maxsize
        results = _one_pass(leaves[first : first + _LEAVES_PER_PASS], filters, most)
        if allowance:
            allowance.spend(sum(map(len, results)))
        yield from results


def _one_pass(leaves: Sequence[Leaf], filters: Filters, most: int) -> Sequence[Sequence[Finding | Verdict]]:
    labels = [None if leaf.label == KEY else leaf.label for leaf in leaves]
    try:
        return filters.scanner.scan_many([leaf.text for leaf in leaves], labels, most)
    except LimitExceeded:
        raise limits.too_many_findings() from None  # the scanner knows only what was left of the limit
    except MaskgateError:
        raise
    except Exception as error:
        kind = type(error).__name__
    # Raised out here so that the detector's own error, which may quote the text, is not chained.
    raise DetectionFailed(f"A detector failed with {kind}, so the text was not passed on.")


def _as_named_type(piece: Piece, entity_type: str, filters: Filters) -> list[Span]:
    rejects = filters[entity_type].action == "reject"
    return [
        Span(index, 0, len(leaf.text), entity_type, "reject" if rejects else "mask", 1.0, FIELD_RULE)
        for index, leaf in enumerate(piece.leaves)
        if leaf.text and not placeholders.EXACT.fullmatch(leaf.text)
    ]


def find_repeats(
    pieces: Sequence[Piece], pii_map: PiiMap, filters: Filters, findings: Allowance | None = None
) -> None:
    """Extend the spans of new text to each value that the map or this request already knows."""
    open_pieces = [piece for piece in pieces if not piece.settled]
    if not open_pieces:
        return
    types = _new_values(pieces, pii_map)
    if not types and not pii_map.first_types:
        return

    leaves, firsts = _all_leaves(open_pieces)
    texts = [leaf.text for leaf in leaves]
    joined = "\0".join(texts)
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    hidden = _hidden_characters(open_pieces, firsts, starts, len(joined))
    repeats: dict[Piece, list[Span]] = defaultdict(list)
    for start, end, value in spellings_in(joined, pii_map.known_values, KnownValues(types)):
        if hidden.find(0, start, end) < 0:
            continue
        place = bisect_right(starts, start) - 1
        entity_type = pii_map.first_types.get(value) or types.get(value)
        if entity_type is None or end >= starts[place + 1]:
            continue
        if findings:
            findings.spend()
        owner = bisect_right(firsts, place) - 1
        piece, index, offset = open_pieces[owner], place - firsts[owner], starts[place]
        rejects = filters[entity_type].action == "reject"
        repeat = Span(index, start - offset, end - offset, entity_type, "mask", 1.0, REPEAT_RULE)
        claims = [repeat._replace(action="reject") if rejects else repeat]
        repeats[piece] += around_placeholders(claims, texts[place], filters)
    for piece, found in repeats.items():
        piece.spans = _with_repeats(piece, found, filters)


def _new_values(pieces: Sequence[Piece], pii_map: PiiMap) -> dict[str, str]:
    """The type of each value that this request masks and the map lacks."""
    types: dict[str, str] = {}
    known = pii_map.first_types
    for piece in pieces:
        for span, value, _ in piece.located() if piece.spans else ():
            if value not in types and value not in known and span.action == "mask":
                types[value] = span.entity_type
                types.setdefault(unescaped_form(value), span.entity_type)
    return types


def _hidden_characters(
    pieces: Sequence[Piece], firsts: Sequence[int], starts: Sequence[int], length: int
) -> bytearray:
    hidden = bytearray(length)
    for piece, first_leaf in zip(pieces, firsts, strict=False):
        for span in piece.spans:
            if span.action != "flag":
                offset = starts[first_leaf + span.leaf]
                hidden[offset + span.start : offset + span.end] = b"\1" * (span.end - span.start)
    return hidden


def _with_repeats(piece: Piece, repeats: list[Span], filters: Filters) -> list[Span]:
    # A flag stays a span of its own: it may be a verdict on the whole text.
    flags = [span for span in piece.spans if span.action == "flag"]
    return flags + merge([span for span in piece.spans if span.action != "flag"] + repeats, filters)


def write_placeholders(pieces: Sequence[Piece], draft: Draft, filters: Filters) -> list[str]:
    """Number the values in order of appearance, so that the same history gets the same numbers."""

    unrestorable, numbered = filters.unrestorable, draft.placeholder

    def placeholder_for(span: Span, value: str) -> str:
        _, _, _, entity_type, _, _, rule, _, spelling = span
        keep_type = entity_type in unrestorable or rule in (FIELD_RULE, REPLY_RULE)
        placeholder = numbered(entity_type, value, keep_type=keep_type)
        return spelling[0] if spelling and spelling[1] == placeholder else placeholder

    masked = []
    # What the user wrote between two replies was written at once: a placeholder shape anywhere in it
    # cannot mean a value that only this stretch brings in.
    for from_model, group in groupby(pieces, key=_FROM_MODEL):
        stretch = list(group)
        for piece in stretch:
            for spelled, meant in piece.shapes:
                draft.reserve(spelled, meant, from_model=from_model)
        for piece in stretch:
            text = rewrite(piece, placeholder_for)
            if piece.may_be_in_url and (piece.spans or piece.shapes) and not from_model:
                sites = list(url_sites(text, json=piece.as_json)) if "/" in text or "\\" in text else []
                piece.may_be_in_url = bool(sites)
                for prefix, rest in sites:
                    draft.allow_url(prefix, rest)
            masked.append(text)
    return masked


def rewrite(piece: Piece, stand_in: Callable[[Span, str], str]) -> str:
    """The piece's text, with what `stand_in` gives for each value that must be hidden."""
    text, position = piece.passage.text, 0
    parts: list[str] = []
    if not piece.spans:
        return text
    if piece.refused:
        return json.dumps({"notice": REFUSED_NOTICE}) if piece.passage.json else REFUSED_NOTICE
    is_verbatim = isinstance(piece.passage, Verbatim)
    for span, value, (start, end, number) in piece.located():
        if start < position or span.action == "flag":
            continue
        if is_verbatim:
            written = stand_in(span, text[start:end])
        elif number:
            start, end = number
            written = f'"{stand_in(span, text[start:end])}"'
        else:
            written = stand_in(span, value)
        parts += text[position:start], written
        position = end
    parts.append(text[position:])
    return "".join(parts)
