"""Finds the texts of a request, and writes their masked forms back in their places."""

import re
from typing import Any, NamedTuple

from msgspec import Struct

from gateway import tool_results
from gateway.bodies import decode, encode
from gateway.formats.format import Format
from gateway.offsets import Alignment, shift_annotations, shift_location
from gateway.schema import ANSWER, FILE, TEXT, Json, Leaf, Mark, Opaque, Shape, dig
from gateway.walker import Scope, walk, walk_object
from maskgate.limits import Allowance
from maskgate.passages import Passage, Verbatim
from maskgate.turn import Turn

MAX_TEXTS = 100_000
TOKEN_IDS = Opaque("token ids")
# Encoded media in a field that no format describes.
_ENCODED = re.compile(r'"data:[\w.+/-]*;base64,|"type":"base64"')
_PLACEHOLDER_BRACKETS = re.compile(r"\[([A-Z][A-Z0-9_]*)\]")


class Slot(Struct, frozen=True):
    leaf: Leaf | None  # None for a field that the format does not know
    holder: Any
    key: str | int
    passage: Passage


class Uninspected(NamedTuple):
    kind: str
    content: object
    newest: bool
    position: int  # how many texts come before it
    part: tuple[Json, str] | None


class Outbound:
    """One request body, walked. `mask` rewrites that body in place."""

    def __init__(self, format: Format, body: Json, *, all_new: bool = False) -> None:
        self.slots: list[Slot] = []
        self.texts: list[str] = []  # what each slot holds once it is masked
        self.uninspected: list[Uninspected] = []
        self.documents: dict[int, Alignment] = {}
        self._embedded: list[Slot] = []
        self._identifiers: list[tuple[Any, str | int]] = []
        self._marked: list[tuple[Mark, Json, object]] = []
        self._newest = self._from_model = False
        self._calls: list[str] = []  # the arguments of the model's latest tool calls
        self._asked_for_file: bool | None = None  # by those calls; worked out when a result needs it
        self._allowance = Allowance(MAX_TEXTS, "A request may hold at most {} texts and attachments.")
        if format.request is not None:
            self._walk(format, format.request, body, all_new)

    def mask(self, turn: Turn) -> None:
        self.rewrite(turn.mask([slot.passage for slot in self.slots]))
        if self._embedded:
            masked = turn.mask_by_value([slot.passage.text for slot in self._embedded])
            for slot, text in zip(self._embedded, masked, strict=True):
                slot.holder[slot.key] = text
        for holder, key in self._identifiers:
            holder[key] = turn.identifier_hash(str(holder[key]))
        self._shift_offsets(turn)

    def rewrite(self, texts: list[str]) -> None:
        self.texts = texts
        for slot, text in zip(self.slots, texts, strict=True):
            if text != slot.passage.text:
                _write(slot, text)

    def _walk(self, format: Format, shape: Shape, body: Json, all_new: bool) -> None:
        for key, rule in shape.fields.items():
            if key not in body:
                continue
            if key == format.history and isinstance(body[key], list):
                self._walk_history(format, shape, body[key], all_new)
            else:
                self._newest, self._from_model = key == format.history or format.history is None, False
                walk(rule, body, key, self, Scope())
        self._newest = self._from_model = False
        for key in body:
            if key not in shape.fields:
                self.unknown(body, key)

    def _walk_history(self, format: Format, shape: Shape, messages: list[Any], all_new: bool) -> None:
        authors = [format.author(entry) if isinstance(entry, dict) else "user" for entry in messages]
        # Some clients put a system message after the one that the user has just written.
        spoken = [index for index, author in enumerate(authors) if author != "system"]
        newest = 0 if all_new or not spoken else spoken[-1]
        rule, scope = shape.fields[str(format.history)], Scope()
        for index, author in enumerate(authors):
            if author == "model" and not self._from_model:
                self._calls, self._asked_for_file = [], None
            self._newest, self._from_model = index >= newest, author == "model"
            walk(rule, messages, index, self, scope)

    def leaf(self, rule: Leaf | Opaque, holder: Any, key: str | int, scope: Scope) -> None:
        value = holder[key]
        if value == "":
            return
        if (rule is TEXT or rule is ANSWER) and isinstance(value, str):
            self._add(rule, holder, key, value, scope.label)
        elif isinstance(rule, Opaque):
            self._opaque(rule, holder, key, scope)
        elif rule is Leaf.IDENTIFIER:
            self._allowance.spend()
            self._identifiers.append((holder, key))
        elif rule is Leaf.EMBEDDED:
            self._to_embed(holder, key, scope)
        elif rule is Leaf.OBJECT or not isinstance(value, str):
            self._add(Leaf.OBJECT, holder, key, encode(value).decode(), scope.label, json=True)
        elif rule is Leaf.PARTICIPANT:
            self._add(rule, holder, key, value, "name")
        elif rule is Leaf.RESULT and tool_results.is_escaped_json(value):
            self._escaped_result(holder, key, scope)
        else:
            self._add(rule, holder, key, value, scope.label, json=rule is Leaf.JSON)
        if scope.tool is not None and self._from_model and self.slots:
            self._calls.append(self.slots[-1].passage.text)

    def unknown(self, holder: Json, key: str) -> None:
        text = encode({key: holder[key]}).decode()
        if _ENCODED.search(text):
            self._cannot_inspect(FILE, text, Scope())
        self._add(None, holder, key, text, json=True)

    def marked(self, mark: Mark, node: Json) -> None:
        if mark is not Mark.ANNOTATED or node.get("annotations"):
            self._marked.append((mark, node, _marked_text(mark, node)))

    def _escaped_result(self, holder: Any, key: str | int, scope: Scope) -> None:
        """It is scanned decoded. JSON without escapes needs no such care, and is masked as text."""
        if self._asked_for_file is None:
            self._asked_for_file = any(map(tool_results.names_json_file, self._calls))
        is_file = tool_results.is_file(holder[key], asked_for=self._asked_for_file)
        self._add(Leaf.RESULT, holder, key, holder[key], scope.label, json=True, verbatim=is_file)

    def _opaque(self, rule: Opaque, holder: Any, key: str | int, scope: Scope) -> None:
        value = holder[key]
        self._cannot_inspect(rule, value, scope)
        # What an address points to cannot be read, but the address can.
        if isinstance(value, dict):
            walk_object(Shape(others=rule), value, self, scope)
        elif isinstance(value, str) and value[:8].lower().startswith(("http://", "https://")):
            self._add(Leaf.TEXT, holder, key, value)

    def _cannot_inspect(self, rule: Opaque, content: object, scope: Scope) -> None:
        self._allowance.spend()
        self.uninspected.append(Uninspected(rule.kind, content, self._newest, len(self.slots), scope.part))

    def _to_embed(self, holder: Any, key: str | int, scope: Scope) -> None:
        value = holder[key]
        if isinstance(value, str):
            self._allowance.spend()
            self._embedded.append(Slot(Leaf.TEXT, holder, key, Passage(value)))
        elif not isinstance(value, list):
            self.leaf(Leaf.OBJECT, holder, key, scope)
        elif value and all(isinstance(item, int) for item in value):
            self._cannot_inspect(TOKEN_IDS, None, scope)
        else:
            for index in range(len(value)):
                self._to_embed(value, index, scope)

    def _add(
        self,
        leaf: Leaf | None,
        holder: Any,
        key: str | int,
        text: str,
        label: str | None = None,
        *,
        json: bool = False,
        verbatim: bool = False,
    ) -> None:
        self._allowance.spend()
        fields = text, label, json, self._newest, self._from_model, None
        passage = tuple.__new__(Verbatim if verbatim else Passage, fields)  # skips the class's slow `__new__`
        self.slots.append(Slot(leaf, holder, key, passage))

    def _shift_offsets(self, turn: Turn) -> None:
        """Make the offsets in resent replies point into the masked text again, as they first did."""
        seen_documents = 0
        for mark, node, original in self._marked:
            masked = _marked_text(mark, node)
            if mark is Mark.LOCATION:
                shift_location(node, self.documents, to_masked=True)
            elif isinstance(original, str) and isinstance(masked, str) and masked != original:
                alignment = Alignment(original, masked, turn.length_of)
                if mark is Mark.DOCUMENT:
                    self.documents[seen_documents] = alignment
                else:
                    shift_annotations(node["annotations"], alignment.to_masked)
            seen_documents += mark is Mark.DOCUMENT


def _marked_text(mark: Mark, node: Json) -> object:
    return dig(node, "source", "data") if mark is Mark.DOCUMENT else node.get("text", node.get("content"))


def _write(slot: Slot, text: str) -> None:
    holder, key = slot.holder, slot.key
    if slot.leaf is None:
        field = decode(text)
        if key not in field:
            del holder[key]
        holder.update(field)
    elif slot.leaf is Leaf.OBJECT:
        holder[key] = decode(text)
    elif slot.leaf is Leaf.PARTICIPANT:
        holder[key] = _PLACEHOLDER_BRACKETS.sub(r"\1", text)
    else:
        holder[key] = text
