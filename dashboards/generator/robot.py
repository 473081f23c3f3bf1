"""One robot's joints, side by side."""

from typing import Any

from dashboards.generator import panels
from dashboards.generator.pages import page
from dashboards.generator.quantities import SYMPTOM
from dashboards.generator.queries import ROBOT, SYMPTOMS, Query, newest, over_time
from twin_node.outputs.influxdb.points import MAINTENANCE

_LAST = (
    "remaining_hours_median",
    "phase",
    "friction_shift",
    "sensitivity",
    "vibration_index",
    "temperature",
    "operating_hours",
)


def build() -> dict[str, Any]:
    shown = [
        panels.listing(
            "Joints as last seen",
            "Each joint's last record in the time range, and how old it is.",
            [newest(ROBOT, *_LAST)],
            ("robot", "joint", "silence", *_LAST),
            "-friction_shift",
            "No records in this time range",
        ),
        panels.alerts(ROBOT).height(6),
        panels.unjudged(ROBOT).height(5),
        _by_joint("friction_shift", "Against baseline, at equal speed, load and temperature."),
        _by_joint("remaining_hours_median", "The median forecast, as it was made at each time."),
        panels.phases(ROBOT, 7),
        _by_joint("sensitivity", "The smallest friction shift that would be alerted."),
        _by_joint("backlash", "For a sliding joint, read mm."),
        _by_joint("vibration_index", "1 is the level at baseline.", limits=True),
        _by_joint("temperature", "Measured, or else observed from the losses."),
        _by_joint("rms_torque", "At the joint."),
        panels.trend(
            "payload_kg",
            "Beyond what was carried at baseline.",
            over_time('mean("payload_kg") AS "payload"', ROBOT),
        ),
        *(_by_joint(name, SYMPTOM).span(8) for name in SYMPTOMS),
        panels.listing(
            "Maintenance",
            "What `twin maintenance` was told, in the time range.",
            [
                Query(
                    f'SELECT "robot", "joint", "action", "note", "done" * 1000 AS "done" '
                    f'FROM "{MAINTENANCE}" WHERE {ROBOT} AND $timeFilter'
                )
            ],
            ("done", "robot", "joint", "action", "note"),
            "-done",
            "None in this time range",
        ).height(6),
    ]
    return page("Robot", "One robot's joints, side by side.", 30, shown, ROBOT)


def _by_joint(name: str, about: str, limits: bool = False) -> Any:
    return panels.by_joint(name, about, ROBOT, limits=limits)
