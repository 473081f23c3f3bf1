"""InfluxQL that several panels share. A user's name enters a query only as an escaped regex."""

from dataclasses import dataclass
from typing import Any

from grafana_foundation_sdk.cog.variants import Dataquery

from twin_node.common.records import Record
from twin_node.outputs.influxdb.points import ALERTS, MINUTES, OPEN

ROBOT = '"robot" =~ /^${robot:regex}$/'
JOINT = ROBOT + ' AND "joint" =~ /^${joint:regex}$/'
LIFE = ("remaining_hours_low", "remaining_hours_median", "remaining_hours_high")
SYMPTOMS = Record._fields[Record._fields.index("sensitivity") + 1 :]

CURRENT = 1
"""Hours for which a joint's last record counts as its present state."""

REMEMBERED = 90
"""Days for which the Fleet lists a silent robot and its alerts. After that it is retired."""

REACH = "time > now() - ${reach:raw}"
"""For what ignores the time range. InfluxDB 3 lists only the last day's tags unless it is told."""

SILENCE = '(${__to} - "sampled" * 1000) / 3600000 AS "silence"'


@dataclass
class Query(Dataquery):
    """A table, or with an `alias` a time series. Grafana's SDK has no builder for InfluxQL."""

    text: str
    alias: str | None = None
    ref: str = "A"

    def build(self) -> "Query":
        return self

    def to_json(self) -> dict[str, Any]:
        form = {"resultFormat": "time_series", "alias": self.alias} if self.alias else {}
        raw = {"refId": self.ref, "rawQuery": True, "query": self.text}
        return {**raw, "resultFormat": "table", **form}


def listed(*names: str) -> str:
    return ", ".join(f'"{name}"' for name in names)


def over_time(selected: str, where: str, alias: str = "$col", by: str = "") -> Query:
    """From minutes or hours, as the variable `detail` says. What is not known is a gap."""
    groups = "time($__interval)" + (f', "{by}"' if by else "")
    return Query(
        f'SELECT {selected} FROM "${{detail:raw}}" WHERE {where} AND $timeFilter '
        f"GROUP BY {groups} fill(null)",
        alias,
    )


def newest(where: str, *fields: str) -> Query:
    """Each joint's last record in the time range, with its age.

    `last()` of a field would bring back one that is now unknown, and InfluxDB 3 may keep any
    version of an hour's roll-up. Grafana filters them: a subquery would take ten times as long.
    """
    return Query(
        f'SELECT {listed(*fields, "unknown")}, {SILENCE} FROM "{MINUTES}" '
        f'WHERE {where}{" AND " * bool(where)}$timeFilter GROUP BY "robot", "joint" '
        "ORDER BY time DESC LIMIT 1"
    )


def current(where: str, *fields: str) -> Query:
    """Likewise, but nothing for a joint that has fallen silent."""
    return newest(f"{where} AND time > ${{__to}}ms - {CURRENT}h", *fields)


def open_alerts(where: str = "") -> tuple[Query, Query]:
    """Whatever the time range: an alert is no less open for being old.

    The first has each slot of the newest snapshots. The second is for twins of the release that
    sends none, whose alerts are those without `evidence`.
    """
    shared = listed("level", "joint", "kind", "acknowledged", "id", "open")
    since, own = '"raised" * 1000 AS "since"', listed("action", "due", "evidence")
    slots = 'GROUP BY "robot", "slot" ORDER BY time DESC'
    # A search of all robots' slots in every week that there has been would take seconds.
    whose = ROBOT if where else f"time > now() - {REMEMBERED}d"
    last = f'FROM "{OPEN}" WHERE {whose} AND {REACH} {slots} LIMIT 1'
    if where == JOINT:  # Within, it would find the last alert that a slot held for the joint.
        last = f'FROM (SELECT {shared}, "raised", {own} {last}) WHERE {where} {slots}'
    earlier = (
        f'SELECT {shared}, "robot", {since}, "message" AS "action", "evidence" AS "superseded" '
        f'FROM "{ALERTS}" WHERE "open" = true{f" AND {where}" * bool(where)}'
    )
    return Query(f"SELECT {shared}, {since}, {own} {last}"), Query(earlier, ref="B")
