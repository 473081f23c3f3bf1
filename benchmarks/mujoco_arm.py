"""A six-joint arm in MuJoCo, with friction, backlash, noise and delay, under its own controller.

It shares no code with the twin, and takes only its geometry from the simulated arm's URDF. Each
joint is a motor hinge, which has the rotor, the friction and the encoder, in series with a
limited hinge, which is the backlash, and if asked with a spring. All numbers are plausible for a
cobot; none is measured.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

URDF = Path(__file__).resolve().parents[1] / "twin_node" / "sim" / "arm.urdf"
JOINTS = ("base", "shoulder", "elbow", "wrist_1", "wrist_2", "wrist_3")
CYCLE, SUBSTEPS = 0.002, 4
ARCMINUTE = np.radians(1 / 60)

ROTOR = np.array([1.6, 2.0, 1.0, 0.25, 0.25, 0.25])  # kg·m²
COULOMB = np.array([8.0, 10.0, 5.5, 1.8, 1.6, 1.5])  # Nm
VISCOUS = np.array([12.0, 14.0, 7.0, 2.2, 2.0, 1.8])  # Nm at 1 rad/s
BREAKAWAY, BREAKAWAY_SPEED, LOAD_SHARE, SHEAR_THINNING = 0.3, 0.03, 0.06, 0.85
STIFFNESS = np.array([2.5e4, 4e4, 2.5e4, 4e3, 4e3, 4e3])  # Nm/rad, of an elastic gear.
RELAXATION = 0.001  # s: its damping over its stiffness.
SEAL_SHARE = 0.2  # Of a new joint's Coulomb friction, beyond the gear: output bearing and seal.
BANDWIDTH, DAMPING_RATIO = 20.0, 0.7  # rad/s: as stiff as 10 ms of delay allows with margin.

HOME = np.array([0.0, 0.45, 1.2, -0.1, 0.0, 0.0])
REACH = np.array([0.9, 0.5, 0.6, 0.9, 1.0, 1.1])

Program = Callable[[float], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""Reference position, velocity and acceleration at a time."""


@dataclass(frozen=True)
class Wear:
    """Factors on a new joint's friction, and its total backlash. One number, or one a joint."""

    dry: float | np.ndarray = 1.0
    breakaway: float | np.ndarray = 1.0  # Of the excess over dry friction, on top of `dry`.
    viscous: float | np.ndarray = 1.0
    backlash: float | np.ndarray = 1 * ARCMINUTE
    stiffness: float | np.ndarray | None = None  # Over a new elastic gear's. None is rigid.


@dataclass(frozen=True)
class State:
    """One control cycle, or many stacked. All but `link` and `impact` is known to the robot."""

    t: float | np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    effort: np.ndarray
    reference_position: np.ndarray
    reference_velocity: np.ndarray
    command: np.ndarray  # Before correction.
    correction: np.ndarray  # As added in the cycle before.
    link: np.ndarray  # The true angle beyond the gear.
    impact: np.ndarray  # rad/s at which the teeth met in the last cycle, or zero.


def sweep(seed: int, pace: float = 1.0) -> Program:
    """Smooth motion all over the workspace, from rest at home."""
    rates = pace * np.random.default_rng(seed).uniform([[0.5], [1.6]], [[1.1], [2.8]], (2, 6))
    sizes = np.array([[0.7], [0.2]]) * REACH

    def program(t):
        cos, sin = np.cos(rates * t), np.sin(rates * t)
        waves = sizes * (1 - cos), sizes * rates * sin, sizes * rates**2 * cos
        return HOME - 0.9 * REACH + waves[0].sum(0), waves[1].sum(0), waves[2].sum(0)

    return program


def pick_and_place(seed: int, move: float = 1.6, dwell: float = 0.4) -> Program:
    """Minimum-jerk moves between eight stops, over and over."""
    stops = HOME + np.random.default_rng(seed).uniform(-0.9, 0.9, (8, 6)) * REACH

    def program(t):
        leg, into = divmod(t, move + dwell)
        start = stops[int(leg) % 8]
        travel, x = stops[int(leg + 1) % 8] - start, min(into / move, 1.0)
        return (
            start + travel * x**3 * (10 - 15 * x + 6 * x**2),
            travel * 30 * (x * (1 - x)) ** 2 / move,
            travel * 60 * x * (1 - x) * (1 - 2 * x) / move**2,
        )

    return program


def _model(backlash: np.ndarray | None, stiffness: np.ndarray | None = None) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_file(str(URDF))
    spec.option.timestep = CYCLE / SUBSTEPS
    for i, name in enumerate(JOINTS):
        motor = spec.joint(name)
        motor.armature, motor.limited = ROTOR[i], mujoco.mjtLimited.mjLIMITED_FALSE
        # MuJoCo's default friction is soft enough to creep under load.
        motor.solref_friction, motor.solimp_friction = [0.002, 1], [0.999, 0.9999, 0.001, 0.5, 2]
        if backlash is not None:
            gap = motor.parent.add_joint(name=f"{name}_gap", axis=motor.axis, pos=motor.pos)
            gap.limited, gap.range = (
                mujoco.mjtLimited.mjLIMITED_TRUE,
                backlash[i] * np.r_[-0.5, 0.5],
            )
            gap.solref_limit, gap.solimp_limit = [0.002, 1], [0.95, 0.99, 0.001, 0.5, 2]
            gap.damping = np.r_[0.02 * VISCOUS[i], 0, 0]
            seal = spec.add_tendon(frictionloss=SEAL_SHARE * COULOMB[i])
            seal.solref_friction, seal.solimp_friction = (
                motor.solref_friction,
                motor.solimp_friction,
            )
            seal.wrap_joint(name, 1.0)
            seal.wrap_joint(gap.name, 1.0)
        if stiffness is not None:
            spring = motor.parent.add_joint(name=f"{name}_spring", axis=motor.axis, pos=motor.pos)
            spring.stiffness = np.r_[stiffness[i], 0, 0]
            spring.damping = np.r_[RELAXATION * stiffness[i], 0, 0]
            spring.armature = 2e-6 * STIFFNESS[i]  # Hinges on one axis need some mass between them.
            seal.wrap_joint(spring.name, 1.0)
    return spec.compile()


