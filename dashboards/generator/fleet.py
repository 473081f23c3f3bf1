"""Which joint needs me first? Reads roll-ups and alerts only, so that it scales."""

from typing import Any

from dashboards.generator import panels
from dashboards.generator.pages import page
from dashboards.generator.quantities import SOON
from dashboards.generator.queries import LIFE, Query, known, last_hours, listed
from twin_node.fleet.points import ALERTS, HOURS

REMEMBERED = 90
"""Days for which a silent robot is listed, whatever the time range. After that it is retired."""

_HEARD = (
    f'(SELECT last("sampled") AS "sampled" FROM "{HOURS}" '
    f'WHERE time > ${{__to}}ms - {REMEMBERED}d AND time <= ${{__to}}ms GROUP BY "robot")'
)
_SILENT = f'{_HEARD} WHERE "sampled" * 1000 < ${{__to}} - 3600000'


def build() -> dict[str, Any]:
    silence = f"No data for over an hour, but some in the last {REMEMBERED} days."
    shown = [
        panels.count(
            "Joints with under 30 days left",
            "By the median forecast, at the recent rate of use.",
            f'SELECT count("sampled") FROM {last_hours("remaining_hours_median", "unknown")} '
            f'WHERE {known("remaining_hours_median")} AND "remaining_hours_median" < {SOON}',
            "red",
        ),
        panels.count(
            "Joints in accelerated wear",
            "Their wear is speeding up.",
            f'SELECT count("sampled") FROM {last_hours("phase")} WHERE "phase" = \'accelerated\'',
            "orange",
        ),
        panels.count(
            "Alerts to acknowledge",
            "Open warnings and critical alerts that nobody has acknowledged.",
            f'SELECT count("id") FROM "{ALERTS}" '
            'WHERE "open" = true AND "acknowledged" = false AND "level" != \'info\'',
            "orange",
        ),
        panels.count("Silent robots", silence, f'SELECT count("sampled") FROM {_SILENT}', "orange"),
        _ranking(
            "Joints by remaining life",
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
            Query(f'SELECT "sampled" * 1000 AS "as_of" FROM {_SILENT} GROUP BY "robot"'),
            ("robot", "as_of"),
            "-as_of",
            "None",
        ).span(8),
    ]
    return page("Fleet", "Which joint needs attention first, and when.", 7, shown)


def _ranking(title: str, about: str, fields: tuple[str, ...], order: str, empty: str) -> Any:
    """The joints whose first field is known now."""
    query = Query(
        f'SELECT {listed(*fields)}, "sampled" * 1000 AS "as_of" '
        f"FROM {last_hours(*fields, 'unknown')} "
        f'WHERE {known(fields[0])} GROUP BY "robot", "joint"'
    )
    return panels.listing(title, about, query, ("robot", "joint", *fields, "as_of"), order, empty)
