"""Runs the shipped network over a stream of windows, and keeps each joint's two summaries."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from twin_node.common.resources import shipped
from twin_node.common.signals import Array, Mask, Residuals
from twin_node.core.encoder.weights import READOUT, RESIDUAL, TRUNK, digest, read_graph
from twin_node.core.encoder.windows import CHANNELS, STEPS, WINDOW, informative, resample
from twin_node.model.latent import SHIFTS
from twin_node.state.schema import SummariesState

MEMORY = 60
"""Windows over which the present summary fades by 1/e: a few cycles of a typical program."""

PAUSE, KEPT_AFTER_PAUSE = 30.0, 4
"""Seconds after which anything may have been done to a joint, and the windows that its old
summary is then worth."""

FEWEST_WINDOWS, FEWEST_SAMPLES = 8, 20
"""Behind an answer, and in a window: 40 Hz, which leaves room for jitter at 50."""

READ_EVERY = 4
"""Windows between readouts. A summary of a minute's motion changes little in two seconds."""

_THEN, _NOW = 0, 1
_NO_WINDOWS: Array = np.empty((0, len(CHANNELS), STEPS), np.float32)


@dataclass(frozen=True)
class Inference:
    """What the network makes of each joint, before its weight is applied."""

    mean: Array  # (joints, the latent and then the total backlash)
    sd: Array
    evidence: Array  # The log likelihood ratio of accelerated wear.
    weight: Array  # From 0, not to be used, to 1.
    strangeness: Array  # Above 1, the input is unlike 99% of the training set.


class TemporalEncoder:
    """The latent impedance shift of each of a robot's joints.

    `folder` holds weights made by `twin_node.tools.training`; by default, the shipped ones.
    Raises `TwinError` if they cannot be loaded.
    """

    def __init__(self, joints: int, folder: Path | None = None) -> None:
        self.folder = folder = folder or shipped("models")
        self._trunk, self._readout = read_graph(folder / TRUNK), read_graph(folder / READOUT)
        self.name = f"base-{digest(*(folder / name for name in (TRUNK, READOUT, RESIDUAL)))}"
        size = self._readout.get_inputs()[0].shape[-1]
        self._summaries = np.zeros((joints, 2, size), np.float32)
        self._counts = np.zeros((joints, 2), np.float32)
        self._seen = np.full(joints, -math.inf)  # The time of each joint's last window.
        self._baselines = [_NO_WINDOWS] * joints  # The windows behind each first summary.
        self._too_slow, self._unread = False, 0
        self._reading: Inference | None = None

    @property
    def reading(self) -> Inference:
        if self._reading is None:
            inputs = {"summaries": self._summaries, "counts": self._counts}
            mean, sd, evidence, strangeness = (
                np.asarray(output, float) for output in self._readout.run(None, inputs)
            )
            weight = (self._counts[:, _NOW] >= FEWEST_WINDOWS) / np.maximum(strangeness, 1) ** 2
            self._reading, self._unread = Inference(mean, sd, evidence, weight, strangeness), 0
        return self._reading

    @property
    def latent(self) -> Array:
        """(joints, dimensions), in the order of `SHIFTS`. Zero is unchanged, or unknown."""
        return self.reading.weight[:, None] * self.reading.mean[:, : len(SHIFTS)] + 0.0

    def reason(self, joint: int) -> str | None:
        """Why a joint's weight is under 1."""
        if self._counts[joint, _NOW] < FEWEST_WINDOWS:
            slow = "the joint states come at under 50 Hz"
            return slow if self._too_slow else "too little motion with effort since the baseline"
        if self.reading.weight[joint] < 1:
            return "its signals are unlike those that the encoder was trained on"
        return None

    def update(self, window: Residuals, vibration: Array, usable: Mask) -> None:
        """Take up to half a second of the `usable` joints, with their vibration index or NaN."""
        now = float(window.t[-1])
        joints, _, summaries = self._summarise(window, vibration, usable)
        if len(joints):
            paused = abs(now - self._seen[joints]) > PAUSE
            self._seen[joints] = now
            self._add(joints, _NOW, summaries, np.where(paused, KEPT_AFTER_PAUSE, MEMORY - 1))
            self._unread += 1
            if self._unread >= READ_EVERY:
                self._reading = None

    def add_baseline(self, window: Residuals, usable: Mask) -> None:
        """Take a window from the time with which these joints are to be compared."""
        joints, windows, summaries = self._summarise(window, np.full(len(usable), np.nan), usable)
        for j, own in zip(joints, windows, strict=True):
            self._baselines[j] = np.concatenate([self._baselines[j], [own]])
        self._add(joints, _THEN, summaries, math.inf)
        self._reading = None

    def flush(self) -> None:
        """Let the next reading include the very last window."""
        self._reading = None

    def expect_step(self, joint: int) -> None:
        """Forget how a joint was of late but not its baseline, as after a regreasing."""
        self._summaries[joint, _NOW], self._counts[joint, _NOW], self._reading = 0, 0, None

    def reset(self, joint: int) -> None:
        """Forget a joint, as for a new baseline."""
        self._summaries[joint], self._counts[joint], self._reading = 0, 0, None
        self._baselines[joint] = _NO_WINDOWS

    def state(self, joint: int) -> SummariesState:
        own = self._summaries[joint].copy(), self._counts[joint].copy(), self._seen[joint]
        return SummariesState(self.name, *own, self._baselines[joint])

    def load(self, joint: int, state: SummariesState) -> None:
        """Other weights' summaries mean nothing to these, so the baseline is summarised anew."""
        self._baselines[joint], self._reading = state.baseline_windows, None
        if state.weights == self.name:
            self._summaries[joint], self._counts[joint] = state.summaries, state.counts
            self._seen[joint] = state.seen
        elif count := len(state.baseline_windows):
            summaries = self._trunk.run(None, {"windows": state.baseline_windows})[0]
            self._summaries[joint, _THEN], self._counts[joint, _THEN] = summaries.mean(0), count

    def _summarise(
        self, rows: Residuals, vibration: Array, usable: Mask
    ) -> tuple[np.ndarray, Array, Array]:
        """The joints that show something, with their windows and summaries."""
        joints, windows, summaries = np.empty(0, int), _NO_WINDOWS, self._summaries[:0, _NOW]
        whole = rows.t[-1] - rows.t[0] > 0.75 * WINDOW
        if whole or len(rows) == 1:
            self._too_slow = len(rows) < FEWEST_SAMPLES
        if whole and not self._too_slow and usable.any():
            windows = resample(rows, vibration)
            joints = np.flatnonzero(usable & informative(windows))
            windows = windows[joints]
            if len(joints):
                summaries = self._trunk.run(None, {"windows": windows})[0]
        sound = np.isfinite(summaries).all(axis=1)  # One NaN would stay in a mean for good.
        return joints[sound], windows[sound], summaries[sound]

    def _add(self, joints: np.ndarray, time: int, summaries: Array, most: Array | float) -> None:
        """A running mean, in which the past counts for at `most` so many windows."""
        self._counts[joints, time] = counts = np.minimum(self._counts[joints, time], most) + 1
        before = self._summaries[joints, time]
        self._summaries[joints, time] = before + (summaries - before) / counts[:, None]
