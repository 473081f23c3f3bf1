"""One joint's condition, forecast and use."""

from typing import Any

from grafana_foundation_sdk.models.dashboard import DynamicConfigValue

from dashboards.generator import panels
from dashboards.generator.pages import page
from dashboards.generator.quantities import SYMPTOM
from dashboards.generator.queries import JOINT, LIFE, SYMPTOMS, Query, current, newest, over_time
from twin_node.outputs.influxdb.points import HOURS

_READINGS = {
    "remaining_hours_median": "Remaining useful life: the median, at the recent rate of use.",
    "phase": "Break-in, steady or accelerated wear.",
    "friction_shift": "Against baseline. `twin status` says why, if it is unknown.",
    "sensitivity": "The smallest friction shift that would be alerted.",
    "vibration_index": "1 is the level at baseline. Needs an accelerometer.",
}


def build() -> dict[str, Any]:
    now, old = current(JOINT, *_READINGS), "Unknown after an hour without data."
    shown = [
        panels.reading("silence", "At the end of the time range.", newest(JOINT)),
        *(panels.reading(name, f"{about} {old}", now) for name, about in _READINGS.items()),
        panels.alerts(JOINT).height(5),
        _friction(),
        _life(),
        panels.phases(JOINT, 4),
        _plain("sensitivity", "The smallest friction shift that would be alerted."),
        _plain("vibration_index", "1 is baseline.", "max", limits=True),
        _plain("backlash", "For a sliding joint, read mm."),
        _plain("temperature", "Measured, or else observed."),
        _plain("rms_torque", "At the joint."),
        _plain("correction", "The most it would get, applied or not."),
        _plain("operating_hours", "Since the joint was first seen, or replaced.", "last"),
        _plain("archard_exposure", "Load times sliding, summed.", "last"),
        *(_plain(name, SYMPTOM).span(8) for name in SYMPTOMS),
    ]
    return page("Joint", "One joint's condition, forecast and use.", 90, shown, JOINT)


def _friction() -> Any:
    shift, margin = 'mean("friction_shift")', '2 * mean("friction_shift_sd")'
    band = f'{shift} AS "shift", {shift} - {margin} AS "-2 sd", {shift} + {margin} AS "+2 sd"'
    limits = Query(
        'SELECT last("friction_warning") AS "warning", last("friction_end_of_life") AS '
        f'"end of life" FROM "{HOURS}" WHERE {JOINT} AND $timeFilter '
        "GROUP BY time($__interval) fill(none)",
        "$col",
    )
    about = "Against baseline, at equal speed, load and temperature, with this robot's own limits."
    panel = panels.trend("friction_shift", about, over_time(band, JOINT), limits).height(10)
    for name, color in (("warning", "orange"), ("end of life", "red")):
        look = {
            "color": {"mode": "fixed", "fixedColor": color},
            "custom.lineStyle": {"fill": "dash", "dash": [10, 10]},
            "custom.lineWidth": 1,
            "custom.showPoints": "never",
        }
        panel.override_by_name(name, [DynamicConfigValue(*each) for each in look.items()])
    return panels.banded(panel, "shift", "-2 sd", "+2 sd")


def _life() -> Any:
    names = "10%", "median", "90%"
    band = ", ".join(f'last("{field}") AS "{as_}"' for field, as_ in zip(LIFE, names, strict=True))
    about = "Remaining useful life as forecast at each time, with its 10th and 90th percentile."
    panel = panels.trend("remaining_hours_median", about, over_time(band, JOINT))
    return panels.banded(panel.min(0).height(10), "median", "10%", "90%")


def _plain(name: str, about: str, over: str = "mean", limits: bool = False) -> Any:
    return panels.by_joint(name, about, JOINT, over, limits)
