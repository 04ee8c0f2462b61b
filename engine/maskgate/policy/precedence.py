"""Which level decides: the tenant, then its groups, then the global settings.

The service, the gateway and agents all decide through this module.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Literal, Self, TypeVar

from maskgate.detection.catalogue import CATALOGUE
from maskgate.errors import UnknownTenant
from maskgate.policy.document import ACTIONS, Action, Filter, Grants, Level, Policy, Uninspectable

Source = Literal["tenant", "group", "global", "default", "stopped"]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Decision(Generic[T]):
    """A value in effect, and the level that it comes from."""

    value: T
    source: Source
    groups: tuple[str, ...] = ()  # the groups that decided, when the source is "group"


@dataclass(frozen=True, slots=True)
class EffectiveFilter:
    action: Action
    pseudonymize: bool = True
    restorable: bool = True
    threshold: float = 0.0
    patterns: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    deny: tuple[str, ...] = field(default=(), repr=False)
    allow: tuple[str, ...] = field(default=(), repr=False)
    terms: tuple[str, ...] = field(default=(), repr=False)


def strictest_action(actions: Iterable[Action]) -> Action:
    return min(actions, key=ACTIONS.index)


def default_action(entity_type: str) -> Action:
    known = CATALOGUE.get(entity_type)
    return "off" if known is not None and known.default_action == "off" else "mask"


def is_granted(grants: Grants, tool: str, entity_type: str) -> bool:
    granted = (*grants.get(tool, ()), *grants.get("*", ()))
    return entity_type in granted or "*" in granted


def _union(lists: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))


def _intersection(lists: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    shared = set(lists[0]).intersection(*lists[1:])
    return tuple(item for item in lists[0] if item in shared)


def _unite_grants(grants: Sequence[Grants]) -> Grants:
    tools = _union([tuple(grant) for grant in grants])
    return {tool: _union([grant.get(tool, ()) for grant in grants]) for tool in tools}


# How the values of several groups become one: always the one that hides more.
_BETWEEN_GROUPS: Mapping[str, Callable[[Sequence[Any]], Any]] = {
    "action": strictest_action,
    "pseudonymize": any,
    "restorable": all,
    "threshold": min,
    "patterns": _union,
    "context": _union,
    "deny": _union,
    "allow": _intersection,
    "terms": _union,
}
FILTER_FIELDS = tuple(_BETWEEN_GROUPS)


@dataclass(frozen=True, slots=True)
class Ladder:
    """The levels that bear on one tenant."""

    tenant: Level = field(default_factory=Level)
    groups: Mapping[str, Level] = field(default_factory=dict)
    global_: Level = field(default_factory=Level)
    stopped: bool = False

    @classmethod
    def of(cls, policy: Policy, tenant: str) -> Self:
        own = policy.tenants.get(tenant)
        if own is None:
            raise UnknownTenant("The policy has no tenant of that name, or this key may not act for it.")
        groups = {name: policy.groups[name] for name in own.groups if name in policy.groups}
        return cls(own, groups, policy.global_, policy.stopped)

    @property
    def levels(self) -> tuple[Level, ...]:
        return self.tenant, *self.groups.values(), self.global_

    def unmask(self, now: datetime) -> Decision[bool]:
        if self.stopped:
            return Decision(False, "stopped")
        return self._climb(lambda level: level.unmask_at(now), any) or Decision(False, "global")

    def tools(self) -> Decision[Grants]:
        if self.stopped:
            return Decision({}, "stopped")
        return self._climb(lambda level: level.tools, _unite_grants) or Decision({}, "default")

    def uninspectable(self) -> Decision[Uninspectable]:
        def strictest(values: Sequence[Uninspectable]) -> Uninspectable:
            return "refuse" if "refuse" in values else "allow"

        return self._climb(lambda level: level.uninspectable, strictest) or Decision("refuse", "default")

    def rate_limit(self) -> Decision[int] | None:
        return self._climb(lambda level: level.rate_limit, min)

    def filtered_types(self) -> list[str]:
        """The types that have a row on some level."""
        return sorted({entity_type for level in self.levels for entity_type in level.filters})

    def filter(self, entity_type: str) -> EffectiveFilter:
        return EffectiveFilter(**{name: self.filter_field(entity_type, name).value for name in FILTER_FIELDS})

    def filter_field(self, entity_type: str, name: str) -> Decision[Any]:
        def read(level: Level) -> Any:
            row: Filter | None = level.filters.get(entity_type)
            if row is not None and name == "pseudonymize":
                # Never inherited: a row that does not say false decides for true.
                return row.pseudonymize is not False
            return None if row is None else getattr(row, name)

        default = getattr(EffectiveFilter(default_action(entity_type)), name)
        return self._climb(read, _BETWEEN_GROUPS[name]) or Decision(default, "default")

    def _climb(
        self, read: Callable[[Level], T | None], combine: Callable[[Sequence[T]], T]
    ) -> Decision[T] | None:
        if (own := read(self.tenant)) is not None:
            return Decision(own, "tenant")
        said = {name: value for name, level in self.groups.items() if (value := read(level)) is not None}
        if said:
            combined = combine(list(said.values()))
            deciding = tuple(name for name, value in said.items() if value == combined)
            return Decision(combined, "group", deciding or tuple(said))
        if (shared := read(self.global_)) is not None:
            return Decision(shared, "global")
        return None
