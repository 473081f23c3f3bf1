"""The simulated arm's trajectories, and its rigid-body dynamics along the way.

A program is one loop of reference motion, a row per control cycle. The arm stays within
milliradians of it, so Pinocchio's dynamics are expanded to first order about each row, once. That
lets many arms step side by side with no call to Pinocchio.
"""

from dataclasses import dataclass

import numpy as np
import pinocchio

from twin_node.common.signals import Array
from twin_node.sim.arm import CYCLE, JOINTS, rigid_body

LOOP = 10.0
"""Seconds after which every program repeats."""

ROWS = round(LOOP / CYCLE)

HOME = (0.0, 0.45, 1.2, -0.1, 0.0, 0.0)
REACH = (0.9, 0.55, 0.65, 0.9, 1.0, 1.1)
"""rad: the middle of the workspace, and how far each joint strays from it."""

DWELL = 0.3
"""Seconds at rest at each stop, for the gripper."""


@dataclass(frozen=True)
class Program:
    """Arrays of (rows, joints). Each row's velocity and acceleration lead up to its position."""

    position: Array
    velocity: Array
    acceleration: Array
    torque: Array  # What the links need.
    inertia: Array  # A lower bound on what each joint's gear feels of them.
    response: Array  # (rows, joints, 3·joints): acceleration per error in torque, angle and speed.


def pick_and_place(rng: np.random.Generator, payload: float = 0.0, part: float = 0.0) -> Program:
    """Minimum-jerk moves between six stops.

    `payload` kg are carried throughout, and `part` kg more on every other pair of moves.
    """
    sides = np.where(np.arange(6)[:, None] % 2, 1, -1) * rng.choice([-1, 1], len(JOINTS))
    stops = HOME + sides * rng.uniform(0.15, 0.9, sides.shape) * REACH
    shares = rng.uniform(0.8, 1.25, len(stops))
    durations = LOOP * shares / shares.sum()
    starts = np.cumsum(durations) - durations

    t = np.arange(ROWS) * CYCLE
    move = np.searchsorted(starts, t, side="right") - 1
    x = np.clip((t - starts[move] - DWELL) / (durations[move] - DWELL), 0, 1)[:, None]
    travel = np.roll(stops, -1, axis=0) - stops
    position = stops[move] + travel[move] * x**3 * (10 - 15 * x + 6 * x**2)
    return _along(position, payload + part * (move // 2 == 1))


def multisine(rng: np.random.Generator, payload: float = 0.0) -> Program:
    """A smooth sweep of the workspace, as in polishing or in an identification run."""
    harmonics = np.arange(1, 6)[:, None]
    angle = 2 * np.pi * harmonics * np.arange(ROWS)[:, None, None] / ROWS
    phases = rng.uniform(0, 2 * np.pi, (len(harmonics), len(JOINTS)))
    wave = (np.sin(angle + phases) * rng.uniform(0.5, 1, phases.shape) / harmonics).sum(axis=1)
    return _along(HOME + wave / abs(wave).max(axis=0) * REACH, np.full(ROWS, payload))


def _along(position: Array, payload: Array) -> Program:
    velocity = (position - np.roll(position, 1, axis=0)) / CYCLE
    acceleration = (velocity - np.roll(velocity, 1, axis=0)) / CYCLE
    torque = np.empty_like(position)
    by_angle, by_speed, mass = np.empty((3, ROWS, len(JOINTS), len(JOINTS)))
    for kg in np.unique(payload):
        model = rigid_body(float(kg))
        data = model.createData()
        for row in np.flatnonzero(payload == kg):
            state = position[row], velocity[row], acceleration[row]
            slopes = pinocchio.computeRNEADerivatives(model, data, *state)
            by_angle[row], by_speed[row], mass[row] = slopes
            torque[row] = data.tau

    mobility = np.linalg.inv(np.triu(mass) + np.triu(mass, 1).transpose(0, 2, 1))
    # Gershgorin's bound, so that six gears which each yield on their own are stable together.
    root = np.sqrt(np.diagonal(mobility, axis1=1, axis2=2))
    inertia = 1 / (root * (abs(mobility) / root[:, None, :]).sum(axis=2))
    response = np.concatenate([mobility, -mobility @ by_angle, -mobility @ by_speed], axis=2)
    return Program(position, velocity, acceleration, torque, inertia, response)
