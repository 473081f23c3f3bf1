"""What 30 and 60 joints cost, beside six. Run it on an idle machine.

    python benchmarks/many_joints.py [replay] [writes] [live]

The robot is the tests' humanoid, and the six joints are one of its legs. `live` runs the daemon on
one core, from no state, so that it fits its baseline meanwhile.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from live import cost, echo
from sensor_msgs.msg import JointState
from std_msgs.msg import UInt8MultiArray
from writes import daemon, written

from twin_node import read_status
from twin_node.common.signals import Batch, JointBlock
from twin_node.model.config import load_config
from twin_node.ros.transport import connected
from twin_node.state.session import Session

sys.path.append(str(Path(__file__).parents[1] / "test"))
from humanoid import Humanoid
from plant import write_csv

RATE, LIVE_SECONDS, WORN = 500, 110, "left_leg3"
TWIN = sys.executable, "-m", "twin_node.cli"


class Robot:
    def __init__(self, folder, count):
        self.whole = Humanoid(folder, fingers=5 * (count > 30))
        self.count, self.joints = count, self.whole.joints[:count]
        self.config, self.state = folder / "robot.yaml", folder / "state"
        own = {name: self.whole.document["joints"][name] for name in self.joints}
        self.config.write_text(yaml.dump(self.whole.document | {"joints": own}, sort_keys=False))
        self.places = "--config", self.config, "--state", self.state

    def work(self, day, seconds, rate, shift=0.0):
        block = self.whole.work(day, seconds, self.whole.shifts(**{WORN: shift}), rate)
        names = "position", "velocity", "effort"
        signals = {name: getattr(block, name)[:, : self.count] for name in names}
        return JointBlock.of(block.t, self.count, **signals)


def run(*command):
    """Processor seconds and peak MB."""
    process = subprocess.Popen([*TWIN, *map(str, command)], stdout=subprocess.DEVNULL)
    _, process.returncode, used = os.wait4(process.pid, 0)
    assert not process.returncode
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def replay(robot):
    def recorded(day, seconds, shift=0.0):
        block = robot.work(day, seconds, 100, shift)
        return write_csv(robot.state.with_name(f"{day}.csv"), block, robot.joints)

    first = run("replay", recorded(0, 120), "--baseline", *robot.places)
    later = run("replay", recorded(1, 120, 0.3), *robot.places)
    joints = read_status(robot.config, robot.state)["joints"]
    off = max(abs(own["friction_shift"]["value"] - 0.3 * (n == WORN)) for n, own in joints.items())
    figures = "baseline {:.1f} s, {:.0f} MB; later {:.1f} s, {:.0f} MB".format(*first, *later)
    return f"120 s at 100 Hz: {figures}; shifts off by {off:.3f}"


def writes(robot):
    """The motion repeats after five minutes, by when the cycle memory is full."""
    cycle, settling, measured = robot.work(0, 300, 50), 600, 1200
    with Session(load_config(robot.config), robot.state, live=True) as session:
        save = daemon(session)
        for second in range(settling + measured):
            if second == settling:
                before = written()
            rows = cycle[second % 300 * 50 :][:50]
            session.twin.feed(Batch(replace(rows, t=rows.t + second // 300 * 301)))
            save(second)
        return f"{(written() - before) / 1e6 * 3600 / measured:.0f} MB written an hour"


def live(robot):
    block, cores = robot.work(0, LIVE_SECONDS, RATE), sorted(os.sched_getaffinity(0))
    baseline = drive(robot, block[: 20 * RATE], cores, sys.executable, __file__, "echo")
    ours = drive(robot, block, cores, *TWIN, "run", "--no-page", *robot.places)
    status = read_status(robot.config, robot.state)
    fitted = sum(bool(own["baseline"]) for own in status["joints"].values())
    taken = min(sum(own["seconds"].values()) for own in status["joints"].values()) / LIVE_SECONDS
    alerts = [alert["kind"] for alert in status["alerts"] if alert["kind"] != "stale"]
    return (
        f"echo node: {baseline}\n    twin: {ours}; {taken:.1%} analysed, {fitted} fitted, {alerts}"
    )


def drive(robot, block, cores, *command):
    limited = ["taskset", "-c", cores[0], "timeout", "--foreground", "-s", "KILL", 300, *command]
    process = subprocess.Popen([*map(str, limited)], start_new_session=True)
    try:
        os.sched_setaffinity(0, cores[1:] or cores)
        with connected("driver") as transport:
            return measure(transport, process, robot.joints, block)
    finally:
        os.sched_setaffinity(0, cores)
        os.killpg(process.pid, signal.SIGINT)
        process.wait()


def measure(transport, process, joints, block):
    node, replies, models = transport.node, [], []
    states = node.create_publisher(JointState, "joint_states", 100)
    residual = transport.listen(JointState, "twin/residual", 1000)
    model = transport.listen(UInt8MultiArray, "twin/model", 100)
    while not node.count_publishers("twin/residual"):
        assert process.poll() is None
        time.sleep(0.1)
    time.sleep(8)
    state, start, before = JointState(name=joints), time.time_ns(), cost(process.pid)[0]
    for i, row in enumerate(np.stack([block.position, block.velocity, block.effort], axis=1)):
        stamp = start + i * 10**9 // RATE
        time.sleep(max(stamp - time.time_ns(), 0) / 1e9)
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(stamp, 10**9)
        state.position, state.velocity, state.effort = row.tolist()
        states.publish(state)
        for listener, heard in ((residual, replies), (model, models)):
            while message := listener.take():
                heard.append(message[1]["source_timestamp"] / 1e9)
    (seconds, megabytes), lasted = cost(process.pid), len(block) / RATE
    figures = f"{len(replies) / len(block):.1%} answered, {(seconds - before) / lasted:.2f} cores"
    pause = f", estimates at most {np.diff(models).max():.2f} s apart" if models else ""
    return f"{figures}, {megabytes:.0f} MB{pause}"


def main(*parts):
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "91"}
    for part, counts in {replay: (6, 30, 60), writes: (6, 30, 60), live: (30,)}.items():
        for count in counts if not parts or part.__name__ in parts else ():
            with tempfile.TemporaryDirectory() as folder:
                print(f"{count} joints, {part(Robot(Path(folder), count))}", flush=True)


if __name__ == "__main__":
    echo() if sys.argv[1:] == ["echo"] else main(*sys.argv[1:])
