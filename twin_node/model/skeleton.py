"""Builds a robot's structure: its joints from the URDF, and its springs from the configuration.

Each joint is followed by its bearing's springs, and then by those of its link's beam.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.chains import Chain, reduced_model
from twin_node.model.config import Config
from twin_node.model.linkage import MOST_NODES, NONE, Linkage
from twin_node.model.physics.beam import CrossSection, root_share
from twin_node.model.physics.inertia import PER_LINK
from twin_node.model.structure import Body, Element, Kind, Structure, point_mass
from twin_node.model.urdf import Urdf, joint_of

SHORTEST = 1e-3
"""Metres under which a link has no length."""

ALONG = 0.5
"""The sine of the angle within which an axis runs along a beam, and cannot orient its section."""


@dataclass
class _Node:
    """A row of a `Linkage`, and what it stands for."""

    element: Element
    parent: int
    axis: Array
    compliance: float = 0.0
    prismatic: bool = False
    joint: int = NONE
    translation: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=lambda: np.eye(3))
    inertia: Array = field(default_factory=lambda: np.zeros(PER_LINK))

    @property
    def tool(self) -> bool:
        return self.element.kind == "tool"


@dataclass(frozen=True)
class _Beam:
    """In the frame of the joint that carries it."""

    link: str
    section: CrossSection
    root: Array
    span: Array
    width_axis: Array


def structure_of(urdf: Urdf, config: Config, chains: Sequence[Chain]) -> Structure | None:
    """Of the chains' joints and tools. None for a base that floats. Raises `ConfigError`."""
    if config.floating_base or not chains:
        return None
    names = [joint.name for chain in chains for joint in chain.joints]
    model = reduced_model(urdf.model, {urdf.model.getJointId(name) for name in names})
    frames = {f.name: f for f in model.frames if f.type == pinocchio.FrameType.BODY}
    tools = {tool: frames[tool] for chain in chains for tool in chain.body.tools}
    axes, linear = _axes(model)
    held = _held(model, tools)
    beams = _beams(urdf, config, frames, held, axes, {model.parents[i] for i in linear})
    rigid = {joint_of(frames[name]) for name, link in config.links.items() if link.rigid}

    nodes: list[_Node] = []
    tips, bodies = [_add_beam(nodes, NONE, beams.get(0))], {}
    for i, name in list(enumerate(model.names))[1:]:
        j, placement = config.joint_names.index(name), model.jointPlacements[i]
        frame = placement.translation, placement.rotation
        gear = Element("gear", name)
        nodes.append(_Node(gear, tips[model.parents[i]], axes[i], 0.0, i in linear, j, *frame))
        if stiffness := config.joints[name].ratings.tilt_stiffness:
            # A linear guide holds a moment about its own axis too.
            for axis in [*_across(axes[i]), axes[i]][: 2 + (i in linear)]:
                nodes.append(_Node(Element("tilt", name), len(nodes) - 1, axis, 1 / stiffness))
        beam = beams.get(i)
        nodes[-1].inertia = before = _before(beam, model.inertias[i])
        tips.append(_add_beam(nodes, len(nodes) - 1, beam))
        nodes[-1].inertia = model.inertias[i].toDynamicParameters() - before
        length = max(map(float, map(np.linalg.norm, held[i])), default=0.0)
        lacking = () if length < SHORTEST or i in rigid else _lacking(beam)
        link = beam.link if beam else str(urdf.joints[name].child)
        bodies[j] = Body(link, length, lacking, tips[i], before)
    for name, own in tools.items():
        frame = own.placement.translation, own.placement.rotation
        tool = Element("tool", name), tips[joint_of(own)], np.eye(3)[2]
        nodes.append(_Node(*tool, 0.0, False, NONE, *frame))

    if len(nodes) > MOST_NODES:
        raise ConfigError(f"{urdf.origin}: over {MOST_NODES} joints, springs and tools")
    columns = [name for name in Linkage.__dataclass_fields__ if name != "gravity"]
    table = {name: np.array([getattr(node, name) for node in nodes]) for name in columns}
    linkage = Linkage(**table, gravity=np.array(urdf.gravity(config)))
    locked = {tool: _locked(urdf.model, tool, names) for tool in tools}
    return Structure(linkage, tuple(node.element for node in nodes), bodies, locked)


def _locked(model: Any, tool: str, moving: list[str]) -> tuple[str, ...]:
    link = model.frames[model.getFrameId(tool, pinocchio.FrameType.BODY)]
    before = [model.names[i] for i in model.supports[joint_of(link)]][1:]
    return tuple(name for name in before if name not in moving)


