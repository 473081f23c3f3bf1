"""Which joint needs me first? Reads only the last point of each series, so that it scales."""

from typing import Any

from dashboards.generator import panels
from dashboards.generator.pages import page
from dashboards.generator.quantities import SOON
from dashboards.generator.queries import LIFE, REMEMBERED, SILENCE, Query, newest, open_alerts
from twin_node.outputs.influxdb.points import HOURS

SILENT = 2
"""Hours. InfluxDB 3 may keep the first version of an hour's roll-up, which adds one."""

_LAST_HEARD = Query(
    f'SELECT {SILENCE} FROM "{HOURS}" WHERE time > ${{__to}}ms - {REMEMBERED}d '
    "AND time > ${__to}ms - ${reach:raw} AND time <= ${__to}ms "
    'GROUP BY "robot" ORDER BY time DESC LIMIT 1'
)
_SILENT = panels.only("silence", "greater", SILENT)


def build() -> dict[str, Any]:
    silence = f"No data for over {SILENT} hours, but some in the last {REMEMBERED} days."
    shown = [
        panels.count(
            "Joints with under 30 days left",
            "By the median forecast, at the recent rate of use.",
            "red",
            [newest("", "remaining_hours_median")],
            panels.known("remaining_hours_median"),
            panels.only("remaining_hours_median", "lower", SOON),
        ),
        panels.count(
            "Joints in accelerated wear",
            "Their wear is speeding up.",
            "orange",
            [newest("", "phase")],
            panels.only("phase", "equal", "accelerated"),
        ),
        panels.count(
            "Alerts to acknowledge",
            "Open warnings and critical alerts that nobody has acknowledged.",
            "orange",
            open_alerts(),
            *panels.still_open(),
            panels.only("acknowledged", "equal", True, "exclude"),
            panels.only("level", "equal", "info", "exclude"),
        ),
        panels.count("Silent robots", silence, "orange", [_LAST_HEARD], _SILENT),
        panels.count(
            "Joints not judged",
            "A rise in their friction would go unseen. They are listed below.",
            "orange",
            [newest("", "sensitivity")],
            panels.judged(False),
        ),
        panels.count(
            "Joints judged",
            "With data of the last hour, a baseline and a passed self-test.",
            "blue",
            [newest("", "sensitivity")],
            panels.judged(True),
        ),
        _ranking(
            "Joints by remaining useful life (RUL)",
            "Every joint whose end can be foreseen, counted from its last data.",
            (LIFE[1], LIFE[0], LIFE[2], "phase"),
            "remaining_hours_median",
            "No joint has a forecast",
        ).height(11),
        panels.alerts(),
        panels.unjudged().span(16),
        panels.listing(
            "Robots gone silent",
            silence,
            [_LAST_HEARD],
            ("robot", "silence"),
            "silence",
            "None",
            _SILENT,
        ).span(8),
        _ranking(
            "Joints by friction shift",
            "As last seen, against each joint's baseline, at equal speed, load and temperature.",
            ("friction_shift", "sensitivity", "phase"),
            "-friction_shift",
            "No joint's friction is known in this time range",
        ),
    ]
    return page("Fleet", "Which joint needs attention first, and when.", 7, shown)


def _ranking(title: str, about: str, fields: tuple[str, ...], order: str, empty: str) -> Any:
    """The joints whose first field was known in their last record."""
    columns, known = ("robot", "joint", "silence", *fields), panels.known(fields[0])
    return panels.listing(title, about, [newest("", *fields)], columns, order, empty, known)
