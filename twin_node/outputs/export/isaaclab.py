"""Isaac Lab actuator settings and randomisation ranges, as a Python module of plain values."""

import re
from pprint import pformat

from twin_node.outputs.export.robot import ExportedRobot, without_couplings

WIDTH = 2.0
"""Standard deviations to either side that a range covers."""

_HEAD = '''"""Joint dynamics from twin_node, for Isaac Lab on Isaac Sim 5.0 or later.

    spawn = UrdfFileCfg(asset_path=..., fix_base=FIX_BASE, joint_drive=...)
    actuators = {
        name: ImplicitActuatorCfg(**GAINS[name], **settings)
        for name, settings in ACTUATORS.items()
    }
    term = EventTermCfg(
        func=mdp.randomize_joint_parameters,
        mode="startup",
        params={"asset_cfg": SceneEntityCfg("robot", joint_names=[name]), **RANDOMIZATION[name]},
    )

Put your controller's PD gains in GAINS, as numbers. With None, Isaac Lab keeps the drive's gains
from the URDF importer, which copies <dynamics damping> there: viscous friction would count twice.
"""
'''


def export(robot: ExportedRobot) -> tuple[str, list[str]]:
    """The file's text, and what its reader should know."""
    actuators, ranges = {}, {}
    for name, own in robot.joints.items():
        actuators[name] = {
            "joint_names_expr": [re.escape(name)],
            "armature": _short(own.armature),
            "friction": _short(own.breakaway),
            "dynamic_friction": _short(own.coulomb),
            "viscous_friction": _short(own.viscous),
        }
        ranges[name] = {
            "friction_distribution_params": _scales(own.shift.sd, 1 + own.shift.value),
            "armature_distribution_params": _scales(own.armature_sd, own.armature),
            "operation": "scale",
        }
        if name not in robot.links:  # Without a URDF, the link's inertia is in it too.
            del actuators[name]["armature"], ranges[name]["armature_distribution_params"]
    values = {
        "ROBOT": robot.title,
        "FIX_BASE": not robot.config.floating_base,
        "ACTUATORS": actuators,
        "GAINS": {name: {"stiffness": 0.0, "damping": 0.0} for name in actuators},
        "RANDOMIZATION": ranges,
    }
    body = (f"{key} = {pformat(value, sort_dicts=False)}\n" for key, value in values.items())
    return "\n".join([_HEAD, *body]), [
        "Not loaded in Isaac Lab; its names were only checked against that project's source.",
        "It cannot carry backlash, stiffness, load-dependent friction or temperature. For the "
        "links' inertias, import the file from `twin export urdf`. Armature needs a URDF too.",
        "GAINS are zero: put your controller's there. With `damping=None` Isaac Lab would keep the "
        "URDF's damping in the drive, and count viscous friction twice.",
        *without_couplings(robot),
    ]


def _scales(sd: float, value: float) -> tuple[float, float]:
    reach = min(WIDTH * sd / max(value, 1e-12), 1.0)
    return _short(1 - reach), _short(1 + reach)


def _short(value: float) -> float:
    return float(f"{value:.4g}")
