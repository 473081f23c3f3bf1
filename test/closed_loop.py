"""The three-joint arm under a servo, with corrections, beside a copy of it that gets none."""

import subprocess
import time
from functools import cache
from pathlib import Path

import numpy as np
import pinocchio
from plant import COULOMB, DAY, EPOCH, ROTOR, URDF, VISCOUS, motion

DT, SUBSTEPS, STIFFNESS, DAMPING = 0.01, 10, 400.0, 40.0
WEAR = np.array([1, 1.3, 1])  # As the `worn` fixture has learned.


def with_offsets(robot):
    """In `ideal` mode every joint has friction to cancel, and each loaded one its wind-up."""
    joint = {"max_offset": 0.02, "ratings": {"stiffness": 300.0}}
    return robot.configure(joint, correction={"mode": "ideal"})


@cache
def gate_driver(compiler, folder):
    """The C++ gates as a program."""
    here = Path(__file__).parent
    flags = "-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", here.parent / "include"
    source = here / "core" / "compensation" / "gate_driver.cpp"
    subprocess.run([compiler, *flags, source, "-o", folder / "gate"], check=True)
    return folder / "gate"


class Comparison:
    """`correct(t, (position, velocity, effort), goal, speed)` gives a torque and a command.

    The controller feeds the links' load forward exactly, so only the rotors and friction are left.
    """

    def __init__(self, correct):
        self._correct, self._model = correct, pinocchio.buildModelFromXML(URDF)
        self._data, self._effort = self._model.createData(), np.zeros(3)
        self._position, self._velocity = np.zeros((2, 2, 3))  # Of the arm, and of its copy.
        self.cycles, self.uncorrected_for, self.offsets = 0, 0.0, []

    @property
    def apart(self):
        return abs(self._position[0] - self._position[1])

    def run_until(self, done, seconds=90):
        deadline = time.monotonic() + seconds
        while not done():
            assert time.monotonic() < deadline, f"waited in vain, {self.apart} apart"
            self.cycle()

    def settled(self):
        """How far apart the two are after two more seconds, of no correction."""
        for _ in range(round(2 / DT)):
            self.cycle(lambda t, sensed, goal, speed: (0.0, goal))
        return self.apart

    def cycle(self, correct=None):
        t, q, v = self.cycles * DT, self._position, self._velocity
        goal, speed, acceleration = (each[0] for each in motion(np.array([t])))
        sensed = q[0].copy(), v[0].copy(), self._effort
        torque, command = (correct or self._correct)(EPOCH + 6 * DAY + t, sensed, goal, speed)
        self.offsets.append(command - goal)
        corrected = np.any(torque) or self.offsets[-1].any()
        self.cycles, self.uncorrected_for = (
            self.cycles + 1,
            (self.uncorrected_for + DT) * (not corrected),
        )
        load = pinocchio.rnea(self._model, self._data, q[0], v[0], acceleration)
        for _ in range(SUBSTEPS):
            drive = STIFFNESS * (np.array([command, goal]) - q) + DAMPING * (speed - v)
            drive[0] += torque
            v += (
                (drive - WEAR * (COULOMB * np.tanh(v / 0.05) + VISCOUS * v)) / ROTOR * DT / SUBSTEPS
            )
            q += v * DT / SUBSTEPS
        self._effort = load + drive[0]
