"""One robot's joints, side by side."""

from typing import Any

from dashboards.generator import panels
from dashboards.generator.pages import page
from dashboards.generator.queries import ROBOT, Query, newest, over_time
from twin_node.outputs.influxdb.points import MAINTENANCE

_NOW = (
    "remaining_hours_median",
    "phase",
    "friction_shift",
    "vibration_index",
    "temperature",
    "operating_hours",
)


def build() -> dict[str, Any]:
    shown = [
        panels.listing(
            "Joints now",
            "Each joint's last record in the time range.",
            newest(ROBOT, "robot", *_NOW),
            ("robot", "joint", *_NOW, "as_of"),
            "-friction_shift",
            "No records in this time range",
        ),
        panels.alerts(ROBOT).height(6),
        _by_joint("friction_shift", "Against baseline, at equal speed, load and temperature."),
        _by_joint("remaining_hours_median", "The median forecast, as it was made at each time."),
        panels.phases(ROBOT, 7),
        _by_joint("vibration_index", "1 is the level at baseline.", limits=True),
        _by_joint("temperature", "Measured, or else observed from the losses."),
        _by_joint("rms_torque", "At the joint."),
        panels.trend(
            "payload_kg",
            "Beyond what was carried at baseline.",
            over_time('mean("payload_kg") AS "payload"', ROBOT),
        ),
        panels.listing(
            "Maintenance",
            "What `twin maintenance` was told, in the time range.",
            Query(
                f'SELECT "robot", "joint", "action", "note", "done" * 1000 AS "done" '
                f'FROM "{MAINTENANCE}" WHERE {ROBOT} AND $timeFilter'
            ),
            ("done", "robot", "joint", "action", "note"),
            "-done",
            "None in this time range",
        ).height(6),
    ]
    return page("Robot", "One robot's joints, side by side.", 30, shown, ROBOT)


def _by_joint(name: str, about: str, limits: bool = False) -> Any:
    query = over_time(f'mean("{name}") AS "{name}"', ROBOT, "$tag_joint", by="joint")
    return panels.trend(name, about, query, limits=limits)
