"""A control loop without ROS, whose worn joint gets a torque from the twin.

python examples/live_loop.py
"""

import tempfile
from pathlib import Path

import numpy as np

import twin_node

DT = 0.01


class Turntable:
    """Stands for your robot: a vendor's SDK, LeRobot or a simulator."""

    def __init__(self, friction):
        self.friction, self.position, self.velocity, self.effort = friction, 0.0, 1.0, 0.0

    def read(self):
        return {"position": [self.position], "velocity": [self.velocity], "effort": [self.effort]}

    def write(self, torque):
        drag = self.friction * (4 * np.tanh(self.velocity / 0.03) + 6 * self.velocity)
        self.effort, self.velocity = torque, self.velocity + (torque - drag) / 2 * DT
        self.position += self.velocity * DT


def swing(twin, robot, seconds):
    """Returns how far the joint lags in the last three seconds, in mrad RMS."""
    errors = []
    for t in np.arange(0, seconds, DT):
        goal, speed = np.sin(t), np.cos(t)
        out = twin.step(t, **robot.read(), reference_position=[goal], reference_velocity=[speed])
        errors.append(goal - robot.position)
        robot.write(400 * errors[-1] + 40 * (speed - robot.velocity) - 2 * goal + out.torque[0])
        # A real robot sets the pace. A simulator outruns the estimator, and waits for it.
        if len(errors) % 1000 == 0:
            twin.catch_up()
    return 1e3 * np.sqrt(np.mean(np.square(errors[-round(3 / DT) :])))


with tempfile.TemporaryDirectory() as folder:
    config, state = Path(folder, "robot.yaml"), Path(folder, "state")
    config.write_text("robot: turntable\njoints: {table: {gear_ratio: 100, max_correction: 5}}\n")

    with twin_node.LiveTwin(config, state, simulated=True) as twin:
        print(f"New, it lags by {swing(twin, Turntable(1.0), 100):.1f} mrad.")
        twin.enabled = False
        print(f"Worn, by {swing(twin, Turntable(1.3), 80):.1f} mrad.")
        twin.enabled = True
        print(f"Worn and corrected, by {swing(twin, Turntable(1.3), 10):.1f} mrad.")
