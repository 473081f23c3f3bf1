"""Turns the joints' condition into the model that the fast loop evaluates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twin_node.common.lifecycle import Reset
from twin_node.common.signals import Array, Finding, Motion, zeroed
from twin_node.core.compensation import curves
from twin_node.core.compensation.derating import Advice, Derating
from twin_node.core.compensation.guard import OscillationGuard
from twin_node.core.compensation.headroom import Headroom
from twin_node.core.compensation.inputs import CompensatorInputs
from twin_node.core.compensation.model import CorrectionModel, EffortChannel, MotorChannel
from twin_node.core.compensation.persistence import Persistence
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.config import Config
from twin_node.model.joint import Joint, declared_friction
from twin_node.model.linkage import LARGEST
from twin_node.model.transmission import Transmission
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

HELP_AFTER = 15.0
"""Seconds of motion for which a rise in friction must last before it is corrected. The estimator
takes a surprise for friction after 5 s, and each joint needs a few moves to show that it shares it.
"""

DRAG_AFTER = 60.0
"""The same for drag and the brake, which push against the motion. A joint that has become freer
loses little by waiting, and torques that fit no model raise their alert only after 30 s."""


class FrictionCompensator:
    """Never raises for its inputs: a joint whose numbers make no sense gets no correction."""

    def __init__(self, joints: Sequence[Joint], config: Config, transmission: Transmission) -> None:
        own = [joint.config for joint in joints]
        limit = np.array([c.max_correction for c in own])
        slew = np.array([c.max_correction_rate or c.max_correction / RISE_TIME for c in own])
        self._transmission = transmission
        self._joint_limit, self._joint_slew = limit, slew
        # A motor may take all of its joints' limits, which the fast loop shares out. Its rate is
        # such that no joint's is passed when all motors reverse at once.
        reach = abs(self._transmission.coupling)
        self._limit = np.array([(limit[row > 0] / row[row > 0]).min() for row in reach])
        self._slew = np.array([(slew / reach.sum(axis=0))[row > 0].min() for row in reach])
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
        self._offset = np.array([c.max_offset > 0 for c in own])
        self._help = Persistence(HELP_AFTER)
        self._drag, self._brake = Persistence(DRAG_AFTER), Persistence(DRAG_AFTER)
        self._moved = np.zeros(len(joints))  # Seconds in motion since the last plan.
        self._fastest = np.zeros(len(joints))

    def update(self, motion: Motion) -> None:
        if len(motion):
            edges = step_edges(motion.t)
            self._guard.update(motion, edges, self._corrected | self._offset)
            self._headroom.update(motion, edges)
            self._derating.update(motion)
            speed = abs(zeroed(motion.velocity))
            self._moved += motion.dt @ (speed > self._rest)
            self._fastest = np.maximum(self._fastest, speed.max(axis=0))

    def reset(self, reset: Reset) -> None:
        self._guard.reset(reset)

    def state(self) -> CompensatorState:
        return self._guard.state()

    def load(self, state: CompensatorState) -> None:
        self._guard.load(state)

    @np.errstate(all="ignore")
    def plan(self, inputs: CompensatorInputs) -> CorrectionModel:
        """The next model. Beyond what the first one gave, it gives only what has lasted."""
        speeds, rest = self._speeds, self._rest
        take_up, brake = self._take_up(inputs)
        excess, brake = self._lasting(inputs, self._excess(inputs), brake)
        torque, allowed = self._torque(inputs, excess)
        guided = curves.at_reference(torque, speeds, rest)
        sensed = curves.at_measured(torque, speeds, rest, inputs)
        usable = np.isfinite(guided + sensed).all(axis=0) & (allowed > 0).any(axis=0)
        limit = np.where(usable, self._limit, 0.0)
        guided, sensed = (np.where(usable, np.clip(t, -limit, limit), 0) for t in (guided, sensed))
        self._corrected, gain = np.asarray(guided.any(axis=0)), self._guard.gains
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
        return self._for_joints(effort)

    @property
    def gains(self) -> Array:
        """The share of its torque, and of its offset, that the oscillation guard leaves a joint."""
        return self._guard.gains

    def findings(self) -> list[Finding]:
        return self._guard.findings()

    @np.errstate(all="ignore")
    def preview(self, inputs: CompensatorInputs) -> Array:
        """The most Nm that each joint would get, brake included, had it no limit of its own.

        That is at any speed up to its top working speed, or the fastest that it has been seen at.
        """
        torque, allowed = self._torque(inputs, self._excess(inputs))
        top, speed = np.fmax(WORKING_SPEED * inputs.speed, self._fastest), abs(self._speeds)
        # The fast loop interpolates, so the first knot beyond that speed counts too.
        top = np.where(speed >= top, speed, speed[-1]).min(axis=0)
        guided = curves.at_reference(torque, self._speeds, self._rest)
        braking = np.minimum(self._take_up(inputs)[1] * top**2, allowed[curves.KNOTS])
        return zeroed(np.where(speed <= top, abs(guided), 0).max(axis=0) + braking)

    @np.errstate(all="ignore")
    def advice(self, inputs: CompensatorInputs) -> list[Advice | None]:
        heat, supply = self._headroom.heat(inputs), self._headroom.supply(inputs)
        return self._derating.advice(inputs, heat, supply)

    def _for_joints(self, motors: EffortChannel) -> CorrectionModel:
        """Coupled joints get only their envelope, and their motors a channel of their own."""
        if not (groups := self._transmission.groups):
            return CorrectionModel(motors)
        alone = ~np.isin(range(len(motors.limit)), np.concatenate(groups))
        joints = replace(
            motors,
            at_reference=motors.at_reference * alone,
            at_measured=motors.at_measured * alone,
            limit=np.where(alone, motors.limit, self._joint_limit),
            slew=self._joint_slew,
            take_up=motors.take_up * alone,
        )
        return CorrectionModel(joints, MotorChannel(self._transmission.coupling, motors))

    def _excess(self, inputs: CompensatorInputs) -> Array:
        return curves.excess(inputs, self._ideal or inputs.baseline, self._speeds)

    def _lasting(
        self, inputs: CompensatorInputs, excess: Array, brake: Array
    ) -> tuple[Array, Array]:
        """As much of the excess friction, and of the brake, as has lasted."""
        evidence = self._moved, inputs.known
        self._moved = np.zeros_like(self._moved)
        helping = self._help.update(np.maximum(excess, 0), *evidence)
        dragging = self._drag.update(np.maximum(-excess, 0), *evidence)
        lasting = np.where(np.isfinite(excess), helping - dragging, np.nan)
        return lasting, self._brake.update(brake, *evidence)

    def _torque(self, inputs: CompensatorInputs, excess: Array) -> tuple[Array, Array]:
        """The correction while sliding at each knot's velocity, and the most that it could be."""
        velocity = self._speeds
        allowed = self._headroom.room(inputs, velocity)
        if self._ideal is None:
            # The rise that ends the joint's life. A gear that takes more is left to stall.
            speed = np.maximum(abs(velocity), WORKING_SPEED * inputs.speed)
            worn_out = self._end_of_life * curves.sliding(inputs.baseline, speed, inputs.load)
            allowed = np.minimum(allowed, worn_out)
        allowed = np.where(inputs.known & self._eligible & (allowed > 0), allowed, 0.0)
        wanted = np.sign(velocity) * curves.significant(inputs, excess)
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
