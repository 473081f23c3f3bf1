"""The status as Prometheus metrics. docs/dashboards.md lists them.

Names end in their base unit. What is unknown has no sample: a zero would read as good news.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import get_args

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.registry import Collector

from twin_node.outputs import freshness
from twin_node.outputs.verdict import LEVELS, Document, JointVerdict, State, Verdict, judge

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
"""The format that every Prometheus reads."""

_HOUR = 3600.0
_PHASES = ("break_in", "steady", "accelerated", "unknown")
_PERCENTILES = {"low": "10", "median": "50", "high": "90"}

_HELP = {
    "info": "The robot's model, and whether it is simulated.",
    "verdict": "1 at the level of the verdict on the robot.",
    "data_state": "1 at the state of the robot's data.",
    "data_current": "Whether the data speaks for the robot now.",
    "data_age_seconds": "Time since the last data.",
    "open_alerts": "Open alerts of each level.",
    "alert_open": "Open alerts of one kind, on one joint or sensor.",
    "friction_warning_shift": "The friction shift from which a warning is raised.",
    "friction_end_of_life_shift": "The friction shift at which a joint's life ends.",
    "payload_grams": "Mass carried beyond the baseline's.",
    "joint_verdict": "1 at the level of the verdict on the joint.",
    "joint_state": "1 at the reason for the verdict on the joint.",
    "joint_judged": "Whether a rise in the joint's friction would be alerted now.",
    "work_due_timestamp_seconds": "The start, in UTC, of the day by which work is due.",
    "wear_phase": "1 at the joint's wear phase.",
    "baseline_progress_ratio": "The share of its baseline's motion that the joint has made.",
    "friction_shift": "Friction over that at baseline, minus 1.",
    "friction_shift_sd": "The standard deviation of the friction shift.",
    "friction_sensitivity": "The smallest friction shift that would be alerted.",
    "remaining_useful_life_seconds": "RUL in clock time, counted from the last data.",
    "backlash_radians": "Backlash of a rotary joint.",
    "backlash_meters": "Backlash of a prismatic joint.",
    "temperature_celsius": "The joint's temperature, measured or modelled.",
    "vibration_index": "Vibration over that at baseline.",
    "vibration_clock_offset_seconds": "Time by which a sensor's stamps trail its joint's.",
    "symptom_ratio": "A symptom over its limit: 1 is at the limit.",
    "symptom_sd_ratio": "A symptom's standard deviation over its limit.",
    "catalogue_life_used_ratio": "The share of the gear's rated life that is used.",
    "operating_seconds_total": "Time in motion.",
    "near_peak_seconds_total": "Time at over 80% of the peak torque.",
    "travel_radians_total": "Travel of a rotary joint.",
    "travel_meters_total": "Travel of a prismatic joint.",
    "reversals_total": "Reversals of direction.",
    "archard_exposure_joules_total": "Load times sliding distance, summed.",
}


def exposition(status: Document, now: float) -> tuple[bytes, str]:
    """The body of `/metrics`, and its content type. `now` is on the wall clock."""
    verdict, samples = judge(status, now), _Samples({}, {"robot": status["robot"]})
    _robot(samples, status, verdict)
    for joint in verdict.joints:
        own, current = status["joints"][joint.name], verdict.freshness.current
        troubled = any(a["category"] == "data" and a["level"] != "info" for a in joint.alerts)
        of_joint = samples.of(joint=joint.name)
        _verdict(of_joint, own, joint, current and not troubled)
        _condition(of_joint, own, current and not troubled)
        _usage(of_joint, own)
    failing = {name for joint in verdict.joints for name in joint.failing}
    for name, sensor in status["sensors"].items():
        if name not in failing:
            index = sensor["health_index"]["value"]
            samples.add("vibration_index", index, joint=sensor["joint"], sensor=name)
        if clock := sensor.get("clock"):  # An earlier release stored none.
            offset, joint_name = clock["offset"]["value"], sensor["joint"]
            samples.add("vibration_clock_offset_seconds", offset, joint=joint_name, sensor=name)
    registry = CollectorRegistry()
    registry.register(samples)
    return generate_latest(registry), CONTENT_TYPE


class _Samples(Collector):
    """Gathers samples into their families, with some labels that all of them get."""

    def __init__(self, families: dict[str, Metric], labels: Mapping[str, str]) -> None:
        self._families, self._labels = families, labels

    def of(self, **labels: str) -> "_Samples":
        return _Samples(self._families, {**self._labels, **labels})

    def add(self, name: str, value: float | None, times: float = 1.0, **labels: str | None) -> None:
        if value is None or not math.isfinite(value):
            return
        if name not in self._families:
            family = name.removesuffix("_total")
            kind = "gauge" if family == name else "counter"
            self._families[name] = Metric(f"twin_{family}", _HELP[name], kind)
        # To Prometheus an empty label is none, and one that is not UTF-8 spoils the whole scrape.
        given = {**self._labels, **labels}.items()
        texts = {
            key: each.encode(errors="backslashreplace").decode() for key, each in given if each
        }
        self._families[name].add_sample(f"twin_{name}", texts, value * times)

    def one_of(self, name: str, label: str, states: Iterable[str], actual: str) -> None:
        for state in states:
            self.of(**{label: state}).add(name, state == actual)

    def collect(self) -> Iterable[Metric]:
        return self._families.values()


def _robot(samples: _Samples, status: Document, verdict: Verdict) -> None:
    fresh = verdict.freshness
    samples.add("info", 1, model=status.get("model"), simulated=_flag(status.get("simulated")))
    samples.one_of("verdict", "level", LEVELS, verdict.level)
    samples.one_of("data_state", "state", get_args(freshness.State), fresh.state)
    samples.add("data_current", fresh.current)
    samples.add("data_age_seconds", fresh.age)
    samples.add("payload_grams", status["payload_kg"]["value"], 1000)
    for limit in ("friction_warning", "friction_end_of_life"):
        samples.add(f"{limit}_shift", status["limits"][limit])
    for level in ("critical", "warning", "info"):
        samples.add("open_alerts", sum(a["level"] == level for a in verdict.alerts), level=level)
    keys = "level", "category", "kind", "joint", "sensor"
    alike = Counter(
        (*(alert[key] or "" for key in keys), _flag(alert["acknowledged"] is not None))
        for alert in verdict.alerts
    )
    for values, count in alike.items():
        labels = dict(zip((*keys, "acknowledged"), values, strict=True))
        samples.of(**labels).add("alert_open", count)


def _verdict(samples: _Samples, own: Document, verdict: JointVerdict, current: bool) -> None:
    samples.one_of("joint_verdict", "level", LEVELS, verdict.level)
    samples.one_of("joint_state", "state", get_args(State), verdict.state)
    # Open work sets the level however little the twin can see, so the level alone does not say.
    sighted = None not in (own["friction_shift"]["value"], _sensitivity(own))
    trusted = verdict.level != "unknown" or verdict.state == "partial"
    samples.add("joint_judged", current and sighted and trusted)
    if verdict.due:
        midnight = datetime.fromisoformat(f"{verdict.due}T00:00+00:00")
        samples.add("work_due_timestamp_seconds", midnight.timestamp())


def _condition(samples: _Samples, own: Document, current: bool) -> None:
    """Wear stays as it was last seen when the data stops. Heat does not."""
    samples.one_of("wear_phase", "phase", _PHASES, own["phase"])
    samples.add("baseline_progress_ratio", own.get("baseline_progress"))
    samples.add("friction_shift", own["friction_shift"]["value"])
    samples.add("friction_shift_sd", own["friction_shift"].get("sd"))
    samples.add("friction_sensitivity", _sensitivity(own))
    for key, hours in (own["remaining_hours"] or {}).items():
        samples.add("remaining_useful_life_seconds", hours, _HOUR, percentile=_PERCENTILES[key])
    samples.add(f"backlash_{_length(own)}", own["backlash"]["value"])
    if current:
        heat = own["temperature"]
        samples.add("temperature_celsius", heat["celsius"], measured=_flag(heat["measured"]))
    for kind, symptom in own.get("symptoms", {}).items():
        if limit := symptom.get("limit"):
            samples.add("symptom_ratio", symptom["value"], 1 / limit, symptom=kind)
            samples.add("symptom_sd_ratio", symptom["sd"], 1 / limit, symptom=kind)


def _usage(samples: _Samples, own: Document) -> None:
    usage = own["usage"]
    samples.add("operating_seconds_total", own["operating_hours"], _HOUR)
    samples.add("archard_exposure_joules_total", own["archard_exposure"])
    samples.add(f"travel_{_length(own)}_total", usage["travel"])
    samples.add("reversals_total", usage["reversals"])
    samples.add("near_peak_seconds_total", usage["near_peak_seconds"])
    samples.add("catalogue_life_used_ratio", usage["catalogue_life_used"])


def _sensitivity(own: Document) -> float | None:
    value: float | None = own.get("sensitivity", {}).get("value")
    return value


def _length(own: Document) -> str:
    return "radians" if own["rotary"] else "meters"


def _flag(value: object) -> str:
    return "true" if value else "false"
