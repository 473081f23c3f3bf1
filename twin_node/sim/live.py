"""The simulated arm, one control cycle at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, JointBlock, VibrationChunk
from twin_node.sim.accelerometer import Accelerometer
from twin_node.sim.arm import CYCLE
from twin_node.sim.cell import WorkCell
from twin_node.sim.sensing import CHUNK_CYCLES, vibration


@dataclass(frozen=True)
class Tick:
    """What one control cycle gives."""

    joints: JointBlock  # One row, with the reference and the command before correction.
    tracking_error: Array  # (joints,) reference less measured position, rad.
    chunks: tuple[VibrationChunk, ...]  # One per sensor every 0.1 s, and otherwise none.


class LiveArm:
    """Made by `Life.live`. It reads no clock: the caller paces it, at one step per `CYCLE`."""

    def __init__(
        self, cell: WorkCell, sensors: Mapping[str, Accelerometer], start: float, temperature: bool
    ) -> None:
        self._cell, self._sensors, self._temperature = cell, sensors, temperature
        self._start, self._cycles = start, 0
        self._pending: list[JointBlock] = []

    def step(self, correction: Array | float = 0.0) -> Tick:
        """Run one cycle with `correction` (Nm, one per joint) added to the controller's command."""
        t = np.array([self._start + self._cycles * CYCLE])
        self._cycles += 1
        joints = self._cell.step(correction).block(t, self._temperature)

        chunks: tuple[VibrationChunk, ...] = ()
        self._pending.append(joints)
        if len(self._pending) > CHUNK_CYCLES:
            chunks = vibration(self._sensors, JointBlock.join(self._pending))
            self._pending = [joints]
        return Tick(joints, (joints.reference_position - joints.position)[0], chunks)
