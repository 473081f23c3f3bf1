"""Turns the joints' condition into the model that the fast loop evaluates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin_node.config import Config
from twin_node.correction import curves
from twin_node.correction.model import CorrectionModel
from twin_node.correction.situation import Situation
from twin_node.estimation.mechanism import Joint
from twin_node.signals import Array, Finding, Motion


@dataclass(frozen=True)
class Advice:
    velocity: float
    acceleration: float
    torque: float
    reason: str
    life_gain: float


class Planner:
    def __init__(self, joints: Sequence[Joint], config: Config) -> None:
        self._rest = np.array([joint.rest_speed for joint in joints])
        self._limit = np.array([joint.config.max_correction for joint in joints])
        self._speeds = curves.speeds(self._rest)

    def observe(self, motion: Motion) -> None:
        pass

    def plan(self, situation: Situation) -> CorrectionModel:
        v, rest = self._speeds, self._rest
        with np.errstate(all="ignore"):
            excess = curves.excess(situation, situation.baseline, v)
            usable = situation.known & np.isfinite(excess).all(axis=0)
            excess = np.where(usable, excess, 0.0)
            step = abs(excess[curves.KNOTS + 1])
            sensed = excess * curves.sensed_share(v, rest, step, situation.inertia)
        guided, limit = excess * curves.guided_share(v, rest), self._limit * usable
        return CorrectionModel(v, guided, sensed, limit, self._limit * 100, rest, 0 * rest)

    def findings(self) -> list[Finding]:
        return []

    def preview(self, situation: Situation) -> Array:
        size = abs(curves.excess(situation, situation.baseline, situation.speed[None])[0])
        return np.where(situation.known, size, 0.0)

    def advice(self, situation: Situation) -> list[Advice | None]:
        return [None] * len(self._rest)
