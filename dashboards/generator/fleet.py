"""Which joint needs me first? Reads roll-ups and alerts only, so that it scales."""

from typing import Any

from dashboards.generator import panels
from dashboards.generator.pages import page
from dashboards.generator.quantities import SOON
from dashboards.generator.queries import LIFE, Query, last_hours
from twin_node.outputs.influxdb.points import ALERTS, HOURS

REMEMBERED = 90
"""Days for which a silent robot is listed, whatever the time range. After that it is retired."""

_SILENCE = Query(
    f'SELECT (${{__to}} - "sampled" * 1000) / 3600000 AS "silence" FROM "{HOURS}" '
    f"WHERE time > ${{__to}}ms - {REMEMBERED}d AND time <= ${{__to}}ms "
    'GROUP BY "robot" ORDER BY time DESC LIMIT 1'
)
_SILENT = panels.only("silence", "greater", 1)


def build() -> dict[str, Any]:
    silence = f"No data for over an hour, but some in the last {REMEMBERED} days."
    shown = [
        panels.count(
            "Joints with under 30 days left",
            "By the median forecast, at the recent rate of use.",
            "red",
            last_hours("remaining_hours_median"),
            panels.known("remaining_hours_median"),
            panels.only("remaining_hours_median", "lower", SOON),
        ),
        panels.count(
            "Joints in accelerated wear",
            "Their wear is speeding up.",
            "orange",
            last_hours("phase"),
            panels.only("phase", "equal", "accelerated"),
        ),
        panels.count(
            "Alerts to acknowledge",
            "Open warnings and critical alerts that nobody has acknowledged.",
            "orange",
            Query(
                f'SELECT "robot", "level" FROM "{ALERTS}" '
                'WHERE "open" = true AND "acknowledged" = false'
            ),
            panels.only("level", "equal", "info", "exclude"),
        ),
        panels.count("Silent robots", silence, "orange", _SILENCE, _SILENT),
        _ranking(
            "Joints by remaining useful life (RUL)",
            "Every joint whose end can be foreseen, counted from its last data.",
            (LIFE[1], LIFE[0], LIFE[2], "phase"),
            "remaining_hours_median",
            "No end is in sight for any joint",
        ).height(11),
        panels.alerts(),
        _ranking(
            "Joints by friction shift",
            "Against each joint's baseline, at equal speed, load and temperature.",
            ("friction_shift", "phase"),
            "-friction_shift",
            "No joint has a baseline yet",
        ).span(16),
        panels.listing(
            "Robots gone silent",
            silence,
            _SILENCE,
            ("robot", "silence"),
            "silence",
            "None",
            _SILENT,
        ).span(8),
    ]
    return page("Fleet", "Which joint needs attention first, and when.", 7, shown)


def _ranking(title: str, about: str, fields: tuple[str, ...], order: str, empty: str) -> Any:
    """The joints whose first field is known now."""
    columns, known = ("robot", "joint", *fields, "as_of"), panels.known(fields[0])
    return panels.listing(title, about, last_hours(*fields), columns, order, empty, known)
