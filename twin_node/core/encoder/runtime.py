"""Runs the shipped network over a stream of steps, and keeps each joint's summaries."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from twin_node.common.resources import shipped
from twin_node.common.signals import Array, Indices, Mask, Residuals
from twin_node.common.workers import Offload
from twin_node.core.encoder import readout, trunk
from twin_node.core.encoder.readout import BLIND, FEWEST_WINDOWS, Reading
from twin_node.core.encoder.summaries import AVERAGES, GEAR, MEMORIES, remember, summarise
from twin_node.core.encoder.weights import digest, read_network
from twin_node.core.encoder.windows import FINE, FINE_STEPS, WINDOW, Windower, Windows
from twin_node.inputs.stream.steps import step_edges
from twin_node.model.latent import SHIFTS
from twin_node.state.schema import SummariesState

PAUSE, KEPT_AFTER_PAUSE = 30.0, 3.0
"""Seconds after which anything may have been done to a joint, and the windows that its old
summaries are then worth."""

FEWEST_SAMPLES = 20
"""In a window: 40 Hz, which leaves room for jitter at 50."""

KEPT_WINDOWS = 24
"""Of a baseline's, the most telling are stored, for later weights to read again: 147 kB."""

_THEN, _NOW = 0, slice(1, None)
_SHORTER = np.array(MEMORIES) < MEMORIES[-1]
_NO_WINDOWS = np.empty((0, len(FINE), FINE_STEPS), np.float16), np.empty((0, 3), np.float32)


class Begun(NamedTuple):
    """A step whose windows are being summarised."""

    kept: Mask  # Its half seconds that have a window.
    ends: Array  # The time of each half second's last sample.
    shown: Mask  # (those kept, joints): the windows that show something.
    summaries: Callable[[], Array]  # Of those.


