"""The robot at one time, in the terms that simulators have."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from twin_node.common.errors import StateError, TwinError
from twin_node.common.signals import Array, Estimate
from twin_node.common.words import date, parse_time
from twin_node.core.dynamics.chain import ChainEstimator
from twin_node.core.dynamics.fit import RUN_TO_RUN
from twin_node.core.dynamics.joint_model import Parameters, friction_law
from twin_node.core.twin import Twin
from twin_node.model.config import Config
from twin_node.model.physics.inertia import PER_LINK
from twin_node.state.reader import Reader

When: TypeAlias = Literal["now", "baseline"] | float

SPEEDS = np.array([[0.5], [2.0]])
"""Of the reference speed: where a straight line is laid through the friction law."""


@dataclass(frozen=True)
class ExportedJoint:
    """Torques are at the baseline's temperature and the usual load. NaN is not measured."""

    coulomb: float
    viscous: float
    breakaway: float
    armature: float
    armature_sd: float
    shift: Estimate
    backlash: float
    stiffness: float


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


def parse_when(text: str) -> When:
    """Raises `TwinError`."""
    return (
        "now" if text == "now" else "baseline" if text == "baseline" else parse_time(text, "--at")
    )


def condition(config: Config, folder: Path, when: When) -> ExportedRobot:
    """Raises `TwinError`. Changes nothing, and works while the daemon runs."""
    with Reader(folder, config.robot) as reader:
        twin = Twin(config, reader.snapshot())
    if not twin.estimator.fit.known.any():
        raise StateError(f"{folder}: no joint has a baseline yet; see `twin status`")
    if not isinstance(when, str) and when < twin.now - 86_400:
        raise TwinError(f"--at: the state is of {date(twin.now)}; give a later date, or `baseline`")

    titles = {"now": f"as of {date(twin.now)}", "baseline": "as at baseline"}
    title = titles[when] if isinstance(when, str) else f"as forecast for {date(when)}"
    made = ExportedRobot(config, f"{config.robot}, {title}", {}, {}, [])
    for each in twin.estimator.chains:
        if each.ekf:
            inertial = each.ekf.baseline.inertial if when == "baseline" else each.ekf.inertial
            if each.chain.body.links:
                pairs = (p.reshape(-1, PER_LINK) for p in (inertial, each.chain.body.nominal))
                names = (joint.name for joint in each.chain.joints)
                made.links.update(zip(names, map(Link, *pairs), strict=True))
            for i in map(int, np.flatnonzero(each.known)):
                made.joints[each.chain.joints[i].name] = _joint(twin, each, i, when, made.notes)
    for j, name in enumerate(config.joints):
        if obstacle := twin.estimator.obstacle(j):
            made.joints.pop(name, None)
            made.notes.append(f"{name} keeps its declared friction: {obstacle.reason}.")
    return made


def _joint(
    twin: Twin, chain: ChainEstimator, i: int, when: When, notes: list[str]
) -> ExportedJoint:
    assert chain.ekf
    j, reference, fit = chain.chain.columns[i], chain.ekf.baseline, twin.estimator.fit
    shift, play = Estimate(float(fit.shift[j]), float(fit.shift_sd[j])), twin.conditions[j].backlash
    backlash = play.value if isinstance(play, Estimate) else math.nan
    today, name = shift.value, twin.config.joint_names[j]
    if when == "baseline":
        shift, backlash = Estimate(0.0, RUN_TO_RUN), float(twin.health.first_backlash[j])
    elif when != "now":
        friction, looser = twin.health.prognoses[j].at(when + twin.health.clock_offset)
        backlash = looser.value if looser else backlash
        if friction:
            shift = Estimate(friction.value, math.hypot(friction.sd, RUN_TO_RUN))
        if not friction:
            notes.append(f"{name} is as it is today: its history is too short for a forecast.")
        elif shift.value >= twin.config.limits.friction_end_of_life:
            notes.append(f"{name} is past its end of life by then, where no forecast holds.")

    # The reference's line stands for the whole law. It is stretched as the law has been.
    speeds, load = SPEEDS * fit.speed, twin.estimator.typical_load
    same = np.zeros(len(load)), np.zeros(len(load), bool)
    then = friction_law(fit.then, *same)
    law = then if when == "baseline" else friction_law(fit.now, *same)
    further = 1.0 if when == "baseline" else (1 + shift.value) / (1 + today)
    stretch = further * (law.torque(speeds, load, 1.0) / then.torque(speeds, load, 1.0))[:, j]
    low, high = stretch * (reference.line[0, i] + reference.line[1, i] * speeds[:, j])
    viscous = max((high - low) / np.ptp(speeds[:, j]), 0.0)
    coulomb = max(low - viscous * speeds[0, j], 0.0)
    slot = reference.slots(i)[Parameters._fields.index("rotor_inertia")]
    stiffness = twin.gear.stiffness(j)
    return ExportedJoint(
        coulomb=float(coulomb),
        viscous=float(viscous),
        breakaway=float(max(further * law.dry(0 * load, load)[j], coulomb)),
        armature=float(fit.now.rotor_inertia[j]),
        armature_sd=math.sqrt(max(reference.covariance[slot, slot], 0.0)),
        shift=shift,
        backlash=backlash,
        stiffness=stiffness.value if isinstance(stiffness, Estimate) else math.nan,
    )
