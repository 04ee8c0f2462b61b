"""The vocabulary in which a provider format says what each of its fields holds.

A field is classified by its path and by the `type` of the objects around it, never by its name alone.
Lists are transparent: a rule applies to each element. A field that no shape names is masked whole.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Self, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

_is_object = dict.__instancecheck__


class Leaf(Enum):
    TEXT = auto()
    ANSWER = auto()  # the model's text, which is JSON when the request asked for JSON
    RESULT = auto()  # a tool's output: text that often holds JSON
    THOUGHT = auto()  # unsigned thinking: masked like any text, and never restored
    JSON = auto()  # JSON inside a string
    OBJECT = auto()  # free-form data or a schema: its keys and numbers can be personal too
    EMBEDDED = auto()  # text to embed, or token ids in its place
    PARTICIPANT = auto()  # a speaker's name, in which providers refuse brackets
    IDENTIFIER = auto()  # names an end user across conversations
    PROTOCOL = auto()  # a token, number or enumeration; an object in its place is still walked
    SEALED = auto()  # signed content or credentials: nothing below it is touched


TEXT, ANSWER, RESULT, THOUGHT, JSON, OBJECT, EMBEDDED, PARTICIPANT, IDENTIFIER, PROTOCOL, SEALED = Leaf


@dataclass(frozen=True, slots=True)
class Opaque:
    """Content that cannot be inspected, or a pointer to it."""

    kind: str


IMAGE, AUDIO, VIDEO, FILE = Opaque("image"), Opaque("audio"), Opaque("video"), Opaque("file")


class Mark(Enum):
    """Objects whose character offsets go stale when text is rewritten."""

    ANNOTATED = auto()  # its `annotations` point into its own text
    DOCUMENT = auto()  # citations point into it
    LOCATION = auto()  # it points into a document


def type_of(node: Json) -> object:
    return node.get("type")


class Shape:
    """An object. Keys of `fields` and `variants` may list several names, separated by spaces.

    by:       reads the name of the variant; see `when`.
    string:   what a bare string in the object's place is.
    others:   the rule for every field that is not named, in an object whose keys the caller chooses.
    tool:     the name of the tool that receives the strings below.
    stand_in: the `type` of a text part that may replace this one, if it cannot be inspected.
    """

    def __init__(
        self,
        fields: "Mapping[str, Rule] | None" = None,
        *,
        by: Callable[[Json], object] = type_of,
        string: Leaf | Opaque = TEXT,
        others: "Rule | None" = None,
        tool: Callable[[Json], object] | None = None,
        stand_in: str | None = None,
        mark: Mark | None = None,
    ) -> None:
        self.fields: dict[str, Rule] = _spread(fields or {})
        if others is None:
            self.fields.setdefault("type", PROTOCOL)
        self.variants: dict[str, Rule] = {}
        self.by = by
        self.string = string
        self.others = others
        self.tool = tool
        self.stand_in = stand_in
        self.mark = mark

    def when(self, variants: "Mapping[str, Rule | Mapping[str, Rule]]") -> Self:
        """Add variants. It is a separate step so that a shape can contain itself."""
        for name, given in _spread(variants).items():
            variant = Shape(given) if isinstance(given, Mapping) else given
            if isinstance(variant, Shape):
                variant.fields = self.fields | variant.fields
            self.variants[name] = variant
        return self

    def rule_for(self, node: Json) -> "Rule":
        if not self.variants:
            return self
        name = self.by(node)
        return self.variants.get(name, self) if isinstance(name, str) else self


Rule = Leaf | Opaque | Shape


def _spread(table: Mapping[str, T]) -> dict[str, T]:
    return {name: value for names, value in table.items() for name in names.split()}


def dig(node: object, *path: str) -> Any:
    """The value at a path, or None where a body is not shaped as its format says."""
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def objects(node: object) -> list[Json]:
    """The objects in what should be a list of them."""
    return [*filter(_is_object, node)] if isinstance(node, list) else []
