"""All that says one joint is wearing makes one alert. See docs/alerts.md.

A `Source` is one finding's life. Sources that share an id are shown as one `Alert`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from twin_node.common.actions import specificity
from twin_node.common.signals import Category, Finding, Level
from twin_node.common.terms import RANK

UNSEEN = " It can no longer be measured: "
EARLY = "early_wear"
"""The kind of an alert none of whose sources is over its own limit."""

_AGREE = "Two independent sources agree: vibration, and the drive's own signals."
_EARLY = f"{_AGREE} Neither would warn by itself yet."
_ALIKE = "These are not independent: they all come from {}."

Key = tuple[str, str, str | None, str | None]


@dataclass(frozen=True)
class _Life:
    id: int
    category: Category
    kind: str
    level: Level
    joint: str | None
    sensor: str | None
    raised: float  # When it became a warning or worse; for `info`, when it began.
    cleared: float | None
    message: str
    critical: float | None = None  # When it first became that.
    serviced: bool = False  # Closed by maintenance, so that a return is news.
    joined: int | None = None  # The alert as a part of which it goes on, once it is closed.


@dataclass(frozen=True)
class Source(_Life):
    supporting: bool = False  # It is under its own limit, and counts since another agrees.


@dataclass(frozen=True)
class Alert(_Life):
    acknowledged: float | None = None
    sources: list[dict[str, Any]] = field(default_factory=list)  # Of wear. The first leads.
    confidence: Literal["single", "corroborated"] | None = None  # Of wear.


def key(of: Finding | Source) -> Key:
    """A sensor's wear is one source, whose kind sharpens as the fault is named."""
    return of.category, "" if of.sensor and of.category == "wear" else of.kind, of.joint, of.sensor


def joins(each: Finding | Source) -> bool:
    """Backlash stays apart: it is held against a tolerance, and may be a dated reading by hand."""
    return each.category == "wear" and each.level != "info" and each.kind != "backlash"


def independent(sources: Sequence[Finding | Source]) -> bool:
    """Whether both an accelerometer and the drive are among these.

    Friction, the symptoms of torque and following error come from one current and one encoder,
    and two sensors on a joint feel the same shaking.
    """
    return len({each.sensor is None for each in sources}) > 1


def alert_of(sources: Sequence[Source]) -> Alert:
    """It speaks of its open sources; once it has cleared, of all that it had."""
    ranked = sorted(sources, key=_precedence)
    speaking = [each for each in ranked if each.cleared is None]
    cleared = None if speaking else max(each.cleared or 0.0 for each in ranked)
    speaking = speaking or sorted({key(s): s for s in sources}.values(), key=_precedence)
    lead, own = speaking[0], [each for each in speaking if not each.supporting]
    # A released program finds friction by its kind, and a sensor's wear by the sensor.
    kinds = [each.kind for each in own] or [EARLY]
    wear, agreed = lead.category == "wear", independent(speaking)
    seen = [lead.message, *map(_without_advice, speaking[1:])]
    if agreed:
        seen.append(_AGREE if own else _EARLY)
    elif speaking[1:]:
        seen.append(_ALIKE.format("its vibration" if lead.sensor else "the drive's own signals"))
    return Alert(
        id=lead.id,
        category=lead.category,
        kind="friction" if "friction" in kinds else kinds[0],
        level=lead.level,
        joint=lead.joint,
        sensor=next((each.sensor for each in own if each.sensor), None),
        raised=min(each.raised for each in sources),
        cleared=cleared,
        message=" ".join(seen),
        critical=min((s.critical for s in speaking if s.critical is not None), default=None),
        serviced=all(each.serviced for each in sources),
        joined=lead.joined,
        sources=[_document(s) for s in dict.fromkeys([*speaking, *ranked])] if wear else [],
        confidence=("corroborated" if agreed else "single") if wear else None,
    )


def _precedence(source: Source) -> tuple[int, bool, int]:
    """The action is that of the worst source, and among those of the one that says most."""
    return -RANK[source.level], source.supporting, specificity(source.kind)


def _without_advice(source: Source) -> str:
    """A symptom's first sentence is what was seen. The rest would compete with the action."""
    if source.sensor or source.kind == "friction":
        return source.message
    seen, *unseen = source.message.partition(UNSEEN)
    return "".join([seen.partition(". ")[0].removesuffix("."), ".", *unseen])


def _document(source: Source) -> dict[str, Any]:
    names = "kind", "sensor", "level", "supporting", "raised", "cleared"
    return {name: getattr(source, name) for name in names} | {"evidence": source.message}
