"""A planned or recorded trajectory, with the torque that it takes of this robot."""

import logging
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Array, Batch, JointBlock, Rows
from twin_node.core.agreement import Agreement
from twin_node.core.compensation.curves import sliding
from twin_node.core.dynamics.estimator import Estimator
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.gait import Gait
from twin_node.core.twin import TwinCore
from twin_node.inputs.recordings import open_recording
from twin_node.inputs.stream import Step, Stream
from twin_node.model.joint import declared_friction

MOST_VALUES = 10_000_000
"""Samples times joints: half an hour of six joints at 1 kHz. One cycle of a program is enough."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Duty(Rows):
    """Of the motors, as `Motion` is."""

    dt: Array
    position: Array
    velocity: Array
    acceleration: Array
    torque: Array  # Measured, or else as the twin expects it; NaN if neither.
    ideal: Array  # As the bare URDF has it; NaN if that has no masses.


def duty_of(twin: TwinCore, path: Path, payload: float = 0.0) -> Duty:
    """With `payload` kg more on each tool. The twin learns nothing. Raises `RecordingError`."""
    config, steps, values = twin.config, list[Step](), 0
    stream = Stream(config, [joint.rotary for joint in twin.robot.joints], live=True)
    transmission, declared = twin.robot.transmission, declared_friction(twin.robot.joints)
    differentiator = Differentiator(config, transmission)
    legs = [j for leg in twin.robot.legs for j in leg.joints]  # No plan holds the ground's force.
    armature = np.array([joint.armature for joint in twin.robot.joints])
    weightless = [joint.weightless for joint in twin.robot.joints]

    def with_torques(block: JointBlock, measured: Array) -> Duty:
        motion = differentiator.derive(block)
        ideal, added = np.full_like(motion.torque, np.nan), np.zeros_like(motion.torque)
        state = motion.position, motion.velocity, motion.acceleration
        for chain in (each for each in twin.robot.chains if each.body.links):
            regressor = chain.body.regressor(*(part[:, chain.inputs] for part in state))
            ideal[:, chain.columns] = regressor @ chain.body.nominal
            if payload:
                added[:, chain.columns] = regressor @ (
                    payload * chain.body.attachments[:, ::4].sum(1)
                )
        v, a = map(transmission.joint_motion, (motion.velocity, motion.acceleration))
        ideal += transmission.motor_torque(sliding(declared, v, 0 * v) + armature * a)
        expected = transmission.motor_torque(twin.expected(motion, timely=False))
        ideal[:, weightless] = ideal[:, legs] = expected[:, legs] = np.nan
        torque = np.where(np.isnan(measured), expected, measured)
        return Duty(motion.t, motion.dt, *state, torque + added, ideal + added)

    for batch in open_recording(path, config, start=time.time()).batches():
        rows = batch.joints
        if (values := values + rows.position.size) > MOST_VALUES:
            raise RecordingError(f"{path}: over {MOST_VALUES:,} joint samples; check a few cycles")
        planned = np.isnan(rows.position) & np.isnan(rows.velocity)
        rows = replace(
            rows,
            position=np.where(planned, rows.reference_position, rows.position),
            velocity=np.where(planned, rows.reference_velocity, rows.velocity),
        )
        steps += stream.add(Batch(rows))
    steps += stream.flush()
    blocks = [
        with_torques(*pair) for pair in _believed(twin, [each.joints for each in steps], path)
    ]
    if not any(block.dt @ np.isfinite(block.velocity).any(axis=1) for block in blocks):
        raise RecordingError(f"{path}: no motion in it; it needs positions under 0.5 s apart")
    duty = Duty.join(blocks)
    for chain in twin.robot.chains:
        placed = np.isfinite(duty.position[:, chain.columns]).any(axis=0)
        if placed.any() and not placed.all() and np.isnan(duty.torque[:, chain.columns]).all():
            absent = ", ".join(chain.joints[i].name for i in map(int, np.flatnonzero(~placed)))
            raise RecordingError(f"{path}: the torques depend on the position of {absent}; add it")
    return duty


def _believed(
    twin: TwinCore, blocks: list[JointBlock], path: Path
) -> list[tuple[JointBlock, Array]]:
    """Each block with its measured torque. None is left out, since it might hold the peak."""
    config, robot = twin.config, twin.robot
    agreement = Agreement(config, Estimator(robot, config.ambient_temperature), Gait(config, robot))
    pairs = []
    for block in filter(len, blocks):
        pairs.append((block, agreement.update(block).torque))
        for fault in (each for each in agreement.findings() if each.kind != "gravity_compensated"):
            if fault.kind != "velocity_mismatch":
                raise RecordingError(f"{path}: {fault.message}")
            _log.warning("%s: its velocities disagree with its positions, and are ignored", path)
            return _believed(twin, [replace(b, velocity=np.nan * b.velocity) for b in blocks], path)
    return pairs
