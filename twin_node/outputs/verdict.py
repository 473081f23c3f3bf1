"""The one verdict on a robot, from its alerts, forecasts, sensitivity and freshness together.

The page, the terminal, the metrics and the fleet all show this. `sound` is earned: it takes data
of now, and a joint that would be seen to wear. It reads the statuses of all releases.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from twin_node.common.actions import spent, worded
from twin_node.common.words import ago, date, duration, listed
from twin_node.outputs.freshness import LOST, Freshness, freshness

Document: TypeAlias = Mapping[str, Any]
Level: TypeAlias = Literal["critical", "warning", "notice", "unknown", "sound"]
State: TypeAlias = Literal[
    "worn", "strained", "forecast", "unconfirmed", "silent", "learning", "blind", "partial", "sound"
]

LEVELS: tuple[Level, ...] = get_args(Level)
"""Most urgent first."""

PLANNING = 90 * 24.0
"""Hours. An end of life that may come sooner is work to plan, even without an alert."""

REGREASED = "Regreased, not yet confirmed"

_DOUBTS = ("common_step", "unexplained_torque")
"""Kinds of alert under which no friction shift can be believed."""

_SENSOR_TROUBLES = {
    "stale": "is silent",
    "vibration_background": "is drowned by noise from elsewhere",
    "vibration_clock": "does not keep time with the joint",
    "vibration_unmatched": "does not keep time with the joint",
}
"""By kind of alert. With any other warning, a sensor "is faulty"."""

_NEVER = "9999"  # Sorts after every date.


@dataclass(frozen=True)
class JointVerdict:
    name: str
    level: Level
    state: State
    summary: str
    due: str | None
    life: str  # Its remaining useful life, in words.
    alerts: tuple[Document, ...]  # The open ones. A sensor's own troubles are not the joint's.
    failing: Mapping[str, str]  # Its sensors that show nothing now, and why, as in "is silent".
    rank: tuple[int, bool, str, float]  # Most urgent first, also across robots.


@dataclass(frozen=True)
class Verdict:
    robot: str
    level: Level
    headline: str
    detail: str
    freshness: Freshness
    alerts: tuple[Document, ...]  # The open ones, most urgent first.
    joints: tuple[JointVerdict, ...]  # Likewise.

    @property
    def alarmed(self) -> bool:
        """Whether a warning or worse is open."""
        return any(alert["level"] != "info" for alert in self.alerts)


def judge(status: Document, now: float) -> Verdict:
    """`now` is on the wall clock of the computer that made the status."""
    fresh = freshness(status, now)
    found = [alert for alert in status["alerts"] if alert["cleared"] is None]
    if fresh.state == "lost":
        found.append(_lost(status["watch"]["reported"]))
    alerts = sorted((worded(alert, status) for alert in found), key=_urgency)
    joints = [_joint(name, status, alerts, fresh) for name in status["joints"]]
    joints.sort(key=lambda joint: joint.rank[:-1])  # Noise must not shuffle a live page.
    pressing = [alert for alert in alerts if alert["level"] != "info"]
    level = min([joints[0].level, *(alert["level"] for alert in pressing)], key=LEVELS.index)
    headline, detail = _headline(joints, pressing, fresh)
    if pressing and headline.endswith(due := pressing[0]["due"] or _NEVER) and due < date(now):
        detail = f"That is overdue. {detail}".strip()
    if fresh.state in ("recorded", "old"):
        detail = f"{detail} {fresh.text}.".strip()
    return Verdict(status["robot"], level, headline, detail, fresh, tuple(alerts), tuple(joints))


def _lost(since: float) -> Document:
    """The alert that a twin cannot raise itself."""
    what = {"id": None, "category": "data", "kind": "lost", "level": "warning", "raised": since}
    message = "It has died, hangs, or cannot store, so nothing here is of now. See its output."
    absent = dict.fromkeys(("joint", "sensor", "cleared", "acknowledged", "critical"))
    return {**what, **absent, "message": message}


def _urgency(alert: Document) -> tuple[object, ...]:
    """Of a joint's alerts, the one that names a part says most."""
    level = ("critical", "warning", "info").index(alert["level"])
    return level, alert["category"] != "wear", alert["due"] or _NEVER, not alert["sensor"]


