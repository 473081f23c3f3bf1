"""A `LiveTwin`'s work in the caller's process: a correction out, and the sample passed on."""

import logging
import pickle
import time
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from twin_node.common.signals import Array, Finding, VibrationChunk
from twin_node.core.compensation.corrector import FRESH
from twin_node.inputs.cleaning.problems import LINGER
from twin_node.live import samples
from twin_node.live.compiled import evaluator
from twin_node.live.context import LoopContext
from twin_node.live.dating import Dater
from twin_node.live.doubts import DoubtLog
from twin_node.live.glide import PERIOD, Glide

_FULL = Finding(
    "data",
    "messages_dropped",
    "warning",
    "Samples come faster than the estimator takes them, and some were left out. Give it a core of "
    "its own; a simulator can call `catch_up` now and then.",
)
_RACING = Finding(
    "data",
    "faster_than_real_time",
    "warning",
    "Samples run ahead of real time, so they are left out of this real robot's state. For a "
    "simulator, pass `simulated=True` and a state of its own; otherwise give `t` in seconds.",
)
_STALE = f"the estimator is over {FRESH:.0f} s behind, so corrections fade out until it is back"

_log = logging.getLogger(__name__)


class Output(NamedTuple):
    """A row for each joint. Add `torque` or `offset` to the command, never both."""

    torque: Array  # Nm
    offset: Array  # rad
    latent: Array  # (joints, dimensions), read-only, and renewed at 25 Hz; as is the next.
    confidence: Array  # In each number of the latent, from 0 to 1.


class Loop:
    """One thread gives it data. Another may `watch` it, since logging can wait for a disk."""

    def __init__(self, context: LoopContext) -> None:
        self.enabled, self.lost = True, 0
        self._context, self._joints = context, len(context.config.joints)
        self._corrector, self._missing = evaluator(self._joints), np.full(self._joints, np.nan)
        self._posted, self._evidence, self._stepped = 0.0, inf, -inf
        self._glide, self._tick = Glide(np.zeros(1)), -inf
        self._left_out = {_FULL: -inf, _RACING: -inf}  # When it last happened.
        self._doubts, self._told = DoubtLog(context.config.joint_names), set[str]()

    @property
    def stale(self) -> bool:
        """Whether the last step's model was too old to hold in full."""
        return self._stepped - self._evidence > FRESH

    def begin(self) -> None:
        """Once the estimator has started."""
        while not (owned := self._context.owned) or not self._load():
            time.sleep(0.001)  # It is in the middle of posting.
        self._dater = Dater(self._context.simulated, owned.newest)

    def step(self, t: float, signals: Mapping[str, Array]) -> Output:
        now = time.monotonic()
        t = self._dater.date(t, now, time.time())
        self._load()
        self._stepped = now
        self._send(samples.pack_sample(now, t, signals), now)
        if self._dater.was_reset:  # The robot is somewhere else, and no filter should remember.
            self._corrector = evaluator(self._joints)
            self._corrector.receive(self._model, self._evidence)
        self._corrector.enabled, get = self.enabled, signals.get
        state = get("position", self._missing), get("velocity", self._missing)
        reference = get("reference_position"), get("reference_velocity")
        if (tick := t // PERIOD) != self._tick:
            latent, confidence = self._glide.at(t)
            self._tick, self._latent = tick, (latent, confidence)
        return Output(*self._corrector.step(now, t, *state, *reference), *self._latent)

    def vibration(self, chunk: VibrationChunk) -> None:
        now = time.monotonic()
        if self._stepped == -inf:  # From then on, only the joints' samples set the clock.
            self._dater.date(chunk.t, now, time.time())
        self._send(samples.pack_chunk(now, replace(chunk, t=chunk.t + self._dater.offset)), now)

    def watch(self) -> None:
        """Log what is newly wrong, and tell the estimator of what it cannot see."""
        now = time.monotonic()
        findings = [finding for finding, then in self._left_out.items() if now - then < LINGER]
        self._context.findings.post(pickle.dumps(findings))
        wrong = {finding.message for finding in findings}
        if self.stale:
            wrong.add(_STALE)
        for message in sorted(wrong - self._told):
            _log.warning("%s", message)
        self._told = wrong
        if now - self._stepped < FRESH:
            self._doubts.update(self._corrector, now)

    def _send(self, message: bytes, now: float) -> None:
        if (racing := self._dater.racing) or not self._context.samples.put(message):
            self.lost += 1
            self._left_out[_RACING if racing else _FULL] = now

    def _load(self) -> bool:
        """Take a new model, if there is one."""
        context = self._context
        if not (letter := context.models.after(self._posted)):
            return False
        self._posted = evidence = letter.posted
        # A robot's model is as old as the data that it has yet to see. A simulator is always ahead.
        if not context.simulated and (oldest := context.samples.oldest()):
            evidence = min(evidence, samples.arrival(oldest))
        (self._model, self._glide.goal), self._evidence = pickle.loads(letter.message), evidence
        self._corrector.receive(self._model, evidence)
        return True
