"""Grafana's alert rules. They pass on what the twins have judged, and notice a twin's absence."""

from typing import Any

from dashboards.generator.queries import Query
from twin_node.outputs.influxdb.grafana import DATA_SOURCE, FOLDER
from twin_node.outputs.influxdb.points import ALERTS, HOURS, OPEN

SILENCE = 24
"""Hours without data before a robot is reported. Many are switched off for the night."""

LOOK_BACK = 7 * 86_400
"""Seconds within which a robot must have sent data, to be missed."""


def build() -> dict[str, Any]:
    silent = _rule(
        "silent",
        "Robot gone silent",
        "warning",
        f"{{{{ $labels.robot }}}} has sent no data for {SILENCE} hours. Check that `twin run` is "
        "running and can reach InfluxDB.",
        f'SELECT moving_average(count("sampled"), {SILENCE + 1}) FROM "{HOURS}" '
        'WHERE $timeFilter GROUP BY time(1h), "robot" fill(0)',
        # Not zero, which a running sum can miss by rounding. One record makes it 1/25.
        {"type": "lt", "params": [0.01]},
    )
    rules = [*_passed_on("critical"), *_passed_on("warning"), silent]
    group = {"orgId": 1, "name": "twin_node", "folder": FOLDER, "interval": "1m", "rules": rules}
    return {"apiVersion": 1, "groups": [group]}


def _passed_on(level: str) -> list[dict[str, Any]]:
    """From the newest snapshot; and for twins that send none, from alerts without `evidence`."""
    summary = "{{ $labels.robot }} has an open alert. Its Robot dashboard says what to do."
    snapshot = (
        f'SELECT last("unacknowledged_{level}") FROM "{OPEN}" WHERE "slot" = \'0\' GROUP BY "robot"'
    )
    earlier = (
        f'SELECT count("id") - count("evidence") FROM "{ALERTS}" WHERE "open" = true '
        f'AND "acknowledged" = false AND "level" = \'{level}\' GROUP BY "robot" fill(0)'
    )
    title, fires = f"Twin alert: {level}", {"type": "gt", "params": [0]}
    return [
        _rule(level, title, level, summary, snapshot, fires),
        _rule(f"{level}-earlier", f"{title} (earlier release)", level, summary, earlier, fires),
    ]


def _rule(
    name: str, title: str, severity: str, summary: str, query: str, fires: dict[str, Any]
) -> dict[str, Any]:
    expressions = {
        "B": {"type": "reduce", "expression": "A", "reducer": "last"},
        "C": {"type": "threshold", "expression": "B", "conditions": [{"evaluator": fires}]},
    }
    asked = {
        "refId": "A",
        "datasourceUid": DATA_SOURCE,
        "relativeTimeRange": {"from": LOOK_BACK, "to": 0},
        "model": Query(query, "$col").to_json(),
    }
    worked_out = [
        {"refId": ref, "datasourceUid": "__expr__", "model": {"refId": ref, **model}}
        for ref, model in expressions.items()
    ]
    return {
        "uid": f"twin-{name}",
        "title": title,
        "condition": "C",
        "data": [asked, *worked_out],
        "for": "0s",
        "noDataState": "OK",
        "execErrState": "Error",
        "labels": {"severity": severity},
        "annotations": {"summary": summary},
    }
