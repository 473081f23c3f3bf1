"""The node that owns the twin: it feeds it, saves it, and hands its model to the fast loop."""

import os
import threading
import time
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import SetParametersResult

from twin_node.outputs.influxdb import syncing
from twin_node.ros.brief import Brief, Pulse
from twin_node.ros.inputs import Inputs
from twin_node.ros.outputs import Outputs
from twin_node.ros.upkeep import Upkeep
from twin_node.ros.wire import Wire, connected
from twin_node.state.session import SAVE_EVERY, Session
from twin_node.state.status import status

CYCLE = 0.1
"""Seconds between looks at the inputs. Blocks this long cost little more than their samples."""

MODEL_EVERY, REPORT_EVERY = 0.5, 1.0
"""Seconds between correction models, and between diagnostics."""

NICENESS = 10
"""Of the thread that analyses, so that the fast loop and the robot's own stack come first."""


@dataclass
class _Every:
    seconds: float
    _next: float = 0.0

    def due(self, now: float) -> bool:
        if due := now >= self._next:
            self._next = now + self.seconds - CYCLE / 2
        return due


def run(brief: Brief) -> None:
    with connected("twin", brief.ros_args) as wire:
        simulated = wire.node.get_parameter("use_sim_time").value is True
        wire.node.add_on_set_parameters_callback(_keep_the_clock)
        folder = brief.simulated_folder if simulated else brief.folder
        with Session(brief.config, folder, live=True, simulated=simulated) as session:
            session.save_or_alert()
            brief.owned.post(os.fsencode(folder))
            with syncing(brief.config, folder) as sender:
                _serve(brief, wire, session, sender)


def _serve(brief: Brief, wire: Wire, session: Session, sender: Any) -> None:
    twin, upkeep = session.twin, Upkeep(brief.pulses)
    inputs, outputs = Inputs(wire, brief.config), Outputs(wire.node)
    modelling, reporting, saving = _Every(MODEL_EVERY), _Every(REPORT_EVERY), _Every(SAVE_EVERY)
    niceness = min(os.getpriority(os.PRIO_PROCESS, 0) + NICENESS, 19)
    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), niceness)

    before = time.monotonic()
    while not brief.over:
        now = time.monotonic()
        batch = inputs.take()
        twin.sensors.shed(upkeep.shedding(inputs.lag, now))
        twin.feed(batch)
        if not len(batch.joints):
            twin.wait(now - before, inputs.clock())
        if modelling.due(now):
            brief.models.post(twin.correction().to_bytes())
            outputs.latent(twin.encoder.latent)
        asked = False
        if reporting.due(now):
            asked = session.apply_requests()
            twin.troubles["driver"] = [*upkeep.findings(), *sender.findings()]
            pulse = Pulse.read(brief.pulses) if upkeep.fast_loop_alive else None
            outputs.report(status(twin), twin.stale(), pulse, inputs.figures(), upkeep.overloaded)
        if saving.due(now) or asked:
            session.save_or_alert()
        before = now
        time.sleep(max(now + CYCLE - time.monotonic(), 0))

    twin.feed(inputs.take())
    twin.flush()
    session.save()


def _keep_the_clock(parameters: list[Any]) -> Any:
    fixed = any(parameter.name == "use_sim_time" for parameter in parameters)
    reason = "`use_sim_time` chooses the state folder, so set it at the start" if fixed else ""
    return SetParametersResult(successful=not fixed, reason=reason)
