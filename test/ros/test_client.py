"""The clients: in the example controllers, and in a closed loop with a twin that is killed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from bagging import joint_state
from closed_loop import DT, Comparison, gate_driver, with_offsets
from live import daemon, stack, until
from plant import JOINTS

from twin_node.client import CorrectionClient, OffsetClient, OffsetLimits

EXAMPLE = Path(__file__).parents[2] / "examples" / "effort_controller.py"
COMMANDS = "forward_command_controller/commands"


def test_the_example_adds_a_clamped_correction_and_outlives_the_twin():
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray

    def command(answer, elbow=0.25):
        for _ in range(30):
            now = time.time()
            side.send("joint_states", joint_state(now, ["elbow", "shoulder"], [elbow, 1], [0, 0]))
            if answer:
                side.send("twin/residual", joint_state(now, ["elbow", "shoulder"], effort=answer))
            time.sleep(0.01)
        return list(side.heard[COMMANDS][-1].data) if side.heard[COMMANDS] else None

    with stack() as side:
        side.publisher(JointState, "joint_states")
        side.publisher(JointState, "twin/residual")
        side.listen(Float64MultiArray, COMMANDS)
        arguments = sys.executable, EXAMPLE, "--ros-args", "-r", f"__ns:={side.namespace}"
        with subprocess.Popen(["timeout", "--foreground", "-s", "KILL", "90", *arguments]) as node:
            try:
                until(lambda: command([9.0, -2.0]) == [-2.0, 5.0])
                assert command(None, elbow=0.0) == [0.0, 50.0]
            finally:
                node.send_signal(signal.SIGINT)
            until(lambda: not any(side.heard[COMMANDS][-1].data), 10)


def test_each_client_tracks_as_if_uncorrected_once_the_twin_is_killed(
    worn, program, tmp_path_factory
):
    """`yaw` takes a torque, `lift` an offset, and `bend` an offset through the C++ gates."""
    from sensor_msgs.msg import JointState

    def correct(t, sensed, goal, speed):
        side.send("twin/reference", joint_state(t, JOINTS, goal, speed))
        side.send("joint_states", joint_state(t, JOINTS, *sensed))
        time.sleep(DT)
        now, heard = time.monotonic(), side.heard["twin/residual"]
        while heard:
            print("r", now, "nan", "b", heard.pop(0).position[2], file=compiled.stdin)
        print("c", now, "nan", "a", 0, "b", goal[2], file=compiled.stdin, flush=True)
        bend = float(compiled.stdout.readline().split()[1])
        return [*torques.torque(), 0, 0], [goal[0], *offsets.command(goal[1:2]), bend]

    driver = gate_driver(program("g++"), tmp_path_factory.getbasetemp())
    with (
        stack() as side,
        daemon(with_offsets(worn), side.namespace) as twin,
        subprocess.Popen(
            driver, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as compiled,
    ):
        side.publisher(JointState, "joint_states")
        side.publisher(JointState, "twin/reference")
        torques = CorrectionClient(side.node, {"yaw": 6.0})
        offsets = OffsetClient(side.node, {"lift": OffsetLimits(0.02, rate=0.2)})
        arms = Comparison(correct)
        arms.run_until(lambda: (arms.apart > 0.002).all())
        os.killpg(twin.pid, signal.SIGKILL)
        arms.run_until(lambda: arms.uncorrected_for > 0.2)
    assert abs(np.diff(arms.offsets, axis=0)).max() <= 0.2 * 0.05 + 1e-12
    assert arms.settled().max() < 1e-6
