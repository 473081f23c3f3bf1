"""Identifies each joint's position loop from its reference, position and torque.

For a PID loop with any feedforward of the load, the following error e is

    e = τ/kp − (kd/kp)·ė − (ki/kp)·∫e + terms in the load, acceleration and velocity

Friction is in τ and in none of the other terms, so this is the stiffness that friction meets.
Nobody tells the twin whether its offsets are applied. If they are, the loop's own error is e plus
the offset, so both are fitted, and the better fit decides.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Estimate, Indices, Mask, Motion, Rows, Unknown, zeroed
from twin_node.core.backlash.measurements import Measurement, Measurements
from twin_node.core.dynamics.integral import Averager
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.joint import Joint
from twin_node.state.schema import LoopState, ServoLoopsState

WINDOW, TICK = 10.0, 0.05
"""Seconds of one fit, which is a few moves; and of the means that it is made on, against noise."""

LEAST_TICKS = 20
"""In motion, each way."""

INDEPENDENT = 0.2
"""Share of the ticks that count as independent."""

EXPLAINED = 0.7
"""Of the following error that the other terms leave: the share that the torque must explain."""

BETTER = 1.5
"""Times by which one fit's residual must be under the other's, unless they say the same."""

SAME = 0.1
"""Share within which two fits' compliances say the same."""

RETUNED = 1.5
"""Times by which one fit must be stiffer than the last ones, to replace them at once."""

UNFED = 0.2
"""Share of its load under which a loop's feedforward counts as none."""

CLEAR = 3.0
"""Standard deviations from which a compliance or a washout is not zero."""

_NO_REFERENCE = "it needs the controller's reference position, and motion both ways"
_NO_TORQUE = Unknown("it needs the motor's torque")
_NO_FIT = Unknown("its following error is too small or brief to fit, or not a PID loop's")


@dataclass(frozen=True)
class ServoLoop:
    """How a joint's motor yields to a torque."""

    compliance: Estimate  # 1/kp, in rad/Nm.
    washout: float  # ki/kp, in 1/s: the rate at which an integrator takes the error away.
    droops: bool  # It yields to all of its load alike, having no integrator and no feedforward.

    @property
    def stiffness(self) -> Estimate:
        """kp, in Nm/rad."""
        value, sd = self.compliance.value, self.compliance.sd
        return Estimate(1 / value, sd / value**2)


@dataclass(frozen=True)
class _Ticks(Rows):
    error: Array
    offset: Array
    torque: Array
    load: Array
    position: Array
    velocity: Array
    acceleration: Array


@dataclass(frozen=True)
class _Fit:
    values: Array  # Compliance, washout, and 1 if it droops.
    errors: Array
    scatter: float
    explained: float

    @property
    def droops(self) -> bool:
        return bool(self.values[2])


class _Loop:
    def __init__(self) -> None:
        self.readings = [Measurements(_NO_REFERENCE) for _ in range(3)]
        self.applied = False


