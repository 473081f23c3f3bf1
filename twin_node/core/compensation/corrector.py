"""Evaluates a correction model for each joint state, inside the safety envelope.

The rule is that a correction needs fresh, consistent evidence, and any doubt takes it to zero.
`Corrector._step` applies it: one gain for each joint, which any doubt zeroes and only time raises.

Whatever it is fed, each output is finite and within its joint's limit, and differs from the one
before by at most the slew rate times the time between them. It never sees effort, so neither
contact forces nor its own output can feed back into it.

The arithmetic is on plain floats: for an arm's few joints, that is faster than NumPy's calls.
"""

from __future__ import annotations

from bisect import bisect
from math import inf, isfinite, nan, pi, remainder, sin, tau

import numpy as np

from twin_node.common.signals import GAP, Array, Motion
from twin_node.core.compensation.model import LARGEST, CorrectionModel
from twin_node.core.compensation.plausibility import SLACK, TravelCheck

FRESH = 2.0
"""Seconds for which a model holds in full. The estimator sends several in that time."""

FADE = 1.0
"""Seconds over which corrections come in, and go out once the model is no longer fresh."""

STALE = 0.05
"""Seconds without a sample of a joint after which it gets no correction."""

DEAD_BAND = 0.25
"""Rest speeds under which a measured velocity is taken for noise."""

REFERENCE_DEAD_BAND = 0.01
"""Rest speeds under which a reference has stopped. One that is filtered never reaches zero."""

SMOOTHING = 0.004
"""Seconds over which measured velocity is averaged: less noise, for little more delay."""

TURNED = 0.25
"""Rest speeds in the other direction at which a reference has reversed."""


class _Joint:
    """One joint's share of the model, and its memory of the last state."""

    def __init__(self) -> None:
        self.knots = [0.0]
        self.at_reference = self.at_measured = [(0.0, 0.0)] * 2
        self.limit = self.slew = self.rest_speed = 0.0
        self.take_up = self.brake = self.brake_limit = 0.0
        self.position = self.turning_point = nan
        self.velocity = self.wanted = self.output = self.gain = self.heading = 0.0
        self.silence = inf
        self.doubt: str | None = None
        self.measured, self.reference = TravelCheck(paired=True), TravelCheck(paired=True)
        self.following = TravelCheck(paired=False)

    def scale(self, rest_speed: float) -> None:
        self.rest_speed, self.measured.still = rest_speed, DEAD_BAND * rest_speed
        self.reference.still = self.following.still = REFERENCE_DEAD_BAND * rest_speed
        self.measured.slack = self.reference.slack = SLACK * rest_speed

    def observe(
        self,
        time: float,
        dt: float,
        position: float,
        velocity: float,
        setpoint: float,
        reference: float,
    ) -> None:
        """Set `wanted`, the correction before the envelope, and any `doubt` about its evidence.

        `reference` is the velocity at `setpoint`.
        """
        self.silence = silence = self.silence + dt
        if not -LARGEST < position < LARGEST:
            if silence >= STALE:
                self.doubt = "its position is missing"
            return
        if not -LARGEST < velocity < LARGEST and silence > 0:
            velocity = remainder(position - self.position, tau) / silence
        if -LARGEST < velocity < LARGEST:
            self.velocity = velocity + (self.velocity - velocity) / (1 + silence / SMOOTHING)
        self.position, self.silence, self.doubt = position, 0.0, None

        if -LARGEST < reference < LARGEST:
            if not self.following.update(time, position, reference):
                self.doubt = "its position does not follow its reference"
            placed = -LARGEST < setpoint < LARGEST
            if placed and not self.reference.update(time, setpoint, reference):
                self.doubt = "its reference's position does not bear out the reference's velocity"
            velocity, table, still = reference, self.at_reference, self.reference.still
            braking = self._braking(setpoint, reference) if self.take_up else 0.0
        else:
            velocity, table, still = self.velocity, self.at_measured, self.measured.still
            braking = self.heading = 0.0
        if not self.measured.update(time, position, self.velocity):
            self.doubt = "its position does not bear out its velocity"
        # A velocity that is too slow to be checked is no evidence.
        offset, slope = table[bisect(self.knots, velocity)]
        self.wanted = offset + slope * velocity - braking if abs(velocity) > still else 0.0

    def _braking(self, setpoint: float, reference: float) -> float:
        """After a reversal, the torque that holds the motor back across the backlash."""
        if reference * self.heading <= 0 and abs(reference) > TURNED * self.rest_speed:
            self.turning_point = setpoint if self.heading else nan
            self.heading = 1.0 if reference > 0 else -1.0
        travel = abs(setpoint - self.turning_point)
        if not travel < self.take_up:
            self.turning_point = nan
            return 0.0
        size = min(self.brake * reference * reference, self.brake_limit)
        return self.heading * size * sin(pi * travel / self.take_up) ** 2


