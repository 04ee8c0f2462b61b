"""From findings, which may overlap, to the stretches of text that the filters act on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from maskgate import placeholders
from maskgate.detection.catalogue import CATALOGUE
from maskgate.findings import Finding, Verdict
from maskgate.policy.document import ACTIONS
from maskgate.policy.rules import Filters

FIELD_RULE = "field"  # the caller named the type
REPEAT_RULE = "repeat"
REPLY_RULE = "reply"  # we restored this value into a reply
_CUSTOM_STRENGTH = 1_000_000  # an admin's own type says more than any of ours


class Span(NamedTuple):
    leaf: int
    start: int
    end: int
    entity_type: str
    action: Literal["reject", "mask", "flag"]
    score: float = 1.0
    rule: str | None = None
    also: tuple[str, ...] = ()
    spelling: tuple[str, str] | None = None  # as the model wrote its placeholder, and what that meant


# A span's start and end in its passage, escapes and all; then those of the JSON number that it is part of.
Bounds = tuple[int, int, tuple[int, int] | None]


def spans_of(leaf: int, text: str, found: Iterable[Finding | Verdict], filters: Filters) -> list[Span]:
    """The findings that the filters care about, merged and in order."""
    claims, verdicts = [], []
    for finding in found:
        row = filters[finding.entity_type]
        if row.action == "off" or finding.score < row.threshold:
            continue
        if isinstance(finding, Verdict):
            verdicts.append(Span(leaf, 0, len(text), finding[0], row.action, finding.score, finding.rule))
        elif finding.start < finding.end:
            claims.append(Span(leaf, finding[1], finding[2], finding[0], row.action, finding[3], finding[4]))
    if "[" in text:
        claims = list(around_placeholders(claims, text, filters))
    if not verdicts or not text or placeholders.EXACT.fullmatch(text):
        return merge(claims, filters)
    # A verdict that only flags must not widen the masking of a value inside it.
    acting = [verdict for verdict in verdicts if verdict.action != "flag"]
    return [_union(acting + claims, filters, prefer=acting)] if acting else verdicts + merge(claims, filters)


def merge(claims: list[Span], filters: Filters) -> list[Span]:
    """Overlapping claims become one span that covers them all."""
    if len(claims) < 2:
        return claims
    groups: list[list[Span]] = []
    leaf = end = -1
    for claim in sorted(claims, key=lambda claim: claim[:3]):
        if claim.leaf == leaf and claim.start < end:
            groups[-1].append(claim)
            end = max(end, claim.end)
        else:
            groups.append([claim])
            leaf, end = claim.leaf, claim.end
    return [group[0] if len(group) == 1 else _union(group, filters) for group in groups]


def around_placeholders(claims: list[Span], text: str, filters: Filters) -> Iterator[Span]:
    """Cut placeholders out of the claims, so that masked text is not masked again."""
    for claim in claims:
        start = claim.start
        # A claim may begin or end inside a placeholder, hence the margin.
        for found in placeholders.EXACT.finditer(text, max(0, start - 60), claim.end + 60):
            if found[1] in filters.types and found.start() < claim.end and found.end() > start:
                yield from _remainder(claim, text, start, found.start())
                start = found.end()
        yield from [claim] if start == claim.start else _remainder(claim, text, start, claim.end)


def _remainder(claim: Span, text: str, start: int, end: int) -> list[Span]:
    part = text[start:end]
    if not any(map(str.isalnum, part)):
        return []
    start += len(part) - len(part.lstrip())
    return [claim._replace(start=start, end=start + len(part.strip()))]


def _union(claims: list[Span], filters: Filters, prefer: Sequence[Span] = ()) -> Span:
    def rank(claim: Span) -> tuple[bool, bool, bool, int, int, float]:
        known = CATALOGUE.get(claim.entity_type)
        return (
            claim.action == "reject",
            not filters[claim.entity_type].restorable,  # under another name it would be restored
            claim in prefer,
            _CUSTOM_STRENGTH if known is None else known.strength,
            claim.end - claim.start,
            claim.score,
        )

    strongest = max(claims, key=rank)
    claimed = {name for claim in claims for name in (claim.entity_type, *claim.also)}
    return strongest._replace(
        start=min(claim.start for claim in claims),
        end=max(claim.end for claim in claims),
        action=min(claims, key=lambda claim: ACTIONS.index(claim.action)).action,
        also=tuple(sorted(claimed - {strongest.entity_type})),
        spelling=None,
    )
