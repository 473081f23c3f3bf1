"""Grafana's alert rules. They pass on what the twins have judged, and notice a twin's absence."""

from typing import Any

from dashboards.generator.queries import Query
from twin_node.outputs.influxdb.grafana import DATA_SOURCE, FOLDER
from twin_node.outputs.influxdb.points import ALERTS, HOURS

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
    rules = [_passed_on("critical"), _passed_on("warning"), silent]
    group = {"orgId": 1, "name": "twin_node", "folder": FOLDER, "interval": "1m", "rules": rules}
    return {"apiVersion": 1, "groups": [group]}


def _passed_on(level: str) -> dict[str, Any]:
    return _rule(
        level,
        f"Twin alert: {level}",
        level,
        "{{ $labels.robot }} has an open alert. Its Robot dashboard says what to do.",
        f'SELECT count("id") FROM "{ALERTS}" WHERE "open" = true AND "acknowledged" = false '
        f'AND "level" = \'{level}\' GROUP BY "robot"',
        {"type": "gt", "params": [0]},
    )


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
