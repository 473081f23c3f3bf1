"""A MuJoCo model, made by MuJoCo from the description and loaded again before it is written."""

import math
from typing import Any
from xml.etree import ElementTree

from twin_node.common.errors import TwinError
from twin_node.model.urdf import Urdf
from twin_node.outputs.export.free_base import joints_to_base, set_free
from twin_node.outputs.export.robot import ExportedJoint, ExportedMotor, ExportedRobot
from twin_node.outputs.export.urdf import description, updated

LEAST_ARMATURE = 1e-6
"""kg·m². Two hinges on one axis need some inertia between them."""

HARD = [0.004, 1.0], [0.99, 0.999, 0.001, 0.5, 2.0]
"""`solref` and `solimp` for friction and backlash, whose defaults let a loaded joint creep."""


def export(robot: ExportedRobot) -> tuple[str, list[str]]:
    """The file's text, and what its reader should know."""
    try:
        import mujoco
    except ImportError:
        raise TwinError("this format needs MuJoCo: pip install mujoco") from None
    urdf = description(robot)
    try:
        if urdf.from_mjcf:
            from twin_node.outputs.export.own_mjcf import edited

            spec, remarks = edited(urdf, robot)
        else:
            spec, remarks = _imported(mujoco, urdf, robot)
        spec.option.gravity = urdf.gravity(robot.config)
        for name, own in robot.joints.items():
            _age(spec.joint(name), own)
        for name, gear in robot.gears.items():
            if gear.backlash > 0:
                _loosen(mujoco, spec, spec.joint(name), gear.backlash)
        if robot.motors:
            _move_to_tendons(mujoco, spec, robot.motors)
            remarks.append("Each coupled motor is a fixed tendon, without backlash.")
        if robot.config.floating_base:
            remarks += set_free(mujoco, spec, robot.config.joints)
        spec.compile()
        mujoco.MjModel.from_xml_string(text := spec.to_xml())
    except ValueError as error:
        raise TwinError(f"{robot.config.urdf}: MuJoCo cannot use it: {error}") from None
    return text, [
        f"Loaded here in MuJoCo {mujoco.__version__}.",
        "Its joints cannot carry breakaway, load-dependent friction, stiffness or temperature.",
        *remarks,
    ]


def _imported(mujoco: Any, urdf: Urdf, robot: ExportedRobot) -> tuple[Any, list[str]]:
    """The `MjSpec` of the updated URDF with a motor on each joint, and remarks on it."""
    root, meshes = updated(urdf, robot), 0
    for link in root.findall("link"):
        for shape in [each for each in link if each.find("geometry/mesh") is not None]:
            link.remove(shape)
            meshes += 1
    if robot.config.floating_base:  # MuJoCo takes a free joint only on the outermost body.
        for joint in joints_to_base(root, robot.config.joints):
            joint.set("type", "fixed")
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
    # Links that the twin did not identify may have no inertia, or an impossible one.
    spec.compiler.fusestatic, spec.compiler.balanceinertia = False, True
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-6, 1e-12
    for name in robot.config.joints:
        spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    for joint in root.findall("joint"):
        if (mimic := joint.find("mimic")) is not None and joint.get("type") != "fixed":
            _couple(mujoco, spec, joint.attrib["name"], mimic.attrib)
    return spec, [f"{meshes} meshes are left out, so that it loads anywhere."] if meshes else []


def _age(joint: Any, own: ExportedJoint) -> None:
    joint.armature = max(own.armature, LEAST_ARMATURE)
    joint.solref_friction, joint.solimp_friction = HARD


def _loosen(mujoco: Any, spec: Any, joint: Any, backlash: float) -> None:
    joint.armature = max(joint.armature, LEAST_ARMATURE)
    # Users' scripts address this joint by its name.
    gap = joint.parent.add_joint(name=f"{joint.name}_play", type=joint.type, axis=joint.axis)
    gap.pos, gap.limited = joint.pos, mujoco.mjtLimited.mjLIMITED_TRUE
    hinge = gap.type == mujoco.mjtJoint.mjJNT_HINGE
    degrees = hinge and getattr(gap, "compiler", spec.compiler).degree
    half = (math.degrees(backlash) if degrees else backlash) / 2
    gap.range, gap.armature = [-half, half], LEAST_ARMATURE
    gap.solref_limit, gap.solimp_limit = HARD
    gap.ref = gap.frictionloss = 0.0  # An MJCF's defaults would apply to it too.
    gap.damping, gap.stiffness = 0 * gap.damping, 0 * gap.stiffness
    if frame := getattr(joint, "frame", None):
        gap.set_frame(frame)


def _move_to_tendons(mujoco: Any, spec: Any, motors: list[ExportedMotor]) -> None:
    """Take friction and armature from the coupled joints, and give them to their motors."""
    from twin_node.outputs.export.own_mjcf import resist

    joints = {name for motor in motors for name in motor.weights}
    model, taken = spec.compile(), {tendon.name for tendon in spec.tendons}
    ids = {model.joint(name).id for name in joints}
    spans = zip(spec.tendons, model.tendon_adr, model.tendon_num, strict=True)
    declared = [
        tendon
        for tendon, first, count in spans
        if model.wrap_type[first] == int(mujoco.mjtWrap.mjWRAP_JOINT)
        and set(model.wrap_objid[first:][:count]) <= ids
    ]
    for part in (*map(spec.joint, joints), *declared):
        resist(part, 0.0, 0.0)
        part.armature = LEAST_ARMATURE
    for motor in motors:
        tendon = spec.add_tendon(name=motor.name + "_losses" * (motor.name in taken))
        for name, weight in motor.weights.items():
            tendon.wrap_joint(name, weight)
        resist(tendon, motor.own.coulomb, motor.own.viscous)
        tendon.armature = motor.own.armature
        tendon.solref_friction, tendon.solimp_friction = HARD


def _couple(mujoco: Any, spec: Any, follower: str, mimic: dict[str, str]) -> None:
    if not any(equality.name1 == follower for equality in spec.equalities):
        equality = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=follower)
        equality.name2, equality.objtype = mimic["joint"], mujoco.mjtObj.mjOBJ_JOINT
        equality.data[:5] = (
            float(mimic.get("offset", 0)),
            float(mimic.get("multiplier", 1)),
            0,
            0,
            0,
        )
