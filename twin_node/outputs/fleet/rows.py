"""A robot's verdict as rows of the ranking: one for each joint, and for all else that needs one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from twin_node.common.words import listed, printable
from twin_node.outputs.verdict import LEVELS, JointVerdict, Level, Verdict

Section = Literal["work", "unknown", "sound"]

_SECTIONS: dict[Level, Section] = {"unknown": "unknown", "sound": "sound"}
_DEADLINE = re.compile(r" (now|by [\d-]+)$")


@dataclass(frozen=True)
class Row:
    """Its text is printable, but for `joint`, which is a key of the status."""

    section: Section
    level: Level
    state: str  # A joint's, or the robot's freshness, or "alert" or "unreadable".
    summary: str
    rank: tuple[Any, ...]  # Within its section.
    topic: str  # What it is about, on its robot. It outlasts an alert's number, level and date.
    joint: str | None = None  # Only in a joint's own row.
    where: str = ""  # That joint, or those of an alert, or its sensor.
    action: str | None = None  # What is to be done, if anything.
    also: tuple[str, ...] = ()  # What else is.
    due: date | None = None
    life: str = ""
    evidence: str = ""
    acknowledged: bool = False
    implied: bool = False  # By its robot's silence.


def rows(verdict: Verdict) -> Iterator[Row]:
    """Every open warning is in one of them."""
    fresh, pressing = verdict.freshness, [a for a in verdict.alerts if a["level"] != "info"]
    if not fresh.current:
        whole = (alert for alert in pressing if not (alert["joint"] or alert["sensor"]))
        yield _silence(verdict, silence := [a for a in whole if a["kind"] in ("stale", "lost")])
        pressing = [alert for alert in pressing if alert not in silence]
    for joint in verdict.joints:
        own = [alert for alert in joint.alerts if alert in pressing and alert["category"] != "data"]
        pressing = [alert for alert in pressing if alert not in own]
        yield _joint(joint, own, fresh.current)
    alike: dict[str, list[Mapping[str, Any]]] = {}  # A driver's fault is raised on each joint.
    for alert in pressing:
        alike.setdefault(f"alert/{alert['kind']}/{alert['sensor'] or ''}", []).append(alert)
    for topic, alerts in alike.items():
        yield _alert(topic, alerts)


def unreadable(problem: str) -> Row:
    summary, action = f"Cannot be read: {printable(problem)}", "Find out why it cannot be read"
    return Row("unknown", "unknown", "unreadable", summary, (0, 0.0), "source", action=action)


def _silence(verdict: Verdict, alerts: Sequence[Mapping[str, Any]]) -> Row:
    fresh = verdict.freshness
    return Row(
        "unknown",
        alerts[0]["level"] if alerts else "unknown",
        fresh.state,
        f"The data is old. {fresh.text}" if fresh.state == "old" and fresh.age else fresh.text,
        (-bool(alerts), -(fresh.age or 0.0) - 1),
        "silence",
        action=printable(alerts[0]["action"]) if alerts else None,
        evidence=_evidence(alerts),
        acknowledged=_acknowledged(alerts),
    )


def _joint(joint: JointVerdict, alerts: Sequence[Mapping[str, Any]], current: bool) -> Row:
    section = _SECTIONS.get(joint.level, "work")
    implied = not current and section == "unknown" and joint.state in ("silent", "learning")
    lasting = joint.state != "learning"  # That one passes by itself.
    summary = printable(joint.summary)
    return Row(
        section,
        joint.level,
        joint.state,
        summary,
        joint.rank if section == "work" else (1 + implied, not lasting, *joint.rank),
        f"joint/{joint.name}",
        joint=joint.name,
        where=printable(joint.name),
        action=summary if section == "work" else None,
        also=_also(alerts),
        due=date.fromisoformat(joint.due) if joint.due else None,
        life=joint.life + ", at its last data" * (not current and joint.life[0].isdigit()),
        evidence=_evidence(alerts),
        acknowledged=_acknowledged(alerts),
        implied=implied,
    )


def _alert(topic: str, alerts: Sequence[Mapping[str, Any]]) -> Row:
    """As on its robot's page, it follows the wear of its level."""
    first, action = alerts[0], printable(alerts[0]["action"])
    places = dict.fromkeys(filter(None, (a["sensor"] or a["joint"] for a in alerts)))
    return Row(
        "work",
        first["level"],
        "alert",
        action,
        (LEVELS.index(first["level"]), True, first["due"] or "", 0.0),
        topic,
        where=printable(listed(list(places), 2)),
        action=action,
        due=date.fromisoformat(first["due"]) if first["due"] else None,
        evidence=_evidence(alerts),
        acknowledged=_acknowledged(alerts),
    )


def _also(alerts: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    """What the later ones ask for, unless an earlier one does too, by whatever date."""
    actions: dict[str, str] = {}
    for alert in alerts:
        actions.setdefault(_DEADLINE.sub("", alert["action"]), printable(alert["action"]))
    return tuple(actions.values())[1:]


def _evidence(alerts: Sequence[Mapping[str, Any]]) -> str:
    return printable(" ".join(dict.fromkeys(alert["evidence"] for alert in alerts)))


def _acknowledged(alerts: Sequence[Mapping[str, Any]]) -> bool:
    return bool(alerts) and all(alert["acknowledged"] for alert in alerts)
