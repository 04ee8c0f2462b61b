"""One tenant's policy, made ready for the request path."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from maskgate.clock import utc_now
from maskgate.detection.catalogue import CATALOGUE
from maskgate.detection.custom import CustomType
from maskgate.detection.scanner import Scanner
from maskgate.events import Withheld
from maskgate.findings import Detector
from maskgate.policy.precedence import Decision, EffectiveFilter, Ladder, default_action, is_granted
from maskgate.sharing import shared

_Rows = tuple[tuple[str, EffectiveFilter], ...]


class Filters:
    """What to look for and what to do with it. Tenants with the same filters share one."""

    def __init__(
        self, rows: _Rows, profile: str, detectors: Sequence[Detector] = (), allow: Sequence[str] = ()
    ) -> None:
        self._rows = rows
        self._filters = {name: EffectiveFilter(default_action(name)) for name in CATALOGUE} | dict(rows)
        self._profile, self._detectors, self._allow = profile, detectors, allow
        self.types = frozenset(self._filters)
        self.unrestorable = frozenset(name for name, row in rows if not row.restorable)

    def __getitem__(self, entity_type: str) -> EffectiveFilter:
        return self._filters.get(entity_type) or EffectiveFilter(default_action(entity_type))

    @cached_property
    def scanner(self) -> Scanner:
        custom = [
            CustomType(name, row.patterns, row.context, row.deny, row.allow, row.terms)
            for name, row in self._rows
            if row.action != "off" and (row.patterns or row.deny or row.allow or row.terms)
        ]
        defined = CATALOGUE.keys() | {definition.entity_type for definition in custom}
        wanted = [name for name in defined if self[name].action != "off"]
        return Scanner(self._profile, wanted, custom, self._allow, self._detectors)

    @cached_property
    def fingerprint(self) -> bytes:
        """Changes whenever the same text could be masked differently."""
        masking = [
            (name, row.action, row.threshold, row.patterns, row.context, row.deny, row.allow, row.terms)
            for name, row in self._rows
            if replace(row, pseudonymize=True, restorable=True) != EffectiveFilter(default_action(name))
        ]
        detectors = [type(detector).__qualname__ for detector in self._detectors]
        described = ascii((masking, self._profile, detectors, list(self._allow), sorted(CATALOGUE)))
        return hashlib.blake2b(described.encode(), digest_size=12).digest()


_shared_filters = shared(Filters)


class Rules:
    def __init__(
        self,
        ladder: Ladder,
        profile: str,
        revision: int = 0,
        detectors: Sequence[Detector] = (),
        allow: Sequence[str] = (),
    ) -> None:
        self.ladder = ladder
        self.revision = revision
        rows = tuple((name, ladder.filter(name)) for name in ladder.filtered_types())
        is_own = detectors or allow
        self.filters = Filters(rows, profile, detectors, allow) if is_own else _shared_filters(rows, profile)
        self.tools = ladder.tools().value
        self.uninspectable = ladder.uninspectable().value
        limit = ladder.rate_limit()
        self.rate_limit = None if limit is None else limit.value
        is_timed = any(level.unmask_until is not None for level in ladder.levels)
        self._lasting_unmask = None if is_timed else ladder.unmask(utc_now())

    def unmask(self, now: datetime) -> Decision[bool]:
        return self._lasting_unmask or self.ladder.unmask(now)

    def withholds(self, entity_type: str, tool: str | None, trusted: bool, now: datetime) -> Withheld | None:
        """Why a value of this type must stay masked, if it must.

        A `trusted` tool runs inside the library, where its result is masked again. Any other tool's
        arguments can be read by the caller, so its grant counts only while unmasking is on.
        """
        if self.ladder.stopped or not ((trusted and tool is not None) or self.unmask(now).value):
            return "unmask_off"
        if entity_type in self.filters.unrestorable:
            return "not_restorable"
        if tool is not None and not is_granted(self.tools, tool, entity_type):
            return "not_granted"
        return None
