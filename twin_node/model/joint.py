"""What the URDF and the configuration say about one joint."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from twin_node.model.config import JointConfig
from twin_node.model.physics.friction import Friction
from twin_node.model.transmission import Motor
from twin_node.model.urdf import UrdfJoint

REST_SPEED = {True: 0.02, False: 0.004}
"""rad/s for a rotary joint, m/s for a linear one, under which it counts as standing still: above
the noise of common encoders, and about where a gear leaves presliding."""

SERVO_REST_SPEED = 0.03
"""rad/s: above the one count, of 0.024 rad/s, at which a Dynamixel's velocity idles."""

TOP_SPEED = {True: 3.0, False: 0.6}
"""Likewise, where no URDF gives one: what arms and their linear axes commonly reach."""

RATED_SHARE = 0.5
"""A gear's rated speed as a share of its top speed."""

CONTINUOUS_SHARE = 1 / 3
"""A motor's continuous torque as a share of its peak."""

USUAL_FRICTION = 0.1
"""Of the continuous torque: a gear's dry friction, until a baseline has measured it."""


@dataclass(frozen=True)
class Joint:
    """One configured joint."""

    name: str
    config: JointConfig
    rotary: bool
    declared: UrdfJoint = field(default_factory=UrdfJoint)
    unmodelled: str | None = None  # Why its torque cannot be predicted, if so.
    note: str | None = None  # What its model cannot separate.
    massless: tuple[str, ...] = ()  # The links that it carries, to which the URDF gives no mass.
    weightless: bool = False  # Whether that is all of them, so that the URDF knows no torque.
    armature: float = 0.0  # kg·m², as MJCF declares it.
    motor: Motor | None = None  # If that is coupled. Ratings and estimates are then the motor's.

    @property
    def rest_speed(self) -> float:
        own = self.config
        servo = self.rotary and bool(own.servo or own.pwm_per_effort or own.supply_voltage)
        return own.rest_speed or (SERVO_REST_SPEED if servo else REST_SPEED[self.rotary])

    @property
    def torque_unit(self) -> str:
        return "Nm" if self.rotary else "N"

    @property
    def peak_torque(self) -> float | None:
        stall = self.config.servo and self.config.servo.stall_torque
        return (
            self.config.ratings.peak_torque or stall or (self.motor or self.declared).effort_limit
        )

    @property
    def speed_limit(self) -> float | None:
        unloaded = self.config.servo and self.config.servo.no_load_speed
        return (
            self.config.ratings.max_speed
            or unloaded
            or (self.motor or self.declared).velocity_limit
        )

    @property
    def continuous_torque(self) -> float | None:
        """The rating, or else what is usual beside the peak."""
        usual = self.peak_torque and CONTINUOUS_SHARE * self.peak_torque
        return self.config.ratings.continuous_torque or usual

    @property
    def usual_friction(self) -> float:
        """Dry, for want of a baseline. Zero if nothing tells the joint's size."""
        return max(self.declared.friction, USUAL_FRICTION * (self.continuous_torque or 0))

    @property
    def rated_speed(self) -> float:
        """The rating, or else what is usual beside the top speed."""
        top = self.speed_limit or TOP_SPEED[self.rotary]
        return self.config.ratings.rated_speed or RATED_SHARE * top


def declared_friction(joints: Sequence[Joint]) -> Friction:
    """The friction that the URDF declares, and so that a simulator of it has."""
    coulomb, viscous = np.array([(j.declared.friction, j.declared.damping) for j in joints]).T
    return Friction(coulomb, stribeck=0.0, stribeck_speed=1.0, load_factor=0.0, viscous=viscous)
