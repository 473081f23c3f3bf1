"""InfluxQL that several panels share. A user's name enters a query only as an escaped regex."""

from dataclasses import dataclass
from typing import Any

from grafana_foundation_sdk.cog.variants import Dataquery

from twin_node.outputs.influxdb.points import ALERTS, HOURS, MINUTES

ROBOT = '"robot" =~ /^${robot:regex}$/'
JOINT = ROBOT + ' AND "joint" =~ /^${joint:regex}$/'
LIFE = ("remaining_hours_low", "remaining_hours_median", "remaining_hours_high")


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
    """From minutes or hours, as the variable `detail` says."""
    groups = "time($__interval)" + (f', "{by}"' if by else "")
    return Query(
        f'SELECT {selected} FROM "${{detail:raw}}" WHERE {where} AND $timeFilter '
        f"GROUP BY {groups} fill(none)",
        alias,
    )


def newest(where: str, *fields: str) -> Query:
    """Each joint's last record. `last()` of a field would bring back one that is now unknown."""
    return Query(
        f'SELECT {listed(*fields)}, "sampled" * 1000 AS "as_of" FROM "{MINUTES}" '
        f'WHERE {where} AND $timeFilter GROUP BY "joint" ORDER BY time DESC LIMIT 1'
    )


def last_hours(*fields: str) -> Query:
    """The last roll-up of every joint in the fleet. Grafana filters them: a subquery that did
    would take InfluxDB ten times as long.
    """
    return Query(
        f'SELECT {listed(*fields, "unknown")}, "sampled" * 1000 AS "as_of" FROM "{HOURS}" '
        'WHERE $timeFilter GROUP BY "robot", "joint" ORDER BY time DESC LIMIT 1'
    )


def open_alerts(where: str = "") -> Query:
    """Whatever the time range: an alert is no less open for being old."""
    return Query(
        f"SELECT {listed('level', 'robot', 'joint', 'kind', 'message', 'acknowledged', 'id')}, "
        f'"raised" * 1000 AS "since" FROM "{ALERTS}" WHERE "open" = true'
        + (f" AND {where}" if where else "")
    )
