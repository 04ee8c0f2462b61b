"""The one walk over a body, for requests and replies of every format."""

from typing import Any, Protocol

from msgspec import Struct

from gateway.schema import EMBEDDED, OBJECT, PROTOCOL, SEALED, Json, Leaf, Mark, Opaque, Rule, Shape

_NOTHING_KNOWN = Shape()
MAX_TOOL_NAME = 200


class Scope(Struct, frozen=True):
    """What the objects around a value say about it."""

    tool: str | None = None
    part: tuple[Json, str] | None = None  # the nearest object that text can replace, and that text's type
    label: str | None = None


class Visitor(Protocol):
    def leaf(self, rule: Leaf | Opaque, holder: Any, key: str | int, scope: Scope) -> None:
        """`holder[key]` is not null, and is a list only under OBJECT and EMBEDDED."""

    def unknown(self, holder: Json, key: str) -> None: ...

    def marked(self, mark: Mark, node: Json) -> None:
        """Called after the node's fields were visited."""


def tool_name(name: object) -> str:
    return name[:MAX_TOOL_NAME] if isinstance(name, str) and name else "unnamed"


def walk(rule: Rule, holder: Any, key: str | int, visitor: Visitor, scope: Scope) -> None:
    value = holder[key]
    if value is None or rule is SEALED:
        return
    if isinstance(value, list) and rule is not OBJECT and rule is not EMBEDDED:
        for index in range(len(value)):
            walk(rule, value, index, visitor, scope)
    elif isinstance(rule, Shape):
        if not isinstance(value, dict):
            walk(rule.string, holder, key, visitor, scope)
        elif isinstance(variant := rule.rule_for(value), Shape):
            if rule.stand_in is not None:
                scope = Scope(scope.tool, (value, rule.stand_in), scope.label)
            walk_object(variant, value, visitor, scope)
        else:
            walk(variant, holder, key, visitor, scope)
    elif rule is not PROTOCOL:
        visitor.leaf(rule, holder, key, scope)
    elif isinstance(value, dict):
        walk_object(_NOTHING_KNOWN, value, visitor, scope)


def walk_object(shape: Shape, node: Json, visitor: Visitor, scope: Scope) -> None:
    if shape.tool is not None:
        scope = Scope(tool_name(shape.tool(node)), scope.part, scope.label)
    rule_of = shape.fields.get
    for key, value in node.items():
        rule = rule_of(key)
        if rule is PROTOCOL and isinstance(value, str):
            continue
        if rule is not None:
            walk(rule, node, key, visitor, scope)
        elif shape.others is not None:
            walk(shape.others, node, key, visitor, Scope(scope.tool, scope.part, key))
        else:
            visitor.unknown(node, key)
    if shape.mark is not None:
        visitor.marked(shape.mark, node)
