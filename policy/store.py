"""The policy in force, kept in memory and checked against the database on every use."""

import threading
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from flask import current_app
from msgspec.structs import replace
from sqlalchemy import Connection, select

from core.database import db
from core.problems import not_found
from maskgate.policy.document import Filter, Level, Policy
from policy.models import Revision
from policy.subjects import Change, Subject, level_of, with_changes
from policy.versions import changes_between

_SNAPSHOTS_KEPT = 3
_NEWEST = select(Revision.number, Revision.stamp).order_by(Revision.number.desc()).limit(1)


class Head(NamedTuple):
    number: int = 0
    stamp: str = ""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One revision of the policy, without keys and erasures, and what is worth deriving from it once."""

    policy: Policy
    stamp: str = ""

    @property
    def head(self) -> Head:
        return Head(self.policy.revision, self.stamp)

    @cached_property
    def tenant_names(self) -> list[str]:
        return sorted(self.policy.tenants)

    @cached_property
    def filter_rows(self) -> dict[Subject, Filter]:
        return {
            owner.filter(entity_type): row
            for owner, level in self._unusual_levels
            for entity_type, row in level.filters.items()
        }

    @cached_property
    def time_boxes(self) -> dict[Subject, datetime]:
        return {owner: level.unmask_until for owner, level in self._unusual_levels if level.unmask_until}

    @cached_property
    def _unusual_levels(self) -> list[tuple[Subject, Level]]:
        policy = self.policy
        return [
            (Subject("global"), policy.global_),
            *((Subject("group", name), level) for name, level in policy.groups.items()),
            *(
                (Subject("tenant", name), level)
                for name, level in policy.tenants.items()
                if level.filters or level.unmask_until
            ),
        ]

    def members(self, group: str) -> list[str]:
        return self._members.get(group, [])

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {name: [] for name in self.policy.groups}
        for name, tenant in self.policy.tenants.items():
            for group in tenant.groups:
                members[group].append(name)
        return members

    def level(self, subject: Subject) -> Level:
        level = level_of(self.policy, subject)
        if level is None:
            raise not_found(f"There is no {subject.scope} of that name.")
        return level


@dataclass
class _Recent:
    snapshots: deque[Snapshot] = field(default_factory=lambda: deque(maxlen=_SNAPSHOTS_KEPT))
    past: deque[Snapshot] = field(default_factory=lambda: deque(maxlen=_SNAPSHOTS_KEPT))
    building: threading.Lock = field(default_factory=threading.Lock)


def head(connection: Connection | None = None) -> Head:
    return Head(*(connection or db.session.connection()).execute(_NEWEST).first() or ())


def current() -> Snapshot:
    """The policy as this transaction sees it. It costs one small query, unless the policy has changed."""
    recent, wanted = _recent(), head()
    if snapshot := _find(recent.snapshots, wanted):
        return snapshot
    with recent.building:
        if not (snapshot := _find(recent.snapshots, wanted)):
            base = _newest_ancestor(tuple(recent.snapshots), wanted)
            policy = with_changes(base, changes_between(base.revision, wanted.number))
            snapshot = Snapshot(replace(policy, revision=wanted.number), wanted.stamp)
            recent.snapshots.appendleft(snapshot)
    return snapshot


def at_revision(number: int) -> Snapshot:
    latest = current()
    if not 0 <= number <= latest.policy.revision:
        raise not_found("There is no revision with that number.")
    return latest if number == latest.policy.revision else _earlier(latest, number)


def at_moment(moment: datetime | None) -> Snapshot:
    return current() if moment is None else at_revision(revision_at(moment))


def revision_at(moment: datetime) -> int:
    """The number of the revision that was in force."""
    made = select(Revision.number).where(Revision.time <= moment)
    return db.session.scalar(made.order_by(Revision.time.desc(), Revision.number.desc()).limit(1)) or 0


def _earlier(latest: Snapshot, number: int) -> Snapshot:
    recent = _recent()
    wanted = Head(number, db.session.scalar(select(Revision.stamp).where(Revision.number == number)) or "")
    snapshot = _find(recent.snapshots, wanted) or _find(recent.past, wanted)
    if snapshot is None:
        since = changes_between(number, latest.policy.revision)
        undone = with_changes(latest.policy, (Change(subject, new, old) for subject, old, new in since))
        snapshot = Snapshot(replace(undone, revision=number), wanted.stamp)
        recent.past.appendleft(snapshot)
    return snapshot


def _recent() -> _Recent:
    recent: _Recent = current_app.extensions.setdefault("policy.snapshots", _Recent())
    return recent


def _find(snapshots: deque[Snapshot], wanted: Head) -> Snapshot | None:
    return next((snapshot for snapshot in tuple(snapshots) if snapshot.head == wanted), None)


def _newest_ancestor(snapshots: tuple[Snapshot, ...], wanted: Head) -> Policy:
    # The stamps rule out snapshots of revisions that were never committed, or that a restore took away.
    numbers = [snapshot.head.number for snapshot in snapshots if snapshot.head.number < wanted.number]
    stamps = set(db.session.scalars(select(Revision.stamp).where(Revision.number.in_(numbers))))
    ancestors = (snapshot.policy for snapshot in snapshots if snapshot.stamp in stamps)
    return max(ancestors, key=lambda policy: policy.revision, default=Policy(revision=0))
