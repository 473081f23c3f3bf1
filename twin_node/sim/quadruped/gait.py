"""Periodic gaits: where each foot is to be, and the joint angles and torques that put it there."""

from dataclasses import astuple, dataclass

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.sim.quadruped.robot import JOINTS, LEFT, OFFSET, SHANK, THIGH

HEIGHT = 0.42
"""m from the hips down to the feet's centres in stance: three quarters of a straight leg."""

WIND_UP = 0.8
"""Seconds over which the steps grow from standing to their full size."""

LOADING = 0.15
"""Share of stance over which a foot takes up its load, and gives it away."""

GRAVITY = 9.81

TICK = 1e-4
"""Seconds over which the angles are differenced, for their velocity."""


@dataclass(frozen=True)
class Gait:
    """A pattern of footfalls, and the velocity at which it carries the trunk."""

    pace: float = 0.5  # m/s forwards
    sideways: float = 0.0  # m/s to the left
    frequency: float = 2.0  # Strides a second
    clearance: float = 0.08  # m that a foot is lifted
    splay: float = 0.03  # m that it swings outwards meanwhile
    duty_factor: float = 0.55  # Share of a stride that it is on the ground
    phases: tuple[float, float, float, float] = (0.0, 0.5, 0.5, 0.0)  # Of each leg, in strides

    def __post_init__(self) -> None:
        finite = np.isfinite(np.hstack(astuple(self))).all()
        if not (finite and self.frequency > 0 and 0 < self.duty_factor <= 1):
            raise TwinError(f"a gait needs a positive frequency and a duty factor up to 1: {self}")


TROT = Gait()
WALK = Gait(pace=0.3, frequency=2.0, duty_factor=0.7, phases=(0.0, 0.5, 0.35, 0.85))
STAND = Gait(pace=0.0, clearance=0.0, splay=0.0, duty_factor=1.0)


def setpoints(gait: Gait, t: Array, mass: float) -> Array:
    """(samples, 3, joints): position, velocity, and the torque with which stance carries `mass`."""
    feet, load = _feet(gait, t)
    position = _angles(feet)
    velocity = (_angles(_feet(gait, t + TICK)[0]) - position) / TICK
    # τ = −Jᵀ·f for a vertical f, whose lever about each joint is the foot's distance from it.
    force = GRAVITY * mass * load / np.maximum(load.sum(axis=1, keepdims=True), 1.0)
    hip, thigh, knee = np.moveaxis(position, -1, 0)
    ahead_of_knee = -SHANK * np.sin(thigh + knee)
    levers = -feet[1], np.cos(hip) * feet[0], np.cos(hip) * ahead_of_knee
    torque = force[..., None] * np.stack(levers, axis=-1)
    return np.stack([position, velocity, torque], axis=1).reshape(len(t), 3, len(JOINTS))


def _feet(gait: Gait, t: Array) -> tuple[Array, Array]:
    """Each foot from its hip, (xyz, samples, legs), and how far it is loaded, from 0 to 1."""
    duty, size = gait.duty_factor, _smoothstep(t / WIND_UP)[:, None]
    phase = (gait.frequency * t[:, None] + gait.phases) % 1
    swing = np.clip((phase - duty) / max(1 - duty, TICK), 0, 1)
    # A foot drifts back with the ground all the time, and swing returns it by a whole stride.
    ahead = size * (duty / 2 - phase + _smoothstep(swing)) / gait.frequency
    lift = size * np.sin(np.pi * swing) ** 2
    x = gait.pace * ahead
    y = gait.sideways * ahead + LEFT * (OFFSET + gait.splay * lift)
    load = _smoothstep(np.minimum(phase, duty - phase) / (LOADING * duty))
    stepping = size if duty < 1 else 0.0
    return np.stack([x, y, gait.clearance * lift - HEIGHT]), 1 + stepping * (load - 1)


def _angles(feet: Array) -> Array:
    """Inverse kinematics, with the knees pointing backwards: (samples, legs, 3)."""
    x, y, z = feet
    down = np.sqrt(y**2 + z**2 - OFFSET**2)  # In the leg's plane.
    hip = np.arctan2(y, -z) - np.arctan2(LEFT * OFFSET, down)
    bend = (x**2 + down**2 - THIGH**2 - SHANK**2) / (2 * THIGH * SHANK)
    knee = -np.arccos(np.clip(bend, -1, 1))
    thigh = np.arctan2(-x, down) - np.arctan2(SHANK * np.sin(knee), THIGH + SHANK * np.cos(knee))
    return np.stack([hip, thigh, knee], axis=-1)


def _smoothstep(x: Array) -> Array:
    """The minimum-jerk rise from 0 to 1."""
    x = np.clip(x, 0, 1)
    return x**3 * (10 - 15 * x + 6 * x**2)
