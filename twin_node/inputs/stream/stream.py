"""Decides which data the twin takes, and notices when data stops or its clock jumps."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from twin_node.common.errors import StateError
from twin_node.common.lifecycle import Reset
from twin_node.common.signals import (
    GAP,
    Array,
    Batch,
    Finding,
    JointBlock,
    VibrationChunk,
)
from twin_node.common.terms import EARLIEST
from twin_node.common.words import when
from twin_node.inputs.cleaning import Cleaner
from twin_node.inputs.cleaning.clock import SensorClock
from twin_node.inputs.cleaning.problems import LINGER
from twin_node.inputs.stream.spans import Spans
from twin_node.inputs.stream.steps import Step, Stepper
from twin_node.model.config import Config
from twin_node.state.schema import StreamState

STALE = 5.0
"""Seconds without joint states after which they have stopped: longer than a busy network's lag."""

_UNDATED = Finding(
    "data",
    "undated",
    "warning",
    "Joint states are stamped before 2000, and are left out of this real robot's state. For a"
    " simulator, set `use_sim_time`; otherwise set the robot's clock.",
)
_JUMP = Finding(
    "data",
    "clock_jump",
    "warning",
    "The time of the joint states jumped, as when a bag loops, a simulator restarts or the clock is"
    " set. A new span of the history starts here.",
)
_STRAY_CHUNKS = Finding(
    "data",
    "stray_stamp",
    "info",
    "Vibration stamped far ahead of the other data was left out. If this lasts, put the sensor on"
    " the robot's clock.",
)
_SILENCE = Finding(
    "data",
    "stale",
    "warning",
    "No joint states are arriving. If the robot is on, `twin doctor` checks topics and names.",
)


class UnseenPastError(StateError):
    """A recording holds data that the state has not seen, from before its newest."""


