"""What the URDF and the configuration say about the robot, before any data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.config import Config, JointConfig
from twin_node.model.fixed_base import FixedBase
from twin_node.model.learned_load import MOST_INPUTS, LearnedLoad
from twin_node.model.load import LoadModel
from twin_node.model.physics.friction import Friction
from twin_node.model.transmission import Transmission
from twin_node.model.urdf import Urdf, UrdfJoint, joint_of

REST_SPEED = {True: 0.02, False: 0.004}
"""rad/s for a rotary joint, m/s for a linear one, under which it counts as standing still: above
the noise of common encoders, and about where a gear leaves presliding."""

TOP_SPEED = {True: 3.0, False: 0.6}
"""Likewise, where no URDF gives one: what arms and their linear axes commonly reach."""

RATED_SHARE = 0.5
"""A gear's rated speed as a share of its top speed."""

CONTINUOUS_SHARE = 1 / 3
"""A motor's continuous torque as a share of its peak."""


@dataclass(frozen=True)
class Joint:
    """One configured joint."""

    name: str
    config: JointConfig
    rotary: bool
    declared: UrdfJoint = field(default_factory=UrdfJoint)
    unmodelled: str | None = None  # Why its torque cannot be predicted, if so.
    note: str | None = None  # What its model cannot separate.
    massless: tuple[str, ...] = ()  # The links that it carries, to which the URDF gives no mass.
    weightless: bool = False  # Whether that is all of them, so that the URDF knows no torque.
    armature: float = 0.0  # kg·m², as MJCF declares it.

    @property
    def rest_speed(self) -> float:
        return self.config.rest_speed or REST_SPEED[self.rotary]

    @property
    def torque_unit(self) -> str:
        return "Nm" if self.rotary else "N"

    @property
    def peak_torque(self) -> float | None:
        return self.config.ratings.peak_torque or self.declared.effort_limit

    @property
    def speed_limit(self) -> float | None:
        return self.config.ratings.max_speed or self.declared.velocity_limit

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
    """Joints whose torques have one load model."""

    columns: list[int]  # Their places in the configuration, in the body's order.
    joints: tuple[Joint, ...]
    body: LoadModel
    inputs: list[int]  # The places of all joints whose motion loads them.


@dataclass(frozen=True)
class RobotDescription:
    joints: tuple[Joint, ...]
    chains: tuple[Chain, ...]
    transmission: Transmission


def describe_robot(config: Config) -> RobotDescription:
    """Raises `ConfigError` if the URDF is unusable or does not match the configuration."""
    if config.urdf is None:
        note = "no URDF: the load is learned, so a new program or payload widens the shift's sd"
        joints = tuple(
            Joint(name, own, own.type != "prismatic", unmodelled=_obstacle(config, own), note=note)
            for name, own in config.joints.items()
        )
        chains = _learned_chains(joints)
    else:
        urdf = Urdf.of(config)
        joints = tuple(_joint(urdf, name, config) for name in config.joints)
        chains = _chains(urdf, joints, config)
    transmission = Transmission(np.diag([joint.config.gear_ratio for joint in joints]))
    return RobotDescription(joints, tuple(chains), transmission)


def declared_friction(joints: Sequence[Joint]) -> Friction:
    """The friction that the URDF declares, and so that a simulator of it has."""
    coulomb, viscous = np.array([(j.declared.friction, j.declared.damping) for j in joints]).T
    return Friction(coulomb, stribeck=0.0, stribeck_speed=1.0, load_factor=0.0, viscous=viscous)


def _obstacle(config: Config, joint: JointConfig) -> str | None:
    if config.floating_base:
        return "the base floats, so its motion and the contact forces are unknown"
    if joint.coupled:
        return "coupled to another joint, so its effort is not its own torque"
    return None


