"""Answers every joint state with a correction. It learns nothing and waits for nothing."""

import array
import gc
import time
from typing import Any

import numpy as np
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import MultiArrayDimension, UInt8MultiArray
from std_srvs.srv import SetBool

from twin_node.inputs.messages.inputs import CONTROLLER_STATE
from twin_node.ros.context import Heartbeat, NodeContext
from twin_node.ros.responder import Responder
from twin_node.ros.transport import Transport, connected, message_class

POLL_EVERY = 0.05
"""Seconds between looks for a new model, or for the end, while joint states come."""

IDLE_POLL = 0.2
"""The same while none does, which is within `JUST_POSTED`. A joint state ends the wait at once."""

HEARTBEAT_EVERY = 1.0
"""Seconds."""

REFERENCE_TIMEOUT = 60.0
"""Seconds after a reference for which one is looked for before every reply, not only in polls."""

BACKLOG = 100
"""Joint states that may wait: a tenth of a second at 1 kHz. Clients ignore older answers."""

JUST_POSTED = 0.25
"""Seconds within which a model is passed on. Its readers count its age from its arrival, so one
that a restarted loop finds in the mailbox must not look new to them."""


def run(context: NodeContext) -> None:
    # Until the estimator owns the state, another twin may be answering on the same topic.
    while not context.models.posted:
        if context.over:
            return
        time.sleep(POLL_EVERY)
    # Replies carry their states' stamps, so this node has no use for /clock.
    own_time = [Parameter("use_sim_time", value=False)]
    with connected("twin_fast_loop", context.ros_args, parameter_overrides=own_time) as transport:
        loop = FastLoop(context, transport)
        gc.freeze()  # Or a full collection would walk through every module, for milliseconds.
        loop.run()


class FastLoop:
    def __init__(self, context: NodeContext, transport: Transport) -> None:
        self._context, self._transport = context, transport
        joints, topics = context.config.joint_names, context.config.topics
        self._responder = Responder(joints)
        self._references, self._corrector = self._responder.references, self._responder.corrector
        # A restart must not switch on what was switched off.
        self._corrector.enabled = (Heartbeat.read(context.heartbeats) or Heartbeat()).enabled
        self._answered, self._model_posted, self._switched = 0, 0.0, False
        self._references_until = 0.0
        self._latencies: list[int] = []  # ns, since the last heartbeat.

        self._send = transport.sender(JointState, "twin/residual", BACKLOG)
        self._models = transport.node.create_publisher(UInt8MultiArray, "twin/model", 1)
        self._model = UInt8MultiArray()
        self._model.layout.dim = [MultiArrayDimension(label=joint) for joint in joints]
        self._reference_topics = [transport.listen(JointState, topics.reference, BACKLOG)]
        if kind := message_class(CONTROLLER_STATE):
            self._reference_topics.insert(
                0, transport.listen(kind, topics.controller_state, BACKLOG)
            )
        self._states = transport.listen(JointState, topics.joint_states, BACKLOG)
        transport.node.create_service(SetBool, "twin/enable_corrections", self._switch)

    def run(self) -> None:
        poll_at = heartbeat_at = 0.0
        taken, last = 0, None
        take, answer, direct = self._states.take, self._responder.answer, self._transport.direct
        while True:
            now = time.monotonic()
            if message := take():
                if now < self._references_until:  # Even an empty look costs a tenth of the latency.
                    self._take_references(now)
                arrival = message[1]["received_timestamp"]
                if reply := answer(message[0], arrival, now):
                    self._send(reply)
                    self._latencies.append(time.time_ns() - arrival)
                taken, last = taken + 1, message
            if now >= poll_at:  # Just after a reply, when the next state is furthest away.
                if self._context.over:
                    return
                self._load_model()
                self._take_references(now)
                poll_at = now + POLL_EVERY
            if now >= heartbeat_at or self._switched:
                if last:
                    self._states.count(taken, last)
                if self._switched:
                    self._switched = False  # First, or a switch at this moment would be missed.
                    if not self._corrector.enabled:
                        self._publish_model(b"")
                self._heartbeat()
                self._responder.log_doubts(now)
                taken, last, heartbeat_at = 0, None, now + HEARTBEAT_EVERY
            if direct or not message:
                self._transport.wait(self._states, IDLE_POLL)

    def _take_references(self, now: float) -> None:
        for topic in self._reference_topics:
            while reference := topic.take():
                self._references.add(reference[0], reference[1]["received_timestamp"])
                self._references_until = now + REFERENCE_TIMEOUT

    def _load_model(self) -> None:
        if letter := self._context.models.after(self._model_posted):
            self._model_posted, message = letter
            self._corrector.receive(message, letter.posted)
            if self._corrector.enabled and time.monotonic() - letter.posted < JUST_POSTED:
                self._publish_model(message)

    def _publish_model(self, message: bytes) -> None:
        """An empty one tells its readers to go to zero now."""
        self._model.data = array.array("B", message)
        self._models.publish(self._model)

    def _heartbeat(self) -> None:
        ordered, self._latencies = np.sort(self._latencies) // 1000, []
        self._answered += len(ordered)
        quantiles = [int(ordered[int(q * len(ordered))]) for q in (0.5, 0.99) if len(ordered)]
        heartbeat = Heartbeat(
            self._corrector.enabled, self._answered, self._states.dropped, *quantiles
        )
        heartbeat.post(self._context.heartbeats)

    def _switch(self, request: Any, response: Any) -> Any:
        self._corrector.enabled, self._switched = request.data, True
        response.success, response.message = True, f"corrections {'on' if request.data else 'off'}"
        return response
