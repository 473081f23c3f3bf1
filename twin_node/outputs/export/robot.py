"""The robot at one time, in the terms that simulators have."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from twin_node.common.errors import StateError, TwinError
from twin_node.common.signals import Array, Estimate, Unknown
from twin_node.common.words import date, parse_time
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.condition import JointCondition
from twin_node.core.dynamics.fit import RUN_TO_RUN
from twin_node.core.dynamics.identified import JointModel
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config
from twin_node.model.joint import Joint
from twin_node.state.reader import Reader

When: TypeAlias = Literal["now", "baseline"] | float

SPEEDS = np.array([0.5, 2.0])
"""Of the typical speed: where a straight line is laid through the friction law."""


@dataclass(frozen=True)
class ExportedJoint:
    """Torques are at the baseline's temperature and the usual load."""

    coulomb: float
    viscous: float
    breakaway: float
    armature: float
    armature_sd: float
    shift: Estimate


class ExportedGear(NamedTuple):
    """NaN is not measured."""

    backlash: float = math.nan
    stiffness: float = math.nan


@dataclass(frozen=True)
class ExportedMotor:
    """One that turns with several joints, or shares a joint with one that does."""

    name: str
    weights: dict[str, float]  # Its angle behind the gear is this sum of the joints' angles.
    own: ExportedJoint  # In that angle.


@dataclass(frozen=True)
class Link:
    """The inertial parameters of all that one joint carries rigidly, in its frame."""

    identified: Array
    declared: Array


@dataclass(frozen=True)
class ExportedRobot:
    config: Config
    title: str
    joints: dict[str, ExportedJoint]  # Those that have a baseline.
    links: dict[str, Link]  # By joint.
    notes: list[str]
    motors: list[ExportedMotor] = field(default_factory=list)  # Their joints have a share of each.
    gears: dict[str, ExportedGear] = field(default_factory=dict)  # By hand, they need no baseline.


def parse_when(text: str) -> When:
    """Raises `TwinError`."""
    return (
        "now" if text == "now" else "baseline" if text == "baseline" else parse_time(text, "--at")
    )


def condition(config: Config, folder: Path, when: When) -> ExportedRobot:
    """Raises `TwinError`. Changes nothing, and works while the daemon runs."""
    with Reader(folder, config.robot) as reader:
        twin = TwinCore(config, reader.state(config))
    joints = twin.condition().joints
    dates = [each.time for own in joints.values() for x in own.by_hand.values() for each in x]
    if not dates and not any(own.model for own in joints.values()):
        raise StateError(f"{folder}: no joint has a baseline yet; see `twin status`")
    now = max([twin.now, *dates])
    if not isinstance(when, str) and when < now - 86_400:
        raise TwinError(f"--at: the state is of {date(now)}; give a later date, or `baseline`")

    titles = {"now": f"as of {date(now)}", "baseline": "as at baseline"}
    title = titles[when] if isinstance(when, str) else f"as forecast for {date(when)}"
    made = ExportedRobot(config, f"{config.robot}, {title}", {}, {}, [])
    for name, own in joints.items():
        made.gears[name] = ExportedGear() if own.joint.motor else _gear(twin, own, when, made.notes)
        if own.model and (servo := own.model.servo):
            if isinstance(scale := servo.torque_per_volt, Unknown):
                made.notes.append(f"{name} keeps its declared friction and link: {scale.reason}.")
                continue
            made.notes.append(
                f"{name} is driven by its voltage: give it {scale.value:.3g}·(V − "
                f"{servo.back_emf.value:.3g}·ω) Nm, since its damping leaves the back EMF out."
            )
        if link := own.link:
            made.links[name] = Link(
                link.baseline if when == "baseline" else link.now, link.declared
            )
        if isinstance(shift := own.estimates.friction, Unknown):
            made.notes.append(f"{name} keeps its declared friction: {shift.reason}.")
        elif own.model:
            then = _wear(twin, own, shift, when, made.notes)
            made.joints[name] = _joint(own.model, shift.value, then, when == "baseline")
        else:
            made.notes.append(f"{name} keeps its declared friction: its model is being remade.")
    for group in twin.robot.transmission.groups:
        coupling = twin.robot.transmission.coupling[np.ix_(group, group)]
        _couple(made, [twin.robot.joints[j] for j in group], coupling)
    if config.floating_base:
        made.notes.append(
            "The base keeps its declared inertia, without a payload. Friction is that in swing: "
            "under the robot's weight it is higher."
        )
    made.notes.extend(_missing_masses(made, [own.joint for own in joints.values()]))
    return made


