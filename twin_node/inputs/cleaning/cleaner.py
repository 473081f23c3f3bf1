"""The stages of cleaning, in their order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from twin_node.common.signals import Finding, JointBlock
from twin_node.inputs.cleaning.alignment import Aligner
from twin_node.inputs.cleaning.angles import Unwrapper
from twin_node.inputs.cleaning.clock import JointClock
from twin_node.inputs.cleaning.frozen import FrozenSignal, at_peak
from twin_node.inputs.cleaning.merging import Merger
from twin_node.inputs.cleaning.problems import Problems
from twin_node.inputs.cleaning.ticks import TickSpreader
from twin_node.inputs.cleaning.values import Scrubber
from twin_node.inputs.cleaning.zeros import ZeroFilter
from twin_node.model.config import Config


class Cleaner:
    """Turns rows in their order of arrival into one row for each sample of the robot.

    Times come out finite and strictly increasing, except where the clock has jumped back. Clean
    rows pass unchanged and at once. A row that only later ones can explain waits for them: the
    first, one after a gap, one that repeats a stamp or lacks some joints, and one of only zeros.

    `wraps` says which joints are rotary, and so may wrap at ±π.
    """

    def __init__(self, config: Config, wraps: Sequence[bool]) -> None:
        joints = len(config.joints)
        self._problems = Problems(config.joint_names)
        self._scrubber = Scrubber(config, self._problems)
        self._aligner = Aligner(joints)
        self._ticks = TickSpreader(joints, self._problems)
        self._clock = JointClock(joints, self._problems)
        self._zeros = ZeroFilter(joints, self._problems)
        self._merger = Merger(joints)
        self._unwrapper = Unwrapper(wraps)
        peaks = [
            (own.ratings.peak_torque or np.inf) / abs(own.torque_per_effort)
            for own in config.joints.values()
        ]
        self._frozen = [
            FrozenSignal("effort", partial(at_peak, peaks=np.array(peaks)), joints, self._problems),
            # A servo's PWM limit is a setting, so any value but zero may be it.
            FrozenSignal("pwm", lambda duty: duty != 0, joints, self._problems),
        ]

    @property
    def now(self) -> float:
        """The newest stamp that is believed, or NaN."""
        return self._clock.now

    def clean(self, block: JointBlock) -> JointBlock:
        """The samples that these rows complete."""
        block = self._scrubber.scrub(block)
        if not len(block):
            return block
        block = self._aligner.align(block)
        block = self._zeros.filter(self._clock.check(self._ticks.spread(block)))
        return self._finish(self._merger.merge(block))

    def flush(self, newest: float = math.nan) -> JointBlock:
        """The samples that were waiting for a later row. Cleaning may go on afterwards.

        `newest` is the time that the twin has reached, from this data or earlier.
        """
        last = JointBlock.join([self._clock.check(self._ticks.flush()), self._clock.flush(newest)])
        last = self._zeros.filter(last)
        timed = JointBlock.join([last, self._zeros.flush()])
        return self._finish(JointBlock.join([self._merger.merge(timed), self._merger.flush()]))

    def findings(self, since: float = math.nan) -> list[Finding]:
        """What is wrong with the data now, or has been `since`: one finding of each kind."""
        return self._problems.findings(since, self.now)

    def _finish(self, block: JointBlock) -> JointBlock:
        if len(block):
            block = self._unwrapper.unwrap(block)
            for frozen in self._frozen:
                block = frozen.blank(block)
        return block