def _axes(model: Any) -> tuple[list[Array], set[int]]:
    """Each joint's axis in its own frame, after a zero for the base; and the prismatic joints."""
    data = model.createData()
    pinocchio.computeJointJacobians(model, data, pinocchio.neutral(model))
    twists = [np.zeros(6)] + [
        pinocchio.getJointJacobian(model, data, i, pinocchio.LOCAL).reshape(6, -1)[:, i - 1]
        for i in range(1, model.njoints)
    ]
    linear = {i for i, twist in enumerate(twists) if np.linalg.norm(twist[3:]) < 0.5 and i}
    return [twist[:3] if i in linear else twist[3:] for i, twist in enumerate(twists)], linear


def _held(model: Any, tools: dict[str, Any]) -> list[list[Array]]:
    """For the base and each joint, the origins of the joints and tools that it holds directly."""
    held: list[list[Array]] = [[] for _ in range(model.njoints)]
    for i in range(1, model.njoints):
        held[model.parents[i]].append(model.jointPlacements[i].translation)
    for link in tools.values():
        held[joint_of(link)].append(link.placement.translation)
    return held


def _beams(
    urdf: Urdf,
    config: Config,
    frames: dict[str, Any],
    held: list[list[Array]],
    axes: list[Array],
    rails: set[int],
) -> dict[int, _Beam]:
    """By the joint that carries each, which is 0 for the base."""
    beams: dict[int, _Beam] = {}
    for name, link in config.links.items():
        key = f"{urdf.origin}: links.{name}"
        if name not in frames:
            raise ConfigError(f"{key} is not a link here: {', '.join(frames)}")
        if not (section := link.section):
            continue
        i, placement = joint_of(frames[name]), frames[name].placement
        if i in beams:
            raise ConfigError(f"{key} is fixed to {beams[i].link}; give the two as one beam")
        if link.ends:
            root, tip = (placement.act(np.array(end)) for end in link.ends)
        elif i in rails or not held[i] or np.ptp(held[i], axis=0).max() > SHORTEST:
            raise ConfigError(f"{key} does not end at one rotary joint or tool; give its `ends`")
        else:
            root, tip = placement.translation, held[i][0]
        if (length := np.linalg.norm(span := tip - root)) < SHORTEST:
            raise ConfigError(f"{key} has no length; give its `ends`, or `tool_links` beyond it")
        width = placement.rotation @ np.array(link.width_axis) if link.width_axis else axes[i]
        height = np.cross(span / length, width)
        if np.linalg.norm(height) > ALONG * np.linalg.norm(width):
            width = _unit(np.cross(height, span))
        elif link.width_axis or section.bending[0] != section.bending[1]:
            raise ConfigError(f"{key} needs a `width_axis` that points across it")
        else:
            width = _across(span / length)[0]
        beams[i] = _Beam(name, section, root, span, width)
    return beams


def _add_beam(nodes: list[_Node], parent: int, beam: _Beam | None) -> int:
    """Returns the last node, whose frame is the parent's again."""
    if not beam:
        return parent
    length, middle = float(np.linalg.norm(beam.span)), beam.root + beam.span / 2
    width, along = beam.width_axis, beam.span / length
    height, turning = np.cross(along, width), beam.section.turning(length)
    bending, shifting = Element("bending", beam.link), beam.section.shifting(length)
    first = len(nodes)
    nodes += [
        _Node(bending, parent, width, turning[0], translation=middle),
        _Node(bending, first, height, turning[1]),
        _Node(Element("torsion", beam.link), first + 1, along, turning[2]),
        _Node(bending, first + 2, height, shifting[0], prismatic=True, translation=-middle),
        _Node(bending, first + 3, width, shifting[1], prismatic=True),
    ]
    return len(nodes) - 1


def _before(beam: _Beam | None, inertia: Any) -> Array:
    """The part of a body that does not load its beam, as a point mass."""
    if not beam:
        return np.zeros(PER_LINK)
    centre = float((inertia.lever - beam.root) @ beam.span / (beam.span @ beam.span))
    share, moment = root_share(centre)
    place = inertia.lever + (moment / share - centre if share else 0.0) * beam.span
    return point_mass(share * inertia.mass, place)


def _lacking(beam: _Beam | None) -> tuple[Kind, ...]:
    given = (beam.section.bending[0], beam.section.torsion) if beam else (np.inf, np.inf)
    kinds: tuple[Kind, ...] = "bending", "torsion"
    return tuple(kind for kind, stiffness in zip(kinds, given, strict=True) if stiffness == np.inf)


def _across(axis: Array) -> tuple[Array, Array]:
    """Two unit vectors at right angles to this one and to each other."""
    first = _unit(np.cross(axis, np.eye(3)[abs(axis).argmin()]))
    return first, np.cross(axis, first)


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))