def _joint(
    name: str, status: Document, alerts: Sequence[Document], fresh: Freshness
) -> JointVerdict:
    own = status["joints"][name]
    mine = [
        a for a in alerts if a["joint"] == name and (a["category"] == "wear" or not a["sensor"])
    ]
    failing = _failing(name, status, alerts)
    level, state, summary, due = _work(own, mine) or _evidence(name, status, alerts, failing, fresh)
    left, shift = own["remaining_hours"], own["friction_shift"]["value"]
    rank = LEVELS.index(level), state != "worn", due or _NEVER, -(shift or 0.0)
    if left and not spent(left):
        low, median, high = (duration(left[key]) for key in ("low", "median", "high"))
        life = f"{median} ({low} to {high})"
    elif left:
        life = "used up"
    else:
        watched = state == "sound" and own["phase"] in ("break_in", "steady")
        life = "no end in sight" if watched else "no forecast"
    return JointVerdict(name, level, state, summary, due, life, tuple(mine), failing, rank)


def _failing(name: str, status: Document, alerts: Sequence[Document]) -> dict[str, str]:
    """A mere notice counts only if it has stopped the sensor's analysis."""
    found: dict[str, str] = {}
    for alert in alerts:
        sensor = status["sensors"].get(alert["sensor"])
        if not sensor or sensor["joint"] != name or alert["category"] != "data":
            continue
        drowned = alert["kind"] == "vibration_background" and "sd" not in sensor["health_index"]
        astray = (
            alert["kind"] == "vibration_unmatched" and status["time"] - (sensor["time"] or 0) > LOST
        )
        if alert["level"] != "info" or drowned or astray:
            found.setdefault(alert["sensor"], _SENSOR_TROUBLES.get(alert["kind"], "is faulty"))
    return found


_Finding: TypeAlias = tuple[Level, State, str, str | None]


def _work(own: Document, alerts: Sequence[Document]) -> _Finding | None:
    """What is to be done, or was just done. It stands however old the data is."""
    work = own.get("serviced")
    regreased = work and work["action"] == "regrease" and not work["confirmed"]
    for alert in alerts:
        if alert["level"] != "info" and alert["category"] != "data":
            state: State = "worn" if alert["category"] == "wear" else "strained"
            summary = f"{alert['action']}. {REGREASED}" if regreased else alert["action"]
            return alert["level"], state, summary, alert["due"]
    if regreased:
        return "notice", "unconfirmed", REGREASED, None
    if (own["remaining_hours"] or {}).get("low", math.inf) < PLANNING:
        due = own["end_of_life"]["low"]
        return "notice", "forecast", f"Plan an inspection by {due}", due
    return None


