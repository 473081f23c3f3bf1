"""Telling a stray stamp from a gap, and from a jump of the clock."""

from __future__ import annotations

import math

import numpy as np

from twin_node.common.signals import GAP, JointBlock
from twin_node.inputs.cleaning.problems import Problems

JITTER = 0.05
"""Seconds by which any stamp may lead the one before: a scheduler's hiccup."""

STEP_GROWTH = 4.0
"""In a slower stream, a step up to this many times the one before is ordinary too."""

LONGEST_FIRST_STEP = 365 * 86_400.0
"""Seconds. A first row this far before the second was stamped before the clock was set."""

LONGEST_LAST_STEP = 60.0
"""Seconds of gap that a last row is believed for. A stray one then costs a minute at most."""

MOST_SUSPECTS = 512
"""Rows with one and the same stamp that confirm it: each of 256 joints alone, and twice."""


class Clock:
    """Holds back a row with a surprising stamp until the next stamp shows which of them is right.

    Rows up to GAP late pass, since publishers differ in their delay. So in the output, a step
    back of more than GAP is a confirmed jump.
    """

    def __init__(self, joints: int, problems: Problems) -> None:
        self.now = math.nan  # The newest stamp passed since the last jump.
        self._step = 0.0
        self._doubted = math.nan  # The last stamp left out.
        self._repeats = 0  # Rows since the stamp last changed.
        self._problems = problems
        self._suspects = JointBlock.of(np.empty(0), joints)

    def check(self, block: JointBlock) -> JointBlock:
        if not len(block):
            return block
        if len(self._suspects):
            block = JointBlock.join([self._suspects, block])
        steps = np.diff(block.t, prepend=self.now)
        allowed = np.maximum(JITTER, STEP_GROWTH * np.append(self._step, steps[:-1]))
        if ((steps > 0) & (steps <= allowed)).all():
            self.now, self._step, self._repeats = float(block.t[-1]), float(steps[-1]), 0
            return block
        passed, suspects = self._one_by_one(block.t.tolist())
        self._suspects = block[np.array(suspects, dtype=int)]
        return block[np.array(passed, dtype=int)]

    def flush(self) -> JointBlock:
        """The suspects, unless they are too far from the rest to be believed without a witness."""
        suspects, self._suspects = self._suspects, self._suspects[:0]
        if len(suspects) and ((step := suspects.t[0] - self.now) < 0 or step > LONGEST_LAST_STEP):
            self._problems.note("stray_stamp", self.now)
            return self._suspects
        if len(suspects):
            self._advance(float(suspects.t[0]))
        return suspects

    def _one_by_one(self, times: list[float]) -> tuple[list[int], list[int]]:
        passed: list[int] = []
        suspects: list[int] = []
        for row, t in enumerate(times):
            if suspects and (t != times[suspects[0]] or len(suspects) >= MOST_SUSPECTS):
                if self._confirms(times[suspects[0]], t):
                    self._advance(times[suspects[0]])
                    passed += suspects
                else:
                    self._doubted = times[suspects[0]]
                    self._problems.note("stray_stamp", t if math.isnan(self.now) else self.now)
                suspects = []
            if -GAP <= t - self.now <= max(JITTER, STEP_GROWTH * self._step):
                self._advance(t)
                passed.append(row)
            else:
                suspects.append(row)
        return passed, suspects

    def _confirms(self, suspect: float, witness: float) -> bool:
        if witness < suspect - GAP:
            return False
        rival = self._doubted if math.isnan(self.now) else self.now
        if math.isnan(rival):
            return witness - suspect < LONGEST_FIRST_STEP
        return abs(witness - suspect) < abs(witness - rival)

    def _advance(self, t: float) -> None:
        self._repeats = self._repeats + 1 if t == self.now else 0
        if self._repeats > MOST_SUSPECTS:
            self._problems.note("stamp_frozen", t)
        if t > self.now:
            self.now, self._step = t, t - self.now
        elif not t >= self.now - GAP:
            if not math.isnan(self.now):
                self._problems.note("clock_jump", t)
            self.now, self._step = t, 0.0
