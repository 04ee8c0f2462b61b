"""The texts of a request, and what is known about each while it is being masked."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from maskgate.field_names import one_word_choices, shortened
from maskgate.json_text import Leaf, json_leaves, unescape, whole
from maskgate.spans import Bounds, Span

_ACTION = attrgetter("action")

Located = tuple[Span, str, Bounds]  # the string is its value


class Passage(NamedTuple):
    text: str
    label: str | None = None  # the key or column that holds it, which detectors use as context
    json: bool = False  # JSON in a string: keys and numbers are masked too, and the format is kept
    newest: bool = True  # false for history that the client may have sent before
    from_model: bool = False
    entity_type: str | None = None  # mask all of it as this type, without scanning

    @property
    def may_be_json(self) -> bool:
        """A model's text may be a reply that was restored as JSON."""
        return self.json or (self.from_model and self.text.lstrip().startswith(("{", "[")))

    def __repr__(self) -> str:
        return f"<Passage of {len(self.text)} characters>"


class Verbatim(Passage):
    """JSON that is a file. It is scanned decoded, but a placeholder stands for the characters as written."""

    __slots__ = ()


class Piece:
    """A passage on its way through `masking`."""

    __slots__ = (
        "_choices",
        "_leaves",
        "_located",
        "_located_spans",
        "as_json",
        "may_be_in_url",
        "passage",
        "recorded",
        "scanned",
        "settled",
        "shapes",
        "spans",
    )

    def __init__(self, passage: Passage) -> None:
        if passage.label and (label := shortened(passage.label)) is not passage.label:
            passage = passage._replace(label=label)
        self.passage = passage
        self.as_json = passage.json
        self.spans: Sequence[Span] = ()
        self.shapes: Sequence[tuple[str, str]] = ()  # placeholder-shaped text: as spelled, and as meant
        self.recorded: Sequence[Span] = ()  # the spans that an earlier request already reported
        self.scanned = False  # the detectors need not see it
        self.settled = False  # it must be masked just as it was before
        self.may_be_in_url = True  # whether one of its placeholders may stand in a web address
        self._located: Sequence[Located] = ()
        self._located_spans: Sequence[Span] = ()
        self._leaves: list[Leaf] | None = None
        self._choices: set[str] | None = None

    @property
    def choices(self) -> set[str]:
        if self._choices is None:
            self._choices = one_word_choices((leaf.label, leaf.text) for leaf in self.leaves)
        return self._choices

    @property
    def leaves(self) -> list[Leaf]:
        if self._leaves is None:
            text, label = self.passage.text, self.passage.label
            parsed = json_leaves(text, label) if self.as_json else None
            self._leaves = whole(text, label) if parsed is None else parsed
        return self._leaves

    def read_as(self, *, json: bool) -> None:
        self.as_json, self._leaves = json, None

    def located(self) -> Sequence[Located]:
        if self._located_spans is not self.spans:
            self.locate(self._bounds() if self.as_json else [(span[1], span[2], None) for span in self.spans])
        return self._located

    def locate(self, bounds: Sequence[Bounds]) -> None:
        """Say where the spans are. Whoever remembers that saves parsing the JSON again."""
        text, located = self.passage.text, []
        for span, where in zip(self.spans, bounds, strict=True):
            value = text[where[0] : where[1]]
            located.append((span, value if len(value) == span[2] - span[1] else unescape(value), where))
        self._located, self._located_spans = located, self.spans

    def _bounds(self) -> list[Bounds]:
        bounds: list[Bounds] = []
        for span in self.spans:
            leaf = self.leaves[span.leaf]
            number = (leaf.start, leaf.end) if leaf.kind == "number" else None
            bounds.append((leaf.source_offset(span.start), leaf.source_offset(span.end), number))
        return bounds

    def value(self, span: Span) -> str:
        return self.leaves[span.leaf].text[span.start : span.end]

    def unrecorded(self) -> Sequence[Span]:
        if self.recorded is self.spans:
            return ()
        if not self.recorded:
            return self.spans
        reported = {span[:5] for span in self.recorded}
        return [span for span in self.spans if span[:5] not in reported]

    @property
    def refused(self) -> bool:
        return "reject" in map(_ACTION, self.spans)

    @property
    def newly_refused(self) -> bool:
        return "reject" in map(_ACTION, self.unrecorded())
