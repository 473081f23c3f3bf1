"""A URDF or xacro file, before there is a configuration."""

import math
from pathlib import Path
from xml.etree import ElementTree

from twin_node.common.errors import ConfigError
from twin_node.model.robot import MOVABLE


def read_description(path: Path) -> tuple[str, bool]:
    """The URDF's text, and whether it had to be expanded from xacro. Raises `ConfigError`."""
    try:
        root = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise ConfigError(f"{path}: not a readable URDF: {error}") from None
    text = ElementTree.tostring(root, "unicode")
    if not ("${" in text or any("xacro" in element.tag for element in root.iter())):
        return text, False
    import xacro

    try:
        return str(xacro.process_file(str(path)).toprettyxml(indent="  ")), True
    except Exception as error:  # A xacro file is a program, and fails in a program's many ways.
        raise ConfigError(
            f"{path}: xacro failed: {error}. If it needs arguments or other packages, expand it "
            "with `xacro` first, or run `twin init` beside the robot to take /robot_description"
        ) from None


def joint_ranges(urdf: str) -> dict[str, tuple[float, float]]:
    """The joints that a motor can drive, in the file's order, with their limits."""
    try:
        joints = ElementTree.fromstring(urdf).findall("joint")
        return {
            joint.attrib["name"]: _range(joint)
            for joint in joints
            if joint.get("type") in MOVABLE and joint.find("mimic") is None
        }
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise ConfigError(f"the robot's description is not a valid URDF: {error}") from None


def _range(joint: ElementTree.Element) -> tuple[float, float]:
    if joint.get("type") == "continuous" or (limit := joint.find("limit")) is None:
        return -math.inf, math.inf
    return float(limit.get("lower", 0)), float(limit.get("upper", 0))