def _couple(made: ExportedRobot, joints: list[Joint], coupling: Array) -> None:
    """What was identified under these joints is their motors', whose angles are `coupling`·q."""
    names = [joint.name for joint in joints]
    found = {name: made.joints.pop(name) for name in names if name in made.joints}
    if len(found) < len(names):
        made.notes.extend(
            f"{name} keeps its declared friction: a motor that it shares is not identified."
            for name in found
        )
        return
    for joint, row in zip(joints, coupling.tolist(), strict=True):
        weights = {name: weight for name, weight in zip(names, row, strict=True) if weight}
        label = joint.motor.name if joint.motor else joint.name
        made.motors.append(ExportedMotor(label, weights, found[joint.name]))
    for name, column in zip(names, abs(coupling.T), strict=True):
        made.joints[name] = _moving_alone(list(found.values()), column)


def _moving_alone(motors: list[ExportedJoint], weights: Array) -> ExportedJoint:
    """What one joint feels of its motors while the others stand still. Their errors add up."""

    def felt(key: str, power: int) -> float:
        return float(weights**power @ [getattr(motor, key) for motor in motors])

    shares = weights * [max(motor.breakaway, 1e-12) for motor in motors]
    shift = np.average([(m.shift.value, m.shift.sd) for m in motors], axis=0, weights=shares)
    return ExportedJoint(
        coulomb=felt("coulomb", 1),
        viscous=felt("viscous", 2),
        breakaway=felt("breakaway", 1),
        armature=felt("armature", 2),
        armature_sd=felt("armature_sd", 2),
        shift=Estimate(*shift.tolist()),
    )


def without_couplings(robot: ExportedRobot) -> list[str]:
    """The remark for a format that has joints alone, if it is due."""
    joints = ", ".join(dict.fromkeys(name for motor in robot.motors for name in motor.weights))
    remark = (
        f"It cannot carry the motors that {joints} share: each joint has what it feels while it "
        "moves alone. `twin export mujoco` has the motors."
    )
    return [remark] if joints else []


def _missing_masses(made: ExportedRobot, joints: list[Joint]) -> Iterator[str]:
    if not (links := dict.fromkeys(link for joint in joints for link in joint.massless)):
        return
    yield f"The URDF has no masses for {', '.join(links)}."
    loaded = [joint for joint in joints if joint.massless]
    if fitted := [joint.name for joint in loaded if joint.name in made.links]:
        yield (
            f"What {', '.join(fitted)} carry is fitted to the efforts alone: it gives their "
            "torques in motion like the baseline's, but not the links' true masses."
        )
    if bare := [joint.name for joint in loaded if joint.name not in made.links]:
        yield f"Nothing was fitted for {', '.join(bare)}: a simulator's torques there are too low."


def _gear(twin: TwinCore, own: JointCondition, when: When, notes: list[str]) -> ExportedGear:
    name, today = own.joint.name, own.estimates.backlash
    backlash, stiffness = _value(today), _value(own.stiffness)
    if when == "baseline":
        first = (
            own.by_hand["stiffness"][0].value if isinstance(own.stiffness, ByHand) else stiffness
        )
        return ExportedGear(own.first_backlash, first)
    if when != "now":
        if looser := twin.forecast(name, when)[1]:
            return ExportedGear(looser.value, stiffness)
        if isinstance(today, ByHand):
            notes.append(f"{name} keeps its backlash of {date(today.time)}, for want of a trend.")
    return ExportedGear(backlash, stiffness)


def _wear(
    twin: TwinCore, own: JointCondition, shift: Estimate, when: When, notes: list[str]
) -> Estimate:
    """The friction shift at that time, given today's `shift`."""
    if when == "baseline":
        return Estimate(0.0, RUN_TO_RUN)
    if when == "now":
        return shift
    name = own.joint.name
    friction, _ = twin.forecast(name, when)
    if not friction:
        notes.append(f"{name} is as it is today: its history is too short for a forecast.")
    else:
        shift = Estimate(friction.value, math.hypot(friction.sd, RUN_TO_RUN))
        if shift.value >= twin.config.limits.friction_end_of_life:
            notes.append(f"{name} is past its end of life by then, where no forecast holds.")
    return shift


def _joint(model: JointModel, today: float, shift: Estimate, new: bool) -> ExportedJoint:
    """The baseline's line stands for the whole law, and is stretched as that has been."""
    speeds, load, then = SPEEDS * model.speed, model.load, model.baseline_law
    law, further = (then, 1.0) if new else (model.law, (1 + shift.value) / (1 + today))
    stretch = further * law.torque(speeds, load, 1.0) / then.torque(speeds, load, 1.0)
    low, high = stretch * (model.coulomb + model.viscous * speeds)
    viscous = max((high - low) / np.ptp(speeds), 0.0)
    coulomb = max(low - viscous * speeds[0], 0.0)
    return ExportedJoint(
        coulomb=float(coulomb),
        viscous=float(viscous),
        breakaway=float(max(further * law.dry(np.zeros(()), load), coulomb)),
        armature=model.armature,
        armature_sd=model.armature_sd,
        shift=shift,
    )


def _value(estimate: Estimate | Unknown) -> float:
    return estimate.value if isinstance(estimate, Estimate) else math.nan
