"""How hard each joint has worked, whatever that has done to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Mask, Motion, zeroed
from twin_node.core.gait import Impacts
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.joint import Joint
from twin_node.model.physics.arrays import held
from twin_node.model.physics.friction import viscosity
from twin_node.model.physics.wear import catalogue_rate, exposure_rate, film_ratio
from twin_node.state.schema import JointUsageState, UsageState

PRELOAD = 0.1
"""Of the continuous torque: teeth are pressed together even when they carry nothing."""

FILM_SPEED, FILM_TEMPERATURE = 0.25, 40.0
"""The share of the rated speed, and the °C, where the film is as thick as the teeth are rough."""

THINNING = 0.03
"""1/K, of a gear grease's base oil."""

NEAR_PEAK = 0.8
"""Of the peak torque."""


class Totals(NamedTuple):
    """Of one joint's present life."""

    seconds: float  # In motion.
    exposure: float  # Archard's, Nm·rad.
    travel: float  # rad
    reversals: float
    sensed_seconds: float  # With a torque, at rest too.
    squared_torque: float  # Nm²·s
    near_peak_seconds: float
    catalogue_share: float  # Of the L10 life.
    touch_downs: float
    impact_exposure: float  # The part of `exposure` that those made.


class Usage:
    """Integrates `Totals` for all joints."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        def column(values: list[float | None]) -> Array:
            return np.array(values, dtype=float)  # None becomes NaN.

        ratings = [joint.config.ratings for joint in joints]
        self._rest_speed = column([joint.rest_speed for joint in joints])
        self._rated_speed = column([joint.rated_speed for joint in joints])
        self._continuous = column([joint.continuous_torque for joint in joints])
        self._preload = PRELOAD * zeroed(self._continuous)
        self._peak = column([joint.peak_torque for joint in joints])
        self._rated_torque = column([own.rated_torque for own in ratings])
        self._rated_hours = column([own.rated_life_hours for own in ratings])
        self._totals = np.zeros((len(Totals._fields), len(joints)))
        self._direction = np.zeros(len(joints))
        self._names = [joint.name for joint in joints]
        self.moved = np.full(len(joints), -np.inf)  # When each was last in motion.

    def update(self, motion: Motion, temperature: Array, impacts: Impacts) -> None:
        speed, sensed = abs(motion.velocity), np.isfinite(motion.torque)
        moving = speed > self._rest_speed
        speed, torque = np.where(moving, speed, 0.0), np.where(sensed, abs(motion.torque), 0.0)
        film = film_ratio(
            speed / (FILM_SPEED * self._rated_speed),
            np.where(self._preload > 0, torque / self._continuous + PRELOAD, 1.0),
            viscosity(temperature - FILM_TEMPERATURE, THINNING),
        )
        used = catalogue_rate(torque / self._rated_torque, speed / self._rated_speed)
        dt, edges = motion.dt, step_edges(motion.t)
        ends, moved = motion.t[edges[1:] - 1, None], np.logical_or.reduceat(moving, edges[:-1])
        self.moved = np.where(moved.any(axis=0), np.where(moved, ends, -np.inf).max(0), self.moved)
        self._totals += [
            dt @ moving,
            dt @ (sensed * exposure_rate(torque, speed, self._preload, film)) + impacts.work,
            dt @ speed,
            self._reversals(motion.velocity, moving),
            dt @ sensed,
            dt @ torque**2,
            dt @ (torque > NEAR_PEAK * self._peak),
            zeroed(dt @ used / (3600 * self._rated_hours)),
            impacts.count,
            impacts.work,
        ]

    def totals(self, j: int) -> Totals:
        return Totals(*self._totals[:, j].tolist())

    def reset(self, reset: Reset) -> None:
        self._totals[:, reset.indices("replace")] = 0

    def state(self) -> UsageState:
        rows = np.vstack([self._direction, self.moved, self._totals]).T.tolist()
        return UsageState({n: JointUsageState(*r) for n, r in zip(self._names, rows, strict=True)})

    def load(self, state: UsageState) -> None:
        for j, own in stored(self._names, state.joints):
            self._direction[j], self.moved[j], *self._totals[:, j] = astuple(own)

    def _reversals(self, velocity: Array, moving: Mask) -> Array:
        signs = np.where(moving, np.sign(velocity), 0.0).T
        signs = np.concatenate([self._direction[:, None], signs], axis=1)
        directions = held(signs, signs != 0)
        self._direction = directions[:, -1]
        count: Array = (directions[:, 1:] * directions[:, :-1] < 0).sum(axis=1)
        return count
