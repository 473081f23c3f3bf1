"""The coming work, as a table and as a calendar.

A silent robot and an unreadable source are work too, or theirs would go missing unnoticed.
"""

import csv
import io
import json
import uuid
from datetime import date, datetime, timedelta, timezone

from twin_node.common.words import as_text
from twin_node.outputs.fleet.ranking import Entry, Fleet
from twin_node.outputs.fleet.rows import Row

_NAMESPACE = uuid.UUID("6f1d0f0e-52c5-4b0c-9a53-7d1c6a0b74e1")
"""Of the events' UIDs. With another, every calendar would get each event a second time."""

_EPOCH = 1_700_000_000
"""SEQUENCE counts seconds from here, so that it always rises, and fits 32 bits until 2091."""

_PRIORITY = {"critical": 1, "warning": 3}  # RFC 5545: 1 to 4 are high, and 5 is medium.

_COLUMNS = (
    "due overdue level robot joint action remaining_life evidence acknowledged model simulated "
    "outlier page"
)


def as_csv(fleet: Fleet) -> str:
    """Most urgent first. The byte-order mark is for Excel, which otherwise garbles ± and °."""
    out = io.StringIO("\ufeff")
    out.seek(1)
    table = csv.writer(out, lineterminator="\n")
    table.writerow(_COLUMNS.split())
    for entry in _work(fleet):
        robot, row = entry.robot, entry.row
        cells = (
            *(row.due, fleet.overdue(row), row.level, robot.name, row.where, _what(row), row.life),
            *(_why(entry), row.acknowledged, robot.model, robot.simulated),
            *(entry.outlier, robot.link),
        )
        table.writerow(map(_cell, cells))
    return out.getvalue()


def as_calendar(fleet: Fleet) -> str:
    """All-day events. What is overdue or has no date is on today, where it will be seen."""
    from icalendar import Calendar, Event  # It is slow to import.

    calendar = Calendar()
    calendar.add("prodid", "-//twin_node//twin fleet//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", "Robot maintenance")
    made = datetime.fromtimestamp(int(fleet.time), timezone.utc)
    for entry in _work(fleet):
        robot, row = entry.robot, entry.row
        day = min(max(row.due or fleet.today, fleet.today), date.max - timedelta(days=1))
        mark = f"Overdue since {row.due}: " if fleet.overdue(row) else "No date: " * (not row.due)
        about = (
            f"{row.level.capitalize()}. {_why(entry)}".strip(),
            row.life and f"Remaining useful life: {row.life}",
            *(f"Beside its peers: {text}" for text, _ in entry.beside_peers()),
            robot.link,
        )
        properties = {
            "uid": str(uuid.uuid5(_NAMESPACE, json.dumps([*robot.key, row.topic]))),
            "sequence": max(int(fleet.time) - _EPOCH, 0),
            "dtstamp": made,
            "last-modified": made,
            "dtstart": day,
            "dtend": day + timedelta(days=1),
            "summary": f"{mark}{f'{robot.label} {row.where}'.strip()}: {_what(row)}",
            "description": "\n".join(filter(None, about)),
            "priority": _PRIORITY.get(row.level, 5),
            "transp": "TRANSPARENT",  # It does not book the planner's day.
        }
        event = Event()
        for name, value in (properties | ({"url": robot.link} if robot.link else {})).items():
            event.add(name, value)
        calendar.add_component(event)
    return str(calendar.to_ical().decode())


def _work(fleet: Fleet) -> list[Entry]:
    return [entry for entry in fleet.entries if entry.row.action]


def _what(row: Row) -> str:
    return ". ".join([row.action or "", *row.also])


def _why(entry: Entry) -> str:
    row = entry.row
    return row.evidence if row.summary == row.action else f"{row.summary}. {row.evidence}".strip()


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else as_text(str(value))
