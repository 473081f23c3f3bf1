"""`twin run` in a process of its own, and a robot's side of the conversation, over real DDS."""

import itertools
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from bagging import joint_state, serialized

rclpy = pytest.importorskip("rclpy", reason="no ROS 2, and its wheels are for Linux x86-64 only")
if os.environ.get("ROS_DISTRO") == "humble":  # It has no ROS_AUTOMATIC_DISCOVERY_RANGE.
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
_numbers = itertools.count()


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Stack:
    """A node in a namespace of its own. What it hears is in `heard`, by topic."""

    def __init__(self, node):
        self.node, self.namespace, self.heard = node, node.get_namespace(), defaultdict(list)
        self._publishers = {}

    def listen(self, kind, topic, qos=1000):
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)

    def publisher(self, kind, topic, qos=1000):
        self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    def send(self, topic, message):
        self._publishers[topic].publish(serialized(message))

    def play(self, joints, block, topic="joint_states", speed=1.0, each=None):
        """Publish a block's rows at their own pace, with their own stamps."""
        start = time.monotonic()
        for i, t in enumerate(block.t):
            time.sleep(max(start + (t - block.t[0]) / speed - time.monotonic(), 0))
            if each:
                each(i)
            row = block.position[i], block.velocity[i], block.effort[i]
            self.send(topic, joint_state(t, joints, *row))

    def answered(self, topic="joint_states"):
        """Wait until both of the twin's nodes listen, and can be heard."""
        until(lambda: self._publishers[topic].get_subscription_count() >= 2)
        until(lambda: self.node.count_publishers("twin/residual"))
        time.sleep(1)  # Discovery is not symmetric.

    def residuals(self):
        return np.array([message.effort for message in self.heard["twin/residual"]])


@contextmanager
def stack():
    from sensor_msgs.msg import JointState

    from twin_node.ros.transport import connected

    with connected("robot", namespace=f"/test_{os.getpid()}_{next(_numbers)}") as transport:
        made = Stack(transport.node)
        made.listen(JointState, "twin/residual")
        yield made


@contextmanager
def daemon(robot, namespace, *ros_args, python=sys.executable, env=None):
    """Stopped as by Ctrl-C; and whatever happens, killed within five minutes."""
    command = [python, "-m", "twin_node.cli", "run", "--port", "0", *robot.places]
    command += ["--ros-args", "-r", f"__ns:={namespace}", *ros_args]
    process = subprocess.Popen(
        ["timeout", "--foreground", "-s", "KILL", "300", *command],
        start_new_session=True,
        stdout=subprocess.PIPE,
        text=True,
        env=env,
    )
    with process:
        try:
            yield process
        finally:
            for stop in (signal.SIGINT, signal.SIGKILL):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, stop)
                    process.wait(30)


def member(process, last_word):
    """The id of one of a daemon's processes, by a word of its command; None while there is none."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            ours = os.getsid(int(entry.name)) == process.pid != int(entry.name)
            if ours and last_word.encode() in (entry / "cmdline").read_bytes().split(b"\0"):
                return int(entry.name)
    return None
