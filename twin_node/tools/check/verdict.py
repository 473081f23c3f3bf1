"""What a duty, repeated for ever, does to each joint. None is what cannot be told."""

from dataclasses import dataclass, field

import numpy as np

from twin_node.common.signals import Array, Estimate
from twin_node.core.condition import JointCondition
from twin_node.core.dynamics.temperature import TYPICAL, losses
from twin_node.core.health.usage import NEAR_PEAK
from twin_node.core.twin import TwinCore
from twin_node.model.joint import Joint
from twin_node.model.physics.gearbox import wind_up
from twin_node.model.physics.motor import envelope
from twin_node.model.physics.wear import catalogue_rate
from twin_node.tools.check.duty import Duty

COSTLIEST = 3
"""Moves that are named for each joint."""


@dataclass(frozen=True)
class Move:
    """One stroke of a joint, between stops or reversals."""

    start: float  # Seconds into the trajectory.
    end: float
    start_position: float
    end_position: float
    life_share: float  # Of all that the trajectory takes of this joint's catalogue life.


@dataclass
class Verdict:
    """Margins are shares of their rating, and negative once it is passed."""

    with_friction: bool = False
    peak_torque: float | None = None
    rms_torque: float | None = None
    ideal_peak_torque: float | None = None
    ideal_rms_torque: float | None = None
    continuous_margin: float | None = None
    envelope_margin: float | None = None
    speed_margin: float | None = None
    near_peak_share: float | None = None
    longest_near_peak_seconds: float | None = None
    settled_temperature: float | None = None
    seconds_to_derating: float | None = None
    wind_up: float | None = None
    stiffness_zone: int | None = None
    catalogue_life_hours: float | None = None
    costliest_moves: list[Move] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)  # The ratings, in words.
    massless_links: list[str] = field(default_factory=list)  # Carried, but not in the ideal torque.
    motor: str | None = None  # The coupled one that these figures are of.


def judge(twin: TwinCore, duty: Duty) -> dict[str, Verdict]:
    air, joints = twin.config.ambient_temperature, twin.condition().joints.values()
    speeds = abs(twin.robot.transmission.joint_motion(duty.velocity))
    return {own.joint.name: _judge(own, j, duty, speeds[:, j], air) for j, own in enumerate(joints)}


def _judge(own: JointCondition, j: int, duty: Duty, joint_speed: Array, air: float) -> Verdict:
    """Of the motor, where that is coupled; its joint then has a top speed of its own besides."""
    joint, said = own.joint, Verdict(bool(np.isfinite(duty.torque[:, j]).any()))
    torque = abs(duty.torque if said.with_friction else duty.ideal)[:, j]
    said.massless_links = list(joint.massless)
    speed, ideal = abs(duty.velocity[:, j]), abs(duty.ideal[:, j])
    said.motor = joint.motor.name if joint.motor else None
    tops = (speed, joint.speed_limit), (joint_speed, joint.motor and joint.declared.velocity_limit)
    left = [float(1 - np.nanmax(v) / top) for v, top in tops if top and np.isfinite(v).any()]
    said.speed_margin = min(left, default=None)
    known = np.isfinite(torque + speed) & (duty.dt > 0)
    if known.any():
        dt, torque, speed, ideal = duty.dt[known], torque[known], speed[known], ideal[known]
        said.peak_torque, said.rms_torque = float(torque.max()), _rms(torque, dt)
        if np.isfinite(ideal).all():
            said.ideal_peak_torque, said.ideal_rms_torque = float(ideal.max()), _rms(ideal, dt)
        _margins(said, joint, dt, torque, speed)
        _heat(said, joint, dt, torque, speed, air)
        # The motor's own friction does not pass through the gear's spring.
        links = None if joint.massless else said.ideal_peak_torque
        _gear(said, joint, links or said.peak_torque, own.stiffness)
        _life(said, joint, duty[known], j, torque, float(duty.t[0]))
    margins = {
        "continuous torque": said.continuous_margin,
        "torque-speed envelope": said.envelope_margin,
        "top speed": said.speed_margin,
    }
    said.passed = [name for name, margin in margins.items() if (margin or 0) < 0]
    said.passed += ["derating temperature"] * (said.seconds_to_derating is not None)
    return said


def _margins(said: Verdict, joint: Joint, dt: Array, torque: Array, speed: Array) -> None:
    if continuous := joint.config.ratings.continuous_torque:
        said.continuous_margin = 1 - _rms(torque, dt) / continuous
    if peak := joint.peak_torque:
        available = envelope(speed / (joint.speed_limit or np.inf))
        said.envelope_margin = float((available - torque / peak).min())
        near = torque > NEAR_PEAK * peak
        said.near_peak_share = float(dt @ near / dt.sum())
        said.longest_near_peak_seconds = float(np.bincount(np.cumsum(~near), dt * near).max())


def _heat(said: Verdict, joint: Joint, dt: Array, torque: Array, speed: Array, air: float) -> None:
    """From a cold start, in the thermal observer's model of a typical joint."""
    if not (continuous := joint.continuous_torque):
        return
    load, winding = np.array(_rms(torque, dt) / continuous), np.array(air)
    for _ in range(20):  # The winding's resistance rises with its temperature.
        copper, (gear,) = losses(load**2, speed[:, None] / joint.rated_speed, dt, winding)
        winding, housing = TYPICAL.steady(copper, gear, air)
    said.settled_temperature = float(housing)
    limit = joint.config.ratings.derating_temperature
    if limit is not None and housing > limit:
        seconds = np.geomspace(1, 1e5, 500)
        warming = TYPICAL.step(air + 0 * seconds, air + 0 * seconds, copper, gear, air, seconds)[1]
        said.seconds_to_derating = float(np.interp(limit, warming, seconds))


def _gear(said: Verdict, joint: Joint, torque: float, measured: object) -> None:
    zones, knees = joint.config.ratings.stiffness, joint.config.ratings.stiffness_knees
    if zones and knees:
        said.wind_up = wind_up(torque, zones, knees)
        said.stiffness_zone = (
            1 + sum(torque > knee for knee in knees) if len(set(zones)) > 1 else None
        )
    elif isinstance(measured, Estimate):
        said.wind_up = torque / measured.value


def _life(said: Verdict, joint: Joint, duty: Duty, j: int, torque: Array, start: float) -> None:
    ratings, velocity, position = joint.config.ratings, duty.velocity[:, j], duty.position[:, j]
    direction = np.sign(velocity) * (abs(velocity) > joint.rest_speed)
    share = torque / (ratings.rated_torque or 1), abs(direction) * velocity / joint.rated_speed
    damage = duty.dt * catalogue_rate(*share)
    if not damage.sum() > 0:
        return
    if ratings.rated_life_hours:
        said.catalogue_life_hours = float(ratings.rated_life_hours * duty.dt.sum() / damage.sum())
    firsts = np.flatnonzero(np.diff(direction, prepend=np.nan) != 0)
    lasts, costs = np.append(firsts[1:], len(duty)) - 1, np.add.reduceat(damage, firsts)
    for move in np.argsort(-costs)[:COSTLIEST]:
        if costs[move] > 0:
            ends = [firsts[move], lasts[move]]
            values = *(duty.t[ends] - start), *np.nan_to_num(position[ends])
            said.costliest_moves.append(Move(*map(float, (*values, costs[move] / damage.sum()))))


def _rms(values: Array, dt: Array) -> float:
    return float(np.sqrt(dt @ values**2 / dt.sum()))
