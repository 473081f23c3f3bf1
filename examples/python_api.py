"""Watch a joint from Python, and start a simulated one in its condition. Needs no ROS.

python examples/python_api.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import twin_node
from twin_node.sim import STRAIN_WAVE, Actuator


def half_a_minute(start, friction):
    """A turntable swinging to and fro, as (samples, joints) arrays. Put your robot's data here."""
    t = np.arange(0, 30, 0.01)[:, None]
    position, velocity, acceleration = np.sin(t), np.cos(t), -np.sin(t)
    effort = 2 * acceleration + friction * (4 * np.sign(velocity) + 6 * velocity)
    signals = {"position": position, "velocity": velocity, "effort": effort}
    return {"t": start + t[:, 0], "temperature": np.full_like(t, 30), **signals}


with tempfile.TemporaryDirectory() as folder:
    config, state = Path(folder, "robot.yaml"), Path(folder, "state")
    config.write_text("robot: turntable\njoints: {table: {gear_ratio: 100}}\n")

    with twin_node.Twin(config, state) as twin:
        with twin.baseline():
            twin.feed(**half_a_minute(time.time() - 86_400, friction=1.0))
        twin.feed(**half_a_minute(time.time(), friction=1.25))

    for alert in twin_node.read_status(config, state)["alerts"]:
        print(f"{alert['joint']}: {alert['message']}")

    worn = STRAIN_WAVE.measured(**twin_node.read_condition(config, state))
    actuator = Actuator(worn, (1024, 1), dt=0.002)
    print(f"1,024 simulated joints start {float(worn.age[0]):.0%} through their life.")
