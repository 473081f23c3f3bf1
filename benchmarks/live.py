"""What does the daemon cost, beside an rclpy node that only echoes? Run it on an idle machine.

A driver sends six joints at 1 kHz and six three-axis sensors at 50 kHz, from the simulated arm.
Latency is from its call to publish until the reply is published, on this machine's clock.
Then the daemon is left without data, with its page on, until one joint state comes.
"""

import array
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import rclpy
import yaml
from commissioned import commission, kilohertz
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState, PointCloud2, PointField

from twin_node import read_status
from twin_node.inputs.messages.fast import StateReader
from twin_node.live.serving import IDLE_AFTER
from twin_node.ros.transport import connected
from twin_node.sim import JOINTS

SECONDS, WARM_UP, RATE, CHUNK = 20, 4, 50_000, 2500
READER = StateReader(JOINTS)
TOPICS = [f"vibration/{joint}" for joint in JOINTS]


def echo():
    rclpy.init()
    node = rclpy.create_node("echo")
    qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
    replies = node.create_publisher(JointState, "twin/residual", qos)

    def reply(state):
        replies.publish(JointState(header=state.header, name=state.name, effort=state.effort))

    node.create_subscription(JointState, "joint_states", reply, qos)
    for topic in TOPICS:
        node.create_subscription(PointCloud2, topic, id, qos)
    with suppress(BaseException):
        rclpy.spin(node)


def cost(session):
    """Processor seconds and proportional MB of all the threads of a session."""
    total = np.zeros(2)
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, StopIteration):
            if os.getsid(int(folder.name)) == session:
                ns = [int(own.read_text().split()[0]) for own in folder.glob("task/*/schedstat")]
                lines = (folder / "smaps_rollup").read_text().splitlines()
                kb = next(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
                total += sum(ns) / 1e9, kb / 1024
    return total


def drive(transport, process, rows):
    states = transport.node.create_publisher(JointState, "joint_states", 100)
    sensors = [transport.node.create_publisher(PointCloud2, topic, 20) for topic in TOPICS]
    replies, rng = transport.listen(JointState, "twin/residual", 1000), np.random.default_rng(0)
    fields = [PointField(name=a, offset=4 * i, datatype=7, count=1) for i, a in enumerate("xyz")]
    shape = {"height": 1, "width": CHUNK, "fields": fields, "point_step": 12}
    noise = [rng.standard_normal(3 * CHUNK, np.float32).tobytes() for _ in range(53)]
    clouds = [PointCloud2(**shape, data=array.array("B", chunk)) for chunk in noise]
    while not (
        sensors[-1].get_subscription_count() and transport.node.count_publishers("twin/residual")
    ):
        assert process.poll() is None
        time.sleep(0.1)
    time.sleep(2)

    state, sent, answered, start = JointState(name=list(JOINTS)), {}, {}, time.time_ns()
    for ms in range(1000 * (WARM_UP + SECONDS) + 100):
        stamp = start + ms * 10**6
        time.sleep(max(stamp - time.time_ns(), 0) / 1e9)
        while reply := replies.take():
            answered[(READER.read(reply[0])[0] - start) // 10**6] = reply[1]
        if ms == 1000 * WARM_UP - 500:
            before, began = cost(process.pid)[0], time.monotonic()
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(stamp, 10**9)
        state.position, state.velocity, state.effort = rows[ms % len(rows)].tolist()
        sent[ms] = time.time_ns()
        states.publish(state)
        turn, rest = divmod(ms % 50, 8)
        if not rest and turn < len(sensors):
            cloud = clouds[ms % len(clouds)]
            cloud.header.stamp.sec, cloud.header.stamp.nanosec = divmod(stamp - 5 * 10**7, 10**9)
            sensors[turn].publish(cloud)
    seconds, megabytes = cost(process.pid)
    counted = range(1000 * WARM_UP, 1000 * (WARM_UP + SECONDS))
    waits = [
        (answered[ms]["source_timestamp"] - sent[ms]) / 1e3 for ms in counted if ms in answered
    ]
    cores = (seconds - before) / (time.monotonic() - began)
    return len(waits) / len(counted), *np.percentile(waits, [50, 99]), cores, megabytes


def idle(transport, process, rows):
    states = transport.node.create_publisher(JointState, "joint_states", 100)
    replies = transport.listen(JointState, "twin/residual", 1)
    while not transport.node.count_publishers("twin/residual"):
        assert process.poll() is None
        time.sleep(0.1)
    time.sleep(IDLE_AFTER + 1)
    before, began = cost(process.pid)[0], time.monotonic()
    time.sleep(SECONDS)
    seconds, megabytes = cost(process.pid)
    cores = (seconds - before) / (time.monotonic() - began)

    state = JointState(name=list(JOINTS))
    state.position, state.velocity, state.effort = rows[0].tolist()
    state.header.stamp.sec, state.header.stamp.nanosec = divmod(sent := time.time_ns(), 10**9)
    states.publish(state)
    time.sleep(1)
    wait = (reply[1]["source_timestamp"] - sent) / 1e3 if (reply := replies.take()) else np.nan
    return bool(reply), wait, np.nan, cores, megabytes


def measure(name, command, rows, driver=drive, **variables):
    limited = ["timeout", "--foreground", "-s", "KILL", "200", sys.executable, *map(str, command)]
    process = subprocess.Popen(limited, start_new_session=True, env=os.environ | variables)
    try:
        with connected("driver") as transport:
            figures = driver(transport, process, rows)
    finally:
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
    print("{:22} {:8.2%} {:7.0f} {:7.0f} {:6.3f} {:5.0f}".format(name, *figures), flush=True)


def main():
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "90"}
    with tempfile.TemporaryDirectory() as folder:
        config, state, day = commission(Path(folder), JOINTS, RATE)
        rows = kilohertz(day)
        daemon = "-m", "twin_node.cli", "run", "--config", config, "--state", state
        run, with_page = (*daemon, "--no-page"), (*daemon, "--port", 0)
        print(f"{'':22} answered  p50 µs  p99 µs  cores    MB")
        measure("echo node", [__file__, "echo"], rows)
        measure("twin", run, rows)
        samples = min(each["samples"] for each in read_status(config, state)["sensors"].values())
        measure("twin, public rclpy API", run, rows, TWIN_PUBLIC_RCLPY="1")
        measure("twin, idle", with_page, rows, idle)
        unsensed = yaml.safe_load(config.read_text()) | {"vibration": {}}
        config.write_text(yaml.safe_dump(unsensed, sort_keys=False))
        measure("twin, idle, no sensors", with_page, rows, idle)
        print(f"vibration taken in: {samples / (RATE * (WARM_UP + SECONDS + 0.1)):.1%}")


if __name__ == "__main__":
    echo() if sys.argv[1:] == ["echo"] else main()
