"""The programs of the factory's arm: one cycle each, with its rigid-body torques from MuJoCo."""

from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco_arm import HOME, JOINTS, REACH, ROTOR, URDF

STEP = 0.002
"""Seconds between the rows of a cycle's table."""

MASS_ERROR, CENTRE_ERROR = (0.05, 0.15), 0.005
"""How far each true link is from the URDF: in mass, either way, and in m of its centre (sd)."""

GRIP = (0.0, 0.18, 0.0)
"""Where a part's centre is, in m from the flange."""


@dataclass(frozen=True)
class Cycle:
    """From rest, and back to rest in the same pose. Arrays are (rows, joints), `STEP` apart."""

    position: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    load: np.ndarray  # Nm that the links and the part ask of each gear.
    heading: np.ndarray  # ±1: the way in which each joint is moving, or last moved.

    @property
    def seconds(self) -> float:
        return (len(self.position) - 1) * STEP

    def at(self, seconds: np.ndarray) -> "Cycle":
        """The rows at these times into the cycle, interpolated; beyond its end, the last."""
        place = np.minimum(seconds, self.seconds) / STEP
        row = np.minimum(place.astype(int), len(self.position) - 2)
        share = (place - row)[:, None]
        return Cycle(*(x[row] + share * (x[row + 1] - x[row]) for x in vars(self).values()))


class Links:
    """The true rigid bodies of one arm, and its rotors."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._mass = 1 + rng.choice([-1, 1], 6) * rng.uniform(*MASS_ERROR, 6)
        self._centre = rng.normal(0, CENTRE_ERROR, (6, 3))
        self.rotor = ROTOR * rng.uniform(0.8, 1.2, 6)

    def torques(self, motion: np.ndarray, part: float = 0.0) -> np.ndarray:
        """Inverse dynamics, without the rotors, of (rows, q v a, joints) with `part` kg held."""
        model = self._model(part)
        data, torques = mujoco.MjData(model), np.empty((len(motion), 6))
        for row, state in enumerate(motion):
            data.qpos[:], data.qvel[:], data.qacc[:] = state
            mujoco.mj_inverse(model, data)
            torques[row] = data.qfrc_inverse
        return torques

    def _model(self, part: float) -> mujoco.MjModel:
        spec = mujoco.MjSpec.from_file(str(URDF))
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        for name, factor, offset in zip(JOINTS, self._mass, self._centre, strict=True):
            link = spec.joint(name).parent
            link.mass, link.ipos = factor * link.mass, link.ipos + offset
            link.fullinertia = factor * link.fullinertia
        if part:
            ball = {"type": mujoco.mjtGeom.mjGEOM_SPHERE, "size": [0.05, 0, 0], "mass": part}
            spec.body("flange").add_body(pos=GRIP).add_geom(**ball)
        return spec.compile()


def pick_and_place(links: Links, rng: np.random.Generator) -> Cycle:
    """Minimum-jerk moves with a dwell after each. A part is picked at one stop, left at a later."""
    count, top_speed = rng.integers(4, 8), rng.uniform(0.8, 2.2)
    stops = HOME + rng.uniform(-1, 1, (count, 6)) * REACH * rng.uniform(0.4, 1.0, 6)
    pieces = []
    for start, end in zip(stops, np.roll(stops, -1, axis=0), strict=True):
        move = max(1.875 * abs(end - start).max() / top_speed, 0.7)
        x = np.minimum(np.arange(0, move + rng.uniform(0.2, 1.0), STEP) / move, 1)[:, None]
        position = start + (end - start) * x**3 * (10 - 15 * x + 6 * x**2)
        velocity = (end - start) * 30 * (x * (1 - x)) ** 2 / move
        acceleration = (end - start) * 60 * x * (1 - x) * (1 - 2 * x) / move**2
        pieces.append(np.stack([position, velocity, acceleration], axis=1))
    part, carrying = rng.uniform(0.5, 3.0), range(1, rng.integers(2, count))
    loads = [links.torques(piece, part * (leg in carrying)) for leg, piece in enumerate(pieces)]
    return _cycle(np.concatenate(pieces), np.concatenate(loads))


def sweep(links: Links, rng: np.random.Generator) -> Cycle:
    """Smooth motion without a stop, as in spraying: two waves a joint, faded in and out."""
    t = np.arange(0, rng.uniform(12, 24), STEP)[:, None]
    rates, phases = rng.uniform([[0.5], [1.6]], [[1.1], [2.8]], (2, 6)), rng.uniform(0, 7, (2, 6))
    waves = 0.7 * np.sin(rates[0] * t + phases[0]) + 0.2 * np.sin(rates[1] * t + phases[1])
    x = np.clip((np.minimum(t, t[-1] - t) - 0.1) / 2.5, 0, 1)
    position = HOME + REACH * rng.uniform(0.5, 1.0, 6) * waves * x**3 * (10 - 15 * x + 6 * x**2)
    velocity = np.gradient(position, STEP, axis=0)
    motion = np.stack([position, velocity, np.gradient(velocity, STEP, axis=0)], axis=1)
    return _cycle(motion, links.torques(motion))


def any_program(links: Links, rng: np.random.Generator) -> Cycle:
    """Two in three are pick and place."""
    return (pick_and_place if rng.random() < 2 / 3 else sweep)(links, rng)


def _cycle(motion: np.ndarray, load: np.ndarray) -> Cycle:
    position, velocity, acceleration = motion.transpose(1, 0, 2)
    twice = np.sign(np.vstack([velocity, velocity]))  # A cycle begins as the one before ended.
    last_moved = np.maximum.accumulate(np.arange(len(twice))[:, None] * (twice != 0))
    heading = np.take_along_axis(twice, last_moved, axis=0)[len(velocity) :]
    return Cycle(position, velocity, acceleration, load, heading)
