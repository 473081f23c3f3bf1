"""The twin tests itself: it adds friction to a copy of recent data, and sees what comes back."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.common.workers import Worker
from twin_node.core.dynamics.bins import BIN
from twin_node.core.dynamics.ekf import Ekf
from twin_node.core.dynamics.hall import Air
from twin_node.core.dynamics.measurements import Sample
from twin_node.core.dynamics.short_steps import ShortSteps
from twin_node.state.schema import SelfTestState

PLANTED = 0.25
"""The rise in friction that is added: between the usual warning and the usual end of life."""

LENGTH, LEAST = 30.0, 8.0
"""Seconds of a chain's motion that it is added to, and of a joint's own for the test to count."""

EVERY, NEW_MOTION = 1800.0, 300.0
"""Seconds of motion between tests; sooner after this much that has not been met before."""


class SelfTest:
    """Of one chain's filter."""

    def __init__(self, joints: int, worker: Worker) -> None:
        self._worker = worker
        self._running: Future[Array] | None = None
        self.recovered: Array = np.full(joints, np.nan)  # At each joint's last test.
        self._wait = 0.0  # Seconds of motion until the next begins.
        self._samples: list[tuple[Sample, Air]] = []

    def update(self, ekf: Ekf, sample: Sample, rows: slice, air: Air) -> None:
        """Take a short step's rows, which the filter has learned from."""
        self._collect()
        used = sample.used[rows]
        moving = BIN * np.count_nonzero((used | sample.bins.stance[rows]).any(axis=1))
        new = BIN * np.count_nonzero((used & sample.new[rows]).any(axis=1))
        untested = (used & np.isnan(self.recovered)).any()
        self._wait -= moving + EVERY / NEW_MOTION * (moving if untested else new)
        if self._wait <= 0 and not self._running:
            self._samples.append((sample[rows], air))
            if BIN * sum(each.used.any(axis=1).sum() for each, _ in self._samples) >= LENGTH:
                self.run(ekf, self._samples)

    def run(self, ekf: Ekf, samples: Sequence[tuple[Sample, Air]]) -> None:
        self._running = self._worker.submit(recovered, ekf.overnight(), samples)
        self._wait, self._samples = EVERY, []
        self._collect()

    def forget(self, joints: Mask) -> None:
        self.recovered, self._running = np.where(joints, np.nan, self.recovered), None

    def state(self) -> SelfTestState:
        return SelfTestState(self.recovered, self._wait)

    def load(self, state: SelfTestState) -> None:
        self.recovered, self._wait = state.recovered, state.wait

    def _collect(self) -> None:
        if self._running and self._running.done():
            found, self._running = self._running.result(), None
            self.recovered = np.where(np.isnan(found), self.recovered, found)


def recovered(ekf: Ekf, samples: Sequence[tuple[Sample, Air]]) -> Array:
    """By joint: the share of the planted rise that a copy of the filter reads. NaN if it stood.

    The rise is there from the start of a day. It is planted on every other joint at a time, beside
    a run with none, and has the textbook's form rather than the filter's own.
    """
    joints = np.arange(len(ekf.baseline.known))
    plants = [joints < 0, *(joints % 2 == half for half in range(min(len(joints), 2)))]
    copies, (coulomb, viscous) = [ekf.overnight() for _ in plants], ekf.baseline.line
    for sample, air in samples:
        bins, rows = sample.bins, ekf.regressor(sample.inputs)
        friction = PLANTED * (coulomb * bins.direction + viscous * bins.velocity)
        step = ShortSteps(np.array([0, len(bins)]))
        for copy, planted in zip(copies, plants, strict=True):
            worn = replace(bins, torque=bins.torque + planted * friction)
            copy.learn(copy.measurements(replace(sample, bins=worn), rows, step), 0, air)
    control, *shifts = (copy.shift(ekf.baseline.lubricant_share)[0] for copy in copies)
    share = np.sum((np.array(shifts) - control) * plants[1:], axis=0) / PLANTED
    slid = BIN * np.sum([sample.used.sum(axis=0) for sample, _ in samples], axis=0) >= LEAST
    return np.where(slid, share, np.nan)
