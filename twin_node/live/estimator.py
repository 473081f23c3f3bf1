"""The process that estimates for a `LiveTwin`."""

import math
import pickle
import time

from twin_node.common.signals import Array, Finding
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.condition import Condition
from twin_node.live import samples
from twin_node.live.context import LoopContext
from twin_node.live.serving import Arrived, serve
from twin_node.state.status import Document


def run(context: LoopContext) -> None:
    serve(context, context.folder, context.simulated, lambda: _Link(context))


class _Link:
    cycle = 0.1  # A simulator waits up to so long in each `catch_up`.

    def __init__(self, context: LoopContext) -> None:
        self._context, self._newest = context, -math.inf
        self._findings: list[Finding] = []

    def take(self) -> Arrived:
        queue = self._context.samples
        lag = time.monotonic() - samples.arrival(oldest) if (oldest := queue.oldest()) else 0.0
        batch, more = samples.unpack(queue.take(), len(self._context.config.joints))
        if len(batch.joints):
            self._newest = float(batch.joints.t[-1])
        return Arrived(batch, lag, more)

    def clock(self) -> float:
        """A simulation may be ahead of the wall clock."""
        return max(time.time(), self._newest)

    def findings(self) -> list[Finding]:
        if message := self._context.findings.read():
            self._findings = pickle.loads(message)
        return self._findings

    def hand_over(self, model: CorrectionModel, latent: Array) -> None:
        self._context.models.post(pickle.dumps((model.to_bytes(), latent), pickle.HIGHEST_PROTOCOL))

    def report(self, condition: Condition, status: Document, overloaded: bool) -> None:
        """A loop has no diagnostics."""
