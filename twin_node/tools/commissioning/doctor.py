"""Says what a configuration makes of some data, and what would make more of it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from twin_node.common.signals import Motion, Unknown
from twin_node.core.dynamics.bins import COARSEST
from twin_node.core.dynamics.collector import EACH_WAY, ENOUGH
from twin_node.core.dynamics.polarity import UNSIGNED
from twin_node.tools.commissioning.trial import CLOSE, Trial, misreading, remedy

Verdict: TypeAlias = Literal["ok", "note", "problem"]

SLOW = 50.0
"""Hz under which the encoder and the corrections have too little to go on."""


class Remark(NamedTuple):
    verdict: Verdict
    subject: str
    text: str


def examine(trial: Trial) -> Iterator[Remark]:
    condition, config = trial.condition, trial.condition.config
    for alert in condition.alerts:
        if alert.category == "data" and not (alert.kind == "stale" and alert.joint):
            subject = alert.sensor or alert.joint or "data"
            yield Remark("note" if alert.level == "info" else "problem", subject, alert.message)
    if trial.motion is None:
        yield Remark("problem", "joint states", "None came with any of the configured joints.")
    else:
        yield _rate(trial.rate_hz)
        scales = trial.effort_scales()
        for j, name in enumerate(config.joints):
            yield from (Remark(v, name, text) for v, text in _joint(trial, trial.motion, j, scales))
    for name, own in condition.sensors.items():
        reading, sensor = own.reading, config.vibration[name]
        if not reading.samples:
            yield Remark(
                "problem", name, f"No samples on {sensor.topic}; check `topic` and `type`."
            )
        else:
            yield Remark("ok", name, f"{reading.samples:,} samples; {reading.evidence}.")
        if config.joints[sensor.joint].gear_ratio == 1:
            yield Remark(
                "note", name, f"Set `gear_ratio` of {sensor.joint}, unless it has no gear."
            )


def _rate(hz: float) -> Remark:
    if hz < 1 / COARSEST:
        return Remark("problem", "joint states", f"{hz:.1f} Hz is too slow to follow friction.")
    if round(hz) < SLOW:
        return Remark("note", "joint states", f"{hz:.0f} Hz; corrections want {SLOW:.0f} or more.")
    return Remark("ok", "joint states", f"{hz:.0f} Hz.")


def _joint(
    trial: Trial, motion: Motion, j: int, scales: dict[str, float]
) -> Iterator[tuple[Verdict, str]]:
    joint, velocity = trial.robot.joints[j], motion.velocity[:, j]
    own = trial.condition.joints[joint.name]
    estimates, limits = own.estimates, trial.condition.config.limits
    if not motion.present[j]:
        yield "problem", "It is not in the data. Check its name, or remove it from `joints`."
        return
    travel = np.nansum(abs(np.diff(motion.position[:, j])[np.diff(motion.t) < COARSEST]))
    implied = np.nansum((abs(velocity[1:]) * np.diff(motion.t))[np.diff(motion.t) < COARSEST])
    if travel > 1 and not 0.5 < implied / travel < 2:
        yield (
            "problem",
            f"Velocity is {implied / travel:.3g} × what position implies; use rad, rad/s.",
        )

    obstacle = estimates.friction if isinstance(estimates.friction, Unknown) else None
    each_way = [np.mean(side * velocity > joint.rest_speed) for side in (1, -1)]
    referenced = np.isfinite(motion.reference_position[:, j]).any()
    only = "Usage, vibration and following error only" if referenced else "Usage and vibration only"
    if obstacle and (joint.unmodelled or joint.config.torque_sensor == "link"):
        yield "note", f"{only}: {obstacle.reason}."
    elif np.isnan(motion.torque[:, j]).all():
        yield "note", f"{only}: no effort, nor current with `torque_per_ampere`."
    elif obstacle and obstacle.reason == UNSIGNED:
        yield "note", f"No friction shift: {UNSIGNED}, against earlier cycles."
    elif obstacle and min(each_way) < 0.02:
        needed = f"{ENOUGH:.0f} s of motion, {EACH_WAY:.0f} s each way"
        yield (
            "note",
            f"Not enough motion for friction here. A baseline takes {needed}: `twin excite`.",
        )
    elif obstacle and own.model:
        yield "note", f"Friction cannot be followed: {obstacle.reason}."
    elif trial.rate_hz >= 1 / COARSEST:
        yield "ok", "Friction can be followed" + (f" ({joint.note})." if joint.note else ".")
        if isinstance(own.sensitivity, Unknown):
            yield "note", f"Its sensitivity is unknown: {own.sensitivity.reason}."
        else:
            asked = f"`friction_warning` is {limits.friction_warning:.0%}"
            yield "ok", f"Sensitivity {own.sensitivity:.0%}, by a self-test on this data; {asked}."

    if (scale := scales.get(joint.name)) and (wrong := misreading(scale)):
        gain = remedy(scale) * joint.config.torque_per_effort
        yield "problem", f"Its effort {wrong}. Set `torque_per_effort` near {gain:.3g}."
    elif scale and scale < CLOSE:
        yield "note", "Its effort is well over the URDF's load, as with a tool that the URDF lacks."
    elif scale:
        yield "ok", "Its effort matches gravity in sign and scale."
    lacking = {
        "temperature (it is modelled instead)": np.isnan(motion.temperature[:, j]).all(),
        "reference (corrections use measured velocity)": np.isnan(
            motion.reference_velocity[:, j]
        ).all(),
        "output encoder (backlash stays unknown)": np.isnan(motion.output_position[:, j]).all(),
    }
    yield from (("note", f"No {what}.") for what, absent in lacking.items() if absent)
