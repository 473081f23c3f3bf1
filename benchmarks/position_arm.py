"""A six-joint arm in MuJoCo that takes only positions, and whose servos see only their motors.

It shares no code with the twin, and takes only its geometry from the simulated arm's URDF. Each
joint is a motor hinge with the rotor and most of the friction, a limited hinge for the backlash,
and a spring that stiffens in three zones. The large joints' bearings tilt as well. All numbers
are plausible for a cobot; none is measured.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import mujoco
import numpy as np
from mujoco_arm import ARCMINUTE, COULOMB, HOME, JOINTS, ROTOR, URDF, VISCOUS, Program

CYCLE, SUBSTEPS = 0.002, 4
STIFFNESS = np.array([3.1e4, 5.4e4, 3.1e4, 5e3, 5e3, 5e3])  # Nm/rad, in the first zone.
ZONES = np.array([1.0, 1.45, 1.8])  # Each zone's stiffness over the first's.
KNEES = np.outer([14, 29, 14, 2, 2, 2], [1, 3.5])  # Nm
TILT = dict(zip(JOINTS, (2.4e5, 3.9e5, 2.4e5), strict=False))  # Nm/rad
SEAL_SHARE, LOAD_SHARE, RELAXATION = 0.25, 0.06, 0.002  # The last is damping over stiffness, in s.
BANDWIDTH, DAMPING_RATIO = 45.0, 0.7  # rad/s
_HARD = [0.002, 1], [0.999, 0.9999, 0.001, 0.5, 2]  # MuJoCo's default friction creeps under load.


@dataclass(frozen=True)
class Condition:
    """Each is one number, or one a joint."""

    friction: float | np.ndarray = 1.0  # Over a new joint's, as is the next.
    stiffness: float | np.ndarray = 1.0
    backlash: float | np.ndarray = 2 * ARCMINUTE
    payload: float = 0.0  # kg at the tool.


@dataclass(frozen=True)
class Loop:
    """The drives' position loops."""

    integral: float = 8.0  # ki/kp, in 1/s.
    feedforward: bool = True  # Of the URDF's weight.


@dataclass
class Log:
    """A row for each cycle. All but `tool` and `offset` is what a driver could send."""

    t: list = field(default_factory=list)
    position: list = field(default_factory=list)
    velocity: list = field(default_factory=list)
    effort: list = field(default_factory=list)
    output_position: list = field(default_factory=list)
    reference_position: list = field(default_factory=list)
    reference_velocity: list = field(default_factory=list)
    offset: list = field(default_factory=list)
    tool: list = field(default_factory=list)


def _hinge(body, name, axis, stiffness=0.0):
    hinge = body.add_joint(name=name, axis=axis, armature=2e-3 + 2e-6 * stiffness)  # For stability.
    hinge.stiffness, hinge.damping = np.r_[stiffness, 0, 0], np.r_[RELAXATION * stiffness, 0, 0]
    return hinge


def _model(condition: Condition | None) -> mujoco.MjModel:
    """Without a condition, the rigid arm."""
    spec = mujoco.MjSpec.from_file(str(URDF))
    spec.option.timestep, spec.compiler.fusestatic = CYCLE / SUBSTEPS, False
    for i, name in enumerate(JOINTS):
        motor = spec.joint(name)
        motor.armature, motor.limited = ROTOR[i], mujoco.mjtLimited.mjLIMITED_FALSE
        if condition is None:
            continue
        motor.solref_friction, motor.solimp_friction = _HARD
        gap = _hinge(motor.parent, f"{name}_gap", motor.axis)
        gap.limited, (gap.solref_limit, gap.solimp_limit) = mujoco.mjtLimited.mjLIMITED_TRUE, _HARD
        gap.range = np.broadcast_to(condition.backlash, 6)[i] * np.r_[-0.5, 0.5]
        gap.damping = np.r_[0.02 * VISCOUS[i], 0, 0]
        _hinge(motor.parent, f"{name}_spring", motor.axis, STIFFNESS[i])
        for k, axis in enumerate(np.eye(3)[motor.axis == 0] if name in TILT else ()):
            _hinge(motor.parent, f"{name}_tilt_{k}", axis, TILT[name])
        seal = spec.add_tendon(frictionloss=SEAL_SHARE * COULOMB[i])
        seal.solref_friction, seal.solimp_friction = _HARD
        for part in ("", "_gap", "_spring"):
            seal.wrap_joint(name + part, 1.0)
    if condition and condition.payload:
        part = spec.body("tool").add_body(pos=[0, 0.03, 0], explicitinertial=True)
        part.mass, part.inertia, part.ipos = (
            condition.payload,
            [1e-3 * condition.payload] * 3,
            [0] * 3,
        )
    return spec.compile()


