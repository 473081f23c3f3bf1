"""From a driver's samples to torque, velocity and acceleration, using no later sample."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import GAP, Array, JointBlock, Motion, Rows, zeroed
from twin_node.core.dynamics.drives import Drives
from twin_node.core.dynamics.integral import interpolate, means
from twin_node.model.config import Config
from twin_node.model.robot import describe_robot
from twin_node.model.transmission import Transmission

SMOOTHING = 0.02
"""Seconds over which velocity is averaged before it is differenced."""

SPAN = 0.04
"""Seconds between the two averages. Together they put nulls at 25 and 50 Hz, where arms ring."""

ACCELERATION_LAG = (SMOOTHING + SPAN) / 2

SLOWEST = 2.5
"""Seconds between the rows of a slow logger, up to which even steps are not gaps."""

_KINEMATIC = "position", "velocity", "reference_position", "reference_velocity", "output_position"


@dataclass(frozen=True)
class _Travel(Rows):
    position: Array
    velocity: Array


class Differentiator:
    """Turns consecutive clean blocks of the joints into the `Motion` of their motors."""

    def __init__(self, config: Config, transmission: Transmission | None = None) -> None:
        """Without the robot's `transmission`, it reads the description for it."""
        self._drives = Drives(config)
        self._transmission = transmission or describe_robot(config).transmission
        self._tail = _Travel(np.empty(0), *np.empty((2, 0, len(config.joints))))
        self._apart = np.inf  # Seconds between the last block and the one before.

    def derive(self, block: JointBlock) -> Motion:
        """`block` holds at least one sample, and no gap but before its first."""
        block = self._of_motors(block)
        apart = block.t[0] - self._tail.t[-1] if len(self._tail) else np.inf
        slow = len(block) == 1 and GAP < self._apart <= SLOWEST
        continues, self._apart = 0 < apart <= (SLOWEST if slow else GAP), apart
        known = _Travel(block.t, block.position, block.velocity)
        known = _Travel.join([self._tail, known]) if continues else known
        needed = np.searchsorted(known.t, known.t[-1] - 2 * (SMOOTHING + SPAN))
        self._tail = known[max(needed - 3, 0) :]

        t, new = known.t - known.t[0], slice(-len(block), None)
        smooth = self._smooth_velocity(t, known)
        acceleration = zeroed((smooth - interpolate(t, smooth, t - SPAN))[new] / SPAN)
        velocity, derived = block.velocity, np.isnan(block.velocity)
        if derived.any():  # The second term makes up for the average's lag.
            velocity = np.where(derived, smooth[new] + acceleration * SMOOTHING / 2, velocity)
        torque = self._transmission.from_effort(self._drives.from_effort(block))
        if (missing := np.isnan(torque)).any():
            torque = np.where(missing, self._drives.from_current(block), torque)
        return Motion(
            t=block.t,
            dt=np.concatenate([t[:1], t[1:] - t[:-1]])[new],
            position=block.position,
            velocity=velocity,
            derived=derived,
            acceleration=acceleration,
            torque=torque,
            temperature=block.temperature,
            reference_position=block.reference_position,
            reference_velocity=block.reference_velocity,
            command=block.command,
            output_position=block.output_position,
            pwm=block.pwm,
            enabled=block.enabled,
            stance=np.zeros_like(derived),
            base=np.full_like(block.imu, np.nan),
            bus_voltage=block.bus_voltage,
            ambient_temperature=block.ambient_temperature,
        )

    def reported(self, block: JointBlock, motion: Motion) -> Array:
        """The torques behind this motion before any coupling mixes them, and hides their faults."""
        efforts = self._drives.from_effort(block)
        np.copyto(efforts, motion.torque, where=np.isnan(efforts))
        return efforts

    def _of_motors(self, block: JointBlock) -> JointBlock:
        """Current, duty cycle and temperature are each motor's already."""
        transmission = self._transmission
        if not transmission.groups:
            return block
        motion = {name: transmission.motor_motion(getattr(block, name)) for name in _KINEMATIC}
        return replace(block, command=transmission.motor_torque(block.command), **motion)

    @staticmethod
    def _smooth_velocity(t: Array, known: _Travel) -> Array:
        start = t - SMOOTHING
        smooth = means(t, known.velocity, start, t)
        if np.isnan(known.velocity).any():
            travel = known.position - interpolate(t, known.position, start)
            travel[start < 0] = np.nan
            smooth = np.where(np.isnan(known.velocity), travel / SMOOTHING, smooth)
        return smooth
