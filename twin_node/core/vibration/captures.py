"""A few seconds of raw signal around a finding, for an analyst."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.vibration.framing import Frame
from twin_node.core.vibration.shaft import KNOTS, Turning

BEFORE = 2.0  # s of signal: some tens of motor turns.
AFTER = 1.0  # s of the clock. A sensor that sends in bursts is not waited for.
MOST_VALUES = 500_000  # 2 MB. It shortens the captures of the fastest sensors.
MOST_WAITING = 4  # Captures held for a caller that never takes them.


@dataclass(frozen=True)
class Capture:
    """The signal around a finding, less the motor's rests and the budget's. `t` shows the gaps."""

    sensor: str
    kind: str  # Of the finding.
    raised: float
    rate_hz: float
    samples: Array  # (samples, axes), m/s².
    sample: Array  # (knots,) positions in `samples` at which the next two are given.
    t: Array
    motor_turns: Array  # From any origin; NaN where the joint sent nothing.


class Recorder:
    """Keeps the latest frames, and cuts a capture from them once a finding's aftermath is in."""

    def __init__(self, sensor: str, rate: float) -> None:
        self._sensor, self._rate = sensor, rate
        self._frames: deque[tuple[Frame, Turning | None]] = deque()
        self._held = 0
        self._triggers: list[tuple[str, float]] = []
        self._done: deque[Capture] = deque(maxlen=MOST_WAITING)

    def add(self, frame: Frame, turning: Turning | None) -> None:
        self.finish(frame.t)
        axes, size = frame.samples.shape
        if self._frames and len(self._frames[0][0].samples) != axes:
            self._frames.clear()
            self._held = 0
        self._frames.append((frame, turning))
        self._held += size
        while self._held > min((BEFORE + AFTER) * self._rate, MOST_VALUES / axes):
            self._held -= self._frames.popleft()[0].samples.shape[1]

    def trigger(self, kind: str, t: float) -> None:
        self._triggers.append((kind, t))

    def finish(self, now: float) -> None:
        """Cut the captures whose time is up."""
        while self._triggers and now >= self._triggers[0][1] + AFTER:
            kind, raised = self._triggers.pop(0)
            if self._frames:
                self._done.append(self._cut(kind, raised))

    def take(self) -> list[Capture]:
        done = list(self._done)
        self._done.clear()
        return done

    def _cut(self, kind: str, raised: float) -> Capture:
        knots, first = [], 0
        for frame, turning in self._frames:
            size, share = frame.samples.shape[1], np.linspace(0, 1, KNOTS)[:-1]
            t = frame.t + share * (frame.end - frame.t)
            knots.append([first + share * size, t, turning.turns[:-1] if turning else t * np.nan])
            first += size
        samples = np.concatenate([frame.samples.T for frame, _ in self._frames])
        sample, t, turns = np.concatenate(knots, axis=1)
        return Capture(self._sensor, kind, raised, self._rate, samples, sample, t, turns)