def _segments(knots: Array, torques: Array) -> list[list[tuple[float, float]]]:
    """For each joint, the offset and slope before, between and after the knots."""
    slopes = np.pad(np.diff(torques, axis=0) / np.diff(knots, axis=0), ((1, 1), (0, 0)))
    offsets = np.vstack([torques[:1], torques - slopes[1:] * knots])
    pairs = zip(offsets.T.tolist(), slopes.T.tolist(), strict=True)
    return [list(zip(*pair, strict=True)) for pair in pairs]


class Corrector:
    """Gives zeros until it has a model. `now` is the caller's monotonic clock, in seconds."""

    def __init__(self, joints: int) -> None:
        self.enabled = True
        self._joints = [_Joint() for _ in range(joints)]
        self._missing = [nan] * joints
        self._loaded = self._stamp = self._advanced = -inf
        self._now, self._live = nan, True
        self._time = 0.0  # The sum of the steps: a clock that neither jumps nor goes back.

    def load(self, model: CorrectionModel, now: float) -> None:
        """Raises `ValueError`, and keeps the last model, if this one is for another robot."""
        if model.joints != len(self._joints):
            raise ValueError(f"correction model: {model.joints} joints, not {len(self._joints)}")
        effort = model.effort
        at_reference = _segments(effort.velocity, effort.at_reference)
        at_measured = _segments(effort.velocity, effort.at_measured)
        for i, joint in enumerate(self._joints):
            joint.knots = effort.velocity[:, i].tolist()
            joint.at_reference, joint.at_measured = at_reference[i], at_measured[i]
            joint.limit, joint.slew = float(effort.limit[i]), float(effort.slew[i]) or joint.slew
            joint.take_up = float(effort.take_up[i])
            joint.brake, joint.brake_limit = float(effort.brake[i]), float(effort.brake_limit[i])
            joint.scale(float(effort.rest_speed[i]))
        self._loaded = now

    def doubts(self) -> list[str | None]:
        """For each joint that has a limit, what in its own signals withholds its correction."""
        return [joint.doubt if joint.limit else None for joint in self._joints]

    def step(
        self,
        now: float,
        stamp: float,
        position: Array,
        velocity: Array,
        reference_position: Array | None = None,
        reference_velocity: Array | None = None,
    ) -> Array:
        """The Nm to add to each joint's command. NaN, or None, is a value that is missing."""
        setpoints = self._missing if reference_position is None else reference_position.tolist()
        references = self._missing if reference_velocity is None else reference_velocity.tolist()
        outputs = self._step(
            now, stamp, position.tolist(), velocity.tolist(), setpoints, references
        )
        return np.array(outputs)

    def run(self, motion: Motion) -> Array:
        """The corrections for a block of samples, on the data's own clock."""
        state = motion.t, motion.t, motion.position, motion.velocity
        columns = *state, motion.reference_position, motion.reference_velocity
        rows = [self._step(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]
        return np.array(rows).reshape(len(motion), len(self._joints))

    def _step(
        self,
        now: float,
        stamp: float,
        positions: list[float],
        velocities: list[float],
        setpoints: list[float],
        references: list[float],
    ) -> list[float]:
        dt, live = self._tick(now, stamp)
        ceiling = 1 + (FRESH - (now - self._loaded)) / FADE
        ceiling = min(ceiling, 1.0) if ceiling > 0 and live and self.enabled else 0.0
        self._time = time = self._time + dt
        rise, outputs = dt / FADE, []
        rows = zip(self._joints, positions, velocities, setpoints, references, strict=True)
        for joint, position, velocity, setpoint, reference in rows:
            joint.observe(time, dt, position, velocity, setpoint, reference)
            wanted, limit = joint.wanted, joint.limit
            gain = joint.gain + rise if limit and not joint.doubt else 0.0
            joint.gain = gain = gain if gain < ceiling else ceiling
            wanted = gain * (limit if wanted > limit else -limit if wanted < -limit else wanted)
            change, most = wanted - joint.output, joint.slew * dt
            if change > most:
                wanted = joint.output + most
            elif change < -most:
                wanted = joint.output - most
            joint.output = wanted
            outputs.append(wanted)
        return outputs

    def _tick(self, now: float, stamp: float) -> tuple[float, bool]:
        """The seconds since the last state, and whether the stamps are still advancing.

        Stamps measure the step, since messages arrive in bursts. Where they jump or stand still,
        the caller's clock does.
        """
        waited, step = now - self._now, stamp - self._stamp
        waited = min(waited, GAP) if waited > 0 else 0.0
        self._now = now
        if isfinite(stamp) and not -GAP <= step <= 0:
            # The time for which they stood still has been counted already.
            dt = step if 0 < step <= GAP and self._live else waited
            self._stamp, self._advanced, self._live = stamp, now, True
            return dt, True
        self._live = live = now - self._advanced < STALE
        return (0.0 if live else waited), live