class Stream:
    """Live, all data is taken. In a replay, what was seen is skipped and the past is closed."""

    def __init__(self, config: Config, wraps: Sequence[bool], live: bool) -> None:
        self._cleaner, self._stepper = Cleaner(config, wraps), Stepper(len(config.joints))
        self._live = live
        self._seen = Spans()
        self._newest = -math.inf
        self._times: dict[str, list[float]] = {}  # The last two chunks' times.
        self._passing: dict[Finding, float] = {}  # With the seconds that each has left.
        self._sensor_clocks = {sensor: SensorClock() for sensor in config.vibration}
        self._reached = math.nan  # The time of the last sample, taken or skipped.
        self._silence = 0.0
        self._waited = math.inf  # Seconds since a sample was last taken.
        self.revisiting = False  # Lets a baseline be learned from any time, seen or not.
        self.skipped = 0  # Joint samples that had been seen.

    @property
    def silent(self) -> bool:
        """Whether the joint states have stopped, as far as `wait` has told."""
        return self._silence > STALE

    @property
    def first(self) -> float:
        """The time of the oldest sample; -inf without one."""
        return float(self._seen.edges[0, 0]) if len(self._seen.edges) else -math.inf

    def add(self, batch: Batch) -> Iterator[Step]:
        self._passing |= dict.fromkeys(batch.findings, LINGER)
        if self._live and self._newest > EARLIEST:
            batch = self._dated(batch)
        yield from self._admit(self._cleaner.clean(batch.joints), batch.chunks, ended=False)
        if len(batch.joints):
            self._silence = 0.0
        yield from self._stepper.overdue()

    def wait(self, elapsed: float) -> Iterator[Step]:
        """Let time pass. Once the data has paused, what it left open is finished."""
        before, self._silence = self._silence, self._silence + elapsed
        self._waited += elapsed
        self._age(elapsed)
        if before <= GAP < self._silence:
            yield from self._stepper.close()

    def flush(self) -> Iterator[Step]:
        """All that was waiting for later data."""
        yield from self._admit(self._cleaner.flush(self._newest), (), ended=True)
        yield from self._stepper.close()
        yield from self._stepper.overdue(ended=True)

    def pace(self, seconds: float) -> None:
        """Set the length of the steps to come."""
        self._stepper.length = seconds

    def split(self, step: Step) -> Iterator[Step]:
        """Give the last step again, in short ones."""
        for short in step.split():
            self._reached = float(short.joints.t[-1])
            yield short

    def findings(self) -> list[Finding]:
        silent = [_SILENCE] if self.silent else []
        return [*self._passing, *self._cleaner.findings(self._reached), *silent]

    def reset(self, reset: Reset) -> None:
        """What has been seen stays seen, whatever is done to a joint."""

    def state(self) -> StreamState:
        spans = self._seen.edges
        return StreamState(spans[:-1], spans[-1:], self._newest, dict(self._times))

    def load(self, state: StreamState) -> None:
        self._seen.edges = np.concatenate([state.earlier_spans, state.last_span])
        self._newest, self._times = state.newest, dict(state.chunk_times)

    def _dated(self, batch: Batch) -> Batch:
        """Without what a simulator sent, which must not age a real robot."""
        rows, undated = batch.joints, batch.joints.t < EARLIEST
        if undated.any():
            self._passing[_UNDATED], rows = LINGER, rows[~undated]
        return Batch(rows, tuple(chunk for chunk in batch.chunks if chunk.t >= EARLIEST))

    def _takes(self, chunk: VibrationChunk) -> bool:
        """A chunk from between the last two shows that the last one's stamp was a stray."""
        before, last = self._times.get(chunk.sensor, (-math.inf, -math.inf))
        if chunk.t > before and chunk.t != last:
            self._times[chunk.sensor] = [last if chunk.t > last else before, chunk.t]
            return True
        return self._live or self.revisiting

    def _admit(
        self, rows: JointBlock, chunks: Sequence[VibrationChunk], ended: bool
    ) -> Iterator[Step]:
        self._stepper.add_chunks(self._checked(chunks, ended))
        if not len(rows):
            return
        jumps = np.flatnonzero(np.diff(rows.t) <= 0) + 1
        for first, end in pairwise([0, *jumps, len(rows)]):
            run = rows[first:end]
            if self._jumps(run.t):
                self._passing[_JUMP] = LINGER
            for step in self._take_live(run) if self._live else self._take_recorded(run):
                self._reached = float(step.joints.t[-1])
                yield step
            self._reached = float(run.t[-1])
        if self._cleaner.now - self._reached <= GAP:  # Or the pause has yet to show in the rows.
            self._waited = 0.0

    def _checked(self, chunks: Sequence[VibrationChunk], ended: bool) -> list[VibrationChunk]:
        """Without strays, and without what has been seen."""
        taken: list[VibrationChunk] = []
        joints = float(np.fmax(self._cleaner.now, self._newest))
        for sensor, clock in self._sensor_clocks.items():
            newest = max(joints, *self._times.get(sensor, [joints]))
            own = [chunk for chunk in chunks if chunk.sensor == sensor]
            right, strays = clock.check(own, ended, newest)
            taken += filter(self._takes, right)
            if strays:
                self._passing[replace(_STRAY_CHUNKS, sensor=sensor)] = LINGER
        return sorted(taken, key=lambda chunk: chunk.t)

    def _jumps(self, t: Array) -> bool:
        """Whether these times begin in the past or, live, gain more than the time that passed."""
        steps = np.diff(t, prepend=self._newest if self._live else self._reached)
        return bool(steps[0] < -GAP or (self._live and steps.max() > self._waited + STALE))

    def _take_live(self, rows: JointBlock) -> Iterator[Step]:
        self._newest = float(rows.t[-1])
        self._seen.add(rows.t)
        yield from self._stepper.add(rows, fresh=True)

    def _take_recorded(self, rows: JointBlock) -> Iterator[Step]:
        seen = self._seen.contain(rows.t)
        past = rows.t[~seen & (rows.t < self._newest)]
        if len(past) and not self.revisiting:
            raise UnseenPastError(
                f"it has unseen data from {when(past[0])}, before the newest in the state "
                f"({when(self._newest)}). If that came from a wrong file, `twin undo` takes it "
                "back. Otherwise replay recordings in time order into a new state folder, or add "
                "--baseline if this one shows the healthy robot"
            )
        for first, end in pairwise([0, *np.flatnonzero(np.diff(seen)) + 1, len(rows)]):
            run, fresh = rows[first:end], not seen[first]
            if fresh:
                self._seen.add(run.t)
                self._newest = max(self._newest, float(run.t[-1]))
            if fresh or self.revisiting:
                for step in self._stepper.add(run, fresh):
                    yield step
                    self._age(float(np.ptp(step.joints.t)))
            else:
                self.skipped += len(run)
                self._age(float(np.ptp(run.t)))

    def _age(self, seconds: float) -> None:
        self._passing = {f: left - seconds for f, left in self._passing.items() if left > seconds}
