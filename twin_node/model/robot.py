"""What the URDF and the configuration say about the robot, before any data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.config import Config, JointConfig
from twin_node.model.physics.rigid_body import LoadModel, LoneJoint, RigidBody, joint_of

REST_SPEED = {True: 0.02, False: 0.004}
"""rad/s for a rotary joint, m/s for a linear one, under which it counts as standing still: above
the noise of common encoders, and about where a gear leaves presliding."""

TOP_SPEED = {True: 3.0, False: 0.6}
"""Likewise, where no URDF gives one: what arms and their linear axes commonly reach."""

RATED_SHARE = 0.5
"""A gear's rated speed as a share of its top speed."""

CONTINUOUS_SHARE = 1 / 3
"""A motor's continuous torque as a share of its peak."""

MOVABLE = ("revolute", "continuous", "prismatic")


@dataclass(frozen=True)
class Joint:
    """One configured joint."""

    name: str
    config: JointConfig
    rotary: bool
    effort_limit: float | None = None  # From the URDF.
    velocity_limit: float | None = None
    unmodelled: str | None = None  # Why its torque cannot be explained, if so.
    note: str | None = None  # What its model cannot separate.

    @property
    def rest_speed(self) -> float:
        return self.config.rest_speed or REST_SPEED[self.rotary]

    @property
    def torque_unit(self) -> str:
        return "Nm" if self.rotary else "N"

    @property
    def peak_torque(self) -> float | None:
        return self.config.ratings.peak_torque or self.effort_limit

    @property
    def speed_limit(self) -> float | None:
        return self.config.ratings.max_speed or self.velocity_limit

    @property
    def continuous_torque(self) -> float | None:
        """The rating, or else what is usual beside the peak."""
        usual = self.peak_torque and CONTINUOUS_SHARE * self.peak_torque
        return self.config.ratings.continuous_torque or usual

    @property
    def rated_speed(self) -> float:
        """The rating, or else what is usual beside the top speed."""
        top = self.speed_limit or TOP_SPEED[self.rotary]
        return self.config.ratings.rated_speed or RATED_SHARE * top


@dataclass(frozen=True)
class Chain:
    """Joints whose torques depend on each other's motion, and on no other joint's."""

    columns: list[int]  # Their places in the configuration, in the body's order.
    joints: tuple[Joint, ...]
    body: LoadModel


@dataclass(frozen=True)
class RobotDescription:
    joints: tuple[Joint, ...]
    chains: tuple[Chain, ...]


def describe_robot(config: Config) -> RobotDescription:
    """Raises `ConfigError` if the URDF is unusable or does not match the configuration."""
    if config.urdf is None:
        note = "no URDF: a change of payload, or of other joints' poses, can read as friction"
        joints = tuple(
            Joint(name, own, own.type != "prismatic", unmodelled=_obstacle(config, own), note=note)
            for name, own in config.joints.items()
        )
        lone = (Chain([i], (joint,), LoneJoint(joint.rotary)) for i, joint in enumerate(joints))
        return RobotDescription(joints, tuple(c for c in lone if not c.joints[0].unmodelled))

    urdf = _Urdf(config.urdf)
    joints = tuple(urdf.joint(name, config) for name in config.joints)
    return RobotDescription(joints, tuple(urdf.chains(joints, config)))


def _obstacle(config: Config, joint: JointConfig) -> str | None:
    if config.floating_base:
        return "the base floats, so its motion and the contact forces are unknown"
    if joint.coupled:
        return "coupled to another joint, so its effort is not its own torque"
    return None


class _Urdf:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            root = ElementTree.parse(path).getroot()
        except (OSError, ElementTree.ParseError) as error:
            raise ConfigError(f"{path}: not a readable URDF: {error}") from None
        if any("xacro" in element.tag for element in root.iter()):
            raise ConfigError(f"{path}: this is a xacro file; `twin init --urdf` expands it")
        try:
            self._model = pinocchio.buildModelFromXML(ElementTree.tostring(root, "unicode"))
        except (ValueError, RuntimeError):
            raise ConfigError(f"{path}: not a valid URDF; the parser's reason is above") from None
        self._elements = {element.get("name", ""): element for element in root.findall("joint")}
        self._movable = [n for n, e in self._elements.items() if e.get("type") in MOVABLE]
        self._partners: dict[str, str] = {}
        for name, element in self._elements.items():
            if (mimic := element.find("mimic")) is not None and name in self._movable:
                leader = mimic.get("joint", "")
                self._partners |= {name: leader, leader: name}

    def joint(self, name: str, config: Config) -> Joint:
        if name not in self._movable:
            known = ", ".join(self._movable)
            raise ConfigError(f"{self._path}: joints.{name} is not a movable joint here: {known}")
        own, kind = config.joints[name], self._elements[name].get("type")
        if own.type not in (None, kind):
            raise ConfigError(f"{self._path}: joints.{name}.type is {own.type}, but here {kind}")

        index = self._model.getJointId(name)
        above = [self._model.names[i] for i in self._model.supports[index]][1:]
        obstacle = _obstacle(config, own)
        if name in self._partners:
            obstacle = f"moves with {self._partners[name]} (mimic), so its torque is shared"
        elif floating := [other for other in above if other not in self._movable]:
            obstacle = f"the base floats on {floating[0]}, so its motion is unknown"
        related = above + [self._model.names[i] for i in self._model.subtrees[index]]
        fixed = ", ".join(other for other in related if other not in config.joints)
        note = f"taken as fixed at zero, being unconfigured: {fixed}" if fixed else None

        slot = self._model.joints[index].idx_v
        limits = self._model.effortLimit[slot], self._model.velocityLimit[slot]
        effort, speed = (float(limit) if 0 < limit < 1e9 else None for limit in limits)
        return Joint(name, own, kind != "prismatic", effort, speed, obstacle, note)

    def chains(self, joints: tuple[Joint, ...], config: Config) -> list[Chain]:
        """One chain for each branch that leaves the base."""
        model, columns = self._model, {joint.name: i for i, joint in enumerate(joints)}
        branches: dict[int, set[int]] = {}
        for joint in joints:
            if not joint.unmodelled:
                path = model.supports[model.getJointId(joint.name)]
                configured = [i for i in path if model.names[i] in columns]
                branches.setdefault(configured[0], set()).update(configured)

        chains = []
        for members in branches.values():
            locked = [i for i in range(1, model.njoints) if i not in members]
            reduced = pinocchio.buildReducedModel(model, locked, pinocchio.neutral(model))
            reduced.gravity.linear = np.array(config.gravity)
            order = [columns[name] for name in list(reduced.names)[1:]]
            body = RigidBody(reduced, self._tools(reduced, config))
            chains.append(Chain(order, tuple(joints[i] for i in order), body))
        return chains

    def _tools(self, model: Any, config: Config) -> dict[str, tuple[int, Array]]:
        """The configured tool links that this chain moves; without any, the end of each branch."""
        links = {f.name: f for f in model.frames if f.type == pinocchio.FrameType.BODY}
        for name in config.tool_links:
            if name not in links:
                known = ", ".join(links)
                raise ConfigError(f"{self._path}: tool_links: `{name}` is not one of {known}")
        ends = [i for i in range(1, model.njoints) if len(model.subtrees[i]) == 1]
        names = config.tool_links or [
            self._elements[model.names[i]].findall("child")[0].attrib["link"] for i in ends
        ]
        return {
            name: (joint_of(links[name]) - 1, links[name].placement.homogeneous)
            for name in names
            if joint_of(links[name]) > 0
        }
