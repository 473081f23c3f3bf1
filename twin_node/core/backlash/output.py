"""Gathers one joint's output-encoder samples, and measures once there are enough."""

from itertools import compress, pairwise

import numpy as np

from twin_node.common.signals import Array, Indices, Motion
from twin_node.core.backlash import alignment, pushes, twist
from twin_node.core.backlash.alignment import Twists
from twin_node.core.backlash.flanks import LEAST_TICKS, LIGHT_LOAD
from twin_node.core.backlash.measurements import Measurements
from twin_node.core.backlash.regression import ticks
from twin_node.model.joint import Joint

WINDOW = 10.0
"""Seconds between attempts to measure: a few moves."""

MEMORY, KEPT = 600.0, 500
"""Seconds for which one flank's samples wait for the other's, and how many do. Over longer, offsets
drift."""

HELD_MEAN = 0.05
"""Seconds over which a held joint's samples are averaged, against ringing and coarse counts."""

SHORTEST_HOLD, LONGEST_HOLD = 30, 1200
"""Means in which two pushes just fit, and after which a hold is measured though it goes on."""

SETTLING = 1.0
"""Seconds at the start of a hold in which a servo may still be on its way."""


class OutputEncoder:
    """What an encoder on the far side of one joint's gear shows."""

    def __init__(self, joint: Joint) -> None:
        self._joint = joint
        self.seen, self.inertia = False, 0.0  # The latter is the link's, of late.
        self.twist = Measurements("the joint has not yet moved enough, nor been pushed both ways")
        self.pushed = Measurements(self.twist.reason, least=2)
        self.stiffness = Measurements("the joint has not yet moved enough under a known load")
        self.lost_motion = Measurements(self.twist.reason)
        self.output_friction = Measurements(self.twist.reason)
        self._waiting: list[Twists] = []
        self._moving: Twists | None = None
        self._held: Twists | None = None

    def add(self, motion: Motion, load: Array, j: int, edges: Indices) -> None:
        """Take column `j` of a step whose half seconds have these `edges`, and the joint's load.

        A servo whose only encoder is on its output gives one position twice. Its reference then
        stands in for the motor's angle, which is true enough only while it holds.
        """
        motor, output = motion.position[:, j], motion.output_position[:, j]
        sent = np.logical_or.reduceat(np.isfinite(output), edges[:-1])
        apart = np.logical_or.reduceat(abs(motor - output) > 0, edges[:-1])
        apart = apart.repeat(edges[1:] - edges[:-1])
        motor = np.where(apart, motor, motion.reference_position[:, j])
        velocity = np.where(apart, motion.velocity[:, j], np.nan)
        loads = motion.acceleration[:, j], motion.torque[:, j], load
        new = Twists(motion.t, motor - output, motor, velocity, *loads)
        self.seen = self.seen or bool(np.isfinite(new.twist).any())
        for first, end in compress(pairwise(edges.tolist()), sent):
            self._waiting.append(new[first:end])
            if new.t[end - 1] - self._waiting[0].t[0] >= WINDOW - 0.1:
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
        new, self._waiting = Twists.join(self._waiting), []
        if np.isfinite(new.twist).any():
            self._follow_holds(new.means(HELD_MEAN))
            self._follow_motion(alignment.moving(new, self._joint.rest_speed))

    def _follow_motion(self, new: Twists) -> None:
        if not len(new):
            return
        data = Twists.join([self._moving, new]) if self._moving else new
        data = self._moving = data[data.t > data.t[-1] - MEMORY]
        if ticks(data.t) < 4 * LEAST_TICKS:
            return
        backlash, stiffness, lost_motion, output_friction = twist.measure(
            data, self._joint.rotary, self.inertia
        )
        self.twist.add(backlash)
        self.stiffness.add(stiffness)
        self.lost_motion.add(lost_motion)
        self.output_friction.add(output_friction)
        self._moving = _thinned(data) if backlash in (twist.ONE_FLANK, twist.NO_FLANKS) else None

    def _follow_holds(self, new: Twists) -> None:
        data = Twists.join([self._held, new]) if self._held else new
        moved = abs(np.diff(data.position)) > self._joint.rest_speed * HELD_MEAN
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
        if len(hold) > 1 and not np.ptp(hold.load) > LIGHT_LOAD * abs(hold.load).max():
            for reading in pushes.measure(hold.t, hold.twist):
                self.pushed.add(reading)


def _thinned(data: Twists) -> Twists:
    """At most `KEPT` samples under each sign of the load, so that a rare one is not crowded out."""
    sides = np.flatnonzero(data.load > 0), np.flatnonzero(~(data.load > 0))
    return data[np.sort(np.concatenate([rows[:: len(rows) // KEPT + 1] for rows in sides]))]
