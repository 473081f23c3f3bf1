"""Turns the arm's control cycles into the chunks that its accelerometers send."""

from collections.abc import Mapping

import numpy as np

from twin_node.common.signals import JointBlock, VibrationChunk
from twin_node.sim.accelerometer import RATE, Accelerometer
from twin_node.sim.arm import CYCLE, SIZES, joint_index, sensor_name
from twin_node.sim.presets import STRAIN_WAVE

CHUNK_CYCLES = 25
"""Control cycles per chunk: 0.1 s, and a whole number of vibration samples."""

CHUNK_SAMPLES = round(CHUNK_CYCLES * CYCLE * RATE)

RATED_TORQUE = 70.0
"""Nm at size 1."""


def vibration(sensors: Mapping[str, Accelerometer], run: JointBlock) -> tuple[VibrationChunk, ...]:
    """Every whole chunk between a run's first and last cycle, from each joint's sensor."""
    count = (len(run) - 1) // CHUNK_CYCLES
    if count < 1:
        return ()
    cycles, at = np.arange(len(run)), np.arange(count * CHUNK_SAMPLES) / (RATE * CYCLE)
    signals = {}
    for joint, sensor in sensors.items():
        column = joint_index(joint)
        turns = run.position[:, column] * STRAIN_WAVE.gear_ratio / (2 * np.pi)
        load = run.effort[:, column] / (RATED_TORQUE * SIZES[column])
        motion = (np.interp(at, cycles, x) for x in (turns, run.velocity[:, column], load))
        signals[sensor_name(joint)] = np.split(sensor.sense(*motion), count)
    return tuple(
        VibrationChunk(name, float(run.t[k * CHUNK_CYCLES]), pieces[k])
        for k in range(count)
        for name, pieces in signals.items()
    )
