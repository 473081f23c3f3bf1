"""Adds to a walking robot's motion how its base moves, and which joints are in stance."""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Finding, JointBlock, Mask, Motion, zeroed
from twin_node.core.dynamics.integral import interpolate
from twin_node.core.gait.ground import GroundTorque
from twin_node.core.gait.imu import BaseMotion
from twin_node.model.config import Config
from twin_node.model.robot import RobotDescription
from twin_node.state.schema import GaitState, JointGaitState

SHORTEST_SWING = 0.06
"""Seconds in the air after which a contact is a touch-down, and not a bounce."""

LONGEST_SWING, WALKED = 2.0, 20
"""Seconds in the air after which a robot that has taken so many steps is hung, or has fallen."""

IMPACT_TIME = 0.04
"""Seconds within which the ground has stopped a foot."""

SPAN = 0.008
"""Seconds over which a leg's velocity is differenced. An arm's 60 ms are a third of a swing."""


@dataclass(frozen=True)
class Impacts:
    """By joint, of one step's touch-downs."""

    count: Array
    work: Array  # ∫|Ia·a|·|v| dt in Nm·rad: the gear stops the rotor, and no current shows it.


class Gait:
    """It leaves the motion of a robot without legs as it is."""

    def __init__(self, config: Config, robot: RobotDescription) -> None:
        self._names, self._legs = config.joint_names, robot.legs
        self._base, self._ground = BaseMotion(config), GroundTorque(robot)
        self._carries: Mask = np.zeros((len(robot.legs), len(robot.joints)), bool)
        for row, leg in zip(self._carries, robot.legs, strict=True):
            row[leg.joints] = True
        self._stood, self._landed = np.full((2, len(robot.legs)), -np.inf)  # When each last did.
        self._steps: Array = np.zeros(len(robot.joints))  # Since its baseline began.
        self._unswung: Mask = np.zeros(len(robot.joints), bool)
        self._unsensed, self.standing = False, self._unswung  # The latter all through a step.
        self.impacts = Impacts(*np.zeros((2, len(robot.joints))))

    def update(self, block: JointBlock, motion: Motion) -> Motion:
        if not self._legs:
            return motion
        motion = replace(motion, base=self._base.update(block, self._ground.base_misleads))
        sensed = block.contact[:, [leg.joints[-1] for leg in self._legs]] > 0.5
        touching = self._ground.touching(motion, sensed)
        self.impacts = self._impacts(motion, touching)
        # A baseline knows a leg only in the gait's swing, and on a base that moves as it was told.
        self._steps = self._steps + self.impacts.count
        aloft = (motion.t[:, None] - self._stood > LONGEST_SWING) @ self._carries
        unswung = aloft & (self._steps >= WALKED)
        unsensed = np.isnan(motion.base[:, :1]) & self._base.measured | self._ground.base_misleads
        self._unswung, self._unsensed = unswung[-1], bool(unsensed[-1, 0])
        self.standing = np.asarray(touching.all(axis=0) @ self._carries)
        stance = touching @ self._carries | unswung | unsensed
        return replace(motion, stance=stance, acceleration=_prompt(motion))

    def obstacle(self, j: int) -> str:
        """Why a joint that has long been counted as in stance is not learned from."""
        if self._unsensed:
            return "the IMU is silent or misleads, so the load on the joint is unknown"
        if self._unswung[j]:
            return "the robot has been off its feet, and its friction is known only in a gait"
        return (
            "its foot has hardly left the ground, and friction shows only in swings of 0.1 s or "
            "more. If it walks, check the contact sensor, the URDF's masses and the scale of effort"
        )

    def findings(self) -> list[Finding]:
        return self._base.findings()

    def reset(self, reset: Reset) -> None:
        self._ground.moments[reset.indices("replace", "effort_scale")] = 0
        self._steps[reset.indices("baseline")] = 0

    def state(self) -> GaitState:
        own = np.flatnonzero(self._carries.any(axis=0))
        moments, steps = self._ground.moments.copy(), self._steps
        return GaitState({self._names[j]: JointGaitState(moments[j], steps[j]) for j in own})

    def load(self, state: GaitState) -> None:
        for j, own in stored(self._names, state.joints):
            self._ground.moments[j], self._steps[j] = own.moments, own.steps

    def _impacts(self, motion: Motion, touching: Mask) -> Impacts:
        t = motion.t[:, None]
        if not motion.dt[0]:
            self._stood, self._landed = np.full_like(self._stood, t[0, 0]), self._landed - np.inf
        stood = np.maximum.accumulate(np.vstack([self._stood, np.where(touching, t, -np.inf)]))
        lands = touching & (t - motion.dt[:, None] - stood[:-1] >= SHORTEST_SWING)
        landed = np.maximum.accumulate(np.vstack([self._landed, np.where(lands, t, -np.inf)]))[1:]
        self._stood, self._landed = stood[-1], landed[-1]
        struck = (t - landed < IMPACT_TIME)[1:] @ self._carries
        energy = zeroed(abs(np.diff(motion.velocity * abs(motion.velocity), axis=0))) / 2
        work = self._ground.rotor_inertia * (energy * struck).sum(axis=0)
        return Impacts(lands.sum(axis=0) @ (1.0 * self._carries), work)


def _prompt(motion: Motion) -> Array:
    """The acceleration just before each sample, or at the start of a block, just after."""
    t = motion.t - motion.t[0]
    end = np.maximum(t, SPAN)
    after, before = (interpolate(t, motion.velocity, at) for at in (end, end - SPAN))
    return zeroed(after - before) / SPAN
