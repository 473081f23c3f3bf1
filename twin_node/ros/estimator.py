"""The node that owns the twin: it feeds it, saves it, and hands its model to the fast loop."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import SetParametersResult

from twin_node.outputs.influxdb import syncing
from twin_node.ros.context import Heartbeat, NodeContext
from twin_node.ros.inputs import Inputs
from twin_node.ros.outputs import Outputs
from twin_node.ros.transport import Transport, connected
from twin_node.ros.watchdog import Watchdog
from twin_node.state.autosave import Autosave
from twin_node.state.session import Session
from twin_node.state.status import status

CYCLE = 0.1
"""Seconds between looks at the inputs. Blocks this long cost little more than their samples."""

MODEL_EVERY, REPORT_EVERY = 0.5, 1.0
"""Seconds between correction models, and between diagnostics."""

NICENESS, LOWEST = 10, 19
"""Of the thread that analyses, so that the fast loop and the robot's own stack come first; and of
the one that fits baselines."""

SWITCH_INTERVAL = 0.0002
"""Seconds for which a fit may keep the GIL. The analysis gives it up in many a call of NumPy."""


@dataclass
class _Every:
    seconds: float
    _next: float = 0.0

    def due(self, now: float) -> bool:
        if due := now >= self._next:
            self._next = now + self.seconds - CYCLE / 2
        return due


def run(context: NodeContext) -> None:
    with connected("twin", context.ros_args) as transport:
        simulated = transport.node.get_parameter("use_sim_time").value is True
        transport.node.add_on_set_parameters_callback(_keep_the_clock)
        folder = context.simulated_folder if simulated else context.folder
        with Session(context.config, folder, live=True, simulated=simulated) as session:
            autosave = Autosave(session)
            autosave.update(session.twin.condition(), time.monotonic())
            context.owned.post(os.fsencode(folder))
            with syncing(context.config, folder) as sender, _fitter() as fitter:
                session.twin.fit_in(fitter)
                _serve(context, transport, session, autosave, sender)


def _serve(
    context: NodeContext, transport: Transport, session: Session, autosave: Autosave, sender: Any
) -> None:
    twin, watchdog = session.twin, Watchdog(context.heartbeats)
    inputs, outputs = Inputs(transport, context.config), Outputs(transport.node)
    modelling, reporting = _Every(MODEL_EVERY), _Every(REPORT_EVERY)
    _give_way(NICENESS)

    before = time.monotonic()
    while not context.over:
        now = time.monotonic()
        batch = inputs.take()
        twin.shed(watchdog.shedding(inputs.lag, now))
        twin.feed(batch)
        if not len(batch.joints):
            twin.wait(now - before, inputs.clock())
        if modelling.due(now):
            context.models.post(twin.correction().to_bytes())
            outputs.latent(twin.latent)
        if reporting.due(now):
            asked = session.apply_requests()
            twin.troubles["driver"] = [*watchdog.findings(), *sender.findings()]
            autosave.update(condition := twin.condition(), now, asked)
            stale = [name for name, joint in condition.joints.items() if not joint.arriving]
            heartbeat = Heartbeat.read(context.heartbeats) if watchdog.fast_loop_alive else None
            outputs.report(
                status(condition), stale, heartbeat, inputs.figures(), watchdog.overloaded
            )
        before = now
        time.sleep(max(now + CYCLE - time.monotonic(), 0))

    twin.feed(inputs.take())
    twin.flush()
    session.save()


@contextmanager
def _fitter() -> Iterator[Executor]:
    """What is still waiting at the end is dropped: its motion is stored, and fitted next time."""
    sys.setswitchinterval(SWITCH_INTERVAL)
    executor = ThreadPoolExecutor(1, "fit", _give_way, (LOWEST,))
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _give_way(by: int) -> None:
    """Lower this thread's priority."""
    niceness = min(os.getpriority(os.PRIO_PROCESS, 0) + by, LOWEST)
    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), niceness)


def _keep_the_clock(parameters: list[Any]) -> Any:
    fixed = any(parameter.name == "use_sim_time" for parameter in parameters)
    reason = "`use_sim_time` chooses the state folder, so set it at the start" if fixed else ""
    return SetParametersResult(successful=not fixed, reason=reason)