class ServoLoops:
    """`j` is a joint's place in the configuration."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints, self._loops = joints, [_Loop() for _ in joints]
        self._waiting: list[_Ticks] = []
        self._now = 0.0

    def commanded(self, motion: Motion, offset: Array) -> Motion:
        """With the setpoints that the servos were given, so that an offset hides no wear."""
        applied = offset * [loop.applied for loop in self._loops]
        return replace(motion, reference_position=motion.reference_position + applied)

    def update(self, motion: Motion, load: Array, offset: Array) -> None:
        """`offset` is what the twin offered for each sample, and the reference is without it."""
        self._now = float(motion.t[-1])
        referenced = np.isfinite(motion.reference_position)
        if motion.dt[0] == 0 or not referenced.any():
            self._waiting = []
        if not referenced.any():
            return
        edges = step_edges(motion.t)
        ticks, places = _ticks(motion, load, offset, edges)
        for (first, end), (start, stop) in zip(pairwise(edges), pairwise(places), strict=True):
            if not referenced[first:end].any():
                self._waiting = []
            elif stop > start:
                self._waiting.append(ticks[start:stop])
                if motion.t[end - 1] - self._waiting[0].t[0] >= WINDOW - 2 * TICK:
                    self._measure_all()

    def loop(self, j: int) -> ServoLoop | Unknown:
        readings = [each.estimate(self._now) for each in self._loops[j].readings]
        if reasons := [each for each in readings if isinstance(each, Unknown)]:
            return reasons[0]
        compliance, washout, droops = (each for each in readings if isinstance(each, Estimate))
        if compliance.value <= CLEAR * compliance.sd:
            return _NO_FIT
        rate = washout.value if washout.value > CLEAR * washout.sd else 0.0
        return ServoLoop(compliance, rate, droops.value == 1 and not rate)

    def applied(self, j: int) -> bool:
        """Whether its following error shows that the offsets reach it."""
        return self._loops[j].applied

    def reset(self, reset: Reset) -> None:
        """A new drive may be tuned in another way."""
        for j in reset.indices("replace", "effort_scale", "transmission"):
            self._loops[j], self._waiting = _Loop(), []

    def state(self) -> ServoLoopsState:
        own = (LoopState([each.state() for each in x.readings], x.applied) for x in self._loops)
        names = (joint.name for joint in self._joints)
        return ServoLoopsState(self._now, dict(zip(names, own, strict=True)))

    def load(self, state: ServoLoopsState) -> None:
        self._now = state.time
        for j, own in stored([joint.name for joint in self._joints], state.joints):
            self._loops[j].applied = own.applied
            for readings, kept in zip(self._loops[j].readings, own.readings, strict=True):
                readings.load(kept)

    def _measure_all(self) -> None:
        window, self._waiting = _Ticks.join(self._waiting), []
        for j in range(len(self._joints)):
            columns = {name: x[:, j] for name, x in vars(window).items() if name != "t"}
            self._measure(j, _Ticks(window.t, **columns))

    def _measure(self, j: int, data: _Ticks) -> None:
        loop, joint = self._loops[j], self._joints[j]
        way = np.sign(data.velocity) * (abs(data.velocity) > joint.rest_speed)
        sensed = np.isfinite(data.torque).mean() > 0.5 and joint.config.torque_sensor == "motor"
        data = data if sensed else replace(data, torque=way)  # Friction's shape, if not its size.
        usable = np.isfinite(data.error + data.torque + data.position + data.velocity)
        if min(np.sum(usable & (way == side)) for side in (-1, 1)) < LEAST_TICKS:
            return
        plain = chosen = _fit(data, data.error, usable)
        if data.offset.any():
            shifted = _fit(data, data.error + data.offset, usable)
            if plain.droops != shifted.droops:  # An offset for droop is the load's own shape.
                loop.applied = shifted.droops
            elif max(plain.scatter, shifted.scatter) > BETTER * min(plain.scatter, shifted.scatter):
                loop.applied = shifted.scatter < plain.scatter
            elif not math.isclose(plain.values[0], shifted.values[0], rel_tol=SAME):
                return
            chosen = shifted if loop.applied else plain
        if not sensed:
            loop.readings[0].add(_NO_TORQUE)
            return
        # A loop that has stopped fitting must outvote the readings from before.
        values = chosen.values * (chosen.explained > EXPLAINED)
        before = loop.readings[0].estimate(self._now)
        if isinstance(before, Estimate) and 0 < RETUNED * values[0] < before.value:
            loop.readings = _Loop().readings  # Offsets for the softer loop would overshoot.
        for readings, value, sd in zip(loop.readings, values, chosen.errors, strict=True):
            readings.add(Measurement(float(data.t[-1]), float(value), float(sd)))


def _ticks(motion: Motion, load: Array, offset: Array, edges: Indices) -> tuple[_Ticks, Indices]:
    """Each half second between the `edges` in equal ticks, and the edges among those."""
    t = motion.t - motion.t[0]
    spans = t[edges[1:] - 1] - t[edges[:-1]]
    counts = (spans / TICK + 0.5).astype(int) * (spans >= TICK)
    places, owner = np.cumsum([0, *counts]), np.arange(len(counts)).repeat(counts)
    length = spans[owner] / counts[owner]
    start = t[edges[owner]] + length * (np.arange(places[-1]) - places[owner])
    error = motion.reference_position - motion.position
    own = motion.position, motion.velocity, motion.acceleration
    table = np.hstack([error, offset, motion.torque, load, *own])
    means = np.hsplit(Averager(t, start, start + length)(table), 7)
    return _Ticks(motion.t[0] + start + length / 2, *means), places


def _fit(data: _Ticks, error: Array, usable: Mask) -> _Fit:
    t, error = data.t - data.t[0], zeroed(error)
    integral = np.cumsum(error * np.gradient(t)) - error * np.gradient(t) / 2
    damping = *np.gradient(np.array([error, zeroed(data.offset)]), t, axis=1), data.velocity
    # A reference that is stamped a little off adds velocity to e, and so position to its integral.
    others = data.load, data.acceleration, data.position, t, np.ones(len(t))
    terms = zeroed(np.column_stack([data.torque, -integral, *damping, *others]))[usable]
    sizes, error = np.linalg.norm(terms, axis=0) + 1e-30, error[usable]
    terms = terms / sizes
    inverse = np.linalg.inv(terms.T @ terms + 1e-10 * np.eye(len(sizes)))
    values = inverse @ (terms.T @ error)
    left = float(np.sum((error - terms @ values) ** 2))
    gained = values[0] ** 2 / inverse[0, 0]  # By how much more would be left without the torque.

    # All that the torque and the damping leave is some controller's feedforward, or an integrator.
    damped, fed = terms[:, 2:5], error - values[0] * terms[:, 0]
    fed -= damped @ np.linalg.lstsq(damped, fed)[0]
    droops = np.linalg.norm(fed) < UNFED * values[0] / sizes[0] * sizes[5]

    errors = np.sqrt(np.diag(inverse) * left / (INDEPENDENT * len(error))) / sizes
    scatter, explained = math.sqrt(left / len(error)), float(gained / (gained + left + 1e-30))
    return _Fit(np.r_[(values / sizes)[:2], droops], np.r_[errors[:2], 0.0], scatter, explained)
