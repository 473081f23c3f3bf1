"""The quadruped's links and the ground, in MuJoCo. The actuators are not in it."""

from typing import Any

import numpy as np

from twin_node.common.signals import Array
from twin_node.sim.mujoco_joints import physics_engine
from twin_node.sim.quadruped.gait import HEIGHT
from twin_node.sim.quadruped.robot import FEET, FOOT_RADIUS, IMU, MASS_ERROR, TRUNK, URDF

BASE = 6
"""Degrees of freedom before the joints'."""

RUBBER = (0.012, 1.0)
"""Time constant in seconds, and damping ratio, of a foot on the ground."""

STAND_INERTIA = 1e12
"""kg and kg·m² that hold a hung trunk still. A welded body's accelerometer would read nothing."""

FALLEN = 0.6
"""Share of its height, and cosine of its tilt, below which the trunk has fallen."""


class World:
    """One robot with `payload` kg on its back and its joints at `pose`, standing or `hung`.

    Raises `TwinError` if MuJoCo is not installed.
    """

    def __init__(self, dt: float, pose: Array, payload: float, hung: bool) -> None:
        mujoco = physics_engine()
        self._step = mujoco.mj_step
        self._model = model = _build(mujoco, payload)
        model.opt.timestep = dt
        model.dof_armature[:BASE] = STAND_INERTIA * hung
        self._data = data = mujoco.MjData(model)
        data.qpos[2], data.qpos[BASE + 1 :] = HEIGHT * (1 + hung) + FOOT_RADIUS, pose
        mujoco.mj_forward(model, data)
        # Views, which follow the simulation.
        self.position, self.velocity = data.qpos[BASE + 1 :], data.qvel[BASE:]
        self.sensors = data.sensordata  # Gyroscope, accelerometer, and the N on each foot.

    @property
    def fallen(self) -> bool:
        return bool(min(self._data.qpos[2] / HEIGHT, self._data.body(TRUNK).xmat[-1]) < FALLEN)

    def step(self, torque: Array) -> None:
        self._data.qfrc_applied[BASE:] = torque
        self._step(self._model, self._data)


def _build(mujoco: Any, payload: float) -> Any:
    spec = mujoco.MjSpec.from_file(str(URDF))
    spec.compiler.fusestatic = False
    bodies = {body.name: body for body in spec.bodies}
    rng = np.random.default_rng(0)
    for body in bodies.values():
        body.mass *= 1 + MASS_ERROR * rng.standard_normal()
    bodies[TRUNK].add_freejoint()
    bodies[TRUNK].add_body(pos=(0, 0, 0.1)).add_geom(
        size=(0.08, 0, 0), mass=payload, contype=0, conaffinity=0
    )
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), solref=RUBBER, priority=1
    )
    for link in (IMU, *FEET):
        bodies[link].add_site(name=link, size=[1.5 * FOOT_RADIUS] * 3)
    kinds = mujoco.mjtSensor
    for kind, link in (
        (kinds.mjSENS_GYRO, IMU),
        (kinds.mjSENS_ACCELEROMETER, IMU),
        *((kinds.mjSENS_TOUCH, foot) for foot in FEET),
    ):
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=link)
    return spec.compile()
