"""Listens to the live graph, for `twin init` and `twin doctor`. It publishes nothing."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from rclpy.qos import DurabilityPolicy, QoSProfile

from twin_node.common.signals import Batch
from twin_node.inputs.messages.inputs import AUDIO_INFO
from twin_node.model.config import Config
from twin_node.ros.inputs import Inputs
from twin_node.ros.transport import Transport, connected, message_class
from twin_node.state.schema import TwinState
from twin_node.tools.commissioning.inventory import SAMPLED, STRING, Inventory, Samples, wanted
from twin_node.tools.commissioning.remark import Remark
from twin_node.tools.commissioning.trial import Trial

DISCOVERY = 2.5
"""Seconds for the graph to show itself, and again for new subscriptions to be served."""

ATTEMPTS = 3
"""Looks at the graph while no joint states come. Discovery is sometimes slower than `DISCOVERY`."""

ADRIFT = 1.0
"""Seconds between the stamps and this computer's clock that are worth a note."""


def surveying(ros_args: Sequence[str]) -> AbstractContextManager[Transport]:
    return connected(f"twin_survey_{os.getpid()}", ros_args)


def inventory(transport: Transport) -> Inventory:
    """Of the node's namespace, and those below it."""
    time.sleep(DISCOVERY)
    node, samples = transport.node, Samples()
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    inboxes, namespace = {}, node.get_namespace().rstrip("/") + "/"
    for _ in range(ATTEMPTS):
        for topic, (kind, *_) in node.get_topic_names_and_types():
            new = topic.startswith(namespace) and (topic, kind) not in samples
            if new and wanted(topic, kind) and node.count_publishers(topic):
                kept, message_type = samples.setdefault((topic, kind), []), message_class(kind)
                if kind == STRING:
                    node.create_subscription(message_type, topic, kept.append, latched, raw=True)
                elif message_type:
                    inboxes[topic, kind] = transport.listen(message_type, topic, SAMPLED)
        time.sleep(DISCOVERY)
        for key, inbox in inboxes.items():
            while len(samples[key]) < SAMPLED and (message := inbox.take()):
                samples[key].append(message[0])
        found = Inventory.of(samples)
        described = all(samples[key] for key in inboxes if key[1] == AUDIO_INFO)  # Every 5 s.
        if found.joints and described:
            break
    for inbox in inboxes.values():  # A node has one type for a topic; an input may want another.
        node.destroy_subscription(inbox.subscription)
    return found


def listen(
    transport: Transport, config: Config, seconds: float, state: TwinState | None = None
) -> tuple[Trial, list[Remark]]:
    """What the twin makes of the next `seconds`, and what the graph says of its topics."""
    inputs = Inputs(transport, config)
    heard = inputs.clock()  # As the last batch was taken; judging them all takes seconds more.

    def batches() -> Iterator[Batch]:
        nonlocal heard
        end = time.monotonic() + DISCOVERY + seconds
        while time.monotonic() < end:
            time.sleep(0.1)
            heard = inputs.clock()
            yield inputs.take()

    trial = Trial.of(config, batches(), state=state)
    remarks = list(_topics(transport, inputs))
    if trial.motion and abs(behind := heard - trial.condition.time) > ADRIFT:
        text = f"They are {behind:.0f} s behind this clock. For a simulator, set `use_sim_time`."
        remarks.append(Remark("note", "stamps", text))
    if others := ", ".join(inputs.collector.other_joints):
        remarks.append(Remark("note", "joint states", f"These are not configured: {others}."))
    return trial, remarks


def _topics(transport: Transport, inputs: Inputs) -> Iterator[Remark]:
    graph = transport.node.get_topic_names_and_types()
    graph = [(name, kinds) for name, kinds in graph if transport.node.count_publishers(name)]
    for source in inputs.collector.inputs:
        topic, kind = transport.node.resolve_topic_name(source.topic), source.types[0]
        publishers = transport.node.get_publishers_info_by_topic(topic)
        if wrong := {each.topic_type for each in publishers} - {kind}:
            text = f"It is a {', '.join(wrong)}, not a {kind}."
            yield Remark("note" if source.guessed else "problem", topic, text)
        elif publishers and source not in inputs.inboxes:
            yield Remark("note", topic, f"It is not read: install `{kind.partition('/')[0]}`.")
        elif publishers:
            inbox = inputs.inboxes[source]
            qos = {each.qos_profile.reliability.short_key.replace("_", " ") for each in publishers}
            count, names = inputs.received[source], ", ".join(p.node_name for p in publishers)
            lost = "losses unknown" if inbox.dropped is None else f"{inbox.dropped} lost"
            text = f"{count} messages from {names} ({', '.join(qos)}), {lost}."
            # Minutes may pass between two temperatures, and five seconds between two of these.
            heard = count or source.key == "ambient_temperature" or kind == AUDIO_INFO
            whole = (inbox.dropped or 0) <= count / 100
            yield Remark("ok" if heard and whole else "problem", topic, text)
        elif source.key in ("joint_states", "imu") or source.sensor:
            alike = ", ".join(name for name, kinds in graph if kind in kinds and name != topic)
            hint = f"Of this type there are {alike}." if alike else "Check ROS_DOMAIN_ID."
            yield Remark("problem", topic, f"Nobody publishes it. {hint}")
