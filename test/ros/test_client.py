"""The example controller, and so the client, between a robot and a twin that are played here."""

import signal
import subprocess
import sys
import time
from pathlib import Path

from bagging import joint_state
from live import stack, until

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
