"""A calibration as the keys of `robot.yaml`."""

import math
from collections.abc import Sequence
from typing import Any

from twin_node.core.compensation.gears import Gear
from twin_node.model.config import Config
from twin_node.tools.stiffness.calibration import Calibration

KEYS = {
    "gear": "stiffness",
    "tilt": "tilt_stiffness",
    "bending": "bending_stiffness",
    "torsion": "torsional_stiffness",
}
"""What each kind of element's value is called."""


def settings_of(found: Calibration, config: Config, gears: Sequence[Gear]) -> dict[str, Any]:
    """`joints` and `links`, with the values that together account for the readings."""
    joints: dict[str, Any] = {}
    links: dict[str, Any] = {}
    for (kind, name), fitted in found.elements.items():
        if fitted.value == math.inf:
            continue
        values: dict[str, Any] = {KEYS[kind]: _rounded(fitted.value)}
        if kind in ("bending", "torsion"):
            links.setdefault(name, _kept(found, config, name)).update(values)
            continue
        ratings = config.joints[name].ratings
        if kind == "gear" and len(set(ratings.stiffness or ())) > 1:
            zones = gears[config.joint_names.index(name)].compliance
            values["stiffness"] = [_rounded(fitted.value * zones[0] / zone) for zone in zones]
            values["stiffness_knees"] = list(ratings.stiffness_knees or ())
        joints.setdefault(name, {"ratings": {}})["ratings"].update(values)
    joints = {name: joints[name] for name in config.joints if name in joints}
    links |= {name: {"rigid": True} for name in found.housings}
    return {key: entries for key, entries in (("joints", joints), ("links", links)) if entries}


def _kept(found: Calibration, config: Config, link: str) -> dict[str, Any]:
    """What the fit took from a link's entry."""
    if link not in config.links:
        return {}
    held = {KEYS[kind] for kind in ("bending", "torsion") if (kind, link) not in found.elements}
    keys = {"ends", *held, *["width_axis"] * ("bending_stiffness" in held)}
    return config.links[link].model_dump(mode="json", include=keys, exclude_none=True)


def _rounded(stiffness: float) -> float:
    """To three digits, as a whole number where that is one."""
    value = float(f"{stiffness:.3g}")
    return int(value) if value.is_integer() else value