def rigid_tool(positions: np.ndarray) -> np.ndarray:
    """Where the tool is meant to be."""
    model = _model(None)
    data, places = mujoco.MjData(model), []
    for data.qpos[:] in positions:
        mujoco.mj_kinematics(model, data)
        places.append(data.body("tool").xpos.copy())
    return np.array(places)


def run(
    program: Program,
    condition: Condition,
    seconds: float,
    correct: Callable[..., np.ndarray] | None = None,
    loop: Loop = Loop(),
    delay: int = 1,
    seed: int = 0,
) -> Log:
    """The drives differentiate their setpoints.

    `correct(t, q, v, setpoint, speed)` gives the offsets, which
    take effect `delay` cycles later.
    """
    model, rigid, rng, log = _model(condition), _model(None), np.random.default_rng(seed), Log()
    data, plan = mujoco.MjData(model), mujoco.MjData(rigid)
    motor, gap, spring = (
        [model.joint(name + part).id for name in JOINTS] for part in ("", "_gap", "_spring")
    )
    plan.qpos[:], mass = HOME, np.zeros((6, 6))
    mujoco.mj_forward(rigid, plan)
    for unit, column in zip(np.eye(6), mass, strict=True):
        mujoco.mj_mulM(rigid, plan, column, unit)
    kp, kd = mass.diagonal() * BANDWIDTH**2, mass.diagonal() * 2 * DAMPING_RATIO * BANDWIDTH
    zones = np.outer(STIFFNESS * condition.stiffness, ZONES)
    bends = np.cumsum(np.diff(KNEES, prepend=0) / zones[:, :2], axis=1)  # rad at the knees.
    edges, held = np.c_[np.zeros(6), bends], np.c_[np.zeros(6), KNEES]

    data.qpos[motor] = before = program(0.0)[0]
    torque, wound, offsets, rows = np.zeros(6), np.zeros(6), [np.zeros(6)] * delay, range(6)
    for t in CYCLE * np.arange(round(seconds / CYCLE)):
        (goal, speed, _), noise = program(t), rng.normal(size=(3, 6))
        q, v = np.round(data.qpos[motor], 5), data.qvel[motor] + 0.002 * noise[0]
        offsets.append(correct(t, q, v, goal, speed) if correct else np.zeros(6))
        offset = offsets.pop(0)
        link = data.qpos[motor] + data.qpos[gap] + data.qpos[spring] + 2e-5 * noise[1]
        mujoco.mj_kinematics(model, data)
        row = t, q, v, torque + 0.02 * COULOMB * noise[2], link, goal, speed, offset
        for column, value in zip(
            vars(log).values(), (*row, data.body("tool").xpos.copy()), strict=True
        ):
            column.append(value)

        plan.qpos[:], setpoint = goal, goal + offset
        mujoco.mj_forward(rigid, plan)
        wound += loop.integral * CYCLE * (setpoint - q)
        torque = (
            loop.feedforward * plan.qfrc_bias
            + kp * (setpoint - q + wound)
            + kd * ((setpoint - before) / CYCLE - v)
        )
        before, twist = setpoint, data.qpos[spring]

        zone = (abs(twist)[:, None] > bends).sum(axis=1)
        model.jnt_stiffness[spring] = slope = zones[rows, zone]
        model.qpos_spring[spring] = np.sign(twist) * (edges[rows, zone] - held[rows, zone] / slope)
        carried = slope * abs(twist - model.qpos_spring[spring])
        hump = 0.3 * np.exp(-abs(data.qvel[motor]) / 0.03)
        friction = (
            COULOMB * (1 + hump) + LOAD_SHARE * carried + VISCOUS * abs(data.qvel[motor]) ** 0.85
        )
        model.dof_frictionloss[motor] = condition.friction * friction - SEAL_SHARE * COULOMB
        data.qfrc_applied[motor] = torque
        mujoco.mj_step(model, data, SUBSTEPS)
    return Log(*map(np.array, vars(log).values()))
