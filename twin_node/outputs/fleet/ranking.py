"""All robots' rows in one order, each joint beside its peers."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any, get_args

from twin_node.common.words import listed, printable
from twin_node.outputs.fleet import peers
from twin_node.outputs.fleet.identity import Robot, robots
from twin_node.outputs.fleet.reading import Reading
from twin_node.outputs.fleet.rows import Row, Section
from twin_node.outputs.verdict import LEVELS, Level

_SECTIONS = get_args(Section)


@dataclass(frozen=True)
class Entry:
    robot: Robot
    row: Row
    peers: Mapping[str, peers.Comparison]  # By quantity. Empty unless the row is a joint's.

    @property
    def joint(self) -> Mapping[str, Any]:
        """As the status has it."""
        return self.robot.status["joints"][self.row.joint] if self.row.joint is not None else {}

    @property
    def outlier(self) -> bool:
        return any(each.outlier for each in self.peers.values())

    def beside_peers(self, only_outlying: bool = False) -> list[tuple[str, bool]]:
        """In words, for each quantity of which anything is known, and whether it is an outlier."""
        return [
            (peers.sentence(quantity, own, self.joint["rotary"]), bool(own.outlier))
            for quantity in peers.QUANTITIES
            if (own := self.peers.get(quantity.name))
            and (own.outlier if only_outlying else own.value is not None or own.peers)
        ]


@dataclass(frozen=True)
class Fleet:
    time: float
    robots: Sequence[Robot]  # Both most urgent first.
    entries: Sequence[Entry]
    assumed: frozenset[Robot]  # Those that have peers only by the names of their joints.

    @property
    def today(self) -> date:
        """In UTC, as all dates are."""
        return datetime.fromtimestamp(self.time, timezone.utc).date()

    @property
    def alarmed(self) -> bool:
        return any(not robot.verdict or robot.verdict.alarmed for robot in self.robots)

    @property
    def level(self) -> str:
        return min((robot_level(each) for each in self.robots), key=LEVELS.index)

    def section(self, name: Section) -> list[Entry]:
        return [entry for entry in self.entries if entry.row.section == name]

    def overdue(self, row: Row) -> bool:
        return row.due is not None and row.due < self.today

    def counts(self) -> list[tuple[Level, str]]:
        """Such as "2 critical", for all of which there are any."""
        rows = [entry.row for entry in self.entries]
        work = Counter(row.level for row in rows if row.section == "work")
        whole = Counter(r.state for r in rows if r.section == "unknown" and r.joint is None)
        joints = Counter(row.section for row in rows if row.joint is not None)
        unread, waiting = whole.pop("unreadable", 0), whole.pop("waiting", 0)
        found: list[tuple[Level, int, str]] = [
            ("critical", work["critical"], "{n} critical"),
            ("warning", work["warning"], "{n} warning{s}"),
            ("notice", work["notice"], "{n} to plan or confirm"),
            ("unknown", whole.total(), "{n} robot{s} silent"),
            ("unknown", waiting, "{n} robot{s} with no data yet"),
            ("unknown", unread, "{n} source{s} unreadable"),
            ("unknown", joints["unknown"], "{n} joint{s} unknown"),
            ("sound", joints["sound"], "{n} joint{s} sound"),
        ]
        return [(level, text.format(n=n, s="s" * (n > 1))) for level, n, text in found if n]

    def size(self) -> str:
        """Such as "40 robots, 240 joints"."""
        read = sum(bool(robot.verdict) for robot in self.robots)
        joints = sum(entry.row.joint is not None for entry in self.entries)
        return f"{read} robot{'s' * (read != 1)}, {joints} joint{'s' * (joints != 1)}"

    def notes(self) -> list[str]:
        found = []
        if names := sorted(robot.label for robot in self.assumed):
            found.append(
                f"{listed(names)} name no `model`, so those with the same joint names were "
                "assumed to be peers. Set `model` in robot.yaml."
            )
        shared = Counter(robot.status["robot"] for robot in self.robots if robot.namesake)
        for name, count in shared.items():
            found.append(
                f"{count} robots are named {printable(name)}; each is shown with its source."
            )
        remarks = sorted((robot.label, note) for robot in self.robots for note in robot.notes)
        return found + [f"{label}: {note}." for label, note in remarks]


def ranked(readings: Iterable[Reading]) -> Fleet:
    models: dict[object, list[Robot]] = {}
    for robot in robots(readings):
        model = robot.status.get("model") or frozenset(robot.status.get("joints", ()))
        models.setdefault((model, robot.simulated), []).append(robot)
    entries = [entry for alike in models.values() for entry in _compared(alike)]
    entries.sort(key=lambda e: (_SECTIONS.index(e.row.section), e.row.rank, e.robot.label))
    assumed = (
        robot
        for alike in models.values()
        for robot in alike
        if len(alike) > 1 and robot.verdict and not robot.status.get("model")
    )
    order = list(dict.fromkeys(entry.robot for entry in entries))
    return Fleet(time.time(), order, entries, frozenset(assumed))


def robot_level(robot: Robot) -> Level:
    return robot.verdict.level if robot.verdict else "unknown"


def _compared(alike: Sequence[Robot]) -> list[Entry]:
    rows = [(robot, row) for robot in alike for row in robot.readings[0].rows]
    by_name: dict[str, dict[Robot, Mapping[str, Any]]] = {}
    for robot, row in rows:
        if row.joint is not None:
            # Whatever a blind joint reads is not to be believed.
            own = {} if row.state == "blind" else robot.status["joints"][row.joint]
            by_name.setdefault(row.joint, {})[robot] = own
    found = {name: peers.compare(joints) for name, joints in by_name.items()}
    return [
        Entry(robot, row, {} if row.joint is None else found[row.joint][robot])
        for robot, row in rows
    ]