class Arm:
    """The plant and a controller that was tuned when it was new: inverse dynamics and PD.

    Commands take effect `delay` seconds late. Without `knows_friction` the controller assumes
    ideal joints, as a policy from a simulator would.
    """

    def __init__(
        self,
        program: Program,
        wear: Wear = Wear(),
        delay: float = 0.0,
        knows_friction: bool = True,
        seed: int = 0,
    ) -> None:
        self.program, self.wear, self.knows_friction = program, wear, knows_friction
        self.push = np.zeros(6)  # Nm from outside, on the links.
        self._backlash = np.broadcast_to(wear.backlash, 6)
        springs = None if wear.stiffness is None else wear.stiffness * STIFFNESS
        self._plant, self._rigid = _model(self._backlash, springs), _model(None)
        hinges = self._plant.nv // 6
        self._motors, self._gaps = slice(0, None, hinges), slice(1, None, hinges)
        self._data, self._planned = mujoco.MjData(self._plant), mujoco.MjData(self._rigid)
        self._rng, self._cycles, self._impact = np.random.default_rng(seed), 0, np.zeros(6)

        start = program(0.0)[0]
        self._data.qpos[self._motors], self._correction = start, np.zeros(6)
        self._torque = self._inverse(start, np.zeros(6), np.zeros(6))
        self._pending = deque([self._torque] * round(delay / CYCLE))
        rest = self._inverse(HOME, np.zeros(6), np.zeros(6))
        inertia = np.diag([self._inverse(HOME, np.zeros(6), unit) - rest for unit in np.eye(6)])
        self._kp, self._kd = inertia * BANDWIDTH**2, inertia * 2 * DAMPING_RATIO * BANDWIDTH

    def step(self, correct: Callable[[State], np.ndarray] | None = None) -> State:
        """One control cycle. `correct` sees the state, and gives Nm to add to the command."""
        t, data, noise = self._cycles * CYCLE, self._data, self._rng.normal(size=(2, 6))
        goal, speed, acceleration = self.program(t)
        position, velocity = (
            np.round(data.qpos[self._motors], 5),
            data.qvel[self._motors] + 0.002 * noise[0],
        )
        command = self._inverse(goal, speed, acceleration)
        if self.knows_friction:
            dry = COULOMB + LOAD_SHARE * abs(command)
            command += dry * np.tanh(speed / 0.01) + np.sign(speed) * self._drag(speed)
        command += self._kp * (goal - position) + self._kd * (speed - velocity)
        effort, link = (
            self._torque + 0.02 * COULOMB * noise[1],
            data.qpos.reshape(6, -1).sum(axis=1),
        )
        state = State(
            t,
            position,
            velocity,
            effort,
            goal,
            speed,
            command,
            self._correction,
            link,
            self._impact,
        )
        self._correction = correct(state) if correct else np.zeros(6)
        self._pending.append(command + self._correction)
        self._torque = self._pending.popleft()
        self._advance()
        return state

    def run(self, seconds: float, correct: Callable[[State], np.ndarray] | None = None) -> State:
        """The states of the next `seconds`, stacked."""
        return stack([self.step(correct) for _ in range(round(seconds / CYCLE))])

    def _advance(self) -> None:
        data, wear = self._data, self.wear
        speed, gap = data.qvel[self._motors], data.qpos[self._gaps]
        hump = BREAKAWAY * wear.breakaway * np.exp(-abs(speed) / BREAKAWAY_SPEED)
        dry = COULOMB * (1 + hump) + LOAD_SHARE * abs(data.qfrc_constraint[self._gaps])
        gear = wear.dry * dry - SEAL_SHARE * COULOMB
        self._plant.dof_frictionloss[self._motors] = gear + wear.viscous * self._drag(speed)
        data.qfrc_applied[:] = np.repeat(self.push, self._motors.step)
        data.qfrc_applied[self._motors] += self._torque
        closing = abs(data.qvel[self._gaps]) * (abs(gap) < self._backlash / 2)
        mujoco.mj_step(self._plant, data, SUBSTEPS)
        self._impact = closing * (abs(gap) >= self._backlash / 2)
        self._cycles += 1

    @staticmethod
    def _drag(speed: np.ndarray) -> np.ndarray:
        return VISCOUS * abs(speed) ** SHEAR_THINNING

    def _inverse(self, *motion: np.ndarray) -> np.ndarray:
        planned = self._planned
        planned.qpos[:], planned.qvel[:], planned.qacc[:] = motion
        mujoco.mj_inverse(self._rigid, planned)
        return planned.qfrc_inverse.copy()


def stack(states: list[State]) -> State:
    return State(*map(np.array, zip(*(vars(state).values() for state in states), strict=True)))
