"""`twin init` and `twin doctor` beside a running robot."""

import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from live import stack, until
from plant import EPOCH, JOINTS, URDF, Robot, work


def test_init_and_doctor_listen_to_the_graph(tmp_path):
    from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
    from sensor_msgs.msg import Imu, JointState
    from std_msgs.msg import String

    def twin(verb):
        arguments = (
            verb,
            "--seconds",
            "1",
            *robot.places,
            "--ros-args",
            "-r",
            f"__ns:={side.namespace}",
        )
        limited = "timeout", "-s", "KILL", "90", sys.executable, "-m", "twin_node.cli"
        with subprocess.Popen([*limited, *arguments], stdout=subprocess.PIPE, text=True) as process:
            while process.poll() is None:
                side.play(JOINTS, replace(block, t=block.t - EPOCH + time.time()), "arm/states")
                time.sleep(0.01)
            return process.returncode, " ".join(process.stdout.read().split())

    robot, block = Robot(tmp_path), work(0, 1)
    with stack() as side:
        side.publisher(JointState, "arm/states", qos_profile_sensor_data)
        side.publisher(Imu, "battery_state")
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        side.publisher(String, "robot_description", latched).publish(String(data=URDF))
        assert twin("init")[0] == 0
        assert (robot.config.joint_names, robot.config.urdf.read_text()) == (JOINTS, URDF)
        code, said = twin("doctor")
    assert code == 1
    assert "from robot (best effort)" in said
    assert "battery_state: It is a sensor_msgs/msg/Imu" in said


def test_a_robot_that_is_discovered_late_is_still_found(monkeypatch):
    from sensor_msgs.msg import JointState

    from twin_node.ros.transport import Transport
    from twin_node.tools.commissioning import survey

    def sleep(_):
        waits.append(None)
        if len(waits) == 2:  # After the first look at the graph.
            side.publisher(JointState, "joint_states")
            until(lambda: side.node.count_publishers("joint_states"))
        elif len(waits) > 2:
            side.play(JOINTS, work(0, 1))

    waits = []
    monkeypatch.setattr(survey, "time", SimpleNamespace(sleep=sleep))
    with stack() as side:
        found = survey.inventory(Transport(side.node))
    assert list(found.joints[f"{side.namespace}/joint_states"]) == list(JOINTS)


@pytest.mark.parametrize(("behind", "noted"), [(0, []), (30, ["They are 30 s behind this clock"])])
def test_the_time_that_judging_takes_is_not_laid_to_the_stamps(
    tmp_path, monkeypatch, behind, noted
):
    from sensor_msgs.msg import JointState

    from twin_node.core.twin import TwinCore
    from twin_node.ros.transport import Transport
    from twin_node.tools.commissioning import survey

    def sleep(_):
        until(publisher.get_subscription_count)
        side.play(JOINTS, block, speed=5)

    def close_slowly(twin):
        clock.append(clock[-1] + 10)
        close(twin)

    block, close = work(0, 1), TwinCore.close_baseline
    clock, one_batch = [block.t[-1] + behind], iter([0, 0, 100])
    monkeypatch.setattr(survey, "time", SimpleNamespace(sleep=sleep, monotonic=one_batch.__next__))
    monkeypatch.setattr(survey.Inputs, "clock", lambda _: clock[-1])
    monkeypatch.setattr(TwinCore, "close_baseline", close_slowly)
    with stack() as side:
        publisher = side.publisher(JointState, "joint_states")
        trial, remarks = survey.listen(Transport(side.node), Robot(tmp_path).configure().config, 1)
    assert trial.motion
    assert [each.text.partition(".")[0] for each in remarks if each.subject == "stamps"] == noted
