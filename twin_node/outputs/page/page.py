"""Gathers what the page shows, most urgent first, and fills in page.html.j2."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twin_node.common.files import written
from twin_node.common.records import Maintenance
from twin_node.model.config import Config
from twin_node.outputs.page import plots
from twin_node.outputs.page.chart import Chart
from twin_node.outputs.page.series import sampled
from twin_node.outputs.page.templates import rendered
from twin_node.state.reader import Reader

_URGENCY = {"critical": 0, "warning": 1, "info": 2, "sound": 2, "unknown": 3}


@dataclass(frozen=True)
class _JointView:
    name: str
    anchor: str
    status: dict[str, Any]
    alerts: list[dict[str, Any]]  # The open ones, most urgent first.
    sensors: dict[str, dict[str, Any]]
    events: list[Maintenance]
    condition: Chart | None
    charts: list[Chart]

    @property
    def watched(self) -> list[str]:
        return [kind for kind, symptom in self.status["symptoms"].items() if "sd" in symptom]

    @property
    def level(self) -> str:
        if self.alerts and self.alerts[0]["level"] != "info":
            return str(self.alerts[0]["level"])
        indices = (sensor["health_index"] for sensor in self.sensors.values())
        evidence = self.status["friction_shift"], self.status["backlash"], *indices
        evidence += tuple(self.status["symptoms"].values())
        # A reading by hand can condemn a joint, but says too little to acquit it.
        sensed = any("sd" in each and "by_hand" not in each for each in evidence)
        return "sound" if sensed else "unknown"

    @property
    def rank(self) -> tuple[int, float]:
        left = self.status["remaining_hours"]
        return _URGENCY[self.level], left["low"] if left else math.inf


def write_report(config: Config, folder: Path, out: Path) -> None:
    """Raises `TwinError`."""
    page = render(config, folder)
    with written(out) as file:
        file.write(page)


def render(config: Config, folder: Path, refresh: int | None = None) -> str:
    """The page, which reloads itself every `refresh` seconds if given. Raises `StateError`."""
    with Reader(folder, config.robot) as reader:
        status, details, events = reader.status(), reader.details(), reader.maintenance()
        alerts = [alert for alert in status["alerts"] if alert["cleared"] is None]
        alerts.sort(key=lambda alert: (_URGENCY[alert["level"]], alert["category"] != "wear"))
        joints = [
            _joint(reader, name, f"joint-{number}", status, details, alerts, events)
            for number, name in enumerate(status["joints"], 1)
        ]
        return rendered(
            "page.html.j2",
            status=status,
            alerts=alerts,
            joints=sorted(joints, key=lambda joint: joint.rank),
            simulated=reader.simulated,
        )


def _joint(
    reader: Reader,
    name: str,
    anchor: str,
    status: dict[str, Any],
    details: dict[str, Any],
    alerts: list[dict[str, Any]],
    events: list[Maintenance],
) -> _JointView:
    own, more, history = status["joints"][name], details["joints"][name], sampled(reader, name)
    sensors = {key: each for key, each in status["sensors"].items() if each["joint"] == name}
    events = [event for event in events if event.joint == name]
    torque, angle = ("Nm", "mrad") if own["rotary"] else ("N", "mm")
    source = "measured" if own["temperature"]["measured"] else "estimated"
    by_hand = more.get("by_hand", {})
    charts = [
        plots.friction_curve(more["friction_curve"], own["rotary"]),
        *(
            plots.trend(history, kind, _symptom_title(kind, torque), symptom["limit"])
            for kind, symptom in own["symptoms"].items()
            if "sd" in symptom and symptom["value"] > max(symptom["limit"] / 2, 2 * symptom["sd"])
        ),
        plots.trend(history, "vibration_index", "Vibration, × baseline", 1),
        *(
            plots.spectrum(details["spectra"][key], f"Impacts per motor turn at {key}")
            for key in sensors
        ),
        plots.inspected(history, by_hand.get("backlash", ()), f"Backlash, {angle}", 0.5, 1e3),
        plots.inspected((), by_hand.get("stiffness", ()), f"Stiffness, {torque}/{angle}", 1, 1e-3),
        plots.trend(history, "temperature", f"Temperature, °C, {source}", 10),
        plots.trend(history, "correction", f"Correction at working speed, {torque}", 1),
        plots.trend(history, "rms_torque", f"Load, {torque} RMS", 1),
    ]
    return _JointView(
        name,
        anchor,
        own,
        [alert for alert in alerts if alert["joint"] == name],
        sensors,
        events,
        plots.condition(history, more["fan"], events, status["limits"]),
        [chart for chart in charts if chart],
    )


def _symptom_title(kind: str, torque: str) -> str:
    unit = "× baseline" if kind.startswith(("effort", "following")) else torque
    return f"{kind.replace('_', ' ').capitalize()}, {'a minute' if kind == 'binding' else unit}"