def _evidence(
    name: str,
    status: Document,
    alerts: Sequence[Document],
    failing: Mapping[str, str],
    fresh: Freshness,
) -> _Finding:
    """How far the lack of work can be trusted."""
    own = status["joints"][name]
    shift, least = own["friction_shift"], own.get("sensitivity") or {}
    troubles = [a for a in alerts if a["category"] == "data" and a["level"] != "info"]
    sensors = status["sensors"].items()
    working = [each for key, each in sensors if each["joint"] == name and key not in failing]

    def unknown(state: State, summary: str) -> _Finding:
        return "unknown", state, summary, None

    if fresh.state == "waiting":
        return unknown("learning", "Waiting for data")
    if fresh.state in ("silent", "lost", "stopped"):
        return unknown("silent", "Not being watched")
    if stopped := {a["kind"] for a in troubles if a["joint"] == name and not a["sensor"]}:
        return unknown("silent", f"Its {'data' if 'stale' in stopped else 'effort'} has stopped")
    if any((a["kind"], a["joint"]) == ("vibration", name) for a in alerts):
        return unknown("unconfirmed", "Its vibration is up, not yet confirmed")
    if (share := own.get("baseline_progress")) is not None:
        replaced = "Replaced. " * ((own.get("serviced") or {}).get("action") == "replace")
        far = f"{share:.0%} of the motion" if share < 1 else "it waits for joints that move less"
        return unknown("learning", f"{replaced}Learning its baseline: {far}")
    if shift["value"] is None:
        if others := _others(own, working):
            return unknown("partial", f"Watched only by {others}, since {shift['reason']}")
        return unknown("blind", f"Cannot tell: {shift['reason']}")
    if any(alert["kind"] in _DOUBTS for alert in troubles):
        return unknown("blind", "Cannot tell: the torques no longer fit the baseline")
    if shift["value"] >= status["limits"]["friction_warning"]:
        return unknown("unconfirmed", "Friction reads over its limit, not yet confirmed")
    if own["phase"] == "accelerated":
        return "notice", "forecast", "Wear is speeding up", None
    if least.get("value") is None:
        why = least.get("reason", "this release has no self-test")
        return unknown("learning", f"No wear seen, but {why}")
    if not fresh.current:
        return unknown("silent", f"No wear seen until {date(status['time'])}")
    if failing and not working:
        why = listed([f"sensor {key} {trouble}" for key, trouble in failing.items()])
        return unknown("partial", f"Watched by friction alone, since {why}")
    return "sound", "sound", "No wear seen", None


def _others(own: Document, sensors: Sequence[Document]) -> str:
    """What else measures a joint. A reading by hand can condemn it, but not acquit it."""
    estimates = [
        *(("vibration", sensor["health_index"]) for sensor in sensors),
        ("backlash", own["backlash"]),
        *own.get("symptoms", {}).items(),
    ]
    known = (kind for kind, each in estimates if "sd" in each and "by_hand" not in each)
    return listed([kind.replace("_", " ") for kind in dict.fromkeys(known)])


def _headline(
    joints: Sequence[JointVerdict], pressing: Sequence[Document], fresh: Freshness
) -> tuple[str, str]:
    """With the sentence that goes under it."""
    needy = [joint for joint in joints if joint.state in ("worn", "strained")]
    if fresh.state == "waiting" and not needy:
        then = "Each joint then needs about a minute of motion, both ways, for its baseline."
        return "Waiting for the first joint states", then
    if fresh.state in ("silent", "lost", "stopped"):
        open_work = f" Still to do: {needy[0].summary}." if needy else ""
        return fresh.text, f"Wear since then would go unseen.{open_work}"
    if pressing:
        first = pressing[0]
        more = [joint.name for joint in needy if joint.name != first["joint"]]
        also = f"Work is due on {listed(more)}{' too' * (first['category'] != 'data')}. "
        return first["action"], f"{also * bool(more)}{_coverage(joints, fresh)}".strip()
    if (first_joint := joints[0]).level == "notice":
        return f"{first_joint.name}: {first_joint.summary}", _coverage(joints[1:], fresh)
    unsure = [joint for joint in joints if joint.level == "unknown" and joint.state != "silent"]
    until = "" if fresh.current else f" until {ago(fresh.age or 0)}"
    if fresh.age is None:
        until = " in the recordings"
    if not unsure:
        return f"No wear seen{until}" if until else "No joint needs maintenance", ""
    if len(unsure) < len(joints):
        headline = f"No wear seen on {len(joints) - len(unsure)} of {len(joints)} joints{until}"
    elif all(joint.state == "learning" for joint in joints):
        headline = "Too early to tell: the twin is still learning this robot"
    else:
        headline = "Cannot tell how these joints are"
    return headline, _coverage(joints, fresh)


def _coverage(joints: Sequence[JointVerdict], fresh: Freshness) -> str:
    """Which joints the verdict says nothing of."""
    unsure = [
        joint.name
        for joint in joints
        if joint.level == "unknown" and (fresh.current or joint.state != "silent")
    ]
    if len(unsure) == len(joints):
        return "The table says what each joint lacks." if joints else ""
    return f"The twin cannot vouch for {listed(unsure)}." if unsure else ""
