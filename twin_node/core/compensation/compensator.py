"""Turns the joints' condition into the model that the fast loop evaluates."""

from collections.abc import Sequence

import numpy as np

from twin_node.common.lifecycle import Reset
from twin_node.common.signals import Array, Finding, Motion
from twin_node.core.compensation import curves
from twin_node.core.compensation.derating import Advice, Derating
from twin_node.core.compensation.guard import OscillationGuard
from twin_node.core.compensation.headroom import Headroom
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.compensation.model import LARGEST, CorrectionModel, EffortChannel
from twin_node.model.config import Config
from twin_node.model.robot import Joint, declared_friction
from twin_node.state.schema import CompensatorState

__all__ = ["Advice", "FrictionCompensator"]

RISE_TIME = 0.01
"""Seconds from zero to a joint's limit, unless its rate is configured. Friction itself reverses
about this fast, and a slower correction would push the wrong way after each reversal."""

WORKING_SPEED = 3.0
"""A joint's top working speed over its usual speed, which is the median. It is about 2.5 for
smooth sweeps and 4 for point-to-point moves."""

TAKE_UP = 2.5
"""Travel over which the motor is braked after a reversal, in units of the backlash. The brake is
hardest just as the teeth meet, given that the motor starts a little late."""


class FrictionCompensator:
    """Never raises for its inputs: a joint whose numbers make no sense gets no correction."""

    def __init__(self, joints: Sequence[Joint], config: Config) -> None:
        own = [joint.config for joint in joints]
        self._limit = np.array([c.max_correction for c in own])
        self._slew = np.array([c.max_correction_rate or c.max_correction / RISE_TIME for c in own])
        self._eligible = np.array(
            [not joint.unmodelled and joint.config.torque_sensor == "motor" for joint in joints]
        )
        self._rest = np.array([joint.rest_speed for joint in joints])
        self._speeds = curves.speeds(self._rest)
        self._end_of_life = config.limits.friction_end_of_life
        self._ideal = declared_friction(joints) if config.correction.mode == "ideal" else None
        self._guard, self._headroom = OscillationGuard(joints), Headroom(joints, config)
        self._derating = Derating(config.ambient_temperature)
        self._corrected = np.zeros(len(joints), dtype=bool)

    def update(self, motion: Motion) -> None:
        if len(motion):
            self._guard.update(motion, self._corrected)
            self._headroom.update(motion)
            self._derating.update(motion)

    def reset(self, reset: Reset) -> None:
        self._guard.reset(reset)

    def state(self) -> CompensatorState:
        return self._guard.state()

    def load(self, state: CompensatorState) -> None:
        self._guard.load(state)

    @np.errstate(all="ignore")
    def plan(self, inputs: CompensatorInputs) -> CorrectionModel:
        speeds, rest = self._speeds, self._rest
        torque, allowed = self._torque(inputs, speeds)
        guided = curves.at_reference(torque, speeds, rest)
        sensed = curves.at_measured(torque, speeds, rest, inputs)
        usable = np.isfinite(guided + sensed).all(axis=0) & (allowed > 0).any(axis=0)
        limit = np.where(usable, self._limit, 0.0)
        guided, sensed = (np.where(usable, np.clip(t, -limit, limit), 0) for t in (guided, sensed))
        self._corrected, gain = np.asarray(guided.any(axis=0)), self._guard.gains
        take_up, brake = self._take_up(inputs)
        brake_limit = gain * np.minimum(allowed[curves.KNOTS], limit)
        effort = EffortChannel(
            speeds,
            gain * guided,
            gain * sensed,
            limit,
            self._slew,
            rest,
            take_up,
            brake,
            brake_limit,
        )
        return CorrectionModel(effort)

    def findings(self) -> list[Finding]:
        return self._guard.findings()

    @np.errstate(all="ignore")
    def preview(self, inputs: CompensatorInputs) -> Array:
        """The Nm that each joint would get at its usual speed, had it no limit of its own."""
        torque, _ = self._torque(inputs, inputs.speed[None])
        return np.asarray(np.nan_to_num(abs(torque[0])))

    @np.errstate(all="ignore")
    def advice(self, inputs: CompensatorInputs) -> list[Advice | None]:
        heat, supply = self._headroom.heat(inputs), self._headroom.supply(inputs)
        return self._derating.advice(inputs, heat, supply)

    def _torque(self, inputs: CompensatorInputs, velocity: Array) -> tuple[Array, Array]:
        """The correction while sliding at each velocity, and the most that it could be."""
        allowed = self._headroom.room(inputs, velocity)
        if self._ideal is None:
            # The rise that ends the joint's life. A gear that takes more is left to stall.
            speed = np.maximum(abs(velocity), WORKING_SPEED * inputs.speed)
            worn_out = self._end_of_life * curves.sliding(inputs.baseline, speed, inputs.load)
            allowed = np.minimum(allowed, worn_out)
        allowed = np.where(inputs.known & self._eligible & (allowed > 0), allowed, 0.0)
        wanted = curves.excess(inputs, self._ideal or inputs.baseline, velocity)
        cool = 1 - self._headroom.heat(inputs)
        return cool * np.clip(wanted, -allowed, allowed), np.where(cool > 0, cool * allowed, 0.0)

    def _take_up(self, inputs: CompensatorInputs) -> tuple[Array, Array]:
        """The travel and strength of a brake that takes about J·v² out of crossing the backlash.

        It acts by the share of backlash that is new, and not where load holds the teeth together.
        """
        backlash = inputs.backlash
        new = 1 - (0.0 if self._ideal else inputs.backlash_baseline) / backlash
        brake = new * inputs.inertia / backlash
        loose = (inputs.load < inputs.friction) & (backlash > 0) & (backlash < 1)
        loose &= (new > 0) & (brake > 0) & (brake < LARGEST)
        return np.where(loose, TAKE_UP * backlash, 0.0), np.where(loose, brake, 0.0)
