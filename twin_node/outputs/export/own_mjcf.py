"""The user's MJCF model, with the identified inertias and friction written into it."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio

from twin_node.common.signals import Array
from twin_node.model import mjcf_spec
from twin_node.model.urdf import Urdf
from twin_node.outputs.export.robot import ExportedRobot
from twin_node.outputs.export.urdf import updated


def edited(urdf: Urdf, robot: ExportedRobot) -> tuple[Any, list[str]]:
    """Its `MjSpec`, which needs no other file, and remarks on it."""
    spec, model = mjcf_spec.compiled(Path(urdf.origin))
    remarks = ["Meshes and textures from other files are left out, so that it loads anywhere."]
    bodies = {body.name for body in spec.bodies}
    if inner := [name for name in robot.links if urdf.joints[name].child not in bodies]:
        remarks.append(
            f"The inertias are the declared ones: {inner[0]} shares its body with another joint, "
            "so there is no place for what it carries. `twin export urdf` has them."
        )
    else:
        urdf = Urdf(ElementTree.tostring(updated(urdf, robot), "unicode"), urdf.origin)
    for body in spec.bodies[1:]:
        last = mjcf_spec.joints_of(model, model.body(body.name).id)[-1:]
        anchor = model.jnt_pos[last[0]] if last else np.zeros(3)  # The origin of its link.
        _weigh(body, urdf.inertial(body.name), anchor)
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
    spec.compiler.settotalmass, spec.compiler.balanceinertia = -1, True

    for name, own in robot.joints.items():
        resist(spec.joint(name), own.coulomb, own.viscous)
    for actuator in spec.actuators:  # What was identified includes any that these have.
        if actuator.target in robot.joints and hasattr(actuator, "armature"):
            actuator.armature, actuator.damping = 0.0, 0 * actuator.damping
    if spec.keys and any(gear.backlash > 0 for gear in robot.gears.values()):
        remarks.append("The keyframes are left out, since backlash adds joints.")
        for key in spec.keys:
            mjcf_spec.remove(spec, key)
    mjcf_spec.drop_assets(spec, set())
    return spec, remarks


def resist(part: Any, coulomb: float, viscous: float) -> None:
    """Set the friction of a joint or a tendon."""
    part.frictionloss = coulomb
    linear = np.eye(1, np.size(part.damping))[0]  # Newer versions have a polynomial.
    part.damping = viscous * (linear if np.ndim(part.damping) else 1)


def _weigh(body: Any, parameters: Array, anchor: Array) -> None:
    """Give a body an explicit inertia, so that it no longer depends on its geoms."""
    inertia = pinocchio.Inertia.Zero()
    if parameters[0] > 0:
        inertia = pinocchio.Inertia.FromDynamicParameters(parameters)
    moments, axes = np.linalg.eigh(inertia.inertia)
    turn = pinocchio.Quaternion(axes * np.linalg.det(axes))
    body.mass, body.ipos, body.explicitinertial = inertia.mass, inertia.lever + anchor, True
    body.inertia, body.iquat = np.maximum(moments, 0), [turn.w, turn.x, turn.y, turn.z]
    body.fullinertia, body.ialt.type = np.full(6, np.nan), mujoco.mjtOrientation.mjORIENTATION_QUAT
