"""`twin init` and `twin doctor` beside a running robot."""

import subprocess
import sys
import time
from dataclasses import replace

from live import stack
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
