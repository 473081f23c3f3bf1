"""Tells one robot that was read twice from two robots of one name.

A state has no serial number. So readings are joined only on evidence, and never if that would hide
an alert; in doubt both are shown, each with its source.
"""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from twin_node.common.words import duration, printable
from twin_node.outputs.fleet.reading import Reading
from twin_node.outputs.fleet.sources import Page
from twin_node.outputs.verdict import Verdict
from twin_node.state.database import FILE

MOMENT = 60.0
"""Seconds of data by which two readings of one running twin may differ."""

SKEW = 120.0
"""Seconds from which a twin's wrong clock is worth a remark."""


@dataclass(frozen=True, eq=False)
class Robot:
    """Or a source that cannot be read."""

    readings: tuple[Reading, ...]  # The newest first, which speaks for it.
    namesake: bool = False  # Whether another has its name.

    @property
    def status(self) -> Mapping[str, Any]:
        return self.readings[0].status

    @property
    def verdict(self) -> Verdict | None:
        return self.readings[0].verdict

    @cached_property
    def simulated(self) -> bool:
        return any(each.status.get("simulated") for each in self.readings)

    @cached_property
    def model(self) -> str:
        return printable(self.status.get("model") or "")

    @cached_property
    def name(self) -> str:
        """What people tell it by, unless it is simulated too."""
        if not self.verdict:
            return self.readings[0].place
        place = min(each.place for each in self.readings)
        return printable(self.verdict.robot) + f" at {place}" * self.namesake

    @property
    def label(self) -> str:
        return self.name + " (simulated)" * self.simulated

    @property
    def key(self) -> tuple[object, ...]:
        """The same in every run, from any working directory."""
        places = (
            each.place if isinstance(each.source, Page) else os.path.realpath(each.source.path)
            for each in self.readings
        )
        place = min(places) if self.namesake or not self.verdict else None
        return self.status.get("robot"), self.simulated, place

    @cached_property
    def link(self) -> str | None:
        """To its live page."""
        found = next((each.place for each in self.readings if isinstance(each.source, Page)), "")
        return found if found.startswith(("http://", "https://")) else None

    @property
    def notes(self) -> list[str]:
        first, *others = self.readings
        notes = []
        if others:
            places = ", ".join(dict.fromkeys(each.place for each in others))
            notes.append(f"Read from {first.place}; the same robot, and no newer, is at {places}")
        if abs(first.ahead) > SKEW:
            way = "ahead of" if first.ahead > 0 else "behind"
            notes.append(
                f"Its clock is {duration(abs(first.ahead) / 3600)} {way} this computer's. "
                "The age of its data allows for that, but its dates are its own"
            )
        return notes


def robots(readings: Iterable[Reading]) -> list[Robot]:
    by_name: dict[object, list[list[Reading]]] = {}
    for reading in sorted(readings, key=_newness, reverse=True):
        known = by_name.setdefault(reading.status.get("robot", reading.source), [])
        if same := next((each for each in known if _is_copy(reading, each[0])), None):
            same.append(reading)
        else:
            known.append([reading])
    found = [Robot(tuple(each)) for known in by_name.values() for each in known]
    uses = Counter(each.label for each in found if each.verdict)
    return [Robot(each.readings, uses[each.label] > 1) for each in found]


def _newness(reading: Reading) -> tuple[float, int]:
    """Of the same data, a page knows more than its folder, as when storing fails."""
    return reading.status.get("time") or 0.0, ("backup", "folder", "page").index(_kind(reading))


def _kind(reading: Reading) -> str:
    if isinstance(reading.source, Page):
        return "page"
    return "folder" if reading.source.path.name == FILE else "backup"


def _is_copy(earlier: Reading, later: Reading) -> bool:
    old, new = earlier.status, later.status
    if len({each["simulated"] for each in (old, new) if "simulated" in each}) > 1:
        return False
    if not _alerts([a for a in old["alerts"] if a["cleared"] is None]) <= _alerts(new["alerts"]):
        return False
    if old["time"] is None or new["time"] is None:
        return all(old.get(key) == new.get(key) for key in ("time", "watch", "joints"))
    if old["time"] == new["time"] and old["joints"] == new["joints"]:
        return True
    # A state may be copied to commission a second robot, which then shares its baseline.
    both_run = _kind(earlier) == _kind(later) != "backup"
    if both_run and not 0 < new["time"] - old["time"] <= MOMENT:
        return False
    pairs = [(own, new["joints"].get(name)) for name, own in old["joints"].items()]
    return all(
        now and then["operating_hours"] <= now["operating_hours"] for then, now in pairs
    ) and any(then["baseline"] and _fit(then) == _fit(now) for then, now in pairs)


def _alerts(alerts: Sequence[Mapping[str, Any]]) -> set[tuple[object, ...]]:
    return {(alert["id"], alert["kind"], alert["joint"]) for alert in alerts}


def _fit(joint: Mapping[str, Any]) -> list[float | None]:
    """No two joints are identified alike to the last digit."""
    return [(joint["baseline"] or {}).get(key) for key in ("inertia", "coulomb", "viscous")]