def _joint(urdf: Urdf, name: str, config: Config) -> Joint:
    if name not in urdf.joints:
        known = ", ".join(urdf.joints)
        raise ConfigError(f"{urdf.origin}: joints.{name} is not a movable joint here: {known}")
    own, declared, model = config.joints[name], urdf.joints[name], urdf.model
    if own.type not in (None, declared.type):
        raise ConfigError(
            f"{urdf.origin}: joints.{name}.type is {own.type}, but here {declared.type}"
        )

    index = model.getJointId(name)
    above = [model.names[i] for i in model.supports[index]][1:]
    followers = (other for other, joint in urdf.joints.items() if joint.mimics == name)
    obstacle = _obstacle(config, own) or urdf.extras.obstacles.get(name)
    if partner := declared.mimics or next(followers, None):
        obstacle = f"moves with {partner} (mimic), so its torque is shared"
    elif floating := [other for other in above if other not in urdf.joints]:
        obstacle = f"the base floats on {floating[0]}, so its motion is unknown"
    related = above + [model.names[i] for i in model.subtrees[index]]
    fixed = ", ".join(other for other in related if other not in config.joints)
    note = f"taken as fixed at zero, being unconfigured: {fixed}" if fixed else None
    (massless, weightless), armature = urdf.massless(name), urdf.extras.armature.get(name, 0.0)
    rotary = declared.type != "prismatic"
    return Joint(name, own, rotary, declared, obstacle, note, tuple(massless), weightless, armature)


def _learned_chains(joints: tuple[Joint, ...]) -> list[Chain]:
    """A chain for each joint. Many joints are taken for several arms, listed one after another."""
    chains = []
    for arm in np.array_split(range(len(joints)), -(-len(joints) // MOST_INPUTS)):
        inputs, rotary = arm.tolist(), [joints[j].rotary for j in arm]
        chains += [
            Chain([j], (joints[j],), LearnedLoad(rotary, own), inputs)
            for own, j in enumerate(inputs)
            if not joints[j].unmodelled
        ]
    return chains


def _chains(urdf: Urdf, joints: tuple[Joint, ...], config: Config) -> list[Chain]:
    """One chain for each branch that leaves the base."""
    model, columns = urdf.model, {joint.name: i for i, joint in enumerate(joints)}
    branches: dict[int, set[int]] = {}
    for joint in joints:
        if not joint.unmodelled:
            path = model.supports[model.getJointId(joint.name)]
            configured = [i for i in path if model.names[i] in columns]
            branches.setdefault(configured[0], set()).update(configured)

    chains = []
    for members in branches.values():
        reduced = _reduced(model, members)
        reduced.gravity.linear = np.array(urdf.gravity(config))
        order = [columns[name] for name in list(reduced.names)[1:]]
        body = FixedBase(reduced, _tools(urdf, reduced, config))
        chains.append(Chain(order, tuple(joints[i] for i in order), body, order))
    return chains


def _reduced(model: Any, members: set[int]) -> Any:
    """A copy of a model, with all other joints locked at zero."""
    # Pinocchio looks frames up by name here, and fails if a link has that of a joint.
    model, links = model.copy(), pinocchio.FrameType.BODY
    for frame in (each for each in model.frames if each.type == links):
        frame.name = f"link:{frame.name}"
    locked = [i for i in range(1, model.njoints) if i not in members]
    reduced = pinocchio.buildReducedModel(model, locked, pinocchio.neutral(model))
    for frame in (each for each in reduced.frames if each.type == links):
        frame.name = frame.name.removeprefix("link:")
    return reduced


def _tools(urdf: Urdf, model: Any, config: Config) -> dict[str, tuple[int, Array]]:
    """The configured tool links that a chain moves; without any, the end of each branch."""
    links = {f.name: f for f in model.frames if f.type == pinocchio.FrameType.BODY}
    for name in config.tool_links:
        if name not in links:
            known = ", ".join(links)
            raise ConfigError(f"{urdf.origin}: tool_links: `{name}` is not one of {known}")
    ends = [i for i in range(1, model.njoints) if len(model.subtrees[i]) == 1]
    names = config.tool_links or [urdf.joints[model.names[i]].child for i in ends]
    return {
        link.name: (joint_of(link) - 1, link.placement.homogeneous)
        for link in (links[name] for name in names)
        if joint_of(link) > 0
    }
