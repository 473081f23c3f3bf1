"""Backs a joint's correction off while the joint oscillates.

Oscillation is reversing again and again without being asked to. Ripple that rides on a motion
does not reverse it, noise goes nowhere, and ringing after a stop dies away, so none of them counts.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from twin_node.common.lifecycle import Reset, stored
from twin_node.common.signals import Array, Finding, Indices, Mask, Motion, zeroed
from twin_node.model.joint import Joint
from twin_node.state.schema import BackOffState, CompensatorState

SLOWEST = 0.4
"""Seconds between reversals at the most. Position loops ring faster, and most work is slower."""

SUSTAINED = 1.5
"""Seconds of such reversals that make an oscillation."""

SWING = 0.01
"""Seconds at the rest speed: the least travel between two reversals (0.2 mrad by default)."""

HALF_LIFE = 0.5
"""Seconds of further oscillation that halve the correction."""

CALM = 30.0
"""Seconds without oscillation before the correction starts to return. Each relapse doubles it."""

RETURN = 30.0
"""Seconds that it then takes from none to all."""


class _Watch:
    """One joint's reversals, and the share of its correction that it may have."""

    def __init__(self, rest_speed: float) -> None:
        self._rest_speed = rest_speed
        self._side, self._travel = 0.0, np.zeros(2)  # Since the last reversal: made, and asked for.
        self._setpoint = np.nan
        self._first = self._last = self._shaken = -np.inf
        self._calm = CALM / 2
        self._returning = True
        self.gain = 1.0

    def update(self, motion: Motion, column: int) -> None:
        """Take half a second."""
        velocity, asked = zeroed(motion.velocity[:, column]), self._asked(motion, column)
        # A gait reverses too, and must.
        stepped = 0 < np.count_nonzero(motion.stance[:, column]) < len(motion)
        for t, unasked in self._reversals(motion, velocity, asked):
            if not 0 <= t - self._last <= SLOWEST or not unasked or stepped:
                self._first = t
            self._last = t

        now, seconds = motion.t[-1], motion.dt.sum()
        if self._last - self._first >= SUSTAINED and 0 <= now - self._last <= SLOWEST:
            self._calm *= 2 if self._returning else 1
            self._shaken, self._returning = now, False
            self.gain *= 0.5 ** (seconds / HALF_LIFE)
        elif abs(now - self._shaken) > self._calm:
            self._returning = True
            self.gain = min(self.gain + seconds / RETURN, 1.0)

    def state(self) -> BackOffState:
        return BackOffState(self.gain, self._calm, self._shaken, self._returning)

    def load(self, state: BackOffState) -> None:
        self.gain, self._calm, self._returning = state.gain, state.calm, state.returning
        self._shaken = state.shaken

    def _asked(self, motion: Motion, column: int) -> Array:
        """The travel that the reference asked for since the sample before; zero without one."""
        setpoint = np.concatenate([[self._setpoint], motion.reference_position[:, column]])
        self._setpoint, given = setpoint[-1], motion.reference_velocity[:, column] * motion.dt
        changes = (setpoint[1:] - setpoint[:-1]) * (motion.dt != 0)
        return zeroed(np.where(np.isnan(given), changes, given))

    def _reversals(self, motion: Motion, velocity: Array, asked: Array) -> list[tuple[float, bool]]:
        """When each swing ended, and whether it was mostly not what the reference asked for."""
        fast = (abs(velocity) > self._rest_speed / 2).nonzero()[0]
        sides = np.concatenate([[self._side], np.sign(velocity[fast])])
        turns, self._side = fast[sides[1:] != sides[:-1]], sides[-1]
        travel = self._travel + np.array([motion.dt * velocity, asked]).T.cumsum(axis=0)
        marks = np.concatenate([[[0, 0]], travel[turns]])
        swings, self._travel = marks[1:] - marks[:-1], travel[-1] - marks[-1]
        return [
            (t, abs(moved - wanted) > abs(moved) / 2)
            for t, (moved, wanted) in zip(motion.t[turns], swings, strict=True)
            if abs(moved) > SWING * self._rest_speed
        ]


class OscillationGuard:
    def __init__(self, joints: Sequence[Joint]) -> None:
        self._joints, self._names = joints, [joint.name for joint in joints]
        self._watches = [_Watch(joint.rest_speed) for joint in joints]

    def update(self, motion: Motion, edges: Indices, corrected: Mask) -> None:
        """Watch the joints that are `corrected`, and those that are still backed off."""
        watched = (corrected | (self.gains < 1)).nonzero()[0].tolist()
        for first, end in pairwise(edges.tolist()) if watched else ():
            half_second = motion[first:end]
            for column in watched:
                self._watches[column].update(half_second, column)

    def reset(self, reset: Reset) -> None:
        for j in reset.indices("replace"):
            self._watches[j] = _Watch(self._joints[j].rest_speed)

    def state(self) -> CompensatorState:
        return CompensatorState(
            dict(zip(self._names, map(_Watch.state, self._watches), strict=True))
        )

    def load(self, state: CompensatorState) -> None:
        for j, own in stored(self._names, state.joints):
            self._watches[j].load(own)

    @property
    def gains(self) -> Array:
        return np.array([watch.gain for watch in self._watches])

    def findings(self) -> list[Finding]:
        message = (
            "{} oscillated, so its correction is backed off until it has been calm for a while. "
            "Send the controller's reference, lower `max_correction` or `max_offset`, or raise "
            "`rest_speed`."
        )
        return [
            Finding("load", "oscillation", "warning", message.format(name), joint=name)
            for name, watch in zip(self._names, self._watches, strict=True)
            if watch.gain < 1
        ]
