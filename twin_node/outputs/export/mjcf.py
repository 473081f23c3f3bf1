"""A MuJoCo model, made by MuJoCo from the updated URDF and loaded again before it is written."""

from typing import Any
from xml.etree import ElementTree

from twin_node.common.errors import TwinError
from twin_node.outputs.export.robot import ExportedRobot
from twin_node.outputs.export.urdf import updated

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
    root, meshes = updated(robot), 0
    for link in root.findall("link"):
        for shape in [each for each in link if each.find("geometry/mesh") is not None]:
            link.remove(shape)
            meshes += 1
    try:
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
        spec.option.gravity, spec.compiler.fusestatic = robot.config.gravity, False
        # Links that the twin did not identify may have no inertia, or an impossible one.
        spec.compiler.balanceinertia = True
        spec.compiler.boundmass, spec.compiler.boundinertia = 1e-6, 1e-12
        for name in robot.config.joints:
            _drive(mujoco, spec, name, robot)
        for joint in root.findall("joint"):
            if (mimic := joint.find("mimic")) is not None and joint.get("type") != "fixed":
                _couple(mujoco, spec, joint.attrib["name"], mimic.attrib)
        spec.compile()
        mujoco.MjModel.from_xml_string(text := spec.to_xml())
    except ValueError as error:
        raise TwinError(f"{robot.config.urdf}: MuJoCo cannot use it: {error}") from None
    return text, [
        f"Loaded here in MuJoCo {mujoco.__version__}.",
        "Its joints cannot carry breakaway, load-dependent friction, stiffness or temperature.",
        *([f"{meshes} meshes are left out, so that it loads anywhere."] if meshes else []),
    ]


def _drive(mujoco: Any, spec: Any, name: str, robot: ExportedRobot) -> None:
    joint = spec.joint(name)
    spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    if own := robot.joints.get(name):
        joint.armature = max(own.armature, LEAST_ARMATURE)
        joint.solref_friction, joint.solimp_friction = HARD
        if own.backlash > 0:
            # Users' scripts address this joint by its name.
            gap = joint.parent.add_joint(name=f"{name}_play", type=joint.type, axis=joint.axis)
            gap.pos, gap.limited = joint.pos, mujoco.mjtLimited.mjLIMITED_TRUE
            gap.range, gap.armature = [-own.backlash / 2, own.backlash / 2], LEAST_ARMATURE
            gap.solref_limit, gap.solimp_limit = HARD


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