class TemporalEncoder:
    """The latent impedance shift of each of a robot's joints.

    `folder` holds weights made by `twin_node.tools.training`; by default, the shipped ones.
    Raises `TwinError` if they cannot be loaded.
    """

    def __init__(self, joints: int, folder: Path | None = None) -> None:
        self._weights = read_network(folder or shipped("models"))
        self.prior_sd = self._weights["prior_sd"]  # Of each dimension, over the simulated joints.
        self.name = f"base-{digest(self._weights.values())}"
        self._summaries = np.zeros((joints, 1 + len(MEMORIES), 2, AVERAGES), np.float32)
        self._counts = np.zeros(self._summaries.shape[:2], np.float32)
        self._seen = np.full(joints, -math.inf)  # The time of each joint's last window.
        self._kept: list[tuple[Array, Array]] = [_NO_WINDOWS] * joints
        self._windower, self._too_slow = Windower(), False
        self._readings: tuple[Reading, Reading] | None = None

    @property
    def prompt(self) -> Reading:
        """What is published. It follows a step, and so for a moment a push too."""
        return self._read()[0]

    @property
    def steady(self) -> Reading:
        """What estimates and corrections rest on: half a minute of undisturbed motion."""
        return self._read()[1]

    def reason(self, joint: int) -> str | None:
        """Why a joint's weight is under 1."""
        if self._counts[joint, -1] < FEWEST_WINDOWS:
            slow = "the joint states come at under 50 Hz"
            return slow if self._too_slow else "too little motion with effort since the baseline"
        if self.steady.weight[joint] < 1:
            return "its signals are unlike those that the encoder was trained on"
        return None

    def blind(self, joint: int, confidence: Array, fault: str | None) -> dict[str, str]:
        """The dimensions of which it can tell next to nothing, and why. A `fault` comes first."""
        gear = "too few reversals of its load show the gear, at baseline or of late, at this rate"
        if not self._summaries[joint, _THEN, 1, GEAR].any():
            gear = "its baseline has no reversal at the full rate; make a new one"
        slow = "its motion has too few starts and speeds to part this from the rest of friction"
        own = zip(SHIFTS, ("its motion is too brief", slow, slow, gear, gear), strict=True)
        unsure = confidence < BLIND
        return {
            name: fault or self.reason(joint) or why
            for k, (name, why) in enumerate(own)
            if unsure[k]
        }

    def begin(
        self, step: Residuals, vibration: Array, joints: Mask, offload: Offload = partial
    ) -> Begun | None:
        """Take a window of these `joints` each half second, with their vibration index or NaN."""
        edges = step_edges(step.t)
        if not (joints.any() and (kept := self._full(step.t, edges)).any()):
            return None
        windows = self._windower.update(*_only(step, edges, kept))
        shown = np.full((len(kept), len(self._seen)), joints)[kept]
        return Begun(kept, step.t[edges[1:] - 1], *self._start(windows, vibration, shown, offload))

    def finish(self, begun: Begun | None, usable: Mask, undisturbed: Mask) -> None:
        """Remember the `usable` ones. Either mask is (half seconds, joints), or (joints,).

        What may be a contact, or may be a step in friction, reaches only the shorter memories.
        """
        if not begun:
            return
        shape, kept = (len(begun.kept), len(self._seen)), begun.kept
        shown, summaries = _spread(begun.shown, begun.summaries())
        shown &= np.full(shape, usable)[kept]
        taken = shown[..., None] & (np.full(shape, undisturbed)[kept, :, None] | _SHORTER)
        means, counts = self._summaries[:, _NOW], self._counts[:, _NOW]
        for k, now in enumerate(begun.ends[kept].tolist()):
            if (joints := shown[k]).any():
                paused = joints & (abs(now - self._seen) > PAUSE)
                counts[paused] = np.minimum(counts[paused], KEPT_AFTER_PAUSE)
                means[:], counts[:] = remember(means, counts, summaries[k], taken[k])
                self._seen[joints], self._readings = now, None

    def set_baseline(self, steps: list[Residuals], ready: Mask) -> None:
        """Take the half seconds with which these joints are to be compared."""
        windower, unheard = Windower(), np.full(len(ready), np.nan)
        seen: dict[int, list[tuple[Array, Array, Array]]] = {}
        for step in steps:
            if self._full(step.t, np.array([0, len(step)]))[0]:
                windows = windower.update(step)
                shown, found = self._start(windows, unheard, ready[None], partial)
                shown, summaries = _spread(shown, found())
                for j in np.flatnonzero(shown).tolist():
                    own = summaries[0, j], windows.fine[j].astype(np.float16), windows.constants[j]
                    seen.setdefault(j, []).append(own)
        for j, rows in seen.items():
            summaries, fine, constants = map(np.array, zip(*rows, strict=True))
            self._summaries[j, _THEN], self._counts[j, _THEN] = summaries.mean(0), len(rows)
            telling = summaries[:, 1, GEAR].prod(axis=1)
            best = np.argsort(-telling)[: min(KEPT_WINDOWS, np.count_nonzero(telling))]
            self._kept[j] = fine[best], constants[best]
        self._readings = None

    def expect_step(self, joint: int) -> None:
        """Forget how a joint was of late but not its baseline, as after a regreasing."""
        self._summaries[joint, _NOW], self._counts[joint, _NOW], self._readings = 0, 0, None

    def reset(self, joint: int) -> None:
        """Forget a joint, as for a new baseline."""
        self._summaries[joint], self._counts[joint], self._readings = 0, 0, None
        self._kept[joint] = _NO_WINDOWS

    def state(self, joint: int) -> SummariesState:
        own = self._summaries[joint].copy(), self._counts[joint].copy(), self._seen[joint]
        return SummariesState(self.name, *own, *self._kept[joint])

    def load(self, joint: int, state: SummariesState) -> None:
        """Another trunk erred in other ways, so the baseline's gear is read again. The averages of
        friction owe nothing to any weights."""
        self._summaries[joint], self._counts[joint] = state.summaries, state.counts
        self._seen[joint], self._readings = state.seen, None
        self._kept[joint] = fine, constants = state.baseline_windows, state.baseline_constants
        if state.weights != self.name:
            self._summaries[joint, ..., GEAR] = 0
            if len(fine):
                found = np.sum(trunk.read(self._weights, fine.astype(np.float32), constants), 1)
                self._summaries[joint, _THEN, :, GEAR] = found / state.counts[_THEN]

    def _read(self) -> tuple[Reading, Reading]:
        if self._readings is None:
            found = readout.read(self._weights, self._summaries, self._counts)
            prompt, steady = (Reading(*(x.astype(float) for x in each)) for each in found)
            self._readings = prompt, steady
        return self._readings

    def _full(self, t: Array, edges: Indices) -> Mask:
        """Which half seconds have the samples for a window. It notes whether the rate is why."""
        samples = edges[1:] - edges[:-1]
        whole, few = t[edges[1:] - 1] - t[edges[:-1]] > 0.75 * WINDOW, samples < FEWEST_SAMPLES
        if (telling := whole | (samples == 1)).any():
            self._too_slow = bool(few[telling][-1])
        return np.asarray(whole & ~few)

    def _start(
        self, windows: Windows, vibration: Array, joints: Mask, offload: Offload
    ) -> tuple[Mask, Callable[[], Array]]:
        """Which of these (half seconds, joints) show something, and what gives their summaries."""
        shown = joints & windows.informative.reshape(joints.shape)
        if not shown.any():
            return shown, lambda: np.empty((0, 2, AVERAGES), np.float32)
        own = Windows(*(each[shown.ravel()] for each in windows))
        return shown, offload(summarise, self._weights, own, vibration[shown.nonzero()[1]])


def _spread(shown: Mask, found: Array) -> tuple[Mask, Array]:
    """The windows that have a summary, and all summaries in their places; zero for the rest."""
    summaries = np.zeros((*shown.shape, 2, AVERAGES), np.float32)
    summaries[shown] = found
    sound = np.isfinite(summaries).all(axis=(2, 3))  # One NaN would stay in a mean for good.
    summaries[~sound] = 0
    return shown & sound, summaries


def _only(step: Residuals, edges: Indices, kept: Mask) -> tuple[Residuals, Indices]:
    """The rows of the `kept` half seconds, and their edges among those."""
    if kept.all():
        return step, edges
    samples = np.diff(edges)
    return step[kept.repeat(samples)], np.cumsum([0, *samples[kept]])
