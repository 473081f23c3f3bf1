"""The node that owns the twin: topics in, and diagnostics out."""

import time
from contextlib import ExitStack
from typing import Any

import scipy.optimize  # noqa: F401  Or its first use would hold up the analysis.
from rcl_interfaces.msg import SetParametersResult

from twin_node.common.signals import Array, Finding
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.condition import Condition
from twin_node.live.serving import Arrived, serve
from twin_node.ros.context import Heartbeat, NodeContext
from twin_node.ros.inputs import Inputs
from twin_node.ros.latent import LatentPublisher
from twin_node.ros.outputs import Outputs
from twin_node.ros.transport import Transport, connected
from twin_node.state.status import Document

SILENT = 5.0
"""Seconds without a heartbeat after which the fast loop is taken for dead. A restart takes less."""

_NO_FAST_LOOP = Finding(
    "data",
    "fast_loop",
    "warning",
    "The fast loop is not running, so no corrections are sent. See the output of `twin run`.",
)


def run(context: NodeContext) -> None:
    with connected("twin", context.ros_args) as transport:
        simulated = transport.node.get_parameter("use_sim_time").value is True
        transport.node.add_on_set_parameters_callback(_keep_the_clock)
        folder = context.simulated_folder if simulated else context.folder
        with ExitStack() as stack:
            serve(context, folder, simulated, lambda: _Link(context, transport, stack))


class _Link:
    cycle = 0.25  # Two takes to a step. Each costs a millisecond or two, however little has come.

    def __init__(self, context: NodeContext, transport: Transport, stack: ExitStack) -> None:
        self._inputs, self._outputs = Inputs(transport, context.config), Outputs(transport.node)
        self._models, self._heartbeats = context.models, context.heartbeats
        self._latent = LatentPublisher(transport.node)
        stack.enter_context(self._latent.publishing())
        self._began = time.monotonic()

    def take(self) -> Arrived:
        return Arrived(self._inputs.take(), self._inputs.lag)

    def clock(self) -> float:
        return self._inputs.clock()

    def findings(self) -> list[Finding]:
        return [] if self._fast_loop_alive else [_NO_FAST_LOOP]

    def hand_over(self, model: CorrectionModel, latent: Array) -> None:
        self._models.post(model.to_bytes())
        self._latent.follow(latent)

    def report(self, condition: Condition, status: Document, overloaded: bool) -> None:
        stale = [name for name, joint in condition.joints.items() if not joint.arriving]
        heartbeat = Heartbeat.read(self._heartbeats) if self._fast_loop_alive else None
        figures = self._inputs.figures()
        self._outputs.report(status, stale, heartbeat, figures, overloaded)

    @property
    def _fast_loop_alive(self) -> bool:
        return time.monotonic() - max(self._heartbeats.posted, self._began) < SILENT


def _keep_the_clock(parameters: list[Any]) -> Any:
    fixed = any(parameter.name == "use_sim_time" for parameter in parameters)
    reason = "`use_sim_time` chooses the state folder, so set it at the start" if fixed else ""
    return SetParametersResult(successful=not fixed, reason=reason)
