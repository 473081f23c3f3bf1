"""The status document, and the details that only the page shows. See docs/status.md."""

import math
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from twin_node.common.signals import Estimate, Unknown
from twin_node.common.words import date
from twin_node.core import assessment
from twin_node.core.assessment import known, payload
from twin_node.core.dynamics.chain import USES
from twin_node.core.dynamics.joint_model import friction_law
from twin_node.core.health.alerts import Alert
from twin_node.core.twin import Twin
from twin_node.core.vibration import SensorMonitor

Document: TypeAlias = dict[str, Any]


def status(twin: Twin) -> Document:
    situation = twin.situation()
    sizes, advice = twin.planner.preview(situation), twin.planner.advice(situation)
    joints = {}
    for j, (name, own) in enumerate(twin.config.joints.items()):
        correction = {"preview": known(sizes[j]), "limit": own.max_correction}
        given = advice[j]
        sparing = asdict(given) | {"life_gain": known(given.life_gain)} if given else None
        joints[name] = _joint(twin, j) | {"correction": correction, "sparing": sparing}
    return {
        "robot": twin.config.robot,
        "time": known(twin.now),
        "encoder": twin.residual.name(twin.encoder.name),
        "payload_kg": _estimate(payload(twin.estimator)),
        "tools": {tool: _estimate(mass) for tool, mass in twin.estimator.payloads().items()},
        "limits": twin.config.limits.model_dump(),
        "joints": joints,
        "sensors": {
            name: {"joint": twin.config.vibration[name].joint, **_sensor(monitor)}
            for name, monitor in twin.sensors.monitors.items()
        },
        "alerts": [alert_document(alert) for alert in twin.alerts.alerts],
    }


def details(twin: Twin) -> Document:
    """Friction curves, forecast fans and order spectra."""
    fit, load = twin.estimator.fit, twin.estimator.typical_load
    speeds = 3 * fit.speed * np.linspace(0, 1, 25)[:, None] ** 2
    same_temperature = np.zeros(len(load)), np.zeros(len(load), bool)
    now, then = (
        friction_law(each, *same_temperature).torque(speeds, load, 1.0)
        for each in (fit.now, fit.then)
    )
    joints = {}
    for j, name in enumerate(twin.config.joints):
        curve = {"speed": speeds[:, j], "now": now[:, j], "baseline": then[:, j]}
        tracked = isinstance(twin.conditions[j].friction, Estimate)
        fan = twin.health.prognoses[j].outlook.fan
        joints[name] = {
            "friction_curve": {key: _short(part) for key, part in curve.items()}
            if tracked
            else None,
            "fan": [[t - twin.health.clock_offset, *shifts] for t, *shifts in fan],
        }
    spectra = {name: _spectrum(monitor) for name, monitor in twin.sensors.monitors.items()}
    return {"joints": joints, "spectra": spectra}


def alert_document(alert: Alert) -> Document:
    return {key: value for key, value in vars(alert).items() if key != "serviced"}


def _joint(twin: Twin, j: int) -> Document:
    estimator, joint = twin.estimator, twin.estimator.joints[j]
    condition, usage = twin.conditions[j], twin.health.usage.totals(j)
    outlook = assessment.outlook(j, twin.conditions, twin.health)
    left, sensed = outlook.remaining, usage.sensed_seconds
    hours = {"low": left.low, "median": left.median, "high": left.high} if left else None
    rated = joint.config.ratings.rated_life_hours
    return {
        "rotary": joint.rotary,
        "operating_hours": usage.seconds / 3600,
        "archard_exposure": usage.exposure,
        "friction_shift": _estimate(condition.friction),
        "impedance_shift": {
            "latent": twin.encoder.latent[j].tolist(),
            "damping": _estimate(condition.damping),
            "breakaway": _estimate(condition.breakaway),
            "stiffness": _estimate(condition.stiffness),
        },
        "encoder": {
            "weight": float(twin.encoder.reading.weight[j]),
            "reason": twin.encoder.reason(j),
            "wear_odds": condition.wear_odds,
            "adapted": twin.residual.own[j] is not None,
        },
        "backlash": _estimate(condition.backlash),
        "stiffness": _estimate(twin.gear.stiffness(j)),
        "phase": outlook.phase,
        "phase_probabilities": outlook.probabilities,
        "wear_rate": _estimate(outlook.wear_rate or Unknown("no steady phase seen yet")),
        "remaining_hours": hours,
        "end_of_life": left
        and hours
        and {"cause": left.cause, **{k: date(twin.now + 3600 * h) for k, h in hours.items()}},
        "temperature": {
            "celsius": known(estimator.temperature[j]),
            "measured": math.isfinite(estimator.measured[j]),
        },
        "usage": {
            "travel": usage.travel,
            "motor_turns": usage.travel * joint.config.gear_ratio / math.tau
            if joint.rotary
            else None,
            "reversals": int(usage.reversals),
            "rms_torque": math.sqrt(usage.squared_torque / sensed) if sensed else None,
            "near_peak_seconds": usage.near_peak_seconds if joint.peak_torque else None,
            "catalogue_life_used": usage.catalogue_share if rated else None,
        },
        "baseline": _baseline(twin, j),
        "seconds": dict(zip(USES, estimator.uses[:, j].round(2).tolist(), strict=True)),
        "note": joint.note,
    }


def _baseline(twin: Twin, j: int) -> Document | None:
    """The reference in the textbook's terms. Without a URDF, the inertia includes the link's."""
    for each in twin.estimator.chains:
        if j in each.chain.columns and each.ekf and twin.estimator.fit.known[j]:
            reference, i = each.ekf.baseline, each.chain.columns.index(j)
            return {
                "inertia": float(reference.parameters.rotor_inertia[i]),
                "coulomb": float(reference.line[0, i]),
                "viscous": float(reference.line[1, i]),
                "offset": float(reference.parameters.offset[i]),
                "speed": float(reference.speed[i]),
                "friction": float(reference.friction[i]),
            }
    return None


def _sensor(monitor: SensorMonitor) -> Document:
    reading = monitor.reading
    own = {key: value for key, value in vars(reading).items() if key != "t"}
    return own | {"health_index": _estimate(reading.health_index), "time": reading.t}


def _spectrum(monitor: SensorMonitor) -> Document | None:
    if (spectrum := monitor.spectrum()) is None:
        return None
    parts = vars(spectrum).items()
    return {key: _short(part) if isinstance(part, np.ndarray) else part for key, part in parts}


def _estimate(estimate: Estimate | Unknown) -> Document:
    if isinstance(estimate, Unknown):
        return {"value": None, "reason": estimate.reason}
    return {"value": float(estimate.value), "sd": float(estimate.sd)}


def _short(values: np.ndarray) -> list[float]:
    rounded: list[float] = np.nan_to_num(values).astype(float).round(4).tolist()
    return rounded
