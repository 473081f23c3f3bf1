"""Lets go of the base of a robot with `floating_base`, however its description held it."""

from collections.abc import Collection
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from twin_node.model.link_tree import linked

WORLD = "world"
"""The link that Gazebo and MuJoCo take for the ground, by its name alone."""


def joints_to_base(root: Element, joints: Collection[str]) -> list[Element]:
    """A URDF's joints from its root link out to the one that all of `joints` branch from."""
    above = {linked(each, "child"): each for each in root.findall("joint")}
    paths = []
    for joint in (each for each in above.values() if each.get("name") in joints):
        paths.append(path := [joint])
        while (parent := linked(path[0], "parent")) in above:
            path.insert(0, above[parent])
    shared = [each for each in paths[0] if all(each in path for path in paths)]
    return [each for each in shared if each.get("type") in ("fixed", "floating")]


def unbolt(root: Element, joints: Collection[str]) -> None:
    """Make a URDF's fixed joint between the world and the base a floating one."""
    path = joints_to_base(root, joints)
    bolted = all(each.get("type") == "fixed" for each in path)
    if path and bolted and linked(path[0], "parent") == WORLD:
        path[0].set("type", "floating")


def set_free(mujoco: Any, spec: Any, joints: Collection[str]) -> list[str]:
    """Give an `MjSpec`'s base a free joint unless it moves already, and return remarks on that."""
    from twin_node.model.mjcf_spec import remove  # It needs MuJoCo, and a URDF's export does not.

    model = spec.compile()
    moved = [model.joint(name).bodyid[0] for name in joints]
    bases = set(model.body_rootid[moved])
    own = np.isin(model.body_rootid[model.geom_bodyid], list(bases))
    solid = own & (model.geom_contype | model.geom_conaffinity != 0)
    remarks = []
    if not (solid & (model.body_weldid[model.geom_bodyid] > max(bases))).any():
        remarks.append("Its limbs have no collision shapes but meshes: give the feet some.")
    if len(bases) > 1 or bases & set(moved):
        return [*remarks, "Its limbs share no body but the world, so there is no base to free."]
    base = model.body(bases.pop())
    if not base.jntnum[0]:
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        body = spec.body(base.name)
        body.add_freejoint()
        if spec.keys:
            remarks.append("The keyframes are left out, since the free joint is new.")
        for key in spec.keys:
            remove(spec, key)
        # Clear of a floor at zero, or the first step would throw it into the air.
        body.pos[2] -= np.min((data.geom_xpos[:, 2] - model.geom_rbound)[solid], initial=0.0)
    return remarks
