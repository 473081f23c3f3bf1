"""What a calibration is of, and which of the robot's elements it is to find."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from twin_node.common.errors import ConfigError, TwinError
from twin_node.common.signals import Estimate
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config
from twin_node.model.config.link import LinkConfig
from twin_node.model.robot import RobotDescription
from twin_node.model.skeleton import structure_of
from twin_node.model.structure import Element, Structure
from twin_node.model.urdf import Urdf

LONG = 0.5
"""Of the longest link: those that are fitted. A short one is a housing, and counts as its joint."""


@dataclass(frozen=True)
class Setup:
    tool: str
    joints: list[int]  # Those between the base and it.
    centre: Sequence[float]  # The payload's, in the tool's frame.
    marker: Sequence[float] | None  # Likewise. A tracker's is found if it is not given.
    held: frozenset[Element]  # What keeps its value.


def setup_of(
    twin: TwinCore,
    tool: str | None,
    centre: Sequence[float],
    marker: Sequence[float] | None,
    keep: bool,
) -> Setup:
    """With `keep`, what is configured is held. Raises `TwinError`.

    So is a gear that the twin has measured, since it would go by that whatever the fit said.
    """
    if not (structure := twin.robot.structure) or not structure.tools:
        raise TwinError("tool sag needs a URDF, a fixed base, and a tool that some joint moves")
    tools = list(structure.tools)
    if (tool := tool or (tools[0] if len(tools) == 1 else "")) not in tools:
        raise TwinError(f"--tool must name one of the tool links: {', '.join(tools)}")
    if locked := structure.locked[tool]:
        raise TwinError(f"{tool} moves with {', '.join(locked)}, which the twin does not model")
    held = {
        Element("gear", name)
        for name, own in twin.condition().joints.items()
        if isinstance(own.stiffness, Estimate) or (keep and own.joint.config.ratings.stiffness)
    }
    held |= {structure.elements[i] for i in np.flatnonzero(structure.linkage.compliance) if keep}
    return Setup(tool, structure.joints(tool), centre, marker, frozenset(held))


def with_unit_springs(
    config: Config, robot: RobotDescription, tool: str
) -> tuple[Structure, list[str]]:
    """With a stiffness of 1 in each bearing and each long or configured link; and the housings."""
    assert robot.structure
    urdf, structure = Urdf.of(config), robot.structure
    joints = {
        name: own.model_copy(
            update={"ratings": own.ratings.model_copy(update={"tilt_stiffness": 1})}
        )
        for name, own in config.joints.items()
    }
    unit = LinkConfig(bending_stiffness=(1, 1), torsional_stiffness=1)
    links = {
        name: own if own.rigid else unit.model_copy(update={"ends": own.ends})
        for name, own in config.links.items()
    }

    def built(links: dict[str, LinkConfig]) -> Structure:
        found = structure_of(
            urdf, config.model_copy(update={"joints": joints, "links": links}), robot.chains
        )
        assert found
        return found

    bodies = [structure.bodies[j] for j in structure.joints(tool)]
    short = LONG * max(body.length for body in bodies)
    unsized = [body for body in bodies if body.lacking and body.link not in links]
    for body in (each for each in unsized if each.length >= short):
        with suppress(ConfigError):  # A fork or a rail is a beam only once its `ends` are given.
            built(links | {body.link: unit})
            links[body.link] = unit
    return built(links), [body.link for body in unsized if body.length < short]
