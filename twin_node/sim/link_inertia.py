"""The least inertia that each actuator of a MuJoCo model may meet."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array

POSES, MARGIN = 1000, 0.9
"""Random poses in which a link's least inertia is sought, and the share of it that is taken, for
the poses that were missed. A joint is unstable from about a third above the true value."""


def link_inertias(model: Any, joints: Sequence[str] | None = None) -> dict[str, float]:
    """A safe `link_inertia` for each named hinge of a `mujoco.MjModel`, or for all, in kg·m².

    With W the inverse mass matrix, joint i gets 90% of the least 1 / Σⱼ |Wᵢⱼ|·√(Wᵢᵢ/Wⱼⱼ) over
    random poses. By Gershgorin's theorem no motion of the hinges together is then lighter than
    assumed. The model's armature on these joints is left out.
    Raises `TwinError` if one is no hinge.
    """
    import mujoco  # Isaac Lab's users need it for this alone.

    model = copy.copy(model)
    hinges = [
        model.joint(j)
        for j in range(model.njnt)
        if model.jnt_type[j] == mujoco.mjtJoint.mjJNT_HINGE
    ]
    dofs = {joint.name: int(joint.dofadr[0]) for joint in hinges if joint.name}
    names = list(dofs if joints is None else joints)
    if wrong := [name for name in names if name not in dofs]:
        raise TwinError(f"{', '.join(wrong)}: an ageing actuator needs a hinge joint")
    own = [dofs[name] for name in names]
    model.dof_armature[own] = 0
    data, rng = mujoco.MjData(model), np.random.default_rng(0)
    mujoco.mj_setConst(model, data)
    # Hinges of other groups yield to their own actuators at the same time, so all of them count.
    every = [int(joint.dofadr[0]) for joint in hinges]
    units, least = np.eye(model.nv)[every], np.full(model.nv, np.inf)
    inverse: Array = np.empty_like(units)
    for _ in range(POSES):
        for joint in hinges:
            reach = joint.range if joint.limited[0] else (-math.pi, math.pi)
            data.qpos[joint.qposadr] = rng.uniform(*reach)
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_crb, mujoco.mj_factorM):
            stage(model, data)
        mujoco.mj_solveM(model, data, inverse, units)
        mobility = abs(inverse[:, every])
        scale = np.sqrt(mobility.diagonal())
        least[every] = np.minimum(least[every], 1 / (scale * (mobility @ (1 / scale))))
    return dict(zip(names, (MARGIN * least[own]).tolist(), strict=True))
