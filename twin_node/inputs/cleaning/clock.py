"""Telling stray stamps from a pause, and from a jump of the clock.

An unexpected stamp is held back, and the stamps that follow vote on it. Joint samples and vibration
chunks differ only in what is expected of them.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress

import numpy as np

from twin_node.common.signals import GAP, JointBlock, VibrationChunk
from twin_node.inputs.cleaning.problems import Problems

JITTER = 0.05
"""Seconds ahead that a stamp may always be: a period of the slowest usual drivers."""

STEP_GROWTH = 4.0
"""In a slower stream, a step up to this many times the one before is expected too."""

SHORT_PAUSE = 60.0
"""Seconds of gap that one vote confirms, or none at the end. A mistake costs a minute at most."""

LONG_PAUSE = 30 * 86_400.0
"""Seconds of gap that a recording's last few stamps are not believed for."""

LONGEST_PAUSE = 10 * 365 * 86_400.0
"""The same, for a recording that has only those few: its robot may have been idle for years."""

QUORUM = 20
"""Votes by which any other stamp must lead, and so the most strays in a row that are left out."""

MOST_HELD = 512
"""Rows after which the vote closes, as when the stamp stands still: 256 joints alone, twice."""


class Clock(ABC):
    """Judges the stamps of one source."""

    def __init__(self) -> None:
        self.now = math.nan  # The newest stamp believed since the last jump.
        self._begun = False  # Whether any of this recording's has been.

    @abstractmethod
    def _expects(self, t: float) -> bool:
        """Whether `t` needs no vote."""

    @abstractmethod
    def _advance(self, t: float) -> None:
        """Move on to a stamp that is believed."""

    def _judge(self, times: list[float], rows: range, ended: bool, newest: float) -> list[bool]:
        """Whether the stamp of each of these rows is right, as far as that is known yet.

        `newest` is the time that the twin has reached, from this recording or an earlier one.
        """
        verdicts = []
        for row in rows:
            t, later = times[row], slice(row + 1, row + 1 + MOST_HELD)
            right = self._expects(t) or self._vote(t, times[later], ended, newest)
            if right is None:
                break
            if right:
                self._advance(t)
                self._begun = True
            verdicts.append(right)
        self._begun &= not ended
        return verdicts

    def _vote(self, t: float, later: list[float], ended: bool, newest: float) -> bool | None:
        """Each later stamp is for `t` if it goes on from there rather than from `now`."""
        first, short = math.isnan(self.now), 0 <= t - self.now <= SHORT_PAUSE
        lead, previous = 0, t
        for stamp in later:
            if stamp != previous:
                reach = LONG_PAUSE if first else abs(stamp - self.now)
                lead += 1 if stamp >= t - GAP and abs(stamp - t) < reach else -1
            if lead >= (1 if short else QUORUM):
                return True
            if lead <= (-QUORUM if first else -1):
                return False
            previous = stamp
        if len(later) == MOST_HELD:
            return lead >= 0
        if not ended:
            return None
        leap = t - float(np.fmax(self.now, newest))
        if (LONG_PAUSE if self._begun else LONGEST_PAUSE) <= leap < math.inf:
            return False
        return lead > 0 or (lead == 0 and (short or not self._begun))


class JointClock(Clock):
    """Leaves out joint samples with stray stamps.

    Rows up to GAP late pass, since publishers differ in their delay. So in the output, a step
    back of more than GAP is a confirmed jump.
    """

    def __init__(self, joints: int, problems: Problems) -> None:
        super().__init__()
        self._step = 0.0
        self._repeats = 0  # Rows since the stamp last changed.
        self._problems = problems
        self._held = JointBlock.of(np.empty(0), joints)

    def check(self, block: JointBlock) -> JointBlock:
        """The rows that are known to be right by now."""
        if not len(block):
            return block
        if len(self._held):
            block = JointBlock.join([self._held, block])
        steps = np.diff(np.concatenate([[self.now], block.t]))
        before = np.concatenate([[self._step], steps[:-1]])
        allowed = np.minimum(np.maximum(JITTER, STEP_GROWTH * before), LONG_PAUSE)
        if (usual := (steps > 0) & (steps <= allowed)).all():
            self._leap(block.t[-1], steps[-1])
            self._held = block[:0]
            return block
        times, verdicts = block.t.tolist(), list[bool]()
        edges = np.flatnonzero(np.diff(usual, prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():  # Of each run of usual steps.
            if end - first > QUORUM:
                verdicts += self._judge(times, range(len(verdicts), first + 1), False, math.nan)
                if len(verdicts) > first and (self.now, self._step) == (times[first], steps[first]):
                    self._leap(times[end - 1], steps[end - 1])
                    verdicts += [True] * (end - len(verdicts))
        verdicts += self._judge(times, range(len(verdicts), len(times)), False, math.nan)
        return self._kept(block, verdicts)

    def flush(self, newest: float) -> JointBlock:
        """The same, at the end of a recording. `newest` is the time that the twin has reached."""
        times = self._held.t.tolist()
        return self._kept(self._held, self._judge(times, range(len(times)), True, newest))

    def _leap(self, t: float, step: float) -> None:
        """Move on to the last of a run of stamps, each expected after the one before."""
        self.now, self._step, self._repeats, self._begun = float(t), float(step), 0, True

    def _kept(self, block: JointBlock, verdicts: list[bool]) -> JointBlock:
        """The rows that are right. Those without a verdict are held."""
        self._held = block[len(verdicts) :]
        if all(verdicts):
            return block[: len(verdicts)]
        self._problems.note("stray_stamp", block.t[-1] if math.isnan(self.now) else self.now)
        return block[np.flatnonzero(verdicts)]

    def _expects(self, t: float) -> bool:
        return -GAP <= t - self.now <= min(max(JITTER, STEP_GROWTH * self._step), LONG_PAUSE)

    def _advance(self, t: float) -> None:
        self._repeats = self._repeats + 1 if t == self.now else 0
        if self._repeats > MOST_HELD:
            self._problems.note("stamp_frozen", t)
        if t > self.now:
            self.now, self._step = t, t - self.now
        elif not t >= self.now - GAP:
            self.now, self._step = t, 0.0


class SensorClock(Clock):
    """Leaves out one sensor's chunks with stray stamps.

    A sensor may send in bursts, which must not wait for the next burst and miss their motion. So
    only a LONG_PAUSE is unexpected.
    """

    def __init__(self) -> None:
        super().__init__()
        self._held: list[VibrationChunk] = []

    def check(
        self, chunks: Sequence[VibrationChunk], ended: bool, newest: float
    ) -> tuple[list[VibrationChunk], bool]:
        """The chunks that are known to be right by now, and whether any others were strays."""
        self._advance(newest)
        held = [*self._held, *chunks]
        verdicts = self._judge([chunk.t for chunk in held], range(len(held)), ended, newest)
        self._held = held[len(verdicts) :]
        return list(compress(held, verdicts)), not all(verdicts)

    def _expects(self, t: float) -> bool:
        return t - self.now < LONG_PAUSE

    def _advance(self, t: float) -> None:
        if math.isfinite(t) and not t <= self.now:
            self.now = t
