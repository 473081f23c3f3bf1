"""Gathers one joint's output-encoder samples, and measures once there are enough."""

import numpy as np
from numpy.typing import NDArray

from twin_node.common.signals import Array, Motion
from twin_node.core.backlash import pushes, twist
from twin_node.core.backlash.measurements import Measurements
from twin_node.core.backlash.twist import Twists
from twin_node.model.robot import Joint

MEAN = 0.05
"""Seconds over which samples are averaged, against noise, ringing and coarse counts."""

WINDOW = 200
"""Means between attempts to measure: ten seconds, a few moves."""

MEMORY = 600.0
"""Seconds for which one flank's samples wait for the other's. Over longer, offsets drift."""

SHORTEST_HOLD, LONGEST_HOLD = 30, 1200
"""Means in which two pushes just fit, and after which a hold is measured though it goes on."""

SETTLING = 1.0
"""Seconds at the start of a hold in which a servo may still be on its way."""


def shorten(motion: Motion, load: Array, columns: NDArray[np.intp]) -> Array:
    """Means over `MEAN` seconds, as (means, fields of `Twists`, columns).

    A servo whose only encoder is on its output gives one position twice. Its reference then stands
    in for the motor's angle, which is true enough only while it holds.
    """
    position, output = motion.position[:, columns], motion.output_position[:, columns]
    alone = ~(abs(position - output) > 0).any(axis=0)
    motor = np.where(alone, motion.reference_position[:, columns], position)
    velocity = np.where(alone, np.nan, motion.velocity[:, columns])
    t, acceleration = np.broadcast_to(motion.t[:, None], motor.shape), motion.acceleration
    fields = t, motor - output, motor, velocity, acceleration[:, columns], load[:, columns]
    signals = np.stack(fields, axis=1)

    starts = np.flatnonzero(np.diff(motion.t // MEAN, prepend=-1))
    known = np.isfinite(signals[:, 1:2])  # The output's topic may be the slower one.
    counts = np.add.reduceat(known, starts, dtype=float)
    sums = np.add.reduceat(np.where(known, signals, 0.0), starts)
    means: Array = sums / np.where(counts > 0, counts, np.nan)
    return means


class OutputEncoder:
    """What an encoder on the far side of one joint's gear shows."""

    def __init__(self, joint: Joint) -> None:
        self._joint = joint
        self.seen = False
        self.twist = Measurements("the joint has not yet moved enough, nor been pushed both ways")
        self.pushed = Measurements(self.twist.reason, least=2)
        self.stiffness = Measurements("the joint has not yet moved enough under a known load")
        self._waiting: list[Array] = []
        self._count = 0
        self._moving: Twists | None = None
        self._held: Twists | None = None

    def add(self, means: Array) -> None:
        """Take (means, fields of `Twists`)."""
        self._waiting.append(means)
        self._count += len(means)
        if self._count >= WINDOW or not self.seen:
            self._digest()

    def interrupt(self) -> None:
        """After a gap the encoders may have been zeroed anew, so nothing carries over."""
        self._digest()
        if self._held:
            self._push_test(self._held)
        self._moving = self._held = None

    def _digest(self) -> None:
        if not self._waiting:
            return
        rows, self._waiting, self._count = np.concatenate(self._waiting), [], 0
        new = Twists(*rows[np.isfinite(rows[:, 1])].T)
        if len(new):
            self.seen = True
            self._follow_holds(new)
            self._follow_motion(new[abs(new.velocity) > self._joint.rest_speed])

    def _follow_motion(self, new: Twists) -> None:
        data = self._moving = Twists.join([self._moving, new]) if self._moving else new
        if not len(new) or len(data) < WINDOW // 3:
            return
        data = data[data.t > data.t[-1] - MEMORY]
        backlash, stiffness = twist.measure(data, self._joint.rotary)
        self.twist.add(backlash)
        self.stiffness.add(stiffness)
        self._moving = None
        if backlash is twist.ONE_FLANK:
            flanks = (np.flatnonzero(side * data.load > 0)[-WINDOW // 2 :] for side in (-1, 1))
            self._moving = data[np.sort(np.concatenate(list(flanks)))]

    def _follow_holds(self, new: Twists) -> None:
        data = Twists.join([self._held, new]) if self._held else new
        moved = abs(np.diff(data.position)) > self._joint.rest_speed * MEAN
        starts = np.concatenate([[0], np.flatnonzero(moved) + 1])
        for i in np.flatnonzero(np.diff(starts) > SHORTEST_HOLD):
            self._push_test(data[starts[i] : starts[i + 1]])
        self._held = data[starts[-1] :]
        if len(self._held) > LONGEST_HOLD:
            self._push_test(self._held)
            self._held = None

    def _push_test(self, hold: Twists) -> None:
        hold = hold[hold.t > hold.t[0] + SETTLING]
        # Where the model's load changes, other joints are moving: nobody is pushing.
        if len(hold) > 1 and not np.ptp(hold.load) > twist.LIGHT_LOAD * abs(hold.load).max():
            for reading in pushes.measure(hold.t, hold.twist):
                self.pushed.add(reading)
