"""How each column is shown: its title, unit, colours and link, the same on every dashboard.

Nothing is green. A reading under its limit may be old, or of a joint that could not show wear.
"""

from typing import Any, NamedTuple

from grafana_foundation_sdk.models.dashboard import DynamicConfigValue

from dashboards.generator.queries import CURRENT
from twin_node.core.vibration import warning
from twin_node.model.config.robot import Limits

URGENT, SOON = 7 * 24, 30 * 24
"""Hours of RUL: a week to get a spare, and a month to plan a stop."""

SYMPTOM = "A symptom, against baseline. Over its limit it raises an alert. A gap is unknown."

PLAIN = "text"
_ROBOT = "${__url_time_range}&var-robot=${__data.fields.robot:percentencode}"
_JOINT = "var-joint=${__data.fields.joint:percentencode}"


class Quantity(NamedTuple):
    title: str
    settings: dict[str, Any]  # Grafana's standard field options, by their id.

    def properties(self, *without: str) -> list[DynamicConfigValue]:
        given = {"displayName": self.title, **self.settings}
        return [
            DynamicConfigValue(key, value) for key, value in given.items() if key not in without
        ]


def steps(base: str, *above: tuple[float, str]) -> dict[str, Any]:
    rungs = [{"value": value, "color": color} for value, color in ((None, base), *above)]
    return {"mode": "absolute", "steps": rungs}


def _number(title: str, unit: str, decimals: int, **more: Any) -> Quantity:
    return Quantity(title, {"unit": unit, "decimals": decimals, "noValue": "unknown", **more})


def _life(title: str, **more: Any) -> Quantity:
    return _number(title, "h", 0, noValue="no forecast", **more)


def _words(title: str, **words: tuple[str, str]) -> Quantity:
    options = {key: {"text": text, "color": color} for key, (text, color) in words.items()}
    return Quantity(title, {"mappings": [{"type": "value", "options": options}]})


def _name(title: str, url: str) -> Quantity:
    return Quantity(title, {"unit": "string", "links": [{"title": f"{title} page", "url": url}]})


_FRICTION = steps(
    PLAIN, (Limits().friction_warning, "orange"), (Limits().friction_end_of_life, "red")
)
_VIBRATION = steps(PLAIN, (warning.WARNING, "orange"), (warning.CRITICAL, "red"))
_LIFE = steps(PLAIN, (0, "red"), (URGENT, "orange"), (SOON, PLAIN))

QUANTITIES = {
    "robot": _name("Robot", f"/d/twin-robot?{_ROBOT}"),
    "joint": _name("Joint", f"/d/twin-joint?{_ROBOT}&{_JOINT}"),
    "remaining_hours_median": _life("RUL", thresholds=_LIFE),
    "remaining_hours_low": _life("Early end (10%)"),
    "remaining_hours_high": _life("Late end (90%)"),
    "phase": _words(
        "Phase",
        break_in=("break-in", "purple"),
        steady=("steady", "blue"),
        accelerated=("accelerated", "red"),
        unknown=("unknown", "gray"),
    ),
    "friction_shift": _number("Friction shift", "percentunit", 1, thresholds=_FRICTION),
    "sensitivity": _number("Sensitivity", "percentunit", 0),
    "tight_spot": _number("Tight spot", "forceNm", 2),
    "joint_ripple": _number("Joint ripple", "forceNm", 2),
    "motor_ripple": _number("Motor ripple", "forceNm", 2),
    "binding": _number("Binding", "suffix: a minute", 1),
    "drag": _number("Drag", "forceNm", 2),
    "effort_rise": _number("Effort rise", "percentunit", 1),
    "following_error": _number("Following error", "percentunit", 1),
    "effort_drop": _number("Effort drop", "percentunit", 1),
    "outside_force": _number("Outside force", "forceNm", 2),
    "vibration_index": _number("Vibration index", "suffix:×", 1, thresholds=_VIBRATION),
    "backlash": _number("Backlash", "suffix: mrad", 2),
    "temperature": _number("Temperature", "celsius", 0),
    "rms_torque": _number("RMS torque", "forceNm", 1),
    "correction": _number("Correction", "forceNm", 2),
    "payload_kg": _number("Payload", "masskg", 1),
    "operating_hours": _number("In motion", "suffix: h", 1),
    "archard_exposure": _number("Archard exposure", "sci", 2),
    "silence": _number(
        "Age of data", "h", 0, noValue="no data", thresholds=steps(PLAIN, (CURRENT, "orange"))
    ),
    "since": Quantity("Since", {"unit": "dateTimeAsIso"}),
    "level": _words(
        "Level", critical=("critical", "red"), warning=("warning", "orange"), info=("info", "blue")
    ),
    "kind": Quantity("Kind", {}),
    "due": Quantity("Due", {"unit": "string"}),
    "evidence": Quantity("Evidence", {"custom.minWidth": 400, "custom.wrapText": True}),
    "acknowledged": _words("Acknowledged", true=("yes", PLAIN), false=("no", PLAIN)),
    "id": Quantity("Number", {"unit": "none", "decimals": 0}),
    "done": Quantity("When", {"unit": "dateTimeAsIso"}),
    "action": Quantity("Action", {"custom.minWidth": 300, "custom.wrapText": True}),
    "note": Quantity("Note", {"unit": "string", "custom.wrapText": True}),
}
