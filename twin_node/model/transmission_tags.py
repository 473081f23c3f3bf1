"""The couplings that a URDF declares, in ROS 1's `<transmission>` or in ros2_control's.

The equations are those of `transmission_interface`, which are the same in both.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from pydantic import ValidationError

from twin_node.model.config.transmission import TransmissionConfig

_GEARS: dict[str, Callable[[float, float], list[list[float]]]] = {
    "DifferentialTransmission": lambda first, second: [[first, second], [first, -second]],
    "FourBarLinkageTransmission": lambda first, second: [[first, 0], [1, second]],
}
"""From the joints' reductions, the matrix before each row is multiplied by its actuator's."""


@dataclass(frozen=True)
class UnknownCoupling:
    """Joints that share their motors, in a way that the description does not make clear."""

    joints: tuple[str, ...]
    reason: str


def couplings(robot: Element) -> Iterator[TransmissionConfig | UnknownCoupling]:
    """Never raises, since a URDF works for much else with tags that nothing ever read."""
    for tag in (*robot.findall("ros2_control/transmission"), *robot.findall("transmission")):
        joints = tuple(dict.fromkeys(each.get("name", "") for each in tag.findall("joint")))
        kind = tag.findtext("plugin") or tag.findtext("type") or tag.get("type", "")
        kind = kind.strip().rpartition("/")[2]
        if len(joints) < 2 or kind == "SimpleTransmission":
            continue
        try:
            yield _coupling(tag, kind)
        except ValueError as error:
            name = tag.get("name", "")
            yield UnknownCoupling(joints, f"the URDF's transmission `{name}` {error}")


def _coupling(tag: Element, kind: str) -> TransmissionConfig:
    if kind not in _GEARS:
        raise ValueError(f"is of the unknown type `{kind}`")
    joints, actuators = _pair(tag, "joint"), _pair(tag, "actuator")
    rows = zip(map(_reduction, actuators), _GEARS[kind](*map(_reduction, joints)), strict=True)
    try:
        return TransmissionConfig(
            joints=tuple(each.get("name", "") for each in joints),
            matrix=tuple(tuple(reduction * entry for entry in row) for reduction, row in rows),
            motors=tuple(each.get("name", "") for each in actuators),
        )
    except ValidationError:
        raise ValueError("lacks a name, or has reductions that no gear has") from None


def _pair(tag: Element, part: str) -> list[Element]:
    """ROS 1 orders them by their <role>. ros2_control, where that is an attribute, does not."""
    if len(found := tag.findall(part)) != 2:
        raise ValueError(f"has {len(found)} of <{part}>, where it needs 2")
    return sorted(found, key=lambda each: each.findtext("role", "").strip())


def _reduction(part: Element) -> float:
    text = part.findtext("mechanical_reduction") or part.findtext("mechanicalReduction") or "1"
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"has the reduction `{text.strip()}`, which is no number") from None
