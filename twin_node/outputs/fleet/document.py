"""The fleet for programs. See docs/fleet.md."""

from typing import Any

from twin_node.outputs.fleet.identity import Robot
from twin_node.outputs.fleet.ranking import Entry, Fleet, robot_level


def document(fleet: Fleet) -> dict[str, Any]:
    return {
        "time": fleet.time,
        "level": fleet.level,
        "alarmed": fleet.alarmed,
        "robots": [_robot(robot, fleet) for robot in fleet.robots],
        "ranking": [_entry(entry, fleet) for entry in fleet.entries],
    }


def _robot(robot: Robot, fleet: Fleet) -> dict[str, Any]:
    verdict, first = robot.verdict, robot.readings[0]
    return {
        "robot": robot.label,
        "name": robot.status.get("robot"),
        "model": robot.status.get("model"),
        "simulated": robot.simulated,
        "peers_assumed": robot in fleet.assumed,
        "sources": [each.place for each in robot.readings],
        "page": robot.link,
        "problem": first.problem,
        "level": robot_level(robot),
        "headline": verdict.headline if verdict else first.rows[0].summary,
        "freshness": verdict and verdict.freshness.state,
        "age": verdict and verdict.freshness.age,
        "clock_ahead": first.ahead,
        "notes": robot.notes,
    }


def _entry(entry: Entry, fleet: Fleet) -> dict[str, Any]:
    row = entry.row
    same = "joint", "where", "section", "level", "state", "summary", "action", "evidence", "life"
    return {
        "robot": entry.robot.label,
        **{key: getattr(row, key) for key in same},
        "also": row.also,
        "due": row.due and row.due.isoformat(),
        "overdue": fleet.overdue(row),
        "acknowledged": row.acknowledged,
        "operating_hours": entry.joint.get("operating_hours"),
        "peers": {name: vars(each) for name, each in entry.peers.items()},
    }
