"""What InfluxDB holds. docs/dashboards.md lists the measurements and their fields.

A point's series and stamp depend only on what never changes about its row. Sending it again, or
sending a later version of it, overwrites the point and never makes a second. But InfluxDB 3 may
keep either version, so what is open now also goes out as snapshots, which nothing overwrites.
"""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

from twin_node.common.actions import worded
from twin_node.common.records import Maintenance, Record
from twin_node.model.config.robot import Limits
from twin_node.outputs.influxdb.lines import EncodedPoint, Fields, known, line, tag

MINUTES, HOURS = "twin_minute", "twin_hour"
ALERTS, OPEN, MAINTENANCE = "twin_alert", "twin_open", "twin_maintenance"

_NS = 10**9

_VACANT = {
    **dict.fromkeys(("category", "kind", "level", "message", "joint", "sensor"), ""),
    **dict.fromkeys(("action", "due", "evidence", "acknowledged")),
    **dict.fromkeys(("id", "raised", "cleared"), 0),
}
"""What an empty slot holds. It has every field, since Grafana types a column by its values."""


def minute(robot: str, record: Record) -> EncodedPoint:
    return _condition(MINUTES, 60, robot, record, {})


def hour(robot: str, records: Sequence[Record], limits: Limits) -> EncodedPoint:
    """One joint's hour: its last record, with heat and torque taken over all of them."""
    heat = [r.temperature for r in records if r.temperature is not None]
    squares = [r.rms_torque * r.rms_torque for r in records if r.rms_torque is not None]
    whole = records[-1]._replace(
        temperature=sum(heat) / len(heat) if heat else None,
        rms_torque=math.sqrt(sum(squares) / len(squares)) if squares else None,
    )
    more = {"temperature_max": max(heat, default=None), "minutes": len(records), **dict(limits)}
    return _condition(HOURS, 3600, robot, whole, more)


def alert(robot: str, began: float, alert: Mapping[str, Any]) -> EncodedPoint:
    """Every field is always given. The robot is the only tag, as the search for open alerts
    visits each series in every week that there has been.
    """
    return line(ALERTS, {"robot": robot}, _alert(alert), _apart(began, alert["id"]))


def snapshot(
    robot: str, alerts: Sequence[Mapping[str, Any]], slots: int, stamp: int
) -> list[EncodedPoint]:
    """The open alerts, one to a slot, so that each slot's newest point is the present.

    A tag for each alert would do as well, but would make ever more series to search.
    """
    unseen = [each["level"] for each in alerts if each["acknowledged"] is None]
    counts = {f"unacknowledged_{level}": unseen.count(level) for level in ("critical", "warning")}
    contents = map(_alert, [*alerts, *[_VACANT] * (slots - len(alerts))])
    return [
        line(OPEN, {"robot": robot, "slot": str(slot)}, {**fields, **counts}, stamp)
        for slot, fields in enumerate(contents)
    ]


def maintenance(robot: str, number: int, event: Maintenance) -> EncodedPoint:
    """Grafana draws an annotation's text as HTML, so there is a field that is safe for that."""
    text = f"{event.action} {event.joint}" + (f": {event.note}" if event.note else "")
    fields: Fields = {"action": event.action, "note": event.note, "done": event.time}
    tags = {"robot": robot, "joint": event.joint}
    return line(
        MAINTENANCE, tags, {**fields, "html": html.escape(text)}, _apart(event.time, number)
    )


def _alert(stored: Mapping[str, Any]) -> Fields:
    alert = worded(stored)
    fields = {key: alert[key] for key in ("id", "category", "kind", "level", "message", "raised")}
    fields |= {key: tag(alert[key] or "") for key in ("joint", "sensor")}
    fields |= {key: alert[key] or "" for key in ("action", "due", "evidence")}
    return fields | {
        "open": alert["cleared"] is None,
        "cleared": alert["cleared"] or 0.0,
        "acknowledged": alert["acknowledged"] is not None,
        "html": html.escape(f"{alert['level']}: {alert['message']}"),
    }


def _condition(
    measurement: str, period: int, robot: str, record: Record, more: Fields
) -> EncodedPoint:
    """Stamped with the period's start. A field cannot be unset, so `unknown` names the void."""
    fields = dict(zip(Record._fields[2:], record[2:], strict=True))
    unknown = " ".join(name for name, value in fields.items() if not known(value))
    fields |= {"sampled": record.time, "unknown": unknown or "none", **more}
    tags = {"robot": robot, "joint": record.joint}
    return line(measurement, tags, fields, int(record.time // period) * period * _NS)


def _apart(time: float, number: int) -> int:
    """Events of one second are told apart by their number, in the nanoseconds."""
    return math.floor(time) * _NS + number % _NS
